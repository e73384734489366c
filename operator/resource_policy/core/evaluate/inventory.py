"""What one namespace holds."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.apiserver.versions import Version
from resource_policy.core.model.details import NO_DETAIL, Detail, Webhook
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota, SharedBudget, by_target, scaled
from resource_policy.core.model.records import (
    FailedCreate,
    LimitRange,
    Pod,
    Ref,
    ResourceQuota,
    Workload,
)
from resource_policy.core.model.resources import with_default_class
from resource_policy.core.policy.namespace_rules import NamespaceRules, rules_of
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.quotas.usage import Charges, charges
from resource_policy.core.quotas.verdicts import QuotaContext
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.ownership import Workloads, WorkloadTree, trees
from resource_policy.core.workloads.pod_sets import NO_EVIDENCE, Evidence


class Inventory(Struct, frozen=True, dict=True):
    limit_ranges: Mapping[str, LimitRange] = {}
    pods: Mapping[str, Pod] = {}
    workloads: Workloads = {}
    quotas: Mapping[str, ResourceQuota] = {}
    autoscalers: Mapping[str, Autoscaler] = {}
    failures: Mapping[str, FailedCreate] = {}
    claims: Mapping[str, Claim] | None = None
    """None if they weren't read."""
    finished_pods: int = 0
    """Those that have no record."""
    default_class: str = ""
    details: Mapping[str, Detail] = {}
    """By the UID of a workload."""
    evidence: Evidence = NO_EVIDENCE
    webhooks: Sequence[Webhook] = ()
    rules_unread: bool = False
    """Whether it may have quotas or policies that could not be read."""
    releases: Mapping[str, str] = {}
    """The Helm release of a workload, by its UID."""
    devices: Amounts = NOTHING
    """What all nodes together have, if some quota counts a device."""

    def trees(self) -> list[WorkloadTree]:
        workloads = self.workloads
        if self.default_class or self.autoscalers:
            workloads = {uid: self.as_run(workload) for uid, workload in workloads.items()}
        found = list(trees(self.pods, workloads, self.failures.values()))
        for tree in found:
            tree.evidence = self.evidence
        return sorted(found, key=lambda tree: (tree.ref.kind, tree.ref.name))

    def as_run(self, workload: Workload) -> Workload:
        """With the default class, and the replicas that its autoscalers allow."""
        return replace(
            workload,
            resources=with_default_class(workload.resources, self.default_class),
            replicas=scaled(workload.replicas, self._autoscalers_of(workload.ref)),
        )

    def dependents(self, ref: Ref) -> Dependents:
        return Dependents(self.details.get(ref.uid, NO_DETAIL), self._autoscalers_of(ref))

    def _autoscalers_of(self, ref: Ref) -> tuple[Autoscaler, ...]:
        return self._scalers.get((ref.kind, ref.name), ())

    @cached_property
    def _scalers(self) -> dict[tuple[str, str], tuple[Autoscaler, ...]]:
        return by_target(self.autoscalers.values())

    def rules(
        self, selection: Selection, version: Version, budget: SharedBudget | None = None
    ) -> NamespaceRules:
        return rules_of(selection, version, self.limit_ranges, self.quotas, budget=budget)

    def missing(self, selection: Selection) -> list[str]:
        """The managed objects that it should have and lacks."""
        return [
            f'policy "{policy.name}" wants a {kind}'
            for kind, policy, present in (
                ("LimitRange", selection.winner, self.limit_ranges.get(names.LIMIT_RANGE)),
                ("ResourceQuota", selection.quota_winner, self.quotas.get(names.QUOTA)),
            )
            if policy and not (present and present.ours)
        ]

    def seen(self, quotas: tuple[Quota, ...]) -> QuotaContext:
        other = self.beside_loads(quotas) if quotas else {}
        return QuotaContext(
            claims=self.claims,
            autoscalers=self.autoscalers.values(),
            other=other,
            devices=self.devices,
        )

    def beside_loads(self, quotas: tuple[Quota, ...]) -> Charges:
        """What a new quota would count beyond the pods that hold room and their own claims."""
        ephemeral = {
            f"{name}-{v.name}"
            for name, pod in self.pods.items()
            if pod.live or pod.leaving
            for v in pod.profile.resources.volumes
        }
        found = charges(
            quotas, None, (c for n, c in (self.claims or {}).items() if n not in ephemeral)
        )
        ended = self.finished_pods + sum(not (p.live or p.leaving) for p in self.pods.values())
        unscoped = (q for q in quotas if "count/pods" in q.terms.hard and not q.terms.conditions)
        return found | {(quota.name, "count/pods"): ended * 1000 for quota in unscoped}
