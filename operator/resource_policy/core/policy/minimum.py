"""A policy's minimum class, and what keeps a pod below it."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.model import Path, format_path
from resource_policy.api.policy import QosAction, QosClass
from resource_policy.api.quantity import format_quantity
from resource_policy.api.selector import LabelSelector
from resource_policy.core.apiserver.qos import deciding, is_below, qos_class
from resource_policy.core.model.findings import Finding, value_path
from resource_policy.core.model.records import PackedLabels, unpack_labels
from resource_policy.core.model.shape import CPU_AND_MEMORY, Container, Shape


class QosRule(Struct, frozen=True):
    """A policy's minimum as it stands in one namespace at one time."""

    policy: str
    minimum: QosClass
    action: QosAction = "Audit"
    exempt: tuple[LabelSelector | None, ...] = ()
    """A selector for each exemption in force; None exempts every pod."""

    def exempts(self, labels: PackedLabels) -> bool:
        if not self.exempt:
            return False
        unpacked = unpack_labels(labels)
        return any(selector is None or selector.matches(unpacked) for selector in self.exempt)

    def judge(self, shape: Shape) -> tuple[Finding, ...]:
        return shortfall(shape, self.policy, self.minimum, self.action)


@lru_cache(maxsize=2048)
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
        for gap in gap_findings(shape, minimum)
    )


def gaps(shape: Shape, target: QosClass) -> Iterator[tuple[Container, str, str]]:
    """The part, its first field at fault, and the fix, for a pod that is below `target`."""
    for part, path, text in _gaps(shape, target):
        yield part, format_path(path), f"{part.title}: {text}"


def gap_findings(shape: Shape, target: QosClass) -> Iterator[Finding]:
    for part, path, text in _gaps(shape, target):
        detail = f"{part.title}: {text}"
        yield Finding("qos-below-minimum", "error", "", detail, part.name or None, path=path)


def _gaps(shape: Shape, target: QosClass) -> Iterator[tuple[Container, Path, str]]:
    parts = deciding(shape)
    if shape.pod_level is not None and not (parts[0].requests or parts[0].limits):
        fix = "spec.resources is empty, which hides the containers' resources; remove it"
        yield parts[0], ("resources",), fix
    elif target == "Burstable":
        part = next((p for p in parts if p.role == "container"), parts[0])
        fix = "no cpu or memory request above 0; set one" + _or_default(part, *CPU_AND_MEMORY)
        yield part, ("resources", "requests"), fix
    else:
        for part in parts:
            if faults := list(_faults(part)):
                yield part, faults[0][0], "; ".join(fix for _, fix in faults)


def _faults(part: Container) -> Iterator[tuple[Path, str]]:
    unset = [n for n in CPU_AND_MEMORY if not part.limits.get(n) and not part.requests.get(n)]
    for name in CPU_AND_MEMORY:
        request, limit = part.requests.get(name, 0), part.limits.get(name, 0)
        asked, allowed = format_quantity(name, request), format_quantity(name, limit)
        if request and not limit:
            yield value_path("limit", name), f"no {name} limit; set it to the request, {asked}"
        elif request != limit:
            larger = asked if request > limit else allowed
            yield (
                value_path("request", name),
                f"{name} request {asked} differs from limit {allowed}; set both to {larger}",
            )
    if unset:
        yield (
            value_path("limit", unset[0]),
            f"no {' or '.join(unset)} limit or request; set each request equal to its limit,"
            f" above 0{_or_default(part, *unset)}",
        )


def _or_default(part: Container, *resources: str) -> str:
    """A default never replaces an explicit zero, and never reaches pod-level resources."""
    explicit = any(name in part.requests or name in part.limits for name in resources)
    return "" if explicit or part.role == "pod" else ", or add a default to the policy"
