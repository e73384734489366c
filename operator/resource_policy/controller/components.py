"""The operator's parts, wired together."""

from dataclasses import dataclass

from resource_policy.controller.budgets.accounts import Accounts
from resource_policy.controller.budgets.amounts import BudgetAmounts
from resource_policy.controller.budgets.gate import Gate
from resource_policy.controller.budgets.probe import GateProbe
from resource_policy.controller.budgets.refusals import Refusals
from resource_policy.controller.budgets.registration import Registration
from resource_policy.controller.budgets.reports import BudgetReports
from resource_policy.controller.clock import SYSTEM, Clock
from resource_policy.controller.review.loop import ReviewLoop
from resource_policy.controller.self_checks import SelfChecks
from resource_policy.controller.telemetry.devices import DeviceClasses
from resource_policy.controller.telemetry.kills import Kills
from resource_policy.controller.telemetry.scheduling import Scheduling
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.applied import AppliedPolicies
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.events import Events
from resource_policy.controller.writes.limit_ranges import LimitRangeReconciler
from resource_policy.controller.writes.pod_flags import FlagReconciler
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.controller.writes.quotas import QuotaReconciler
from resource_policy.controller.writes.renewals import Renewals
from resource_policy.controller.writes.statuses import Statuses
from resource_policy.controller.writes.writer import Writer
from resource_policy.core.model.records import Pod
from resource_policy.core.policy.status import NamespaceStatus
from resource_policy.kube.client.requests import Client

# Longer than any back-off or Retry-After, so only a watch whose task has died gets there.
_ABANDONED = 600


Address = tuple[str, int]


@dataclass(frozen=True)
class Options:
    metrics_address: Address
    write_rate: float
    write_concurrency: int
    watch_timeout: int
    event_renewal: int = 2700
    webhook_address: Address | None = None


class Components:
    def __init__(self, client: Client, options: Options, clock: Clock = SYSTEM) -> None:
        self._options = options
        self.crashed = ""
        self.watching_since: float | None = None
        """None while the start waits for the API server, when no watch is due yet."""
        self.state = state = State(patience=options.watch_timeout + 2, clock=clock)
        self.queue = queue = WorkQueue(clock)
        events = Events(state, queue)
        self.contests = contests = ContestedObjects(state, events)
        self.flags = flags = FlagReconciler(state, queue, events, contests)
        self.limit_ranges = LimitRangeReconciler(state, queue, contests)
        self.statuses = Statuses(state, queue, events)
        self.accounts, self.refusals = Accounts(state, clock), Refusals(state, events, clock)
        self.gate = Gate(state, self.accounts, self.refusals, clock)
        self.registration = (
            Registration(client, self.gate, clock) if options.webhook_address else None
        )
        self.probe = GateProbe(client, state, self.gate, self.registration, clock)
        amounts = BudgetAmounts(state, self.accounts, self.probe, clock)
        self.quotas = QuotaReconciler(state, queue, contests, self.limit_ranges.errors, amounts)
        self.budget_reports = budget_reports = BudgetReports(
            state, self.accounts, self.probe, clock
        )
        reviewed: dict[str, NamespaceStatus] = {}
        self.applied = AppliedPolicies(state, queue, contests, reviewed, budget_reports.told)
        owned = (self.limit_ranges, self.quotas, self.applied)
        self.reviewer = ReviewLoop(
            state, reviewed, owned, flags, self.statuses, events, contests, budget_reports
        )
        self.namespaces = self.reviewer.namespaces
        self.reconcilers = (*owned[:2], self.statuses, flags, self.applied, events)
        queue.open_lanes(*self.reconcilers)
        self.writer = Writer(queue, client, options.write_rate, options.write_concurrency)
        self.renewals = Renewals(events, reviewed, self.statuses, options.event_renewal, clock)
        self.self_checks = SelfChecks(client, state)
        self.scheduling = Scheduling(state)
        self.devices = DeviceClasses(client, clock, self.scheduling.on_devices)
        self.kills = Kills(state)
        self._wire_listeners()

    def _wire_listeners(self) -> None:
        """Who hears of a changed record. The state comes first, as the others read it."""
        state, scheduling, kills = self.state, self.scheduling, self.kills
        # A quota waits for its namespace's LimitRange, so it hears of that too.
        namespaces = self.namespaces
        ranges, quotas, accounts = self.limit_ranges, self.quotas, self.accounts
        state.policies.listeners = [state.on_policy]
        state.namespaces.listeners = [
            state.on_namespace,
            ranges.on_change,
            quotas.on_namespace,
            kills.on_namespace,
        ]
        state.limit_ranges.listeners = [
            state.on_limit_range,
            ranges.on_change,
            quotas.on_change,
        ]
        state.quotas.listeners = [state.on_quota, accounts.on_quota, quotas.on_change]
        state.applied.listeners = [self.applied.on_change]
        state.failures.listeners = [namespaces.on_failure]
        state.rule_listeners = [namespaces.forget]
        holds = self.flags.holds
        state.pods.listeners = [
            self._on_pod,
            accounts.on_pod,
            scheduling.on_pod,
            self.devices.on_pod,
            kills.on_pod,
        ]
        state.pods.notable = lambda pod: pod.shows("evicted") is not None
        state.nodes.listeners = [scheduling.on_node]
        for informer in state.workload_informers:
            informer.listeners = [
                state.workloads.on_change,
                namespaces.on_workload,
                holds.on_workload,
                accounts.on_workload,
            ]
        accounts.listeners, accounts.on_unexplained = [quotas.on_room], self.probe.wake
        self.refusals.listeners = [quotas.on_refusal, self.budget_reports.on_refusal]
        self.budget_reports.listeners = [quotas.on_group, accounts.forget, self.refusals.on_group]
        self.probe.members = self.budget_reports.needs.keys()
        state.pods.unmerged = state.quotas.unmerged = accounts.namespaces
        self.probe.listeners = [self._on_gate]

    def _on_gate(self) -> None:
        """It is reached now, or no longer."""
        for group in self.budget_reports.totals:
            self.quotas.on_group(group)
            self.state.backlog.touch_policies([group.policy])

    def _on_pod(self, namespace: str, name: str, old: Pod | None, new: Pod | None) -> None:
        matters = self.namespaces.on_pod(namespace, name, old, new)
        self.flags.holds.on_pod(namespace, name, old, new)
        self.flags.on_change(namespace, name, old, new, matters)

    @property
    def complete(self) -> bool:
        """Whether the counts cover the whole cluster."""
        return self.reviewer.complete and bool(self.scheduling.room)

    @property
    def ready(self) -> bool:
        return self.complete and not self.stale_kinds()

    def stale_kinds(self) -> list[str]:
        return [informer.kind.plural for informer in self.state.informers if not informer.fresh]

    def ailment(self) -> str:
        """Why a restart is needed, if it is."""
        horizon = self.state.clock.steady() - _ABANDONED - self._options.watch_timeout
        if self.watching_since is None or self.watching_since > horizon:
            return self.crashed
        dead = [
            informer.kind.plural
            for informer in self.state.informers
            if informer.last_attempt < horizon
        ]
        return self.crashed or (f"no longer watching {', '.join(dead)}" if dead else "")
