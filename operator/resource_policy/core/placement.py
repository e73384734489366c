"""Which nodes a pod could use, whatever their load.

A set of nodes is an integer with one bit a node, so that thousands of pods can be matched
against thousands of nodes with a few big-number operations each.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from resource_policy.api.quantity import Amounts

NodeSet = int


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
            return _compares(taint.value, self.operator, self.value)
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


class NodeIndex:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes: Sequence[Node] = list(nodes)
        self._all: NodeSet = (1 << len(self.nodes)) - 1
        self._by_taints: dict[tuple[Taint, ...], NodeSet] = {}
        for position, node in enumerate(self.nodes):
            self._by_taints[node.taints] = self._by_taints.get(node.taints, 0) | 1 << position
        self._by_label: dict[str | None, dict[str, NodeSet]] = {}

    def uncordoned(self) -> NodeSet:
        return sum(nodes for taints, nodes in self._by_taints.items() if CORDON not in taints)

    def usable(self, placement: Placement) -> NodeSet:
        usable = sum(
            nodes
            for taints, nodes in self._by_taints.items()
            if all(any(t.tolerates(taint) for t in placement.tolerations) for taint in taints)
        )
        for key, value in placement.node_selector:
            usable &= self._values(key).get(value, 0)
        if placement.terms is not None:
            allowed = 0
            for term in placement.terms:
                allowed |= self._term(term)
            usable &= allowed
        return usable

    def _term(self, term: NodeTerm) -> NodeSet:
        # An empty term matches no node.
        nodes = self._all if term.match_expressions or term.match_fields else 0
        for requirement in term.match_expressions:
            nodes &= self._meeting(requirement, self._values(requirement.key))
        for requirement in term.match_fields:
            nodes &= self._meeting(requirement, self._values(None))
        return nodes

    def _meeting(self, requirement: NodeRequirement, by_value: dict[str, NodeSet]) -> NodeSet:
        operator, values = requirement.operator, requirement.values
        if operator in ("In", "NotIn"):
            nodes = sum(by_value.get(value, 0) for value in set(values))
        elif operator in ("Gt", "Lt"):
            bound = values[0] if values else ""
            nodes = sum(n for value, n in by_value.items() if _compares(value, operator, bound))
        else:
            nodes = sum(by_value.values())
        return self._all & ~nodes if operator in ("NotIn", "DoesNotExist") else nodes

    def _values(self, label: str | None) -> dict[str, NodeSet]:
        """Nodes by their value of a label, or by name for None."""
        if label not in self._by_label:
            index = self._by_label[label] = {}
            for position, node in enumerate(self.nodes):
                value = node.name if label is None else node.labels.get(label)
                if value is not None:
                    index[value] = index.get(value, 0) | 1 << position
        return self._by_label[label]


def _compares(value: str, operator: str, bound: str) -> bool:
    if not all(re.fullmatch(r"[+-]?[0-9]{1,19}", text) for text in (value, bound)):
        return False
    return int(value) > int(bound) if operator == "Gt" else int(value) < int(bound)
