"""Reading the API server's refusal of a pod, of which controllers pass on only the text."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.limits import Limit
from resource_policy.api.quantity import Amounts, QuantityError, parse_quantity
from resource_policy.core.apiserver.quota import exceeded
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota

# A webhook's or another admission policy's own words come after its name, and so can't match.
_BY_QUOTA = r"(?:exceeded|failed|status unknown for) quota: "
_REFUSAL = re.compile(
    r'(?:[Pp]ods?|persistentvolumeclaims) "[^"]*" is (?:forbidden|invalid): \[?'
    rf'|\w "[^"]*" is forbidden: (?={_BY_QUOTA})'
    r"|(?:^|: )(?=insufficient quota to )"
)
_NOT_THE_SERVERS = re.compile(r"admission webhook|denied (the )?request")
_BY_GATE = f'admission webhook "{names.GATE_WEBHOOK}" denied the request: '
_PER = r"per (Container|Pod|PersistentVolumeClaim) is ([^\s,]+?)\.?[\s,]"
_BOUND = re.compile(rf"(minimum|maximum) (\S+) usage {_PER}")
_RATIO = re.compile(rf"(\S+) max limit to request ratio {_PER}")
_ABOVE_LIMIT = re.compile(
    r"spec\.\S+: .*?must be less than or equal to (\S+) limit(?: of ([^\s,\]]+))?"
)
_POD_LEVEL = re.compile(r"spec\.\S+: .*?aggregate container requests")
_POLICY = re.compile(rf"ValidatingAdmissionPolicy '{names.DENY_ADMISSION_POLICY}'")
_QUOTA = re.compile(r"(?:exceeded|failed|status unknown for) quota: ([^\s,:]+)")
_NO_QUOTA = re.compile(r"insufficient quota to ")
_READABLE = (_BOUND, _RATIO, _ABOVE_LIMIT, _POD_LEVEL, _POLICY, _QUOTA, _NO_QUOTA)
_REQUESTED = re.compile(r"requested: (\S+), used")
_LIMITED = re.compile(r"limited: ([^\s;]+)")
_UNCOUNTED = re.compile(r"status unknown for quota: \S+, resources: (\S+)")
_STATEFUL_POD = re.compile(r"(?:[Cc]reate|for) Pod (\S+) in StatefulSet")
_MISSING = {
    "ServiceAccount": re.compile(r'serviceaccount "([^"]+)" not found'),
    "PriorityClass": re.compile(r"no PriorityClass with name (\S+) was found"),
    "RuntimeClass": re.compile(r'RuntimeClass "([^"]+)" not found'),
}
_DUE = re.compile(r'jobs\.batch "[^"]*-([0-9]{1,12})"')


class Refusal(Struct, frozen=True):
    cause: str
    """Without the pod's generated name, which differs on each attempt."""
    quota: str | None = None
    asked: Amounts | None = None
    """What the pod would have added, if the quota refused it for lack of room."""
    uncounted: tuple[str, ...] = ()
    """The keys that the quota had yet to count, if it refused for that."""
    lacks_quota: bool = False
    """Whether the server admits such a pod only under a quota, and found none."""
    denied: bool = False
    """Whether a policy's Deny refused it."""
    unlisted: bool = False
    """Whether the quota that refused it is no ResourceQuota of the namespace."""

    @property
    def for_a_value(self) -> bool:
        """Whether a quota refused it for a value that a container lacks."""
        return bool(self.quota or self.unlisted) and "must specify" in self.cause

    @property
    def by_quota(self) -> bool:
        return bool(self.quota) or self.lacks_quota or self.unlisted

    def stands(self, quotas: Iterable[Quota]) -> bool:
        """Whether there is no more room now."""
        named = (quota for quota in quotas if quota.name == self.quota)
        if self.uncounted:
            return any(key not in quota.used for quota in named for key in self.uncounted)
        return self.asked is None or any(exceeded(quota, self.asked) for quota in named)


