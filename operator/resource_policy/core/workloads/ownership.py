"""Grouping a namespace's pods and templates under their top owners."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec import Struct

from resource_policy.core.model.next_pods import NO_EVIDENCE, DeployedWorkload, Evidence
from resource_policy.core.model.records import FailedCreate, Pod, Profile, Ref, Workload, is_custom
from resource_policy.core.model.vertical import VerticalAutoscaler
from resource_policy.core.workloads.pod_sets import PodSets

Workloads = Mapping[str, Workload]
"""A namespace's workloads by UID."""
_MAX_DEPTH = 8
_NO_PODS: Mapping[str, Pod] = {}


class WorkloadTree(Struct):
    """A top owner with all that it owns. A pod without an owner is a workload tree of its own."""

    ref: Ref
    members: list[Workload] = []
    pods: dict[Profile, int] = {}
    """Live pods, counted by profile."""
    ended: dict[Profile, int] = {}
    """The finished pods of a custom owner, which show what it makes."""
    failure: FailedCreate | None = None
    """The latest, unless a pod has been created since."""
    failures: dict[str, FailedCreate] = {}
    """The same for each of its owners, by UID."""
    evidence: Evidence = NO_EVIDENCE
    deployed: DeployedWorkload | None = None
    """What replaces its template."""
    vertical: Mapping[tuple[str, str], VerticalAutoscaler] | None = None
    """Its namespace's that are in force, by their target. None if they weren't read."""
    failed: bool = False
    """Whether a Job of it has failed for good."""
    ailing: dict[str, Pod] = {}
    """By name, the pods that show a symptom, are rejected or are Terminating."""

    @property
    def active(self) -> bool:
        """Whether it has pods, or is bound to make some."""
        return bool(self.pods or self.ended) or any(
            m.on_schedule or m.finished for m in self.members
        )

    @property
    def leaving(self) -> dict[str, Profile]:
        """Terminating pods by name."""
        return {name: pod.profile for name, pod in self.ailing.items() if pod.leaving}

    @property
    def complains(self) -> bool:
        return bool(self.failure) or any(member.failure for member in self.members)

    @property
    def pod_count(self) -> int:
        return sum(self.pods.values())

    @property
    def size(self) -> int:
        """What the work of judging it grows with."""
        shapes = {p.resources for p in (*self.pods, *self.ended)} | {
            m.resources for m in self.members
        }
        return sum(resources.size for resources in shapes)

    def pod_sets(self) -> PodSets:
        return PodSets(self.ref, self.members, self.pods, self.ended, self.evidence, self.vertical)


def pod_ref(name: str, pod: Pod) -> Ref:
    """The pod's controller, or the pod itself if it has none."""
    return pod.profile.owner or Ref("v1", "Pod", name, pod.uid)


def top_owner(ref: Ref, workloads: Workloads, pods: Mapping[str, Pod] = _NO_PODS) -> Ref:
    """With `pods`, it goes on through a pod that owns others, as a Spark driver does."""
    for _ in range(_MAX_DEPTH):  # Owner references can form a loop.
        if ref.kind == "Pod" and (pod := pods.get(ref.name)) and pod.uid == ref.uid:
            owner = pod.profile.owner
        else:
            owner = known.owner if (known := workloads.get(ref.uid)) else None
        if owner is None:
            break
        ref = owner
    return ref


def trees(
    pods: Mapping[str, Pod], workloads: Workloads, failures: Iterable[FailedCreate] = ()
) -> Iterable[WorkloadTree]:
    return gather(
        pods.items(),
        workloads.values(),
        failures,
        partial(top_owner, workloads=workloads, pods=pods),
    )


def gather(
    pods: Iterable[tuple[str, Pod]],
    members: Iterable[Workload],
    failures: Iterable[FailedCreate],
    top_of: Callable[[Ref], Ref],
) -> Iterable[WorkloadTree]:
    found: dict[str, WorkloadTree] = {}

    def tree_of(ref: Ref) -> WorkloadTree:
        top = top_of(ref)
        return found.get(top.uid) or found.setdefault(top.uid, WorkloadTree(top))

    failed = []
    for member in members:
        if member.finished and not is_custom(member.owner):
            failed.append(top_of(member.ref).uid)
        else:
            tree_of(member.ref).members.append(member)
    counts: dict[bool, dict[Profile, int]] = {True: {}, False: {}}
    newest: dict[str, float] = {}
    for name, pod in pods:
        if pod.symptoms or pod.rejection or (not pod.live and pod.leaving):
            tree_of(pod_ref(name, pod)).ailing[name] = pod
        if (owner := pod.profile.owner) is None:
            if pod.live:
                tree_of(pod_ref(name, pod)).pods[pod.profile] = 1
        elif pod.live or is_custom(owner):
            alike = counts[pod.live]
            alike[pod.profile] = alike.get(pod.profile, 0) + 1
            if pod.created:
                newest[owner.uid] = max(pod.created, newest.get(owner.uid, 0))
    for live, alike in counts.items():
        for profile, count in alike.items():
            assert profile.owner is not None
            tree = tree_of(profile.owner)
            (tree.pods if live else tree.ended)[profile] = count
    for uid in found.keys() & failed:
        found[uid].failed = True
    # The last one stays. A custom owner's comes last, as nothing else would show its refusal.
    order = sorted(failures, key=lambda e: (is_custom(e.owner), e.time, e.message, e.owner.uid))
    for failure in order:
        # The Event of a built-in kind that is gone says nothing about today.
        current = is_custom(failure.owner) or top_of(failure.owner).uid in found
        if current and failure.time >= newest.get(failure.owner.uid, 0):
            tree = tree_of(failure.owner)
            tree.failure = tree.failures[failure.owner.uid] = failure
    return found.values()
