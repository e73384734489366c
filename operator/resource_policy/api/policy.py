"""The spec of a ResourcePolicy. Descriptions here become `kubectl explain` text."""

from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import (
    Field,
    StrictInt,
    field_validator,
)

from resource_policy.api.exemption import Exemption, QosAction
from resource_policy.api.limits import LimitRangeItem, check_types_differ
from resource_policy.api.model import Model, Path
from resource_policy.api.rules import MAX_RULES, Rule, check_names_differ
from resource_policy.api.selector import LabelSelector
from resource_policy.api.team_quota import TeamQuota

QosClass = Literal["BestEffort", "Burstable", "Guaranteed"]
QOS_CLASSES: tuple[QosClass, ...] = get_args(QosClass)
MAX_EXEMPTIONS = 256
SKIPPED_BUT_ENFORCING = "with this label no Warn or Deny would act; remove it, or use Audit"


class Qos(Model):
    minimum: QosClass = Field(
        description="The lowest class allowed: BestEffort < Burstable < Guaranteed."
    )
    action: QosAction = Field(
        "Audit",
        description="Audit flags pods below the minimum. Warn also warns whoever creates one."
        " Deny refuses to create one.",
    )
    pod_selector: LabelSelector | None = Field(
        None, description="The pods that the minimum applies to; all by default."
    )
    exemptions: list[Exemption] = Field(
        [], max_length=MAX_EXEMPTIONS, description="Pods that the minimum doesn't apply to."
    )


class ResourcePolicySpec(Model):
    """The namespaces that the policy selects, and the rules for them."""

    namespace_selector: LabelSelector = Field(
        description="The namespaces that the policy applies to; {} selects all. kube-system,"
        " kube-public, kube-node-lease and resource-policy-system are never selected."
    )
    priority: StrictInt = Field(
        0,
        ge=-(2**31),
        le=2**31 - 1,
        description="Of the policies with limits that select a namespace, the highest priority"
        " supplies the LimitRange, then the first name. The quota is won in the same way.",
    )
    limits: list[LimitRangeItem] = Field(
        [], max_length=3, description="The spec.limits of the LimitRange kept in each namespace."
    )
    qos: Qos | None = Field(
        None, description="The lowest QoS class for pods. Every selecting policy's rule applies."
    )

    rules: list[Rule] = Field(
        [],
        max_length=MAX_RULES,
        description="What containers' requests and limits must be like. Every selecting policy's"
        " rules apply.",
    )
    quota: TeamQuota | None = Field(
        None, description="The ResourceQuota kept in each namespace, and each team's amounts."
    )

    @property
    def acts_at_admission(self) -> bool:
        return self.strictest_action in ("Deny", "Warn")

    @property
    def strictest_action(self) -> str | None:
        demands: list[Qos | Rule] = [*filter(None, [self.qos]), *self.rules]
        return max((d.action for d in demands), key=("Audit", "Warn", "Deny").index, default=None)

    def exemption_lists(self) -> Iterator[tuple[Path, list[Exemption]]]:
        """Each with its place in the policy."""
        if self.qos:
            yield ("spec", "qos", "exemptions"), self.qos.exemptions
        for index, rule in enumerate(self.rules):
            yield ("spec", "rules", index, "exemptions"), rule.exemptions

    @field_validator("rules")
    @classmethod
    def _one_rule_a_name(cls, rules: list[Rule]) -> list[Rule]:
        check_names_differ(rules)
        return rules

    @field_validator("limits")
    @classmethod
    def _one_item_a_type(cls, items: list[LimitRangeItem]) -> list[LimitRangeItem]:
        check_types_differ(items)
        return items
