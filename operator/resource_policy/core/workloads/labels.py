"""The labels that controllers add to a template's, which admission sees too."""

from msgspec import json

from resource_policy.core.model.next_pods import Ordinals
from resource_policy.core.model.records import (
    UNKNOWN_VALUE,
    PackedLabels,
    Workload,
    is_custom,
    unpack_labels,
)

_JOB_NAMES = ("job-name", "batch.kubernetes.io/job-name")
_JOB_UIDS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
_POD_NAME, _POD_INDEX = "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"
_GENERATED = {
    "Deployment": ("pod-template-hash",),
    "Rollout": ("rollouts-pod-template-hash",),
    "DaemonSet": ("controller-revision-hash", "pod-template-generation"),
    "StatefulSet": ("controller-revision-hash", _POD_NAME, _POD_INDEX),
}
ADDED_LABELS = _GENERATED | dict.fromkeys(
    ("Job", "CronJob"), (*_JOB_NAMES, *_JOB_UIDS, _COMPLETION_INDEX)
)
"""All that each kind's controller may add."""
_MOST_ORDINALS = 256


def each_ordinal(pods: Ordinals, labels: PackedLabels) -> list[PackedLabels]:
    if pods.count > _MOST_ORDINALS:
        return [labels]
    found, numbers = unpack_labels(labels), range(pods.first, pods.first + max(pods.count, 1))
    return [
        json.encode(found | {_POD_NAME: f"{pods.name}-{n}", _POD_INDEX: str(n)}) for n in numbers
    ]


def pod_labels(workload: Workload) -> PackedLabels:
    ref, labels = workload.ref, unpack_labels(workload.labels)
    if ref.kind in ("Job", "CronJob") and not is_custom(ref):
        if not workload.own_selector:
            # A stored Job's template has these already. A CronJob's Jobs get a time in their name.
            name = ref.name if ref.kind == "Job" and not ref.name.endswith("-") else UNKNOWN_VALUE
            labels = (
                dict.fromkeys(_JOB_NAMES, name) | dict.fromkeys(_JOB_UIDS, UNKNOWN_VALUE) | labels
            )
        added: tuple[str, ...] = (_COMPLETION_INDEX,) if workload.indexed else ()
    else:
        added = _GENERATED.get(ref.kind, ())
    return json.encode(labels | dict.fromkeys(added, UNKNOWN_VALUE))


def ordinals_of(workload: Workload) -> Ordinals | None:
    if workload.ref.kind != "StatefulSet":
        return None
    return Ordinals(workload.ref.name, workload.first_ordinal, workload.replicas)
