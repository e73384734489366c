"""Reviews and previews of loose parts, and the earlier ways to rank troubles."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import LimitRange, Namespace, Pod, Policy, Workload
from resource_policy.core.model.troubles import Review, State, Trouble, ranked
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.policy.status import Standing, troubles_in
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.views.preview import Preview, preview_change
from resource_policy.core.views.review import review_under
from resource_policy.core.views.world import World
from resource_policy.core.workloads.ownership import Workloads, families

STATES: tuple[State, ...] = ("Blocked", "AtRisk", "Violating")


def review(
    pods: Mapping[str, Pod], workloads: Workloads, ranges: tuple[Range, ...], selection: Selection
) -> Review:
    return review_under(families(pods, workloads), Regime(ranges, selection))


def preview(
    namespace: Namespace,
    existing: Mapping[str, LimitRange],
    pods: Mapping[str, Pod],
    workloads: Workloads,
    policies: tuple[Mapping[str, Policy], Mapping[str, Policy]],
    now: datetime,
) -> Preview:
    """`policies` are all of them before the change, and all of them after it."""
    old, new = (World(namespace, every, now, existing) for every in policies)
    return preview_change(old, new, Inventory(existing, pods, workloads))


def worst_each(troubles: Iterable[Trouble], count: int) -> list[Trouble]:
    return [trouble for _, trouble in ranked((("", trouble) for trouble in troubles), count)]


def worst_across(
    standings: Iterable[Standing], count: int, policy: str | None = None
) -> list[tuple[str, Trouble]]:
    return ranked(troubles_in(standings, policy), count)


class LedgerMembers:
    def draws(self: Any, quotas: tuple[Quota, ...]) -> Any:
        return [] if self.has_room(quotas) else self.every_draw()

    def review(self: Any, of_quotas: Iterable[Trouble] = ()) -> Any:
        result = self.total()
        for trouble in of_quotas:
            result.add(trouble)
        return result


class FamilyMembers:
    @property
    def head(self: Any) -> Any:
        return next((member for member in self.members if member.ref.uid == self.ref.uid), None)

    def next_pods_of(self: Any, template: Workload) -> Any:
        return self.strands().next_pods_of(template)
