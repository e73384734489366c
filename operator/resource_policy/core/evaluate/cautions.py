"""Warnings about a workload's next pods that need more than the operator keeps."""

from collections.abc import Iterator

from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.findings import Finding, merged, not_checked
from resource_policy.core.model.records import is_placeholder, unpack_labels
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import of_injected
from resource_policy.core.workloads.dependents import NO_DEPENDENTS
from resource_policy.core.workloads.injectors import meshes_for, not_seen, webhooks_for
from resource_policy.core.workloads.pod_sets import PodSet
from resource_policy.core.workloads.selectors import selector_findings


def cautions(namespace: NamespaceEvaluation, workload: WorkloadEvaluation) -> tuple[Finding, ...]:
    tree, sure, groups = workload.tree, workload.sure, []
    for pod_set in sure:
        if (dependents := namespace.dependents(workload, pod_set)) != NO_DEPENDENTS:
            found = dependents.findings(workload.assessment(pod_set.pod).stored)
            groups.append(of_injected(found, pod_set.pod.injected))
    found = selector_findings(workload.templates if tree.deployed else tree.members) + merged(
        groups
    )
    if (
        namespace.snapshot.live
        and workload.rules.judges
        and (names := [*_unseen(namespace, workload)])
    ):
        answers = tree.evidence.admitted, tree.evidence.refused
        asked = any(one.ref.uid in uids for one in workload.templates for uids in answers)
        found += (not_seen(list(dict.fromkeys(names)), asked=asked),)
    if tree.deployed and _has_open_scope(sure[0].pod.resources, workload.rules):
        detail = "a placeholder stands for its class, or for the one in a quota's scope"
        found += (
            not_checked("priority-class", "was not held to the quotas of PriorityClasses", detail),
        )
    return found


def _has_open_scope(pod: PodResources, rules: NamespaceRules) -> bool:
    terms = (term for quota in rules.quotas for term in quota.terms.conditions)
    classes = [value for t in terms if t.scope_name == "PriorityClass" for value in t.values]
    return bool(classes) and any(map(is_placeholder, (pod.traits.priority_class, *classes)))


def _unseen(namespace: NamespaceEvaluation, workload: WorkloadEvaluation) -> Iterator[str]:
    """Pods show what a webhook does, but not what a mesh will do that has yet to touch them."""
    snapshot, sure = namespace.snapshot, workload.sure
    containers = {c.name for pod_set in sure for c in pod_set.pod.resources.containers}
    injected = any(pod_set.pod.injected for pod_set in sure)

    def injectors(side: Snapshot, pod_set: PodSet) -> tuple[list[str], list[str]]:
        notes = namespace.dependents(workload, pod_set).detail.annotations
        marks, home = (
            {**notes, **unpack_labels(pod_set.pod.labels)},
            side.namespaces[namespace.name],
        )
        hooks = list(webhooks_for(snapshot.webhooks, home.labels, marks))
        return meshes_for(home.labels, marks, containers), hooks

    for pod_set in (s for s in sure if s.template and not s.template.finished):
        meshes, hooks = injectors(snapshot, pod_set)
        if not (meshes or hooks):
            continue
        asked = (pod_set.template or workload.tree).ref.uid in snapshot.evidence.admitted
        like = pod_set if asked else next(iter(workload.replaced), pod_set)
        old_meshes, old_hooks = injectors(snapshot.as_read or snapshot, like)
        seen = old_meshes if asked or injected else []
        if asked or workload.has_shown_a_pod:
            seen += old_hooks
        yield from [n for n in meshes if n not in seen] or [n for n in hooks if n not in seen]
