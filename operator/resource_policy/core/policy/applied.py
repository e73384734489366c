"""A namespace's AppliedResourcePolicy, and the way back from it to policies."""

from collections.abc import Callable, Container, Iterable, Mapping
from datetime import datetime
from typing import Any, get_args

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.applied import AppliedBudget, AppliedDemand, AppliedSpec
from resource_policy.api.members import BudgetMember
from resource_policy.api.policy import Qos, ResourcePolicySpec
from resource_policy.api.quantity import format_quantity, parse_amounts
from resource_policy.api.quota import QuotaTerms, format_hard
from resource_policy.api.rules import Bound, ResourceRule, Rule
from resource_policy.api.selector import LabelSelector
from resource_policy.api.status import MAX_ENTRIES
from resource_policy.core.model.quotas import BudgetUse, Group, Override, QuotaTable, SharedBudget
from resource_policy.core.model.records import Applied, LimitRange, Policy
from resource_policy.core.model.troubles import Review, down, ranked
from resource_policy.core.policy.desired import NO_DECISION, Action, Decision
from resource_policy.core.policy.selecting import Selection, in_force, policy_from
from resource_policy.core.policy.status import troubled

_CONSTANT: Any = {"by_alias": True, "mode": "json", "exclude_none": True}


def applied_spec(
    namespace: str,
    selection: Selection,
    holders: tuple[Policy | None, Policy | None],
    other_ranges: Iterable[str],
    now: datetime,
) -> dict[str, Any]:
    """`holders` supply the limits and the quota. Nothing in it names another namespace."""

    def common(policy: Policy, demand: Qos | Rule) -> dict[str, Any]:
        exemptions = [
            _without_empty(
                podSelector=_selector(exemption.pod_selector),
                # A reason that is shared with other namespaces may speak of them.
                reason=exemption.reason if set(exemption.namespaces) == {namespace} else None,
                expires=exemption.expires and exemption.expires.isoformat(),
            )
            for exemption in in_force(demand.exemptions, namespace, now)
        ]
        fields = demand.model_dump(**_CONSTANT, exclude={"exemptions", "pod_selector"})
        selector = _selector(demand.pod_selector)
        return _without_empty(
            **fields, policy=policy.name, podSelector=selector, exemptions=exemptions
        )

    specs = [(policy, policy.spec) for policy in selection.policies if policy.spec]
    rules = [
        common(policy, rule)
        | {"resources": {name: _asked(name, asked) for name, asked in rule.resources.items()}}
        for policy, spec in specs
        for rule in spec.rules
    ]
    limits, quota = holders
    return {"ruleCount": len(rules)} | _without_empty(
        policies=[{"name": policy.name, "priority": policy.priority} for policy, _ in specs],
        limitsPolicy=limits and limits.name,
        limits=limits and [limit.manifest() for limit in limits.limits],
        quotaPolicy=quota and quota.name,
        quota=quota and quota.quota and _without_empty(**quota.quota.manifest()),
        quotaSharedBy=quota and quota.table and quota.table.shared_by,
        quotaMax=quota and format_hard(quota.member.max),
        quotaLater=[
            _without_empty(time=time.isoformat(), hard=format_hard(hard))
            for time, hard in (quota.later if quota else ())
        ],
        minimums=[common(p, s.qos) for p, s in specs if s.qos],
        rules=rules,
        otherLimitRanges=sorted(other_ranges),
    )


def other_defaults(ranges: Mapping[str, LimitRange], holder: Policy | None) -> list[str]:
    """The LimitRanges that fill in values, beside the one that `holder` supplies."""
    ours = names.LIMIT_RANGE if holder and holder.limits else None
    return [
        name
        for name, found in ranges.items()
        if name != ours and any(item.default_request for item in found.range.limits)
    ]


def is_named(namespace: str, selection: Selection) -> bool:
    """Whether its spec can differ from that of another namespace with the same selection."""
    lists = (e for p in selection.policies if p.spec for _, e in p.spec.exemption_lists())
    return any(namespace in exemption.namespaces for found in lists for exemption in found)


def decide_applied(
    selection: Selection,
    current: Applied | None,
    stalled: Container[str],
    right: Callable[[], bool],
) -> Decision:
    """`right` says whether the object is as it should be."""
    if not selection.policies:
        # An invalid policy's LimitRange stays, and so does the word of it.
        frozen = current and current.policy and current.policy.name in stalled
        return Decision(action="delete") if current and not frozen else NO_DECISION
    action: Action = "create" if current is None else "none" if right() else "update"
    return Decision(action=action, holder=selection.policies[0])


