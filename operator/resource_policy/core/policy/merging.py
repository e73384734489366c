"""Several LimitRanges, or several quotas, as one that admits and defaults the same."""

from collections.abc import Callable, Iterable

from resource_policy.api.limits import Limit, Limits
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.model.limits import Range

TYPES = ("Container", "Pod", "PersistentVolumeClaim")
Reach = frozenset[tuple[str, str, frozenset[str]]]
"""What a quota counts: its scopes, however they are written."""


def merged_limits(ranges: Iterable[Range]) -> Limits | None:
    """None if their defaults differ, as the server then picks one at random."""
    items = [item for found in ranges for item in found.limits if any(item.fields().values())]
    merged = []
    for kind in sorted({item.type for item in items}, key=lambda t: (*TYPES, t).index(t)):
        own = [item for item in items if item.type == kind]
        defaults = [
            [getattr(item, field) for item in own if kind == "Container"]
            for field in ("default", "default_request")
        ]
        if any(_each(min, tables) != _each(max, tables) for tables in defaults):
            return None
        default, request = (_each(min, tables) for tables in defaults)
        low, high = _each(max, (i.min for i in own)), _each(min, (i.max for i in own))
        merged.append(Limit(kind, low, high, default, request, _each(min, (i.ratio for i in own))))
    return tuple(merged)


def reach_of(terms: QuotaTerms) -> Reach:
    return frozenset((t.scope_name, t.operator, frozenset(t.values)) for t in terms.conditions)


def merged_caps(quotas: Iterable[QuotaTerms]) -> dict[Reach, Amounts]:
    caps: dict[Reach, Amounts] = {}
    for terms in (terms for terms in quotas if terms.hard):
        reach = reach_of(terms)
        caps[reach] = _each(min, (caps.get(reach, NOTHING), terms.hard))
    return caps


def _each(pick: Callable[[int, int], int], tables: Iterable[Amounts]) -> Amounts:
    found = Amounts()
    for table in tables:
        for name, amount in table.items():
            found[name] = pick(amount, found.get(name, amount))
    return found
