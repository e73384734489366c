"""ResourceQuotas, and the autoscalers whose ceilings they may cut short."""

from collections.abc import Iterable

from msgspec import Struct

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms


class Quota(Struct, frozen=True, gc=False):
    name: str
    terms: QuotaTerms
    used: Amounts = NOTHING
    """As the server last counted. It lacks what was never counted, as in a file."""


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
