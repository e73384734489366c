"""A policy's status, as one pure function of its namespaces."""

import heapq
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from resource_policy.api.status import (
    MAX_ENTRIES,
    Condition,
    Conflict,
    PolicyWarning,
    ResourcePolicyStatus,
    TroubledWorkload,
)
from resource_policy.core.model.findings import plural, shorten
from resource_policy.core.model.records import Policy, Ref
from resource_policy.core.model.troubles import STATES, Review, Trouble
from resource_policy.core.policy.desired import Decision
from resource_policy.core.policy.warnings import policy_warnings


class Standing(Struct, frozen=True, gc=False):
    """All that is known about one namespace."""

    namespace: str
    selected_by: tuple[str, ...]
    decision: Decision
    review: Review
    write_error: str = ""

    @property
    def concerns(self) -> set[str]:
        """The policies whose status depends on it."""
        return {*self.selected_by, *filter(None, [self.decision.previous])}


def policy_status(
    policy: Policy, standings: Sequence[Standing], now: datetime
) -> ResourcePolicyStatus:
    """`standings` are those that concern the policy."""
    name = policy.name
    matched = [standing for standing in standings if name in standing.selected_by]
    clashes = [
        (clash.reason, standing.namespace, clash.other, clash.message)
        for standing in matched
        for clash in standing.decision.clashes
        if clash.policy == name
    ]
    held = [s for s in standings if s.decision.holder and s.decision.holder.name == name]
    applied = sum(standing.decision.action == "none" for standing in held)
    waiting = [s for s in held if s.decision.action != "none" and s.decision.previous != name]
    waiting += (s for s in standings if s.decision.action != "none" and s.decision.previous == name)
    taken = sorted(namespace for reason, namespace, _, _ in clashes if reason == "NameTaken")
    return ResourcePolicyStatus(
        observed_generation=policy.generation,
        conditions=_conditions(policy, applied, waiting, taken, now),
        matched_namespaces=len(matched),
        applied_namespaces=applied,
        violating_pods=sum(
            count
            for standing in matched
            for (violated, _), count in standing.review.violations.items()
            if violated == name
        ),
        exempt_pods=sum(standing.review.exempt.get(name, 0) for standing in matched),
        at_risk_workloads=sum(standing.review.at_risk for standing in matched),
        blocked_workloads=sum(standing.review.blocked for standing in matched),
        conflict_count=len(clashes),
        conflicts=[
            Conflict(reason=reason, namespace=namespace, name=other, message=message)
            for reason, namespace, other, message in heapq.nsmallest(MAX_ENTRIES, clashes)
        ],
        warnings=[
            PolicyWarning(rule=found.rule, field=found.headline, message=found.detail)
            for found in policy_warnings(policy, now)[:MAX_ENTRIES]
        ],
        worst_workloads=_worst(name, matched),
    )


def status_manifest(status: ResourcePolicyStatus) -> dict[str, Any]:
    return status.model_dump(by_alias=True, exclude_defaults=True)


def _conditions(
    policy: Policy, applied: int, waiting: list[Standing], taken: list[str], now: datetime
) -> list[Condition]:
    extra = None
    if policy.spec is None:
        extra, reason, message = "Stalled", "InvalidSpec", policy.error
    elif failed := sorted((s.namespace, s.write_error) for s in waiting if s.write_error):
        extra, reason = "Reconciling", "WriteFailed"
        message = f"Retrying in {plural(len(failed), 'namespace')}; {': '.join(failed[0])}"
    elif waiting:
        extra, reason = "Reconciling", "Progressing"
        message = f"LimitRanges are being written in {plural(len(waiting), 'namespace')}"
    elif taken:
        reason = "LimitRangeConflict"
        message = (
            f"A LimitRange that is not ours has our name in {plural(len(taken), 'namespace')},"
            f" such as {taken[0]}; see status.conflicts"
        )
    else:
        reason = "Reconciled"
        message = (
            f"The LimitRange is in place in {plural(applied, 'namespace')}"
            if policy.limits
            else "The policy has no limits to apply"
        )
    states: dict[str, Literal["True", "False"]] = {
        "Ready": "True" if reason == "Reconciled" else "False"
    }
    if extra:
        states[extra] = "True"
    since = {
        (old["type"], old["status"]): old["lastTransitionTime"]
        for old in policy.status.get("conditions", ())
    }
    return [
        Condition(
            type=kind,
            status=state,
            reason=reason,
            message=shorten(message),
            observed_generation=policy.generation,
            last_transition_time=since.get((kind, state), f"{now:%Y-%m-%dT%H:%M:%SZ}"),
        )
        for kind, state in states.items()
    ]


def _worst(policy: str, standings: Iterable[Standing]) -> list[TroubledWorkload]:
    def order(entry: tuple[str, Trouble]) -> tuple[int, int, str, str, str]:
        namespace, trouble = entry
        return (
            STATES.index(trouble.state),
            -trouble.pods,
            namespace,
            trouble.ref.name,
            trouble.ref.uid,
        )

    entries = (
        (standing.namespace, trouble)
        for standing in standings
        for trouble in standing.review.troubles
        if trouble.policy in (None, policy)
    )
    # A workload can be in every state at once, and is listed under its worst.
    listed: dict[tuple[str, Ref], TroubledWorkload] = {}
    for namespace, trouble in heapq.nsmallest(MAX_ENTRIES * len(STATES), entries, key=order):
        if (namespace, trouble.ref) not in listed and len(listed) < MAX_ENTRIES:
            listed[namespace, trouble.ref] = TroubledWorkload(
                namespace=namespace,
                kind=trouble.ref.kind,
                name=trouble.ref.name,
                state=trouble.state,
                pods=trouble.pods,
                message=trouble.message,
            )
    return list(listed.values())
