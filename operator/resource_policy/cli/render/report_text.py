"""A report as text: what is down, then what will break, and then what only breaks a policy."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from resource_policy.cli.render.results import (
    title,
)
from resource_policy.cli.render.sections import Entry, print_section
from resource_policy.cli.render.terminal import (
    heading,
    point_to_recommend,
    print_rest,
    print_table,
    say,
)
from resource_policy.core.evaluate.pending import Wait
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import Trouble

_REFUSALS = (Check.FAILED_CREATE, Check.REFUSED_BY_SERVER)
_FEW_VIOLATIONS = 3
Pending = tuple[str, Wait, dict[str, Any]]
"""The namespace, the pods that wait alike, and why."""
Troubles = list[tuple[str, Trouble]]


@dataclass
class Report:
    troubles: Troubles = field(default_factory=list)
    warnings: list[tuple[str, Ref, Finding]] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    killed: list[tuple[str, str]] = field(default_factory=list)
    ending: list[dict[str, str]] = field(default_factory=list)
    said: dict[Ref, str] = field(default_factory=dict)
    """The server's own words."""

    def in_state(self, state: str) -> Troubles:
        return [(name, trouble) for name, trouble in self.troubles if trouble.state == state]


def print_report(found: Report, namespace: str | None, limit: int | None, violations: bool) -> None:
    told: dict[Ref, set[object]] = {}

    def section(name: str, state: str) -> None:
        """A fault is told under the worst state that it causes."""
        entries = []
        for home, trouble in found.in_state(state):
            known = told.setdefault(trouble.ref, set())
            new = tuple(f for f in trouble.findings if (f.subject, f.quota) not in known)
            known.update((finding.subject, finding.quota) for finding in new)
            words = trouble.unsaid(found.said.get(trouble.ref))
            remark = f"the server says: {words}" if words else ""
            entries.append(Entry(title(home, trouble.ref, trouble.pods), new, remark))
        print_section(name, entries, limit)

    section("Blocked: pods are being refused", "Blocked")
    section("Blocked by a quota", "QuotaBlocked")
    _print_pending(found.pending, limit)
    _print_killed(found.killed, limit)
    section("At risk: the next pod would be refused", "AtRisk")
    section("At risk from a quota: the next pod or rollout won't fit", "QuotaAtRisk")
    _print_expiries(found.ending, limit)
    warnings = sorted(found.warnings, key=lambda entry: entry[2].rule not in _REFUSALS)
    print_section(
        "Warnings", [Entry(f"{n}/{r.kind}/{r.name}", (f,)) for n, r, f in warnings], limit
    )
    if violations or not limit or len(found.in_state("Violating")) <= _FEW_VIOLATIONS:
        told = {} if violations else told
        section("Below the minimum, or in breach of a rule", "Violating")
    else:
        _print_by_rule(found.in_state("Violating"), limit)
    failed = {ref for _, ref, finding in found.warnings if finding.rule in _REFUSALS}
    point_to_recommend(finding for _, trouble in found.troubles for finding in trouble.findings)
    _print_summary(namespace, found.troubles, found.pending, len(failed))


def _print_by_rule(violating: Troubles, limit: int) -> None:
    broken: dict[tuple[str, str, str], dict[Ref, str]] = {}
    for home, trouble in violating:
        for f in (finding for finding in trouble.findings if finding.policy):
            key = f.policy or "", f.policy_rule or f"minimum {f.minimum}", f.action or ""
            broken.setdefault(key, {})[trouble.ref] = home
    heading("Below the minimum, or in breach of a rule; --violations lists them")
    rows = [
        (*key, f"{len(homes):,}", some_names([n for n, _ in Counter(homes.values()).most_common()]))
        for key, homes in sorted(broken.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]
    print_table(("POLICY", "RULE", "ACTION", "WORKLOADS", "NAMESPACES"), rows[:limit])
    print_rest(len(rows[:limit]), len(rows), "rule")
    say()


def _print_summary(
    namespace: str | None, troubles: Troubles, pending: list[Pending], failed: int
) -> None:
    def count(*states: str) -> int:
        return len({trouble.ref.uid for _, trouble in troubles if trouble.state in states})

    below = {t.ref.uid for _, t in troubles if t.policy and any(f.minimum for f in t.findings)}
    breaking = {
        t.ref.uid for _, t in troubles if t.policy and any(f.policy_rule for f in t.findings)
    }
    heading(
        f"Workloads in {f'namespace {namespace}' if namespace else 'all namespaces'}:"
        f" {count('Blocked', 'QuotaBlocked'):,} blocked,"
        f" {count('AtRisk', 'QuotaAtRisk'):,} at risk,"
        f" {len(below):,} below a"
        f" minimum,{f' {len(breaking):,} in breach of a rule,' if breaking else ''}"
        f" {len({wait.ref.uid for _, wait, _ in pending}):,} pending"
        + (f"; {failed:,} with a refusal under Warnings" if failed else "")
    )


def _print_pending(pending: list[Pending], limit: int | None) -> None:
    if pending:
        heading("Pending")
        rows = [
            (
                title(n, wait.ref, len(wait.names)),
                ", ".join(why["insufficient"]) or ("pod slots" if why["fit"] else "-"),
                why["fit"] or "-",
                [
                    why["message"],
                    *([] if wait.ref.kind == "Pod" else [f"waiting: {some_names(wait.names)}"]),
                ],
            )
            for n, wait, why in pending[:limit]
        ]
        print_table(("WORKLOAD", "SHORT OF", "FIT", "WHY"), rows)
        print_rest(len(rows), len(pending), "workload")
        say()


def _print_killed(killed: list[tuple[str, str]], limit: int | None) -> None:
    if killed:
        heading("OOMKilled; `resource-policy explain pod/NAME` gives the container and its limit")
        for namespace, name in killed[:limit]:
            say(f"{namespace}/Pod/{name}", "red")
        print_rest(len(killed[:limit]), len(killed), "pod")
        say()


def _print_expiries(ending: list[dict[str, str]], limit: int | None) -> None:
    if ending:
        heading("Exemptions and quota overrides that workloads rely on, and that will expire")
        print_table(
            ("NAMESPACE", "POLICY", "EXPIRES"), [list(row.values()) for row in ending[:limit]]
        )
        print_rest(len(ending[:limit]), len(ending), "line")
        say(f"`resource-policy plan --at {ending[0]['expires']}` shows what the first will break.")
        say()
