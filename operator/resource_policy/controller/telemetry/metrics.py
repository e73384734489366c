"""The metrics, as a function of the operator's state at the moment of a scrape."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from operator import attrgetter
from typing import Any

from prometheus_client import Metric as Family
from prometheus_client import ProcessCollector, disable_created_metrics, generate_latest
from prometheus_client.core import CollectorRegistry
from prometheus_client.registry import Collector

from resource_policy import __version__
from resource_policy.api import names
from resource_policy.controller.components import Components
from resource_policy.controller.telemetry.catalog import MAX_WORST_WORKLOADS
from resource_policy.controller.telemetry.exposition import Encoder, Series, encoded, family
from resource_policy.controller.telemetry.scheduling import Waiting
from resource_policy.core.budgets.totals import GroupTotals
from resource_policy.core.model.quotas import Group
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.model.troubles import Review, ranked
from resource_policy.core.policy.status import NamespaceStatus, troubles_in
from resource_policy.core.scheduler.fit import needs_verdict

Samples = defaultdict[str, Series]
_NOTABLY_FULL, _MOST_QUOTA_LINES = 0.75, 8
_UNITS = {"cpu": "cpu_cores", "memory": "memory_bytes"}


class Metrics(Collector):
    def __init__(self, parts: Components) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._parts = parts
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)

    def collect(self) -> Iterator[Family]:
        """Call it on the event loop, which it reads. The result may be consumed on any thread."""
        parts, samples = self._parts, Samples(dict)
        self._health(samples)
        # Counts from part of a listing would read as a cluster that has shrunk.
        if not parts.complete:
            return self._families(samples)
        self._capacity(samples)
        self._policies(samples)
        for name, counts in (
            ("oom_kills_total", parts.kills.oom),
            ("evictions_total", parts.kills.evictions),
        ):
            samples[name] = {
                (home, key): n for home, own in counts.items() for key, n in own.items()
            }
        samples["scheduling_rejections_total"] = {
            (r,): n for r, n in parts.scheduling.rejections.items()
        }
        waiting, reviewed = (
            list(parts.scheduling.waiting.values()),
            list(parts.reviewer.reviewed.values()),
        )
        return chain(
            parts.scheduling.waits.collect(),
            _pending(waiting),
            _namespaces(reviewed),
            _full_quotas(
                [
                    (home, q)
                    for home, own in parts.state.quotas.records.items()
                    for q in own.values()
                ]
            ),
            _budgets(list(parts.budget_reports.totals.values()), dict(parts.refusals.counts)),
            self._families(samples),
        )

    def render(self, encoder: Encoder = generate_latest) -> Iterator[bytes]:
        """One family at a time, all from the moment of the call."""
        return encoded(self.collect(), encoder)

    def _families(self, samples: Samples) -> Iterator[Family]:
        for name in sorted(samples):
            yield family(name, samples.pop(name))
        yield from self._process.collect()

    def _health(self, samples: Samples) -> None:
        parts = self._parts
        samples["build_info"][(__version__,)] = 1
        samples["ready"][()] = int(parts.ready)
        samples["queue_depth"][()] = len(parts.queue)
        samples["drift_repairs_total"][()] = parts.limit_ranges.repairs + parts.quotas.repairs
        contested = parts.contests.by_kind()
        for written in ("LimitRange", "ResourceQuota", names.APPLIED_KIND, "Pod"):
            samples["contested_objects"][(written,)] = contested[written]
        if parts.self_checks.guarded is not None:
            samples["guarded"][()] = int(parts.self_checks.guarded)
        if parts.budget_reports.needs:
            samples["budget_gate_up"][()] = int(bool(parts.probe.up) and parts.gate.can_judge)
        for informer in parts.state.informers:
            kind = (informer.kind.plural,)
            samples["watch_stale"][kind] = int(not informer.fresh)
            samples["watch_last_contact_timestamp_seconds"][kind] = informer.last_contact
            samples["watch_events_total"][kind] = informer.events
            samples["watch_listings_total"][kind] = informer.listings
            samples["watch_errors_total"][kind] = informer.failures
            samples["decode_errors_total"][kind] = informer.undecodable
        for reconciler in parts.reconcilers:
            kind = (reconciler.name,)
            samples["writes_total"][kind] = parts.writer.writes[reconciler.name]
            samples["write_errors_total"][kind] = parts.writer.errors[reconciler.name]

    def _capacity(self, samples: Samples) -> None:
        for resource, room in self._parts.scheduling.room.items():
            unit = _UNITS[resource]
            samples[f"cluster_allocatable_{unit}"][()] = room.allocatable / 1000
            samples[f"cluster_requested_{unit}"][()] = room.requested / 1000
            samples[f"largest_free_{unit}"][()] = room.largest_free / 1000

    def _policies(self, samples: Samples) -> None:
        for name, (_, status) in self._parts.statuses.latest.items():
            holding = {c.type for c in status.conditions if c.status == "True"}
            samples["policy_ready"][(name,)] = int("Ready" in holding)
            samples["policy_stalled"][(name,)] = int("Stalled" in holding)
            samples["policy_conflicts"][(name,)] = status.conflict_count or 0
            samples["policy_warnings"][(name,)] = len(status.warnings)


def _pending(waiting: list[Waiting]) -> Iterator[Family]:
    samples: Samples = defaultdict(dict)

    def add(name: str, labels: tuple[str, ...], amount: int = 1) -> None:
        series = samples[name]
        series[labels] = series.get(labels, 0) + amount

    oldest = samples["pending_oldest_timestamp_seconds"]
    for entry in waiting:
        namespace, rejection = entry.namespace, entry.pod.rejection
        if rejection is None:
            continue
        if entry.fit and needs_verdict(entry.pod):
            add("pending_pods_by_fit", (namespace, entry.fit))
        short = bool(rejection.short_of or rejection.claims)
        add("unschedulable_pods", (namespace, "insufficient" if short else "other"))
        for resource in entry.short_of:
            key = (namespace, resource)
            add("pending_pods", key)
            oldest[key] = min(rejection.since, oldest.get(key, rejection.since))
        for resource, unit in _UNITS.items() if short else ():
            add(f"pending_{unit}", (namespace,), entry.needs.get(resource, 0))
    for name in ("pending_cpu_cores", "pending_memory_bytes"):
        samples[name] = {labels: milli / 1000 for labels, milli in samples[name].items()}
    for name in sorted(samples):
        yield family(name, samples.pop(name))


def _budgets(
    totals: list[GroupTotals], refusals: Mapping[Group, Mapping[str, int]]
) -> Iterator[Family]:
    values: dict[str, Callable[[GroupTotals, str], float]] = {
        "budget_hard": lambda totals, key: totals.limits.total[key] / 1000,
        "budget_used": lambda totals, key: totals.whole.used.get(key, 0) / 1000,
        "budget_refusals_total": lambda totals, key: refusals.get(totals.group, {}).get(key, 0),
    }
    for name, value in values.items():
        yield family(
            name,
            (
                ((totals.group.policy, totals.group.name, key), value(totals, key))
                for totals in totals
                for key in totals.limits.total
            ),
        )


def _full_quotas(quotas: list[tuple[str, ResourceQuota]]) -> Iterator[Family]:
    """A budget has its own metrics, and a namespace's part of one says nothing."""
    lines: dict[str, list[tuple[float, str, str]]] = {}
    for home, quota in ((home, found.quota) for home, found in quotas if not found.gated):
        for key, hard in quota.terms.hard.items():
            if hard and (ratio := quota.used.get(key, 0) / hard) >= _NOTABLY_FULL:
                lines.setdefault(home, []).append((ratio, quota.name, key))
    yield family(
        "quota_used_ratio",
        (
            ((home, *key), ratio)
            for home, own in lines.items()
            for ratio, *key in heapq.nlargest(_MOST_QUOTA_LINES, own)
        ),
    )


