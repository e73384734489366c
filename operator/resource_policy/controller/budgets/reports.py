"""After each pass of reviews: what the groups take, and what their namespaces are told of it."""

from collections.abc import Callable, Iterator

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.controller.budgets.accounts import Accounts
from resource_policy.controller.budgets.probe import GateProbe
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.core.budgets.limits import GroupLimits, less, overbooked, sum_of
from resource_policy.core.budgets.totals import GroupTotals, totals_of, with_held
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import BudgetUse, Group, QuotaNeed, SharedBudget
from resource_policy.core.model.sharing import shared
from resource_policy.core.policy.namespace_rules import NamespaceRules

_PATIENCE = 30.0
"""How long pods that come and go must stay above or below what was told, for that to change."""
_SLIGHT = 0.1
"""A change of more than this part of the total doesn't wait."""


class _Told:
    """Amounts by namespace that don't follow every pod, to spare writes."""

    def __init__(self, clock: Clock, look_again: Callable[[str], None]) -> None:
        self.amounts: dict[str, Amounts] = {}
        self._clock, self._look_again = clock, look_again
        self._off: dict[str, tuple[bool, float]] = {}
        """Whether a namespace has more than was told or less, and since when."""
        self._reminded: set[str] = set()

    def update(
        self, namespace: str, amounts: Amounts, at_once: bool, total: Amounts = NOTHING
    ) -> bool:
        """Returns whether what is told has changed."""
        told = self.amounts.get(namespace, NOTHING)
        moved = ((abs(amounts.get(key, 0) - told.get(key, 0)), n) for key, n in total.items())
        if told != amounts and not at_once and all(by <= n * _SLIGHT for by, n in moved):
            more, now = (
                any(n > told.get(key, 0) for key, n in amounts.items()),
                self._clock.steady(),
            )
            if self._off.get(namespace, (None,))[0] != more:
                self._off[namespace] = more, now
            if now - self._off[namespace][1] < _PATIENCE:
                if namespace not in self._reminded:
                    self._reminded.add(namespace)
                    self._clock.call_later(_PATIENCE / 3, self._remind, namespace)
                return False
        self._off.pop(namespace, None)
        if amounts:
            self.amounts[namespace] = amounts
        else:
            self.amounts.pop(namespace, None)
        return told != amounts

    def is_behind(self, namespace: str) -> bool:
        return namespace in self._off

    def _remind(self, namespace: str) -> None:
        self._reminded.discard(namespace)
        self._look_again(namespace)


