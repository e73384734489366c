"""A namespace's workload trees in a Snapshot, as they would run."""

from collections.abc import Iterable

from msgspec.structs import replace

from resource_policy.core.model.details import NO_DETAIL, default_class
from resource_policy.core.model.next_pods import DeployedWorkload
from resource_policy.core.model.quotas import Autoscaler, by_target, scaled
from resource_policy.core.model.records import Ref, Workload
from resource_policy.core.model.resources import with_default_class
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.ownership import WorkloadTree, trees


class Trees:
    def __init__(self, snapshot: Snapshot, namespace: str) -> None:
        self._snapshot, self._namespace = snapshot, namespace
        self._default_class = default_class(snapshot.priority_classes.values())
        self._autoscalers = by_target(snapshot.autoscalers.get(namespace, {}).values())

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
        for tree in found:
            tree.evidence = snapshot.evidence
        return found

    def as_run(self, workload: Workload) -> Workload:
        """With the default class, and the replicas that its autoscalers allow."""
        return replace(
            workload,
            resources=with_default_class(workload.resources, self._default_class),
            replicas=scaled(workload.replicas, self._autoscalers_of(workload.ref)),
        )

    def dependents(self, ref: Ref) -> Dependents:
        return Dependents(self._snapshot.details.get(ref.uid, NO_DETAIL), self._autoscalers_of(ref))

    def _autoscalers_of(self, ref: Ref) -> tuple[Autoscaler, ...]:
        return self._autoscalers.get((ref.kind, ref.name), ())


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
