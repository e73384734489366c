"""Why a pod has its class, and the least that would mend its manifest."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.defaulting import with_api_defaults
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.apiserver.versions import RESIZE_SINCE
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.shape import Shape
from resource_policy.core.policy.advice import clash_words
from resource_policy.core.policy.minimum import class_faults
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.remedy import Edit, remedy, with_examples
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess_under


class Prospect(Struct, frozen=True):
    """A pod if it were created now, and the least that makes it meet all that applies."""

    now: Assessment
    edits: list[Edit]
    clashes: list[str]
    remaining: tuple[Finding, ...]
    """What would still be wrong after the edits."""


def why_class(shape: Shape) -> list[str]:
    """The causes only. Whether anything should change is for the policies to say."""
    found = qos_class(shape)
    where = "the pod-level resources" if shape.pod_level else "every container"
    if found == "Guaranteed":
        return [f"cpu and memory requests equal their limits in {where}"]
    if found == "BestEffort":
        return [f"cpu and memory requests and limits are unset or 0 in {where}"]
    return [fault.detail for fault in class_faults(shape, "Guaranteed")]


def prospect(pod: NextPod, regime: Regime) -> Prospect:
    now = assess_under(pod, regime)
    if not has_errors(now.findings):
        return Prospect(now, [], [], ())
    found = remedy(pod.shape, pod.labels, regime)
    clashes = [clash_words(name, sources) for (_, name), sources in found.clashes.items()]
    after = assess_under(replace(pod, shape=with_examples(pod.shape, found.edits)), regime)
    remaining = tuple(f for f in after.findings if f.severity == "error") if found.edits else ()
    return Prospect(now, found.edits, list(dict.fromkeys(clashes)), remaining)


def resize_obstacles(shape: Shape, regime: Regime, told: Iterable[Finding] = ()) -> list[str]:
    """An in-place resize goes through today's LimitRanges, for every container of the pod.

    `told` are refusals that the reader has been given already.
    """
    if regime.version < RESIZE_SINCE:
        return []
    outcome = admit(shape, regime.ranges)[0]
    if outcome.refusals and {f.subject for f in outcome.refusals} <= {f.subject for f in told}:
        return ["an in-place resize is refused unless it also mends what refuses its next pod"]
    if outcome.refusals:
        return [
            f"an in-place resize is refused unless it also mends {f.detail}"
            for f in outcome.refusals
        ]
    if (before := qos_class(shape)) != (after := qos_class(outcome.judged)):
        return [
            f"an in-place resize is refused: today's defaults would make it {after}, and a {before}"
            " pod can't change its class; re-create it instead"
        ]
    if outcome.judged.containers != with_api_defaults(shape).containers:
        return [
            "an in-place resize would also give it today's defaults for the values that it lacks"
        ]
    return []
