"""One kind's records, kept equal to the cluster's by listings and watch events.

A listing is staged and replaces the records whole, which removes whatever was deleted while
no watch ran. A watch event that changes a record waits in the inbox for its kopf handler.
The inbox holds only the latest record of each name, and a listing starts by emptying it, so
neither a reordered event nor one from before the listing can undo newer knowledge.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from sys import intern
from typing import Generic, TypeVar, cast

from msgspec import Raw

from resource_policy.api import names
from resource_policy.kube import wire
from resource_policy.kube.kinds import Entry, Kind, identify

T = TypeVar("T")
log = logging.getLogger(__name__)
_STORED_AT_ONCE = 500
_SHARED = {names.LIMIT_RANGE: names.LIMIT_RANGE}
"""The one name that every namespace has."""


class Feed(Generic[T]):
    def __init__(self, kind: Kind[T], patience: float) -> None:
        self.kind = kind
        self.records: dict[str, dict[str, T]] = {}
        """By namespace, which is "" for a cluster-scoped kind, then by name."""
        self.listeners: list[Callable[[str, str, T | None, T | None], None]] = []
        self.synced = False
        self.last_contact = 0.0
        self.last_attempt = time.monotonic()
        self.events = self.listings = self.failures = self.undecodable = 0
        self._patience = patience
        self._heard = 0.0
        self._failure = ""
        self._staged: dict[str, dict[str, T | None]] | None = None
        self._inbox: dict[tuple[str, str], T | None] = {}

    def within(self, namespace: str = "") -> Mapping[str, T]:
        return self.records.get(namespace) or {}

    @property
    def fresh(self) -> bool:
        """Whether the records can be taken for the cluster's present state."""
        silent = time.monotonic() - self._heard > self._patience
        return self.synced and not self._failure and self._staged is None and not silent

    def heard(self) -> None:
        self.last_contact = time.time()
        self._heard = self.last_attempt = time.monotonic()
        if self._failure:
            self._failure = ""
            log.info("watch recovered", extra={"kind": self.kind.plural})

    def failed(self, cause: str) -> None:
        self.failures += 1
        self.last_attempt = time.monotonic()
        if cause != self._failure:
            log.warning("watch failed; retrying", extra={"kind": self.kind.plural, "cause": cause})
        self._failure = cause

    def begin_listing(self) -> None:
        self.apply_changes()
        self._staged = {}

    def stage(self, entries: Iterable[Entry[T]]) -> None:
        """Present names, and records that turn out equal, are reused so a relist adds little."""
        staged, touched = self._staged, set()
        assert staged is not None
        for who, found in entries:
            if (record := self._usable(who, found)) is None:
                continue
            namespace, present = who.namespace, self.within(who.namespace)
            if namespace not in touched:
                touched.add(namespace)
                if namespace not in staged:
                    staged[intern(namespace)] = dict.fromkeys(present)
                elif staged[namespace] is present:
                    staged[namespace] = dict(present)
            old = present.get(who.name)
            staged[namespace][_SHARED.get(who.name, who.name)] = old if old == record else record
        for namespace in touched:
            if staged[namespace] == self.records.get(namespace):
                staged[namespace] = cast("dict[str, T | None]", self.records[namespace])

    def finish_listing(self) -> None:
        for _ in self.finishing():
            pass

    def finishing(self) -> Iterator[None]:
        """`finish_listing`, with chances to pause. The feed is not fresh until it ends."""
        staged, steps = self._staged, count(1)
        assert staged is not None
        for namespace in self.records.keys() - staged.keys():
            staged[namespace] = dict.fromkeys(self.records[namespace])
        while staged:
            namespace, listed = staged.popitem()
            for name, record in listed.items() if listed != self.within(namespace) else ():
                self._store(namespace, name, record)
                if not next(steps) % _STORED_AT_ONCE:
                    yield
        self._staged, self.synced = None, True
        self.listings += 1

    def receive(self, event_type: str, item: Raw) -> tuple[str, bool]:
        """Return the event's resource version, and whether the handler has work to do."""
        if event_type == "BOOKMARK":
            return identify(item).resource_version, False
        self.events += 1
        who, found = (identify(item), None) if event_type == "DELETED" else self.kind.decode(item)
        key, record = (intern(who.namespace), who.name), self._usable(who, found)
        news = key in self._inbox or record != self._get(*key)
        if news:
            self._inbox[key] = record
        return who.resource_version, news

    def apply_changes(self) -> None:
        inbox, self._inbox = self._inbox, {}
        for (namespace, name), record in inbox.items():
            self._store(namespace, name, record)

    def _store(self, namespace: str, name: str, record: T | None) -> None:
        old = self._get(namespace, name)
        if record == old:
            return
        if record is not None:
            self.records.setdefault(namespace, {})[name] = record
        else:
            del self.records[namespace][name]
            if not self.records[namespace]:
                del self.records[namespace]
        for listener in self.listeners:
            listener(namespace, name, old, record)

    def _get(self, namespace: str, name: str) -> T | None:
        records = self.records.get(namespace)
        return records.get(name) if records else None

    def _usable(self, who: wire.Identity, found: T | Exception | None) -> T | None:
        """An object that can't be decoded keeps its last record, rather than pass for deleted."""
        if not isinstance(found, Exception):
            return found
        self.undecodable += 1
        where = {"kind": self.kind.plural, "object": f"{who.namespace}/{who.name}"}
        log.warning("can't decode an object", extra=where | {"cause": str(found)})
        return self._get(who.namespace, who.name)
