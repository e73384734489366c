"""The state of one namespace's pods and workloads, for metrics, status and reports."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.findings import Finding, merged
from resource_policy.core.model.quotas import Quota, Want
from resource_policy.core.model.records import Profile
from resource_policy.core.model.shape import scheduled_requests
from resource_policy.core.model.sharing import shared_table
from resource_policy.core.model.troubles import Review, State, Trouble, compacted, tally
from resource_policy.core.policy.advice import advised_running, of_injected
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.ruling import breaches, by_policy
from resource_policy.core.quotas.appetite import Appetite, relied_on
from resource_policy.core.quotas.headroom import Headroom
from resource_policy.core.quotas.loads import Draw, charges, leaving, loads_of
from resource_policy.core.quotas.reckoning import Seen, Verdict, reckon
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess_under
from resource_policy.core.workloads.ownership import Family
from resource_policy.core.workloads.refusals import reported, standing
from resource_policy.core.workloads.strands import Strand, added, caveated

_CHARGES = ("held", "wanted", "from_defaults", "each")
_Found = tuple[Finding, ...]
_ADVISED = 16
"""Of one owner's pods that each have their own findings, how many get advice worked out."""


class Part(Struct, frozen=True, gc=False):
    """One family's share of a review."""

    review: Review
    draw: Draw | None = None


def kept(part: Part) -> Part:
    """What is equal to another family's is shared, as `compacted` does for a review."""
    loads = [
        replace(load, **{name: shared_table(getattr(load, name)) for name in _CHARGES})
        for load in (part.draw.loads if part.draw else ())
    ]
    return Part(compacted(part.review), part.draw and replace(part.draw, loads=loads))


def review_under(found: Iterable[Family], regime: Regime) -> Review:
    parts = [review_family(family, regime) for family in found]
    return with_want(combined(parts, regime.quotas), regime, [p.draw for p in parts if p.draw])


def needs_want(regime: Regime) -> Quota | None:
    """The managed quota, if it is shared or if an override of it will expire."""
    quota, winner = regime.managed, regime.selection.quota_winner
    return quota if quota and winner and (quota.pool or winner.later) else None


def with_want(review: Review, regime: Regime, draws: Sequence[Draw]) -> Review:
    if quota := needs_want(regime):
        note_want(review, regime, Appetite(draws).want(quota, Headroom(draws)))
    return review


def note_want(review: Review, regime: Regime, want: Want) -> None:
    quota, winner = regime.managed, regime.selection.quota_winner
    assert quota is not None and winner is not None
    review.want = want if quota.pool else None
    if time := relied_on(want, quota.others, quota.terms.hard, winner.later):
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
        verdicts = () if Headroom(draws).is_ample(quotas) else reckon(draws, quotas, Seen())[1]
    for trouble in troubles_of(verdicts):
        total.add(trouble)
    return total


def quota_troubles(draws: Sequence[Draw], quotas: tuple[Quota, ...]) -> Iterator[Trouble]:
    yield from troubles_of(reckon(draws, quotas, Seen())[1])


def troubles_of(verdicts: Iterable[Verdict]) -> Iterator[Trouble]:
    for verdict in verdicts:
        draw = verdict.draw
        if verdict.refused:
            yield Trouble(draw.ref, "QuotaBlocked", draw.pods, verdict.refused)
        if found := draw.doomed or verdict.at_risk:
            yield Trouble(draw.ref, "QuotaAtRisk", draw.pods, found)


