"""Which policies apply to a namespace, and which of their QoS rules to a pod."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.exemption import Exemption
from resource_policy.api.policy import Qos, ResourcePolicySpec
from resource_policy.api.rules import Rule
from resource_policy.core.model.records import Namespace, PackedLabels, Policy
from resource_policy.core.policy.demand import reach
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.rules import ContainerRule, terms_of
from resource_policy.core.policy.teams import for_namespace, table_of


class Selection(Struct, frozen=True):
    policies: tuple[Policy, ...] = ()
    """The valid policies that select the namespace, by rank, each with its quota for it."""
    demands: tuple[QosRule | ContainerRule, ...] = ()
    """Their minimums, and then their rules."""

    @property
    def winner(self) -> Policy | None:
        return next((policy for policy in self.policies if policy.limits), None)

    @property
    def quota_winner(self) -> Policy | None:
        return next((policy for policy in self.policies if policy.quota), None)

    def binding(self, labels: PackedLabels) -> "Selection":
        """All that a pod with these labels is held to. It has no selectors, so it can be a key."""
        held = (d for d in self.demands if reach(d, labels) in ("binds", "may bind"))
        return Selection((), tuple(replace(d, exempt=(), pods=None, expiries=()) for d in held))


def policy_from(name: str, spec: ResourcePolicySpec) -> Policy:
    limits = tuple(item.stored() for item in spec.limits)
    return Policy(
        name=name,
        spec=spec,
        limits=limits,
        priority=spec.priority,
        quota=spec.quota.terms() if spec.quota else None,
        rules=tuple(terms_of(name, rule) for rule in spec.rules),
        table=table_of(spec.quota) if spec.quota else None,
    )


def in_force(exemptions: Iterable[Exemption], namespace: str, now: datetime) -> list[Exemption]:
    return [
        exemption
        for exemption in exemptions
        if not exemption.expired(now)
        and (not exemption.namespaces or namespace in exemption.namespaces)
    ]


def is_protected(namespace: Namespace) -> bool:
    return namespace.protected or namespace.name in names.PROTECTED_NAMESPACES


def select(policies: Iterable[Policy], namespace: Namespace, now: datetime) -> Selection:
    if is_protected(namespace):
        return Selection()

    def scope(rule: Qos | Rule) -> dict[str, Any]:
        exemptions = in_force(rule.exemptions, namespace.name, now)
        return {
            "exempt": tuple(exemption.pod_selector for exemption in exemptions),
            "expiries": tuple(exemption.expires for exemption in exemptions),
            "pods": rule.pod_selector,
        }

    selecting = sorted(
        (
            for_namespace(p, namespace, now)
            for p in policies
            if p.spec and p.spec.namespace_selector.matches(namespace.labels)
        ),
        key=lambda policy: policy.rank,
    )
    minimums, rules = [], []
    for policy in selecting:
        assert policy.spec is not None
        if qos := policy.spec.qos:
            minimums.append(QosRule(policy.name, qos.minimum, qos.action, **scope(qos)))
        for terms, rule in zip(policy.rules, policy.spec.rules, strict=True):
            rules.append(ContainerRule(terms, **scope(rule)))
    return Selection(tuple(selecting), (*minimums, *rules))


def next_expiry(policies: Iterable[Policy], now: datetime) -> datetime | None:
    """When the passing of time alone next changes a selection."""
    times = (time for policy in policies for time in _expiries(policy) if time and time > now)
    return min(times, default=None)


def _expiries(policy: Policy) -> Iterator[datetime | None]:
    for _, exemptions in policy.spec.exemption_lists() if policy.spec else ():
        yield from (exemption.expires for exemption in exemptions)
    if policy.table:
        yield from (override.expires for override in policy.table.overrides)
