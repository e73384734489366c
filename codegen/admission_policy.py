"""The frame of a ValidatingAdmissionPolicy and its binding.

CEL on Kubernetes 1.30 has no functions or local variables, so the expressions are put together
from Python strings.
"""

from textwrap import dedent
from typing import Any

from resource_policy.api import names

Manifest = dict[str, Any]


def cel(text: str) -> str:
    return dedent(text).strip()


def variables(**expressions: str) -> list[Manifest]:
    return [{"name": name, "expression": cel(text)} for name, text in expressions.items()]


def rule(group: str, operations: list[str], resources: list[str], version: str = "v1") -> Manifest:
    head = {"apiGroups": [group], "apiVersions": [version]}
    return head | {"operations": operations, "resources": resources, "scope": "*"}


def outside_protected_namespaces() -> Manifest:
    values = list(names.PROTECTED_NAMESPACES)
    return {
        "matchExpressions": [
            {"key": names.NAMESPACE_NAME_LABEL, "operator": "NotIn", "values": values}
        ]
    }


def policy_and_binding(name: str, spec: Manifest, binding: Manifest) -> list[Manifest]:
    head = {"apiVersion": "admissionregistration.k8s.io/v1"}
    kind = "ValidatingAdmissionPolicy"
    # What the server would fill in, as every later apply would otherwise see a difference.
    defaults = {"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}}
    spec = spec | {"matchConstraints": defaults | spec["matchConstraints"]}
    return [
        {**head, "kind": kind, "metadata": {"name": name}, "spec": spec},
        {
            **head,
            "kind": f"{kind}Binding",
            "metadata": {"name": name},
            "spec": {"policyName": name, **binding},
        },
    ]
