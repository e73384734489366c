"""All that is known of a cluster at one moment, and what could not be read.

It comes from a cluster, from files or from the operator's tables. It is never changed: reading
more of the cluster, or trying a change, gives a new one.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.details import Detail, PriorityClass, Webhook
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.next_pods import NO_EVIDENCE, Deploy, Evidence
from resource_policy.core.model.placement import Node
from resource_policy.core.model.quotas import Autoscaler, SharedBudget
from resource_policy.core.model.records import (
    Eviction,
    FailedCreate,
    LimitRange,
    Namespace,
    Pod,
    Policy,
    ResourceQuota,
    Workload,
)
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.scheduling import PodState, Scheduling, TemplateState
from resource_policy.core.model.vertical import VerticalAutoscaler

T = TypeVar("T")
ByNamespace = Mapping[str, Mapping[str, T]]
"""By namespace, then by name."""
Version = tuple[int, int]
NewSizes = Mapping[tuple[str, PodResources], PodResources]
"""What next pods are to ask for, by their workload's UID and what they ask for today."""


class Unread(Struct, frozen=True, kw_only=True):
    notes: tuple[Finding, ...] = ()
    """In words, which every command must pass on."""
    policies: bool = False
    quotas: bool = False
    groups: bool = False
    """Whether namespaces that share a budget with those in the Snapshot may be missing."""
    labels: Collection[str] = ()
    """The namespaces whose labels are unknown."""


class AppliedView(Struct, frozen=True, kw_only=True):
    """What a namespace's AppliedResourcePolicy says, for a reader who sees no more."""

    policies: Mapping[str, Policy] = {}
    other_ranges: Sequence[str] = ()
    budget: SharedBudget | None = None


class Snapshot(Struct, frozen=True, kw_only=True):
    now: datetime
    version: Version
    live: bool = True
    """False for manifests alone, where no pod runs yet."""
    unread: Unread = Unread()

    policies: Mapping[str, Policy] = {}
    namespaces: Mapping[str, Namespace] = {}
    limit_ranges: ByNamespace[LimitRange] = {}
    quotas: ByNamespace[ResourceQuota] = {}
    applied: Mapping[str, AppliedView] = {}
    held_room: Mapping[str, Amounts] = {}
    """What the operator holds for the rest of each namespace's group. No other object shows it."""

    pods: ByNamespace[Pod] = {}
    finished_pods: Mapping[str, int] = {}
    """How many of a namespace's pods have no record."""
    workloads: ByNamespace[Workload] = {}
    """By namespace, then by UID."""
    autoscalers: ByNamespace[Autoscaler] = {}
    vertical: ByNamespace[VerticalAutoscaler] | None = None
    """None if they weren't read."""
    failures: ByNamespace[FailedCreate] = {}
    evictions: ByNamespace[Eviction] = {}
    claims: ByNamespace[Claim] | None = None
    """None if they weren't read."""

    details: Mapping[str, Detail] = {}
    """By the UID of a workload, as are the next two."""
    releases: Mapping[str, str] = {}
    templates: Mapping[str, bytes] = {}
    kills: Mapping[str, Mapping[str, float]] = {}
    """By a pod's UID, when each of its containers was last OOM-killed; 0 if it doesn't say."""
    evidence: Evidence = NO_EVIDENCE

    priority_classes: Mapping[str, PriorityClass] = {}
    webhooks: Sequence[Webhook] = ()
    nodes: Mapping[str, Node] | None = None
    """None if they weren't read, and likewise the pods of all namespaces."""
    every_pod: ByNamespace[Pod] | None = None
    pod_states: Mapping[str, PodState] = {}
    """By UID, as are the next."""
    template_states: Mapping[str, TemplateState] = {}
    scheduling: Scheduling = Scheduling()

    deploys: Mapping[str, Deploy] = {}
    sizes: NewSizes = {}
    reconciled: bool = False
    """Whether the operator is taken to have written what the policies want."""
    as_read: "Snapshot | None" = None
    """What a change was applied to. The server's refusals and the running pods are from then."""

    @property
    def shares_budgets(self) -> bool:
        told = (view.policies for view in self.applied.values())
        return any(
            p.table and p.table.shared_by for own in (self.policies, *told) for p in own.values()
        )

    @property
    def node_sizes(self) -> list[Amounts]:
        """What each node that is up can allocate."""
        return [node.allocatable for node in (self.nodes or {}).values() if not node.down]