def applied_status(
    namespace: str, review: Review, budget: SharedBudget | None = None
) -> dict[str, Any]:
    told = budget and {
        "group": budget.group.name,
        "elsewhere": format_hard(budget.others.wanted),
        **_without_empty(reserved=format_hard(budget.reserved), held=format_hard(budget.held)),
    }
    others = ((namespace, t) for t in review.troubles if t.state != "Down")
    listed = [troubled(*entry) for entry in ranked(others, MAX_ENTRIES)]
    lacking = [
        {
            "kind": t.ref.kind,
            "name": t.ref.name,
            "findings": sorted({str(f.rule) for f in t.findings}),
            "message": t.message,
        }
        for t in (down(review.troubles) if review.down_count else [])[:MAX_ENTRIES]
    ]
    return {
        "blockedWorkloads": review.blocked + review.quota_blocked,
        "atRiskWorkloads": review.at_risk + review.quota_at_risk,
        "violatingPods": sum(review.violating.values()),
    } | _without_empty(workloads=listed, budget=told, downWorkloads=review.down_count, down=lacking)


def policies_in(namespace: str, applied: AppliedSpec) -> dict[str, Policy]:
    """Policies that mean the same in that namespace as the ones that it was made from."""

    def demand(found: AppliedDemand) -> dict[str, Any]:
        fields = found.model_dump(**_CONSTANT, exclude={"policy"})
        scope = {"namespaces": [namespace], "reason": "not shown"}
        return fields | {"exemptions": [scope | exemption for exemption in fields["exemptions"]]}

    policies = {}
    quota: object = applied.quota or ({} if applied.quota_max else None)
    for source in applied.policies:
        name = source.name
        spec = {
            "namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME_LABEL: namespace}},
            "priority": source.priority,
            "limits": applied.limits if name == applied.limits_policy else None,
            "quota": quota if name == applied.quota_policy else None,
            "qos": next(
                (demand(found) for found in applied.minimums if found.policy == name), None
            ),
            "rules": [demand(found) for found in applied.rules if found.policy == name],
        }
        policies[name] = policy_from(name, ResourcePolicySpec.model_validate(spec))
    if (holder := policies.get(applied.quota_policy or "")) and holder.quota:
        policies[holder.name] = _with_table(holder, holder.quota, applied)
    return policies


def _with_table(policy: Policy, today: QuotaTerms, applied: AppliedSpec) -> Policy:
    """Each stage of its quota becomes an override of the next."""
    stages = [today.hard, *(parse_amounts(later.hard) for later in applied.quota_later)]
    overrides = tuple(map(Override, stages, (later.time for later in applied.quota_later)))
    if not (overrides or applied.quota_shared_by):
        return policy
    most = {"namespaceSelector": {}, "max": applied.quota_max}
    members = (BudgetMember.model_validate(most),) if applied.quota_max else ()
    table = QuotaTable(
        shared_by=applied.quota_shared_by, overrides=overrides[::-1], by_name=None, members=members
    )
    return replace(policy, quota=replace(today, hard=stages[-1]), table=table)


def budget_in(spec: AppliedSpec, budget: AppliedBudget | None) -> SharedBudget | None:
    """The operator's last word on what the rest of the group takes."""
    if not (budget and spec.quota_policy and spec.quota_shared_by):
        return None
    taken = parse_amounts(budget.elsewhere)
    group = Group(spec.quota_policy, spec.quota_shared_by, budget.group)
    reserved, held = parse_amounts(budget.reserved), parse_amounts(budget.held)
    return SharedBudget(group=group, others=BudgetUse(taken, taken), reserved=reserved, held=held)


def _asked(name: str, asked: ResourceRule) -> dict[str, Any]:
    """Amounts are spelt anew, as CEL reads only some of the forms that a policy may use."""
    bounds = ((key, asked.bound(key)) for key in get_args(Bound))
    return asked.model_dump(**_CONSTANT) | {
        key: format_quantity("cpu" if key == "ratio" else name, amount)
        for key, amount in bounds
        if amount is not None
    }


def _selector(selector: LabelSelector | None) -> dict[str, Any] | None:
    return selector.model_dump(**_CONSTANT, exclude_defaults=True) if selector else None


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
