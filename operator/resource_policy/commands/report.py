"""`resource-policy report`: violations, refused pods and pending pods, by workload."""

from dataclasses import dataclass, field
from datetime import datetime

from resource_policy.commands.ignoring import Ignoring
from resource_policy.core.evaluate.diagnosis import diagnose
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.pending import Wait
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.records import Policy, Ref
from resource_policy.core.model.troubles import Trouble, ranked
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.core.simulation.fates import WorkloadId
from resource_policy.core.simulation.rollouts import NextPods
from resource_policy.kube.load.asking import with_answers
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.nodes import with_outages, with_room
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import load, with_webhooks


@dataclass(kw_only=True)
class Report:
    """Each entry of a list has its namespace."""

    troubles: list[tuple[str, Trouble]] = field(default_factory=list)
    down: list[tuple[str, Trouble]] = field(default_factory=list)
    no_node: list[tuple[WorkloadId, tuple[Finding, ...]]] = field(default_factory=list)
    warnings: list[tuple[str, Ref, Finding]] = field(default_factory=list)
    pending: list[tuple[str, Wait]] = field(default_factory=list)
    killed: list[tuple[str, str]] = field(default_factory=list)
    expiries: list[tuple[datetime, str, str]] = field(default_factory=list)
    """With the policy whose exemption or override ends."""
    said: dict[Ref, str] = field(default_factory=dict)
    """The server's own words."""
    notes: list[Finding]
    invalid: list[Policy]
    ignored: int = 0

    def in_state(self, state: str) -> list[tuple[str, Trouble]]:
        return [(name, trouble) for name, trouble in self.troubles if trouble.state == state]


def report(cluster: Cluster, where: NamespaceScope, ask: bool, ignoring: Ignoring) -> Report:
    snapshot = outline(cluster, where)
    scope, snapshot = (
        sorted(snapshot.namespaces),
        load(cluster, snapshot, templates=ask, placing=True),
    )
    if ask:
        snapshot = with_answers(cluster, snapshot, map(evaluate(snapshot).alone, scope))
    snapshot = with_outages(cluster, with_webhooks(cluster, snapshot), scope)
    if any(pod.node for name in scope for pod in snapshot.pods.get(name, {}).values()):
        snapshot = with_room(cluster, snapshot)
    evaluation, invalid = evaluate(snapshot), [p for p in snapshot.policies.values() if p.error]
    result = Report(notes=evaluation.notes(scope), invalid=invalid)
    keys, missing = dict[str, list[Finding]](), dict[tuple[str, str], list[str]]()
    next_pods = NextPods(evaluation) if snapshot.scheduling.loaded and snapshot.nodes else None
    for name in scope:
        namespace, pods = evaluation.of(name), snapshot.pods.get(name, {})
        found = diagnose(namespace)
        result.said |= found.said
        result.troubles += ((name, trouble) for trouble in found.troubles)
        result.down += ((name, trouble) for trouble in found.down)
        if next_pods:
            result.no_node += next_pods.of_running(namespace).items()
        result.warnings += ((name, *warning) for warning in found.warnings)
        result.expiries += ((when, name, policy) for policy, when in found.expiries.items())
        result.pending += ((name, wait) for wait in evaluation.waits(name))
        result.killed += sorted((name, n) for n, pod in pods.items() if pod.oom_kills)
        keys[name] = [*key_findings(namespace.rules.quotas, namespace.quota_lines if pods else ())]
        for wanted in evaluation.missing(name):
            missing.setdefault(wanted, []).append(name)
    result.notes += (note for _, note in said_once(keys))
    for (policy, kind), homes in missing.items():
        headline = (
            f'policy "{policy}" wants a {kind} in {some_names(homes)}, and it is not in place'
        )
        detail = "see whether the operator is running, and the policy's status"
        result.notes.append(
            Finding.of(Check.NOT_IN_FORCE, headline, detail, subject=f"{policy}/{kind}")
        )
    result.troubles = ranked(result.troubles, len(result.troubles), each_once=False)
    result.down = ranked(result.down, len(result.down))
    result.pending.sort(key=lambda entry: (-len(entry[1].names), entry[0], entry[1].ref.name))
    result.expiries.sort()
    result.notes = list(ignoring.kept(result.notes))
    result.warnings = [(n, ref, f) for n, ref, f in result.warnings if ignoring.keeps(f, ref.kind)]
    result.no_node = [
        (w, kept) for w, own in result.no_node if (kept := ignoring.kept(own, w.ref.kind))
    ]
    result.ignored = ignoring.count
    return result
