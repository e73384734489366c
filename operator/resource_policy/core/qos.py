"""A pod's QoS class, and what keeps it below a minimum.

The class always comes from the spec: `status.qosClass` is stored unchecked when submitted.
"""

from collections.abc import Iterator
from functools import lru_cache

from resource_policy.api.policy import QOS_CLASSES, QosClass
from resource_policy.api.quantity import format_quantity
from resource_policy.core.findings import Finding
from resource_policy.core.shape import CPU_AND_MEMORY, Container, Shape


def deciding(shape: Shape) -> tuple[Container, ...]:
    """The parts that decide the class. Pod-level resources replace the containers, even empty."""
    return shape.containers if shape.pod_level is None else (shape.pod_level,)


@lru_cache(maxsize=4096)
def qos_class(shape: Shape) -> QosClass:
    # Zero counts as unset.
    pairs = [
        (part.requests.get(name, 0), part.limits.get(name, 0))
        for part in deciding(shape)
        for name in CPU_AND_MEMORY
    ]
    if not any(request > 0 or limit > 0 for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(request == limit > 0 for request, limit in pairs) else "Burstable"


def is_below(found: QosClass, minimum: QosClass) -> bool:
    return QOS_CLASSES.index(found) < QOS_CLASSES.index(minimum)


@lru_cache(maxsize=2048)
def shortfall(shape: Shape, policy: str, minimum: QosClass) -> tuple[Finding, ...]:
    """One finding for each container that keeps the pod below a policy's minimum."""
    found = qos_class(shape)
    if not is_below(found, minimum):
        return ()
    headline = f'is {found}; policy "{policy}" requires {minimum}'
    return tuple(
        Finding("qos-below-minimum", "error", headline, detail, part.name or None, field, policy)
        for part, field, detail in gaps(shape, minimum)
    )


def gaps(shape: Shape, target: QosClass) -> Iterator[tuple[Container, str, str]]:
    """The part, its first field at fault, and the fix, for a pod that is below `target`."""
    parts = deciding(shape)
    if shape.pod_level is not None and not (parts[0].requests or parts[0].limits):
        fix = "spec.resources is empty, which hides the containers' resources; remove it"
        yield parts[0], "resources", f"{parts[0].title}: {fix}"
    elif target == "Burstable":
        part = next((p for p in parts if p.role == "container"), parts[0])
        fix = "no cpu or memory request above 0; set one" + _or_default(part, *CPU_AND_MEMORY)
        yield part, "resources.requests", f"{part.title}: {fix}"
    else:
        for part in parts:
            if faults := list(_faults(part)):
                yield part, faults[0][0], f"{part.title}: {'; '.join(fix for _, fix in faults)}"


def _faults(part: Container) -> Iterator[tuple[str, str]]:
    unset = [n for n in CPU_AND_MEMORY if not part.limits.get(n) and not part.requests.get(n)]
    for name in CPU_AND_MEMORY:
        request, limit = part.requests.get(name, 0), part.limits.get(name, 0)
        asked, allowed = format_quantity(name, request), format_quantity(name, limit)
        if request and not limit:
            yield f"resources.limits.{name}", f"no {name} limit; set it to the request, {asked}"
        elif request != limit:
            larger = asked if request > limit else allowed
            yield (
                f"resources.requests.{name}",
                f"{name} request {asked} differs from limit {allowed}; set both to {larger}",
            )
    if unset:
        yield (
            f"resources.limits.{unset[0]}",
            f"no {' or '.join(unset)} limit or request; set each request equal to its limit,"
            f" above 0{_or_default(part, *unset)}",
        )


def _or_default(part: Container, *resources: str) -> str:
    """A default never replaces an explicit zero, and never reaches pod-level resources."""
    explicit = any(name in part.requests or name in part.limits for name in resources)
    return "" if explicit or part.role == "pod" else ", or add a default to the policy"