def _namespaces(reviewed: list[NamespaceStatus]) -> Iterator[Family]:
    tables: dict[str, Callable[[Review], Mapping[Any, int]]] = {
        "pods": attrgetter("classes"),
        "qos_violations": attrgetter("violations"),
        "rule_violations": attrgetter("rule_violations"),
        "exempt_pods": attrgetter("exempt"),
        "stuck_resizes": attrgetter("stuck_resizes"),
    }
    for name, table in tables.items():
        entries = ((s.namespace, *entry) for s in reviewed for entry in table(s.review).items())
        yield family(
            name,
            (
                ((n, *key) if isinstance(key, tuple) else (n, key), count)
                for n, key, count in entries
            ),
        )
    for state in ("at_risk", "blocked", "quota_at_risk", "quota_blocked"):
        counts = (((s.namespace,), count) for s in reviewed if (count := getattr(s.review, state)))
        yield family(f"{state}_workloads", counts)
    yield family(
        "down_workloads", (((s.namespace,), n) for s in reviewed if (n := s.review.down_count))
    )
    for name, unit in _UNITS.items():
        amounts = (((s.namespace,), n / 1000) for s in reviewed if (n := getattr(s.review, name)))
        yield family(f"requested_{unit}", amounts)
    expiries = sorted(
        ((when, p) for s in reviewed for p, when in s.review.expiries.items()), reverse=True
    )
    yield family(
        "exemption_expiry_timestamp_seconds", {(p,): when.timestamp() for when, p in expiries}
    )
    worst = ranked(troubles_in(reviewed), MAX_WORST_WORKLOADS)
    yield family(
        "worst_workloads", {(n, t.ref.kind, t.ref.name, t.state): t.pods for n, t in worst}
    )
