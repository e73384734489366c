"""Queries to Prometheus' HTTP API, one at a time, and each failure worded for one line."""

import json as text_json
import math
import re
import ssl
import time
from collections.abc import Callable, Iterator

import urllib3
from msgspec import MsgspecError, Raw, Struct, json

from resource_policy.core.sizing.usage import Points
from resource_policy.files.errors import InputError
from resource_policy.kube.client.errors import ClusterError
from resource_policy.kube.client.proxies import proxy_for, proxy_headers
from resource_policy.kube.client.requests import USER_AGENT
from resource_policy.prometheus.access import Access

Labels = dict[str, str]
_ATTEMPTS, _LONGEST_WAIT = 7, 60
_MOST_POINTS = 10_000
_SHORTEST_WINDOW = 300
_TOO_LARGE = (400, 413, 422, 504)
_OF_THE_QUERY = ("PromQL info", "PromQL warning")
"""Warnings that say nothing of missing data."""


class PrometheusError(ClusterError):
    pass


class TooLargeError(PrometheusError):
    """Servers word that in many ways, so it is any refusal of the query itself."""


class _Series(Struct):
    metric: Labels = {}
    values: Raw = Raw(b"[]")
    value: Raw = Raw()
    """In their place, for a query of one instant."""


class _Data(Struct):
    result: list[_Series] | None = None


class _Answer(Struct, rename="camel"):
    status: str
    data: _Data | None = None
    error: str = ""
    warnings: list[str] | None = None
    is_partial: bool = False


_points = json.Decoder(list[tuple[float, float]], strict=False).decode


