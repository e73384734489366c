"""Which nodes a pod could use, whatever their load.

A set of nodes is an integer with one bit a node, so that thousands of pods can be matched
against thousands of nodes with a few big-number operations each.
"""

from collections.abc import Iterable, Sequence

from resource_policy.core.model.placement import (
    CORDON,
    Node,
    NodeRequirement,
    NodeTerm,
    Placement,
    Taint,
    compares,
)

NodeSet = int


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
            nodes = sum(n for value, n in by_value.items() if compares(value, operator, bound))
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
