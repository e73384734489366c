"""Telling that a change only hands a namespace's LimitRanges and quotas over to policies."""

from msgspec import Struct

from resource_policy.api import names
from resource_policy.core.changes.change import LIMIT_RANGE, QUOTA, Object
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.policy.merging import merged_caps, merged_limits
from resource_policy.core.policy.namespace_rules import NamespaceRules


class Handover(Struct, frozen=True):
    deleted: tuple[Object, ...]
    """Those that the change deletes."""
    redundant: tuple[Object, ...]
    """Those that it keeps, and that add nothing to the managed ones."""


def like_for_like(namespace: NamespaceEvaluation) -> Handover | None:
    """None unless the same pods are admitted and get the same defaults, and an object can go."""
    new, name, today, planned = (
        namespace.snapshot,
        namespace.name,
        namespace.as_read,
        namespace.rules,
    )
    before = (new.as_read or new).limit_ranges.get(name, {}).keys()
    deleted = (
        *((LIMIT_RANGE, key) for key in sorted(before - new.limit_ranges.get(name, {}).keys())),
        *((QUOTA, key) for key in planned.deleted_quotas),
    )
    restored = {(LIMIT_RANGE, r.name) for r in planned.ranges}
    restored |= {(QUOTA, quota.name) for quota in planned.quotas}
    deleted, redundant = tuple(o for o in deleted if o not in restored), _redundant(planned)
    if not (deleted or redundant) or _effect(today) != _effect(planned):
        return None
    return Handover(deleted, redundant)


def _effect(rules: NamespaceRules) -> tuple[object, ...]:
    limits = merged_limits(rules.ranges)
    return (
        {found.limits for found in rules.ranges} if limits is None else limits,
        merged_caps(quota.terms for quota in rules.quotas if not quota.budget),
        [(quota.terms, quota.budget.group) for quota in rules.quotas if quota.budget],
        rules.selection.demands,
    )


def _redundant(rules: NamespaceRules) -> tuple[Object, ...]:
    selection, found = rules.selection, []
    ranges = {found.name: found for found in rules.ranges}
    ours = ranges.pop(names.LIMIT_RANGE, None)
    if ours and selection.winner and ours.limits == selection.winner.limits:
        alone = merged_limits([ours])
        found += [(LIMIT_RANGE, n) for n, r in ranges.items() if merged_limits([ours, r]) == alone]
    winner, managed = selection.quota_winner, rules.managed
    if winner and managed and managed.terms == winner.quota and not managed.budget:
        caps = merged_caps([managed.terms])
        found += [
            (QUOTA, quota.name)
            for quota in rules.quotas
            if quota.name not in (names.QUOTA, names.STAND_IN)
            and merged_caps([managed.terms, quota.terms]) == caps
        ]
    return tuple(found)
