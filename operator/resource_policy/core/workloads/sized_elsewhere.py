"""Pods whose resources a VerticalPodAutoscaler or a webhook sets, in place of their template."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from resource_policy.api.limits import Limit
from resource_policy.api.quantity import NOTHING, Amounts, format_quantity
from resource_policy.core.apiserver.defaulting import with_api_defaults, with_range_defaults
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.limits import Range
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container, PodResources
from resource_policy.core.model.vertical import SetBy, VerticalAutoscaler
from resource_policy.core.policy.remedy.edits import Edit

WEBHOOK = "a webhook"
_Pair = tuple[int | None, int | None]
"""A request and its limit."""


class Alteration(NamedTuple):
    """One value of a running pod that isn't its template's."""

    what: SetBy
    was: _Pair
    now: _Pair


def alterations(
    template: Container, own: Container, stored: Container, setter: str, defaulted: bool
) -> Iterator[Alteration]:
    """`own` is the stored container without the defaults that its annotation lists."""
    for name in sorted({*template.requests, *template.limits, *stored.requests, *stored.limits}):
        # An autoscaler overwrites defaults too, and the annotation doesn't follow.
        by_autoscaler = setter != WEBHOOK and name in CPU_AND_MEMORY
        was, now = _pair(template, name), _pair(stored if by_autoscaler else own, name)
        # A value that was only added may be a default that the annotation omits.
        pairs = (
            pair
            for pair in zip(was, now, strict=True)
            if pair[0] is not None or not defaulted or by_autoscaler
        )
        if any(old != new for old, new in pairs):
            yield Alteration(
                SetBy(template.name, name, setter if by_autoscaler else WEBHOOK), was, now
            )


def altered(
    template: PodResources, changes: Iterable[Alteration]
) -> tuple[PodResources, tuple[SetBy, ...]]:
    """What a webhook makes of another value than the one that it was seen with is unknown."""
    parts, made = {part.name: part for part in template.containers}, []
    copied = {part.name: part for part in with_api_defaults(template).containers}
    for what, was, now in (change for change in changes if change.what.container in parts):
        if what.setter != WEBHOOK or _pair(copied[what.container], what.resource) == was:
            parts[what.container] = _with_pair(parts[what.container], what.resource, now)
            made.append(what)
    return replace(template, containers=tuple(parts.values())) if made else template, tuple(made)


def controlled(autoscaler: VerticalAutoscaler, pod: PodResources) -> tuple[SetBy, ...]:
    return tuple(
        SetBy(part.name, name, autoscaler.title, autoscaler.policy_of(part).requests_only)
        for part in pod.containers
        for name in autoscaler.policy_of(part).resources
    )


def autoscaled(
    autoscaler: VerticalAutoscaler, pod: PodResources, ranges: tuple[Range, ...]
) -> PodResources:
    """Its webhook sees the pod with its defaults, and keeps to the LimitRanges' bounds.

    Until it recommends anything, a request is taken to be its minAllowed at the least.
    """
    items = [item for found in ranges for item in found.limits if item.type == "Container"]
    targets, parts = dict(autoscaler.targets), []
    seen = with_range_defaults(with_api_defaults(pod), ranges)[0].containers
    for part, defaulted in zip(pod.containers, seen, strict=True):
        policy, result = autoscaler.policy_of(part), part
        for name in policy.resources:
            (request, limit), least = _pair(defaulted, name), policy.low.get(name, 0)
            if part.name not in targets and least > (request or 0):
                aim = least
            elif target := targets.get(part.name, NOTHING).get(name):
                aim = min(max(target, least), policy.high.get(name) or max(target, least))
            else:
                continue
            follows = bool(limit) and not policy.requests_only
            top, bottom = (limit or 1, request or limit or 1) if follows else (1, 1)
            ceilings = [item.max[name] * bottom // top for item in items if name in item.max]
            ceilings += [limit] if limit and not follows else []
            aim = max([min([aim, *ceilings]), *(item.min.get(name, 0) for item in items)])
            unit = 1 if name == "cpu" else 1000
            pair = aim // unit * unit, aim * top // bottom // unit * unit if follows else limit
            result = _with_pair(result, name, pair)
        parts.append(result)
    pod = replace(pod, containers=tuple(parts))
    for item in (item for found in ranges for item in found.limits if item.type == "Pod"):
        for name in CPU_AND_MEMORY:
            pod = _within_pod_bounds(autoscaler, pod, name, item)
    return pod


def _within_pod_bounds(
    autoscaler: VerticalAutoscaler, pod: PodResources, name: str, item: Limit
) -> PodResources:
    """All the values that it sets shrink or grow in proportion."""
    parts = [part for part in pod.containers if part.role == "container"]
    requests, limits = (
        sum(getattr(part, side).get(name, 0) for part in parts) for side in ("requests", "limits")
    )
    if limits > item.max.get(name, limits):
        top, bottom, sign = item.max[name], limits, 1
    elif 0 < requests < item.min.get(name, 0):
        top, bottom, sign = item.min[name], requests, -1
    else:
        return pod
    unit = 1 if name == "cpu" else 1000

    def scaled(part: Container) -> Container:
        policy, old = autoscaler.policy_of(part), _pair(part, name)
        request, limit = (n and sign * (sign * n * top // (bottom * unit)) * unit for n in old)
        sets = name in policy.resources and name in dict(autoscaler.targets).get(part.name, ())
        return (
            _with_pair(part, name, (request, old[1] if policy.requests_only else limit))
            if sets
            else part
        )

    return replace(pod, containers=tuple(map(scaled, pod.containers)))


def is_left_to(set_by: Iterable[SetBy], edit: Edit) -> bool:
    """An autoscaler neither adds a limit nor removes one, so that is for the manifest."""
    of_a_limit = edit.side == "limits" and (edit.remove or edit.resource not in edit.part.limits)
    return any(
        (one.container, one.resource) == (edit.part.name, edit.resource)
        and (one.setter == WEBHOOK or one.requests_only or not of_a_limit)
        for one in set_by
    )


def at_its_most(autoscaler: VerticalAutoscaler, pod: PodResources) -> VerticalAutoscaler:
    """As if it recommended its maxAllowed."""
    targets = dict(autoscaler.targets)
    for part in pod.containers:
        if high := autoscaler.policy_of(part).high:
            targets[part.name] = Amounts(targets.get(part.name, {}) | high)
    return replace(autoscaler, targets=tuple(targets.items()))


def setter_words(
    set_by: Iterable[SetBy], container: str | None, resources: Collection[str | None]
) -> str:
    """Empty if nothing else sets those resources of that container."""
    own = [one for one in set_by if one.container == container and one.resource in resources]
    if not own:
        return ""
    words = f"{own[0].setter} sets its {' and '.join(one.resource for one in own)}"
    if own[0].setter == WEBHOOK:
        return f"{words}, so change it there and not in the manifest"
    if own[0].requests_only:
        return f"{words} request, and never above the limit, so the limit is yours to choose"
    ratio = "the limit's ratio to the request in the manifest"
    return f"{words}, so a size belongs in its resourcePolicy, and {ratio}"


def of_sized(findings: tuple[Finding, ...], set_by: Collection[SetBy]) -> tuple[Finding, ...]:
    def marked(found: Finding) -> Finding:
        resources = [found.key.resource, *(name for name, _, _ in found.proposal)]
        words = setter_words(set_by, found.key.container, resources)
        return replace(found, detail=f"{found.detail}, but {words}") if words else found

    return tuple(map(marked, findings)) if set_by else findings


def sized_elsewhere(set_by: Collection[SetBy], stored: PodResources) -> Iterator[Finding]:
    parts = {part.name: part for part in stored.containers}
    for setter in dict.fromkeys(one.setter for one in set_by):
        values = [
            f'{name} {format_quantity(name, parts[part].requests[name])} for "{part}"'
            for part, name, by, _ in set_by
            if by == setter and name in parts[part].requests
        ]
        detail = f"its next pod is judged with these requests: {some_names(values, 6) or 'none'}"
        yield Finding.of(
            Check.SIZED_ELSEWHERE, f"gets its resources from {setter}", detail, subject=setter
        )


def _pair(part: Container, name: str) -> _Pair:
    return part.requests.get(name), part.limits.get(name)


def _with_pair(part: Container, name: str, pair: _Pair) -> Container:
    requests, limits = (
        Amounts({key: n for key, n in {**side, name: amount}.items() if n is not None})
        for side, amount in zip((part.requests, part.limits), pair, strict=True)
    )
    return replace(part, requests=requests, limits=limits)
