"""The spec of a ResourcePolicy. Descriptions here become `kubectl explain` text."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    StrictInt,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from resource_policy.api.limits import LimitRangeItem, check_types_differ
from resource_policy.api.model import Model
from resource_policy.api.resource_names import DNS_LABEL
from resource_policy.api.selector import MAX_VALUES, LabelSelector

QosClass = Literal["BestEffort", "Burstable", "Guaranteed"]
QosAction = Literal["Audit", "Warn", "Deny"]
QOS_CLASSES: tuple[QosClass, ...] = get_args(QosClass)
MAX_EXEMPTIONS = 256

# Narrower than OpenAPI's date-time: only what both CEL and Python read.
_TIME = (
    r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?"
    r"(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$"
)
_SCOPE_RULE = "an exemption needs a scope: namespaces, a podSelector that isn't empty, or both"
_REASON_RULE = "an exemption needs a reason"


def _time(value: Any) -> datetime:
    if not isinstance(value, str) or not re.fullmatch(_TIME, value):
        raise ValueError(f'"{value!s:.60}" is not a time with a zone, such as 2027-03-31T00:00:00Z')
    return datetime.fromisoformat(value)


Time = Annotated[
    datetime,
    BeforeValidator(_time),
    WithJsonSchema({"type": "string", "format": "date-time", "pattern": _TIME}),
]
NamespaceName = Annotated[str, Field(max_length=63, pattern=f"^{DNS_LABEL}$")]


class Exemption(Model):
    """Pods that the minimum doesn't apply to. All the scopes that are given must match."""

    model_config = {
        "json_schema_extra": {
            "x-kubernetes-validations": [
                {
                    "rule": "(has(self.namespaces) && size(self.namespaces) > 0)"
                    " || (has(self.podSelector) && ("
                    "(has(self.podSelector.matchLabels) && size(self.podSelector.matchLabels) > 0)"
                    " || (has(self.podSelector.matchExpressions)"
                    " && size(self.podSelector.matchExpressions) > 0)))",
                    "message": _SCOPE_RULE,
                },
                {"rule": "self.reason.trim() != ''", "message": _REASON_RULE},
            ]
        }
    }

    namespaces: list[NamespaceName] = Field(
        [], max_length=MAX_VALUES, description="Names of namespaces whose pods are exempt."
    )
    pod_selector: LabelSelector | None = Field(
        None, description="Labels of exempt pods. Anyone who can label a pod in scope can use it."
    )
    reason: str = Field(max_length=1024, description="Why these pods are exempt.")
    expires: Time | None = Field(
        None, description="When the exemption ends, such as 2027-03-31T00:00:00Z."
    )

    @model_validator(mode="after")
    def _has_scope_and_reason(self) -> Self:
        if not self.namespaces and not (self.pod_selector and self.pod_selector.keys()):
            raise ValueError(_SCOPE_RULE)
        if not self.reason.strip():
            raise ValueError(_REASON_RULE)
        return self

    def expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires <= now


class Qos(Model):
    minimum: QosClass = Field(
        description="The lowest class allowed: BestEffort < Burstable < Guaranteed."
    )
    action: QosAction = Field(
        "Audit",
        description="Audit flags pods below the minimum. Warn also warns whoever creates one."
        " Deny refuses to create one.",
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
        " supplies the LimitRange, then the first name.",
    )
    limits: list[LimitRangeItem] = Field(
        [], max_length=3, description="The spec.limits of the LimitRange kept in each namespace."
    )
    qos: Qos | None = Field(
        None, description="The lowest QoS class for pods. Every selecting policy's rule applies."
    )

    @field_validator("limits")
    @classmethod
    def _one_item_a_type(cls, items: list[LimitRangeItem]) -> list[LimitRangeItem]:
        check_types_differ(items)
        return items
