"""Why a pod has its class, was killed or is pending, and what to change."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import Struct, json
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts, parse_amounts
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.pending import Wait
from resource_policy.core.kubelet import pressure
from resource_policy.core.model.details import Heap
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Namespace, Profile
from resource_policy.core.model.snapshot import Snapshot, Unread
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import advised_running
from resource_policy.core.policy.remedy.oom_advice import after_oom_kill
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.reports.explanation import Forecast, forecast, resize_obstacles
from resource_policy.core.workloads.outages import pod_outage
from resource_policy.core.workloads.pod_sets import resubmitted
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.version import server_version
from resource_policy.kube.decode import kinds, pods, wire
from resource_policy.kube.decode.details import annotations_of, detail_of
from resource_policy.kube.decode.managers import release_and_owner
from resource_policy.kube.decode.symptoms import resize_of
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.nodes import with_waits
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import with_rules


class OomKill(Struct, frozen=True, kw_only=True):
    container: str
    finished_at: str | None
    restarts: int
    limit: int | None
    advice: str


@dataclass(frozen=True, kw_only=True)
class PodExplanation:
    namespace: str
    name: str
    profile: Profile
    selection: Selection
    findings: tuple[Finding, ...]
    next_pod: Forecast
    release: str | None
    down: tuple[Finding, ...]
    kills: list[OomKill]
    resize: tuple[wire.Condition, Amounts] | None
    """Why it is still waiting, and what the pod counts as meanwhile."""
    oom_scores: dict[str, int | None]
    eviction: str
    pending: Wait | None
    scheduler_message: str | None
    notes: list[str]
    unread: Unread


def explain_pod(cluster: Cluster, namespace: str, name: str) -> PodExplanation:
    data = cluster.get(kinds.PODS, namespace, name)
    parsed, whole = json.decode(data, type=wire.Pod), json.decode(data)
    pod, profile = pods.pod_record(parsed), pods.profile_of(parsed)
    snapshot = with_rules(cluster, _outline(cluster, namespace))
    if pod:
        snapshot = with_waits(
            cluster, replace(snapshot, pods={namespace: {name: pod}}), [namespace]
        )
    evaluation, resources, notes = evaluate(snapshot), profile.resources, []
    rules = binding = evaluation.rules_alone(namespace)
    if not (pod and pod.live):
        rules = replace(rules, selection=Selection())
        notes.append("the pod has finished or is being deleted, so no policy judges it")
    ahead = forecast(resubmitted(profile), rules)
    if pod and pod.live and pod.node:
        notes += resize_obstacles(resources, rules, ahead.now.refusals)
    if (stated := parsed.status.qos_class) not in ("", qos_class(resources)):
        notes.append(f"status.qosClass says {stated}, but the server stores that unchecked")
    found = breaches(resources, profile.labels, rules.selection).findings
    spec, conditions = whole["spec"], whole.get("status", {}).get("conditions", ())
    node = (
        _node_memory(cluster, parsed.spec.node_name),
        spec.get("priorityClassName") == "system-node-critical",
    )
    static = "kubernetes.io/config.mirror" in annotations_of(whole)
    return PodExplanation(
        namespace=namespace,
        name=name,
        profile=profile,
        selection=rules.selection,
        findings=advised_running(found, profile, rules),
        next_pod=ahead,
        down=pod_outage(
            name, snapshot.pods[namespace][name], rules.ranges, snapshot.now.timestamp()
        )
        if pod
        else (),
        release=_release(cluster, namespace, data),
        kills=list(_oom_kills(parsed, profile, binding, detail_of(whole).heaps)),
        resize=(waiting, pod.requests) if pod and (waiting := resize_of(parsed.status)) else None,
        oom_scores={
            c.name: pressure.oom_score_adj(resources, c, *node) for c in resources.containers
        },
        eviction=pressure.eviction(
            resources, static or spec.get("priority", 0) >= pressure.CRITICAL_PRIORITY
        ),
        pending=next(evaluation.waits(namespace), None),
        scheduler_message=next(
            (c.get("message") for c in conditions if c["type"] == "PodScheduled"), None
        ),
        notes=notes,
        unread=snapshot.unread,
    )


def _outline(cluster: Cluster, namespace: str) -> Snapshot:
    """Someone who may only get the pod still gets the rest of the explanation."""
    try:
        return outline(cluster, NamespaceScope.of(namespace))
    except ApiError as error:
        if error.status != 403:
            raise
        cluster.not_checked("policies", "policies", str(error))
    homes, version = (
        {namespace: Namespace(name=namespace, labels={})},
        server_version(cluster.client),
    )
    return Snapshot(
        now=datetime.now(UTC), version=version, namespaces=homes, unread=Unread(policies=True)
    )


def _release(cluster: Cluster, namespace: str, data: bytes | None) -> str | None:
    """Helm marks what it applies, which is the pod's owner, or that one's."""
    readable, found = {kind.name: kind for kind in kinds.WORKLOADS}, None
    for _ in range(3):
        release, owner = release_and_owner(data) if data else (None, None)
        found, kind = release or found, readable.get(owner.kind if owner else "")
        data = cluster.get_if_allowed(kind, namespace, owner.name) if kind and owner else None
    return found


def _oom_kills(
    parsed: wire.Pod, profile: Profile, rules: NamespaceRules, heaps: tuple[Heap, ...]
) -> Iterator[OomKill]:
    parts = {part.name: part for part in profile.resources.containers}
    for status, ended in pods.last_oom_kills(parsed.status):
        if part := parts.get(status.name):
            limit, advice = after_oom_kill(profile.resources, part, profile.labels, rules, heaps)
            yield OomKill(
                container=status.name,
                finished_at=ended.finished_at,
                restarts=status.restart_count,
                limit=limit,
                advice=advice,
            )


def _node_memory(cluster: Cluster, name: str) -> int | None:
    data = cluster.get_if_allowed(kinds.NODES, None, name) if name else None
    status = json.decode(data, type=wire.Node).status if data else wire.NodeStatus()
    return parse_amounts(status.capacity).get("memory")
