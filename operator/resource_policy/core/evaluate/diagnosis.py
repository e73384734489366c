"""A namespace's review, with what only the commands read: dry runs, and all refusals."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from resource_policy.core.evaluate.cautions import cautions
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.findings import Finding, not_checked, shorten
from resource_policy.core.model.records import Ref
from resource_policy.core.model.snapshot import Unread
from resource_policy.core.model.troubles import State, Trouble, down
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.refusals import Complaint
from resource_policy.core.workloads.server_words import (
    dry_run_refusals,
    failed_create,
    foreign_refusal,
    open_complaints,
)

_States = dict[State, tuple[Finding, ...]]
_BLOCKED: tuple[State, State] = ("Blocked", "QuotaBlocked")
_AT_RISK: tuple[State, State] = ("AtRisk", "QuotaAtRisk")
_NO_CAUSE = not_checked(
    "refusal",
    "has none of its pods, and no refusal is on record",
    "an Event may have expired; --ask-server shows whether the server refuses them",
)


class Diagnosis(Struct, frozen=True, kw_only=True):
    troubles: list[Trouble]
    down: list[Trouble]
    warnings: list[tuple[Ref, Finding]]
    expiries: dict[str, datetime]
    said: dict[Ref, str]
    """The server's own words on each workload that it has refused."""


def diagnose(namespace: NamespaceEvaluation) -> Diagnosis:
    review, pods = namespace.review(), namespace.snapshot.pods.get(namespace.name, {})
    warnings = [(ref, f) for ref, verdict in namespace.verdicts.items() for f in verdict.warnings]
    troubles, said = [t for t in review.troubles if t.state == "Violating"], {}
    by_ref: dict[Ref, _States] = {}
    for trouble in (trouble for trouble in review.troubles if trouble.state != "Violating"):
        by_ref.setdefault(trouble.ref, {})[trouble.state] = trouble.findings
    for workload in namespace.workloads:
        tree, states = workload.tree, by_ref.get(workload.tree.ref, {})
        heard = open_complaints(tree, pods)
        more = (
            *_believe(workload, heard, namespace.snapshot.unread, states),
            *cautions(namespace, workload),
        )
        warnings += ((tree.ref, finding) for finding in more)
        troubles += (
            Trouble(ref=tree.ref, state=state, pods=tree.pod_count, findings=found)
            for state, found in states.items()
        )
        asked = (tree.evidence.refused.get(member.ref.uid) for member in tree.members)
        if states.keys() - {"Down"} and (
            words := next(filter(None, (*asked, *(c.message for c in heard))), None)
        ):
            said[tree.ref] = shorten(words)
    return Diagnosis(
        troubles=[t for t in troubles if t.state != "Down"],
        down=down(troubles),
        warnings=warnings,
        expiries=review.expiries,
        said=said,
    )


def _believe(
    workload: WorkloadEvaluation, heard: list[Complaint], unread: Unread, states: _States
) -> Iterator[Finding]:
    """Adds to `states` what the server refuses beyond them, and yields what is only a warning."""
    tree, rules = workload.tree, workload.rules
    short = any(member.short for member in tree.members)
    known = [finding for findings in states.values() for finding in findings]
    for finding in dry_run_refusals(tree, tree.members, (rules, rules), known):
        if finding.is_error and (short or tree.active):
            state = (_BLOCKED if short else _AT_RISK)[finding.key.quota is not None]
            states[state] = (*states.get(state, ()), finding)
        else:
            yield finding.as_warning()
    asked = short and any(m.ref.uid in tree.evidence.refused for m in tree.members)
    blind = (unread.policies or unread.quotas) and states.keys().isdisjoint(_BLOCKED)
    if (foreign := foreign_refusal(heard, blind)) and not (asked and "Blocked" in states):
        states["Blocked"] = (*foreign, *states.get("Blocked", ()))
    if not states.keys().isdisjoint(_BLOCKED):
        return
    if heard:
        yield failed_create(heard)
    elif short and not (tree.pods or tree.leaving or _is_known(tree)):
        yield _NO_CAUSE


def _is_known(tree: WorkloadTree) -> bool:
    """Whether a pod of it has been admitted, if only in a dry run or to fail, or none is due."""
    seen = tree.evidence.admitted, tree.evidence.past
    return any(member.paused for member in tree.members) or any(
        member.ref.uid in uids for member in tree.members for uids in seen
    )
