"""Sharing the one event loop between long computations, watches and scrapes."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from resource_policy.controller.clock import Clock

T = TypeVar("T")
_SLICE = 0.01


class Pacer:
    """Cuts background work into slices, and keeps it to a small share of the CPU."""

    def __init__(self, clock: Clock, share: float = 1) -> None:
        """`share` is the most of a core that it takes during a long pass."""
        self._clock, self._idle = clock, 1 / share - 1
        self._slice_began = self._clock.cpu()
        self._spent = self._next_look = 0.0

    def begin(self) -> None:
        self._slice_began, self._spent = self._clock.cpu(), 0.0

    async def breathe(self) -> None:
        # Asking for the CPU time is a system call, which costs more than a small step.
        if self._clock.steady() < self._next_look:
            return
        self._next_look = self._clock.steady() + _SLICE / 5
        if (used := self._clock.cpu() - self._slice_began) > _SLICE:
            self._spent += used
            # Not 0: a request takes several turns of the loop, and shouldn't wait a slice for each.
            await self._clock.sleep(max(0.001, min(used, 0.1) * self._idle))
            self._slice_began = self._clock.cpu()

    async def beside(self, work: Callable[[], T]) -> T:
        """Do it in a thread, which the interpreter interrupts for the loop."""
        began = self._clock.steady()
        result = await asyncio.to_thread(work)
        self._spent += self._clock.steady() - began
        return result

    async def compute(self, heavy: bool, work: Callable[[], T]) -> T:
        """What can't be cut into slices is done beside the loop, on records that never change."""
        return await self.beside(work) if heavy else work()

    async def rest(self) -> None:
        """Let changes gather, for longer after a longer pass."""
        spent = self._spent + self._clock.cpu() - self._slice_began
        await self._clock.sleep(min(max(0.2, 20 * spent), 2))
