"""The fewest policies that give each namespace the LimitRanges and quotas that it has today."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from msgspec import Struct
from pydantic import ValidationError

from resource_policy.api import names
from resource_policy.api.limits import LimitRangeItem, Limits
from resource_policy.api.model import field_errors
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaSpec, QuotaTerms, format_hard
from resource_policy.api.selector import MAX_VALUES
from resource_policy.api.team_quota import MAX_OVERRIDE_VALUES, MAX_OVERRIDES
from resource_policy.core.changes.change import LIMIT_RANGE, QUOTA, Object
from resource_policy.core.model.records import LimitRange, ResourceQuota
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.merging import TYPES, Reach, merged_caps, merged_limits, reach_of
from resource_policy.core.policy.selecting import is_protected, select

_COUNTING = {
    "count/limitranges": LIMIT_RANGE,
    "count/resourcequotas": QUOTA,
    "resourcequotas": QUOTA,
}


class Taken(Struct):
    """What is made of one namespace's objects."""

    limits: Limits = ()
    quota: QuotaTerms | None = None
    replaced: list[Object] = []
    left: list[tuple[Object, str]] = []
    """With the reason why it has to stay."""

    def leave(self, kind: str, found: Iterable[str], why: str) -> None:
        self.left += (((kind, name), why) for name in sorted(found))


def take_over(snapshot: Snapshot, namespace: str) -> Taken:
    home, taken = snapshot.namespaces[namespace], Taken()
    selection = select(snapshot.policies.values(), home, snapshot.now)
    every_range, every_quota = (
        snapshot.limit_ranges.get(namespace, {}),
        snapshot.quotas.get(namespace, {}),
    )
    ranges = {name: found for name, found in every_range.items() if not found.policy}
    quotas = {name: found for name, found in every_quota.items() if not found.policy}
    protected = is_protected(home)
    for kind, found, existing, winner in (
        (LIMIT_RANGE, ranges, every_range, selection.winner),
        (QUOTA, quotas, every_quota, selection.quota_winner),
    ):
        owner = winner or next((f.policy for f in existing.values() if f.policy), None)
        why = (
            "no policy can select this namespace"
            if protected
            else f'policy "{owner.name}" supplies one here; merge it into that policy by hand'
            if owner
            else _no_room(kind, len(existing), every_quota.values())
        )
        if why:
            taken.leave(kind, found, why)
            found.clear()
    _take_ranges(ranges, taken)
    _take_quotas(quotas, taken)
    return taken


def _no_room(kind: str, existing: int, quotas: Iterable[ResourceQuota]) -> str:
    for quota in (found.quota for found in quotas):
        for key, amount in quota.terms.hard.items():
            if _COUNTING.get(key) == kind and amount <= existing * 1000:
                return f'{key} in quota "{quota.name}" leaves no room for its successor; raise that'
    return ""


def _take_ranges(ranges: Mapping[str, LimitRange], taken: Taken) -> None:
    limits = merged_limits(found.range for found in ranges.values())
    if limits is None:
        why = "the defaults here differ, so pods get them at random; keep one set, and import again"
    elif other := [limit.type for limit in limits if limit.type not in TYPES]:
        why = f"a policy has no limits of type {other[0]}"
    else:
        why = next(filter(None, (_fault(LimitRangeItem, i.manifest()) for i in limits)), "")
    if why:
        taken.leave(LIMIT_RANGE, ranges, why)
    elif limits:
        taken.limits = limits
        taken.replaced += ((LIMIT_RANGE, name) for name in sorted(ranges))


def _take_quotas(quotas: Mapping[str, ResourceQuota], taken: Taken) -> None:
    """A namespace gets one, so it is those with the fewest scopes, or the one that has our name."""
    terms = {n: f.quota.terms for n, f in sorted(quotas.items()) if f.quota.terms.hard}
    if terms.pop(names.GKE_QUOTA, None):
        taken.leave(QUOTA, [names.GKE_QUOTA], "the provider keeps it, and changes its amounts")
    if not terms:
        return
    first = terms[min(terms, key=lambda name: (name != names.QUOTA, len(terms[name].conditions)))]
    alike = [name for name in terms if reach_of(terms[name]) == reach_of(first)]
    why = "a policy gives a namespace one quota, and this one has other scopes"
    taken.leave(QUOTA, terms.keys() - alike, why)
    (hard,) = merged_caps(terms[name] for name in alike).values()
    merged = QuotaTerms(hard, first.scopes, first.selector)
    if fault := _fault(QuotaSpec, merged.manifest()):
        taken.leave(QUOTA, alike, fault)
    else:
        taken.quota = merged
        empty = [names.QUOTA] if names.QUOTA in quotas and names.QUOTA not in terms else []
        taken.replaced += ((QUOTA, name) for name in (*alike, *empty))


