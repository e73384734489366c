"""Explanations of pods, workloads and namespaces, as JSON."""

from collections.abc import Iterable
from typing import Any

from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.api.quota import format_hard
from resource_policy.api.selector import LabelSelector
from resource_policy.cli.render.results import (
    assessment_json,
    edit_json,
    finding_json,
    identity_json,
    quota_amounts_json,
    resources_json,
    timestamp,
    trouble_json,
    wait_json,
)
from resource_policy.commands.explain.namespace import NamespaceExplanation
from resource_policy.commands.explain.pod import PodExplanation
from resource_policy.commands.explain.target import Explanation
from resource_policy.commands.explain.workload import ExplainedPods, WorkloadExplanation
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.budgets.limits import less
from resource_policy.core.kubelet.pressure import throttling
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.needs import Need
from resource_policy.core.model.quotas import SharedBudget
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.resources import PodResources, filled_in
from resource_policy.core.policy.demand import Demand, reach
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.rules import ContainerRule
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.reports.explanation import Forecast, why_class
from resource_policy.core.reports.quota_room import QuotaRoom
from resource_policy.kube.decode import wire


def explanation_json(found: Explanation) -> dict[str, Any]:
    if isinstance(found, PodExplanation):
        document = _pod_json(found)
    elif isinstance(found, WorkloadExplanation):
        document = _workload_json(found)
    else:
        document = _namespace_json(found)
    notes = [*found.notes, *(note.message for note in found.unread.notes)]
    return document | {"notes": notes, "policiesChecked": not found.unread.policies}


def _pod_json(pod: PodExplanation) -> dict[str, Any]:
    profile, resources = pod.profile, pod.profile.resources
    return {
        "kind": "Pod",
        "namespace": pod.namespace,
        "name": pod.name,
        "qosClass": qos_class(resources),
        "helmRelease": pod.release,
        "down": _down_json(pod.down),
        "oomKills": [
            {
                "container": kill.container,
                "finishedAt": kill.finished_at,
                "restarts": kill.restarts,
                "memoryLimit": kill.limit and format_quantity("memory", kill.limit),
                "message": kill.advice,
            }
            for kill in pod.kills
        ],
        "resize": pod.resize and _resize_json(*pod.resize),
        "why": why_class(resources),
        **resources_json(resources),
        "defaults": list(filled_in(profile.defaulted)),
        **_demands_json(pod.selection, profile.labels, resources),
        "findings": list(map(finding_json, pod.findings)),
        **_forecast_json(pod.next_pod),
        "pressure": {
            "throttling": throttling(resources),
            "oomScoreAdj": pod.oom_scores,
            "eviction": pod.eviction,
        },
        "pending": pod.pending and wait_json(pod.pending, named=False),
        "schedulerMessage": pod.scheduler_message,
    }


def _down_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [finding_json(f) | {"subject": f.key.subject} for f in findings]


def _resize_json(waiting: wire.Condition, counted: Amounts) -> dict[str, Any]:
    words = "didn't happen, and won't on this node; ask for less, or re-create the pod elsewhere"
    if waiting.reason != "Infeasible":
        words = "hasn't happened yet, and waits for room on its node"
    cause = waiting.message and f" ({waiting.message})"
    return {
        "reason": waiting.reason,
        "counted": {name: value for name, value in counted.formatted().items() if name != "pods"},
        "message": f"its resize is {waiting.reason}{cause}: it {words}",
    }


def _workload_json(found: WorkloadExplanation) -> dict[str, Any]:
    name = found.namespace
    return {
        **identity_json(name, found.tree.ref),
        "pods": found.tree.pod_count,
        "helmRelease": found.release,
        "oomKilledPods": found.killed,
        "down": _down_json(found.down),
        "troubles": [
            trouble_json(name, t, found.said) | {"state": t.state} for t in found.troubles
        ],
        "warnings": list(map(finding_json, found.warnings)),
        "pending": list(map(wait_json, found.pending)),
        "shapes": [_shape_json(shape, found.selection) for shape in found.shapes],
    }


def _shape_json(shape: ExplainedPods, selection: Selection) -> dict[str, Any]:
    now = shape.forecast.now
    demands = _demands_json(selection, shape.pod.labels, now.stored)
    if any(f.rule == Check.REFUSED_BY_SERVER and f.action == "Deny" for f in now.refusals):
        for demand in (*demands["policies"], *demands["rules"]):
            if (demand["action"], demand["verdict"]) == ("Deny", "met"):
                demand["verdict"] = "unknown"
    return {
        "pods": shape.count,
        "qosClass": now.qos_class,
        "why": why_class(now.stored),
        **resources_json(now.stored),
        "defaults": shape.defaults,
        "injected": list(shape.pod.injected),
        **demands,
        **_forecast_json(shape.forecast),
        "changeEffects": shape.side_effects,
    }


