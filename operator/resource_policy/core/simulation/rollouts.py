"""For `plan` and `report`: whether a workload's next pod has a node, with today's nodes."""

from collections.abc import Iterable, Mapping
from itertools import islice

from msgspec.structs import replace

from resource_policy.core.evaluate.evaluation import Evaluation
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.quotas.rollouts import resolved
from resource_policy.core.scheduler.occupants import Occupant, Placed
from resource_policy.core.scheduler.orders import Move, preemption
from resource_policy.core.scheduler.reasons import why_no_node
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.changed import Changed, new_pods, pods_by_owner
from resource_policy.core.simulation.fates import Fates, WorkloadId
from resource_policy.core.simulation.placing import Placing, Upheaval, owner_of
from resource_policy.core.simulation.replacements import Replacements

Findings = Mapping[WorkloadId, tuple[Finding, ...]]
_MOST_NODES = 50
"""Of a DaemonSet, on which its rollout is tried."""


class NextPods:
    def __init__(self, evaluation: Evaluation) -> None:
        """The Snapshot must have all nodes and pods."""
        assert evaluation.layout is not None
        self._replacements, self._layout = (
            Replacements(evaluation, evaluation.layout),
            evaluation.layout,
        )
        self._today = Trial(self._layout)

    def of_running(self, namespace: NamespaceEvaluation) -> Findings:
        """For the workloads that have pods on nodes."""
        self._replacements.use(namespace)
        running, found = pods_by_owner(self._replacements, namespace.name), {}
        for workload in namespace.workloads:
            if olds := running.get(owner := WorkloadId(namespace.name, workload.tree.ref)):
                found[owner] = self._hedged(
                    self._stuck(namespace.name, workload, olds) or self._homeless(olds)
                )
        self._replacements.forget(namespace.name)
        return {owner: own for owner, own in found.items() if own}

    def of_deploy(self, homes: Iterable[str]) -> Findings:
        """For the workloads in the files, and for those that they would preempt."""
        replacements, fates, homes = self._replacements, Fates(), list(homes)
        changed = Changed(replacements, homes, only_deployed=True)
        upheaval = Upheaval(closure=Closure(), moves=changed.moves, leaving=changed.leaving)
        Placing(self._layout, upheaval, replacements).judge(fates)
        for owner, doubt in changed.doubts():
            fates.note(owner, "Unknown", doubt)
        found = {owner: fates.findings(owner) for owner in fates.troubled}
        for home in homes:
            running = pods_by_owner(replacements, home)
            for workload in replacements.namespace(home).workloads:
                if (
                    workload.tree.deployed
                    and (owner := WorkloadId(home, workload.tree.ref)) not in found
                ):
                    olds = running.get(owner)
                    found[owner] = (
                        self._stuck(home, workload, olds)
                        if olds
                        else self._stuck_once_it_runs(owner, workload)
                    )
        return {owner: self._hedged(own) for owner, own in found.items() if own}

    def of_rollouts(self, moves: Iterable[Move]) -> Findings:
        """For the workloads whose running pods these replace."""
        rolled, found = {owner_of(move) for move in moves if move.old and move.workload}, {}
        for home in sorted({owner.namespace for owner in rolled}):
            running = pods_by_owner(self._replacements, home)
            for workload in self._replacements.namespace(home).workloads:
                if (owner := WorkloadId(home, workload.tree.ref)) in rolled:
                    found[owner] = self._hedged(self._stuck(home, workload, running[owner]))
        return {owner: own for owner, own in found.items() if own}

    def _waiting_pods(
        self, home: str, workload: WorkloadEvaluation, olds: list[Placed]
    ) -> list[Occupant]:
        """Those of a rollout that must add a pod before it may remove one."""
        pods = workload.sure[0] if workload.sure else None
        template = pods and pods.template
        if not (pods and template and template.rolling and workload.assessment(pods.pod).admitted):
            return []
        replicas = sum(one.count for one in workload.sure)
        # With more pods than replicas, a rollout is under way, and has its first new one.
        if not replicas or resolved(template, replicas)[1] or len(olds) > replicas:
            return []
        every = new_pods(self._replacements, home, workload, olds)
        count = _MOST_NODES if template.ref.kind == "DaemonSet" else 1
        return [pod for pod in islice(every, count) if not pod.unmodelled]

    def _stuck(
        self, home: str, workload: WorkloadEvaluation, olds: list[Placed]
    ) -> tuple[Finding, ...]:
        for pod in self._waiting_pods(home, workload, olds):
            if not self._has_a_node(self._today, pod) and self._has_a_node(
                self._without(olds), pod
            ):
                return (_waits(workload, self._today, pod),)
        return ()

    def _stuck_once_it_runs(
        self, owner: WorkloadId, workload: WorkloadEvaluation
    ) -> tuple[Finding, ...]:
        for pod in self._waiting_pods(owner.namespace, workload, [])[:1]:
            count = 1 if owner.ref.kind == "DaemonSet" else sum(one.count for one in workload.sure)
            by_hash = any(
                term.same for term in (*pod.constraints.anti_affinity, *pod.constraints.spread)
            )
            moves = [Move(pod, None, owner) for _ in range(count + 1)]
            placing = Placing(
                self._layout, Upheaval(closure=Closure(), moves=moves), self._replacements
            )
            if placing.shortfalls and not by_hash:
                placer, _ = next(placing.tries())
                return (
                    _waits(workload, placer.trial, pod).as_warning(
                        "would not finish a later rollout"
                    ),
                )
        return ()

    def _homeless(self, olds: list[Placed]) -> tuple[Finding, ...]:
        """Even in the place of all its pods."""
        first = olds[0]
        if (
            not first.pod
            or first.pod.profile.per_node
            or not (found := self._replacements.of(first)).pod
        ):
            return ()
        if found.findings or self._has_a_node(self._today, found.pod):
            return ()
        if self._has_a_node(trial := self._without(olds), found.pod):
            return ()
        return (
            Finding.of(
                Check.NO_NODE_FITS,
                "would find no node for its next pod",
                why_no_node(trial, found.pod),
            ),
        )

    def _without(self, olds: list[Placed]) -> Trial:
        return Upheaval(closure=Closure(), moves=(), leaving=olds).trial(self._layout)

    def _has_a_node(self, trial: Trial, pod: Occupant) -> bool:
        return bool(trial.candidates(pod) or preemption(trial, pod))

    def _hedged(self, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        """Where nodes come on demand, even of a kind that none is today, no wait is sure."""
        if not (autoscaler := self._layout.snapshot.scheduling.node_autoscaler):
            return findings
        note = f". That is with today's nodes, and {autoscaler} may add one"
        return tuple(
            replace(f.as_warning(), detail=f.detail + note) if f.is_error else f for f in findings
        )


def _waits(workload: WorkloadEvaluation, trial: Trial, pod: Occupant) -> Finding:
    daemon = workload.tree.ref.kind == "DaemonSet"
    fix = (
        "set maxSurge: 0 and maxUnavailable: 1"
        if daemon
        else "set maxUnavailable: 1, or strategy.type: Recreate"
    )
    stuck = any(one.rejection for one in workload.tree.ailing.values())
    detail = (
        "a new pod must be ready before an old one may go, and only an old one's place would do;"
        f" {fix}. As it is, {why_no_node(trial, pod)}"
    )
    headline = (
        "has a rollout that waits for its own old pod"
        if stuck
        else "would not finish a rollout, which would wait for its own old pod"
    )
    return Finding.of(Check.ROLLOUT_WAITS_FOR_ITSELF, headline, detail)
