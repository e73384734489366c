"""Why one pod has its class, and the least that would mend it."""

from msgspec import Struct

from resource_policy.api.policy import QOS_CLASSES
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Profile
from resource_policy.core.model.shape import Shape, as_submitted
from resource_policy.core.policy.minimum import gaps
from resource_policy.core.policy.remedy import Edit, edited, smallest_change
from resource_policy.core.policy.selection import Selection
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess


class Prospect(Struct, frozen=True):
    """The same pod if it were created now, and the least that makes it meet every minimum."""

    now: Assessment
    edits: list[Edit]
    refusals: tuple[Finding, ...]
    """What the pod would meet after the edits."""


def why_class(shape: Shape) -> list[str]:
    found = qos_class(shape)
    where = "the pod-level resources" if shape.pod_level else "every container"
    if found == "Guaranteed":
        return [f"cpu and memory requests equal their limits in {where}"]
    if found == "BestEffort":
        return [f"cpu and memory requests and limits are unset or 0 in {where}"]
    return [detail for _, _, detail in gaps(shape, "Guaranteed")]


def prospect(profile: Profile, ranges: tuple[Range, ...], selection: Selection) -> Prospect:
    own = as_submitted(profile.shape, profile.defaulted)
    now = assess(NextPod(own, profile.labels), ranges, selection)
    minimums = (finding.minimum for finding in now.findings if finding.minimum)
    edits = smallest_change(now.stored, max(minimums, key=QOS_CLASSES.index, default="BestEffort"))
    after = edited(own, edits) if edits else None
    refusals = assess(NextPod(after, profile.labels), ranges, selection).refusals if after else ()
    return Prospect(now, edits, refusals)
