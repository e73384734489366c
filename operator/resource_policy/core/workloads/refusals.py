"""Refusals that controllers have reported, in a condition or a FailedCreate Event."""

from resource_policy.core.apiserver.messages import standing_refusal
from resource_policy.core.model.findings import Finding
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
    messages = sorted((member.failure, "") for member in family.members if member.failure)
    if failure := family.failure:
        if is_custom(failure.owner):
            messages.append((failure.message, _UNREADABLE_OWNER))
        elif any(m.ref.uid == failure.owner.uid and _wants_a_pod(m) for m in family.members):
            messages.append((failure.message, ""))
    if not messages:
        return ()
    denies = any(demand.action == "Deny" for demand in regime.selection.demands)
    found: dict[bool, Finding] = {}
    for message, note in messages:
        if refusal := standing_refusal(message, regime.ranges, regime.quotas, denies):
            finding = Finding(
                "refused-by-server",
                "error",
                "was refused",
                refusal.cause + note,
                quota=refusal.quota,
            )
            found.setdefault(bool(refusal.quota), finding)
    explained = {bool(finding.quota) for finding in known}
    return tuple(finding for by_quota, finding in found.items() if by_quota not in explained)


def _wants_a_pod(member: Workload) -> bool:
    """A DaemonSet that surges lacks no pod while it waits for the new one."""
    surging = member.mixed and member.rolling and member.rolling.surge not in (0, "0%")
    return member.ref.kind in _SILENT and bool(member.short or surging)
