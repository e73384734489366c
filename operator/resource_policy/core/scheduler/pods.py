"""Reading the scheduler's PodScheduled condition, whose text alone names the resource."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.resources import Container, PodResources, scheduled_requests

# A whole resource name: "cpu.example.com/shares" is not cpu, and a full stop is no part of it.
_INSUFFICIENT = re.compile(r"\bInsufficient ([A-Za-z0-9](?:[-\w./]{0,315}[A-Za-z0-9])?)", re.ASCII)


def is_rejection(status: str, reason: str) -> bool:
    """Gated pods, and errors of the scheduler itself, have other reasons."""
    return status == "False" and reason == "Unschedulable"


def verdict_in(message: str) -> str:
    """What follows "preemption:" is about nodes with their victims removed, not about the pod."""
    return (
        message.partition("preemption:")[0]
        .rstrip(" ,")
        .removesuffix("no new claims to deallocate")
        .rstrip()
    )


def insufficient_resources(verdict: str) -> tuple[str, ...]:
    return tuple(sorted(set(_INSUFFICIENT.findall(verdict))))


def lacks_pod_slots(verdict: str) -> bool:
    return "Too many pods" in verdict


def lacks_devices(verdict: str) -> bool:
    return "cannot allocate all claims" in verdict


def held_requests(
    resources: PodResources, reported: Mapping[str, Iterable[Amounts]], infeasible: bool
) -> Amounts:
    """During a resize, each container counts as the largest of what it asks for and has.

    `reported` is what the kubelet has allocated and applied, by container.
    """

    def counted(container: Container) -> Container:
        if container.name not in reported or container.role == "init container":
            return container
        options = [*reported[container.name], *([] if infeasible else [container.requests])]
        largest = {
            name: max(o.get(name, 0) for o in options) for found in options for name in found
        }
        return replace(container, requests=Amounts(largest))

    return scheduled_requests(
        replace(resources, containers=tuple(map(counted, resources.containers)))
    )
