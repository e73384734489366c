"""The fields that are read from the API's JSON. The decoder skips all others unparsed.

`Raw` fields stay as bytes until they are needed, which for most pods is never.
"""

from datetime import datetime
from typing import Any, Generic, TypedDict, TypeVar

from msgspec import Raw, Struct, field

from resource_policy.api import names
from resource_policy.api.quota import ScopeTerm
from resource_policy.core.model.placement import NodeRequirement, NodeTerm, Taint, Toleration

T = TypeVar("T")
NULL = Raw(b"null")
Quantities = dict[str, Any] | None


class Wire(Struct, rename="camel", gc=False):
    pass


class Identity(Wire):
    name: str = ""
    namespace: str = ""
    resource_version: str = ""


class Identified(Wire):
    metadata: Identity


class Annotations(Wire):
    defaulted: str = field(default="", name="kubernetes.io/limit-ranger")
    reason: str | None = field(default=None, name=names.REASON_ANNOTATION)
    policies: str = field(default="", name=names.POLICIES_ANNOTATION)
    rule_reason: str | None = field(default=None, name=names.RULE_FLAG.reason)
    rule_policies: str = field(default="", name=names.RULE_FLAG.policies)
    vpa_updates: str = ""


class Metadata(Identity):
    uid: str = ""
    generation: int = 0
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    deletion_grace_period_seconds: int | None = None
    labels: Raw = NULL
    annotations: Annotations = field(default_factory=Annotations)
    owner_references: Raw = NULL


class Manager(Wire):
    manager: str = ""
    time: str = ""
    subresource: str = ""


class OwnedMetadata(Metadata):
    managed_fields: list[Manager] | None = None
    finalizers: list[str] | None = None


class Owner(Wire):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool | None = None


class Resources(Wire):
    requests: Quantities = None
    limits: Quantities = None


class Container(Wire):
    name: str
    resources: Raw = NULL
    restart_policy: str = ""


class PodSpec(Wire):
    containers: list[Container]
    init_containers: list[Container] = []
    resources: Raw = NULL
    overhead: Raw = NULL
    runtime_class_name: str = ""
    node_name: str = ""
    node_selector: Raw = NULL
    affinity: Raw = NULL
    tolerations: Raw = NULL
    volumes: Raw = NULL
    priority_class_name: str = ""
    active_deadline_seconds: int | None = None
    restart_policy: Raw = NULL
    termination_grace_period_seconds: Raw = NULL
    scheduling_gates: Raw = NULL
    resource_claims: Raw = NULL


class NodeSelector(Wire):
    node_selector_terms: tuple[NodeTerm, ...] | None = None


class NodeAffinity(Wire):
    required_during_scheduling_ignored_during_execution: NodeSelector | None = None


class PodSelector(Wire):
    match_labels: dict[str, str] | None = None
    match_expressions: tuple[NodeRequirement, ...] | None = None


class PodAffinityTerm(Wire):
    namespaces: list[str] | None = None
    namespace_selector: PodSelector | None = None
    label_selector: PodSelector | None = None
    topology_key: str = ""
    match_label_keys: list[str] | None = None
    mismatch_label_keys: list[str] | None = None


class WeightedTerm(Wire):
    pod_affinity_term: PodAffinityTerm = field(default_factory=PodAffinityTerm)


class PodAffinity(Wire):
    required_during_scheduling_ignored_during_execution: list[PodAffinityTerm] | None = None
    preferred_during_scheduling_ignored_during_execution: list[WeightedTerm] | None = None


class Affinity(Wire):
    node_affinity: NodeAffinity | None = None
    pod_affinity: PodAffinity | None = None
    pod_anti_affinity: PodAffinity | None = None


Tolerations = tuple[Toleration, ...] | None


class Condition(Wire):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None


class Waiting(Wire):
    reason: str = ""
    message: str = ""


class Termination(Wire):
    reason: str = ""
    exit_code: int = 0
    finished_at: str | None = None
    container_id: str = field(default="", name="containerID")


class ContainerState(Wire):
    terminated: Termination | None = None
    waiting: Waiting | None = None


