"""The operator's parts, wired together."""

import time
from dataclasses import dataclass

from resource_policy.controller.events import Events
from resource_policy.controller.limit_ranges import LimitRanges
from resource_policy.controller.oom_kills import OomKills
from resource_policy.controller.pod_flags import PodFlags
from resource_policy.controller.queue import WorkQueue
from resource_policy.controller.reviewer import Reviewer
from resource_policy.controller.scheduling import Scheduling
from resource_policy.controller.state import State
from resource_policy.controller.statuses import Statuses
from resource_policy.controller.writer import Writer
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


class Components:
    def __init__(self, client: Client, options: Options) -> None:
        self._options = options
        self.crashed = ""
        self.state = state = State(patience=options.watch_timeout + 2)
        self.queue = queue = WorkQueue()
        events = Events(state, queue)
        flags = PodFlags(state, queue, events)
        self.limit_ranges = LimitRanges(state, queue)
        self.statuses = Statuses(state, queue, events)
        self.reconcilers = (self.limit_ranges, self.statuses, flags, events)
        queue.open_lanes(*self.reconcilers)
        self.writer = Writer(queue, client, options.write_rate, options.write_concurrency)
        self.reviewer = Reviewer(state, self.limit_ranges, flags, self.statuses, events)
        self.scheduling = Scheduling(state)
        self.oom_kills = OomKills(state)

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
        dead = [feed.kind.plural for feed in self.state.feeds if feed.last_attempt < horizon]
        return self.crashed or (f"no longer watching {', '.join(dead)}" if dead else "")