def read_refusal(
    message: str,
    ranges: Iterable[Range],
    quotas: Iterable[Quota],
    denies: bool,
    deleted: Iterable[str] = (),
) -> Refusal | None:
    """None if something else refused the pod, or if what did has been lifted since.

    A condition stays until its controller retries, and an Event for an hour.
    """
    cause = _cause(message)
    try:
        if _POLICY.match(cause):
            return Refusal(cause, denied=True) if denies else None
        if _NO_QUOTA.match(cause):
            covered = any(_covers(quota, cause) for quota in quotas)
            return None if covered else Refusal(cause, lacks_quota=True)
        if found := _QUOTA.match(cause):
            named = _refusers(quotas, found[1], cause)
            keys = tuple(listed[1].split(",")) if (listed := _UNCOUNTED.match(cause)) else ()
            # A ClusterResourceQuota refuses in the same words, and only a new pod shows its end.
            other = (
                None
                if found[1] in (names.QUOTA, names.STAND_IN, *deleted)
                else Refusal(cause, unlisted=True)
            )
            return next((Refusal(cause, q.name, _asked(q, cause), keys) for q in named), other)
        limits = [item for limit_range in ranges for item in limit_range.limits]
        return Refusal(cause) if any(_refuses(item, cause) for item in limits) else None
    except QuantityError:
        return None


def is_foreign(message: str) -> bool:
    """Whether it is about no resource rule, so that nothing here can tell when it is lifted."""
    cause = _cause(message)
    return not any(pattern.match(cause) for pattern in _READABLE)


def refused_pod(message: str) -> str | None:
    """The name of the pod, which only a StatefulSet knows in advance."""
    return found[1] if (found := _STATEFUL_POD.search(message)) else None


def lacks_right(message: str) -> bool:
    """Whether it is about who asked, and not about the pod."""
    return message.startswith("pods is forbidden: User ")


def missing_object(message: str) -> tuple[str, str] | None:
    """The kind and the name of what the pod refers to, if it was refused for the lack of that."""
    found = ((kind, pattern.search(message)) for kind, pattern in _MISSING.items())
    return next(((kind, match[1]) for kind, match in found if match), None)


def refused_run(message: str) -> int | None:
    """When the Job was due that a CronJob could not create. Its name ends in that minute."""
    return int(found[1]) * 60 if (found := _DUE.search(message)) else None


def _cause(message: str) -> str:
    before, by_gate, cause = message.partition(_BY_GATE)
    if by_gate and not _NOT_THE_SERVERS.search(before):
        return cause
    match = _REFUSAL.search(message)
    if not match or _NOT_THE_SERVERS.search(message[: match.start()]):
        return ""
    cause = message[match.end() :]
    return cause.removesuffix("]") if match[0].endswith("[") else cause


def _refusers(quotas: Iterable[Quota], name: str, cause: str) -> Iterator[Quota]:
    """A namespace's `max` is enforced by our quota, so only the amount tells the two apart."""
    by_name = {quota.name: quota for quota in quotas}
    most = by_name.get(names.MEMBER_MAX) if name == names.QUOTA else None
    if most and not _listed(_LIMITED, cause).items().isdisjoint(most.terms.hard.items()):
        yield most
    if name in by_name:
        yield by_name[name]


def _covers(quota: Quota, cause: str) -> bool:
    """Whether it has the scope or the key that the server missed."""
    words = set(re.findall(r"[\w./-]+", cause))
    return not words.isdisjoint(quota.terms.hard) or any(
        term.scope_name in words
        and (term.operator == "Exists" or (term.operator == "In" and words & {*term.values}))
        for term in quota.terms.conditions
    )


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
    if not (asked := _listed(_REQUESTED, cause)):
        return None
    return Amounts({key: n for key, n in asked.items() if key in quota.terms.hard})


def _listed(pattern: re.Pattern[str], cause: str) -> dict[str, int]:
    pairs = found[1].split(",") if (found := pattern.search(cause)) else ()
    return {key: parse_quantity(n) for key, _, n in (pair.partition("=") for pair in pairs)}
