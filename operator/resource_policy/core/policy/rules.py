"""A policy's rules, and how a pod breaks them. codegen/pod_checks.py says the same in CEL."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.exemption import QosAction
from resource_policy.api.quantity import format_quantity
from resource_policy.api.rules import Rule
from resource_policy.api.selector import LabelSelector
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import (
    FINDING_BYTES,
    Breach,
    Fault,
    Finding,
    of_first_containers,
    value_path,
)
from resource_policy.core.model.needs import Need, Needs, Terms, request_for
from resource_policy.core.model.resources import Container, PodResources, weight_of

_Fault = tuple[str, str, int | None]
"""The side, what is wrong, and by how much; None for a value that is missing."""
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

    def judge(self, resources: PodResources) -> tuple[Finding, ...]:
        return _violations(resources, self.terms)

    def needs(self, resources: PodResources, part: Container) -> Needs:
        if part.name not in self.terms.excepted:
            for name, need in self.terms.needs:
                yield name, _left_to(part, resources.pod_level or _NO_POD_LEVEL, name, need)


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
    return Terms(
        policy=policy,
        name=rule.name,
        action=rule.action,
        excepted=frozenset(rule.except_containers),
        needs=needs,
    )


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


@remembered(1024, weight_of, lambda found: FINDING_BYTES * len(found))
def _violations(resources: PodResources, terms: Terms) -> tuple[Finding, ...]:
    return tuple(of_first_containers(_each_violation(resources, terms)))


def _each_violation(resources: PodResources, terms: Terms) -> Iterator[Finding]:
    headline = f'breaks rule "{terms.name}" of policy "{terms.policy}"'
    for part in resources.parts:
        for name, need in ContainerRule(terms).needs(resources, part):
            request, limit = part.requests.get(name) or None, part.limits.get(name) or None
            faults = () if need.holds(request, limit) else _faults(name, need, request, limit)
            for side, fault, gap in faults:
                yield Finding.of(
                    Check.RULE_VIOLATED,
                    headline,
                    f"{part.title}: {fault}",
                    part.name or None,
                    policy=terms.policy,
                    path=value_path(side, name),
                    resource=name,
                    fault=Fault(fault, side),
                    breach=Breach(terms.action),
                    policy_rule=terms.name,
                    gaps=((f"{name} {side}", gap),),
                )


def _faults(name: str, need: Need, request: int | None, limit: int | None) -> Iterator[_Fault]:
    shown = partial(format_quantity, name)
    values = {"request": request, "limit": limit}
    if missing := [side for side, value in values.items() if getattr(need, side) and not value]:
        yield missing[0], f"no {name} {' or '.join(missing)}", None
    elif need.equal and request and limit and request != limit:
        fault = f"{name} request {shown(request)} differs from limit {shown(limit)}"
        yield "request", fault, abs(limit - request)
    if need.no_limit and limit:
        yield "limit", f"{name} limit {shown(limit)} is forbidden", values.pop("limit")
    for side, value in values.items():
        if value and need.high is not None and value > need.high:
            fault = f"{name} {side} {shown(value)} is above the maximum {shown(need.high)}"
            yield side, fault, value - need.high
        elif value and need.low and value < need.low:
            fault = f"{name} {side} {shown(value)} is below the minimum {shown(need.low)}"
            yield side, fault, need.low - value
    if need.ratio and request and limit and limit * 1000 > request * need.ratio:
        times = f"more than {need.ratio / 1000:g} times request {shown(request)}"
        gap = request_for(name, limit, need.ratio) - request
        yield "request", f"{name} limit {shown(limit)} is {times}", gap
