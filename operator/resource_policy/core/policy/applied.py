"""A namespace's AppliedResourcePolicy, and the way back from it to policies."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from resource_policy.api import names
from resource_policy.api.applied import AppliedDemand, AppliedSpec
from resource_policy.api.policy import Qos, ResourcePolicySpec
from resource_policy.api.quantity import format_quantity
from resource_policy.api.rules import ResourceRule, Rule
from resource_policy.api.selector import LabelSelector
from resource_policy.api.status import MAX_ENTRIES
from resource_policy.core.model.records import Policy
from resource_policy.core.model.troubles import Review, worst_each
from resource_policy.core.policy.selection import Selection, in_force, policy_from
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
        selector = _selector(demand.pod_selector)
        return _without_empty(
            policy=policy.name, action=demand.action, podSelector=selector, exemptions=exemptions
        )

    specs = [(policy, policy.spec) for policy in selection.policies if policy.spec]
    rules = [
        common(policy, rule)
        | _without_empty(name=rule.name, exceptContainers=rule.except_containers)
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
        minimums=[common(p, s.qos) | {"minimum": s.qos.minimum} for p, s in specs if s.qos],
        rules=rules,
        otherLimitRanges=sorted(other_ranges),
    )


def applied_status(namespace: str, review: Review) -> dict[str, Any]:
    listed = [troubled(namespace, trouble) for trouble in worst_each(review.troubles, MAX_ENTRIES)]
    return {
        "blockedWorkloads": review.blocked + review.quota_blocked,
        "atRiskWorkloads": review.at_risk + review.quota_at_risk,
        "violatingPods": sum(review.violating.values()),
    } | _without_empty(workloads=listed)


def policies_in(namespace: str, applied: AppliedSpec) -> dict[str, Policy]:
    """Policies that mean the same in that namespace as the ones that it was made from."""

    def demand(found: AppliedDemand) -> dict[str, Any]:
        fields = found.model_dump(**_CONSTANT, exclude={"policy"})
        scope = {"namespaces": [namespace], "reason": "not shown"}
        return fields | {"exemptions": [scope | exemption for exemption in fields["exemptions"]]}

    policies = {}
    for source in applied.policies:
        name = source.name
        spec = {
            "namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME_LABEL: namespace}},
            "priority": source.priority,
            "limits": applied.limits if name == applied.limits_policy else None,
            "quota": applied.quota if name == applied.quota_policy else None,
            "qos": next(
                (demand(found) for found in applied.minimums if found.policy == name), None
            ),
            "rules": [demand(found) for found in applied.rules if found.policy == name],
        }
        policies[name] = policy_from(name, ResourcePolicySpec.model_validate(spec))
    return policies


def _asked(name: str, asked: ResourceRule) -> dict[str, Any]:
    low, high, ratio = asked.bound("min"), asked.bound("max"), asked.bound("ratio")
    return _without_empty(
        request=asked.request,
        limit=asked.limit,
        min=None if low is None else format_quantity(name, low),
        max=None if high is None else format_quantity(name, high),
        ratio=ratio and format_quantity("cpu", ratio),
    )


def _selector(selector: LabelSelector | None) -> dict[str, Any] | None:
    return selector.model_dump(**_CONSTANT, exclude_defaults=True) if selector else None


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
