"""Raw, blocking calls through the `kubernetes` package.

Its typed API classes would add about 80 MiB, and build objects that are never read.
"""

import base64
import contextlib
import re
import ssl
import threading
import time
from collections.abc import Hashable
from typing import Any

import urllib3
from kubernetes.client.rest import RESTClientObject
from msgspec import Struct, json

from resource_policy import __version__
from resource_policy.api import names
from resource_policy.kube.client.credentials import Credentials
from resource_policy.kube.client.errors import ApiError, ClusterError

USER_AGENT = f"{names.OPERATOR}/{__version__}"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
_RETRIES, _LONGEST_WAIT = 10, 30


class Request(Struct, frozen=True):
    method: str
    path: str
    body: Any = None
    content_type: str = "application/json"
    reason: str = ""
    """Why a write is made, for the log."""
    intent: Hashable = None
    """What it is to bring about, whatever version of the object it is sent against."""

    def repeats(self, other: "Request | None") -> bool:
        return other is not None and (
            self == other if self.intent is None else self.intent == other.intent
        )


class Client:
    def __init__(
        self,
        credentials: Credentials,
        timeout: float = 30,
        connections: int = 1,
        patient: bool = False,
    ) -> None:
        """A `patient` one is a command's, which has no queue to retry for it, and reads lists."""
        self._patient = patient
        self._credentials = credentials
        self._timeout = urllib3.Timeout(connect=min(timeout, 10), read=timeout)
        self._connections = connections
        self._lock = threading.Lock()
        self.reload()

    def reload(self) -> None:
        """Read the credentials again, which picks up a rotated token or certificate."""
        with self._lock:
            configuration = self._credentials.load()
            configuration.connection_pool_maxsize = self._connections
            configuration.retries = False
            if not configuration.verify_ssl:
                urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
            self.configuration = configuration
            self._pool = RESTClientObject(configuration).pool_manager
            try:
                self._pool.connection_pool_kw["ssl_context"] = self.ssl_context()
            except OSError as error:
                raise ClusterError(
                    f"no credentials: unusable certificate or key: {error}"
                ) from error

    @property
    def server(self) -> str:
        return str(self.configuration.host).rstrip("/")

    @property
    def proxy(self) -> str | None:
        return self.configuration.proxy or None

    def header_pairs(self) -> list[tuple[str, str]]:
        """All headers, of which those for impersonation can repeat. This can block."""
        return [*self.headers().items(), *self.configuration.impersonation]

    def own_namespace(self) -> str | None:
        """That of the ServiceAccount that it acts as, if it is one."""
        subject = dict(self.configuration.impersonation).get("Impersonate-User")
        with contextlib.suppress(ValueError, KeyError, IndexError, TypeError):
            claims = self.headers()["Authorization"].split(".")[1]
            subject = subject or json.decode(base64.urlsafe_b64decode(f"{claims}=="))["sub"]
        match = re.fullmatch("system:serviceaccount:([^:]+):.+", str(subject))
        return match[1] if match else None

    def headers(self) -> dict[str, str]:
        """This can block, as it renews an expired token."""
        headers = {"User-Agent": USER_AGENT, "Accept": "application/json"}
        with self._lock:
            try:
                settings = self.configuration.auth_settings()
            except Exception as error:  # A token file or a plugin can fail in any way.
                raise ApiError(401, f"can't renew the credentials: {error}") from error
        if token := settings.get("BearerToken", {}).get("value"):
            headers["Authorization"] = token.strip()
        return headers

    def ssl_context(self) -> ssl.SSLContext:
        configuration = self.configuration
        context = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
        # Python 3.13 turns this on, and it refuses the CAs of many clusters that kubectl accepts.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if configuration.cert_file:
            context.load_cert_chain(configuration.cert_file, configuration.key_file)
        if not configuration.verify_ssl:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def send(self, request: Request) -> bytes:
        return bytes(self._send_patiently(request).data)

    def warnings(self, request: Request) -> str:
        """Send it, and return the text of the answer's Warning headers."""
        return self._send_patiently(request).headers.get("Warning", "")

    def _send_patiently(self, request: Request) -> urllib3.BaseHTTPResponse:
        for _ in range(_RETRIES if self._patient else 0):
            try:
                return self._send_logged_in(request)
            except ApiError as error:
                if not (error.status == 429 or (error.transient and error.retry_after)):
                    raise
                time.sleep(min(error.retry_after or 1, _LONGEST_WAIT))
        return self._send_logged_in(request)

    def _send_logged_in(self, request: Request) -> urllib3.BaseHTTPResponse:
        try:
            return self._send(request)
        except ApiError as error:
            if error.status != 401:
                raise
            try:
                self.reload()
            except ClusterError:
                raise error from None
        return self._send(request)

    def _send(self, request: Request) -> urllib3.BaseHTTPResponse:
        try:
            response: urllib3.BaseHTTPResponse = self._pool.request(
                request.method,
                self.server + request.path,
                body=None if request.body is None else json.encode(request.body),
                headers=urllib3.HTTPHeaderDict(
                    [
                        *self.header_pairs(),
                        ("Content-Type", request.content_type),
                        *([("Accept-Encoding", "gzip")] if self._patient else []),
                    ]
                ),
                timeout=self._timeout,
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            cause = re.sub(r"^(<[^>]*>|\w+\(host=[^)]*\)): ", "", str(error))
            raise ApiError(0, f"can't reach the API server at {self.server}: {cause}") from error
        if response.status >= 300:
            raise ApiError.from_response(response.status, response.data, response.headers)
        return response
