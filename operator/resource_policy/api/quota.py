"""A ResourceQuota's spec: as users write it, by value, and what the server refuses."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from msgspec import Struct, to_builtins
from pydantic import Field, model_validator

from resource_policy.api.limits import MAX_RESOURCES, Quantities
from resource_policy.api.model import FieldError, Model
from resource_policy.api.quantity import Amounts, format_quantity, parse_amounts
from resource_policy.api.resource_names import HUGEPAGES, is_extended, is_qualified_name
from resource_policy.api.selector import VALUES_RULE

Scope = Literal[
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
]
MAX_SCOPE_TERMS = 16
COMPUTE = tuple(f"{side}{n}" for side in ("", "requests.", "limits.") for n in ("cpu", "memory"))
COUNTS = (
    *("pods", "persistentvolumeclaims", "resourcequotas", "replicationcontrollers", "secrets"),
    *("configmaps", "services", "services.nodeports", "services.loadbalancers"),
)
STANDARD = (
    *COMPUTE,
    *COUNTS,
    *(f"{side}ephemeral-storage" for side in ("", "requests.", "limits.")),
    "requests.storage",
)
PAGES = (HUGEPAGES, f"requests.{HUGEPAGES}")
# The standard names that a scope can be combined with, where not those of pods.
SCOPED: dict[str, tuple[str, ...]] = {
    "BestEffort": ("pods",),
    "VolumeAttributesClass": ("persistentvolumeclaims", "requests.storage"),
}
OF_PODS = ("pods", *COMPUTE)
WITH_VALUES = ("PriorityClass", "VolumeAttributesClass")
OPPOSITES = (("BestEffort", "NotBestEffort"), ("Terminating", "NotTerminating"))


class ScopeTerm(Struct, frozen=True, rename="camel"):
    scope_name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class QuotaTerms(Struct, frozen=True, cache_hash=True, weakref=True):
    """A quota's spec by value. Namespaces with the same one share it."""

    hard: Amounts
    scopes: tuple[str, ...] = ()
    selector: tuple[ScopeTerm, ...] = ()

    @property
    def conditions(self) -> tuple[ScopeTerm, ...]:
        return (*map(ScopeTerm, self.scopes), *self.selector)

    def manifest(self) -> dict[str, Any]:
        """None for what it lacks, which removes that in a merge patch."""
        selector = {"matchExpressions": to_builtins(self.selector)} if self.selector else None
        hard = format_hard(self.hard)
        return {"hard": hard, "scopes": list(self.scopes) or None, "scopeSelector": selector}


def format_hard(amounts: Mapping[str, int]) -> dict[str, str]:
    return {key: format_quota(key, amounts[key]) for key in sorted(amounts)}


def in_bytes(key: str) -> bool:
    return key.endswith(("memory", "storage")) or HUGEPAGES in key


def rounded_down(key: str, amount: int) -> int:
    """Only CPU comes in fractions."""
    return amount if key in ("cpu", "requests.cpu", "limits.cpu") else amount // 1000 * 1000


def format_quota(key: str, amount: int) -> str:
    """Only bytes are spelt with a suffix."""
    return format_quantity("memory" if in_bytes(key) else "cpu", amount)


def quota_words(key: str, amount: int) -> str:
    """With its unit, for a sentence."""
    number = format_quota(key, amount)
    if in_bytes(key):
        return number + (" bytes" if number[-1].isdigit() else "")
    name = key.removeprefix("requests.").removeprefix("limits.")
    if name == "cpu":
        return f"{number} CPU" + ("s" if amount > 1000 and not amount % 1000 else "")
    name = name.rpartition("storageclass.storage.k8s.io/")[2].removeprefix("count/")
    return f"{number} {name.removesuffix('s') if amount == 1000 and name.isalpha() else name}"


class ScopeRequirement(Model):
    """A condition on one scope."""

    scope_name: Scope = Field(description="The scope.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(
        description="Only PriorityClass and VolumeAttributesClass take another than Exists."
    )
    values: list[Annotated[str, Field(max_length=253)]] = Field(
        [], max_length=MAX_RESOURCES, description="For In and NotIn."
    )

    @model_validator(mode="after")
    def _operator_fits(self) -> Self:
        if self.operator != "Exists" and self.scope_name not in WITH_VALUES:
            raise FieldError(("operator",), f"must be Exists for the scope {self.scope_name}")
        if (self.operator in ("In", "NotIn")) != bool(self.values):
            raise FieldError(("values",), VALUES_RULE)
        return self


class ScopeSelector(Model):
    match_expressions: list[ScopeRequirement] = Field(
        [], max_length=MAX_SCOPE_TERMS, description="Conditions that must all hold."
    )


class QuotaSpec(Model):
    hard: Quantities = Field(
        {}, description="The most that a namespace may use, by name, such as requests.cpu."
    )
    scopes: list[Scope] = Field(
        [], max_length=MAX_SCOPE_TERMS, description="It counts only what is in all these scopes."
    )
    scope_selector: ScopeSelector | None = Field(None, description="Scopes, with conditions.")

    def terms(self) -> QuotaTerms:
        found = self.scope_selector.match_expressions if self.scope_selector else ()
        selector = tuple(ScopeTerm(t.scope_name, t.operator, tuple(t.values)) for t in found)
        return QuotaTerms(parse_amounts(self.hard), tuple(self.scopes), selector)

    @model_validator(mode="after")
    def _server_accepts(self) -> Self:
        for error in refusals(self.terms()):
            raise error
        return self


def refusals(terms: QuotaTerms) -> Iterator[FieldError]:
    for name, amount in terms.hard.items():
        standard = name in STANDARD or name.startswith(PAGES)
        if not is_qualified_name(name) or not (standard or "/" in name):
            hint = "use one such as requests.cpu, limits.memory, pods or count/jobs.batch"
            yield FieldError(("hard", name), f"not a name that a quota knows; {hint}")
        whole = name in COUNTS or (is_extended(name) and not name.startswith("requests."))
        if whole and amount % 1000:
            yield FieldError(("hard", name), "must be a whole number")
        for scope in (term.scope_name for term in terms.conditions if standard):
            if name not in SCOPED.get(scope, OF_PODS):
                yield FieldError(("hard", name), f"can't be combined with the scope {scope}")
    chosen = {"scopes": terms.scopes, "scopeSelector": [t.scope_name for t in terms.selector]}
    for field, scopes in chosen.items():
        for first, second in OPPOSITES:
            if first in scopes and second in scopes:
                yield FieldError((field,), f"{first} and {second} exclude each other")


def device_of(key: str) -> str | None:
    """The extended resource, such as a GPU, that a key of `hard` counts."""
    name = key.removeprefix("requests.")
    return name if name != key and is_extended(name) else None
