"""Planning the moves of each group's shares, from one view of all its quotas."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING
from resource_policy.api.quota import QuotaTerms
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.core.model.quotas import Group, Want
from resource_policy.core.quotas.moves import Move, Slot, next_moves, slot_of

_REST = 4
"""A group so large that planning it takes a while rests this many times as long."""
_A_WHILE = 0.01
_Versions = tuple[str, ...]


@dataclass(slots=True)
class _Plan:
    terms: QuotaTerms
    members: list[str]
    moves: dict[str, tuple[_Versions, Move]]
    urgent: bool = False
    """Whether a quota is below the share that it is on the way to."""
    arrived: bool = False
    settled: bool = False
    """Whether it has arrived at any time since the total or the members changed."""
    rests_until: float = 0


class Shares:
    """A plan that is out of date is still safe, as each move is for one version of one quota."""

    def __init__(
        self,
        state: State,
        clock: Clock,
        stuck: Callable[[str], bool],
        waits: Callable[[str], bool],
    ) -> None:
        """Writes to a `stuck` namespace are refused, and one that `waits` needs another first."""
        self._state, self._clock, self._stuck, self._waits = state, clock, stuck, waits
        self._plans: dict[Group, _Plan] = {}

    def is_moving(self, group: Group) -> bool:
        return group in self._plans and not self._plans[group].arrived

    def is_settling(self, group: Group, terms: QuotaTerms | None) -> bool:
        plan = self._plans.get(group)
        return plan is not None and not (plan.settled and plan.terms == terms)

    def is_urgent(self, group: Group) -> bool:
        return group in self._plans and self._plans[group].urgent

    def is_resting(self, group: Group) -> bool:
        return group in self._plans and self._plans[group].rests_until > self._clock.steady()

    def move(self, group: Group, namespace: str) -> Move | None:
        plan, holder = self._plans.get(group), self._state.quota_decision(namespace).holder
        if plan and holder and plan.terms == holder.quota and namespace in plan.moves:
            versions, move = plan.moves[namespace]
            return move if versions == self._versions(namespace) else None
        return None

    def replan(self, group: Group) -> Iterable[str]:
        """Returns the namespaces that have a move to make."""
        state, began, old = self._state, self._clock.steady(), self._plans.pop(group, None)
        members = state.members(group)
        holder = state.quota_decision(members[0]).holder if members else None
        if not (holder and (terms := holder.quota)):
            return ()
        plan = self._plans[group] = _Plan(terms, members, {})
        plan.settled = bool(old and old.settled and (old.terms, old.members) == (terms, members))
        wants = [self._want(name, terms) for name in members]
        slots = [self._slot(n, w, group, terms) for n, w in zip(members, wants, strict=True) if w]
        if len(slots) == len(members):
            self._fill(plan, slots, group)
        if plan.arrived and not plan.settled:
            plan.settled = True
            for name in members if old else ():
                state.touch(name)
        if (spent := self._clock.steady() - began) > _A_WHILE:
            plan.rests_until = self._clock.steady() + spent * _REST
        return list(plan.moves)

    def _fill(self, plan: _Plan, slots: list[Slot], group: Group) -> None:
        state, terms = self._state, plan.terms
        gone = {*state.groups.marked(group)}.difference(plan.members)
        leavers = [self._slot(name, Want(), group, terms) for name in gone]
        # A new quota is full until all are counted, so none is made while another can't be yet.
        early = any(
            not (slot.stuck or (slot.spec or NOTHING).keys() >= terms.hard.keys())
            and self._waits(name)
            for name, slot in zip(plan.members, slots, strict=True)
        )
        plan.arrived = True
        for name, slot, move, target in zip(
            plan.members, slots, *next_moves(terms.hard, slots, leavers), strict=True
        ):
            spec, in_place = slot.spec or NOTHING, state.quota_decision(name).action == "none"
            plan.arrived &= in_place and spec == target == slot.in_force and not slot.claim
            plan.urgent |= bool(spec) and any(spec.get(k, 0) < n for k, n in target.items())
            if move is None or (early and not spec.keys() >= target.keys()):
                continue
            if not in_place or (move.hard, move.claim) != (slot.spec, slot.claim):
                plan.moves[name] = self._versions(name), move

    def _want(self, name: str, terms: QuotaTerms) -> Want | None:
        """None until it has been reviewed, for which a new and empty namespace needn't wait."""
        state = self._state
        if (want := state.groups.wants.get(name)) and want.held.keys() == terms.hard.keys():
            return want
        new = name not in state.pods.records and state.quota_decision(name).action == "create"
        return Want() if new else None

    def _slot(self, name: str, want: Want, group: Group, terms: QuotaTerms) -> Slot:
        return slot_of(self._state.quotas.within(name), want, group.mark, terms, self._stuck(name))

    def _versions(self, namespace: str) -> _Versions:
        found = self._state.quotas.within(namespace)
        return tuple(
            found[name].resource_version if name in found else ""
            for name in (names.QUOTA, names.STAND_IN)
        )
