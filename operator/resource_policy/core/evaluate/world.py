"""What decides a namespace's rules, at one time or on one side of a change."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from resource_policy.core.model.quotas import SharedBudget
from resource_policy.core.model.records import LimitRange, Namespace, Policy, ResourceQuota
from resource_policy.core.policy.desired import decide_quota
from resource_policy.core.policy.selecting import Selection, select
from resource_policy.core.policy.teams import group_of


class World(Struct, frozen=True):
    namespace: Namespace
    policies: Mapping[str, Policy]
    now: datetime
    limit_ranges: Mapping[str, LimitRange] = {}
    quotas: Mapping[str, ResourceQuota] = {}

    def selection(self) -> Selection:
        return select(self.policies.values(), self.namespace, self.now)

    def lone_budget(self, selection: Selection) -> SharedBudget | None:
        """If it shares a budget, that budget as if no other namespace took any of it."""
        if not group_of(selection.quota_winner, self.namespace):
            return None
        group = group_of(self.quota_holder(selection), self.namespace)
        return SharedBudget(group=group) if group else None

    def quota_holder(self, selection: Selection) -> Policy | None:
        return decide_quota(self.namespace, selection, self.quotas, self.policies).holder
