"""Clocks that spare a test the wait."""

import asyncio
import heapq
import time
from functools import partial
from itertools import count
from types import SimpleNamespace

from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State


class Manual(Clock):
    """It moves only when it is told to."""

    def __init__(self):
        self.time, self._timers, self._order = 0.0, [], count()

    def steady(self):
        return self.time

    wall = steady

    def call_later(self, delay, action, *given):
        calls = [lambda: action(*given)]
        heapq.heappush(self._timers, (self.time + delay, next(self._order), calls))
        return SimpleNamespace(cancel=calls.clear)

    async def sleep(self, seconds):
        done = asyncio.Event()
        self.call_later(seconds, done.set)
        await done.wait()

    def next_timer(self):
        """Go to the next one that is still set, and return how long that took."""
        began, calls = self.time, []
        while not calls:
            self.time, _, calls = heapq.heappop(self._timers)
        calls[0]()
        return self.time - began


class Fast(Clock):
    TIMES = 5

    def steady(self):
        return time.monotonic() * self.TIMES

    def call_later(self, delay, action, *given):
        return super().call_later(delay / self.TIMES, action, *given)

    async def sleep(self, seconds):
        await super().sleep(seconds / self.TIMES)

    async def wait(self, event, seconds):
        await super().wait(event, seconds / self.TIMES)


def run_fast():
    """The operator, with its back-offs shortened. The server's watches last as long as ever."""
    from resource_policy.cli.app import main
    from resource_policy.commands import run
    from resource_policy.controller import components, lifecycle

    run.Operator = partial(lifecycle.Operator, clock=Fast())
    components.State = lambda patience, clock: State(patience * Fast.TIMES, clock)
    main()
