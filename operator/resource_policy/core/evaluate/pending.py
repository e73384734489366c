"""Why pods are pending, by workload."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.records import Pod, Ref, Rejection
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.scheduler.fit import Capacity, Fit, Usage, add_usage, needs_verdict
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Occupant, exclusive
from resource_policy.core.scheduler.reasons import Reason, beyond_placement, ruling_out
from resource_policy.core.scheduler.trial import Trial
from resource_policy.core.workloads.outages import device_words
from resource_policy.core.workloads.ownership import Workloads, pod_ref, top_owner

_HIDDEN = "not for lack of a resource; taints, selectors and claims can hide a shortage"


class Wait(Struct, frozen=True, kw_only=True):
    """Pods of one workload that wait for the same cause."""

    ref: Ref
    names: list[str]
    rejection: Rejection
    """Of the one that has waited longest."""
    requests: Amounts
    fit: Fit | None
    why: str


class Nodes:
    """What all of a cluster's nodes and pods say of a pending one."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._trial = layout, Trial(layout)
        self._reasons: dict[Occupant, list[Reason]] = {}
        self._pending = {one.pod.uid: one.occupant for one in layout.pending if one.pod}
        usage: Usage = {}
        per_node: Usage = {}
        for own in (layout.snapshot.every_pod or {}).values():
            for bound in own.values():
                add_usage(usage, bound)
                if bound.profile.per_node:
                    add_usage(per_node, bound)
        self._capacity = Capacity(layout.index, usage, per_node)
        self._capacity.expect(
            (
                pod.requests,
                pod.rejection.placement,
                ruling_out(self.reasons(pod), layout.index.every)[0],
                tuple(exclusive(one.occupant)),
            )
            for one in layout.pending
            if (pod := one.pod) and pod.rejection and needs_verdict(pod)
        )

    def reasons(self, pod: Pod) -> list[Reason]:
        if (occupant := self._pending.get(pod.uid)) is None:
            return []
        if occupant not in self._reasons:
            self._reasons[occupant] = list(beyond_placement(self._trial, occupant))
        return self._reasons[occupant]

    def why(self, pod: Pod, requests: Amounts, rejection: Rejection) -> tuple[Fit | None, str]:
        placement, index, reasons = rejection.placement, self._layout.index, self.reasons(pod)
        usable = self._layout.meeting(placement) & ~index.down
        left, causes, remedies = ruling_out(reasons, usable)
        capacity = self._capacity.among(ruling_out(reasons, index.every)[0])
        limits = f"the scheduler rules out {', and '.join(causes)}" if causes else ""
        if usable and not left:
            fixes = ", or ".join([*remedies, "add a node that it can use"])
            words = filter(None, (limits, capacity.obstacle(requests, placement), fixes))
            return "Unknown" if needs_verdict(pod) else None, "; ".join(words)
        if needs_verdict(pod):
            verdict = capacity.verdict(requests, placement)
            return verdict.fit, verdict.message + (
                limits and f". A new node must suit it too: {limits}"
            )
        return None, capacity.obstacle(requests, placement) or ""


def waits(pods: Mapping[str, Pod], workloads: Workloads, nodes: Nodes | None) -> Iterator[Wait]:
    alike: dict[tuple[Ref, object], list[tuple[float, str, Rejection]]] = {}
    for name, pod in pods.items():
        if rejection := pod.rejection:
            ref = top_owner(pod_ref(name, pod), workloads, pods)
            others = tuple(reason.nodes for reason in nodes.reasons(pod)) if nodes else ()
            cause = pod.resources, replace(rejection, since=0, words="", claims=()), others
            alike.setdefault((ref, cause), []).append((rejection.since, name, rejection))
    for (ref, _), group in alike.items():
        names, (_, first, rejection) = [name for _, name, _ in sorted(group)], min(group)
        requests = scheduled_requests(pods[first].resources)
        fit, why = _why(pods[first], requests, rejection, nodes)
        yield Wait(ref=ref, names=names, rejection=rejection, requests=requests, fit=fit, why=why)


def _why(
    pod: Pod, requests: Amounts, rejection: Rejection, nodes: Nodes | None
) -> tuple[Fit | None, str]:
    if words := device_words(rejection):
        return None, words
    if nodes and (found := nodes.why(pod, requests, rejection))[1]:
        return found
    if needs_verdict(pod):
        return "Unknown", "a verdict needs the right to list all nodes and pods"
    return None, f"{_HIDDEN}. The scheduler says: {rejection.words}" if rejection.words else _HIDDEN
