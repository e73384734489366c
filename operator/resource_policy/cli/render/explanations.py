"""The parts that explanations of pods, workloads and namespaces share, as JSON."""

from typing import Any

from resource_policy.api.quantity import format_quantity
from resource_policy.api.selector import LabelSelector
from resource_policy.cli.render.results import assessment_json, edit_json, finding_json, timestamp
from resource_policy.core.model.needs import Need
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.policy.demand import Demand, reach
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.rules import ContainerRule
from resource_policy.core.policy.ruling import Violations
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.reports.explanation import Forecast


def demands_json(
    selection: Selection, labels: PackedLabels | None = None, ruling: Violations | None = None
) -> dict[str, Any]:
    """With a pod's labels and ruling, each has its verdict."""

    def common(demand: Demand, rule: str | None) -> dict[str, Any]:
        if labels is None or ruling is None:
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
            if any((f.policy, f.policy_rule) == (demand.policy, rule) for f in findings):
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


def forecast_json(ahead: Forecast) -> dict[str, Any]:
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
