"""A namespace's review, with what only the commands read: autoscalers, and all refusals."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, shorten
from resource_policy.core.model.records import Namespace, Ref
from resource_policy.core.model.troubles import Review, State, Trouble
from resource_policy.core.policy.regime import Regime
from resource_policy.core.quotas.budget import Use
from resource_policy.core.quotas.reckoning import reckon
from resource_policy.core.views.cautions import cautions
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.views.review import combined, review_family, with_want
from resource_policy.core.workloads.ownership import Family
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
    uses: list[Use]
    said: dict[Ref, str] = {}
    """The server's own words on each workload that it has refused."""


def outlook(held: Inventory, regime: Regime, home: Namespace | None = None) -> Outlook:
    found = held.families()
    parts = [review_family(family, regime) for family in found]
    draws = [part.draw for part in parts if part.draw]
    uses, reckoned = reckon(draws, regime.quotas, held.seen(regime.quotas))
    review = with_want(combined(parts, regime.quotas, verdicts := list(reckoned)), regime, draws)
    warnings = [(verdict.draw.ref, finding) for verdict in verdicts for finding in verdict.warnings]
    troubles: dict[Ref, _States] = {}
    for trouble in (trouble for trouble in review.troubles if trouble.state != "Violating"):
        troubles.setdefault(trouble.ref, {})[trouble.state] = trouble.findings
        review.note(trouble, -1)
    review.troubles, said = [t for t in review.troubles if t.state == "Violating"], {}
    for family in found:
        states, strands = troubles.get(family.ref, {}), family.strands()
        more = [*_believe(family, held, regime, states), *selector_findings(family.members)]
        shown, homes = any(map(strands.shows, family.members)), (home, home) if home else None
        more += cautions(family.ref, [*strands.all()], shown, held, regime, homes)
        warnings += ((family.ref, finding) for finding in more)
        for state, findings in states.items():
            review.add(Trouble(family.ref, state, family.pod_count, findings))
        if states and (words := _latest_words(family, held)):
            said[family.ref] = shorten(words)
    return Outlook(review, warnings, uses, said)


def uses_in(held: Inventory, regime: Regime) -> list[Use]:
    """Just the lines of its quotas."""
    draws = (review_family(family, regime).draw for family in held.families())
    return reckon(list(filter(None, draws)), regime.quotas, held.seen(regime.quotas))[0]


def _believe(family: Family, held: Inventory, regime: Regime, states: _States) -> Iterator[Finding]:
    """Adds to `states` what the server refuses beyond them, and yields what is only a warning."""
    heard, short = open_complaints(family, held.pods), any(m.short for m in family.members)
    known = [finding for findings in states.values() for finding in findings]
    for finding in dry_run_refusals(family, family.members, (regime, regime), known):
        if finding.severity == "error" and (short or family.active):
            state = (_BLOCKED if short else _AT_RISK)[finding.quota is not None]
            states[state] = (*states.get(state, ()), finding)
        else:
            yield replace(finding, severity="warning")
    asked = short and any(m.ref.uid in family.evidence.refused for m in family.members)
    foreign = foreign_refusal(heard, held.rules_unread and states.keys().isdisjoint(_BLOCKED))
    if foreign and not (asked and "Blocked" in states):
        states["Blocked"] = (*foreign, *states.get("Blocked", ()))
    if not states.keys().isdisjoint(_BLOCKED):
        return
    if heard:
        yield failed_create(heard)
    elif short and not (family.pods or family.leaving or _is_known(family)):
        yield _NO_CAUSE


def _is_known(family: Family) -> bool:
    """Whether a pod of it has been admitted, if only in a dry run or to fail."""
    seen = family.evidence.admitted, family.evidence.past
    return any(member.ref.uid in uids for member in family.members for uids in seen)


def _latest_words(family: Family, held: Inventory) -> str | None:
    asked = (held.evidence.refused.get(member.ref.uid) for member in family.members)
    heard = (complaint.message for complaint in open_complaints(family, held.pods))
    return next(filter(None, (*asked, *heard)), None)
