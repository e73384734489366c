"""Why a pod fits on no node: it is too large, the room is fragmented, or the nodes are full."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Literal

from msgspec import Struct

from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.api.resource_names import is_extended
from resource_policy.core.model.findings import plural
from resource_policy.core.model.placement import Placement
from resource_policy.core.model.records import Pod
from resource_policy.core.scheduler.index import Column, NodeIndex, NodeSet, members
from resource_policy.core.scheduler.obstacles import Obstacles

Fit = Literal["TooLarge", "Fragmented", "Full", "Unknown"]
Usage = dict[str, dict[str, int]]
"""What pods request, by node and resource."""


def add_usage(usage: Usage, pod: Pod, sign: int = 1) -> None:
    if pod.node is None:
        return
    used = usage.setdefault(pod.node, {})
    for name, amount in pod.requests.items():
        used[name] = used.get(name, 0) + sign * amount
    if not used["pods"]:
        del usage[pod.node]


def needs_verdict(pod: Pod) -> bool:
    return pod.rejection is not None and (bool(pod.rejection.insufficient) or pod.rejection.no_slot)


class Verdict(Struct, frozen=True):
    fit: Fit
    message: str


class Capacity:
    """The nodes' room at one moment."""

    def __init__(
        self,
        index: NodeIndex,
        usage: Mapping[str, Mapping[str, int]],
        per_node: Mapping[str, Mapping[str, int]] | None = None,
    ) -> None:
        """`per_node` is the part of the usage that a new node would come with too."""
        self._fixed = [dict((per_node or {}).get(node.name, ())) for node in index.nodes]
        self._listed: dict[str, bool] = {}
        self._models: dict[NodeSet, Amounts] = {}
        self._shortage: dict[Amounts, tuple[int, int, int]] = {}
        self._index, self._only = index, index.every
        self._used = [dict(usage.get(node.name, ())) for node in index.nodes]
        self._columns: dict[tuple[str, bool], Column] = {}
        self._usable: dict[Placement, NodeSet] = {}
        self._totals: dict[tuple[str, NodeSet], int] = {}

    def among(self, nodes: NodeSet) -> "Capacity":
        """For a pod that further filters keep to these nodes."""
        if not ~nodes & self._index.every:
            return self
        narrow = copy(self)
        narrow._only, narrow._usable = nodes, {}
        return narrow

    def allocatable(self, resource: str) -> int:
        return sum(node.allocatable.get(resource, 0) for node in self._index.nodes if not node.down)

    def requested(self, resource: str) -> int:
        pairs = zip(self._index.nodes, self._used, strict=True)
        return sum(used.get(resource, 0) for node, used in pairs if not node.down)

    def largest_free(self, resource: str) -> int:
        return max(self._column(resource, free=True).among(self._index.open()), default=0)

    def fit(self, needs: Amounts, placement: Placement) -> Fit:
        nodes, unlisted = self._nodes_for(placement), self._unlisted(needs)
        if unlisted:
            needs = Amounts(
                {name: amount for name, amount in needs.items() if name not in unlisted}
            )
        if not nodes or self._holding(needs, nodes, free=True):
            return "Unknown"
        if not self._holding(needs, nodes, free=False):
            return "TooLarge"
        if unlisted:
            return "Unknown"
        enough = all(self._total_free(name, nodes) >= amount for name, amount in needs.items())
        return "Fragmented" if enough else "Full"

    def expect(self, waiting: Iterable[tuple[Amounts, Placement, NodeSet, Hashable]]) -> None:
        """Work out how many new nodes these pods need together, for their verdicts to say.

        Each comes with the nodes that other filters leave it, and with what it holds alone on one.
        """
        pools: dict[Amounts, list[tuple[Amounts, Hashable]]] = {}
        for needs, placement, nodes, alone in waiting:
            own = self.among(nodes)
            if not placement.pinned and own.fit(needs, placement) in ("Full", "Fragmented"):
                pools.setdefault(own._model(needs, placement), []).append((needs, alone))
        for room, pods in pools.items():
            apart = Counter(alone for _, alone in pods if alone)
            low, high = nodes_needed(
                room, [needs for needs, _ in pods], max(apart.values(), default=1)
            )
            self._shortage[room] = low, high, len(pods)

    def verdict(self, needs: Amounts, placement: Placement) -> Verdict:
        """The fit, with the numbers behind it and the fix."""
        fit, nodes, unlisted = (
            self.fit(needs, placement),
            self._nodes_for(placement),
            self._unlisted(needs),
        )
        obstacle = self.obstacle(needs, placement)
        if not nodes:
            unusable = "no node is usable; check cordons, taints and node selectors"
            return Verdict(fit, obstacle or unusable)
        if fit == "Unknown" and unlisted:
            return Verdict(
                fit,
                f"needs {_listed(needs, unlisted)}, which no node lists; unless a DRA driver serves"
                " it, add nodes that have it, or mend their device plugin",
            )
        if fit == "Unknown":
            return Verdict(
                fit,
                "a usable node seems to have room; the scheduler may not have retried yet, or it"
                " keeps that room for a pod that has preempted others",
            )
        listed = Amounts({name: amount for name, amount in needs.items() if name not in unlisted})
        short, room = self._room(fit, listed, nodes)
        fix = self._fix(fit, needs, placement)
        if obstacle:
            fix = (
                obstacle
                if fit == "TooLarge" and not self._index.down
                else f"{obstacle}; otherwise {fix}"
            )
        return Verdict(fit, f"needs {_listed(needs, short)}; {room}; {fix}")

    def obstacle(self, needs: Amounts, placement: Placement) -> str | None:
        """The advice, if a taint or a selector is all that keeps the pod off some node.

        Before it come the nodes that could hold the pod, and are down.
        """
        roomy = self._holding(needs, self._index.open() & self._only, free=True)
        down = self._obstacles.down(self._holding(needs, self._index.down, free=False), placement)
        return (
            "; ".join(filter(None, (down, self._obstacles.advice(roomy, placement, needs)))) or None
        )

    @cached_property
    def _obstacles(self) -> Obstacles:
        return Obstacles(self._index)

    def _room(self, fit: Fit, needs: Amounts, nodes: NodeSet) -> tuple[list[str], str]:
        """The resources that are short, and what there is of them."""
        usable = plural(nodes.bit_count(), "usable node")
        if fit == "Full":
            total = {name: self._total_free(name, nodes) for name in needs}
            short = [name for name in needs if total[name] < needs[name]]
            return short, f"the free room on {usable} adds up to {_amounts(total, short)}"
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
        elif any(fixed.get(name) for fixed in members(self._fixed, nodes) for name in short):
            room += " beside its DaemonSets' pods"
        return short, room

    def _fix(self, fit: Fit, needs: Amounts, placement: Placement) -> str:
        if placement.pinned:
            name = next(members(self._index.nodes, self._nodes_for(placement))).name
            if fit == "TooLarge":
                return f"it is tied to node {name}, so shrink the pod, or keep it off that node"
            return (
                f"it is tied to node {name}, so free room on that node, or raise the pod's priority"
            )
        if fit == "TooLarge":
            return "shrink the pod, or add a bigger node"
        room = self._model(needs, placement)
        least, count, pods = self._shortage.get(room, (1, 1, 1))
        if fit == "Fragmented" and count == 1:
            return "add a node, or move pods together"
        size = _listed(room, [name for name in sorted(needs) if name != "pods"] or ["pods"])
        waiting = "this pod" if pods == 1 else f"the {pods:,} pods that wait for one"
        return (
            f"add nodes: {f'{least:,} to ' if least < count else ''}{plural(count, 'node')} with"
            f" room for {size} each would hold"
            f" {waiting}"
        )

    def _model(self, needs: Amounts, placement: Placement) -> Amounts:
        """The room on a new node of the commonest size that could hold the pod."""
        nodes = self._holding(needs, self._nodes_for(placement), free=False)
        if nodes not in self._models:
            sizes = Counter(node.allocatable for node in members(self._index.nodes, nodes))
            size = max(sizes, key=lambda found: (sizes[found], sorted(found.items())))
            alike = members(list(zip(self._index.nodes, self._fixed, strict=True)), nodes)
            fixed = max(
                (f for node, f in alike if node.allocatable == size),
                key=lambda f: sorted(f.items()),
            )
            self._models[nodes] = Amounts({name: size[name] - fixed.get(name, 0) for name in size})
        return self._models[nodes]

    def _unlisted(self, needs: Amounts) -> list[str]:
        """Devices that no node has, which may be served through DRA."""
        for name in filter(is_extended, needs.keys() - self._listed.keys()):
            self._listed[name] = any(node.allocatable.get(name) for node in self._index.nodes)
        return [name for name in needs if not self._listed.get(name, True)]

    def _nodes_for(self, placement: Placement) -> NodeSet:
        if placement not in self._usable:
            self._usable[placement] = self._index.usable(placement) & self._only & ~self._index.down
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
            pairs = zip(self._index.nodes, self._used if free else self._fixed, strict=True)
            amounts = [
                max(0, n.allocatable.get(resource, 0) - used.get(resource, 0)) for n, used in pairs
            ]
            self._columns[resource, free] = Column(amounts)
        return self._columns[resource, free]


