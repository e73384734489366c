"""All that a namespace holds new pods to."""

from msgspec import Struct

from resource_policy.core.apiserver.versions import NEWEST_TESTED, Version
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota
from resource_policy.core.policy.selection import Selection


class Regime(Struct, frozen=True):
    ranges: tuple[Range, ...] = ()
    selection: Selection = Selection()
    version: Version = NEWEST_TESTED
    quotas: tuple[Quota, ...] = ()

    @property
    def can_refuse(self) -> bool:
        return bool(self.ranges or self.quotas) or any(
            demand.action == "Deny" for demand in self.selection.demands
        )
