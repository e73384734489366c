"""What each kind of finding that `check` can give means, and what to do about it."""

_RANGE = "Change the value as the message says, or ask the platform team to change the LimitRange."
_POLICY = "Change the policy as the message says."
_QUOTA = (
    "Lower requests or replicas, or ask the platform team for the quota that the message names."
)
_FIX = "`resource-policy fix` derives the value, or says what there is to decide."
_SAYS = "The message says what to do."

HELP = {
    "qos-below-minimum": ("The pod's QoS class is below a policy's minimum.", _FIX),
    "rule-violated": ("A container breaks a rule of a policy.", _FIX),
    "too-many-containers": ("The pod has more containers than Warn and Deny can check.", _SAYS),
    "findings-left-out": ("The pod has more containers at fault than are named.", _SAYS),
    "flag-in-selector": ("A workload's selector names one of the operator's labels.", _SAYS),
    "request-above-default-limit": (
        "A request is above the limit that the container gets by default.",
        _FIX,
    ),
    "request-above-limit": ("A request is above its limit.", _FIX),
    "invalid-resource": ("Kubernetes refuses this resource or value in any namespace.", _SAYS),
    "pod-level-too-small": ("The pod-level resources don't hold the containers'.", _FIX),
    "below-min": ("A value is below a LimitRange's minimum.", _RANGE),
    "above-max": ("A value is above a LimitRange's maximum.", _RANGE),
    "above-ratio": ("A limit is too far above its request for a LimitRange.", _RANGE),
    "claim-below-min": ("A claim is below a LimitRange's minimum.", _RANGE),
    "claim-above-max": ("A claim is above a LimitRange's maximum.", _RANGE),
    "quota-value-missing": ("A quota demands a request or a limit that a container lacks.", _FIX),
    "quota-exceeded": (
        "The workloads at their replicas, or their claims, don't fit a quota.",
        _QUOTA,
    ),
    "rollout-blocked-by-quota": (
        "Its next rollout can neither add a pod nor remove one.",
        "Raise the quota, or set the maxUnavailable that the message names.",
    ),
    "autoscaler-above-quota": ("Its autoscaler's maximum doesn't fit a quota.", _QUOTA),
    "random-defaults": ("LimitRanges set different defaults, so the outcome varies.", _SAYS),
    "memory-in-millibytes": (
        "The suffix m means thousandths of a byte.",
        "Write Mi for mebibytes.",
    ),
    "label-value-unknown": ("A selector depends on a label that a controller will choose.", _SAYS),
    "size-unknown": ("The file doesn't say how many pods it has.", _SAYS),
    "kind-not-checked": ("An object seems to make pods, and was not judged.", _SAYS),
    "not-checked": ("Something that bears on the result could not be read.", _SAYS),
    "kustomization-not-built": (
        "A kustomization's files were read without building it.",
        "Pass its folder with -k.",
    ),
    "version-not-tested": ("The rules of this version of Kubernetes are not known.", _SAYS),
    "namespace-labels-unknown": ("Which policies select a namespace is unknown.", _SAYS),
    "no-policy-applies": ("No policy, LimitRange or quota applies to a namespace.", _SAYS),
    "limit-range-conflict": (
        "Another LimitRange stands beside or in place of the policy's.",
        _SAYS,
    ),
    "quota-conflict": ("Another ResourceQuota has the name of the policy's.", _SAYS),
    "unusable-input": ("A file or an object could not be read, so it was not judged.", _SAYS),
}
OF_A_POLICY = ("A policy has a setting that is legal, but likely to do harm.", _POLICY)
