"""What a minimum and a rule have in common: an action, and exemptions."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from resource_policy.api.model import Model
from resource_policy.api.resource_names import DNS_LABEL
from resource_policy.api.selector import MAX_VALUES, LabelSelector

QosAction = Literal["Audit", "Warn", "Deny"]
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
    """Pods that a minimum or a rule doesn't apply to. All the scopes that are given must match."""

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
