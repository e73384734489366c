"""The taint or the selector that keeps a pod off a node that has room for it."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.findings import some_names
from resource_policy.core.model.placement import (
    ANY_TAINT,
    DOWN_TAINTS,
    Node,
    Placement,
    Taint,
    Toleration,
)
from resource_policy.core.scheduler.index import NodeIndex, NodeSet, members

_MOST_VALUES = 100
_ACCELERATOR = re.compile(r"(?<![a-z])(v?gpu|tpu|neuron|gaudi|mig-)", re.IGNORECASE)
_IF_WELL = tuple(Toleration(key, "Exists") for key in DOWN_TAINTS)
# Nobody should be told to tolerate these: the node is unwell, going away, or the control plane.
_NOT_TO_TOLERATE = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "CriticalAddonsOnly",
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/",
    "node.cilium.io/",
)


class Obstacles:
    def __init__(self, index: NodeIndex) -> None:
        self._index = index
        self._sound = sum(
            1 << position
            for position, node in enumerate(index.nodes)
            if not any(taint.key.startswith(_NOT_TO_TOLERATE) for taint in node.taints)
        )

    def advice(self, roomy: NodeSet, placement: Placement, needs: Amounts) -> str | None:
        """`roomy` are the nodes that have room for the pod."""
        index = self._index
        if roomy & index.usable(placement):
            return None
        selected = index.usable(replace(placement, tolerations=ANY_TAINT))
        if not selected and index.nodes and (unknown := next(self._unknown(placement), None)):
            return unknown
        # A pod that selects its nodes has chosen them. No other is led to take a GPU's node.
        chosen = (
            all(_has_unused_gpus(n, needs) for n in members(index.nodes, selected))
            and selected != index.every
        )
        fit = (
            n
            for n in members(index.nodes, roomy & selected & self._sound)
            if chosen or not _has_unused_gpus(n, needs)
        )
        if node := next(fit, None):
            taints = [
                t for t in node.taints if not any(o.tolerates(t) for o in placement.tolerations)
            ]
            return (
                f"node {node.name} has room, but a taint keeps the pod off it; if the pod belongs"
                f" there, add this toleration: {', '.join(map(_toleration, taints))}"
            )
        tolerated = index.usable(Placement(tolerations=placement.tolerations))
        if placement.pinned or not (node := next(members(index.nodes, roomy & tolerated), None)):
            return None
        lacks = [f"{k}={v}" for k, v in placement.node_selector if node.labels.get(k) != v]
        cause = f"nodeSelector {','.join(lacks)}" if lacks else "required node affinity"
        return (
            f"node {node.name} has room, but the pod's {cause} rules it out; if the pod can run"
            " there, loosen that"
        )

    def down(self, large: NodeSet, placement: Placement) -> str | None:
        """`large` are nodes that are down, and large enough for the pod."""
        if not large:
            return None
        well = replace(placement, tolerations=(*placement.tolerations, *_IF_WELL))
        nodes = members(self._index.nodes, large & self._index.usable(well))
        if not (named := sorted(f"{node.name} ({node.down})" for node in nodes)):
            return None
        if len(named) == 1:
            return f"node {named[0]} is down, so its room doesn't count; mend or replace it"
        return (
            f"nodes {some_names(named)} are down, so their room doesn't count; mend or replace them"
        )

    def _unknown(self, placement: Placement) -> Iterator[str]:
        """Each label that the pod demands and no node has."""
        demanded: list[tuple[str, tuple[str, ...]]] = [
            (k, (v,)) for k, v in placement.node_selector
        ]
        if placement.terms and len(placement.terms) == 1:
            required = placement.terms[0].match_expressions
            demanded += ((r.key, r.values) for r in required if r.operator == "In" and r.values)
        for key, values in demanded:
            if self._index.values(key).keys().isdisjoint(values):
                nearest = self._nearest(key, values[0])
                yield (
                    f"no node has the label {key}={' or '.join(values)}"
                    f"{nearest and f'; the nearest is {nearest}'}; correct the pod's selector, or"
                    " add nodes that have the label"
                )

    def _nearest(self, key: str, value: str) -> str:
        """Among many values, such as host names, the nearest says nothing."""
        for near in get_close_matches(key, {key} if self._index.values(key) else self._keys, n=1):
            if len(values := self._index.values(near)) <= _MOST_VALUES:
                return f"{near}={get_close_matches(value, values, n=1, cutoff=0)[0]}"
        return ""

    @cached_property
    def _keys(self) -> set[str]:
        return {key for node in self._index.nodes for key in node.labels}


def _has_unused_gpus(node: Node, needs: Amounts) -> bool:
    signs = (
        *(name for name, amount in node.allocatable.items() if amount),
        *(t.key for t in node.taints),
        *(t.value for t in node.taints),
    )
    return any(map(_ACCELERATOR.search, signs)) and not any(map(_ACCELERATOR.search, needs))


def _toleration(taint: Taint) -> str:
    value = f'value: "{taint.value}"' if taint.value else "operator: Exists"
    return f"{{key: {taint.key}, {value}, effect: {taint.effect}}}"
