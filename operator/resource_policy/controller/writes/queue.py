"""The work queue: keys that may need a write, de-duplicated and in order of urgency.

A key carries no data. Its write is planned from the current state at the last moment, and
planned again after a pause, whether it succeeded or not. A key is done when it needs no
write; while it needs the same write again, the pause doubles.
"""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from resource_policy.kube.client import Request
from resource_policy.kube.errors import ApiError

K = TypeVar("K", bound=Hashable)
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 15.0


class Reconciler(ABC, Generic[K]):
    """One kind of write."""

    name: str

    @property
    def paused(self) -> bool:
        """Whether what it would plan from is out of date."""
        return False

    @abstractmethod
    def plan(self, key: K) -> Request | None:
        """The write that the key needs now, if any."""

    @abstractmethod
    def done(self, key: K, request: Request, error: ApiError | None) -> bool:
        """Take note of the outcome, and return whether it is a real failure."""


Item = tuple[Reconciler[Any], Hashable]


class WorkQueue:
    def __init__(self) -> None:
        self.available = asyncio.Event()
        self._lanes: dict[Reconciler[Any], deque[Item]] = {}
        # Behind every lane, so that writes that keep failing can't starve the others.
        self._retries: deque[Item] = deque()
        self._known: set[Item] = set()
        self._resting: dict[Item, asyncio.TimerHandle] = {}
        self._tried: dict[Item, tuple[Request, int]] = {}

    def __len__(self) -> int:
        return len(self._known)

    def open_lanes(self, *most_urgent_first: Reconciler[Any]) -> None:
        self._lanes = {reconciler: deque() for reconciler in most_urgent_first}

    def add(self, reconciler: Reconciler[K], key: K, delay: float = 0, first: bool = False) -> None:
        """With `first`, a key that isn't waiting yet goes ahead of its lane's backlog."""
        item = (reconciler, key)
        if item not in self._known:
            self._known.add(item)
            if delay:
                self._rest(item, delay)
            else:
                self._enqueue(item, first)
        elif item in self._resting:
            request, attempts = self._tried.get(item, (None, 0))
            # A new cause doesn't wait out the back-off of the old one.
            if attempts > 1 and reconciler.plan(key) != request:
                self._resting.pop(item).cancel()
                del self._tried[item]
                self._enqueue(item)

    def take(self) -> tuple[Item, Request] | None:
        """Plan the most urgent key. None means that it needed no write, or that there is none."""
        lanes = (lane for owner, lane in self._lanes.items() if lane and not owner.paused)
        lane = next(lanes, self._retries)
        if not lane:
            self.available.clear()
            return None
        reconciler, key = item = lane.popleft()
        if reconciler.paused:
            self._lanes[reconciler].append(item)
            return None
        request = reconciler.plan(key)
        previous, attempts = self._tried.pop(item, (None, 0))
        if request is None:
            self._known.remove(item)
            return None
        self._tried[item] = (request, attempts + 1 if request == previous else 1)
        return item, request

    def written(self, item: Item) -> None:
        attempts = self._tried[item][1]
        self._rest(item, min(_FIRST_PAUSE * 2 ** min(attempts - 1, 10), _LONGEST_PAUSE))

    def _rest(self, item: Item, delay: float) -> None:
        self._resting[item] = asyncio.get_running_loop().call_later(delay, self._enqueue, item)

    def _enqueue(self, item: Item, first: bool = False) -> None:
        self._resting.pop(item, None)
        repeated = self._tried.get(item, (None, 0))[1] > 1
        lane = self._retries if repeated else self._lanes[item[0]]
        lane.insert(0 if first else len(lane), item)
        self.available.set()
