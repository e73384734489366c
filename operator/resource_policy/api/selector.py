"""The standard Kubernetes label selector."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from resource_policy.api.model import FieldError, Model, without_nulls
from resource_policy.api.resource_names import LABEL_VALUE, QUALIFIED_NAME, is_qualified_name

MAX_TERMS = 64
MAX_VALUES = 1024
VALUES_RULE = "In and NotIn need values; Exists and DoesNotExist take none"


def _label_key(key: str) -> str:
    if not is_qualified_name(key):
        raise ValueError(f'"{key:.80}" is not a label key, such as tier or example.com/tier')
    return key


def _label_value(value: str) -> str:
    if not re.fullmatch(LABEL_VALUE, value):
        raise ValueError(
            f'"{value:.80}" is not a label value: at most 63 letters, digits, "-", "_" and "."'
        )
    return value


def check_label(key: str, value: str) -> None:
    """Raise ValueError if the API server would refuse the label."""
    _label_key(key)
    _label_value(value)


def meets(labels: Mapping[str, str], key: str, operator: str, values: Collection[str]) -> bool:
    found = labels.get(key) in values if values else key in labels
    return found == (operator in ("In", "Exists"))


LabelKey = Annotated[
    str,
    AfterValidator(_label_key),
    WithJsonSchema({"type": "string", "maxLength": 317, "pattern": QUALIFIED_NAME}),
]
LabelValue = Annotated[
    str,
    AfterValidator(_label_value),
    WithJsonSchema({"type": "string", "maxLength": 63, "pattern": LABEL_VALUE}),
]


class Requirement(Model):
    """A condition on one label."""

    model_config = {
        "json_schema_extra": {
            "x-kubernetes-validations": [
                {
                    "rule": "(self.operator in ['In', 'NotIn'])"
                    " == (has(self.values) && size(self.values) > 0)",
                    "message": VALUES_RULE,
                }
            ]
        }
    }

    key: LabelKey = Field(description="The label's key.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(
        description="How the label relates to the values. NotIn also matches a missing label."
    )
    values: list[LabelValue] = Field([], max_length=MAX_VALUES, description=f"{VALUES_RULE}.")

    @model_validator(mode="after")
    def _values_fit_operator(self) -> Self:
        if (self.operator in ("In", "NotIn")) != bool(self.values):
            raise FieldError(("values",), VALUES_RULE)
        return self

    def matches(self, labels: Mapping[str, str]) -> bool:
        return meets(labels, self.key, self.operator, self.values)


class LabelSelector(Model):
    match_labels: Annotated[dict[LabelKey, LabelValue], BeforeValidator(without_nulls)] = Field(
        {}, max_length=MAX_TERMS, description="Labels that must all be present with these values."
    )
    match_expressions: list[Requirement] = Field(
        [], max_length=MAX_TERMS, description="Conditions that must all hold."
    )

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and (
            not self.match_expressions
            or all(requirement.matches(labels) for requirement in self.match_expressions)
        )

    def decides(self, labels: Mapping[str, str], unknown: str) -> bool | None:
        """As `matches`, but None if that depends on a label whose value is `unknown`."""
        open_keys = {key for key, value in labels.items() if value == unknown}
        if open_keys.isdisjoint(self.keys()):
            return self.matches(labels)
        terms = [t for t in self.match_expressions if not (t.values and t.key in open_keys)]
        equal = {key: value for key, value in self.match_labels.items() if key not in open_keys}
        if not (equal.items() <= labels.items() and all(t.matches(labels) for t in terms)):
            return False
        settled = len(terms) + len(equal) == len(self.match_expressions) + len(self.match_labels)
        return settled or None

    def keys(self) -> set[str]:
        """The labels that the outcome depends on."""
        return {*self.match_labels, *(requirement.key for requirement in self.match_expressions)}
