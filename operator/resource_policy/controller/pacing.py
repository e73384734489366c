"""Sharing the one event loop between long computations, watches and scrapes."""

import asyncio
import contextlib
import time

_SLICE = 0.01


class Pacer:
    """Cuts background work into slices, and keeps it to a small share of the CPU."""

    def __init__(self) -> None:
        self._slice_began = time.thread_time()
        self._spent = 0.0

    def begin(self) -> None:
        self._slice_began, self._spent = time.thread_time(), 0.0

    async def breathe(self) -> None:
        if (used := time.thread_time() - self._slice_began) > _SLICE:
            self._spent += used
            # Not 0: a request takes several turns of the loop, and shouldn't wait a slice for each.
            await asyncio.sleep(0.001)
            self._slice_began = time.thread_time()

    async def rest(self) -> None:
        """Let changes gather, for longer after a longer pass."""
        spent = self._spent + time.thread_time() - self._slice_began
        await asyncio.sleep(min(max(0.2, 20 * spent), 2))


async def wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
