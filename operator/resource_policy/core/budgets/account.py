"""What one namespace uses of a shared budget at this very moment.

No one source is enough. The server's count reaches us a moment after each charge, and its recount
can miss a pod that is being created. Our own count of the pods misses the same pod. So the use is
the largest of the server's count, the writes that the gate has let through, and our own count with
the pods that are on their way.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from msgspec import Struct

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.apiserver.quota import charged, counts_claims, is_modelled
from resource_policy.core.budgets.held_room import HeldRoom, Replicas, take_from
from resource_policy.core.budgets.limits import less
from resource_policy.core.model.records import Pod, ResourceQuota
from resource_policy.core.model.troubles import tally

UNSTORED_FOR = 5.0
"""How long a write counts that the watch hasn't shown. Something else may have refused it."""
AWAITED_FOR = 1.0
"""How long its pods count after that, unseen. Their creation can still fail, as on a taken name."""


class Charge(Struct, frozen=True):
    """The API server's write to a quota's `status.used`, with which it admits requests."""

    version: int
    """Of the quota that it replaces. If the write succeeds, it makes the very next version."""
    before: Amounts
    after: Amounts

    @property
    def added(self) -> dict[str, int]:
        return {key: more for key, more in less(self.after, self.before).items() if more > 0}

    @property
    def for_pods(self) -> dict[str, int]:
        return {k: n for k, n in self.added.items() if is_modelled(k) and not counts_claims(k)}


@dataclass(slots=True)
class _Admitted:
    charge: Charge
    until: float
    awaited: dict[str, int]
    """The part for which no pod has been seen yet."""
    stored: bool = False


