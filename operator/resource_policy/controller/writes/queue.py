"""The work queue: keys that may need a write, de-duplicated and in order of urgency.

A key carries no data. Its write is planned from the current state at the last moment, and
planned again after a pause, whether it succeeded or not. A key is done when it needs no
write; while it needs the same write again, the pause doubles. That goes for a write that fails,
and for one that something else keeps undoing.
"""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from resource_policy.controller.clock import SYSTEM, Clock
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import Request

K = TypeVar("K", bound=Hashable)
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 15.0
_FIGHT = 6
"""How many times in a row the same write succeeds before the object counts as contested."""
_LONGEST_TRUCE = 30.0
_PEACE = 15.0
"""How long a write must stand for the count to be forgotten."""
_TURN_OF_THE_REST = 5
"""One write in this many goes to a less urgent lane, so that none starves."""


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

    def contested(self, key: K, now: bool) -> None:
        """Something has begun, or has ceased, to undo the key's write again and again."""

    def rests(self, key: K) -> None:
        """Its write is over. What changed while that was under way has yet to be looked at."""


Item = tuple[Reconciler[Any], Hashable]


class WorkQueue:
    def __init__(self, clock: Clock = SYSTEM) -> None:
        self.clock = clock
        self.available = asyncio.Event()
        self._lanes: dict[Reconciler[Any], deque[Item]] = {}
        # Behind every lane, so that writes that keep failing can't starve the others.
        self._retries: deque[Item] = deque()
        self._hurried: deque[Item] = deque()
        self._in_hurry: set[Item] = set()
        self._known: set[Item] = set()
        self._resting: dict[Item, asyncio.TimerHandle] = {}
        self._tried: dict[Item, tuple[Request, int]] = {}
        self._wins: dict[Item, tuple[Hashable, int]] = {}
        """The intent that was last written, and how many times in a row."""
        self._forgetting: dict[Item, asyncio.TimerHandle] = {}
        self._taken = 0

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
        elif item in self._resting and not delay and self._has_new_cause(item):
            self._resting.pop(item).cancel()
            self._tried.pop(item, None)
            self._enqueue(item)

    def hurry(self, reconciler: Reconciler[K], key: K) -> None:
        """For a write that pods are waiting for. It goes ahead of every lane.

        After a write it doesn't rest once its next one is known, unless it is in a fight.
        """
        item = (reconciler, key)
        if item in self._in_hurry:
            return
        if item in self._resting:
            last, _ = self._tried.get(item, (None, 0))
            if self._truce(item) or reconciler.plan(key) in (None, last):
                return
            self._resting.pop(item).cancel()
        elif item in self._tried:
            return
        elif item in self._known:
            self._lanes[reconciler].remove(item)
        self._known.add(item)
        self._in_hurry.add(item)
        self._hurried.append(item)
        self.available.set()

    def take(self) -> tuple[Item, Request] | None:
        """Plan the most urgent key. None means that it needed no write, or that there is none."""
        lanes = [lane for owner, lane in self._lanes.items() if lane and not owner.paused]
        lanes = [lane for lane in (self._hurried, *lanes, self._retries) if lane]
        if not lanes:
            self.available.clear()
            return None
        rounds, turn = divmod(self._taken + 1, _TURN_OF_THE_REST)
        lane = lanes[0] if turn or len(lanes) == 1 else lanes[1 + rounds % (len(lanes) - 1)]
        reconciler, key = item = lane.popleft()
        self._in_hurry.discard(item)
        if reconciler.paused:
            self._lanes[reconciler].append(item)
            return None
        request = reconciler.plan(key)
        previous, attempts = self._tried.pop(item, (None, 0))
        if request is None:
            self._known.remove(item)
            if item in self._wins and item not in self._forgetting:
                left = max(0, _PEACE - self._truce(item))
                self._forgetting[item] = self.clock.call_later(left, self._forget, item)
            return None
        if timer := self._forgetting.pop(item, None):
            timer.cancel()
        self._taken += 1
        self._tried[item] = (request, attempts + 1 if request.repeats(previous) else 1)
        return item, request

    def written(self, item: Item, succeeded: bool = False) -> None:
        request, attempts = self._tried[item]
        if succeeded and request.intent is not None:
            if self._wins.get(item, (None,))[0] != request.intent:
                self._forget(item)
            count = self._wins.get(item, (None, 0))[1] + 1
            self._wins[item], self._tried[item], attempts = (request.intent, count), (request, 1), 1
            if count == _FIGHT:
                item[0].contested(item[1], True)
        pause = min(_FIRST_PAUSE * 2 ** min(attempts - 1, 10), _LONGEST_PAUSE)
        self._rest(item, max(pause, self._truce(item) if succeeded else 0))
        item[0].rests(item[1])

    def _truce(self, item: Item) -> float:
        count = self._wins.get(item, (None, 0))[1]
        return 0.0 if count < _FIGHT else float(min(2 << min(count - _FIGHT, 10), _LONGEST_TRUCE))

    def _forget(self, item: Item) -> None:
        self._forgetting.pop(item, None)
        if self._wins.pop(item, (None, 0))[1] >= _FIGHT:
            item[0].contested(item[1], False)

    def _has_new_cause(self, item: Item) -> bool:
        """A new cause doesn't wait out the back-off of the old one, nor a delay that it lacks."""
        if item not in self._tried:
            return True
        request, attempts = self._tried[item]
        if attempts == 1 and not self._truce(item):
            return False
        planned = item[0].plan(item[1])
        # In a fight, needing no write is how each round begins.
        return not self._truce(item) if planned is None else not planned.repeats(request)

    def _rest(self, item: Item, delay: float) -> None:
        self._resting[item] = self.clock.call_later(delay, self._enqueue, item)

    def _enqueue(self, item: Item, first: bool = False) -> None:
        self._resting.pop(item, None)
        repeated = item in self._tried and (self._tried[item][1] > 1 or self._truce(item))
        lane = self._retries if repeated else self._lanes[item[0]]
        lane.insert(0 if first else len(lane), item)
        self.available.set()
