"""A policy's minimum class, and what keeps a pod below it."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.exemption import QosAction
from resource_policy.api.model import Path
from resource_policy.api.policy import QosClass
from resource_policy.api.quantity import format_quantity
from resource_policy.api.selector import LabelSelector
from resource_policy.core.apiserver.qos import deciding, is_below, qos_class
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import (
    Breach,
    Fault,
    Finding,
    of_first_containers,
    value_path,
)
from resource_policy.core.model.needs import Need, Needs
from resource_policy.core.model.resources import (
    CPU_AND_MEMORY,
    Container,
    PodResources,
    limits_of,
    requests_of,
    weight_of,
)


class QosRule(Struct, frozen=True):
    """A policy's minimum as it stands in one namespace at one time. It is a Demand."""

    policy: str
    minimum: QosClass
    action: QosAction = "Audit"
    exempt: tuple[LabelSelector | None, ...] = ()
    pods: LabelSelector | None = None
    expiries: tuple[datetime | None, ...] = ()

    def judge(self, resources: PodResources) -> tuple[Finding, ...]:
        return _shortfall(resources, self.policy, self.minimum, self.action)

    def needs(self, resources: PodResources, part: Container) -> Needs:
        source = f'the minimum {self.minimum} of policy "{self.policy}"'
        if self.minimum == "Guaranteed" and (part.role == "pod") == bool(resources.pod_level):
            yield from ((name, Need(source, True, True, equal=True)) for name in CPU_AND_MEMORY)
        elif self.minimum == "Burstable":
            # Any one value is enough, so the first that the pod has is the one to keep.
            parts = sorted(deciding(resources), key=lambda p: p.role != "container")
            pairs = [(p, n) for p in parts for n in ("memory", "cpu")]
            given = (
                (p, n) for side in (requests_of, limits_of) for p, n in pairs if side(p).get(n)
            )
            holder, name = next(given, pairs[0])
            if holder.name == part.name:
                by_limit = bool(part.limits.get(name)) and not part.requests.get(name)
                yield name, Need(source, request=not by_limit, either=by_limit)


@remembered(1024, weight_of)
def _shortfall(
    resources: PodResources, policy: str, minimum: QosClass, action: QosAction
) -> tuple[Finding, ...]:
    found = qos_class(resources)
    if not is_below(found, minimum):
        return ()
    headline = f'is {found}; policy "{policy}" requires {minimum}'
    breach = Breach(action, minimum)
    return tuple(
        replace(gap, key=gap.key._replace(policy=policy), headline=headline, breach=breach)
        for gap in of_first_containers(class_faults(resources, minimum))
    )


def class_faults(resources: PodResources, target: QosClass) -> Iterator[Finding]:
    """One for each part that keeps a pod below `target`, which it must be."""
    parts = deciding(resources)
    if resources.pod_level is not None and not (parts[0].requests or parts[0].limits):
        fault = "spec.resources is empty, which hides the containers' resources"
        yield _finding(parts[0], ("resources",), fault, [])
    elif target == "Burstable":
        part = next((p for p in parts if p.role == "container"), parts[0])
        fault = "no cpu or memory request above 0"
        yield _finding(part, ("resources", "requests"), fault, ["memory"])
    else:
        for part in parts:
            if uneven := [name for name in CPU_AND_MEMORY if _distance(part, name) != 0]:
                paths, faults = zip(*_uneven(part), strict=True)
                yield _finding(part, paths[0], " and ".join(faults), uneven)


def _finding(part: Container, path: Path, fault: str, resources: list[str]) -> Finding:
    return Finding.of(
        Check.QOS_BELOW_MINIMUM,
        "",
        f"{part.title}: {fault}",
        part.name or None,
        path=path,
        fault=Fault(fault, proposal=tuple((name, None, None) for name in resources)),
        gaps=tuple((name, _distance(part, name)) for name in resources),
    )


def _distance(part: Container, resource: str) -> int | None:
    request, limit = part.requests.get(resource), part.limits.get(resource)
    return abs(limit - request) if request and limit else None


def _uneven(part: Container) -> Iterator[tuple[Path, str]]:
    for name in CPU_AND_MEMORY:
        request, limit = part.requests.get(name, 0), part.limits.get(name, 0)
        if request and not limit:
            yield value_path("limit", name), f"no {name} limit"
        elif request != limit:
            asked, allowed = format_quantity(name, request), format_quantity(name, limit)
            yield (
                value_path("request", name),
                f"{name} request {asked} differs from limit {allowed}",
            )
    if unset := [n for n in CPU_AND_MEMORY if not part.limits.get(n) and not part.requests.get(n)]:
        yield value_path("limit", unset[0]), f"no {' or '.join(unset)} limit or request"
