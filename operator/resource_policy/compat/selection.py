"""A Selection as it was with its minimums and its rules apart."""

from collections.abc import Iterator
from typing import Any

from resource_policy.api.exemption import Exemption as Exemption
from resource_policy.api.policy import QosClass
from resource_policy.compat.stand_ins import Builds
from resource_policy.core.apiserver.qos import is_below
from resource_policy.core.model.records import PackedLabels, Policy
from resource_policy.core.policy import selecting
from resource_policy.core.policy.demand import reach
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.rules import ContainerRule


class SelectionMembers:
    @property
    def rules(self: Any) -> tuple[QosRule, ...]:
        return tuple(demand for demand in self.demands if isinstance(demand, QosRule))

    @property
    def container_rules(self: Any) -> tuple[ContainerRule, ...]:
        return tuple(demand for demand in self.demands if isinstance(demand, ContainerRule))

    def unmet(self: Any, found: QosClass, labels: PackedLabels) -> Iterator[tuple[QosRule, bool]]:
        """Each minimum above a class, and whether a pod with these labels is exempt from it."""
        for rule in self.rules:
            if is_below(found, rule.minimum) and (extent := reach(rule, labels)) != "outside":
                yield rule, extent == "exempt"

    def broken(self: Any, found: QosClass, labels: PackedLabels) -> list[QosRule]:
        return [rule for rule, exempt in self.unmet(found, labels) if not exempt]


class Selection(metaclass=Builds):
    live = selecting.Selection

    def __new__(
        cls,
        policies: tuple[Policy, ...] = (),
        rules: tuple[QosRule, ...] = (),
        container_rules: tuple[ContainerRule, ...] = (),
    ) -> Any:
        return selecting.Selection(policies, (*rules, *container_rules))
