"""Running the user's helm or kustomize."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from resource_policy.files.errors import InputError
from resource_policy.files.text import decoded, normalized

T = TypeVar("T")
U = TypeVar("U")
_SECONDS, _HALF_A_MESSAGE = 300, 2000
_AT_ONCE = min(8, (os.cpu_count() or 1) + 2)


def output_of(command: list[str], verb: str, subject: str) -> str:
    # Both spend much of a short run on collecting garbage.
    environment = {"GOGC": "400", **os.environ}
    try:
        ran = subprocess.run(
            command,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            timeout=_SECONDS,
            env=environment,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise InputError(f"can't {verb} it: {error}", subject) from None
    if ran.returncode:
        cause = " ".join(ran.stderr.decode(errors="replace").split())
        if len(cause) > 2 * _HALF_A_MESSAGE:  # Its cause comes last.
            cause = f"{cause[:_HALF_A_MESSAGE]} ... {cause[-_HALF_A_MESSAGE:]}"
        raise InputError(f"{Path(command[0]).name} can't {verb} it: {cause}", subject)
    return normalized(decoded(ran.stdout, subject))


def side_by_side(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """For work that mostly waits for one of them. The results come in order."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        yield from pool.map(work, items)
