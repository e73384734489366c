"""Which nodes a pod could use, whatever their load.

A set of nodes is an integer with one bit a node, so that thousands of pods can be matched
against thousands of nodes with a few big-number operations each.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TypeVar

from resource_policy.core.model.placement import (
    CORDON,
    Node,
    NodeRequirement,
    NodeTerm,
    Placement,
    Taint,
    Toleration,
    is_number,
)

T = TypeVar("T")
NodeSet = int
_NO_NUMBER = -(10**20)
_REMEMBERED = 8192


class NodeIndex:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes: Sequence[Node] = list(nodes)
        self.every: NodeSet = (1 << len(self.nodes)) - 1
        self.down: NodeSet = sum(1 << n for n, node in enumerate(self.nodes) if node.down)
        self._by_taints: dict[tuple[Taint, ...], NodeSet] = {}
        for position, node in enumerate(self.nodes):
            self._by_taints[node.taints] = self._by_taints.get(node.taints, 0) | 1 << position
        self._by_label: dict[str | None, dict[str, NodeSet]] = {}
        self._having: dict[str, NodeSet] = {}
        self._numbers: dict[str, Column] = {}
        self._tolerated: dict[tuple[Toleration, ...], NodeSet] = {}
        self._holding: dict[tuple[str, str | None], list[tuple[Taint, ...]]] = {}
        """The sets of taints that have a key, with a value or with any."""
        for taints in self._by_taints:
            for taint in taints:
                for value in (taint.value, None):
                    self._holding.setdefault((taint.key, value), []).append(taints)

    def open(self) -> NodeSet:
        """Those that are up, and not cordoned."""
        cordoned = self._holding.get((CORDON.key, CORDON.value), ())
        closed = sum(self._by_taints[taints] for taints in {*cordoned} if CORDON in taints)
        return self.every & ~closed & ~self.down

    def usable(self, placement: Placement) -> NodeSet:
        usable = self._tolerating(placement.tolerations)
        for key, value in placement.node_selector:
            usable &= self.values(key).get(value, 0)
        if placement.terms is not None:
            allowed = 0
            for term in placement.terms:
                allowed |= self._term(term)
            usable &= allowed
        return usable

    def _tolerating(self, tolerations: tuple[Toleration, ...]) -> NodeSet:
        if tolerations not in self._tolerated:
            # Only nodes with a taint that some toleration names need a closer look.
            named = ((t.key, t.value if t.operator in ("", "Equal") else None) for t in tolerations)
            candidates = {taints for key in named for taints in self._holding.get(key, ())}
            usable = self._by_taints.get((), 0)
            for taints in candidates if all(t.key for t in tolerations) else self._by_taints:
                if all(any(t.tolerates(taint) for t in tolerations) for taint in taints):
                    usable |= self._by_taints[taints]
            if len(self._tolerated) > _REMEMBERED:
                self._tolerated.clear()
            self._tolerated[tolerations] = usable
        return self._tolerated[tolerations]

    def _comparing(self, key: str, operator: str, bound: str) -> NodeSet:
        if not is_number(bound):
            return 0
        if key not in self._numbers:
            values = (node.labels.get(key, "") for node in self.nodes)
            self._numbers[key] = Column([int(v) if is_number(v) else _NO_NUMBER for v in values])
        column = self._numbers[key]
        if operator == "Gt":
            return column.at_least(int(bound) + 1)
        return column.at_least(_NO_NUMBER + 1) & ~column.at_least(int(bound))

    def _term(self, term: NodeTerm) -> NodeSet:
        # An empty term matches no node.
        nodes = self.every if term.match_expressions or term.match_fields else 0
        for requirement in term.match_expressions:
            nodes &= self._meeting(requirement, self.values(requirement.key))
        for requirement in term.match_fields:
            nodes &= self._meeting(requirement, self.values(None))
        return nodes

    def _meeting(self, requirement: NodeRequirement, by_value: dict[str, NodeSet]) -> NodeSet:
        operator, values = requirement.operator, requirement.values
        if operator in ("In", "NotIn"):
            nodes = sum(by_value.get(value, 0) for value in set(values))
        elif operator in ("Gt", "Lt"):
            nodes = self._comparing(requirement.key, operator, values[0] if values else "")
        else:
            nodes = sum(by_value.values())
        return self.every & ~nodes if operator in ("NotIn", "DoesNotExist") else nodes

    def values(self, label: str | None) -> dict[str, NodeSet]:
        """Nodes by their value of a label, or by name for None."""
        if label not in self._by_label:
            index = self._by_label[label] = {}
            for position, node in enumerate(self.nodes):
                value = node.name if label is None else node.labels.get(label)
                if value is not None:
                    index[value] = index.get(value, 0) | 1 << position
        return self._by_label[label]

    def having(self, label: str) -> NodeSet:
        if label not in self._having:
            self._having[label] = sum(self.values(label).values())
        return self._having[label]

    def count_values(self, label: str, nodes: NodeSet) -> int:
        """How many different ones these nodes have."""
        if self.is_unique(label):
            return (nodes & self.having(label)).bit_count()
        return sum(bool(alike & nodes) for alike in self.values(label).values())

    def is_unique(self, label: str) -> bool:
        """Whether no two nodes share a value of it."""
        return len(self.values(label)) == self.having(label).bit_count()


_BITS = bytes.maketrans(b"01", b"\0\1")


class Column:
    """One amount for each node."""

    def __init__(self, amounts: Sequence[int]) -> None:
        self._amounts = amounts
        self._steps: list[int] = []
        self._at_least: list[NodeSet] = []

    def at_least(self, amount: int) -> NodeSet:
        if not self._at_least:
            by_amount: dict[int, NodeSet] = {}
            for position, value in enumerate(self._amounts):
                by_amount[value] = by_amount.get(value, 0) | 1 << position
            self._steps = sorted(by_amount)
            self._at_least = [0]
            for step in reversed(self._steps):
                self._at_least.append(self._at_least[-1] | by_amount.pop(step))
        return self._at_least[len(self._steps) - bisect_left(self._steps, amount)]

    def among(self, nodes: NodeSet) -> Iterator[int]:
        return members(self._amounts, nodes)


def positions(nodes: NodeSet) -> Iterator[int]:
    return members(range(nodes.bit_length()), nodes)


def members(values: Sequence[T], nodes: NodeSet) -> Iterator[T]:
    """Of one value for each node, those of the nodes in a set."""
    return compress(values, f"{nodes:b}"[::-1].encode().translate(_BITS))
