"""A pod as the scheduler sees it, and the sets of pods that its terms refer to."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, json

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.placement import NodeRequirement
from resource_policy.core.model.records import PackedLabels, Pod
from resource_policy.core.model.scheduling import (
    HostPort,
    PodConstraints,
    PodTerm,
    Selector,
    Spread,
    selects,
)
from resource_policy.core.scheduler.volumes import NO_VOLUMES, VolumeNeeds


class Peers(Struct, frozen=True, cache_hash=True):
    """The pods that a term selects."""

    selector: Selector
    namespaces: frozenset[str] | None
    """None for all."""

    def has(self, pod: "Occupant") -> bool:
        at_home = self.namespaces is None or pod.namespace in self.namespaces
        return at_home and selects(self.selector, labels_in(pod.labels))

    @property
    def label(self) -> tuple[str, str] | None:
        """One that they all have, by which they can be looked up."""
        equal = (t for t in self.selector or () if t.operator == "In" and len(t.values) == 1)
        return next(((term.key, term.values[0]) for term in equal), None)

    def __and__(self, other: "Peers") -> "Peers":
        mine, theirs = self.namespaces, other.namespaces
        homes = theirs if mine is None else mine if theirs is None else mine & theirs
        if self.selector is None or other.selector is None:
            return Peers(None, homes)
        return Peers(self.selector + other.selector, homes)


class Apart(NamedTuple):
    """It keeps those pods out of its domain, and itself out of theirs."""

    peers: Peers
    key: str


class OwnClaim(NamedTuple):
    namespace: str
    name: str


Hold = HostPort | Apart | OwnClaim
"""What a pod that is on a node denies to others, beside its room."""


class Occupant(Struct, frozen=True, cache_hash=True, kw_only=True):
    """Replicas share one."""

    namespace: str
    labels: PackedLabels
    requests: Amounts
    constraints: PodConstraints
    volumes: VolumeNeeds = NO_VOLUMES
    holds: tuple[Hold, ...] = ()
    companions: Peers | None = None
    """The pods that meet all the terms of its affinity."""
    spread: tuple[tuple[Spread, Peers], ...] = ()
    unmodelled: str = ""

    @property
    def looks_at_pods(self) -> bool:
        """Whether another pod's coming or going can open a node to it."""
        return bool(self.holds or self.companions or self.spread)


class Placed(Struct, eq=False, gc=False):
    occupant: Occupant
    node: int
    """Its position, or -1 for one that is pending."""
    name: str = ""
    pod: Pod | None = None

    @property
    def live(self) -> bool:
        return self.pod is None or self.pod.live


@lru_cache(maxsize=8192)
def labels_in(labels: PackedLabels) -> dict[str, str]:
    return json.decode(labels) or {}


def peers_of(
    term: PodTerm, namespace: str, labels: PackedLabels, homes: Mapping[str, Mapping[str, str]]
) -> Peers:
    """`homes` are the namespaces' labels."""
    own, selector = labels_in(labels), term.selector
    if selector is not None:
        keys = (*((key, "In") for key in term.same), *((key, "NotIn") for key in term.different))
        more = (NodeRequirement(key, how, (own[key],)) for key, how in keys if key in own)
        selector = tuple(dict.fromkeys((*selector, *more)))
    if term.namespace_selector is None:
        return Peers(selector, frozenset(term.namespaces or (namespace,)))
    chosen = (name for name, marks in homes.items() if selects(term.namespace_selector, marks))
    return Peers(
        selector, frozenset((*term.namespaces, *chosen)) if term.namespace_selector else None
    )


def exclusive(pod: Occupant) -> list[Hold]:
    """What it holds against another like it."""
    return [h for h in dict.fromkeys(pod.holds) if not isinstance(h, Apart) or h.peers.has(pod)]


def clashes(first: HostPort, second: HostPort) -> bool:
    same = first.address == second.address or not (first.address and second.address)
    return same and first[:2] == second[:2]
