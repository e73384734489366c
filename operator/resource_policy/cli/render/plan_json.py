"""A plan as JSON."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from resource_policy.cli.render.results import (
    assessment_json,
    finding_json,
    identity_json,
    located_json,
    podless_json,
    quota_amounts_json,
    requests_json,
    use_json,
)
from resource_policy.commands.plan import Plan
from resource_policy.core.changes.budgets import GroupLine
from resource_policy.core.changes.diff import Preview, total_requested
from resource_policy.core.model.findings import has_errors


def plan_json(plan: Plan) -> dict[str, Any]:
    previews, groups = plan.previews, plan.groups
    return {
        "namespaces": map(_namespace_json, previews),
        "workloads": chain.from_iterable(map(_workloads_json, previews)),
        "requests": requests_json(total_requested(previews)),
        "quotas": (use_json(p.namespace, line) for p in previews for line in p.quota_lines()),
        "budgets": map(_group_json, groups.lines),
        "reservations": (
            {"namespace": r.namespace, "resource": r.key}
            | quota_amounts_json(r.key, before=r.before, after=r.after)
            for r in groups.reservations
        ),
        **({"ignored": plan.ignored} if plan.ignored else {}),
        "warnings": [
            *map(located_json, plan.warnings),
            *map(finding_json, plan.notes),
            *(finding_json(f) | {"namespace": p.namespace} for p in previews for f in p.guardrails),
        ],
    }


def _group_json(line: GroupLine) -> dict[str, Any]:
    return {
        "policy": line.group.policy,
        "label": line.group.label,
        "group": line.group.name,
        "resource": line.key,
        "namespaces": line.namespaces,
        **quota_amounts_json(line.key, hardBefore=line.before, hard=line.after),
    }


def _namespace_json(found: Preview) -> dict[str, Any]:
    return {
        "name": found.namespace,
        "action": found.decision.action,
        "policy": found.decision.holder and found.decision.holder.name,
        "before": [limit.manifest() for limit in found.limits_before],
        "after": [limit.manifest() for limit in found.limits_after],
        "quota": {
            "action": found.quota.action,
            "policy": found.quota.holder and found.quota.holder.name,
        },
        "redundant": ["/".join(spare) for spare in (found.move.redundant if found.move else ())],
        "conflicts": [
            {"policy": c.policy, "reason": c.reason, "name": c.other, "message": c.message}
            for c in (*found.decision.clashes, *found.quota.clashes)
        ],
    }


def _workloads_json(found: Preview) -> Iterator[dict[str, Any]]:
    for effect in found.effects:
        shapes = [
            {
                "pods": shape.pods,
                **assessment_json(shape.after),
                "before": assessment_json(shape.before),
            }
            for shape in effect.shapes
        ]
        yield {
            **identity_json(found.namespace, effect.ref),
            "pods": effect.pods,
            **assessment_json(effect.after),
            "admitted": effect.admitted,
            "action": effect.action,
            "changed": effect.changed,
            "before": assessment_json(effect.before),
            "findings": [finding_json(finding) for finding in effect.findings],
        } | ({"shapes": shapes} if len(shapes) > 1 else {})
    for ref, findings in found.others:
        yield {
            **identity_json(found.namespace, ref),
            "pods": 0,
            **podless_json(not has_errors(findings)),
            "changed": False,
            "before": podless_json(True),
            "findings": [finding_json(finding) for finding in findings],
        }
