"""What a namespace can still get of each key of its quotas, and why no more."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.model.quotas import Quota, SharedBudget
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.policy.namespace_rules import NamespaceRules

LimitedBy = Literal["total", "reserved", "max", "share", "otherQuota"]


class QuotaRoom(Struct, frozen=True, kw_only=True):
    """An amount is None where the server has not counted the key."""

    stored: ResourceQuota
    key: str
    hard: int
    """In a shared budget, this and `used` are the whole group's."""
    used: int | None
    left: int | None
    budget: SharedBudget | None = None
    max: int | None = None
    limited_by: LimitedBy | None = None


def quota_room(rules: NamespaceRules, stored: Mapping[str, ResourceQuota]) -> Iterator[QuotaRoom]:
    for quota in (quota for quota in rules.quotas if quota.name in stored):
        for key, own in sorted(stored[quota.name].quota.terms.hard.items()):
            hard, here = quota.terms.hard.get(key, own), quota.used.get(key)
            left = None if here is None else max(0, hard - here)
            room = QuotaRoom(stored=stored[quota.name], key=key, hard=hard, used=here, left=left)
            yield _in_budget(room, quota, quota.budget, rules) if quota.budget else room


def _in_budget(
    room: QuotaRoom, quota: Quota, budget: SharedBudget, rules: NamespaceRules
) -> QuotaRoom:
    key, here, winner = room.key, room.used, rules.selection.quota_winner
    maximum = winner.member.max.get(key) if winner else None
    left, reserved = room.hard - budget.others.used.get(key, 0), budget.reserved.get(key, 0)
    most: tuple[int, LimitedBy] = (
        (reserved, "reserved") if reserved > max(0, left) else (left, "total")
    )
    if maximum is not None and (maximum <= most[0] or key not in quota.terms.hard):
        most = maximum, "max"
    if (own := room.stored.quota.terms.hard[key]) < most[0]:
        most = own, "share"
    if here is not None:
        if (elsewhere := _left_in_others(rules, key)) is not None and here + elsewhere < most[0]:
            most = here + elsewhere, "otherQuota"
        others = budget.others.used.get(key, 0) - budget.idle.used.get(key, 0)
        room = replace(room, used=here + others, left=max(0, most[0] - here))
    return replace(room, budget=budget, max=maximum, limited_by=most[1])


def _left_in_others(rules: NamespaceRules, key: str) -> int | None:
    """In the namespace's other quotas that count all that ours does."""
    ours, same = rules.managed, (key, key.removeprefix("requests."), f"requests.{key}")
    return min(
        (
            quota.terms.hard[name] - quota.used.get(name, 0)
            for quota in rules.quotas
            if ours and not quota.budget and {*quota.terms.conditions} <= {*ours.terms.conditions}
            for name in same
            if name in quota.terms.hard
        ),
        default=None,
    )
