from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.kube.client.requests import Request
from tests.clocks import Manual


class Writes(Reconciler):
    paused = False

    def __init__(self, **needed):
        self.needed = needed

    def plan(self, key):
        return Request("PATCH", path, intent=path) if (path := self.needed.get(key)) else None

    def done(self, key, request, error):
        return False


def drain(queue):
    taken = []
    while queue.available.is_set():
        if work := queue.take():
            taken.append(work[0])
    return taken


def test_keys_are_merged_and_taken_by_urgency_and_paused_lanes_wait():
    queue, urgent, bulk, stale = (
        WorkQueue(),
        Writes(new="/n"),
        Writes(a="/a", b="/b"),
        Writes(s="/s"),
    )
    stale.paused = True
    queue.open_lanes(stale, urgent, bulk)
    for owner, key in (
        (bulk, "a"),
        (bulk, "fine"),
        (bulk, "b"),
        (bulk, "a"),
        (stale, "s"),
        (urgent, "new"),
    ):
        queue.add(owner, key)
    bulk.needed["c"] = "/c"
    queue.add(bulk, "c", first=True)
    assert [key for _, key in drain(queue)] == ["new", "c", "a", "b"]
    stale.paused = False
    assert queue.take()[0] == (stale, "s")


def one_key(writes):
    clock = Manual()
    queue = WorkQueue(clock)
    queue.open_lanes(writes)
    queue.add(writes, "a")

    def attempt(succeeded=False):
        """Returns the pause that follows."""
        (item,) = drain(queue)
        queue.written(item, succeeded)
        return clock.next_timer()

    return queue, clock, attempt


def test_a_write_that_keeps_failing_backs_off_to_fifteen_seconds():
    _, _, attempt = one_key(Writes(a="/fails"))
    assert [attempt() for _ in range(7)] == [0.5, 1, 2, 4, 8, 15, 15]


def test_a_write_that_keeps_being_undone_is_a_fight_until_it_has_stood():
    writes, fights = Writes(a="/undone"), []
    writes.contested = lambda _, now: fights.append(now)
    queue, clock, attempt = one_key(writes)
    assert [attempt(succeeded=True) for _ in range(11)] == [*[0.5] * 5, 2, 4, 8, 16, 30, 30]
    writes.needed.clear()
    assert (drain(queue), fights) == ([], [True])
    clock.next_timer()
    assert fights == [True, False]


def test_a_new_cause_skips_the_back_off_of_the_old_one():
    queue, _, attempt = one_key(writes := Writes(a="/fails"))
    attempt()
    (item,) = drain(queue)
    queue.written(item)
    queue.add(writes, "a")
    assert drain(queue) == []
    writes.needed.clear()
    queue.add(writes, "a")
    assert (drain(queue), len(queue)) == ([], 0)


def test_no_lane_starves_behind_a_more_urgent_one():
    queue, urgent, least = WorkQueue(), Writes(**{f"k{n}": "/k" for n in range(50)}), Writes(a="/a")
    queue.open_lanes(urgent, least)
    for owner in (urgent, least):
        for key in owner.needed:
            queue.add(owner, key)
    assert drain(queue).index((least, "a")) < 5
