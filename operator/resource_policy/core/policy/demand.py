"""What every kind of rule that a policy holds pods to must offer."""

from datetime import datetime
from typing import Literal, Protocol

from resource_policy.api.exemption import QosAction
from resource_policy.api.selector import LabelSelector
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.needs import Needs
from resource_policy.core.model.records import UNKNOWN_VALUE, PackedLabels, unpack_labels
from resource_policy.core.model.resources import Container, PodResources


class Demand(Protocol):
    """One thing that a policy asks of pods, as it stands in one namespace at one time."""

    @property
    def policy(self) -> str: ...

    @property
    def action(self) -> QosAction: ...

    @property
    def pods(self) -> LabelSelector | None:
        """The pods that it is for; None is all."""

    @property
    def exempt(self) -> tuple[LabelSelector | None, ...]:
        """A selector for each exemption in force; None exempts every pod."""

    @property
    def expiries(self) -> tuple[datetime | None, ...]:
        """When each of those ends."""

    def judge(self, resources: PodResources) -> tuple[Finding, ...]:
        """How a stored pod falls short. Each finding carries its policy and its action."""

    def needs(self, resources: PodResources, part: Container) -> Needs:
        """What advice for a part of that pod must respect."""


Reach = Literal["binds", "may bind", "exempt", "outside"]


def reach(demand: Demand, labels: PackedLabels) -> Reach:
    """It may bind where that depends on a label whose value isn't known yet."""
    if demand.pods is None and not demand.exempt:
        return "binds"
    found, open_ = _unpacked(labels)
    if (selected := _decides(found, open_, demand.pods)) is False:
        return "outside"
    exempt = [_decides(found, open_, selector) for selector in demand.exempt]
    if True in exempt:
        return "exempt"
    return "binds" if selected and None not in exempt else "may bind"


def exempt_until(demand: Demand, labels: PackedLabels) -> datetime | None:
    """None if some exemption of the pod never ends."""
    if not any(demand.expiries):
        return None
    found = _unpacked(labels)[0]
    ends = [
        end
        for s, end in zip(demand.exempt, demand.expiries, strict=True)
        if s is None or s.matches(found)
    ]
    return max(filter(None, ends)) if ends and all(ends) else None


@remembered(64, lambda labels: 5 * len(labels))
def _unpacked(labels: PackedLabels) -> tuple[dict[str, str], bool]:
    """Also whether some value is unknown. Each demand asks about the same labels in turn."""
    found = unpack_labels(labels)
    return found, UNKNOWN_VALUE in found.values()


def _decides(labels: dict[str, str], open_: bool, selector: LabelSelector | None) -> bool | None:
    if selector is None:
        return True
    return selector.decides(labels, UNKNOWN_VALUE) if open_ else selector.matches(labels)
