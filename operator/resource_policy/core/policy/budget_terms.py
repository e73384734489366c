"""The terms of a shared budget, as each of its quotas carries them.

An invalid policy's objects stay as they are. Each quota of a budget allows up to the whole total,
so the gate has to go on too, and it has only these to go by.
"""

from functools import lru_cache

from msgspec import MsgspecError, Struct, json
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts, QuantityError, parse_amounts
from resource_policy.api.quota import format_hard
from resource_policy.core.model.quotas import Group, Member, QuotaTable
from resource_policy.core.model.records import Policy, ResourceQuota


class _Terms(Struct, rename="camel", omit_defaults=True):
    shared_by: str
    total: dict[str, str]
    reserved: dict[str, str] = {}


def budget_terms(holder: Policy | None, group: Group | None) -> str:
    """Empty for a namespace that is in no group."""
    if not (group and holder and holder.quota):
        return ""
    return _encoded(group.label, holder.quota.hard, holder.member.reserved)


@lru_cache(maxsize=256)
def _encoded(label: str, total: Amounts, reserved: Amounts) -> str:
    return json.encode(_Terms(label, format_hard(total), format_hard(reserved))).decode()


def budget_of(found: ResourceQuota) -> tuple[str, Amounts] | None:
    """The label that its group shares, and the group's total."""
    try:
        terms = json.decode(found.budget_terms, type=_Terms)
        return terms.shared_by, parse_amounts(terms.total)
    except (MsgspecError, QuantityError):
        return None


def as_last_written(invalid: Policy, found: ResourceQuota) -> Policy:
    """With the budget that it gave this quota, if it gave it one."""
    try:
        terms = json.decode(found.budget_terms, type=_Terms)
        total, reserved = parse_amounts(terms.total), parse_amounts(terms.reserved)
    except (MsgspecError, QuantityError):
        return invalid
    return replace(
        invalid,
        quota=replace(found.quota.terms, hard=total),
        table=QuotaTable(shared_by=terms.shared_by),
        member=Member(reserved=reserved),
    )
