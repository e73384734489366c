"""Looking a namespace up in a policy's table of teams."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from resource_policy.api.members import WHOLE, BudgetMember, is_percentage, parts_of
from resource_policy.api.quantity import Amounts, parse_amounts, parse_quantity
from resource_policy.api.quota import rounded_down
from resource_policy.api.team_quota import TeamQuota
from resource_policy.core.model.quotas import PLAIN_MEMBER, Group, Member, Override, QuotaTable
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.model.sharing import shared

_MOST_LATER = 8


def table_of(quota: TeamQuota) -> QuotaTable | None:
    if not (quota.shared_by or quota.overrides):
        return None
    overrides = tuple(Override(parse_amounts(o.hard), o.expires) for o in quota.overrides)
    by_name: dict[str, list[Override]] = {}
    for written, override in zip(quota.overrides, overrides, strict=True):
        for name in written.names:
            by_name.setdefault(name, []).append(override)
    named = {name: tuple(own) for name, own in by_name.items()}
    return QuotaTable(
        shared_by=quota.shared_by, overrides=overrides, by_name=named, members=tuple(quota.members)
    )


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


def member_of(entries: Iterable[BudgetMember], namespace: Namespace, total: Amounts) -> Member:
    reserved, most, parts = Amounts(), Amounts(), Amounts()
    for entry in (entry for entry in entries if entry.matches(namespace.name, namespace.labels)):
        for amounts, written in ((reserved, entry.reserved), (most, entry.max)):
            for key, value in written.items():
                if not is_percentage(value):
                    amounts[key] = parse_quantity(value)
                elif key in total:
                    amounts[key] = rounded_down(key, total[key] * parts_of(value) // WHOLE)
        parts |= {key: parts_of(n) if is_percentage(n) else 0 for key, n in entry.reserved.items()}
    # What it may not take is not kept from the others.
    usable = {key: min(n, most.get(key, n)) for key, n in reserved.items() if key in total}
    return shared(
        Member(
            reserved=Amounts(usable),
            max=most,
            growing=Amounts((k, n) for k, n in parts.items() if n),
        )
    )


def for_namespace(policy: Policy, namespace: Namespace, now: datetime) -> Policy:
    """With that namespace's quota. It has none where nothing in the policy caps it."""
    table, base = policy.table, policy.quota
    if not (base and table and (table.overrides or table.members)):
        return policy
    own, name = table.overrides, name_in(table, namespace)
    if table.by_name is not None:
        own = () if name is None else table.by_name.get(name, ())
    hard = hard_at(base.hard, own, now)
    member = member_of(table.members, namespace, hard)
    if base.hard and not own and member == PLAIN_MEMBER:
        return policy
    times = sorted({o.expires for o in own if o.expires and o.expires > now})[:_MOST_LATER]
    later = tuple((time, hard_at(base.hard, own, time)) for time in times)
    if name is None:  # It shares with no one, so its max is simply its quota.
        hard, member = capped(hard, member.max), PLAIN_MEMBER
    quota = replace(base, hard=hard) if hard or member.max else None
    return replace(policy, quota=quota, later=later, member=member)


def capped(hard: Amounts, most: Amounts) -> Amounts:
    """With the keys of both."""
    return (
        Amounts(hard | {key: min(n, hard.get(key, n)) for key, n in most.items()}) if most else hard
    )
