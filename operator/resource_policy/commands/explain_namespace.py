"""What applies in a namespace, and from which policy."""

from typing import Any

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import format_hard
from resource_policy.cli.groups import regime_in
from resource_policy.cli.render.explanations import demands_json
from resource_policy.cli.render.results import (
    assessment_json,
    finding_json,
    quota_amounts_json,
    timestamp,
)
from resource_policy.core.budgets.limits import less
from resource_policy.core.model.quotas import Quota, SharedBudget
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.model.resources import BARE_POD
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.keys import key_findings
from resource_policy.core.workloads.assessment import NextPod, assess
from resource_policy.kube.load.cluster import Cluster


def explain_namespace(cluster: Cluster, name: str) -> dict[str, Any]:
    home, policies = cluster.namespaces(name)[name], cluster.policies_in(name)
    held = cluster.rules_in(name)
    rules = regime_in(cluster, home, policies, held)
    ranges, quotas, selection = held.limit_ranges, held.quotas, rules.selection
    bare, winner = assess(NextPod(resources=BARE_POD), rules), selection.quota_winner
    lines = [
        _line(quotas[quota.name], quota, key, rules, winner.member.max if winner else NOTHING)
        for quota in rules.quotas
        if quota.name != names.MEMBER_MAX
        for key in sorted(quotas[quota.name].quota.terms.hard)
    ]
    return {
        "kind": "Namespace",
        "name": name,
        "selectedBy": [policy.name for policy in selection.policies],
        "limitRanges": [
            {
                "name": key,
                "policy": found.policy and found.policy.name,
                "limits": [item.manifest() for item in found.range.limits],
            }
            for key, found in sorted(ranges.items())
        ],
        **demands_json(selection),
        "bareContainer": assessment_json(bare)
        | {"findings": list(map(finding_json, bare.findings))},
        "quotas": lines,
        "budget": _budget(budget) if rules.managed and (budget := rules.managed.budget) else None,
        "quotaLater": [
            {"time": timestamp(time), "hard": format_hard(hard)}
            for time, hard in (winner.later if winner else ())
        ],
        "notes": [
            *(f"{words} here, and it is not in place" for words in held.missing(selection)),
            *(f.message for f in key_findings((q.quota for q in quotas.values()), ())),
        ],
    }


def _budget(budget: SharedBudget) -> dict[str, Any]:
    members = budget.members and [
        {"name": name, "used": format_hard(take.used), "wanted": format_hard(take.wanted)}
        for name, take in sorted(budget.members.items())
    ]
    return {
        "policy": budget.group.policy,
        "label": budget.group.label,
        "group": budget.group.name,
        "elsewhere": format_hard(less(budget.others.used, budget.idle.used)),
        "namespaces": members,
    }


def _line(
    found: ResourceQuota, quota: Quota, key: str, rules: NamespaceRules, maximum: Amounts
) -> dict[str, Any]:
    """`quota` has the group's total, if `found` is in a budget."""
    amounts: dict[str, int | None] = {"used": None, "left": None}
    hard = amounts["hard"] = quota.terms.hard.get(key, found.quota.terms.hard[key])
    why = {}
    if (here := quota.used.get(key)) is not None:
        amounts |= {"used": here, "left": max(0, hard - here)}
    if budget := quota.budget:
        amounts |= _in_budget(quota, budget, key, maximum) | {"share": found.quota.terms.hard[key]}
        most, why["limitedBy"] = _most(quota, budget, key, hard, maximum)
        if (own := found.quota.terms.hard[key]) < most:
            most, why["limitedBy"] = own, "share"
        if here is not None:
            if (left := _left_in_others(rules, key)) is not None and here + left < most:
                most, why["limitedBy"] = here + left, "otherQuota"
            others = budget.others.used.get(key, 0) - budget.idle.used.get(key, 0)
            amounts |= {"used": here + others, "left": max(0, most - here)}
    return {
        "name": quota.name,
        "policy": found.policy and found.policy.name,
        "scopes": [
            " ".join((t.scope_name, t.operator, *t.values)).removesuffix(" Exists")
            for t in quota.terms.conditions
        ],
        "resource": key,
        **quota_amounts_json(key, **amounts),
        **why,
    }


def _left_in_others(rules: NamespaceRules, key: str) -> int | None:
    """In the namespace's other quotas that count all that ours does."""
    ours, same = rules.managed, (key, key.removeprefix("requests."), f"requests.{key}")
    return min(
        (
            quota.terms.hard[name] - quota.used.get(name, 0)
            for quota in rules.quotas
            if ours and not quota.budget and {*quota.terms.conditions} <= {*ours.terms.conditions}
            for name in same
            if name in quota.terms.hard
        ),
        default=None,
    )


def _in_budget(
    quota: Quota, budget: SharedBudget, key: str, maximum: Amounts
) -> dict[str, int | None]:
    """The others' reservations are known only to a reader who may know of those namespaces."""
    held, idle = budget.held.get(key, 0), budget.idle.used.get(key, 0)
    return {
        "usedHere": quota.used.get(key, 0),
        "reserved": budget.reserved.get(key),
        "max": maximum.get(key),
        "reservedElsewhere": idle - held if budget.members else None,
        "heldElsewhere": held,
    }


def _most(
    quota: Quota, budget: SharedBudget, key: str, hard: int, maximum: Amounts
) -> tuple[int, str]:
    """What the namespace can have in all, and what sets that."""
    left, reserved = hard - quota.others.used.get(key, 0), budget.reserved.get(key, 0)
    most, cause = (reserved, "reserved") if reserved > max(0, left) else (left, "total")
    if key in maximum and (maximum[key] <= most or key not in quota.terms.hard):
        return maximum[key], "max"
    return most, cause
