"""How many more nodes would hold the pods that find none, and of which kind."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.placement import CORDON, HOSTNAME, ZONE_LABELS, Node
from resource_policy.core.scheduler.fit import nodes_needed
from resource_policy.core.scheduler.index import NodeSet, positions
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Occupant
from resource_policy.core.scheduler.trial import Trial
from resource_policy.core.simulation.fates import NodesNeeded

Attempt = Callable[[Layout], tuple[Trial, list[Occupant]] | None]
"""On those nodes, an order that strands pods, if one is found."""
_ROUNDS, _ONE_BY_ONE = 40, 6


def twin(model: Node, number: int, allocatable: Amounts, own_labels: Iterable[str]) -> Node:
    name = f"new-{number}"
    return Node(
        name=name,
        allocatable=allocatable,
        labels=model.labels
        | {key: name for key in own_labels if key in model.labels}
        | {HOSTNAME: name},
        taints=tuple(taint for taint in model.taints if taint != CORDON),
    )


def node_words(node: Node) -> str:
    pool, zone = node.pool and f"of {node.pool}", node.zone and f"in zone {node.zone}"
    return " ".join(filter(None, (pool or f"like {node.name}", zone)))


class Spares:
    def __init__(
        self, layout: Layout, size: Callable[[Node], Amounts] = lambda node: node.allocatable
    ) -> None:
        """`size` gives a new node's allocatable, from that of the node that it is like."""
        self._layout, self._size = layout, size
        self.added = lru_cache(maxsize=4)(self._added)

    def _added(self, models: tuple[int, ...]) -> Layout:
        nodes, own = self._layout.nodes, self._name_labels
        return self._layout.with_nodes(
            [(twin(nodes[m], n, self._size(nodes[m]), own), m) for n, m in enumerate(models, 1)]
        )

    @cached_property
    def _name_labels(self) -> set[str]:
        """Those that hold each node's own name, as a driver of local volumes sets one."""
        keys: dict[bool, set[str]] = {True: set(), False: {*ZONE_LABELS}}
        for node in self._layout.nodes:
            for key, value in node.labels.items():
                keys[value in (node.name, node.labels.get(HOSTNAME))].add(key)
        return keys[True] - keys[False]

    def enough(self, attempt: Attempt, kinds: NodeSet, near: NodeSet) -> tuple[int, ...] | None:
        """The nodes to copy, out of `kinds`, and those like `near` first. None if none helps."""
        models, choices = tuple[int, ...](), self._choices(kinds, near)
        for _ in range(_ROUNDS):
            if (failure := attempt(self.added(models) if models else self._layout)) is None:
                return models
            trial, stranded = failure
            needs: dict[int, list[Amounts]] = {}
            for pod, count in Counter(stranded).items():
                if (model := self._model_for(pod, trial, choices)) is None:
                    return None
                needs.setdefault(model, []).extend([pod.requests] * count)
            for model, pods in needs.items():
                least = nodes_needed(
                    self._room(model, {name for pod in pods for name in pod}), pods
                )[0]
                models += (model,) * max(
                    least, 1 if len(models) < _ONE_BY_ONE else len(models) // 8
                )
        return None

    def summary(self, models: tuple[int, ...], is_short: Callable[[Layout], bool]) -> NodesNeeded:
        """`is_short` proves that some nodes are too few."""
        low, high = 0, len(models)
        while low < high:
            middle = (low + high) // 2
            short = is_short(self.added(models[:middle]) if middle else self._layout)
            low, high = (middle + 1, high) if short else (low, middle)
        kinds = Counter(node_words(self._layout.nodes[model]) for model in models)
        return NodesNeeded(low, len(models), tuple(kinds.most_common()))

    def _choices(self, kinds: NodeSet, near: NodeSet) -> list[int]:
        """One node of each kind."""
        nodes, firsts = self._layout.nodes, dict[object, int]()
        for number in positions(kinds):
            node = nodes[number]
            firsts.setdefault(
                (node.pool, node.zone, node.allocatable, node.taints, len(nodes) < 100 and number),
                number,
            )
        liked = {(nodes[number].pool, nodes[number].zone) for number in positions(near)}
        return sorted(
            firsts.values(),
            key=lambda n: (
                (nodes[n].pool, nodes[n].zone) not in liked,
                not near >> n & 1 and len(nodes) < 100,
            ),
        )

    def _model_for(self, pod: Occupant, trial: Trial, choices: Sequence[int]) -> int | None:
        """The first whose copy would take the pod, as things stand in that trial."""
        layout, first = self.added(tuple(choices)), len(self._layout.nodes)
        empty = Trial(layout)
        fitting = (layout.allowed(pod) & empty.with_room(pod.requests)) >> first
        for found in empty.filters(pod):  # Its DaemonSets' pods are all that a new node has.
            fitting &= (
                found.nodes >> first
                if found.kind == "port" or (found.key == HOSTNAME and found.kind != "spread")
                else -1
            )
        wide = [f.nodes for f in trial.filters(pod) if f.kind != "port" and f.key != HOSTNAME]
        return next(
            (
                choices[n]
                for n in positions(fitting)
                if all(nodes >> choices[n] & 1 for nodes in wide)
            ),
            None,
        )

    def _room(self, model: int, resources: set[str]) -> Amounts:
        layout = self.added((model,))
        return Amounts({name: layout.free(name)[-1] for name in resources})
