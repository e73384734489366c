"""The JSON forms and names that the commands share."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from resource_policy.api import names
from resource_policy.api.model import format_path
from resource_policy.api.quantity import format_quantity
from resource_policy.api.quota import format_quota
from resource_policy.cli.render.terminal import plain
from resource_policy.commands.judgement import Located
from resource_policy.core.changes.quotas import QuotaChange, verdict_on
from resource_policy.core.evaluate.pending import Wait
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, plural
from resource_policy.core.model.records import Ref
from resource_policy.core.model.resources import Container, PodResources
from resource_policy.core.model.troubles import UNSCHEDULABLE, Trouble
from resource_policy.core.policy.remedy.edits import Edit
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.workloads.assessment import Assessment
from resource_policy.files.manifests.manifest import Spot

FATES = {
    "refused": "refused",
    "noNode": "without a node",
    "overQuota": "over quota",
    "belowMinimum": "below a minimum",
    "breakingRules": "in breach of a rule",
}


def title(namespace: str, ref: Ref, pods: int | None) -> str:
    count = "" if ref.kind == "Pod" or pods is None else f" ({plural(pods, 'pod')})"
    return f"{namespace}/{ref.kind}/{ref.name}{count}"


def identity_json(namespace: str, ref: Ref) -> dict[str, Any]:
    return {"kind": ref.kind, "namespace": namespace, "name": ref.name}


def finding_json(finding: Finding) -> dict[str, Any]:
    spell = format_quota if finding.key.quota else format_quantity
    optional = {
        "policyRule": finding.key.policy_rule,
        "action": finding.action,
        "quota": finding.key.quota,
        "claim": finding.key.claim,
        "resource": finding.key.resource,
        "wanted": finding.wanted
        and finding.key.resource
        and spell(finding.key.resource, finding.wanted),
        "gaps": dict(finding.gaps),
    }
    return {
        "rule": str(finding.rule),
        "severity": finding.severity,
        "container": finding.key.container,
        "field": finding.field,
        "policy": finding.key.policy,
        "message": finding.message,
    } | {key: value for key, value in optional.items() if value}


def located_json(found: Located) -> dict[str, Any]:
    finding, spot = found.finding, found.spot
    optional = {
        "known": found.known,
        "valuesKey": spot.key,
        "template": spot.template,
        "subject": finding.key.subject,
        "objects": finding.objects,
    }
    place = {"file": plain(spot.file), "line": spot.line}
    return (
        finding_json(finding) | place | {name: value for name, value in optional.items() if value}
    )


def place_words(spot: Spot) -> str:
    """With the key that sets it, or else the template, if it is from a chart."""
    source = spot.key or (spot.template and f"from {spot.template}")
    return f"{spot.where} ({source})" if source else spot.where


def trouble_json(namespace: str, trouble: Trouble, said: str | None = None) -> dict[str, Any]:
    return (
        identity_json(namespace, trouble.ref)
        | {
            "pods": trouble.pods,
            "policy": trouble.policy,
            "findings": [finding_json(finding) for finding in trouble.findings],
        }
        | ({"serverMessage": words} if (words := trouble.unsaid(said)) else {})
    )


def is_told_nowhere_else(rule: str, subject: str) -> bool:
    """Of a workload that is down. Refusals and pending pods have their own lists."""
    own = (Check.EVICTED, Check.RESIZE_STUCK, Check.QUEUED, Check.SHORT_OF_PODS)
    return rule in own and subject != UNSCHEDULABLE


def wait_json(wait: Wait, named: bool = True) -> dict[str, Any]:
    return ({"pods": len(wait.names), "podNames": wait.names} if named else {}) | {
        "insufficient": list(wait.rejection.short_of),
        "since": f"{datetime.fromtimestamp(wait.rejection.since, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "requests": {name: n for name, n in wait.requests.formatted().items() if name != "pods"},
        "fit": wait.fit,
        "message": wait.why,
    }


def timestamp(moment: datetime) -> str:
    """Rounded up, so that an exemption has ended by the time that is shown."""
    whole = moment + timedelta(microseconds=-moment.microsecond % 10**6)
    return f"{whole.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def change_words(resource: str, old: int, new: int) -> str:
    before, after, change = (format_quantity(resource, amount) for amount in (old, new, new - old))
    return f"{resource} {before} -> {after} ({'+' if new >= old else ''}{change})"


def requests_json(totals: Mapping[str, tuple[int, int]]) -> dict[str, Any]:
    return {
        name: {
            "before": format_quantity(name, old),
            "after": format_quantity(name, new),
            "change": format_quantity(name, new - old),
        }
        for name, (old, new) in totals.items()
    }


def resources_json(resources: PodResources) -> dict[str, Any]:
    document = {"resources": {part.name: _sides(part) for part in resources.containers}}
    return document | ({"podResources": _sides(resources.pod_level)} if resources.pod_level else {})


def assessment_json(assessment: Assessment) -> dict[str, Any]:
    outcome = {"admitted": assessment.admitted, "qosClass": assessment.qos_class}
    random = (
        {"outcomes": list(map(resources_json, assessment.outcomes))} if assessment.others else {}
    )
    return outcome | resources_json(assessment.stored) | random


def podless_json(admitted: bool) -> dict[str, Any]:
    """In place of an assessment, for a claim."""
    return {"admitted": admitted, "qosClass": None, "resources": {}}


def use_json(namespace: str, use: QuotaLine | QuotaChange) -> dict[str, Any]:
    amounts = {"hard": use.hard, "before": use.before, "after": use.after}
    amounts |= {"hardBefore": use.hard_before} if isinstance(use, QuotaChange) else {}
    line = {"namespace": namespace, "name": use.quota, "resource": use.key}
    line |= {"group": use.budget.group.name} if use.budget else {}
    return line | quota_amounts_json(use.key, **amounts)


def quota_amounts_json(key: str, **amounts: int | None) -> dict[str, str | None]:
    return {name: None if n is None else format_quota(key, n) for name, n in amounts.items()}


def quota_title(quota: str, namespace: str) -> str:
    if quota == names.MEMBER_MAX:
        return f"The max of {namespace}"
    return f'ResourceQuota "{quota}" in {namespace}'


def verdict_line(
    what: str, uses: Sequence[QuotaLine], findings: Iterable[Finding]
) -> tuple[bool, str]:
    """`uses` are those of one quota."""
    holds, words = verdict_on(uses[0].quota, uses, findings)
    lines = (
        f"{u.key} {format_quota(u.key, u.after)} of {format_quota(u.key, u.hard)}" for u in uses
    )
    return holds, f"{what} {words}: {', '.join(lines)}"


def edit_json(edit: Edit) -> dict[str, Any]:
    value = edit.amount and format_quantity(edit.resource, edit.amount)
    found: dict[str, Any] = {
        "container": edit.part.name or None,
        "field": format_path(edit.path),
        "value": value,
    }
    if edit.remove:
        return found | {"remove": True}
    return found | ({} if value else {"choose": edit.value_words})


def ignored_words(count: int) -> str:
    return f"; {plural(count, 'warning')} ignored" if count else ""


def fate_words(counts: Mapping[Any, int]) -> str:
    shown = (name for name in FATES if counts.get(name) or name in ("refused", "belowMinimum"))
    return ", ".join(f"{counts[name]:,} {FATES[name]}" for name in shown)


def _sides(part: Container) -> dict[str, Any]:
    sides = {"requests": part.requests, "limits": part.limits}
    return {side: amounts.formatted() for side, amounts in sides.items() if amounts}
