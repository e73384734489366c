"""What a namespace's workloads need of its managed quota, kept as they come and go."""

from collections.abc import Iterable
from datetime import datetime

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.core.apiserver.quota import counts_claims, is_modelled
from resource_policy.core.model.quotas import Ask, Later, Quota, Take, Want
from resource_policy.core.model.sharing import shared
from resource_policy.core.model.troubles import tally
from resource_policy.core.quotas.headroom import Headroom
from resource_policy.core.quotas.loads import Charges, Draw, Load
from resource_policy.core.quotas.rollouts import resolved

_ONE = 1000
_WITH_REPLICAS = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet")
_Size = tuple[tuple[str, int], ...]


class Appetite:
    """It goes by the pods where it can, as the server's count lags behind them either way."""

    def __init__(self, draws: Iterable[Draw] = ()) -> None:
        self._held: dict[str, int] = {}
        self._leaving: dict[str, int] = {}
        self._wanted: dict[str, int] = {}
        self._lasting: dict[str, int] = {}
        self._asks: dict[tuple[_Size, bool], int] = {}
        self._refused: dict[str, int] = {}
        self._spares: dict[_Size, int] = {}
        """What each workload would like on top, for a rollout or a run."""
        self._musts: dict[_Size, int] = {}
        """The part of that without which it would be stuck."""
        for draw in draws:
            self.add(draw)

    def add(self, draw: Draw, sign: int = 1) -> None:
        for _, pod in draw.leaving:
            _add(self._leaving, pod, sign)
        asked = [r.asked for r in draw.reported if r.asked and r.quota in _OURS]
        refused = _largest(tuple(amounts.items()) for amounts in asked)
        for key in refused:
            tally(self._refused, key, sign)
        lacking, stalled = False, draw.stalled and not refused
        for load in draw.loads:
            _add(self._held, load.held, sign)
            spare, must = _on_top(load)
            tally(self._spares, spare, sign)
            tally(self._musts, must, sign)
            if load.occasional:
                continue
            _add(self._wanted, load.wanted, sign)
            _add(self._lasting, load.wanted, sign * (load.target[0] in _WITH_REPLICAS))
            if load.count > load.running:
                lacking, missing = True, load.count - load.running
                # A StatefulSet may wait for each pod to be ready before it creates the next.
                due = 1 if load.target[0] == "StatefulSet" and not refused else missing
                sizes = _size(load.each), _pairs(refused)
                self._ask(sizes, sign * due, stalled)
                self._ask(sizes, sign * (missing - due), True)
        if not lacking:  # A rollout's next pod, a CronJob's, or whatever the server refused.
            self._ask((*map(_size, draw.waiting), _pairs(refused)), sign, stalled)

    def _ask(self, sizes: Iterable[_Size], count: int, stalled: bool) -> None:
        if count and (size := _pairs(_largest(sizes))):
            tally(self._asks, (size, stalled), count)

    def want(self, quota: Quota, headroom: Headroom) -> Want:
        spare, must = _largest(self._spares), _largest(self._musts)
        held, wanted, ample, least = Amounts(), Amounts(), Amounts(), Amounts()
        for key in quota.terms.hard:
            pods, used = self._held.get(key, 0), quota.used.get(key, 0)
            held[key] = pods + self._leaving.get(key, 0)
            unseen = 0 if _of_live_pods(key) else max(0, used - held[key])
            wanted[key] = self._wanted.get(key, 0) + unseen
            held[key] = max(held[key] + unseen, used * (key in self._refused))
            ample[key] = wanted[key] + spare.get(key, _ONE * bool(unseen))
            least[key] = wanted[key] + must.get(key, 0)
        asks = tuple(sorted(Ask(size, n, stalled) for (size, stalled), n in self._asks.items()))
        lasting, peak = Amounts(self._lasting), headroom.peak(quota)
        # In a namespace at rest most of them are equal, and there may be thousands of these.
        held, wanted, ample, lasting, least, peak = map(
            shared, (held, wanted, ample, lasting, least, peak)
        )
        return Want(Take(quota.used, wanted), held, asks, ample, lasting, least, peak)


_OURS = (names.QUOTA, names.STAND_IN)


def relied_on(want: Want, others: Take, today: Amounts, later: Later) -> datetime | None:
    """When an override ends without which the workloads wouldn't fit."""
    for time, hard in later:
        for key, amount in hard.items():
            taken = max(want.least.get(key, 0), want.take.used.get(key, 0))
            if amount < min(taken + others.wanted.get(key, 0), today.get(key, 0)):
                return time
    return None


def _of_live_pods(key: str) -> bool:
    return is_modelled(key) and key != "count/pods" and not counts_claims(key)


def _on_top(load: Load) -> tuple[_Size, _Size]:
    if load.occasional:
        return _size(load.wanted), _size(load.wanted)
    each = _size(load.each) if load.count else ()
    if not (load.template and load.template.rolling):
        return each, ()
    surge, unavailable = resolved(load.template, load.count)
    pods = max(1, min(surge, load.count))
    return tuple((key, amount * pods) for key, amount in each), () if unavailable else each


def _size(charges: Charges) -> _Size:
    return _pairs({key: amount for (quota, key), amount in charges.items() if quota == names.QUOTA})


def _pairs(amounts: dict[str, int]) -> _Size:
    return tuple(sorted(amounts.items()))


def _add(total: dict[str, int], charges: Charges, times: int) -> None:
    for (quota, key), amount in charges.items():
        if quota == names.QUOTA:
            tally(total, key, amount * times)


def _largest(sizes: Iterable[_Size]) -> dict[str, int]:
    found: dict[str, int] = {}
    for size in sizes:
        for key, amount in size:
            found[key] = max(amount, found.get(key, 0))
    return found
