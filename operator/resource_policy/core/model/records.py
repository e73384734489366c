"""The little that is kept of each cluster object.

Records are immutable, and equal when nothing that matters here has changed. They hold no
cycles, so the numerous ones stay out of the garbage collector's sight.
"""

from typing import Any

from msgspec import Struct, json

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.api.selector import LabelSelector
from resource_policy.core.model.limits import Claim, Range
from resource_policy.core.model.needs import Terms
from resource_policy.core.model.placement import Placement
from resource_policy.core.model.quotas import PLAIN_MEMBER, Later, Member, Quota, QuotaTable
from resource_policy.core.model.resources import PodResources, scheduled_requests
from resource_policy.core.model.symptoms import Symptom, SymptomKind

PackedLabels = bytes
"""Labels as JSON, a fraction of a dict's size. Only exemptions ever look inside."""


UNKNOWN_VALUE = "?"
"""Stands for a value that a controller has yet to choose. No real label can have it."""


def is_placeholder(text: object) -> bool:
    """Of a tool that fills in single values, and leaves the rest of the file as it is."""
    return isinstance(text, str) and (text == "_" or "${" in text or "$(" in text)


def unpack_labels(labels: PackedLabels) -> dict[str, str]:
    """Without our own flags, on which an exemption would make a flag come and go forever."""
    unpacked: dict[str, str] = json.decode(labels) or {}
    for keys in names.FLAGS:
        unpacked.pop(keys.label, None)
    return unpacked


class Ref(Struct, frozen=True, gc=False):
    api_version: str
    kind: str
    name: str
    uid: str


_BUILT_IN = {
    "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"),
    "batch/v1": ("Job", "CronJob"),
    "v1": ("ReplicationController",),
}


_SPELLINGS = {
    "Pod": "po",
    "Namespace": "ns",
    "Deployment": "deploy",
    "ReplicaSet": "rs",
    "StatefulSet": "sts",
    "DaemonSet": "ds",
    "ReplicationController": "rc",
    "Job": "job",
    "CronJob": "cj",
}


def kind_named(word: str) -> str | None:
    """As kubectl takes it, in lower case."""
    found = (k for k, short in _SPELLINGS.items() if word in (k.lower(), f"{k.lower()}s", short))
    return next(found, None)


def is_custom(owner: Ref | None) -> bool:
    """Whether it is an owner that can't be read, and is known only by what it makes."""
    return owner is not None and owner.kind not in _BUILT_IN.get(owner.api_version, ())


class Policy(Struct, frozen=True, kw_only=True):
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
    rules: tuple[Terms, ...] = ()
    quota: QuotaTerms | None = None
    skips_admission: bool = False
    """Whether it has the label that makes the admission bindings pass over it."""
    orphaning: bool = False
    """Whether it is being deleted with the wish that its objects stay. It has no spec then."""
    table: QuotaTable | None = None
    """In a Selection, `quota` has been looked up in it, and `later` and `member` are set."""
    later: Later = ()
    member: Member = PLAIN_MEMBER

    @property
    def ref(self) -> Ref:
        return Ref(names.API_VERSION, names.KIND, self.name, self.uid)

    @property
    def rank(self) -> tuple[int, str]:
        """The lowest rank wins a namespace."""
        return -self.priority, self.name


class Namespace(Struct, frozen=True, gc=False, kw_only=True):
    name: str
    labels: dict[str, str]
    terminating: bool = False
    protected: bool = False
    """Whether the operator runs there, which makes it one that no policy selects."""


class Owned(Struct, frozen=True, gc=False, kw_only=True):
    """An object of a kind that the operator writes."""

    uid: str = ""
    resource_version: str = ""
    labelled: bool = False
    """Whether it has our managed-by label."""
    policy: Ref | None = None
    other_owners: tuple[dict[str, Any], ...] = ()
    editor: str = ""
    """The field manager that last changed it, other than ours."""
    heirs: tuple[Ref, ...] = ()
    """The policies that own it without controlling it, so that it outlives the one that does."""


class LimitRange(Owned, frozen=True, gc=False, kw_only=True):
    range: Range

    @property
    def ours(self) -> bool:
        """Either mark is enough, so that the loss of the other can be repaired."""
        return self.range.name == names.LIMIT_RANGE and (self.labelled or self.policy is not None)


class ResourceQuota(Owned, frozen=True, gc=False, kw_only=True):
    quota: Quota
    enforced: bool = False
    """Whether its status, which is what admission reads, has caught up with its spec."""
    in_force: Amounts = NOTHING
    """Its `status.hard`."""
    gated: bool = False
    """Whether it has the label that shows its charges to the gate."""
    budget_terms: str = ""
    obsolete: bool = False
    """Whether it has annotations of ours that are to be removed."""

    @property
    def ours(self) -> bool:
        named = self.quota.name in (names.QUOTA, names.STAND_IN)
        return named and (self.labelled or self.policy is not None)

    def is_marked_for(self, budget_terms: str) -> bool:
        """They are empty outside a budget."""
        marks = self.gated, self.budget_terms, self.obsolete
        return marks == (bool(budget_terms), budget_terms, False)


