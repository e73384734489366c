"""`resource-policy recommend`: sizes from what containers have used. It only reads."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

from resource_policy.api.quantity import Amounts
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.model.findings import Finding
from resource_policy.core.reports.recommendation import (
    Advice,
    Recommendation,
    advice_for,
    following,
    recommendation,
)
from resource_policy.core.sizing.owners import PodOwners
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import load, with_nodes
from resource_policy.prometheus.history import UsageReader


@dataclass(frozen=True, kw_only=True)
class Recommended:
    namespaces: dict[str, Recommendation]
    notes: list[Finding]


def recommend(cluster: Cluster, reader: UsageReader, where: NamespaceScope) -> Recommended:
    snapshot = outline(cluster, where)
    scope = [name for name, home in snapshot.namespaces.items() if not home.terminating]
    snapshot = with_nodes(cluster, load(cluster, snapshot))
    before, nodes = evaluate(snapshot), {*snapshot.node_sizes}
    advice = {
        name: measured(reader, before.alone(name), nodes)
        for name in cluster.track(sorted(scope), "Sizing")
    }
    after = evaluate(following(chain(*advice.values())).apply(snapshot))
    return Recommended(
        namespaces={name: recommendation(own, after.of(name)) for name, own in advice.items()},
        notes=[*after.notes(scope), *reader.conclude()],
    )


def measured(
    reader: UsageReader, namespace: NamespaceEvaluation, nodes: Collection[Amounts] = ()
) -> list[Advice]:
    snapshot, name = namespace.snapshot, namespace.name
    pods, workloads = snapshot.pods.get(name, {}), snapshot.workloads.get(name, {})
    kills = {
        (pod_name, part.name): (part.limits.get("memory", 0), times[part.name])
        for pod_name, pod in pods.items()
        if (times := snapshot.kills.get(pod.uid))
        for part in pod.resources.containers
        if part.name in times
    }
    owners = PodOwners([workload.tree for workload in namespace.workloads], pods, workloads)
    return list(advice_for(namespace, reader.read(name, owners, kills), nodes))
