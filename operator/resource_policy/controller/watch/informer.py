"""One kind's records, kept equal to the cluster's by listings and watch events.

A listing changes the records only once it is whole, and then removes whatever was deleted while
no watch ran. A watch event that changes a record waits in the inbox for its kopf handler.
The inbox holds only the latest record of each name, and a listing starts by emptying it, so
neither a reordered event nor one from before the listing can undo newer knowledge.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count, groupby
from sys import intern
from typing import Generic, TypeVar

from msgspec import Raw

from resource_policy.controller.clock import SYSTEM, Clock
from resource_policy.controller.watch.packed_tables import PackedTables
from resource_policy.kube.decode import wire
from resource_policy.kube.decode.kinds import Entry, Kind, identify

T = TypeVar("T")
log = logging.getLogger(__name__)


class _Listing(Generic[T]):
    """How a listing in progress differs from the records, so that a relist adds little."""

    def __init__(self, packing: bool, direct: bool) -> None:
        self.direct = direct
        """Nothing is decided before a first listing ends, so a bulky one needs no staging."""
        self.changed: PackedTables[T] = PackedTables(packing)
        self.unseen: PackedTables[bool] = PackedTables(packing)
        """The names that it has yet to show, in the namespaces that it has reached."""
        self.reached: set[str] = set()


class Informer(Generic[T]):
    def __init__(
        self, kind: Kind[T], patience: float, clock: Clock = SYSTEM, packing: bool = False
    ) -> None:
        """`packing` is for a kind of which a namespace has many."""
        self.kind, self.clock = kind, clock
        self.records: PackedTables[T] = PackedTables(packing)
        """By namespace, which is "" for a cluster-scoped kind, then by name."""
        self.listeners: list[Callable[[str, str, T | None, T | None], None]] = []
        self.unmerged: Collection[str] = ()
        """The namespaces in which the listeners must hear of every version of an object."""
        self.notable: Callable[[T], bool] = lambda _: False
        """The versions that they must hear of anywhere, even if a deletion follows at once."""
        self.synced = False
        self.last_contact = 0.0
        self.last_attempt = self.clock.steady()
        self.events = self.listings = self.failures = self.undecodable = 0
        self._patience, self._packing = patience, packing
        self._heard = 0.0
        self._failure = ""
        self._staged: _Listing[T] | None = None
        self._inbox: dict[tuple[str, str], T | None] = {}

    def within(self, namespace: str = "") -> Mapping[str, T]:
        return self.records.within(namespace)

    @property
    def fresh(self) -> bool:
        """Whether the records can be taken for the cluster's present state."""
        silent = self.clock.steady() - self._heard > self._patience
        return self.synced and not self._failure and self._staged is None and not silent

    def heard(self) -> None:
        self.last_contact = self.clock.wall()
        self._heard = self.last_attempt = self.clock.steady()
        if self._failure:
            self._failure = ""
            log.info("watch recovered", extra={"kind": self.kind.plural})

    def failed(self, cause: str) -> None:
        self.failures += 1
        self.last_attempt = self.clock.steady()
        if cause != self._failure:
            log.warning("watch failed; retrying", extra={"kind": self.kind.plural, "cause": cause})
        self._failure = cause

    def begin_listing(self) -> None:
        self.apply_changes()
        self._staged = _Listing(
            self._packing, direct=self._packing and not (self.synced or self.records)
        )

    def stage(self, entries: Iterable[Entry[T]]) -> None:
        staged = self._staged
        assert staged is not None
        for text, group in groupby(entries, lambda entry: entry[0].namespace):
            namespace = intern(text)
            if staged.direct:
                self._add(namespace, group)
                continue
            present, changed = self.within(namespace), staged.changed.take(namespace)
            if namespace in staged.reached:
                unseen = staged.unseen.take(namespace)
            else:
                unseen = dict.fromkeys(present, True)
                staged.reached.add(namespace)
            for who, found in group:
                if (record := self._usable(who, found)) is not None:
                    unseen.pop(who.name, None)
                    if record != present.get(who.name):
                        changed[who.name] = record
            staged.changed.put(namespace, changed)
            staged.unseen.put(namespace, unseen)

    def _add(self, namespace: str, entries: Iterable[Entry[T]]) -> None:
        new = {who.name: r for who, found in entries if (r := self._usable(who, found)) is not None}
        table = self.records.take(namespace)
        table |= new
        self.records.put(namespace, table)
        for name, record in new.items():
            self._tell(namespace, name, None, record)

    def finishing(self, step: int = 500) -> Iterator[None]:
        """Apply the listing, with chances to pause. The informer is not fresh until this ends."""
        staged, steps = self._staged, count(1)
        assert staged is not None
        for namespace in () if staged.direct else staged.reached.union(self.records):
            for _ in self._settle(namespace, staged):
                if not next(steps) % step:
                    yield
        self._staged, self.synced = None, True
        self.listings += 1

    def _settle(self, namespace: str, staged: _Listing[T]) -> Iterator[None]:
        """Store one namespace's part of a listing. A step is a record."""
        reached = namespace in staged.reached
        for name in staged.unseen.take(namespace) if reached else list(self.within(namespace)):
            self._store(namespace, name, None)
            yield
        for name, record in staged.changed.take(namespace).items():
            self._store(namespace, name, record)
            yield

    def receive(
        self, event_type: str, item: Raw, entry: Entry[T] | None = None
    ) -> tuple[str, bool]:
        """Return the event's resource version, and whether the handler has work to do.

        `entry` is the item, if it has been decoded already.
        """
        if event_type == "BOOKMARK":
            return identify(item).resource_version, False
        self.events += 1
        who, found = (
            (identify(item), None) if event_type == "DELETED" else entry or self.kind.decode(item)
        )
        key, record = (intern(who.namespace), who.name), self._usable(who, found)
        waiting = self._inbox.get(key)
        if key in self._inbox and (
            who.namespace in self.unmerged or (waiting and self.notable(waiting))
        ):
            self.apply_changes()
        news = key in self._inbox or record != self._get(*key)
        if news:
            self._inbox[key] = record
        return who.resource_version, news

    def apply_changes(self) -> None:
        inbox, self._inbox = self._inbox, {}
        for (namespace, name), record in inbox.items():
            self._store(namespace, name, record)

    def _store(self, namespace: str, name: str, record: T | None) -> None:
        if record != (old := self._get(namespace, name)):
            self.records.set(namespace, name, record)
            self._tell(namespace, name, old, record)

    def _tell(self, namespace: str, name: str, old: T | None, new: T | None) -> None:
        for listener in self.listeners:
            listener(namespace, name, old, new)

    def _get(self, namespace: str, name: str) -> T | None:
        return self.records.within(namespace).get(name)

    def _usable(self, who: wire.Identity, found: T | Exception | None) -> T | None:
        """An object that can't be decoded keeps its last record, rather than pass for deleted."""
        if not isinstance(found, Exception):
            return found
        self.undecodable += 1
        where = {"kind": self.kind.plural, "object": f"{who.namespace}/{who.name}"}
        log.warning("can't decode an object", extra=where | {"cause": str(found)})
        return self._get(who.namespace, who.name)
