"""After each pass of reviews: what the groups take, and what their namespaces are told of it."""

from collections.abc import Iterator

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.quotas import QuotaReconciler
from resource_policy.core.model.quotas import Group, Pool, Take, Want
from resource_policy.core.model.sharing import shared
from resource_policy.core.quotas.takes import less, sum_of

_PATIENCE = 30.0
"""How long pods that come and go must stay above or below what was told, for that to change."""


class Budgets:
    def __init__(self, state: State, quotas: QuotaReconciler, clock: Clock) -> None:
        self._state, self._quotas, self._clock = state, quotas, clock
        self._groups: dict[str, Group] = {}
        self._dirty: set[Group] = set()
        self._told: dict[str, Amounts] = {}
        self._bulletins: dict[Group, tuple[dict[str, Amounts], Amounts]] = {}
        """What each member is said to take, and the sum of that."""
        self._off: dict[str, tuple[bool, float]] = {}
        """Whether a namespace takes more than was told or less, and since when."""
        self._reminded: set[str] = set()

    def note(self, namespace: str, want: Want | None) -> None:
        state = self._state
        group, wants = state.group(namespace), state.groups.wants
        before, old = self._groups.pop(namespace, None), wants.pop(namespace, None)
        if before != group:
            self._dirty.update(filter(None, (before, group)))
        if not (group and want):
            self._told.pop(namespace, None)
            self._off.pop(namespace, None)
            return
        self._groups[namespace], wants[namespace] = shared(group), shared(want)
        tally, holder = state.groups.tallies.get(group), state.quota_decision(namespace).holder
        same = tally and holder and holder.quota and tally.total == holder.quota.hard
        if self._tell(namespace, want, old) or want != old or not same:
            self._dirty.add(group)

    def tallied(self) -> Iterator[tuple[list[str], list[str]]]:
        """For each changed group, the namespaces to review again, and those with news to hear."""
        state, dirty, self._dirty = self._state, self._dirty, set()
        for group in dirty:
            members, old = state.members(group), state.groups.tallies.pop(group, None)
            was_told, _ = self._bulletins.pop(group, (None, None))
            self._quotas.reshare(group)
            holder = state.quota_decision(members[0]).holder if members else None
            if not (holder and holder.quota):
                continue
            new = state.groups.tally(group, holder.quota.hard, members)
            told = {name: self._told[name] for name in new.takes}
            self._bulletins[group] = told, sum_of(told.values())
            felt = new.tight or (old and old.tight) or holder.later
            again = felt and not (old and old.takes == new.takes)
            if again or self._quotas.shares.is_settling(group, holder.quota):
                yield members, []
            else:
                yield [], members if told != was_told else []

    def told(self, group: Group, namespace: str) -> Pool | None:
        """None until the group has been added up. It doesn't follow every pod, to spare writes."""
        told, whole = self._bulletins.get(group, ({}, NOTHING))
        if namespace not in told:
            return None
        others = less(whole, told[namespace])
        return Pool(group, Take(others, others))

    def _tell(self, namespace: str, want: Want, old: Want | None) -> bool:
        told, wanted = self._told.get(namespace), want.take.wanted
        if told == wanted:
            self._off.pop(namespace, None)
            return False
        if told and old and old.lasting == want.lasting and told.keys() == wanted.keys():
            more, now = any(wanted[key] > told[key] for key in told), self._clock.steady()
            if self._off.get(namespace, (None,))[0] != more:
                self._off[namespace] = more, now
            if now - self._off[namespace][1] < _PATIENCE:
                if namespace not in self._reminded:
                    self._reminded.add(namespace)
                    self._clock.call_later(_PATIENCE / 3, self._remind, namespace)
                return False
        self._off.pop(namespace, None)
        self._told[namespace] = wanted
        return True

    def _remind(self, namespace: str) -> None:
        self._reminded.discard(namespace)
        self._state.touch(namespace)
