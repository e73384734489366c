"""The CustomResourceDefinition, generated from the pydantic models."""

from typing import Any

from pydantic import BaseModel

from resource_policy.api import names
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.status import ResourcePolicyStatus

_READY = '.status.conditions[?(@.type=="Ready")]'
# Name, type, path, and whether only `-o wide` shows it.
_COLUMNS = (
    ("Ready", "string", f"{_READY}.status", False),
    ("Matched", "integer", ".status.matchedNamespaces", False),
    ("Applied", "integer", ".status.appliedNamespaces", False),
    ("Minimum", "string", ".spec.qos.minimum", False),
    ("Action", "string", ".spec.qos.action", False),
    ("Violating", "integer", ".status.violatingPods", False),
    ("At-Risk", "integer", ".status.atRiskWorkloads", False),
    ("Blocked", "integer", ".status.blockedWorkloads", True),
    ("Conflicts", "integer", ".status.conflictCount", True),
    ("Priority", "integer", ".spec.priority", True),
    ("Message", "string", f"{_READY}.message", True),
    ("Age", "date", ".metadata.creationTimestamp", False),
)


def custom_resource_definition() -> dict[str, Any]:
    schema = {
        "type": "object",
        "description": "A ResourcePolicy keeps a LimitRange in each namespace that it selects,"
        " and sets the lowest QoS class for their pods.",
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": _schema_of(ResourcePolicySpec),
            # The default tells kstatus that a policy without a status is not yet reconciled.
            "status": _schema_of(ResourcePolicyStatus) | {"default": {"observedGeneration": -1}},
        },
    }
    columns = [
        {"name": name, "type": kind, "jsonPath": path, "priority": int(wide)}
        for name, kind, path, wide in _COLUMNS
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names.PLURAL}.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": "Cluster",
            "names": {
                "kind": names.KIND,
                "plural": names.PLURAL,
                "singular": names.KIND.lower(),
                "shortNames": [names.SHORT_NAME],
            },
            "versions": [
                {
                    "name": names.VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return _structural(schema, schema.pop("$defs"))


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
