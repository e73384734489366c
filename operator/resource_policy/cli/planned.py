"""What the files given to `plan` would change, as `kubectl apply` would leave it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import json
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.cli.live import Cluster
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.records import Namespace, Workload, is_custom
from resource_policy.core.views.change import Change, as_applied
from resource_policy.core.views.deploys import Deploy, Deployed
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.files.found import Manifest, Manifests, Subject
from resource_policy.files.passed_over import count_words
from resource_policy.kube import kinds, objects
from resource_policy.kube.details import detail_of

_POD_SECURITY = "pod-security.kubernetes.io/enforce"


def settle_namespace(found: Manifests, default: str) -> None:
    """Objects that name no namespace go to the context's."""
    tables: tuple[dict[str, dict[str, Any]], ...] = (
        found.limit_ranges,
        found.quotas,
        found.autoscalers,
    )
    for table in (table for table in tables if "" in table):
        table.setdefault(default, {}).update(table.pop(""))
    for subject in found.subjects:
        subject.manifest.namespace = subject.manifest.namespace or default


def change_in(
    found: Manifests,
    cluster: Cluster,
    live: Mapping[str, Namespace],
    delete: Sequence[str],
    at: datetime | None,
) -> Change:
    namespaces = dict(found.namespaces)
    for name in namespaces.keys() & live.keys():
        last = objects.last_applied_labels(cluster.reader.get(kinds.NAMESPACES, None, name))
        namespaces[name] = as_applied(namespaces[name], live[name], last)
        if namespaces[name].labels.get(_POD_SECURITY) not in (
            None,
            live[name].labels.get(_POD_SECURITY),
        ):
            why = "`kubectl apply --dry-run=server` of the Namespace names the pods that break it"
            cluster.not_checked(f'the pods in "{name}" and its new Pod Security level', why)
    policies = {name: policy for name, (policy, _) in found.policies.items()}
    subjects: dict[str, list[Subject]] = {name: [] for name in found.autoscalers}
    for subject in found.heads():
        subjects.setdefault(subject.manifest.namespace, []).append(subject)
    deploys = {
        name: Deploy(
            [_deployed(s, s.content) for s in own if isinstance(s.content, NextPod)],
            [s.content for s in own if isinstance(s.content, Claim)],
            list(found.autoscalers.get(name, {}).values()),
        )
        for name, own in subjects.items()
    }
    return Change(policies, delete, namespaces, found.limit_ranges, found.quotas, at, deploys)


def templates_in(found: Manifests) -> dict[str, bytes]:
    """By the UID that each is given here."""
    return {_uid(s.manifest): json.encode(s.manifest.pod) for s in found.subjects}


def coming_objects(found: Manifests) -> set[tuple[str, str]]:
    """The kinds and names of those that a pod may refer to."""
    others = {(passed.kind, passed.name) for passed in found.passed_over.objects}
    return others | {("PriorityClass", name) for name in found.priority_classes}


def ignored(found: Manifests) -> Iterator[Finding]:
    counts = found.passed_over.counts() | {names.APPLIED_KIND: len(found.applied)}
    if words := count_words({kind: count for kind, count in counts.items() if count}):
        yield Finding.of(Check.NOT_CHECKED, "some objects in the files were ignored", words)


def _deployed(subject: Subject, pod: NextPod) -> Deployed:
    manifest = subject.manifest
    ref = replace(manifest.ref, uid=_uid(manifest))
    template = subject.workload or Workload(ref, pod.shape, pod.labels, replicas=1)
    sized = subject.sized and (
        manifest.kind in ("Pod", "Job", "CronJob") or "replicas" in manifest.root["spec"]
    )
    about = detail_of(manifest.pod), manifest.hook, manifest.chart
    return Deployed(replace(template, ref=ref), sized, *about, not is_custom(ref))


def _uid(manifest: Manifest) -> str:
    return f"{manifest.title}{manifest.ref.uid}"