class ContainerStatus(Wire):
    name: str = ""
    state: ContainerState = field(default_factory=ContainerState)
    last_state: ContainerState = field(default_factory=ContainerState)
    restart_count: int = 0
    ready: bool = False


class ContainerSize(Wire):
    """What the kubelet says that a container has."""

    name: str = ""
    allocated_resources: Raw = NULL
    resources: Raw = NULL


class PodStatus(Wire):
    phase: str = ""
    conditions: Raw = NULL
    container_statuses: Raw = NULL
    init_container_statuses: Raw = NULL
    qos_class: str = ""
    resize: str = ""
    reason: str = ""
    message: str = ""
    start_time: Raw = NULL
    resource_claim_statuses: Raw = NULL


class Pod(Wire):
    metadata: Metadata
    spec: PodSpec
    status: PodStatus = field(default_factory=PodStatus)


class Template(Wire):
    spec: PodSpec
    metadata: Metadata = field(default_factory=Metadata)


class ClaimSpec(Wire):
    resources: Resources = field(default_factory=Resources)
    storage_class_name: str | None = None
    volume_attributes_class_name: str | None = None


class AnnotatedMetadata(Identity):
    annotations: dict[str, Any] | None = None


class Annotated(Wire):
    metadata: AnnotatedMetadata = field(default_factory=AnnotatedMetadata)


class Claim(Annotated):
    spec: ClaimSpec = field(default_factory=ClaimSpec)


class Ephemeral(Wire):
    volume_claim_template: Claim | None = None


class Volume(Wire):
    name: str = ""
    ephemeral: Ephemeral | None = None


class JobLabelling(Wire, kw_only=True):
    """What decides the labels of a Job's pods, and how long they stay."""

    completion_mode: str = ""
    manual_selector: bool = False
    selector: Raw = NULL
    ttl_seconds_after_finished: int | None = None


class JobSpec(JobLabelling):
    template: Template
    parallelism: int = 1
    completions: int | None = None
    suspend: bool = False


class Job(Wire):
    spec: JobSpec


class CronJobSpec(Wire):
    job_template: Job
    schedule: str = ""
    suspend: bool = False
    successful_jobs_history_limit: int = 3


class CronJobStatus(Wire):
    last_schedule_time: datetime | None = None


class CronJob(Wire):
    metadata: Metadata
    spec: CronJobSpec
    status: CronJobStatus = field(default_factory=CronJobStatus)


class RollingUpdate(Wire):
    max_surge: int | str | None = None
    max_unavailable: int | str | None = None


class Strategy(Wire):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = field(default_factory=RollingUpdate)


class Ordinals(Wire):
    start: int = 0


class ControllerSpec(JobSpec):
    replicas: int = 1
    min_ready_seconds: Raw = NULL
    volume_claim_templates: list[Claim] = []
    paused: bool = False
    strategy: Strategy = field(default_factory=Strategy)
    update_strategy: Strategy = field(default_factory=Strategy)
    ordinals: Ordinals | None = None


class ControllerStatus(Wire):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0
    desired_number_scheduled: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    active: int = 0
    succeeded: int = 0
    failed: int = 0
    conditions: list[Condition] = []


class ControllerMetadata(Metadata):
    managed_fields: Raw = NULL


class Controller(Wire):
    """Any kind that creates pods from `spec.template`."""

    metadata: ControllerMetadata
    spec: ControllerSpec
    status: ControllerStatus = field(default_factory=ControllerStatus)


class NodeSpec(Wire):
    unschedulable: bool = False
    taints: list[Taint] = []


class NodeCondition(Wire):
    type: str = ""
    status: str = ""


class NodeStatus(Wire):
    conditions: list[NodeCondition] | None = None
    allocatable: Quantities = None
    capacity: Quantities = None


class Node(Wire):
    metadata: Metadata
    spec: NodeSpec = field(default_factory=NodeSpec)
    status: NodeStatus = field(default_factory=NodeStatus)


class Namespace(Wire):
    metadata: Metadata


class LimitRangeItem(TypedDict, total=False):
    type: str
    min: Quantities
    max: Quantities
    default: Quantities
    defaultRequest: Quantities
    maxLimitRequestRatio: Quantities


