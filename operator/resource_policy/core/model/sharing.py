"""One instance for equal values, of which thousands would be kept."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, TypeVar, cast

H = TypeVar("H", bound=Hashable)
T = TypeVar("T")


def shared(value: H) -> H:
    """An equal value that was given lately, or this one."""
    return cast("H", _first(value))


@lru_cache(maxsize=4096, typed=True)
def _first(value: Hashable) -> Hashable:
    return value


def shared_table(table: dict[H, T]) -> dict[H, T]:
    """The same for a dict, which must not be changed any more."""
    return _first_table(tuple(table.items()))


@lru_cache(maxsize=4096)
def _first_table(entries: tuple[tuple[Any, Any], ...]) -> dict[Any, Any]:
    return dict(entries)
