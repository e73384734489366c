"""The state of one namespace's pods and workloads, for metrics, status and reports."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.findings import Finding, merged
from resource_policy.core.model.quotas import Quota, QuotaNeed
from resource_policy.core.model.records import Profile
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.model.sharing import shared_table
from resource_policy.core.model.troubles import Review, State, Trouble, compacted, tally
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import advised_running, of_injected
from resource_policy.core.policy.ruling import breaches, by_policy
from resource_policy.core.quotas.headroom import Headroom
from resource_policy.core.quotas.needs import QuotaNeeds, relied_on
from resource_policy.core.quotas.usage import WorkloadUsage, charges, leaving, usages_of
from resource_policy.core.quotas.verdicts import QuotaContext, Verdict, check_quotas
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.pod_sets import PodSet, added, caveated
from resource_policy.core.workloads.refusals import reported, standing

_CHARGES = ("held", "wanted", "from_defaults", "each")
_Found = tuple[Finding, ...]
_ADVISED = 16
"""Of one owner's pods that each have their own findings, how many get advice worked out."""


class Part(Struct, frozen=True, gc=False):
    """One workload tree's share of a review."""

    review: Review
    draw: WorkloadUsage | None = None


def kept(part: Part) -> Part:
    """What is equal to another workload tree's is shared, as `compacted` does for a review."""
    loads = [
        replace(load, **{name: shared_table(getattr(load, name)) for name in _CHARGES})
        for load in (part.draw.usages if part.draw else ())
    ]
    return Part(compacted(part.review), part.draw and replace(part.draw, usages=loads))


def review_all(found: Iterable[WorkloadTree], rules: NamespaceRules) -> Review:
    parts = [review_tree(tree, rules) for tree in found]
    return with_need(combined(parts, rules.quotas), rules, [p.draw for p in parts if p.draw])


def quota_to_watch(rules: NamespaceRules) -> Quota | None:
    """The managed quota, if it is shared or if an override of it will expire."""
    quota, winner = rules.managed, rules.selection.quota_winner
    return quota if quota and winner and (quota.budget or winner.later) else None


def with_need(review: Review, rules: NamespaceRules, draws: Sequence[WorkloadUsage]) -> Review:
    if quota := quota_to_watch(rules):
        note_need(review, rules, QuotaNeeds(draws).need(quota, Headroom(draws)))
    return review


def note_need(review: Review, rules: NamespaceRules, need: QuotaNeed) -> None:
    quota, winner = rules.managed, rules.selection.quota_winner
    assert quota is not None and winner is not None
    review.need = need if quota.budget else None
    if time := relied_on(need, quota.others, quota.terms.hard, winner.later):
        review.expires(winner.name, time)


def combined(
    parts: Collection[Part], quotas: tuple[Quota, ...], verdicts: Iterable[Verdict] | None = None
) -> Review:
    """Without `verdicts`, tight quotas are reckoned on the parts alone."""
    total = Review()
    for part in parts:
        total.add_counts(part.review)
        total.troubles += part.review.troubles
        for policy, expiry in part.review.expiries.items():
            total.expires(policy, expiry)
    draws = [part.draw for part in parts if part.draw]
    if verdicts is None:
        verdicts = (
            ()
            if Headroom(draws).is_ample(quotas)
            else check_quotas(draws, quotas, QuotaContext())[1]
        )
    for trouble in troubles_of(verdicts):
        total.add(trouble)
    return total


def quota_troubles(draws: Sequence[WorkloadUsage], quotas: tuple[Quota, ...]) -> Iterator[Trouble]:
    yield from troubles_of(check_quotas(draws, quotas, QuotaContext())[1])


def troubles_of(verdicts: Iterable[Verdict]) -> Iterator[Trouble]:
    for verdict in verdicts:
        draw = verdict.workload
        if verdict.refused:
            yield Trouble(
                ref=draw.ref, state="QuotaBlocked", pods=draw.pods, findings=verdict.refused
            )
        if found := draw.doomed or verdict.at_risk:
            yield Trouble(ref=draw.ref, state="QuotaAtRisk", pods=draw.pods, findings=found)


