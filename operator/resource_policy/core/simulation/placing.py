"""Whether a set of new pods all find a node: by proof where there is one, and else by trying."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import starmap
from typing import cast

from msgspec import Struct

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Occupant, Placed
from resource_policy.core.scheduler.orders import Move, Order, Placer, can_preempt, orders
from resource_policy.core.scheduler.proofs import Proofs
from resource_policy.core.scheduler.reasons import why_no_node
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.scheduler.volumes import ATTACHMENTS
from resource_policy.core.simulation.fates import Fates, WorkloadId
from resource_policy.core.simulation.replacements import Replacements, unknown

_MOST_WORDED, _MANY = 200, 5000


class Upheaval(Struct, frozen=True, kw_only=True):
    closure: Closure
    moves: Sequence[Move]
    leaving: Sequence[Placed] = ()
    """Pods that go with none in their place, pending ones too."""

    def trial(self, layout: Layout, olds: bool = False) -> Trial:
        """Before any new pod has come. Only with `olds` are the replaced ones still there."""
        trial = Trial(layout, self.closure)
        for one in (*self.leaving, *(() if olds else (move.old for move in self.moves))):
            if one and one.node >= 0:
                trial.evict(one)
        return trial


def owner_of(move: Move) -> WorkloadId:
    return cast("WorkloadId", move.workload)


class Placing:
    def __init__(self, layout: Layout, upheaval: Upheaval, replacements: Replacements) -> None:
        self.layout, self.upheaval, self._replacements = layout, upheaval, replacements
        self._before = upheaval.trial(layout)
        self.moves = [*upheaval.moves, *self._competitors()]
        self._proofs = Proofs(self._before, self.moves)

    @cached_property
    def unproved(self) -> list[Occupant]:
        return [pod for pod in self._proofs.pods if not self._proofs.fits(pod)]

    def is_short(self) -> bool:
        """Whether that is proved. For very many pods, only their sum is tried."""
        many = len(self.moves) > _MANY
        return any(self._proofs.above_all_room() if many else self.shortfalls)

    @cached_property
    def shortfalls(self) -> list[tuple[list[Occupant], int]]:
        return list(self._proofs.short(self.unproved)) if self.unproved else []

    def _orders(self) -> Iterator[Order]:
        """The hostile ones go against the pods that have the fewest nodes."""
        hardest = sorted(
            self.unproved[:_MOST_WORDED],
            key=lambda pod: (self._before.candidates(pod).bit_count(), -pod.requests.get("cpu", 0)),
        )
        return orders(hardest, len(self.moves)) if hardest else iter(())

    def tries(self) -> Iterator[tuple[Placer, list[Move]]]:
        """Each order, with the pods that it strands."""
        for order in self._orders():
            placer = Placer(
                self.upheaval.trial(self.layout, olds=True), order, self._replacements.successor
            )
            yield placer, [move for move in placer.run(self.moves) if move.workload]

    def judge(self, fates: Fates) -> bool:
        """Returns whether any pod may be stranded."""
        self.note_proofs(fates)
        self._note_shared_volumes(fates)
        strands = [*starmap(partial(note_try, fates, self._replacements), self.tries())]
        return any(strands) or bool(self.shortfalls)

    def note_proofs(self, fates: Fates) -> None:
        if not self.unproved:
            return
        owners: dict[Occupant, set[WorkloadId]] = {}
        for move in self.upheaval.moves:
            owners.setdefault(move.pod, set()).update([owner_of(move)] if move.workload else ())
        # Pods that give way add to those that need a node, which no proof has counted.
        preempts = any(can_preempt(self._before, pod) for pod in self.unproved)
        for owner in {o for pod in (owners if preempts else self.unproved) for o in owners[pod]}:
            fates.note(owner, "LikelyFits")
        sure, alone = Counter[WorkloadId](), dict[WorkloadId, Counter[Occupant]]()
        for pods, missing in self.shortfalls:
            group = {owner for pod in pods for owner in owners[pod]}
            fates.doom(group, or_any=not missing)
            if len(group) == 1 and missing:
                (owner,) = group
                if not sure[owner]:
                    fates.note(owner, "Stranded", self._proved(pods[0], len(sure) < _MOST_WORDED))
                kinds = alone.setdefault(owner, Counter())
                kinds |= Counter({pods[0]: missing} if len(pods) == 1 else {})
                sure[owner] = max(sure[owner], missing, kinds.total())
        fates.stranded.update(sure)

    def _proved(self, pod: Occupant, worded: bool) -> Finding:
        why = "its pods together need more than the nodes that they could use have"
        if worded:  # Some like it may fit, and then the rest don't.
            placer = Placer(trial := self._before, Order(0))
            if placer.run([Move(pod) for _ in range(self._proofs.pods[pod])]):
                why = why_no_node(trial, pod)
            for placed in placer.moved:
                trial.evict(placed)
        return Finding.of(Check.NO_NODE_FITS, "would have a pod that finds no node", why)

    def _note_shared_volumes(self, fates: Fates) -> None:
        """One takes a slot on each node that its pods go to, which no proof or order counts."""
        layout, wanted = self.layout, Counter[str]()
        mounts = [(move, *one) for move in self.moves for one in move.pod.volumes.attachments]
        wanted.update(driver for driver, _ in {(d, volume or move) for move, d, volume in mounts})
        for move, driver, volume in mounts:
            if move.workload and volume in layout.shared and wanted[driver] > 1:
                ample = layout.column(ATTACHMENTS + driver).at_least(wanted[driver])
                if layout.allowed(move.pod) & self._before.usable & ~ample:
                    why = "it shares a volume with other pods, and nodes are short of attachments"
                    fates.note(owner_of(move), "Unknown", unknown(why))

    def _competitors(self) -> Iterator[Move]:
        """The pending pods that could get a node."""
        trial, layout, gone = self._before, self.layout, set(self.upheaval.leaving)
        olds = (*self.upheaval.leaving, *(move.old for move in self.upheaval.moves))
        frees_room = any(one and one.node >= 0 and trial.usable >> one.node & 1 for one in olds)
        for one in layout.waiting if frees_room else layout.waiting_with_room:
            pod = one.occupant
            if one not in gone and layout.allowed(pod) & trial.with_room(pod.requests):
                yield Move(pod)


def note_try(
    fates: Fates,
    replacements: Replacements,
    placer: Placer,
    stranded: Iterable[Move],
    when: str = "",
) -> bool:
    """What one order did. Returns whether it left some pod without a node."""
    strands = False
    for move in stranded:
        owner, strands = owner_of(move), True
        if not any(
            f.rule == Check.NO_NODE_FITS and not f.key.subject for f in fates.findings(owner)
        ):
            why = (
                why_no_node(placer.trial, move.pod)
                if len(fates.troubled) < _MOST_WORDED
                else "other pods take its room"
            )
            found = Finding.of(
                Check.NO_NODE_FITS,
                "may have a pod that finds no node",
                f"in some orders{when}, {why}",
            )
            fates.note(owner, "MayStrand", found.as_warning())
    for victim, move in placer.preempted:
        if move.workload and victim.pod:
            by, owner = owner_of(move), replacements.owner_of(victim)
            detail = (
                f"pod {victim.name} has a lower priority than"
                f" {by.namespace}/{by.ref.kind}/{by.ref.name}, which would take its place"
            )
            fates.note(owner, "LikelyFits", Finding.of(Check.PREEMPTED, "may be preempted", detail))
            if not replacements.successor(victim):
                strands = True
                lost = () if victim.pod.profile.per_node else replacements.why_lost(victim)
                fates.note(owner, "MayStrand", *(finding.as_warning() for finding in lost))
    return strands
