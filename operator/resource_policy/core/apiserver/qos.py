"""A pod's QoS class.

The class always comes from the spec: `status.qosClass` is stored unchecked when submitted.
"""

from resource_policy.api.policy import QOS_CLASSES, QosClass
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container, PodResources, weight_of


def deciding(resources: PodResources) -> tuple[Container, ...]:
    """The parts that decide the class. Pod-level resources replace the containers, even empty."""
    return resources.containers if resources.pod_level is None else (resources.pod_level,)


@remembered(4096, weight_of)
def qos_class(resources: PodResources) -> QosClass:
    # Zero counts as unset.
    pairs = [
        (part.requests.get(name, 0), part.limits.get(name, 0))
        for part in deciding(resources)
        for name in CPU_AND_MEMORY
    ]
    if not any(request > 0 or limit > 0 for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(request == limit > 0 for request, limit in pairs) else "Burstable"


def is_below(found: QosClass, minimum: QosClass) -> bool:
    return QOS_CLASSES.index(found) < QOS_CLASSES.index(minimum)
