"""A finding: what is wrong, where, and how to mend it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning"]
# An Event's message may not be longer, and an annotation needn't be.
_SUMMARY_BYTES = 1000


class Finding(Struct, frozen=True):
    rule: str
    severity: Severity
    headline: str
    """The consequence. Findings that share one are shown together."""
    detail: str
    """The container, the field and the fix."""
    container: str | None = None
    field: str | None = None
    policy: str | None = None
    claim: str | None = None

    @property
    def message(self) -> str:
        return f"{self.headline}: {self.detail}"


def by_headline(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        groups.setdefault(finding.headline, []).append(finding)
    return groups


def summarize(findings: Iterable[Finding]) -> str:
    """Join findings into one bounded line."""
    return shorten(
        ". ".join(
            f"{headline}: {' | '.join(finding.detail for finding in group)}"
            for headline, group in by_headline(findings).items()
        )
    )


def shorten(text: str) -> str:
    data = text.encode()
    if len(data) <= _SUMMARY_BYTES:
        return text
    return data[:_SUMMARY_BYTES].decode(errors="ignore") + " [cut short]"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
