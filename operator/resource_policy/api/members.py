"""What single namespaces are sure of, or may take at most, of a shared budget."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from resource_policy.api.exemption import NamespaceName
from resource_policy.api.limits import MAX_RESOURCES, UNTYPED, check_quantity
from resource_policy.api.model import FieldError, Model, without_nulls
from resource_policy.api.selector import MAX_VALUES, LabelSelector

PERCENTAGE = "^(100([.]0{1,3})?|[0-9]{1,2}([.][0-9]{1,3})?)%$"
WHOLE = 100_000
NOT_A_PERCENTAGE = "is not a percentage from 0% to 100%, such as 60% or 12.5%"
NEEDS_NAMESPACES = "needs names or a namespaceSelector"
NEEDS_AMOUNTS = "needs reserved or max"


def is_percentage(value: Any) -> bool:
    return isinstance(value, str) and "%" in value


def parts_of(percentage: str) -> int:
    """Of WHOLE."""
    return int(Fraction(percentage.strip().removesuffix("%")) * WHOLE / 100)


def _check_amount(value: Any) -> Any:
    if not is_percentage(value):
        return check_quantity(value)
    if not re.fullmatch(PERCENTAGE, value.strip()):
        raise ValueError(f'"{value:.60}" {NOT_A_PERCENTAGE}')
    return value


MemberAmounts = Annotated[
    dict[str, Annotated[Any, AfterValidator(_check_amount), UNTYPED]],
    BeforeValidator(without_nulls),
    Field(max_length=MAX_RESOURCES),
]


class BudgetMember(Model):
    """Amounts for each namespace that matches. Each is a quantity, or a percentage of the total."""

    names: list[NamespaceName] = Field([], max_length=MAX_VALUES, description="Namespaces.")
    namespace_selector: LabelSelector | None = Field(
        None, description="Labels of namespaces. Beside names, both must match."
    )
    reserved: MemberAmounts = Field({}, description="No other namespace can take this.")
    max: MemberAmounts = Field(
        {}, description="The most that it may take. It may have keys that the total lacks."
    )

    def matches(self, name: str, labels: Mapping[str, str]) -> bool:
        return (not self.names or name in self.names) and (
            self.namespace_selector is None or self.namespace_selector.matches(labels)
        )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.names and self.namespace_selector is None:
            raise FieldError((), NEEDS_NAMESPACES)
        if not (self.reserved or self.max):
            raise FieldError((), NEEDS_AMOUNTS)
        return self
