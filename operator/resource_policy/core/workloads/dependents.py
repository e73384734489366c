"""What depends on a request or a limit: heaps, volumes, autoscalers and the downward API."""

import math
from collections.abc import Iterator, Sequence

from msgspec import Struct

from resource_policy.api.quantity import format_quantity
from resource_policy.core.kubelet.empty_dirs import volumes_above_limits
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import NO_DETAIL, Detail, Heap
from resource_policy.core.model.findings import Finding, of_first_containers, value_path
from resource_policy.core.model.quotas import Autoscaler, Goal
from resource_policy.core.model.resources import Container, PodResources

Moved = tuple[str, str]
"""The part whose change moves something, and what that does."""


class Dependents(Struct, frozen=True):
    """Those of one workload. Each shape that it is given is a pod as it would be stored."""

    detail: Detail = NO_DETAIL
    autoscalers: Sequence[Autoscaler] = ()

    def findings(self, pod: PodResources, own: PodResources) -> tuple[Finding, ...]:
        """`own` is without the defaults."""
        volumes = volumes_above_limits(self.detail.empty_dirs, pod, own)
        found = (*self._heap_findings(pod), *volumes, *self._request_findings(pod))
        return tuple(of_first_containers(found))

    def moved(self, before: PodResources, after: PodResources) -> Iterator[Moved]:
        yield from self._moved_targets(before, after)
        yield from self._moved_readings(before, after)
        for heap in self.detail.heaps:
            if (part := _too_small(heap, after)) and not _too_small(heap, before):
                yield part.name, f"its heap flag {heap.flag} then doesn't fit below the limit"
        yield from self._squeezed(before, after)

    def _squeezed(self, before: PodResources, after: PodResources) -> Iterator[Moved]:
        """What a lower or a first memory limit leaves too little room for."""
        for name in dict.fromkeys(use.container for use in self.detail.memory_uses):
            old, new = (
                _value(pod, name, "limits", "memory") or math.inf for pod in (before, after)
            )
            uses = [use for use in self.detail.memory_uses if use.container == name]
            heap = max((h.amount for h in self.detail.heaps if h.container == name), default=0)
            if new < old and (sized := [use.what for use in uses if use.amount is None]):
                yield name, f"its memory limit decides the size of {' and '.join(sized)}"
            elif new <= heap + sum(use.amount or 0 for use in uses) < old:
                held = [use.what for use in uses] + (["its heap"] if heap else [])
                yield name, f"the limit then has no room for {' and '.join(held)}"

    def _heap_findings(self, pod: PodResources) -> Iterator[Finding]:
        for heap in self.detail.heaps:
            if part := _too_small(heap, pod):
                limit = format_quantity("memory", part.limits["memory"])
                whose = "its pod" if part.role == "pod" else "it"
                detail = (
                    f'container "{heap.container}": {heap.flag} is not below the memory limit of'
                    f" {limit} that {whose} gets; lower the flag, or set a limit that leaves room"
                    " above it for memory outside the heap"
                )
                yield Finding.of(
                    Check.HEAP_ABOVE_LIMIT,
                    "can be OOM-killed before its heap is full",
                    detail,
                    heap.container,
                    path=value_path("limit", "memory"),
                    resource="memory",
                )

    def _request_findings(self, pod: PodResources) -> Iterator[Finding]:
        for autoscaler in self.autoscalers:
            for goal in (goal for goal in autoscaler.goals if not _base(goal, pod)):
                parts, name = _counted(goal, pod), goal.resource
                for part in [part for part in parts if name not in part.requests] or parts:
                    detail = (
                        f"{part.title}: no {name} request, so no {name} utilisation can be"
                        " computed; set one, or give the autoscaler a ContainerResource metric"
                        " for a container that has one"
                    )
                    yield Finding.of(
                        Check.AUTOSCALER_NEEDS_REQUEST,
                        f"can't be scaled by {autoscaler.title}",
                        detail,
                        part.name or None,
                        path=value_path("request", name),
                        resource=name,
                    )

    def _moved_targets(self, before: PodResources, after: PodResources) -> Iterator[Moved]:
        for autoscaler in self.autoscalers:
            for goal in autoscaler.goals:
                name, old, new = goal.resource, _base(goal, before), _base(goal, after)
                if not old or new in (0, old):
                    continue
                was, now = (format_quantity(name, _share(goal, base)) for base in (old, new))
                words = (
                    f"{autoscaler.title} aims at {goal.percent}% of the {name} request, and would"
                    f" then scale at {now} and not at {was}; a target of"
                    f" {max(1, round(goal.percent * old / new))}% keeps that point"
                    if goal.percent
                    else f"{autoscaler.title} aims at a share of the {name} request"
                )
                for part in _counted(goal, after):
                    if part.requests.get(name) != _value(before, part.name, "requests", name):
                        yield part.name, words

    def _moved_readings(self, before: PodResources, after: PodResources) -> Iterator[Moved]:
        for ref in self.detail.field_refs:
            old, new = (
                _value(pod, ref.container, ref.side, ref.resource) for pod in (before, after)
            )
            if old != new:
                unset = "all that its node has" if ref.side == "limits" else "0"
                was, now = (format_quantity(ref.resource, n) if n else unset for n in (old, new))
                field = f"{ref.side}.{ref.resource}"
                yield ref.container, f"{ref.reader} reads {field}, and would get {now}, not {was}"


NO_DEPENDENTS = Dependents()


def _too_small(heap: Heap, pod: PodResources) -> Container | None:
    """The part whose memory limit the heap would reach."""
    parts = (part for part in pod.parts if part.name in (heap.container, ""))
    return next((part for part in parts if 0 < part.limits.get("memory", 0) <= heap.amount), None)


def _counted(goal: Goal, pod: PodResources) -> list[Container]:
    """The parts whose requests the autoscaler adds up."""
    if pod.pod_level and not goal.container and goal.resource in pod.pod_level.requests:
        return [pod.pod_level]
    lasting = (c for c in pod.containers if c.role != "init container")
    return [container for container in lasting if goal.container in ("", container.name)]


def _base(goal: Goal, pod: PodResources) -> int:
    """What the usage is divided by, or 0 if that can't be done."""
    amounts = [part.requests.get(goal.resource) for part in _counted(goal, pod)]
    return 0 if None in amounts else sum(filter(None, amounts))


def _share(goal: Goal, base: int) -> int:
    """In whole millicores or mebibytes."""
    unit = 1 if goal.resource == "cpu" else 2**20 * 1000
    return round(base * goal.percent / 100 / unit) * unit


def _value(pod: PodResources, name: str, side: str, resource: str) -> int | None:
    found = (getattr(part, side).get(resource) for part in pod.parts if part.name == name)
    return next(found, None)
