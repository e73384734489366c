"""Telling whether an owner replaces the pods whose labels we change.

A custom owner's selector can't be read, and a busy owner keeps making pods whatever we do. So
once new pods have followed our writes a few times, the writes pause. Pods that come all the same
clear the owner. If none come, one pod is relabelled as a probe, and after a longer pause another.
An owner that answers both, and is quiet in between, is replacing them.
"""

import math

from msgspec import Struct

_SUSPECT = 3
_CERTAIN = 5
_SHORTEST_WINDOW = 3.0
_LONGEST_ANSWER = 30.0


class Trial(Struct):
    """Of one owner. Times are in seconds, on any steady clock."""

    rounds: int = 0
    """How many times in a row a new pod has followed a write."""
    wrote: float = -math.inf
    answered: bool = True
    slowest: float = 0

    @classmethod
    def of_a_suspect(cls) -> "Trial":
        return cls(_SUSPECT)

    @property
    def replaces(self) -> bool:
        return self.rounds >= _CERTAIN

    def wait(self, now: float) -> float:
        """How long it is until one of its pods may be relabelled."""
        if self.rounds < _SUSPECT:
            return 0
        windows = self.rounds - _SUSPECT + 2 if self.answered else 1
        return max(0, self.wrote + windows * self._window - now)

    def relabelled(self, now: float) -> None:
        if not self.answered and now - self.wrote >= self._window:
            self._clear()
        self.wrote, self.answered = now, False

    def pod_arrived(self, now: float) -> None:
        if self.replaces:
            return
        if now - self.wrote > self._window:
            self._clear()
        elif not self.answered:
            self.rounds, self.answered = self.rounds + 1, True
            self.slowest = max(self.slowest, now - self.wrote)

    def pod_released(self, now: float) -> None:
        """An owner lets go of a pod that its selector no longer matches, which leaves no doubt."""
        if now - self.wrote <= self._window:
            self.rounds = _CERTAIN

    @property
    def _window(self) -> float:
        """How long after a write a new pod counts as its answer."""
        if self.rounds < _SUSPECT:
            return _LONGEST_ANSWER
        return max(_SHORTEST_WINDOW, 2 * self.slowest)

    def _clear(self) -> None:
        self.rounds, self.answered, self.slowest = 0, True, 0
