"""A finding: what is wrong, where, and how to mend it."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.exemption import QosAction
from resource_policy.api.model import Path, format_path
from resource_policy.api.policy import QosClass
from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.model.catalogue import Check, Severity

# An Event's message may not be longer, and an annotation needn't be.
_SUMMARY_BYTES = 1000


FINDING_BYTES = 900
"""Roughly what a cache keeps for one."""
_MOST_MERGED = 12
Proposal = tuple[str, int | None, int | None]
"""A resource, its request and its limit. With neither, the amount is for its owner to choose."""


class Key(NamedTuple):
    """What a finding is about, whatever its amounts and its words are."""

    rule: Check
    subject: str = ""
    """What tells findings of one rule apart where nothing below does, such as "namespace/shop"."""
    container: str | None = None
    claim: str | None = None
    policy: str | None = None
    policy_rule: str | None = None
    """The name of the policy's rule, unless it is about its minimum."""
    quota: str | None = None
    """Empty where the fault is that there is none."""
    resource: str | None = None


class Fault(Struct, frozen=True):
    """Of a finding about a container's values, which advice is worked out for."""

    words: str
    """What is wrong, without the container and the fix."""
    side: str | None = None
    """Either "request" or "limit"."""
    proposal: tuple[Proposal, ...] = ()
    """The resources at fault, where they aren't just the key's, and what the fix makes them."""


class Breach(Struct, frozen=True):
    """Of a finding that a policy's minimum or rule causes."""

    action: QosAction
    minimum: QosClass | None = None


class Finding(Struct, frozen=True, cache_hash=True, weakref=True, kw_only=True):
    key: Key
    severity: Severity
    headline: str
    """The consequence. Findings that share one are shown together."""
    detail: str
    """The container, the field and the fix."""
    path: Path = ()
    """The field, from the container, the claim's spec, the pod's spec or the policy."""
    wanted: int | None = None
    """The value that mends it, where one follows."""
    gaps: tuple[tuple[str, int | None], ...] = ()
    """How far each value is off, in thousandths; None for one that is missing."""
    objects: tuple[str, ...] = ()
    """The names of those that it stands for, if it is said once for several."""
    fault: Fault | None = None
    breach: Breach | None = None

    @classmethod
    def of(
        cls, rule: Check, headline: str, detail: str, container: str | None = None, **more: Any
    ) -> "Finding":
        """`more` are further fields, its own and its key's."""
        about = {name: more.pop(name) for name in more.keys() & Key._fields}
        key = Key(rule, container=container, **about)
        return cls(key=key, severity=rule.severity, headline=headline, detail=detail, **more)

    def as_warning(self, headline: str | None = None, rule: Check | None = None) -> "Finding":
        key = self.key._replace(rule=rule or self.rule)
        return replace(self, key=key, severity="warning", headline=headline or self.headline)

    @property
    def rule(self) -> Check:
        return self.key.rule

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    @property
    def action(self) -> QosAction | None:
        return self.breach.action if self.breach else None

    @property
    def minimum(self) -> QosClass | None:
        return self.breach.minimum if self.breach else None

    @property
    def side(self) -> str | None:
        return self.fault.side if self.fault else None

    @property
    def proposal(self) -> tuple[Proposal, ...]:
        return self.fault.proposal if self.fault else ()

    @property
    def fault_words(self) -> str:
        return self.fault.words if self.fault else ""

    @property
    def field(self) -> str | None:
        return format_path(self.path) if self.path else None

    @property
    def exactly(self) -> object:
        """Its key with its amounts and its consequence, but not its advice."""
        return self.key, self.breach, self.side, self.gaps

    @property
    def needs_size(self) -> bool:
        """Whether its fix leaves an amount of CPU or memory for the pod's owner to choose."""
        return any(name in ("cpu", "memory") and not any(pair) for name, *pair in self.proposal)

    @property
    def message(self) -> str:
        return f"{self.headline}: {self.detail}"


def not_checked(subject: str, headline: str, detail: str, **more: Any) -> Finding:
    return Finding.of(Check.NOT_CHECKED, headline, detail, subject=subject, **more)


def value_path(side: str, resource: str) -> Path:
    return "resources", f"{side}s", resource


def of_first_containers(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One check's findings, up to the most containers that are worded. A pod can have thousands."""
    seen = set()
    for finding in findings:
        seen.add(finding.key.container)
        if len(seen) - (None in seen) > MAX_CONTAINERS:
            return
        yield finding


def by_headline(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        groups.setdefault(finding.headline, []).append(finding)
    return groups


def by_words(finding: Finding) -> str:
    """An order that doesn't depend on which came first."""
    return finding.message


def merged(groups: Sequence[Sequence[Finding]], shown: int | None = None) -> tuple[Finding, ...]:
    """The findings of several pods, in an order that doesn't depend on which came first.

    Pods that each have their own resources would give thousands, so only a few are kept.
    With `shown`, those come from that many of the groups, and the rest are only counted.
    """
    groups = [group for group in groups if group]
    if all(group == groups[0] for group in groups):
        return tuple(groups[0]) if groups else ()
    distinct = {finding for group in groups[:shown] for finding in group}
    total = len({finding for group in groups for finding in group})
    # One of each container and rule comes before the second of any.
    seen: Counter[tuple[str, str | None, str | None]] = Counter()
    ranked = []
    for place, found in enumerate(in_order := sorted(distinct, key=by_words)):
        kind = (found.rule, found.key.container, found.key.policy_rule)
        ranked.append((not found.is_error, seen[kind], place))
        seen[kind] += 1
    kept = [in_order[n] for n in sorted(n for *_, n in heapq.nsmallest(_MOST_MERGED, ranked))]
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
