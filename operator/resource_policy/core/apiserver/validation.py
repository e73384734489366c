"""The API server's own checks of a defaulted pod's resources, which hold in every namespace."""

from collections.abc import Iterator
from itertools import filterfalse

from resource_policy.api.quantity import QuantityError, format_quantity, parse_quantity
from resource_policy.api.resource_names import (
    CONTAINER_RESOURCES,
    HUGEPAGES,
    can_overcommit,
    is_extended,
    is_resource_name,
)
from resource_policy.core.apiserver.defaulting import Sources
from resource_policy.core.apiserver.refusal import REFUSED, describe, refusal
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.needs import Need, Needs
from resource_policy.core.model.resources import (
    CPU_AND_MEMORY,
    Container,
    Origin,
    PodResources,
    aggregate,
    is_pod_level_resource,
    limits_of,
    requests_of,
)


def validate(resources: PodResources, sources: Sources) -> Iterator[Finding]:
    for container in filterfalse(_is_plain, resources.containers):
        yield from _values(container, sources)
        yield from _requests_within_limits(container, sources)
    if resources.pod_level is not None:
        yield from _values(resources.pod_level, sources)
        yield from _requests_within_limits(resources.pod_level, sources)
        yield from _containers_within_pod(resources, resources.pod_level, sources)
    if resources.overhead and not resources.has_runtime_class:
        detail = "spec.overhead is set without a runtimeClassName; remove it"
        yield Finding.of(Check.INVALID_RESOURCE, REFUSED, detail, path=("overhead",))


def _is_plain(container: Container) -> bool:
    """Whether it is of the usual kind, in which no check could find a fault."""
    limits = container.limits
    for amounts in (container.requests, limits):
        for name, amount in amounts.items():
            if name not in CONTAINER_RESOURCES or not 0 <= amount <= limits.get(name, amount):
                return False
    return True


def pod_level_needs(resources: PodResources, part: Container) -> Needs:
    """What the containers ask of the pod-level values, which are the ones to give way."""
    if part.role != "pod":
        return
    source, asked = "the containers' own values", aggregate(resources, requests_of)
    for name in filter(is_pod_level_resource, {*CPU_AND_MEMORY, *part.requests, *part.limits}):
        limits = (c.limits.get(name, 0) for c in resources.containers if c.role == "container")
        yield name, Need(source, low=asked.get(name), zero_is_unset=False)
        yield name, Need(source, lowest_limit=max(limits, default=0))


def _values(part: Container, sources: Sources) -> Iterator[Finding]:
    for side, amounts in (("limit", part.limits), ("request", part.requests)):
        for name, amount in amounts.items():
            repeats_limit = side == "request" and part.limits.get(name) == amount
            if not repeats_limit and (fault := _value_fault(part, name, amount)):
                detail = f"{describe(part, side, name, sources)} {fault[0]}"
                yield refusal(Check.INVALID_RESOURCE, part, side, name, detail, fault[1])
    names = part.limits.keys() | part.requests.keys()
    pages = sorted(name for name in names if name.startswith(HUGEPAGES))
    if pages and names.isdisjoint(CPU_AND_MEMORY):
        detail = f"{pages[0]} needs cpu or memory beside it"
        yield refusal(
            Check.INVALID_RESOURCE, part, "limit", pages[0], detail, "request one of them"
        )


def _value_fault(part: Container, name: str, amount: int) -> tuple[str, str] | None:
    """The fault and the fix."""
    if not is_resource_name(name):
        return (
            "names no resource",
            "use cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain",
        )
    if part.role == "pod" and not is_pod_level_resource(name):
        return "is not supported for a whole pod", "move it to a container"
    if amount < 0:
        return "is negative", "set it to 0 or more"
    if is_extended(name) and amount % 1000:
        return "is a fraction", "use a whole number"
    if name.startswith(HUGEPAGES) and not _whole_pages(name, amount):
        return "is not a whole number of pages", "use a multiple of the page size"
    return None


def _whole_pages(name: str, amount: int) -> bool:
    try:
        size = parse_quantity(name.removeprefix(HUGEPAGES))
    except QuantityError:
        return False
    return size > 0 and size % 1000 == 0 and -(-amount // 1000) % (size // 1000) == 0


def _requests_within_limits(part: Container, sources: Sources) -> Iterator[Finding]:
    for name, request in part.requests.items():
        limit = part.limits.get(name)
        if limit == request or (can_overcommit(name) and (limit is None or request < limit)):
            continue
        asked = describe(part, "request", name, sources)
        fix = f"set the {name} limit to {format_quantity(name, request)}"
        if limit is None:
            rule, detail = Check.INVALID_RESOURCE, f"{asked} needs an equal limit"
        elif not can_overcommit(name):
            allowed = describe(part, "limit", name, sources)
            rule, detail = Check.INVALID_RESOURCE, f"{asked} must equal {allowed}"
        elif source := sources.get(Origin(part.name, "limit", name)):
            rule, fix = Check.REQUEST_ABOVE_DEFAULT_LIMIT, f"{fix} or more"
            detail = (
                f"{asked} is above the default limit {format_quantity(name, limit)}"
                f' of LimitRange "{source}"'
            )
        else:
            allowed = describe(part, "limit", name, sources)
            rule, detail = Check.REQUEST_ABOVE_LIMIT, f"{asked} is above {allowed}"
            fix += " or more"
        yield refusal(rule, part, "limit", name, detail, fix, request)


def _containers_within_pod(
    resources: PodResources, pod: Container, sources: Sources
) -> Iterator[Finding]:
    rule = Check.POD_LEVEL_TOO_SMALL
    pages = {n: v for n, v in aggregate(resources, limits_of).items() if n.startswith(HUGEPAGES)}
    for side, totals, own in (
        ("request", aggregate(resources, requests_of), pod.requests),
        ("limit", pages, pod.limits),
    ):
        for name, total in totals.items():
            if name in own and total > own[name]:
                defaults = any((o.side, o.resource) == (side, name) for o in sources)
                detail = (
                    f"{describe(pod, side, name, sources)} is below the containers' total"
                    f"{', with LimitRange defaults' if defaults else ''}"
                )
                fix = f"raise it to {format_quantity(name, total)}"
                yield refusal(rule, pod, side, name, detail, fix, total)
    # The server holds only the main containers to the pod's limits.
    for container in (c for c in resources.containers if c.role == "container"):
        for name, limit in container.limits.items():
            if name in pod.limits and limit > pod.limits[name]:
                detail = (
                    f"{describe(container, 'limit', name, sources)} is above the pod-level limit"
                )
                fix = f"set it to {format_quantity(name, pod.limits[name])} or less"
                yield refusal(rule, container, "limit", name, detail, fix, pod.limits[name])
