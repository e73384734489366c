"""AppliedResourcePolicy: what applies in one namespace, for the team that works there."""

from pydantic import Field

from resource_policy.api.exemption import QosAction, Time
from resource_policy.api.limits import LimitRangeItem, Quantities
from resource_policy.api.policy import QosClass
from resource_policy.api.quota import QuotaSpec
from resource_policy.api.rules import ResourceRule
from resource_policy.api.selector import LabelSelector
from resource_policy.api.status import MAX_ENTRIES, StatusModel, TroubledWorkload


class AppliedExemption(StatusModel):
    """An exemption that is in force here."""

    pod_selector: LabelSelector | None = Field(None, description="The exempt pods; all if unset.")
    reason: str | None = Field(None, description="Given if it is for this namespace alone.")
    expires: str | None = Field(None, description="When it ends.")


class AppliedDemand(StatusModel):
    policy: str = Field(description="The policy that asks for it.")
    action: QosAction = Field(description="Audit, Warn or Deny.")
    pod_selector: LabelSelector | None = Field(None, description="The pods that it applies to.")
    exemptions: list[AppliedExemption] = Field([], description="Pods that it doesn't apply to.")


class AppliedMinimum(AppliedDemand):
    """The lowest QoS class allowed."""

    minimum: QosClass = Field(description="BestEffort < Burstable < Guaranteed.")


class AppliedRule(AppliedDemand):
    """What every container must meet, after defaults."""

    name: str = Field(description="The rule's name in its policy.")
    except_containers: list[str] = Field([], description="Containers that it passes over.")
    resources: dict[str, ResourceRule] = Field(description="What it asks, by resource name.")


class AppliedSource(StatusModel):
    """A policy that selects this namespace."""

    name: str = Field(description="Its name.")
    priority: int = Field(description="Its priority.")


class LaterQuota(StatusModel):
    """The quota once an override has expired."""

    time: Time = Field(description="When that is.")
    hard: Quantities = Field({}, description="What it will allow from then on.")


class AppliedBudget(StatusModel):
    """The budget that this namespace shares with others."""

    group: str = Field("", description="The value of the label that they have in common.")
    elsewhere: Quantities = Field(
        {},
        description="What the others take together: each its workloads at their replicas, or its"
        " reservation if that is more.",
    )
    reserved: Quantities = Field({}, description="What no other namespace can take.")
    held: Quantities = Field(
        {}, description="Room that is held for the others' pods that are being replaced."
    )


class AppliedSpec(StatusModel):
    """What applies here."""

    policies: list[AppliedSource] = Field([], description="The policies that select it, by rank.")
    limits_policy: str | None = Field(None, description="The policy that supplies the limits.")
    limits: list[LimitRangeItem] = Field([], description="The managed LimitRange's limits.")
    quota_policy: str | None = Field(None, description="The policy that supplies the quota.")
    quota: QuotaSpec | None = Field(
        None, description="The managed ResourceQuota's spec, with the total if it is shared."
    )
    minimums: list[AppliedMinimum] = Field([], description="Every one applies.")
    rules: list[AppliedRule] = Field([], description="Every one applies.")
    other_limit_ranges: list[str] = Field(
        [], description="Other LimitRanges that set defaults too."
    )
    rule_count: int = Field(0, description="How many rules there are.")
    quota_shared_by: str | None = Field(None, description="The label of those who share the quota.")
    quota_later: list[LaterQuota] = Field([], description="What overrides that expire will leave.")
    quota_max: Quantities = Field(
        {}, description="The most that this namespace may take of a shared quota."
    )


class DownWorkload(StatusModel):
    """A workload that lacks running pods, or can't get its resources."""

    kind: str = Field(description="The kind of the pods' top owner.")
    name: str = Field(description="The name of the pods' top owner.")
    findings: list[str] = Field(description="The IDs of its findings, such as evicted.")
    message: str = Field(description="The cause, and what to do.")


class AppliedStatus(StatusModel):
    """What is wrong here. It may be some seconds behind."""

    blocked_workloads: int = Field(0, description="Workloads whose pods are being refused.")
    at_risk_workloads: int = Field(0, description="Workloads whose next pod or rollout would be.")
    violating_pods: int = Field(0, description="Pods that violate a policy, once for each policy.")
    workloads: list[TroubledWorkload] = Field([], description=f"The worst {MAX_ENTRIES}.")
    down_workloads: int | None = Field(None, description="Workloads that are down, if any.")
    down: list[DownWorkload] = Field([], description=f"Up to {MAX_ENTRIES} of those.")
    budget: AppliedBudget | None = Field(None, description="Set if the quota is shared.")
