"""Splitting a group's budget among its namespaces.

The result depends only on what they need and on the shares that they have, so two operators come
to the same one, and it comes to rest.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, product

from msgspec import Struct

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import in_bytes
from resource_policy.core.model.quotas import Want

_EVEN_ENOUGH = 0.75
"""No share is cut while each namespace gets this much of an even part of the spare room."""


class Member(Struct, frozen=True):
    want: Want
    share: Amounts = NOTHING
    """It lacks the keys of which it has no share yet."""
    used: Amounts = NOTHING
    """As the server counts it now."""


def split(total: Mapping[str, int], members: Sequence[Member]) -> list[Amounts]:
    """Shares that add up to the total. Where two have equal rights, the earlier wins."""
    needs, shares = _needs(total, members), [Amounts() for _ in members]
    for key, whole in total.items() if members else ():
        current = [member.share.get(key) for member in members]
        column = _column(whole, _grain(key), [need[key] for need in needs], current)
        for share, amount in zip(shares, column, strict=True):
            share[key] = amount
    return shares


def _needs(total: Mapping[str, int], members: Sequence[Member]) -> list[dict[str, int]]:
    """What each holds; then whole pods that it lacks; then room for its rollouts.

    Each is granted first to those whose share has room for it already. Pods that can't be created
    for another cause come after all other pods.
    """
    levels = [{key: m.want.held.get(key, 0) for key in total} for m in members]
    needs = [
        {key: max(amount, member.used.get(key, 0)) for key, amount in level.items()}
        for member, level in zip(members, levels, strict=True)
    ]
    left = {key: whole - sum(need[key] for need in needs) for key, whole in total.items()}

    def grow(index: int, key: str, amount: int) -> None:
        if (more := amount - needs[index][key]) > 0:
            needs[index][key], left[key] = amount, left[key] - more

    def ceiling(index: int, key: str, in_share: bool) -> int:
        most = needs[index][key] + max(0, left[key])
        return min(most, members[index].share.get(key, 0)) if in_share else most

    asks = sorted(_asks(total, members))
    lacking = [count for *_, count in asks]
    for turn, in_share in product((False, True), (True, False)):
        for number, (stalled, _, index, each, _) in enumerate(asks):
            if stalled != turn:
                continue
            level = levels[index]
            fitting = ((ceiling(index, key, in_share) - level[key]) // n for key, n in each)
            granted = max(0, min(lacking[number], *fitting))
            lacking[number] -= granted
            for key, amount in each:
                level[key] += amount * granted
                grow(index, key, level[key])
    unmet = {
        (index, key)
        for (*_, index, each, _), count in zip(asks, lacking, strict=True)
        for key, _ in (each if count else ())
    }
    for in_share in (True, False):
        # Those who ask for more than there is come last, or they would leave the others no room.
        for late in (False, True):
            for index, member in enumerate(members):
                for key in (key for key in total if ((index, key) in unmet) == late):
                    most = ceiling(index, key, in_share)
                    grow(index, key, min(member.want.ample.get(key, 0), most))
    return needs


def _asks(
    total: Mapping[str, int], members: Sequence[Member]
) -> Iterator[tuple[bool, float, int, list[tuple[str, int]], int]]:
    """Each with the part of the budget that it would take, as the small ones are served first."""
    for index, member in enumerate(members):
        for ask in member.want.asks:
            if each := [(key, amount) for key, amount in ask.each if amount > 0 and key in total]:
                part = max(amount * ask.count / (total[key] or 1) for key, amount in each)
                yield ask.stalled, part, index, each, ask.count


def _column(total: int, grain: int, needs: list[int], current: list[int | None]) -> list[int]:
    """The shares of one key."""
    shares = [share or 0 for share in current]
    whole = None not in current and sum(shares) == total
    if (needed := sum(needs)) > total:
        # More is in use than there is. No share may have room until the group is within it again.
        if whole and all(share <= need for share, need in zip(shares, needs, strict=True)):
            return shares
        return _in_proportion(total, grain, needs)
    even = (total - needed) // len(needs) // grain * grain
    floors = list(map(max, needs, shares))
    if whole and floors == shares and (all(shares) or not even):
        return shares
    if sum(floors) <= total:
        # While room is on its way, a small change in what is needed doesn't start all over.
        raised = _levelled(total, grain, needs, floors)
        if all(new - need >= even * _EVEN_ENOUGH for new, need in zip(raised, needs, strict=True)):
            return raised
    return _levelled(total, grain, needs, needs)


def _levelled(total: int, grain: int, needs: list[int], floors: list[int]) -> list[int]:
    """As much spare room for each as there is for all, and none below its floor."""

    def at(spare: int) -> list[int]:
        return [max(floor, need + spare) for need, floor in zip(needs, floors, strict=True)]

    # Each is a floor's spare room, and the sum of all if that were the level.
    kept = sorted(floor - need for need, floor in zip(needs, floors, strict=True))
    above = list(accumulate(reversed(kept), initial=0))[::-1]
    room = total - sum(needs)
    count = bisect_right(range(len(kept)), room, key=lambda n: kept[n] * n + above[n])
    spare = (room - above[count]) // count // grain * grain
    shares = at(spare)
    return _topped_up(shares, at(spare + grain), total)


def _in_proportion(total: int, grain: int, needs: list[int]) -> list[int]:
    needed = sum(needs)
    shares = [need * total // needed // grain * grain for need in needs]
    ceilings = [min(need, share + grain) for need, share in zip(needs, shares, strict=True)]
    return _topped_up(shares, ceilings, total)


def _topped_up(shares: list[int], ceilings: list[int], total: int) -> list[int]:
    """What rounding has left goes to the first that can take it."""
    left = total - sum(shares)
    for index, ceiling in enumerate(ceilings):
        more = min(left, ceiling - shares[index])
        shares[index], left = shares[index] + more, left - more
    return shares


def _grain(key: str) -> int:
    """Spare room is handed out in 10m of CPU, in MiB, or in whole things."""
    if key in ("cpu", "requests.cpu", "limits.cpu"):
        return 10
    return 1000 * 2**20 if in_bytes(key) else 1000
