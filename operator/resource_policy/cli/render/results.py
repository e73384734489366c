"""The JSON forms and names that the commands share."""

from typing import Any

from resource_policy.core.model.findings import Finding, plural
from resource_policy.core.model.records import Ref
from resource_policy.core.model.shape import Container, Shape
from resource_policy.core.workloads.assessment import Assessment


def title(namespace: str, ref: Ref, pods: int) -> str:
    count = "" if ref.kind == "Pod" else f" ({plural(pods, 'pod')})"
    return f"{namespace}/{ref.kind}/{ref.name}{count}"


def identity_json(namespace: str, ref: Ref) -> dict[str, Any]:
    return {"kind": ref.kind, "namespace": namespace, "name": ref.name}


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "container": finding.container,
        "field": finding.field,
        "policy": finding.policy,
        "message": finding.message,
    }


def resources_json(shape: Shape) -> dict[str, Any]:
    document = {"resources": {part.name: _sides(part) for part in shape.containers}}
    return document | ({"podResources": _sides(shape.pod_level)} if shape.pod_level else {})


def assessment_json(assessment: Assessment) -> dict[str, Any]:
    outcome = {"admitted": assessment.admitted, "qosClass": assessment.qos_class}
    return outcome | resources_json(assessment.stored)


def _sides(part: Container) -> dict[str, Any]:
    sides = {"requests": part.requests, "limits": part.limits}
    return {side: amounts.formatted() for side, amounts in sides.items() if amounts}
