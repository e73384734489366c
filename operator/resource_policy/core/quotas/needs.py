"""What a namespace's workloads need of its managed quota, kept as they come and go."""

from collections.abc import Iterable
from datetime import datetime

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.core.apiserver.quota import counts_claims, is_modelled
from resource_policy.core.model.quotas import BudgetUse, Later, Quota, QuotaNeed
from resource_policy.core.model.sharing import shared
from resource_policy.core.model.troubles import tally
from resource_policy.core.quotas.headroom import Headroom
from resource_policy.core.quotas.rollouts import resolved
from resource_policy.core.quotas.usage import Charges, QuotaUsage, WorkloadUsage

_WITH_REPLICAS = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet")
_Size = tuple[tuple[str, int], ...]


class QuotaNeeds:
    """It goes by the pods where it can, as the server's count lags behind them either way."""

    def __init__(self, workloads: Iterable[WorkloadUsage] = ()) -> None:
        self._held: dict[str, int] = {}
        self._wanted: dict[str, int] = {}
        self._lasting: dict[str, int] = {}
        self._kept: dict[str, int] = {}
        """The finished pods that CronJobs will keep, of which some may exist."""
        self._musts: dict[_Size, int] = {}
        """What each workload needs on top, for a rollout or a run."""
        for workload in workloads:
            self.add(workload)

    def add(self, workload: WorkloadUsage, sign: int = 1) -> None:
        for _, pod in workload.leaving:
            _add(self._held, pod, sign)
        for usage in workload.usages:
            _add(self._held, usage.held, sign)
            tally(self._musts, _on_top(usage), sign)
            _add(self._kept if usage.kept_today else self._wanted, usage.left_behind or {}, sign)
            if not usage.occasional:
                _add(self._wanted, usage.wanted, sign)
                if usage.target[0] in _WITH_REPLICAS:
                    _add(self._lasting, usage.wanted, sign)

    def need(self, quota: Quota, headroom: Headroom) -> QuotaNeed:
        must, wanted, least = _largest(self._musts), Amounts(), Amounts()
        for key in quota.terms.hard:
            beyond_pods = max(
                self._kept.get(key, 0), quota.used.get(key, 0) - self._held.get(key, 0)
            )
            wanted[key] = self._wanted.get(key, 0) + (0 if _of_live_pods(key) else beyond_pods)
            least[key] = wanted[key] + must.get(key, 0)
        # In a namespace at rest most of them are equal, and there may be thousands of these.
        wanted, lasting, least, peak = map(
            shared, (wanted, Amounts(self._lasting), least, headroom.peak(quota))
        )
        return QuotaNeed(
            take=BudgetUse(quota.used, wanted), lasting=lasting, least=least, peak=peak
        )


def with_room_to_spare(workloads: Iterable[WorkloadUsage]) -> Amounts:
    """What they want, and on top the largest rollout at its full surge, run or single pod."""
    wanted: dict[str, int] = {}
    spares = []
    for usage in (usage for workload in workloads for usage in workload.usages):
        if usage.occasional:
            spares.append(_size(usage.wanted))
        elif usage.count:
            _add(wanted, usage.wanted, 1)
            template, pods = usage.template, 1
            if template and template.rolling:
                pods = max(1, min(resolved(template, usage.count)[0], usage.count))
            spares.append(tuple((key, amount * pods) for key, amount in _size(usage.each)))
    spare = _largest(spares)
    return Amounts({key: wanted.get(key, 0) + spare.get(key, 0) for key in wanted | spare})


def relied_on(need: QuotaNeed, others: BudgetUse, today: Amounts, later: Later) -> datetime | None:
    """When an override ends without which the workloads wouldn't fit."""
    for time, hard in later:
        for key, amount in hard.items():
            taken = max(need.least.get(key, 0), need.take.used.get(key, 0))
            if amount < min(taken + others.wanted.get(key, 0), today.get(key, 0)):
                return time
    return None


def _of_live_pods(key: str) -> bool:
    return is_modelled(key) and key != "count/pods" and not counts_claims(key)


def _on_top(usage: QuotaUsage) -> _Size:
    if usage.occasional:
        return _size(usage.wanted)
    template = usage.template
    if usage.count and template and template.rolling and not resolved(template, usage.count)[1]:
        return _size(usage.each)
    return ()


def _size(charges: Charges) -> _Size:
    return tuple(sorted((key, n) for (quota, key), n in charges.items() if quota == names.QUOTA))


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
