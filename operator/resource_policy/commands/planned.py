"""What the files given to `plan` would change, as `kubectl apply` would leave it."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from msgspec import json
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.changes.change import Apply, Object
from resource_policy.core.model.findings import Finding, not_checked, some_names
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.passed_over import count_words
from resource_policy.files.manifests.snapshot import change_in
from resource_policy.kube.decode import kinds, objects
from resource_policy.kube.decode.constraints import ConstraintReader
from resource_policy.kube.load.cluster import Cluster

_POD_SECURITY = "pod-security.kubernetes.io/enforce"
_POLICY_WORDS = ("", names.KIND.lower(), names.PLURAL, names.SHORT_NAME)
_DELETABLE: dict[str, kinds.Kind[Any]] = {
    **dict.fromkeys(("limitrange", "limitranges", "limits"), kinds.LIMIT_RANGES),
    **dict.fromkeys(("resourcequota", "resourcequotas", "quota"), kinds.QUOTAS),
}


def planned(
    found: Manifests, cluster: Cluster, live: Snapshot, delete: Sequence[str], only: str | None
) -> Apply:
    namespaces, (deleted, removed) = (
        dict(found.namespaces),
        _deletions(delete, cluster, live.policies, only),
    )
    for name in namespaces.keys() & live.namespaces.keys():
        new, today = namespaces[name], live.namespaces[name].labels
        # Without the labels of the last apply, the file is taken to have them all.
        last = objects.last_applied_labels(cluster.get(kinds.NAMESPACES, None, name))
        kept = {} if last is None else {key: v for key, v in today.items() if key not in last}
        namespaces[name] = replace(new, labels=kept | new.labels)
        if new.labels.get(_POD_SECURITY) not in (None, today.get(_POD_SECURITY)):
            why = "`kubectl apply --dry-run=server` of the Namespace names the pods that break it"
            cluster.not_checked(
                f"pod-security/{name}", f'the pods in "{name}" and its new Pod Security level', why
            )
    return replace(change_in(found), namespaces=namespaces, deleted=deleted, removed=removed)


def _deletions(
    targets: Sequence[str], cluster: Cluster, policies: Collection[str], only: str | None
) -> tuple[list[str], dict[str, list[Object]]]:
    """What --delete names: policies, and by namespace the other objects."""
    deleted: list[str] = []
    removed: dict[str, list[Object]] = {}
    listed = cache(lambda kind: cluster.list(kind, [only] if only else None))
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
            cluster.notes.append(not_checked(target, headline, detail))
        for home in homes:
            removed.setdefault(home, []).append((kind.name.lower(), name))
    return deleted, removed


def templates_in(found: Manifests) -> dict[str, bytes]:
    """By the UID that each is given here."""
    workloads = (
        (s.content, s.manifest) for s in found.subjects if not isinstance(s.content, Claim)
    )
    return {one.template.ref.uid: json.encode(manifest.pod) for one, manifest in workloads}


def coming_objects(found: Manifests) -> set[tuple[str, str]]:
    """The kinds and names of those that a pod may refer to."""
    others = {(passed.kind, passed.name) for passed in found.passed_over.objects}
    return others | {("PriorityClass", name) for name in found.priority_classes}


def ignored(found: Manifests) -> Iterator[Finding]:
    counts = found.passed_over.counts() | {names.APPLIED_KIND: len(found.applied)}
    if words := count_words({kind: count for kind, count in counts.items() if count}):
        yield not_checked("ignored", "some objects in the files were ignored", words)


def with_templates_of(found: Manifests, snapshot: Snapshot) -> Snapshot:
    """What the files' workloads ask of their nodes."""
    reader = ConstraintReader()
    own = (s.content.template for s in found.subjects if not isinstance(s.content, Claim))
    texts = templates_in(found)
    states = {t.ref.uid: reader.of_template(texts[t.ref.uid], bool(t.claims)) for t in own}
    return replace(snapshot, template_states={**snapshot.template_states, **states})


def coming_quotas(change: Apply) -> list[QuotaTerms]:
    own = (found.quota.terms for own in change.quotas.values() for found in own.values())
    return [*own, *filter(None, (policy.quota for policy in change.policies.values()))]
