"""What holds for a set of pods in every order, shown by counting.

A pod is stranded if no node takes it once nothing moves any more. So it is sure to fit if the
others can't close all its nodes, wherever they go. And some pod is sure to be stranded if more
pods need a set of nodes than those have places.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.scheduling import HostPort, Spread
from resource_policy.core.scheduler.index import NodeSet, members, positions
from resource_policy.core.scheduler.layout import Holds
from resource_policy.core.scheduler.occupants import (
    Apart,
    Hold,
    Occupant,
    OwnClaim,
    Peers,
    Placed,
    clashes,
    exclusive,
)
from resource_policy.core.scheduler.orders import Move, can_preempt
from resource_policy.core.scheduler.trial import Trial

_FEW_KINDS, _MOST_VICTIMS = 64, 20_000
_Short = tuple[list[Occupant], int]
_Rivals = Counter[str]
"""How many pods can each close a domain, by its label. A node's own has none."""


class _Demand(NamedTuple):
    pods: int
    total: Counter[str]
    largest: Counter[str]


def _demand_of(pods: Counter[Occupant]) -> _Demand:
    found = _Demand(pods.total(), Counter(), Counter())
    for pod, count in pods.items():
        for name, amount in pod.requests.items():
            found.total[name] += count * amount
            found.largest[name] = max(amount, found.largest[name])
    return found


def _by_resource(
    pods: list[Occupant], nodes: NodeSet, trial: Trial
) -> Iterator[tuple[str, list[Occupant], list[int]]]:
    """With the pods that request it, the largest first, and what each node has free."""
    for name in sorted({name for pod in pods for name in pod.requests}):
        asking = sorted((p for p in pods if name in p.requests), key=lambda p: -p.requests[name])
        yield name, asking, [max(0, amount) for amount in members(trial.free(name), nodes)]


