"""A VerticalPodAutoscaler, and the values of a pod that something other than its template sets."""

from typing import NamedTuple

from msgspec import Struct

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container


class SetBy(NamedTuple):
    container: str
    resource: str
    setter: str
    """In words."""
    requests_only: bool = False


class ContainerPolicy(Struct, frozen=True, kw_only=True):
    name: str = "*"
    resources: tuple[str, ...] = CPU_AND_MEMORY
    """None of them, if its mode is Off."""
    requests_only: bool = False
    low: Amounts = NOTHING
    high: Amounts = NOTHING


class VerticalAutoscaler(Struct, frozen=True, cache_hash=True, kw_only=True):
    name: str
    kind: str
    target: str
    in_force: bool = True
    policies: tuple[ContainerPolicy, ...] = ()
    targets: tuple[tuple[str, Amounts], ...] = ()
    """What it recommends, by container."""

    @property
    def title(self) -> str:
        return vertical_title(self.name)

    def policy_of(self, part: Container) -> ContainerPolicy:
        if part.role != "container" and part.name not in dict(self.targets):
            return ContainerPolicy(resources=())
        own = (p for name in (part.name, "*") for p in self.policies if p.name == name)
        return next(own, ContainerPolicy())


def vertical_title(name: str) -> str:
    return f'VerticalPodAutoscaler "{name}"'
