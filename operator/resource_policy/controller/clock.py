"""The operator's only source of time, so that a test can supply its own."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any


class Clock:
    def steady(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.wall(), UTC)

    def cpu(self) -> float:
        """Of this thread."""
        return time.thread_time()

    def call_later(
        self, delay: float, action: Callable[..., None], *given: Any
    ) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(delay, action, *given)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def wait(self, event: asyncio.Event, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()


SYSTEM = Clock()
