"""A planned change, and the namespaces that it bears on."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.changes.handover import LIMIT_RANGE, Object
from resource_policy.core.evaluate.deploys import Deploys
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.world import World
from resource_policy.core.model.records import LimitRange, Namespace, Policy, Ref, ResourceQuota
from resource_policy.core.policy.desired import replacing
from resource_policy.core.policy.selecting import next_expiry, select
from resource_policy.core.policy.teams import in_groups


class Change(Struct, frozen=True):
    policies: Mapping[str, Policy] = {}
    deleted: Collection[str] = ()
    namespaces: Mapping[str, Namespace] = {}
    limit_ranges: Mapping[str, Mapping[str, LimitRange]] = {}
    quotas: Mapping[str, Mapping[str, ResourceQuota]] = {}
    at: datetime | None = None
    """Another time than now, at which to judge the result."""
    deploys: Deploys = {}
    removed: Mapping[str, Collection[Object]] = {}
    """The LimitRanges and quotas that are deleted, by namespace."""

    def within(self, namespace: str) -> "Change":
        """Without the objects of other namespaces."""
        fields = ("namespaces", "limit_ranges", "quotas", "deploys")
        tables = {field: getattr(self, field) for field in fields}
        own = {f: {n: v for n, v in table.items() if n == namespace} for f, table in tables.items()}
        return replace(self, **own)

    def policies_after(self, before: Mapping[str, Policy]) -> dict[str, Policy]:
        # Applying keeps a policy's UID, and with it the ownership of its objects.
        applied = {
            name: replace(policy, uid=before[name].uid) if name in before else policy
            for name, policy in self.policies.items()
        }
        return {n: p for n, p in (dict(before) | applied).items() if n not in self.deleted}

    def versions(self, before: Mapping[str, Policy], now: datetime) -> list[Policy]:
        """The policies that change, as they are and as they will be."""
        touched = {*self.policies, *self.deleted}
        if self.at:
            first, last = sorted((now, self.at))
            touched |= {
                n for n, p in before.items() if (end := next_expiry([p], first)) and end <= last
            }
        return [*self.policies.values(), *(before[name] for name in touched if name in before)]

    def scope(
        self, namespaces: Mapping[str, Namespace], versions: list[Policy], now: datetime
    ) -> set[str]:
        selected = {n for n, found in namespaces.items() if select(versions, found, now).policies}
        named = {
            *self.namespaces,
            *self.limit_ranges,
            *self.quotas,
            *self.removed,
        } & namespaces.keys()
        return {name for name in selected | named if not namespaces[name].terminating}

    def relatives(
        self,
        of: Iterable[str],
        namespaces: Mapping[str, Namespace],
        policies: tuple[Mapping[str, Policy], Mapping[str, Policy]],
        now: datetime,
    ) -> set[str]:
        """The namespaces that may share a budget with these, before or afterwards."""
        if not any(p.table and p.table.shared_by for side in policies for p in side.values()):
            return set()
        homes = [*namespaces.values(), *(h for n, h in self.namespaces.items() if n in namespaces)]
        found, asked, new = set[str](), set[str](), set(of)
        while new:  # One that moves ties its old group to its new one.
            sides = (w for n in new for w in self.worlds(namespaces[n], policies, Inventory(), now))
            groups = (
                budget.group for side in sides if (budget := side.lone_budget(side.selection()))
            )
            found |= in_groups((home for home in homes if not home.terminating), groups)
            asked |= new
            new = found - asked
        return found

    def worlds(
        self,
        namespace: Namespace,
        policies: tuple[Mapping[str, Policy], Mapping[str, Policy]],
        held: Inventory,
        now: datetime,
    ) -> tuple[World, World]:
        name = namespace.name
        relabelled = replace(namespace, labels=self.namespaces.get(name, namespace).labels)
        ranges = dict(held.limit_ranges) | {
            key: replace(held.limit_ranges[key], range=new.range)
            if key in held.limit_ranges
            else new
            for key, new in self.limit_ranges.get(name, {}).items()
        }
        quotas = dict(held.quotas)
        for key, new in self.quotas.get(name, {}).items():
            quotas[key] = replace(quotas.get(key, new), quota=replacing(quotas.get(key), new).quota)
        for kind, key in self.removed.get(name, ()):
            (ranges if kind == LIMIT_RANGE else quotas).pop(key, None)
        old = World(namespace, policies[0], now, held.limit_ranges, held.quotas)
        return old, World(relabelled, policies[1], self.at or now, ranges, quotas)


def as_applied(new: Namespace, live: Namespace, last: Collection[str] | None) -> Namespace:
    """`last` are the labels of the last apply. Without them, the file is taken as all labels."""
    kept = {} if last is None else {k: v for k, v in live.labels.items() if k not in last}
    return replace(new, labels=kept | new.labels)


def holds_objects_of(held: Inventory, policies: Collection[str]) -> bool:
    return any(owner.name in policies for owner in _owners(held))


def _owners(held: Inventory) -> Iterator[Ref]:
    yield from (found.policy for found in held.limit_ranges.values() if found.policy)
    yield from (found.policy for found in held.quotas.values() if found.policy)


def with_known_uids(policies: Mapping[str, Policy], held: Inventory) -> dict[str, Policy]:
    """Policies read from an AppliedResourcePolicy have no UID, but the objects that they own do."""
    uids = {owner.name: owner.uid for owner in _owners(held)}
    return {n: replace(p, uid=p.uid or uids.get(n, "")) for n, p in policies.items()}
