"""A namespace's review, with what only the commands read: autoscalers, and others' refusals."""

from msgspec import Struct

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, shorten
from resource_policy.core.model.records import Ref, is_custom
from resource_policy.core.model.troubles import Review
from resource_policy.core.policy.regime import Regime
from resource_policy.core.quotas.budget import Use
from resource_policy.core.quotas.reckoning import reckon
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.views.review import combined, review_family
from resource_policy.core.workloads.selectors import selector_findings


class Outlook(Struct, frozen=True):
    review: Review
    warnings: list[tuple[Ref, Finding]]
    uses: list[Use]


def outlook(held: Inventory, regime: Regime) -> Outlook:
    found = held.families()
    parts = [review_family(family, regime) for family in found]
    draws = [part.draw for part in parts if part.draw]
    uses, reckoned = reckon(draws, regime.quotas, held.seen(regime.quotas))
    review = combined(parts, regime.quotas, verdicts := list(reckoned))
    warnings = [(verdict.draw.ref, finding) for verdict in verdicts for finding in verdict.warnings]
    blocked = {t.ref for t in review.troubles if t.state in ("Blocked", "QuotaBlocked")}
    for family in found:
        warnings += ((family.ref, finding) for finding in selector_findings(family.members))
        if family.failure and is_custom(family.failure.owner) and family.ref not in blocked:
            headline = "failed to create a pod, though for no resource rule that still stands"
            words = shorten(family.failure.message)
            warnings.append((family.ref, Finding.of(Check.FAILED_CREATE, headline, words)))
    return Outlook(review, warnings, uses)
