"""The fields that are read from the API's JSON. The decoder skips all others unparsed.

`Raw` fields stay as bytes until they are needed, which for most pods is never.
"""

from typing import Any, Generic, TypedDict, TypeVar

from msgspec import Raw, Struct, field

from resource_policy.api import names
from resource_policy.core.model.placement import NodeTerm, Taint, Toleration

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


class Metadata(Identity):
    uid: str = ""
    generation: int = 0
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: Raw = NULL
    annotations: Annotations = field(default_factory=Annotations)
    owner_references: Raw = NULL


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


class NodeSelector(Wire):
    node_selector_terms: tuple[NodeTerm, ...] | None = None


class NodeAffinity(Wire):
    required_during_scheduling_ignored_during_execution: NodeSelector | None = None


class Affinity(Wire):
    node_affinity: NodeAffinity | None = None


Tolerations = tuple[Toleration, ...] | None


class Condition(Wire):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None


class Termination(Wire):
    reason: str = ""
    finished_at: str | None = None
    container_id: str = field(default="", name="containerID")


class ContainerState(Wire):
    terminated: Termination | None = None


class ContainerStatus(Wire):
    name: str = ""
    state: ContainerState = field(default_factory=ContainerState)
    last_state: ContainerState = field(default_factory=ContainerState)


class PodStatus(Wire):
    phase: str = ""
    conditions: Raw = NULL
    container_statuses: Raw = NULL
    init_container_statuses: Raw = NULL


class Pod(Wire):
    metadata: Metadata
    spec: PodSpec
    status: PodStatus = field(default_factory=PodStatus)


class Template(Wire):
    spec: PodSpec
    metadata: Metadata = field(default_factory=Metadata)


class ClaimSpec(Wire):
    resources: Resources = field(default_factory=Resources)


class Claim(Wire):
    metadata: Metadata = field(default_factory=Metadata)
    spec: ClaimSpec = field(default_factory=ClaimSpec)


class JobSpec(Wire):
    template: Template
    parallelism: int = 1
    completions: int | None = None
    suspend: bool = False


class Job(Wire):
    spec: JobSpec


class CronJobSpec(Wire):
    job_template: Job
    suspend: bool = False


class CronJob(Wire):
    metadata: Metadata
    spec: CronJobSpec


class ControllerSpec(JobSpec):
    replicas: int = 1
    volume_claim_templates: list[Claim] = []


class ControllerStatus(Wire):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0
    desired_number_scheduled: int = 0
    current_number_scheduled: int = 0
    updated_number_scheduled: int = 0
    active: int = 0
    succeeded: int = 0
    conditions: list[Condition] = []


class Controller(Wire):
    """Any kind that creates pods from `spec.template`."""

    metadata: Metadata
    spec: ControllerSpec
    status: ControllerStatus = field(default_factory=ControllerStatus)


class NodeSpec(Wire):
    unschedulable: bool = False
    taints: list[Taint] = []


class NodeStatus(Wire):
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
    metadata: Metadata
    spec: LimitRangeSpec = field(default_factory=LimitRangeSpec)


class Policy(Wire):
    metadata: Metadata
    spec: Any = None
    status: dict[str, Any] = {}


class PageMetadata(Wire):
    resource_version: str = ""
    continue_token: str = field(default="", name="continue")


class Page(Wire, Generic[T]):
    metadata: PageMetadata
    items: list[T] | None = None


class WatchEvent(Wire):
    type: str
    object: Raw
