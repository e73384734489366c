"""Refusals that controllers have reported, in a condition or a FailedCreate Event."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.messages import Refusal, read_refusal, refused_run
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Breach, Finding
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import FailedCreate, Workload, is_custom
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.workloads.ownership import WorkloadTree

_SILENT = ("StatefulSet", "DaemonSet", "Job")
"""The kinds that record the refusal of a pod only in an Event."""
_UNREADABLE_OWNER = (
    " (from the last FailedCreate Event; its kind can't be read, so this stands until it gets a new"
    " pod, the limit is lifted or the Event expires)"
)
_KEPT = {
    "count/jobs.batch": "finished Jobs count too, so raise the quota or keep fewer",
    "count/replicasets.apps": "old ReplicaSets count too, so raise the quota or delete some",
}


class Complaint(Struct, frozen=True, order=True):
    custom: bool
    """Whether it is from an owner of which we can't tell if it still lacks pods."""
    message: str


def complaints(tree: WorkloadTree) -> list[Complaint]:
    """What its controllers say of things that they still have to create."""
    found = {Complaint(False, member.failure) for member in tree.members if member.failure}
    if tree.failure:
        events = tree.failures or {tree.failure.owner.uid: tree.failure}
        found |= {
            Complaint(False, event.message)
            for member in tree.members
            if (event := events.get(member.ref.uid)) and _still_trying(member, event)
        }
        if is_custom(tree.failure.owner):
            found.add(Complaint(True, tree.failure.message))
    return sorted(found)


def reported(
    tree: WorkloadTree, rules: NamespaceRules, known: tuple[Finding, ...]
) -> tuple[Refusal, ...]:
    """All that may stand. It doesn't depend on the quotas' use, so it can be kept as that moves."""
    if not tree.complains:
        return ()
    explained = {bool(finding.key.quota) for finding in known}
    return tuple(
        replace(refusal, cause=refusal.cause + _UNREADABLE_OWNER * complaint.custom)
        for complaint in complaints(tree)
        if (refusal := refusal_in(complaint.message, rules)) and refusal.by_quota not in explained
    )


def refusal_in(message: str, rules: NamespaceRules) -> Refusal | None:
    return read_refusal(message, rules.ranges, rules.quotas, rules.denies, rules.deleted_quotas)


def standing(
    refusals: Iterable[Refusal], quotas: tuple[Quota, ...], headline: str = "was refused"
) -> tuple[Finding, ...]:
    """The first by a quota that is still full, and the first by anything else."""
    first: dict[bool, Refusal] = {}
    for refusal in refusals:
        if refusal.stands(quotas):
            first.setdefault(refusal.by_quota, refusal)
    return tuple(
        Finding.of(
            Check.REFUSED_BY_SERVER,
            headline,
            "; ".join((found.cause, *_advice(found))),
            quota="" if found.lacks_quota or found.unlisted else found.quota,
            breach=Breach("Deny") if found.denied else None,
        )
        for found in first.values()
    )


def _advice(refusal: Refusal) -> list[str]:
    if refusal.lacks_quota:
        return ["this cluster admits it only under a ResourceQuota for that, so ask for one"]
    if refusal.unlisted and not refusal.for_a_value:
        return [
            "no ResourceQuota here has that name; if it is a ClusterResourceQuota, ask for more,"
            " and if it was deleted, wait for the controller's next try"
        ]
    if refusal.for_a_value:
        return [
            "set that, in its injector's settings if it is injected, or add a namespace default"
        ]
    return [_KEPT[key] for key in refusal.asked or () if key in _KEPT]


def _still_trying(member: Workload, event: FailedCreate) -> bool:
    """A DaemonSet that surges lacks no pod while it waits for the new one."""
    if member.on_schedule and member.runs:
        return (refused_run(event.message) or event.time) > member.runs.last
    surging = member.mixed and member.rolling and member.rolling.surge not in (0, "0%")
    return member.ref.kind in _SILENT and bool(member.short or surging)
