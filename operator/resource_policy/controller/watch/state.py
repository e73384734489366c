"""What the operator knows of the cluster, and which namespaces need another look."""

import asyncio
from collections import deque
from datetime import UTC, datetime
from typing import Any

from resource_policy.controller.watch.feed import Feed
from resource_policy.core.model.records import Namespace, Pod, Policy, Workload
from resource_policy.core.policy.desired import Decision, decide
from resource_policy.core.policy.selection import Selection, select
from resource_policy.kube import kinds


class State:
    def __init__(self, patience: float) -> None:
        self.policies = Feed(kinds.POLICIES, patience)
        self.namespaces = Feed(kinds.NAMESPACES, patience)
        self.limit_ranges = Feed(kinds.LIMIT_RANGES, patience)
        self.pods = Feed(kinds.PODS, patience)
        self.nodes = Feed(kinds.NODES, patience)
        self.workload_feeds = [Feed(kind, patience) for kind in kinds.WORKLOADS]
        self.feeds: list[Feed[Any]] = [
            *(self.policies, self.namespaces, self.limit_ranges, self.pods, self.nodes),
            *self.workload_feeds,
        ]
        self.workloads: dict[str, dict[str, Workload]] = {}
        """By namespace, then by UID."""
        self.stalled: tuple[str, ...] = ()
        self.synced = False
        """Set once every kind has been listed. Until then nothing is written or counted."""

        self.changed = asyncio.Event()
        self.dirty: set[str] = set()
        self.reselected: set[str] = set()
        """The dirty namespaces whose rules may have changed too."""
        self.dirty_policies: set[str] = set()
        self.epoch = 0
        """Counts changes to the rules, so that work begun under older ones can be told."""
        self._selections: dict[str, Selection] = {}
        self._recent: deque[Selection] = deque(maxlen=8)

    async def wait_until_synced(self) -> None:
        while not all(feed.synced for feed in self.feeds):
            await asyncio.sleep(0.02)
        self.synced = True

    @property
    def rules_are_fresh(self) -> bool:
        return self.policies.fresh and self.namespaces.fresh and self.limit_ranges.fresh

    def selection(self, name: str) -> Selection:
        if (selection := self._selections.get(name)) is None:
            namespace = self.namespaces.within().get(name)
            if namespace is None:
                return Selection()
            policies = self.policies.within().values()
            selection = select(policies, namespace, datetime.now(UTC))
            # Most namespaces come out the same as one of the last few, and can share it.
            if selection not in self._recent:
                self._recent.appendleft(selection)
            selection = self._selections[name] = self._recent[self._recent.index(selection)]
        return selection

    def decision(self, name: str) -> Decision:
        namespace = self.namespaces.within().get(name)
        if namespace is None:
            return Decision()
        existing = self.limit_ranges.within(name)
        return decide(namespace, self.selection(name), existing, self.policies.within())

    def touch(self, namespace: str, *_: object) -> None:
        self.dirty.add(namespace)
        self.changed.set()

    def reselect(self, *versions: Policy) -> None:
        """Take another look at every namespace that a version of a policy may bear on."""
        self.epoch += 1
        self.dirty_policies.update(policy.name for policy in versions)
        self.changed.set()
        for name, namespace in self.namespaces.within().items():
            if any(
                policy.spec is None or policy.spec.namespace_selector.matches(namespace.labels)
                for policy in versions
            ):
                self._reselect_namespace(name)

    def _reselect_namespace(self, name: str) -> None:
        self._selections.pop(name, None)
        self.reselected.add(name)
        self.touch(name)

    def on_policy(self, _: str, name: str, old: Policy | None, new: Policy | None) -> None:
        if old and new and (old.uid, old.generation) == (new.uid, new.generation):
            self.dirty_policies.add(name)
            self.changed.set()
            return
        self.stalled = tuple(p.name for p in self.policies.within().values() if p.spec is None)
        self.reselect(*filter(None, (old, new)))

    def on_namespace(self, _: str, name: str, *_versions: Namespace | None) -> None:
        self._reselect_namespace(name)

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        if not (old and new and old.profile is new.profile and old.live == new.live):
            self.touch(namespace)

    def on_workload(
        self, namespace: str, _: str, old: Workload | None, new: Workload | None
    ) -> None:
        known = self.workloads.setdefault(namespace, {})
        if old:
            known.pop(old.ref.uid, None)
        if new:
            known[new.ref.uid] = new
        if not known:
            del self.workloads[namespace]
        self.touch(namespace)
