"""Selectors that name our labels, by which a flag would move a pod out of its owner or into one."""

from collections.abc import Iterable, Mapping

from msgspec import json

from resource_policy.api import names
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Profile, Workload

LabelChanges = Mapping[str, str | None]
"""New values of our labels. None removes one."""
_LABELS = tuple(keys.label for keys in names.FLAGS)
_STILL = "They still get the annotations, and are still counted"
REPLACES_RELABELLED = Finding.of(
    Check.FLAG_IN_SELECTOR,
    "makes a new pod whenever one of its pods is relabelled",
    f"its selector seems to name {' or '.join(_LABELS)}, so those labels are now left as they are"
    f" on its pods. {_STILL}. Remove the label from its selector and its template, and then"
    " re-create it or restart the operator",
)


def labels_named(workloads: Iterable[Workload]) -> list[str]:
    used = {key for w in workloads if w.flag_selector for key in w.flag_selector.keys()}  # noqa: SIM118
    return [label for label in _LABELS if label in used]


def adopters(pod: Profile, changes: LabelChanges, workloads: Iterable[Workload]) -> list[Workload]:
    """Those that would take in a pod that has no owner, and then delete one pod too many."""
    before: dict[str, str] = json.decode(pod.labels) or {}
    after = {key: value for key, value in {**before, **changes}.items() if value is not None}
    return [
        workload
        for workload in workloads
        if workload.ref.kind not in ("Deployment", "CronJob")
        and (selector := workload.flag_selector)
        and selector.matches(after)
    ]


def selector_findings(members: Iterable[Workload]) -> tuple[Finding, ...]:
    """For the workloads of one workload tree."""
    if not (labels := " and ".join(labels_named(members))):
        return ()
    detail = (
        f"changing it would take a pod out of its owner, so it is left as it is on its pods."
        f" {_STILL}. Remove it from the selector and the template, which for most kinds means"
        " re-creating the workload"
    )
    return (Finding.of(Check.FLAG_IN_SELECTOR, f"has {labels} in its selector", detail),)
