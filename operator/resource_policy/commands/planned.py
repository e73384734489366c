"""What the files given to `plan` would change, as `kubectl apply` would leave it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from msgspec import json
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.commands.offline import Located
from resource_policy.core.changes.change import Change, as_applied
from resource_policy.core.changes.handover import Object
from resource_policy.core.evaluate.deploys import Deploy, Deployed
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.records import Namespace, Workload, is_custom
from resource_policy.core.policy.selecting import select
from resource_policy.core.policy.warnings.overrides import unused_entries
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifest, Manifests, Subject
from resource_policy.files.manifests.passed_over import count_words
from resource_policy.kube.decode import kinds, objects
from resource_policy.kube.decode.details import detail_of
from resource_policy.kube.load.cluster import Cluster

_POD_SECURITY = "pod-security.kubernetes.io/enforce"
_POLICY_WORDS = ("", names.KIND.lower(), names.PLURAL, names.SHORT_NAME)
_DELETABLE: dict[str, kinds.Kind[Any]] = {
    **dict.fromkeys(("limitrange", "limitranges", "limits"), kinds.LIMIT_RANGES),
    **dict.fromkeys(("resourcequota", "resourcequotas", "quota"), kinds.QUOTAS),
}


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


def deletions(
    targets: Sequence[str], cluster: Cluster, policies: Collection[str], only: str | None
) -> tuple[list[str], dict[str, list[Object]]]:
    """What --delete names: policies, and by namespace the other objects."""
    deleted: list[str] = []
    removed: dict[str, list[Object]] = {}
    listed = cache(lambda kind: cluster.reader.list(kind, only))
    for target in targets:
        word, _, name = target.rpartition("/")
        if (word := word.lower().partition(".")[0]) in _POLICY_WORDS:
            deleted.append(name)
            if name not in policies:
                there = ", ".join(sorted(policies)) or "none"
                raise InputError(f'--delete: there is no policy "{name}"; there are: {there}')
            continue
        if (kind := _DELETABLE.get(word)) is None:
            raise InputError(
                f'--delete: "{target}" is none of POLICY, limitrange/NAME and resourcequota/NAME'
            )
        if not (homes := [home for home, found in listed(kind).items() if name in found]):
            where = f"namespace {only}" if only else "any namespace"
            raise InputError(f'--delete: there is no {kind.name} "{name}" in {where}')
        if managed := sorted(home for home in homes if listed(kind)[home][name].ours):
            headline = f"{target} in {some_names(managed)} is a policy's"
            detail = "the operator puts it back for as long as a policy supplies it"
            cluster.notes.append(Finding.of(Check.NOT_CHECKED, headline, detail))
        for home in homes:
            removed.setdefault(home, []).append((kind.name.lower(), name))
    return deleted, removed


def unmatched(found: Manifests, every: Mapping[str, Namespace], now: datetime) -> Iterator[Located]:
    """The overrides and members that match none of the cluster's namespaces."""
    for policy, manifest in found.policies.values():
        selected = (home for home in every.values() if select([policy], home, now).policies)
        for warning in unused_entries(policy, selected, now):
            yield Located(warning, manifest.file, manifest.root.line_of(*warning.path))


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
    template = subject.workload or Workload(
        ref=ref, resources=pod.resources, labels=pod.labels, replicas=1
    )
    sized = subject.sized and (
        manifest.kind in ("Pod", "Job", "CronJob") or "replicas" in manifest.root["spec"]
    )
    about = detail_of(manifest.pod), manifest.hook, manifest.chart
    return Deployed(replace(template, ref=ref), sized, *about, not is_custom(ref))


def _uid(manifest: Manifest) -> str:
    return f"{manifest.title}{manifest.ref.uid}"
