"""`resource-policy report`: violations, refused pods and pending pods, by workload."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from resource_policy.cli.asking import ask_server, askable, read_webhooks
from resource_policy.cli.groups import read_pools
from resource_policy.cli.live import Connection, connect
from resource_policy.cli.render.pending import wait_json
from resource_policy.cli.render.results import (
    finding_json,
    identity_json,
    timestamp,
    title,
    trouble_json,
)
from resource_policy.cli.render.terminal import (
    heading,
    point_to_recommend,
    print_findings,
    print_json,
    print_notes,
    print_rest,
    print_table,
    say,
)
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import Trouble, ranked
from resource_policy.core.policy.selecting import select
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.core.views.outlook import outlook
from resource_policy.core.views.pending import Wait, waits

_SECTIONS = {
    "Blocked": ("blocked", "Blocked: pods are being refused"),
    "QuotaBlocked": ("quotaBlocked", "Blocked by a quota"),
    "AtRisk": ("atRisk", "At risk: the next pod would be refused"),
    "QuotaAtRisk": ("quotaAtRisk", "At risk from a quota: the next pod or rollout won't fit"),
    "Violating": ("violations", "Below the minimum, or in breach of a rule"),
}
_REFUSALS = (Check.FAILED_CREATE, Check.REFUSED_BY_SERVER, Check.WAITING_FOR_SHARE)
_Pending = tuple[str, Wait, dict[str, Any]]
"""The namespace, the pods that wait alike, and why."""
_Troubles = list[tuple[str, Trouble]]


def report(
    connection: Connection,
    namespace: str | None,
    everywhere: bool,
    output: str,
    limit: int,
    ask: bool = False,
) -> int:
    now = datetime.now(UTC)
    with connect(connection) as cluster:
        namespace = None if everywhere else namespace or connection.credentials.namespace()
        namespaces, policies = cluster.namespaces(namespace), cluster.policies_in(namespace)
        contents = cluster.contents([namespace] if namespace else None, templates=ask)
        version = cluster.version()
        if ask:
            ask_server(
                cluster,
                contents,
                (f for n in sorted(namespaces) for f in askable(n, contents.of(n))),
            )
        read_webhooks(cluster, contents)
        pools = read_pools(cluster, namespaces, policies, contents.of, version, namespace)
        short = any(pod.rejection for pods in contents.pods.values() for pod in pods.values())
        capacity = cluster.capacity(None if namespace else contents.pods) if short else None
    troubles: _Troubles = []
    warnings: list[tuple[str, Ref, Finding]] = []
    expiries: list[tuple[datetime, str, str]] = []
    pending: list[_Pending] = []
    said: dict[Ref, str] = {}
    keys: dict[str, list[Finding]] = {}
    for name, home in sorted(namespaces.items()):
        held = contents.of(name)
        regime = held.regime(select(policies.values(), home, now), version, pools.get(name))
        found = outlook(held, regime, home)
        said |= found.said
        keys[name] = [*key_findings(regime.quotas, found.uses if held.pods else ())]
        troubles += ((name, trouble) for trouble in found.review.troubles)
        warnings += ((name, *warning) for warning in found.warnings)
        expiries += ((when, name, policy) for policy, when in found.review.expiries.items())
        pending += (
            (name, wait, wait_json(wait, capacity)) for wait in waits(held.pods, held.workloads)
        )
    cluster.notes += (note for _, note in said_once(keys))
    troubles = ranked(troubles, len(troubles), each_once=False)
    pending.sort(key=lambda entry: (-len(entry[1].names), entry[0], entry[1].ref.name))
    by_state = {state: [(n, t) for n, t in troubles if t.state == state] for state in _SECTIONS}
    ending = [
        {"namespace": n, "policy": p, "expires": timestamp(when)} for when, n, p in sorted(expiries)
    ]
    killed = sorted(
        (n, name)
        for n, pods in contents.pods.items()
        for name, pod in pods.items()
        if pod.oom_kills
    )
    for policy in policies.values():
        if policy.error:
            say(f'warning: policy "{policy.name}" is invalid: {policy.error}', error=True)
    context = connection.credentials.context_name()
    if output == "json":
        print_json(
            {
                "context": context,
                **{
                    _SECTIONS[state][0]: [trouble_json(n, t, said.get(t.ref)) for n, t in entries]
                    for state, entries in by_state.items()
                },
                "pending": [identity_json(n, wait.ref) | why for n, wait, why in pending],
                "oomKilled": [{"namespace": n, "name": name} for n, name in killed],
                "expiringExemptions": ending,
                "warnings": [
                    *map(finding_json, cluster.notes),
                    *(identity_json(n, ref) | finding_json(f) for n, ref, f in warnings),
                ],
            }
        )
        return 0
    say(f"Context: {context}")
    print_notes(cluster.notes)
    for state, entries in by_state.items():
        listed = [
            (title(n, t.ref, t.pods), t.findings, t.unsaid(said.get(t.ref))) for n, t in entries
        ]
        _print_section(_SECTIONS[state][1], listed, limit or None)
    _print_section(
        "Warnings",
        [(f"{n}/{ref.kind}/{ref.name}", (f,), None) for n, ref, f in warnings],
        limit or None,
    )
    _print_pending(pending, limit or None)
    _print_killed(killed, limit or None)
    _print_expiries(ending, limit or None)
    point_to_recommend(finding for _, trouble in troubles for finding in trouble.findings)
    failed = {ref for _, ref, f in warnings if f.rule in _REFUSALS}
    _print_summary(namespace, troubles, pending, len(failed))
    return 0


def _print_summary(
    namespace: str | None, troubles: _Troubles, pending: list[_Pending], failed: int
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
        f" minimum,{f' {len(breaking):,} in breach of a rule,' * bool(breaking)}"
        f" {len({wait.ref.uid for _, wait, _ in pending}):,} pending"
        + f"; {failed:,} with a refusal under Warnings"
        * bool(failed)
    )


def _print_section(
    name: str, entries: Sequence[tuple[str, tuple[Finding, ...], str | None]], limit: int | None
) -> None:
    if entries:
        heading(name)
        for subject, findings, words in entries[:limit]:
            print_findings(subject, findings)
            if words:
                say(f"  the server says: {words}")
        print_rest(len(entries[:limit]), len(entries), "workload")
        say()


def _print_pending(pending: list[_Pending], limit: int | None) -> None:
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
