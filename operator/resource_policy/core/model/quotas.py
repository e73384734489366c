"""ResourceQuotas, the budgets that they share, and the autoscalers that they cut short."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.members import WHOLE, BudgetMember
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms, rounded_down


class Override(Struct, frozen=True):
    hard: Amounts
    expires: datetime | None = None


class QuotaTable(Struct, frozen=True, kw_only=True):
    """What makes a policy's quota differ from one namespace to the next."""

    shared_by: str | None
    overrides: tuple[Override, ...] = ()
    by_name: dict[str, tuple[Override, ...]] | None = None
    """None if they are all for the one namespace that the policy selects."""
    members: tuple[BudgetMember, ...] = ()


class Member(Struct, frozen=True, gc=False, kw_only=True):
    """What a policy's `members` give one namespace."""

    reserved: Amounts = NOTHING
    """Before any scaling down, for which the whole group has to be known."""
    max: Amounts = NOTHING
    growing: Amounts = NOTHING
    """The reservations that are percentages, in parts of `members.WHOLE`."""


PLAIN_MEMBER = Member()


Later = tuple[tuple[datetime, Amounts], ...]
"""When overrides expire, and the `hard` that each time leaves."""


class Group(Struct, frozen=True, order=True, gc=False):
    """Namespaces that share one budget."""

    policy: str
    label: str
    name: str

    @property
    def title(self) -> str:
        return f"{self.label}={self.name}"


class BudgetUse(Struct, frozen=True, gc=False):
    """What some namespaces take of a budget."""

    used: Amounts = NOTHING
    wanted: Amounts = NOTHING
    """With their workloads at their replicas."""

    def most(self, key: str) -> int:
        return max(self.used.get(key, 0), self.wanted.get(key, 0))


class SharedBudget(Struct, frozen=True, gc=False, kw_only=True):
    """A shared budget, as one of its namespaces sees it."""

    group: Group
    others: BudgetUse = BudgetUse()
    """What this namespace can't have: the others' use, or their reservations where larger."""
    members: Mapping[str, BudgetUse] | None = None
    """Each namespace's own use, for a reader who may know of them."""
    home: str = ""
    reserved: Amounts = NOTHING
    """For this namespace."""
    idle: BudgetUse = BudgetUse()
    """By how much `others` exceeds their own use, as far as that is known."""
    held: Amounts = NOTHING
    """The part of `idle.used` that is held for pods that are being replaced."""
    growing: Mapping[str, "Growing"] = {}
    """By namespace."""

    def total_for(self, key: str, needed: int) -> int | None:
        """The total that leaves what `needed` would if no reservation grew with it, if any does."""
        others = [g for name, g in self.growing.items() if name != self.home and key in g.parts]
        fixed, total = needed - sum(g.takes.get(key, 0) for g in others), needed
        while True:
            # Each takes the larger of what it does now and its percentage.
            grown = [g for g in others if g.parts[key] * total > g.takes.get(key, 0) * WHOLE]
            if (left := WHOLE - sum(g.parts[key] for g in grown)) <= 0:
                return None
            rest = sum(g.takes.get(key, 0) for g in others) - sum(
                g.takes.get(key, 0) for g in grown
            )
            if (enough := -(-(fixed + rest) * WHOLE // left)) <= total:
                return total
            total = -rounded_down(key, -enough)


class Growing(Struct, frozen=True, gc=False):
    """A namespace whose reservations grow with the total."""

    parts: Amounts
    takes: Amounts


class Quota(Struct, frozen=True, gc=False):
    name: str
    terms: QuotaTerms
    used: Amounts = NOTHING
    """As the server last counted. It lacks what was never counted, as in a file."""
    budget: SharedBudget | None = None
    """Set if `terms` has a group's total, in place of what the namespace's own object says."""

    @property
    def others(self) -> BudgetUse:
        return self.budget.others if self.budget else _NO_OTHERS

    @property
    def title(self) -> str:
        return quota_title(self.name, self.budget)

    def taken(self, key: str) -> int:
        """What counts against its `hard` now."""
        return self.used.get(key, 0) + self.others.used.get(key, 0)

    def assures(self, key: str, amount: int) -> bool:
        """Whether the namespace can have that much in all, whatever the others take."""
        return self.budget is not None and amount <= self.budget.reserved.get(key, -1)


_NO_OTHERS = BudgetUse()


def quota_title(name: str, budget: SharedBudget | None) -> str:
    if budget:
        return f'the budget that policy "{budget.group.policy}" gives {budget.group.title}'
    if name == names.MEMBER_MAX:
        return "its namespace's max in the shared budget"
    return f'ResourceQuota "{name}"'


class QuotaNeed(Struct, frozen=True, gc=False, kw_only=True):
    """What a namespace needs of its managed quota."""

    take: BudgetUse = BudgetUse()
    lasting: Amounts = NOTHING
    """The part that doesn't come and go with pods: that of workloads with replicas."""
    least: Amounts = NOTHING
    """Below this a workload or its rollout wouldn't fit."""
    peak: Amounts = NOTHING
    """With this much, no workload needs judging."""


class Goal(Struct, frozen=True, gc=False):
    """A utilisation that an autoscaler keeps to, which is a share of the request."""

    resource: str
    percent: int
    """0 if a file leaves it open."""
    container: str = ""
    """Empty for the whole pod."""


class Autoscaler(Struct, frozen=True, gc=False, kw_only=True):
    name: str
    kind: str
    target: str
    minimum: int
    maximum: int
    """0 if a file leaves it open."""
    goals: tuple[Goal, ...] = ()
    keda: bool = False
    wakes: bool = False
    """Whether its minimum holds for a workload with no replicas too."""

    @property
    def title(self) -> str:
        return f'{"ScaledObject" if self.keda else "HorizontalPodAutoscaler"} "{self.name}"'


def scaled(replicas: int, autoscalers: Iterable[Autoscaler]) -> int:
    """A workload's own autoscalers keep it within their range, whatever its manifest says."""
    for found in (found for found in autoscalers if replicas or found.wakes):
        replicas = max(min(replicas, found.maximum or replicas), found.minimum)
    return replicas


def by_target(autoscalers: Iterable[Autoscaler]) -> dict[tuple[str, str], tuple[Autoscaler, ...]]:
    """By the kind and the name of the workload that they scale."""
    index: dict[tuple[str, str], tuple[Autoscaler, ...]] = {}
    for found in autoscalers:
        index[found.kind, found.target] = (*index.get((found.kind, found.target), ()), found)
    return index
