"""Reading from a status why a pod doesn't run, or a controller lacks pods.

A tenant can write any text there, so each string is cut. A healthy pod costs a few searches in
raw bytes, and no parsing.
"""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Raw, ValidationError, convert, json

from resource_policy.api.quantity import Amounts, format_quantity, parse_amounts
from resource_policy.core.model.findings import plural, some_names
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.symptoms import Symptom, SymptomKind
from resource_policy.kube.decode import lengths, wire
from resource_policy.kube.decode.lengths import cut_name, cut_text

_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_STARTING = ("", "ContainerCreating", "PodInitializing")
_FIRST_REPORT = 30
"""Seconds after a pod's start in which the kubelet first says that it isn't ready."""
_MOST_CLAIMS = 8
_LATEST = 2.0**33


class _Named(wire.Wire):
    name: str = ""
    resource_claim_name: str | None = None


conditions_of = json.Decoder(list[wire.Condition] | None).decode
sizes_of = json.Decoder(list[wire.ContainerSize] | None).decode
_statuses = json.Decoder(list[wire.ContainerStatus] | None).decode
_named = json.Decoder(list[_Named] | None).decode
_labels = json.Decoder(dict[str, str] | None).decode
_managers = json.Decoder(list[wire.Manager] | None).decode


def seconds(time: str | None) -> float:
    """0 for none, and for one that no calendar has."""
    try:
        return bounded_seconds(convert(time, datetime)) if time else 0.0
    except ValidationError:
        return 0.0


def bounded_seconds(time: datetime) -> float:
    return min(max(time.timestamp(), 0), _LATEST)


def symptom(kind: SymptomKind, reason: str, words: str, since: float = 0) -> Symptom:
    reason, words = cut_text(reason, lengths.KIND), cut_text(words.strip(), lengths.SYMPTOM)
    return Symptom(kind=kind, reason=reason, words=words, since=since)


def of_failed_pod(pod: wire.Pod) -> tuple[Symptom, ...]:
    """Only one that something ended has a reason, and not one whose own program failed."""
    status = pod.status
    if status.phase != "Failed" or not status.reason:
        return ()
    ends = (c.state.terminated.finished_at for c in _containers(status) if c.state.terminated)
    changes = (c.last_transition_time for c in conditions_of(status.conditions) or ())
    since = max(map(seconds, (pod.metadata.creation_timestamp, *ends, *changes)))
    kind: SymptomKind = "evicted" if status.reason == "Evicted" else "failed"
    return (symptom(kind, status.reason, status.message, since),)


def of_live_pod(pod: wire.Pod, resources: PodResources) -> tuple[Symptom, ...]:
    """For one that the scheduler hasn't rejected."""
    status, raw = pod.status, bytes(pod.status.conditions)
    may_wait = status.resize or b"PodResizePending" in raw
    may_be_unready = b'"False"' in raw or b'"waiting"' in bytes(status.container_statuses)
    if status.phase in ("Running", "") and not (may_wait or may_be_unready):
        return ()
    waiting = resize_of(status)
    found = _not_running(pod), _stuck_resize(waiting, status, resources) if waiting else None
    return tuple(filter(None, found))


def of_terminating_pod(pod: wire.Pod, deleted: float) -> tuple[Symptom, ...]:
    """Any pod turns unready as it ends. One on a lost node did so long before it was deleted."""
    found = _not_running(pod) if pod.status.phase == "Running" else None
    return (found,) if found and 0 < found.since < deleted - _FIRST_REPORT else ()


def resize_of(status: wire.PodStatus) -> wire.Condition | None:
    """Why a resize is still waiting: Infeasible or Deferred."""
    if b"PodResizePending" in bytes(status.conditions):
        true = (c for c in conditions_of(status.conditions) or () if c.status == "True")
        return next((c for c in true if c.type == "PodResizePending"), None)
    waits = status.resize in ("Infeasible", "Deferred")
    return wire.Condition(reason=status.resize) if waits else None


def claims_of(pod: wire.Pod) -> tuple[str, ...]:
    """The names of its ResourceClaims."""
    lists = pod.spec.resource_claims, pod.status.resource_claim_statuses
    names = (one.resource_claim_name for raw in lists for one in _named(raw) or ())
    return tuple(cut_name(name) for name in names if name)[:_MOST_CLAIMS]


def of_controller(found: wire.Controller, short: bool, recreates: bool) -> Symptom | None:
    metadata, spec, status = found.metadata, found.spec, found.status
    if spec.suspend and (queue := _queue(metadata.labels)):
        return symptom("queued", "Suspended", f"{queue} has not admitted it; see its Workload")
    if not (short and metadata.creation_timestamp):  # One from a file has no status to go by.
        return None
    if status.failed > 1 and not status.active:
        words = f"{plural(status.failed, 'pod')} of it failed, and it has yet to try again"
        return symptom("stopped", "BackOff", words)
    managers = _managers(metadata.managed_fields) or ()
    unseen = status.observed_generation < metadata.generation
    # A change through `scale` leaves no time, until the controller answers it in the status.
    if unseen and any(manager.subresource == "scale" for manager in managers):
        return None
    moved = max(map(seconds, (metadata.creation_timestamp, *(m.time for m in managers))))
    pause = (
        spec.template.spec.termination_grace_period_seconds if recreates else spec.min_ready_seconds
    )
    words = (
        "with Recreate, its old pods must go first; see whether one is stuck Terminating"
        if recreates
        else ""
    )
    words = "it is paused, so resume it" if spec.paused else words
    return Symptom(
        kind="starting",
        words=words,
        since=moved + (int(text) if (text := bytes(pause)).isdigit() else 0),
    )


