"""What a group's budget has room for, and the namespace's share has not."""

from collections.abc import Iterable, Iterator, Mapping

from resource_policy.api import names
from resource_policy.api.quota import format_quota, quota_words
from resource_policy.core.apiserver.quota import exceeded, is_modelled
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.policy.regime import Regime
from resource_policy.core.quotas.loads import Draw
from resource_policy.core.workloads.refusals import Complaint, read_under

_Quotas = Mapping[str, ResourceQuota]
_MORE_OF_A_COUNT = (
    "no room moves for an object that you create yourself, so raise the total until one is left"
    " for each namespace, or cap this key with a ResourceQuota in each namespace instead"
)


def beyond_share(draw: Draw, quotas: _Quotas, regime: Regime) -> tuple[Finding, ...]:
    """For a bare pod or a claim in a file, which no controller asks for again."""
    asked = {
        key: amount
        for load in draw.loads
        for (quota, key), amount in load.wanted.items()
        if quota == names.QUOTA
    }
    advice = (
        "room moves only for what a controller creates, so make it part of a Job or another"
        " workload"
    )
    return _gap("would be refused by its namespace's share", asked, quotas, regime, advice)


def waiting_for_share(
    heard: Iterable[Complaint], quotas: _Quotas, regime: Regime
) -> tuple[Finding, ...]:
    advice = (
        "room moves within seconds unless the group wants more than its total, so if this lasts,"
        " see whether the operator is running"
    )
    for complaint in heard:
        refusal = read_under(complaint.message, regime)
        if refusal and refusal.quota == names.QUOTA and refusal.asked:
            return _gap("waits for a larger share", refusal.asked, quotas, regime, advice)
    return ()


def full_shares(quotas: _Quotas, regime: Regime) -> Iterator[Finding]:
    """Of the objects that people create, for which no controller asks for room."""
    total = regime.managed
    keys = (k for k in (total.terms.hard if total else ()) if not is_modelled(k))
    one = {key: 1000 for key in keys if total and total.taken(key) < total.terms.hard[key]}
    yield from _gap("this namespace has used up its share", one, quotas, regime, _MORE_OF_A_COUNT)


def _gap(
    headline: str, asked: Mapping[str, int], quotas: _Quotas, regime: Regime, advice: str
) -> tuple[Finding, ...]:
    total, found = regime.managed, quotas.get(names.QUOTA)
    if not (total and total.pool and found and found.budget == total.pool.group.mark):
        return ()
    share, group = found.quota, total.pool.group
    return tuple(
        Finding.of(
            Check.WAITING_FOR_SHARE,
            f"{headline} of the budget of {group.title}",
            f"{key}: it needs {quota_words(key, asked[key])}, and"
            f" {format_quota(key, share.used.get(key, 0))} of the share of"
            f" {quota_words(key, share.terms.hard[key])} is used; {advice}",
            resource=key,
            quota=share.name,
        )
        for key in exceeded(share, {k: n for k, n in asked.items() if k in share.terms.hard})
    )


def too_few_to_share(total: Quota) -> Iterator[Finding]:
    if not (total.pool and (members := len(total.pool.members or ()))):
        return
    for key, hard in sorted(total.terms.hard.items()):
        if not is_modelled(key) and 0 < (left := (hard - total.taken(key)) // 1000) < members:
            headline = f"the budget of {total.pool.group.title} leaves a namespace no room"
            detail = f"{key}: {members} namespaces share the {left} left; {_MORE_OF_A_COUNT}"
            yield Finding.of(Check.WAITING_FOR_SHARE, headline, detail, quota=total.name)
