"""Reading the scheduler's PodScheduled condition, whose text alone names the resource."""

import re

# A whole resource name: "cpu.example.com/shares" is not cpu, and a full stop is no part of it.
_INSUFFICIENT = re.compile(r"\bInsufficient ([A-Za-z0-9](?:[-\w./]{0,315}[A-Za-z0-9])?)", re.ASCII)


def is_rejection(status: str, reason: str) -> bool:
    """Gated pods, and errors of the scheduler itself, have other reasons."""
    return status == "False" and reason == "Unschedulable"


def insufficient_resources(message: str) -> tuple[str, ...]:
    # What follows "preemption:" is about nodes with their victims removed, not about the pod now.
    verdict = message.partition("preemption:")[0]
    return tuple(sorted(set(_INSUFFICIENT.findall(verdict))))
