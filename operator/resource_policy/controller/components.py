"""The operator's parts, wired together."""

import time
from dataclasses import dataclass

from resource_policy.controller.reviewer import Reviewer
from resource_policy.controller.self_checks import SelfChecks
from resource_policy.controller.telemetry.oom_kills import OomKills
from resource_policy.controller.telemetry.scheduling import Scheduling
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.applied import AppliedPolicies
from resource_policy.controller.writes.contests import Contests
from resource_policy.controller.writes.events import Events
from resource_policy.controller.writes.limit_ranges import LimitRanges
from resource_policy.controller.writes.pod_flags import PodFlags
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.controller.writes.quotas import Quotas
from resource_policy.controller.writes.renewals import Renewals
from resource_policy.controller.writes.statuses import Statuses
from resource_policy.controller.writes.writer import Writer
from resource_policy.kube.client import Client

# Longer than any back-off or Retry-After, so only a watch whose task has died gets there.
_ABANDONED = 600


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    write_rate: float
    write_concurrency: int
    watch_timeout: int
    event_renewal: int = 2700


class Components:
    def __init__(self, client: Client, options: Options) -> None:
        self._options = options
        self.crashed = ""
        self.watching_since: float | None = None
        """None while the start waits for the API server, when no watch is due yet."""
        self.state = state = State(patience=options.watch_timeout + 2)
        self.queue = queue = WorkQueue()
        events = Events(state, queue)
        self.contests = contests = Contests(state, events)
        self.flags = flags = PodFlags(state, queue, events, contests)
        self.limit_ranges = LimitRanges(state, queue, contests)
        self.statuses = Statuses(state, queue, events)
        self.reviewer = reviewer = Reviewer(
            state, self.limit_ranges, flags, self.statuses, events, contests
        )
        self.quotas = reviewer.quotas = Quotas(state, queue, contests, self.limit_ranges.errors)
        self.applied = reviewer.applied = AppliedPolicies(
            state, queue, contests, reviewer.standings
        )
        self.reconcilers = (
            self.limit_ranges,
            self.quotas,
            self.statuses,
            flags,
            self.applied,
            events,
        )
        queue.open_lanes(*self.reconcilers)
        self.writer = Writer(queue, client, options.write_rate, options.write_concurrency)
        self.renewals = Renewals(events, reviewer.standings, self.statuses, options.event_renewal)
        self.self_checks = SelfChecks(client, state)
        self.scheduling = Scheduling(state)
        self.oom_kills = OomKills(state)
        self._wire_listeners()

    def _wire_listeners(self) -> None:
        """Who hears of a changed record. The state comes first, as the others read it."""
        state, scheduling, kills = self.state, self.scheduling, self.oom_kills
        # A quota waits for its namespace's LimitRange, so it hears of that too.
        at_once = (self.limit_ranges.on_change, self.quotas.on_change)
        state.policies.listeners = [state.on_policy]
        state.namespaces.listeners = [state.on_namespace, *at_once, kills.on_namespace]
        state.limit_ranges.listeners = [state.on_limit_range, *at_once]
        state.quotas.listeners = [state.on_quota, self.quotas.on_change]
        state.applied.listeners = [self.applied.on_change]
        state.failures.listeners = [state.on_failure]
        holds = self.flags.holds
        state.pods.listeners = [
            state.on_pod,
            holds.on_pod,
            self.flags.on_pod,
            scheduling.on_pod,
            kills.on_pod,
        ]
        state.nodes.listeners = [scheduling.on_node]
        for feed in state.workload_feeds:
            feed.listeners = [state.on_workload, holds.on_workload]

    @property
    def complete(self) -> bool:
        """Whether the counts cover the whole cluster."""
        return self.reviewer.complete and bool(self.scheduling.room)

    @property
    def ready(self) -> bool:
        return self.complete and not self.stale_kinds()

    def stale_kinds(self) -> list[str]:
        return [feed.kind.plural for feed in self.state.feeds if not feed.fresh]

    def ailment(self) -> str:
        """Why a restart is needed, if it is."""
        horizon = time.monotonic() - _ABANDONED - self._options.watch_timeout
        if self.watching_since is None or self.watching_since > horizon:
            return self.crashed
        dead = [feed.kind.plural for feed in self.state.feeds if feed.last_attempt < horizon]
        return self.crashed or (f"no longer watching {', '.join(dead)}" if dead else "")
