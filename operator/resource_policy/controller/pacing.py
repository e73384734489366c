"""Sharing the one event loop between long computations, watches and scrapes."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_SLICE = 0.01


class Pacer:
    """Cuts background work into slices, and keeps it to a small share of the CPU."""

    def __init__(self, share: float = 1) -> None:
        """`share` is the most of a core that it takes during a long pass."""
        self._idle = 1 / share - 1
        self._slice_began = time.thread_time()
        self._spent = 0.0

    def begin(self) -> None:
        self._slice_began, self._spent = time.thread_time(), 0.0

    async def breathe(self) -> None:
        if (used := time.thread_time() - self._slice_began) > _SLICE:
            self._spent += used
            # Not 0: a request takes several turns of the loop, and shouldn't wait a slice for each.
            await asyncio.sleep(max(0.001, min(used, 0.1) * self._idle))
            self._slice_began = time.thread_time()

    async def beside(self, work: Callable[[], T]) -> T:
        """Do it in a thread, which the interpreter interrupts for the loop."""
        began = time.monotonic()
        result = await asyncio.to_thread(work)
        self._spent += time.monotonic() - began
        return result

    async def compute(self, heavy: bool, work: Callable[[], T]) -> T:
        """What can't be cut into slices is done beside the loop, on records that never change."""
        return await self.beside(work) if heavy else work()

    async def rest(self) -> None:
        """Let changes gather, for longer after a longer pass."""
        spent = self._spent + time.thread_time() - self._slice_began
        await asyncio.sleep(min(max(0.2, 20 * spent), 2))


async def wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
