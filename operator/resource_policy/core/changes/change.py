"""What can happen to a Snapshot. Each what-if is one Change, and is judged as any Snapshot is."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.evaluate.rules import relatives
from resource_policy.core.model.details import PriorityClass
from resource_policy.core.model.next_pods import Deploy
from resource_policy.core.model.records import LimitRange, Namespace, Policy, ResourceQuota
from resource_policy.core.model.snapshot import ByNamespace, NewSizes, Snapshot
from resource_policy.core.policy.desired import replacing
from resource_policy.core.policy.selecting import next_expiry, select

T = TypeVar("T")
Object = tuple[str, str]
"""A kind as kubectl takes it, and a name."""
LIMIT_RANGE, QUOTA = "limitrange", "resourcequota"


class Change(Protocol):
    def apply(self, snapshot: Snapshot) -> Snapshot: ...


class Resize(Struct, frozen=True):
    """Next pods ask for other resources."""

    sizes: NewSizes

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return replace(snapshot, sizes=self.sizes)


class AtMaximum(Struct, frozen=True):
    """Every autoscaler asks for all that it may."""

    def apply(self, snapshot: Snapshot) -> Snapshot:
        autoscalers = {
            namespace: {name: replace(a, minimum=a.maximum or a.minimum) for name, a in own.items()}
            for namespace, own in snapshot.autoscalers.items()
        }
        return replace(snapshot, autoscalers=autoscalers)


class Apply(Struct, frozen=True, kw_only=True):
    """Objects are applied or deleted, time passes, and the operator catches up."""

    policies: Mapping[str, Policy] = {}
    deleted: Collection[str] = ()
    """Policies."""
    namespaces: Mapping[str, Namespace] = {}
    limit_ranges: ByNamespace[LimitRange] = {}
    quotas: ByNamespace[ResourceQuota] = {}
    removed: Mapping[str, Collection[Object]] = {}
    """The LimitRanges and quotas that are deleted, by namespace."""
    priority_classes: Mapping[str, PriorityClass] = {}
    deploys: Mapping[str, Deploy] = {}
    at: datetime | None = None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        old = snapshot.policies
        # Applying keeps a policy's UID, and with it the ownership of its objects.
        new = {n: replace(p, uid=old[n].uid) if n in old else p for n, p in self.policies.items()}
        homes = {
            n: replace(h, labels=self.namespaces[n].labels) if n in self.namespaces else h
            for n, h in snapshot.namespaces.items()
        }
        deployed = (one for deploy in self.deploys.values() for one in deploy.workloads)
        scalers = {
            name: {
                a.title: a
                for a in (*snapshot.autoscalers.get(name, {}).values(), *deploy.autoscalers)
            }
            for name, deploy in self.deploys.items()
        }
        vertical = dict(snapshot.vertical or {})
        for name, deploy in self.deploys.items():
            for one in deploy.vertical:  # Applying a file keeps the status that the object has.
                live = vertical.get(name, {}).get(one.name)
                kept = replace(one, targets=live.targets) if live and live.targets else one
                vertical[name] = {**vertical.get(name, {}), one.name: kept}
        return replace(
            snapshot,
            vertical=vertical or snapshot.vertical,
            now=self.at or snapshot.now,
            policies={n: p for n, p in {**old, **new}.items() if n not in self.deleted},
            namespaces=homes,
            limit_ranges=self._after(
                snapshot.limit_ranges, self.limit_ranges, LIMIT_RANGE, _with_range
            ),
            quotas=self._after(snapshot.quotas, self.quotas, QUOTA, _with_terms),
            priority_classes={**snapshot.priority_classes, **self.priority_classes},
            autoscalers={**snapshot.autoscalers, **scalers},
            details={**snapshot.details, **{one.template.ref.uid: one.detail for one in deployed}},
            deploys=self.deploys,
            reconciled=True,
            as_read=snapshot,
        )

    def versions(self, snapshot: Snapshot) -> list[Policy]:
        """The policies that change, as they are and as they will be."""
        touched, old = {*self.policies, *self.deleted}, snapshot.policies
        if self.at:
            first, last = sorted((snapshot.now, self.at))
            touched |= {
                n for n, p in old.items() if (end := next_expiry([p], first)) and end <= last
            }
        return [*self.policies.values(), *(old[name] for name in touched if name in old)]

    def scope(self, snapshot: Snapshot) -> tuple[set[str], set[str]]:
        """The namespaces whose rules it bears on, and the others that a deploy does."""
        versions, homes, sides = (
            self.versions(snapshot),
            snapshot.namespaces,
            (snapshot, self.apply(snapshot)),
        )
        named = {*self.namespaces, *self.limit_ranges, *self.quotas, *self.removed}
        ruled = {
            name
            for name, home in homes.items()
            if not home.terminating
            and (name in named or select(versions, home, snapshot.now).policies)
        }
        deployed = self.deploys.keys() & homes.keys()
        ruled |= relatives(ruled, *sides)
        return ruled, (deployed | relatives(deployed, *sides)) - ruled

    def within(self, namespace: str) -> "Apply":
        """Without the objects of other namespaces."""
        tables = {f: getattr(self, f) for f in ("namespaces", "limit_ranges", "quotas", "deploys")}
        own = {f: {n: v for n, v in table.items() if n == namespace} for f, table in tables.items()}
        return replace(self, **own)

    def _after(
        self, old: ByNamespace[T], new: ByNamespace[T], kind: str, updated: Callable[[T, T], T]
    ) -> ByNamespace[T]:
        tables = dict(old)
        for name in {*new, *self.removed}:
            table = dict(old.get(name, {}))
            for key, found in new.get(name, {}).items():
                table[key] = updated(table[key], found) if key in table else found
            gone = self.removed.get(name, ())
            tables[name] = {key: found for key, found in table.items() if (kind, key) not in gone}
        return tables


def _with_range(old: LimitRange, new: LimitRange) -> LimitRange:
    return replace(old, range=new.range)


def _with_terms(old: ResourceQuota, new: ResourceQuota) -> ResourceQuota:
    return replace(old, quota=replacing(old, new).quota)
