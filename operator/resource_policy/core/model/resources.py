"""The resource shape of a pod, and how Kubernetes adds it up."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.resource_names import HUGEPAGES
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.limits import Claim

CPU_AND_MEMORY = ("cpu", "memory")
Role = Literal["container", "init container", "sidecar", "pod"]
_BULKY = 100
_FILLED_IN = re.compile(r"(?:set: |; )([^;:]+) (request|limit) for (?:init )?container ([^;]+)")


class Container(Struct, frozen=True, cache_hash=True):
    """A container's resources. With the role "pod", the pod's own `spec.resources`."""

    name: str
    role: Role = "container"
    requests: Amounts = NOTHING
    limits: Amounts = NOTHING
    rounding: Amounts = NOTHING
    """Billionths by which each request, or the limit that it copies, was rounded up."""

    @property
    def title(self) -> str:
        return "pod-level resources" if self.role == "pod" else f'{self.role} "{self.name}"'


class Traits(Struct, frozen=True, kw_only=True):
    """What quotas' scopes look at, beside the class."""

    priority_class: str = ""
    has_deadline: bool = False
    cross_namespace_affinity: bool = False


NO_TRAITS = Traits()


class PodResources(Struct, frozen=True, cache_hash=True, weakref=True, kw_only=True):
    """All that decides a pod's admission, class and size. Replicas share one."""

    containers: tuple[Container, ...]
    """Init containers and sidecars in their order, then the others."""
    pod_level: Container | None = None
    overhead: Amounts = NOTHING
    has_runtime_class: bool = False
    volumes: tuple[Claim, ...] = ()
    """The claims of its generic ephemeral volumes, by the volume's name."""
    traits: Traits = NO_TRAITS
    late_pod_defaults: bool = False
    """Whether the server fills in pod-level values after a LimitRange's defaults."""

    @property
    def parts(self) -> tuple[Container, ...]:
        return (*self.containers, self.pod_level) if self.pod_level else self.containers

    @property
    def size(self) -> int:
        """Its containers and their values, which the work of judging it grows with."""
        size = len(self.containers) + len(self.volumes)
        for part in self.parts:
            size += len(part.requests) + len(part.limits)
        return size

    @property
    def bulky(self) -> bool:
        """Whether judging it can take long enough to be felt."""
        return self.size > _BULKY


def with_default_class(resources: PodResources, name: str) -> PodResources:
    """Admission gives the default PriorityClass to a pod that names none."""
    if not name or resources.traits.priority_class:
        return resources
    return replace(resources, traits=replace(resources.traits, priority_class=name))


def weight_of(resources: PodResources, *_: object, **__: object) -> int:
    """Roughly the bytes that a cache keeps for it."""
    return resources.size * 150


BARE_POD = PodResources(containers=(Container("bare"),))


class Origin(Struct, frozen=True, order=True):
    """One value of a container."""

    container: str
    side: str
    """Either "request" or "limit"."""
    resource: str


def aggregate(resources: PodResources, side: Callable[[Container], Amounts]) -> dict[str, int]:
    """Add up containers: the larger of all that run together and the heaviest init step."""
    running: dict[str, int] = {}
    peak: dict[str, int] = {}
    for container in resources.containers:
        amounts = side(container)
        if container.role == "init container":
            for name in running | amounts:
                peak[name] = max(peak.get(name, 0), amounts.get(name, 0) + running.get(name, 0))
        else:
            for name, amount in amounts.items():
                running[name] = running.get(name, 0) + amount
    return running | {name: max(amount, running.get(name, 0)) for name, amount in peak.items()}


def requests_of(container: Container) -> Amounts:
    return container.requests


def limits_of(container: Container) -> Amounts:
    return container.limits


def is_pod_level_resource(name: str) -> bool:
    return name in CPU_AND_MEMORY or name.startswith(HUGEPAGES)


@remembered(4096, weight_of)
def scheduled_requests(resources: PodResources) -> Amounts:
    """What the scheduler reserves on a node for the pod, including one of its pod slots."""
    total = aggregate(resources, requests_of)
    if resources.pod_level is not None:
        total |= {n: v for n, v in resources.pod_level.requests.items() if is_pod_level_resource(n)}
    for name, amount in resources.overhead.items():
        total[name] = total.get(name, 0) + amount
    return Amounts({name: amount for name, amount in total.items() if amount > 0}, pods=1000)


def filled_in(annotation: str) -> Iterator[Origin]:
    """The values that a pod's `kubernetes.io/limit-ranger` annotation says were defaults."""
    for resources, side, container in _FILLED_IN.findall(annotation):
        for resource in resources.split(", "):
            yield Origin(container, side, resource)


def as_submitted(resources: PodResources, annotation: str) -> PodResources:
    """Undo what a LimitRange filled in, leaving the values that are the user's own."""
    return _without_defaults(resources, annotation) if annotation else resources


@remembered(1024, lambda resources, annotation: weight_of(resources) + len(annotation))
def _without_defaults(resources: PodResources, annotation: str) -> PodResources:
    defaults = set(filled_in(annotation))

    def own(name: str, side: str, amounts: Amounts) -> Amounts:
        return Amounts({r: v for r, v in amounts.items() if Origin(name, side, r) not in defaults})

    containers = (
        replace(
            c, requests=own(c.name, "request", c.requests), limits=own(c.name, "limit", c.limits)
        )
        for c in resources.containers
    )
    return replace(resources, containers=tuple(containers))
