"""What is wrong with a namespace's workloads."""

from typing import Literal

from msgspec import Struct

from resource_policy.api.policy import QosClass
from resource_policy.core.model.findings import Finding, summarize
from resource_policy.core.model.records import Ref

State = Literal["Blocked", "AtRisk", "Violating"]
STATES: tuple[State, ...] = ("Blocked", "AtRisk", "Violating")


class Trouble(Struct, frozen=True, gc=False):
    ref: Ref
    state: State
    pods: int
    findings: tuple[Finding, ...]
    policy: str | None = None
    """For Violating, the policy whose minimum it is."""

    @property
    def message(self) -> str:
        return f"{'Pod' if self.state == 'Violating' else 'Next pod'} {summarize(self.findings)}"


class Review(Struct, gc=False):
    classes: dict[QosClass, int] = {}
    violations: dict[tuple[str, QosClass], int] = {}
    """Pods by policy and class."""
    exempt: dict[str, int] = {}
    troubles: list[Trouble] = []
    at_risk: int = 0
    blocked: int = 0
