"""Reading a cluster once, page by page, for the commands."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from msgspec import MsgspecError, json

from resource_policy.core.apiserver.versions import Version, parse_version
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import Client, Request
from resource_policy.kube.decode.kinds import PAGE_SIZE, Kind

T = TypeVar("T")
Listing = dict[str, dict[str, T]]
"""Records by namespace, which is "" for a cluster-scoped kind, then by name."""
Observer = Callable[[bytes, Sequence[object]], None]
"""It is given each page, and the records that were made of its items."""


class Reader:
    def __init__(
        self, client: Client, on_page: Callable[[str, int], None], on_skip: Callable[[str], None]
    ) -> None:
        self.client, self._on_page, self._on_skip = client, on_page, on_skip
        self.without_record: Counter[tuple[str, str]] = Counter()
        """How many objects were of no interest, by plural and namespace."""

    def get(self, kind: Kind[T], namespace: str | None, name: str) -> bytes:
        return self.client.send(Request("GET", kind.path(namespace, name)))

    def version(self) -> Version:
        return server_version(self.client)

    def list(
        self, kind: Kind[T], namespace: str | None = None, observer: Observer | None = None
    ) -> Listing[T]:
        listing: Listing[T] = {}
        query, count = kind.query | {"limit": str(PAGE_SIZE)}, 0
        while True:
            path = f"{kind.path(namespace)}?{urlencode(query)}"
            data = self.client.send(Request("GET", path))
            try:
                position, entries = kind.decode_page(data)
            except MsgspecError as error:
                message = f"{self.client.server} did not answer with a list of {kind.plural}"
                raise ClusterError(f"{message}; is it a Kubernetes API server?") from error
            if observer:
                observer(data, [record for _, record in entries])
            for who, record in entries:
                if isinstance(record, Exception):
                    self._on_skip(f"skipped {kind.name} {who.namespace}/{who.name}: {record}")
                elif record is not None:
                    listing.setdefault(who.namespace, {})[who.name] = record
                else:
                    self.without_record[kind.plural, who.namespace] += 1
            count += len(entries)
            self._on_page(kind.plural, count)
            if not position.continue_token:
                return listing
            query["continue"] = position.continue_token

    def list_if_installed(self, kind: Kind[T]) -> dict[str, T]:
        try:
            return self.list(kind).get("", {})
        except ApiError as error:
            if error.status == 404:
                return {}
            raise


def server_version(client: Client) -> Version:
    """The version whose rules it follows, which is an older one while it emulates that."""
    try:
        found = json.decode(client.send(Request("GET", "/version")), type=dict[str, Any])
    except MsgspecError:
        found = {}
    emulated = f"{found.get('emulationMajor')}.{found.get('emulationMinor')}"
    if version := parse_version(emulated) or parse_version(str(found.get("gitVersion"))):
        return version
    raise ClusterError(f"{client.server} did not say its version; is it a Kubernetes API server?")
