"""The status of a ResourcePolicy."""

from typing import Literal

from pydantic import Field

from resource_policy.api.model import Model

MAX_ENTRIES = 20
ConflictReason = Literal["NameTaken", "OtherLimitRange", "Overridden", "Contested"]
WorkloadState = Literal["Blocked", "QuotaBlocked", "AtRisk", "QuotaAtRisk", "Violating"]


class StatusModel(Model):
    model_config = {"validate_by_name": True}


class Condition(StatusModel):
    """One aspect of the policy's state."""

    type: str = Field(description="Ready, Reconciling or Stalled.")
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(description="The cause, as one word.")
    message: str = Field(description="The cause, for people.")
    observed_generation: int = Field(description="The generation that it describes.")
    last_transition_time: str = Field(
        description="When the status last changed.", json_schema_extra={"format": "date-time"}
    )


class Conflict(StatusModel):
    """A namespace where something else also sets limits or the quota."""

    namespace: str = Field(description="The namespace.")
    reason: ConflictReason = Field(
        description="NameTaken: an object of our name isn't ours. OtherLimitRange: another one"
        " applies beside ours. Overridden: another policy supplies it. Contested: something keeps"
        " changing it back."
    )
    name: str = Field(description="The other object, the policy that won, or the field manager.")
    message: str = Field(description="The effect and the fix.")


class PolicyWarning(StatusModel):
    """Something legal in the policy that is likely to do harm."""

    rule: str = Field(description="The warning's stable ID.")
    field: str = Field(description="The field of the policy.")
    message: str = Field(description="The effect and the fix.")


class TroubledWorkload(StatusModel):
    """A workload that needs attention."""

    namespace: str = Field(description="The workload's namespace.")
    kind: str = Field(description="The kind of the pods' top owner.")
    name: str = Field(description="The name of the pods' top owner.")
    state: WorkloadState = Field(
        description="Blocked: its pods are being refused. AtRisk: its next pod would be."
        " QuotaBlocked and QuotaAtRisk: the same by a ResourceQuota,"
        " or its next rollout would stick."
        " Violating: its pods are below the minimum or break a rule."
    )
    pods: int = Field(description="How many pods it has; if Violating, how many violate.")
    message: str = Field(description="The container, the field and the fix.")


class ResourcePolicyStatus(StatusModel):
    """What the operator last observed."""

    observed_generation: int | None = Field(None, description="The generation that it describes.")
    conditions: list[Condition] = Field(
        [], description="Ready always; Reconciling and Stalled while they are true."
    )
    matched_namespaces: int | None = Field(None, description="Namespaces that the policy selects.")
    applied_namespaces: int | None = Field(
        None, description="Namespaces where this policy's LimitRange is in place."
    )
    violating_pods: int | None = Field(
        None, description="Pods that are below the minimum class or break a rule, and not exempt."
    )
    exempt_pods: int | None = Field(None, description="Pods that an exemption covers.")
    at_risk_workloads: int | None = Field(
        None, description="Running workloads in its namespaces whose next pod would be refused."
    )
    blocked_workloads: int | None = Field(
        None, description="Workloads in its namespaces whose pods are being refused."
    )
    applied_quotas: int | None = Field(
        None, description="Namespaces where this policy's ResourceQuota is in place."
    )
    quota_at_risk_workloads: int | None = Field(
        None, description="Workloads whose next pod or rollout a quota would refuse, if any."
    )
    quota_blocked_workloads: int | None = Field(
        None, description="Workloads whose pods a quota is refusing, if any."
    )
    conflict_count: int | None = Field(None, description="All conflicts, listed or not.")
    conflicts: list[Conflict] = Field(
        [], description=f"The first {MAX_ENTRIES} conflicts, by reason and namespace."
    )
    warnings: list[PolicyWarning] = Field(
        [], description=f"The first {MAX_ENTRIES} warnings, by rule and field."
    )
    worst_workloads: list[TroubledWorkload] = Field(
        [],
        description=f"Up to {MAX_ENTRIES}: blocked, then at risk, then violating; largest first.",
    )
    ready_namespaces: int | None = Field(
        None, description="Namespaces where all that this policy supplies is in place."
    )
    action: str | None = Field(None, description="The strictest action among qos and the rules.")
