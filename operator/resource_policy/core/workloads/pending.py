"""Why pods are pending, by workload."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from resource_policy.core.model.records import Pod, Ref
from resource_policy.core.model.shape import scheduled_requests
from resource_policy.core.nodes.fit import Capacity, Fit, needs_verdict
from resource_policy.core.workloads.ownership import Workloads, pod_ref, top_owner


class Wait(Struct, frozen=True):
    """Pods of one workload that wait for the same cause."""

    ref: Ref
    names: list[str]
    oldest: Pod


def waits(pods: Mapping[str, Pod], workloads: Workloads) -> Iterator[Wait]:
    alike: dict[tuple[Ref, object], list[tuple[float, str]]] = {}
    for name, pod in pods.items():
        if pod.rejection:
            ref = top_owner(pod_ref(name, pod), workloads)
            cause = (pod.profile.shape, pod.rejection.insufficient, pod.rejection.placement)
            alike.setdefault((ref, cause), []).append((pod.rejection.since, name))
    for (ref, _), group in alike.items():
        names = [name for _, name in sorted(group)]
        yield Wait(ref, names, pods[names[0]])


def why_pending(pod: Pod, capacity: Capacity | None) -> tuple[Fit | None, str]:
    assert pod.rejection is not None
    rejection = pod.rejection
    if needs_verdict(pod):
        if capacity is None:
            return "Unknown", "a verdict needs the right to list all nodes and pods"
        verdict = capacity.verdict(scheduled_requests(pod.profile.shape), rejection.placement)
        return verdict.fit, verdict.message
    if rejection.insufficient:
        return None, f"no usable node has enough {' and '.join(rejection.insufficient)} free"
    return None, "not for lack of a resource; taints, selectors and claims can hide a shortage"
