"""What one container of a workload has used, pooled over all the workload's pods."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

RATE_WINDOW = 300
OOM_KILLED = "OOM-killed"
HOUR, DAY = 3600, 86400
Points = Sequence[tuple[float, float]]
"""Values by their time, the oldest first."""
_THROTTLED = 0.25


class Kill(Struct, frozen=True):
    limit: int
    """The memory limit that it had, or 0 if that isn't known."""
    old: bool = False
    """Whether it was before the history begins."""


class Usage(Struct, frozen=True, kw_only=True):
    cpu: int | None = None
    """The 95th percentile of the rates."""
    memory: int | None = None
    """The highest sample."""
    days: float = 0
    cpu_peak: int = 0
    throttled: float = 0
    """The share of its periods on the worst day, if that is enough to count."""
    brief: bool = False
    """Whether no run filled a rate's window, so that the rates are too low."""
    kills: frozenset[Kill] = frozenset()

    def of(self, resource: str) -> int | None:
        return self.cpu if resource == "cpu" else self.memory


class _Cover:
    """How much time some points stand for. A day without any doesn't count."""

    def __init__(self, end: float, step: int) -> None:
        self._end, self._step = end, step
        self._first, self._last = end, 0.0
        self._days: set[float] = set()

    def add(self, points: Points) -> None:
        self._first, self._last = min(self._first, points[0][0]), max(self._last, points[-1][0])
        self._days.update((self._end - time) // DAY for time, _ in points)

    @property
    def days(self) -> float | None:
        span = (self._last - self._first + self._step) / DAY
        return min(span, len(self._days)) if self._days else None


class History:
    """It keeps counts and not points, so its size doesn't grow with the pods or the days."""

    def __init__(self, end: float) -> None:
        self._rates: Counter[int] = Counter()
        self._longest = 0
        self._memory: int | None = None
        self._covers = _Cover(end, RATE_WINDOW), _Cover(end, HOUR)
        self._periods: dict[tuple[float, bool], float] = {}
        self.kills: set[Kill] = set()

    def add_rates(self, points: Points) -> None:
        """Of one pod, in cores."""
        self._rates.update(round(rate * 1000) for _, rate in points)
        self._longest = max(self._longest, len(points))
        self._covers[0].add(points)

    def add_memory(self, points: Points) -> None:
        self._memory = max(self._memory or 0, round(max(size for _, size in points)) * 1000)
        self._covers[1].add(points)

    def add_periods(self, points: Points, throttled: bool) -> None:
        for time, count in points:
            key = -time // DAY, throttled
            self._periods[key] = self._periods.get(key, 0) + count

    def usage(self) -> Usage:
        rates = sorted(self._rates)
        ranks = list(accumulate(self._rates[rate] for rate in rates))
        shares = (
            count / every
            for (day, throttled), count in self._periods.items()
            if throttled and (every := self._periods.get((day, False)))
        )
        return Usage(
            cpu=rates[bisect_left(ranks, 0.95 * ranks[-1])] if rates else None,
            memory=self._memory,
            days=min(filter(None, (cover.days for cover in self._covers)), default=0),
            cpu_peak=max(rates, default=0),
            throttled=max((share for share in shares if share > _THROTTLED), default=0),
            brief=0 < self._longest <= 2,
            kills=frozenset(self.kills),
        )


def days_words(days: float) -> str:
    if days < 1:
        return f"{days * 24:.2g} h"
    return f"{round(days, 1):g} day{'s' if round(days, 1) != 1 else ''}"