def _queue(labels: Raw) -> str:
    name = (_labels(labels) or {}).get(_QUEUE_LABEL)
    return f'the queue "{name}"' if name else ""


def _containers(status: wire.PodStatus) -> Iterator[wire.ContainerStatus]:
    for raw in (status.init_container_statuses, status.container_statuses):
        yield from _statuses(raw) or ()


def _not_running(pod: wire.Pod) -> Symptom | None:
    if gates := [f'"{gate.name}"' for gate in _named(pod.spec.scheduling_gates) or ()]:
        queue = _queue(pod.metadata.labels)
        words = f"it has the scheduling gate {some_names(gates)}{queue and f', for {queue}'}"
        return symptom("queued", "SchedulingGated", words)
    status, containers = pod.status, list(_containers(pod.status))
    ended = [c for c in _statuses(status.container_statuses) or () if c.state.terminated]
    # In a pod that runs once, a container may end before the others.
    once = bytes(pod.spec.restart_policy) in (b'"Never"', b'"OnFailure"')
    conditions = {c.type: c for c in conditions_of(status.conditions) or ()}
    ready, scheduled = (conditions.get(key, wire.Condition()) for key in ("Ready", "PodScheduled"))
    started, turned = seconds(json.decode(status.start_time)), seconds(ready.last_transition_time)
    for c in containers:
        if (waiting := c.state.waiting) and waiting.reason not in _STARTING:
            words = f'container "{c.name}": {_last_end(c) or waiting.message or "it waits"}'
            return symptom("stopped", waiting.reason, words)
        if (
            (end := c.state.terminated)
            and not c.ready
            and (end.exit_code or (c in ended and not once))
        ):
            words = f'container "{c.name}" ended with exit code {end.exit_code}'
            return symptom("stopped", end.reason or "Error", words)
    if status.phase == "Running":
        if ready.status != "False" or ended:
            return None
        ends = (
            f'container "{c.name}": {_last_end(c)}'
            for c in containers
            if _last_end(c) and not c.ready
        )
        words = next(ends, ready.message or "it is not ready, which a lost node also causes")
        # The node controller turns only the one condition when it loses a node.
        lost = (
            conditions.get("ContainersReady", ready).status == "True"
            and "Gates" not in ready.reason
        )
        was_ready = lost or (bool(started) and turned > started + _FIRST_REPORT)
        since = turned or started or seconds(pod.metadata.creation_timestamp)
        return symptom(
            "stopped" if was_ready else "starting", ready.reason or "NotReady", words, since
        )
    since = min(filter(None, (started, turned)), default=0) or seconds(
        scheduled.last_transition_time or pod.metadata.creation_timestamp
    )
    waits = (c.state.waiting.reason for c in containers if c.state.waiting)
    reason = next(filter(None, (status.reason, *waits, scheduled.reason, status.phase)), "Pending")
    usual = (
        "it has not started; its Events may say why"
        if pod.spec.node_name
        else "no scheduler has placed it"
    )
    return symptom("starting", reason, status.message or scheduled.message or usual, since)


def _last_end(container: wire.ContainerStatus) -> str:
    end, waiting = container.last_state.terminated, container.state.waiting
    if not end or (waiting and waiting.reason != "CrashLoopBackOff"):
        return ""
    return f"it last ended with {end.reason or 'Error'}, exit code {end.exit_code}"


def _stuck_resize(
    waiting: wire.Condition, status: wire.PodStatus, resources: PodResources
) -> Symptom:
    parts, lacks = {part.name: part for part in resources.containers}, []
    for raw in (status.init_container_statuses, status.container_statuses):
        for size in (size for size in sizes_of(raw) or () if size.name in parts):
            part, actual = parts[size.name], json.decode(size.resources, type=wire.Resources | None)
            allocated = json.decode(size.allocated_resources, type=wire.Quantities)
            values = [
                *_lacks("request", part.requests, actual.requests if actual else allocated),
                *_lacks("limit", part.limits, actual.limits if actual else None),
            ]
            lacks += [f"{part.title} has {', and '.join(values)}"] if values else []
    return symptom("resize", waiting.reason, "; ".join(filter(None, (*lacks, waiting.message))))


def _lacks(side: str, wanted: Amounts, actual: wire.Quantities) -> Iterator[str]:
    for name, amount in sorted(parse_amounts(actual).items()):
        if wanted.get(name, amount) != amount:
            has, asks = (format_quantity(name, n) for n in (amount, wanted[name]))
            yield f"a {name} {side} of {has} in place of {asks}"
