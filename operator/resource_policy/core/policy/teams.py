"""Looking a namespace up in a policy's table of teams."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts, parse_amounts
from resource_policy.api.team_quota import TeamQuota
from resource_policy.core.model.quotas import Group, Override, QuotaTable
from resource_policy.core.model.records import Namespace, Policy

_MOST_LATER = 8


def table_of(quota: TeamQuota) -> QuotaTable | None:
    if not (quota.shared_by or quota.overrides):
        return None
    overrides = tuple(Override(parse_amounts(o.hard), o.expires) for o in quota.overrides)
    by_name: dict[str, list[Override]] = {}
    for written, override in zip(quota.overrides, overrides, strict=True):
        for name in written.names:
            by_name.setdefault(name, []).append(override)
    return QuotaTable(quota.shared_by, overrides, {n: tuple(o) for n, o in by_name.items()})


def name_in(table: QuotaTable, namespace: Namespace) -> str | None:
    """What overrides call it."""
    return namespace.labels.get(table.shared_by) if table.shared_by else namespace.name


def group_of(holder: Policy | None, namespace: Namespace) -> Group | None:
    """`holder` supplies the namespace's quota."""
    if not (holder and (table := holder.table) and table.shared_by):
        return None
    name = name_in(table, namespace)
    return None if name is None else Group(holder.name, table.shared_by, name)


def in_groups(namespaces: Iterable[Namespace], groups: Iterable[Group]) -> set[str]:
    """Those that have the label of one, though another policy may supply their quota."""
    pairs = {(group.label, group.name) for group in groups}
    return {found.name for found in namespaces if not pairs.isdisjoint(found.labels.items())}


def hard_at(base: Amounts, overrides: Iterable[Override], time: datetime) -> Amounts:
    hard = Amounts(base)
    for override in overrides:
        if override.expires is None or time < override.expires:
            hard.update(override.hard)
    return hard


def for_namespace(policy: Policy, namespace: Namespace, now: datetime) -> Policy:
    """With that namespace's quota. It has none where neither `hard` nor an override caps it."""
    table, base = policy.table, policy.quota
    if not (base and table and table.overrides):
        return policy
    own = table.overrides
    if table.by_name is not None:
        name = name_in(table, namespace)
        own = () if name is None else table.by_name.get(name, ())
    if base.hard and not own:
        return policy
    times = sorted({o.expires for o in own if o.expires and o.expires > now})[:_MOST_LATER]
    later = tuple((time, hard_at(base.hard, own, time)) for time in times)
    hard = hard_at(base.hard, own, now)
    return replace(policy, quota=replace(base, hard=hard) if hard else None, later=later)
