"""The one answer to "which of these policies does this pod break, and how?".

Flags, metrics, status, Events and the commands only count, group or word it.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Breach, Finding
from resource_policy.core.model.records import UNKNOWN_VALUE, PackedLabels, unpack_labels
from resource_policy.core.model.resources import PodResources
from resource_policy.core.policy.demand import Demand, exempt_until, reach
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.selecting import Selection


class Violations(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    exempted: tuple[Finding, ...] = ()
    """What would be found without the exemptions."""
    doubts: tuple[Finding, ...] = ()
    """Warnings that some of the findings depend on what can't be known yet."""
    expiries: tuple[tuple[str, datetime], ...] = ()
    """Each policy, and when its exemptions for this pod will all have ended."""


def breaches(resources: PodResources, labels: PackedLabels, selection: Selection) -> Violations:
    """`resources` is the pod after every default."""
    findings: list[Finding] = []
    exempted: list[Finding] = []
    doubts: list[Finding] = []
    expiries = []
    for demand in selection.demands:
        if (found := demand.judge(resources)) and (extent := reach(demand, labels)) != "outside":
            (exempted if extent == "exempt" else findings).extend(found)
            if extent == "may bind":
                doubts.append(_doubt(demand, labels))
            elif extent == "exempt" and (end := exempt_until(demand, labels)):
                expiries.append((demand.policy, end))
    return Violations(tuple(findings), tuple(exempted), tuple(doubts), tuple(expiries))


def too_many_containers(
    resources: PodResources, labels: PackedLabels, selection: Selection
) -> Iterator[Finding]:
    """Warn and Deny don't look into a pod that would exhaust the API server's CEL budget."""
    if len(resources.containers) <= MAX_CONTAINERS:
        return
    asking = (
        demand
        for demand in selection.binding(labels).demands
        if not (isinstance(demand, QosRule) and demand.minimum == "BestEffort")
    )
    for policy, action in dict.fromkeys((d.policy, d.action) for d in asking):
        if action != "Audit":
            detail = (
                f"{len(resources.containers):,} containers,"
                f" and at most {MAX_CONTAINERS} can be checked; split the pod"
            )
            headline = f'is too large for policy "{policy}"'
            if action == "Deny":
                headline += ", which refuses it"
            yield Finding.of(
                Check.TOO_MANY_CONTAINERS, headline, detail, policy=policy, breach=Breach(action)
            )


def by_policy(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.key.policy or "", []).append(finding)
    return groups


def _doubt(demand: Demand, labels: PackedLabels) -> Finding:
    used = {key for s in (demand.pods, *demand.exempt) if s for key in s.keys()}  # noqa: SIM118
    keys = sorted(k for k, v in unpack_labels(labels).items() if v == UNKNOWN_VALUE and k in used)
    detail = (
        f"its controller chooses the value of the label {', '.join(keys)}, which can't be known"
        " yet, so it is judged as not exempt; select on a label of the template instead"
    )
    headline = f'may be exempt from policy "{demand.policy}"'
    return Finding.of(Check.LABEL_VALUE_UNKNOWN, headline, detail, policy=demand.policy)
