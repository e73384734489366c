"""Adding up what the namespaces of a group take of its budget, for predictions."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.budgets.limits import GroupLimits, less, limits_under, sum_of
from resource_policy.core.model.quotas import PLAIN_MEMBER, Group, Growing, Pool, Take
from resource_policy.core.model.records import Policy
from resource_policy.core.policy.regime import Regime
from resource_policy.core.quotas.budget import Use


class Tally(Struct, frozen=True, gc=False):
    group: Group
    limits: GroupLimits
    takes: Mapping[str, Take]
    """What each namespace uses and wants."""
    whole: Take
    kept: Take
    """The sum of what each keeps from the others."""
    growing: Mapping[str, Growing] = {}

    def pool(self, namespace: str, named: bool = False) -> Pool:
        """`named` is for a reader who may know of the other namespaces."""
        members = self.takes if named else None
        if (take := self.takes.get(namespace)) is None:
            return Pool(self.group, self.kept, members, namespace)
        reserved = self.limits.members[namespace].reserved
        others = _without(self.kept, _kept(take, reserved))
        idle = Take() if self.kept is self.whole else _without(others, _without(self.whole, take))
        return Pool(self.group, others, members, namespace, reserved, idle, growing=self.growing)


def tally_of(group: Group, limits: GroupLimits, takes: Mapping[str, Take]) -> Tally:
    if all(member == PLAIN_MEMBER for member in limits.members.values()):
        whole = _added_up(takes.values())
        return Tally(group, limits, takes, whole, whole)
    takes = {name: _attainable(take, limits.ceiling(name)) for name, take in takes.items()}
    kept = {name: _kept(takes.get(name, Take()), m.reserved) for name, m in limits.members.items()}
    growing = {
        n: Growing(m.growing, kept[n].wanted) for n, m in limits.members.items() if m.growing
    }
    return Tally(group, limits, takes, _added_up(takes.values()), _added_up(kept.values()), growing)


def _attainable(take: Take, ceiling: Amounts) -> Take:
    """What it wants and can never get is kept from no one."""
    wanted = Amounts(
        (key, min(amount, max(ceiling.get(key, amount), take.used.get(key, 0))))
        for key, amount in take.wanted.items()
    )
    return take if wanted == take.wanted else Take(take.used, wanted)


def _kept(take: Take, reserved: Amounts) -> Take:
    def at_least_reserved(own: Amounts) -> Amounts:
        return Amounts(own | {key: max(n, own.get(key, 0)) for key, n in reserved.items()})

    return Take(at_least_reserved(take.used), at_least_reserved(take.wanted)) if reserved else take


def _added_up(takes: Collection[Take]) -> Take:
    return Take(sum_of(take.used for take in takes), sum_of(take.wanted for take in takes))


def _without(whole: Take, part: Take) -> Take:
    return Take(less(whole.used, part.used), less(whole.wanted, part.wanted))


class Taker(Struct, frozen=True):
    """One namespace of a group."""

    namespace: str
    group: Group
    holder: Policy
    take: Take


def taken_by(namespace: str, regime: Regime, uses: Iterable[Use]) -> Iterator[Taker]:
    """If it is in a group. `uses` are from judging it as if it were alone in that."""
    quota, holder = regime.managed, regime.selection.quota_winner
    if quota and quota.pool and holder:
        own = [use for use in uses if use.quota == quota.name]
        counted = {key: amount for key, amount in quota.used.items() if key in quota.terms.hard}
        used = Amounts(counted | {use.key: use.before for use in own})
        wanted = Amounts(counted | {use.key: use.after for use in own})
        yield Taker(namespace, quota.pool.group, holder, Take(used, wanted))


def pools_of(takers: Iterable[Taker], known: Mapping[Group, GroupLimits] = {}) -> dict[str, Pool]:
    """By namespace, for a reader who may know of them all.

    `known` may have more members than `takers`, which then take only their reservations.
    """
    groups: dict[Group, list[Taker]] = {}
    for taker in takers:
        groups.setdefault(taker.group, []).append(taker)
    pools: dict[str, Pool] = {}
    for group, members in groups.items():
        limits = known.get(group)
        if not (limits and all(member.namespace in limits.members for member in members)):
            limits = limits_under({member.namespace: member.holder for member in members})
        tally = tally_of(group, limits, {member.namespace: member.take for member in members})
        pools |= {name: tally.pool(name, named=True) for name in tally.takes}
    return pools


def with_held(pool: Pool, held: Amounts) -> Pool:
    """With room that the operator holds for the others, which no object in the cluster shows."""
    if not held:
        return pool
    others = replace(pool.others, used=sum_of([pool.others.used, held]))
    idle = replace(pool.idle, used=sum_of([pool.idle.used, held]))
    return replace(pool, others=others, idle=idle, held=held)


def at_least(counted: Pool, told: Pool) -> Pool:
    """The others take what the operator says, unless those in the input alone take more."""
    if counted.group != told.group:
        return counted
    keys = counted.others.wanted.keys() | told.others.wanted.keys()
    most = Amounts({key: max(counted.others.most(key), told.others.most(key)) for key in keys})
    return replace(
        told, others=Take(told.others.used, most), members=counted.members, home=counted.home
    )
