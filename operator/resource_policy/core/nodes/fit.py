"""Why a pod fits on no node: it is too large, the room is fragmented, or the nodes are full."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Literal

from msgspec import Struct

from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.core.model.findings import plural
from resource_policy.core.model.placement import Placement
from resource_policy.core.model.records import Pod
from resource_policy.core.model.shape import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.nodes.index import NodeIndex, NodeSet

Fit = Literal["TooLarge", "Fragmented", "Full", "Unknown"]
Usage = dict[str, dict[str, int]]
"""What pods request, by node and resource."""
_BITS = bytes.maketrans(b"01", b"\0\1")


def add_usage(usage: Usage, pod: Pod, sign: int = 1) -> None:
    if pod.node is None:
        return
    used = usage.setdefault(pod.node, {})
    for name, amount in scheduled_requests(pod.profile.shape).items():
        used[name] = used.get(name, 0) + sign * amount
    if not used["pods"]:
        del usage[pod.node]


def needs_verdict(pod: Pod) -> bool:
    return pod.rejection is not None and any(
        n in pod.rejection.insufficient for n in CPU_AND_MEMORY
    )


class Verdict(Struct, frozen=True):
    fit: Fit
    message: str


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
        return compress(self._amounts, f"{nodes:b}"[::-1].encode().translate(_BITS))


class Capacity:
    """The nodes' room at one moment."""

    def __init__(self, index: NodeIndex, usage: Mapping[str, Mapping[str, int]]) -> None:
        self._index = index
        self._used = [dict(usage.get(node.name, ())) for node in index.nodes]
        self._columns: dict[tuple[str, bool], Column] = {}
        self._usable: dict[Placement, NodeSet] = {}
        self._totals: dict[tuple[str, NodeSet], int] = {}

    def allocatable(self, resource: str) -> int:
        return sum(node.allocatable.get(resource, 0) for node in self._index.nodes)

    def requested(self, resource: str) -> int:
        return sum(used.get(resource, 0) for used in self._used)

    def largest_free(self, resource: str) -> int:
        return max(self._column(resource, free=True).among(self._index.uncordoned()), default=0)

    def fit(self, needs: Amounts, placement: Placement) -> Fit:
        nodes = self._nodes_for(placement)
        if not nodes or self._holding(needs, nodes, free=True):
            return "Unknown"
        if not self._holding(needs, nodes, free=False):
            return "TooLarge"
        enough = all(self._total_free(name, nodes) >= amount for name, amount in needs.items())
        return "Fragmented" if enough else "Full"

    def verdict(self, needs: Amounts, placement: Placement) -> Verdict:
        """The fit, with the numbers behind it and the fix."""
        fit, nodes = self.fit(needs, placement), self._nodes_for(placement)
        if not nodes:
            return Verdict(fit, "no node is usable; check cordons, taints and node selectors")
        if fit == "Unknown":
            return Verdict(
                fit,
                "a usable node seems to have room; the scheduler may not have retried yet,"
                " or ports, volumes, pod affinity or topology spread rule that node out",
            )
        usable = plural(nodes.bit_count(), "usable node")
        if fit == "Full":
            total = {name: self._total_free(name, nodes) for name in needs}
            short = [name for name in needs if total[name] < needs[name]]
            room = f"the free room on {usable} adds up to {_amounts(total, short)}"
            return Verdict(fit, f"needs {_listed(needs, short)}; {room}; add nodes")
        free = fit == "Fragmented"
        largest = {name: max(self._column(name, free).among(nodes)) for name in needs}
        short = [name for name in needs if largest[name] < needs[name]]
        if not short:
            short = [name for name in needs if name != "pods"]
            room = f"no usable node has all of that{' free' if free else ''} at once"
        elif free:
            room = f"the most free on one node is {_amounts(largest, short)}"
        else:
            room = f"the largest usable node has {_amounts(largest, short)}"
        if free:
            total = {name: self._total_free(name, nodes) for name in short}
            room += f", of {_amounts(total, short)} free on {usable}"
        fix = (
            "add a node, or move pods together" if free else "shrink the pod, or add a bigger node"
        )
        return Verdict(fit, f"needs {_listed(needs, short)}; {room}; {fix}")

    def _nodes_for(self, placement: Placement) -> NodeSet:
        if placement not in self._usable:
            self._usable[placement] = self._index.usable(placement)
        return self._usable[placement]

    def _holding(self, needs: Amounts, nodes: NodeSet, free: bool) -> NodeSet:
        for name, amount in needs.items():
            nodes &= self._column(name, free).at_least(amount)
        return nodes

    def _total_free(self, resource: str, nodes: NodeSet) -> int:
        if (resource, nodes) not in self._totals:
            self._totals[resource, nodes] = sum(self._column(resource, free=True).among(nodes))
        return self._totals[resource, nodes]

    def _column(self, resource: str, free: bool) -> Column:
        if (resource, free) not in self._columns:
            amounts = [node.allocatable.get(resource, 0) for node in self._index.nodes]
            if free:
                pairs = zip(amounts, self._used, strict=True)
                amounts = [max(0, amount - used.get(resource, 0)) for amount, used in pairs]
            self._columns[resource, free] = Column(amounts)
        return self._columns[resource, free]


def _listed(amounts: Mapping[str, int], resources: list[str]) -> str:
    words = {"cpu": "CPU", "pods": "pod slot"}
    return " and ".join(f"{format_quantity(n, amounts[n])} {words.get(n, n)}" for n in resources)


def _amounts(amounts: Mapping[str, int], resources: list[str]) -> str:
    """With one resource, the sentence has named it already."""
    if len(resources) == 1:
        return format_quantity(resources[0], amounts[resources[0]])
    return _listed(amounts, resources)
