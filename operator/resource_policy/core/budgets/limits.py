"""A group's total with its members' reservations and maximums. None of it depends on any use."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.model import format_path
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import quota_words, rounded_down
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Group, Member
from resource_policy.core.model.records import Policy
from resource_policy.core.policy.teams import capped


class GroupLimits(Struct, frozen=True, gc=False):
    total: Amounts
    members: Mapping[str, Member]
    """Their reservations are scaled down to fit the total."""
    reserved: Amounts = NOTHING
    """In all."""
    asked: Amounts = NOTHING
    """The same before scaling."""

    def ceiling(self, namespace: str) -> Amounts:
        """The most that it could ever have."""
        member, hard = self.members[namespace], self.total
        if self.reserved:
            hard = Amounts(
                (key, whole - self.reserved.get(key, 0) + member.reserved.get(key, 0))
                for key, whole in hard.items()
            )
        return capped(hard, member.max)


def group_limits(total: Amounts, members: Mapping[str, Member]) -> GroupLimits:
    asked = sum_of(member.reserved for member in members.values())

    def scaled(key: str, amount: int) -> int:
        over = asked[key] > total[key]
        return rounded_down(key, amount * total[key] // asked[key]) if over else amount

    if any(amount > total[key] for key, amount in asked.items()):
        members = {
            name: replace(m, reserved=Amounts((k, scaled(k, n)) for k, n in m.reserved.items()))
            for name, m in members.items()
        }
    return GroupLimits(total, members, sum_of(m.reserved for m in members.values()), asked)


def limits_under(holders: Mapping[str, Policy]) -> GroupLimits:
    """From what supplies the quota in each of a group's namespaces. It must have one.

    They can differ on the total: as an override expires, or after a move under an invalid policy.
    """
    totals = Counter(holder.quota.hard for _, holder in sorted(holders.items()) if holder.quota)
    ((total, _),) = totals.most_common(1)

    def within(member: Member) -> Member:
        if member.reserved.keys() <= total.keys():
            return member
        return replace(
            member, reserved=Amounts((k, n) for k, n in member.reserved.items() if k in total)
        )

    return group_limits(total, {name: within(holder.member) for name, holder in holders.items()})


def overbooked(groups: Mapping[Group, GroupLimits]) -> Iterator[Finding]:
    path = ("spec", "quota", "members")
    for group in sorted(groups):
        limits = groups[group]
        for key in sorted(key for key, asked in limits.asked.items() if asked > limits.total[key]):
            detail = (
                f"{key}: the namespaces of {group.title} have {quota_words(key, limits.asked[key])}"
                f" reserved of a total of {quota_words(key, limits.total[key])}, so each"
                " reservation is scaled down and the others get nothing; lower them, or raise"
                " the total"
            )
            yield Finding.of(
                Check.RESERVED_ABOVE_TOTAL,
                format_path(path),
                detail,
                policy=group.policy,
                path=path,
                resource=key,
                subject=group.title,
                gaps=((key, limits.asked[key] - limits.total[key]),),
            )


def sum_of(tables: Iterable[Mapping[str, int]]) -> Amounts:
    total = Amounts()
    for table in tables:
        for key, amount in table.items():
            total[key] = total.get(key, 0) + amount
    return total or NOTHING


def less(whole: Mapping[str, int], part: Mapping[str, int]) -> Amounts:
    return Amounts({key: amount - part.get(key, 0) for key, amount in whole.items()})
