"""A namespace's quotas before and after a change, line by line."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.quota import is_modelled
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Quota, SharedBudget
from resource_policy.core.quotas.fit import QuotaLine


class QuotaChange(Struct, frozen=True):
    """One key of one quota. None is for a side on which it isn't there, or isn't predicted."""

    quota: str
    key: str
    hard_before: int | None
    hard: int | None
    before: int | None
    after: int | None
    budget: SharedBudget | None = None

    @property
    def over(self) -> bool:
        return self.hard is not None and self.after is not None and self.after > self.hard

    def of_whole_group(self, hard_before: Mapping[str, int | None]) -> "QuotaChange":
        """The same in each of its namespaces, and without reservations that nothing uses."""
        line = replace(self, hard_before=hard_before.get(self.key, self.hard_before))
        if not (self.budget and self.budget.members):
            return line
        takes = self.budget.members.values()
        return replace(
            line,
            before=self.before and sum(take.used.get(self.key, 0) for take in takes),
            after=self.after and sum(take.wanted.get(self.key, 0) for take in takes),
        )


def quota_lines(
    before: Iterable[Quota], after: Iterable[Quota], uses: Iterable[QuotaLine]
) -> Iterator[QuotaChange]:
    old = {(quota.name, key): quota for quota in before for key in sorted(quota.terms.hard)}

    def was(name: str, key: str) -> int | None:
        return quota.terms.hard[key] if (quota := old.pop((name, key), None)) else None

    def used(quota: Quota, key: str) -> int | None:
        return quota.taken(key) if key in quota.used else None

    for use in uses:
        amounts = was(use.quota, use.key), use.hard, use.before, use.after
        yield QuotaChange(use.quota, use.key, *amounts, use.budget)
    for quota in after:
        for key in sorted(key for key in quota.terms.hard if not is_modelled(key)):
            hard = was(quota.name, key), quota.terms.hard[key]
            yield QuotaChange(quota.name, key, *hard, used(quota, key), None, quota.budget)
    for (name, key), quota in old.items():
        yield QuotaChange(name, key, quota.terms.hard[key], None, used(quota, key), None)


def verdict_on(
    quota: str, uses: Iterable[QuotaLine], findings: Iterable[Finding]
) -> tuple[bool, str]:
    """Whether it holds the workloads at their new sizes, and that in words."""
    own = [finding for finding in findings if finding.key.quota == quota]
    errors = {finding.rule for finding in own if finding.is_error}
    if any(use.after > use.limit for use in uses if use.quota == quota):
        return False, "does not hold"
    if errors:
        stuck = errors == {Check.ROLLOUT_BLOCKED_BY_QUOTA}
        return False, "does not hold" + (" a rollout" if stuck else "")
    cramped = (Check.AUTOSCALER_ABOVE_QUOTA, Check.ROLLOUT_BLOCKED_AT_MAXIMUM)
    if any(finding.rule in cramped for finding in own):
        return True, "still holds, but not an autoscaler's maximum"
    return True, "still holds"
