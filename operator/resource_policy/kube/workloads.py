"""Decoding the kinds that have a pod template into one record."""

from sys import intern

from msgspec.structs import replace

from resource_policy.api.quantity import parse_amounts
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.records import Ref, Workload
from resource_policy.kube import wire
from resource_policy.kube.pods import controller_of, shape_of


def claim_record(claim: wire.Claim) -> Claim:
    return Claim(claim.metadata.name, parse_amounts(claim.spec.resources.requests))


def cron_job_record(cron_job: wire.CronJob) -> Workload:
    job = cron_job.spec.job_template.spec
    base = _base("batch/v1", "CronJob", cron_job.metadata, job.template)
    return replace(base, replicas=_job_wants(job, 0), on_schedule=not cron_job.spec.suspend)


def controller_record(api_version: str, kind: str, found: wire.Controller) -> Workload | None:
    """None for what will never create a pod again: finished Jobs and retired ReplicaSets."""
    spec, status = found.spec, found.status
    holding = {c.type: c.message for c in status.conditions if c.status == "True"}
    wanted, current, updated = spec.replicas, status.replicas, status.updated_replicas
    if kind == "DaemonSet":
        wanted, current = status.desired_number_scheduled, status.current_number_scheduled
        updated = status.updated_number_scheduled
    elif kind == "Job":
        if holding.keys() & {"Complete", "Failed"}:
            return None
        wanted, current = _job_wants(spec, status.succeeded), status.active
    elif kind == "ReplicaSet" and not wanted and not current and controller_of(found.metadata):
        return None
    rolling = updated < current or status.observed_generation < found.metadata.generation
    return replace(
        _base(api_version, kind, found.metadata, spec.template),
        claims=tuple(claim_record(claim) for claim in spec.volume_claim_templates),
        replicas=wanted,
        short=current < wanted and found.metadata.deletion_timestamp is None,
        mixed=rolling and kind in ("StatefulSet", "DaemonSet"),
        failure=holding.get("ReplicaFailure", ""),
    )


def _base(api_version: str, kind: str, metadata: wire.Metadata, pod: wire.Template) -> Workload:
    # What it owns refers to it by the same strings.
    metadata.name = intern(metadata.name)
    ref = Ref(api_version, kind, metadata.name, intern(metadata.uid))
    return Workload(
        ref, shape_of(pod.spec), bytes(pod.metadata.labels), (), controller_of(metadata)
    )


def _job_wants(job: wire.JobSpec, succeeded: int) -> int:
    if job.suspend:
        return 0
    if job.completions is None:
        return 0 if succeeded else job.parallelism
    return max(0, min(job.parallelism, job.completions - succeeded))
