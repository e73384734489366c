"""The nodes and the pods on them, as they are today."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, reduce
from operator import and_

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.placement import ANY_TAINT, Node, NodeTerm, Placement
from resource_policy.core.model.records import PackedLabels, Pod
from resource_policy.core.model.scheduling import UNREADABLE, HostPort, PodConstraints, PodState
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.scheduler.index import Column, NodeIndex, NodeSet
from resource_policy.core.scheduler.occupants import (
    Apart,
    Hold,
    Occupant,
    OwnClaim,
    Peers,
    Placed,
    labels_in,
    peers_of,
)
from resource_policy.core.scheduler.volumes import ATTACHMENTS, NO_VOLUMES, volume_needs

_NO_STATE = PodState(constraints=UNREADABLE)
_NO_LIMIT = 10**9


class Holds:
    """Who holds what, with the lookups that a new pod needs."""

    def __init__(self) -> None:
        self.nodes: dict[Hold, Counter[int]] = {}
        self.ports: dict[int, list[HostPort]] = {}
        self._apart: dict[str | None, dict[tuple[str, str] | None, list[Apart]]] = {}

    def add(self, pod: Occupant, node: int, times: int = 1) -> None:
        for hold in pod.holds:
            if hold not in self.nodes:
                self.nodes[hold] = Counter()
                if isinstance(hold, HostPort):
                    self.ports.setdefault(hold.port, []).append(hold)
                elif isinstance(hold, Apart):
                    homes: Iterable[str | None] = (
                        [None] if hold.peers.namespaces is None else hold.peers.namespaces
                    )
                    for home in homes:
                        own = self._apart.setdefault(home, {})
                        own.setdefault(hold.peers.label, []).append(hold)
            self.nodes[hold][node] += times

    def against(self, pod: Occupant) -> Iterator[Apart]:
        """The terms of others that select it."""
        for home in (pod.namespace, None):
            if own := self._apart.get(home):
                for label in (None, *labels_in(pod.labels).items()):
                    yield from (term for term in own.get(label, ()) if term.peers.has(pod))


class Layout:
    """A pod that is Terminating is left out, unless it is stuck there."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._storage = snapshot, snapshot.scheduling.storage
        self.nodes: Sequence[Node] = sorted((snapshot.nodes or {}).values(), key=lambda n: n.name)
        self.position = {node.name: number for number, node in enumerate(self.nodes)}
        self.on: list[list[Placed]] = [[] for _ in self.nodes]
        self.by_namespace: dict[str, list[Placed]] = {}
        self.pending: list[Placed] = []
        self.holds, self.lowest_priority = Holds(), 2**31
        self._peers: dict[Peers, list[Placed]] = {}
        self._labelled: dict[tuple[str, str], dict[str | None, list[Placed]]] = {}
        self.shared = self._shared_volumes()
        for namespace, pods in sorted((snapshot.every_pod or {}).items()):
            self._settle(namespace, pods)
        self._index_nodes()
        self._free: dict[str, list[int]] = {}
        self._models: Sequence[int] = range(len(self.nodes))

    @cached_property
    def waiting(self) -> list[Placed]:
        """The pending pods that no gate holds back."""
        return [one for one in self.pending if one.pod and not one.pod.shows("queued")]

    @cached_property
    def waiting_with_room(self) -> list[Placed]:
        def has_room(pod: Occupant) -> bool:
            columns = (self.column(name).at_least(n) for name, n in pod.requests.items())
            return bool(reduce(and_, columns, self.allowed(pod)))

        return [one for one in self.waiting if has_room(one.occupant)]

    @cached_property
    def by_priority(self) -> dict[int, NodeSet]:
        """The nodes that have a pod of each."""
        found: dict[int, NodeSet] = {}
        for node, own in enumerate(self.on):
            for priority in {one.occupant.constraints.priority for one in own}:
                found[priority] = found.get(priority, 0) | 1 << node
        return found

    @cached_property
    def most_competitors(self) -> int:
        """How many nodes those could close between them."""
        wide = any(self.closes_domains(one.occupant) for one in self.waiting_with_room)
        return len(self.nodes if wide else self.waiting_with_room)

    def closes_domains(self, pod: Occupant) -> bool:
        """Whether it keeps pods off more nodes than its own."""
        return any(not self.index.is_unique(term.key) for term in pod.constraints.anti_affinity)

    def state(self, pod: Pod) -> PodState:
        return self.snapshot.pod_states.get(pod.uid, _NO_STATE)

    def is_stuck(self, pod: Pod) -> bool:
        """Whether it is Terminating on a node that is down, or long past its grace period."""
        if pod.live or (node := self.position.get(pod.node or "")) is None:
            return False
        return bool(self.nodes[node].down) or 0 < pod.charged_until < self.snapshot.now.timestamp()

    def occupant(
        self,
        namespace: str,
        labels: PackedLabels,
        requests: Amounts,
        asks: PodConstraints,
        claims: Sequence[str] = (),
    ) -> Occupant:
        if not (
            claims
            or asks.new_volumes
            or asks.ports
            or asks.affinity
            or asks.anti_affinity
            or asks.spread
        ):
            return Occupant(
                namespace=namespace,
                labels=labels,
                requests=requests,
                constraints=asks,
                unmodelled=asks.unmodelled,
            )
        volumes, homes = NO_VOLUMES, self.snapshot.scheduling.namespace_labels
        if claims or asks.new_volumes:
            volumes = volume_needs(self._storage, namespace, claims, asks.new_volumes)
        together, apart, spread = (
            [peers_of(term, namespace, labels, homes or {}) for term in terms]
            for terms in (asks.affinity, asks.anti_affinity, asks.spread)
        )
        blind = homes is None and any(
            t.namespace_selector for t in (*asks.affinity, *asks.anti_affinity)
        )
        unknown = (
            asks.unmodelled,
            volumes.unmodelled,
            "you may not list the namespaces that its affinity selects" if blind else "",
        )
        return Occupant(
            namespace=namespace,
            labels=labels,
            requests=Amounts({**requests, **volumes.slots(self.shared)}),
            constraints=asks,
            volumes=volumes,
            holds=(
                *asks.ports,
                *(
                    Apart(peers, term.key)
                    for term, peers in zip(asks.anti_affinity, apart, strict=True)
                ),
                *(OwnClaim(namespace, name) for name in volumes.own_claims),
            ),
            companions=reduce(and_, together) if together else None,
            # An empty selector counts no pod here, unlike anywhere else.
            spread=tuple(
                (term, peers if peers.selector else Peers(None, peers.namespaces))
                for term, peers in zip(asks.spread, spread, strict=True)
            ),
            unmodelled="; ".join(filter(None, unknown)),
        )

    def with_nodes(self, new: Sequence[tuple[Node, int]]) -> "Layout":
        """Each comes with the DaemonSets' pods of the node at that position."""
        more = copy(self)
        for stale in ("waiting_with_room", "by_priority", "most_competitors"):
            vars(more).pop(stale, None)
        more.nodes = [*self.nodes, *(node for node, _ in new)]
        more.on, more._models = [*self.on], [*self._models, *(model for _, model in new)]
        more.holds, more._peers, more.by_namespace = Holds(), {}, dict(self.by_namespace)
        more._labelled = {}
        for _, model in new:
            own = (one for one in self.on[model] if one.pod and one.pod.profile.per_node)
            more.on.append([replace(one, node=len(more.on)) for one in own])
            for one in more.on[-1]:
                home = one.occupant.namespace
                more.by_namespace[home] = [*more.by_namespace[home], one]
        for one in (one for own in more.on for one in own if one.occupant.holds):
            more.holds.add(one.occupant, one.node)
        more._free = {
            name: [*free, *more._free_of(name, len(free))] for name, free in self._free.items()
        }
        more._index_nodes()
        return more

    def free(self, resource: str) -> list[int]:
        """By node. It is not to be changed."""
        if resource not in self._free:
            self._free[resource] = self._free_of(resource)
        return self._free[resource]

    def column(self, resource: str) -> Column:
        if resource not in self._columns:
            self._columns[resource] = Column(self.free(resource))
        return self._columns[resource]

    def size(self, resource: str, node: int) -> int:
        if resource.startswith(ATTACHMENTS):
            limits = self._storage.limits if self._storage else {}
            own: Mapping[str, int] = limits.get(self.nodes[self._models[node]].name, {})
            return own.get(resource.removeprefix(ATTACHMENTS), _NO_LIMIT)
        return self.nodes[node].allocatable.get(resource, 0)

    def peers(self, peers: Peers) -> list[Placed]:
        if peers not in self._peers:
            homes = self.by_namespace if peers.namespaces is None else sorted(peers.namespaces)
            every = (one for home in homes for one in self._with_label(home, peers.label))
            self._peers[peers] = [one for one in every if peers.has(one.occupant)]
        return self._peers[peers]

    def meeting(self, placement: Placement) -> NodeSet:
        if placement not in self._meeting:
            self._meeting[placement] = self.index.usable(placement)
        return self._meeting[placement]

    def selected(self, placement: Placement) -> NodeSet:
        return self.meeting(replace(placement, tolerations=ANY_TAINT))

    def tolerated(self, placement: Placement) -> NodeSet:
        return self.meeting(Placement(tolerations=placement.tolerations))

    def reaching(self, terms: tuple[NodeTerm, ...]) -> NodeSet:
        return self.meeting(Placement(terms=terms, tolerations=ANY_TAINT))

    def attaching(self, pod: Occupant) -> NodeSet:
        """For the volumes that it shares: those that have each already, or have a slot for it."""
        nodes = self.index.every
        for driver, volume in (one for one in pod.volumes.attachments if one[1] in self.shared):
            there = sum(1 << node for node in self.shared[volume])
            nodes &= there | self.column(ATTACHMENTS + driver).at_least(1)
        return nodes

    def allowed(self, pod: Occupant) -> NodeSet:
        """By all that doesn't depend on which other pods come or go."""
        nodes = self.meeting(pod.constraints.placement)
        for tie in pod.volumes.ties:
            nodes &= self.reaching(tie.terms)
        return nodes & self.attaching(pod) if pod.volumes.attachments else nodes

    def _with_label(self, home: str, label: tuple[str, str] | None) -> Sequence[Placed]:
        every = self.by_namespace.get(home, ())
        if label is None:
            return every
        key, value = label
        if (home, key) not in self._labelled:
            found = self._labelled[home, key] = {}
            for one in every:
                found.setdefault(labels_in(one.occupant.labels).get(key), []).append(one)
        return self._labelled[home, key].get(value, ())

    def _index_nodes(self) -> None:
        self.index = NodeIndex(self.nodes)
        self._columns: dict[str, Column] = {}
        self._meeting: dict[Placement, NodeSet] = {}
        self.margins: dict[Occupant, int] = {}

    def _free_of(self, resource: str, first: int = 0) -> list[int]:
        free = [
            self.size(resource, node) - sum([one.occupant.requests.get(resource, 0) for one in own])
            for node, own in enumerate(self.on[first:], first)
        ]
        if resource.startswith(ATTACHMENTS) and self._storage and not first:
            for volume, nodes in self.shared.items():
                for node in (
                    nodes if resource == ATTACHMENTS + self._storage.volumes[volume].driver else ()
                ):
                    free[node] -= 1
        return free

    def _shared_volumes(self) -> dict[str, set[int]]:
        """Where those are attached that several pods use, or none. They take one slot a node."""
        if not ((storage := self._storage) and storage.limits):
            return {}
        users: dict[str, list[str | None]] = {}
        for namespace, pods in (self.snapshot.every_pod or {}).items():
            claims = storage.claims.get(namespace, {})
            for pod in (pod for pod in pods.values() if claims and (pod.live or pod.node)):
                for name in claims.keys() & self.state(pod).claims:
                    users.setdefault(claims[name].volume, []).append(pod.node)
        left_over = [(node, volume) for node, volume in storage.attached if volume not in users]
        places = {volume: nodes for volume, nodes in users.items() if len(nodes) > 1}
        for node, volume in left_over:
            places.setdefault(volume, []).append(node)
        limited = {driver for own in storage.limits.values() for driver in own}
        return {
            volume: {self.position[node] for node in nodes if node in self.position}
            for volume, nodes in places.items()
            if volume in storage.volumes and storage.volumes[volume].driver in limited
        }

    def _settle(self, namespace: str, pods: Mapping[str, Pod]) -> None:
        own, known = self.by_namespace.setdefault(namespace, []), dict[object, Occupant]()
        for name, pod in sorted(pods.items()):
            if not (pod.live or self.is_stuck(pod)):
                continue
            node, state = self.position.get(pod.node or "", -1), self.state(pod)
            if (occupant := known.get(key := (id(pod.profile), id(state), pod.held))) is None:
                occupant = known[key] = self.occupant(
                    namespace, pod.profile.labels, pod.requests, state.constraints, state.claims
                )
                self.lowest_priority = min(self.lowest_priority, state.constraints.priority)
            placed = Placed(occupant, node, name, pod)
            if node >= 0:
                own.append(placed)
                self.on[node].append(placed)
                if occupant.holds:
                    self.holds.add(occupant, node)
            elif not pod.node:
                self.pending.append(placed)
