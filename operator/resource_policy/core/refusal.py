"""Words for a refusal that say when the value at fault is a default and not the user's own."""

from resource_policy.api.quantity import format_quantity
from resource_policy.core.defaulting import Sources
from resource_policy.core.findings import Finding
from resource_policy.core.shape import Container, Origin

REFUSED = "would be refused"


def refusal(rule: str, part: Container, side: str, resource: str, detail: str) -> Finding:
    field = f"resources.{side}s.{resource}"
    return Finding(rule, "error", REFUSED, f"{part.title}: {detail}", part.name or None, field)


def describe(part: Container, side: str, resource: str, sources: Sources) -> str:
    """Such as `memory limit 512Mi (the default of LimitRange "resource-policy")`."""
    amounts = part.limits if side == "limit" else part.requests
    text = f"{resource} {side} {format_quantity(resource, amounts[resource])}"
    source = sources.get(Origin(part.name, side, resource))
    return f'{text} (the default of LimitRange "{source}")' if source else text
