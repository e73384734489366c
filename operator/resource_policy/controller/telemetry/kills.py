"""Counts the OOM kills and the evictions that pods' statuses report."""

from collections import Counter

from resource_policy.controller.watch.state import State
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.kubelet.evictions import eviction_cause
from resource_policy.core.model.records import Namespace, Pod


class Kills:
    def __init__(self, state: State) -> None:
        self.oom: dict[str, Counter[str]] = {}
        """By namespace and class."""
        self.evictions: dict[str, Counter[str]] = {}
        """By namespace and resource."""
        self._state = state

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        # Those in the first listing are from before the start, and would be counted at each one.
        if not (new and (new.oom_kills or new.symptoms) and self._state.pods.synced):
            return
        old = old if old and old.uid == new.uid else None
        if fresh := sum(not old or kill not in old.oom_kills for kill in new.oom_kills):
            self.oom.setdefault(namespace, Counter())[qos_class(new.resources)] += fresh
        if (evicted := new.shows("evicted")) and not (old and old.shows("evicted")):
            self.evictions.setdefault(namespace, Counter())[
                eviction_cause(evicted.words).resource
            ] += 1

    def on_namespace(self, _: str, name: str, _old: object, new: Namespace | None) -> None:
        if new is None:
            self.oom.pop(name, None)
            self.evictions.pop(name, None)
