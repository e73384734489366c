"""A namespace's review, with what only the commands read: autoscalers, and all refusals."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.evaluate.cautions import cautions
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.review import combined, review_tree, with_need
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, shorten
from resource_policy.core.model.records import Namespace, Ref
from resource_policy.core.model.troubles import Review, State, Trouble
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.verdicts import check_quotas
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.selectors import selector_findings
from resource_policy.core.workloads.server_words import (
    dry_run_refusals,
    failed_create,
    foreign_refusal,
    open_complaints,
)

_States = dict[State, tuple[Finding, ...]]
_BLOCKED: tuple[State, State] = ("Blocked", "QuotaBlocked")
_AT_RISK: tuple[State, State] = ("AtRisk", "QuotaAtRisk")
_NO_CAUSE = Finding.of(
    Check.NOT_CHECKED,
    "has none of its pods, and no refusal is on record",
    "an Event may have expired; --ask-server shows whether the server refuses them",
)


class Outlook(Struct, frozen=True):
    review: Review
    warnings: list[tuple[Ref, Finding]]
    uses: list[QuotaLine]
    said: dict[Ref, str] = {}
    """The server's own words on each workload that it has refused."""


def outlook(held: Inventory, rules: NamespaceRules, home: Namespace | None = None) -> Outlook:
    found = held.trees()
    parts = [review_tree(tree, rules) for tree in found]
    draws = [part.draw for part in parts if part.draw]
    uses, reckoned = check_quotas(draws, rules.quotas, held.seen(rules.quotas))
    review = with_need(combined(parts, rules.quotas, verdicts := list(reckoned)), rules, draws)
    warnings = [
        (verdict.workload.ref, finding) for verdict in verdicts for finding in verdict.warnings
    ]
    troubles: dict[Ref, _States] = {}
    for trouble in (trouble for trouble in review.troubles if trouble.state != "Violating"):
        troubles.setdefault(trouble.ref, {})[trouble.state] = trouble.findings
        review.note(trouble, -1)
    review.troubles, said = [t for t in review.troubles if t.state == "Violating"], {}
    for tree in found:
        states, pod_sets = troubles.get(tree.ref, {}), tree.pod_sets()
        more = [*_believe(tree, held, rules, states), *selector_findings(tree.members)]
        shown, homes = any(map(pod_sets.shows, tree.members)), (home, home) if home else None
        more += cautions(tree.ref, [*pod_sets.all()], shown, held, rules, homes)
        warnings += ((tree.ref, finding) for finding in more)
        for state, findings in states.items():
            review.add(Trouble(ref=tree.ref, state=state, pods=tree.pod_count, findings=findings))
        if states and (words := _latest_words(tree, held)):
            said[tree.ref] = shorten(words)
    return Outlook(review, warnings, uses, said)


def uses_in(held: Inventory, rules: NamespaceRules) -> list[QuotaLine]:
    """Just the lines of its quotas."""
    draws = (review_tree(tree, rules).draw for tree in held.trees())
    return check_quotas(list(filter(None, draws)), rules.quotas, held.seen(rules.quotas))[0]


def _believe(
    tree: WorkloadTree, held: Inventory, rules: NamespaceRules, states: _States
) -> Iterator[Finding]:
    """Adds to `states` what the server refuses beyond them, and yields what is only a warning."""
    heard, short = open_complaints(tree, held.pods), any(m.short for m in tree.members)
    known = [finding for findings in states.values() for finding in findings]
    for finding in dry_run_refusals(tree, tree.members, (rules, rules), known):
        if finding.severity == "error" and (short or tree.active):
            state = (_BLOCKED if short else _AT_RISK)[finding.quota is not None]
            states[state] = (*states.get(state, ()), finding)
        else:
            yield replace(finding, severity="warning")
    asked = short and any(m.ref.uid in tree.evidence.refused for m in tree.members)
    foreign = foreign_refusal(heard, held.rules_unread and states.keys().isdisjoint(_BLOCKED))
    if foreign and not (asked and "Blocked" in states):
        states["Blocked"] = (*foreign, *states.get("Blocked", ()))
    if not states.keys().isdisjoint(_BLOCKED):
        return
    if heard:
        yield failed_create(heard)
    elif short and not (tree.pods or tree.leaving or _is_known(tree)):
        yield _NO_CAUSE


def _is_known(tree: WorkloadTree) -> bool:
    """Whether a pod of it has been admitted, if only in a dry run or to fail."""
    seen = tree.evidence.admitted, tree.evidence.past
    return any(member.ref.uid in uids for member in tree.members for uids in seen)


def _latest_words(tree: WorkloadTree, held: Inventory) -> str | None:
    asked = (held.evidence.refused.get(member.ref.uid) for member in tree.members)
    heard = (complaint.message for complaint in open_complaints(tree, held.pods))
    return next(filter(None, (*asked, *heard)), None)
