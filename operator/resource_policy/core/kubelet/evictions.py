"""Why the kubelet evicted a pod, which only its message says, and which value that comes from."""

import math
import re
from contextlib import suppress
from typing import NamedTuple

from resource_policy.api.quantity import NOTHING, QuantityError, format_quantity, parse_quantity
from resource_policy.core.model.findings import some_names
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Profile
from resource_policy.core.model.resources import (
    Container,
    Origin,
    PodResources,
    aggregate,
    filled_in,
    limits_of,
    scheduled_requests,
)

STORAGE = "ephemeral-storage"
_LIMITS = {
    "pod": r"exceeds the total limit of containers (?P<name>)(?P<limit>\S+?)\.?(?:\s|$)",
    "container": r'Container (?P<name>\S+) exceeded its local [a-z ]+ limit "(?P<limit>[^"]*)"',
    "volume": r'Usage of EmptyDir volume "(?P<name>[^"]*)" exceeds the limit "(?P<limit>[^"]*)"',
}
_ABOVE_REQUEST = r"Container (\S+) was using \S+ request is (\S+),"
_SHORTAGES = {
    "resource: memory": "memory",
    f"resource: {STORAGE}": STORAGE,
    "resource: inodes": "inodes",
    "resource: pids": "pids",
    "MemoryPressure": "memory",
    "DiskPressure": STORAGE,
    "PIDPressure": "pids",
}


class EvictionCause(NamedTuple):
    resource: str
    """One of a few names, or "other"."""
    limit_of: str = ""
    """The "pod", a "container" or a "volume". It is empty for a shortage on the node."""
    name: str = ""
    limit: int | None = None
    request: int | None = None
    """In a shortage, that of the first container that used more."""


def eviction_cause(message: str) -> EvictionCause:
    for holder, pattern in _LIMITS.items():
        if found := re.search(pattern, message):
            with suppress(QuantityError):
                return EvictionCause(STORAGE, holder, found["name"], parse_quantity(found["limit"]))
    resource = next((r for sign, r in _SHORTAGES.items() if sign in message), "other")
    if found := re.search(_ABOVE_REQUEST, message):
        with suppress(QuantityError):
            return EvictionCause(resource, name=found[1], request=parse_quantity(found[2]))
    return EvictionCause(resource)


def has_more(cause: EvictionCause, evicted: PodResources, now: PodResources) -> bool:
    """Whether a later pod has more of just what the evicted one lacked."""
    if cause.request is not None:
        requests = (c.requests for c in now.containers if c.name == cause.name)
        return next(requests, NOTHING).get(cause.resource, 0) > cause.request
    if cause.limit is None:
        old, new = (scheduled_requests(pod).get(cause.resource, 0) for pod in (evicted, now))
        return new > old
    limits = (c.limits for c in now.containers if c.name == cause.name)
    own = aggregate(now, limits_of) if cause.limit_of == "pod" else next(limits, {})
    return cause.limit_of != "volume" and own.get(STORAGE, math.inf) > cause.limit


def eviction_words(message: str, pod: Profile, ranges: tuple[Range, ...]) -> str:
    cause, said = eviction_cause(message), f"the kubelet says: {message.rstrip('.')}"
    name, parts = cause.resource, pod.resources.containers
    if cause.limit is None:
        named = [c for c in parts if f"Container {c.name} was using" in message]
        if not named or name not in ("memory", STORAGE):
            return f"{said}{'' if name == 'other' else f'; its node is short of {name}'}"
        values = some_names([_value(c, "request", name, pod, ranges) for c in named])
        return f"{said}; {values}; request what it uses, as pods above their request go first"
    limit = format_quantity(STORAGE, cause.limit)
    if cause.limit_of == "volume":
        words = f'its emptyDir "{cause.name}" grew past its sizeLimit of {limit}'
        return f"{words}; raise that, or write less there"
    holders = [c for c in parts if STORAGE in c.limits and cause.name in ("", c.name)]
    values = some_names([_value(c, "limit", STORAGE, pod, ranges) for c in holders])
    what = f'container "{cause.name}"' if cause.name else "the pod, with its emptyDirs and logs,"
    maxima = [
        (i.max[STORAGE], r.name)
        for r in ranges
        for i in r.limits
        if STORAGE in i.max and i.type == "Container"
    ]
    bound = ""
    if maxima:
        most, source = min(maxima)
        bound = f' (LimitRange "{source}" allows {format_quantity(STORAGE, most)} at most)'
    used = f"{what} used more {STORAGE} than its limit of {limit}"
    return "; ".join(
        filter(
            None, (used, values, f"set a higher resources.limits.{STORAGE}{bound}, or write less")
        )
    )


def _value(part: Container, side: str, name: str, pod: Profile, ranges: tuple[Range, ...]) -> str:
    amount = (part.limits if side == "limit" else part.requests).get(name)
    if amount is None:
        return f"{part.title} has no {name} {side}"
    words = f"the {side} of {part.title} is {format_quantity(name, amount)}"
    if Origin(part.name, side, name) not in filled_in(pod.defaulted):
        return f"{words}, from its own spec"
    sources = (
        f'LimitRange "{found.name}"'
        for found in ranges
        for item in found.limits
        if (item.default if side == "limit" else item.default_request).get(name) == amount
    )
    return f"{words}, a default of {next(sources, 'an earlier LimitRange')}"
