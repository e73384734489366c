"""What a group's budget has room for, and the namespace's share has not."""

from collections.abc import Iterable, Mapping

from resource_policy.api import names
from resource_policy.api.quota import format_quota
from resource_policy.core.apiserver.quota import exceeded
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.policy.regime import Regime
from resource_policy.core.quotas.loads import Draw
from resource_policy.core.workloads.refusals import Complaint, read_under

_Quotas = Mapping[str, ResourceQuota]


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
    advice = "room moves within seconds, so if this lasts, see whether the operator is running"
    for complaint in heard:
        refusal = read_under(complaint.message, regime)
        if refusal and refusal.quota == names.QUOTA and refusal.asked:
            return _gap("waits for a larger share", refusal.asked, quotas, regime, advice)
    return ()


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
            f"{key}: it needs {format_quota(key, asked[key])}, and"
            f" {format_quota(key, share.used.get(key, 0))} of the share of"
            f" {format_quota(key, share.terms.hard[key])} is used; {advice}",
            resource=key,
            quota=share.name,
        )
        for key in exceeded(share, {k: n for k, n in asked.items() if k in share.terms.hard})
    )
