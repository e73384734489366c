"""The least change to one resource of one container that meets every need at once."""

import contextlib
from functools import lru_cache
from itertools import combinations, product
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import QuantityError, parse_quantity
from resource_policy.api.resource_names import HUGEPAGES, can_overcommit, is_extended
from resource_policy.core.model.needs import Need, request_for

Pair = tuple[int | None, int | None]
"""A request and a limit. None is unset."""
_SAMPLE = {"cpu": 100}
_SAMPLE_BYTES = 64 * 2**20 * 1000


class Solution(Struct, frozen=True):
    own: Pair
    """What the manifest should say."""
    chosen: bool = False
    """Whether its amounts are only an example, as nothing says how much the container needs."""
    lowers: bool = False
    clash: tuple[str, ...] = ()
    """If nothing meets them all, the fewest that exclude each other."""


class Problem(Struct, frozen=True):
    resource: str
    own: Pair
    defaults: tuple[Pair, ...]
    """Each pair of defaults that the server may use."""
    needs: tuple[Need, ...]
    defaults_source: str = ""
    of_pod: bool = False
    """A pod's own missing request doesn't simply copy its limit, so it is always written out."""

    def stored(self, own: Pair) -> list[Pair]:
        request, limit = own
        request = limit if request is None and not self.of_pod else request
        return [
            (asked if request is None else request, allowed if limit is None else limit)
            for asked, allowed in self.defaults
        ]

    def met_by(self, own: Pair) -> bool:
        return all(self.holds(*pair) for pair in self.stored(own))

    def holds(self, request: int | None, limit: int | None) -> bool:
        if request is not None and limit is not None and request > limit:
            return False
        if request is not None and request != limit and not can_overcommit(self.resource):
            return False
        return all(need.holds(request, limit) for need in self.needs)

    @property
    def span(self) -> Pair:
        """The lowest and the highest amount that every need allows."""
        highs = (need.high for need in self.needs if need.high is not None)
        return max((n.low for n in self.needs if n.low), default=None), min(highs, default=None)


@lru_cache(maxsize=2048)
def solve(problem: Problem) -> Solution:
    if problem.met_by(problem.own):
        return Solution(problem.own)
    return _search(problem) or Solution(problem.own, clash=_clash(problem))


def _search(problem: Problem) -> Solution | None:
    before = problem.stored(problem.own)[0]
    given = {
        amount for pair in problem.stored(problem.own) for amount in pair if amount and amount > 0
    }
    amounts = _amounts(problem, given)
    request, limit = problem.own
    requests: set[int | None] = {request, *amounts, request if problem.of_pod else request or None}
    limits: set[int | None] = {limit, *amounts, limit or None}
    if any(need.no_limit for need in problem.needs):
        limits.add(None)
    if problem.span[1] == 0:
        requests, limits = {request, None}, {limit, None}
    options = [(r, top) for r in requests for top in limits if problem.met_by((r, top))]
    if not options:
        return None
    cost, best = min((_cost(problem, before, option), option) for option in options)
    # A default request says nothing of the most that a container needs.
    uncapped = not any(problem.own) and not all(top for _, top in problem.stored(problem.own))
    chosen = any(best) and (not given or (uncapped and bool(best[1])))
    if (
        chosen
        and best[0] is None
        and any(n.request or "request" in n.stated for n in problem.needs)
    ):
        best = best[1], best[1]  # Or it would get a request that nobody chose.
    return Solution(best, chosen=chosen, lowers=bool(cost[0]))


def _amounts(problem: Problem, given: set[int]) -> set[int]:
    """Values that follow from the container's own and the bounds. No other can be a best one."""
    name = problem.resource
    step = _step(name)
    bounds = [bound for bound in problem.span if bound]
    sample = _SAMPLE.get(name, _SAMPLE_BYTES if step == 1 else step)
    amounts = {*bounds, *(given or ([] if problem.span[0] else [sample]))}
    amounts |= {need.lowest_limit for need in problem.needs if need.lowest_limit}
    # Whatever meets the smallest ratio meets the others.
    if ratio := min((need.ratio for need in problem.needs if need.ratio), default=None):
        amounts |= {request_for(name, amount, ratio) for amount in amounts}
    rounded = {-(-amount // step) * step for amount in amounts}
    return rounded | {bound // step * step for bound in bounds} - {0}


def _step(resource: str) -> int:
    """Devices and huge pages come whole."""
    if resource.startswith(HUGEPAGES):
        with contextlib.suppress(QuantityError):
            return max(1, parse_quantity(resource.removeprefix(HUGEPAGES)))
    return 1000 if is_extended(resource) else 1


def _cost(problem: Problem, before: Pair, option: Pair) -> tuple[Any, ...]:
    """Lowering is the last resort. Then the smallest move counts, and then the fewest edits."""
    after = problem.stored(option)[0]
    (old_request, old_limit), (request, limit) = before, after
    lowered = max(0, (old_request or 0) - (request or 0))
    lowered += max(0, (old_limit or 0) - limit) if limit else 0
    moved = abs((request or 0) - (old_request or 0)) + abs((limit or 0) - (old_limit or 0))
    edits = sum(new != old for new, old in zip(option, problem.own, strict=True))
    # Setting a value answers its absence, where removing it would leave that to a default.
    pairs = zip(option, problem.own, strict=True) if any(problem.own) else ()
    removals = sum(new is None and old is not None for new, old in pairs)
    return lowered, moved, edits, removals, [-1 if amount is None else amount for amount in option]


def _clash(problem: Problem) -> tuple[str, ...]:
    bare, needs = replace(problem, defaults=((None, None),)), dict.fromkeys(problem.needs)
    for base, size in product((bare, problem), (1, 2)):
        for chosen in combinations(needs, size):
            fewer = replace(base, needs=chosen)
            if not fewer.met_by(fewer.own) and not _search(fewer):
                defaults = [problem.defaults_source] if base is not bare else []
                return (*dict.fromkeys(need.source for need in chosen), *defaults)
    return tuple(dict.fromkeys(need.source for need in needs))
