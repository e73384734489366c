"""Nodes are drained, lost, upgraded or replaced. Does every pod come back?"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import starmap

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.placement import CORDON, ZONE_LABELS, Node
from resource_policy.core.scheduler.index import NodeSet, positions
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.margins import has_ample_room
from resource_policy.core.scheduler.occupants import Occupant, Placed
from resource_policy.core.scheduler.orders import Move, Placer
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.changed import Changed
from resource_policy.core.simulation.drains import Drains
from resource_policy.core.simulation.fates import Fates, NodesNeeded, Result, WorkloadId
from resource_policy.core.simulation.placing import Placing, Upheaval
from resource_policy.core.simulation.quotas import QuotaCheck, Swap
from resource_policy.core.simulation.replacements import Replacements, not_replaced
from resource_policy.core.simulation.spares import Attempt, Spares

_NONE = NodesNeeded(0, 0)
_INHERITED = ("pods", "ephemeral-storage")


class Simulator:
    def __init__(
        self, replacements: Replacements, changed: Changed, shown: Callable[[str], bool]
    ) -> None:
        """The pods that are `changed` come on top in every scenario."""
        self.replacements, self.changed, self.shown = replacements, changed, shown
        self.layout, self.spares = replacements.layout, Spares(replacements.layout)
        self._quotas = QuotaCheck(replacements)
        self._replaced = dict.fromkeys(changed.leaving, False) | {
            move.old: True for move in changed.moves if move.old
        }
        """The pods that the change takes away, and whether another comes for each."""

    def outage(self, name: str, closure: Closure, every: bool = True) -> Result:
        """These nodes go together. With none, only the change is judged."""
        fates, needed = Fates(), _NONE
        upheaval = self.upheaval(closure, fates)
        pods = [move.pod for move in upheaval.moves]
        changes = self.changed.moves or self.changed.leaving  # Pending pods could take that room.
        easy = not changes and has_ample_room(self.layout, closure, pods)
        strands = not easy and Placing(self.layout, upheaval, self.replacements).judge(fates)
        if strands and not fates.beyond_nodes:
            zones = {
                self.layout.nodes[n].zone
                for n in positions(self.layout.index.every & ~closure.lost)
            }
            kinds = sum(
                1 << n
                for n, node in enumerate(self.layout.nodes)
                if not node.down and (node.zone in zones or not node.zone)
            )
            found = self._needed(self.spares, upheaval, kinds)
            needed, fates.beyond_nodes = found or _NONE, not found
        Drains(self.replacements, fates).judge(closure, self.layout)
        return fates.result(name, bool(closure.drained), needed, self.shown, every)

    def replacement(self, name: str, pool: NodeSet, size: Amounts) -> Result:
        """The pool's pods go to new nodes of that size, and to no others."""

        def sized(node: Node) -> Amounts:
            return Amounts(
                {**{key: n for key, n in node.allocatable.items() if key in _INHERITED}, **size}
            )

        fates, spares = Fates(), Spares(self.layout, sized)
        closure = Closure(removed=pool, barred=self.layout.index.every)
        upheaval = self.upheaval(closure, fates)
        upheaval = replace(upheaval, leaving=[*upheaval.leaving, *self.layout.pending])
        models = spares.enough(self._attempt(upheaval), pool, pool)
        # Where no number will do, it shows which pods have no place on any.
        tried = models if models is not None else (*positions(pool),) * 2
        layout = spares.added(tried)
        strands = Placing(layout, upheaval, self.replacements).judge(fates)
        needed = None if strands else spares.summary(tried, self._is_short(upheaval))
        Drains(self.replacements, fates).judge(closure, layout)
        fates.beyond_nodes = False  # The number is the question, whatever else stands in the way.
        return fates.result(name, True, needed, self.shown)

    def pods_on(self, nodes: NodeSet) -> list[Placed]:
        """Those that would have to move."""
        every = (one for node in positions(nodes) for one in self.layout.on[node])
        return [one for one in every if one.pod and one.live and not one.pod.profile.per_node]

    def upheaval(self, closure: Closure, fates: Fates) -> Upheaval:
        """Notes the pods that don't get as far as the scheduler."""
        (moves, leaving), swaps = self.changed.under(closure), list[Swap]()
        self.changed.note(fates)
        pods = sorted(self.pods_on(closure.gone), key=lambda one: one.occupant.namespace)
        going = Counter(one.pod.profile.owner for one in pods if one.pod)
        frozen, held = _frozen(self.layout, closure.lost) if closure.lost else 0, set[Placed]()
        for one in pods:
            assert one.pod is not None
            found, lost = self.replacements.of(one), bool(closure.lost >> one.node & 1)
            stop = found.pod and (
                _BRAKE
                if frozen >> one.node & 1
                else self.replacements.held_up(one, lost, going[one.pod.profile.owner])
            )
            if one in self._replaced:
                if stop and self._replaced[one]:
                    held.add(one)
                    fates.lose(found.owner, stop)
                continue
            fates.pods[found.owner] += 1
            if not found.pod or stop:
                leaving.append(one)
                if findings := (stop,) if stop else found.findings:
                    fates.lose(found.owner, *findings)
            else:
                judged = self._note_doubts(found.owner, found.pod, found.findings, closure, fates)
                moves.append(Move(found.pod, one, found.owner if judged else None))
            if found.owner.namespace in self.replacements.snapshot.namespaces:
                swaps.append((found.owner, one.pod.resources, None if stop else found.stored))
        self._quotas.judge(swaps, fates, bool(closure.lost))
        moves = [move for move in moves if move.old not in held]
        return Upheaval(closure=closure, moves=moves, leaving=[*leaving, *held])

    def _note_doubts(
        self,
        owner: WorkloadId,
        pod: Occupant,
        findings: Sequence[Finding],
        closure: Closure,
        fates: Fates,
    ) -> bool:
        """Returns whether the nodes that stay decide its fate."""
        if findings:
            fates.note(owner, "Unknown", *findings)
        if closure.drained and pod.companions and pod.companions.has(pod):
            today = Trial(self.layout, closure)
            beside = next(found for found in today.filters(pod) if found.kind == "affinity")
            if not beside.nodes & self.layout.allowed(pod) & today.usable:
                fates.note(owner, "MayStrand", _WAITS_FOR_ITS_PEERS)
        tolerations = pod.constraints.placement.tolerations
        if (
            any(t.tolerates(CORDON) for t in tolerations)
            and self.layout.allowed(pod) & closure.drained
        ):
            fates.note(owner, "MayStrand", _LANDS_BACK)
            fates.beyond_nodes = True
            return False
        return not pod.unmodelled

    def _needed(self, spares: Spares, upheaval: Upheaval, kinds: NodeSet) -> NodesNeeded | None:
        models = spares.enough(self._attempt(upheaval), kinds, upheaval.closure.gone)
        return None if models is None else spares.summary(models, self._is_short(upheaval))

    def _attempt(self, upheaval: Upheaval) -> Attempt:
        def failure(placer: Placer, stranded: list[Move]) -> tuple[Trial, list[Occupant]] | None:
            # A pod that only gets a node at the cost of one that stays away needs one too.
            stranded += (
                by
                for one, by in placer.preempted
                if by.workload and not self.replacements.successor(one)
            )
            return (placer.trial, [move.pod for move in stranded]) if stranded else None

        def attempt(layout: Layout) -> tuple[Trial, list[Occupant]] | None:
            tries = Placing(layout, upheaval, self.replacements).tries()
            return next(filter(None, starmap(failure, tries)), None)

        return attempt

    def _is_short(self, upheaval: Upheaval) -> Callable[[Layout], bool]:
        return lambda layout: Placing(layout, upheaval, self.replacements).is_short()


_BRAKE = not_replaced(
    "zone",
    "Kubernetes evicts no pod, or only slowly, where most but not all nodes of a zone are lost;"
    " delete those Nodes",
)
_LANDS_BACK = Finding.of(
    Check.NO_NODE_FITS,
    "may land on the drained node again",
    "it tolerates a cordon, or its template names the node; take that out",
    subject="cordon",
).as_warning()
_WAITS_FOR_ITS_PEERS = Finding.of(
    Check.NO_NODE_FITS,
    "may have no pod for five minutes",
    "its affinity ties it to its own old pods while they end, and the scheduler doesn't try it"
    " again at once when they are gone; make that affinity a preference",
    subject="peers",
).as_warning()


def _frozen(layout: Layout, lost: NodeSet) -> NodeSet:
    """The lost nodes whose pods the node controller leaves alone."""
    zones = [layout.index.values(key).values() for key in ZONE_LABELS if layout.index.having(key)]
    frozen = 0
    for zone in zones[0] if zones else [layout.index.every]:
        down, size = (zone & (lost | layout.index.down)).bit_count(), zone.bit_count()
        frozen |= zone & lost if 2 < down < size and down >= 0.55 * size else 0
    return frozen
