"""The state of one namespace's pods and workloads, for metrics, status and reports."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.evaluate.workload import ADVISED, WorkloadEvaluation
from resource_policy.core.model.findings import Finding, by_words, merged
from resource_policy.core.model.quotas import Quota, QuotaNeed
from resource_policy.core.model.records import Profile
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.model.sharing import shared_table
from resource_policy.core.model.troubles import Review, State, Trouble, compacted, tally
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import advised_running, of_injected
from resource_policy.core.policy.ruling import breaches, by_policy
from resource_policy.core.quotas.needs import relied_on
from resource_policy.core.quotas.usage import WorkloadUsage
from resource_policy.core.quotas.verdicts import QuotaContext, Verdict, check_quotas
from resource_policy.core.workloads.outages import Outage
from resource_policy.core.workloads.pod_sets import added
from resource_policy.core.workloads.sized_elsewhere import of_sized

_CHARGES = ("held", "wanted", "from_defaults", "each")
_Found = tuple[Finding, ...]


class Part(Struct, frozen=True, gc=False):
    """One workload tree's share of a review."""

    review: Review
    usage: WorkloadUsage | None = None


def kept(part: Part) -> Part:
    """What is equal to another workload's is shared, as `compacted` does for a review."""
    usages = [
        replace(usage, **{name: shared_table(getattr(usage, name)) for name in _CHARGES})
        for usage in (part.usage.usages if part.usage else ())
    ]
    return Part(compacted(part.review), part.usage and replace(part.usage, usages=usages))


def quota_to_watch(rules: NamespaceRules) -> Quota | None:
    """The managed quota, if it is shared or if an override of it will expire."""
    quota, winner = rules.managed, rules.selection.quota_winner
    return quota if quota and winner and (quota.budget or winner.later) else None


def note_need(review: Review, rules: NamespaceRules, need: QuotaNeed) -> None:
    quota, winner = rules.managed, rules.selection.quota_winner
    assert quota is not None and winner is not None
    review.need = need if quota.budget else None
    if time := relied_on(need, quota.others, quota.terms.hard, winner.later):
        review.expires(winner.name, time)


def combined(parts: Iterable[Part], verdicts: Iterable[Verdict]) -> Review:
    total = Review()
    for part in parts:
        total.add_counts(part.review)
        total.troubles += part.review.troubles
        total.due = min(total.due, part.review.due)
        for policy, expiry in part.review.expiries.items():
            total.expires(policy, expiry)
    for trouble in troubles_of(verdicts):
        total.add(trouble)
    return total


def quota_troubles(usages: Sequence[WorkloadUsage], quotas: tuple[Quota, ...]) -> Iterator[Trouble]:
    yield from troubles_of(check_quotas(usages, quotas, QuotaContext())[1])


def troubles_of(verdicts: Iterable[Verdict]) -> Iterator[Trouble]:
    for verdict in verdicts:
        ref, pods = verdict.workload.ref, verdict.workload.pods
        if verdict.refused:
            yield Trouble(ref=ref, state="QuotaBlocked", pods=pods, findings=verdict.refused)
        if found := verdict.workload.doomed or verdict.at_risk:
            yield Trouble(ref=ref, state="QuotaAtRisk", pods=pods, findings=found)


def review_part(workload: WorkloadEvaluation, now: float) -> Part:
    """The result may be kept, so it must not depend on how much of a quota is used."""
    result, tree, outcome = Review(), workload.tree, workload.outcome
    _count(workload, result)
    states: dict[State, _Found] = {"Blocked": outcome.blocked, "AtRisk": outcome.at_risk}
    if tree.ailing or tree.complains or any(member.symptom for member in tree.members):
        outage = Outage(tree, workload.rules.ranges, now)
        states["Down"], result.due = outage.findings, outage.due
        for resize in filter(None, (pod.shows("resize") for pod in tree.ailing.values())):
            tally(
                result.stuck_resizes,
                "Infeasible" if resize.reason == "Infeasible" else "Deferred",
                1,
            )
    for state, found in states.items():
        if found:
            result.add(Trouble(ref=tree.ref, state=state, pods=tree.pod_count, findings=found))
    return Part(result, outcome.usage)


def _count(workload: WorkloadEvaluation, result: Review) -> None:
    tree, rules = workload.tree, workload.rules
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
            for rule in {finding.key.policy_rule for finding in findings}:
                table = result.violations if rule is None else result.rule_violations
                tally(table, (policy, rule or found), count)
            violating.setdefault(policy, []).append((findings, profile, count))
    for policy, entries in violating.items():
        distinct = {tuple(found): p for found, p, _ in sorted(entries, key=lambda e: e[1].labels)}
        groups = [
            _advised(found, distinct[found], workload) if number < ADVISED else found
            for number, found in enumerate(sorted(distinct, key=lambda key: [*map(by_words, key)]))
        ]
        total = sum(count for _, _, count in entries)
        result.add(
            Trouble(
                ref=tree.ref,
                state="Violating",
                pods=total,
                findings=merged(groups, ADVISED),
                policy=policy,
            )
        )


def _advised(findings: _Found, profile: Profile, workload: WorkloadEvaluation) -> _Found:
    uid, found = (
        profile.owner and profile.owner.uid,
        advised_running(findings, profile, workload.rules),
    )
    parent = next((m for m in workload.tree.members if m.ref.uid == uid and not m.mixed), None)
    if parent is None:
        return found
    set_by = workload.today.next_pods_of(parent)[0].set_by
    return of_sized(of_injected(found, added(profile.resources, parent.resources)), set_by)
