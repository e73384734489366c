"""JSON schemas of our kinds, for editors and kubeconform."""

import json
from typing import Any

from resource_policy.api import names


def json_schema(definition: dict[str, Any]) -> str:
    spec = definition["spec"]
    schema = _plain(spec["versions"][0]["schema"]["openAPIV3Schema"])
    schema["properties"] |= {
        "apiVersion": {"type": "string", "enum": [names.API_VERSION]},
        "kind": {"type": "string", "enum": [spec["names"]["kind"]]},
    }
    return (
        json.dumps({"$schema": "http://json-schema.org/draft-07/schema#"} | schema, indent=2) + "\n"
    )


def _plain(node: dict[str, Any]) -> dict[str, Any]:
    """Without Kubernetes' extensions, and as strict about unknown fields as kubectl is."""
    plain = {key: value for key, value in node.items() if not key.startswith("x-kubernetes-")}
    if node.get("x-kubernetes-preserve-unknown-fields") and "properties" not in node:
        plain["type"] = ["string", "number"]
    for key in ("items", "additionalProperties"):
        if key in node:
            plain[key] = _plain(node[key])
    if "properties" in node:
        plain["properties"] = {name: _plain(child) for name, child in node["properties"].items()}
        plain["additionalProperties"] = False
    return plain
