"""The CustomResourceDefinitions, generated from the pydantic models."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from resource_policy.api import names
from resource_policy.api.applied import AppliedSpec, AppliedStatus
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.status import ResourcePolicyStatus

_READY = '.status.conditions[?(@.type=="Ready")]'
# Name, type, path, and whether only `-o wide` shows it.
_COLUMNS = (
    ("Ready", "string", f"{_READY}.status", False),
    ("Matched", "integer", ".status.matchedNamespaces", False),
    ("Applied", "integer", ".status.readyNamespaces", False),
    ("Minimum", "string", ".spec.qos.minimum", False),
    ("Action", "string", ".status.action", False),
    ("Violating", "integer", ".status.violatingPods", False),
    ("At-Risk", "integer", ".status.atRiskWorkloads", False),
    ("Blocked", "integer", ".status.blockedWorkloads", False),
    ("Quota-Blocked", "integer", ".status.quotaBlockedWorkloads", False),
    ("Quota-At-Risk", "integer", ".status.quotaAtRiskWorkloads", True),
    ("Minimum-Action", "string", ".spec.qos.action", True),
    ("Conflicts", "integer", ".status.conflictCount", True),
    ("Priority", "integer", ".spec.priority", True),
    ("Message", "string", f"{_READY}.message", True),
    ("Age", "date", ".metadata.creationTimestamp", False),
)


_APPLIED_COLUMNS = (
    ("Policy", "string", ".spec.policies[0].name", False),
    ("Limits", "string", ".spec.limitsPolicy", False),
    ("Quota", "string", ".spec.quotaPolicy", False),
    ("Minimum", "string", ".spec.minimums[0].minimum", False),
    ("Rules", "integer", ".spec.ruleCount", False),
    ("Violating", "integer", ".status.violatingPods", False),
    ("At-Risk", "integer", ".status.atRiskWorkloads", False),
    ("Blocked", "integer", ".status.blockedWorkloads", False),
    ("Down", "integer", ".status.downWorkloads", False),
    ("Age", "date", ".metadata.creationTimestamp", False),
)


def custom_resource_definition() -> dict[str, Any]:
    description = (
        "A ResourcePolicy keeps a LimitRange and a ResourceQuota in each namespace that it"
        " selects, and sets the lowest QoS class and the rules for their pods."
    )
    # The default tells kstatus that a policy without a status is not yet reconciled.
    status = _schema_of(ResourcePolicyStatus) | {"default": {"observedGeneration": -1}}
    version = _version(description, _lossless(_schema_of(ResourcePolicySpec)), status, _COLUMNS)
    version["subresources"] = {"status": {}}
    return _definition(names.KIND, names.PLURAL, names.SHORT_NAME, "Cluster", version)


def applied_definition() -> dict[str, Any]:
    description = (
        "What ResourcePolicies ask in this namespace, and which of its workloads are in trouble."
        " The operator writes it; a change by hand is undone."
    )
    version = _version(
        description, _lossless(_schema_of(AppliedSpec)), _schema_of(AppliedStatus), _APPLIED_COLUMNS
    )
    return _definition(
        names.APPLIED_KIND, names.APPLIED_PLURAL, "appliedrespol", "Namespaced", version
    )


def _version(
    description: str,
    spec: dict[str, Any],
    status: dict[str, Any],
    columns: Iterable[tuple[str, str, str, bool]],
) -> dict[str, Any]:
    head = {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
    }
    schema = {
        "type": "object",
        "description": description,
        "required": ["spec"],
        "properties": head | {"spec": spec, "status": status},
    }
    printed = [
        {"name": name, "type": kind, "jsonPath": path} | ({"priority": 1} if wide else {})
        for name, kind, path, wide in columns
    ]
    return {
        "name": names.VERSION,
        "served": True,
        "storage": True,
        "additionalPrinterColumns": printed,
        "schema": {"openAPIV3Schema": schema},
    }


def _definition(
    kind: str, plural: str, short: str, scope: str, version: dict[str, Any]
) -> dict[str, Any]:
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": scope,
            "names": {
                "kind": kind,
                "plural": plural,
                "singular": kind.lower(),
                "shortNames": [short],
            },
            "versions": [version],
        },
    }


def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return _structural(schema, schema.pop("$defs"))


def _lossless(node: dict[str, Any]) -> dict[str, Any]:
    """It keeps a later release's fields, so a rollback erases none. CEL refuses a misspelt one."""
    kept = node | {
        key: _lossless(node[key]) for key in ("items", "additionalProperties") if key in node
    }
    if "properties" in node:
        kept["properties"] = {name: _lossless(child) for name, child in node["properties"].items()}
        kept["x-kubernetes-preserve-unknown-fields"] = True
    return kept


def _structural(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Rewrite JSON Schema as the subset that a CRD takes: no references, unions or titles."""
    node = dict(node)
    if "anyOf" in node:
        (present,) = (option for option in node.pop("anyOf") if option.get("type") != "null")
        node = present | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    for key in ("title", "propertyNames"):
        node.pop(key, None)
    if node.get("default") in (None, [], {}):
        node.pop("default", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "patternProperties" in node:
        (node["additionalProperties"],) = node.pop("patternProperties").values()
    if "properties" in node:
        node.pop("additionalProperties", None)
        node["properties"] = {
            name: _structural(child, definitions) for name, child in node["properties"].items()
        }
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _structural(node[key], definitions)
    return node
