"""The pods that a change adds or replaces: a deploy, other sizes, or autoscalers at their most."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import zip_longest

from msgspec.structs import replace

from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.placement import CORDON, Toleration, on_node
from resource_policy.core.model.records import Workload
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.scheduler.index import members
from resource_policy.core.scheduler.occupants import Occupant, Placed, labels_in
from resource_policy.core.scheduler.orders import Move
from resource_policy.core.scheduler.trial import Closure
from resource_policy.core.simulation.fates import Fates, WorkloadId
from resource_policy.core.simulation.replacements import Replacements, refused_in_a_dry_run, unknown
from resource_policy.core.workloads.assessment import assess

MOST_PODS = 20_000
"""Of one workload. Any more than that are not placed."""


def pods_by_owner(replacements: Replacements, home: str) -> dict[WorkloadId, list[Placed]]:
    """The live ones that have a node."""
    found: dict[WorkloadId, list[Placed]] = {}
    for one in replacements.layout.by_namespace.get(home, ()):
        if one.pod and one.pod.live:
            found.setdefault(replacements.owner_of(one), []).append(one)
    return found


def is_daemon(move: Move) -> bool:
    return isinstance(move.workload, WorkloadId) and move.workload.ref.kind == "DaemonSet"


class Changed:
    def __init__(
        self,
        replacements: Replacements,
        homes: Iterable[str] = (),
        scaled: bool = False,
        only_deployed: bool = False,
    ) -> None:
        """With `scaled`, a workload that has an autoscaler gets all its replicas."""
        self._replacements = replacements
        self.moves: list[Move] = []
        self.leaving: list[Placed] = []
        self._findings: dict[WorkloadId, tuple[Finding, ...]] = {}
        pending: dict[WorkloadId, list[Placed]] = {}
        for one in replacements.layout.pending if homes else ():
            pending.setdefault(replacements.owner_of(one), []).append(one)
        for home in homes:
            namespace, running = replacements.namespace(home), pods_by_owner(replacements, home)
            for workload in (
                w for w in namespace.workloads if w.tree.deployed or not only_deployed
            ):
                owner, differs = WorkloadId(home, workload.tree.ref), self._differs(workload)
                grows = scaled and any(
                    namespace.dependents(workload, s).autoscalers for s in workload.sure
                )
                if differs or grows or workload.tree.deployed:
                    self.leaving += pending.get(owner, ())
                    self._add(namespace, workload, running.get(owner, []), differs)

    def note(self, fates: Fates) -> None:
        fates.pods.update(
            move.workload for move in self.moves if isinstance(move.workload, WorkloadId)
        )
        for owner, findings in self._findings.items():
            if any(finding.is_error for finding in findings):
                fates.lose(owner, *findings)
            else:
                fates.note(owner, "Unknown", *findings)

    def hold_up(self, stuck: Mapping[WorkloadId, tuple[Finding, ...]]) -> None:
        """For the rollouts that never get as far as their last pod."""
        self._findings = {**stuck, **self._findings}

    def under(self, closure: Closure) -> tuple[list[Move], list[Placed]]:
        """Its moves and the pods that only leave, as far as they bear on that scenario."""
        layout, moves, leaving = self._replacements.layout, [], [*self.leaving]
        for move in self.moves:
            nodes = layout.allowed(move.pod)
            if is_daemon(move) and nodes and not nodes & ~(closure.gone | closure.barred):
                leaving += filter(None, [move.old])
            elif not closure.barred or (1 << move.old.node if move.old else nodes) & closure.gone:
                moves.append(move)
        return moves, leaving

    def doubts(self) -> Iterator[tuple[WorkloadId, Finding]]:
        return ((owner, own[0]) for owner, own in self._findings.items() if not own[0].is_error)

    def _differs(self, workload: WorkloadEvaluation) -> bool:
        """In what the scheduler looks at."""
        today = (
            assess(s.pod, workload.as_read, advise=False)
            for s in workload.today.all()
            if not s.caveat
        )
        sides = today, (workload.assessment(pods.pod) for pods in workload.sure)
        old, new = ({scheduled_requests(found.stored) for found in side} for side in sides)
        if not workload.tree.deployed:
            return old != new
        asked = {self._asks(s.template) for s in (*workload.replaced, *workload.sure) if s.template}
        return old != new or len(asked) > 1

    def _asks(self, template: Workload) -> Hashable:
        state, labels = self._replacements.template(template), labels_in(template.labels)
        own = frozenset(one for one in labels.items() if not one[0].endswith("pod-template-hash"))
        return state.constraints, state.claims, state.node_name, own

    def _add(
        self,
        namespace: NamespaceEvaluation,
        workload: WorkloadEvaluation,
        olds: list[Placed],
        differs: bool,
    ) -> None:
        owner = WorkloadId(namespace.name, workload.tree.ref)
        refused = (s.pod for s in workload.sure if s.count and workload.assessment(s.pod).obstacles)
        if pod := next(refused, None):
            self._findings[owner] = assess(pod, workload.rules).obstacles
            return
        if refusals := refused_in_a_dry_run(workload):
            self._findings[owner] = refusals
            return
        ahead = verdict.ahead if (verdict := namespace.verdicts.get(owner.ref)) else ()
        if full := tuple(f for f in ahead if f.is_error and f.rule == Check.QUOTA_EXCEEDED):
            self._findings[owner] = full
        new = list(new_pods(self._replacements, namespace.name, workload, olds))
        if not differs and olds and owner.ref.kind != "DaemonSet":
            like = self._replacements.of(olds[0]).pod
            more = new[len(olds) :]
            new, olds = (
                [like] * len(more) if like and owner.ref.kind != "StatefulSet" else more,
                olds[len(new) :],
            )
        elif not differs and olds:
            return
        if why := next((pod.unmodelled for pod in new if pod.unmodelled), None):
            self._findings.setdefault(owner, (unknown(why),))
        if any(pods.count > MOST_PODS for pods in workload.sure):
            why = f"only {MOST_PODS:,} of its pods were placed"
            self._findings.setdefault(owner, (unknown(why),))
        for coming, old in zip_longest(new, olds):
            if coming:
                self.moves.append(Move(coming, old, None if coming.unmodelled else owner))
            else:
                self.leaving.append(old)


def new_pods(
    replacements: Replacements, home: str, workload: WorkloadEvaluation, olds: list[Placed]
) -> Iterator[Occupant]:
    """All that it will have."""
    layout, like = replacements.layout, olds[0] if olds else None
    for pods in workload.sure:
        stored, template = workload.assessment(pods.pod).stored, pods.template
        if template is None:  # Only its running pods say where it may go.
            yield from (
                [replace(like.occupant, requests=scheduled_requests(stored))] * pods.count
                if like
                else ()
            )
            continue
        first = replacements.new_pod(home, template, pods.pod, stored, like, template.first_ordinal)
        if template.ref.kind == "DaemonSet":
            own = first.constraints.placement
            own = replace(own, tolerations=(*own.tolerations, Toleration(CORDON.key, "Exists")))
            for node in members(layout.nodes, layout.meeting(own) & ~layout.index.down):
                asks = replace(first.constraints, placement=replace(own, terms=on_node(node.name)))
                yield replace(first, constraints=asks)
            return
        for number in range(min(pods.count, MOST_PODS)):
            ordinal = template.first_ordinal + number
            yield (
                replacements.new_pod(home, template, pods.pod, stored, like, ordinal)
                if template.claims
                else first
            )
