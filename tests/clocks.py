"""Clocks that spare a test the wait."""

import asyncio
import heapq
import time
from functools import partial
from itertools import count
from types import SimpleNamespace

from resource_policy.controller.clock import Clock


class Manual(Clock):
    """It moves only when it is told to."""

    def __init__(self):
        self.now, self._timers, self._order = 0.0, [], count()

    def steady(self):
        return self.now

    wall = steady

    def call_later(self, delay, action, *given):
        calls = [lambda: action(*given)]
        heapq.heappush(self._timers, (self.now + delay, next(self._order), calls))
        return SimpleNamespace(cancel=calls.clear)

    async def sleep(self, seconds):
        done = asyncio.Event()
        self.call_later(seconds, done.set)
        await done.wait()

    def next_timer(self):
        """Go to the next one that is still set, and return how long that took."""
        began, calls = self.now, []
        while not calls:
            self.now, _, calls = heapq.heappop(self._timers)
        calls[0]()
        return self.now - began


class Fast(Clock):
    TIMES = 5

    def steady(self):
        return time.monotonic() * self.TIMES

    def call_later(self, delay, action, *given):
        return super().call_later(delay / self.TIMES, action, *given)


def run_fast():
    """The operator, with its back-offs shortened."""
    from resource_policy.cli.app import main
    from resource_policy.controller import lifecycle

    lifecycle.Components = partial(lifecycle.Components, clock=Fast())
    main()
