"""`resource-policy report`: violations, refused pods and pending pods, by workload."""

from datetime import UTC, datetime
from typing import Any

from resource_policy.cli.groups import read_budgets
from resource_policy.cli.render.pending import wait_json
from resource_policy.cli.render.report_text import Report, print_report
from resource_policy.cli.render.results import (
    finding_json,
    identity_json,
    timestamp,
    trouble_json,
)
from resource_policy.cli.render.terminal import (
    print_json,
    print_notes,
    say,
)
from resource_policy.core.evaluate.outlook import outlook
from resource_policy.core.evaluate.pending import waits
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.troubles import ranked
from resource_policy.core.policy.selecting import select
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.kube.load.asking import ask_server, askable, read_webhooks
from resource_policy.kube.load.cluster import Connection, connect

_KEYS = {
    "Blocked": "blocked",
    "QuotaBlocked": "quotaBlocked",
    "AtRisk": "atRisk",
    "QuotaAtRisk": "quotaAtRisk",
    "Violating": "violations",
}


def report(
    connection: Connection,
    namespace: str | None,
    everywhere: bool,
    output: str,
    limit: int,
    ask: bool = False,
    violations: bool = False,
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
        budgets = read_budgets(cluster, namespaces, policies, contents.of, version, namespace)
        short = any(pod.rejection for pods in contents.pods.values() for pod in pods.values())
        capacity = cluster.capacity(None if namespace else contents.pods) if short else None
    result, keys, missing = Report(), dict[str, list[Finding]](), dict[str, list[str]]()
    expiries: list[tuple[datetime, str, str]] = []
    for name, home in sorted(namespaces.items()):
        held = contents.of(name)
        rules = held.rules(select(policies.values(), home, now), version, budgets.get(name))
        found = outlook(held, rules, home)
        result.said |= found.said
        keys[name] = [*key_findings(rules.quotas, found.uses if held.pods else ())]
        for words in () if home.terminating or held.rules_unread else held.missing(rules.selection):
            missing.setdefault(words, []).append(name)
        result.troubles += ((name, trouble) for trouble in found.review.troubles)
        result.warnings += ((name, *warning) for warning in found.warnings)
        expiries += ((when, name, policy) for policy, when in found.review.expiries.items())
        waiting = waits(held.pods, held.workloads)
        result.pending += ((name, wait, wait_json(wait, capacity)) for wait in waiting)
        result.killed += sorted((name, n) for n, pod in held.pods.items() if pod.oom_kills)
    cluster.notes += (note for _, note in said_once(keys))
    for words, homes in missing.items():
        headline = f"{words} in {some_names(homes)}, and it is not in place"
        detail = "see whether the operator is running, and the policy's status"
        cluster.notes.append(Finding.of(Check.NOT_IN_FORCE, headline, detail))
    result.troubles = ranked(result.troubles, len(result.troubles), each_once=False)
    result.pending.sort(key=lambda entry: (-len(entry[1].names), entry[0], entry[1].ref.name))
    result.ending = [
        {"namespace": n, "policy": p, "expires": timestamp(when)} for when, n, p in sorted(expiries)
    ]
    for policy in policies.values():
        if policy.error:
            say(f'warning: policy "{policy.name}" is invalid: {policy.error}', error=True)
    context = connection.credentials.context_name()
    if output == "json":
        print_json({"context": context} | _document(result, cluster.notes))
    else:
        say(f"Context: {context}")
        print_notes(cluster.notes)
        print_report(result, namespace, limit or None, violations)
    return 0


def _document(found: Report, notes: list[Finding]) -> dict[str, Any]:
    return {
        **{
            key: [trouble_json(n, t, found.said.get(t.ref)) for n, t in found.in_state(state)]
            for state, key in _KEYS.items()
        },
        "pending": [identity_json(n, wait.ref) | why for n, wait, why in found.pending],
        "oomKilled": [{"namespace": n, "name": name} for n, name in found.killed],
        "expiringExemptions": found.ending,
        "warnings": [
            *map(finding_json, notes),
            *(identity_json(n, ref) | finding_json(f) for n, ref, f in found.warnings),
        ],
    }
