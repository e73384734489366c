"""The operator's parts, as they were when each could be built without the others."""

from types import SimpleNamespace
from typing import Any

from resource_policy.compat.stand_ins import Adapts
from resource_policy.controller.reviewer import ReviewLoop
from resource_policy.controller.watch.feed import Feed
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.events import Events
from resource_policy.controller.writes.limit_ranges import LimitRangeReconciler
from resource_policy.controller.writes.owned import OwnedReconciler, owned_object
from resource_policy.controller.writes.pod_flags import FlagReconciler
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.controller.writes.quotas import QuotaReconciler
from resource_policy.controller.writes.statuses import Statuses
from resource_policy.core.model.records import LimitRange, Pod, Policy
from resource_policy.core.policy.desired import NO_DECISION
from resource_policy.kube.kinds import LIMIT_RANGES

_IDLE: Any = SimpleNamespace(
    consider=lambda _: NO_DECISION,
    errors={},
    announce=lambda _: None,
    note=lambda *_: None,
    tallied=tuple,
)
"""In place of a part that wasn't given."""


class FeedMembers:
    def finish_listing(self: Any) -> None:
        list(self.finishing())


class Contests(ContestedObjects, metaclass=Adapts):
    def __init__(self, state: State, events: Events | None = None) -> None:
        super().__init__(state, events or _IDLE)


class OwnedObjects(OwnedReconciler[Any], metaclass=Adapts):
    def __init__(
        self, state: State, queue: WorkQueue, feed: Feed[Any], contests: ContestedObjects | None
    ) -> None:
        super().__init__(state, queue, feed, contests or Contests(state))


class LimitRanges(LimitRangeReconciler, metaclass=Adapts):
    def __init__(
        self, state: State, queue: WorkQueue, contests: ContestedObjects | None = None
    ) -> None:
        super().__init__(state, queue, contests or Contests(state))


def manifest(policy: Policy, current: LimitRange | None = None) -> dict[str, Any]:
    spec = {"limits": [limit.manifest() for limit in policy.limits]}
    return owned_object(LIMIT_RANGES, policy, current, spec=spec)


class Quotas(QuotaReconciler, metaclass=Adapts):
    def __init__(self, state: State, queue: WorkQueue, contests: ContestedObjects) -> None:
        super().__init__(state, queue, contests, ())


class PodFlags(FlagReconciler, metaclass=Adapts):
    def __init__(
        self,
        state: State,
        queue: WorkQueue,
        events: Events,
        contests: ContestedObjects | None = None,
    ) -> None:
        super().__init__(state, queue, events, contests or Contests(state))


class Reviewer(ReviewLoop, metaclass=Adapts):
    """It keeps quotas and AppliedResourcePolicies only once those attributes are set."""

    def __init__(
        self,
        state: State,
        limit_ranges: LimitRangeReconciler,
        flags: FlagReconciler,
        statuses: Statuses,
        events: Events,
        contests: ContestedObjects | None = None,
    ) -> None:
        owned, contests = (limit_ranges, _IDLE, _IDLE), contests or Contests(state)
        super().__init__(state, {}, owned, flags, statuses, events, contests, _IDLE)


def _optional(name: str) -> property:
    return property(
        lambda self: None if (part := getattr(self, name)) is _IDLE else part,
        lambda self, part: setattr(self, name, part or _IDLE),
    )


class ReviewLoopMembers:
    quotas, applied = _optional("_quotas"), _optional("_applied")


class FlagReconcilerMembers:
    def consider_all(self: Any, namespace: str) -> None:
        list(self.considering(namespace))

    def on_pod(self: Any, namespace: str, name: str, old: Pod | None, pod: Pod | None) -> None:
        self.holds.on_pod(namespace, name, old, pod)
        self.on_change(namespace, name, old, pod, self._state.matters(namespace, old, pod))
