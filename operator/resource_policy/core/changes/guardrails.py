"""The caps, bounds and Deny rules that hold a namespace today, and won't after a change."""

from collections.abc import Hashable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.policy import QOS_CLASSES
from resource_policy.api.quantity import format_quantity
from resource_policy.api.quota import format_quota
from resource_policy.api.resource_names import HUGEPAGES
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.needs import Need
from resource_policy.core.model.quotas import Quota
from resource_policy.core.policy.demand import Demand
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.rules import ContainerRule

_SHORT_FORMS = ("cpu", "memory", "ephemeral-storage", HUGEPAGES)
_MAX = "its max in the shared budget"
_Condition = tuple[str, str, frozenset[str]]
"""A key, an operator and values, as in a selector."""


class _Rail(Struct, frozen=True, kw_only=True):
    what: Hashable
    """The same for two that hold the same thing in the same direction."""
    source: str
    words: str
    room: int = 0
    """More is looser."""
    conditions: tuple[_Condition, ...] = ()
    """Each narrows the pods that it is for."""
    policy: str | None = None
    quota: str | None = None
    limit_range: str | None = None
    resource: str | None = None

    def takes_over(self, old: "_Rail") -> bool:
        """A plan shows the new value of a quota or a LimitRange as such, but not a rule's."""
        edited = (self.quota, self.limit_range) == (old.quota, old.limit_range) and not old.policy
        return (edited or self.room <= old.room) and self.reaches(old)

    def reaches(self, old: "_Rail") -> bool:
        """Whether it is for every pod that the other is for."""
        return all(any(_implies(was, now) for was in old.conditions) for now in self.conditions)


def _implies(old: _Condition, new: _Condition) -> bool:
    by_operators = {
        ("In", "In"): old[2] <= new[2],
        ("In", "NotIn"): old[2].isdisjoint(new[2]),
        ("In", "Exists"): True,
        ("NotIn", "NotIn"): old[2] >= new[2],
        ("DoesNotExist", "NotIn"): True,
    }
    return old[0] == new[0] and by_operators.get((old[1], new[1]), old == new)


def removed_guardrails(
    namespace: str, today: NamespaceRules, planned: NamespaceRules
) -> tuple[Finding, ...]:
    staying: dict[Hashable, list[_Rail]] = {}
    for rail in _rails(planned):
        staying.setdefault(rail.what, []).append(rail)
    gone = {
        (old.source, old.words): old
        for old in _rails(today)
        if not any(new.takes_over(old) for new in staying.get(old.what, ()))
    }
    return tuple(
        Finding.of(
            Check.GUARDRAIL_REMOVED,
            f'namespace "{namespace}" loses a guardrail',
            f"{old.source} {old.words} today; {_what_stays(old, staying.get(old.what, []))}",
            policy=old.policy,
            quota=old.quota,
            resource=old.resource,
        )
        for old in gone.values()
    )


def _what_stays(old: _Rail, others: list[_Rail]) -> str:
    if not others:
        return "afterwards nothing does"
    new = min(others, key=lambda rail: (not rail.reaches(old), rail.room))
    narrower = " and ".join(
        f"{key} {operator} {','.join(sorted(values))}".strip()
        for key, operator, values in sorted(set(new.conditions) - set(old.conditions), key=str)
    )
    where = "" if new.reaches(old) else f", and only where {narrower}"
    if (new.source, new.words) == (old.source, old.words):
        return f"afterwards it does so only where {narrower}"
    return f"afterwards only {new.source} {new.words}{where}"


def _rails(rules: NamespaceRules) -> Iterator[_Rail]:
    for quota in rules.quotas:
        yield from _caps(quota)
    for found in rules.ranges:
        yield from _bounds(found)
    for demand in filter(_denies, rules.selection.demands):
        yield from _classes(demand) if isinstance(demand, QosRule) else _terms(demand)


def _classes(minimum: QosRule) -> Iterator[_Rail]:
    source, policy, pods = f'policy "{minimum.policy}"', minimum.policy, _pods(minimum)
    for below in QOS_CLASSES[: QOS_CLASSES.index(minimum.minimum)]:
        words = f"refuses {below} pods"
        yield _Rail(what=below, source=source, words=words, conditions=pods, policy=policy)


def _terms(rule: ContainerRule) -> Iterator[_Rail]:
    excepted = [("container", "NotIn", frozenset([name])) for name in rule.terms.excepted]
    for name, need in rule.terms.needs:
        for kind, words, room in _refusals(name, need):
            yield _Rail(
                what=(kind, name),
                source=need.source,
                words=f"refuses {words}",
                room=room,
                conditions=(*_pods(rule), *excepted),
                policy=rule.policy,
                resource=name,
            )


def _caps(quota: Quota) -> Iterator[_Rail]:
    name = names.QUOTA if quota.name == names.STAND_IN else quota.name
    for key, amount in sorted(quota.terms.hard.items()):
        rail = _Rail(
            what=("quota", ("requests." if key.startswith(_SHORT_FORMS) else "") + key),
            source=_MAX if name == names.MEMBER_MAX else f'ResourceQuota "{name}"',
            words=f"caps {key} at {format_quota(key, amount)}",
            room=amount,
            conditions=tuple(
                (t.scope_name, t.operator, frozenset(t.values)) for t in quota.terms.conditions
            ),
            quota=name,
            resource=key,
        )
        yield rail
        if key == "count/pods":  # It counts finished pods as well.
            yield replace(rail, what=("quota", "pods"))


def _bounds(found: Range) -> Iterator[_Rail]:
    for item in found.limits:
        for field, sign in (("min", -1), ("max", 1), ("maxLimitRequestRatio", 1)):
            for name, amount in sorted(item.fields()[field].items()):
                value = f"{amount / 1000:g}" if "Ratio" in field else format_quantity(name, amount)
                yield _Rail(
                    what=(item.type, field, name),
                    source=f'LimitRange "{found.name}"',
                    words=f"sets a {item.type} {field} of {value} for {name}",
                    room=sign * amount,
                    limit_range=found.name,
                    resource=name,
                )


def _denies(demand: Demand) -> bool:
    whole = (s is None or not (s.match_labels or s.match_expressions) for s in demand.exempt)
    return demand.action == "Deny" and not any(whole)


def _pods(demand: Demand) -> tuple[_Condition, ...]:
    if (selector := demand.pods) is None:
        return ()
    terms = ((t.key, t.operator, frozenset(t.values)) for t in selector.match_expressions)
    labels = ((key, "In", frozenset([value])) for key, value in selector.match_labels.items())
    return *terms, *labels


def _refusals(name: str, need: Need) -> Iterator[tuple[str, str, int]]:
    for asked, words in (
        (need.request, f"a container with no {name} request"),
        (need.limit, f"a container with no {name} limit"),
        (need.no_limit, f"a {name} limit"),
    ):
        if asked:
            yield words, words, 0
    if need.low:
        yield "low", f"{name} below {format_quantity(name, need.low)}", -need.low
    if need.high is not None:
        yield "high", f"{name} above {format_quantity(name, need.high)}", need.high
    if need.equal:
        yield "ratio", f"a {name} limit that differs from the request", 1000
    elif need.ratio:
        times = f"{need.ratio / 1000:g}"
        yield "ratio", f"a {name} limit of more than {times} times the request", need.ratio