def _fault(model: type[LimitRangeItem | QuotaSpec], manifest: dict[str, Any]) -> str:
    try:
        model.model_validate(manifest)
    except ValidationError as error:
        return f"a policy would be refused for it ({field_errors(error, ())[0]})"
    return ""


def policies_for(
    taken: Mapping[str, Taken], stem: str, used: Collection[str]
) -> list[dict[str, Any]]:
    """One for each set of limits. Quotas join those where that spares a policy of their own."""
    by_limits: dict[Limits, list[str]] = {}
    by_reach: dict[Reach, dict[str, QuotaTerms]] = {}
    for name, found in sorted(taken.items()):
        if found.limits:
            by_limits.setdefault(found.limits, []).append(name)
        if found.quota:
            by_reach.setdefault(reach_of(found.quota), {})[name] = found.quota
    joined: dict[Limits, dict[str, QuotaTerms]] = {}
    alone = []
    for quotas in sorted(
        by_reach.values(), key=lambda found: len({taken[n].limits for n in found})
    ):
        beside = {taken[name].limits for name in quotas}
        if all(beside) and beside.isdisjoint(joined):
            joined |= dict.fromkeys(beside, quotas)
        else:
            alone.append(quotas)
    parts = [
        *((homes, limits, joined.get(limits, {})) for limits, homes in by_limits.items()),
        *((list(quotas), (), quotas) for quotas in alone),
    ]
    parts.sort(key=lambda part: -len(part[0]))
    free = (n for n in (stem + (f"-{i}" if i > 1 else "") for i in count(1)) if n not in used)
    head = {"apiVersion": names.API_VERSION, "kind": names.KIND}
    return [
        head | {"metadata": {"name": next(free)}, "spec": spec}
        for part in parts
        for spec in _specs(*part)
    ]


def _specs(
    homes: list[str], limits: Limits, quotas: Mapping[str, QuotaTerms]
) -> Iterator[dict[str, Any]]:
    """Halved until each is within a policy's limits."""
    quota = _table(homes, quotas)
    overrides = quota.get("overrides", ())
    values = sum(len(override["hard"]) for override in overrides)
    if len(homes) > MAX_VALUES or len(overrides) > MAX_OVERRIDES or values > MAX_OVERRIDE_VALUES:
        for half in (homes[: len(homes) // 2], homes[len(homes) // 2 :]):
            yield from _specs(half, limits, quotas)
        return
    term = {"key": names.NAMESPACE_NAME_LABEL, "operator": "In", "values": homes}
    spec = {"limits": [limit.manifest() for limit in limits], "quota": quota}
    yield {"namespaceSelector": {"matchExpressions": [term]}} | {k: v for k, v in spec.items() if v}


def _table(homes: list[str], quotas: Mapping[str, QuotaTerms]) -> dict[str, Any]:
    """`hard` has the commonest amount of each key that all have, and overrides have the rest."""
    if not (sample := next((quotas[name] for name in homes if name in quotas), None)):
        return {}
    hards = {name: quotas[name].hard if name in quotas else NOTHING for name in homes}
    base = {
        key: Counter(hard[key] for hard in hards.values()).most_common(1)[0][0]
        for key in sample.hard
        if all(key in hard for hard in hards.values())
    }
    rows: dict[Amounts, list[str]] = {}
    for name, hard in hards.items():
        if own := Amounts({key: n for key, n in hard.items() if base.get(key) != n}):
            rows.setdefault(own, []).append(name)
    overrides = [{"names": found, "hard": format_hard(hard)} for hard, found in rows.items()]
    table = sample.manifest() | {"hard": format_hard(base), "overrides": overrides}
    return {key: value for key, value in table.items() if value}
