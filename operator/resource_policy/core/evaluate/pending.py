"""Why pods are pending, by workload."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.placement import Node
from resource_policy.core.model.records import Pod, Ref, Rejection
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.scheduler.fit import Capacity, Fit, Usage, add_usage, needs_verdict
from resource_policy.core.scheduler.index import NodeIndex
from resource_policy.core.workloads.outages import device_words
from resource_policy.core.workloads.ownership import Workloads, pod_ref, top_owner


class Wait(Struct, frozen=True, kw_only=True):
    """Pods of one workload that wait for the same cause."""

    ref: Ref
    names: list[str]
    rejection: Rejection
    """Of the one that has waited longest."""
    requests: Amounts
    fit: Fit | None
    why: str


def waits(
    pods: Mapping[str, Pod], workloads: Workloads, capacity: Capacity | None
) -> Iterator[Wait]:
    alike: dict[tuple[Ref, object], list[tuple[float, str, Rejection]]] = {}
    for name, pod in pods.items():
        if rejection := pod.rejection:
            ref = top_owner(pod_ref(name, pod), workloads, pods)
            cause = (pod.resources, replace(rejection, since=0, words="", claims=()))
            alike.setdefault((ref, cause), []).append((rejection.since, name, rejection))
    for (ref, _), group in alike.items():
        names, (_, first, rejection) = [name for _, name, _ in sorted(group)], min(group)
        requests = scheduled_requests(pods[first].resources)
        fit, why = _why(pods[first], requests, rejection, capacity)
        yield Wait(ref=ref, names=names, rejection=rejection, requests=requests, fit=fit, why=why)


def _why(
    pod: Pod, requests: Amounts, rejection: Rejection, capacity: Capacity | None
) -> tuple[Fit | None, str]:
    placement = rejection.placement
    if words := device_words(rejection):
        return None, words
    if needs_verdict(pod):
        if capacity is None:
            return "Unknown", "a verdict needs the right to list all nodes and pods"
        verdict = capacity.verdict(requests, placement)
        return verdict.fit, verdict.message
    if capacity and (obstacle := capacity.obstacle(requests, placement)):
        return None, obstacle
    hidden = "not for lack of a resource; taints, selectors and claims can hide a shortage"
    return None, f"{hidden}. The scheduler says: {rejection.words}" if rejection.words else hidden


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
