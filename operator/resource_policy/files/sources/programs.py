"""Running the user's helm or kustomize."""

import subprocess
from pathlib import Path

from resource_policy.files.errors import InputError
from resource_policy.files.text import decoded, normalized

_SECONDS = 300


def output_of(command: list[str], verb: str, subject: str) -> str:
    try:
        ran = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"can't {verb} it: {error}", subject) from None
    if ran.returncode:
        cause = " ".join(ran.stderr.decode(errors="replace").split())
        raise InputError(f"{Path(command[0]).name} can't {verb} it: {cause:.600}", subject)
    return normalized(decoded(ran.stdout, subject))
