"""The refusals that only the commands show: those for other causes, and those of dry runs."""

from collections.abc import Container, Iterable, Iterator, Sequence

from resource_policy.core.apiserver.messages import Refusal, is_foreign, refused_pod
from resource_policy.core.apiserver.quota import charged
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, shorten
from resource_policy.core.model.records import Workload
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.refusals import Complaint, complaints, refusal_in, standing

_DRY_RUN = "is refused in a dry run"


def open_complaints(tree: WorkloadTree, pods: Container[str]) -> list[Complaint]:
    """Without those about a pod that has been created since."""
    found = complaints(tree) if tree.complains else ()
    return [complaint for complaint in found if (refused_pod(complaint.message) or "") not in pods]


def foreign_refusal(heard: Iterable[Complaint], rules_unread: bool = False) -> tuple[Finding, ...]:
    """The first for no rule that is known. Nothing but a new pod shows that it is lifted."""
    for complaint in heard:
        if not complaint.custom and (rules_unread or is_foreign(complaint.message)):
            return (Finding.of(Check.REFUSED_BY_SERVER, "was refused", shorten(complaint.message)),)
    return ()


def may_be_lifted(refusal: Refusal, sides: tuple[NamespaceRules, NamespaceRules]) -> bool:
    """Whether a change bears on it in a way that only the refused pod could settle."""
    today, planned = sides
    if today.ranges != planned.ranges and (refusal.denied or refusal.for_a_value):
        return True
    return refusal.denied and today.selection.demands != planned.selection.demands


def refused_today(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """As warnings, for a change that didn't cause them or may mend them."""
    return tuple(f.as_warning("is refused today") for f in findings)


def failed_create(heard: Sequence[Complaint]) -> Finding:
    """For a workload tree that nothing is known to block any more."""
    if heard[0].custom:
        headline = "failed to create a pod, though for no resource rule that still stands"
    else:
        headline = "lacks pods after a refusal that seems lifted; its controller will try again"
    return Finding.of(Check.FAILED_CREATE, headline, shorten(heard[0].message))


def dry_run_refusals(
    tree: WorkloadTree,
    templates: Iterable[Workload],
    sides: tuple[NamespaceRules, NamespaceRules],
    known: Iterable[Finding],
    deployed: bool = False,
) -> Iterator[Finding]:
    """`sides` are today's and the one to judge by. What `known` explains is left out."""
    planned = sides[1]
    explained = {f.key.quota is not None for f in known if f.action in (None, "Deny")}
    for message in filter(None, (tree.evidence.refused.get(t.ref.uid) for t in templates)):
        whole = Finding.of(Check.REFUSED_BY_SERVER, _DRY_RUN, shorten(message))
        if is_foreign(message):
            yield whole
        elif refusal := refusal_in(message, planned):
            if refusal.by_quota in explained or _replacement_fits(refusal, tree, planned, deployed):
                continue
            stands = (
                ()
                if may_be_lifted(refusal, sides)
                else standing([refusal], planned.quotas, _DRY_RUN)
            )
            yield from stands or [_unjudged(whole)]
        elif not explained:
            yield _unjudged(whole)


def _unjudged(refusal: Finding) -> Finding:
    headline = f"{_DRY_RUN} today, so the server gave back no pod to judge"
    return refusal.as_warning(headline)


def _replacement_fits(
    refusal: Refusal, tree: WorkloadTree, rules: NamespaceRules, deployed: bool
) -> bool:
    """A dry run asks for one pod more, which a workload that has all its pods doesn't need.

    A deploy replaces all of them, and the model judges whether it gets there.
    """
    short = not deployed and any(member.short for member in tree.members)
    if short or not (refusal.asked and tree.pods):
        return False
    quota = next(quota for quota in rules.quotas if quota.name == refusal.quota)
    old = [(charged(quota.terms, profile.resources, ()), n) for profile, n in tree.pods.items()]

    def freed(key: str) -> int:
        each = [(pod.get(key, 0), count) for pod, count in old]
        return sum(amount * count for amount, count in each) if deployed else min(each)[0]

    return all(
        quota.taken(key) - freed(key) + amount <= quota.terms.hard[key]
        for key, amount in refusal.asked.items()
        if key in quota.terms.hard
    )
