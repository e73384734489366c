"""Writes each namespace's LimitRange."""

from typing import Any

from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.owned import OwnedReconciler, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.model.records import LimitRange, Policy
from resource_policy.core.policy.desired import Decision
from resource_policy.kube.decode.kinds import LIMIT_RANGES


class LimitRangeReconciler(OwnedReconciler[LimitRange]):
    name = "limitrange"

    def __init__(self, state: State, queue: WorkQueue, contests: ContestedObjects) -> None:
        super().__init__(state, queue, state.limit_ranges, contests)

    def decision(self, namespace: str) -> Decision:
        return self._state.decision(namespace)

    def body(self, namespace: str, holder: Policy, current: LimitRange | None) -> dict[str, Any]:
        """As a merge patch, this replaces the limits whole."""
        spec = {"limits": [limit.manifest() for limit in holder.limits]}
        heirs = self.decision(namespace).heirs
        return owned_object(LIMIT_RANGES, holder, current, heirs=heirs, spec=spec)
