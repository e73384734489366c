"""A namespace's workloads at the sizes that their usage calls for, and its quotas beside them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.changes.effects import ShapeEffect
from resource_policy.core.changes.quotas import verdict_on
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Quota, SharedBudget
from resource_policy.core.model.records import Ref
from resource_policy.core.model.resources import (
    CPU_AND_MEMORY,
    Container,
    PodResources,
    scheduled_requests,
)
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.usage import WorkloadUsage, leaving, usages_of
from resource_policy.core.quotas.verdicts import QuotaContext, check_quotas
from resource_policy.core.sizing.owners import Variant
from resource_policy.core.sizing.resizing import resized
from resource_policy.core.sizing.sizes import killed_at
from resource_policy.core.sizing.usage import OOM_KILLED, Usage
from resource_policy.core.workloads.assessment import Assessment, assess
from resource_policy.core.workloads.pod_sets import PodSet

Usages = Mapping[str, Usage]
"""By the container's name."""
_GIBIBYTES_A_CORE = 4


def worth(cpu: int, memory: int) -> float:
    """In cores, at the proportions of a general-purpose node."""
    return (cpu + memory / 2**30 / _GIBIBYTES_A_CORE) / 1000


class Advice(Struct, frozen=True, kw_only=True):
    """For one shape of a workload."""

    ref: Ref
    effect: ShapeEffect
    written: PodResources
    """Today's, without the defaults."""
    usages: Usages
    findings: tuple[Finding, ...]
    running: int
    templates: dict[str, PodResources]
    """Its workloads' templates afterwards, by UID."""
    release: str | None
    """Helm's."""

    def requested(self, resource: str) -> tuple[int, int]:
        """By one pod, before and after."""
        sides = self.effect.before, self.effect.after
        old, new = (scheduled_requests(side.stored).get(resource, 0) for side in sides)
        return old, new

    def containers(self) -> Iterator[tuple[Container, Container]]:
        sides = self.effect.before, self.effect.after
        return zip(*(side.stored.containers for side in sides), strict=True)

    def starvation(self, today: Container) -> str:
        """How a container is starved, if it is."""
        usage = self.usages.get(today.name, Usage())
        if killed_at(usage, today.limits.get("memory", 0)) is not None:
            return OOM_KILLED
        if usage.throttled:
            return "throttled"
        if 0 < today.limits.get("memory", 0) * 9 <= (usage.memory or 0) * 10:
            return "near limit"
        short = any((usage.of(name) or 0) > today.requests.get(name, 0) for name in CPU_AND_MEMORY)
        return "above request" if short else ""


class Aftermath(Struct, frozen=True):
    """What the quotas make of the new sizes."""

    uses: list[QuotaLine]
    findings: dict[Ref, tuple[Finding, ...]]
    refusals: list[Finding]
    """Of pods that a quota refuses whatever room it has."""

    def holds(self, quota: str) -> bool:
        return verdict_on(quota, self.uses, self.every_finding)[0]

    @property
    def every_finding(self) -> Iterator[Finding]:
        return chain(self.refusals, *self.findings.values())


class Recommendation(Struct, frozen=True):
    advice: list[Advice]
    rules: NamespaceRules
    draws: list[WorkloadUsage]
    seen: QuotaContext

    def aftermath(self, budget: SharedBudget | None = None) -> Aftermath:
        """`budget` has what the rest of its group takes, if it shares a budget."""
        quotas = self.rules.sharing(budget).quotas
        uses, verdicts = check_quotas(self.draws, quotas, self.seen)
        findings = {verdict.workload.ref: verdict.ahead for verdict in verdicts}
        # The rollout to larger pods can fit where the one after it doesn't.
        for later in check_quotas([*map(_replaced, self.draws)], _filled(quotas, uses), self.seen)[
            1
        ]:
            stuck = [f for f in later.ahead if f.rule == Check.ROLLOUT_BLOCKED_BY_QUOTA]
            findings[later.workload.ref] = _larger_of(findings[later.workload.ref], stuck)
        return Aftermath(uses, findings, [f for draw in self.draws for f in draw.doomed])


