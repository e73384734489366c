"""The next write to each of a group's quotas, such that together they never pass the total.

A quota holds the most of its spec, its `status.hard` and what is used. Lowering is always safe.
A raise takes two writes, because another operator may see the same free room: the quota is first
annotated with a claim, and is raised only by someone who sees that claim and finds room for it
beside all the others. One watch delivers all quotas in order, so of two claims the later one is
always seen with the earlier. Each write names the version of the quota that it was planned on.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.model.quotas import Want
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.policy.desired import has_scopes
from resource_policy.core.quotas.shares import Member, split


class Slot(Struct, frozen=True):
    """One namespace's quota, as it is seen."""

    want: Want
    spec: Amounts | None = None
    """None if it has no quota yet."""
    in_force: Amounts = NOTHING
    used: Amounts = NOTHING
    claim: Amounts = NOTHING
    marked: bool = True
    """Whether it carries this group's mark."""
    steady: bool = True
    """False while it is being made anew, when it can't be raised."""
    stuck: bool = False
    """Whether its last write was refused, so that the others don't wait for it."""

    def allows(self, key: str) -> int:
        return max((self.spec or NOTHING).get(key, 0), self.in_force.get(key, 0))

    def holds(self, key: str) -> int:
        return max(self.allows(key), self.used.get(key, self.want.held.get(key, 0)))


def slot_of(
    quotas: Mapping[str, ResourceQuota], want: Want, mark: str, terms: QuotaTerms, stuck: bool
) -> Slot:
    """From a namespace's quotas. Beside a stand-in, it holds the larger of the two."""
    ours = [q for name in (names.QUOTA, names.STAND_IN) if (q := quotas.get(name)) and q.ours]
    if not ours:
        return Slot(want, stuck=stuck)
    first, in_force, used = ours[0], ours[0].in_force, ours[0].quota.used
    for other in ours[1:]:
        in_force = _larger(in_force, other.in_force, other.quota.terms.hard)
        used = _larger(used, other.quota.used)
    steady = ours[-1].quota.name == names.QUOTA and has_scopes(first, terms)
    spec, marked = first.quota.terms.hard, first.budget == mark
    return Slot(want, spec, in_force, used, first.claim, marked, steady, stuck)


def _larger(*tables: Amounts) -> Amounts:
    keys = {key for table in tables for key in table}
    return Amounts({key: max(table.get(key, 0) for table in tables) for key in keys})


class Move(Struct, frozen=True):
    """What a quota is to be now."""

    hard: Amounts
    claim: Amounts = NOTHING


def next_moves(
    total: Mapping[str, int], slots: Sequence[Slot], leavers: Sequence[Slot] = ()
) -> tuple[list[Move | None], list[Amounts]]:
    """For each slot its move, and the share that it is on the way to. None holds a creation back.

    `leavers` are no longer in the group, but still carry its mark, and so still hold their room.
    """
    total = {
        key: max(0, whole - sum(max(slot.holds(key), slot.claim.get(key, 0)) for slot in leavers))
        for key, whole in total.items()
    }
    targets = split(total, [Member(slot.want, slot.spec or NOTHING, slot.used) for slot in slots])
    hards, claims = [Amounts() for _ in slots], [Amounts() for _ in slots]
    held_back, order = set(), sorted(range(len(slots)), key=lambda n: not slots[n].want.asks)
    for key, whole in total.items():
        holds = [slot.holds(key) for slot in slots]
        claimed = [max(n, slot.claim.get(key, 0)) for n, slot in zip(holds, slots, strict=True)]
        free, unclaimed = whole - sum(holds), whole - sum(claimed)
        # Until the server has counted a quota, what its namespace uses is not known.
        counted = all(slot.stuck or key in slot.in_force for slot in slots)
        giving = any(
            not slot.stuck and slot.allows(key) > target[key]
            for slot, target in zip(slots, targets, strict=True)
        )
        for index in order:
            slot, target, most = slots[index], targets[index][key], holds[index]
            if slot.spec is None and most and giving and unclaimed < 0:
                held_back.add(index)
            open_ = slot.steady and not (slot.stuck and slot.spec is None)
            if open_ and counted and slot.marked:
                most = max(most, min(slot.claim.get(key, 0), claimed[index] + unclaimed))
            hards[index][key] = min(target, most)
            more = max(0, min(target - holds[index], free)) * open_
            free -= more
            if more and holds[index] + more > hards[index][key]:
                claims[index][key] = holds[index] + more
    moves = [None if n in held_back else Move(hards[n], claims[n]) for n in range(len(slots))]
    return moves, targets