def nodes_needed(room: Amounts, pods: Sequence[Amounts], apart: int = 1) -> tuple[int, int]:
    """The fewest that could hold them, and as many as will in any order.

    `apart` is the most of them of which no two share a node.
    """
    least, by_count, by_share = apart, 0, 0.0
    for name in {name for pod in pods for name in pod}:
        sizes = sorted((pod[name] for pod in pods if name in pod), reverse=True)
        least = max(
            least,
            -(-sum(sizes) // room[name]),
            *(-(-n // (room[name] // size)) for n, size in enumerate(sizes, 1)),
        )
        by_count = max(by_count, -(-len(pods) // (room[name] // sizes[0])))
        # A node is closed to the largest only once it has lost more than the rest of its room.
        by_share += (sum(sizes) - sizes[-1]) / (room[name] - sizes[0] + 1)
    most = min(len(pods), by_count, int(by_share) + 1)
    return least, max(
        least,
        most if len({*pods}) == 1 and apart in (1, len(pods)) else min(len(pods), most + apart - 1),
    )


def _listed(amounts: Mapping[str, int], resources: list[str]) -> str:
    words = {"cpu": "CPU", "pods": "pod slot" + ("s" if amounts.get("pods") != 1000 else "")}
    return " and ".join(f"{format_quantity(n, amounts[n])} {words.get(n, n)}" for n in resources)


def _amounts(amounts: Mapping[str, int], resources: list[str]) -> str:
    """With one resource, the sentence has named it already."""
    if len(resources) == 1:
        return format_quantity(resources[0], amounts[resources[0]])
    return _listed(amounts, resources)
