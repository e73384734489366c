"""What a pod's resources mean on a node that runs short."""

from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.resources import Container, PodResources, aggregate, requests_of

_PROTECTED = -997
CRITICAL_PRIORITY = 2_000_000_000


def oom_score_adj(
    resources: PodResources,
    container: Container,
    node_memory: int | None,
    node_critical: bool = False,
) -> int | None:
    """The kubelet's adjustment; the highest is killed first. None if it needs the node's size."""
    found = qos_class(resources)
    if node_critical or found == "Guaranteed":
        return _PROTECTED
    if found == "BestEffort":
        return 1000
    if not node_memory:
        return None
    request = container.requests.get("memory", 0)
    if container.role == "sidecar":
        # A sidecar is not to be killed before the containers that it serves.
        main = (c.requests.get("memory", 0) for c in resources.containers if c.role == "container")
        request = max(request, min(main, default=0))
    if resources.pod_level and "memory" in resources.pod_level.requests:
        spare = resources.pod_level.requests["memory"] - aggregate(resources, requests_of).get(
            "memory", 0
        )
        request += spare // len(resources.containers)
    return max(1000 + _PROTECTED, min(999, 1000 - 1000 * request // node_memory))


def throttling(resources: PodResources) -> str:
    parts = [c for c in resources.containers if c.role != "init container"]
    parts += filter(None, [resources.pod_level])
    capped = [
        f"{part.title} at {format_quantity('cpu', part.limits['cpu'])}"
        for part in parts
        if part.limits.get("cpu")
    ]
    if not capped:
        return "never throttled, as it has no CPU limit; busy CPUs are shared out by request"
    return f"throttled at the limit, even on an idle node: {', '.join(capped)}"


def eviction(resources: PodResources, critical: bool = False) -> str:
    """The kubelet ranks by usage above request, then by priority, and not by class."""
    if critical:
        return "never evicted by the kubelet, as it is a critical or a static pod"
    own = resources.pod_level.requests if resources.pod_level else {}
    request = own.get("memory", aggregate(resources, requests_of).get("memory", 0))
    if qos_class(resources) == "Guaranteed":
        return "among the last evicted, as it can't use more memory than it requests"
    if not request:
        return "among the first evicted, as all its memory is above its request of 0"
    return (
        f"among the first evicted while it uses more than its request of"
        f" {format_quantity('memory', request)}, and among the last otherwise;"
        " within each group, lower priority goes first"
    )
