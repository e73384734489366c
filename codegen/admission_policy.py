"""The frame of a ValidatingAdmissionPolicy and its binding.

CEL on Kubernetes 1.30 has no functions or local variables, so the expressions are put together
from Python strings.
"""

from textwrap import dedent
from typing import Any

Manifest = dict[str, Any]


def cel(text: str) -> str:
    return dedent(text).strip()


def variables(**expressions: str) -> list[Manifest]:
    return [{"name": name, "expression": cel(text)} for name, text in expressions.items()]


def policy_and_binding(name: str, spec: Manifest, binding: Manifest) -> list[Manifest]:
    head = {"apiVersion": "admissionregistration.k8s.io/v1"}
    kind = "ValidatingAdmissionPolicy"
    return [
        {**head, "kind": kind, "metadata": {"name": name}, "spec": spec},
        {
            **head,
            "kind": f"{kind}Binding",
            "metadata": {"name": name},
            "spec": {"policyName": name, **binding},
        },
    ]
