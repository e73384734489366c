"""Why pods are pending, by workload."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.model.placement import Node
from resource_policy.core.model.records import Pod, Ref
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.scheduler.fit import Capacity, Fit, Usage, add_usage, needs_verdict
from resource_policy.core.scheduler.index import NodeIndex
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
            ref = top_owner(pod_ref(name, pod), workloads, pods)
            cause = (pod.profile.resources, replace(pod.rejection, since=0))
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
        verdict = capacity.verdict(scheduled_requests(pod.profile.resources), rejection.placement)
        return verdict.fit, verdict.message
    needs = scheduled_requests(pod.profile.resources)
    if capacity and (obstacle := capacity.obstacle(needs, rejection.placement)):
        return None, obstacle
    return None, "not for lack of a resource; taints, selectors and claims can hide a shortage"


def capacity_of(nodes: Iterable[Node], pods: Iterable[Pod]) -> Capacity:
    """For all of a cluster's nodes and pods."""
    usage: Usage = {}
    per_node: Usage = {}
    waiting = []
    for pod in pods:
        add_usage(usage, pod)
        if pod.profile.per_node:
            add_usage(per_node, pod)
        if pod.rejection and needs_verdict(pod):
            waiting.append((pod.requests, pod.rejection.placement))
    capacity = Capacity(NodeIndex(nodes), usage, per_node)
    capacity.expect(waiting)
    return capacity
