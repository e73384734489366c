"""`resource-policy report`: violations, refused pods and pending pods, by workload."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from resource_policy.cli.live import Connection, Contents, connect
from resource_policy.cli.render.pending import pending_json
from resource_policy.cli.render.results import finding_json, identity_json, title
from resource_policy.cli.render.terminal import (
    heading,
    print_findings,
    print_json,
    print_rest,
    print_table,
    say,
)
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import STATES, Trouble
from resource_policy.core.nodes.fit import Capacity, needs_verdict
from resource_policy.core.policy.desired import ranges_of
from resource_policy.core.policy.selection import select
from resource_policy.core.workloads.pending import waits
from resource_policy.core.workloads.review import review

_SECTIONS = {
    "Blocked": ("blocked", "Blocked: pods are being refused"),
    "AtRisk": ("atRisk", "At risk: the next pod would be refused"),
    "Violating": ("violations", "Below the minimum"),
}
_Pending = tuple[str, Ref, int, dict[str, Any]]
"""The namespace, the workload, how many of its pods wait alike, and why."""


def report(
    connection: Connection, namespace: str | None, everywhere: bool, output: str, limit: int
) -> int:
    now = datetime.now(UTC)
    with connect(connection) as cluster:
        namespace = None if everywhere else namespace or connection.credentials.namespace()
        namespaces, policies = cluster.namespaces(namespace), cluster.policies()
        contents = cluster.contents([namespace] if namespace else None)
        short = any(needs_verdict(pod) for pods in contents.pods.values() for pod in pods.values())
        capacity = cluster.capacity(None if namespace else contents.pods) if short else None
    troubles = [
        (name, trouble)
        for name in namespaces
        for trouble in review(
            contents.pods.get(name, {}),
            contents.workloads.get(name, {}),
            ranges_of(contents.limit_ranges.get(name, {})),
            select(policies.values(), namespaces[name], now),
        ).troubles
    ]
    troubles.sort(key=lambda entry: (-entry[1].pods, entry[0], entry[1].ref.name))
    by_state = {state: [(n, t) for n, t in troubles if t.state == state] for state in STATES}
    pending = sorted(_pending(contents, capacity), key=lambda p: (-p[2], p[0], p[1].name))
    for policy in policies.values():
        if policy.error:
            say(f'warning: policy "{policy.name}" is invalid: {policy.error}', error=True)
    if output == "json":
        document = {
            _SECTIONS[state][0]: [_trouble_json(*entry) for entry in entries]
            for state, entries in by_state.items()
        }
        waiting = [identity_json(n, ref) | {"pods": count} | why for n, ref, count, why in pending]
        print_json(document | {"pending": waiting})
        return 0
    for state, entries in by_state.items():
        _print_troubles(_SECTIONS[state][1], entries, limit or None)
    _print_pending(pending, limit or None)
    counts = {state: len({t.ref.uid for _, t in entries}) for state, entries in by_state.items()}
    heading(
        f"Workloads in {f'namespace {namespace}' if namespace else 'all namespaces'}:"
        f" {counts['Blocked']:,} blocked, {counts['AtRisk']:,} at risk,"
        f" {counts['Violating']:,} below a minimum, {len({p[1].uid for p in pending}):,} pending"
    )
    return 0


def _pending(contents: Contents, capacity: Capacity | None) -> Iterator[_Pending]:
    for namespace, pods in contents.pods.items():
        for wait in waits(pods, contents.workloads.get(namespace, {})):
            yield namespace, wait.ref, len(wait.names), pending_json(wait.oldest, capacity)


def _trouble_json(namespace: str, trouble: Trouble) -> dict[str, Any]:
    return identity_json(namespace, trouble.ref) | {
        "pods": trouble.pods,
        "policy": trouble.policy,
        "findings": [finding_json(finding) for finding in trouble.findings],
    }


def _print_troubles(name: str, entries: list[tuple[str, Trouble]], limit: int | None) -> None:
    if entries:
        heading(name)
        for namespace, trouble in entries[:limit]:
            print_findings(title(namespace, trouble.ref, trouble.pods), trouble.findings)
        print_rest(len(entries[:limit]), len(entries), "workload")
        say()


def _print_pending(pending: list[_Pending], limit: int | None) -> None:
    if pending:
        heading("Pending")
        rows = [
            (
                title(n, ref, count),
                ", ".join(why["insufficient"]) or "-",
                why["fit"] or "-",
                why["message"],
            )
            for n, ref, count, why in pending[:limit]
        ]
        print_table(("WORKLOAD", "SHORT OF", "FIT", "WHY"), rows)
        print_rest(len(rows), len(pending), "workload")
        say()
