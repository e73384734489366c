"""What a workload's next pods will be, and what keeps them from running."""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from resource_policy.cli.groups import regime_in
from resource_policy.cli.render.explanations import demands_json, forecast_json
from resource_policy.cli.render.pending import wait_json
from resource_policy.cli.render.results import (
    finding_json,
    identity_json,
    resources_json,
    trouble_json,
)
from resource_policy.core.apiserver.defaulting import with_api_defaults, with_range_defaults
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.outlook import outlook
from resource_policy.core.evaluate.pending import waits
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import is_custom
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.reports.explanation import forecast, why_class
from resource_policy.core.workloads.assessment import NextPod, assess
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.mending import side_effects
from resource_policy.core.workloads.ownership import WorkloadTree, pod_ref, top_owner
from resource_policy.files.errors import InputError
from resource_policy.kube.load.asking import ask_server, askable, read_webhooks
from resource_policy.kube.load.cluster import Cluster

_SHAPES_SHOWN = 10
TAKES = "explain takes pod/NAME, namespace/NAME, or a workload such as deploy/NAME"


def explain_workload(
    cluster: Cluster, namespace: str, kind: str, name: str, ask: bool = False
) -> dict[str, Any]:
    home, policies = cluster.namespaces(namespace)[namespace], cluster.policies_in(namespace)
    contents = cluster.contents([namespace], templates=ask)
    ref = _tree(held := contents.of(namespace), namespace, kind, name).ref
    if ask:
        ask_server(cluster, contents, (f for f in askable(namespace, held) if f[1].ref == ref))
    read_webhooks(cluster, contents)
    tree = _tree(held := contents.of(namespace), namespace, kind, name)
    rules = regime_in(cluster, home, policies, held)
    waiting = [wait for wait in waits(held.pods, held.workloads) if wait.ref == ref]
    capacity = cluster.capacity() if waiting else None
    found, counts = outlook(held, rules, home), Counter[NextPod]()
    troubles = sorted((t for t in found.review.troubles if t.ref == ref), key=lambda t: t.rank)
    warnings = [finding for about, finding in found.warnings if about == ref]
    every = (*(f for t in troubles for f in t.findings), *warnings)
    told = tuple(finding for finding in every if finding.rule == Check.REFUSED_BY_SERVER)
    for pod_set in tree.pod_sets().all():
        if not pod_set.caveat:
            counts[pod_set.pod] += pod_set.count
    ranked = sorted(counts, key=lambda pod: assess(pod, rules, advise=False).gravity, reverse=True)
    notes = (
        [f"it has {len(ranked) - _SHAPES_SHOWN:,} more shapes of pod"]
        if len(ranked) > _SHAPES_SHOWN
        else []
    )
    if tree.ref.name != name:
        notes.append(f"{name} belongs to it")
    if is_custom(tree.ref) and not tree.members:
        notes.append("its kind can't be read, so it is judged by its pods and FailedCreate Events")
    if any(m.ref == ref and ref.kind == "CronJob" and not m.on_schedule for m in tree.members):
        notes.append("it is suspended, so it starts no Job until spec.suspend is set to false")
    killed = (
        n
        for n, pod in held.pods.items()
        if pod.oom_kills and top_owner(pod_ref(n, pod), held.workloads, held.pods) == tree.ref
    )
    return {
        **identity_json(namespace, tree.ref),
        "pods": tree.pod_count,
        "helmRelease": held.releases.get(ref.uid),
        "oomKilledPods": sorted(killed),
        "troubles": [
            trouble_json(namespace, t, found.said.get(ref)) | {"state": t.state} for t in troubles
        ],
        "warnings": list(map(finding_json, warnings)),
        "pending": [wait_json(wait, capacity) for wait in waiting],
        "shapes": [
            _shape(pod, counts[pod], rules, told, held.dependents(ref))
            for pod in ranked[:_SHAPES_SHOWN]
        ],
        "notes": notes,
    }


def _tree(held: Inventory, namespace: str, kind: str, name: str) -> WorkloadTree:
    for tree in held.trees():
        for ref in (tree.ref, *(member.ref for member in tree.members)):
            if ref.name == name and kind.lower() in (ref.kind.lower(), f"{ref.kind.lower()}s"):
                return tree
    raise InputError(
        f'no {kind} "{name}" that makes pods was found in namespace {namespace}; one that has'
        " finished makes none, and a custom kind is known only by its pods;"
        f" {TAKES}"
    )


def _shape(
    pod: NextPod,
    count: int,
    rules: NamespaceRules,
    told: tuple[Finding, ...],
    dependents: Dependents,
) -> dict[str, Any]:
    """`told` are the server's refusals, which count for more than the model."""
    ahead, own = forecast(pod, rules), with_api_defaults(pod.resources)
    stored, now = ahead.now.stored, ahead.now
    ahead = replace(ahead, now=replace(now, refusals=(*now.refusals, *told)))
    demands = demands_json(
        rules.selection, pod.labels, breaches(stored, pod.labels, rules.selection)
    )
    if any(finding.action == "Deny" for finding in told):
        for demand in (*demands["policies"], *demands["rules"]):
            if (demand["action"], demand["verdict"]) == ("Deny", "met"):
                demand["verdict"] = "unknown"
    return {
        "pods": count,
        "qosClass": ahead.now.qos_class,
        "why": why_class(stored),
        **resources_json(stored),
        "defaults": list(with_range_defaults(own, rules.ranges)[1]),
        "injected": list(pod.injected),
        **demands,
        **forecast_json(ahead),
        "changeEffects": list(
            dict.fromkeys(e for _, e in side_effects(pod, ahead.edits, rules, dependents))
        ),
    }
