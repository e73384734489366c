"""The pod that would be made for one that goes: from its owner's template, through admission."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.api.resource_names import is_extended
from resource_policy.core.evaluate.evaluation import Evaluation
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import default_class
from resource_policy.core.model.findings import Finding, not_checked
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.placement import ANY_TAINT, Toleration, on_node
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import Pod, Workload, is_custom
from resource_policy.core.model.resources import PodResources, scheduled_requests
from resource_policy.core.model.scheduling import UNREADABLE, PodConstraints, TemplateState
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Occupant, Placed
from resource_policy.core.scheduler.orders import Move
from resource_policy.core.simulation.fates import WorkloadId
from resource_policy.core.workloads.assessment import assess
from resource_policy.core.workloads.ownership import pod_ref, top_owner
from resource_policy.core.workloads.pod_sets import resubmitted
from resource_policy.core.workloads.server_words import (
    dry_run_refusals,
    foreign_refusal,
    open_complaints,
)

MORE_RETRIES = "raise backoffLimit, and have later Jobs ignore DisruptionTarget in podFailurePolicy"
_OPEN_NAMESPACES = 64
_NO_TEMPLATE = TemplateState(constraints=UNREADABLE)


class Replacement(Struct, frozen=True, kw_only=True):
    owner: WorkloadId
    pod: Occupant | None = None
    """None if there will be none."""
    stored: PodResources | None = None
    findings: tuple[Finding, ...] = ()
    """Why there will be none, or why that is unknown. With neither, none is wanted."""
    member: Workload | None = None
    """Its controller, if that can be read."""


def not_replaced(subject: str, detail: str) -> Finding:
    return Finding.of(Check.NOT_REPLACED, "would not get its pod back", detail, subject=subject)


def unknown(why: str) -> Finding:
    return not_checked("placement", "may or may not come back", why)


def refused_in_a_dry_run(workload: WorkloadEvaluation) -> tuple[Finding, ...]:
    """By something other than the rules that are modelled."""
    if not workload.tree.evidence.refused:
        return ()
    found = dry_run_refusals(
        workload.tree, workload.templates, (workload.as_read, workload.rules), ()
    )
    return tuple(one for one in found if one.is_error and one.rule == Check.REFUSED_BY_SERVER)


def ordinal_of(name: str) -> int:
    return int(number) if (number := name.rpartition("-")[2]).isdecimal() else 0


class Replacements:
    def __init__(self, evaluation: Evaluation, layout: Layout) -> None:
        self.evaluation, self.layout, self.snapshot = evaluation, layout, evaluation.snapshot
        self._namespaces: dict[str, tuple[NamespaceEvaluation, dict[str, WorkloadEvaluation]]] = {}
        self._quotas: dict[str, Sequence[Quota]] = {}
        self._known: dict[tuple[int, str], Replacement] = {}
        self._unready: dict[str, str] = {}

    def namespace(self, name: str) -> NamespaceEvaluation:
        if name not in self._namespaces:
            self.use(self.evaluation.of(name))
        return self._namespaces[name][0]

    def quotas(self, name: str) -> Sequence[Quota]:
        return self._quotas[name] if name in self._quotas else self.namespace(name).rules.quotas

    def use(self, found: NamespaceEvaluation) -> None:
        if len(self._namespaces) >= _OPEN_NAMESPACES:
            del self._namespaces[next(iter(self._namespaces))]
        self._quotas[found.name] = found.rules.quotas
        self._namespaces[found.name] = found, {w.tree.ref.uid: w for w in found.workloads}

    def forget(self, name: str) -> None:
        """For a caller that goes through the namespaces one by one."""
        self._namespaces.pop(name, None)
        self._known.clear()
        self._unready.clear()

    def owner_of(self, placed: Placed) -> WorkloadId:
        assert placed.pod is not None
        home, ref = placed.occupant.namespace, pod_ref(placed.name, placed.pod)
        pods = self.snapshot.pods.get(home, {})
        return WorkloadId(home, top_owner(ref, self.snapshot.workloads.get(home, {}), pods))

    def template(self, member: Workload) -> TemplateState:
        return self.snapshot.template_states.get(member.ref.uid, _NO_TEMPLATE)

    def of(self, placed: Placed) -> Replacement:
        assert placed.pod is not None
        owner = placed.pod.profile.owner
        key = id(placed.occupant), "" if owner and owner.kind != "StatefulSet" else placed.name
        if key not in self._known:
            self._known[key] = self._made(placed, placed.pod)
        return self._known[key]

    def admit_all(self, home: str) -> None:
        """Ahead of many scenarios, each of which would come back to this namespace."""
        for one in self.layout.by_namespace.get(home, ()):
            if one.pod and one.pod.live and not one.pod.profile.per_node:
                self.of(one)

    def successor(self, victim: Placed) -> Move | None:
        """For one that is preempted."""
        if victim.pod is None or victim.pod.profile.per_node or not victim.pod.live:
            return None
        found = self.of(victim)
        return (
            Move(found.pod, None, found.owner) if found.pod and not self.held_up(victim) else None
        )

    def why_lost(self, victim: Placed) -> tuple[Finding, ...]:
        found = self.of(victim)
        return (stop,) if found.pod and (stop := self.held_up(victim)) else found.findings

    def new_pod(
        self,
        home: str,
        template: Workload,
        pod: NextPod,
        stored: PodResources,
        like: Placed | None,
        ordinal: int = 0,
    ) -> Occupant:
        """From a template, with what admission added to a running pod that is `like` it."""
        state, storage = self.template(template), self.snapshot.scheduling.storage
        requests = scheduled_requests(stored)
        asks = self._admitted(state, like.occupant.constraints if like else None)
        asks = self._tolerating_devices(asks, requests, like.occupant if like else None)
        own = {f"{c.name}-{template.ref.name}-{ordinal}": c for c in template.claims}
        coming = {**self.namespace(home).new_claims, **own}
        present = storage.claims.get(home, {}) if storage else {}
        new = {
            name: coming[name]
            for name in (*state.claims, *own)
            if name in coming and name not in present
        }
        asks = (
            replace(
                asks,
                new_volumes=(*asks.new_volumes, *(claim.storage_class for claim in new.values())),
            )
            if new
            else asks
        )
        claims = [name for name in (*state.claims, *own) if name not in new]
        return self.layout.occupant(
            home, pod.labels, requests, _bound(asks, state.node_name), claims
        )

    def _admitted(self, template: TemplateState, running: PodConstraints | None) -> PodConstraints:
        asks, classes = template.constraints, self.snapshot.priority_classes
        placement, name = asks.placement, asks.priority_class or default_class(classes.values())
        if asks.runtime_class and running and asks.runtime_class == running.runtime_class:
            added, selector = running.placement.tolerations, running.placement.node_selector
            placement = replace(
                placement,
                tolerations=tuple(dict.fromkeys((*placement.tolerations, *added))),
                node_selector=tuple((dict(selector) | dict(placement.node_selector)).items()),
            )
        elif asks.runtime_class:
            asks = replace(
                asks, unmodelled="its RuntimeClass may choose its nodes, and no pod shows how"
            )
        if running and running.priority_class == name:
            asks = replace(asks, priority=running.priority, preempts=running.preempts)
        elif name in classes:
            asks = replace(asks, priority=classes[name].value, preempts=classes[name].preempts)
        return replace(asks, placement=placement)

    def _tolerating_devices(
        self, asks: PodConstraints, requests: Amounts, running: Occupant | None
    ) -> PodConstraints:
        """Most clouds give a pod a toleration for the taint of each device that it requests."""
        for device in filter(is_extended, requests):
            own, added = asks.placement, Toleration(device, "Exists", effect="NoSchedule")
            placement = replace(own, tolerations=(*own.tolerations, added))
            if self.layout.meeting(placement) == self.layout.meeting(own):
                continue
            if not running or device not in running.requests:
                why = f"it doesn't tolerate the taint {device}, unless admission adds that"
                asks = replace(asks, unmodelled=asks.unmodelled or why)
            elif added in running.constraints.placement.tolerations:
                asks = replace(asks, placement=placement)
        return asks

    def _made(self, placed: Placed, old: Pod) -> Replacement:
        owner, parent = self.owner_of(placed), old.profile.owner
        if parent is None:
            return Replacement(
                owner=owner,
                findings=(
                    not_replaced(
                        "bare",
                        "it has no controller, so nothing makes it again; put it under a"
                        " Deployment or a Job",
                    ),
                ),
            )
        if owner.namespace not in self.snapshot.namespaces:
            return Replacement(
                owner=owner, pod=placed.occupant, findings=(unknown("its namespace was not read"),)
            )
        namespace, workloads = self.namespace(owner.namespace), self._namespaces[owner.namespace][1]
        member = self.snapshot.workloads.get(owner.namespace, {}).get(parent.uid)
        workload = workloads.get(owner.ref.uid)
        if member and (member.finished or not member.replicas):
            return Replacement(owner=owner)
        template = self.template(member) if member else _NO_TEMPLATE
        held_back = member and member.mixed and ordinal_of(placed.name) < template.partition
        pod = (
            workload.today.next_pods_of(member)[0]
            if workload and member and not held_back
            else resubmitted(old.profile)
        )
        found = workload.assessment(pod) if workload else assess(pod, namespace.rules, advise=False)
        if refusals := (
            *(assess(pod, namespace.rules).obstacles if found.obstacles else ()),
            *self._refusals(placed, workload),
        ):
            return Replacement(owner=owner, findings=refusals, member=member)
        # Elsewhere a template doesn't change under its pods, which show what admission adds.
        edited = member and (
            member.mixed
            or (not member.owner and member.ref.kind in ("ReplicaSet", "ReplicationController"))
        )
        if member and edited and not held_back:
            new = self.new_pod(
                owner.namespace, member, pod, found.stored, placed, ordinal_of(placed.name)
            )
        else:
            new = self._like(
                placed,
                old,
                scheduled_requests(found.stored),
                template if member else TemplateState(),
            )
        doubts = [new.unmodelled] if new.unmodelled else []
        if member is None:
            doubts.append(
                f"its owner, of kind {parent.kind},"
                f" {'is a custom one' if is_custom(parent) else 'was not found'}, so nothing says"
                " what it makes"
            )
        return Replacement(
            owner=owner,
            pod=new,
            stored=found.stored,
            findings=(unknown("; ".join(doubts)),) if doubts else (),
            member=member,
        )

    def _like(
        self, placed: Placed, old: Pod, requests: Amounts, template: TemplateState
    ) -> Occupant:
        was, state = placed.occupant, self.layout.state(old)
        asks = _bound(was.constraints, template.node_name)
        if why := template.constraints.unmodelled:  # A pod that runs has lost its gates.
            asks = replace(asks, unmodelled=why)
        if asks is was.constraints and not asks.new_volumes and requests == old.requests:
            return was
        return self.layout.occupant(was.namespace, was.labels, requests, asks, state.claims)

    def _refusals(self, placed: Placed, workload: WorkloadEvaluation | None) -> Iterator[Finding]:
        """Those that no resource rule causes."""
        if not workload:
            return
        asks, snapshot = placed.occupant.constraints, self.snapshot
        if workload.tree.complains:
            pods = snapshot.pods.get(placed.occupant.namespace, {})
            yield from foreign_refusal(open_complaints(workload.tree, pods))
        yield from refused_in_a_dry_run(workload)
        for kind, field, present in (
            ("PriorityClass", attrgetter("priority_class"), snapshot.priority_classes or None),
            ("RuntimeClass", attrgetter("runtime_class"), snapshot.scheduling.runtime_classes),
        ):
            named = (field(self.template(member).constraints) for member in workload.tree.members)
            if (
                (name := field(asks))
                and present is not None
                and name not in present
                and name in named
            ):
                detail = f'its {kind} "{name}" no longer exists; create it again, or name another'
                yield Finding.of(Check.REFUSED_BY_SERVER, "would be refused", detail, subject=kind)

    def held_up(self, placed: Placed, lost: bool = False, going: int = 1) -> Finding | None:
        """Why its controller wouldn't make it this time, when so many of its pods are `going`."""
        member = self.of(placed).member
        template = self.template(member) if member else _NO_TEMPLATE
        clear = "until you delete the Node, or give it the taint node.kubernetes.io/out-of-service"
        if lost and placed.occupant.constraints.outlasts_its_node:
            return not_replaced(
                "lost",
                f"it tolerates an unreachable node for good, so it stays there {clear}; give that"
                " toleration a tolerationSeconds",
            )
        if lost and member and (member.ref.kind == "StatefulSet" or template.waits_for_old_pod):
            return not_replaced(
                "lost",
                f"a {member.ref.kind} waits for its old pod, which stays Terminating {clear}",
            )
        if template.retries is not None and going > template.retries:
            return not_replaced(
                "job",
                f"its Job counts the loss as a failure, and has no retry left; {MORE_RETRIES}",
            )
        if member and member.ref.kind == "StatefulSet" and template.ordered:
            name = self._first_unready(placed.occupant.namespace, member)
            if name and ordinal_of(name) < ordinal_of(placed.name):
                return not_replaced(
                    "order",
                    f"a StatefulSet makes no pod while an earlier one isn't ready, as {name}"
                    " isn't; mend that one first",
                )
        return None

    def _first_unready(self, home: str, member: Workload) -> str:
        if member.ref.uid not in self._unready:
            layout, pods = self.layout, self.snapshot.pods.get(home, {})
            names = (
                name
                for name, pod in pods.items()
                if pod.profile.owner == member.ref
                and (not layout.state(pod).ready if pod.live else layout.is_stuck(pod))
            )
            self._unready[member.ref.uid] = min(names, key=ordinal_of, default="")
        return self._unready[member.ref.uid]


def _bound(asks: PodConstraints, node_name: str) -> PodConstraints:
    """A template that names its node passes the scheduler by."""
    if not node_name:
        return asks
    placement = replace(asks.placement, terms=on_node(node_name), tolerations=ANY_TAINT)
    return replace(asks, placement=placement, affinity=(), spread=(), preempts=False)
