"""Finding the few edits that fail among many, by halving."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def sift(
    units: Sequence[T], fault: Callable[[list[T], Sequence[T]], str | None]
) -> tuple[list[T], list[tuple[T, str]]]:
    """Those that pass together, and each other one with its fault.

    `fault` is given those that have passed so far, and the ones to try on top of them.
    """
    kept, failed, batches = list[T](), list[tuple[T, str]](), [units] if units else []
    while batches:
        batch = batches.pop()
        if (why := fault(kept, batch)) is None:
            kept += batch
        elif half := len(batch) // 2:
            batches += (batch[half:], batch[:half])
        else:
            failed.append((batch[0], why))
    return kept, failed
