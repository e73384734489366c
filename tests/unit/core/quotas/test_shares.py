"""Splitting a budget, and the order in which room moves."""

import random

import pytest
from msgspec.structs import replace

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.model.quotas import Ask, Want
from resource_policy.core.quotas.moves import Move, Slot, next_moves
from resource_policy.core.quotas.shares import Member, split


def pods(count):
    return NOTHING if count is None else Amounts({"pods": count * 1000})


def member(held=0, share=None, lacks=0, size=1, ample=0, stalled=False):
    asks = (Ask((("pods", size * 1000),), lacks, stalled),) if lacks else ()
    return Member(Want(held=pods(held), asks=asks, ample=pods(ample)), pods(share), pods(held))


@pytest.mark.parametrize(
    ("total", "members", "shares"),
    [
        (24, [member(), member(), member()], [8, 8, 8]),
        (4, [member()] * 5, [1, 1, 1, 1, 0]),
        (24, [member(9, ample=12), member(), member()], [16, 4, 4]),
        # No one is short, so uneven room stays where it is.
        (24, [member(7, 8, ample=8), member(0, 8), member(0, 8)], [8, 8, 8]),
        (24, [member(8, 8, lacks=7), member(0, 8), member(0, 8)], [18, 3, 3]),
        (24, [member(0, 12), member(0, 12), member(0, 0)], [8, 8, 8]),
        (24, [member(0, 8), member(0, 8)], [12, 12]),
        # Each has the whole total, as under a policy without sharedBy.
        (24, [member(3, 24), member(0, 24), member(0, 24)], [10, 7, 7]),
        # Room goes out in whole pods: three of the size 4 don't fit, and small ones do.
        (10, [member(7, 10, lacks=1, size=4), member(0, 0, lacks=3)], [7, 3]),
        # A pod that is being replaced keeps its room from one who asks for more than there is.
        (10, [member(4, 5, lacks=1), member(5, 5, lacks=9)], [5, 5]),
        # Missing pods come before another's room for a rollout.
        (10, [member(4, 6, ample=6), member(4, 4, lacks=2)], [4, 6]),
        # Pods that can't be created have room only while no one else lacks it.
        (10, [member(0, 8, lacks=8, stalled=True), member(2, 2, lacks=5)], [3, 7]),
        (10, [member(0, 5, lacks=8, stalled=True), member(2, 5)], [8, 2]),
        (10, [member(15), member(5), member(0)], [8, 2, 0]),
    ],
)
def test_a_split(total, members, shares):
    assert split(pods(total), members) == [pods(share) for share in shares]


KEYS = {"pods": 1000, "requests.cpu": 137, "requests.memory": 1000 * 3 * 10**6}


def amounts(rng, most):
    return Amounts({key: unit * rng.randint(0, most) for key, unit in KEYS.items()})


def random_want(rng):
    asks = tuple(
        Ask(tuple(amounts(rng, 4).items()), rng.randint(1, 5)) for _ in range(rng.randint(0, 2))
    )
    return Want(held=amounts(rng, 10), asks=asks, ample=amounts(rng, 15))


def random_group(rng):
    wants = [random_want(rng) for _ in range(rng.randint(1, 6))]
    members = [Member(w, rng.choice([NOTHING, amounts(rng, 30)]), w.held) for w in wants]
    return amounts(rng, rng.choice([20, 60, 300])), members


def split_again(total, members, shares):
    return split(total, [replace(m, share=s) for m, s in zip(members, shares, strict=True)])


def test_shares_add_up_cover_what_fits_and_stay_as_they_are():
    rng, covered = random.Random(1), 0
    for _ in range(1500):
        total, members = random_group(rng)
        shares = split(total, members)
        needs = [
            {
                key: max(
                    m.want.ample[key],
                    m.used[key] + sum(dict(a.each)[key] * a.count for a in m.want.asks),
                )
                for key in total
            }
            for m in members
        ]
        ample = all(sum(need[key] for need in needs) <= total[key] for key in total)
        covered += ample
        for key, whole in total.items():
            assert sum(share[key] for share in shares) == whole
            within = sum(m.used[key] for m in members) <= whole
            for found, share, need in zip(members, shares, needs, strict=True):
                assert (
                    share[key] >= found.used[key] if within else 0 <= share[key] <= found.used[key]
                )
                assert share[key] >= need[key] or not ample
        assert all(share["pods"] % 1000 == 0 for share in shares)
        # Where pods compete, new shares can favour others of them, once.
        final = shares if ample else split_again(total, members, shares)
        assert split_again(total, members, final) == final
    assert covered > 200


