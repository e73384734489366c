"""What decides where a pod can run and whether it may be evicted, beyond its requests.

Only the commands read these, as the operator has no use for them.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec import Struct

from resource_policy.api.selector import meets
from resource_policy.core.model.placement import NodeRequirement, NodeTerm, Placement

Selector = tuple[NodeRequirement, ...] | None
"""Of labels. An empty one matches all, and None matches nothing."""
DEFAULT_SCHEDULER = "default-scheduler"


def selects(selector: Selector, labels: Mapping[str, str]) -> bool:
    return selector is not None and all(
        meets(labels, term.key, term.operator, term.values) for term in selector
    )


class PodTerm(Struct, frozen=True, kw_only=True):
    """Of required pod affinity or anti-affinity, or of a spread that must be kept."""

    selector: Selector
    key: str
    """Nodes with one value of this label are a domain."""
    same: tuple[str, ...] = ()
    """Its matchLabelKeys."""
    different: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    namespace_selector: Selector = None


class Spread(PodTerm, frozen=True, kw_only=True):
    max_skew: int
    min_domains: int = 1
    honors_affinity: bool = True
    honors_taints: bool = False


class HostPort(NamedTuple):
    protocol: str
    port: int
    address: str
    """Empty for all of them."""


class PodConstraints(Struct, frozen=True, cache_hash=True, kw_only=True):
    placement: Placement = Placement()
    ports: tuple[HostPort, ...] = ()
    affinity: tuple[PodTerm, ...] = ()
    anti_affinity: tuple[PodTerm, ...] = ()
    spread: tuple[Spread, ...] = ()
    priority: int = 0
    priority_class: str = ""
    preempts: bool = True
    runtime_class: str = ""
    new_volumes: tuple[str | None, ...] = ()
    """The storage classes of its generic ephemeral volumes. None is the default one."""
    unmodelled: str = ""
    """What else decides where it runs, in words."""
    outlasts_its_node: bool = False
    """Whether it tolerates an unreachable node for good, and so is never evicted from one."""


UNREADABLE = PodConstraints(unmodelled="its spec could not be read")


class PodState(Struct, frozen=True, cache_hash=True, kw_only=True):
    constraints: PodConstraints = PodConstraints()
    claims: tuple[str, ...] = ()
    started: bool = True
    """False in the phase Pending, in which no disruption budget guards it."""
    ready: bool = True


class TemplateState(Struct, frozen=True, kw_only=True):
    """How a controller makes its next pod."""

    constraints: PodConstraints = PodConstraints()
    claims: tuple[str, ...] = ()
    claims_of_its_own: bool = False
    """Whether it has volumeClaimTemplates."""
    node_name: str = ""
    partition: int = 0
    ordered: bool = True
    """For a StatefulSet, whether a pod waits for those before it."""
    retries: int | None = None
    """For a Job, how many more pods it may lose. None if an eviction doesn't count."""
    waits_for_old_pod: bool = False


class Volume(Struct, frozen=True, kw_only=True):
    filters: tuple[tuple[NodeTerm, ...], ...] = ()
    """A node must meet some term of each."""
    driver: str = ""


class VolumeClaim(Struct, frozen=True, kw_only=True):
    volume: str = ""
    storage_class: str | None = None
    selected_node: str = ""
    for_one_pod: bool = False
    deleted: bool = False
    """Whether it stays only for as long as a pod uses it."""


class StorageClass(Struct, frozen=True, kw_only=True):
    provisioner: str
    waits_for_pod: bool = False
    topologies: tuple[NodeTerm, ...] = ()
    default: bool = False


class Storage(Struct, frozen=True, kw_only=True):
    claims: Mapping[str, Mapping[str, VolumeClaim]] = {}
    volumes: Mapping[str, Volume] = {}
    classes: Mapping[str, StorageClass] = {}
    limits: Mapping[str, Mapping[str, int]] = {}
    """How many volumes a node can attach, by node and driver."""
    attached: Collection[tuple[str, str]] = ()
    """Nodes and volumes."""
    metered: Collection[str] = ()
    """The drivers whose free capacity the scheduler looks at."""


class DisruptionBudget(Struct, frozen=True, kw_only=True):
    name: str
    selector: Selector
    allowed: int = 0
    healthy: int = 0
    desired: int = 0
    expected: int = 0
    lets_unready_go: bool = False


class Scheduling(Struct, frozen=True, kw_only=True):
    """Of the whole cluster. None stands for what could not be read."""

    loaded: bool = False
    namespace_labels: Mapping[str, Mapping[str, str]] | None = None
    storage: Storage | None = Storage()
    budgets: Mapping[str, Mapping[str, DisruptionBudget]] | None = None
    runtime_classes: Collection[str] | None = None
    node_autoscaler: str = ""
    """The name of one that is at work."""
