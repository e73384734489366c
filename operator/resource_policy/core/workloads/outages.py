"""Why a workload lacks running pods, as far as its pods and its controllers show."""

import heapq
import math
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from resource_policy.api.resource_names import DEVICE_CLASS
from resource_policy.core.kubelet.evictions import (
    EvictionCause,
    eviction_cause,
    eviction_words,
    has_more,
)
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, plural, shorten, some_names
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Pod, Rejection
from resource_policy.core.model.resources import PodResources
from resource_policy.core.model.symptoms import STARTING_SECONDS, Symptom
from resource_policy.core.model.troubles import NOT_CREATED, UNSCHEDULABLE
from resource_policy.core.workloads.ownership import WorkloadTree, pod_ref
from resource_policy.core.workloads.refusals import complaints
from resource_policy.core.workloads.server_words import foreign_refusal

EVICTION_SECONDS = 24 * 3600
"""How long an eviction counts. The pod itself can stay for months."""
_MOST_CAUSES = 5
_FOR_CLAIMS = ("unbound immediate PersistentVolumeClaims", "waiting for ")
_RESIZES = {
    "Infeasible": "it won't happen on this node, so ask for less, or re-create the pod elsewhere",
    "Deferred": "it waits for room on its node",
}
_Sign = tuple[str, Pod, Symptom]
"""With the pod's name."""


class Outage:
    """Of one workload tree, at one time."""

    def __init__(self, tree: WorkloadTree, ranges: tuple[Range, ...], now: float) -> None:
        self._tree, self._ranges, self._now = tree, ranges, now
        self.due = math.inf
        """When time alone will change the findings."""
        self._sizes = {profile.resources for profile in tree.pods}
        self._mended: dict[tuple[EvictionCause, PodResources], bool] = {}
        self._unready = any(
            pod.live and (pod.rejection or any(s.kind != "resize" for s in pod.symptoms))
            for pod in tree.ailing.values()
        )
        alike: dict[tuple[Check, str], list[_Sign]] = {}
        for name, pod in tree.ailing.items():
            for found in (_rejected(pod.rejection),) if pod.rejection else pod.symptoms:
                if self._counts(pod, found):
                    alike.setdefault(_cause(found), []).append((name, pod, found))
        causes = heapq.nsmallest(_MOST_CAUSES, alike, key=lambda c: (-len(alike[c]), c))
        self.findings = (*(self._of_pods(*c, alike[c]) for c in causes), *self._of_controllers())

    def _past(self, time: float) -> bool:
        self.due = self.due if time <= self._now else min(self.due, time)
        return time <= self._now

    def _counts(self, pod: Pod, found: Symptom) -> bool:
        tree = self._tree
        if pod.live:
            return found.kind != "starting" or self._past(found.since + STARTING_SECONDS)
        if pod.leaving or (
            tree.ref.kind in ("ReplicaSet", "Job") and not (tree.members or tree.failed)
        ):
            return False  # A rollout has replaced its template, or it has completed after all.
        if found.kind == "failed" and pod.profile.owner:
            # Pods that keep failing are each too young to count as slow to start.
            lacking = self._unready or any(member.short for member in tree.members)
            return lacking and not self._past(found.since + STARTING_SECONDS)
        if (key := (eviction_cause(found.words), pod.resources)) not in self._mended:
            self._mended[key] = bool(self._sizes) and all(
                has_more(*key, now) for now in self._sizes
            )
        return not (self._mended[key] or self._past(found.since + EVICTION_SECONDS))

    def _of_pods(self, rule: Check, reason: str, signs: list[_Sign]) -> Finding:
        name, pod, found = max(signs, key=lambda s: (0 if s[1].live else s[2].since, s[0]))
        pods, which = plural(len(signs), "pod"), f"pod {name}: " if pod.profile.owner else ""
        if rule == Check.EVICTED:
            when = f"{datetime.fromtimestamp(found.since, UTC):%Y-%m-%dT%H:%M:%SZ}"
            detail = f"{which}at {when}, {eviction_words(found.words, pod.profile, self._ranges)}"
            return Finding.of(rule, f"has had {pods} evicted", shorten(detail), resource=reason)
        words = found.words
        if rule == Check.RESIZE_STUCK:
            headline = f"has {pods} with a stuck resize"
            words = "; ".join(
                filter(None, (words, f"the resize is {reason}", _RESIZES.get(reason)))
            )
        elif rule == Check.QUEUED:
            headline = f"has {pods} held back from the scheduler"
        else:
            headline, words = f"has {pods} out of service", f"{found.reason}: {words}"
        return Finding.of(rule, headline, f"{which}{words}", subject=reason)

    def _of_controllers(self) -> Iterator[Finding]:
        tree, uids = self._tree, {member.ref.uid for member in self._tree.members}
        own = [
            m
            for m in tree.members
            if not (m.ref.kind == "ReplicaSet" and m.owner and m.owner.uid in uids)
        ]
        signs = sorted(((m.ref.name, m.symptom) for m in own if m.symptom), key=lambda s: s[0])
        if queued := [(name, found) for name, found in signs if found.kind == "queued"]:
            detail = f"Job {some_names([name for name, _ in queued])}: {queued[0][1].words}"
            yield Finding.of(Check.QUEUED, "waits in a queue", detail)
        # StatefulSets and DaemonSets count a Terminating pod as one that they have.
        wanted = sum(member.replicas for member in own if member.ref.kind != "CronJob")
        lacks = tree.pod_count < wanted and (
            bool(tree.leaving) or any(member.short for member in own)
        )
        heard = [one for one in complaints(tree) if not one.custom] if tree.complains else []
        # An Event may be about a pod that has been made since, and that is starting.
        stated = not self._unready or any(member.failure for member in tree.members)
        if heard and stated and (lacks or foreign_refusal(heard)):
            why = f"its controller says: {heard[0].message}"
        elif not (lacks and not self._unready and (why := self._why_none([s for _, s in signs]))):
            return
        headline = (
            f"has {tree.pod_count:,} of its {plural(wanted, 'pod')}"
            if lacks
            else "can't make its next pod"
        )
        yield Finding.of(Check.SHORT_OF_PODS, headline, shorten(why), subject=NOT_CREATED)

    def _why_none(self, signs: list[Symptom]) -> str:
        """Why a controller makes no pod. It is empty for as long as that may be in order."""
        leaving = [(p.charged_until, n, p) for n, p in self._tree.ailing.items() if p.leaving]
        if leaving:
            until, name, pod = min(leaving)
            stuck = pod.symptoms or self._past(until + STARTING_SECONDS)
            return f"pod {name} is still Terminating; see whether its node is lost" if stuck else ""
        for found in signs:
            if found.kind == "stopped":
                return found.words
            if found.kind == "starting" and self._past(found.since + STARTING_SECONDS):
                return (
                    found.words
                    or "its controller has made no more for five minutes, and gives no reason"
                )
        return ""


