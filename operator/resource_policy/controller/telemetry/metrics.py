"""The metrics, as a function of the operator's state at the moment of a scrape."""

from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import Metric as Family
from prometheus_client import ProcessCollector, disable_created_metrics, generate_latest
from prometheus_client.core import CollectorRegistry
from prometheus_client.registry import Collector

from resource_policy import __version__
from resource_policy.controller.components import Components
from resource_policy.controller.telemetry.exposition import Encoder, Series, encoded, family
from resource_policy.core.nodes.fit import needs_verdict

Samples = defaultdict[str, Series]
_UNITS = {"cpu": "cpu_cores", "memory": "memory_bytes"}


class Metrics(Collector):
    def __init__(self, parts: Components) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._parts = parts
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)

    def collect(self) -> Iterator[Family]:
        """Call it on the event loop, which it reads. The result may be consumed on any thread."""
        return self._families(self._samples(), self._parts.complete)

    def render(self, encoder: Encoder = generate_latest) -> Iterator[bytes]:
        """One family at a time, all from the moment of the call."""
        return encoded(self.collect(), encoder)

    def _families(self, samples: Samples, complete: bool) -> Iterator[Family]:
        if complete:
            yield from self._parts.scheduling.waits.collect()
        for name in sorted(samples):
            yield family(name, samples.pop(name))
        yield from self._process.collect()

    def _samples(self) -> Samples:
        samples: Samples = defaultdict(dict)
        self._health(samples)
        # Counts from part of a listing would read as a cluster that has shrunk.
        if self._parts.complete:
            self._pending(samples)
            self._capacity(samples)
            self._namespaces(samples)
            self._policies(samples)
        return samples

    def _health(self, samples: Samples) -> None:
        parts = self._parts
        samples["build_info"][(__version__,)] = 1
        samples["ready"][()] = int(parts.ready)
        samples["queue_depth"][()] = len(parts.queue)
        samples["drift_repairs_total"][()] = parts.limit_ranges.repairs
        for feed in parts.state.feeds:
            kind = (feed.kind.plural,)
            samples["watch_stale"][kind] = int(not feed.fresh)
            samples["watch_last_contact_timestamp_seconds"][kind] = feed.last_contact
            samples["watch_events_total"][kind] = feed.events
            samples["watch_listings_total"][kind] = feed.listings
            samples["watch_errors_total"][kind] = feed.failures
            samples["decode_errors_total"][kind] = feed.undecodable
        for reconciler in parts.reconcilers:
            kind = (reconciler.name,)
            samples["writes_total"][kind] = parts.writer.writes[reconciler.name]
            samples["write_errors_total"][kind] = parts.writer.errors[reconciler.name]

    def _pending(self, samples: Samples) -> None:
        def add(name: str, labels: tuple[str, ...], amount: int = 1) -> None:
            series = samples[name]
            series[labels] = series.get(labels, 0) + amount

        scheduling, oldest = self._parts.scheduling, samples["pending_oldest_timestamp_seconds"]
        for entry in scheduling.waiting.values():
            namespace, rejection = entry.namespace, entry.pod.rejection
            if rejection is None:
                continue
            if not rejection.insufficient:
                add("unschedulable_pods", (namespace, "other"))
                continue
            add("unschedulable_pods", (namespace, "insufficient"))
            for resource in rejection.insufficient:
                key = (namespace, resource)
                add("pending_pods", key)
                oldest[key] = min(rejection.since, oldest.get(key, rejection.since))
            add("pending_cpu_cores", (namespace,), entry.needs.get("cpu", 0))
            add("pending_memory_bytes", (namespace,), entry.needs.get("memory", 0))
            if entry.fit and needs_verdict(entry.pod):
                add("pending_pods_by_fit", (namespace, entry.fit))
        for name in ("pending_cpu_cores", "pending_memory_bytes"):
            samples[name] = {labels: milli / 1000 for labels, milli in samples[name].items()}
        for resource, count in scheduling.rejections.items():
            samples["scheduling_rejections_total"][(resource,)] = count

    def _capacity(self, samples: Samples) -> None:
        for resource, room in self._parts.scheduling.room.items():
            unit = _UNITS[resource]
            samples[f"cluster_allocatable_{unit}"][()] = room.allocatable / 1000
            samples[f"cluster_requested_{unit}"][()] = room.requested / 1000
            samples[f"largest_free_{unit}"][()] = room.largest_free / 1000

    def _namespaces(self, samples: Samples) -> None:
        pods, violations = samples["pods"], samples["qos_violations"]
        for namespace, standing in self._parts.reviewer.standings.items():
            review = standing.review
            for found, count in review.classes.items():
                pods[namespace, found] = count
            for (policy, found), count in review.violations.items():
                violations[namespace, policy, found] = count
            for policy, count in review.exempt.items():
                samples["exempt_pods"][namespace, policy] = count
            if review.at_risk:
                samples["at_risk_workloads"][(namespace,)] = review.at_risk
            if review.blocked:
                samples["blocked_workloads"][(namespace,)] = review.blocked
        samples["oom_kills_total"].update(self._parts.oom_kills.counts)

    def _policies(self, samples: Samples) -> None:
        for name, (_, status) in self._parts.statuses.latest.items():
            holding = {c.type for c in status.conditions if c.status == "True"}
            samples["policy_ready"][(name,)] = int("Ready" in holding)
            samples["policy_stalled"][(name,)] = int("Stalled" in holding)
            samples["policy_conflicts"][(name,)] = status.conflict_count or 0
            samples["policy_warnings"][(name,)] = len(status.warnings)
