"""What applies in a namespace, and from which policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.records import LimitRange
from resource_policy.core.model.resources import BARE_POD
from resource_policy.core.model.snapshot import Unread
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.keys import key_findings
from resource_policy.core.reports.quota_room import QuotaRoom, quota_room
from resource_policy.core.workloads.assessment import Assessment, assess
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import with_groups, with_rules, with_workloads


@dataclass(frozen=True, kw_only=True)
class NamespaceExplanation:
    name: str
    rules: NamespaceRules
    limit_ranges: Mapping[str, LimitRange]
    bare: Assessment
    """Of a pod that sets nothing."""
    room: list[QuotaRoom]
    notes: list[str]
    unread: Unread


def explain_namespace(cluster: Cluster, name: str) -> NamespaceExplanation:
    snapshot = with_groups(
        cluster, outline(cluster, NamespaceScope.of(name)), with_workloads, alone=with_rules
    )
    evaluation, quotas = evaluate(snapshot), snapshot.quotas.get(name, {})
    rules = evaluation.rules(name)
    return NamespaceExplanation(
        name=name,
        rules=rules,
        limit_ranges=snapshot.limit_ranges.get(name, {}),
        bare=assess(NextPod(resources=BARE_POD), rules),
        room=list(quota_room(rules, quotas)),
        notes=[
            *(
                f'policy "{policy}" wants a {kind} here, and it is not in place'
                for policy, kind in evaluation.missing(name)
            ),
            *(f.message for f in key_findings((q.quota for q in quotas.values()), ())),
        ],
        unread=replace(snapshot.unread, notes=tuple(evaluation.notes([name]))),
    )
