"""Why a pod has its class, was killed or is pending, and what to change."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import json
from msgspec.structs import replace

from resource_policy.api.quantity import format_quantity, parse_amounts
from resource_policy.cli.render.explanations import demands_json, forecast_json
from resource_policy.cli.render.pending import pending_json
from resource_policy.cli.render.results import finding_json, resources_json
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.evaluate.world import World
from resource_policy.core.kubelet import pressure
from resource_policy.core.model.details import Heap
from resource_policy.core.model.records import Pod, Profile
from resource_policy.core.model.resources import PodResources, filled_in
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import advised_running
from resource_policy.core.policy.remedy.oom_advice import after_oom_kill
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.reports.explanation import forecast, resize_obstacles, why_class
from resource_policy.core.workloads.pod_sets import resubmitted
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.decode import kinds, pods, wire
from resource_policy.kube.decode.details import detail_of
from resource_policy.kube.decode.managers import release_and_owner
from resource_policy.kube.load.cluster import Cluster


def explain_pod(cluster: Cluster, namespace: str, name: str) -> dict[str, Any]:
    data = cluster.reader.get(kinds.PODS, namespace, name)
    parsed, whole = json.decode(data, type=wire.Pod), json.decode(data)
    pod, profile = pods.pod_record(parsed), pods.profile_of(parsed)
    rules, notes = _rules(cluster, namespace), []
    binding, pending = rules, None
    if pod and pod.rejection:
        pending = pending_json(pod, cluster.capacity())
    resources, found = profile.resources, qos_class(profile.resources)
    if not (pod and pod.live):
        rules = replace(rules, selection=Selection())
        notes.append("the pod has finished or is being deleted, so no policy judges it")
    ahead = forecast(resubmitted(profile), rules)
    if pod and pod.live and pod.node:
        notes += resize_obstacles(resources, rules, ahead.now.refusals)
    if (stated := parsed.status.qos_class or found) != found:
        notes.append(f"status.qosClass says {stated}, but the server stores that unchecked")
    ruling = breaches(resources, profile.labels, rules.selection)
    conditions = whole.get("status", {}).get("conditions", ())
    scheduled: dict[str, str] = next((c for c in conditions if c["type"] == "PodScheduled"), {})
    return {
        "kind": "Pod",
        "namespace": namespace,
        "name": name,
        "qosClass": found,
        "helmRelease": _release(cluster, namespace, data),
        "oomKills": list(_oom_kills(parsed, profile, binding, detail_of(whole).heaps)),
        "resize": _resize(parsed, pod),
        "why": why_class(resources),
        **resources_json(resources),
        "defaults": list(filled_in(profile.defaulted)),
        **demands_json(rules.selection, profile.labels, ruling),
        "findings": [finding_json(f) for f in advised_running(ruling.findings, profile, rules)],
        **forecast_json(ahead),
        "pressure": _pressure(resources, whole, _node_memory(cluster, parsed.spec.node_name)),
        "pending": pending,
        "schedulerMessage": scheduled.get("message"),
        "notes": notes,
    }


def _rules(cluster: Cluster, namespace: str) -> NamespaceRules:
    """Someone who may only get the pod still gets the rest of the explanation."""
    held = cluster.rules_in(namespace)
    try:
        home = cluster.namespaces(namespace)[namespace]
        policies = cluster.policies_in(namespace)
    except ApiError as error:
        if error.status != 403:
            raise
        cluster.knows_policies = False
        cluster.not_checked("policies", str(error))
        return held.rules(Selection(), cluster.version())
    world = World(home, policies, datetime.now(UTC), held.limit_ranges, held.quotas)
    selection = world.selection()
    return held.rules(selection, cluster.version(), world.lone_budget(selection))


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
) -> Iterator[dict[str, Any]]:
    parts = {part.name: part for part in profile.resources.containers}
    for status, ended in pods.last_oom_kills(parsed.status):
        if part := parts.get(status.name):
            limit, advice = after_oom_kill(profile.resources, part, profile.labels, rules, heaps)
            yield {
                "container": status.name,
                "finishedAt": ended.finished_at,
                "restarts": status.restart_count,
                "memoryLimit": limit and format_quantity("memory", limit),
                "message": advice,
            }


def _resize(parsed: wire.Pod, pod: Pod | None) -> dict[str, Any] | None:
    if not (pod and (waiting := pods.resize_of(parsed.status))):
        return None
    held = {name: value for name, value in pod.requests.formatted().items() if name != "pods"}
    words = "didn't happen, and won't on this node; ask for less, or re-create the pod elsewhere"
    if waiting.reason != "Infeasible":
        words = "hasn't happened yet, and waits for room on its node"
    cause = waiting.message and f" ({waiting.message})"
    return {
        "reason": waiting.reason,
        "counted": held,
        "message": f"its resize is {waiting.reason}{cause}: it {words}",
    }


def _pressure(
    resources: PodResources, whole: dict[str, Any], node_memory: int | None
) -> dict[str, Any]:
    spec, notes = whole["spec"], whole["metadata"].get("annotations", {})
    node_critical = spec.get("priorityClassName") == "system-node-critical"
    critical = (
        spec.get("priority", 0) >= pressure.CRITICAL_PRIORITY
        or "kubernetes.io/config.mirror" in notes
    )
    return {
        "throttling": pressure.throttling(resources),
        "oomScoreAdj": {
            c.name: pressure.oom_score_adj(resources, c, node_memory, node_critical)
            for c in resources.containers
        },
        "eviction": pressure.eviction(resources, critical),
    }


def _node_memory(cluster: Cluster, name: str) -> int | None:
    data = cluster.get_if_allowed(kinds.NODES, None, name) if name else None
    status = json.decode(data, type=wire.Node).status if data else wire.NodeStatus()
    return parse_amounts(status.capacity).get("memory")
