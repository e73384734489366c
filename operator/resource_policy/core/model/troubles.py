"""What is wrong with a namespace's workloads."""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.policy import QosClass
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, summarize
from resource_policy.core.model.quotas import QuotaNeed
from resource_policy.core.model.records import Ref
from resource_policy.core.model.sharing import shared, shared_record, shared_table

State = Literal["Blocked", "QuotaBlocked", "AtRisk", "QuotaAtRisk", "Violating", "Down"]
"""A workload that is Down is listed apart, by `down`, whatever else it is."""
WORST_FIRST: tuple[State, ...] = get_args(State)
NOT_CREATED, UNSCHEDULABLE = "NotCreated", "Unschedulable"
"""Subjects of `short-of-pods`, on which a refusal or the verdict on a pending pod says more."""


class Trouble(Struct, frozen=True, gc=False, kw_only=True):
    ref: Ref
    state: State
    pods: int
    findings: tuple[Finding, ...]
    policy: str | None = None
    """For Violating, the policy whose minimum or rules it breaks."""

    @property
    def message(self) -> str:
        first = self.findings[0]
        about_a_pod = first.is_error and (first.key.container or not first.key.quota)
        about_a_pod = about_a_pod and self.state != "Down"
        subject = "Pod" if self.state == "Violating" else "Next pod" if about_a_pod else "It"
        return f"{subject} {summarize(self.findings)}"

    @property
    def cause(self) -> tuple[object, ...]:
        """What makes it news. A quota's numbers don't, as they move with every pod beside it."""
        return tuple(f.key if f.key.quota else f for f in self.findings)

    @property
    def passing(self) -> bool:
        """Whether it ends by itself, as a rollout goes on."""
        return all(finding.rule == Check.QUOTA_BRIEFLY_FULL for finding in self.findings)

    def unsaid(self, words: str | None) -> str | None:
        """The server's words, if it is blocked and its findings are the model's alone."""
        quoted = any(finding.rule == Check.REFUSED_BY_SERVER for finding in self.findings)
        return words if self.state in ("Blocked", "QuotaBlocked") and not quoted else None

    @property
    def rank(self) -> tuple[int, int, str, str, str]:
        """The worst sorts first."""
        return (
            WORST_FIRST.index(self.state),
            -self.pods,
            self.ref.name,
            self.ref.uid,
            self.policy or "",
        )


def unexplained(troubles: Collection[Trouble]) -> Iterator[Trouble]:
    """Without the finding that pods are missing, for workloads whose pods are being refused."""
    refused = {t.ref for t in troubles if t.state in ("Blocked", "QuotaBlocked")}
    for trouble in troubles:
        if trouble.state != "Down" or trouble.ref not in refused:
            yield trouble
        elif rest := tuple(f for f in trouble.findings if f.key.subject != NOT_CREATED):
            yield replace(trouble, findings=rest)


def down(troubles: Collection[Trouble]) -> list[Trouble]:
    """Each workload that lacks running pods or can't get its resources, with every cause."""
    lacking, found = {t.ref for t in troubles if t.state == "Down"}, dict[Ref, Trouble]()
    for t in sorted(unexplained(troubles), key=lambda t: t.rank):
        if t.state in ("Blocked", "QuotaBlocked", "Down") and (t.ref in lacking or not t.passing):
            before = found[t.ref].findings if t.ref in found else ()
            found[t.ref] = replace(t, state="Down", findings=before + t.findings)
    return list(found.values())


def tally(counts: dict[Any, int], key: Any, count: int) -> None:
    if total := counts.get(key, 0) + count:
        counts[key] = total
    else:
        counts.pop(key, None)


