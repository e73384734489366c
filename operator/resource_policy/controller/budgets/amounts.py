"""The `hard` of each quota in a budget, which depends on whether the gate is reached."""

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.controller.budgets.accounts import Accounts
from resource_policy.controller.budgets.probe import GateProbe
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.core.apiserver.quota import is_modelled
from resource_policy.core.budgets.room import Shortfall
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import ResourceQuota

_LOWERED_FOR = 300.0
"""As often as the quota controller counts again."""
_PLENTY = 1000 * 1000
"""Room for a thousand pods, which refused ones won't fill."""


class BudgetAmounts:
    def __init__(self, state: State, accounts: Accounts, probe: GateProbe, clock: Clock) -> None:
        self._state, self._accounts, self._probe, self._clock = state, accounts, probe, clock
        self._lowered: dict[Group, dict[str, list[Shortfall]]] = {}
        """By group and namespace, with what it is waiting for room for."""
        self._enforced: dict[str, Amounts] = {}
        """While `hard` follows the room, the ceiling under which it last caught up."""

    def follows_room(self, group: Group) -> bool:
        return self._probe.up is False or group in self._lowered

    def hard(self, group: Group, namespace: str) -> Amounts:
        limits = self._state.limits(group)
        assert limits is not None
        ceiling, up = limits.ceiling(namespace), self._probe.up
        if up and not self._is_lowered(group, namespace):
            return ceiling
        if up is None and (found := self._own(namespace)):
            # Nothing is raised before the gate has been tried, and a restart writes nothing.
            today = found.quota.terms.hard
            if ceiling.keys() <= today.keys():
                return Amounts((key, min(most, today[key])) for key, most in ceiling.items())
        return self._accounts.room(group).hard(namespace)

    def is_settled(self, group: Group, namespace: str) -> bool:
        """Whether the server enforces the policy there. Following the room doesn't undo that."""
        limits, found = self._state.limits(group), self._own(namespace)
        if not (limits and found):
            return False
        ceiling = limits.ceiling(namespace)
        if self._probe.up is not False and not self._is_lowered(group, namespace):
            if found.in_force != ceiling:
                return False
        elif found.in_force != self.hard(group, namespace):
            return self._enforced.get(namespace) == ceiling
        self._enforced[namespace] = ceiling
        return True

    def leave(self, namespace: str) -> None:
        self._enforced.pop(namespace, None)

    def lower(self, namespace: str, group: Group, shortfalls: list[Shortfall]) -> bool:
        """After a refusal, where the namespace has another quota that can fill up.

        A request that the gate refuses stays charged to the others until they are counted again,
        and one that `hard` refuses doesn't. Elsewhere `hard` stays, so that it blocks nothing if
        the operator stops.
        """
        if not any(map(_can_fill_up, self._state.quotas.within(namespace).values())):
            return False
        self._lowered.setdefault(group, {})[namespace] = shortfalls
        self._clock.call_later(_LOWERED_FOR, self._raise, group, namespace, shortfalls)
        return True

    def _is_lowered(self, group: Group, namespace: str) -> bool:
        if (shortfalls := self._lowered.get(group, {}).get(namespace)) is None:
            return False
        room = self._accounts.room(group)
        if any(
            room.taken_by(namespace, short.key).used + short.asked > room.most(namespace, short.key)
            for short in shortfalls
            if short.key in room.limits.total
        ):
            return True
        self._raise(group, namespace, shortfalls)
        return False

    def _raise(self, group: Group, namespace: str, shortfalls: list[Shortfall]) -> None:
        if (lowered := self._lowered.get(group, {})).get(namespace) is shortfalls:
            del lowered[namespace]
            if not lowered:
                del self._lowered[group]
            self._state.backlog.touch(namespace)

    def _own(self, namespace: str) -> ResourceQuota | None:
        found = self._state.quotas.within(namespace).get(names.QUOTA)
        return found if found and found.ours else None


def _can_fill_up(found: ResourceQuota) -> bool:
    quota = found.quota
    return not found.ours and any(
        key not in ("pods", "count/pods") or hard - quota.used.get(key, 0) < _PLENTY
        for key, hard in quota.terms.hard.items()
        if is_modelled(key)
    )
