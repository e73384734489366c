"""Words for a refusal that say when the value at fault is a default and not the user's own."""

from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.defaulting import Sources
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Fault, Finding, value_path
from resource_policy.core.model.resources import Container, Origin

REFUSED = "would be refused"


def refusal(
    rule: Check,
    part: Container,
    side: str,
    resource: str,
    detail: str,
    fix: str = "",
    wanted: int | None = None,
    title: str = "",
) -> Finding:
    """`detail` is the fault, and `wanted` the value for that side that `fix` asks for."""
    found = (part.limits if side == "limit" else part.requests).get(resource)
    gap = None if found is None or wanted is None else abs(found - wanted)
    return Finding.of(
        rule,
        REFUSED,
        f"{title or part.title}: {detail}{fix and f'; {fix}'}",
        part.name or None,
        path=value_path(side, resource),
        resource=resource,
        wanted=wanted,
        gaps=((f"{resource} {side}", gap),),
        fault=Fault(detail, side),
    )


def describe(part: Container, side: str, resource: str, sources: Sources) -> str:
    """Such as `memory limit 512Mi (the default of LimitRange "resource-policy")`."""
    amounts = part.limits if side == "limit" else part.requests
    text = f"{resource} {side} {format_quantity(resource, amounts[resource])}"
    source = sources.get(Origin(part.name, side, resource))
    return f'{text} (the default of LimitRange "{source}")' if source else text
