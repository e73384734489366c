"""Writes each namespace's LimitRange."""

from typing import Any

from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import Contests
from resource_policy.controller.writes.owned import OwnedObjects, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.model.records import LimitRange, Policy, Ref
from resource_policy.core.policy.desired import Decision
from resource_policy.kube.kinds import LIMIT_RANGES


class LimitRanges(OwnedObjects[LimitRange]):
    name = "limitrange"

    def __init__(self, state: State, queue: WorkQueue, contests: Contests | None = None) -> None:
        super().__init__(state, queue, state.limit_ranges, contests)

    def decision(self, namespace: str) -> Decision:
        return self._state.decision(namespace)

    def body(self, namespace: str, holder: Policy, current: LimitRange | None) -> dict[str, Any]:
        return manifest(holder, current, self.decision(namespace).heirs)


def manifest(
    policy: Policy, current: LimitRange | None = None, heirs: tuple[Ref, ...] = ()
) -> dict[str, Any]:
    """As a merge patch, this replaces the limits whole."""
    limits = [limit.manifest() for limit in policy.limits]
    return owned_object(LIMIT_RANGES, policy, current, heirs=heirs, spec={"limits": limits})
