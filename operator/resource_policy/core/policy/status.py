"""A policy's status, as one pure function of its namespaces."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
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
from resource_policy.core.model.findings import Finding, plural, shorten
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Policy
from resource_policy.core.model.troubles import Review, Trouble, ranked
from resource_policy.core.policy.desired import NO_DECISION, Decision, PolicyConflict
from resource_policy.core.policy.warnings.crossings import CrossPolicyBreach
from resource_policy.core.policy.warnings.policies import policy_warnings


class NamespaceStatus(Struct, frozen=True, gc=False, kw_only=True):
    """All that is known about one namespace."""

    namespace: str
    selected_by: tuple[str, ...]
    decision: Decision
    review: Review
    write_error: str = ""
    quota: Decision = NO_DECISION
    contests: tuple[PolicyConflict, ...] = ()
    ranges: tuple[Range, ...] = ()
    """Its LimitRanges once ours is written, if it gets a quota."""
    crossed: tuple[CrossPolicyBreach, ...] = ()

    @property
    def concerns(self) -> set[str]:
        """The policies whose status depends on it."""
        found = {*self.selected_by, self.decision.previous or "", self.quota.previous or ""}
        found.discard("")
        return found


def policy_status(
    policy: Policy,
    reviewed: Sequence[NamespaceStatus],
    now: datetime,
    notes: Iterable[Finding] = (),
) -> ResourcePolicyStatus:
    """`reviewed` are those that concern the policy. `notes` are further warnings."""
    name = policy.name
    matched = [home for home in reviewed if name in home.selected_by]
    clashes = [
        (clash.reason, home.namespace, clash.other, clash.message)
        for home in matched
        for clash in (*home.decision.clashes, *home.quota.clashes, *home.contests)
        if clash.policy == name
    ]
    ranges = _progress(name, "LimitRange", [(s, s.decision) for s in reviewed])
    quotas = _progress(name, "ResourceQuota", [(s, s.quota) for s in reviewed])
    homes = {s.namespace: s.ranges for s in matched if s.quota.supplier == name}
    crossed = (crossing for home in matched for crossing in home.crossed)
    warnings = [*notes, *policy_warnings(policy, now, homes if matched else None, crossed)]
    supplies = policy.limits or policy.quota or not policy.spec
    ready = {*ranges.placed, *quotas.placed} if supplies else {s.namespace for s in matched}
    unready = {s.namespace for s in (*ranges.waiting, *quotas.waiting)} | {
        *ranges.taken,
        *quotas.taken,
    }
    return ResourcePolicyStatus(
        observed_generation=policy.generation,
        conditions=_conditions(policy, ranges, quotas, now),
        matched_namespaces=len(matched),
        applied_namespaces=len(ranges.placed),
        ready_namespaces=len(ready - unready),
        action=policy.spec.strictest_action if policy.spec else None,
        applied_quotas=len(quotas.placed) if policy.quota else None,
        quota_at_risk_workloads=sum(home.review.quota_at_risk for home in matched) or None,
        quota_blocked_workloads=sum(home.review.quota_blocked for home in matched) or None,
        violating_pods=sum(home.review.violating.get(name, 0) for home in matched),
        exempt_pods=sum(home.review.exempt.get(name, 0) for home in matched),
        at_risk_workloads=sum(home.review.at_risk for home in matched),
        blocked_workloads=sum(home.review.blocked for home in matched),
        conflict_count=len(clashes),
        conflicts=[
            Conflict(reason=reason, namespace=namespace, name=other, message=message)
            for reason, namespace, other, message in heapq.nsmallest(MAX_ENTRIES, clashes)
        ],
        warnings=[
            PolicyWarning(
                rule=found.rule,
                field=found.field or "spec",
                message=found.detail if found.field else shorten(found.message),
            )
            for found in warnings[:MAX_ENTRIES]
        ],
        worst_workloads=[
            TroubledWorkload(**troubled(*entry))
            for entry in ranked(troubles_in(matched, name), MAX_ENTRIES)
        ],
    )


def status_manifest(status: ResourcePolicyStatus) -> dict[str, Any]:
    return status.model_dump(by_alias=True, exclude_defaults=True)


class _Progress(Struct):
    """How far one kind of a policy's objects is."""

    kind: str
    placed: list[str] = []
    waiting: list[NamespaceStatus] = []
    taken: list[str] = []


def _progress(policy: str, kind: str, decided: list[tuple[NamespaceStatus, Decision]]) -> _Progress:
    progress = _Progress(kind)
    for home, decision in decided:
        held = decision.holder is not None and decision.holder.name == policy
        inherits = decision.other_heirs and any(heir.name == policy for heir in decision.heirs)
        if inherits or (decision.action != "none" and (held or decision.previous == policy)):
            progress.waiting.append(home)
        elif held:
            progress.placed.append(home.namespace)
        elif any((c.policy, c.reason) == (policy, "NameTaken") for c in decision.clashes):
            progress.taken.append(home.namespace)
    return progress


def _conditions(
    policy: Policy, ranges: _Progress, quotas: _Progress, now: datetime
) -> list[Condition]:
    extra, waiting = None, ranges.waiting or quotas.waiting
    blocked = ranges if ranges.taken else quotas
    if policy.spec is None:
        extra, reason, message = "Stalled", "InvalidSpec", policy.error
    elif failed := sorted((s.namespace, s.write_error) for s in waiting if s.write_error):
        extra, reason = "Reconciling", "WriteFailed"
        message = f"Retrying in {plural(len(failed), 'namespace')}; {': '.join(failed[0])}"
    elif waiting:
        extra, reason = "Reconciling", "Progressing"
        kind = (ranges if ranges.waiting else quotas).kind
        message = f"{kind}s are being written in {plural(len(waiting), 'namespace')}"
        if fought := [
            s.namespace for s in waiting if any(c.policy == policy.name for c in s.contests)
        ]:
            message += f"; something undoes our writes in {min(fought)}; see status.conflicts"
    elif taken := blocked.taken:
        reason = f"{blocked.kind}Conflict"
        message = (
            f"A {blocked.kind} that is not ours has our name in {plural(len(taken), 'namespace')},"
            f" such as {min(taken)}; see status.conflicts"
        )
    else:
        reason = "Reconciled"
        placed = (
            f"The {found.kind} is in place in {plural(len(found.placed), 'namespace')}"
            for found, wanted in ((ranges, bool(policy.limits)), (quotas, bool(policy.quota)))
            if wanted
        )
        message = ". ".join(placed) or "The policy has no limits to apply"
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


def troubles_in(
    reviewed: Iterable[NamespaceStatus], policy: str | None = None
) -> Iterator[tuple[str, Trouble]]:
    """With their namespaces. With a policy, other policies' violations are left out."""
    for home in reviewed:
        for trouble in home.review.troubles:
            if trouble.state != "Down" and (policy is None or trouble.policy in (None, policy)):
                yield home.namespace, trouble


def troubled(namespace: str, trouble: Trouble) -> dict[str, Any]:
    """The fields of a TroubledWorkload."""
    ref = trouble.ref
    where = {"namespace": namespace, "kind": ref.kind, "name": ref.name}
    return where | {"state": trouble.state, "pods": trouble.pods, "message": trouble.message}
