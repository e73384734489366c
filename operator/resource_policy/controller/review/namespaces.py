"""Reviewing one namespace: whole if it is small, and incrementally if not."""

import asyncio
import math
from collections.abc import Callable, Iterable
from functools import partial
from weakref import WeakKeyDictionary, WeakSet

from resource_policy.controller.budgets.reports import BudgetReports
from resource_policy.controller.pacing import Pacer
from resource_policy.controller.watch.packed_tables import LARGE
from resource_policy.controller.watch.state import State
from resource_policy.core.evaluate.incremental import IncrementalReview
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.review import (
    note_need,
    quota_to_watch,
    quota_troubles,
    review_part,
)
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.records import FailedCreate, Pod, Workload
from resource_policy.core.model.troubles import Review, Trouble
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.workloads.ownership import WorkloadTree

Announcer = Callable[[str, Iterable[Trouble], Iterable[Trouble]], None]
"""Is given a namespace, some troubles, and those that their workloads had before."""
_QUOTA_SHARE = 0.05
"""The most of a core that one namespace's tight quotas take, as they need a pass over all of it."""
_LONGEST_DELAY = 30.0
_LONGEST_WAIT = 3600.0
_MANY_MEMBERS = 150
_HEAVY = 300
"""Containers and values, above which judging them would hold up the loop."""


class NamespaceReviewer:
    def __init__(
        self, state: State, pacer: Pacer, budgets: BudgetReports, announce: Announcer
    ) -> None:
        """`announce` hears of a large namespace's troubles, as its review lists only the worst."""
        self._state, self._pacer, self._announce = state, pacer, announce
        self._budgets = budgets
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._large: dict[str, IncrementalReview] = {}
        self._quotas_due: WeakKeyDictionary[IncrementalReview, float] = WeakKeyDictionary()
        self._reminded: WeakSet[IncrementalReview] = WeakSet()

    def is_large(self, namespace: str) -> bool:
        return namespace in self._large

    def forget(self, namespace: str) -> None:
        self._large.pop(namespace, None)

    def on_failure(
        self, namespace: str, name: str, old: FailedCreate | None, new: FailedCreate | None
    ) -> None:
        if incremental := self._large.get(namespace):
            incremental.on_failure(name, old, new)
        self._state.backlog.touch(namespace)

    def on_pod(self, namespace: str, name: str, old: Pod | None, new: Pod | None) -> bool:
        """Returns whether the change matters."""
        matters = self._state.matters(namespace, old, new)
        if incremental := self._large.get(namespace):
            incremental.on_pod(name, old, new, matters)
        if matters:
            self._state.backlog.touch(namespace)
        return matters

    def on_workload(
        self, namespace: str, _: str, old: Workload | None, new: Workload | None
    ) -> None:
        if incremental := self._large.get(namespace):
            incremental.on_workload(old, new)
        self._state.backlog.touch(namespace)

    async def review(self, name: str) -> Review:
        review, clock = await self._review(name), self._state.clock
        if timer := self._timers.pop(name, None):
            timer.cancel()
        if review.due < math.inf:
            wait = min(max(review.due - clock.wall(), 0) + 1, _LONGEST_WAIT)
            self._timers[name] = clock.call_later(wait, self._state.backlog.touch, name)
        return review

    async def _review(self, name: str) -> Review:
        state = self._state
        pods, workloads = state.pods.within(name), state.workloads.get(name, {})
        rules, incremental = self._budgets.sharing(name, state.rules(name)), self._large.get(name)
        if len(pods) + len(workloads) < LARGE // (2 if incremental else 1):
            self.forget(name)
            evaluation = NamespaceEvaluation(state.snapshot(), name, rules)
            heavy = sum(workload.tree.size for workload in evaluation.workloads) > _HEAVY
            return await self._pacer.compute(heavy, evaluation.review)
        if incremental is None:
            incremental = self._large[name] = IncrementalReview()
            incremental.open(pods, workloads, state.failures.within(name))
        for step in incremental.stale_trees(pods, workloads, state.clock.wall()):
            if step:
                await self._settle(name, incremental, *step, rules)
            await self._pacer.breathe()
        await self._settle_quotas(name, incremental, rules)
        review = incremental.total()
        if quota := quota_to_watch(rules):
            note_need(review, rules, incremental.need(quota))
        return review

    async def _settle(
        self,
        name: str,
        incremental: IncrementalReview,
        top: str,
        tree: WorkloadTree | None,
        rules: NamespaceRules,
    ) -> None:
        if tree is None:
            incremental.settle(top, None)
            return
        heavy = (
            len(tree.pods) + len(tree.ailing) + len(tree.ended) + len(tree.members) > _MANY_MEMBERS
        )
        heavy = heavy or tree.size > _HEAVY
        part = await self._pacer.compute(
            heavy, partial(review_part, WorkloadEvaluation(tree, rules), self._state.clock.wall())
        )
        self._announce(name, part.review.troubles, incremental.settle(top, part))

    async def _settle_quotas(
        self, name: str, incremental: IncrementalReview, rules: NamespaceRules
    ) -> None:
        if incremental.has_room(rules.quotas):
            incremental.settle_quotas(())
            return
        began = self._state.clock.steady()
        if (left := self._quotas_due.get(incremental, 0) - began) > 0:
            if incremental not in self._reminded:
                self._reminded.add(incremental)
                self._state.clock.call_later(left + 0.01, self._remind, name, incremental)
            return
        work = partial(
            incremental.settle_quotas, quota_troubles(incremental.every_usage(), rules.quotas)
        )
        news = await self._pacer.beside(work)
        spent = self._state.clock.steady() - began
        self._quotas_due[incremental] = began + min(spent / _QUOTA_SHARE, _LONGEST_DELAY)
        for trouble in news:
            self._announce(name, (trouble,), ())
            await self._pacer.breathe()

    def _remind(self, name: str, incremental: IncrementalReview) -> None:
        self._reminded.discard(incremental)
        self._state.backlog.touch(name)
