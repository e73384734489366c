"""What was found in files, as a change to a cluster or as a Snapshot of its own."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.core.changes.change import Apply
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.next_pods import Deploy, DeployedWorkload
from resource_policy.core.model.records import Namespace
from resource_policy.core.model.snapshot import Snapshot, Unread, Version
from resource_policy.files.manifests.found import Manifests

Labels = Mapping[str | None, dict[str, str]]
"""From the command line, by namespace. None stands for any that has no manifest."""


def change_in(found: Manifests) -> Apply:
    contents: dict[str, list[DeployedWorkload | Claim]] = {
        name: [] for name in (*found.autoscalers, *found.vertical)
    }
    for subject in found.heads():
        contents.setdefault(subject.manifest.namespace, []).append(subject.content)
    deploys = {
        name: Deploy(
            workloads=[one for one in own if isinstance(one, DeployedWorkload)],
            claims=[one for one in own if isinstance(one, Claim)],
            autoscalers=list(found.autoscalers.get(name, {}).values()),
            vertical=list(found.vertical.get(name, {}).values()),
        )
        for name, own in contents.items()
    }
    return Apply(
        policies={name: policy for name, (policy, _) in found.policies.items()},
        namespaces=found.namespaces,
        limit_ranges=found.limit_ranges,
        quotas=found.quotas,
        priority_classes=found.priority_classes,
        deploys=deploys,
    )


def snapshot_of(found: Manifests, labels: Labels, version: Version, now: datetime) -> Snapshot:
    """A cluster that holds just these objects."""
    change, homes, unknown = replace(change_in(found), namespaces={}), {}, set()
    for name in {*found.namespaces, *found.limit_ranges, *change.deploys, *filter(None, labels)}:
        declared, view = found.namespaces.get(name), found.applied.get(name)
        given = {view.budget.group.label: view.budget.group.name} if view and view.budget else {}
        given |= (declared.labels if declared else labels.get(None, {})) | labels.get(name, {})
        homes[name] = Namespace(name=name, labels=given | {names.NAMESPACE_NAME_LABEL: name})
        if not (declared or name in labels or None in labels or name in names.PROTECTED_NAMESPACES):
            unknown.add(name)
    unread = Unread(groups=True, labels=unknown)
    empty = Snapshot(
        now=now,
        version=version,
        live=False,
        unread=unread,
        namespaces=homes,
        applied=found.applied,
        claims={},
    )
    return change.apply(empty)
