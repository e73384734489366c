"""One instance for equal values, of which thousands would be kept."""

from collections.abc import Hashable
from functools import lru_cache
from typing import TypeVar, cast

H = TypeVar("H", bound=Hashable)


def shared(value: H) -> H:
    """An equal value that was given lately, or this one."""
    return cast("H", _first(value))


@lru_cache(maxsize=4096, typed=True)
def _first(value: Hashable) -> Hashable:
    return value
