"""Whether a rolling update can finish within some room, as its controller would run it."""

import re
from bisect import bisect_left
from collections.abc import Callable

from resource_policy.core.model.records import Workload


def resolved(template: Workload, replicas: int) -> tuple[int, int]:
    """maxSurge and maxUnavailable in pods. Only a Deployment rounds the latter down."""
    assert template.rolling is not None
    surge = _pods(template.rolling.surge, replicas, up=True)
    unavailable = _pods(template.rolling.unavailable, replicas, template.ref.kind == "DaemonSet")
    if template.ref.kind == "DaemonSet" and surge:
        return surge, 0
    return surge, min(replicas, unavailable if surge or unavailable else 1)


def _pods(value: int | str, replicas: int, up: bool) -> int:
    if isinstance(value, int):
        return value
    share = int(match[1]) * replicas if (match := re.fullmatch(r"([0-9]{1,9})%", value)) else 0
    return -(-share // 100) if up else share // 100


def peak(replicas: int, unavailable: int, old: int, new: int, running: int | None = None) -> int:
    """The least room that lets it finish, for pods that take `old` and `new` each.

    Before each new pod, the controller can remove old ones down to `replicas - unavailable`
    available pods. A larger surge is only faster: it waits for pods that are refused.
    `running` is the number of old pods, where that isn't `replicas`.
    """
    keep, olds = replicas - unavailable, replicas if running is None else running
    steps = {min(made, replicas - 1) for made in (max(0, keep - olds), keep, replicas)}
    return max(min(olds, max(0, keep - made)) * old + (made + 1) * new for made in steps)


def unavailable_that_fits(replicas: int, fits: Callable[[int], bool]) -> int | None:
    found = bisect_left(range(replicas + 1), True, key=fits)
    return found if found <= replicas else None