def review_tree(tree: WorkloadTree, rules: NamespaceRules) -> Part:
    """The result may be kept, so it must not depend on how much of a quota is used."""
    result = Review()
    _count(tree, rules, result)
    if not (rules.can_refuse or tree.complains):
        return Part(result)
    pod_sets, fates = tree.pod_sets(), _Fates(rules)
    judged = [(pod_set, fates.of(pod_set.pod)) for pod_set in pod_sets.all()]
    waiting = [pod for m in tree.members if m.short for pod in pod_sets.next_pods_of(m)]
    refused, by_quota = fates.findings((p, None) for p in waiting if not fates.of(p).admitted)
    told = reported(tree, rules, known=(*refused, *by_quota))
    refused += standing((refusal for refusal in told if not refusal.by_quota), ())
    active = tree.active
    doomed, doomed_by_quota = fates.findings(
        (pod_set.pod, pod_set)
        for pod_set, fate in judged
        if active and (fate.refusals or fate.stranding) and pod_set.caveat != "paused"
    )
    states: dict[State, tuple[Finding, ...]] = {"Blocked": refused, "AtRisk": doomed}
    for state, found in states.items():
        if found:
            result.add(Trouble(ref=tree.ref, state=state, pods=tree.pod_count, findings=found))
    if not (rules.quotas or told):
        return Part(result)
    asked = {fate.stored for pod in waiting if (fate := fates.of(pod)).admitted}
    draw = WorkloadUsage(
        ref=tree.ref,
        pods=tree.pod_count,
        usages=usages_of(tree.ref, judged, pod_sets.running, rules.quotas),
        waiting=[charges(rules.quotas, resources) for resources in asked],
        refused=by_quota,
        doomed=doomed_by_quota,
        reported=tuple(refusal for refusal in told if refusal.by_quota),
        leaving=leaving(tree.leaving, rules.quotas) if tree.leaving else (),
    )
    return Part(result, draw)


class _Fates:
    """Assessments of a workload tree's next pods, of which most are alike."""

    def __init__(self, rules: NamespaceRules) -> None:
        self._rules = rules
        self._known: dict[NextPod, Assessment] = {}

    def of(self, pod: NextPod) -> Assessment:
        if pod not in self._known:
            self._known[pod] = assess(pod, self._rules, advise=False)
        return self._known[pod]

    def findings(self, failing: Iterable[tuple[NextPod, PodSet | None]]) -> tuple[_Found, _Found]:
        """What keeps these pods from running, with advice: all else, and then quotas."""
        distinct: dict[tuple[str, ...], tuple[NextPod, PodSet | None]] = {}
        for pod, pod_set in failing:
            fate = self.of(pod)
            key = (
                pod_set.caveat if pod_set else "",
                *(f.message for f in (*fate.refusals, *fate.stranding)),
            )
            if key not in distinct or pod.labels < distinct[key][0].labels:
                distinct[key] = pod, pod_set
        if not distinct:
            return (), ()
        groups = []
        for number, key in enumerate(sorted(distinct)):
            pod, pod_set = distinct[key]
            fate = assess(pod, self._rules) if number < _ADVISED else self.of(pod)
            found = (*fate.refusals, *fate.stranding)
            if pod_set and pod_set.caveat:
                found = () if ("", *key[1:]) in distinct else tuple(caveated(pod_set, found))
            groups.append(found)
        # Apart before they are cut short, as the two make different states.
        others, quotas = (
            merged([[f for f in group if bool(f.quota) == side] for group in groups], _ADVISED)
            for side in (False, True)
        )
        return others, quotas


def _count(tree: WorkloadTree, rules: NamespaceRules, result: Review) -> None:
    violating: dict[str, list[tuple[list[Finding], Profile, int]]] = {}
    for profile, count in tree.pods.items():
        found = qos_class(profile.resources)
        tally(result.classes, found, count)
        requests = scheduled_requests(profile.resources)
        result.cpu += count * requests.get("cpu", 0)
        result.memory += count * requests.get("memory", 0)
        ruling = breaches(profile.resources, profile.labels, rules.selection)
        if not (ruling.findings or ruling.exempted):
            continue
        for policy in by_policy(ruling.exempted):
            tally(result.exempt, policy, count)
        for policy, expiry in ruling.expiries:
            result.expires(policy, expiry)
        for policy, findings in by_policy(ruling.findings).items():
            for rule in {finding.policy_rule for finding in findings}:
                table = result.violations if rule is None else result.rule_violations
                tally(table, (policy, rule or found), count)
            violating.setdefault(policy, []).append((findings, profile, count))
    for policy, entries in violating.items():
        distinct = {
            tuple(f.message for f in findings): (findings, p)
            for findings, p, _ in sorted(entries, key=lambda e: e[1].labels)
        }
        groups = [
            _advised(tuple(findings), profile, tree, rules) if number < _ADVISED else findings
            for number, (findings, profile) in enumerate(distinct[key] for key in sorted(distinct))
        ]
        total = sum(count for _, _, count in entries)
        result.add(
            Trouble(
                ref=tree.ref,
                state="Violating",
                pods=total,
                findings=merged(groups, _ADVISED),
                policy=policy,
            )
        )


def _advised(
    findings: _Found, profile: Profile, tree: WorkloadTree, rules: NamespaceRules
) -> _Found:
    uid = profile.owner and profile.owner.uid
    parent = next((m for m in tree.members if m.ref.uid == uid and not m.mixed), None)
    injected = added(profile.resources, parent.resources) if parent else ()
    return of_injected(advised_running(findings, profile, rules), injected)
