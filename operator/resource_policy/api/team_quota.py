"""A policy's quota: a ResourceQuota's spec, the table of teams, and the label that makes a team."""

import re
from collections.abc import Iterator
from typing import Any, Self

from msgspec.structs import replace
from pydantic import Field, model_validator

from resource_policy.api.exemption import Time
from resource_policy.api.limits import Quantities
from resource_policy.api.members import BudgetMember, is_percentage
from resource_policy.api.model import FieldError, Model, Path
from resource_policy.api.quantity import parse_amounts
from resource_policy.api.quota import QuotaSpec, refusals
from resource_policy.api.resource_names import DNS_LABEL
from resource_policy.api.selector import MAX_VALUES, LabelKey, LabelValue

MAX_OVERRIDES = 512
MAX_OVERRIDE_VALUES = 4096
"""In all. The API server checks them within a budget."""
TOO_MANY_VALUES = f"at most {MAX_OVERRIDE_VALUES} values in all; split the policy"
MAX_MEMBERS = 128
MAX_MEMBER_VALUES = 512
TOO_MANY_MEMBER_VALUES = f"at most {MAX_MEMBER_VALUES} values in all; select namespaces by label"
NEEDS_SHARED_BY = "needs sharedBy (for other amounts in single namespaces, use overrides)"
NO_TOTAL = "neither hard nor an override has this key, so there is no total to take it from"
NEEDS_REASON = "is required with expires"
NEEDS_HARD = "needs a value, such as requests.cpu: 8"
NOT_A_NAMESPACE = "is not the name of a namespace (for the value of a label, set sharedBy)"


class QuotaOverride(Model):
    """Other amounts for some namespaces or groups."""

    names: list[LabelValue] = Field(
        min_length=1,
        max_length=MAX_VALUES,
        description="Namespaces, or with sharedBy the values of that label.",
    )
    hard: Quantities = Field(description="They replace those keys, and leave the others.")
    reason: str = Field("", max_length=1024, description="Why. It is required with expires.")
    expires: Time | None = Field(
        None, description="When the override ends, such as 2027-03-31T00:00:00Z."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.hard:
            raise FieldError(("hard",), NEEDS_HARD)
        if self.expires and not self.reason.strip():
            raise FieldError(("reason",), NEEDS_REASON)
        return self


class TeamQuota(QuotaSpec):
    shared_by: LabelKey | None = Field(
        None,
        description="A namespace label. Namespaces with one value of it share one budget. One"
        " without the label has hard to itself.",
    )
    overrides: list[QuotaOverride] = Field(
        [], max_length=MAX_OVERRIDES, description="They apply to hard in order, key by key."
    )
    members: list[BudgetMember] = Field(
        [],
        max_length=MAX_MEMBERS,
        description="What single namespaces are sure of, or may take at most, of a shared budget."
        " They apply in order, key by key.",
    )

    def tables(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Each `hard`, with its place in the policy."""
        yield ("spec", "quota", "hard"), self.hard
        for index, override in enumerate(self.overrides):
            yield ("spec", "quota", "overrides", index, "hard"), override.hard

    def maximums(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """The same for each member's `max`."""
        for index, member in enumerate(self.members):
            yield ("spec", "quota", "members", index, "max"), member.max

    @model_validator(mode="before")
    @classmethod
    def _from_a_plain_quota(cls, data: Any) -> Any:
        return data.model_dump(by_alias=True) if type(data) is QuotaSpec else data

    @model_validator(mode="after")
    def _overrides_fit(self) -> Self:
        if sum(len(override.hard) for override in self.overrides) > MAX_OVERRIDE_VALUES:
            raise FieldError(("overrides",), TOO_MANY_VALUES)
        terms = self.terms()
        for index, override in enumerate(self.overrides):
            for error in refusals(replace(terms, hard=parse_amounts(override.hard))):
                raise FieldError(("overrides", index, *error.path), error.cause)
            for name in () if self.shared_by else override.names:
                if not re.fullmatch(DNS_LABEL, name):
                    raise FieldError(("overrides", index, "names"), f'"{name}" {NOT_A_NAMESPACE}')
        return self

    @model_validator(mode="after")
    def _members_fit(self) -> Self:
        if not self.members:
            return self
        if not self.shared_by:
            raise FieldError(("members",), NEEDS_SHARED_BY)
        if sum(len(m.reserved) + len(m.max) for m in self.members) > MAX_MEMBER_VALUES:
            raise FieldError(("members",), TOO_MANY_MEMBER_VALUES)
        terms, totals = self.terms(), {key for _, hard in self.tables() for key in hard}
        for index, member in enumerate(self.members):
            for field, values in (("reserved", member.reserved), ("max", member.max)):
                fixed = {key: value for key, value in values.items() if not is_percentage(value)}
                for error in refusals(replace(terms, hard=parse_amounts(fixed))):
                    raise FieldError(("members", index, field, error.path[-1]), error.cause)
                for key in sorted(values.keys() - totals):
                    if field == "reserved" or key not in fixed:
                        raise FieldError(("members", index, field, key), NO_TOTAL)
        return self
