"""What to change after an OOM kill, within all that the pod is held to."""

from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.shape import Container, Shape
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.remedy import remedy


def after_oom_kill(
    shape: Shape, container: Container, labels: PackedLabels, regime: Regime
) -> tuple[int | None, str]:
    """The limit that a killed container was under, and what to do about it."""
    capped = (part for part in (container, shape.pod_level) if part and part.limits.get("memory"))
    part = next(capped, container)
    problem = remedy(shape, labels, regime, [part.name]).problems.get((part.name, "memory"))
    needs = problem.needs if problem else ()
    limit = part.limits.get("memory") or None
    top = min((need for need in needs if need.high), key=lambda need: need.high or 0, default=None)
    if limit is None:
        cause, fix = "with no memory limit, so its node ran out", "raise its memory request"
        fix += " to what it uses"
    else:
        whose = "its" if part is container else "the pod's"
        cause = f"at {whose} memory limit of {format_quantity('memory', limit)}"
        fix = "raise that limit"
        ratio = min((need.ratio for need in needs if need.ratio), default=0)
        if qos_class(shape) == "Guaranteed" or any(need.equal for need in needs):
            fix = "raise that limit and the request to one value"
        elif ratio:
            fix += f", with a request of at least the limit divided by {ratio / 1000:g}"
    if top and top.high:
        if top.high <= (limit or part.requests.get("memory", 0)):
            return limit, f"{cause}; {top.source} allows no more, so have that raised, or use less"
        fix += f" ({top.source} allows up to {format_quantity('memory', top.high)})"
    return limit, f"{cause}; {fix}, or make it use less"