class Applied(Owned, frozen=True, gc=False, kw_only=True):
    """An AppliedResourcePolicy, of which the operator needs to know only whether it is right."""

    content: bytes
    """A digest of its spec, then one of its status."""


class PodFlag(Struct, frozen=True, gc=False):
    """Our label and annotations on a pod."""

    label: str | None = None
    reason: str | None = None
    policies: tuple[str, ...] = ()
    """Whose flag it is. The reason is for people, and may be cut short."""


NO_FLAG = PodFlag()
MOST_FLAG_POLICIES = 64


class Profile(Struct, frozen=True, cache_hash=True, weakref=True, kw_only=True):
    """What replicas have in common, and share one instance of."""

    resources: PodResources
    labels: PackedLabels = b"{}"
    owner: Ref | None = None
    defaulted: str = ""
    """The LimitRanger's annotation."""
    flag: PodFlag = NO_FLAG
    per_node: bool = False
    """Whether every new node comes with such a pod: a DaemonSet's, or a static one."""
    rule_flag: PodFlag = NO_FLAG
    edited: bool = False
    """Whether its spec was changed after it was created, as by a resize."""
    vertical: str = ""
    """The name of the VerticalPodAutoscaler that has sized it."""

    @property
    def flags(self) -> tuple[PodFlag, PodFlag]:
        """In the order of `names.FLAGS`."""
        return self.flag, self.rule_flag


class Rejection(Struct, frozen=True, gc=False, kw_only=True):
    """The scheduler's last word on an unschedulable pod."""

    insufficient: tuple[str, ...]
    since: float
    placement: Placement
    no_slot: bool = False
    """Whether some nodes have too many pods."""
    words: str = ""
    """Its message, where no shortage explains it."""
    claims: tuple[str, ...] = ()
    """Its ResourceClaims, if it waits for a device."""
    devices: tuple[str, ...] = ()
    """What those lack, as far as that is known, by the names of extended resources."""

    @property
    def short_of(self) -> tuple[str, ...]:
        return *self.insufficient, *self.devices


class Pod(Struct, frozen=True, gc=False, kw_only=True):
    uid: str
    profile: Profile
    live: bool = True
    """False for Succeeded, Failed and deleting pods, which are not judged or counted."""
    node: str | None = None
    """The node where it holds room, as a deleting pod still does and a finished one doesn't."""
    rejection: Rejection | None = None
    oom_kills: tuple[str, ...] = ()
    """An identity for each OOM kill that its status shows."""
    held: Amounts | None = None
    """What the scheduler counts, if a resize makes that differ from the spec."""
    created: float = 0
    """Kept only where the owner is of a custom kind."""
    lost: bool = False
    """Whether it was deleted or has failed, unlike one that runs or has done its work."""
    charged_until: float = 0
    """When quotas stop charging for a Terminating pod, even if it stays."""
    symptoms: tuple[Symptom, ...] = ()

    def shows(self, kind: SymptomKind) -> Symptom | None:
        return next((found for found in self.symptoms if found.kind == kind), None)

    @property
    def leaving(self) -> bool:
        """Whether it is Terminating, and so still holds its room."""
        return not self.live and self.node is not None

    @property
    def requests(self) -> Amounts:
        return self.held or scheduled_requests(self.profile.resources)

    @property
    def resources(self) -> PodResources:
        return self.profile.resources


class Rolling(Struct, frozen=True):
    """A rollout that adds pods before it removes any. Each is a number, or a percentage."""

    surge: int | str = "25%"
    unavailable: int | str = "25%"


class Runs(Struct, frozen=True, gc=False, kw_only=True):
    """Of a Job or a CronJob, whose pods stay when they have finished."""

    pods: int
    """How many have yet to finish in one run."""
    kept: int = 0
    """How many a CronJob keeps from its earlier runs."""
    last: float = 0
    """When the last Job that a CronJob did create was due."""


class Workload(Struct, frozen=True, gc=False, kw_only=True):
    """An object with a pod template."""

    ref: Ref
    resources: PodResources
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
    """What its conditions say of a pod or a ReplicaSet that it could not create."""
    paused: bool = False
    finished: bool = False
    """A Job that has ended. It is kept if it failed, or to show what its custom owner makes."""
    indexed: bool = False
    own_selector: bool = False
    """Whether it is a Job with `manualSelector`, whose pods get no labels added."""
    first_ordinal: int = 0
    rolling: Rolling | None = None
    flag_selector: LabelSelector | None = None
    """Its selector, which is kept only if it names one of our labels."""
    runs: Runs | None = None
    symptom: Symptom | None = None
    """Why it lacks pods, or since when."""


class FailedCreate(Struct, frozen=True, gc=False, kw_only=True):
    """An Event that says that a controller could not create a pod, a claim or a Job."""

    owner: Ref
    message: str
    time: float


class Eviction(Struct, frozen=True):
    """From an Event, which outlives the pod of a StatefulSet or a DaemonSet."""

    pod: Ref
    symptom: Symptom
