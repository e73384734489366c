"""Sends the queue's writes, within a rate and a number at a time."""

import asyncio
import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from resource_policy.controller.pacing import Pacer
from resource_policy.controller.writes.queue import Item, WorkQueue
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import Client, Request

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, queue: WorkQueue, client: Client, rate: float, concurrency: int) -> None:
        self.writes: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self._queue, self._client, self._clock = queue, client, queue.clock
        self._interval = 1 / rate
        self._burst = concurrency * self._interval
        self._slots = asyncio.Semaphore(concurrency)
        self._threads = ThreadPoolExecutor(concurrency, "writer")
        self._next_write = 0.0
        self._reported: set[str] = set()
        self._reported_since = 0.0

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as writes:
                while True:
                    # The key is chosen only once it can be sent, so an urgent one waits for none.
                    await self._slots.acquire()
                    while (early := self._next_write - self._clock.steady()) > 0:
                        await self._clock.sleep(max(early, 0.001))
                    item, request = await self._next()
                    earliest = max(self._next_write, self._clock.steady() - self._burst)
                    self._next_write = earliest + self._interval
                    writes.create_task(self._write(item, request))
        finally:
            self._threads.shutdown(wait=False, cancel_futures=True)

    async def _next(self) -> tuple[Item, Request]:
        pacer = Pacer(self._clock)
        while (work := self._queue.take()) is None:
            if self._queue.available.is_set():
                await pacer.breathe()
            elif len(self._queue):
                await self._clock.wait(
                    self._queue.available, 0.25
                )  # A paused lane gives no signal.
            else:
                await self._queue.available.wait()
        return work

    async def _write(self, item: Item, request: Request) -> None:
        reconciler, key = item
        failure = None
        try:
            await asyncio.get_running_loop().run_in_executor(
                self._threads, self._client.send, request
            )
            self.writes[reconciler.name] += 1
        except ApiError as error:
            failure = error
            if error.retry_after:
                self._next_write = max(self._next_write, self._clock.steady() + error.retry_after)
        if log.isEnabledFor(logging.DEBUG):
            what = {"request": f"{request.method} {request.path}", "reason": request.reason}
            log.debug("write", extra=what | {"outcome": str(failure or "done")})
        if reconciler.done(key, request, failure):
            self.errors[reconciler.name] += 1
            self._report(request, str(failure))
        self._queue.written(item, failure is None)
        self._slots.release()

    def _report(self, request: Request, cause: str) -> None:
        """An outage fails every retry in the same way, and is worth a line a minute."""
        if self._clock.steady() - self._reported_since > 60:
            self._reported, self._reported_since = set(), self._clock.steady()
        if cause not in self._reported:
            self._reported.add(cause)
            what = {"request": f"{request.method} {request.path}", "cause": cause}
            log.warning("write failed", extra=what)
