"""Placing a set of pods in one order, as the scheduler could.

Which pod comes first, and which node it gets, isn't ours to know. So there are shuffled orders,
and hostile ones that try to leave one kind of pod without a node.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from msgspec import Struct

from resource_policy.core.scheduler.index import NodeSet, positions
from resource_policy.core.scheduler.occupants import Occupant, Placed
from resource_policy.core.scheduler.trial import Trial

_ALL_UP_TO, _SAMPLE = 12, 3
_PREEMPTION_NODES = 12


class Move(Struct, eq=False, gc=False):
    """A pod that needs a node."""

    pod: Occupant
    old: Placed | None = None
    """The one that it replaces."""
    workload: Hashable = None
    """None for one that is pending already. It competes for room, and is nobody's loss."""


class Order(NamedTuple):
    seed: int
    target: Occupant | None = None
    """It comes last, and the others take the nodes that it could use."""


Successor = Callable[[Placed], Move | None]
"""What is made again for a pod that is preempted."""


def orders(targets: Sequence[Occupant], pods: int) -> Iterator[Order]:
    """Eight shuffled ones and eight hostile ones, or fewer for thousands of pods."""
    each = max(1, min(8, 24_000 // max(pods, 1)))
    for seed in range(each):
        if targets:
            yield Order(
                seed,
                targets[seed // 2 % len(targets) if len(targets) <= 4 else seed % len(targets)],
            )
        yield Order(seed)


class Placer:
    def __init__(self, trial: Trial, order: Order, successor: Successor | None = None) -> None:
        """Without `successor`, no pod preempts another."""
        self.trial = trial
        self.preempted: list[tuple[Placed, Move]] = []
        """Each with the pod that took its place."""
        self.moved: dict[Placed, Move] = {}
        self._order, self._successor, self._random = order, successor, Random(order.seed)
        self._hopeless: set[Occupant] = set()

    def run(self, moves: Iterable[Move]) -> list[Move]:
        """Returns those that find no node."""
        queue, waiting = deque(self._sorted(moves)), list[Move]()
        # A disruption budget lets the old pods go one by one, and otherwise they go at once.
        going = {move.old for move in queue if move.old}
        for old in () if self._order.seed % 4 == 3 else [m.old for m in queue if m.old]:
            going.remove(old)
            self.trial.evict(old)
        while queue:
            progress, self._hopeless = False, set()
            while queue:
                if (move := queue.popleft()).old in going:
                    assert move.old is not None
                    going.remove(move.old)
                    self.trial.evict(move.old)
                    progress = True
                placed = self._place(move, queue)
                progress |= placed
                waiting += [] if placed else [move]
            if progress:
                queue, waiting = deque(waiting), []
        return waiting

    def _sorted(self, moves: Iterable[Move]) -> list[Move]:
        self._random.shuffle(found := list(moves))
        if target := self._order.target:
            sign = 1 if self._order.seed % 2 else -1
            found.sort(key=lambda move: (move.pod == target, sign * _share(move.pod, target)))
        return found

    def _place(self, move: Move, queue: deque[Move]) -> bool:
        trial, pod = self.trial, move.pod
        if pod in self._hopeless:
            return False
        node = self._choose(pod, trial.open_to(pod) & trial.may_fit(pod.requests))
        if node is None and self._successor and (found := preemption(trial, pod, self._random)):
            node, victims = found
            for victim in victims:
                trial.evict(victim)
                self.preempted += [] if victim in self.moved else [(victim, move)]
                queue.extend(
                    filter(None, [self.moved.pop(victim, None) or self._successor(victim)])
                )
        if node is None:
            self._hopeless.add(pod)
            return False
        self.moved[trial.place(pod, node)] = move
        return True

    def _choose(self, pod: Occupant, nodes: NodeSet) -> int | None:
        target, seed = self._order.target, self._order.seed
        if target and target != pod and nodes:
            wanted = nodes & self.trial.open_to(target) & self.trial.may_fit(target.requests)
            if options := [
                n for n in self._sample(pod, wanted) if self.trial.fits(target.requests, n)
            ]:
                return min(options, key=lambda node: self._spared(pod, target, node))
        if not (options := self._sample(pod, nodes)):
            return None
        if seed % 2 and not target:
            return options[0]
        return max(options, key=lambda node: self._emptiness(pod, node))

    def _sample(self, pod: Occupant, nodes: NodeSet) -> list[int]:
        """Some of these that have room, in a random order."""
        found: list[int] = []
        while nodes.bit_count() > _ALL_UP_TO and len(found) < _SAMPLE:
            start = self._random.randrange(nodes.bit_length())
            above = nodes >> start
            node = start + (above & -above).bit_length() - 1
            nodes ^= 1 << node
            found += [node] if self.trial.fits(pod.requests, node) else []
        if len(found) < _SAMPLE:
            found += (node for node in positions(nodes) if self.trial.fits(pod.requests, node))
            self._random.shuffle(found)
        return found

    def _emptiness(self, pod: Occupant, node: int) -> float:
        """What the scheduler prefers by default."""
        free, size = self.trial.free, self.trial.layout.size
        return sum(
            (free(n)[node] - pod.requests.get(n, 0)) / (size(n, node) or 1)
            for n in ("cpu", "memory")
        )

    def _spared(self, pod: Occupant, target: Occupant, node: int) -> float:
        """It is lowest where this pod wastes the most of a place that the target could have."""
        free, asked = self.trial.free, target.requests.items()
        before = min(free(name)[node] // amount for name, amount in asked)
        after = min(
            (free(name)[node] - pod.requests.get(name, 0)) / amount for name, amount in asked
        )
        return after % 1 * (-1 if after < before else 1) - (after < before)


def _share(pod: Occupant, of: Occupant) -> float:
    return sum(pod.requests.get(name, 0) / amount for name, amount in of.requests.items())


def can_preempt(trial: Trial, pod: Occupant) -> bool:
    return pod.constraints.preempts and pod.constraints.priority > trial.layout.lowest_priority


def preemption(
    trial: Trial, pod: Occupant, random: Random | None = None
) -> tuple[int, list[Placed]] | None:
    """The node where it costs the least, and the pods that would have to go."""
    if not can_preempt(trial, pod):
        return None
    hosts = trial.hosting_below(pod.constraints.priority) & trial.layout.allowed(pod) & trial.usable
    nodes, options = list(positions(hosts)), []
    first = random.randrange(len(nodes)) if random and nodes else 0
    for node in nodes[first:] + nodes[:first]:
        lower = [
            o
            for o in trial.on(node)
            if o.live and o.occupant.constraints.priority < pod.constraints.priority
        ]
        if random:  # Of equal ones, those that started last go, which isn't read.
            random.shuffle(lower)
        if lower and (victims := _victims(trial, pod, node, lower)):
            priorities = [victim.occupant.constraints.priority for victim in victims]
            options.append(((max(priorities), len(victims), sum(priorities)), node, victims))
        if len(options) == _PREEMPTION_NODES:
            break
    return min(options, key=lambda option: option[0])[1:] if options else None


def _victims(trial: Trial, pod: Occupant, node: int, lower: list[Placed]) -> list[Placed]:
    """All go, and each comes back that can, the highest first. The trial is left as it was."""
    for name, amount in pod.requests.items():
        if (
            trial.free(name)[node] + sum(one.occupant.requests.get(name, 0) for one in lower)
            < amount
        ):
            return []

    def passes() -> bool:
        return trial.fits(pod.requests, node) and bool(trial.open_to(pod) >> node & 1)

    for one in lower:
        trial.evict(one)
    helps, victims = passes(), []
    for one in sorted(lower, key=lambda one: -one.occupant.constraints.priority):
        trial.restore(one)
        if helps and not passes():
            trial.evict(one)
            victims.append(one)
    for one in victims:
        trial.restore(one)
    return victims
