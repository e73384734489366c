"""Adding up what the namespaces of a group take of its budget, for predictions."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.budgets.limits import GroupLimits, less, sum_of
from resource_policy.core.model.quotas import (
    PLAIN_MEMBER,
    BudgetUse,
    Group,
    Growing,
    Quota,
    SharedBudget,
)
from resource_policy.core.quotas.fit import QuotaLine


class GroupTotals(Struct, frozen=True, gc=False, kw_only=True):
    group: Group
    limits: GroupLimits
    takes: Mapping[str, BudgetUse]
    """What each namespace uses and wants."""
    whole: BudgetUse
    kept: BudgetUse
    """The sum of what each keeps from the others."""
    growing: Mapping[str, Growing] = {}

    def budget(self, namespace: str, named: bool = False) -> SharedBudget:
        """`named` is for a reader who may know of the other namespaces."""
        members = self.takes if named else None
        if (take := self.takes.get(namespace)) is None:
            return SharedBudget(group=self.group, others=self.kept, members=members, home=namespace)
        reserved = self.limits.members[namespace].reserved
        others = _without(self.kept, _kept(take, reserved))
        idle = (
            BudgetUse() if self.kept is self.whole else _without(others, _without(self.whole, take))
        )
        return SharedBudget(
            group=self.group,
            others=others,
            members=members,
            home=namespace,
            reserved=reserved,
            idle=idle,
            growing=self.growing,
        )


def totals_of(group: Group, limits: GroupLimits, takes: Mapping[str, BudgetUse]) -> GroupTotals:
    if all(member == PLAIN_MEMBER for member in limits.members.values()):
        whole = _added_up(takes.values())
        return GroupTotals(group=group, limits=limits, takes=takes, whole=whole, kept=whole)
    takes = {name: _attainable(take, limits.ceiling(name)) for name, take in takes.items()}
    kept = {
        name: _kept(takes.get(name, BudgetUse()), m.reserved) for name, m in limits.members.items()
    }
    growing = {
        n: Growing(m.growing, kept[n].wanted) for n, m in limits.members.items() if m.growing
    }
    return GroupTotals(
        group=group,
        limits=limits,
        takes=takes,
        whole=_added_up(takes.values()),
        kept=_added_up(kept.values()),
        growing=growing,
    )


def _attainable(take: BudgetUse, ceiling: Amounts) -> BudgetUse:
    """What it wants and can never get is kept from no one."""
    wanted = Amounts(
        (key, min(amount, max(ceiling.get(key, amount), take.used.get(key, 0))))
        for key, amount in take.wanted.items()
    )
    return take if wanted == take.wanted else BudgetUse(take.used, wanted)


def _kept(take: BudgetUse, reserved: Amounts) -> BudgetUse:
    def at_least_reserved(own: Amounts) -> Amounts:
        return Amounts(own | {key: max(n, own.get(key, 0)) for key, n in reserved.items()})

    return (
        BudgetUse(at_least_reserved(take.used), at_least_reserved(take.wanted))
        if reserved
        else take
    )


def _added_up(takes: Collection[BudgetUse]) -> BudgetUse:
    return BudgetUse(sum_of(take.used for take in takes), sum_of(take.wanted for take in takes))


def _without(whole: BudgetUse, part: BudgetUse) -> BudgetUse:
    return BudgetUse(less(whole.used, part.used), less(whole.wanted, part.wanted))


def use_of(quota: Quota, lines: Iterable[QuotaLine]) -> BudgetUse:
    """What a namespace takes. `lines` are from judging it as if it were alone in its group."""
    own = [line for line in lines if line.quota == quota.name]
    counted = {key: amount for key, amount in quota.used.items() if key in quota.terms.hard}
    used = Amounts(counted | {line.key: line.before for line in own})
    return BudgetUse(used, Amounts(counted | {line.key: line.after for line in own}))


def with_held(budget: SharedBudget, held: Amounts) -> SharedBudget:
    """With room that the operator holds for the others, which no object in the cluster shows."""
    if not held:
        return budget
    others = replace(budget.others, used=sum_of([budget.others.used, held]))
    idle = replace(budget.idle, used=sum_of([budget.idle.used, held]))
    return replace(budget, others=others, idle=idle, held=held)


def at_least(counted: SharedBudget, told: SharedBudget) -> SharedBudget:
    """The others take what the operator says, unless those in the input alone take more."""
    keys = counted.others.wanted.keys() | told.others.wanted.keys()
    most = Amounts({key: max(counted.others.most(key), told.others.most(key)) for key in keys})
    others = BudgetUse(told.others.used, most)
    return replace(told, others=others, members=counted.members, home=counted.home)
