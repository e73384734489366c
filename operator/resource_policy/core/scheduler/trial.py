"""A Layout from which pods go and to which they come, and the scheduler's hard filters on it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import and_, or_
from typing import Literal, NamedTuple

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.placement import CORDON, Taint
from resource_policy.core.model.scheduling import HostPort, Spread
from resource_policy.core.scheduler.index import Column, NodeSet, positions
from resource_policy.core.scheduler.layout import Holds, Layout
from resource_policy.core.scheduler.occupants import (
    Hold,
    Occupant,
    OwnClaim,
    Peers,
    Placed,
    clashes,
)
from resource_policy.core.scheduler.volumes import ATTACHMENTS

_UNREACHABLE = [Taint("node.kubernetes.io/unreachable", "", e) for e in ("NoSchedule", "NoExecute")]
_FEW = 32


class Closure(NamedTuple):
    """The nodes that take no pod."""

    drained: NodeSet = 0
    lost: NodeSet = 0
    removed: NodeSet = 0
    """Unlike the others, these no longer form a domain."""
    barred: NodeSet = 0
    """They are as ever, but the question leaves them out."""

    @property
    def gone(self) -> NodeSet:
        return self.drained | self.lost | self.removed


class Filter(NamedTuple):
    """One that depends on the other pods, with the nodes that pass it."""

    kind: Literal["port", "claim", "anti-affinity", "others' anti-affinity", "affinity", "spread"]
    nodes: NodeSet
    key: str = ""
    """The label of its domains, or the port or the claim."""


class Skew(NamedTuple):
    nodes: NodeSet
    """Those that form its domains."""
    counts: Counter[str]
    """Of the domains that have a pod that it selects."""
    domains: int

    def most(self, term: Spread, counts_itself: bool) -> int:
        """How many a domain may have, and still take the pod."""
        whole = len(self.counts) == self.domains >= term.min_domains
        return (min(self.counts.values()) if whole else 0) + term.max_skew - counts_itself


class _Census:
    """The pods of some Peers, by node. A Terminating one counts in all but a spread."""

    def __init__(self, placed: Iterable[Placed]) -> None:
        self.every, self.live, self.seen = Counter[int](), Counter[int](), 0
        for one in placed:
            self.every[one.node] += 1
            self.live[one.node] += one.live


class Trial:
    def __init__(self, layout: Layout, closure: Closure = Closure()) -> None:  # noqa: B008
        self.layout = layout
        self.close(closure)
        self._free: dict[str, list[int]] = {}
        self._columns: dict[str, Column] = {}
        self._touched: set[int] = set()
        """Those whose room may differ from the columns'."""
        self._freed, self._misses = 0, 0
        self._holds = Holds()
        self.left: set[Placed] = set()
        self._by_priority: dict[int, NodeSet] = {}
        self._come: dict[int, list[Placed]] = {}
        self._changes: dict[str | None, list[tuple[Placed, int, int]]] = {None: []}
        self._censuses: dict[Peers, _Census] = {}

    def close(self, closure: Closure) -> None:
        self.closure, index = closure, self.layout.index
        self.usable = index.every & ~(closure.gone | closure.barred | index.down)

    def on(self, node: int) -> list[Placed]:
        every = (*self.layout.on[node], *self._come.get(node, ()))
        return [one for one in every if one not in self.left]

    def hosting_below(self, priority: int) -> NodeSet:
        """All that have a pod of a lower one, and perhaps some that have lost it."""
        every = (*self.layout.by_priority.items(), *self._by_priority.items())
        return reduce(or_, (nodes for own, nodes in every if own < priority), 0)

    def place(self, pod: Occupant, node: int) -> Placed:
        priority = pod.constraints.priority
        self._by_priority[priority] = self._by_priority.get(priority, 0) | 1 << node
        self._come.setdefault(node, []).append(placed := Placed(pod, node))
        self._count(placed, 1, 1)
        return placed

    def evict(self, placed: Placed) -> None:
        """On a node that is lost or down, it stays Terminating."""
        self.left.add(placed)
        stuck = (self.closure.lost | self.layout.index.down) >> placed.node & 1
        self._count(placed, stuck - 1, -1)

    def restore(self, placed: Placed) -> None:
        self.left.discard(placed)
        self._count(placed, 1, 1)

    def free(self, resource: str) -> list[int]:
        if resource not in self._free:
            self._free[resource] = self.layout.free(resource).copy()
        return self._free[resource]

    def fits(self, requests: Mapping[str, int], node: int) -> bool:
        if all(self.free(name)[node] >= amount for name, amount in requests.items()):
            return True
        self._misses += 1
        return False

    def may_fit(self, requests: Amounts) -> NodeSet:
        """All that have the room, and perhaps some that have lost it."""
        if self._misses > max(_FEW, len(self.layout.nodes)):
            self._refresh()
        nodes = self.layout.index.every
        for name, amount in requests.items():
            nodes &= (self._columns.get(name) or self.layout.column(name)).at_least(amount)
        return nodes | self._freed

    def with_room(self, requests: Amounts) -> NodeSet:
        """Of the usable ones."""
        if len(self._touched) > _FEW:
            self._refresh()
        nodes = self.may_fit(requests) & self.usable
        for node in self._touched:
            if nodes >> node & 1 and not self.fits(requests, node):
                nodes ^= 1 << node
        return nodes

    def open_to(self, pod: Occupant) -> NodeSet:
        """The nodes that pass every filter but that of room."""
        nodes = self.layout.allowed(pod) & self.usable
        for found in self.filters(pod) if nodes else ():
            nodes &= found.nodes
        return nodes

    def candidates(self, pod: Occupant) -> NodeSet:
        nodes, roomy = self.open_to(pod), self.with_room(pod.requests)
        if pod.volumes.attachments:  # One that is in use on a node takes no second slot there.
            bare = Amounts({n: a for n, a in pod.requests.items() if not n.startswith(ATTACHMENTS)})
            for node in positions(nodes & self.with_room(bare) & ~roomy):
                there = {
                    v for one in self.on(node) for _, v in one.occupant.volumes.attachments if v
                }
                roomy |= self.fits(pod.volumes.slots(there), node) << node
        return nodes & roomy

    def filters(self, pod: Occupant) -> Iterator[Filter]:
        yield from self.exclusions(pod)
        if peers := pod.companions:
            yield self._affinity(pod, peers)
        for term, counted in pod.spread:
            skew = self.skew(pod, term, counted)
            yield Filter(
                "spread", self.below(term, skew, skew.most(term, counted.has(pod))), term.key
            )

    def exclusions(self, pod: Occupant) -> Iterator[Filter]:
        """The filters that only ever close a node as pods come."""
        tables, every = (self.layout.holds, self._holds), self.layout.index.every
        for hold in pod.holds:
            if isinstance(hold, HostPort):
                ports = {
                    p
                    for table in tables
                    for p in table.ports.get(hold.port, ())
                    if clashes(p, hold)
                }
                taken = sum(1 << n for n in {n for port in ports for n in self._holders(port)})
                yield Filter("port", every & ~taken, f"{hold.port}/{hold.protocol}")
            elif isinstance(hold, OwnClaim):
                yield Filter("claim", 0 if self._holders(hold) else every, hold.name)
            else:
                yield Filter(
                    "anti-affinity",
                    every & ~self.domains(self.census(hold.peers).every, hold.key),
                    hold.key,
                )
        for term in dict.fromkeys(term for table in tables for term in table.against(pod)):
            yield Filter(
                "others' anti-affinity",
                every & ~self.domains(self._holders(term), term.key),
                term.key,
            )

    def census(self, peers: Peers) -> _Census:
        if (found := self._censuses.get(peers)) is None:
            found = self._censuses[peers] = _Census(self.layout.peers(peers))
        (home,) = peers.namespaces if peers.namespaces and len(peers.namespaces) == 1 else (None,)
        changes = self._changes.get(home, [])
        for placed, every, live in changes[found.seen :]:
            if peers.has(placed.occupant):
                found.every[placed.node] += every
                found.live[placed.node] += live
        found.seen = len(changes)
        return found

    def domains(self, counts: Counter[int], key: str) -> NodeSet:
        """The nodes of each domain that has some."""
        nodes, by_value = self.layout.nodes, self.layout.index.values(key)
        values = {nodes[node].labels.get(key) for node, count in counts.items() if count > 0}
        return sum(by_value[value] for value in values if value is not None)

    def skew(self, pod: Occupant, term: Spread, counted: Peers) -> Skew:
        layout, placement = self.layout, pod.constraints.placement
        nodes = layout.index.every & ~self.closure.removed
        for other, _ in pod.spread:
            nodes &= layout.index.having(other.key)
        if term.honors_affinity:
            nodes &= layout.selected(placement)
        if term.honors_taints:
            nodes &= layout.tolerated(placement)
            for closed, taints in (
                (self.closure.drained, [CORDON]),
                (self.closure.lost, _UNREACHABLE),
            ):
                if not all(
                    any(t.tolerates(taint) for t in placement.tolerations) for taint in taints
                ):
                    nodes &= ~closed
        counts = Counter[str]()
        for node, count in self.census(counted).live.items():
            if count > 0 and nodes >> node & 1:
                counts[layout.nodes[node].labels[term.key]] += count
        return Skew(nodes, counts, layout.index.count_values(term.key, nodes))

    def below(self, term: Spread, skew: Skew, most: int) -> NodeSet:
        """The nodes whose domain has no more than that."""
        by_value = self.layout.index.values(term.key)
        full = sum(by_value[value] for value, count in skew.counts.items() if count > most)
        return self.layout.index.having(term.key) & ~full

    def _affinity(self, pod: Occupant, peers: Peers) -> Filter:
        keys, counts = [term.key for term in pod.constraints.affinity], self.census(peers).every
        found = [self.domains(counts, key) for key in keys]
        if not any(found) and peers.has(pod):  # The first of a group may go anywhere.
            found = [self.layout.index.having(key) for key in keys]
        return Filter("affinity", reduce(and_, found), " and ".join(dict.fromkeys(keys)))

    def _holders(self, hold: Hold) -> Counter[int]:
        today, change = self.layout.holds.nodes.get(hold), self._holds.nodes.get(hold)
        return (today or Counter()) + change if change else today or Counter()

    def _count(self, placed: Placed, every: int, live: int) -> None:
        pod, node = placed.occupant, placed.node
        self._changes[None].append(change := (placed, every, live))
        self._changes.setdefault(pod.namespace, []).append(change)
        if not every:
            return
        for name, amount in pod.requests.items():
            self.free(name)[node] -= every * amount
        if pod.holds:
            self._holds.add(pod, node, every)
        if every < 0:
            self._freed |= 1 << node
        self._touched.add(node)

    def _refresh(self) -> None:
        self._columns = {name: Column(free.copy()) for name, free in self._free.items()}
        self._touched, self._freed, self._misses = set(), 0, 0
