"""The one answer to "which of these policies does this pod break, and how?".

Flags, metrics, status, Events and the commands only count, group or word it.
"""

from collections.abc import Iterable

from msgspec import Struct

from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.shape import Shape
from resource_policy.core.policy.selection import Selection


class Ruling(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    exempted: tuple[Finding, ...] = ()
    """What would be found without the exemptions."""


def breaches(shape: Shape, labels: PackedLabels, selection: Selection) -> Ruling:
    """`shape` is the pod after every default."""
    findings: list[Finding] = []
    exempted: list[Finding] = []
    for demand in selection.demands:
        if found := demand.judge(shape):
            (exempted if demand.exempts(labels) else findings).extend(found)
    return Ruling(tuple(findings), tuple(exempted))


def by_policy(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.policy or "", []).append(finding)
    return groups
