"""Whether the quotas admit the replacements, once the old pods no longer count."""

from collections import Counter
from collections.abc import Iterable

from resource_policy.api.quota import format_quota
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.resources import PodResources
from resource_policy.core.quotas.usage import Charges, charges
from resource_policy.core.simulation.fates import Fates, WorkloadId
from resource_policy.core.simulation.replacements import Replacements, unknown

Swap = tuple[WorkloadId, PodResources, PodResources | None]
"""An old pod, and the one in its place."""


class _Line:
    """Of one quota, or of one budget in all its namespaces."""

    def __init__(self, quota: Quota, key: str, used: int) -> None:
        self.quota, self.key, self.room = quota, key, quota.terms.hard[key] - used
        self.wanted, self.each, self.waiting = Counter[WorkloadId](), Counter[WorkloadId](), 0


class QuotaCheck:
    def __init__(self, replacements: Replacements) -> None:
        self._replacements = replacements
        self._charges: dict[tuple[str, PodResources], Charges] = {}
        self._calm: dict[str, bool] = {}

    def judge(self, swaps: Iterable[Swap], fates: Fates, lost: bool) -> None:
        """On a node that is `lost`, an old pod stays for good in the count of all pods."""
        homes: dict[str, list[Swap]] = {}
        for swap in swaps:
            if self._replacements.snapshot.unread.quotas:
                fates.note(swap[0], "Unknown", unknown("you may not list all quotas"))
            homes.setdefault(swap[0].namespace, []).append(swap)
        lines: dict[object, _Line] = {}
        for home, own in homes.items():
            if not self._is_harmless(home, own, lost):
                self._add(home, own, lost, lines)
        for line in lines.values():
            _note(line, fates)

    def _charge(self, home: str, pod: PodResources | None) -> Charges:
        if pod is None:
            return {}
        if (home, pod) not in self._charges:
            self._charges[home, pod] = charges(self._replacements.quotas(home), pod)
        return self._charges[home, pod]

    def _is_harmless(self, home: str, swaps: list[Swap], lost: bool) -> bool:
        """The usual case: like for like, in quotas that aren't overdrawn or waited for."""
        if not (quotas := self._replacements.quotas(home)):
            return True
        if home not in self._calm:
            self._calm[home] = not self._lacks_pods(home) and all(
                key in q.used and q.taken(key) <= hard
                for q in quotas
                for key, hard in q.terms.hard.items()
            )
        if lost and any("count/pods" in quota.terms.hard for quota in quotas):
            return False
        return self._calm[home] and all(new in (old, None) for _, old, new in swaps)

    def _lacks_pods(self, home: str) -> bool:
        return any(w.short for w in self._replacements.snapshot.workloads.get(home, {}).values())

    def _counted(self, home: str, at: tuple[str, str]) -> int:
        """For a key that the server has yet to count."""
        lines = self._replacements.namespace(home).quota_lines
        return next((line.before for line in lines if (line.quota, line.key) == at), 0)

    def _add(self, home: str, swaps: list[Swap], lost: bool, lines: dict[object, _Line]) -> None:
        usages = self._replacements.namespace(home).usages if self._lacks_pods(home) else ()
        waiting = [pod for usage in usages for pod in usage.waiting]
        for quota in self._replacements.quotas(home):
            for key in quota.terms.hard:
                at = quota.name, key
                freed = (
                    0
                    if lost and key == "count/pods"
                    else sum(self._charge(home, old).get(at, 0) for _, old, _ in swaps)
                )
                asked = [(owner, self._charge(home, new).get(at, 0)) for owner, _, new in swaps]
                own = quota.used.get(key, 0) - freed + sum(amount for _, amount in asked)
                if not any(amount for _, amount in asked) or quota.assures(key, own):
                    continue
                used = quota.taken(key) if key in quota.used else self._counted(home, at)
                line = lines.setdefault(
                    (quota.budget.group if quota.budget else home, at), _Line(quota, key, used)
                )
                line.room += freed
                line.waiting += sum(pod.get(at, 0) for pod in waiting)
                for owner, amount in (one for one in asked if one[1]):
                    line.wanted[owner] += amount
                    line.each[owner] = max(amount, line.each[owner])


def _note(line: _Line, fates: Fates) -> None:
    lacking, key = line.wanted.total() - line.room, line.key
    if lacking + line.waiting <= 0:
        return
    hard, more = line.quota.terms.hard[key], lacking if lacking > 0 else lacking + line.waiting
    cause = "" if lacking > 0 else ", but pods that wait for the quota could take it first"
    detail = (
        f"{key}: the new pods need {format_quota(key, line.wanted.total())}, and"
        f" {format_quota(key, max(0, line.room))} is left once the old ones are gone{cause};"
        f" raise it by {format_quota(key, more)} to {format_quota(key, hard + more)}"
    )
    found = Finding.of(
        Check.QUOTA_EXCEEDED,
        f"would be refused by {line.quota.title}",
        detail,
        resource=key,
        quota=line.quota.name,
        wanted=hard + more,
    )
    fates.beyond_nodes = True
    if lacking > 0:
        fates.doom(set(line.wanted))
    for owner, wanted in line.wanted.items():
        if wanted > line.room:
            fates.lose(owner, found, pods=-((max(0, line.room) - wanted) // line.each[owner]))
        else:
            fates.note(
                owner, "MayStrand", found.as_warning(f"may be refused by {line.quota.title}")
            )
