"""All that a namespace holds new pods to."""

from collections.abc import Mapping

from msgspec import Struct

from resource_policy.core.apiserver.versions import NEWEST_TESTED, Version
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import LimitRange, ResourceQuota
from resource_policy.core.policy.desired import AS_THEY_ARE, Decision, quotas_after, ranges_after
from resource_policy.core.policy.selecting import Selection


class Regime(Struct, frozen=True):
    ranges: tuple[Range, ...] = ()
    selection: Selection = Selection()
    version: Version = NEWEST_TESTED
    quotas: tuple[Quota, ...] = ()

    @property
    def can_refuse(self) -> bool:
        return bool(self.ranges or self.quotas) or self.denies

    @property
    def judges(self) -> bool:
        return bool(self.ranges or self.quotas or self.selection.demands)

    @property
    def denies(self) -> bool:
        return any(demand.action == "Deny" for demand in self.selection.demands)


def regime_of(
    selection: Selection,
    version: Version,
    ranges: Mapping[str, LimitRange],
    quotas: Mapping[str, ResourceQuota],
    after: tuple[Decision, Decision] = AS_THEY_ARE,
) -> Regime:
    """From a namespace's objects, as they are `after` the decisions on our LimitRange and quota."""
    return Regime(
        ranges_after(after[0], ranges), selection, version, quotas_after(after[1], quotas)
    )
