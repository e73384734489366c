"""Decoding a VerticalPodAutoscaler."""

from msgspec import field

from resource_policy.api.quantity import parse_amounts
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.model.vertical import ContainerPolicy, VerticalAutoscaler
from resource_policy.kube.decode.wire import Identity, Owner, Quantities, Wire


class _ContainerPolicy(Wire):
    container_name: str = ""
    mode: str = "Auto"
    min_allowed: Quantities = None
    max_allowed: Quantities = None
    controlled_resources: list[str] | None = None
    controlled_values: str = ""


class _ResourcePolicy(Wire):
    container_policies: list[_ContainerPolicy] | None = None


class _UpdatePolicy(Wire):
    update_mode: str = "Auto"


class _Spec(Wire):
    target_ref: Owner
    update_policy: _UpdatePolicy = field(default_factory=_UpdatePolicy)
    resource_policy: _ResourcePolicy = field(default_factory=_ResourcePolicy)


class _Recommended(Wire):
    container_name: str = ""
    target: Quantities = None


class _Recommendation(Wire):
    container_recommendations: list[_Recommended] | None = None


class _Status(Wire):
    recommendation: _Recommendation = field(default_factory=_Recommendation)


class VerticalPodAutoscaler(Wire):
    metadata: Identity
    spec: _Spec
    status: _Status = field(default_factory=_Status)


def vertical_record(found: VerticalPodAutoscaler) -> VerticalAutoscaler:
    spec, recommended = found.spec, found.status.recommendation.container_recommendations or ()
    return VerticalAutoscaler(
        name=found.metadata.name,
        kind=spec.target_ref.kind,
        target=spec.target_ref.name,
        in_force=spec.update_policy.update_mode != "Off",
        policies=tuple(map(_policy, spec.resource_policy.container_policies or ())),
        targets=tuple((one.container_name, parse_amounts(one.target)) for one in recommended),
    )


def _policy(found: _ContainerPolicy) -> ContainerPolicy:
    named = CPU_AND_MEMORY if found.controlled_resources is None else found.controlled_resources
    return ContainerPolicy(
        name=found.container_name,
        resources=() if found.mode == "Off" else tuple(n for n in CPU_AND_MEMORY if n in named),
        requests_only=found.controlled_values == "RequestsOnly",
        low=parse_amounts(found.min_allowed),
        high=parse_amounts(found.max_allowed),
    )
