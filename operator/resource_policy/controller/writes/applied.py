"""Writes each selected namespace's AppliedResourcePolicy."""

import time
from collections.abc import Hashable, Mapping
from datetime import UTC, datetime
from typing import Any

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import Contests
from resource_policy.controller.writes.owned import OwnedObjects, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.model.records import Applied, Policy
from resource_policy.core.policy.applied import applied_spec, applied_status
from resource_policy.core.policy.desired import NO_DECISION, Decision, heirs_of
from resource_policy.core.policy.status import Standing
from resource_policy.kube.client import JSON_PATCH, Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import APPLIED
from resource_policy.kube.objects import content_digest

_TROUBLE_DELAY = 5.0
"""How long a change of troubles alone waits, which bounds the rate of such writes."""
_HALF = 8


class AppliedPolicies(OwnedObjects[Applied]):
    name = "applied"

    def __init__(
        self, state: State, queue: WorkQueue, contests: Contests, standings: Mapping[str, Standing]
    ) -> None:
        super().__init__(state, queue, state.applied, contests)
        self._standings = standings
        self._due: dict[str, float] = {}
        self._last: tuple[object, dict[str, Any], bytes] = (None, {}, b"")

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        decision = super().consider(namespace, urgent)
        if decision.action == "none":
            self._due.pop(namespace, None)
        return decision

    def decision(self, namespace: str) -> Decision:
        home, current = self._state.namespaces.within().get(namespace), self._current(namespace)
        if home is None or home.terminating or namespace not in self._standings:
            return NO_DECISION
        if not (policies := self._state.selection(namespace).policies):
            # An invalid policy's LimitRange stays, and so does the word of it.
            frozen = current and current.policy and current.policy.name in self._state.stalled
            return Decision("delete") if current and not frozen else NO_DECISION
        if current is None:
            return Decision("create", policies[0])
        right = self._right_but_for_troubles(namespace, current) and current.content[
            _HALF:
        ] == content_digest(self._status(namespace))
        return Decision("none" if right else "update", policies[0])

    def must_wait(self, namespace: str) -> bool:
        """Behind the objects that it tells of, unless those can't be written."""
        if time.monotonic() < self._due.get(namespace, 0):
            self._state.touch(namespace)  # Its next review queues it for when it is due.
            return True
        decisions = (self._state.decision(namespace), self._state.quota_decision(namespace))
        pending = any(decision.action in ("create", "update") for decision in decisions)
        standing = self._standings[namespace]
        return pending and not (standing.write_error or standing.contests)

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
        left = self._due.setdefault(namespace, time.monotonic() + _TROUBLE_DELAY) - time.monotonic()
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
        return self._feed.within(namespace).get(names.APPLIED)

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
        selection, limits = state.selection(namespace), state.decision(namespace).holder
        holders = (limits, state.quota_decision(namespace).holder)
        others = [
            name
            for name, found in state.limit_ranges.within(namespace).items()
            if not (limits and limits.limits and name == names.LIMIT_RANGE)
            and any(item.default_request for item in found.range.limits)
        ]
        named = any(
            namespace in exemption.namespaces
            for policy in selection.policies
            if policy.spec
            for _, exemptions in policy.spec.exemption_lists()
            for exemption in exemptions
        )
        key = (selection, holders, others, named and namespace)
        if key != self._last[0]:
            spec = applied_spec(namespace, selection, holders, others, datetime.now(UTC))
            self._last = key, spec, content_digest(spec)
        return self._last[1:]

    def _status(self, namespace: str) -> dict[str, Any]:
        return applied_status(namespace, self._standings[namespace].review)
