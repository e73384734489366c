"""Tracks the pods that the scheduler rejects, the room on the nodes, and why each pod waits."""

import asyncio
import time
from collections import Counter

from msgspec import Struct
from prometheus_client import Histogram

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.controller.pacing import Pacer
from resource_policy.controller.watch.state import State
from resource_policy.core.model.records import Pod
from resource_policy.core.model.shape import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.nodes.fit import Capacity, Fit, Usage, add_usage, needs_verdict
from resource_policy.core.nodes.index import NodeIndex

_WAIT_BUCKETS = (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600)


class Waiting(Struct, gc=False):
    """A pod from its first rejection until it is bound or gone."""

    namespace: str
    pod: Pod
    since: float
    needs: Amounts = NOTHING
    counted: tuple[str, ...] = ()
    fit: Fit | None = None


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
        """Empty until the first verdicts are in."""
        self._state = state
        self._usage: Usage = {}
        self._index: NodeIndex | None = None
        self._changed = asyncio.Event()

    async def run(self) -> None:
        await self._state.wait_until_synced()
        pacer = Pacer()
        while True:
            self._changed.clear()
            pacer.begin()
            if self._index is None:
                self._index = NodeIndex(self._state.nodes.within().values())
            capacity = Capacity(self._index, self._usage)
            for entry in list(self.waiting.values()):
                await pacer.breathe()
                pod = entry.pod
                if pod.rejection and needs_verdict(pod):
                    entry.fit = capacity.fit(entry.needs, pod.rejection.placement)
            self.room = {
                name: Room(
                    capacity.allocatable(name),
                    capacity.requested(name),
                    capacity.largest_free(name),
                )
                for name in CPU_AND_MEMORY
            }
            del capacity
            await pacer.rest()
            await self._changed.wait()

    def on_node(self, *_: object) -> None:
        self._index = None
        self._changed.set()

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        same_room = old and new and old.node == new.node and old.profile.shape is new.profile.shape
        if not same_room:
            for pod, sign in ((old, -1), (new, 1)):
                if pod and pod.node:
                    add_usage(self._usage, pod, sign)
                    self._changed.set()
        if old and (new is None or new.uid != old.uid):
            self.waiting.pop(old.uid, None)
        if new and (new.rejection or new.uid in self.waiting):
            self._track(namespace, new)

    def _track(self, namespace: str, pod: Pod) -> None:
        if pod.rejection:
            entry = self.waiting.setdefault(pod.uid, Waiting(namespace, pod, pod.rejection.since))
            fresh = tuple(name for name in pod.rejection.insufficient if name not in entry.counted)
            self.rejections.update(fresh)
            entry.counted += fresh
            self._changed.set()
        entry = self.waiting[pod.uid]
        entry.pod, entry.needs = pod, scheduled_requests(pod.profile.shape)
        if pod.node:
            self.waits.observe(max(0, time.time() - entry.since))
        if pod.node or not pod.live:
            del self.waiting[pod.uid]