class BudgetReports:
    def __init__(self, state: State, accounts: Accounts, probe: GateProbe, clock: Clock) -> None:
        self.listeners: list[Callable[[Group], None]] = []
        """They hear that a group's members or its limits have changed."""
        self._state, self._accounts, self._probe = state, accounts, probe
        self.needs: dict[str, QuotaNeed] = {}
        """Of each namespace that is in a group."""
        self.totals: dict[Group, GroupTotals] = {}
        self._held_elsewhere: dict[str, Amounts] = {}
        """By namespace, as it has been told."""
        self._groups: dict[str, Group] = {}
        self._dirty: set[Group] = set()
        self._wanted, self._held = (
            _Told(clock, state.backlog.touch),
            _Told(clock, state.backlog.touch),
        )
        self._told: dict[Group, GroupTotals] = {}
        """Of what has been told."""
        self._tight: set[Group] = set()
        """Those in which a change in one namespace can change the review of another."""
        self._asked_for: set[str] = set()
        """The namespaces whose next change is told at once."""

    def note(self, namespace: str, need: QuotaNeed | None) -> None:
        state = self._state
        group, needs = state.group(namespace), self.needs
        before, old = self._groups.pop(namespace, None), needs.pop(namespace, None)
        if not (before or group):
            return
        account = self._accounts.keep(namespace)
        if account and not need:  # Its policy is invalid, so its review knows of no budget.
            used = Amounts((key, account.use(key)) for key in account.terms.hard)
            need = QuotaNeed(take=BudgetUse(used, used))
        if before != group:
            self._dirty.update(filter(None, (before, group)))
            if self._probe.up is None:
                self._probe.wake()
        asked_for = namespace in self._asked_for
        self._asked_for.discard(namespace)
        if not (group and need):
            self._wanted.update(namespace, NOTHING, at_once=True)
            self._held.update(namespace, NOTHING, at_once=True)
            self._held_elsewhere.pop(namespace, None)
            return
        self._groups[namespace], needs[namespace] = shared(group), shared(need)
        wanted, totals = need.take.wanted, self.totals.get(group)
        passing = old and old.lasting == need.lasting and old.take.wanted.keys() == wanted.keys()
        # The CRD of a release without the gate has no field for it.
        held = self._accounts.held(namespace) if self._probe.up else NOTHING
        total = account.terms.hard if account else NOTHING
        news = self._wanted.update(namespace, wanted, asked_for or not passing, total)
        news |= self._held.update(namespace, held, asked_for or not held, total)
        if news or need != old or not (totals and _same(totals.limits, state.limits(group))):
            self._dirty.add(group)

    def on_refusal(self, _: str, group: Group, *__: object) -> None:
        """Whoever was refused will ask why, and must not be told what is half a minute old."""
        limits = self._state.limits(group)
        for name in limits.members if limits else ():
            self._asked_for.add(name)
            if self._wanted.is_behind(name) or self._held.is_behind(name):
                self._state.backlog.touch(name)

    def tallied(self) -> Iterator[tuple[list[str], list[str]]]:
        """For each changed group, the namespaces to review again, and those with news to hear."""
        state, dirty, self._dirty = self._state, self._dirty, set()
        for group in dirty:
            limits, old = state.limits(group), self.totals.pop(group, None)
            was_told, was_tight = self._told.pop(group, None), group in self._tight
            self._tight.discard(group)
            if not (old and _same(old.limits, limits)):
                state.backlog.touch_policies([group.policy])
                for listener in self.listeners:
                    listener(group)
            if limits is None:
                continue
            needs = {n: need for n in limits.members if (need := self.needs.get(n))}
            new = totals_of(group, limits, {name: need.take for name, need in needs.items()})
            self.totals[group] = new
            told = self._told[group] = totals_of(
                group, limits, {n: self._said(n, w, limits) for n, w in needs.items()}
            )
            holds_moved = self._tell_of_holds(limits)
            if _is_tight(new, needs):
                self._tight.add(group)
            holder = state.quota_decision(next(iter(limits.members))).holder
            felt = was_tight or group in self._tight or (holder and holder.later)
            if holds_moved or (felt and old != new):
                yield list(needs), []
            else:
                yield [], list(needs) if told != was_told else []

    def sharing(self, namespace: str, rules: NamespaceRules) -> NamespaceRules:
        """With what the rest of its group takes."""
        if not (rules.group and (totals := self.totals.get(rules.group))):
            return rules
        held = self._held_elsewhere.get(namespace, NOTHING)
        return rules.sharing(with_held(totals.budget(namespace), held))

    def told(self, group: Group, namespace: str) -> SharedBudget | None:
        """None until the group has been added up."""
        totals = self._told.get(group)
        if totals is None or namespace not in totals.takes:
            return None
        held = self._held_elsewhere.get(namespace, NOTHING)
        return with_held(totals.budget(namespace), held)

    def warnings(self, policy: str) -> list[Finding]:
        groups = {g: t.limits for g, t in self.totals.items() if g.policy == policy}
        return [*filter(None, [self._probe.warning()]), *overbooked(groups)] if groups else []

    def is_undecided(self, policy: str) -> bool:
        """Whether its quotas wait to hear if the gate is reached."""
        return self._probe.up is None and any(g.policy == policy for g in self.totals)

    def _said(self, namespace: str, need: QuotaNeed, limits: GroupLimits) -> BudgetUse:
        """Room that is held for a bare pod is part of what no workload wants."""
        wanted = self._wanted.amounts.get(namespace, NOTHING)
        used = need.take.used
        if held := self._held.amounts.get(namespace):
            wanted = Amounts(
                (key, max(amount, used.get(key, 0) + held[key]) if key in held else amount)
                for key, amount in wanted.items()
            )
        # Its use matters only where that is above what it could get today.
        most = limits.ceiling(namespace)
        above = Amounts((key, n) for key, n in used.items() if n > most.get(key, n))
        return shared(BudgetUse(above or NOTHING, wanted))

    def _tell_of_holds(self, limits: GroupLimits) -> bool:
        held, elsewhere = self._held.amounts, self._held_elsewhere
        whole, moved = sum_of(held.get(name, NOTHING) for name in limits.members), False
        for name in limits.members:
            others = Amounts((k, n) for k, n in less(whole, held.get(name, NOTHING)).items() if n)
            moved |= others != elsewhere.pop(name, NOTHING)
            if others:
                elsewhere[name] = others
        return moved


def _same(old: GroupLimits, new: GroupLimits | None) -> bool:
    return old is new or old == new


def _is_tight(totals: GroupTotals, needs: dict[str, QuotaNeed]) -> bool:
    return any(
        peak + others.most(key) > totals.limits.total.get(key, peak)
        for name, need in needs.items()
        for others in [totals.budget(name).others]
        for key, peak in need.peak.items()
    )
