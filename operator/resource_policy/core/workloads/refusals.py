"""Refusals that controllers have reported, in a condition or a FailedCreate Event."""

from collections.abc import Iterable

from msgspec.structs import replace

from resource_policy.core.apiserver.messages import Refusal, read_refusal
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import Workload, is_custom
from resource_policy.core.policy.regime import Regime
from resource_policy.core.workloads.ownership import Family

_SILENT = ("StatefulSet", "DaemonSet", "Job")
"""The kinds that record a refusal only in an Event."""
_UNREADABLE_OWNER = (
    " (from the last FailedCreate Event; its kind can't be read, so this stands until it gets a new"
    " pod, the limit is lifted or the Event expires)"
)


def told_by_server(
    family: Family, regime: Regime, known: tuple[Finding, ...] = ()
) -> tuple[Finding, ...]:
    """A refusal that no template explains, such as that of an injected or a custom pod."""
    return standing(reported(family, regime, known), regime.quotas)


def reported(family: Family, regime: Regime, known: tuple[Finding, ...]) -> tuple[Refusal, ...]:
    """All that may stand. It doesn't depend on the quotas' use, so it can be kept as that moves."""
    messages = sorted((member.failure, "") for member in family.members if member.failure)
    if failure := family.failure:
        if is_custom(failure.owner):
            messages.append((failure.message, _UNREADABLE_OWNER))
        elif any(m.ref.uid == failure.owner.uid and _wants_a_pod(m) for m in family.members):
            messages.append((failure.message, ""))
    if not messages:
        return ()
    denies = any(demand.action == "Deny" for demand in regime.selection.demands)
    explained = {bool(finding.quota) for finding in known}
    return tuple(
        replace(refusal, cause=refusal.cause + note)
        for message, note in messages
        if (refusal := read_refusal(message, regime.ranges, regime.quotas, denies))
        and bool(refusal.quota) not in explained
    )


def standing(refusals: Iterable[Refusal], quotas: tuple[Quota, ...]) -> tuple[Finding, ...]:
    """The first by a quota that is still full, and the first by anything else."""
    first: dict[bool, Refusal] = {}
    for refusal in refusals:
        if refusal.stands(quotas):
            first.setdefault(bool(refusal.quota), refusal)
    return tuple(
        Finding.of(Check.REFUSED_BY_SERVER, "was refused", found.cause, quota=found.quota)
        for found in first.values()
    )


def _wants_a_pod(member: Workload) -> bool:
    """A DaemonSet that surges lacks no pod while it waits for the new one."""
    surging = member.mixed and member.rolling and member.rolling.surge not in (0, "0%")
    return member.ref.kind in _SILENT and bool(member.short or surging)
