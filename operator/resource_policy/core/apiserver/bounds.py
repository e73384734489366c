"""A LimitRange's min, max and ratio, checked as the LimitRanger admission plugin does."""

from collections.abc import Callable, Iterable, Iterator

from resource_policy.api.limits import Limit
from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.core.apiserver.defaulting import Sources
from resource_policy.core.apiserver.refusal import REFUSED, describe, refusal
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Fault, Finding, value_path
from resource_policy.core.model.limits import Claim, Range
from resource_policy.core.model.needs import Need, Needs, request_for
from resource_policy.core.model.resources import (
    CPU_AND_MEMORY,
    Container,
    PodResources,
    aggregate,
    limits_of,
    requests_of,
)

_NAMED = 12
_Breach = tuple[Check, str, str, str, str, int | None]
"""The rule, "request" or "limit", the resource, the fault, the fix and its value."""


def check_pod(
    resources: PodResources, ranges: Iterable[Range], sources: Sources
) -> Iterator[Finding]:
    for limit_range in ranges:
        for item in limit_range.limits:
            if item.type == "Container":
                parts = [(container.title, container) for container in resources.containers]
            elif item.type == "Pod":
                named, rest = resources.containers[:_NAMED], len(resources.containers) - _NAMED
                names = ", ".join(f'"{container.name}"' for container in named)
                if rest > 0:
                    names += f" and {rest:,} more"
                parts = [(f"pod total ({names})", _totals(resources))]
            else:
                continue
            owner = limit_range.name and f' of LimitRange "{limit_range.name}"'
            for title, part in parts:
                for breach in _breaches(part, item, f"per {item.type}{owner}", sources):
                    yield refusal(breach[0], part, *breach[1:], title)


def check_claim(claim: Claim, ranges: Iterable[Range]) -> Iterator[Finding]:
    """Only a claim's requests count, for max as well as for min."""
    for limit_range in ranges:
        for item in (i for i in limit_range.limits if i.type == "PersistentVolumeClaim"):
            for bounds, sign, rule, word, fix in (
                (item.min, -1, Check.CLAIM_BELOW_MIN, "below the minimum", "or more"),
                (item.max, 1, Check.CLAIM_ABOVE_MAX, "above the maximum", "or less"),
            ):
                for name, bound in bounds.items():
                    asked = claim.requests.get(name)
                    if asked is not None and (asked - bound) * sign <= 0:
                        continue
                    found = "(none)" if asked is None else format_quantity(name, asked)
                    allowed = format_quantity(name, bound)
                    fault = (
                        f"{name} request {found} is {word} {allowed} of LimitRange"
                        f' "{limit_range.name}"'
                    )
                    detail = f'claim "{claim.name}": {fault}; request {allowed} {fix}'
                    yield Finding.of(
                        rule,
                        REFUSED,
                        detail,
                        claim=claim.name,
                        path=value_path("request", name),
                        resource=name,
                        wanted=bound,
                        fault=Fault(fault, "request"),
                        gaps=((f"{claim.name} {name}", asked and abs(asked - bound)),),
                    )


def range_needs(resources: PodResources, part: Container, ranges: Iterable[Range]) -> Needs:
    """The bounds as they bear on one part, with the rest of the pod left as it is."""
    for limit_range in ranges:
        source = f'LimitRange "{limit_range.name}"'
        for item in limit_range.limits:
            whole_pod = part.role == "pod" or (
                len(resources.containers) == 1 and not resources.pod_level
            )
            if (item.type == "Container" and part.role != "pod") or (
                item.type == "Pod" and whole_pod
            ):
                for name in item.min | item.max | item.ratio:
                    if part.role != "pod" or name in CPU_AND_MEMORY:
                        yield name, _need(source, item, name, part.role != "pod")
            elif item.type == "Pod":
                total = aggregate(resources, limits_of)
                for name, high in item.max.items():
                    others = total.get(name, 0) - part.limits.get(name, 0)
                    # Which container gives way in a total that is too high is a person's choice.
                    if total.get(name, 0) <= high:
                        room = high if part.role == "init container" else high - others
                        yield name, Need(f"{source} for the whole pod", high=room)


def _need(source: str, item: Limit, name: str, must_state: bool) -> Need:
    bounds = {"request": item.min, "limit": item.max}
    ratio = must_state and name in item.ratio
    return Need(
        source,
        request=ratio,
        limit=ratio,
        stated=tuple(side for side in bounds if must_state and name in bounds[side]),
        low=item.min.get(name),
        high=item.max.get(name),
        ratio=item.ratio.get(name),
        zero_is_unset=False,
    )


def _totals(resources: PodResources) -> Container:
    def total(side: Callable[[Container], Amounts]) -> Amounts:
        own = side(resources.pod_level).items() if resources.pod_level else ()
        return Amounts(aggregate(resources, side) | {n: v for n, v in own if n in CPU_AND_MEMORY})

    return Container("", "pod", total(requests_of), total(limits_of))


def _breaches(part: Container, item: Limit, where: str, sources: Sources) -> Iterator[_Breach]:
    sides = {"request": part.requests, "limit": part.limits}
    for bounds, sign, rule, word, needed, other, fix in (
        (item.min, -1, Check.BELOW_MIN, "minimum", "request", "limit", "or more"),
        (item.max, 1, Check.ABOVE_MAX, "maximum", "limit", "request", "or less"),
    ):
        for name, bound in bounds.items():
            value, beside = sides[needed].get(name), sides[other].get(name, bound)
            if value is not None and (value - bound) * sign <= 0 and (beside - bound) * sign <= 0:
                continue
            allowed = format_quantity(name, bound)
            tail, mend = f"the {word} {allowed} {where}", f"set it to {allowed} {fix}"
            if value is None:
                fault = f"no {name} {needed}, which is required by {tail}"
                yield rule, needed, name, fault, mend, bound
                continue
            for side in (needed, other):
                if (sides[side].get(name, bound) - bound) * sign > 0:
                    words = describe(part, side, name, sources)
                    fault = f"{words} is {'above' if sign > 0 else 'below'} {tail}"
                    yield rule, side, name, fault, mend, bound
                    break
    for name, ratio in item.ratio.items():
        yield from _ratio_breach(part, name, ratio, where, sources)


def _ratio_breach(
    part: Container, name: str, ratio: int, where: str, sources: Sources
) -> Iterator[_Breach]:
    request, limit = part.requests.get(name, 0), part.limits.get(name, 0)
    bound = f"the maximum limit-to-request ratio {ratio / 1000:g} {where}"
    if not request or not limit:
        side = "limit" if request else "request"
        fault = f"no {name} {side} above 0, which {bound} needs"
        yield Check.ABOVE_RATIO, side, name, fault, "set one", None
    elif _exceeds(limit, request, ratio):
        enough = request_for(name, limit, ratio)
        text = (
            f"{describe(part, 'limit', name, sources)} is {limit / request:.4g} times"
            f" {describe(part, 'request', name, sources)}, above {bound}"
        )
        fix = f"raise the request to {format_quantity(name, enough)}"
        yield Check.ABOVE_RATIO, "request", name, text, fix, enough


def _exceeds(limit: int, request: int, ratio: int) -> bool:
    """In floats, like the server, which therefore refuses some exact ratios."""
    return request != 0 and float(limit) / float(request) * 1000 > ratio
