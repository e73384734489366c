"""All that there is to say of a workload's next pods, for `check`, `plan` and `recommend`."""

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.evaluate.cautions import cautions
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors, merged, plural
from resource_policy.core.model.limits import Claim
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.quotas.usage import claim_ref
from resource_policy.core.workloads.assessment import Assessment, assess
from resource_policy.core.workloads.dependents import NO_DEPENDENTS
from resource_policy.core.workloads.mending import with_side_effects
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.pod_sets import PodSet, caveated
from resource_policy.core.workloads.refusals import reported, standing
from resource_policy.core.workloads.server_words import (
    dry_run_refusals,
    foreign_refusal,
    open_complaints,
    refused_today,
)

_Found = tuple[Finding, ...]
_ADVISED = 64
_NO_PODS = Finding.of(
    Check.KIND_NOT_CHECKED,
    "was not checked",
    "it failed to create a pod, but it has none to judge it by, and its kind can't be read",
)


class WorkloadFindings(Struct, frozen=True, kw_only=True):
    next_pods: list[tuple[PodSet, Assessment]]
    """With advice, and the worst first. It is empty for an owner that only an Event shows."""
    findings: _Found


def findings_of(namespace: NamespaceEvaluation, workload: WorkloadEvaluation) -> WorkloadFindings:
    tree, rules, outcome = workload.tree, workload.rules, workload.outcome
    next_pods, found = _of_next_pods(namespace, workload)
    if not next_pods:
        told = (
            (*standing(reported(tree, rules, ()), rules.quotas), _NO_PODS) if tree.failure else ()
        )
        return WorkloadFindings(next_pods=[], findings=told)
    # Whether a quota refuses them, or something else, is said once.
    explained = {bool(f.key.quota) for _, one in next_pods for f in one.refusals}
    if False not in explained:
        found += outcome.blocked
    lifted = (refusal for refusal in outcome.lifted if refusal.by_quota not in explained)
    found += refused_today(standing(lifted, rules.quotas))
    if not (tree.deployed or has_errors(found)):
        found += _running_pods_flagged(tree, rules.selection)
    found += cautions(namespace, workload)
    if verdict := namespace.verdicts.get(tree.ref):
        found += verdict.ahead
        if not (True in explained or has_errors(verdict.ahead)):
            found += verdict.refused
    known, sides = [f for f in found if f.is_error], (workload.as_read, rules)
    if asked := tuple(
        dry_run_refusals(tree, workload.templates, sides, known, bool(tree.deployed))
    ):
        found += asked
    else:  # No change is its cause, so it fails none.
        pods = namespace.snapshot.pods.get(namespace.name, {}) if tree.complains else ()
        found += refused_today(foreign_refusal(open_complaints(tree, pods)))
    return WorkloadFindings(next_pods=next_pods, findings=found)


def claim_findings(namespace: NamespaceEvaluation, claim: Claim) -> _Found:
    """For one that a deploy brings. Of two with one name, only the later counts in a quota."""
    counted = namespace.new_claims[claim.name] is claim
    ahead = namespace.verdicts[claim_ref(claim.name)].ahead if counted else ()
    return *check_claim(claim, namespace.rules.ranges), *ahead


def _of_next_pods(
    namespace: NamespaceEvaluation, workload: WorkloadEvaluation
) -> tuple[list[tuple[PodSet, Assessment]], _Found]:
    rules, sure, doubtful, groups = workload.rules, [], [], dict[_Found, None]()
    every = [(pod_set, workload.assessment(pod_set.pod)) for pod_set in workload.next_pods]
    if len(every) > 1:  # The worst come first, as only so many get advice and are shown.
        every.sort(key=lambda entry: entry[1].gravity, reverse=True)
    for number, (pod_set, found) in enumerate(every):
        if advised := bool(found.findings) and number < _ADVISED:
            found = assess(pod_set.pod, rules)
        if pod_set.caveat:
            doubtful.append((pod_set, found.findings))
            continue
        sure.append((pod_set, found))
        dependents = namespace.dependents(workload, pod_set) if advised else NO_DEPENDENTS
        groups[with_side_effects(found.findings, pod_set.pod, rules, dependents)] = None
    known = {finding.key for group in groups for finding in group}
    more = [tuple(caveated(s, (f for f in own if f.key not in known))) for s, own in doubtful]
    return sure, merged([*groups, *more], _ADVISED)


def _running_pods_flagged(tree: WorkloadTree, selection: Selection) -> _Found:
    """The next pod is fine, but the present ones keep their resources until they are replaced."""
    counts: dict[tuple[str | None, str | None, str], tuple[Finding, int]] = {}
    for profile, count in tree.pods.items():
        found = breaches(profile.resources, profile.labels, selection).findings
        for demand, first in {
            (f.key.policy, f.key.policy_rule): f for f in reversed(found)
        }.items():
            key = (*demand, qos_class(profile.resources))
            counts[key] = first, count + counts.get(key, (first, 0))[1]
    return tuple(
        replace(
            first.as_warning(
                f'will be flagged by policy "{policy}" until it restarts',
                Check.RUNNING_PODS_BREAK_RULE if rule else Check.RUNNING_PODS_BELOW_MINIMUM,
            ),
            detail=f"{plural(count, f'running {qos} pod')} {how}; its next pod meets the policy,"
            " so restart it",
        )
        for (policy, rule, qos), (first, count) in counts.items()
        for how in [f'in breach of rule "{rule}"' if rule else f"below {first.minimum}"]
    )
