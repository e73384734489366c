"""ResourceQuotas, the budgets that they are shares of, and the autoscalers that they cut short."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms


class Override(Struct, frozen=True):
    hard: Amounts
    expires: datetime | None = None


class QuotaTable(Struct, frozen=True):
    """What makes a policy's quota differ from one namespace to the next."""

    shared_by: str | None
    overrides: tuple[Override, ...] = ()
    by_name: dict[str, tuple[Override, ...]] | None = None
    """None if they are all for the one namespace that the policy selects."""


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

    @property
    def mark(self) -> str:
        return f"{self.policy}: {self.title}"

    @classmethod
    def of_mark(cls, mark: str) -> "Group":
        policy, _, title = mark.partition(": ")
        label, _, name = title.partition("=")
        return cls(policy, label, name)


class Take(Struct, frozen=True, gc=False):
    """What some namespaces take of a budget."""

    used: Amounts = NOTHING
    wanted: Amounts = NOTHING
    """With their workloads at their replicas."""

    def most(self, key: str) -> int:
        return max(self.used.get(key, 0), self.wanted.get(key, 0))


class Pool(Struct, frozen=True, gc=False):
    """A shared budget, as one of its namespaces sees it."""

    group: Group
    others: Take = Take()
    members: Mapping[str, Take] | None = None
    """Each namespace, for a reader who may know of them."""
    home: str = ""


class Quota(Struct, frozen=True, gc=False):
    name: str
    terms: QuotaTerms
    used: Amounts = NOTHING
    """As the server last counted. It lacks what was never counted, as in a file."""
    pool: Pool | None = None
    """Set if `terms` has a group's total in place of this namespace's share."""

    @property
    def others(self) -> Take:
        return self.pool.others if self.pool else _NO_OTHERS

    def taken(self, key: str) -> int:
        """What counts against its `hard` now."""
        return self.used.get(key, 0) + self.others.used.get(key, 0)


_NO_OTHERS = Take()


class Ask(Struct, frozen=True, order=True, gc=False):
    """Pods that a namespace lacks, or claims."""

    each: tuple[tuple[str, int], ...]
    count: int
    stalled: bool = False
    """Whether something else than room keeps them from being created."""


class Want(Struct, frozen=True, gc=False):
    """What a namespace needs of its managed quota."""

    take: Take = Take()
    held: Amounts = NOTHING
    asks: tuple[Ask, ...] = ()
    """On top of `held`."""
    ample: Amounts = NOTHING
    """With room for a rollout, or for one more pod."""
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


class Autoscaler(Struct, frozen=True, gc=False):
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
