"""Reading a horizontal or vertical pod autoscaler, or KEDA's ScaledObject from a file."""

from typing import Any

from resource_policy.api.quantity import QuantityError
from resource_policy.core.model.findings import not_checked
from resource_policy.core.model.quotas import Autoscaler, Goal
from resource_policy.core.model.records import is_placeholder
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.lint import Linter
from resource_policy.files.yaml.changes import get
from resource_policy.kube.decode import wire, workloads
from resource_policy.kube.decode.vertical import VerticalPodAutoscaler, vertical_record

KINDS = {("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject")}
_SIZES = ("minReplicas", "maxReplicas", "minReplicaCount", "maxReplicaCount")


class _Target(wire.Wire):
    name: str
    kind: str = "Deployment"


class _Trigger(wire.Wire):
    type: str = ""
    metric_type: str = ""
    metadata: dict[str, Any] = {}


class _ScaledSpec(wire.Wire):
    scale_target_ref: _Target
    min_replica_count: int = 0
    max_replica_count: int = 100
    triggers: list[_Trigger] = []


class _ScaledObject(wire.Wire):
    metadata: wire.Identity
    spec: _ScaledSpec


def add_autoscaler(found: Manifests, linter: Linter, namespace: str) -> None:
    """A size that is a placeholder is left open. With any other fault, it is passed over."""
    spec, subject = linter.root.get("spec"), f"autoscaler/{get(linter.root, ('metadata', 'name'))}"
    for key in (key for key in _SIZES if isinstance(spec, dict) and isinstance(spec.get(key), str)):
        linter.root["spec"][key] = int(key == "minReplicas")
        note = not_checked(
            f"{subject}/{key}", "an autoscaler was not wholly checked", f"its {key} is no number"
        )
        found.notes.append((note, linter.file, linter.root.line_of("spec", key)))
    try:
        if linter.root["kind"] == "ScaledObject":
            record = _keda_record(linter.decode((), _ScaledObject))
        else:
            record = workloads.autoscaler_record(linter.decode((), wire.Autoscaler))
    except InputError as error:
        note = not_checked(subject, "an autoscaler was not checked", error.cause)
        found.notes.append((note, error.file, error.line))
        return
    name = f"keda-hpa-{record.name}" if record.keda else record.name
    found.autoscalers.setdefault(_home(linter, namespace), {})[name] = record


def add_vertical(found: Manifests, linter: Linter, namespace: str) -> None:
    try:
        record = vertical_record(linter.decode((), VerticalPodAutoscaler))
    except (InputError, QuantityError) as error:
        cause = error.cause if isinstance(error, InputError) else str(error)
        if "`bool`" in cause:
            cause += '; write "Off" in quotes, as YAML takes it for false'
        subject = f"vertical/{get(linter.root, ('metadata', 'name'))}"
        note = not_checked(subject, "a VerticalPodAutoscaler was not checked", cause)
        found.notes.append((note, linter.file, linter.root.line))
    else:
        found.vertical.setdefault(_home(linter, namespace), {})[record.name] = record


def _home(linter: Linter, namespace: str) -> str:
    home = linter.root["metadata"].get("namespace") or namespace
    return namespace if is_placeholder(home) else home


def _keda_record(found: _ScaledObject) -> Autoscaler:
    spec, target = found.spec, found.spec.scale_target_ref
    goals = tuple(
        Goal(
            trigger.type,
            workloads.percent_of(trigger.metadata.get("value")),
            str(trigger.metadata.get("containerName", "")),
        )
        for trigger in spec.triggers
        if trigger.type in ("cpu", "memory")
        and (trigger.metric_type or trigger.metadata.get("type")) == "Utilization"
    )
    return Autoscaler(
        name=found.metadata.name,
        kind=target.kind,
        target=target.name,
        minimum=spec.min_replica_count,
        maximum=spec.max_replica_count,
        goals=goals,
        keda=True,
        wakes=True,
    )
