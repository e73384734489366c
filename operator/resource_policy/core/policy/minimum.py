"""A policy's minimum class, and what keeps a pod below it."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.exemption import QosAction
from resource_policy.api.model import Path, format_path
from resource_policy.api.policy import QosClass
from resource_policy.api.quantity import format_quantity
from resource_policy.api.selector import LabelSelector
from resource_policy.core.apiserver.qos import deciding, is_below, qos_class
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding, Proposal, of_first_containers, value_path
from resource_policy.core.model.needs import Need, Needs
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.shape import CPU_AND_MEMORY, Container, Shape, weight_of
from resource_policy.core.policy.demand import reach

_Fault = tuple[str, str]
"""What is wrong, and the fix."""


class QosRule(Struct, frozen=True):
    """A policy's minimum as it stands in one namespace at one time. It is a Demand."""

    policy: str
    minimum: QosClass
    action: QosAction = "Audit"
    exempt: tuple[LabelSelector | None, ...] = ()
    pods: LabelSelector | None = None
    expiries: tuple[datetime | None, ...] = ()

    def exempts(self, labels: PackedLabels) -> bool:
        return reach(self, labels) == "exempt"

    def judge(self, shape: Shape) -> tuple[Finding, ...]:
        return shortfall(shape, self.policy, self.minimum, self.action)

    def needs(self, shape: Shape, part: Container) -> Needs:
        source = f'the minimum {self.minimum} of policy "{self.policy}"'
        if self.minimum == "Guaranteed" and (part.role == "pod") == bool(shape.pod_level):
            yield from ((name, Need(source, True, True, equal=True)) for name in CPU_AND_MEMORY)
        elif self.minimum == "Burstable":
            # Any one value is enough, so the first that the pod has is the one to keep.
            parts = sorted(deciding(shape), key=lambda p: p.role != "container")
            given = ((p, n) for p in parts for n in ("memory", "cpu") if p.requests.get(n))
            holder, name = next(given, (parts[0], "memory"))
            if holder.name == part.name:
                yield name, Need(source, request=True)


@remembered(1024, weight_of)
def shortfall(
    shape: Shape, policy: str, minimum: QosClass, action: QosAction = "Audit"
) -> tuple[Finding, ...]:
    """One finding for each container that keeps the pod below a policy's minimum."""
    found = qos_class(shape)
    if not is_below(found, minimum):
        return ()
    headline = f'is {found}; policy "{policy}" requires {minimum}'
    return tuple(
        replace(gap, headline=headline, policy=policy, action=action, minimum=minimum)
        for gap in of_first_containers(gap_findings(shape, minimum))
    )


def gaps(shape: Shape, target: QosClass) -> Iterator[tuple[Container, str, str]]:
    """The part, its first field at fault, and the fix, for a pod that is below `target`."""
    for part, path, faults in _gaps(shape, target):
        yield part, format_path(path), f"{part.title}: {_words(faults)}"


def gap_findings(shape: Shape, target: QosClass) -> Iterator[Finding]:
    for part, path, faults in _gaps(shape, target):
        proposal = _proposal(part, target) if len(path) > 1 else ()
        yield Finding(
            "qos-below-minimum",
            "error",
            "",
            f"{part.title}: {_words(faults)}",
            part.name or None,
            path=path,
            fault=" and ".join(fault for fault, _ in faults),
            proposal=proposal,
            gaps=tuple((name, _distance(part, name)) for name, _, _ in proposal),
        )


def _proposal(part: Container, target: QosClass) -> tuple[Proposal, ...]:
    if target == "Burstable":
        return (("memory", None, None),)
    pairs = ((n, part.requests.get(n, 0), part.limits.get(n, 0)) for n in CPU_AND_MEMORY)
    larger = ((name, max(both) or None) for name, *both in pairs if not both[0] == both[1] > 0)
    return tuple((name, amount, amount) for name, amount in larger)


def _distance(part: Container, resource: str) -> int | None:
    request, limit = part.requests.get(resource), part.limits.get(resource)
    return abs(limit - request) if request and limit else None


def _words(faults: list[_Fault]) -> str:
    return "; ".join(f"{fault}; {fix}" for fault, fix in faults)


def _gaps(shape: Shape, target: QosClass) -> Iterator[tuple[Container, Path, list[_Fault]]]:
    parts = deciding(shape)
    if shape.pod_level is not None and not (parts[0].requests or parts[0].limits):
        fault = "spec.resources is empty, which hides the containers' resources"
        yield parts[0], ("resources",), [(fault, "remove it")]
    elif target == "Burstable":
        part = next((p for p in parts if p.role == "container"), parts[0])
        fix = "set one" + _or_default(part, *CPU_AND_MEMORY)
        yield part, ("resources", "requests"), [("no cpu or memory request above 0", fix)]
    else:
        for part in parts:
            if faults := list(_uneven(part)):
                yield part, faults[0][0], [fault for _, fault in faults]


def _uneven(part: Container) -> Iterator[tuple[Path, _Fault]]:
    unset = [n for n in CPU_AND_MEMORY if not part.limits.get(n) and not part.requests.get(n)]
    for name in CPU_AND_MEMORY:
        request, limit = part.requests.get(name, 0), part.limits.get(name, 0)
        asked, allowed = format_quantity(name, request), format_quantity(name, limit)
        if request and not limit:
            yield value_path("limit", name), (f"no {name} limit", f"set it to the request, {asked}")
        elif request != limit:
            fault = f"{name} request {asked} differs from limit {allowed}"
            larger = asked if request > limit else allowed
            yield value_path("request", name), (fault, f"set both to {larger}")
    if unset:
        fix = f"set each request equal to its limit, above 0{_or_default(part, *unset)}"
        yield value_path("limit", unset[0]), (f"no {' or '.join(unset)} limit or request", fix)


def _or_default(part: Container, *resources: str) -> str:
    """A default never replaces an explicit zero, and never reaches pod-level resources."""
    explicit = any(name in part.requests or name in part.limits for name in resources)
    return "" if explicit or part.role == "pod" else ", or add a default to the policy"
