"""The fewest values to set for a pod to reach a class."""

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.policy import QosClass
from resource_policy.api.quantity import Amounts
from resource_policy.core.apiserver.qos import deciding, is_below, qos_class
from resource_policy.core.model.shape import CPU_AND_MEMORY, Container, Shape
from resource_policy.core.policy.minimum import gaps


class Edit(Struct, frozen=True):
    part: Container
    side: str
    """Either "requests" or "limits"."""
    resource: str
    amount: int | None
    """None where only the pod's owner can know how much it needs."""


def smallest_change(shape: Shape, target: QosClass) -> list[Edit]:
    if not is_below(qos_class(shape), target):
        return []
    if target == "Burstable":
        part, _, _ = next(gaps(shape, target))
        return [Edit(part, "limits" if "memory" in part.limits else "requests", "memory", None)]
    edits = []
    for part in deciding(shape):
        for name in CPU_AND_MEMORY:
            request, limit = part.requests.get(name), part.limits.get(name)
            amount = max(limit or 0, request or 0) or None
            if not limit or limit != amount:
                edits.append(Edit(part, "limits", name, amount))
            # A missing request copies the limit, but an explicit one has to be changed.
            if request is not None and request != amount:
                edits.append(Edit(part, "requests", name, amount))
    return edits


def edited(shape: Shape, edits: list[Edit]) -> Shape | None:
    """The pod with the edits made, or None if some amount is still open."""
    if any(edit.amount is None for edit in edits):
        return None

    def apply(part: Container) -> Container:
        for edit in edits:
            if edit.part.name == part.name:
                amounts = Amounts(getattr(part, edit.side) | {edit.resource: edit.amount})
                part = replace(part, **{edit.side: amounts})
        return part

    pod_level = shape.pod_level and apply(shape.pod_level)
    return replace(shape, containers=tuple(map(apply, shape.containers)), pod_level=pod_level)
