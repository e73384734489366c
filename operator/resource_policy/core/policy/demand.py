"""What every kind of rule that a policy holds pods to must offer."""

from typing import Protocol

from resource_policy.api.policy import QosAction
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.shape import Shape


class Demand(Protocol):
    """One thing that a policy asks of pods, as it stands in one namespace at one time."""

    @property
    def policy(self) -> str: ...

    @property
    def action(self) -> QosAction: ...

    def exempts(self, labels: PackedLabels) -> bool: ...

    def judge(self, shape: Shape) -> tuple[Finding, ...]:
        """How a stored pod falls short. Each finding carries its policy and its action."""
