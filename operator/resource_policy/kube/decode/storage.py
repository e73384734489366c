"""Decoding volumes and what limits them, RuntimeClasses and disruption budgets."""

from msgspec import field

from resource_policy.core.model.placement import ZONE_LABELS, NodeRequirement, NodeTerm
from resource_policy.core.model.scheduling import (
    DisruptionBudget,
    StorageClass,
    Volume,
    VolumeClaim,
)
from resource_policy.kube.decode import wire
from resource_policy.kube.decode.constraints import selector_in
from resource_policy.kube.decode.kinds import Kind
from resource_policy.kube.decode.pods import labels_of
from resource_policy.kube.decode.wire import Wire

_REGION_LABELS = ("topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region")
_UNLABELLED = NodeTerm(
    tuple(NodeRequirement(k, "DoesNotExist") for k in (*ZONE_LABELS, *_REGION_LABELS))
)
_MIGRATED = {
    "aws_elastic_block_store": "ebs.csi.aws.com",
    "gce_persistent_disk": "pd.csi.storage.gke.io",
    "azure_disk": "disk.csi.azure.com",
}


class _ClaimSpec(Wire):
    volume_name: str = ""
    storage_class_name: str | None = None
    access_modes: list[str] = []


class _ClaimMetadata(wire.AnnotatedMetadata):
    deletion_timestamp: str | None = None


class _Claim(Wire):
    metadata: _ClaimMetadata
    spec: _ClaimSpec


class _Source(Wire):
    driver: str = ""


class _VolumeAffinity(Wire):
    required: wire.NodeSelector | None = None


class _VolumeSpec(Wire):
    node_affinity: _VolumeAffinity = field(default_factory=_VolumeAffinity)
    csi: _Source | None = None
    aws_elastic_block_store: _Source | None = None
    gce_persistent_disk: _Source | None = None
    azure_disk: _Source | None = None


class _Volume(Wire):
    metadata: wire.Metadata
    spec: _VolumeSpec


class _Expression(Wire):
    key: str
    values: tuple[str, ...] = ()


class _Topology(Wire):
    match_label_expressions: list[_Expression] = []


class _Class(wire.Annotated, kw_only=True):
    provisioner: str
    volume_binding_mode: str = ""
    allowed_topologies: list[_Topology] | None = None


class _Count(Wire):
    count: int | None = None


class _NodeDriver(Wire):
    name: str
    allocatable: _Count = field(default_factory=_Count)


class _Attached(Wire):
    persistent_volume_name: str = ""


class _Spec(Wire):
    """Of a CSINode, a CSIDriver or a VolumeAttachment."""

    drivers: list[_NodeDriver] | None = None
    storage_capacity: bool = False
    node_name: str = ""
    source: _Attached = field(default_factory=_Attached)


class _Csi(Wire):
    metadata: wire.Identity
    spec: _Spec


class _BudgetSpec(Wire):
    selector: wire.PodSelector | None = None
    unhealthy_pod_eviction_policy: str = ""


class _BudgetStatus(Wire):
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0
    expected_pods: int = 0


class _Budget(Wire):
    metadata: wire.Identity
    spec: _BudgetSpec = field(default_factory=_BudgetSpec)
    status: _BudgetStatus = field(default_factory=_BudgetStatus)


def _claim(found: _Claim) -> VolumeClaim:
    notes = found.metadata.annotations or {}
    return VolumeClaim(
        volume=found.spec.volume_name,
        storage_class=found.spec.storage_class_name or "",
        selected_node=notes.get("volume.kubernetes.io/selected-node", ""),
        for_one_pod="ReadWriteOncePod" in found.spec.access_modes,
        deleted=bool(found.metadata.deletion_timestamp),
    )


def _volume(found: _Volume) -> Volume:
    filters, labels, spec = [], labels_of(found.metadata), found.spec
    terms = spec.node_affinity.required and spec.node_affinity.required.node_selector_terms
    # It is matched against a node's labels alone.
    if terms and all(term.match_expressions or not term.match_fields for term in terms):
        filters.append(tuple(NodeTerm(term.match_expressions) for term in terms))
    for current, old in (ZONE_LABELS, _REGION_LABELS):
        for key in (key for key in (current, old) if key in labels):
            values, missing = tuple(labels[key].split("__")), NodeRequirement(key, "DoesNotExist")
            renamed = NodeTerm((missing, NodeRequirement(current, "In", values)))
            filters.append((NodeTerm((NodeRequirement(key, "In", values),)), renamed, _UNLABELLED))
    migrated = (driver for source, driver in _MIGRATED.items() if getattr(spec, source))
    return Volume(
        filters=tuple(filters), driver=spec.csi.driver if spec.csi else next(migrated, "")
    )


def _class(found: _Class) -> StorageClass:
    topologies = (
        NodeTerm(tuple(NodeRequirement(e.key, "In", e.values) for e in one.match_label_expressions))
        for one in found.allowed_topologies or ()
    )
    notes = found.metadata.annotations or {}
    return StorageClass(
        provisioner=found.provisioner,
        waits_for_pod=found.volume_binding_mode == "WaitForFirstConsumer",
        topologies=tuple(topologies),
        default=notes.get("storageclass.kubernetes.io/is-default-class") == "true",
    )


def _limits(found: _Csi) -> dict[str, int]:
    drivers = found.spec.drivers or ()
    return {d.name: d.allocatable.count for d in drivers if d.allocatable.count is not None}


def _budget(found: _Budget) -> DisruptionBudget:
    return DisruptionBudget(
        name=found.metadata.name,
        selector=selector_in(found.spec.selector),
        allowed=found.status.disruptions_allowed,
        healthy=found.status.current_healthy,
        desired=found.status.desired_healthy,
        expected=found.status.expected_pods,
        lets_unready_go=found.spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
    )


_STORAGE = "storage.k8s.io/v1"
VOLUME_CLAIMS = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims", _Claim, _claim)
VOLUMES = Kind("v1", "PersistentVolume", "persistentvolumes", _Volume, _volume)
STORAGE_CLASSES = Kind(_STORAGE, "StorageClass", "storageclasses", _Class, _class)
ATTACH_LIMITS = Kind(_STORAGE, "CSINode", "csinodes", _Csi, _limits)
METERED_DRIVERS = Kind(
    _STORAGE, "CSIDriver", "csidrivers", _Csi, lambda found: found.spec.storage_capacity or None
)
ATTACHMENTS: Kind[tuple[str, str]] = Kind(
    _STORAGE,
    "VolumeAttachment",
    "volumeattachments",
    _Csi,
    lambda found: (found.spec.node_name, found.spec.source.persistent_volume_name),
)
RUNTIME_CLASSES = Kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", wire.Annotated, bool)
DISRUPTION_BUDGETS = Kind(
    "policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", _Budget, _budget
)
