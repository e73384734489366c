"""A namespace's workloads at the sizes that their usage calls for, and its quotas beside them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.changes.change import Resize
from resource_policy.core.changes.effects import ShapeEffect
from resource_policy.core.changes.quotas import verdict_on
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import size_key
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Ref
from resource_policy.core.model.resources import (
    CPU_AND_MEMORY,
    Container,
    PodResources,
    scheduled_requests,
)
from resource_policy.core.model.snapshot import NewSizes
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.sizing.owners import Variant
from resource_policy.core.sizing.resizing import resized
from resource_policy.core.sizing.sizes import killed_at
from resource_policy.core.sizing.usage import OOM_KILLED, Usage
from resource_policy.core.workloads.assessment import assess
from resource_policy.core.workloads.sized_elsewhere import sized_elsewhere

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
    sizes: NewSizes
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

    def starvation(self, today: Container, resources: Collection[str] = CPU_AND_MEMORY) -> str:
        """How a container is starved of these, if it is."""
        usage, limit = self.usages.get(today.name, Usage()), today.limits.get("memory", 0)
        if "memory" in resources and killed_at(usage, limit) is not None:
            return OOM_KILLED
        if "cpu" in resources and usage.throttled:
            return "throttled"
        if "memory" in resources and 0 < limit * 9 <= (usage.memory or 0) * 10:
            return "near limit"
        short = any((usage.of(name) or 0) > today.requests.get(name, 0) for name in resources)
        return "above request" if short else ""


class Recommendation(Struct, frozen=True, kw_only=True):
    """For one namespace, with what its quotas make of the new sizes."""

    advice: list[Advice]
    quota_lines: list[QuotaLine]
    findings: dict[Ref, tuple[Finding, ...]]

    @property
    def every_finding(self) -> Iterator[Finding]:
        """Those of pods that a quota refuses whatever room it has come first."""
        refusals = (f for one in self.advice for f in one.effect.after.refusals if f.key.quota)
        return chain(refusals, *self.findings.values())

    def holds(self, quota: str) -> bool:
        return verdict_on(quota, self.quota_lines, self.every_finding)[0]


def advice_for(
    namespace: NamespaceEvaluation, measured: Mapping[Variant, Usages], nodes: Collection[Amounts]
) -> Iterator[Advice]:
    """`nodes` are the sizes of the cluster's nodes, if they are known."""
    rules = namespace.rules
    for variant, usages in measured.items():
        ref, head = variant.tree.ref, variant.pod_sets[0].template
        # An autoscaler aims at a custom owner, or at the workload that this has made.
        own, owners = (
            namespace.trees.dependents(found) for found in (head.ref if head else ref, ref)
        )
        dependents = replace(own, autoscalers=own.autoscalers or owners.autoscalers)
        pod, notes = resized(variant.pod, usages, rules, dependents)
        before, after = assess(variant.pod, rules, advise=False), assess(pod, rules)
        findings = (
            *after.findings,
            *dependents.findings(after.stored, pod.resources),
            *sized_elsewhere(pod.set_by, after.stored),
            *notes,
        )
        yield Advice(
            ref=ref,
            effect=ShapeEffect(variant.count, before, after),
            written=variant.pod.resources,
            usages=usages,
            findings=findings + _outgrown(before.stored, after.stored, nodes),
            running=variant.running,
            sizes={
                size_key(variant.tree, s): _like(s.pod.resources, pod.resources)
                for s in variant.pod_sets
            },
            release=namespace.snapshot.releases.get(ref.uid),
        )


def following(advice: Iterable[Advice]) -> Resize:
    return Resize({key: sized for one in advice for key, sized in one.sizes.items()})


def recommendation(advice: list[Advice], afterwards: NamespaceEvaluation) -> Recommendation:
    findings = {ref: verdict.ahead for ref, verdict in afterwards.verdicts.items()}
    # The rollout to larger pods can fit where the one after it doesn't.
    for later in afterwards.once_replaced():
        stuck = [f for f in later.ahead if f.rule == Check.ROLLOUT_BLOCKED_BY_QUOTA]
        # Of two that say the same of one key, the one that asks for more.
        both = sorted((*findings[later.workload.ref], *stuck), key=lambda f: f.wanted or 0)
        findings[later.workload.ref] = tuple({finding.key: finding for finding in both}.values())
    return Recommendation(advice=advice, quota_lines=afterwards.quota_lines, findings=findings)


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