def ranked(
    troubles: Iterable[tuple[str, Trouble]], count: int, each_once: bool = True
) -> list[tuple[str, Trouble]]:
    """The worst, with their namespaces.

    A workload can be in every state at once. With `each_once`, it is listed under its worst.
    """

    def rank(entry: tuple[str, Trouble]) -> tuple[object, ...]:
        state, pods, *name = entry[1].rank
        return state, pods, entry[0], name

    if each_once:
        worst: dict[tuple[str, str], tuple[str, Trouble]] = {}
        for entry in troubles:
            if (old := worst.get(key := (entry[0], entry[1].ref.uid))) is None or rank(
                entry
            ) < rank(old):
                worst[key] = entry
        troubles = worst.values()
    return heapq.nsmallest(count, troubles, key=rank)


class Review(Struct, gc=False):
    classes: dict[QosClass, int] = {}
    violations: dict[tuple[str, QosClass], int] = {}
    """Pods below a minimum, by policy and class."""
    exempt: dict[str, int] = {}
    troubles: list[Trouble] = []
    at_risk: int = 0
    blocked: int = 0
    rule_violations: dict[tuple[str, str], int] = {}
    """Pods by policy and rule."""
    expiries: dict[str, datetime] = {}
    """By policy, when the first exemption or override that a workload relies on ends."""
    violating: dict[str, int] = {}
    """Pods by policy: each once, however many of its rules it breaks."""
    quota_at_risk: int = 0
    quota_blocked: int = 0
    need: QuotaNeed | None = None
    """Of a namespace that shares a budget."""
    cpu: int = 0
    memory: int = 0
    """What its live pods request, as is `cpu`."""
    lacking: int = 0
    """Workloads in the state Down, listed or not."""
    stuck_resizes: dict[str, int] = {}
    """Pods by the reason."""
    due: float = math.inf
    """When time alone will change it."""

    @property
    def down_count(self) -> int:
        """A large namespace lists only some troubles, and of the rest some may count twice."""
        if not (total := self.lacking + self.blocked + self.quota_blocked):
            return 0
        listed = sum(t.state in ("Blocked", "QuotaBlocked", "Down") for t in self.troubles)
        return len(down(self.troubles)) + total - listed

    def note(self, trouble: Trouble, times: int = 1) -> None:
        """Count a trouble, without listing it."""
        match trouble.state:
            case "Blocked":
                self.blocked += times
            case "AtRisk":
                self.at_risk += times
            case "QuotaBlocked":
                self.quota_blocked += times
            case "QuotaAtRisk":
                self.quota_at_risk += times
            case "Down":
                self.lacking += times
        if trouble.policy:
            tally(self.violating, trouble.policy, times * trouble.pods)

    def add(self, trouble: Trouble) -> None:
        self.troubles.append(trouble)
        self.note(trouble)

    def add_counts(self, other: "Review", times: int = 1) -> None:
        tables: list[tuple[dict[Any, int], dict[Any, int]]] = [
            (self.classes, other.classes),
            (self.violations, other.violations),
            (self.exempt, other.exempt),
            (self.stuck_resizes, other.stuck_resizes),
            (self.rule_violations, other.rule_violations),
        ]
        for sums, counts in tables:
            for key, count in counts.items():
                tally(sums, key, count * times)
        self.cpu += other.cpu * times
        self.memory += other.memory * times
        for trouble in other.troubles:
            self.note(trouble, times)

    def expires(self, policy: str, when: datetime) -> None:
        self.expiries[policy] = min(when, self.expiries.get(policy, when))


def compacted(review: Review) -> Review:
    """For keeping: what is equal is shared, so it must not be added to any more."""
    tables = {
        name: shared_table(table)
        for name in review.__struct_fields__
        if type(table := getattr(review, name)) is dict
    }
    return replace(review, troubles=list(map(_compacted, review.troubles)), **tables)


def _compacted(trouble: Trouble) -> Trouble:
    ref = trouble.ref
    return replace(
        trouble,
        ref=Ref(shared(ref.api_version), shared(ref.kind), ref.name, ref.uid),
        findings=tuple(map(shared_record, trouble.findings)),
    )
