"""Counts the OOM kills that pods' statuses report."""

from collections import Counter

from resource_policy.api.policy import QOS_CLASSES
from resource_policy.controller.watch.state import State
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.records import Namespace, Pod


class OomKills:
    def __init__(self, state: State) -> None:
        self.counts: Counter[tuple[str, ...]] = Counter()
        """By namespace and class."""
        self._state = state

    def on_pod(self, namespace: str, _: str, old: Pod | None, new: Pod | None) -> None:
        # Kills in the first listing are from before the start, and would be counted at each one.
        if new and new.oom_kills and self._state.pods.synced:
            seen = old.oom_kills if old and old.uid == new.uid else ()
            if fresh := sum(kill not in seen for kill in new.oom_kills):
                self.counts[namespace, qos_class(new.profile.resources)] += fresh

    def on_namespace(self, _: str, name: str, _old: object, new: Namespace | None) -> None:
        if new is None:
            for found in QOS_CLASSES:
                self.counts.pop((name, found), None)
