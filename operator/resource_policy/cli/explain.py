"""`resource-policy explain`: why a pod has its class or is pending, and what to change."""

from datetime import UTC, datetime
from typing import Any

from msgspec import json

from resource_policy.api.quantity import format_quantity, parse_amounts
from resource_policy.cli.live import Cluster, Connection, connect
from resource_policy.cli.render.explain_text import print_explanation
from resource_policy.cli.render.pending import pending_json
from resource_policy.cli.render.results import assessment_json, finding_json, resources_json
from resource_policy.cli.render.terminal import print_json
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Profile
from resource_policy.core.model.shape import filled_in
from resource_policy.core.nodes import pressure
from resource_policy.core.nodes.fit import needs_verdict
from resource_policy.core.policy.desired import ranges_of
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selection import Selection, select
from resource_policy.core.workloads.explanation import prospect, why_class
from resource_policy.files.errors import InputError
from resource_policy.kube import kinds, pods, wire
from resource_policy.kube.errors import ApiError


def explain(target: list[str], connection: Connection, namespace: str | None, output: str) -> int:
    name = _pod_name(target)
    with connect(connection) as cluster:
        namespace = namespace or connection.credentials.namespace()
        data = cluster.reader.get(kinds.PODS, namespace, name)
        parsed, whole = json.decode(data, type=wire.Pod), json.decode(data)
        pod, profile = pods.pod_record(parsed), pods.profile_of(parsed)
        selection, ranges, notes = _rules(cluster, namespace)
        pending = None
        if pod and pod.rejection:
            pending = pending_json(pod, cluster.capacity() if needs_verdict(pod) else None)
        node_memory = _node_memory(cluster, parsed.spec.node_name)
    shape, found = profile.shape, qos_class(profile.shape)
    if not (pod and pod.live):
        selection = Selection()
        notes.append("the pod has finished or is being deleted, so no policy judges it")
    if (stated := whole.get("status", {}).get("qosClass", found)) != found:
        notes.append(f"status.qosClass says {stated}, but the server stores that unchecked")
    ruling = breaches(shape, profile.labels, selection)
    verdicts = {f.policy: "exempt" for f in ruling.exempted} | {
        f.policy: "violated" for f in ruling.findings
    }
    critical = whole["spec"].get("priorityClassName") == "system-node-critical"
    conditions = whole.get("status", {}).get("conditions", ())
    scheduled: dict[str, str] = next((c for c in conditions if c["type"] == "PodScheduled"), {})
    document = {
        "kind": "Pod",
        "namespace": namespace,
        "name": name,
        "qosClass": found,
        "why": why_class(shape),
        **resources_json(shape),
        "defaults": list(filled_in(profile.defaulted)),
        "policies": [
            {
                "name": rule.policy,
                "minimum": rule.minimum,
                "action": rule.action,
                "verdict": verdicts.get(rule.policy, "met"),
            }
            for rule in selection.rules
        ],
        "findings": [finding_json(finding) for finding in ruling.findings],
        **_next_pod(profile, ranges, selection),
        "pressure": {
            "throttling": pressure.throttling(shape),
            "oomScoreAdj": {
                c.name: pressure.oom_score_adj(shape, c, node_memory, critical)
                for c in shape.containers
            },
            "eviction": pressure.eviction(shape),
        },
        "pending": pending,
        "schedulerMessage": scheduled.get("message"),
        "notes": notes,
    }
    if output == "json":
        print_json(document)
    else:
        print_explanation(document)
    return 0


def _pod_name(target: list[str]) -> str:
    *kind, name = "/".join(target).split("/")
    if not name or "/".join(kind).lower() not in ("", "po", "pod", "pods"):
        raise InputError(f'"{" ".join(target)}" is not a pod; write pod/NAME')
    return name


def _rules(cluster: Cluster, namespace: str) -> tuple[Selection, tuple[Range, ...], list[str]]:
    """Someone who may read only their own namespace still gets the rest of the explanation."""
    selection, notes = Selection(), []
    ranges: tuple[Range, ...] = ()
    try:
        ranges = ranges_of(cluster.reader.list(kinds.LIMIT_RANGES, namespace).get(namespace, {}))
        found = cluster.namespaces(namespace)[namespace]
        selection = select(cluster.policies().values(), found, datetime.now(UTC))
    except ApiError as error:
        if error.status != 403:
            raise
        notes.append(f"policies were not checked: {error}")
    return selection, ranges, notes


def _node_memory(cluster: Cluster, name: str) -> int | None:
    try:
        data = cluster.reader.get(kinds.NODES, None, name) if name else None
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return None
    status = json.decode(data, type=wire.Node).status if data else wire.NodeStatus()
    return parse_amounts(status.capacity).get("memory")


def _next_pod(profile: Profile, ranges: tuple[Range, ...], selection: Selection) -> dict[str, Any]:
    ahead = prospect(profile, ranges, selection)
    now, edits, refusals = ahead.now, ahead.edits, ahead.refusals
    return {
        "nextPod": assessment_json(now) | {"refusals": [finding_json(f) for f in now.refusals]},
        "change": [
            {
                "container": edit.part.name or None,
                "field": f"resources.{edit.side}.{edit.resource}",
                "value": edit.amount and format_quantity(edit.resource, edit.amount),
            }
            for edit in edits
        ],
        "changeRefusals": [finding_json(finding) for finding in refusals],
    }
