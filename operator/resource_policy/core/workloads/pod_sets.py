"""The pods that a workload tree will really make: every shape, and how many of each."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.apiserver.defaulting import with_api_defaults
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.next_pods import NO_EVIDENCE, Evidence, NextPod
from resource_policy.core.model.records import Profile, Ref, Workload
from resource_policy.core.model.resources import Container, PodResources, as_submitted, weight_of
from resource_policy.core.model.troubles import tally
from resource_policy.core.model.vertical import VerticalAutoscaler, vertical_title
from resource_policy.core.workloads.labels import ordinals_of, pod_labels
from resource_policy.core.workloads.sized_elsewhere import (
    WEBHOOK,
    Alteration,
    alterations,
    altered,
    controlled,
)

Caveat = Literal["", "paused", "altered"]
_MOST_INJECTIONS = 8
_DEEPEST = 8


class PodSet(Struct, frozen=True):
    """Next pods that are alike."""

    pod: NextPod
    count: int
    """How many there are once all are replaced."""
    template: Workload | None = None
    caveat: Caveat = ""
    """With one, it isn't what comes next for sure: it is the template of a paused Deployment, or
    running pods whose resources differ from their template's."""


class _Injection(Struct, frozen=True, cache_hash=True):
    """What admission added to a template on its way to being a pod."""

    containers: tuple[tuple[int, Container], ...] = ()
    overhead: Amounts = NOTHING
    priority_class: str = ""
    alterations: tuple[Alteration, ...] = ()

    def pod_of(self, template: Workload) -> NextPod:
        if not self.alterations:
            return next_pod(template, self.into(template.resources))
        resources, set_by = altered(template.resources, self.alterations)
        return replace(next_pod(template, self.into(resources)), set_by=set_by)

    def into(self, template: PodResources) -> PodResources:
        if self == _NOTHING_INJECTED:
            return template
        declared, containers = {c.name for c in template.containers}, list(template.containers)
        for index, container in self.containers:
            if container.name not in declared:
                containers.insert(index, container)
        containers.sort(key=lambda container: container.role == "container")
        priority = template.traits.priority_class or self.priority_class
        return replace(
            template,
            containers=tuple(containers),
            overhead=self.overhead if template.has_runtime_class else template.overhead,
            traits=replace(template.traits, priority_class=priority),
        )


_NOTHING_INJECTED = _Injection()


class PodSets:
    """Built in one pass over a workload tree's members and pods."""

    def __init__(
        self,
        top: Ref,
        members: Iterable[Workload],
        pods: Mapping[Profile, int],
        ended: Mapping[Profile, int],
        evidence: Evidence = NO_EVIDENCE,
        vertical: Mapping[tuple[str, str], VerticalAutoscaler] | None = None,
    ) -> None:
        self._top, self._evidence, self._vertical = top, evidence, vertical
        self._members = {member.ref.uid: member for member in members}
        self._injections: dict[str, dict[_Injection, int]] = {}
        self._altered: dict[str, dict[PodResources, None]] = {}
        self._loose: dict[NextPod, int] = dict.fromkeys(map(resubmitted, ended), 0)
        self._commonest: dict[str, list[_Injection]] = {}
        self.running: dict[str, dict[Profile, int]] = {}
        """Live pods by the UID of their head: the highest member above them, or "" for none."""
        for profile, count in pods.items():
            parent = self._members.get(profile.owner.uid) if profile.owner else None
            head = parent and self._head_of(parent)
            self.running.setdefault(head.ref.uid if head else "", {})[profile] = count
            if parent is None or head is None:
                pod = resubmitted(profile)
                self._loose[pod] = self._loose.get(pod, 0) + count
            elif not parent.mixed:
                setter = self._setter(profile, head)
                injection, differing = _differences(
                    profile.resources, profile.defaulted, parent.resources, setter
                )
                tally(self._injections.setdefault(head.ref.uid, {}), injection, count)
                is_current = parent.resources == head.resources or head.paused
                if differing and is_current and not self._autoscaler_of(head):
                    self._altered.setdefault(head.ref.uid, {})[differing] = None

    def all(self) -> Iterator[PodSet]:
        heads = [
            m for m in self._members.values() if self._head_of(m) is m
        ] or self._members.values()
        serving: dict[str, list[Workload]] = {}
        for member in self._members.values():
            if member.owner and member.replicas:
                serving.setdefault(member.owner.uid, []).append(member)
        for head in heads:
            uid = head.ref.uid
            if head.paused and uid in serving:
                # It goes on replacing pods from its old ReplicaSets.
                for member in serving[uid]:
                    yield from self._of(member, member.replicas)
                yield from (replace(s, count=0, caveat="paused") for s in self._of(head, 0))
            else:
                # A Deployment's or a DaemonSet's surplus pods are a rollout's, and will go.
                running = sum(self.running.get(uid, {}).values())
                yield from self._of(head, max(head.replicas, 0 if head.rolling else running))
            for resources in self._altered.get(uid, ()):
                yield PodSet(next_pod(head, resources), 0, head, "altered")
        yield from (PodSet(self._scaled(pod), count) for pod, count in self._loose.items())

    def shows(self, template: Workload) -> bool:
        """Whether some pod shows what admission adds to it."""
        uid = self._head_of(template).ref.uid
        return uid in self.running or uid in self._evidence.past

    def next_pods_of(self, template: Workload) -> list[NextPod]:
        """Only the commonest injections, as one workload tree can have thousands of members."""
        head = self._head_of(template)
        uid = head.ref.uid
        if uid in self._evidence.admitted and head.resources == template.resources:
            return [self._scaled(self._evidence.admitted[uid], head)]
        if uid not in self._commonest:
            self._commonest[uid] = [i for i, _ in self._ranked(uid)[:_MOST_INJECTIONS]]
        return [self._scaled(i.pod_of(template), head) for i in self._commonest[uid]]

    def replaced_by(self, planned: Workload) -> Iterator[PodSet]:
        """Admission is taken to add to another template what it adds to today's."""
        like = next((self._head_of(member) for member in self._members.values()), planned)
        return self._of(planned, planned.replicas, like)

    def _of(self, template: Workload, count: int, like: Workload | None = None) -> Iterator[PodSet]:
        """Pods that don't exist yet are taken to be like the commonest that do."""
        if answer := self._evidence.admitted.get(template.ref.uid):
            yield PodSet(self._scaled(answer, self._head_of(template)), count, template)
            return
        ranked = self._ranked((like or self._head_of(template)).ref.uid)
        shares = []
        for injection, seen in reversed(ranked[1:]):
            shares.append((injection, min(seen, count)))
            count -= shares[-1][1]
        for injection, share in ((ranked[0][0], count), *shares):
            yield PodSet(
                self._scaled(injection.pod_of(template), self._head_of(template)), share, template
            )

    def _autoscaler_of(self, head: Workload | None) -> VerticalAutoscaler | None:
        if not (known := self._vertical):
            return None
        refs = (head.ref, self._top) if head else (self._top,)
        return next(filter(None, (known.get((ref.kind, ref.name)) for ref in refs)), None)

    def _scaled(self, pod: NextPod, head: Workload | None = None) -> NextPod:
        if not (autoscaler := self._autoscaler_of(head)):
            return pod
        return replace(pod, vertical=autoscaler, set_by=controlled(autoscaler, pod.resources))

    def _setter(self, profile: Profile, head: Workload) -> str:
        """What would alter the next pod as this one was altered. It is empty if that isn't sure."""
        if profile.vertical:
            return vertical_title(profile.vertical) if self._vertical is None else ""
        # These two keep their pods when their template changes, and no status says so.
        outdated = head.ref.kind in ("ReplicaSet", "ReplicationController")
        return "" if profile.edited or outdated or self._autoscaler_of(head) else WEBHOOK

    def _ranked(self, uid: str) -> list[tuple[_Injection, int]]:
        if uid not in self._injections and uid in self._evidence.past:
            profile, template = self._evidence.past[uid]
            setter = self._setter(profile, self._members[uid]) if uid in self._members else ""
            return [(_differences(profile.resources, profile.defaulted, template, setter)[0], 0)]
        found = self._injections.get(uid) or {_NOTHING_INJECTED: 0}
        if len(found) == 1:
            return list(found.items())
        return sorted(found.items(), key=lambda entry: (-entry[1], repr(entry[0])))

    def _head_of(self, member: Workload) -> Workload:
        for _ in range(_DEEPEST):
            if not member.owner or member.owner.uid not in self._members:
                break
            member = self._members[member.owner.uid]
        return member