def review_family(family: Family, regime: Regime) -> Part:
    """A ledger keeps the result, so it must not depend on how much of a quota is used."""
    result = Review()
    _count(family, regime, result)
    if not (regime.can_refuse or family.complains):
        return Part(result)
    strands, fates = family.strands(), _Fates(regime)
    judged = [(strand, fates.of(strand.pod)) for strand in strands.all()]
    waiting = [pod for m in family.members if m.short for pod in strands.next_pods_of(m)]
    refused, by_quota = fates.findings((p, None) for p in waiting if not fates.of(p).admitted)
    told = reported(family, regime, known=(*refused, *by_quota))
    refused += standing((refusal for refusal in told if not refusal.by_quota), ())
    active = family.active
    doomed, doomed_by_quota = fates.findings(
        (strand.pod, strand)
        for strand, fate in judged
        if active and (fate.refusals or fate.stranding) and strand.caveat != "paused"
    )
    states: dict[State, tuple[Finding, ...]] = {"Blocked": refused, "AtRisk": doomed}
    for state, found in states.items():
        if found:
            result.add(Trouble(family.ref, state, family.pod_count, found))
    if not (regime.quotas or told):
        return Part(result)
    asked = {fate.stored for pod in waiting if (fate := fates.of(pod)).admitted}
    draw = Draw(
        family.ref,
        family.pod_count,
        loads_of(family.ref, judged, strands.running, regime.quotas),
        [charges(regime.quotas, shape) for shape in asked],
        by_quota,
        doomed_by_quota,
        tuple(refusal for refusal in told if refusal.by_quota),
        leaving(family.leaving, regime.quotas) if family.leaving else (),
    )
    return Part(result, draw)


class _Fates:
    """Assessments of a family's next pods, of which most are alike."""

    def __init__(self, regime: Regime) -> None:
        self._regime = regime
        self._known: dict[NextPod, Assessment] = {}

    def of(self, pod: NextPod) -> Assessment:
        if pod not in self._known:
            self._known[pod] = assess_under(pod, self._regime, advise=False)
        return self._known[pod]

    def findings(self, failing: Iterable[tuple[NextPod, Strand | None]]) -> tuple[_Found, _Found]:
        """What keeps these pods from running, with advice: all else, and then quotas."""
        distinct: dict[tuple[str, ...], tuple[NextPod, Strand | None]] = {}
        for pod, strand in failing:
            fate = self.of(pod)
            key = (
                strand.caveat if strand else "",
                *(f.message for f in (*fate.refusals, *fate.stranding)),
            )
            if key not in distinct or pod.labels < distinct[key][0].labels:
                distinct[key] = pod, strand
        if not distinct:
            return (), ()
        groups = []
        for number, key in enumerate(sorted(distinct)):
            pod, strand = distinct[key]
            fate = assess_under(pod, self._regime) if number < _ADVISED else self.of(pod)
            found = (*fate.refusals, *fate.stranding)
            if strand and strand.caveat:
                found = () if ("", *key[1:]) in distinct else tuple(caveated(strand, found))
            groups.append(found)
        # Apart before they are cut short, as the two make different states.
        others, quotas = (
            merged([[f for f in group if bool(f.quota) == side] for group in groups], _ADVISED)
            for side in (False, True)
        )
        return others, quotas


def _count(family: Family, regime: Regime, result: Review) -> None:
    violating: dict[str, list[tuple[list[Finding], Profile, int]]] = {}
    for profile, count in family.pods.items():
        found = qos_class(profile.shape)
        tally(result.classes, found, count)
        requests = scheduled_requests(profile.shape)
        result.cpu += count * requests.get("cpu", 0)
        result.memory += count * requests.get("memory", 0)
        ruling = breaches(profile.shape, profile.labels, regime.selection)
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
            _advised(tuple(findings), profile, family, regime) if number < _ADVISED else findings
            for number, (findings, profile) in enumerate(distinct[key] for key in sorted(distinct))
        ]
        total = sum(count for _, _, count in entries)
        result.add(Trouble(family.ref, "Violating", total, merged(groups, _ADVISED), policy))


def _advised(findings: _Found, profile: Profile, family: Family, regime: Regime) -> _Found:
    uid = profile.owner and profile.owner.uid
    parent = next((m for m in family.members if m.ref.uid == uid and not m.mixed), None)
    injected = added(profile.shape, parent.shape) if parent else ()
    return of_injected(advised_running(findings, profile, regime), injected)
