"""Decoding the kinds that have a pod template into one record."""

from functools import lru_cache
from sys import intern

from msgspec import json
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.resource_names import DEVICE_CLASS
from resource_policy.api.selector import LabelSelector, Requirement
from resource_policy.core.model.quotas import Autoscaler, Goal
from resource_policy.core.model.records import (
    Eviction,
    FailedCreate,
    Ref,
    Rolling,
    Runs,
    Workload,
    is_custom,
)
from resource_policy.core.workloads.schedules import kept_runs
from resource_policy.kube.decode import wire
from resource_policy.kube.decode.lengths import cut_name, cut_text
from resource_policy.kube.decode.pods import claim_record, controller_of, ref_of, resources_of
from resource_policy.kube.decode.symptoms import bounded_seconds, of_controller, seconds, symptom

_GROUP = names.GROUP.encode()


def cron_job_record(cron_job: wire.CronJob) -> Workload:
    job = cron_job.spec.job_template.spec
    base = _with_job(_base("batch/v1", "CronJob", cron_job.metadata, job.template), job)
    wants, last = _job_wants(job, 0), cron_job.status.last_schedule_time
    pods = job.completions or wants
    history, ttl = cron_job.spec.successful_jobs_history_limit, job.ttl_seconds_after_finished
    kept = kept_runs(cut_name(cron_job.spec.schedule), history, ttl)
    runs = Runs(pods=pods, kept=pods * kept, last=last.timestamp() if last else 0)
    return replace(base, replicas=wants, on_schedule=not cron_job.spec.suspend, runs=runs)


def controller_record(api_version: str, kind: str, found: wire.Controller) -> Workload | None:
    """None for what will never create a pod again: finished Jobs and retired ReplicaSets."""
    base = _with_job(_base(api_version, kind, found.metadata, found.spec.template), found.spec)
    spec, status = found.spec, found.status
    holding = {c.type: c.message for c in status.conditions if c.status == "True"}
    runs = None
    wanted, current, updated = spec.replicas, status.replicas, status.updated_replicas
    if kind == "DaemonSet":
        wanted, current = status.desired_number_scheduled, status.current_number_scheduled
        updated = status.updated_number_scheduled
    elif kind == "Job":
        if holding.keys() & {"Complete", "Failed"}:
            return (
                replace(base, finished=True)
                if is_custom(base.owner) or "Failed" in holding
                else None
            )
        wanted, current = _job_wants(spec, status.succeeded), status.active
        left = (spec.completions or 0) - status.succeeded
        runs = Runs(pods=left) if left > wanted else None
    elif kind == "ReplicaSet" and not wanted and not current and base.owner:
        return None
    rolling = updated < current or status.observed_generation < found.metadata.generation
    short = current < wanted and found.metadata.deletion_timestamp is None
    return replace(
        base,
        paused=spec.paused,
        first_ordinal=spec.ordinals.start if spec.ordinals else 0,
        rolling=_rolling(kind, spec),
        claims=tuple(claim_record(claim) for claim in spec.volume_claim_templates),
        replicas=wanted,
        short=short,
        symptom=of_controller(
            found, short, recreates=kind == "Deployment" and not _rolling(kind, spec)
        ),
        mixed=rolling and kind in ("StatefulSet", "DaemonSet"),
        failure=cut_text(next((c.message for c in status.conditions if _is_refusal(c)), "")),
        runs=runs,
    )


def _is_refusal(condition: wire.Condition) -> bool:
    if condition.type == "ReplicaFailure":
        return condition.status == "True" and condition.reason != "FailedDelete"
    return condition.reason == "ReplicaSetCreateError"


def _base(api_version: str, kind: str, metadata: wire.Metadata, pod: wire.Template) -> Workload:
    # What it owns refers to it by the same strings.
    metadata.name = intern(metadata.name)
    ref = Ref(api_version, kind, metadata.name, intern(metadata.uid))
    return Workload(
        ref=ref,
        resources=resources_of(pod.spec),
        labels=bytes(pod.metadata.labels),
        claims=(),
        owner=controller_of(metadata),
    )


def _job_wants(job: wire.JobSpec, succeeded: int) -> int:
    if job.suspend:
        return 0
    if job.completions is None:
        return 0 if succeeded else job.parallelism
    return max(0, min(job.parallelism, job.completions - succeeded))


