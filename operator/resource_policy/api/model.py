"""What all API models share: camelCase fields, strictness, and readable errors."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

Path = tuple[str | int, ...]


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _prune_nulls(cls, data: Any) -> Any:
        return without_nulls(data)


def without_nulls(data: Any) -> Any:
    """Drop a mapping's null values, as the API server does before it stores a custom resource."""
    if isinstance(data, dict):
        return {key: value for key, value in data.items() if value is not None}
    return data


class FieldError(ValueError):
    """A mistake in an object, at a path below the place where it is raised."""

    def __init__(self, path: Path, cause: str, unknown: bool = False) -> None:
        super().__init__(f"{format_path(path)}: {cause}" if path else cause)
        self.path = path
        self.cause = cause
        self.unknown = unknown
        """Whether the field is one that the model doesn't have."""


def format_path(path: Sequence[str | int]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]


def field_errors(error: ValidationError, root: Path) -> list[FieldError]:
    """Restate pydantic's errors as a path and a plain cause each."""
    plain = {"missing": "is required", "extra_forbidden": "unknown field"}
    errors = []
    for entry in error.errors():
        path = (*root, *(part for part in entry["loc"] if part != "[key]"))
        raised = entry.get("ctx", {}).get("error")
        if isinstance(raised, FieldError):
            errors.append(FieldError((*path, *raised.path), raised.cause))
        else:
            cause = str(raised) if raised else plain.get(entry["type"], entry["msg"])
            errors.append(FieldError(path, cause, entry["type"] == "extra_forbidden"))
    return errors
