"""Judging and advising with less than a whole Regime."""

from collections.abc import Iterable, Iterator
from typing import Any

from resource_policy.api.exemption import QosAction
from resource_policy.api.policy import QosClass
from resource_policy.compat.stand_ins import Builds
from resource_policy.core.apiserver.messages import Refusal, read_refusal
from resource_policy.core.apiserver.qos import deciding, is_below, qos_class
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import PackedLabels, Pod, PodFlag, Profile
from resource_policy.core.model.shape import CPU_AND_MEMORY, Container, Shape
from resource_policy.core.policy.advice import advised
from resource_policy.core.policy.demand import reach
from resource_policy.core.policy.flags import desired_flags
from resource_policy.core.policy.minimum import QosRule, class_faults
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.remedy import Edit
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess_under


class Flag(metaclass=Builds):
    live = PodFlag

    def __new__(
        cls, qos_class: str | None = None, reason: str | None = None, policies: tuple[str, ...] = ()
    ) -> Any:
        return PodFlag(qos_class, reason, policies)


class PodFlagMembers:
    @property
    def qos_class(self: Any) -> Any:
        return self.label


class QosRuleMembers:
    def exempts(self: Any, labels: PackedLabels) -> bool:
        return reach(self, labels) == "exempt"


def _under(rule: QosRule, findings: Iterable[Finding], shape: Shape) -> tuple[Finding, ...]:
    return advised(tuple(findings), shape, b"{}", Regime(selection=Selection((), (rule,))))


def shortfall(
    shape: Shape, policy: str, minimum: QosClass, action: QosAction = "Audit"
) -> tuple[Finding, ...]:
    rule = QosRule(policy, minimum, action)
    return _under(rule, rule.judge(shape), shape)


def gap_findings(shape: Shape, target: QosClass) -> Iterator[Finding]:
    yield from _under(QosRule("", target), class_faults(shape, target), shape)


def gaps(shape: Shape, target: QosClass) -> Iterator[tuple[Container, str, str]]:
    """The part, its first field at fault, and the fix, for a pod that is below `target`."""
    parts = {part.name: part for part in shape.parts}
    for found in gap_findings(shape, target):
        yield parts[found.container or ""], found.field or "", found.detail


def smallest_change(shape: Shape, target: QosClass) -> list[Edit]:
    """To reach a class, if nothing else applied. `remedy` allows for all that does."""
    if not is_below(qos_class(shape), target):
        return []
    if target == "Burstable":
        part, _, _ = next(gaps(shape, target))
        return [Edit(part, "limits" if "memory" in part.limits else "requests", "memory", None)]
    edits = []
    for part in deciding(shape):
        for name in CPU_AND_MEMORY:
            request, limit = part.requests.get(name), part.limits.get(name)
            amount = max(limit or 0, request or 0) or None
            if not limit or limit != amount:
                edits.append(Edit(part, "limits", name, amount))
            # A missing request copies the limit, but an explicit one has to be changed.
            if request is not None and request != amount:
                edits.append(Edit(part, "requests", name, amount))
    return edits


def desired_flag(pod: Pod, selection: Selection, stalled: Iterable[str] = ()) -> PodFlag:
    return desired_flags(pod, Regime(selection=selection), stalled)[0]


def violation_flag(shape: Shape, broken: tuple[tuple[str, QosClass], ...]) -> PodFlag:
    """The flag of a pod that is below these policies' minimums."""
    selection = Selection((), tuple(QosRule(*rule) for rule in broken))
    return desired_flag(Pod("", Profile(shape)), selection)


def assess(pod: NextPod, ranges: tuple[Range, ...], selection: Selection) -> Assessment:
    return assess_under(pod, Regime(ranges, selection))


def standing_refusal(
    message: str, ranges: Iterable[Range], quotas: Iterable[Quota], denies: bool
) -> Refusal | None:
    """None if something else refused the pod, or if what did has been lifted since.

    A condition stays until its controller retries, and an Event for an hour.
    """
    quotas = tuple(quotas)
    refusal = read_refusal(message, ranges, quotas, denies)
    return refusal if refusal and refusal.stands(quotas) else None


def worst(assessments: Iterable[Assessment]) -> Assessment:
    return max(assessments, key=lambda assessment: assessment.gravity)
