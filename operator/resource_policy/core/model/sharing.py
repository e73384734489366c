"""One instance for equal values, of which thousands would be kept."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

H = TypeVar("H", bound=Hashable)
T = TypeVar("T")
_in_use: WeakValueDictionary[int, Any] = WeakValueDictionary()


def shared_record(record: H) -> H:
    """An equal one that is in use, or this one. Nothing is kept for longer than its last user."""
    found: H = _in_use.setdefault(hash(record), record)
    return found if found == record else record


def shared(value: H) -> H:
    """For small values that can't be held weakly: an equal one that was given lately."""
    return cast("H", _first(value))


def shared_table(table: dict[H, T]) -> dict[H, T]:
    """The same for a dict, which must not be changed any more."""
    return _first_table(tuple(table.items()))


@lru_cache(maxsize=256)
def _first(value: Hashable) -> Hashable:
    return value


@lru_cache(maxsize=512)
def _first_table(entries: tuple[tuple[Any, Any], ...]) -> dict[Any, Any]:
    return dict(entries)
