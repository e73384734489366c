"""Tracks the pods that the scheduler rejects, the room on the nodes, and why each pod waits."""

import asyncio
from collections import Counter

from msgspec import Struct
from msgspec.structs import replace
from prometheus_client import Histogram

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.controller.pacing import Pacer
from resource_policy.controller.watch.state import State
from resource_policy.core.model.placement import Node
from resource_policy.core.model.records import Pod, Profile, Rejection
from resource_policy.core.model.resources import BARE_POD, CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.model.sharing import shared, shared_record
from resource_policy.core.scheduler.fit import Capacity, Fit, Usage, add_usage, needs_verdict
from resource_policy.core.scheduler.index import NodeIndex

MAX_RESOURCE_LABELS = 32
"""Beside cpu and memory. Half of them are kept for resources that some node has."""
_VERDICT_SHARE = 0.25
_NO_PROFILE = Profile(resources=BARE_POD)
_WAIT_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600)


class Waiting(Struct, gc=False):
    """A pod from its first rejection until it is bound or gone."""

    namespace: str
    pod: Pod
    """Without its profile, of which `needs` is all that counts here."""
    since: float
    needs: Amounts = NOTHING
    counted: tuple[str, ...] = ()
    fit: Fit | None = None
    short_of: tuple[str, ...] = ()
    """The values of the label `resource` that it counts under now."""
    devices: tuple[str, ...] = ()
    """What its claims lack."""


class Room(Struct, frozen=True):
    allocatable: int
    requested: int
    largest_free: int


class Scheduling:
    def __init__(self, state: State) -> None:
        self.waiting: dict[str, Waiting] = {}
        """By the pod's UID."""
        self.rejections = Counter(dict.fromkeys(CPU_AND_MEMORY, 0))
        self.waits = Histogram(
            f"{names.METRIC_PREFIX}scheduling_wait_seconds",
            "How long pods waited from their first rejection until they were bound",
            buckets=_WAIT_BUCKETS,
            registry=None,
        )
        self.room: dict[str, Room] = {}
        """Empty until the nodes are counted, which comes before any verdict."""
        self._state = state
        self._usage: Usage = {}
        self._per_node: Usage = {}
        self._on_nodes: set[str] = set()
        self._index: NodeIndex | None = None
        self._changed = asyncio.Event()

    async def run(self) -> None:
        await self._state.wait_until_synced()
        pacer = Pacer(self._state.clock, _VERDICT_SHARE)
        while True:
            self._changed.clear()
            pacer.begin()
            if (index := self._index) is None:
                index = self._index = NodeIndex(self._state.nodes.within().values())
                await pacer.breathe()
            capacity = Capacity(index, self._usage, self._per_node)
            self.room = {
                name: Room(
                    capacity.allocatable(name),
                    capacity.requested(name),
                    capacity.largest_free(name),
                )
                for name in CPU_AND_MEMORY
            }
            # Those that have no verdict yet go first.
            for entry in sorted(self.waiting.values(), key=lambda found: found.fit is not None):
                pod = entry.pod
                if pod.rejection and needs_verdict(pod):
                    entry.fit = capacity.fit(entry.needs, pod.rejection.placement)
                await pacer.breathe()
            del capacity
            await pacer.rest()
            await self._changed.wait()

    def on_node(self, _: str, _name: str, _old: Node | None, new: Node | None) -> None:
        self._on_nodes.update(new.allocatable if new else ())
        self._index = None
        self._changed.set()

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        same_room = (
            old
            and new
            and old.profile.resources == new.profile.resources
            and (old.node, old.held, old.profile.per_node)
            == (new.node, new.held, new.profile.per_node)
        )
        if not same_room:
            for pod, sign in ((old, -1), (new, 1)):
                if pod and pod.node:
                    add_usage(self._usage, pod, sign)
                    if pod.profile.per_node:
                        add_usage(self._per_node, pod, sign)
                    self._changed.set()
        if old and (new is None or new.uid != old.uid):
            self.waiting.pop(old.uid, None)
        if new and (new.rejection or new.uid in self.waiting):
            self._track(namespace, new)

    def on_devices(self, uid: str, devices: tuple[str, ...]) -> None:
        if (entry := self.waiting.get(uid)) and entry.pod.rejection:
            entry.devices = devices
            self._count(entry, entry.pod.rejection)

    def _count(self, entry: Waiting, rejection: Rejection) -> None:
        lacking = (*rejection.short_of, *(entry.devices if rejection.claims else ()))
        entry.short_of = shared(tuple(dict.fromkeys(map(self._label, lacking))))
        fresh = tuple(name for name in entry.short_of if name not in entry.counted)
        self.rejections.update(fresh)
        entry.counted = shared(entry.counted + fresh)

    def _label(self, resource: str) -> str:
        """Tenants choose these names, and a counter's series stays for good."""
        named = len(self.rejections) - len(CPU_AND_MEMORY) - ("other" in self.rejections)
        if named < MAX_RESOURCE_LABELS // (1 if resource in self._on_nodes else 2):
            self.rejections.setdefault(resource, 0)
        return resource if resource in self.rejections else "other"

    def _track(self, namespace: str, pod: Pod) -> None:
        if pod.rejection:
            entry = self.waiting.setdefault(pod.uid, Waiting(namespace, pod, pod.rejection.since))
            self._count(entry, pod.rejection)
            self._changed.set()
        entry = self.waiting[pod.uid]
        entry.pod, entry.needs = _slim(pod), scheduled_requests(pod.profile.resources)
        if pod.node:
            self.waits.observe(max(0, self._state.clock.wall() - entry.since))
        if pod.node or not pod.live:
            del self.waiting[pod.uid]


def _slim(pod: Pod) -> Pod:
    found = pod.rejection
    rejection = found and replace(
        found,
        words="",
        insufficient=shared(found.insufficient),
        placement=shared_record(found.placement),
    )
    return replace(pod, profile=_NO_PROFILE, rejection=rejection)
