"""`resource-policy explain`: why a pod has its class or is pending, and what to change."""

from datetime import UTC, datetime
from typing import Any

from msgspec import json

from resource_policy.api.policy import QOS_CLASSES
from resource_policy.api.quantity import format_quantity, parse_amounts
from resource_policy.cli.errors import InputError
from resource_policy.cli.explain_text import print_explanation
from resource_policy.cli.live import Cluster, Connection, connect
from resource_policy.cli.pending import pending_json
from resource_policy.cli.results import assessment_json, finding_json, resources_json
from resource_policy.cli.terminal import print_json
from resource_policy.core import pressure
from resource_policy.core.assessment import NextPod, assess
from resource_policy.core.defaulting import Range
from resource_policy.core.desired import ranges_of
from resource_policy.core.fit import needs_verdict
from resource_policy.core.qos import gaps, qos_class, shortfall
from resource_policy.core.records import Profile
from resource_policy.core.remedy import edited, smallest_change
from resource_policy.core.selection import Selection, select
from resource_policy.core.shape import Shape, as_submitted, filled_in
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
    unmet = {rule.policy: exempt for rule, exempt in selection.unmet(found, profile.labels)}
    verdicts = {None: "met", True: "exempt", False: "violated"}
    critical = whole["spec"].get("priorityClassName") == "system-node-critical"
    conditions = whole.get("status", {}).get("conditions", ())
    scheduled: dict[str, str] = next((c for c in conditions if c["type"] == "PodScheduled"), {})
    document = {
        "kind": "Pod",
        "namespace": namespace,
        "name": name,
        "qosClass": found,
        "why": _why(shape),
        **resources_json(shape),
        "defaults": list(filled_in(profile.defaulted)),
        "policies": [
            {
                "name": rule.policy,
                "minimum": rule.minimum,
                "action": rule.action,
                "verdict": verdicts[unmet.get(rule.policy)],
            }
            for rule in selection.rules
        ],
        "findings": [
            finding_json(finding)
            for rule in selection.broken(found, profile.labels)
            for finding in shortfall(shape, rule.policy, rule.minimum)
        ],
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


def _why(shape: Shape) -> list[str]:
    found = qos_class(shape)
    where = "the pod-level resources" if shape.pod_level else "every container"
    if found == "Guaranteed":
        return [f"cpu and memory requests equal their limits in {where}"]
    if found == "BestEffort":
        return [f"cpu and memory requests and limits are unset or 0 in {where}"]
    return [detail for _, _, detail in gaps(shape, "Guaranteed")]


def _next_pod(profile: Profile, ranges: tuple[Range, ...], selection: Selection) -> dict[str, Any]:
    """The same pod if it were created now, and the least that makes it meet every minimum."""
    own = as_submitted(profile.shape, profile.defaulted)
    now = assess(NextPod(own, profile.labels), ranges, selection)
    minimums = (rule.minimum for rule in selection.broken(now.qos_class, profile.labels))
    edits = smallest_change(now.stored, max(minimums, key=QOS_CLASSES.index, default="BestEffort"))
    after = edited(own, edits) if edits else None
    refusals = assess(NextPod(after, profile.labels), ranges, selection).refusals if after else ()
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
