"""The time that back-offs, delays and renewals go by, so that a test can supply its own."""

import asyncio
import time
from collections.abc import Callable
from typing import Any


class Clock:
    def steady(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()

    def call_later(
        self, delay: float, action: Callable[..., None], *given: Any
    ) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(delay, action, *given)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


SYSTEM = Clock()
