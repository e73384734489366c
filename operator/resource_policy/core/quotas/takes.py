"""Adding up what the namespaces of a group take of its budget."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.quotas import Group, Pool, Quota, Take
from resource_policy.core.quotas.budget import Use


def sum_of(tables: Iterable[Amounts]) -> Amounts:
    total = Amounts()
    for table in tables:
        for key, amount in table.items():
            total[key] = total.get(key, 0) + amount
    return total


def less(whole: Amounts, part: Amounts) -> Amounts:
    return Amounts({key: amount - part.get(key, 0) for key, amount in whole.items()})


def added_up(takes: Collection[Take]) -> Take:
    return Take(sum_of(take.used for take in takes), sum_of(take.wanted for take in takes))


def without(whole: Take, part: Take) -> Take:
    return Take(less(whole.used, part.used), less(whole.wanted, part.wanted))


def pools_of(takes: Iterable[tuple[str, Group, Take]]) -> dict[str, Pool]:
    """By namespace, for a reader who may know of them all."""
    groups: dict[Group, dict[str, Take]] = {}
    for name, group, take in takes:
        groups.setdefault(group, {})[name] = take
    return {
        name: Pool(group, without(whole, take), members, name)
        for group, members in groups.items()
        for whole in [added_up(members.values())]
        for name, take in members.items()
    }


def taken_by(
    namespace: str, quota: Quota | None, uses: Iterable[Use]
) -> Iterator[tuple[str, Group, Take]]:
    """If it is in a group. `uses` are from judging it as if it were alone in that."""
    if quota and quota.pool:
        own = [use for use in uses if use.quota == quota.name]
        used = Amounts(quota.used | {use.key: use.before for use in own})
        wanted = Amounts(quota.used | {use.key: use.after for use in own})
        yield namespace, quota.pool.group, Take(used, wanted)


def at_least(counted: Pool, told: Pool) -> Pool:
    """The others take what the operator says, unless those in the input alone take more."""
    if counted.group != told.group:
        return counted
    keys = counted.others.wanted.keys() | told.others.wanted.keys()
    most = Amounts({key: max(counted.others.most(key), told.others.most(key)) for key in keys})
    return replace(counted, others=Take(told.others.used, most))
