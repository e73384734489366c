"""Reviewing one namespace: whole if it is small, and family by family in a ledger if not."""

import asyncio
import time
from collections.abc import Callable, Iterable
from functools import partial
from weakref import WeakKeyDictionary, WeakSet

from resource_policy.controller.pacing import Pacer
from resource_policy.controller.watch.shelves import LARGE
from resource_policy.controller.watch.state import State
from resource_policy.core.model.troubles import Review, Trouble
from resource_policy.core.policy.regime import Regime
from resource_policy.core.views.ledger import Ledger
from resource_policy.core.views.review import (
    needs_want,
    note_want,
    quota_troubles,
    review_family,
    review_under,
)
from resource_policy.core.workloads.ownership import Family, families

Announcer = Callable[[str, Iterable[Trouble], Iterable[Trouble]], None]
"""Is given a namespace, some troubles, and those that their workloads had before."""
_QUOTA_SHARE = 0.05
"""The most of a core that one namespace's tight quotas take, as they need a pass over all of it."""
_LONGEST_DELAY = 30.0
_HEAVY = 300
"""Containers and values, above which judging them would hold up the loop."""


class Judge:
    def __init__(self, state: State, pacer: Pacer, announce: Announcer) -> None:
        """`announce` hears of a ledger's troubles, as its review lists only the worst."""
        self._state, self._pacer, self._announce = state, pacer, announce
        self._quotas_due: WeakKeyDictionary[Ledger, float] = WeakKeyDictionary()
        self._reminded: WeakSet[Ledger] = WeakSet()

    async def review(self, name: str) -> Review:
        state = self._state
        pods, workloads = state.pods.within(name), state.workloads.get(name, {})
        regime, ledger = state.regime(name), state.ledgers.get(name)
        if len(pods) + len(workloads) < LARGE // (2 if ledger else 1):
            state.ledgers.pop(name, None)
            found = families(pods, workloads, state.failures.within(name).values())
            heavy = sum(family.size for family in found) > _HEAVY
            return await self._pacer.compute(heavy, partial(review_under, found, regime))
        if ledger is None:
            ledger = state.ledgers[name] = Ledger()
            ledger.open(pods, workloads, state.failures.within(name))
        for step in ledger.stale_families(pods, workloads):
            if step:
                await self._settle(name, ledger, *step, regime)
            await self._pacer.breathe()
        await self._settle_quotas(name, ledger, regime)
        review = ledger.total()
        if quota := needs_want(regime):
            note_want(review, regime, ledger.want(quota))
        return review

    async def _settle(
        self, name: str, ledger: Ledger, top: str, family: Family | None, regime: Regime
    ) -> None:
        if family is None:
            ledger.settle(top, None)
            return
        heavy = len(family.pods) + len(family.ended) + len(family.members) > LARGE
        heavy = heavy or family.size > _HEAVY
        part = await self._pacer.compute(heavy, partial(review_family, family, regime))
        self._announce(name, part.review.troubles, ledger.settle(top, part))

    async def _settle_quotas(self, name: str, ledger: Ledger, regime: Regime) -> None:
        if ledger.has_room(regime.quotas):
            ledger.settle_quotas(())
            return
        began = time.monotonic()
        if (left := self._quotas_due.get(ledger, 0) - began) > 0:
            if ledger not in self._reminded:
                self._reminded.add(ledger)
                asyncio.get_running_loop().call_later(left + 0.01, self._remind, name, ledger)
            return
        work = partial(ledger.settle_quotas, quota_troubles(ledger.every_draw(), regime.quotas))
        news = await self._pacer.beside(work)
        spent = time.monotonic() - began
        self._quotas_due[ledger] = began + min(spent / _QUOTA_SHARE, _LONGEST_DELAY)
        for trouble in news:
            self._announce(name, (trouble,), ())
            await self._pacer.breathe()

    def _remind(self, name: str, ledger: Ledger) -> None:
        self._reminded.discard(ledger)
        self._state.touch(name)
