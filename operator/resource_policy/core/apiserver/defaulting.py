"""What the API server fills into a new pod, in the order in which it does so."""

from collections.abc import Iterable

from msgspec.structs import replace

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.resource_names import HUGEPAGES
from resource_policy.core.model.limits import Range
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

Sources = dict[Origin, str]
"""For each value that was filled in, the LimitRange that it came from."""


def with_api_defaults(resources: PodResources) -> PodResources:
    """Copy limits to missing requests. This happens before any LimitRange is consulted."""
    copied = [_filled(c, c.limits, NOTHING) for c in resources.containers]
    resources = with_pod_level_defaults(_with_containers(resources, copied))
    exact = [replace(c, rounding=NOTHING) if c.rounding else c for c in resources.containers]
    return _with_containers(resources, exact)


def _filled(container: Container, requests: Amounts, limits: Amounts) -> Container:
    requests, limits = (
        container.requests.filled_from(requests),
        container.limits.filled_from(limits),
    )
    same = requests is container.requests and limits is container.limits
    return container if same else replace(container, requests=requests, limits=limits)


def _with_containers(resources: PodResources, containers: list[Container]) -> PodResources:
    """What has not changed stays the same object, whose hash is already known."""
    found = tuple(containers)
    return resources if found == resources.containers else replace(resources, containers=found)


def with_pod_level_defaults(resources: PodResources) -> PodResources:
    own = resources.pod_level
    if own is None or not (own.requests or own.limits) or resources.late_pod_defaults:
        return resources
    pages = {
        name: amount
        for name, amount in aggregate(resources, limits_of).items()
        if name.startswith(HUGEPAGES) and name not in own.requests
    }
    limits = pages | own.limits
    if not limits:
        return resources
    requests = {name: amount for name, amount in limits.items() if is_pod_level_resource(name)}
    # The server adds up first and rounds afterwards, so the total can fall short of its parts.
    totals = aggregate(resources, _unrounded_requests)
    requests |= {name: -(-totals[name] // 10**6) for name in CPU_AND_MEMORY if name in totals}
    own = replace(own, requests=Amounts(requests | own.requests), limits=Amounts(limits))
    return replace(resources, pod_level=own)


def with_late_pod_level_defaults(resources: PodResources) -> PodResources:
    """From 1.37 this runs after the LimitRanger, and fills in limits as well."""
    own = resources.pod_level
    assert own is not None
    asked, allowed = aggregate(resources, requests_of), aggregate(resources, limits_of)
    requests = {name: amount for name, amount in own.limits.items() if is_pod_level_resource(name)}
    requests |= {name: asked[name] for name in CPU_AND_MEMORY if name in asked} | own.requests
    limits = {
        name: max(total, requests.get(name, 0))
        for name, total in allowed.items()
        if (name.startswith(HUGEPAGES) and name not in own.requests)
        or (is_pod_level_resource(name) and all(name in c.limits for c in resources.containers))
    }
    requests = {name: v for name, v in limits.items() if name.startswith(HUGEPAGES)} | requests
    own = replace(own, requests=Amounts(requests), limits=Amounts(limits | own.limits))
    return replace(resources, pod_level=own)


def _unrounded_requests(container: Container) -> Amounts:
    requests, rounding = container.requests, container.rounding
    return Amounts({name: requests[name] * 10**6 - rounding.get(name, 0) for name in requests})


def with_range_defaults(
    resources: PodResources, ranges: Iterable[Range]
) -> tuple[PodResources, Sources]:
    """Fill what is still missing from each range in turn. An explicit zero is not missing."""
    sources: Sources = {}
    containers = list(resources.containers)
    for limit_range in ranges:
        for item in limit_range.limits:
            if item.type != "Container":
                continue
            for index, c in enumerate(containers):
                containers[index] = _filled(c, item.default_request, item.default)
                if containers[index] is c:
                    continue
                for name in item.default.keys() - c.limits.keys():
                    sources[Origin(c.name, "limit", name)] = limit_range.name
                for name in item.default_request.keys() - c.requests.keys():
                    sources[Origin(c.name, "request", name)] = limit_range.name
    return _with_containers(resources, containers), sources
