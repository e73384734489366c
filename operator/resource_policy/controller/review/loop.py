"""The loop that reviews changed namespaces, and derives writes, statuses and counts from them."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from resource_policy.controller.budgets.reports import BudgetReports
from resource_policy.controller.pacing import Pacer
from resource_policy.controller.review.namespaces import NamespaceReviewer
from resource_policy.controller.telemetry.state_log import StateLog
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.applied import AppliedPolicies
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.events import REASONS, Events, notice_of
from resource_policy.controller.writes.limit_ranges import LimitRangeReconciler
from resource_policy.controller.writes.pod_flags import FlagReconciler
from resource_policy.controller.writes.quotas import QuotaReconciler
from resource_policy.controller.writes.statuses import Statuses
from resource_policy.core.apiserver.versions import version_warnings
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Ref
from resource_policy.core.model.sharing import shared
from resource_policy.core.model.troubles import Review, Trouble, compacted
from resource_policy.core.policy.desired import ranges_after
from resource_policy.core.policy.selecting import next_expiry
from resource_policy.core.policy.status import NamespaceStatus, policy_status, status_manifest
from resource_policy.core.policy.warnings.crossings import crossings
from resource_policy.core.policy.warnings.overrides import unused_entries
from resource_policy.core.policy.warnings.policies import slow_policies

_MANY_NAMESPACES = 1000
_HOLDS_NAMED = 3


class ReviewLoop:
    def __init__(
        self,
        state: State,
        reviewed: dict[str, NamespaceStatus],
        owned: tuple[LimitRangeReconciler, QuotaReconciler, AppliedPolicies],
        flags: FlagReconciler,
        statuses: Statuses,
        events: Events,
        contests: ContestedObjects,
        budget_reports: BudgetReports,
    ) -> None:
        self.reviewed = reviewed
        self.complete = False
        """Set once every namespace has been reviewed."""
        self._state, self._flags, self._contests = state, flags, contests
        self._limit_ranges, self._quotas, self._applied = owned
        self._statuses, self._events = statuses, events
        self._budget_reports = budget_reports
        self._pacer = Pacer(state.clock)
        self.namespaces = NamespaceReviewer(
            state, self._pacer, budget_reports, self._announce_of_large
        )
        self._log = StateLog(
            state.clock, lambda name: budget_reports.sharing(name, state.rules(name)).quotas
        )
        self._clock_read = state.clock.now()
        self._expiry: datetime | None = None
        """The next one, under the policies of `_expiry_epoch`."""
        self._expiry_epoch = self._roster = -1
        self._slow: dict[str, Finding] = {}

    async def run(self) -> None:
        state = self._state
        await state.wait_until_synced()
        while True:
            self._pacer.begin()
            self._expire_exemptions()
            epoch = state.epoch
            for namespace in state.backlog.take_namespaces():
                # First, as a namespace admits anything until its LimitRange is there.
                self._limit_ranges.consider(namespace)
                await self._flag(namespace)
                self._review(namespace, await self.namespaces.review(namespace))
                await self._pacer.breathe()
            await self._review_groups()
            await self._update_statuses(epoch)
            if not self.complete:
                await self._announce_what_arose_while_stopped()
                self.complete = True
            await self._pacer.rest()
            left = (self._expiry - state.clock.now()).total_seconds() if self._expiry else 60
            await state.clock.wait(state.backlog.changed, min(left, 60))

    async def _review_groups(self) -> None:
        for again, told in self._budget_reports.tallied():
            for namespace in again:
                self._review(namespace, await self.namespaces.review(namespace))
                await self._pacer.breathe()
            for namespace in told:
                self._applied.consider(namespace)
            await self._pacer.breathe()

    def _expire_exemptions(self) -> None:
        state, before, now = self._state, self._clock_read, self._state.clock.now()
        self._clock_read = now
        if self._expiry_epoch == state.epoch and not (self._expiry and self._expiry <= now):
            return
        policies = state.policies.within().values()
        for policy in policies:
            if (expiry := next_expiry([policy], before)) and expiry <= now:
                state.reselect(policy)
        self._expiry, self._expiry_epoch = next_expiry(policies, now), state.epoch

    async def _flag(self, name: str) -> None:
        if self._state.backlog.take_reflag(name):
            for _ in self._flags.considering(name):
                await self._pacer.breathe()
        await self._flags.judge_bulky(name, self._pacer)

    def _review(self, name: str, review: Review) -> None:
        state = self._state
        selection, namespace = state.selection(name), state.namespaces.within().get(name)
        active = namespace is not None and not namespace.terminating
        self._budget_reports.note(name, review.need)
        review.need = None
        decision, of_quota = state.decision(name), self._quotas.consider(name)
        error = self._limit_ranges.errors.get(name) or self._quotas.errors.get(name)
        home = NamespaceStatus(
            namespace=name,
            selected_by=shared(tuple(policy.name for policy in selection.policies if active)),
            decision=decision,
            review=compacted(review),
            write_error=error or "",
            quota=of_quota,
            contests=self._contests.within(name),
            ranges=shared(ranges_after(decision, state.limit_ranges.within(name)))
            if of_quota.holder
            else (),
            crossed=crossings(selection),
        )
        old = self.reviewed.get(name)
        if namespace or name in state.pods.records:
            self.reviewed[name] = home
        else:
            self.reviewed.pop(name, None)
        self._applied.consider(name)
        if home != old:
            self._log.note(
                name,
                home.review.troubles,
                old.review.troubles if old else (),
                not self.complete,
                self.namespaces.is_large(name),
            )
            state.backlog.touch_policies(home.concerns | (old.concerns if old else set()))
            if self.complete:
                self._announce(home, old)

    async def _update_statuses(self, epoch: int) -> None:
        state = self._state
        if state.roster != self._roster:
            self._roster, before = state.roster, self._slow
            self._slow = slow_policies(state.policies.within().values())
            state.backlog.touch_policies(before.keys() ^ self._slow.keys())
        if not (due := state.backlog.take_policies()):
            return
        concerned: dict[str, list[NamespaceStatus]] = {name: [] for name in due}
        for home in self.reviewed.values():
            for name in home.concerns & concerned.keys():
                concerned[name].append(home)
        holds = list(self._flags.holds.warnings())
        for name, reviewed in concerned.items():
            if state.epoch != epoch:
                # Some standings are from before a change of the rules. The next pass is due.
                state.backlog.touch_policies(due)
                return
            due.discard(name)
            if self._budget_reports.is_undecided(name):
                continue
            if (policy := state.policies.within().get(name)) and not policy.orphaning:
                notes = [*self._notes(name), *_notes_of_holds(holds, reviewed)]
                homes = (state.namespaces.within().get(s.namespace) for s in reviewed)
                notes += unused_entries(policy, filter(None, homes), self._clock_read)
                work = partial(policy_status, policy, reviewed, self._clock_read, notes)
                self._statuses.publish(
                    policy, await self._pacer.compute(len(reviewed) > _MANY_NAMESPACES, work)
                )
            else:
                self._statuses.forget(name)
            await self._pacer.breathe()

    def _notes(self, policy: str) -> list[Finding]:
        notes = [*version_warnings(self._state.version), *filter(None, [self._slow.get(policy)])]
        notes += self._budget_reports.warnings(policy)
        for (namespace, _), cause in self._flags.refusals.items():
            if any(demand.policy == policy for demand in self._state.selection(namespace).demands):
                headline = "some pods can't be flagged, though they are counted"
                return [*notes, Finding.of(Check.FLAGS_REFUSED, headline, cause)]
        return notes

    async def _announce_what_arose_while_stopped(self) -> None:
        """Where the stored statuses already count the trouble, it was announced before."""
        keys = [f"{key}Workloads" for key in ("atRisk", "blocked", "quotaAtRisk", "quotaBlocked")]
        behind = set()
        for name, (policy, status) in self._statuses.latest.items():
            manifest = status_manifest(status)
            if any(manifest.get(key) != policy.status.get(key) for key in keys):
                behind.add(name)
            await self._pacer.breathe()
        for home in list(self.reviewed.values()):
            if not behind.isdisjoint(home.selected_by):
                self._announce(home, None)
                await self._pacer.breathe()

    def _announce(self, new: NamespaceStatus, old: NamespaceStatus | None) -> None:
        if new.selected_by:
            before = old.review.troubles if old and old.selected_by else ()
            self._announce_new(new.namespace, new.review.troubles, before)
            self._withdraw_passed(new, before)

    def _withdraw_passed(self, new: NamespaceStatus, before: Iterable[Trouble]) -> None:
        """A quota's count lags behind its pods, which makes troubles that last a moment."""
        review = new.review
        troubles = [t for t in review.troubles if t.state.startswith("Quota")]
        if len(troubles) == review.quota_at_risk + review.quota_blocked:
            listed = {(t.ref, t.state) for t in troubles if not t.passing}
            for trouble in before:
                if trouble.state.startswith("Quota") and (trouble.ref, trouble.state) not in listed:
                    self._events.withdraw(notice_of(new.namespace, trouble))

    def _announce_of_large(
        self, namespace: str, troubles: Iterable[Trouble], before: Iterable[Trouble]
    ) -> None:
        if self.complete and self._state.selection(namespace).policies:
            self._announce_new(namespace, troubles, before)

    def _announce_new(
        self, namespace: str, troubles: Iterable[Trouble], before: Iterable[Trouble]
    ) -> None:
        """Violations are announced as their pods are flagged."""
        known = {(t.ref.uid, t.state): t for t in before if t.state in REASONS}
        for trouble in (trouble for trouble in troubles if trouble.state in REASONS):
            old = known.get((trouble.ref.uid, trouble.state))
            # One that should pass by itself gets an Event only if it is still there at its renewal.
            if not trouble.passing and (old is None or old.cause != trouble.cause):
                self._events.announce(notice_of(namespace, trouble))


def _notes_of_holds(
    holds: list[tuple[str, Ref, Finding]], reviewed: list[NamespaceStatus]
) -> list[Finding]:
    concerned = {entry.namespace for entry in reviewed} if holds else ()
    return [
        replace(found, headline=f"{home}/{ref.kind}/{ref.name} {found.headline}")
        for home, ref, found in holds
        if home in concerned
    ][:_HOLDS_NAMED]
