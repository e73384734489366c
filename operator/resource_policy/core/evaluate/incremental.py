"""A large namespace's review, kept up to date one workload tree at a time.

A group is a direct owner's pods and Events, with the owner itself if it is known. A change makes
its group stale, and only the workload trees that such groups were or are in get reviewed again.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from heapq import nsmallest
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from resource_policy.core.evaluate.review import Part, kept
from resource_policy.core.model.quotas import Quota, QuotaNeed
from resource_policy.core.model.records import FailedCreate, Pod, Ref, Workload
from resource_policy.core.model.troubles import Review, State, Trouble, tally
from resource_policy.core.quotas.headroom import Headroom
from resource_policy.core.quotas.needs import QuotaNeeds
from resource_policy.core.quotas.usage import WorkloadUsage
from resource_policy.core.workloads.ownership import (
    Workloads,
    WorkloadTree,
    gather,
    pod_ref,
    top_owner,
)

T = TypeVar("T")
_TABLES = ("classes", "violations", "exempt", "rule_violations", "violating", "stuck_resizes")
LISTED = 100
"""Troubles kept in the review in each list, which is more than any status shows."""


def list_of(trouble: Trouble) -> object:
    return trouble.policy, trouble.state == "Down", trouble.state.startswith("Quota")


class IncrementalReview:
    """It holds for one set of rules, and is made anew when they change."""

    def __init__(self) -> None:
        self._refs: dict[str, Ref] = {}
        self._pods: dict[str, dict[str, Pod]] = {}
        self._failures: dict[str, dict[str, FailedCreate]] = {}
        self._stale: set[str] = set()
        self._tops: dict[str, str] = {}
        self._groups: dict[str, set[str]] = {}
        """By the top owner's UID, as are the parts."""
        self._parts: dict[str, Part] = {}
        self._total = Review()
        self._troubles: dict[object, list[Trouble]] = {}
        """The worst first."""
        self._due: dict[str, float] = {}
        self._expiries: dict[tuple[str, datetime], int] = {}
        self._headroom = Headroom()
        self._needs: QuotaNeeds | None = None
        self._of_quotas = Review()
        self._quota_causes: dict[tuple[str, State], int] = {}

    def on_pod(self, name: str, old: Pod | None, new: Pod | None, matters: bool = True) -> None:
        if new and not matters:
            self._pods[pod_ref(name, new).uid][name] = new
            return
        for pod, present in ((old, False), (new, True)):
            if pod:
                self._file(self._pods, pod_ref(name, pod), name, pod if present else None)
                if pod.uid in self._refs:
                    self._stale.add(pod.uid)

    def open(
        self, pods: Mapping[str, Pod], workloads: Workloads, failures: Mapping[str, FailedCreate]
    ) -> None:
        """Take in all that the namespace holds. It can't pause, so it does the least it can."""
        for name, pod in pods.items():
            uid = owner.uid if (owner := pod.profile.owner) else pod.uid
            if uid in self._pods:
                self._pods[uid][name] = pod
            else:
                self._pods[uid], self._refs[uid] = {name: pod}, pod_ref(name, pod)
        self._refs |= {uid: workload.ref for uid, workload in workloads.items()}
        self._stale.update(self._refs)
        for name, failure in failures.items():
            self.on_failure(name, None, failure)

    def on_workload(self, old: Workload | None, new: Workload | None) -> None:
        for workload in filter(None, (old, new)):
            self._touch(workload.ref)

    def on_failure(self, name: str, old: FailedCreate | None, new: FailedCreate | None) -> None:
        for failure, present in ((old, False), (new, True)):
            if failure:
                self._file(self._failures, failure.owner, name, failure if present else None)

    def stale_trees(
        self, pods: Mapping[str, Pod], workloads: Workloads, now: float
    ) -> Iterator[tuple[str, WorkloadTree | None] | None]:
        """Each for `settle`, with None for one that is gone. A bare None is a chance to pause."""
        stale, self._stale = self._stale, set()
        touched = {self._tops.get(uid, uid) for uid in stale} | stale
        touched.update(top for top, due in self._due.items() if due <= now)
        for uid in stale.union(*(self._groups.get(top, ()) for top in touched)):
            touched.add(self._rehome(uid, pods, workloads))
            yield None
        top_of = partial(top_owner, workloads=workloads, pods=pods)
        for top in touched:
            groups = self._groups.get(top, ())
            found = gather(
                (entry for uid in groups for entry in self._pods.get(uid, {}).items()),
                (workloads[uid] for uid in groups if uid in workloads),
                (event for uid in groups for event in self._failures.get(uid, {}).values()),
                top_of,
            )
            # One whose owners changed during a pause is stale again, and is regrouped next time.
            yield top, next((tree for tree in found if tree.ref.uid == top), None)

    def settle(self, top: str, part: Part | None) -> list[Trouble]:
        """Replace a workload tree's share, and return the troubles that it had."""
        old, part = self._parts.pop(top, None), part and kept(part)
        for found, sign in ((old, -1), (part, 1)):
            if found is None:
                continue
            self._total.add_counts(found.review, sign)
            for entry in found.review.expiries.items():
                tally(self._expiries, entry, sign)
            if found.usage:
                self._headroom.add(found.usage, sign)
                if self._needs:
                    self._needs.add(found.usage, sign)
            for trouble in found.review.troubles:
                ranked = self._troubles.setdefault(list_of(trouble), [])
                position = bisect_left(ranked, trouble.rank, key=attrgetter("rank"))
                ranked[position : position + (sign < 0)] = [trouble] if sign > 0 else []
        self._due.pop(top, None)
        if part:
            self._parts[top] = part
            if part.review.due < math.inf:
                self._due[top] = part.review.due
        return old.review.troubles if old else []

    def has_room(self, quotas: tuple[Quota, ...]) -> bool:
        return self._headroom.is_ample(quotas)

    def need(self, quota: Quota) -> QuotaNeed:
        self._needs = self._needs or QuotaNeeds(self.every_usage())
        return self._needs.need(quota, self._headroom)

    def every_usage(self) -> list[WorkloadUsage]:
        return [part.usage for part in self._parts.values() if part.usage]

    def settle_quotas(self, troubles: Iterable[Trouble]) -> list[Trouble]:
        """Replace what the quotas were found to cause, and return what is new in it."""
        found, causes, news = Review(), {}, []

        def counted(trouble: Trouble) -> Trouble:
            found.note(trouble)
            key = trouble.ref.uid, trouble.state
            causes[key] = hash(trouble.cause)
            if causes[key] != self._quota_causes.get(key):
                news.append(trouble)
            return trouble

        found.troubles = nsmallest(LISTED, map(counted, troubles), key=attrgetter("rank"))
        self._of_quotas, self._quota_causes = found, causes
        return news

    def total(self) -> Review:
        """Its counts are whole, but it lists only the worst troubles."""
        total = self._total
        result = replace(
            total, expiries={}, **{name: dict(getattr(total, name)) for name in _TABLES}
        )
        result.troubles = [t for ranked in self._troubles.values() for t in ranked[:LISTED]]
        for policy, expiry in self._expiries:
            result.expires(policy, expiry)
        result.due = min(self._due.values(), default=math.inf)
        result.troubles += self._of_quotas.troubles
        result.quota_at_risk += self._of_quotas.quota_at_risk
        result.quota_blocked += self._of_quotas.quota_blocked
        return result

    def _file(self, table: dict[str, dict[str, T]], ref: Ref, name: str, item: T | None) -> None:
        found = table.setdefault(ref.uid, {})
        if item is None:
            found.pop(name, None)
        else:
            found[name] = item
        if not found:
            del table[ref.uid]
        self._touch(ref)

    def _touch(self, ref: Ref) -> None:
        self._refs[ref.uid] = ref
        self._stale.add(ref.uid)

    def _rehome(self, uid: str, pods: Mapping[str, Pod], workloads: Workloads) -> str:
        """Move a group to its present top owner, and return that."""
        if (old := self._tops.pop(uid, None)) is not None:
            self._groups[old].discard(uid)
            if not self._groups[old]:
                del self._groups[old]
        if not (uid in self._pods or uid in workloads or uid in self._failures):
            if uid not in self._stale:  # Or it came back during a pause, after they were read.
                self._refs.pop(uid, None)
            return uid
        top = self._tops[uid] = top_owner(self._refs[uid], workloads, pods).uid
        self._groups.setdefault(top, set()).add(uid)
        return top
