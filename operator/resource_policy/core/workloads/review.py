"""The state of one namespace's pods and workloads, for metrics, status and reports."""

import re
from collections.abc import Iterator, Mapping

from resource_policy.api import names
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.findings import Finding, merged
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Pod
from resource_policy.core.model.troubles import Review, Trouble
from resource_policy.core.policy.ruling import breaches, by_policy
from resource_policy.core.policy.selection import Selection
from resource_policy.core.workloads.assessment import NextPod, assess, worst
from resource_policy.core.workloads.ownership import Family, Workloads, families

# How the server words a refusal that a LimitRange or a policy caused. Quotas word it otherwise.
_OUR_REFUSAL = re.compile(
    r"usage per (Container|Pod)|limit to request ratio|must be less than or equal to"
    rf"|aggregate container requests|{names.DENY_ADMISSION_POLICY}"
)


def review(
    pods: Mapping[str, Pod], workloads: Workloads, ranges: tuple[Range, ...], selection: Selection
) -> Review:
    result = Review()
    can_refuse = bool(ranges) or any(rule.action == "Deny" for rule in selection.demands)
    for family in families(pods, workloads):
        _count(family, selection, result)
        if can_refuse:
            for trouble in _refused(family, ranges, selection):
                result.troubles.append(trouble)
                result.at_risk += trouble.state == "AtRisk"
                result.blocked += trouble.state == "Blocked"
    return result


def _count(family: Family, selection: Selection, result: Review) -> None:
    violating: dict[str, tuple[int, list[list[Finding]]]] = {}
    for profile, count in family.pods.items():
        found = qos_class(profile.shape)
        result.classes[found] = result.classes.get(found, 0) + count
        ruling = breaches(profile.shape, profile.labels, selection)
        for policy in by_policy(ruling.exempted):
            result.exempt[policy] = result.exempt.get(policy, 0) + count
        for policy, findings in by_policy(ruling.findings).items():
            result.violations[policy, found] = result.violations.get((policy, found), 0) + count
            total, groups = violating.get(policy, (0, []))
            groups.append(findings)
            violating[policy] = total + count, groups
    for policy, (total, groups) in violating.items():
        result.troubles.append(Trouble(family.ref, "Violating", total, merged(groups), policy))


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
