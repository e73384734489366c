"""Warnings about a workload's next pods that need more than the operator keeps."""

from collections.abc import Iterator, Sequence

from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Namespace, Ref, unpack_labels
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import of_injected
from resource_policy.core.workloads.assessment import assess
from resource_policy.core.workloads.dependents import NO_DEPENDENTS
from resource_policy.core.workloads.injectors import meshes_for, not_seen, webhooks_for
from resource_policy.core.workloads.pod_sets import PodSet


def cautions(
    ref: Ref,
    pod_sets: Sequence[PodSet],
    shown: bool,
    held: Inventory,
    rules: NamespaceRules,
    homes: tuple[Namespace, Namespace] | None,
    replaced: PodSet | None = None,
) -> tuple[Finding, ...]:
    """`shown` is whether it has a pod to learn from. `homes` is its namespace before and after.

    `replaced` is its next pod today, where the pod sets are from another template.
    """
    sure, found = [pod_set for pod_set in pod_sets if not pod_set.caveat], list[Finding]()
    for pod_set in sure:
        dependents = held.dependents(pod_set.template.ref if pod_set.template else ref)
        if dependents != NO_DEPENDENTS:
            stored = assess(pod_set.pod, rules, advise=False).stored
            found += of_injected(dependents.findings(stored), pod_set.pod.injected)
    if homes and rules.judges and (names := [*_unseen(sure, shown, held, homes, replaced)]):
        answers = held.evidence.admitted, held.evidence.refused
        asked = any(s.template.ref.uid in uids for s in sure if s.template for uids in answers)
        found.append(not_seen(list(dict.fromkeys(names)), asked=asked))
    return tuple({finding.subject: finding for finding in found}.values())


def _unseen(
    pod_sets: Sequence[PodSet],
    shown: bool,
    held: Inventory,
    homes: tuple[Namespace, Namespace],
    replaced: PodSet | None,
) -> Iterator[str]:
    """Pods show what a webhook does, but not what a mesh will do that has yet to touch them."""
    containers = {c.name for pod_set in pod_sets for c in pod_set.pod.resources.containers}
    injected = any(pod_set.pod.injected for pod_set in pod_sets)

    def injectors(home: Namespace, pod_set: PodSet) -> tuple[list[str], list[str]]:
        notes = held.dependents(pod_set.template.ref).detail.annotations if pod_set.template else {}
        marks = {**notes, **unpack_labels(pod_set.pod.labels)}
        hooks = list(webhooks_for(held.webhooks, home.labels, marks))
        return meshes_for(home.labels, marks, containers), hooks

    for pod_set in pod_sets:
        if pod_set.template and not pod_set.template.finished:
            asked = pod_set.template.ref.uid in held.evidence.admitted
            meshes, hooks = injectors(homes[1], pod_set)
            if meshes or hooks:
                old = injectors(homes[0], pod_set if asked else replaced or pod_set)
                seen = (old[0] if asked or injected else []) + (old[1] if asked or shown else [])
                yield from [n for n in meshes if n not in seen] or [
                    n for n in hooks if n not in seen
                ]
