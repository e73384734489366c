"""Telling cheaply that quotas have room for all, which saves judging each workload."""

from collections.abc import Iterable

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.troubles import tally
from resource_policy.core.quotas.usage import Charges, WorkloadUsage, larger


class Headroom:
    """Upper bounds on what workload trees can ask of the quotas, kept as they come and go."""

    def __init__(self, workloads: Iterable[WorkloadUsage] = ()) -> None:
        self._held: Charges = {}
        self._growth: Charges = {}
        self._largest: Charges = {}
        """It stays when a workload tree goes."""
        self._refused = 0
        for workload in workloads:
            self.add(workload)

    def add(self, workload: WorkloadUsage, sign: int = 1) -> None:
        for_good = any(refusal.asked is None for refusal in workload.reported)
        if workload.refused or workload.doomed or for_good:
            self._refused += sign
        largest = self._largest
        for usage in workload.usages:
            for line, held in usage.held.items():
                tally(self._held, line, sign * held)
            for line, wanted in usage.wanted.items():
                if (growth := wanted - usage.held.get(line, 0)) > 0:
                    tally(self._growth, line, sign * growth)
                largest[line] = max(wanted, largest.get(line, 0))
            for line, kept in (usage.left_behind or {}).items():
                tally(self._growth, line, sign * kept)
            for line, new in usage.each.items():
                # In a rollout, every replica may be like the largest new pod.
                largest[line] = max(new * (usage.count or 1), largest.get(line, 0))
        for pod in workload.waiting:
            largest |= larger(largest, pod)
        for refusal in workload.reported:
            if refusal.quota and refusal.asked:
                largest |= larger(
                    largest, {(refusal.quota, k): n for k, n in refusal.asked.items()}
                )

    def peak(self, quota: Quota) -> Amounts:
        """What would be used if all grew to their size, and the largest then doubled."""
        return Amounts(
            {
                key: max(quota.used.get(key, 0), self._held.get(line, 0))
                + self._growth.get(line, 0)
                + 2 * self._largest[line]
                for key in quota.terms.hard
                if (line := (quota.name, key)) in self._largest
            }
        )

    def is_ample(self, quotas: tuple[Quota, ...]) -> bool:
        return not self._refused and all(
            peak + quota.others.most(key) <= quota.terms.hard[key]
            for quota in quotas
            for key, peak in self.peak(quota).items()
        )
