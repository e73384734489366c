"""Defaults that one policy supplies, and that another policy's `Warn` or `Deny` objects to."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct

from resource_policy.api.limits import Limits
from resource_policy.core.apiserver.admission import admit
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.resources import BARE_POD, CPU_AND_MEMORY, PodResources
from resource_policy.core.policy.demand import Demand
from resource_policy.core.policy.selecting import Selection


class CrossPolicyBreach(Struct, frozen=True, cache_hash=True):
    supplier: str
    """The policy whose defaults they are."""
    breach: Finding
    """Of a pod that sets nothing and has no labels."""


def crossings(selection: Selection) -> tuple[CrossPolicyBreach, ...]:
    if len(selection.policies) < 2 or not (winner := selection.winner):
        return ()
    others = tuple(d for d in selection.demands if d.policy != winner.name and d.action != "Audit")
    if not others:
        return ()
    return _crossings(winner.name, winner.limits, Selection((), others).binding(b"{}").demands)


@lru_cache(maxsize=256)
def _crossings(
    supplier: str, limits: Limits, demands: Iterable[Demand]
) -> tuple[CrossPolicyBreach, ...]:
    (bare,) = admit(BARE_POD, (Range("", limits),))
    return tuple(
        CrossPolicyBreach(supplier, f) for d in demands for f in broken_by_defaults(d, bare.stored)
    )


def broken_by_defaults(demand: Demand, bare: PodResources) -> Iterator[Finding]:
    """Without a default, a demand simply makes users set the value."""
    (container,) = bare.containers
    for found in demand.judge(bare):
        given = container.limits if found.side == "limit" else container.requests
        if (
            (container.requests.keys() & CPU_AND_MEMORY)
            if found.minimum
            else found.key.resource in given
        ):
            yield found