class Account:
    __slots__ = (
        *("_admitted", "_expiry", "_leaving", "_pods", "_terminating", "_used", "_version"),
        *("holds", "terms", "uid"),
    )

    def __init__(self, terms: QuotaTerms, pods: Collection[Pod], now: float) -> None:
        self.terms = terms
        self.uid = ""
        """Of the quota that it follows."""
        self.holds: HeldRoom | None = None
        """None until a pod has gone, which in most namespaces is seldom."""
        self._used, self._version = NOTHING, 0
        self._admitted: tuple[_Admitted, ...] = ()
        self._pods: dict[str, int] = {}
        self._terminating: dict[str, Pod] = {}
        self._leaving: dict[str, int] = {}
        """The part of `_pods` that those take."""
        self._expiry = math.inf
        for (resources, held), count in Counter(
            (p.resources, p.held) for p in pods if p.live
        ).items():
            for key, amount in charged(terms, resources, held=held).items():
                tally(self._pods, key, amount * count)
        for pod in (pod for pod in pods if not pod.live):
            self._count(pod, 1, now)

    def use(self, key: str, own_count: bool = True) -> int:
        """Without `own_count`, it goes by the server alone, as it must while pods are unknown."""
        writes = (a.charge.after.get(key, 0) for a in self._admitted if not a.stored)
        awaited = sum(admitted.awaited.get(key, 0) for admitted in self._admitted)
        counted = self._pods.get(key, 0) + awaited if own_count else 0
        return max(self._used.get(key, 0), counted, *writes)

    def use_with(self, charge: Charge, key: str, own_count: bool = True) -> int:
        """Of two writes to one version of the quota, only one can succeed."""
        others = (a for a in self._admitted if a.charge.version != charge.version)
        counted = self._pods.get(key, 0) + sum(a.awaited.get(key, 0) for a in others)
        added = charge.after[key] - charge.before.get(key, 0)
        return max(charge.after[key], counted + added if own_count else 0)

    def doubt(self, key: str) -> int:
        """The part of its use that the server doesn't count: its recount is wrong, or we lag."""
        return self.use(key) - self.use(key, own_count=False)

    def held(self, key: str) -> int:
        """What its live pods take, together with those that are to be replaced. 0 if none is."""
        if not (self.holds and (gone := self.holds.total.get(key, 0))):
            return 0
        return self._pods.get(key, 0) - self._leaving.get(key, 0) + gone

    def admit(self, charge: Charge, now: float) -> None:
        if charge.version >= self._version:  # Or the write is bound to fail.
            self._admitted += (_Admitted(charge, now + UNSTORED_FOR, charge.for_pods),)
            self._expiry = min(self._expiry, now + UNSTORED_FOR)

    def on_quota(self, found: ResourceQuota | None, now: float) -> bool:
        """It must hear of every version. Returns whether the use rose without the gate's word."""
        old, uid = self._used, found.uid if found else ""
        self._used = found.quota.used if found else NOTHING
        self._version = int(found.resource_version or 0) if found else 0
        if uid != self.uid:
            self.uid, self._admitted = uid, ()
            return False
        explained = False
        for admitted in self._admitted:
            if admitted.stored or admitted.charge.version >= self._version:
                continue
            if admitted.charge.after == self._used and not explained:
                admitted.stored = explained = True
                admitted.until = now + AWAITED_FOR
                self._expiry = min(self._expiry, admitted.until)
                continue
            # It lost a race, and the server tries again. The pods that it was given are another's.
            self._admitted = tuple(other for other in self._admitted if other is not admitted)
            take_from(self._awaited(), less(admitted.charge.for_pods, admitted.awaited))
        return not explained and any(self._used.get(key, 0) > n for key, n in old.items())

    def on_pod(
        self,
        old: Pod | None,
        new: Pod | None,
        pods: Collection[Pod],
        replicas: Replicas,
        now: float,
    ) -> None:
        """`pods` are all of them, after this change."""
        same = old and new and old.uid == new.uid
        before, after = self._count(old, -1, now), self._count(new, 1, now)
        take_from(self._awaited(), less(after, before if same else {}))
        # One that is adopted or released goes from one owner, and comes to another.
        stays = old and new and same and new.live and old.profile.owner == new.profile.owner
        if old and old.live and not stays:
            self.holds = self.holds or HeldRoom([old, *(pod for pod in pods if pod is not new)])
            # The server marks a pod before it removes it, so one that just vanishes has finished.
            lost = bool(new and (new.lost or not same))
            self.holds.gone(old, dict(before), lost, replicas, now)
        if self.holds and new and new.live and not stays:
            self.holds.came(new, after, replicas)

    @property
    def next_expiry(self) -> float:
        return min(self._expiry, (self.holds and self.holds.next_expiry) or math.inf)

    def expire(self, now: float) -> None:
        if now < self.next_expiry:
            return
        if self.holds:
            self.holds.expire(now)
        self._admitted = tuple(admitted for admitted in self._admitted if admitted.until > now)
        terminating = self._terminating
        for pod in [pod for pod in terminating.values() if pod.charged_until <= now]:
            self._count(pod, -1, now)
        ends = (
            *(a.until for a in self._admitted),
            *(p.charged_until for p in terminating.values()),
        )
        self._expiry = min(ends, default=math.inf)

    def _count(self, pod: Pod | None, sign: int, now: float) -> dict[str, int]:
        """Add a pod's charge or take it off, and return it."""
        if pod is None:
            return {}
        if not pod.live and sign < 0:
            if not self._terminating.pop(pod.uid, None):
                return {}
        elif not pod.live:
            if pod.charged_until <= now:
                return {}
            self._terminating[pod.uid] = pod
            self._expiry = min(self._expiry, pod.charged_until)
        charge = charged(self.terms, pod.resources, held=pod.held)
        for key, amount in charge.items():
            tally(self._pods, key, sign * amount)
            if not pod.live:
                tally(self._leaving, key, sign * amount)
        return charge

    def _awaited(self) -> Iterator[dict[str, int]]:
        """The newest first, so that a pod that never comes stays with its own charge, and ends."""
        return (admitted.awaited for admitted in reversed(self._admitted))