class Server:
    """Quotas with versions, and the history that a watch delivers in order."""

    def __init__(self, count):
        self.history = [tuple((0, Slot(Want(held=pods(0)))) for _ in range(count))]

    def slot(self, index):
        return self.history[-1][index][1]

    def change(self, index, **fields):
        state = list(self.history[-1])
        state[index] = len(self.history), replace(self.slot(index), **fields)
        self.history.append(tuple(state))

    def write(self, total, seen, index, wants):
        slots = [replace(slot, want=want) for (_, slot), want in zip(seen, wants, strict=True)]
        move, (version, slot) = next_moves(total, slots)[0][index], seen[index]
        due = move and move != Move(slot.spec, slot.claim)
        if due and version == self.history[-1][index][0]:
            self.change(index, spec=move.hard, claim=move.claim)
        return due

    def count(self, index):
        if (slot := self.slot(index)).spec and slot.in_force != slot.spec:
            self.change(index, in_force=slot.spec, used=slot.used or pods(0))


@pytest.mark.parametrize("seed", range(40))
def test_operators_with_old_views_and_other_aims_never_pass_the_total_and_then_settle(seed):
    rng, total, server, size = random.Random(seed), pods(30), Server(4), 4
    views = [0, 0, 0]
    for _ in range(600):
        index, roll = rng.randrange(size), rng.random()
        used = (slot := server.slot(index)).used.get("pods", 0) // 1000
        if roll < 0.6:
            who = rng.randrange(len(views))
            views[who] = rng.randint(views[who], len(server.history) - 1)
            wants = [member(lacks=rng.choice([0, 0, 25])).want for _ in range(size)]
            server.write(total, server.history[views[who]], index, wants)
        elif roll < 0.8:
            server.count(index)
        elif slot.in_force:
            count = rng.randint(0, max(used, slot.in_force["pods"] // 1000))
            server.change(index, used=pods(count))
        assert sum(server.slot(n).holds("pods") for n in range(size)) <= total["pods"]
    wants = [Want(held=server.slot(n).used or pods(0)) for n in range(size)]
    for _ in range(6):
        for index in range(size):
            server.write(total, server.history[-1], index, wants)
            server.count(index)
    assert not any(server.write(total, server.history[-1], n, wants) for n in range(size))
    assert sum(server.slot(n).spec["pods"] for n in range(size)) == total["pods"]


def slot(spec, in_force=None, used=0, claim=None, **want):
    in_force = spec if in_force is None else in_force
    return Slot(member(used, **want).want, pods(spec), pods(in_force), pods(used), pods(claim))


def test_room_is_lowered_then_awaited_then_claimed_and_only_then_raised():
    def moves(*slots):
        return next_moves(pods(10), slots)[0]

    short = slot(5, used=5, lacks=3)
    assert moves(slot(5), short) == [Move(pods(1)), Move(pods(5))]
    assert moves(slot(1, in_force=5), short) == [Move(pods(1)), Move(pods(5))]
    assert moves(slot(1), short) == [Move(pods(1)), Move(pods(5), pods(9))]
    assert moves(slot(1), replace(short, claim=pods(9))) == [Move(pods(1)), Move(pods(9))]


def test_a_namespace_that_has_left_holds_its_room_while_it_has_the_mark():
    assert next_moves(pods(10), [slot(5)], [slot(5)])[0] == [Move(pods(5))]


def test_one_that_joins_with_pods_gets_its_quota_once_there_is_room_for_them():
    joining = Slot(member(4).want)
    assert next_moves(pods(10), [slot(10), joining])[0] == [Move(pods(3)), None]
    assert next_moves(pods(10), [slot(3), joining])[0][1] == Move(pods(4), pods(7))