def _namespace_json(found: NamespaceExplanation) -> dict[str, Any]:
    selection, ours = found.rules.selection, found.rules.managed
    later = selection.quota_winner.later if selection.quota_winner else ()
    return {
        "kind": "Namespace",
        "name": found.name,
        "selectedBy": [policy.name for policy in selection.policies],
        "limitRanges": [
            {
                "name": name,
                "policy": one.policy and one.policy.name,
                "limits": [item.manifest() for item in one.range.limits],
            }
            for name, one in sorted(found.limit_ranges.items())
        ],
        **_demands_json(selection),
        "bareContainer": assessment_json(found.bare)
        | {"findings": list(map(finding_json, found.bare.findings))},
        "quotas": list(map(_room_json, found.room)),
        "budget": _budget_json(ours.budget) if ours and ours.budget else None,
        "quotaLater": [
            {"time": timestamp(time), "hard": format_hard(hard)} for time, hard in later
        ],
    }


def _budget_json(budget: SharedBudget) -> dict[str, Any]:
    members = budget.members and [
        {"name": name, "used": format_hard(use.used), "wanted": format_hard(use.wanted)}
        for name, use in sorted(budget.members.items())
    ]
    return {
        "policy": budget.group.policy,
        "label": budget.group.label,
        "group": budget.group.name,
        "elsewhere": format_hard(less(budget.others.used, budget.idle.used)),
        "namespaces": members,
    }


def _room_json(room: QuotaRoom) -> dict[str, Any]:
    key, quota, policy = room.key, room.stored.quota, room.stored.policy
    scopes = (" ".join((t.scope_name, t.operator, *t.values)) for t in quota.terms.conditions)
    line = {
        "name": quota.name,
        "policy": policy and policy.name,
        "scopes": [scope.removesuffix(" Exists") for scope in scopes],
        "resource": key,
        **quota_amounts_json(key, used=room.used, left=room.left, hard=room.hard),
    }
    if not (budget := room.budget):
        return line
    held = budget.held.get(key, 0)
    amounts = quota_amounts_json(
        key,
        usedHere=quota.used.get(key, 0),
        reserved=budget.reserved.get(key),
        max=room.max,
        # Only a reader who may know of the other namespaces knows of their reservations.
        reservedElsewhere=budget.idle.used.get(key, 0) - held if budget.members else None,
        heldElsewhere=held,
        share=quota.terms.hard[key],
    )
    return line | amounts | {"limitedBy": room.limited_by}


def _demands_json(
    selection: Selection, labels: PackedLabels = b"{}", pod: PodResources | None = None
) -> dict[str, Any]:
    """With a stored pod and its labels, each has its verdict."""
    ruling = breaches(pod, labels, selection) if pod else None

    def common(demand: Demand, rule: str | None) -> dict[str, Any]:
        if ruling is None:
            return {
                "action": demand.action,
                "podSelector": demand.pods and selector_words(demand.pods),
                "exemptions": [
                    {
                        "podSelector": selector and selector_words(selector),
                        "expires": end and timestamp(end),
                    }
                    for selector, end in zip(demand.exempt, demand.expiries, strict=True)
                ],
            }
        verdict = "not selected" if reach(demand, labels) == "outside" else "met"
        for word, findings in (("exempt", ruling.exempted), ("violated", ruling.findings)):
            if any((f.key.policy, f.key.policy_rule) == (demand.policy, rule) for f in findings):
                verdict = word
        return {"action": demand.action, "verdict": verdict}

    return {
        "policies": [
            {"name": r.policy, "minimum": r.minimum, **common(r, None)}
            for r in selection.demands
            if isinstance(r, QosRule)
        ],
        "rules": [
            {
                "policy": rule.policy,
                "name": rule.terms.name,
                "asks": [need_words(name, need) for name, need in rule.terms.needs],
                "exceptContainers": sorted(rule.terms.excepted),
                **common(rule, rule.terms.name),
            }
            for rule in selection.demands
            if isinstance(rule, ContainerRule)
        ],
    }


def _forecast_json(ahead: Forecast) -> dict[str, Any]:
    now = ahead.now
    refusals = [finding_json(finding) for finding in (*now.refusals, *now.stranding)]
    return {
        "nextPod": assessment_json(now)
        | {"refusals": refusals, "findings": list(map(finding_json, now.findings))},
        "change": [edit_json(edit) for edit in ahead.edits],
        "clashes": ahead.clashes,
        "changeRefusals": [finding_json(finding) for finding in ahead.remaining],
    }


def need_words(resource: str, need: Need) -> str:
    parts = (
        ["limit equals request"]
        if need.equal
        else [f"a {side}" for side in ("request", "limit") if getattr(need, side)]
    )
    if need.no_limit:
        parts.append("no limit")
    for word, bound in (("at least", need.low), ("at most", need.high)):
        parts += [] if bound is None else [f"{word} {format_quantity(resource, bound)}"]
    if need.ratio:
        parts.append(f"limit at most {need.ratio / 1000:g} times the request")
    return f"{resource}: {', '.join(parts)}"


def selector_words(selector: LabelSelector) -> str:
    """As `kubectl get -l` takes it."""
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    terms = (
        forms[t.operator].format(t.key, ",".join(t.values)) for t in selector.match_expressions
    )
    return ",".join([*(f"{key}={value}" for key, value in selector.match_labels.items()), *terms])
