"""The kinds that are read from a cluster: where they are, and how they become records."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any, Generic, Self, TypeVar
from urllib.parse import quote

from msgspec import MsgspecError, Raw, json

from resource_policy.api import names
from resource_policy.api.quantity import QuantityError
from resource_policy.core.model.records import Workload
from resource_policy.kube.decode import objects, pods, vertical, wire, workloads
from resource_policy.kube.decode.lengths import cut_name

T = TypeVar("T")
PAGE_SIZE = 500
# Only what a bad object causes. Anything else is a bug here, and must show.
_UNDECODABLE = (MsgspecError, QuantityError, UnicodeError, RecursionError)

_raw_page = json.Decoder(wire.Page[Raw]).decode
_identified = json.Decoder(wire.Identified).decode

Entry = tuple[wire.Identity, T | Exception | None]
"""Who an object is, and its record: None if it is of no interest, or why it can't be decoded."""


class Kind(Generic[T]):
    def __init__(
        self,
        api_version: str,
        name: str,
        plural: str,
        form: Any,
        to_record: Callable[[Any], T | None],
        query: Mapping[str, str] | None = None,
    ) -> None:
        self.query = dict(query or {})
        """What narrows each list and watch."""
        self.api_version, self.name, self.plural = api_version, name, plural
        self._parse: Callable[[Raw | bytes], Any] = json.Decoder(form).decode
        self._parse_page = json.Decoder(wire.Page[form]).decode
        self._to_record = to_record

    def narrowed(self, labels: str) -> Self:
        found = copy(self)
        found.query = self.query | ({"labelSelector": labels} if labels else {})
        return found

    def decode(self, data: Raw | bytes) -> Entry[T]:
        try:
            return self._entry(self._parse(data))
        except _UNDECODABLE as error:
            return identify(data), error

    def decode_page(self, data: bytes | bytearray) -> tuple[wire.PageMetadata, list[Entry[T]]]:
        """Raises MsgspecError if it is no page at all."""
        try:
            page = self._parse_page(data)
            return page.metadata, [self._entry(item) for item in page.items or ()]
        except _UNDECODABLE:
            # A second pass, object by object, so that a bad one costs only itself.
            raw = _raw_page(data)
            return raw.metadata, [self.decode(item) for item in raw.items or ()]

    def _entry(self, parsed: Any) -> Entry[T]:
        return _bounded(parsed.metadata), self._to_record(parsed)

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        return api_path(self.api_version, self.plural, namespace, name)


def api_path(
    api_version: str, plural: str, namespace: str | None = None, name: str | None = None
) -> str:
    root = "apis" if "/" in api_version else "api"
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"/{root}/{api_version}{scope}/{plural}" + (f"/{quote(name, safe='')}" if name else "")


def identify(data: Raw | bytes) -> wire.Identity:
    """As much as can be read of who an object is."""
    try:
        return _bounded(_identified(data).metadata)
    except _UNDECODABLE:
        return wire.Identity()


def _bounded(who: wire.Identity) -> wire.Identity:
    """The core API takes an Event of any name."""
    who.name = cut_name(who.name)
    return who


def _controller(api_version: str, name: str) -> Kind[Workload]:
    to_record = partial(workloads.controller_record, api_version, name)
    return Kind(api_version, name, f"{name.lower()}s", wire.Controller, to_record)


POLICIES = Kind(names.API_VERSION, names.KIND, names.PLURAL, wire.Policy, objects.policy_record)
NAMESPACES = Kind("v1", "Namespace", "namespaces", wire.Namespace, objects.namespace_record)
LIMIT_RANGES = Kind("v1", "LimitRange", "limitranges", wire.LimitRange, objects.limit_range_record)
PODS = Kind("v1", "Pod", "pods", wire.Pod, pods.pod_record)
NODES = Kind("v1", "Node", "nodes", wire.Node, objects.node_record)
QUOTAS = Kind("v1", "ResourceQuota", "resourcequotas", wire.ResourceQuota, objects.quota_record)
APPLIED = Kind(
    names.API_VERSION, names.APPLIED_KIND, names.APPLIED_PLURAL, wire.Policy, objects.applied_record
)
HELD_ROOM = Kind(
    names.API_VERSION, names.APPLIED_KIND, names.APPLIED_PLURAL, wire.Policy, objects.held_room
)
CLAIMS = Kind(
    "v1", "PersistentVolumeClaim", "persistentvolumeclaims", wire.Claim, pods.claim_record
)
AUTOSCALERS = Kind(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    "horizontalpodautoscalers",
    wire.Autoscaler,
    workloads.autoscaler_record,
)
VERTICAL_AUTOSCALERS = Kind(
    "autoscaling.k8s.io/v1",
    "VerticalPodAutoscaler",
    "verticalpodautoscalers",
    vertical.VerticalPodAutoscaler,
    vertical.vertical_record,
)
FAILURES = Kind(
    "v1",
    "Event",
    "events",
    wire.Event,
    workloads.failed_create_record,
    {"fieldSelector": "reason=FailedCreate"},
)
EVICTIONS = Kind(
    "v1",
    "Event",
    "events",
    wire.Event,
    workloads.eviction_record,
    {"fieldSelector": "reason=Evicted,type=Warning"},
)
RESOURCE_CLAIMS = Kind(
    "resource.k8s.io/v1",
    "ResourceClaim",
    "resourceclaims",
    wire.ResourceClaim,
    workloads.device_classes,
)
ADMISSION_POLICIES = Kind(
    "admissionregistration.k8s.io/v1",
    "ValidatingAdmissionPolicy",
    "validatingadmissionpolicies",
    wire.AdmissionPolicy,
    objects.skipped_namespaces,
)
WEBHOOKS = Kind(
    "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration",
    "mutatingwebhookconfigurations",
    wire.Webhooks,
    objects.pod_webhooks,
)
PRIORITY_CLASSES = Kind(
    "scheduling.k8s.io/v1",
    "PriorityClass",
    "priorityclasses",
    wire.PriorityClass,
    objects.priority_class_record,
)
WORKLOADS = (
    _controller("apps/v1", "Deployment"),
    _controller("apps/v1", "ReplicaSet"),
    _controller("apps/v1", "StatefulSet"),
    _controller("apps/v1", "DaemonSet"),
    _controller("v1", "ReplicationController"),
    _controller("batch/v1", "Job"),
    Kind("batch/v1", "CronJob", "cronjobs", wire.CronJob, workloads.cron_job_record),
)
