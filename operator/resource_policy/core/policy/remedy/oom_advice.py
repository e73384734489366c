"""What to change after an OOM kill, within all that the pod is held to."""

from collections.abc import Sequence

from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.details import Heap
from resource_policy.core.model.needs import Need
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.resources import Container, PodResources
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.edits import remedy


def after_oom_kill(
    resources: PodResources,
    container: Container,
    labels: PackedLabels,
    rules: NamespaceRules,
    heaps: Sequence[Heap],
) -> tuple[int | None, str]:
    """The limit that a killed container was under, and what to do about it."""
    capped = (
        part for part in (container, resources.pod_level) if part and part.limits.get("memory")
    )
    part = next(capped, container)
    problem = remedy(resources, labels, rules, [part.name]).problems.get((part.name, "memory"))
    needs, limit = problem.needs if problem else (), part.limits.get("memory") or None
    cause, fix = "with no memory limit, so its node ran out", "raise its memory request"
    if limit:
        whose = "its" if part is container else "the pod's"
        cause, fix = (
            f"at {whose} memory limit of {format_quantity('memory', limit)}",
            _raised(resources, part, needs),
        )
        own = (heap for heap in heaps if heap.container == container.name)
        if heap := next((heap for heap in own if heap.amount >= limit), None):
            cause += f", which leaves no room beside its heap flag {heap.flag}"
            fix = f"lower that flag, or go well above it: {fix}"
    elif any(need.limit for need in needs) or (problem and any(top for _, top in problem.defaults)):
        fix = "set its memory request and limit to the most that it uses"
    else:
        fix += " to what it uses"
    highs = [(need.high, need.source) for need in needs if need.high]
    if highs and (top := min(highs))[0] <= (limit or part.requests.get("memory", 0)):
        return limit, f"{cause}; {top[1]} allows no more, so have that raised, or use less"
    if highs:
        fix += f" ({top[1]} allows up to {format_quantity('memory', top[0])})"
    return limit, f"{cause}; {fix}, or make it use less"


def _raised(resources: PodResources, part: Container, needs: Sequence[Need]) -> str:
    if ban := next((need for need in needs if need.no_limit), None):
        return f"remove that limit, which {ban.source} forbids, and request what it uses"
    fix = "raise that limit"
    if qos_class(resources) == "Guaranteed" or any(need.equal for need in needs):
        fix += " and the request to one value"
    elif ratio := min((need.ratio for need in needs if need.ratio), default=0):
        fix += f", with a request of at least the limit divided by {ratio / 1000:g}"
    if (
        (pod := resources.pod_level)
        and part is not pod
        and (pod.requests | pod.limits).get("memory")
    ):
        fix += ", and the memory in the pod's spec.resources by as much"
    return fix
