"""One namespace's workloads under its rules, and its quotas' verdict on them together."""

from collections.abc import Iterator
from functools import cached_property

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.evaluate.review import combined, note_need, quota_to_watch, review_part
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.next_pods import NO_DEPLOY
from resource_policy.core.model.records import Ref
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.model.troubles import Review
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.headroom import Headroom
from resource_policy.core.quotas.hooks import take_turns
from resource_policy.core.quotas.needs import QuotaNeeds
from resource_policy.core.quotas.usage import Charges, WorkloadUsage, charges, claim_usage
from resource_policy.core.quotas.verdicts import (
    QuotaContext,
    Verdict,
    check_quotas,
    filled,
    replaced,
)
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.pod_sets import PodSet
from resource_policy.core.workloads.trees import Trees


class NamespaceEvaluation:
    """It reads the Snapshot's tables at once, so the operator can judge it beside its watches."""

    def __init__(
        self,
        snapshot: Snapshot,
        name: str,
        rules: NamespaceRules,
        as_read: NamespaceRules | None = None,
        devices: Amounts = NOTHING,
    ) -> None:
        """`as_read` are its rules before a change. `devices` are those of all nodes together."""
        self.snapshot, self.name, self.rules, self.as_read = snapshot, name, rules, as_read or rules
        self.trees, self.deploy = Trees(snapshot, name), snapshot.deploys.get(name, NO_DEPLOY)
        self.workloads = [self.evaluated(tree) for tree in self.trees.all()]
        self._claims = None if snapshot.claims is None else snapshot.claims.get(name, {})
        self.new_claims = {claim.name: claim for claim in self.deploy.claims}
        self._context = QuotaContext(
            claims=None if self._claims is None else {*self._claims, *self.new_claims},
            autoscalers=snapshot.autoscalers.get(name, {}).values(),
            other=self._beside_workloads(),
            live=snapshot.live,
            devices=devices,
        )

    def evaluated(self, tree: WorkloadTree) -> WorkloadEvaluation:
        return WorkloadEvaluation(tree, self.rules, self.as_read, self.trees, self.snapshot.sizes)

    def dependents(self, workload: WorkloadEvaluation, pods: PodSet) -> Dependents:
        return self.trees.dependents((pods.template or workload.tree).ref)

    @property
    def quota_lines(self) -> list[QuotaLine]:
        return self._checked[0]

    @cached_property
    def verdicts(self) -> dict[Ref, Verdict]:
        return {verdict.workload.ref: verdict for verdict in self._checked[1]}

    @cached_property
    def usages(self) -> list[WorkloadUsage]:
        quotas, old = self.rules.quotas, self._claims or {}
        found = [(w.tree.deployed, usage) for w in self.workloads if (usage := w.outcome.usage)]
        if self.deploy.workloads:
            hooks = [(one, d.hook, d.chart) for d, usage in found if d for one in usage.usages]
            take_turns(hooks, self.snapshot.live)
        claims = (claim_usage(c, quotas, old.get(name)) for name, c in self.new_claims.items())
        return [*(usage for _, usage in found), *claims]

    def review(self) -> Review:
        """What the operator counts and tells. Quotas that have room for all cost no verdicts."""
        now = self.snapshot.now.timestamp()
        parts, headroom = [review_part(w, now) for w in self.workloads], Headroom(self.usages)
        ample = self._claims is None and headroom.is_ample(self.rules.quotas)
        review = combined(parts, () if ample else self.verdicts.values())
        if quota := quota_to_watch(self.rules):
            note_need(review, self.rules, QuotaNeeds(self.usages).need(quota, headroom))
        return review

    def once_replaced(self) -> Iterator[Verdict]:
        """The verdicts on the rollout after the next, when all pods are like their next one."""
        usages = [*map(replaced, self.usages)]
        quotas = tuple(filled(quota, self.quota_lines) for quota in self.rules.quotas)
        return check_quotas(usages, quotas, self._context)[1]

    @cached_property
    def _checked(self) -> tuple[list[QuotaLine], Iterator[Verdict]]:
        return check_quotas(self.usages, self.rules.quotas, self._context)

    def _beside_workloads(self) -> Charges:
        """What a new quota would count beyond the pods that hold room and their own claims."""
        quotas = [q for q in self.rules.quotas if not q.terms.hard.keys() <= q.used.keys()]
        if not quotas:
            return {}
        pods = self.snapshot.pods.get(self.name, {})
        holding = {name: pod for name, pod in pods.items() if pod.live or pod.leaving}
        ephemeral = {f"{n}-{v.name}" for n, pod in holding.items() for v in pod.resources.volumes}
        claims = (claim for name, claim in (self._claims or {}).items() if name not in ephemeral)
        ended = self.snapshot.finished_pods.get(self.name, 0) + len(pods) - len(holding)
        unscoped = (q for q in quotas if "count/pods" in q.terms.hard and not q.terms.conditions)
        counts = {(quota.name, "count/pods"): ended * 1000 for quota in unscoped}
        return charges(quotas, None, claims) | counts
