"""A namespace's workload trees in a Snapshot, as they would run."""

import math
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from resource_policy.core.kubelet.evictions import eviction_cause
from resource_policy.core.model.details import NO_DETAIL, Detail, default_class
from resource_policy.core.model.next_pods import NO_DEPLOY, DeployedWorkload, NextPod
from resource_policy.core.model.quotas import Autoscaler, by_target, scaled
from resource_policy.core.model.records import Eviction, Pod, Ref, Workload
from resource_policy.core.model.resources import with_default_class
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.model.vertical import VerticalAutoscaler
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.ownership import (
    Workloads,
    WorkloadTree,
    pod_ref,
    top_owner,
    trees,
)


class Trees:
    def __init__(self, snapshot: Snapshot, namespace: str) -> None:
        self._snapshot, self._namespace = snapshot, namespace
        self._default_class = default_class(snapshot.priority_classes.values())
        self._autoscalers = by_target(snapshot.autoscalers.get(namespace, {}).values())
        self.vertical = _in_force(snapshot, namespace)

    def all(self) -> list[WorkloadTree]:
        """Those that a deploy brings come last."""
        snapshot, name = self._snapshot, self._namespace
        workloads = snapshot.workloads.get(name, {})
        if self._default_class or self._autoscalers:
            workloads = {uid: self.as_run(workload) for uid, workload in workloads.items()}
        pods, failures = snapshot.pods.get(name, {}), snapshot.failures.get(name, {})
        found = sorted(
            trees(pods, workloads, failures.values()), key=lambda t: (t.ref.kind, t.ref.name)
        )
        if deploy := snapshot.deploys.get(name):
            found += _unmatched(found, deploy.workloads)
        if evictions := snapshot.evictions.get(name):
            _add_evictions(found, evictions.values(), pods, workloads, snapshot.details)
        for tree in found:
            tree.evidence, tree.vertical = snapshot.evidence, self.vertical
        return found

    def as_run(self, workload: Workload) -> Workload:
        """With the default class, and the replicas that its autoscalers allow."""
        return replace(
            workload,
            resources=with_default_class(workload.resources, self._default_class),
            replicas=scaled(workload.replicas, self._autoscalers_of(workload.ref)),
        )

    def as_read(self, ref: Ref, pod: NextPod) -> NextPod:
        """Under the VerticalPodAutoscaler that its workload had before the change."""
        before = self._snapshot.as_read
        if not before or not self._snapshot.deploys.get(self._namespace, NO_DEPLOY).vertical:
            return pod
        key = (pod.vertical.kind, pod.vertical.target) if pod.vertical else (ref.kind, ref.name)
        return replace(pod, vertical=(_in_force(before, self._namespace) or {}).get(key))

    def dependents(self, ref: Ref) -> Dependents:
        return Dependents(self._snapshot.details.get(ref.uid, NO_DETAIL), self._autoscalers_of(ref))

    def _autoscalers_of(self, ref: Ref) -> tuple[Autoscaler, ...]:
        return self._autoscalers.get((ref.kind, ref.name), ())


def _in_force(
    snapshot: Snapshot, namespace: str
) -> dict[tuple[str, str], VerticalAutoscaler] | None:
    if snapshot.vertical is None:
        return None
    own = sorted(snapshot.vertical.get(namespace, {}).items())
    return {(found.kind, found.target): found for _, found in own if found.in_force}


def _add_evictions(
    found: list[WorkloadTree],
    evictions: Iterable[Eviction],
    pods: Mapping[str, Pod],
    workloads: Workloads,
    details: Mapping[str, Detail],
) -> None:
    """StatefulSets and DaemonSets delete an evicted pod, so its successor stands in for it."""
    present, by_uid = {pod.uid for pod in pods.values()}, {tree.ref.uid: tree for tree in found}
    successors = {
        (owner.name, owner.kind): pod
        for _, pod in sorted(pods.items())
        if pod.live and (owner := pod.profile.owner) and owner.kind in ("StatefulSet", "DaemonSet")
    }
    for eviction in (one for one in evictions if one.pod.uid not in present):
        stem, _, suffix = eviction.pod.name.rpartition("-")
        ordinal = suffix.isdecimal() and (stem, "StatefulSet") in successors
        pod = successors.get((stem, "StatefulSet" if ordinal else "DaemonSet"))
        if pod and not _volume_grew(eviction, details.get(pod_ref("", pod).uid, NO_DETAIL)):
            tree = by_uid[top_owner(pod_ref("", pod), workloads, pods).uid]
            ended = Pod(
                uid=eviction.pod.uid, profile=pod.profile, live=False, symptoms=(eviction.symptom,)
            )
            tree.ailing[f"{eviction.pod.name} ({eviction.pod.uid:.8})"] = ended


def _volume_grew(eviction: Eviction, now: Detail) -> bool:
    cause = eviction_cause(eviction.symptom.words)
    sizes = (volume.size_limit for volume in now.empty_dirs if volume.name == cause.name)
    return cause.limit_of == "volume" and (next(sizes, None) or math.inf) > (cause.limit or 0)


def _unmatched(
    live: list[WorkloadTree], deployed: Iterable[DeployedWorkload]
) -> list[WorkloadTree]:
    """Gives each live tree what replaces it, and returns the new ones. Of two, the later counts."""
    waiting = {_identity(found.template.ref): found for found in deployed}
    for tree in live:
        tree.deployed = waiting.pop(_identity(tree.ref), None)
    installed = {found.chart for tree in live if (found := tree.deployed) and not found.hook}
    return [
        WorkloadTree(found.template.ref, deployed=found)
        for found in waiting.values()
        if not (found.hook and found.hook.moments == {"install"} and found.chart in installed)
    ]


def _identity(ref: Ref) -> tuple[str, ...]:
    """Objects with a generated name are all different."""
    group = ref.api_version.rpartition("/")[0]
    return group, ref.kind, ref.uid if ref.name.endswith("-") else ref.name
