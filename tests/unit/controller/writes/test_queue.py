import asyncio

from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.kube.client import Request


class Writes(Reconciler):
    paused = False

    def __init__(self, **needed):
        self.needed = needed

    def plan(self, key):
        return Request("PATCH", self.needed[key]) if key in self.needed else None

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


def test_a_new_cause_skips_the_back_off_of_the_old_one():
    async def scenario():
        queue, writes = WorkQueue(), Writes(a="/fails")
        queue.open_lanes(writes)
        queue.add(writes, "a")
        for _ in range(2):
            await queue.available.wait()
            (item,) = drain(queue)
            queue.written(item)
        queue.add(writes, "a")
        assert drain(queue) == []
        writes.needed.clear()
        queue.add(writes, "a")
        assert (drain(queue), len(queue)) == ([], 0)

    asyncio.run(scenario())


def test_no_lane_starves_behind_a_more_urgent_one():
    queue, urgent, least = WorkQueue(), Writes(**{f"k{n}": "/k" for n in range(50)}), Writes(a="/a")
    queue.open_lanes(urgent, least)
    for owner in (urgent, least):
        for key in owner.needed:
            queue.add(owner, key)
    assert drain(queue).index((least, "a")) < 5
