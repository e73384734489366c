"""A namespace's review, with what only the commands read: autoscalers, and others' refusals."""

from msgspec import Struct

from resource_policy.core.model.findings import Finding, shorten
from resource_policy.core.model.records import Ref, is_custom
from resource_policy.core.model.troubles import Review
from resource_policy.core.policy.regime import Regime
from resource_policy.core.workloads.budget import Budget, Use
from resource_policy.core.workloads.inventory import Inventory
from resource_policy.core.workloads.review import combined, review_family
from resource_policy.core.workloads.selectors import selector_findings


class Outlook(Struct, frozen=True):
    review: Review
    warnings: list[tuple[Ref, Finding]]
    uses: list[Use]


def outlook(held: Inventory, regime: Regime) -> Outlook:
    found = held.families()
    parts = [review_family(family, regime) for family in found]
    review = combined(parts, regime.quotas)
    loads = [load for part in parts if part.draw for load in part.draw.loads]
    budget = Budget(regime.quotas, loads)
    warnings = [
        (load.ref, finding)
        for load in (loads if held.autoscalers else ())
        for finding in budget.findings([load], held.autoscalers.values())
        if finding.severity == "warning"
    ]
    blocked = {t.ref for t in review.troubles if t.state in ("Blocked", "QuotaBlocked")}
    for family in found:
        warnings += ((family.ref, finding) for finding in selector_findings(family.members))
        if family.failure and is_custom(family.failure.owner) and family.ref not in blocked:
            headline = "failed to create a pod, though for no resource rule that still stands"
            warnings.append(
                (
                    family.ref,
                    Finding("failed-create", "warning", headline, shorten(family.failure.message)),
                )
            )
    return Outlook(review, warnings, list(budget.uses.values()))
