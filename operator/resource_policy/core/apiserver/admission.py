"""What the API server does with a new pod: the resources that it stores, or why it refuses."""

from itertools import islice, permutations

from msgspec import Struct

from resource_policy.core.apiserver.bounds import check_pod
from resource_policy.core.apiserver.defaulting import (
    with_api_defaults,
    with_late_pod_level_defaults,
    with_pod_level_defaults,
    with_range_defaults,
)
from resource_policy.core.apiserver.validation import validate
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding, of_first_containers
from resource_policy.core.model.limits import Range
from resource_policy.core.model.resources import PodResources, weight_of

_MAX_ORDERS = 120


class Outcome(Struct, frozen=True):
    judged: PodResources
    """The pod as it is validated, classed and shown to admission policies."""
    stored: PodResources
    """Storing runs the API's defaults again, which can add pod-level values."""
    refusals: tuple[Finding, ...]


@remembered(1024, weight_of)
def admit(resources: PodResources, ranges: tuple[Range, ...]) -> tuple[Outcome, ...]:
    """Every outcome that the server can give.

    There are several when ranges set different defaults, as the server takes them in no
    fixed order.
    """
    copied = with_api_defaults(resources)
    outcomes: dict[PodResources, Outcome] = {}
    for order in _orders(ranges):
        judged, sources = with_range_defaults(copied, order)
        if judged.late_pod_defaults:
            judged = with_late_pod_level_defaults(judged)
        if judged not in outcomes:
            refusals = (
                *of_first_containers(validate(judged, sources)),
                *of_first_containers(check_pod(judged, ranges, sources)),
            )
            outcomes[judged] = Outcome(judged, with_pod_level_defaults(judged), refusals)
    return tuple(outcomes.values())


def _orders(ranges: tuple[Range, ...]) -> list[tuple[Range, ...]]:
    """All orders of up to five ranges. Beyond that, still one with each range first."""
    if len(ranges) < 2:
        return [ranges]
    rotations = [ranges[index:] + ranges[:index] for index in range(1, len(ranges))]
    return [*islice(permutations(ranges), _MAX_ORDERS), *rotations]