class Proofs:
    """On a trial from which the old pods have gone, and to which no new one has come."""

    def __init__(self, trial: Trial, moves: Sequence[Move]) -> None:
        self._trial, self._layout, self._moves = trial, trial.layout, moves
        self._coming = Counter(move.pod for move in moves)
        self.pods = Counter(move.pod for move in moves if move.workload)
        self._holds, self._homes = Holds(), dict[str, list[Occupant]]()
        for pod, count in self._coming.items():
            self._homes.setdefault(pod.namespace, []).append(pod)
            self._holds.add(pod, 0, count)
        self._safe: dict[tuple[NodeSet, int, Amounts], bool] = {}

    def fits(self, pod: Occupant) -> bool:
        trial, index = self._trial, self._layout.index
        nodes, rivals = self._layout.allowed(pod) & trial.usable, self._rivals(pod)
        if rivals is None:
            return False
        for found in trial.exclusions(pod):
            nodes &= found.nodes
        if pod.companions:
            for term in pod.constraints.affinity:
                nodes &= trial.domains(trial.census(pod.companions).every, term.key)
        each_domain = None
        for term, counted in pod.spread:
            skew = trial.skew(pod, term, counted)
            nodes &= skew.nodes
            most = skew.most(term, counted.has(pod))
            peers = self._count(counted) - counted.has(pod)
            if (
                not each_domain
                and skew.domains >= term.min_domains
                and index.count_values(term.key, nodes) == skew.domains <= _FEW_KINDS
            ):
                each_domain = [
                    alike for alike in index.values(term.key).values() if alike & skew.nodes
                ]
                continue  # The emptiest domain always passes, so each must keep a node.
            nodes &= trial.below(term, skew, most)
            if max(skew.counts.values(), default=0) + peers > most:
                rivals["" if index.is_unique(term.key) else term.key] += peers
        on_node, wide = rivals.pop("", 0), +rivals
        if each_domain:
            return not wide and all(self._keeps_one(pod, nodes, on_node, d) for d in each_domain)
        if len(wide) != 1:
            return not wide and self._keeps_one(pod, nodes, on_node, index.every)
        ((key, count),) = wide.items()
        safe = (d for d in index.values(key).values() if self._keeps_one(pod, nodes, on_node, d))
        return len(list(islice(safe, count + 1))) > count

    def _rivals(self, pod: Occupant) -> _Rivals | None:
        """None if another pod could shut it out of all nodes."""
        rivals, held, unique = _Rivals(), self._holds.nodes, self._layout.index.is_unique
        for hold in pod.holds:
            if isinstance(hold, OwnClaim) and held[hold][0] > 1:
                return None
            if isinstance(hold, HostPort):
                rivals[""] += (
                    sum(held[p][0] for p in self._holds.ports[hold.port] if clashes(p, hold)) - 1
                )
            elif isinstance(hold, Apart):
                rivals["" if unique(hold.key) else hold.key] += self._count(
                    hold.peers
                ) - hold.peers.has(pod)
        for term in self._holds.against(pod):
            if term in pod.holds:  # Those that it selects are counted already.
                others = sum(self._coming[o] for o in self._holders[term] if not term.peers.has(o))
            else:
                others = held[term][0]
            rivals["" if unique(term.key) else term.key] += others
        return rivals

    def _keeps_one(self, pod: Occupant, nodes: NodeSet, rivals: int, domain: NodeSet) -> bool:
        """Whether one of these keeps room for it, with that many pods able to close one each."""
        nodes &= domain
        if (nodes & self._trial.with_room(pod.requests)).bit_count() >= len(self._moves):
            return True
        if len(self._coming) > _FEW_KINDS < nodes.bit_count():
            # What holds for the largest of all holds for each, so few cases need working out.
            wide = self._layout.allowed(pod) & self._trial.usable & domain
            closed = 1 << (rivals + (wide & ~nodes).bit_count()).bit_length()
            asked = Amounts({name: self._demand.largest[name] for name in pod.requests})
            if (key := (wide, closed, asked)) not in self._safe:
                self._safe[key] = self._outlasts(asked, wide, self._demand, closed=closed - 1)
            return self._safe[key]
        if len(self._coming) > 4 * _FEW_KINDS:
            return self._outlasts(pod.requests, nodes, self._demand, rivals)
        others = Counter(
            {o: n - (o == pod) for o, n in self._coming.items() if self._layout.allowed(o) & nodes}
        )
        return self._outlasts(pod.requests, nodes, _demand_of(+others), rivals)

    def _outlasts(
        self, asked: Amounts, nodes: NodeSet, others: _Demand, rivals: int = 0, closed: int = 0
    ) -> bool:
        """Closing a node takes so many of the other pods, and such a share of what they request."""
        total, largest = others.total, others.largest
        counts, shares, scarce = list[float](), list[float](), set[str]()
        for node in positions(nodes & self._trial.with_room(asked)):
            slack = {
                name: self._trial.free(name)[node] - amount + 1 for name, amount in asked.items()
            }
            tight = {name: amount for name, amount in slack.items() if amount <= total[name]}
            counts.append(
                min((-(-n // largest[name]) for name, n in tight.items()), default=float("inf"))
            )
            shares.append(min((n / total[name] for name, n in tight.items()), default=float("inf")))
            scarce.update(tight)
        if (kept := len(counts) - rivals - closed) <= 0:
            return False
        return (
            sum(sorted(counts)[:kept]) + rivals > others.pods
            or sum(sorted(shares)[:kept]) > len(scarce) + 1e-9
        )

    def short(self, unproved: Sequence[Occupant]) -> Iterator[_Short]:
        """Sets of kinds of pod, with how many of those pods at least find no node.

        That is 0 where they may all find one, at the cost of a pod that they preempt.
        """
        trial = self._trial
        if preemptors := [pod for pod in unproved if can_preempt(trial, pod)]:
            # Those that give way need room again, so the sum still counts.
            yield from ((pods, 0) for pods, _ in self.above_all_room())
            if (cleared := self._without_lower(preemptors)) is None:
                return
            trial = cleared
        places = {pod: self._at_best(pod, trial, bool(preemptors)) for pod in self.pods}
        for pod in unproved:
            if (
                missing := self.pods[pod] - self._places(pod, places[pod], trial, bool(preemptors))
            ) > 0:
                yield [pod], missing
        sets = [nodes for nodes, _ in Counter(places[pod] for pod in unproved).most_common(8)]
        for nodes in dict.fromkeys((*sets, reduce(or_, places.values(), 0))):
            # The pods that can go nowhere else, against all that these nodes have.
            inside = [pod for pod, own in places.items() if own and not own & ~nodes]
            yield from self._above_the_sum(inside, nodes, trial)
            yield from self._too_many(inside, nodes, trial)

    def above_all_room(self) -> Iterator[_Short]:
        return self._above_the_sum(list(self.pods), self._trial.usable, self._trial)

    def _without_lower(self, pods: list[Occupant]) -> Trial | None:
        """With all gone that those could preempt. None if they are too many to work out."""
        priority, left = max(pod.constraints.priority for pod in pods), self._trial.left
        nodes = reduce(or_, map(self._layout.allowed, pods)) & self._trial.usable
        every = (one for own in members(self._layout.on, nodes) for one in own if one.live)
        lower = (one for one in every if one.occupant.constraints.priority < priority)
        if len(victims := {*islice(lower, _MOST_VICTIMS)}) == _MOST_VICTIMS:
            return None
        trial = Trial(self._layout, self._trial.closure)
        for one in victims | left:
            trial.evict(one)
        return trial

    def _at_best(self, pod: Occupant, trial: Trial, preempting: bool) -> NodeSet:
        nodes = self._layout.allowed(pod) & trial.with_room(pod.requests)
        for found in trial.exclusions(pod):
            nodes &= found.nodes
        for term, _ in pod.spread:
            nodes &= self._layout.index.having(term.key)
        if (peers := pod.companions) and not (preempting or self._count(peers)):
            present = Counter(one.node for one in self._layout.peers(peers))
            for key in (wanted.key for wanted in pod.constraints.affinity):
                nodes &= trial.domains(present, key)
        return nodes

    def _places(self, pod: Occupant, nodes: NodeSet, trial: Trial, preempting: bool) -> int:
        """For so many like it at the most. It stops counting at their number."""
        wanted, index = self.pods[pod], self._layout.index
        alone = exclusive(pod)

        def room(nodes: NodeSet) -> int:
            most = min([wanted, *(self._seats(hold, nodes) for hold in alone)])
            if nodes.bit_count() >= most:
                return most
            each = (
                min(trial.free(r)[n] // a for r, a in pod.requests.items())
                for n in positions(nodes)
            )
            return min(most, sum(each))

        most = room(nodes)
        for term, counted in () if preempting else pod.spread:
            if counted.has(pod) and len(index.values(term.key)) <= _FEW_KINDS:
                most = min(
                    most,
                    self._spread_places(
                        pod,
                        term,
                        counted,
                        {v: room(d & nodes) for v, d in index.values(term.key).items()},
                    ),
                )
        return most

    def _seats(self, hold: Hold, nodes: NodeSet) -> int:
        """For pods that all hold this against each other."""
        if not isinstance(hold, Apart):
            return min(nodes.bit_count(), 1) if isinstance(hold, OwnClaim) else nodes.bit_count()
        if nodes & ~self._layout.index.having(hold.key):
            return len(self._moves)
        return self._layout.index.count_values(hold.key, nodes)

    def _spread_places(
        self, pod: Occupant, term: Spread, counted: Peers, room: dict[str, int]
    ) -> int:
        """No domain gets further ahead of the emptiest than the skew, and that one is bounded."""
        trial, layout = self._trial, self._layout
        skew, by_value = trial.skew(pod, term, counted), layout.index.values(term.key)
        domains = [value for value in room if by_value[value] & skew.nodes]
        others = [
            (self._coming[o], layout.allowed(o) & trial.usable)
            for o in self._among(counted)
            if o != pod
        ]
        best = {
            d: skew.counts[d] + room[d] + sum(n for n, nodes in others if nodes & by_value[d])
            for d in domains
        }
        # Old pods that have yet to be evicted count too, but never a pod's own predecessor.
        replaced = self._replaced[pod]
        going = [
            one for one in layout.peers(counted) if skew.nodes >> one.node & 1 and one in trial.left
        ]

        def places(lingering: Counter[str]) -> int:
            least = (
                min((best[d] + lingering[d] for d in domains), default=0)
                if len(domains) >= term.min_domains
                else 0
            )
            return sum(
                max(0, min(room[d], least + term.max_skew - skew.counts[d])) for d in domains
            )

        def by_domain(pods: Iterable[Placed]) -> Counter[str]:
            return Counter(layout.nodes[one.node].labels[term.key] for one in pods)

        at_last = by_domain(one for one in going if one not in replaced)
        if None not in replaced and not places(at_last):  # The last to come finds them all gone.
            return min(self.pods[pod] - 1, places(by_domain(going)))
        return places(by_domain(going))

    def _above_the_sum(
        self, pods: list[Occupant], nodes: NodeSet, trial: Trial
    ) -> Iterator[_Short]:
        for name, asking, free in _by_resource(pods, nodes, trial):
            if (excess := sum(p.requests[name] * self.pods[p] for p in asking) - sum(free)) > 0:
                yield asking, -(-excess // asking[0].requests[name])

    def _too_many(self, pods: list[Occupant], nodes: NodeSet, trial: Trial) -> Iterator[_Short]:
        """Of the largest ones, or of those that keep each other away."""
        for name, asking, free in _by_resource(pods, nodes, trial):
            for count, least in enumerate(asking[:_FEW_KINDS], 1):
                slots = sum(amount // least.requests[name] for amount in free)
                if (missing := sum(self.pods[p] for p in asking[:count]) - slots) > 0:
                    yield asking[:count], missing
        holders: dict[Hold, list[Occupant]] = {}
        for pod in pods:
            for hold in exclusive(pod):
                holders.setdefault(hold, []).append(pod)
        for hold, rivals in holders.items():
            if (missing := sum(self.pods[p] for p in rivals) - self._seats(hold, nodes)) > 0:
                yield rivals, missing

    def _among(self, peers: Peers) -> Iterator[Occupant]:
        """Of the pods that come."""
        homes = self._homes if peers.namespaces is None else peers.namespaces
        return (pod for home in homes for pod in self._homes.get(home, ()) if peers.has(pod))

    def _count(self, peers: Peers) -> int:
        return sum(self._coming[pod] for pod in self._among(peers))

    @cached_property
    def _replaced(self) -> dict[Occupant, list[Placed | None]]:
        found: dict[Occupant, list[Placed | None]] = {}
        for move in self._moves:
            found.setdefault(move.pod, []).append(move.old)
        return found

    @cached_property
    def _holders(self) -> dict[Hold, list[Occupant]]:
        found: dict[Hold, list[Occupant]] = {}
        for pod in self._coming:
            for hold in pod.holds:
                found.setdefault(hold, []).append(pod)
        return found

    @cached_property
    def _demand(self) -> _Demand:
        return _demand_of(self._coming)
