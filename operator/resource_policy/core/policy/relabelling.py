"""Telling whether an owner replaces the pods whose labels we change.

A custom owner's selector can't be read, and a busy owner keeps making pods whatever we do. So
once new pods have followed our writes a few times, the writes pause until the owner is quiet.
Then one pod is relabelled as a probe, and after a longer pause another. An owner that answers
both, and is quiet in between, is replacing them.

A pod that ends by itself clears the owner, as that explains a new one. So do new pods that go on
coming in a pause, but each time it takes twice as many: an owner that makes one pod at a time
looks busy until it has caught up.
"""

import math

from msgspec import Struct

_SUSPECT = 3
_CERTAIN = 5
_SHORTEST_WINDOW = 3.0
_LONGEST_ANSWER = 120.0
_FIRST_PATIENCE = 2


class Trial(Struct):
    """Of one owner. Times are in seconds, on any steady clock."""

    rounds: int = 0
    """How many times in a row a new pod has followed a write."""
    wrote: float = -math.inf
    arrived: float = -math.inf
    answered: bool = True
    slowest: float = 0
    unasked: int = 0
    """Pods that have come in the pauses."""
    patience: int = _FIRST_PATIENCE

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
        windows = self.rounds - _SUSPECT + 1 if self.answered else 1
        return max(0, max(self.wrote, self.arrived) + windows * self._window - now)

    def relabelled(self, now: float) -> None:
        if not self.answered and now - self.wrote >= self._window:
            self._clear(_FIRST_PATIENCE)
        self.wrote, self.answered = now, False

    def pod_arrived(self, now: float) -> None:
        if self.replaces:
            return
        self.arrived = now
        if now - self.wrote <= self._window and not self.answered:
            self.rounds, self.answered = self.rounds + 1, True
            self.slowest = max(self.slowest, now - self.wrote)
        elif self.rounds >= _SUSPECT:
            self.rounds, self.answered = _SUSPECT, True
            self.unasked += now - self.wrote > self._window
            if self.unasked > self.patience:
                self._clear(2 * self.patience)
        elif now - self.wrote > self._window:
            self._clear(_FIRST_PATIENCE)

    def pod_ended(self, now: float) -> None:
        """Right after a write, it may be the owner that has removed it."""
        if not self.replaces and now - self.wrote > _SHORTEST_WINDOW:
            self._clear(_FIRST_PATIENCE)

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

    def _clear(self, patience: int) -> None:
        self.rounds, self.answered, self.slowest = 0, True, 0
        self.unasked, self.patience = 0, patience
