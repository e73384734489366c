"""Every kind of finding: its ID, which is public, and its severity, meaning and help."""

from enum import StrEnum, auto
from typing import Literal, Self

Severity = Literal["error", "warning"]
_E, _W = "error", "warning"
_SAYS = "The message says what to do."
_FIX = "`resource-policy fix` derives the value, or says what there is to decide."
_RANGE = "Change the value as the message says, or ask the platform team to change the LimitRange."
_QUOTA = "Lower requests or replicas, or ask the platform team for the quota in the message."
_RESTART = "Its next pod is fine, so restart it."
_POLICY = "Change the policy as the message says."


class Check(StrEnum):
    """A member is its ID, which is its name in lower case and with hyphens."""

    severity: Severity
    meaning: str
    help: str
    __repr__ = str.__repr__

    @staticmethod
    def _generate_next_value_(name: str, *_: object, **__: object) -> str:
        return name.lower().replace("_", "-")

    def __new__(cls, text: str, severity: Severity, meaning: str, advice: str = _SAYS) -> Self:
        member = str.__new__(cls, text)
        member._value_ = text
        member.severity, member.meaning, member.help = severity, meaning, advice
        return member

    QOS_BELOW_MINIMUM = auto(), _E, "The pod's QoS class is below a policy's minimum.", _FIX
    RULE_VIOLATED = auto(), _E, "A container breaks a rule of a policy.", _FIX
    TOO_MANY_CONTAINERS = auto(), _E, "The pod has more containers than Warn and Deny can check."
    REQUEST_ABOVE_DEFAULT_LIMIT = auto(), _E, "A request is above the default limit.", _FIX
    REQUEST_ABOVE_LIMIT = auto(), _E, "A request is above its limit.", _FIX
    INVALID_RESOURCE = auto(), _E, "Kubernetes refuses this resource or value in any namespace."
    POD_LEVEL_TOO_SMALL = auto(), _E, "The pod-level resources don't hold the containers'.", _FIX
    BELOW_MIN = auto(), _E, "A value is below a LimitRange's minimum.", _RANGE
    ABOVE_MAX = auto(), _E, "A value is above a LimitRange's maximum.", _RANGE
    ABOVE_RATIO = auto(), _E, "A limit is too far above its request for a LimitRange.", _RANGE
    CLAIM_BELOW_MIN = auto(), _E, "A claim is below a LimitRange's minimum.", _RANGE
    CLAIM_ABOVE_MAX = auto(), _E, "A claim is above a LimitRange's maximum.", _RANGE
    QUOTA_VALUE_MISSING = auto(), _E, "A quota demands a value that a container lacks.", _FIX
    QUOTA_EXCEEDED = auto(), _E, "The workloads, or their claims, don't fit a quota.", _QUOTA
    ROLLOUT_BLOCKED_BY_QUOTA = auto(), _E, "Its next rollout can neither add a pod nor remove one."
    REFUSED_BY_SERVER = (
        auto(),
        _E,
        "The server refuses its pods, for a cause that no template shows.",
    )
    EVICTED = auto(), _E, "The kubelet evicted its pods."
    RESIZE_STUCK = auto(), _E, "A resize waits, so a pod doesn't have what its spec says."
    QUEUED = auto(), _E, "A queue or a scheduling gate holds its pods."
    SHORT_OF_PODS = auto(), _E, "It lacks running pods, and no other finding says why."
    NO_NODE_FITS = auto(), _E, "A new pod would find no node."
    ROLLOUT_WAITS_FOR_ITSELF = auto(), _E, "Its new pod needs the place that an old one holds."
    NOT_REPLACED = auto(), _E, "Nothing would make the pod again."
    DRAIN_BLOCKED = auto(), _E, "The pod makes a drain hang or fail."
    UNUSABLE_INPUT = auto(), _E, "A file or an object could not be read, so it was not judged."

    AUTOSCALER_ABOVE_QUOTA = auto(), _W, "Its autoscaler's maximum doesn't fit a quota.", _QUOTA
    ROLLOUT_BLOCKED_AT_MAXIMUM = auto(), _W, "Its rollout would stick at its autoscaler's maximum."
    QUOTA_BRIEFLY_FULL = auto(), _W, "Its pods wait for room that a quota is about to get back."
    BUDGET_GATE_UNREACHABLE = auto(), _W, "The API server doesn't reach the shared budgets' gate."
    GROUP_NOT_WHOLE = auto(), _W, "Other namespaces may share the budget, and were not counted."
    QUOTA_KEY_INEFFECTIVE = auto(), _W, "A quota has a key that counts nothing."
    AUTOSCALER_NEEDS_REQUEST = auto(), _W, "Its autoscaler needs a request that a container lacks."
    HEAP_ABOVE_LIMIT = auto(), _W, "A heap flag is at or above the container's memory limit."
    VOLUME_ABOVE_LIMIT = auto(), _W, "An emptyDir may grow past the limit that counts it."
    SIZED_ELSEWHERE = auto(), _W, "A VerticalPodAutoscaler or a webhook sets its pods' resources."
    PREEMPTED = auto(), _W, "Its pods would give way to those of a higher priority."
    INJECTION_NOT_SEEN = auto(), _W, "A webhook may add containers that no pod shows."
    NOT_IN_FORCE = auto(), _W, "Something that a policy asks for is missing in the cluster."
    NO_USAGE = auto(), _W, "Prometheus has nothing on what a container uses."
    SHORT_HISTORY = auto(), _W, "Too little history was found to lower a value."
    SIZE_KEPT = auto(), _W, "A value stays, although the usage calls for another."
    LARGER_THAN_NODES = auto(), _W, "At its new size, the pod fits on no node."
    RANDOM_DEFAULTS = auto(), _W, "LimitRanges set different defaults, so the outcome varies."
    RUNNING_PODS_BELOW_MINIMUM = auto(), _W, "Its running pods are below a minimum.", _RESTART
    RUNNING_PODS_BREAK_RULE = auto(), _W, "Its running pods break a rule.", _RESTART
    RUNNING_PODS_DIFFER = auto(), _W, "A pod like its running ones would be refused."
    PAUSED_TEMPLATE = auto(), _W, "A paused Deployment's template would be refused."
    FAILED_CREATE = auto(), _W, "Its last pod was refused, for a cause that may have passed."
    FINDINGS_LEFT_OUT = auto(), _W, "It has more findings than are shown."
    FLAG_IN_SELECTOR = auto(), _W, "A workload's selector names one of the operator's labels."
    GUARDRAIL_REMOVED = auto(), _W, "A cap, a bound or a Deny won't apply after the change."
    LABEL_VALUE_UNKNOWN = auto(), _W, "A selector depends on a label that a controller chooses."
    MEMORY_IN_MILLIBYTES = auto(), _W, "The suffix m means thousandths of a byte."
    SIZE_UNKNOWN = auto(), _W, "The file doesn't say how many pods it has."
    KIND_NOT_CHECKED = auto(), _W, "An object seems to make pods, and was not judged."
    NOT_FOLLOWED = auto(), _W, "What an object of Flux or Argo CD deploys could not all be read."
    NOTHING_CHECKED = auto(), _W, "The input held objects, and no workload was judged."
    NOT_CHECKED = auto(), _W, "Something that bears on the result could not be read."
    KUSTOMIZATION_NOT_BUILT = auto(), _W, "A kustomization's files were read without building it."
    VERSION_NOT_TESTED = auto(), _W, "The rules of this version of Kubernetes are not known."
    NAMESPACE_LABELS_UNKNOWN = auto(), _W, "Which policies select a namespace is unknown."
    NO_POLICY_APPLIES = auto(), _W, "No policy, LimitRange or quota applies to a namespace."
    LIMIT_RANGE_CONFLICT = auto(), _W, "Another LimitRange stands beside the policy's, or for it."
    QUOTA_CONFLICT = auto(), _W, "Another ResourceQuota has the name of the policy's."

    MAX_BECOMES_REQUEST = auto(), _W, "Kubernetes makes the maximum the default request.", _POLICY
    TINY_DEFAULT_REQUEST = auto(), _W, "Kubernetes makes the minimum the default request.", _POLICY
    DEFAULTS_BELOW_QOS_MINIMUM = auto(), _W, "The defaults are below the policy's minimum.", _POLICY
    DEFAULTS_BREAK_RULE = auto(), _W, "The defaults break the policy's own rule.", _POLICY
    DEFAULTS_BREAK_RATIO = auto(), _W, "The defaults break the policy's own ratio.", _POLICY
    DEFAULTS_BREAK_POD_MAX = auto(), _W, "The defaults are above the maximum for a pod.", _POLICY
    DEFAULTS_BREAK_POD_MIN = auto(), _W, "The defaults are below the minimum for a pod.", _POLICY
    DEFAULTS_INVALID = auto(), _W, "No pod may have this default.", _POLICY
    RULES_CONTRADICT = auto(), _W, "No container can meet all that the policy asks.", _POLICY
    QUOTA_NEEDS_DEFAULTS = auto(), _W, "The quota demands a value that has no default.", _POLICY
    EXEMPTION_EXPIRED = auto(), _W, "The exemption no longer exempts anything.", _POLICY
    OVERRIDE_EXPIRED = auto(), _W, "The override no longer changes a quota.", _POLICY
    OVERRIDE_MATCHES_NOTHING = (
        auto(),
        _W,
        "An override names no selected namespace or group.",
        _POLICY,
    )
    MEMBER_MATCHES_NOTHING = auto(), _W, "An entry of members matches no namespace.", _POLICY
    RESERVED_ABOVE_TOTAL = auto(), _W, "A group's reservations are above its total.", _POLICY
    CAP_ENDS_WITH_OVERRIDE = auto(), _W, "A key has no cap once its override has expired.", _POLICY
    SLOWS_ADMISSION = (
        auto(),
        _W,
        "Many policies cost each new pod time, and can't refuse one.",
        _POLICY,
    )
    FLAGS_REFUSED = auto(), _W, "Something refuses the operator's labels on pods."
