"""One workload tree under its namespace's rules: all that doesn't depend on the room in quotas."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.messages import Refusal
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, by_words, merged
from resource_policy.core.model.next_pods import DeployedWorkload, NextPod
from resource_policy.core.model.records import Workload, is_custom
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.snapshot import NewSizes
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.usage import (
    QuotaUsage,
    WorkloadUsage,
    charges,
    finished,
    leaving,
    usages_of,
)
from resource_policy.core.workloads.assessment import Assessment, assess
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.pod_sets import Caveat, PodSet, PodSets, caveated
from resource_policy.core.workloads.refusals import reported, standing
from resource_policy.core.workloads.server_words import may_be_lifted
from resource_policy.core.workloads.trees import Trees

_Found = tuple[Finding, ...]
ADVISED = 16
"""Of one owner's pods that each have their own findings, how many get advice worked out."""


class WorkloadOutcome(Struct, frozen=True, kw_only=True):
    blocked: _Found = ()
    """Why the pods that it is trying to create are refused, by anything but a quota."""
    at_risk: _Found = ()
    """The same for its next pods, if it has pods or is bound to make some."""
    lifted: tuple[Refusal, ...] = ()
    """What the server has refused, and a change may have mended."""
    usage: WorkloadUsage | None = None


_UNTROUBLED = WorkloadOutcome()


