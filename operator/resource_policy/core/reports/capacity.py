"""What a namespace or a team is given, asks for and uses."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms, in_bytes
from resource_policy.core.budgets.limits import sum_of
from resource_policy.core.changes.change import AtMaximum
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.resources import CPU_AND_MEMORY, as_submitted, scheduled_requests
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.desired import ranges_of
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.quotas.needs import with_room_to_spare
from resource_policy.core.reports.pools import tightest
from resource_policy.core.reports.recommendation import Advice, following, worth
from resource_policy.core.sizing.sizes import rounded

Prices = Mapping[str, Decimal]
"""For a month of one core, one GiB or one device."""
_BOUNDLESS = Quota(
    names.QUOTA, QuotaTerms(Amounts({f"requests.{name}": 10**30 for name in CPU_AND_MEMORY}))
)


class Footprint(Struct, frozen=True, kw_only=True):
    """All by resource, and of live pods."""

    quota: Amounts
    """It lacks a resource that isn't capped everywhere."""
    requested: Amounts
    from_defaults: Amounts
    ample: Amounts
    """With autoscalers at their maximum, and room for the largest rollout or run.

    That is at today's sizes, and at the recommended ones where those are larger.
    """
    used: Amounts | None = None
    freed: Amounts | None = None
    unmeasured: int = 0
    """The pods that `used` has nothing of."""
    every_request: Amounts = NOTHING
    """Of all resources, and not only of CPU and memory."""

    def cost(self, prices: Prices) -> Decimal:
        return _priced(self.every_request, prices)

    def waste(self, prices: Prices) -> Decimal | None:
        """The cost of what could be freed."""
        return None if self.freed is None else _priced(self.freed, prices)

    @property
    def suggested(self) -> Amounts:
        return Amounts({n: rounded(n, need * 11 // 10) for n, need in self.ample.items() if need})

    @property
    def gravity(self) -> tuple[float, ...]:
        """What could be freed, then how full the quota is, and then what nobody chose."""
        fullness = (self.requested[name] / hard for name, hard in self.quota.items() if hard)
        freed, defaulted, requested = (
            worth(*(table.get(name, 0) for name in CPU_AND_MEMORY))
            for table in (self.freed or Amounts(), self.from_defaults, self.requested)
        )
        return abs(freed), max(fullness, default=0), defaulted, requested


def footprint_of(snapshot: Snapshot, namespace: str, advice: Sequence[Advice] | None) -> Footprint:
    quotas = snapshot.quotas.get(namespace, {})
    live = [pod.profile for pod in snapshot.pods.get(namespace, {}).values() if pod.live]
    requested = cpu_and_memory(scheduled_requests(profile.resources) for profile in live)
    own = cpu_and_memory(scheduled_requests(as_submitted(p.resources, p.defaulted)) for p in live)
    caps = tightest(q.quota.terms.hard for q in quotas.values() if not q.quota.terms.conditions)
    ample = _ample(snapshot, namespace)
    found = Footprint(
        quota=Amounts({name: caps[name] for name in CPU_AND_MEMORY if name in caps}),
        requested=requested,
        every_request=sum_of(scheduled_requests(profile.resources) for profile in live),
        from_defaults=Amounts({name: requested[name] - own[name] for name in CPU_AND_MEMORY}),
        ample=Amounts(
            {name: max(requested[name], ample[f"requests.{name}"]) for name in CPU_AND_MEMORY}
        ),
    )
    if advice is None:
        return found
    used = (
        Amounts({name: one.running * (usage.of(name) or 0) for name in CPU_AND_MEMORY})
        for one in advice
        for part in one.written.containers
        if part.role != "init container" and (usage := one.usages.get(part.name))
    )
    freed = (
        Amounts({name: one.running * (old - new)})
        for one in advice
        for name in CPU_AND_MEMORY
        for old, new in [one.requested(name)]
    )
    unmeasured = sum(one.running for one in advice if not one.usages)
    if not any(one.usages for one in advice):
        return replace(found, unmeasured=unmeasured)
    saved, later = cpu_and_memory(freed), _ample(following(advice).apply(snapshot), namespace)
    ample = Amounts(
        {n: max(now - min(0, saved[n]), later[f"requests.{n}"]) for n, now in found.ample.items()}
    )
    return replace(
        found, ample=ample, used=cpu_and_memory(used), freed=saved, unmeasured=unmeasured
    )


def together(parts: Sequence[Footprint]) -> Footprint:
    capped = [name for name in CPU_AND_MEMORY if all(name in part.quota for part in parts)]
    used, freed = ([t for p in parts if (t := getattr(p, side))] for side in ("used", "freed"))
    return Footprint(
        quota=Amounts({name: sum(part.quota[name] for part in parts) for name in capped}),
        requested=cpu_and_memory(part.requested for part in parts),
        from_defaults=cpu_and_memory(part.from_defaults for part in parts),
        ample=cpu_and_memory(part.ample for part in parts),
        used=cpu_and_memory(used) if used else None,
        freed=cpu_and_memory(freed) if freed else None,
        unmeasured=sum(part.unmeasured for part in parts),
        every_request=sum_of(part.every_request for part in parts),
    )


def _priced(amounts: Amounts, prices: Prices) -> Decimal:
    costs = (
        price * max(0, amounts.get(name, 0)) / (1000 * 2**30 if in_bytes(name) else 1000)
        for name, price in prices.items()
    )
    return round(sum(costs, Decimal(0)), 2)


def cpu_and_memory(tables: Iterable[Amounts]) -> Amounts:
    total = sum_of(tables)
    return Amounts({name: total.get(name, 0) for name in CPU_AND_MEMORY})


def _ample(snapshot: Snapshot, name: str) -> Amounts:
    ranges = ranges_of(snapshot.limit_ranges.get(name, {}))
    rules = NamespaceRules(ranges=ranges, version=snapshot.version, quotas=(_BOUNDLESS,))
    own = replace(snapshot, autoscalers={name: snapshot.autoscalers.get(name, {})})
    usages = NamespaceEvaluation(AtMaximum().apply(own), name, rules).usages
    return Amounts(dict.fromkeys(_BOUNDLESS.terms.hard, 0) | with_room_to_spare(usages))
