"""Caches that a few huge arguments can't fill, though a tenant chooses the arguments."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
_BUDGET = 8 * 2**20


def remembered(
    entries: int, weigh: Callable[..., int], of_result: Callable[[Any], int] = lambda _: 0
) -> Callable[[F], F]:
    """An `lru_cache` that starts afresh once its oversized entries have used up the budget.

    `weigh` is given the arguments of a call that missed, and estimates the entry's bytes.
    `of_result` adds those that the arguments don't foretell.
    """

    def decorate(function: F) -> F:
        load = 0

        @lru_cache(maxsize=entries)
        @wraps(function)
        def cached(*arguments: Any, **named: Any) -> Any:
            nonlocal load
            result = function(*arguments, **named)
            if (weight := weigh(*arguments, **named) + of_result(result)) * entries > _BUDGET:
                load += weight
                if load > _BUDGET:
                    load = weight
                    cached.cache_clear()
            return result

        return cast("F", cached)

    return decorate
