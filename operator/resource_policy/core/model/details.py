"""What only the commands read of a workload, as the operator has no use for it."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from resource_policy.api.selector import LabelSelector


class Heap(Struct, frozen=True):
    container: str
    flag: str
    """As it is written, such as -Xmx2g."""
    amount: int


class MemoryUse(Struct, frozen=True):
    """Memory that a container may take beside a heap of a stated size, and that its limit holds."""

    container: str
    what: str
    amount: int | None = None
    """None where the limit itself decides how much."""


class EmptyDir(Struct, frozen=True, kw_only=True):
    name: str
    in_memory: bool
    size_limit: int | None
    writers: tuple[str, ...]
    """The containers that mount it, and not read-only."""


class FieldRef(Struct, frozen=True):
    """A variable or a file that is given one of a container's values."""

    reader: str
    container: str
    side: str
    """Either "requests" or "limits"."""
    resource: str


class Detail(Struct, frozen=True, kw_only=True):
    heaps: tuple[Heap, ...] = ()
    field_refs: tuple[FieldRef, ...] = ()
    annotations: Mapping[str, str] = {}
    """Those of its template that an injector may look at."""
    memory_uses: tuple[MemoryUse, ...] = ()
    empty_dirs: tuple[EmptyDir, ...] = ()
    claims_devices: bool = False


NO_DETAIL = Detail()


class Hook(Struct, frozen=True, kw_only=True):
    """A Job or a Pod that Helm or Argo CD runs at some moments of a deploy."""

    moments: frozenset[str]
    """Of "install", "before", "after" and "delete"."""
    wave: tuple[str, ...] = ()
    """Hooks that have one in common run together. Helm's have none."""
    stays: bool = False
    """Whether its pod is kept when it has finished."""

    @property
    def alone(self) -> bool:
        """Whether it runs only before or after the life of its chart's workloads."""
        return self.moments <= {"install", "delete"}


class Webhook(Struct, frozen=True):
    """A mutating one that new pods pass through."""

    name: str
    namespaces: LabelSelector
    pods: LabelSelector


class PriorityClass(Struct, frozen=True):
    name: str
    value: int
    default: bool
    preempts: bool = True


def default_class(classes: Iterable[PriorityClass]) -> str:
    """Where a race has left several defaults, the server takes the lowest."""
    return min(((c.value, c.name) for c in classes if c.default), default=(0, ""))[1]
