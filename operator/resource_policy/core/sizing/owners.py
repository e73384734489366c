"""Which workload, and which of its shapes, a pod of the past belonged to."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.records import Pod, Workload, is_custom
from resource_policy.core.workloads.ownership import Workloads, WorkloadTree, pod_ref, top_owner
from resource_policy.core.workloads.pod_sets import PodSet, resubmitted

Named = tuple[str, str]
"""A kind and a name."""
# Kubernetes leaves vowels out of what it generates, which tells `api-x7k2p` from `api-admin`.
_SAFE = "[b-df-hj-np-tv-xz0-9]"
_RANDOM = f"(?:{_SAFE}{{5}}|(?=.*[0-9])[a-z0-9]{{5}})"
_FORMS = {
    "CronJob": re.compile(r"(.+)-[0-9]{8,10}(?:-[0-9]+)?-[a-z0-9]{5}"),
    "Deployment": re.compile(rf"(.+)-(?:{_SAFE}{{5,10}}|[0-9a-f]{{8,10}})-[a-z0-9]{{5}}"),
    "StatefulSet": re.compile(r"(.+)-[0-9]{1,4}"),
    "Job": re.compile(rf"(.+)-[0-9]+-{_RANDOM}"),
    "": re.compile(rf"(.+)-{_RANDOM}"),
}
_LONGEST, _STEM = 63, 58
_DEEPEST = 8


class Variant(Struct, eq=False):
    """The pods of a workload that are sized together: all of them, but for a custom owner."""

    tree: WorkloadTree
    pod_sets: list[PodSet]
    names: list[str] = []
    """Of its pods that exist."""
    running: int = 0

    @property
    def pod(self) -> NextPod:
        return self.pod_sets[0].pod

    @property
    def count(self) -> int:
        return sum(pod_set.count for pod_set in self.pod_sets)


class PodOwners:
    def __init__(
        self, found: list[WorkloadTree], pods: Mapping[str, Pod], workloads: Workloads
    ) -> None:
        trees = {tree.ref.uid: _variants_of(tree) for tree in found}
        members = {member.ref.uid: member for tree in found for member in tree.members}
        self.variants = [variant for own in trees.values() for variant in own.values()]
        self._known: dict[str, Variant | None] = {}
        self._owners: dict[Named, list[Variant]] = {}
        """The variants that a pod of each owner can be of."""
        for tree in found:
            own = trees[tree.ref.uid]
            self._owners[tree.ref.kind, tree.ref.name] = [*own.values()]
            for member in tree.members:
                exact = own.get(_key_of(member, members))
                self._owners[member.ref.kind, member.ref.name] = (
                    [exact] if exact else [*own.values()]
                )
        kinds = ("ReplicaSet", "Job", *(kind for kind, _ in self._owners))
        self._kinds = {kind.lower(): kind for kind in kinds}
        """Some stores hold them in lower case."""
        self._stems = {
            (form, name): variants
            for (kind, name), variants in self._owners.items()
            for form in {"Pod": (), "Job": ("Job", "")}.get(kind, (kind if kind in _FORMS else "",))
        }
        for name, pod in pods.items():
            top, owner = top_owner(pod_ref(name, pod), workloads, pods), pod.profile.owner
            if not (own := trees.get(top.uid, {})):
                continue
            parent = members.get(owner.uid) if owner else None
            key = _key_of(parent, members) if parent else resubmitted(pod.profile).resources
            variant = self._known[name] = own.get(key) or _nearest(name, [*own.values()])
            variant.names.append(name)
            variant.running += pod.live
            if is_custom(top) and owner and (stem := next(_stems_in(name), None)):
                self._stems.setdefault(stem, [*own.values()])

    def of(self, pod: str, owners: Mapping[Named, Named]) -> Variant | None:
        """`owners` is what kube-state-metrics has recorded, which may be nothing."""
        if pod not in self._known:
            variants = self._candidates(pod, owners)
            self._known[pod] = _nearest(pod, variants) if variants else None
        return self._known[pod]

    def _candidates(self, pod: str, owners: Mapping[Named, Named]) -> list[Variant]:
        child = "Pod", pod
        for _ in range(_DEEPEST):
            if child not in owners:
                break
            kind, name = owners[child]
            if (child := (self._kinds.get(kind.lower(), kind), name)) in self._owners:
                return self._owners[child]
        if child[0] not in ("Pod", "ReplicaSet", "Job"):
            return []  # Its workload is gone, or it never had one.
        if fitting := [stem for stem in _stems_in(pod) if stem in self._stems]:
            return self._stems[max(fitting, key=lambda stem: len(stem[1]))]
        return self._cut_short(pod) if len(pod) == _LONGEST else []

    def _cut_short(self, pod: str) -> list[Variant]:
        """A generated name loses the end of its stem, and not its random part."""
        start, rest = pod[:_STEM], re.compile(f"{_SAFE}*-?")
        found = {
            variant
            for (_, stem), variants in self._stems.items()
            if stem.startswith(start)
            or (start.startswith(f"{stem}-") and rest.fullmatch(start, len(stem) + 1))
            for variant in variants
        }
        return [*found] if len(found) == 1 else []


def _variants_of(tree: WorkloadTree) -> dict[object, Variant]:
    pod_sets = sorted((s for s in tree.pod_sets().all() if not s.caveat), key=lambda s: -s.count)
    found: dict[object, Variant] = {}
    for pod_set in pod_sets:
        template = pod_set.template
        superseded = template and template.ref.kind == "ReplicaSet" and not pod_set.count
        if not (found and superseded):
            key = _key_of(template, {}) if template else pod_set.pod.resources
            found.setdefault(key, Variant(tree, [])).pod_sets.append(pod_set)
    return found


def _key_of(member: Workload, members: Mapping[str, Workload]) -> object:
    """Each lasting workload is sized by itself. Jobs and ReplicaSets that are alike are one."""
    for _ in range(_DEEPEST):
        member = members.get(member.owner.uid, member) if member.owner else member
    return member.resources if member.ref.kind in ("Job", "ReplicaSet") else member.ref.uid


def _stems_in(pod: str) -> Iterator[Named]:
    return ((kind, found[1]) for kind, form in _FORMS.items() if (found := form.fullmatch(pod)))


def _nearest(pod: str, variants: list[Variant]) -> Variant:
    """The one that has a pod whose name begins most like this one's."""

    def shared(name: str) -> int:
        return next(
            (n for n, pair in enumerate(zip(pod, name, strict=False)) if len({*pair}) > 1),
            len(name),
        )

    if len(variants) == 1:
        return variants[0]
    return max(variants, key=lambda variant: max(map(shared, variant.names), default=0))
