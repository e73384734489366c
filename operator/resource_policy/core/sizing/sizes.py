"""The request and the limit that one container's usage of one resource calls for."""

from msgspec import Struct

from resource_policy.api.quantity import format_quantity
from resource_policy.core.model.details import Heap, MemoryUse
from resource_policy.core.model.needs import request_for
from resource_policy.core.sizing.usage import Usage

MEBIBYTE = 2**20 * 1000
ENOUGH_DAYS = 7
_CPU_TO_START = 250
"""A 5-minute rate hides the burst of a start, which a lower limit can stretch past a probe."""
_BRIEF = "its runs are too brief for the samples to show their peak"
_CPU_STEPS = (1000, 500, 100, 50, 10, 5, 1)
_MEMORY_STEPS = tuple(MEBIBYTE << power for power in range(10, -1, -1))


class Constraints(Struct, frozen=True, kw_only=True):
    """What a container has of a resource today, and what it is held to. 0 is unset."""

    resource: str
    request: int = 0
    limit: int = 0
    equal: bool = False
    needs_limit: bool = False
    ratio: int = 0
    low: int = 0
    high: int = 0
    heap: Heap | None = None
    met: bool = True
    """Whether today's values meet all that."""
    memory_uses: tuple[MemoryUse, ...] = ()


class Size(Struct, frozen=True):
    request: int
    limit: int
    kept: str = ""
    """Why it isn't what the usage alone calls for, unless the history is too short."""


def rounded(resource: str, amount: int) -> int:
    """Up to the roundest number within a tenth."""
    steps = _CPU_STEPS if resource == "cpu" else _MEMORY_STEPS
    options = [-(-amount // step) * step for step in steps]
    return next((option for option in options if option * 10 <= amount * 11), options[-1])


def needed(resource: str, used: int) -> int:
    if resource == "cpu":
        return max(10, -(-used * 11 // 10))
    margin = max(min(used * 35 // 100, 256 * MEBIBYTE), used * 15 // 100)
    return max(32 * MEBIBYTE, used + margin)


def is_short(usage: Usage) -> bool:
    return round(usage.days, 1) < ENOUGH_DAYS


def killed_at(usage: Usage, limit: int) -> int | None:
    """The highest limit that has killed it; 0 if that isn't known, and None if none has.

    A status shows a kill until the next one, so an old one counts only while the usage is close.
    """
    peak = usage.memory or 0
    limits = (
        # Today's limit can be the one only if the samples come close to it.
        kill.limit or (limit if peak * 5 > limit * 4 else 0)
        for kill in usage.kills
        if not kill.old or peak * 2 >= (kill.limit or limit)
    )
    return max(limits, default=None)


def size(usage: Usage, constraints: Constraints) -> Size:
    name, used = constraints.resource, usage.of(constraints.resource)
    killer = killed_at(usage, constraints.limit) if name == "memory" else None
    floor = -(-(killer or 0) * 5 // 4)
    if used is None and not floor:
        return Size(constraints.request, constraints.limit)
    if usage.brief and constraints.needs_limit and not constraints.limit and not floor:
        return Size(
            constraints.request, constraints.limit, f"{_BRIEF}, so choose its first limit yourself"
        )
    least_limit, holds = _least_limit(constraints, used or 0)
    usual = max(floor, needed(name, used or 0))
    highest = max(usual, needed(name, usage.cpu_peak)) if name == "cpu" else usual
    today = (
        max(constraints.request, constraints.limit) if constraints.equal else constraints.request
    )
    request, kept = _settled(name, highest if constraints.equal else usual, today, floor), ""
    if constraints.heap:
        room = rounded(name, needed(name, constraints.heap.amount))
        if request < (least := min(room, today or room)):
            kept, request = f"its heap may take {constraints.heap.flag}", least
        highest = max(highest, room)
    if constraints.equal and request < least_limit:
        kept, request = holds, least_limit
    highest = max(highest, least_limit)
    doubt = _doubt(usage, constraints, killer)
    if doubt and (request < today or (name == "cpu" and usage.throttled)):
        kept = doubt
    no_cut = bool(doubt) or is_short(usage) or used is None
    request = max(request, constraints.low, today if no_cut else 0)
    if 0 < constraints.high < request:
        needs, most = (format_quantity(name, amount) for amount in (request, constraints.high))
        kept = f"it needs {needs}, and at most {most} is allowed; have that bound raised"
        if today > constraints.high:
            return Size(constraints.request, constraints.limit, kept)
        request, floor = constraints.high, min(floor, constraints.high)
    request, limit = _with_limit(
        constraints, request, highest, no_cut or 0 < constraints.high < least_limit
    )
    slight = _is_near(request, constraints.request) and _is_near(limit, constraints.limit)
    if slight and constraints.met and constraints.request >= floor:
        return Size(constraints.request, constraints.limit, kept)
    return Size(request, limit, kept)


def _least_limit(constraints: Constraints, used: int) -> tuple[int, str]:
    """What a limit that has to move isn't cut below, and why if that is worth a warning."""
    if constraints.resource == "cpu":
        return min(filter(None, (_CPU_TO_START, constraints.limit, constraints.high))), ""
    if sized := [use.what for use in constraints.memory_uses if use.amount is None]:
        return constraints.limit, f"its limit decides the size of {' and '.join(sized)}"
    if not constraints.memory_uses:
        return 0, ""
    own = max(used, constraints.heap.amount if constraints.heap else 0)
    room = rounded(
        "memory", needed("memory", own + sum(c.amount or 0 for c in constraints.memory_uses))
    )
    held = " and ".join(use.what for use in constraints.memory_uses)
    return min(room, constraints.limit or room), f"its limit must also hold {held}"


def _doubt(usage: Usage, constraints: Constraints, killer: int | None) -> str:
    """Why it may need more than it has been seen to use."""
    if killer == 0:
        return "it was OOM-killed, at a limit that is not on record"
    if constraints.resource == "cpu" and usage.throttled:
        return (
            f"it was throttled in {usage.throttled:.0%} of a day's periods, so it needs more than"
            " it used; raise or remove its cpu limit, and measure again"
        )
    return _BRIEF if usage.brief and (constraints.equal or constraints.ratio) else ""


def _with_limit(
    constraints: Constraints, request: int, highest: int, no_cut: bool
) -> tuple[int, int]:
    """`highest` is what a limit has to hold."""
    name, limit = constraints.resource, constraints.limit
    if constraints.equal:
        return request, request
    enough = max(request, _settled(name, highest, limit))
    if limit < request and (limit or constraints.needs_limit):
        limit = min(enough, constraints.high or enough)
    elif 0 < constraints.high < limit and not no_cut:
        limit = constraints.high
    if constraints.ratio and limit * 1000 > request * constraints.ratio:
        unit = 1 if name == "cpu" else MEBIBYTE
        allowed = request * constraints.ratio // 1000 // unit * unit
        limit = limit if no_cut else max(allowed, min(limit, enough))
        if limit > allowed:
            request = min(limit, rounded(name, request_for(name, limit, constraints.ratio)))
    return request, limit


def _settled(resource: str, wanted: int, today: int, floor: int = 0) -> int:
    new = rounded(resource, wanted)
    return today if today >= floor and (_is_near(wanted, today) or _is_near(new, today)) else new


def _is_near(new: int, today: int) -> bool:
    return new == today or abs(new - today) * 10 < today
