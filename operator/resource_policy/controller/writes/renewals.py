"""Gives each lasting trouble a new Event before the API server drops its last one.

Each namespace has its turn at a fixed time in each period of the wall clock. So the writes are
spread out, a restart causes none, and two operators write the same Events.
"""

import zlib
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from resource_policy.controller.clock import SYSTEM, Clock
from resource_policy.controller.writes.events import Events, Notice, notice_of
from resource_policy.controller.writes.statuses import Statuses, policy_notices
from resource_policy.core.model.findings import shorten
from resource_policy.core.model.troubles import ranked
from resource_policy.core.policy.status import NamespaceStatus, troubles_in

_TURNS = 45
_MOST_A_TURN = 60


class Renewals:
    def __init__(
        self,
        events: Events,
        reviewed: Mapping[str, NamespaceStatus],
        statuses: Statuses,
        period: float,
        clock: Clock = SYSTEM,
    ) -> None:
        self._events, self._reviewed, self._statuses = events, reviewed, statuses
        self._clock = clock
        self._turn_seconds = max(1.0, period / _TURNS)
        self._turns = max(1, round(period / self._turn_seconds))

    async def run(self) -> None:
        # A trouble was announced when it arose, so nothing is due in the first turn.
        await self._clock.sleep(self._turn_seconds)
        while True:
            now = self._clock.wall()
            coming = int(now // self._turn_seconds) + 1
            await self._clock.sleep(coming * self._turn_seconds - now)
            period, turn = divmod(coming, self._turns)
            for notice in self._due(turn):
                self._events.announce(replace(notice, period=period))

    def _due(self, turn: int) -> Iterator[Notice]:
        def has_turn(name: str) -> bool:
            return zlib.crc32(name.encode()) % self._turns == turn

        reviewed = (s for name, s in self._reviewed.items() if s.selected_by and has_turn(name))
        for namespace, trouble in ranked(troubles_in(reviewed), _MOST_A_TURN, each_once=False):
            # A minimum and a rule have an Event each.
            for below in {bool(found.minimum) for found in trouble.findings}:
                alike = tuple(f for f in trouble.findings if bool(f.minimum) == below)
                yield notice_of(
                    namespace, replace(trouble, findings=alike) if trouble.policy else trouble
                )
        for name, (policy, status) in self._statuses.latest.items():
            if has_turn(name):
                yield from policy_notices(policy, status.warnings, bool(policy.error))
                contests = {c.message for c in status.conflicts if c.reason == "Contested"}
                yield from (Notice("", policy.ref, "Contested", shorten(text)) for text in contests)
