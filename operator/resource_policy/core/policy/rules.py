"""A policy's rules, and how a pod breaks them. codegen/pod_checks.py says the same in CEL."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.exemption import QosAction
from resource_policy.api.quantity import format_quantity
from resource_policy.api.rules import Rule
from resource_policy.api.selector import LabelSelector
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding, Proposal, of_first_containers, value_path
from resource_policy.core.model.needs import Need, Needs, Terms, request_for
from resource_policy.core.model.shape import Container, Shape, weight_of

_Fault = tuple[str, str, str, Proposal]
"""The side, what is wrong, the fix, and the values that the fix leads to."""
_NO_POD_LEVEL = Container("", "pod")


class ContainerRule(Struct, frozen=True):
    """A policy's rule as it stands in one namespace at one time. It is a Demand."""

    terms: Terms
    exempt: tuple[LabelSelector | None, ...] = ()
    pods: LabelSelector | None = None
    expiries: tuple[datetime | None, ...] = ()

    @property
    def policy(self) -> str:
        return self.terms.policy

    @property
    def action(self) -> QosAction:
        return self.terms.action

    def judge(self, shape: Shape) -> tuple[Finding, ...]:
        return _violations(shape, self.terms)

    def needs(self, shape: Shape, part: Container) -> Needs:
        if part.name not in self.terms.excepted:
            for name, need in self.terms.needs:
                yield name, _left_to(part, shape.pod_level or _NO_POD_LEVEL, name, need)


def terms_of(policy: str, rule: Rule) -> Terms:
    source = f'rule "{rule.name}" of policy "{policy}"'
    needs = tuple(
        (
            name,
            Need(
                source,
                request=bool(asked.request) or asked.limit == "EqualsRequest",
                limit=asked.limit in ("Required", "EqualsRequest"),
                no_limit=asked.limit == "Forbidden",
                equal=asked.limit == "EqualsRequest",
                low=asked.bound("min"),
                high=asked.bound("max"),
                ratio=asked.bound("ratio"),
            ),
        )
        for name, asked in sorted(rule.resources.items())
    )
    return Terms(policy, rule.name, rule.action, frozenset(rule.except_containers), needs)


def _left_to(part: Container, pod: Container, name: str, need: Need) -> Need:
    """A pod-level value stands in for a container's that is unset, and need not exist itself."""
    request, limit = part.requests.get(name), part.limits.get(name)
    if part.role == "pod":
        equal = need.equal and bool(limit)
        return replace(need, request=equal, limit=equal, equal=equal)
    pod_request, pod_limit = pod.requests.get(name), pod.limits.get(name)
    if not (pod_request or pod_limit):
        return need
    # A container with neither value leaves an inequality to be reported on the pod.
    even = (request or pod_request) == (limit or pod_limit) or not (request or limit)
    if need.equal and not (even and (limit or pod_limit)):
        return need
    return replace(
        need,
        request=need.request and not (pod_request or need.equal),
        limit=need.limit and not pod_limit,
        equal=need.equal and bool(request and limit),
    )


@remembered(1024, weight_of)
def _violations(shape: Shape, terms: Terms) -> tuple[Finding, ...]:
    return tuple(of_first_containers(_each_violation(shape, terms)))


def _each_violation(shape: Shape, terms: Terms) -> Iterator[Finding]:
    headline = f'breaks rule "{terms.name}" of policy "{terms.policy}"'
    for part in shape.parts:
        for name, need in ContainerRule(terms).needs(shape, part):
            request, limit = part.requests.get(name) or None, part.limits.get(name) or None
            if need.holds(request, limit):
                continue
            yield from (
                Finding(
                    "rule-violated",
                    "error",
                    headline,
                    f"{part.title}: {fault}; {fix}",
                    part.name or None,
                    policy=terms.policy,
                    path=value_path(side, name),
                    side=side,
                    resource=name,
                    wanted=proposal[1] if side == "request" else proposal[2],
                    fault=fault,
                    action=terms.action,
                    policy_rule=terms.name,
                    proposal=(proposal,),
                    gaps=((f"{name} {side}", _distance((request, limit), proposal)),),
                )
                for side, fault, fix, proposal in _faults(name, need, request, limit)
            )


def _distance(found: tuple[int | None, int | None], proposal: Proposal) -> int | None:
    pairs = list(zip(found, proposal[1:], strict=True))
    if not any(found) or any(new and not old for old, new in pairs):
        return None
    return sum(abs((old or 0) - (new or 0)) for old, new in pairs)


def _faults(name: str, need: Need, request: int | None, limit: int | None) -> Iterator[_Fault]:
    def shown(amount: int) -> str:
        return format_quantity(name, amount)

    if not request and not limit:
        sides = [side for side in ("request", "limit") if getattr(need, side)]
        fix = "set one" if len(sides) == 1 else f"set both{' to one value' * need.equal}"
        yield sides[0], f"no {name} {' or '.join(sides)}", fix, (name, None, None)
        return
    larger = max(request or 0, limit or 0)
    both = (name, larger, larger)
    if need.limit and not limit:
        yield "limit", f"no {name} limit", f"set it to the request, {shown(larger)}", both
    elif need.request and not request:
        yield "request", f"no {name} request", f"set it to the limit, {shown(larger)}", both
    elif need.equal and request and limit and request != limit:
        fault = f"{name} request {shown(request)} differs from limit {shown(limit)}"
        yield "request", fault, f"set both to {shown(larger)}", both
    if need.no_limit and limit:
        fix = "remove it" + f", and keep the request of {shown(limit)}" * (request == limit)
        yield "limit", f"{name} limit {shown(limit)} is forbidden", fix, (name, request, None)
    for side, value in (("request", request), ("limit", None if need.no_limit else limit)):
        if not value:
            continue
        within = (
            need.high if need.high is not None and value > need.high else max(value, need.low or 0)
        )
        if within != value:
            word = "below the minimum" if value < within else "above the maximum"
            pair = (name, within, limit) if side == "request" else (name, request, within)
            fault = f"{name} {side} {shown(value)} is {word} {shown(within)}"
            yield side, fault, f"set it to {shown(within)}", pair
    if need.ratio and request and limit and limit * 1000 > request * need.ratio:
        enough = request_for(name, limit, need.ratio)
        fault = (
            f"{name} limit {shown(limit)} is more than {need.ratio / 1000:g} times"
            f" request {shown(request)}"
        )
        yield "request", fault, f"raise the request to {shown(enough)}", (name, enough, limit)
