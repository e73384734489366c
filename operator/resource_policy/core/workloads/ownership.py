"""Grouping a namespace's pods and templates under their top owners, and their next pods."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.model.records import Pod, Profile, Ref, Workload
from resource_policy.core.model.shape import Shape, as_submitted
from resource_policy.core.workloads.assessment import NextPod

Workloads = Mapping[str, Workload]
"""A namespace's workloads by UID."""
_MAX_DEPTH = 8


class Family(Struct):
    """A top owner with all that it owns. A pod without an owner is a family of its own."""

    ref: Ref
    members: list[Workload] = []
    pods: dict[Profile, int] = {}
    """Live pods, counted by profile."""

    @property
    def pod_count(self) -> int:
        return sum(self.pods.values())

    @property
    def head(self) -> Workload | None:
        return next((member for member in self.members if member.ref.uid == self.ref.uid), None)

    def next_pods(self) -> list[NextPod]:
        """What the top owner would create next: from templates if any, else from its pods."""
        if templates := [self.head] if self.head else self.members:
            return [pod for template in templates for pod in self.next_pods_of(template)]
        return [NextPod(as_submitted(p.shape, p.defaulted), p.labels) for p in self.pods]

    def next_pods_of(self, template: Workload) -> list[NextPod]:
        """A template, with the containers that were injected into its relatives' pods."""
        parents = {member.ref.uid: member for member in self.members}
        shapes = dict.fromkeys(
            _with_injected(template.shape, as_submitted(p.shape, p.defaulted), parent.shape)
            for p in self.pods
            if p.owner and (parent := parents.get(p.owner.uid)) and not parent.mixed
        )
        return [NextPod(s, template.labels, template.claims) for s in shapes or [template.shape]]


def pod_ref(name: str, pod: Pod) -> Ref:
    """The pod's controller, or the pod itself if it has none."""
    return pod.profile.owner or Ref("v1", "Pod", name, pod.uid)


def top_owner(ref: Ref, workloads: Workloads) -> Ref:
    for _ in range(_MAX_DEPTH):  # Owner references can form a loop.
        known = workloads.get(ref.uid)
        if known is None or known.owner is None:
            break
        ref = known.owner
    return ref


def families(pods: Mapping[str, Pod], workloads: Workloads) -> Iterable[Family]:
    found: dict[str, Family] = {}

    def family_of(ref: Ref) -> Family:
        top = top_owner(ref, workloads)
        return found.get(top.uid) or found.setdefault(top.uid, Family(top))

    for workload in workloads.values():
        family_of(workload.ref).members.append(workload)
    owned: dict[Profile, int] = {}
    for name, pod in pods.items():
        if not pod.live:
            continue
        if pod.profile.owner is None:
            found[pod.uid] = Family(pod_ref(name, pod), pods={pod.profile: 1})
        else:
            owned[pod.profile] = owned.get(pod.profile, 0) + 1
    for profile, count in owned.items():
        if profile.owner:
            family_of(profile.owner).pods[profile] = count
    return found.values()


@lru_cache(maxsize=1024)
def _with_injected(template: Shape, pod: Shape, pods_template: Shape) -> Shape:
    """Add the containers that `pod` has beyond the template that it was made from."""
    declared = {c.name for c in (*pods_template.containers, *template.containers)}
    containers = list(template.containers)
    for index, container in enumerate(pod.containers):
        if container.name not in declared:
            containers.insert(index, container)
    containers.sort(key=lambda container: container.role == "container")
    merged = replace(template, containers=tuple(containers))
    if template.has_runtime_class:
        merged = replace(merged, overhead=pod.overhead)
    return merged
