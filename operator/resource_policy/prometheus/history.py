"""The few queries that give the usage of all of one namespace's containers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import product

from resource_policy.core.model.findings import Finding, not_checked, plural, some_names
from resource_policy.core.sizing.owners import Named, PodOwners, Variant
from resource_policy.core.sizing.usage import DAY, HOUR, RATE_WINDOW, History, Kill, Points, Usage
from resource_policy.prometheus.client import Client, Labels, PrometheusError, TooLargeError

CPU, MEMORY = "container_cpu_usage_seconds_total", "container_memory_working_set_bytes"
_PERIODS = {
    False: "container_cpu_cfs_periods_total",
    True: "container_cpu_cfs_throttled_periods_total",
}
_CONTAINERS = ('container!=""', 'container!="POD"', 'pod!=""')
_ROLES = ("kube_pod_container", "kube_pod_init_container")
"""Sidecars are among the second."""
_REASONS = ("status_last_terminated_reason", "status_terminated_reason")
"""A container that isn't restarted, as a Job's, has only the second."""
_OWNED = {"Pod": "pod", "ReplicaSet": "replicaset", "Job": "job_name"}
_CLUSTER_LABELS = ("cluster", "cluster_name", "cluster_id", "k8s_cluster", "k8s_cluster_name")
_POINTS_AT_ONCE = 400_000
Kills = Mapping[tuple[str, str], tuple[int, float]]
"""By pod and container, the limit and the time of the last OOM kill that its status shows."""


class UsageReader:
    def __init__(self, client: Client, now: float, history: int) -> None:
        self._client, self._end, self._start = client, int(now), int(now) - history
        self._clusters: dict[str, set[str]] = {label: set() for label in _CLUSTER_LABELS}
        self._found: set[str] = set()
        self._orphans: list[str] = []
        self._strange: list[str] = []
        with suppress(TooLargeError):
            query = f"count by ({','.join(_CLUSTER_LABELS)}) ({client.selector(MEMORY)})"
            self._note_clusters(*client.labels(query))

    def read(
        self, namespace: str, pod_owners: PodOwners, kills: Kills
    ) -> dict[Variant, dict[str, Usage]]:
        found: dict[Variant, dict[str, History]] = {v: {} for v in pod_owners.variants}
        if not found:
            return {}
        width = sum(max(1, v.running) * len(v.pod.resources.containers) for v in found)
        queries = _Queries(self._client, namespace, self._start, self._end, width)
        owners, seen = dict(queries.owners()), set()

        def history(pod: str, container: str) -> History:
            """That of a pod that belongs to nothing is thrown away."""
            variant = pod_owners.of(pod, owners)
            own = found[variant] if variant else {}
            return own.get(container) or own.setdefault(container, History(self._end))

        for labels, points in queries.memory():
            self._found.add(MEMORY)
            self._note_clusters(labels)
            seen.add(labels.get("pod", ""))
            history(*_who(labels)).add_memory(points)
        for labels, points in queries.rates():
            self._found.add(CPU)
            history(*_who(labels)).add_rates(points)
        for throttled in _PERIODS if seen else ():
            for labels, points in queries.periods(throttled):
                history(*_who(labels)).add_periods(points, throttled)
        shown = {who: Kill(limit, 0 < time < self._start) for who, (limit, time) in kills.items()}
        for who, kill in (*queries.kills(), *shown.items()):
            history(*who).kills.add(kill)
        if not owners:
            self._orphans += (
                f"{namespace}/{p}" for p in sorted(seen) if not pod_owners.of(p, owners)
            )
        live = {name for variant in found for name in variant.names}
        if seen and live and seen.isdisjoint(live):
            self._strange.append(namespace)
        return {v: {name: h.usage() for name, h in own.items()} for v, own in found.items()}

    def conclude(self) -> list[Finding]:
        """Raises if the server lacks what is needed, and else gives what is in doubt."""
        for metric in (metric for metric in (MEMORY, CPU) if metric not in self._found):
            with suppress(TooLargeError):
                self._explain_absence(metric)
        notes = []
        if self._orphans:
            headline = f"{plural(len(self._orphans), 'past pod')} could not be tied to a workload"
            detail = (
                f"{some_names(self._orphans)}; no workload's name fits, and there are no owners"
                " from kube-state-metrics, so that usage is left out"
            )
            notes.append(not_checked("past-pods", headline, detail))
        if self._strange:
            headline = f"no pod that exists in {some_names(self._strange)} has any usage"
            detail = "only other pods have; check that this Prometheus is of this cluster"
            notes.append(not_checked("prometheus", headline, detail))
        return notes

    def _explain_absence(self, metric: str) -> None:
        client = self._client

        def exists(selector: str) -> bool:
            return bool(client.labels(f"count(count_over_time({selector}[15m]))"))

        if exists(client.selector(metric, *_CONTAINERS, 'namespace!=""')):
            return
        if exists(matched := client.selector(metric)):
            raise PrometheusError(
                f"{client.name} has {metric}, but not for containers; it needs the labels"
                " namespace, pod and container, so check the scrape's relabelling and the runtime"
            )
        if matched != f"{metric}{{}}" and exists(metric):
            raise PrometheusError(f"{client.name} has no series {matched}; check --match")
        raise PrometheusError(
            f"{client.name} has no series {metric}; use one that scrapes the kubelets'"
            " /metrics/cadvisor, and give any tenant's header"
        )

    def _note_clusters(self, *series: Labels) -> None:
        for label, values in self._clusters.items():
            values.update(labels.get(label, "") for labels in series)
            if len(values) > 1:
                listed = some_names([f"{label}={value}" for value in sorted(values)], 5)
                raise PrometheusError(
                    f"{self._client.name} holds several clusters ({listed}); pick this one with"
                    f" --match {label}=VALUE"
                )


class _Queries:
    """A container can be scraped twice, so each takes the `max` of its series and never a sum."""

    def __init__(self, client: Client, namespace: str, start: int, end: int, width: int) -> None:
        """`width` is about how many containers run at a time."""
        self._client, self._namespace, self._start, self._end = client, namespace, start, end
        self._points, self._day = max(12, _POINTS_AT_ONCE // width), min(DAY, end - start)

    def rates(self) -> Iterator[tuple[Labels, Points]]:
        return self._over(self._each("rate", CPU, RATE_WINDOW), RATE_WINDOW)

    def memory(self) -> Iterator[tuple[Labels, Points]]:
        """Of the raw samples, as a subquery would skip some."""
        return self._over(lambda n: self._each("max_over_time", MEMORY, n, *_CLUSTER_LABELS), HOUR)

    def periods(self, throttled: bool) -> Iterator[tuple[Labels, Points]]:
        return self._over(lambda n: self._each("increase", _PERIODS[throttled], n), self._day)

    def owners(self) -> Iterator[tuple[Named, Named]]:
        def query(window: int) -> str:
            return " or ".join(
                f"max by ({label},owner_kind,owner_name) (max_over_time({series}[{window}s]))"
                for kind, label in _OWNED.items()
                for series in [
                    self._of(f"kube_{kind.lower()}_owner", 'owner_is_controller!="false"')
                ]
            )

        for labels, _ in self._over(query, self._day):
            owner = labels.get("owner_kind", ""), labels.get("owner_name", "")
            yield from (((kind, labels[n]), owner) for kind, n in _OWNED.items() if n in labels)

    def kills(self) -> Iterator[tuple[tuple[str, str], Kill]]:
        """It looks an hour further back, to tell a kill that was before the history."""

        def either(extreme: str, window: int, ends: Iterable[str], matcher: str) -> str:
            # A StatefulSet's pods use their names again, with other limits.
            return " or ".join(
                f"{extreme} by (pod,container,uid) ({extreme}_over_time({series}[{window}s])) > 0"
                for role, end in product(_ROLES, ends)
                for series in [self._of(f"{role}_{end}", matcher)]
            )

        def query(window: int) -> str:
            # Azure's store can hold values in lower case.
            killed = either("max", window, _REASONS, 'reason=~"OOMKilled|oomkilled"')
            limits = either("min", window, ["resource_limits"], 'resource="memory"')
            return f"(({limits}) and ({killed})) or ({killed}) * 0"

        last: dict[tuple[str, ...], float] = {}
        for labels, points in self._over(query, HOUR, HOUR):
            key = *_who(labels), labels.get("uid", "")
            for time, limit in points:
                # The reason stays set, so a kill is where it appears.
                if time - last.get(key, 0) > HOUR:
                    yield _who(labels), Kill(round(limit) * 1000, time <= self._start)
                last[key] = time

    def _each(self, function: str, metric: str, window: int, *more: str) -> str:
        by, series = ",".join(("pod", "container", *more)), self._of(metric, *_CONTAINERS)
        return f"max by ({by}) ({function}({series}[{window}s]))"

    def _of(self, metric: str, *matchers: str) -> str:
        return self._client.selector(metric, *matchers, namespace=self._namespace)

    def _over(
        self, query: Callable[[int], str] | str, step: int, earlier: int = 0
    ) -> Iterator[tuple[Labels, Points]]:
        return self._client.over(query, self._start - earlier, self._end, step, self._points)


def _who(labels: Labels) -> tuple[str, str]:
    return labels.get("pod", ""), labels.get("container", "")
