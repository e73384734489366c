"""What a change does to shared budgets as wholes, which no single namespace shows.

A namespace's quota can read the same before and after, and yet stop being shared with nine others.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import format_quota
from resource_policy.core.budgets.limits import GroupLimits
from resource_policy.core.changes.diff import Preview
from resource_policy.core.evaluate.evaluation import Evaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, plural
from resource_policy.core.model.quotas import Group

_Sharer = Group | str
"""What has one quota to itself: a group, or a namespace."""


class GroupLine(Struct, frozen=True):
    """A group's total of one key. None is no cap.

    On a side where the group doesn't exist, it is what its namespaces may have together.
    """

    group: Group
    key: str
    namespaces: tuple[str, ...]
    """Its members after the change, or before if the group ends."""
    members_before: int
    members_after: int
    before: int | None
    after: int | None

    @property
    def changed(self) -> bool:
        return (self.members_before, self.before) != (self.members_after, self.after)


class Reservation(Struct, frozen=True):
    namespace: str
    key: str
    before: int | None
    after: int | None


class Caps:
    """The managed quotas of some namespaces, on one side of a change."""

    def __init__(self, side: Evaluation, namespaces: Iterable[str]) -> None:
        """`namespaces` must hold whole groups."""
        self.sharer: dict[str, _Sharer] = {}
        self.hard: dict[_Sharer, Amounts] = {}
        self.groups: dict[Group, GroupLimits] = {}
        for name in namespaces:
            holder, group = side.desired(name).quota.holder, side.desired(name).group
            found = side.snapshot.quotas.get(name, {}).get(names.QUOTA)
            self.sharer[name] = group or name
            if holder and holder.quota:
                self.hard[group or name] = holder.quota.hard
            elif found and (holder or not found.policy):
                self.hard[name] = found.quota.terms.hard  # It stays as it is.
            if group and group not in self.groups:
                self.groups[group] = side.limits(group)

    def sharers(self, namespaces: Iterable[str]) -> set[_Sharer]:
        return {self.sharer[name] for name in namespaces}

    def together(self, sharers: Iterable[_Sharer], key: str) -> int | None:
        caps = [self.hard.get(sharer, NOTHING).get(key) for sharer in sharers]
        return None if None in caps else sum(filter(None, caps))

    def ceiling(self, namespace: str) -> Amounts:
        sharer = self.sharer[namespace]
        if isinstance(sharer, Group):
            return self.groups[sharer].ceiling(namespace)
        return self.hard.get(sharer, NOTHING)

    def reserved(self, namespace: str) -> Amounts:
        sharer = self.sharer[namespace]
        return (
            self.groups[sharer].members[namespace].reserved
            if isinstance(sharer, Group)
            else NOTHING
        )

    def size(self, group: Group) -> int:
        return len(self.groups[group].members) if group in self.groups else 0


class GroupChanges(Struct, frozen=True):
    lines: list[GroupLine]
    reservations: list[Reservation]
    lost: Mapping[str, list[Finding]]


def group_changes(before: Caps, after: Caps) -> GroupChanges:
    lines, reservations = _group_lines(before, after), _reservations(before, after)
    return GroupChanges([*lines], [*reservations], _lost_caps(before, after))


def _group_lines(before: Caps, after: Caps) -> Iterator[GroupLine]:
    for group, limits in sorted((before.groups | after.groups).items()):
        members, sizes = tuple(sorted(limits.members)), (before.size(group), after.size(group))
        for key in sorted(limits.total):
            sums = (
                side.together([group] if group in side.groups else side.sharers(members), key)
                for side in (before, after)
            )
            yield GroupLine(group, key, members, *sizes, *sums)


def _reservations(before: Caps, after: Caps) -> Iterator[Reservation]:
    for name in sorted(after.sharer):
        old, new = before.reserved(name), after.reserved(name)
        for key in sorted(key for key in old | new if old.get(key) != new.get(key)):
            yield Reservation(name, key, old.get(key), new.get(key))


def _lost_caps(before: Caps, after: Caps) -> Mapping[str, list[Finding]]:
    """By namespace."""
    found: dict[str, list[Finding]] = {}
    for name, key, detail in chain(
        _multiplied(before, after), _lost_on_joining(before, after), _unreserved(before, after)
    ):
        headline = f'namespace "{name}" loses a guardrail'
        finding = Finding.of(
            Check.GUARDRAIL_REMOVED, headline, detail, quota=names.QUOTA, resource=key
        )
        found.setdefault(name, []).append(finding)
    return found


def with_group_sums(previews: Iterable[Preview], groups: GroupChanges) -> Iterator[Preview]:
    sums: dict[Group, dict[str, int | None]] = {}
    for line in groups.lines:
        sums.setdefault(line.group, {})[line.key] = line.before
    for found in previews:
        budget = found.rules.managed and found.rules.managed.budget
        yield replace(
            found,
            guardrails=(*found.guardrails, *groups.lost.get(found.namespace, ())),
            together_before=sums.get(budget.group, {}) if budget else {},
        )


def _multiplied(before: Caps, after: Caps) -> Iterator[tuple[str, str, str]]:
    """Moving into another group that exists already makes no new room."""
    for group, limits in sorted(before.groups.items()):
        heirs = after.sharers(limits.members) - (before.groups.keys() - {group})
        for key, total in sorted(limits.total.items()) if len(heirs) > 1 else ():
            if (more := after.together(heirs, key)) is not None and more > total:
                detail = (
                    f"the {plural(len(limits.members), 'namespace')} of {group.title} share"
                    f" {format_quota(key, total)} of {key} today; afterwards they have"
                    f" {len(heirs):,} separate quotas, of {format_quota(key, more)} in all;"
                    f" check sharedBy and their label {group.label}"
                )
                for name in (n for n in limits.members if after.sharer[n] in heirs - {group}):
                    yield name, key, detail


def _lost_on_joining(before: Caps, after: Caps) -> Iterator[tuple[str, str, str]]:
    """Pooling quotas is what a new group is for, so there only a ban counts as lost."""
    for group, limits in sorted(after.groups.items()):
        for name in (name for name in limits.members if before.sharer[name] != group):
            ceiling, was_alone = limits.ceiling(name), before.sharer[name] == name
            for key, cap in sorted(before.ceiling(name).items()):
                if ceiling.get(key, cap) > cap and (
                    not cap or (was_alone and group in before.groups)
                ):
                    detail = (
                        f'ResourceQuota "{names.QUOTA}" caps {key} at {format_quota(key, cap)}'
                        f" today; afterwards it can take up to {format_quota(key, ceiling[key])} of"
                        f" the budget of {group.title}; to keep the cap, give it a max in members"
                    )
                    yield name, key, detail


def _unreserved(before: Caps, after: Caps) -> Iterator[tuple[str, str, str]]:
    for found in _reservations(before, after):
        if found.before and not found.after and isinstance(after.sharer[found.namespace], Group):
            detail = (
                f"{format_quota(found.key, found.before)} of {found.key} is reserved for it today;"
                " afterwards the rest of its group can take that"
            )
            yield found.namespace, found.key, detail