def pod_outage(name: str, pod: Pod, ranges: tuple[Range, ...], now: float) -> tuple[Finding, ...]:
    """Of one pod by itself. If it has failed, then however long ago."""
    alone = replace(pod, profile=replace(pod.profile, owner=None))
    tree = WorkloadTree(pod_ref(name, alone), ailing={name: alone})
    return Outage(tree, ranges, now if pod.live else 0).findings


def device_words(rejection: Rejection) -> str:
    """Empty unless it waits for a device."""
    if not (rejection.claims or rejection.devices):
        return ""
    kinds = (
        f'class "{name.removeprefix(DEVICE_CLASS)}"' if name.startswith(DEVICE_CLASS) else name
        for name in rejection.devices
    )
    wanted, claims = " or ".join(kinds), some_names([f'"{name}"' for name in rejection.claims])
    return (
        f"no free device{wanted and f' of {wanted}'} matches its claim{claims and f' {claims}'};"
        " free one, add one, or see whether its driver runs"
    )


def _rejected(rejection: Rejection) -> Symptom:
    short = [f"Insufficient {name}" for name in rejection.insufficient]
    short += ["Too many pods"] if rejection.no_slot else []
    words = "; ".join(filter(None, (some_names(short), device_words(rejection))))
    # A new pod waits for its claims to be made and bound, as it does for its image.
    early = not words and any(sign in rejection.words for sign in _FOR_CLAIMS)
    return Symptom(
        kind="starting" if early else "stopped",
        reason=UNSCHEDULABLE,
        words=words or rejection.words,
        since=rejection.since,
    )


def _cause(found: Symptom) -> tuple[Check, str]:
    if found.kind == "evicted":
        return Check.EVICTED, eviction_cause(found.words).resource
    rules = {"resize": Check.RESIZE_STUCK, "queued": Check.QUEUED}
    return rules.get(found.kind, Check.SHORT_OF_PODS), found.reason
