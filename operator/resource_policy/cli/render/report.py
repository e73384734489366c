"""A report as JSON, and as text: what is down, then what will break, and then the rest."""

from collections import Counter
from datetime import datetime
from typing import Any

from resource_policy.cli.render.results import (
    finding_json,
    identity_json,
    ignored_words,
    is_told_nowhere_else,
    timestamp,
    title,
    trouble_json,
    wait_json,
)
from resource_policy.cli.render.sections import Entry, print_section
from resource_policy.cli.render.terminal import (
    heading,
    point_to_recommend,
    print_listing,
    print_rest,
    print_table,
    say,
)
from resource_policy.commands.report import Report
from resource_policy.core.evaluate.pending import Wait
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import some_names
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import Trouble

_REFUSALS = (Check.FAILED_CREATE, Check.REFUSED_BY_SERVER)
_FEW_VIOLATIONS = 3
Troubles = list[tuple[str, Trouble]]
_KEYS = {
    "Blocked": "blocked",
    "QuotaBlocked": "quotaBlocked",
    "AtRisk": "atRisk",
    "QuotaAtRisk": "quotaAtRisk",
    "Violating": "violations",
}


def report_json(found: Report) -> dict[str, Any]:
    return {
        "down": [trouble_json(n, t) for n, t in found.down],
        **{
            key: [trouble_json(n, t, found.said.get(t.ref)) for n, t in found.in_state(state)]
            for state, key in _KEYS.items()
        },
        "noNode": [
            identity_json(*w) | {"findings": list(map(finding_json, own))}
            for w, own in found.no_node
        ],
        "pending": [identity_json(n, wait.ref) | wait_json(wait) for n, wait in found.pending],
        "oomKilled": [{"namespace": n, "name": name} for n, name in found.killed],
        "expiringExemptions": [
            {"namespace": n, "policy": policy, "expires": timestamp(when)}
            for when, n, policy in found.expiries
        ],
        **({"ignored": found.ignored} if found.ignored else {}),
        "warnings": [
            *map(finding_json, found.notes),
            *(identity_json(n, ref) | finding_json(f) for n, ref, f in found.warnings),
        ],
    }


def print_report(found: Report, scope: str, limit: int | None, violations: bool) -> None:
    told: dict[Ref, set[object]] = {}

    def section(name: str, state: str) -> None:
        """A fault is told under the worst state that it causes."""
        entries = []
        for home, trouble in found.in_state(state):
            known = told.setdefault(trouble.ref, set())
            new = tuple(f for f in trouble.findings if f.key not in known)
            known.update(finding.key for finding in new)
            words = trouble.unsaid(found.said.get(trouble.ref))
            remark = f"the server says: {words}" if words else ""
            entries.append(Entry(title(home, trouble.ref, trouble.pods), new, remark))
        print_section(name, entries, limit)

    entries = [
        Entry(
            f"{n}/{t.ref.kind}/{t.ref.name}",
            tuple(f for f in t.findings if is_told_nowhere_else(f.rule, f.key.subject)),
        )
        for n, t in found.down
    ]
    print_section("Down: pods that don't run, or don't get their resources", entries, limit)
    section("Blocked: pods are being refused", "Blocked")
    section("Blocked by a quota", "QuotaBlocked")
    _print_pending(found.pending, limit)
    _print_killed(found.killed, limit)
    section("At risk: the next pod would be refused", "AtRisk")
    section("At risk from a quota: the next pod or rollout won't fit", "QuotaAtRisk")
    entries = [Entry(f"{n}/{ref.kind}/{ref.name}", own) for (n, ref), own in found.no_node]
    print_section("At risk from the nodes: the next pod or rollout won't find one", entries, limit)
    _print_expiries(found.expiries, limit)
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
    _print_summary(scope, found, len(failed))


def _print_by_rule(violating: Troubles, limit: int) -> None:
    broken: dict[tuple[str, str, str], dict[Ref, str]] = {}
    for home, trouble in violating:
        for f in (finding for finding in trouble.findings if finding.key.policy):
            key = f.key.policy or "", f.key.policy_rule or f"minimum {f.minimum}", f.action or ""
            broken.setdefault(key, {})[trouble.ref] = home
    name = "Below the minimum, or in breach of a rule; --violations lists them"
    rows = [
        (*key, f"{len(homes):,}", some_names([n for n, _ in Counter(homes.values()).most_common()]))
        for key, homes in sorted(broken.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]
    print_listing(
        name, ("POLICY", "RULE", "ACTION", "WORKLOADS", "NAMESPACES"), rows, limit, "rule"
    )


def _print_summary(scope: str, found: Report, failed: int) -> None:
    troubles, pending, down = found.troubles, found.pending, len(found.down)

    def count(*states: str) -> int:
        return len({trouble.ref.uid for _, trouble in troubles if trouble.state in states})

    below = {t.ref.uid for _, t in troubles if t.policy and any(f.minimum for f in t.findings)}
    breaking = {
        t.ref.uid for _, t in troubles if t.policy and any(f.key.policy_rule for f in t.findings)
    }
    heading(
        f"Workloads in {scope}:"
        f" {count('Blocked', 'QuotaBlocked'):,} blocked,"
        f" {count('AtRisk', 'QuotaAtRisk'):,} at risk,"
        f" {len(below):,} below a"
        f" minimum,{f' {len(breaking):,} in breach of a rule,' if breaking else ''}"
        f" {len({wait.ref.uid for _, wait in pending}):,} pending"
        + (f"; {len(found.no_node):,} at risk from the nodes" if found.no_node else "")
        + (f"; {down:,} down in all" if down else "")
        + (f"; {failed:,} with a refusal under Warnings" if failed else "")
        + ignored_words(found.ignored)
    )


def _print_pending(pending: list[tuple[str, Wait]], limit: int | None) -> None:
    rows = [
        (
            title(name, wait.ref, len(wait.names)),
            ", ".join(wait.rejection.short_of) or ("pod slots" if wait.fit else "-"),
            wait.fit or "-",
            [wait.why]
            if wait.ref.kind == "Pod"
            else [wait.why, f"waiting: {some_names(wait.names)}"],
        )
        for name, wait in pending
    ]
    print_listing("Pending", ("WORKLOAD", "SHORT OF", "FIT", "WHY"), rows, limit, "workload")


def _print_killed(killed: list[tuple[str, str]], limit: int | None) -> None:
    if killed:
        heading("OOMKilled; `resource-policy explain pod/NAME` gives the container and its limit")
        for namespace, name in killed[:limit]:
            say(f"{namespace}/Pod/{name}", "red")
        print_rest(len(killed[:limit]), len(killed), "pod")
        say()


def _print_expiries(expiries: list[tuple[datetime, str, str]], limit: int | None) -> None:
    if rows := [(name, policy, timestamp(when)) for when, name, policy in expiries]:
        heading("Exemptions and quota overrides that workloads rely on, and that will expire")
        print_table(("NAMESPACE", "POLICY", "EXPIRES"), rows[:limit])
        print_rest(len(rows[:limit]), len(rows), "line")
        say(f"`resource-policy plan --at {rows[0][2]}` shows what the first will break.")
        say()
