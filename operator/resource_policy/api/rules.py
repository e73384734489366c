"""A policy's rules: what each container's requests and limits must be like."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.alias_generators import to_snake

from resource_policy.api.exemption import Exemption, QosAction
from resource_policy.api.limits import Quantity
from resource_policy.api.model import FieldError, Model, without_nulls
from resource_policy.api.quantity import parse_quantity, rounded_up_by
from resource_policy.api.resource_names import DNS_LABEL, is_resource_name
from resource_policy.api.selector import LabelSelector

MAX_RULES = 16
MAX_RULE_RESOURCES = 7
"""With more, the largest policy would leave no CEL budget for the message on a resize."""
MAX_RULE_EXEMPTIONS = 32
MAX_EXCEPTED = 32
MAX_RATIO = 1000
MAX_CONTAINERS = 128
"""Up to here, Warn and Deny evaluate the largest legal policy within CEL's budget."""
NO_RESOURCES = "a rule needs at least one resource, such as memory: {limit: Required}"
NO_DEMAND = "says nothing; give a request, limit, min, max or ratio"
NOT_A_RESOURCE = (
    "not a resource of a container; use cpu, memory, ephemeral-storage, hugepages-<size>"
    " or a name with a domain"
)

Bound = Literal["min", "max", "ratio"]
Name = Annotated[str, Field(max_length=63, pattern=f"^{DNS_LABEL}$")]


class ResourceRule(Model):
    """What a rule asks of one resource. Zero counts as unset."""

    request: Literal["Required"] | None = Field(None, description="Required: set and above zero.")
    limit: Literal["Required", "Forbidden", "EqualsRequest"] | None = Field(
        None,
        description="Required: set and above zero. Forbidden: unset or zero."
        " EqualsRequest: both are set, above zero and equal.",
    )
    min: Quantity = Field(None, description="The lowest request or limit, where one is set.")
    max: Quantity = Field(None, description="The highest request or limit, where one is set.")
    ratio: Quantity = Field(
        None, description="The highest limit divided by request, where both are set; 1 to 1000."
    )

    def bound(self, name: Bound) -> int | None:
        value = getattr(self, to_snake(name))
        if value is None:
            return None
        # Pods' values are whole thousandths, so a finer maximum is as good as the one below it.
        return parse_quantity(value) - (name == "max" and rounded_up_by(value) > 0)

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        low, high, ratio = self.bound("min"), self.bound("max"), self.bound("ratio")
        if not self.model_fields_set:
            raise ValueError(NO_DEMAND)
        if low is not None and high is not None and low > parse_quantity(self.max):
            raise FieldError(("min",), f"{self.min} is greater than max {self.max}")
        if ratio is not None and ratio < 1000:
            raise FieldError(("ratio",), f"{self.ratio} is less than 1")
        if ratio is not None and ratio > MAX_RATIO * 1000:
            raise FieldError(("ratio",), f"{self.ratio} is greater than {MAX_RATIO}")
        if rounded_up_by(self.ratio):
            raise FieldError(("ratio",), f"{self.ratio} has more than three decimals")
        return self


class Rule(Model):
    """What every container of some pods must meet, after all defaults."""

    name: Name = Field(description="A DNS label, unique in the policy.")
    action: QosAction = Field(
        "Audit",
        description="Audit flags pods that break it. Warn also warns whoever creates one."
        " Deny refuses to create one, or to resize one so that it breaks the rule.",
    )
    pod_selector: LabelSelector | None = Field(
        None, description="The pods that it applies to; all by default."
    )
    except_containers: list[Name] = Field(
        [], max_length=MAX_EXCEPTED, description="Names of containers that it passes over."
    )
    exemptions: list[Exemption] = Field(
        [], max_length=MAX_RULE_EXEMPTIONS, description="Pods that it doesn't apply to."
    )
    resources: Annotated[dict[str, ResourceRule], BeforeValidator(without_nulls)] = Field(
        max_length=MAX_RULE_RESOURCES, description="What it asks, by resource name."
    )

    @model_validator(mode="after")
    def _names_resources(self) -> Self:
        if not self.resources:
            raise FieldError(("resources",), NO_RESOURCES)
        for name in self.resources:
            if not is_resource_name(name):
                raise FieldError(("resources", name), NOT_A_RESOURCE)
        return self


def check_names_differ(rules: Iterable[Rule]) -> None:
    seen = set()
    for index, rule in enumerate(rules):
        if rule.name in seen:
            raise FieldError((index, "name"), f'"{rule.name}" is used twice')
        seen.add(rule.name)
