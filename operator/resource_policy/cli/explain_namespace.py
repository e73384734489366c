"""What applies in a namespace, and from which policy."""

from typing import Any

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import format_hard
from resource_policy.cli.groups import regime_in
from resource_policy.cli.live import Cluster
from resource_policy.cli.render.explanations import demands_json
from resource_policy.cli.render.results import (
    assessment_json,
    finding_json,
    quota_amounts_json,
    timestamp,
)
from resource_policy.core.budgets.limits import less
from resource_policy.core.model.quotas import Pool, Quota
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.model.shape import BARE_POD
from resource_policy.core.policy.regime import Regime
from resource_policy.core.quotas.keys import key_findings
from resource_policy.core.workloads.assessment import NextPod, assess_under


def explain_namespace(cluster: Cluster, name: str) -> dict[str, Any]:
    home, policies = cluster.namespaces(name)[name], cluster.policies_in(name)
    held = cluster.rules_in(name)
    regime = regime_in(cluster, home, policies, held)
    ranges, quotas, selection = held.limit_ranges, held.quotas, regime.selection
    bare, winner = assess_under(NextPod(BARE_POD), regime), selection.quota_winner
    lines = [
        _line(quotas[quota.name], quota, key, regime, winner.member.max if winner else NOTHING)
        for quota in regime.quotas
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
        "budget": _budget(pool) if regime.managed and (pool := regime.managed.pool) else None,
        "quotaLater": [
            {"time": timestamp(time), "hard": format_hard(hard)}
            for time, hard in (winner.later if winner else ())
        ],
        "notes": [
            *(f"{words} here, and it is not in place" for words in held.missing(selection)),
            *(f.message for f in key_findings((q.quota for q in quotas.values()), ())),
        ],
    }


def _budget(pool: Pool) -> dict[str, Any]:
    members = pool.members and [
        {"name": name, "used": format_hard(take.used), "wanted": format_hard(take.wanted)}
        for name, take in sorted(pool.members.items())
    ]
    return {
        "policy": pool.group.policy,
        "label": pool.group.label,
        "group": pool.group.name,
        "elsewhere": format_hard(less(pool.others.used, pool.idle.used)),
        "namespaces": members,
    }


def _line(
    found: ResourceQuota, quota: Quota, key: str, regime: Regime, maximum: Amounts
) -> dict[str, Any]:
    """`quota` has the group's total, if `found` is in a budget."""
    amounts: dict[str, int | None] = {"used": None, "left": None}
    hard = amounts["hard"] = quota.terms.hard.get(key, found.quota.terms.hard[key])
    why = {}
    if (here := quota.used.get(key)) is not None:
        amounts |= {"used": here, "left": max(0, hard - here)}
    if pool := quota.pool:
        amounts |= _in_budget(quota, pool, key, maximum) | {"share": found.quota.terms.hard[key]}
        most, why["limitedBy"] = _most(quota, pool, key, hard, maximum)
        if (own := found.quota.terms.hard[key]) < most:
            most, why["limitedBy"] = own, "share"
        if here is not None:
            if (left := _left_in_others(regime, key)) is not None and here + left < most:
                most, why["limitedBy"] = here + left, "otherQuota"
            others = pool.others.used.get(key, 0) - pool.idle.used.get(key, 0)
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


def _left_in_others(regime: Regime, key: str) -> int | None:
    """In the namespace's other quotas that count all that ours does."""
    ours, same = regime.managed, (key, key.removeprefix("requests."), f"requests.{key}")
    return min(
        (
            quota.terms.hard[name] - quota.used.get(name, 0)
            for quota in regime.quotas
            if ours and not quota.pool and {*quota.terms.conditions} <= {*ours.terms.conditions}
            for name in same
            if name in quota.terms.hard
        ),
        default=None,
    )


def _in_budget(quota: Quota, pool: Pool, key: str, maximum: Amounts) -> dict[str, int | None]:
    """The others' reservations are known only to a reader who may know of those namespaces."""
    held, idle = pool.held.get(key, 0), pool.idle.used.get(key, 0)
    return {
        "usedHere": quota.used.get(key, 0),
        "reserved": pool.reserved.get(key),
        "max": maximum.get(key),
        "reservedElsewhere": idle - held if pool.members else None,
        "heldElsewhere": held,
    }


def _most(quota: Quota, pool: Pool, key: str, hard: int, maximum: Amounts) -> tuple[int, str]:
    """What the namespace can have in all, and what sets that."""
    left, reserved = hard - quota.others.used.get(key, 0), pool.reserved.get(key, 0)
    most, cause = (reserved, "reserved") if reserved > max(0, left) else (left, "total")
    if key in maximum and (maximum[key] <= most or key not in quota.terms.hard):
        return maximum[key], "max"
    return most, cause
