"""All that a namespace holds new pods to."""

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.core.apiserver.versions import NEWEST_TESTED
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Group, Quota, SharedBudget
from resource_policy.core.model.records import LimitRange, PackedLabels, ResourceQuota
from resource_policy.core.model.sharing import shared
from resource_policy.core.model.snapshot import Version
from resource_policy.core.policy.demand import reach
from resource_policy.core.policy.desired import AS_THEY_ARE, Decision, quotas_after, ranges_after
from resource_policy.core.policy.selecting import Selection


class NamespaceRules(Struct, frozen=True, cache_hash=True, dict=True, kw_only=True):
    ranges: tuple[Range, ...] = ()
    selection: Selection = Selection()
    version: Version = NEWEST_TESTED
    quotas: tuple[Quota, ...] = ()
    deleted_quotas: tuple[str, ...] = ()
    """In a preview, those that the change deletes."""

    @property
    def can_refuse(self) -> bool:
        return bool(self.ranges or self.quotas) or self.denies

    @property
    def judges(self) -> bool:
        return bool(self.ranges or self.quotas or self.selection.demands)

    @property
    def denies(self) -> bool:
        return any(demand.action == "Deny" for demand in self.selection.demands)

    @property
    def managed(self) -> Quota | None:
        return next((quota for quota in self.quotas if quota.name == names.QUOTA), None)

    @property
    def group(self) -> Group | None:
        """The one whose total stands for our quota."""
        return ours.budget.group if (ours := self.managed) and ours.budget else None

    def held_to(self, labels: PackedLabels) -> tuple["NamespaceRules", bool]:
        """What a pod with these labels must meet, and whether that is sure.

        It has no selectors and no use of quotas. So it is one object in all namespaces that have
        the same rules, and a cheap key for a cache.
        """
        key = tuple([reach(demand, labels) for demand in self.selection.demands])
        if key not in self._held:
            quotas = tuple(Quota(quota.name, quota.terms) for quota in self.quotas)
            self._held[key] = shared(
                replace(self, selection=self.selection.binding(labels), quotas=quotas)
            )
        return self._held[key], "may bind" not in key

    @cached_property
    def _held(self) -> dict[tuple[str, ...], "NamespaceRules"]:
        return {}

    def sharing(self, budget: SharedBudget | None) -> "NamespaceRules":
        """With the group's total for our quota, and the namespace's `max` as one more quota."""
        winner = self.selection.quota_winner
        if not (
            budget and winner and winner.name == budget.group.policy and (total := winner.quota)
        ):
            return self
        quotas, most = [], winner.member.max
        for quota in self.quotas:
            if quota.name in (names.QUOTA, names.STAND_IN):
                hard = Amounts(
                    (key, total.hard.get(key, amount))
                    for key, amount in quota.terms.hard.items()
                    if key in total.hard or key not in most
                )
                terms = replace(quota.terms, hard=hard)
                quotas.append(
                    Quota(quota.name, total if terms == total else terms, quota.used, budget)
                )
            elif quota.name != names.MEMBER_MAX:
                quotas.append(quota)
            if most and quota.name == names.QUOTA:
                quotas.append(Quota(names.MEMBER_MAX, replace(quota.terms, hard=most), quota.used))
        return replace(self, quotas=tuple(quotas))


def rules_of(
    selection: Selection,
    version: Version,
    ranges: Mapping[str, LimitRange],
    quotas: Mapping[str, ResourceQuota],
    after: tuple[Decision, Decision] = AS_THEY_ARE,
    budget: SharedBudget | None = None,
) -> NamespaceRules:
    """From a namespace's objects, as they are `after` the decisions on our LimitRange and quota."""
    rules = NamespaceRules(
        ranges=ranges_after(after[0], ranges),
        selection=selection,
        version=version,
        quotas=quotas_after(after[1], quotas),
    )
    return rules.sharing(budget)
