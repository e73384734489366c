"""`resource-policy explain`: why a pod, a workload or a namespace is as it is."""

from resource_policy.commands.explain.namespace import NamespaceExplanation, explain_namespace
from resource_policy.commands.explain.pod import PodExplanation, explain_pod
from resource_policy.commands.explain.workload import TAKES, WorkloadExplanation, explain_workload
from resource_policy.core.model.records import kind_named
from resource_policy.files.errors import InputError
from resource_policy.kube.load.cluster import Cluster

_OTHERS = {
    "node nodes no": "For the pods that wait for a node, use `report -A`.",
    "resourcequota resourcequotas quota limitrange limitranges limits appliedrespol": (
        "For that, explain its namespace."
    ),
    "resourcepolicy resourcepolicies respol": "For a policy, use `kubectl describe respol`.",
}


Explanation = PodExplanation | WorkloadExplanation | NamespaceExplanation


def explain(
    cluster: Cluster, kind: str, name: str, namespace: str, ask: bool = False
) -> Explanation:
    if kind not in ("Pod", "Namespace"):
        return explain_workload(cluster, namespace, kind, name, ask)
    found = (
        explain_pod(cluster, namespace, name) if kind == "Pod" else explain_namespace(cluster, name)
    )
    if ask:
        found.notes.append("the server was not asked, as only a workload has a next pod to submit")
    return found


def target_of(target: list[str]) -> tuple[str, str]:
    """As kubectl spells it: `deploy/cart`, `deployments.apps cart`, or a pod's name alone."""
    *kind, name = "/".join(target).split("/")
    if not name or len(kind) > 1:
        raise InputError(f'"{" ".join(target)}" is not one object; {TAKES}')
    word = kind[0].partition(".")[0].lower() if kind else "pod"
    if known := kind_named(word):
        return known, name
    if instead := next((how for words, how in _OTHERS.items() if word in words.split()), None):
        raise InputError(f'"{word}" is no workload; {TAKES}. {instead}')
    return word, name
