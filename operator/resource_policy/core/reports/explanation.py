"""Why a pod has its class, and the least that would mend its manifest."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.defaulting import with_api_defaults
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.apiserver.versions import RESIZE_SINCE
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.resources import PodResources
from resource_policy.core.policy.minimum import class_faults
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import clash_words
from resource_policy.core.policy.remedy.edits import Edit, remedy, with_examples
from resource_policy.core.workloads.assessment import Assessment, assess


class Forecast(Struct, frozen=True):
    """A pod if it were created now, and the least that makes it meet all that applies."""

    now: Assessment
    edits: list[Edit]
    clashes: list[str]
    remaining: tuple[Finding, ...]
    """What would still be wrong after the edits."""


def why_class(resources: PodResources) -> list[str]:
    """The causes only. Whether anything should change is for the policies to say."""
    found = qos_class(resources)
    where = "the pod-level resources" if resources.pod_level else "every container"
    if found == "Guaranteed":
        return [f"cpu and memory requests equal their limits in {where}"]
    if found == "BestEffort":
        return [f"cpu and memory requests and limits are unset or 0 in {where}"]
    return [fault.detail for fault in class_faults(resources, "Guaranteed")]


def forecast(pod: NextPod, rules: NamespaceRules) -> Forecast:
    now = assess(pod, rules)
    if not has_errors(now.findings):
        return Forecast(now, [], [], ())
    found = remedy(pod.resources, pod.labels, rules)
    clashes = [clash_words(name, sources) for (_, name), sources in found.clashes.items()]
    after = assess(replace(pod, resources=with_examples(pod.resources, found.edits)), rules)
    remaining = tuple(f for f in after.findings if f.is_error) if found.edits else ()
    return Forecast(now, found.edits, list(dict.fromkeys(clashes)), remaining)


def resize_obstacles(
    resources: PodResources, rules: NamespaceRules, told: Iterable[Finding] = ()
) -> list[str]:
    """An in-place resize goes through today's LimitRanges, for every container of the pod.

    `told` are refusals that the reader has been given already.
    """
    if rules.version < RESIZE_SINCE:
        return []
    outcome = admit(resources, rules.ranges)[0]
    if outcome.refusals and {f.key for f in outcome.refusals} <= {f.key for f in told}:
        return ["an in-place resize is refused unless it also mends what refuses its next pod"]
    if outcome.refusals:
        return [
            f"an in-place resize is refused unless it also mends {f.detail}"
            for f in outcome.refusals
        ]
    if (before := qos_class(resources)) != (after := qos_class(outcome.judged)):
        return [
            f"an in-place resize is refused: today's defaults would make it {after}, and a {before}"
            " pod can't change its class; re-create it instead"
        ]
    if outcome.judged.containers != with_api_defaults(resources).containers:
        return [
            "an in-place resize would also give it today's defaults for the values that it lacks"
        ]
    return []
