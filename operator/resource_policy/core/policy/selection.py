"""Which policies apply to a namespace, and which of their QoS rules to a pod."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.policy import QosClass, ResourcePolicySpec
from resource_policy.core.apiserver.qos import is_below
from resource_policy.core.model.records import Namespace, PackedLabels, Policy
from resource_policy.core.policy.demand import Demand
from resource_policy.core.policy.minimum import QosRule


class Selection(Struct, frozen=True):
    policies: tuple[Policy, ...] = ()
    """The valid policies that select the namespace, by rank."""
    rules: tuple[QosRule, ...] = ()

    @property
    def winner(self) -> Policy | None:
        return next((policy for policy in self.policies if policy.limits), None)

    @property
    def demands(self) -> tuple[Demand, ...]:
        return self.rules

    def unmet(self, found: QosClass, labels: PackedLabels) -> Iterator[tuple[QosRule, bool]]:
        """Each minimum above a class, and whether a pod with these labels is exempt from it."""
        return ((r, r.exempts(labels)) for r in self.rules if is_below(found, r.minimum))

    def broken(self, found: QosClass, labels: PackedLabels) -> list[QosRule]:
        """The minimums above a class. To judge a pod, use `breaches`."""
        return [rule for rule, exempt in self.unmet(found, labels) if not exempt]


def policy_from(name: str, spec: ResourcePolicySpec) -> Policy:
    return Policy(name, spec, tuple(item.stored() for item in spec.limits), spec.priority)


def select(policies: Iterable[Policy], namespace: Namespace, now: datetime) -> Selection:
    if namespace.name in names.PROTECTED_NAMESPACES:
        return Selection()
    selecting, rules = [], []
    for policy in sorted(policies, key=lambda policy: policy.rank):
        if policy.spec is None or not policy.spec.namespace_selector.matches(namespace.labels):
            continue
        selecting.append(policy)
        if qos := policy.spec.qos:
            exempt = tuple(
                exemption.pod_selector
                for exemption in qos.exemptions
                if not exemption.expired(now)
                and (not exemption.namespaces or namespace.name in exemption.namespaces)
            )
            rules.append(QosRule(policy.name, qos.minimum, qos.action, exempt))
    return Selection(tuple(selecting), tuple(rules))


def next_expiry(policies: Iterable[Policy], now: datetime) -> datetime | None:
    """When the passing of time alone next changes a selection."""
    times = (
        exemption.expires
        for policy in policies
        if policy.spec and policy.spec.qos
        for exemption in policy.spec.qos.exemptions
        if exemption.expires and not exemption.expired(now)
    )
    return min(times, default=None)