class LimitRangeSpec(Wire):
    limits: list[LimitRangeItem] | None = None


class LimitRange(Wire):
    metadata: OwnedMetadata
    spec: LimitRangeSpec = field(default_factory=LimitRangeSpec)


class ScopeSelector(Wire):
    match_expressions: tuple[ScopeTerm, ...] | None = None


class QuotaSpec(Wire):
    hard: Quantities = None
    scopes: tuple[str, ...] | None = None
    scope_selector: ScopeSelector | None = None


class QuotaStatus(Wire):
    used: Quantities = None
    hard: Raw = NULL


class QuotaAnnotations(Annotations):
    terms: str = field(default="", name=names.TERMS_ANNOTATION)
    budget: str | None = field(default=None, name=names.BUDGET_ANNOTATION)
    claim: str | None = field(default=None, name=names.CLAIM_ANNOTATION)


class QuotaMetadata(OwnedMetadata):
    annotations: QuotaAnnotations = field(default_factory=QuotaAnnotations)


class ResourceQuota(Wire):
    metadata: QuotaMetadata
    spec: Raw = NULL
    status: QuotaStatus = field(default_factory=QuotaStatus)


class MetricTarget(Wire):
    average_utilization: int | str | None = None


class ResourceMetric(Wire):
    name: str = ""
    container: str = ""
    target: MetricTarget = field(default_factory=MetricTarget)


class Metric(Wire):
    resource: ResourceMetric | None = None
    container_resource: ResourceMetric | None = None


class AutoscalerSpec(Wire):
    scale_target_ref: Owner
    max_replicas: int
    min_replicas: int = 1
    metrics: list[Metric] | None = None
    cpu_percent: int | str = field(default=80, name="targetCPUUtilizationPercentage")


class Autoscaler(Wire):
    metadata: Metadata
    spec: AutoscalerSpec


class DeviceRequest(Wire):
    device_class_name: str = ""
    exactly: "DeviceRequest | None" = None
    first_available: "list[DeviceRequest] | None" = None


class Devices(Wire):
    requests: list[DeviceRequest] | None = None


class ResourceClaimSpec(Wire):
    devices: Devices = field(default_factory=Devices)


class ResourceClaimStatus(Wire):
    allocation: Raw = NULL


class ResourceClaim(Wire):
    metadata: Identity
    spec: ResourceClaimSpec
    status: ResourceClaimStatus = field(default_factory=ResourceClaimStatus)


class EventSeries(Wire):
    last_observed_time: datetime | None = None


class Event(Wire):
    metadata: Metadata
    involved_object: Owner
    message: str = ""
    last_timestamp: datetime | None = None
    event_time: datetime | None = None
    series: EventSeries | None = None


class Policy(Wire):
    """Either of our kinds."""

    metadata: OwnedMetadata
    spec: Any = None
    status: dict[str, Any] = {}


class NamespaceSelector(Wire):
    match_expressions: tuple[NodeRequirement, ...] = ()


class MatchConstraints(Wire):
    namespace_selector: NamespaceSelector = field(default_factory=NamespaceSelector)


class AdmissionPolicySpec(Wire):
    match_constraints: MatchConstraints


class AdmissionPolicy(Wire):
    metadata: Identity
    spec: AdmissionPolicySpec


class PriorityClass(Wire):
    metadata: Identity
    value: int = 0
    global_default: bool = False
    preemption_policy: str | None = None


class WebhookRule(Wire):
    api_groups: list[str] = []
    operations: list[str] = []
    resources: list[str] = []


class Webhook(Wire):
    name: str
    rules: list[WebhookRule] = []
    namespace_selector: PodSelector = field(default_factory=PodSelector)
    object_selector: PodSelector = field(default_factory=PodSelector)


class Webhooks(Wire):
    metadata: Identity
    webhooks: list[Webhook] = []


class PageMetadata(Wire):
    resource_version: str = ""
    continue_token: str = field(default="", name="continue")


class Page(Wire, Generic[T]):
    metadata: PageMetadata
    items: list[T] | None = None


class WatchEvent(Wire):
    type: str
    object: Raw