class WorkloadEvaluation:
    def __init__(
        self,
        tree: WorkloadTree,
        rules: NamespaceRules,
        as_read: NamespaceRules | None = None,
        trees: Trees | None = None,
        sizes: NewSizes | None = None,
    ) -> None:
        self.tree, self.rules, self.as_read = tree, rules, as_read or rules
        self._trees, self._sizes = trees, sizes or {}
        self._assessed: dict[NextPod, Assessment] = {}

    @cached_property
    def today(self) -> PodSets:
        return self.tree.pod_sets()

    @cached_property
    def replaced(self) -> list[PodSet]:
        """The next pods of today that a deploy puts others in the place of."""
        return [s for s in self.today.all() if not s.caveat] if self.tree.deployed else []

    @cached_property
    def next_pods(self) -> list[PodSet]:
        found = self._deployed(self.tree.deployed) if self.tree.deployed else self.today.all()
        return [self._resized(pod_set) for pod_set in found] if self._sizes else list(found)

    @property
    def sure(self) -> list[PodSet]:
        return [pod_set for pod_set in self.next_pods if not pod_set.caveat]

    @property
    def templates(self) -> list[Workload]:
        """Those that its next pods come from."""
        return [*{s.template.ref.uid: s.template for s in self.sure if s.template}.values()]

    @property
    def has_shown_a_pod(self) -> bool:
        return any(map(self.today.shows, self.tree.members))

    def assessment(self, pod: NextPod) -> Assessment:
        """Without advice, which costs more than all the rest."""
        if (found := self._assessed.get(pod)) is None:
            found = self._assessed[pod] = assess(pod, self.rules, advise=False)
        return found

    def before(self, pods: PodSet) -> Assessment:
        """Of the same pods under today's rules, or of those that they replace."""
        pod = next(iter(self.replaced), pods).pod
        pod = self._trees.as_read(self.tree.ref, pod) if self._trees else pod
        return assess(pod, self.as_read, advise=False)

    @cached_property
    def outcome(self) -> WorkloadOutcome:
        tree, rules = self.tree, self.rules
        if not (rules.can_refuse or tree.complains):
            return _UNTROUBLED
        judged = [(pod_set, self.assessment(pod_set.pod)) for pod_set in self.next_pods]
        short = () if tree.deployed else (m for m in tree.members if m.short)
        waiting = [pod for member in short for pod in self.today.next_pods_of(member)]
        blocked, refused = self._why((p, None) for p in waiting if self.assessment(p).refusals)
        heard = reported(tree, rules, known=(*blocked, *refused))
        told = [refusal for refusal in heard if not self._may_be_lifted(refusal)]
        failing = (s for s, found in judged if found.refusals or found.stranding)
        at_risk, doomed = self._why(
            (s.pod, s) for s in failing if s.caveat != "paused" and tree.active
        )
        asked = {found.stored for pod in waiting if (found := self.assessment(pod)).admitted}
        usage = WorkloadUsage(
            ref=tree.ref,
            pods=tree.pod_count,
            usages=self._usages(judged) if rules.quotas else [],
            waiting=[charges(rules.quotas, resources) for resources in asked],
            refused=refused,
            doomed=doomed,
            too_large=any(
                f.rule == Check.QUOTA_EXCEEDED
                for s, found in judged
                if not s.caveat
                for f in found.refusals
            ),
            reported=tuple(refusal for refusal in told if refusal.by_quota),
            leaving=leaving(tree.leaving, rules.quotas) if tree.ailing else (),
        )
        return WorkloadOutcome(
            blocked=blocked + standing((r for r in told if not r.by_quota), ())
            if told
            else blocked,
            at_risk=at_risk,
            lifted=tuple(refusal for refusal in heard if refusal not in told),
            usage=usage if rules.quotas or told else None,
        )

    def _deployed(self, deployed: DeployedWorkload) -> Iterator[PodSet]:
        template = deployed.template
        if self.replaced and not deployed.sets_replicas:
            template = replace(template, replicas=sum(found.count for found in self.replaced))
        unstored = template.ref.kind != "Pod" and not is_custom(template.ref)
        for found in self.today.replaced_by(
            self._trees.as_run(template) if self._trees else template
        ):
            yield replace(found, pod=replace(found.pod, unstored=unstored))

    def _resized(self, found: PodSet) -> PodSet:
        resources = self._sizes.get(size_key(self.tree, found))
        return replace(found, pod=replace(found.pod, resources=resources)) if resources else found

    def _usages(self, judged: list[tuple[PodSet, Assessment]]) -> list[QuotaUsage]:
        tree, quotas = self.tree, self.rules.quotas
        if tree.pods and (tree.deployed or self.as_read is not self.rules):
            # Pods that a change makes irreplaceable keep what they have.
            judged = [
                (s, found if all(f.key.quota for f in found.refusals) else self.before(s))
                for s, found in judged
            ]
        if not (deployed := tree.deployed):
            return usages_of(tree.ref, judged, self.today.running, quotas)
        (usage,) = usages_of(tree.ref, judged, {deployed.template.ref.uid: tree.pods}, quotas)
        usage.sized, usage.claims = (
            deployed.sized or bool(self.replaced),
            deployed.template.resources.volumes,
        )
        kept = sum(m.runs.kept for m in tree.members if m.runs and m.runs.last and m.on_schedule)
        usage.kept_today = {line: n * kept for line, n in finished(usage).items()}
        return [usage]

    def _may_be_lifted(self, refusal: Refusal) -> bool:
        if may_be_lifted(refusal, (self.as_read, self.rules)):
            return True
        if not self.tree.deployed:
            return False
        (template,) = self.templates
        same = any(member.resources == template.resources for member in self.tree.members)
        if template.runs and any(
            m.runs and m.runs.kept > template.runs.kept for m in self.tree.members
        ):
            return True
        return not same or template.replicas < sum(found.count for found in self.replaced)

    def _why(self, failing: Iterable[tuple[NextPod, PodSet | None]]) -> tuple[_Found, _Found]:
        """What keeps these pods from running, with advice: all else, and then quotas."""
        distinct: dict[tuple[Caveat, _Found], tuple[NextPod, PodSet | None]] = {}
        for pod, pod_set in failing:
            key = pod_set.caveat if pod_set else "", self.assessment(pod).obstacles
            if key not in distinct or pod.labels < distinct[key][0].labels:
                distinct[key] = pod, pod_set
        if not distinct:
            return (), ()
        groups = []
        for number, key in enumerate(sorted(distinct, key=lambda k: (k[0], *map(by_words, k[1])))):
            pod, pod_set = distinct[key]
            found = assess(pod, self.rules).obstacles if number < ADVISED else key[1]
            if pod_set and pod_set.caveat:
                found = () if ("", key[1]) in distinct else tuple(caveated(pod_set, found))
            groups.append(found)
        # Apart before they are cut short, as the two make different states.
        others, quotas = (
            merged([[f for f in group if bool(f.key.quota) == side] for group in groups], ADVISED)
            for side in (False, True)
        )
        return others, quotas


def size_key(tree: WorkloadTree, pods: PodSet) -> tuple[str, PodResources]:
    """Where a Snapshot's `sizes` have these pods."""
    return (pods.template or tree).ref.uid, pods.pod.resources
