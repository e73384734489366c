"""What something asks of one resource of one container, in the form that advice is built from."""

from collections.abc import Iterator

from msgspec import Struct

from resource_policy.api.exemption import QosAction


class Need(Struct, frozen=True):
    """Values are as stored, after defaults. None is unset."""

    source: str
    """Who asks, in words."""
    request: bool = False
    """Whether the request must be above zero."""
    limit: bool = False
    either: bool = False
    """Whether one of the two must be."""
    stated: tuple[str, ...] = ()
    """The sides that must be present, if only as zero."""
    no_limit: bool = False
    equal: bool = False
    low: int | None = None
    high: int | None = None
    ratio: int | None = None
    """In thousandths."""
    zero_is_unset: bool = True
    """False for a LimitRange, which holds a zero to its bounds and compares ratios in floats."""
    lowest_limit: int = 0

    def holds(self, request: int | None, limit: int | None) -> bool:
        if (
            (self.request and not request)
            or (self.limit and not limit)
            or (self.no_limit and limit)
            or (self.either and not (request or limit))
        ):
            return False
        if (self.equal and request != limit) or (limit is not None and limit < self.lowest_limit):
            return False
        for side, value in (("request", request), ("limit", limit)):
            if value is None and side in self.stated:
                return False
            if value is None or (value == 0 and self.zero_is_unset):
                continue
            if value < (self.low or 0) or (self.high is not None and value > self.high):
                return False
        if not (self.ratio and request and limit):
            return True
        if self.zero_is_unset:
            return limit * 1000 <= request * self.ratio
        return float(limit) / float(request) * 1000 <= self.ratio


Needs = Iterator[tuple[str, Need]]
"""Each with its resource."""


def request_for(resource: str, limit: int, ratio: int) -> int:
    """The lowest round request that keeps a limit within a ratio, in floats too."""
    enough, mebibyte = -(-limit * 1000 // ratio), 2**20 * 1000
    if resource != "cpu" and limit > mebibyte:
        enough = min(limit, -(-enough // mebibyte) * mebibyte)
    return enough + (float(limit) / float(enough) * 1000 > ratio)


class Terms(Struct, frozen=True, cache_hash=True, kw_only=True):
    """A rule by value, which is the same in every namespace."""

    policy: str
    name: str
    action: QosAction
    excepted: frozenset[str]
    needs: tuple[tuple[str, Need], ...]
