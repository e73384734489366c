"""The quick proof for the usual case: few pods move, and each has many nodes that take it today."""

from collections.abc import Collection, Iterable

from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.occupants import Occupant
from resource_policy.core.scheduler.trial import Closure, Trial


def has_ample_room(layout: Layout, closure: Closure, pods: Collection[Occupant]) -> bool:
    """Each pod that comes, a pending one too, can close only the node that it gets."""
    needed = len(pods) + layout.most_competitors + (closure.gone | closure.barred).bit_count()
    if needed > len(layout.nodes):
        return False
    for pod in pods:
        if (margin := layout.margins.get(pod)) is None:
            margin = layout.margins[pod] = _margin(Trial(layout), pod)
        if margin < needed:
            return False
    return True


def _margin(today: Trial, pod: Occupant) -> int:
    """How many nodes would have to be closed before it could be stranded."""
    layout, index = today.layout, today.layout.index
    if pod.companions or layout.closes_domains(pod):
        return 0
    nodes, domains = layout.allowed(pod) & today.with_room(pod.requests), list[Iterable[int]]()
    for found in today.exclusions(pod):
        nodes &= found.nodes
    for term, counted in pod.spread:
        skew = today.skew(pod, term, counted)
        nodes &= skew.nodes
        if index.is_unique(term.key):
            nodes &= today.below(term, skew, 0)
        elif domains or term.min_domains > skew.domains:
            return 0
        else:  # The emptiest domain always passes, so each must keep a node.
            domains.append([one for one in index.values(term.key).values() if one & skew.nodes])
    return min(
        ((nodes & one).bit_count() for one in (domains[0] if domains else [nodes])), default=0
    )
