"""A LimitRange's items: as users write them, as the server stores them, and what it refuses."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from msgspec import Struct
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from resource_policy.api import resource_names
from resource_policy.api.model import FieldError, Model, without_nulls
from resource_policy.api.quantity import Amounts, format_quantity, parse_amounts, parse_quantity

MAX_RESOURCES = 64
FIELDS = ("min", "max", "default", "defaultRequest", "maxLimitRequestRatio")
ASCENDING = ("min", "defaultRequest", "default", "max")


class Limit(Struct, frozen=True, cache_hash=True):
    """One item of a LimitRange, by value and after the server's defaulting."""

    type: str
    min: Amounts
    max: Amounts
    default: Amounts
    default_request: Amounts
    ratio: Amounts

    def fields(self) -> dict[str, Amounts]:
        values = (self.min, self.max, self.default, self.default_request, self.ratio)
        return dict(zip(FIELDS, values, strict=True))

    def manifest(self) -> dict[str, Any]:
        given = {name: values.formatted() for name, values in self.fields().items() if values}
        return {"type": self.type, **given}


Limits = tuple[Limit, ...]


def stored_limit(item: Mapping[str, Any]) -> Limit:
    """Read an item and fill it in as the server does."""
    low, high, default, request, ratio = (parse_amounts(item.get(name)) for name in FIELDS)
    if item.get("type") == "Container":
        default = Amounts(high | default)
        request = Amounts(low | default | request)
    return Limit(item.get("type", ""), low, high, default, request, ratio)


def check_quantity(value: Any) -> Any:
    if parse_quantity(value) < 0:
        raise ValueError(f"{value} is negative")
    return value


# Int-or-string would refuse `cpu: 0.5`, which a LimitRange accepts.
UNTYPED = WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})
Quantity = Annotated[Any, AfterValidator(check_quantity), UNTYPED]
Quantities = Annotated[
    dict[str, Quantity], BeforeValidator(without_nulls), Field(max_length=MAX_RESOURCES)
]


class LimitRangeItem(Model):
    """Bounds and defaults for one type of object, exactly as in a LimitRange."""

    type: Literal["Container", "Pod", "PersistentVolumeClaim"] = Field(
        description="What the item applies to. Pod bounds the sum of a pod's containers."
    )
    min: Quantities = Field({}, description="The lowest request allowed, by resource name.")
    max: Quantities = Field(
        {}, description="The highest limit allowed. For Container, also the default if none is set."
    )
    default: Quantities = Field({}, description="The limit of a container that sets none.")
    default_request: Quantities = Field(
        {},
        description="The request of a container that sets neither a request nor a limit."
        " If omitted, it is default, else max, else min.",
    )
    max_limit_request_ratio: Quantities = Field(
        {}, description="The highest limit divided by request allowed; at least 1."
    )

    def stored(self) -> Limit:
        return stored_limit(self.model_dump(by_alias=True))

    @model_validator(mode="after")
    def _server_accepts(self) -> Self:
        for error in _refusals(self.stored(), self.model_dump(by_alias=True)):
            raise error
        return self


def check_types_differ(items: Iterable[LimitRangeItem]) -> None:
    seen = set()
    for index, item in enumerate(items):
        if item.type in seen:
            raise FieldError((index, "type"), f"{item.type} is listed twice; merge the two items")
        seen.add(item.type)


def _refusals(limit: Limit, written: Mapping[str, Any]) -> Iterator[FieldError]:
    claim = limit.type == "PersistentVolumeClaim"
    if claim and "storage" not in limit.min | limit.max:
        yield FieldError((), "type PersistentVolumeClaim needs min.storage or max.storage")
    standard = resource_names.CLAIM_RESOURCES if claim else resource_names.CONTAINER_RESOURCES
    for field in FIELDS:
        if limit.type == "Pod" and field.startswith("default") and written[field]:
            yield FieldError((field,), "type Pod takes no defaults; set them on type Container")
        for resource in written[field]:
            if not resource_names.is_resource_name(resource, standard):
                yield FieldError(
                    (field, resource),
                    f"not a resource of a {limit.type}; use {', '.join(standard)},"
                    " hugepages-<size> or a name with a domain, such as nvidia.com/gpu",
                )
    for resource in sorted({name for field in FIELDS for name in written[field]}):
        yield from _contradictions(limit, written, resource)


def _contradictions(limit: Limit, written: Mapping[str, Any], name: str) -> Iterator[FieldError]:
    # What the server fills in is a copy of a written value, so comparing those is enough.
    given = [(f, limit.fields()[f][name]) for f in ASCENDING if name in written[f]]
    for (lower, low), (upper, high) in zip(given, given[1:], strict=False):  # noqa: RUF007
        if low > high:
            yield FieldError(
                (lower, name),
                f"{format_quantity(name, low)} is greater than"
                f" {upper} {format_quantity(name, high)}",
            )
    if (ratio := limit.ratio.get(name)) is not None:
        path = ("maxLimitRequestRatio", name)
        if ratio < 1000:
            yield FieldError(path, f"{ratio / 1000:g} is less than 1")
        if limit.min.get(name) and name in limit.max:
            widest = float(limit.max[name]) / float(limit.min[name])
            if ratio / 1000 > widest:
                yield FieldError(path, f"{ratio / 1000:g} is greater than max/min = {widest:g}")
    request, default = limit.default_request.get(name), limit.default.get(name)
    comparable = request is not None and default is not None
    if comparable and request != default and not resource_names.can_overcommit(name):
        yield FieldError(
            ("defaultRequest", name), "must equal the default limit, as it can't be overcommitted"
        )
