"""Keeping one object of some kind in each namespace, on behalf of a policy.

Every write is conditional: a create fails if the name is taken, and a change or a deletion
fails unless the object is still the version that was judged to be ours.
"""

import logging
from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from resource_policy.api import names
from resource_policy.controller.watch.feed import Feed
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import Contests
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import Applied, LimitRange, Owned, Policy, ResourceQuota
from resource_policy.core.policy.desired import Decision
from resource_policy.kube.client import MERGE_PATCH, Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import Kind

log = logging.getLogger(__name__)
R = TypeVar("R", LimitRange, ResourceQuota, Applied)
_REMEMBERED = 10_000
_VERBS = {"POST": "created", "PATCH": "updated", "DELETE": "deleted"}


class OwnedObjects(Reconciler[str], Generic[R]):
    def __init__(
        self, state: State, queue: WorkQueue, feed: Feed[R], contests: Contests | None
    ) -> None:
        self.repairs = 0
        self.errors: dict[str, str] = {}
        self._state, self._queue = state, queue
        self._feed: Feed[R] = feed
        self._contests = contests or Contests(state)
        self._in_place: dict[str, Policy] = {}
        self._drifted: set[str] = set()
        self._editors: dict[str, str] = {}

    @abstractmethod
    def decision(self, namespace: str) -> Decision: ...

    @abstractmethod
    def body(self, namespace: str, holder: Policy, current: R | None) -> dict[str, Any]:
        """What to create, which is also the merge patch for `current`."""

    def must_wait(self, namespace: str) -> bool:
        """Whether another of the namespace's objects has to be written first."""
        return False

    @property
    def paused(self) -> bool:
        return not (self._state.rules_are_fresh and self._feed.fresh)

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        decision = self.decision(namespace)
        holder = decision.holder
        if decision.action != "none":
            self._enqueue(namespace, decision, urgent)
            was = self._in_place.pop(namespace, None)
            if holder and was and (was.uid, was.generation) == (holder.uid, holder.generation):
                self._drifted.add(namespace)
            return decision
        self.errors.pop(namespace, None)
        if holder is None:
            self._in_place.pop(namespace, None)
        else:
            self._in_place[namespace] = holder
            if namespace in self._drifted:
                self._repaired(namespace)
        self._drifted.discard(namespace)
        return decision

    def on_change(self, namespace: str, name: str, *_: object) -> None:
        """Not left to the next review: until its objects exist, a namespace admits anything."""
        if self._state.synced:
            self.consider(namespace or name, urgent=True)

    def plan(self, key: str) -> Request | None:
        decision, kind = self.decision(key), self._feed.kind
        if decision.action == "none" or (decision.holder and self.must_wait(key)):
            return None
        current, holder = self._feed.within(key).get(names.OWNED), decision.holder
        path = kind.path(key, names.OWNED)
        if holder is None:
            assert current is not None
            conditions = {"uid": current.uid, "resourceVersion": current.resource_version}
            return Request(
                "DELETE",
                path,
                {"preconditions": conditions},
                reason="no policy wants it",
                intent="gone",
            )
        body, wants = self.body(key, holder, current), f'policy "{holder.name}" wants it'
        intent = self._intent(holder, body)
        if current is None:
            return Request(
                "POST", kind.path(key), body, reason=f"{wants} and it is missing", intent=intent
            )
        return Request(
            "PATCH", path, *self._patch(body, current), f"{wants} and it differs", intent
        )

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        if error is None:
            self._log(f"{self._feed.kind.name} {_VERBS[request.method]}", key)
            return False
        if error.overtaken:
            return False
        self.errors[key] = str(error)
        self._state.touch(key)
        return True

    def contested(self, key: str, now: bool) -> None:
        kind, editor = self._feed.kind.name, self._editors.pop(key, "")
        if now:
            policies = [holder.name] if (holder := self.decision(key).holder) else []
            self._contests.begin(key, kind, names.OWNED, policies, editor)
        else:
            self._contests.end(key, kind, names.OWNED)

    def _enqueue(self, namespace: str, decision: Decision, urgent: bool) -> None:
        current = self._feed.within(namespace).get(names.OWNED)
        if current and current.editor:
            # Our own write takes the fields over, and with them the name of who had them.
            if len(self._editors) > _REMEMBERED:
                self._editors.clear()
            self._editors[namespace] = current.editor
        self._queue.add(self, namespace, first=urgent)

    def _intent(self, holder: Policy, body: dict[str, Any]) -> Hashable:
        return holder.uid, holder.generation

    def _patch(self, body: dict[str, Any], current: R) -> tuple[Any, str]:
        return body, MERGE_PATCH

    def _repaired(self, namespace: str) -> None:
        self.repairs += 1
        self._log(f"{self._feed.kind.name} repaired after drift", namespace)

    def _log(self, message: str, namespace: str) -> None:
        log.info(message, extra={"namespace": namespace})


def owned_object(
    kind: Kind[Any], policy: Policy, current: Owned | None, **content: Any
) -> dict[str, Any]:
    """As a merge patch, this keeps other labels and other owners."""
    owner = {
        "apiVersion": names.API_VERSION,
        "kind": names.KIND,
        "name": policy.name,
        "uid": policy.uid,
    }
    others = current.other_owners if current else ()
    controller = {} if any(other.get("controller") for other in others) else {"controller": True}
    metadata = {
        "name": names.OWNED,
        "labels": {names.MANAGED_BY_LABEL: names.OPERATOR},
        "ownerReferences": [owner | controller, *others],
    }
    version = {"resourceVersion": current.resource_version} if current else {}
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": metadata | version,
        **content,
    }
