"""Which workload, and which of its shapes, a pod of the past belonged to."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from resource_policy.core.model.records import Pod, Workload, is_custom
from resource_policy.core.model.shape import Shape
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.core.workloads.ownership import Family, Workloads, pod_ref, top_owner
from resource_policy.core.workloads.strands import Strand, resubmitted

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
    """Those pods of a family that are sized together: all of them, but for a custom owner."""

    family: Family
    strands: list[Strand]
    names: list[str] = []
    """Of its pods that exist."""
    running: int = 0

    @property
    def pod(self) -> NextPod:
        return self.strands[0].pod

    @property
    def count(self) -> int:
        return sum(strand.count for strand in self.strands)


class Lineage:
    def __init__(self, found: list[Family], pods: Mapping[str, Pod], workloads: Workloads) -> None:
        self._variants = {family.ref.uid: _variants_of(family) for family in found}
        self._known: dict[str, Variant | None] = {}
        self._owners = {(f.ref.kind, f.ref.name): f.ref.uid for f in found}
        self._owners |= {(m.ref.kind, m.ref.name): f.ref.uid for f in found for m in f.members}
        self._stems = {
            (kind if kind in _FORMS else "", name): uid
            for (kind, name), uid in self._owners.items()
            if kind != "Pod"
        }
        self._stems |= {("", n): uid for (kind, n), uid in self._owners.items() if kind == "Job"}
        members = {member.ref.uid: member for family in found for member in family.members}
        for name, pod in pods.items():
            top = top_owner(pod_ref(name, pod), workloads, pods)
            if not (variants := self._variants.get(top.uid)):
                continue
            variant = variants.get(_shape_of(pod, members)) or _nearest(name, variants)
            self._known[name] = variant
            variant.names.append(name)
            variant.running += pod.live
            if is_custom(top) and pod.profile.owner and (stem := next(_stems_in(name), None)):
                self._stems.setdefault(stem, top.uid)

    def variants(self) -> list[Variant]:
        return [variant for variants in self._variants.values() for variant in variants.values()]

    def of(self, pod: str, owners: Mapping[Named, Named]) -> Variant | None:
        """`owners` is what kube-state-metrics has recorded, which may be nothing."""
        if pod not in self._known:
            variants = self._variants.get(self._family(pod, owners) or "")
            self._known[pod] = _nearest(pod, variants) if variants else None
        return self._known[pod]

    def _family(self, pod: str, owners: Mapping[Named, Named]) -> str | None:
        child = "Pod", pod
        for _ in range(_DEEPEST):
            if child not in owners:
                break
            if (child := owners[child]) in self._owners:
                return self._owners[child]
        if child[0] not in ("Pod", "ReplicaSet", "Job"):
            return None  # Its workload is gone, or it never had one.
        found = (self._stems[stem] for stem in _stems_in(pod) if stem in self._stems)
        return next(found, None) or self._cut_short(pod)

    def _cut_short(self, pod: str) -> str | None:
        """A generated name loses the end of its stem, and not its random part."""
        if len(pod) != _LONGEST:
            return None
        start, rest = pod[:_STEM], re.compile(f"{_SAFE}*-?")
        found = {
            uid
            for (_, stem), uid in self._stems.items()
            if stem.startswith(start)
            or (start.startswith(f"{stem}-") and rest.fullmatch(start, len(stem) + 1))
        }
        return found.pop() if len(found) == 1 else None


def _variants_of(family: Family) -> dict[Shape, Variant]:
    strands = sorted((s for s in family.strands().all() if not s.caveat), key=lambda s: -s.count)
    found: dict[Shape, Variant] = {}
    for strand in strands:
        template = strand.template
        superseded = template and template.ref.kind == "ReplicaSet" and not strand.count
        if not (found and superseded):
            shape = template.shape if template else strand.pod.shape
            found.setdefault(shape, Variant(family, [])).strands.append(strand)
    return found


def _shape_of(pod: Pod, members: Mapping[str, Workload]) -> Shape:
    shape, owner = resubmitted(pod.profile).shape, pod.profile.owner
    for _ in range(_DEEPEST):
        if owner and (member := members.get(owner.uid)):
            shape, owner = member.shape, member.owner
    return shape


def _stems_in(pod: str) -> Iterator[Named]:
    return ((kind, found[1]) for kind, form in _FORMS.items() if (found := form.fullmatch(pod)))


def _nearest(pod: str, variants: Mapping[Shape, Variant]) -> Variant:
    """The one that has a pod whose name begins most like this one's."""

    def shared(name: str) -> int:
        return next(
            (n for n, pair in enumerate(zip(pod, name, strict=False)) if len({*pair}) > 1),
            len(name),
        )

    if len(variants) == 1:
        return next(iter(variants.values()))
    return max(variants.values(), key=lambda variant: max(map(shared, variant.names), default=0))
