"""Each node of a pool is drained in turn, and comes back empty."""

from collections import Counter
from collections.abc import Hashable, Iterator
from random import Random

from msgspec.structs import replace

from resource_policy.core.scheduler.index import NodeSet, positions
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Occupant
from resource_policy.core.scheduler.orders import Move, Placer, can_preempt, orders
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.changed import is_daemon
from resource_policy.core.simulation.drains import Drains
from resource_policy.core.simulation.fates import Fates, NodesNeeded, Result, WorkloadId
from resource_policy.core.simulation.placing import Placing, Upheaval, note_try, owner_of
from resource_policy.core.simulation.replacements import MORE_RETRIES, not_replaced
from resource_policy.core.simulation.scenarios import Simulator
from resource_policy.core.simulation.spares import Spares

_MOST_PROVED = 60
"""In a larger pool, a proof for each of its nodes would take too long."""
_MOVES_TOO_OFTEN = not_replaced(
    "job",
    "a pod can be evicted again from its next node, and its Job counts each time as a failure;"
    f" {MORE_RETRIES}",
).as_warning("may run out of retries")
_Step = tuple[Placer, int, list[Move]]
"""With the node that was drained, and the pods that then had no other."""


class Upgrade:
    def __init__(self, simulator: Simulator, pool: NodeSet, surge: int) -> None:
        """Each zone of the pool has `surge` more nodes meanwhile."""
        self._simulator, self._pool, self._replacements = simulator, pool, simulator.replacements
        nodes = simulator.layout.nodes
        firsts = {nodes[n].zone: n for n in reversed([*positions(pool)])}
        self._layout = (
            simulator.spares.added((*firsts.values(),) * surge) if surge else simulator.layout
        )
        self._steps: dict[int, Upheaval] = {}
        self._evictions = Counter[Hashable]()
        """The most that a workload has had in one order, as a pod can move again and again."""

    def judge(self, name: str) -> Result:
        simulator, fates, firsts = self._simulator, Fates(), []
        # Every pod is made again at least once, so what refuses pods adds up over the pool.
        simulator.upheaval(whole := Closure(drained=self._pool), fates)
        Drains(self._replacements, fates).judge(whole, together=None)
        each = {node: Fates() for node in positions(self._pool)}
        for node, own in each.items():
            self._steps[node] = step = simulator.upheaval(Closure(drained=1 << node), own)
            firsts.append(bool(Placing(self._layout, step, self._replacements).shortfalls))
            if firsts[-1]:
                self._best_case(self._layout, node).note_proofs(own)
                fates.add(own)
        moving, retries = [move for move in self._moving() if move.workload], self._retries()
        if strands := all(firsts):  # Some node has to be the first.
            preempts = any(can_preempt(Trial(self._layout), move.pod) for move in moving)
            fates.doom(map(owner_of, moving), or_any=preempts)
        outlast = all(fates.pods[job] * len(each) <= left for job, left in retries.items())
        if any(firsts) or not (outlast and self._fits_anyway(self._layout)):
            for move in moving:
                fates.note(owner_of(move), "LikelyFits")
            for placer, node, stranded in self._tries(self._layout):
                when = f", while {self._layout.nodes[node].name} is drained"
                strands |= note_try(fates, self._replacements, placer, stranded, when)
        for job in (job for job, left in retries.items() if self._evictions[job] > left):
            fates.note(job, "MayStrand", _MOVES_TOO_OFTEN)
            fates.beyond_nodes = True
        for node, own in each.items():
            for owner in own.pods:
                own.note(owner, fates.verdict(owner))
            Drains(self._replacements, own).judge(self._steps[node].closure, self._layout)
            fates.add(own)
        needed = self._needed() if strands and not fates.beyond_nodes else NodesNeeded(0, 0)
        return fates.result(name, True, needed, simulator.shown)

    def _retries(self) -> dict[WorkloadId, int]:
        """Of the Jobs that count an eviction as a failure."""
        every = map(self._replacements.of, self._simulator.pods_on(self._pool))
        left = ((r.owner, self._replacements.template(r.member).retries) for r in every if r.member)
        return {owner: count for owner, count in left if count is not None}

    def _moving(self) -> list[Move]:
        return list(dict.fromkeys(move for step in self._steps.values() for move in step.moves))

    def _best_case(self, layout: Layout, node: int) -> Placing:
        """For one node's pods, with the rest of the pool empty."""
        step, others = self._steps[node], self._simulator.pods_on(self._pool & ~(1 << node))
        known = {*step.leaving, *(move.old for move in step.moves)}
        # What the others' coming would allow isn't counted, so those filters are left out.
        moves = [
            replace(move, pod=replace(move.pod, spread=(), companions=None)) for move in step.moves
        ]
        leaving = [*step.leaving, *(one for one in others if one not in known)]
        return Placing(layout, replace(step, moves=moves, leaving=leaving), self._replacements)

    def _fits_anyway(self, layout: Layout) -> bool:
        """Wherever the pool's pods are by then, if each holds only what its successor may."""
        moving = self._moving()
        differs = any(
            not layout.allowed(m.pod) >> m.old.node & 1
            or any(n > m.pod.requests.get(k, 0) for k, n in m.old.occupant.requests.items())
            for m in moving
            if m.old
        )
        if differs or self._simulator.changed.moves or len(self._steps) > _MOST_PROVED:
            return False
        stay = {move.old for move in moving}
        leaving = (
            [one for one in step.leaving if one not in stay] for step in self._steps.values()
        )
        every = (
            replace(step, moves=moving, leaving=own)
            for step, own in zip(self._steps.values(), leaving, strict=True)
        )
        return not any(Placing(layout, step, self._replacements).unproved for step in every)

    def _tries(self, layout: Layout) -> Iterator[_Step]:
        moving, changed = self._moving(), self._simulator.changed
        largest = sorted(
            {move.pod: None for move in moving if move.workload},
            key=lambda pod: (
                layout.allowed(pod).bit_count(),
                -pod.requests.get("cpu", 0),
                -pod.requests.get("memory", 0),
            ),
        )
        gone = set(changed.leaving)
        for order in orders(largest, 4 * len(moving)):
            placer = Placer(
                Upheaval(closure=Closure(), moves=(), leaving=changed.leaving).trial(layout),
                order,
                self._replacements.successor,
            )
            trial, nodes, evictions = placer.trial, list(self._steps), Counter[Hashable]()
            pending = (Move(one.occupant) for one in layout.waiting if one not in gone)
            left = [replace(move, old=None) for move in placer.run([*changed.moves, *pending])]
            waiting, queued = [m for m in left if m.workload], [m for m in left if not m.workload]
            Random(order.seed).shuffle(nodes)
            for node in nodes:
                trial.close(self._steps[node].closure)
                there, step = set(trial.on(node)), self._steps[node]
                for one in (one for one in step.leaving if one in there):
                    trial.evict(one)
                again = [
                    replace(placer.moved.pop(one), old=one)
                    for one in trial.on(node)
                    if one in placer.moved and not is_daemon(placer.moved[one])
                ]
                evicted = [*(move for move in step.moves if move.old in there), *again]
                evictions.update(move.workload for move in evicted)
                waiting = placer.run([*evicted, *waiting])
                yield placer, node, [move for move in waiting if move.workload]
                trial.close(Closure())
                placer.preempted.clear()
                # Of the pods that were pending all along, some can use the empty node.
                eager = [
                    m
                    for m in queued
                    if layout.allowed(m.pod) >> node & 1 and trial.fits(m.pod.requests, node)
                ]
                left = placer.run([*(replace(move, old=None) for move in waiting), *eager])
                placed = {*eager} - {*left}
                queued = [move for move in queued if move not in placed]
                waiting = [move for move in left if move.workload]
            self._evictions |= evictions

    def _needed(self) -> NodesNeeded | None:
        def attempt(layout: Layout) -> tuple[Trial, list[Occupant]] | None:
            failures = (
                (p.trial, [move.pod for move in left]) for p, _, left in self._tries(layout) if left
            )
            return next(failures, None)

        def is_short(layout: Layout) -> bool:
            return all(
                Placing(layout, step, self._replacements).shortfalls
                for step in self._steps.values()
            )

        spares = Spares(self._layout)
        models = spares.enough(attempt, self._pool, self._pool)
        return None if models is None else spares.summary(models, is_short)
