"""Writes each namespace's LimitRange.

Every write is conditional: a create fails if the name is taken, and a change or a deletion
fails unless the object is still the version that was judged to be ours.
"""

import logging
from typing import Any

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import LimitRange, Policy
from resource_policy.core.policy.desired import Decision
from resource_policy.kube.client import MERGE_PATCH, Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import LIMIT_RANGES

log = logging.getLogger(__name__)
_VERBS = {"POST": "created", "PATCH": "updated", "DELETE": "deleted"}


class LimitRanges(Reconciler[str]):
    name = "limitrange"

    def __init__(self, state: State, queue: WorkQueue) -> None:
        self.repairs = 0
        self.errors: dict[str, str] = {}
        self._state, self._queue = state, queue
        self._in_place: dict[str, tuple[str, int]] = {}
        self._drifted: set[str] = set()

    @property
    def paused(self) -> bool:
        return not self._state.rules_are_fresh

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        decision = self._state.decision(namespace)
        holder = decision.holder
        wanted = (holder.uid, holder.generation) if holder else None
        if decision.action != "none":
            self._queue.add(self, namespace, first=urgent)
            if wanted and self._in_place.pop(namespace, None) == wanted:
                self._drifted.add(namespace)
            return decision
        self.errors.pop(namespace, None)
        if wanted is None:
            self._in_place.pop(namespace, None)
        else:
            self._in_place[namespace] = wanted
            if namespace in self._drifted:
                self.repairs += 1
                log.info("LimitRange repaired after drift", extra={"namespace": namespace})
        self._drifted.discard(namespace)
        return decision

    def plan(self, key: str) -> Request | None:
        decision = self._state.decision(key)
        if decision.action == "none":
            return None
        current = self._state.limit_ranges.within(key).get(names.LIMIT_RANGE)
        path = LIMIT_RANGES.path(key, names.LIMIT_RANGE)
        if decision.holder is None:
            assert current is not None
            conditions = {"uid": current.uid, "resourceVersion": current.resource_version}
            return Request(
                "DELETE", path, {"preconditions": conditions}, reason="no policy wants it"
            )
        body = manifest(decision.holder, current)
        wants = f'policy "{decision.holder.name}" wants it'
        if current is None:
            return Request(
                "POST", LIMIT_RANGES.path(key), body, reason=f"{wants} and it is missing"
            )
        return Request("PATCH", path, body, MERGE_PATCH, f"{wants} and it differs")

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        if error is None:
            log.info(f"LimitRange {_VERBS[request.method]}", extra={"namespace": key})
            return False
        if error.overtaken:
            return False
        self.errors[key] = str(error)
        self._state.touch(key)
        return True

    def on_change(self, namespace: str, name: str, *_: object) -> None:
        """Not left to the next review: until its LimitRange exists, a namespace admits anything."""
        if self._state.synced:
            self.consider(namespace or name, urgent=True)


def manifest(policy: Policy, current: LimitRange | None = None) -> dict[str, Any]:
    """As a merge patch, this keeps other labels and replaces the limits whole."""
    owner = {
        "apiVersion": names.API_VERSION,
        "kind": names.KIND,
        "name": policy.name,
        "uid": policy.uid,
    }
    others = current.other_owners if current else ()
    controller = {} if any(other.get("controller") for other in others) else {"controller": True}
    metadata = {
        "name": names.LIMIT_RANGE,
        "labels": {names.MANAGED_BY_LABEL: names.OPERATOR},
        "ownerReferences": [owner | controller, *others],
    }
    return {
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": metadata | ({"resourceVersion": current.resource_version} if current else {}),
        "spec": {"limits": [limit.manifest() for limit in policy.limits]},
    }
