"""Nodes, and what a pod says about where it may run."""

import re

from msgspec import Struct

from resource_policy.api.quantity import Amounts


class Taint(Struct, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""


CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class Toleration(Struct, frozen=True):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in ("Gt", "Lt"):
            return compares(taint.value, self.operator, self.value)
        return self.operator == "Exists" or self.value == taint.value


class NodeRequirement(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class NodeTerm(Struct, frozen=True, rename="camel"):
    match_expressions: tuple[NodeRequirement, ...] = ()
    match_fields: tuple[NodeRequirement, ...] = ()


class Placement(Struct, frozen=True, cache_hash=True, weakref=True):
    node_selector: tuple[tuple[str, str], ...] = ()
    terms: tuple[NodeTerm, ...] | None = None
    """Required node affinity: one term must hold."""
    tolerations: tuple[Toleration, ...] = ()


class Node(Struct, frozen=True, gc=False):
    name: str
    allocatable: Amounts
    labels: dict[str, str] = {}
    taints: tuple[Taint, ...] = ()
    """Those that keep pods off, with CORDON for an unschedulable node."""


def compares(value: str, operator: str, bound: str) -> bool:
    if not all(re.fullmatch(r"[+-]?[0-9]{1,19}", text) for text in (value, bound)):
        return False
    return int(value) > int(bound) if operator == "Gt" else int(value) < int(bound)
