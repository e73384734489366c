"""The next write to a namespace's quota, in an order that never leaves the namespace open.

Scopes can't be changed, so a quota with other scopes is deleted and created again. A stand-in with
the new terms holds the namespace meanwhile. Each step follows from the two objects alone, so a
replacement that was cut short is finished, or undone if the policy has changed back.
"""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import COMPUTE, QuotaTerms
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.policy.desired import Decision, has_scopes

_QUOTA_COUNTS = ("resourcequotas", "count/resourcequotas")


class Step(Struct, frozen=True):
    name: str
    terms: QuotaTerms | None
    """What that quota is to have. None deletes it."""


def next_step(
    decision: Decision, existing: Mapping[str, ResourceQuota], budget_terms: str = ""
) -> Step | None:
    """For a decision that has an action. None is a wait for the quota controller.

    `budget_terms` are for a namespace that shares a budget.
    """
    ours = {name: found for name, found in existing.items() if found.ours}
    if (holder := decision.holder) is None:
        return Step(max(name for name, found in ours.items() if found.policy), None)
    wanted, main, stand_in = holder.quota, ours.get(names.QUOTA), ours.get(names.STAND_IN)
    assert wanted is not None

    def bring(name: str, terms: QuotaTerms) -> Step | None:
        found, marks = ours.get(name), (True, holder.ref, decision.heirs)
        right = found and found.quota.terms == terms and found.is_marked_for(budget_terms)
        if found and right and (found.labelled, found.policy, found.heirs) == marks:
            return None
        return Step(name, terms)

    def drop(name: str, cover: ResourceQuota | None) -> Step | None:
        return Step(name, None) if name in ours and cover and cover.enforced else None

    if main is None:
        # Alone, it gets the present owners whatever its scopes, or it would go with the old ones.
        terms = stand_in.quota.terms if stand_in and not has_scopes(stand_in, wanted) else wanted
        update = bring(names.STAND_IN, _with_room(terms)) if stand_in else None
        return update or Step(names.QUOTA, wanted)
    if has_scopes(main, wanted):
        return bring(names.QUOTA, wanted) or drop(names.STAND_IN, main)
    if step := bring(names.QUOTA, _with_room(main.quota.terms)):
        return step
    if stand_in and not has_scopes(stand_in, wanted):
        return drop(names.STAND_IN, main)
    return bring(names.STAND_IN, _with_room(wanted)) or drop(names.QUOTA, stand_in)


def _with_room(terms: QuotaTerms) -> QuotaTerms:
    """Without a cap on the number of quotas, by which each of the two would refuse the other."""
    hard = {key: amount for key, amount in terms.hard.items() if key not in _QUOTA_COUNTS}
    return replace(terms, hard=Amounts(hard))


def awaits_defaults(terms: QuotaTerms, today: Iterable[Range], due: Iterable[Range]) -> bool:
    """Whether the quota demands a value that only the LimitRanges to come would fill in."""
    demanded = {key if "." in key else f"requests.{key}" for key in terms.hard if key in COMPUTE}
    return bool(demanded & (_defaulted(due) - _defaulted(today)))


def _defaulted(ranges: Iterable[Range]) -> set[str]:
    items = [item for found in ranges for item in found.limits if item.type == "Container"]
    return {
        *(f"requests.{name}" for item in items for name in item.default_request),
        *(f"limits.{name}" for item in items for name in item.default),
    }
