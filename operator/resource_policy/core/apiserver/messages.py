"""Reading the API server's refusal of a pod, of which controllers pass on only the text."""

import re
from collections.abc import Iterable

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.limits import Limit
from resource_policy.api.quantity import Amounts, QuantityError, parse_quantity
from resource_policy.core.apiserver.quota import exceeded
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota

# A webhook's or another admission policy's own words come after its name, and so can't match.
_REFUSAL = re.compile(r'[Pp]ods? "[^"]*" is (?:forbidden|invalid): \[?')
_CLAIM_REFUSAL = re.compile(r'persistentvolumeclaims "[^"]*" is forbidden: (?=exceeded quota: )')
_NOT_THE_SERVERS = re.compile(r"admission webhook|denied (the )?request")
_BOUND = re.compile(r"(minimum|maximum) (\S+) usage per (Container|Pod) is ([^\s,]+?)\.?[\s,]")
_RATIO = re.compile(r"(\S+) max limit to request ratio per (Container|Pod) is ([^\s,]+?)\.?[\s,]")
_ABOVE_LIMIT = re.compile(
    r"spec\.\S+: .*?must be less than or equal to (\S+) limit(?: of ([^\s,\]]+))?"
)
_POD_LEVEL = re.compile(r"spec\.\S+: .*?aggregate container requests")
_POLICY = re.compile(rf"ValidatingAdmissionPolicy '{names.DENY_ADMISSION_POLICY}'")
_QUOTA = re.compile(r"(?:exceeded|failed) quota: ([^\s,:]+)")
_REQUESTED = re.compile(r"requested: (\S+), used")


class Refusal(Struct, frozen=True):
    cause: str
    """Without the pod's generated name, which differs on each attempt."""
    quota: str | None = None
    asked: Amounts | None = None
    """What the pod would have added, if the quota refused it for lack of room."""

    def stands(self, quotas: Iterable[Quota]) -> bool:
        """Whether there is no more room now."""
        return self.asked is None or any(
            quota.name == self.quota and exceeded(quota, self.asked) for quota in quotas
        )


def read_refusal(
    message: str, ranges: Iterable[Range], quotas: Iterable[Quota], denies: bool
) -> Refusal | None:
    """None if something else refused the pod, or if what did has been lifted since.

    A condition stays until its controller retries, and an Event for an hour.
    """
    match = _REFUSAL.search(message) or _CLAIM_REFUSAL.search(message)
    if not match or _NOT_THE_SERVERS.search(message[: match.start()]):
        return None
    cause = message[match.end() :].removesuffix("]")
    try:
        if _POLICY.match(cause):
            return Refusal(cause) if denies else None
        if found := _QUOTA.match(cause):
            named = (quota for quota in quotas if quota.name == found[1])
            return next((Refusal(cause, q.name, _asked(q, cause)) for q in named), None)
        limits = [item for limit_range in ranges for item in limit_range.limits]
        return Refusal(cause) if any(_refuses(item, cause) for item in limits) else None
    except QuantityError:
        return None


def _refuses(item: Limit, cause: str) -> bool:
    if found := _BOUND.match(cause):
        word, name, kind, value = found.groups()
        bounds, sign = (item.min, -1) if word == "minimum" else (item.max, 1)
    elif found := _RATIO.match(cause):
        (name, kind, value), bounds, sign = found.groups(), item.ratio, 1
    elif found := _ABOVE_LIMIT.match(cause):
        (name, value), kind, bounds, sign = found.groups(), "Container", item.default, 1
    else:
        return bool(_POD_LEVEL.match(cause) and item.default_request)
    if item.type != kind or name not in bounds:
        return False
    return value is None or (bounds[name] - parse_quantity(value)) * sign <= 0


def _asked(quota: Quota, cause: str) -> Amounts | None:
    if not (found := _REQUESTED.search(cause)):
        return None
    pairs = (pair.partition("=") for pair in found[1].split(","))
    return Amounts({key: parse_quantity(n) for key, _, n in pairs if key in quota.terms.hard})