def next_pod(template: Workload, resources: PodResources | None = None) -> NextPod:
    labels, ordinals = pod_labels(template), ordinals_of(template)
    if resources is None or resources is template.resources:
        return NextPod(
            resources=template.resources, labels=labels, claims=template.claims, ordinals=ordinals
        )
    return NextPod(
        resources=resources,
        labels=labels,
        claims=template.claims,
        ordinals=ordinals,
        injected=added(resources, template.resources),
    )


def added(pod: PodResources, template: PodResources) -> tuple[str, ...]:
    """The names of the containers that the template lacks."""
    declared = {container.name for container in template.containers}
    return tuple(c.name for c in pod.containers if c.name not in declared)


def resubmitted(profile: Profile) -> NextPod:
    static = profile.per_node and profile.owner is None
    return NextPod(
        resources=as_submitted(profile.resources, profile.defaulted),
        labels=profile.labels,
        static=static,
    )


@remembered(256, lambda stored, _, template, __: weight_of(stored) + weight_of(template))
def _differences(
    stored: PodResources, defaulted: str, template: PodResources, setter: str
) -> tuple[_Injection, PodResources | None]:
    """What admission made of the template, and the whole pod if it differs for another cause."""
    pod = as_submitted(stored, defaulted)
    if pod == with_api_defaults(template) and not pod.overhead and setter in ("", WEBHOOK):
        return _NOTHING_INJECTED, None
    declared = {c.name: c for c in with_api_defaults(template).containers}
    more = tuple((n, c) for n, c in enumerate(pod.containers) if c.name not in declared)
    # After a webhook the LimitRanger runs again, and its annotation then omits the first pass.
    unlisted_defaults = bool(more and defaulted)
    differs = any(
        not (mine.items() <= theirs.items() if unlisted_defaults else mine == theirs)
        for found in pod.containers
        if (own := declared.get(found.name))
        for mine, theirs in ((own.requests, found.requests), (own.limits, found.limits))
    )
    priority = "" if template.traits.priority_class else pod.traits.priority_class
    changes = tuple(
        change
        for own, whole in zip(pod.containers, stored.containers, strict=True)
        if setter and own.name in declared
        for change in alterations(declared[own.name], own, whole, setter, bool(defaulted))
    )
    return _Injection(
        more, pod.overhead, priority, changes
    ), pod if differs and not changes else None


def caveated(pod_set: PodSet, findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings of a pod set that may never be made, as warnings that say why."""
    rule, words = {
        "paused": (Check.PAUSED_TEMPLATE, "is paused, and once resumed its template"),
        "altered": (
            Check.RUNNING_PODS_DIFFER,
            "has running pods whose resources differ from its template (as after a resize);"
            " a pod like them",
        ),
    }[pod_set.caveat]
    for found in (finding for finding in findings if finding.is_error):
        yield found.as_warning(f"{words} {found.headline}", rule)
