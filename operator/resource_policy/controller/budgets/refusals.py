"""Counts, logs and announces what the gate refuses.

The server tries a refused write four times before it fails the request, and a later try can fit.
"""

import logging
from asyncio import TimerHandle
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from resource_policy.api import names
from resource_policy.controller.clock import Clock
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.core.budgets.account import Charge
from resource_policy.core.budgets.room import Shortfall, refusal_words
from resource_policy.core.model.findings import shorten
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import Ref

log = logging.getLogger(__name__)
REASON = "BudgetExceeded"
_TRIES = 4
_LAST_TRY = 0.5
"""Fewer reach the gate where some have met a conflict first."""
_EVENT_PERIOD = 60
"""Refusals in the same words share an Event within so many seconds."""


@dataclass
class _Attempt:
    added: dict[str, int]
    group: Group
    shortfalls: list[Shortfall]
    tries: int
    timer: TimerHandle


class Refusals:
    def __init__(self, state: State, events: Events, clock: Clock) -> None:
        self.counts: dict[Group, Counter[str]] = {}
        self.listeners: list[Callable[[str, Group, list[Shortfall]], None]] = []
        self._state, self._events, self._clock = state, events, clock
        self._attempts: dict[str, _Attempt] = {}

    def refused(
        self, namespace: str, charge: Charge, group: Group, shortfalls: list[Shortfall]
    ) -> None:
        earlier = self._take_retried(namespace, charge)
        timer = self._clock.call_later(_LAST_TRY, self._conclude, namespace)
        tries = earlier.tries + 1 if earlier else 1
        self._attempts[namespace] = _Attempt(charge.added, group, shortfalls, tries, timer)
        if tries == _TRIES:
            self._conclude(namespace)

    def on_group(self, group: Group) -> None:
        if self._state.limits(group) is None:
            self.counts.pop(group, None)

    def admitted(self, namespace: str, charge: Charge) -> None:
        self._take_retried(namespace, charge)

    def _take_retried(self, namespace: str, charge: Charge) -> _Attempt | None:
        """The attempt that this charge repeats. Any other one has failed for good."""
        if (attempt := self._attempts.get(namespace)) is None:
            return None
        if attempt.added != charge.added:
            self._conclude(namespace)
            return None
        attempt.timer.cancel()
        return self._attempts.pop(namespace)

    def _conclude(self, namespace: str) -> None:
        attempt = self._attempts.pop(namespace)
        attempt.timer.cancel()
        group, shortfalls = attempt.group, attempt.shortfalls
        words = refusal_words(group, shortfalls)
        self.counts.setdefault(group, Counter()).update(short.key for short in shortfalls)
        about = {"namespace": namespace, "policy": group.policy, "group": group.name}
        log.info("refused by a shared budget", extra=about | {"cause": words})
        if quota := self._state.quotas.within(namespace).get(names.QUOTA):
            ref = Ref("v1", "ResourceQuota", names.QUOTA, quota.uid)
            period = int(self._clock.wall() // _EVENT_PERIOD)
            self._events.announce(Notice(namespace, ref, REASON, shorten(words), period))
        for listener in self.listeners:
            listener(namespace, group, shortfalls)
