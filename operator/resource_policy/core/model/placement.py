"""Nodes, and what a pod says about where it may run."""

import re

from msgspec import Struct

from resource_policy.api.quantity import Amounts

HOSTNAME = "kubernetes.io/hostname"
ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
_POOL_LABELS = (
    "karpenter.sh/nodepool",
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
    "doks.digitalocean.com/node-pool",
    "kops.k8s.io/instancegroup",
    "pool",
    "nodepool",
    "node-pool",
    "node.kubernetes.io/instance-type",
)


class Taint(Struct, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""


DOWN_TAINTS = {
    "node.kubernetes.io/unreachable": "unreachable",
    "node.kubernetes.io/not-ready": "NotReady",
}
CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class Toleration(Struct, frozen=True):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        if self.operator in ("Gt", "Lt"):
            return compares(taint.value, self.operator, self.value)
        return self.operator == "Exists" or self.value == taint.value


ANY_TAINT = (Toleration(operator="Exists"),)


class NodeRequirement(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class NodeTerm(Struct, frozen=True, rename="camel"):
    match_expressions: tuple[NodeRequirement, ...] = ()
    match_fields: tuple[NodeRequirement, ...] = ()


class Placement(Struct, frozen=True, cache_hash=True, weakref=True, kw_only=True):
    node_selector: tuple[tuple[str, str], ...] = ()
    terms: tuple[NodeTerm, ...] | None = None
    """Required node affinity: one term must hold."""
    tolerations: tuple[Toleration, ...] = ()

    @property
    def pinned(self) -> bool:
        """Whether it names its nodes, as a DaemonSet's pod does, so that new ones are of no use."""

        def by_name(term: NodeTerm) -> bool:
            named = (*term.match_fields, *(r for r in term.match_expressions if r.key == HOSTNAME))
            return any(requirement.operator == "In" for requirement in named)

        return HOSTNAME in dict(self.node_selector) or bool(
            self.terms and all(map(by_name, self.terms))
        )


def on_node(name: str) -> tuple[NodeTerm, ...]:
    return (NodeTerm(match_fields=(NodeRequirement("metadata.name", "In", (name,)),)),)


class Node(Struct, frozen=True, gc=False, kw_only=True):
    name: str
    allocatable: Amounts
    labels: dict[str, str] = {}
    taints: tuple[Taint, ...] = ()
    """Those that keep pods off, with CORDON for an unschedulable node."""
    down: str = ""
    """Either "NotReady" or "unreachable", if it is."""

    @property
    def zone(self) -> str:
        return next((self.labels[key] for key in ZONE_LABELS if key in self.labels), "")

    @property
    def pool(self) -> str:
        """As KEY=VALUE. It is empty where no label tells."""
        return next((f"{key}={self.labels[key]}" for key in _POOL_LABELS if key in self.labels), "")


def is_number(text: str) -> bool:
    return re.fullmatch(r"[+-]?[0-9]{1,19}", text) is not None


def compares(value: str, operator: str, bound: str) -> bool:
    if not (is_number(value) and is_number(bound)):
        return False
    return int(value) > int(bound) if operator == "Gt" else int(value) < int(bound)
