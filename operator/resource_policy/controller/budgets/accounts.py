"""The account of each namespace in a budget.

They follow the watches event by event, as the gate can't wait for a review.
"""

import math
from collections.abc import Callable
from functools import partial

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.core.budgets.account import Account, Charge
from resource_policy.core.budgets.room import Room
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import Pod, ResourceQuota, Workload
from resource_policy.core.policy.desired import has_scopes


class Accounts:
    def __init__(self, state: State, clock: Clock) -> None:
        self.listeners: list[Callable[[Group], None]] = []
        """They hear that a group's room may have changed."""
        self.on_unexplained: Callable[[], None] = lambda: None
        """It hears of a use that rose without the gate's word."""
        self._state, self._clock = state, clock
        self._accounts: dict[str, Account] = {}
        self.namespaces = self._accounts.keys()
        self._rooms: dict[Group, Room] = {}
        self._alarms: dict[str, float] = {}

    def keep(self, namespace: str) -> Account | None:
        """Open its account if it is in a budget, and close it if not."""
        state, account = self._state, self._accounts.get(namespace)
        holder = state.quota_decision(namespace).holder
        if not (holder and (terms := holder.quota) and state.group(namespace)):
            self._accounts.pop(namespace, None)
            return None
        if account is None or not _counts_alike(account.terms, terms):
            pods, old = state.pods.within(namespace).values(), account
            account = self._accounts[namespace] = Account(terms, pods, self._clock.wall())
            if old and old.terms.conditions == terms.conditions:
                account.holds = old.holds
            account.on_quota(self._followed(namespace, terms), self._clock.wall())
            self._set_alarm(namespace)
        account.terms = terms
        return account

    def forget(self, group: Group) -> None:
        self._rooms.pop(group, None)

    def room(self, group: Group) -> Room:
        """For a group that has members."""
        limits, room = self._state.limits(group), self._rooms.get(group)
        assert limits is not None
        own_count = self._state.pods.fresh
        if room is None or room.limits is not limits or room.own_count != own_count:
            accounts = {name: account for name in limits.members if (account := self.keep(name))}
            room = self._rooms[group] = Room(limits, accounts, own_count)
        return room

    def held(self, namespace: str) -> Amounts:
        """Beyond its use and its reservation."""
        account, group = self._accounts.get(namespace), self._state.group(namespace)
        if not (group and account and account.holds and account.holds.total):
            return NOTHING
        room = self.room(group)
        held = ((key, room.taken_by(namespace, key).held) for key in room.limits.total)
        return Amounts((key, amount) for key, amount in held if amount)

    def admit(self, namespace: str, charge: Charge) -> None:
        self._accounts[namespace].admit(charge, self._clock.wall())
        self._changed(namespace)

    def on_quota(self, namespace: str, name: str, *_: object) -> None:
        if name in (names.QUOTA, names.STAND_IN) and (account := self._accounts.get(namespace)):
            if account.on_quota(self._followed(namespace, account.terms), self._clock.wall()):
                self.on_unexplained()
            self._changed(namespace)

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        if (account := self._accounts.get(namespace)) is None or _charged_alike(old, new):
            return
        state = self._state
        pods, replicas = state.pods.within(namespace).values(), partial(state.replicas, namespace)
        held = {key: account.held(key) for key in account.holds.total} if account.holds else {}
        account.on_pod(old, new, pods, replicas, self._clock.wall())
        grown = {key: more for key, was in held.items() if (more := account.held(key) - was) > 0}
        if (group := self._changed(namespace)) and grown and account.holds:
            # It replaces nothing. Where there was no other room, it has used its namespace's own.
            room = self.room(group)
            keys = grown.keys() & room.limits.total.keys()
            account.holds.release({key: min(grown[key], room.excess(key)) for key in keys})
            self.forget(group)

    def on_workload(self, namespace: str, _: str, *versions: Workload | None) -> None:
        account = self._accounts.get(namespace)
        if account and account.holds:
            ref = next(filter(None, versions)).ref
            account.holds.trim((ref.kind, ref.name), partial(self._state.replicas, namespace))
            self._changed(namespace)

    def _followed(self, namespace: str, terms: QuotaTerms) -> ResourceQuota | None:
        """During a change of scopes there are two, and each request is charged to both."""
        existing = self._state.quotas.within(namespace)
        ours = (q for name in (names.QUOTA, names.STAND_IN) if (q := existing.get(name)) and q.ours)
        return max(ours, key=lambda q: (bool(q.in_force), has_scopes(q, terms)), default=None)

    def _changed(self, namespace: str) -> Group | None:
        self._set_alarm(namespace)
        if group := self._state.group(namespace):
            self.forget(group)
            for listener in self.listeners:
                listener(group)
        return group

    def _set_alarm(self, namespace: str) -> None:
        due = self._accounts[namespace].next_expiry
        if due < self._alarms.get(namespace, math.inf):
            self._alarms[namespace] = due
            delay = max(0.01, due - self._clock.wall())
            self._clock.call_later(delay, self._expire, namespace, due)

    def _expire(self, namespace: str, due: float) -> None:
        if self._alarms.get(namespace) != due:
            return
        del self._alarms[namespace]
        if account := self._accounts.get(namespace):
            if account.holds and account.holds.total:
                self._state.backlog.touch(namespace)
            account.expire(self._clock.wall())
            self._changed(namespace)


def _counts_alike(old: QuotaTerms, new: QuotaTerms) -> bool:
    return old is new or (old.hard.keys() == new.hard.keys() and old.conditions == new.conditions)


def _charged_alike(old: Pod | None, new: Pod | None) -> bool:
    """As after most changes, which are to labels or to the status."""
    if not (old and new and old.live and new.live):
        return False
    return (old.uid, old.resources, old.held, old.profile.owner) == (
        new.uid,
        new.resources,
        new.held,
        new.profile.owner,
    )
