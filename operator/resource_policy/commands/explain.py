"""`resource-policy explain`: why a pod, a workload or a namespace is as it is."""

from collections.abc import Callable
from typing import Any

from resource_policy.cli.render.explain_text import (
    print_explanation,
    print_namespace,
    print_workload,
)
from resource_policy.cli.render.terminal import print_json
from resource_policy.commands.explain_namespace import explain_namespace
from resource_policy.commands.explain_pod import explain_pod
from resource_policy.commands.explain_workload import TAKES, explain_workload
from resource_policy.files.errors import InputError
from resource_policy.kube.load.cluster import Connection, connect

_SPELLINGS = {
    "Pod": "po",
    "Namespace": "ns",
    "Deployment": "deploy",
    "ReplicaSet": "rs",
    "StatefulSet": "sts",
    "DaemonSet": "ds",
    "ReplicationController": "rc",
    "Job": "job",
    "CronJob": "cj",
}
_OTHERS = {
    "node nodes no": "For the pods that wait for a node, use `report -A`.",
    "resourcequota resourcequotas quota limitrange limitranges limits appliedrespol": (
        "For that, explain its namespace."
    ),
    "resourcepolicy resourcepolicies respol": "For a policy, use `kubectl describe respol`.",
}


def explain(
    target: list[str], connection: Connection, namespace: str | None, output: str, ask: bool = False
) -> int:
    kind, name = _target(target)
    render: Callable[[dict[str, Any]], None]
    with connect(connection) as cluster:
        namespace = name if kind == "Namespace" else namespace or connection.credentials.namespace()
        if kind == "Pod":
            document, render = explain_pod(cluster, namespace, name), print_explanation
        elif kind == "Namespace":
            document, render = explain_namespace(cluster, namespace), print_namespace
        else:
            document, render = explain_workload(cluster, namespace, kind, name, ask), print_workload
    if ask and kind in ("Pod", "Namespace"):
        document["notes"].append(
            "the server was not asked, as only a workload has a next pod to submit"
        )
    document["notes"] += (note.message for note in cluster.notes)
    document["policiesChecked"] = cluster.knows_policies
    if output == "json":
        print_json(document)
    else:
        render(document)
    return 0


def _target(target: list[str]) -> tuple[str, str]:
    """As kubectl spells it: `deploy/cart`, `deployments.apps cart`, or a pod's name alone."""
    *kind, name = "/".join(target).split("/")
    if not name or len(kind) > 1:
        raise InputError(f'"{" ".join(target)}" is not one object; {TAKES}')
    word = kind[0].partition(".")[0].lower() if kind else "pod"
    for known, short in _SPELLINGS.items():
        if word in (known.lower(), f"{known.lower()}s", short):
            return known, name
    if instead := next((how for words, how in _OTHERS.items() if word in words.split()), None):
        raise InputError(f'"{word}" is no workload; {TAKES}. {instead}')
    return word, name
