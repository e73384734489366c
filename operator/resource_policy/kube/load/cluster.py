"""Reading a cluster once, page by page, and noting what may not be read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar
from urllib.parse import urlencode

from msgspec import MsgspecError
from msgspec.structs import replace

from resource_policy.core.model.findings import Finding, not_checked
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.requests import Client, Request
from resource_policy.kube.decode import kinds
from resource_policy.kube.decode.kinds import PAGE_SIZE, Kind

T = TypeVar("T")
Listing = dict[str, dict[str, T]]
"""Records by namespace, which is "" for a cluster-scoped kind, then by name."""
Observer = Callable[[bytes, Sequence[kinds.Entry[Any]]], None]
"""It is given each page, and what was made of its items."""
# Up to this many namespaces are read one by one, and more with one list for the whole cluster.
_FEW = 10
_REPORT_EVERY = 5000


class Cluster:
    def __init__(
        self,
        client: Client,
        progress: Callable[[str, bool], None] = lambda *_: None,
        track: Callable[..., Iterable[str]] = lambda names, *_: names,
    ) -> None:
        """`progress` is told what is going on, and whether that is worth a line of its own.

        `track` shows how far a loop has come. It takes the names, a verb, and what they are.
        """
        self.client, self.progress, self.track = client, progress, track
        self.notes: list[Finding] = []
        self.lists_policies = True

    def not_checked(self, subject: str, what: str, why: str) -> None:
        self.notes.append(not_checked(subject, f"{what} were not checked", why))

    def noted(self, snapshot: Snapshot, **unread: bool) -> Snapshot:
        """With all that could not be read so far."""
        notes = tuple(dict.fromkeys(self.notes))
        return replace(snapshot, unread=replace(snapshot.unread, notes=notes, **unread))

    def get(self, kind: Kind[T], namespace: str | None, name: str) -> bytes:
        return self.client.send(Request("GET", kind.path(namespace, name)))

    def get_if_allowed(self, kind: Kind[T], namespace: str | None, name: str) -> bytes | None:
        with unless(403, 404):
            return self.get(kind, namespace, name)
        return None

    def list_if_allowed(
        self,
        kind: Kind[T],
        namespaces: Collection[str] | None = None,
        observer: Observer | None = None,
    ) -> Listing[T] | None:
        with unless(403):
            return self.list(kind, namespaces, observer)
        plural = f"{kind.name}es" if kind.name.endswith("s") else f"{kind.name}s"
        self.not_checked(kind.plural, plural, f"you may not list {kind.plural}")
        return None

    def list_if_served(
        self, kind: Kind[T], namespaces: Collection[str] | None
    ) -> Listing[T] | None:
        """For a kind that a cluster may lack. Listing that gives a 403 to most users."""
        try:
            self.client.send(Request("GET", f"/apis/{kind.api_version}"))
        except ApiError as error:
            if error.status == 404:
                return {}
        with unless(404):
            return self.list_if_allowed(kind, namespaces)
        return {}

    def list(
        self,
        kind: Kind[T],
        namespaces: Collection[str] | None = None,
        observer: Observer | None = None,
    ) -> Listing[T]:
        """It may have more than `namespaces`."""
        if namespaces is not None and len(namespaces) > _FEW:
            with unless(403):  # A team may have rights in just its own.
                return self.list(kind, None, observer)
        listing: Listing[T] = {}
        for namespace in [None] if namespaces is None else namespaces:
            for who, record in self._entries(kind, namespace, observer):
                if isinstance(record, Exception):
                    name = f"{kind.name} {who.namespace}/{who.name}"
                    self.notes.append(
                        not_checked(name, "an object was not checked", f"skipped {name}: {record}")
                    )
                elif record is not None:
                    listing.setdefault(who.namespace, {})[who.name] = record
        return listing

    def _entries(
        self, kind: Kind[T], namespace: str | None, observer: Observer | None
    ) -> Iterator[kinds.Entry[T]]:
        query, count = kind.query | {"limit": str(PAGE_SIZE)}, 0
        while True:
            data = self.client.send(Request("GET", f"{kind.path(namespace)}?{urlencode(query)}"))
            try:
                position, entries = kind.decode_page(data)
            except MsgspecError as error:
                message = f"{self.client.server} did not answer with a list of {kind.plural}"
                raise ClusterError(f"{message}; is it a Kubernetes API server?") from error
            if observer:
                observer(data, entries)
            yield from entries
            count += len(entries)
            self.progress(
                f"Reading {kind.plural}: {count:,}", count > 0 and count % _REPORT_EVERY == 0
            )
            if not position.continue_token:
                return
            query["continue"] = position.continue_token


class unless(AbstractContextManager[None, bool]):
    """Goes on after the block if the server answers with one of these statuses."""

    def __init__(self, *statuses: int) -> None:
        self._statuses = statuses

    def __exit__(self, _: object, error: object, __: object) -> bool:
        return isinstance(error, ApiError) and error.status in self._statuses
