"""The little that is kept of each cluster object.

Records are immutable, and equal when nothing that matters here has changed. They hold no
cycles, so the numerous ones stay out of the garbage collector's sight.
"""

from typing import Any

from msgspec import Struct, json

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.core.model.limits import Claim, Range
from resource_policy.core.model.placement import Placement
from resource_policy.core.model.shape import Shape

PackedLabels = bytes
"""Labels as JSON, a fraction of a dict's size. Only exemptions ever look inside."""


def unpack_labels(labels: PackedLabels) -> dict[str, str]:
    """Without our own flag, on which an exemption would make the flag come and go forever."""
    unpacked: dict[str, str] = json.decode(labels) or {}
    unpacked.pop(names.VIOLATION_LABEL, None)
    return unpacked


class Ref(Struct, frozen=True, gc=False):
    api_version: str
    kind: str
    name: str
    uid: str


class Policy(Struct, frozen=True):
    name: str
    spec: ResourcePolicySpec | None
    """None if the policy is invalid."""
    limits: Limits = ()
    priority: int = 0
    error: str = ""
    uid: str = ""
    generation: int = 0
    resource_version: str = ""
    status: dict[str, Any] = {}

    @property
    def ref(self) -> Ref:
        return Ref(names.API_VERSION, names.KIND, self.name, self.uid)

    @property
    def rank(self) -> tuple[int, str]:
        """The lowest rank wins a namespace."""
        return -self.priority, self.name


class Namespace(Struct, frozen=True, gc=False):
    name: str
    labels: dict[str, str]
    terminating: bool = False


class LimitRange(Struct, frozen=True, gc=False):
    range: Range
    uid: str = ""
    resource_version: str = ""
    labelled: bool = False
    """Whether it has our managed-by label."""
    policy: Ref | None = None
    other_owners: tuple[dict[str, Any], ...] = ()

    @property
    def ours(self) -> bool:
        """Either mark is enough, so that the loss of the other can be repaired."""
        return self.range.name == names.LIMIT_RANGE and (self.labelled or self.policy is not None)


class Flag(Struct, frozen=True, gc=False):
    """Our label and annotations on a pod."""

    qos_class: str | None = None
    reason: str | None = None
    policies: tuple[str, ...] = ()
    """Whose flag it is. The reason is for people, and may be cut short."""


NO_FLAG = Flag()


class Profile(Struct, frozen=True, eq=False, weakref=True):
    """What replicas have in common. One instance is shared, so it compares by identity."""

    shape: Shape
    labels: PackedLabels = b"{}"
    owner: Ref | None = None
    defaulted: str = ""
    """The LimitRanger's annotation."""
    flag: Flag = NO_FLAG


class Rejection(Struct, frozen=True, gc=False):
    """The scheduler's last word on an unschedulable pod."""

    insufficient: tuple[str, ...]
    since: float
    placement: Placement


class Pod(Struct, frozen=True, gc=False):
    uid: str
    profile: Profile
    live: bool = True
    """False for Succeeded, Failed and deleting pods, which are not judged or counted."""
    node: str | None = None
    """The node where it holds room, as a deleting pod still does and a finished one doesn't."""
    rejection: Rejection | None = None
    oom_kills: tuple[str, ...] = ()
    """An identity for each OOM kill that its status shows."""


class Workload(Struct, frozen=True, gc=False):
    """An object with a pod template."""

    ref: Ref
    shape: Shape
    labels: PackedLabels = b"{}"
    claims: tuple[Claim, ...] = ()
    owner: Ref | None = None
    replicas: int = 0
    short: bool = False
    """Whether its controller wants more pods than exist."""
    on_schedule: bool = False
    """Whether it is a CronJob that isn't suspended."""
    mixed: bool = False
    """Whether some of its own pods may come from an earlier template."""
    failure: str = ""
    """The message of its ReplicaFailure condition."""
