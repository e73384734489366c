"""Refusing a misspelt field in CEL. The CRD keeps it, as it can't tell it from a later one."""

from typing import Any

from resource_policy.api.crd import custom_resource_definition


def unknown_field_checks() -> dict[str, str]:
    """The quota has one of its own, as a single expression may cost only so much."""
    (version,) = custom_resource_definition()["spec"]["versions"]
    spec = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
    fields = spec["properties"]
    return {
        "unknownFields": _unknown(spec | {"properties": fields | {"quota": {}}}, "variables.spec"),
        "unknownQuotaFields": _below(fields["quota"], "variables.spec", "quota", "spec", 0),
    }


def _unknown(node: dict[str, Any], value: str, path: str = "spec", depth: int = 0) -> str:
    """The faults in a value of this schema; "" if it has no object with fields."""
    item = f"v{depth}"
    if "items" in node:
        inner = _unknown(node["items"], item, f"{path}[]", depth + 1)
        return inner and f"{value}.map({item}, {inner}).join('')"
    if isinstance(entries := node.get("additionalProperties"), dict):
        inner = _unknown(entries, item, f"{path}.' + k{depth} + '", depth + 1)
        each = f"[{value}[k{depth}]].map({item}, {inner})[0]"
        return inner and f"{value}.map(k{depth}, {each}).join('')"
    if not (fields := node.get("properties")):
        return ""
    own = f"{value}.map(k, !(k in {list(fields)}), '{path}.' + k + ': unknown field; ').join('')"
    below = (_below(child, value, name, path, depth) for name, child in fields.items())
    return "\n+ ".join((own, *filter(None, below)))


def _below(node: dict[str, Any], value: str, name: str, path: str, depth: int) -> str:
    inner = _unknown(node, f"{value}.{name}", f"{path}.{name}", depth)
    return inner and f"(has({value}.{name}) ? {inner} : '')"
