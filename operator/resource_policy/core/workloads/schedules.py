"""How many of a CronJob's finished runs are there when the next one starts."""

from bisect import bisect_right
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice, takewhile

from cronsim import CronSim, CronSimError

_MACROS = {
    "@hourly": "0 * * * *",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
}
_RUNS = 32
_START, _SEASON = datetime.fromisoformat("2024-01-01"), timedelta(days=125)


@lru_cache(maxsize=256)
def kept_runs(schedule: str, history: int, ttl: int | None) -> int:
    """Where the schedule doesn't tell, it is the whole history."""
    if ttl is None or ttl > _SEASON.total_seconds() / 2:
        return history
    try:
        fields = _MACROS.get(schedule, schedule).replace("?", "*")
        times = takewhile(lambda run: run < _START + _SEASON, CronSim(fields, _START))
        runs = list(islice(times, 2 * _RUNS))
    except CronSimError:
        return history if ttl else 0
    life = timedelta(seconds=ttl)
    most = max((bisect_right(runs, run + life) - n - 1 for n, run in enumerate(runs)), default=0)
    return min(history, most) if most < _RUNS else history
