"""What applies in a namespace, and from which policy."""

from datetime import UTC, datetime
from typing import Any

from resource_policy.api import names
from resource_policy.api.quota import format_quota
from resource_policy.cli.live import Cluster
from resource_policy.cli.render.explanations import demands_json
from resource_policy.cli.render.results import assessment_json, finding_json
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.model.shape import BARE_POD
from resource_policy.core.policy.selecting import select
from resource_policy.core.quotas.keys import key_findings
from resource_policy.core.workloads.assessment import NextPod, assess_under


def explain_namespace(cluster: Cluster, name: str) -> dict[str, Any]:
    home, policies = cluster.namespaces(name)[name], cluster.policies_in(name)
    held, selection = cluster.rules_in(name), select(policies.values(), home, datetime.now(UTC))
    ranges, quotas = held.limit_ranges, held.quotas
    bare = assess_under(NextPod(BARE_POD), held.regime(selection, cluster.version()))
    missing = (
        f'policy "{winner.name}" wants a {kind} here, and it is not in place'
        for kind, winner, present in (
            ("LimitRange", selection.winner, ranges.get(names.LIMIT_RANGE)),
            ("ResourceQuota", selection.quota_winner, quotas.get(names.QUOTA)),
        )
        if winner and not (present and present.ours)
    )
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
            _line(found, key)
            for _, found in sorted(quotas.items())
            for key in sorted(found.quota.terms.hard)
        ],
        "notes": [
            *missing,
            *(f.message for f in key_findings((q.quota for q in quotas.values()), ())),
        ],
    }


def _line(found: ResourceQuota, key: str) -> dict[str, Any]:
    quota = found.quota
    hard, used = quota.terms.hard[key], quota.used.get(key)
    return {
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
