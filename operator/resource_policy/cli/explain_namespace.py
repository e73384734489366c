"""What applies in a namespace, and from which policy."""

from typing import Any

from resource_policy.api.quota import format_hard, format_quota
from resource_policy.cli.groups import regime_in
from resource_policy.cli.live import Cluster
from resource_policy.cli.render.explanations import demands_json
from resource_policy.cli.render.results import assessment_json, finding_json, timestamp
from resource_policy.core.model.quotas import Pool, Quota
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.model.shape import BARE_POD
from resource_policy.core.quotas.keys import key_findings
from resource_policy.core.quotas.share_gaps import full_shares
from resource_policy.core.workloads.assessment import NextPod, assess_under


def explain_namespace(cluster: Cluster, name: str) -> dict[str, Any]:
    home, policies = cluster.namespaces(name)[name], cluster.policies_in(name)
    held = cluster.rules_in(name)
    regime = regime_in(cluster, home, policies, held)
    ranges, quotas, selection = held.limit_ranges, held.quotas, regime.selection
    bare, winner = assess_under(NextPod(BARE_POD), regime), selection.quota_winner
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
        "quotas": [
            _line(quotas[quota.name], quota, key)
            for quota in regime.quotas
            for key in sorted(quota.terms.hard)
        ],
        "budget": _budget(pool) if regime.managed and (pool := regime.managed.pool) else None,
        "quotaLater": [
            {"time": timestamp(time), "hard": format_hard(hard)}
            for time, hard in (winner.later if winner else ())
        ],
        "notes": [
            *(f"{words} here, and it is not in place" for words in held.missing(selection)),
            *(f.message for f in key_findings((q.quota for q in quotas.values()), ())),
            *(finding.message for finding in full_shares(quotas, regime)),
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
        "elsewhere": format_hard(pool.others.used),
        "namespaces": members,
    }


def _line(found: ResourceQuota, quota: Quota, key: str) -> dict[str, Any]:
    """`quota` has the group's total, if `found` is a share."""
    hard, used = quota.terms.hard[key], quota.taken(key) if key in quota.used else None
    share = {
        "share": format_quota(key, found.quota.terms.hard[key]),
        "usedHere": format_quota(key, quota.used.get(key, 0)),
    }
    return (share if quota.pool else {}) | {
        "name": quota.name,
        "policy": found.policy and found.policy.name,
        "scopes": [
            " ".join((t.scope_name, t.operator, *t.values)).removesuffix(" Exists")
            for t in quota.terms.conditions
        ],
        "resource": key,
        "hard": format_quota(key, hard),
        "used": None if used is None else format_quota(key, used),
        "left": None if used is None else format_quota(key, max(0, hard - used)),
    }