def _larger_of(*findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Of two that say the same of one key, the one that asks for more."""
    ranked = sorted(chain(*findings), key=lambda finding: finding.wanted or 0)
    return tuple({(f.rule, f.quota, f.resource or f.detail): f for f in ranked}.values())


def _replaced(draw: WorkloadUsage) -> WorkloadUsage:
    loads = [
        load if load.occasional else replace(load, held=load.wanted, running=load.count)
        for load in draw.usages
    ]
    return replace(draw, usages=loads, leaving=())


def _filled(quotas: tuple[Quota, ...], uses: list[QuotaLine]) -> tuple[Quota, ...]:
    """As they will be once the pods are replaced."""

    def used(quota: Quota) -> Amounts:
        own = (use for use in uses if use.quota == quota.name)
        return Amounts({u.key: u.after - quota.others.wanted.get(u.key, 0) for u in own})

    return tuple(replace(quota, used=used(quota)) for quota in quotas)


def recommended(
    held: Inventory,
    rules: NamespaceRules,
    measured: Mapping[Variant, Usages],
    nodes: Collection[Amounts],
) -> Recommendation:
    """`nodes` are the sizes of the cluster's nodes, if they are known."""
    advice, quotas = [], rules.quotas
    judged: dict[Ref, list[tuple[PodSet, Assessment]]] = {}
    for variant, usages in measured.items():
        ref, head = variant.tree.ref, variant.pod_sets[0].template
        # An autoscaler aims at a custom owner, or at the workload that this has made.
        dependents = held.dependents(head.ref if head else ref)
        dependents = replace(
            dependents, autoscalers=dependents.autoscalers or held.dependents(ref).autoscalers
        )
        pod, notes = resized(variant.pod, usages, rules, dependents)
        before, after = assess(variant.pod, rules, advise=False), assess(pod, rules)
        findings = (*after.findings, *dependents.findings(after.stored), *notes)
        findings += _outgrown(before.stored, after.stored, nodes)
        effect = ShapeEffect(variant.count, before, after)
        templates = {
            t.ref.uid: _like(t.resources, pod.resources)
            for s in variant.pod_sets
            if (t := s.template)
        }
        advice.append(
            Advice(
                ref=ref,
                effect=effect,
                written=variant.pod.resources,
                usages=usages,
                findings=findings,
                running=variant.running,
                templates=templates,
                release=held.releases.get(ref.uid),
            )
        )
        for pod_set in variant.pod_sets if quotas else ():
            resources = _like(pod_set.pod.resources, pod.resources)
            pod_set = replace(pod_set, pod=replace(pod_set.pod, resources=resources))
            fate = assess(pod_set.pod, rules, advise=False)
            judged.setdefault(ref, []).append((pod_set, fate))
    draws = [
        WorkloadUsage(
            ref=ref,
            pods=tree.pod_count,
            usages=usages_of(ref, judged[ref], tree.pod_sets().running, quotas),
            waiting=[],
            refused=(),
            doomed=tuple(f for _, fate in judged[ref] for f in fate.refusals if f.quota),
            leaving=leaving(tree.leaving, quotas),
        )
        for ref, tree in {v.tree.ref: v.tree for v in measured if quotas}.items()
    ]
    return Recommendation(advice, rules, draws, held.seen(quotas))


def _like(resources: PodResources, sized: PodResources) -> PodResources:
    parts = {part.name: part for part in sized.containers}
    return replace(resources, containers=tuple(parts.get(c.name, c) for c in resources.containers))


def _outgrown(
    before: PodResources, after: PodResources, nodes: Collection[Amounts]
) -> tuple[Finding, ...]:
    def fits(pod: PodResources) -> bool:
        asked = scheduled_requests(pod)
        return any(all(asked.get(n, 0) <= node.get(n, 0) for n in CPU_AND_MEMORY) for node in nodes)

    if fits(after) or not fits(before):
        return ()
    detail = "its new requests are larger than any node; add a larger one first, or spread its load"
    return (Finding.of(Check.LARGER_THAN_NODES, "would stay Pending", detail),)
