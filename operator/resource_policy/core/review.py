"""The state of one namespace's pods and workloads, for metrics, status and reports."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.policy import QosClass
from resource_policy.core.assessment import NextPod, assess, worst
from resource_policy.core.defaulting import Range
from resource_policy.core.findings import Finding, summarize
from resource_policy.core.ownership import Family, Workloads, families
from resource_policy.core.qos import qos_class, shortfall
from resource_policy.core.records import Pod, Ref
from resource_policy.core.selection import Selection

State = Literal["Blocked", "AtRisk", "Violating"]
STATES: tuple[State, ...] = ("Blocked", "AtRisk", "Violating")
# How the server words a refusal that a LimitRange or a policy caused. Quotas word it otherwise.
_OUR_REFUSAL = re.compile(
    r"usage per (Container|Pod)|limit to request ratio|must be less than or equal to"
    rf"|aggregate container requests|{names.DENY_ADMISSION_POLICY}"
)


class Trouble(Struct, frozen=True, gc=False):
    ref: Ref
    state: State
    pods: int
    findings: tuple[Finding, ...]
    policy: str | None = None
    """For Violating, the policy whose minimum it is."""

    @property
    def message(self) -> str:
        return f"{'Pod' if self.state == 'Violating' else 'Next pod'} {summarize(self.findings)}"


class Review(Struct, gc=False):
    classes: dict[QosClass, int] = {}
    violations: dict[tuple[str, QosClass], int] = {}
    """Pods by policy and class."""
    exempt: dict[str, int] = {}
    troubles: list[Trouble] = []
    at_risk: int = 0
    blocked: int = 0


def review(
    pods: Mapping[str, Pod], workloads: Workloads, ranges: tuple[Range, ...], selection: Selection
) -> Review:
    result = Review()
    can_refuse = bool(ranges) or any(rule.action == "Deny" for rule in selection.rules)
    for family in families(pods, workloads):
        _count(family, selection, result)
        if can_refuse:
            for trouble in _refused(family, ranges, selection):
                result.troubles.append(trouble)
                result.at_risk += trouble.state == "AtRisk"
                result.blocked += trouble.state == "Blocked"
    return result


def _count(family: Family, selection: Selection, result: Review) -> None:
    violating: dict[str, Trouble] = {}
    for profile, count in family.pods.items():
        found = qos_class(profile.shape)
        result.classes[found] = result.classes.get(found, 0) + count
        for rule, exempt in selection.unmet(found, profile.labels):
            policy = rule.policy
            if exempt:
                result.exempt[policy] = result.exempt.get(policy, 0) + count
                continue
            result.violations[policy, found] = result.violations.get((policy, found), 0) + count
            findings, total = shortfall(profile.shape, policy, rule.minimum), count
            if earlier := violating.get(policy):
                total += earlier.pods
                # Sorted, so that the result doesn't depend on the order in which pods arrived.
                if earlier.findings != findings:
                    findings = tuple(sorted({*earlier.findings, *findings}, key=_by_message))
            violating[policy] = Trouble(family.ref, "Violating", total, findings, policy)
    result.troubles += violating.values()


def _by_message(finding: Finding) -> str:
    return finding.message


def _refused(family: Family, ranges: tuple[Range, ...], selection: Selection) -> Iterator[Trouble]:
    def refusals(pods: list[NextPod]) -> tuple[Finding, ...]:
        return worst(assess(pod, ranges, selection) for pod in pods).refusals

    # Only ReplicaSets record a refusal in their status. For every kind, a controller that
    # lacks pods and whose next pod would be refused is being refused.
    for member in sorted(family.members, key=lambda m: (m.owner is not None, m.ref.name)):
        findings = refusals(family.next_pods_of(member)) if member.short else ()
        if not findings and _OUR_REFUSAL.search(member.failure):
            # The pod's generated name differs on each attempt.
            cause = re.sub(r'^[Pp]ods? "[^"]*" is \w+: ', "", member.failure)
            findings = (Finding("refused-by-server", "error", "was refused", cause),)
        if findings:
            yield Trouble(family.ref, "Blocked", family.pod_count, findings)
            break
    running = family.pods or any(member.on_schedule for member in family.members)
    if running and (findings := refusals(family.next_pods())):
        yield Trouble(family.ref, "AtRisk", family.pod_count, findings)
