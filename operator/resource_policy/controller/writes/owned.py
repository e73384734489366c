"""Keeping one object of some kind in each namespace, on behalf of a policy.

Every write is conditional: a create fails if the name is taken, and a change or a deletion
fails unless the object is still the one that was judged to be ours.
"""

import logging
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from resource_policy.api import names
from resource_policy.controller.watch.informer import Informer
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.records import (
    Applied,
    LimitRange,
    Owned,
    Policy,
    Ref,
    ResourceQuota,
)
from resource_policy.core.policy.desired import Decision
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import MERGE_PATCH, Request
from resource_policy.kube.decode.kinds import Kind

log = logging.getLogger(__name__)
R = TypeVar("R", LimitRange, ResourceQuota, Applied)
_REMEMBERED = 10_000
_VERBS = {"POST": "created", "PATCH": "updated", "DELETE": "deleted"}


class OwnedReconciler(Reconciler[str], Generic[R]):
    def __init__(
        self, state: State, queue: WorkQueue, informer: Informer[R], contests: ContestedObjects
    ) -> None:
        self.repairs = 0
        self.errors: dict[str, str] = {}
        self._state, self._queue = state, queue
        self._informer: Informer[R] = informer
        self._contests = contests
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
        return not (self._state.rules_are_fresh and self._informer.fresh)

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        decision = self.decision(namespace)
        holder = decision.holder
        if decision.action != "none":
            self._enqueue(namespace, decision, urgent)
            was = self._in_place.pop(namespace, None)
            if holder and was and _wish(was) == _wish(holder):
                self._drifted.add(namespace)
            return decision
        if decision.other_heirs:
            self._enqueue(namespace, decision, urgent)
        else:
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
        decision: Decision = self.decision(key)
        holder, current = decision.holder, self._informer.within(key).get(names.OWNED)
        if current and current.policy and decision.action == "none" and decision.other_heirs:
            return self._set_heirs(key, current, decision.heirs)
        if decision.action == "none" or (holder and self.must_wait(key)):
            return None
        if current and current.policy and holder and key in self.errors:
            # Its content is refused, but it must not go with a policy that has been superseded.
            due = [ref for ref in (holder.ref, *decision.heirs) if ref != current.policy]
            if any(ref not in current.heirs for ref in due):
                return self._set_heirs(key, current, due)
        return self._change(key, decision, current)

    def _change(self, key: str, decision: Decision, current: R | None) -> Request | None:
        if decision.holder is None:
            assert current is not None
            return self._deletion(key, names.OWNED, current)
        body = self.body(key, decision.holder, current)
        return self._write(key, decision.holder, body, current)

    def _write(self, key: str, holder: Policy, body: dict[str, Any], current: R | None) -> Request:
        kind, wants = self._informer.kind, f'policy "{holder.name}" wants it'
        intent = self._intent(holder, body)
        if current is None:
            return Request(
                "POST", kind.path(key), body, reason=f"{wants} and it is missing", intent=intent
            )
        path = kind.path(key, body["metadata"]["name"])
        return Request(
            "PATCH", path, *self._patch(body, current), f"{wants} and it differs", intent
        )

    def _deletion(self, key: str, name: str, current: R) -> Request:
        conditions = {"uid": current.uid, "resourceVersion": current.resource_version}
        return Request(
            "DELETE",
            self._informer.kind.path(key, name),
            {"preconditions": conditions},
            reason="no policy wants it",
            intent="gone",
        )

    def _set_heirs(self, key: str, current: R, heirs: Sequence[Ref]) -> Request:
        assert current.policy is not None
        owners = _owners(current.policy, heirs, current)
        body = {"ownerReferences": owners, "resourceVersion": current.resource_version}
        path, reason = self._informer.kind.path(key, names.OWNED), "its owners differ"
        return Request("PATCH", path, {"metadata": body}, MERGE_PATCH, reason, tuple(heirs))

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        if error is None:
            self.errors.pop(key, None)
            self._log(f"{self._informer.kind.name} {_VERBS[request.method]}", key)
            return False
        if error.overtaken:
            return False
        self.errors[key] = str(error)
        self._state.backlog.touch(key)
        return True

    def contested(self, key: str, now: bool) -> None:
        kind, editor = self._informer.kind.name, self._editors.pop(key, "")
        if now:
            policies = [holder.name] if (holder := self.decision(key).holder) else []
            self._contests.begin(key, kind, names.OWNED, policies, editor)
        else:
            self._contests.end(key, kind, names.OWNED)

    def _enqueue(self, namespace: str, decision: Decision, urgent: bool) -> None:
        current = self._informer.within(namespace).get(names.OWNED)
        if current and current.editor:
            # Our own write takes the fields over, and with them the name of who had them.
            if len(self._editors) > _REMEMBERED:
                self._editors.clear()
            self._editors[namespace] = current.editor
        self._queue.add(self, namespace, first=urgent)

    def _intent(self, holder: Policy, body: dict[str, Any]) -> Hashable:
        return _wish(holder)

    def _patch(self, body: dict[str, Any], current: R) -> tuple[Any, str]:
        return body, MERGE_PATCH

    def _repaired(self, namespace: str) -> None:
        self.repairs += 1
        self._log(f"{self._informer.kind.name} repaired after drift", namespace)

    def _log(self, message: str, namespace: str) -> None:
        log.info(message, extra={"namespace": namespace})


def _wish(policy: Policy) -> Hashable:
    """An override that expires changes what it wants, and not its generation."""
    return policy.uid, policy.generation, policy.quota


def _owners(policy: Ref, heirs: Iterable[Ref], current: Owned | None) -> list[dict[str, Any]]:
    first, *rest = (
        {"apiVersion": ref.api_version, "kind": ref.kind, "name": ref.name, "uid": ref.uid}
        for ref in (policy, *heirs)
    )
    others = current.other_owners if current else ()
    controller = {} if any(other.get("controller") for other in others) else {"controller": True}
    return [first | controller, *rest, *others]


def owned_object(
    kind: Kind[Any],
    policy: Policy,
    current: Owned | None,
    *,
    heirs: Iterable[Ref] = (),
    name: str = names.OWNED,
    **content: Any,
) -> dict[str, Any]:
    """As a merge patch, this keeps other labels, and the owners that are no policy."""
    metadata = {
        "name": name,
        "labels": {names.MANAGED_BY_LABEL: names.OPERATOR},
        "ownerReferences": _owners(policy.ref, heirs, current),
    }
    version = {"resourceVersion": current.resource_version} if current else {}
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": metadata | version,
        **content,
    }