class Client:
    def __init__(self, access: Access, timeout: float) -> None:
        self._access, self.name = access, f"Prometheus at {access.base}"
        try:
            context = ssl.create_default_context(cafile=access.ca)
        except OSError as error:
            raise InputError(f"can't read a CA in PEM from it: {error}", access.ca or "") from None
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._timeout = urllib3.Timeout(connect=min(timeout, 10), read=timeout)
        self._budget = (
            urllib3.ProxyManager(proxy, proxy_headers=proxy_headers(proxy), ssl_context=context)
            if (proxy := proxy_for(access.base, None))
            else urllib3.PoolManager(ssl_context=context)
        )

    def selector(self, metric: str, *matchers: str, **labels: str) -> str:
        """`matchers` are our own, and `labels` may hold any text."""
        pairs = (*self._access.match.items(), *labels.items())
        quoted = (f"{name}={text_json.dumps(value, ensure_ascii=False)}" for name, value in pairs)
        return f"{metric}{{{','.join((*quoted, *matchers))}}}"

    def labels(self, query: str) -> list[Labels]:
        """Of the series that it gives now."""
        return [series.metric for series in self._ask("query", query=query)]

    def over(
        self, query: Callable[[int], str] | str, start: int, end: int, step: int, points: int
    ) -> Iterator[tuple[Labels, Points]]:
        """In pieces of at most so many `points`, which shrink while they are too large.

        A query that is a function of its window has that shrink too, once a piece is one point.

        Query frontends round a range to multiples of its step, and some cut off the future. So
        each range is of whole steps, and the window that ends at `end` is asked for by itself.
        """
        done, points = start // step * step, min(points, _MOST_POINTS)
        while (count := min(points, (end - done) // step)) or (done < end and callable(query)):
            text = query if isinstance(query, str) else query(step)
            times = {"start": done + step, "end": done + count * step, "step": step}
            try:
                if count:
                    found = self._ask("query_range", query=text, **times)
                else:
                    found = self._ask("query", query=text, time=end)
            except TooLargeError:
                if count > 1:
                    points = math.ceil(count / 2)
                elif callable(query) and step % 2 == 0 and step >= 2 * _SHORTEST_WINDOW:
                    step //= 2
                else:
                    raise
                continue
            done = done + count * step if count else end
            for series in found:
                if values := [point for point in self._decoded(series) if math.isfinite(point[1])]:
                    yield series.metric, values

    def _decoded(self, series: _Series) -> Points:
        try:
            text = b"[%b]" % bytes(series.value) if len(series.value) else bytes(series.values)
            return _points(text.replace(b'"+Inf"', b'"NaN"'))
        except MsgspecError as error:
            raise self._error(f"gave values that can't be read ({error})") from None

    def _ask(self, route: str, **fields: object) -> list[_Series]:
        response = self._send(route, fields)
        status = response.status
        try:
            answer = json.decode(response.data, type=_Answer)
        except (MsgspecError, UnicodeError):
            answer = None
        said = answer.error if answer else response.data[:2000].decode(errors="replace")
        said = f"HTTP {status}" + (
            f": {said}" if bool(said.strip()) and "<" not in said[:20] else ""
        )
        if status in (401, 403):
            raise self._error(
                "refused access",
                said,
                "check --prometheus-token-file, --prometheus-login or --prometheus-header",
            )
        if 300 <= status < 400:
            advice = "give the URL that it leads to, or credentials if that is a login page"
            raise self._error("redirects elsewhere", f"HTTP {status}", advice)
        if status == 429:
            raise self._error("stays too busy", said, "try later, or with fewer namespaces")
        if status in _TOO_LARGE or (status >= 500 and re.search("timed? ?out", said)):
            advice = "check the URL, or raise the server's limits for queries"
            raise TooLargeError(str(self._error("refuses even a small query", said, advice)))
        if status >= 500:
            raise self._error("is failing", said, "try again when it is up")
        if not (status == 200 and answer and answer.status == "success" and answer.data):
            advice = "give the URL that comes before /api/v1, with any path prefix"
            raise self._error("doesn't answer as a Prometheus does", said, advice)
        gaps = [words for words in answer.warnings or () if not words.startswith(_OF_THE_QUERY)]
        if gaps or answer.is_partial:
            advice = "a size from it could be too small, so try again when all its stores are up"
            raise self._error("gave a partial answer", "; ".join(gaps), advice)
        return answer.data.result or []

    def _send(self, route: str, fields: dict[str, object]) -> urllib3.BaseHTTPResponse:
        access = self._access
        # Google's store refuses any parameter that Prometheus doesn't define.
        form = {name: str(value) for name, value in fields.items()}
        for attempt in range(_ATTEMPTS):
            try:
                response = self._budget.request(
                    "POST",
                    f"{access.base}/api/v1/{route}{'?' if access.query else ''}{access.query}",
                    fields=form,
                    headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip", **access.headers},
                    encode_multipart=False,
                    timeout=self._timeout,
                    retries=False,
                    redirect=False,
                )
            except urllib3.exceptions.ReadTimeoutError:
                raise self._error("gave no answer in time", "", "raise --request-timeout") from None
            except (urllib3.exceptions.HTTPError, OSError, UnicodeError) as error:
                cause = re.sub(r"^(<[^>]*>|\w+\(host=[^)]*\)): ", "", str(error))
                advice = "check the URL, and that any port-forward is running"
                if "CERTIFICATE_VERIFY_FAILED" in cause:
                    advice = "give its CA with --prometheus-ca, and a name that its certificate has"
                raise self._error("can't be reached", cause, advice) from None
            if response.status != 429 or attempt + 1 == _ATTEMPTS:
                break
            asked = response.headers.get("Retry-After", "")
            wait = int(asked) if re.fullmatch("[0-9]{1,9}", asked) else 2**attempt / 2
            time.sleep(min(wait, _LONGEST_WAIT))
        return response

    def _error(self, what: str, said: str = "", advice: str = "") -> PrometheusError:
        for secret in sorted(self._access.secrets, key=len, reverse=True):
            for part in (secret, secret.rpartition(" ")[2]):
                said = re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", "***", said)
        said = " ".join(said.split())[:200]
        return PrometheusError(
            f"{self.name} {what}{f' ({said})' if said else ''}{f'; {advice}' if advice else ''}"
        )
