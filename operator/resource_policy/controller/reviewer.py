"""The loop that reviews changed namespaces, and derives writes, statuses and counts from them."""

from datetime import UTC, datetime

from resource_policy.controller.pacing import Pacer, wait
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.controller.writes.limit_ranges import LimitRanges
from resource_policy.controller.writes.pod_flags import PodFlags
from resource_policy.controller.writes.statuses import Statuses
from resource_policy.core.policy.desired import ranges_of
from resource_policy.core.policy.selection import next_expiry
from resource_policy.core.policy.status import Standing, policy_status
from resource_policy.core.workloads.review import review

_REASONS = {"AtRisk": "NextPodWillBeRefused", "Blocked": "PodsRefused"}


class Reviewer:
    def __init__(
        self,
        state: State,
        limit_ranges: LimitRanges,
        flags: PodFlags,
        statuses: Statuses,
        events: Events,
    ) -> None:
        self.standings: dict[str, Standing] = {}
        self.complete = False
        """Set once every namespace has been reviewed."""
        self._state, self._limit_ranges, self._flags = state, limit_ranges, flags
        self._statuses, self._events = statuses, events
        self._pacer = Pacer()
        self._clock_read = datetime.now(UTC)

    async def run(self) -> None:
        state = self._state
        await state.wait_until_synced()
        while True:
            state.changed.clear()
            self._pacer.begin()
            self._expire_exemptions()
            epoch = state.epoch
            dirty, state.dirty = state.dirty, set()
            for namespace in dirty:
                self._review(namespace)
                await self._pacer.breathe()
            await self._update_statuses(epoch)
            if not self.complete:
                self._announce_what_arose_while_stopped()
                self.complete = True
            await self._pacer.rest()
            expiry = next_expiry(state.policies.within().values(), self._clock_read)
            left = (expiry - datetime.now(UTC)).total_seconds() if expiry else 60
            await wait(state.changed, min(left, 60))

    def _expire_exemptions(self) -> None:
        before, self._clock_read = self._clock_read, datetime.now(UTC)
        for policy in self._state.policies.within().values():
            if (expiry := next_expiry([policy], before)) and expiry <= self._clock_read:
                self._state.reselect(policy)

    def _review(self, name: str) -> None:
        state = self._state
        selection, namespace = state.selection(name), state.namespaces.within().get(name)
        decision = self._limit_ranges.consider(name)
        if name in state.reselected:
            state.reselected.remove(name)
            self._flags.consider_all(name)
        pods, ranges = state.pods.within(name), ranges_of(state.limit_ranges.within(name))
        active = namespace is not None and not namespace.terminating
        standing = Standing(
            name,
            tuple(policy.name for policy in selection.policies if active),
            decision,
            review(pods, state.workloads.get(name, {}), ranges, selection),
            self._limit_ranges.errors.get(name, ""),
        )
        old = self.standings.pop(name, None)
        if namespace or pods:
            self.standings[name] = standing
        if standing != old:
            state.dirty_policies.update(standing.concerns, old.concerns if old else ())
            if self.complete:
                self._announce(standing, old)

    async def _update_statuses(self, epoch: int) -> None:
        state = self._state
        for name in list(state.dirty_policies):
            if state.epoch != epoch:
                # Some standings are from before a change of the rules. The next pass is due.
                return
            state.dirty_policies.remove(name)
            if policy := state.policies.within().get(name):
                standings = [
                    standing
                    for standing in self.standings.values()
                    if name in standing.selected_by or name == standing.decision.previous
                ]
                self._statuses.publish(policy, policy_status(policy, standings, self._clock_read))
            else:
                self._statuses.latest.pop(name, None)
            await self._pacer.breathe()

    def _announce_what_arose_while_stopped(self) -> None:
        """Where the stored statuses already count the trouble, it was announced before."""
        behind = {
            name
            for name, (policy, status) in self._statuses.latest.items()
            if (status.at_risk_workloads, status.blocked_workloads)
            != (policy.status.get("atRiskWorkloads"), policy.status.get("blockedWorkloads"))
        }
        for standing in self.standings.values():
            if not behind.isdisjoint(standing.selected_by):
                self._announce(standing, None)

    def _announce(self, new: Standing, old: Standing | None) -> None:
        if not new.selected_by or not (new.review.at_risk or new.review.blocked):
            return
        before = old.review.troubles if old and old.selected_by else ()
        known = {(t.ref.uid, t.state): t.findings for t in before}
        for trouble in new.review.troubles:
            reason = _REASONS.get(trouble.state)
            if reason and known.get((trouble.ref.uid, trouble.state)) != trouble.findings:
                self._events.announce(Notice(new.namespace, trouble.ref, reason, trouble.message))
