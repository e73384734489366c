"""Warnings about a workload's next pods that need more than the operator keeps."""

from collections.abc import Iterator

from msgspec.structs import replace

from resource_policy.api.quota import device_of, format_quota
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, merged, not_checked, some_names
from resource_policy.core.model.quotas import quota_title
from resource_policy.core.model.records import is_placeholder, unpack_labels
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import of_injected
from resource_policy.core.quotas.usage import charges
from resource_policy.core.workloads.dependents import NO_DEPENDENTS
from resource_policy.core.workloads.injectors import meshes_for, not_seen, webhooks_for
from resource_policy.core.workloads.pod_sets import PodSet
from resource_policy.core.workloads.selectors import selector_findings
from resource_policy.core.workloads.sized_elsewhere import at_its_most, sized_elsewhere


def cautions(namespace: NamespaceEvaluation, workload: WorkloadEvaluation) -> tuple[Finding, ...]:
    tree, sure, groups = workload.tree, workload.sure, []
    for pod_set in sure:
        if (dependents := namespace.dependents(workload, pod_set)) != NO_DEPENDENTS:
            found = dependents.findings(
                workload.assessment(pod_set.pod).stored, pod_set.pod.resources
            )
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
    if sized := max((s for s in sure if s.pod.set_by), key=lambda s: s.count, default=None):
        found += (
            *sized_elsewhere(sized.pod.set_by, workload.assessment(sized.pod).stored),
            *_at_max_allowed(namespace, workload, sized),
        )
    found += tuple(_devices_not_counted(namespace, workload))
    if tree.deployed and _has_open_scope(sure[0].pod.resources, workload.rules):
        detail = "a placeholder stands for its class, or for the one in a quota's scope"
        found += (
            not_checked("priority-class", "was not held to the quotas of PriorityClasses", detail),
        )
    return found


def _at_max_allowed(
    namespace: NamespaceEvaluation, workload: WorkloadEvaluation, pods: PodSet
) -> Iterator[Finding]:
    """A VerticalPodAutoscaler heeds neither quotas nor our rules."""
    autoscaler, today = pods.pod.vertical, workload.assessment(pods.pod)
    if not (autoscaler and today.admitted):
        return
    most = workload.assessment(
        replace(pods.pod, vertical=at_its_most(autoscaler, pods.pod.resources))
    )
    if refusal := next((f for f in most.refusals if not f.key.quota), None):
        detail = (
            f"at the maxAllowed of {autoscaler.title}, it {refusal.headline}: {refusal.fault_words}"
        )
        yield Finding.of(
            Check.SIZED_ELSEWHERE,
            "may come to be refused",
            f"{detail}; lower that",
            subject="maxAllowed",
        )
    old, new = (charges(workload.rules.quotas, found.stored) for found in (today, most))
    for line in namespace.quota_lines:
        key = line.quota, line.key
        needed = line.after + pods.count * (new.get(key, 0) - old.get(key, 0))
        if line.after <= line.limit < needed:
            detail = (
                f"{line.key}: at the maxAllowed of {autoscaler.title}, it would take the use to"
                f" {format_quota(line.key, needed)} of {format_quota(line.key, line.hard)}; lower"
                " that, or raise the quota"
            )
            headline = f"can't grow to its maximum in {quota_title(line.quota, line.budget)}"
            yield Finding.of(
                Check.AUTOSCALER_ABOVE_QUOTA,
                headline,
                detail,
                subject="vertical",
                quota=line.quota,
                resource=line.key,
                gaps=((line.key, needed - line.hard),),
            )


def _devices_not_counted(
    namespace: NamespaceEvaluation, workload: WorkloadEvaluation
) -> Iterator[Finding]:
    """Which resource a claim counts as is up to its DeviceClass."""
    details = (namespace.dependents(workload, pods).detail for pods in workload.sure)
    if namespace.snapshot.version >= (1, 35) and any(detail.claims_devices for detail in details):
        keys = sorted(
            {key for q in workload.rules.quotas for key in q.terms.hard if device_of(key)}
        )
        if keys:
            detail = (
                f"its ResourceClaims may count against {some_names(keys)}, which isn't predicted"
            )
            yield not_checked("devices", "has devices that were not held to the quotas", detail)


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
