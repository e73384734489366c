"""A finding: what is wrong, where, and how to mend it."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

from resource_policy.api.exemption import QosAction
from resource_policy.api.model import Path, format_path
from resource_policy.api.policy import QosClass
from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.model.catalogue import Check, Severity

# An Event's message may not be longer, and an annotation needn't be.
_SUMMARY_BYTES = 1000


_MOST_MERGED = 12
Proposal = tuple[str, int | None, int | None]
"""A resource, its request and its limit. With neither, the amount is for its owner to choose."""


class Finding(Struct, frozen=True, cache_hash=True, weakref=True):
    rule: Check
    severity: Severity
    headline: str
    """The consequence. Findings that share one are shown together."""
    detail: str
    """The container, the field and the fix."""
    container: str | None = None
    field: str | None = None
    """`path` in words."""
    policy: str | None = None
    claim: str | None = None
    path: Path = ()
    """The field, from the container, the claim's spec, the pod's spec or the policy."""
    side: str | None = None
    """Either "request" or "limit"."""
    resource: str | None = None
    wanted: int | None = None
    """The value that mends it, where one follows."""
    fault: str = ""
    """What is wrong, without the container and the fix."""
    action: QosAction | None = None
    minimum: QosClass | None = None
    policy_rule: str | None = None
    """The name of the policy's rule, unless it is about its minimum."""
    proposal: tuple[Proposal, ...] = ()
    """The resources at fault, where they aren't just `resource`, and what the fix makes them."""
    quota: str | None = None
    """Empty where the fault is that there is none."""
    gaps: tuple[tuple[str, int | None], ...] = ()
    """How far each value is off, in thousandths; None for one that is missing."""

    @classmethod
    def of(cls, rule: Check, headline: str, detail: str, /, *more: Any, **named: Any) -> "Finding":
        return cls(rule, rule.severity, headline, detail, *more, **named)

    def __post_init__(self) -> None:
        if self.path and self.field is None:
            force_setattr(self, "field", format_path(self.path))

    @property
    def subject(self) -> tuple[str | None, ...]:
        """What it is about, whatever the amounts are."""
        return self.rule, self.container, self.policy, self.policy_rule, self.resource

    @property
    def exactly(self) -> object:
        """The fault with its amounts and its consequence, but not its advice."""
        return self.subject, self.action, self.side, self.minimum, self.fault, self.gaps

    @property
    def needs_size(self) -> bool:
        """Whether its fix leaves an amount of CPU or memory for the pod's owner to choose."""
        return any(name in ("cpu", "memory") and not any(pair) for name, *pair in self.proposal)

    @property
    def message(self) -> str:
        return f"{self.headline}: {self.detail}"


def value_path(side: str, resource: str) -> Path:
    return "resources", f"{side}s", resource


def of_first_containers(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One check's findings, up to the most containers that are worded. A pod can have thousands."""
    seen = set()
    for finding in findings:
        seen.add(finding.container)
        if len(seen) - (None in seen) > MAX_CONTAINERS:
            return
        yield finding


def by_headline(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        groups.setdefault(finding.headline, []).append(finding)
    return groups


def merged(groups: Sequence[Sequence[Finding]], shown: int | None = None) -> tuple[Finding, ...]:
    """The findings of several pods, in an order that doesn't depend on which came first.

    Pods that each have their own resources would give thousands, so only a few are kept.
    With `shown`, those come from that many of the groups, and the rest are only counted.
    """
    groups = [group for group in groups if group]
    if all(group == groups[0] for group in groups):
        return tuple(groups[0]) if groups else ()
    distinct = {finding.message: finding for group in groups[:shown] for finding in group}
    total = len({finding.message for group in groups for finding in group})
    # One of each container and rule comes before the second of any.
    seen: Counter[tuple[str, str | None, str | None]] = Counter()
    ranked = []
    for message in sorted(distinct):
        found = distinct[message]
        kind = (found.rule, found.container, found.policy_rule)
        ranked.append((found.severity != "error", seen[kind], message))
        seen[kind] += 1
    kept = [distinct[m] for m in sorted(m for *_, m in heapq.nsmallest(_MOST_MERGED, ranked))]
    if left := total - len(kept):
        detail = f"{plural(left, 'more finding')} on its other pods; explain a pod to see its own"
        kept.append(Finding.of(Check.FINDINGS_LEFT_OUT, "has more", detail))
    return tuple(kept)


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


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def some_names(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + (
        f" and {len(names) - shown:,} more" if len(names) > shown else ""
    )
