"""Writes each selected namespace's AppliedResourcePolicy."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.owned import OwnedReconciler, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.model.quotas import Group, SharedBudget
from resource_policy.core.model.records import Applied, Policy
from resource_policy.core.policy.applied import (
    applied_spec,
    applied_status,
    decide_applied,
    is_named,
    other_defaults,
)
from resource_policy.core.policy.desired import NO_DECISION, Decision, heirs_of
from resource_policy.core.policy.status import NamespaceStatus
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import JSON_PATCH, Request
from resource_policy.kube.decode.kinds import APPLIED
from resource_policy.kube.decode.objects import content_digest

_TROUBLE_DELAY = 5.0
"""How long a change of troubles alone waits, which bounds the rate of such writes."""
_HALF = 8


class AppliedPolicies(OwnedReconciler[Applied]):
    name = "applied"

    def __init__(
        self,
        state: State,
        queue: WorkQueue,
        contests: ContestedObjects,
        reviewed: Mapping[str, NamespaceStatus],
        told: Callable[[Group, str], SharedBudget | None] = lambda *_: None,
    ) -> None:
        super().__init__(state, queue, state.applied, contests)
        self._reviewed, self._told = reviewed, told
        self._due: dict[str, float] = {}
        self._last: tuple[object, dict[str, Any], bytes] = (None, {}, b"")

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        decision = super().consider(namespace, urgent)
        if decision.action == "none":
            self._due.pop(namespace, None)
        return decision

    def decision(self, namespace: str) -> Decision:
        home, current = self._state.namespaces.within().get(namespace), self._current(namespace)
        if home is None or home.terminating or namespace not in self._reviewed:
            return NO_DECISION
        group = self._state.group(namespace)
        if group and group.policy not in self._state.stalled and not self._told(group, namespace):
            return NO_DECISION

        def right() -> bool:
            return (
                current is not None
                and self._right_but_for_troubles(namespace, current)
                and current.content[_HALF:] == content_digest(self._status(namespace))
            )

        return decide_applied(self._state.selection(namespace), current, self._state.stalled, right)

    def must_wait(self, namespace: str) -> bool:
        """Behind the objects that it tells of, unless those can't be written."""
        if self._queue.clock.steady() < self._due.get(namespace, 0):
            self._state.backlog.touch(namespace)  # Its next review queues it for when it is due.
            return True
        pending = any(d.action in ("create", "update") for d in self._state.decisions(namespace))
        home = self._reviewed[namespace]
        return pending and not (home.write_error or home.contests)

    def body(self, namespace: str, holder: Policy, current: Applied | None) -> dict[str, Any]:
        heirs = heirs_of(holder, self._state.selection(namespace).policies)
        spec, status = self._spec(namespace)[0], self._status(namespace)
        return owned_object(APPLIED, holder, current, heirs=heirs, spec=spec, status=status)

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        self._due.pop(key, None)
        return error is not None and not error.overtaken

    def _enqueue(self, namespace: str, decision: Decision, urgent: bool) -> None:
        current = self._current(namespace)
        if not (decision.holder and current and self._right_but_for_troubles(namespace, current)):
            self._due.pop(namespace, None)
            super()._enqueue(namespace, decision, urgent)
            return
        left = (
            self._due.setdefault(namespace, self._queue.clock.steady() + _TROUBLE_DELAY)
            - self._queue.clock.steady()
        )
        self._queue.add(self, namespace, delay=max(left, 0) + 0.05)

    def _intent(self, holder: Policy, body: dict[str, Any]) -> Hashable:
        return holder.uid, content_digest([body["spec"], body["status"]])

    def _patch(self, body: dict[str, Any], current: Applied) -> tuple[Any, str]:
        """A merge patch would keep keys that are no longer wanted."""
        metadata = body["metadata"]
        paths = {
            f"/metadata/{key}": metadata[key] for key in ("resourceVersion", "ownerReferences")
        }
        paths |= {} if current.labelled else {"/metadata/labels": metadata["labels"]}
        paths |= {"/spec": body["spec"], "/status": body["status"]}
        return [
            {"op": "add", "path": path, "value": value} for path, value in paths.items()
        ], JSON_PATCH

    def _repaired(self, namespace: str) -> None:
        """Its troubles change under one policy, so a rewrite is no sign of drift."""

    def _current(self, namespace: str) -> Applied | None:
        return self._informer.within(namespace).get(names.APPLIED)

    def _right_but_for_troubles(self, namespace: str, current: Applied) -> bool:
        policies = self._state.selection(namespace).policies
        return (
            current.labelled
            and current.policy == policies[0].ref
            and current.heirs == heirs_of(policies[0], policies)
            and current.content[:_HALF] == self._spec(namespace)[1]
        )

    def _spec(self, namespace: str) -> tuple[dict[str, Any], bytes]:
        """With its digest. One after another, most namespaces have the same."""
        state = self._state
        selection, (limits, quota) = state.selection(namespace), state.decisions(namespace)
        holders = limits.holder, quota.holder
        others = other_defaults(state.limit_ranges.within(namespace), limits.holder)
        key = (selection, holders, others, is_named(namespace, selection) and namespace)
        if key != self._last[0]:
            spec = applied_spec(namespace, selection, holders, others, state.clock.now())
            self._last = key, spec, content_digest(spec)
        return self._last[1:]

    def _status(self, namespace: str) -> dict[str, Any]:
        group = self._state.group(namespace)
        budget = self._told(group, namespace) if group else None
        return applied_status(namespace, self._reviewed[namespace].review, budget)