def _with_job(base: Workload, job: wire.JobSpec) -> Workload:
    return replace(
        base,
        indexed=job.completion_mode == "Indexed",
        own_selector=job.manual_selector,
        flag_selector=_flag_selector(base, bytes(job.selector)),
    )


def _flag_selector(workload: Workload, raw: bytes) -> LabelSelector | None:
    plain = workload.ref.kind == "ReplicationController"
    if plain and raw in (b"null", b"{}"):
        raw = workload.labels
    if _GROUP not in raw:
        return None
    found = json.decode(b'{"matchLabels":%b}' % raw if plain else raw, type=wire.PodSelector)
    selector = selector_of(found)
    return selector if any(keys.label in selector.keys() for keys in names.FLAGS) else None  # noqa: SIM118


def selector_of(found: wire.PodSelector) -> LabelSelector:
    """Unvalidated, as the server allows others more terms than we allow a policy."""
    terms = [
        Requirement.model_construct(key=t.key, operator=t.operator, values=list(t.values))
        for t in found.match_expressions or ()
    ]
    return LabelSelector.model_construct(
        match_labels=found.match_labels or {}, match_expressions=terms
    )


def _rolling(kind: str, spec: wire.ControllerSpec) -> Rolling | None:
    """Other kinds, and other strategies, remove a pod before they create its successor."""
    if kind not in ("Deployment", "DaemonSet"):
        return None
    strategy = spec.strategy if kind == "Deployment" else spec.update_strategy
    if strategy.type != "RollingUpdate":
        return None
    return _shared_rolling(
        kind, strategy.rolling_update.max_surge, strategy.rolling_update.max_unavailable
    )


@lru_cache(maxsize=64)
def _shared_rolling(kind: str, surge: int | str | None, unavailable: int | str | None) -> Rolling:
    usual = Rolling() if kind == "Deployment" else Rolling(0, 1)
    return Rolling(
        usual.surge if surge is None else surge,
        usual.unavailable if unavailable is None else unavailable,
    )


def autoscaler_record(found: wire.Autoscaler) -> Autoscaler:
    """KEDA makes one for each ScaledObject, and undoes changes to it."""
    spec, target, owner = found.spec, found.spec.scale_target_ref, controller_of(found.metadata)
    sources = (metric.resource or metric.container_resource for metric in spec.metrics or ())
    goals = tuple(
        Goal(source.name, percent_of(percent), source.container)
        for source in sources
        if source and (percent := source.target.average_utilization)
    )
    keda = owner if owner and owner.kind == "ScaledObject" else None
    return Autoscaler(
        name=keda.name if keda else found.metadata.name,
        kind=target.kind,
        target=target.name,
        minimum=spec.min_replicas,
        maximum=spec.max_replicas,
        goals=goals if spec.metrics else (Goal("cpu", percent_of(spec.cpu_percent)),),
        keda=keda is not None,
    )


def percent_of(value: object) -> int:
    """0 for a placeholder in a file."""
    return int(text) if (text := str(value)[:9]).isdecimal() else 0


def failed_create_record(event: wire.Event) -> FailedCreate | None:
    """None for the kinds that say the same in their status."""
    if event.involved_object.kind in ("ReplicaSet", "ReplicationController"):
        return None
    owner = ref_of(event.involved_object)
    return FailedCreate(owner=owner, message=cut_text(event.message), time=_time_of(event))


def eviction_record(event: wire.Event) -> Eviction | None:
    if (pod := ref_of(event.involved_object)).kind != "Pod":
        return None
    return Eviction(pod, symptom("evicted", "Evicted", event.message, _time_of(event)))


def _time_of(event: wire.Event) -> float:
    times = event.last_timestamp, event.event_time, event.series and event.series.last_observed_time
    return max(
        [seconds(event.metadata.creation_timestamp), *(bounded_seconds(t) for t in times if t)]
    )


def device_classes(claim: wire.ResourceClaim) -> tuple[str, ...] | None:
    """What it waits for, as Kubernetes names a class when it counts it. None once allocated."""
    requests = claim.spec.devices.requests or ()
    options = (o for r in requests for o in (r.exactly, *(r.first_available or ())) if o)
    found = sorted({DEVICE_CLASS + option.device_class_name for option in options})
    return tuple(found) if claim.status.allocation == wire.NULL else None
