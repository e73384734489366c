"""The room of a namespace's pods that have gone, and that will be replaced."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping

from resource_policy.core.model.records import Pod, is_custom
from resource_policy.core.model.troubles import tally

UNKNOWN_OWNERS_HOLD = 120.0
"""For how long room is held where nothing says whether the pod is still wanted."""
Owner = tuple[str, str]
"""The kind and the name of a built-in workload."""
Replicas = Callable[[Owner], int]
"""How many pods it wants. That is 0 if it is finished or gone."""
_Charge = dict[str, int]


def owner_of(pod: Pod) -> Owner | None:
    """A Deployment is told from its ReplicaSet's name, as that can be gone before the pod is."""
    owner = pod.profile.owner
    if owner is None or is_custom(owner):
        return None
    if owner.kind == "ReplicaSet" and b'"pod-template-hash"' in pod.profile.labels:
        return "Deployment", owner.name.rpartition("-")[0]
    return owner.kind, owner.name


class HeldRoom:
    def __init__(self, pods: Iterable[Pod]) -> None:
        self.total: dict[str, int] = {}
        self._live = Counter(owner_of(pod) for pod in pods if pod.live)
        self._by_owner: dict[Owner, list[_Charge]] = {}
        self._timed: deque[tuple[float, _Charge]] = deque()
        """Of bare pods and those of custom owners, each with its end. The first ends first."""

    @property
    def next_expiry(self) -> float | None:
        return self._timed[0][0] if self._timed else None

    def gone(self, pod: Pod, charge: _Charge, lost: bool, replicas: Replicas, now: float) -> None:
        """`lost` is false for one that has done its work."""
        owner = owner_of(pod)
        tally(self._live, owner, -1)
        if owner and charge:
            self._by_owner.setdefault(owner, []).append(self._count(charge, 1))
            self.trim(owner, replicas)
        elif lost and charge:
            self._timed.append((now + UNKNOWN_OWNERS_HOLD, self._count(charge, 1)))

    def came(self, pod: Pod, charge: Mapping[str, int], replicas: Replicas) -> None:
        """Any pod without a built-in owner replaces any other, as their names tell nothing."""
        owner = owner_of(pod)
        tally(self._live, owner, 1)
        if owner is None:
            self._take(charge, (held for _, held in self._timed))
        elif owner in self._by_owner:
            self._count(self._by_owner[owner].pop(), -1)
            self.trim(owner, replicas)

    def trim(self, owner: Owner, replicas: Replicas) -> None:
        """It keeps no more than it lacks."""
        if (holds := self._by_owner.get(owner)) is None:
            return
        lacking = max(0, replicas(owner) - self._live[owner])
        while len(holds) > lacking:
            self._count(holds.pop(), -1)
        if not holds:
            del self._by_owner[owner]

    def release(self, amounts: Mapping[str, int]) -> None:
        """Another pod of the namespace has taken this."""
        owned = (held for holds in self._by_owner.values() for held in holds)
        self._take(amounts, [*(held for _, held in self._timed), *owned])

    def expire(self, now: float) -> None:
        while self._timed and (self._timed[0][0] <= now or not self._timed[0][1]):
            self._count(self._timed.popleft()[1], -1)

    def _take(self, amounts: Mapping[str, int], holds: Iterable[_Charge]) -> None:
        self._count(take_from(holds, amounts), -1)
        self.expire(0)

    def _count(self, charge: _Charge, sign: int) -> _Charge:
        for key, amount in charge.items():
            tally(self.total, key, sign * amount)
        return charge


def take_from(charges: Iterable[_Charge], amounts: Mapping[str, int]) -> _Charge:
    """Lower the charges by these amounts, the first ones first. Returns what they gave."""
    left = {key: amount for key, amount in amounts.items() if amount > 0}
    given: _Charge = {}
    for charge in charges:
        if not left:
            break
        for key in left.keys() & charge.keys():
            part = min(left[key], charge[key])
            tally(charge, key, -part)
            tally(left, key, -part)
            tally(given, key, part)
    return given
