"""Writes each namespace's ResourceQuota and its stand-in, and never their status."""

from collections.abc import Container, Hashable
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quota import QuotaTerms
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import ContestedObjects
from resource_policy.controller.writes.owned import OwnedReconciler, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.model.records import Policy, ResourceQuota
from resource_policy.core.policy.desired import Decision, ranges_after, ranges_of
from resource_policy.core.policy.quota_steps import awaits_defaults, next_step
from resource_policy.kube.client import Request
from resource_policy.kube.errors import ApiError
from resource_policy.kube.kinds import QUOTAS


class QuotaReconciler(OwnedReconciler[ResourceQuota]):
    name = "resourcequota"

    def __init__(
        self, state: State, queue: WorkQueue, contests: ContestedObjects, refused: Container[str]
    ) -> None:
        """`refused` holds the namespaces whose LimitRange can't be written at the moment."""
        super().__init__(state, queue, state.quotas, contests)
        self._refused = refused
        self._deleted: dict[str, str] = {}
        """By namespace, the UID of a quota that we deleted, until the watch shows that."""

    def decision(self, namespace: str) -> Decision:
        return self._state.quota_decision(namespace)

    def must_wait(self, namespace: str) -> bool:
        """Bare pods need their defaults before a quota demands them."""
        of_range, decision = self._state.decision(namespace), self.decision(namespace)
        if of_range.action not in ("create", "update"):
            return False
        if namespace not in self._refused:
            return True
        ranges, wanted = self._state.limit_ranges.within(namespace), decision.holder
        return (
            decision.action == "create"
            and wanted is not None
            and wanted.quota is not None
            and awaits_defaults(wanted.quota, ranges_of(ranges), ranges_after(of_range, ranges))
        )

    def body(self, namespace: str, holder: Policy, current: ResourceQuota | None) -> dict[str, Any]:
        assert holder.quota is not None
        return self._manifest(namespace, holder, current, names.QUOTA, holder.quota)

    def consider(self, namespace: str, urgent: bool = False) -> Decision:
        if namespace in self._deleted and not self._shows_deleted(namespace):
            del self._deleted[namespace]
        return super().consider(namespace, urgent)

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        if request.method == "DELETE" and error is None:
            self._deleted[key] = request.body["preconditions"]["uid"]
            self._state.touch(key)
        return super().done(key, request, error)

    def _change(self, key: str, decision: Decision, _: ResourceQuota | None) -> Request | None:
        existing = self._feed.within(key)
        # One that is gone must not pass for the cover of the other.
        if self._shows_deleted(key) or (step := next_step(decision, existing)) is None:
            return None
        holder, found = decision.holder, existing.get(step.name)
        if holder and step.terms:
            body = self._manifest(key, holder, found, step.name, step.terms)
            return self._write(key, holder, body, found)
        assert found is not None
        deletion = self._deletion(key, step.name, found)
        if holder is None:
            return deletion
        # Its version moves with every pod, so only its identity is a condition.
        body = {"preconditions": {"uid": found.uid}}
        return replace(deletion, body=body, reason="its successor is enforced", intent=step)

    def _manifest(
        self, key: str, holder: Policy, current: ResourceQuota | None, name: str, terms: QuotaTerms
    ) -> dict[str, Any]:
        spec, heirs = terms.manifest(), self.decision(key).heirs
        # A merge patch removes only what it names.
        spec["hard"] = dict.fromkeys(current.quota.terms.hard if current else ()) | spec["hard"]
        return owned_object(QUOTAS, holder, current, heirs=heirs, name=name, spec=spec)

    def _intent(self, holder: Policy, body: dict[str, Any]) -> Hashable:
        return super()._intent(holder, body), body["metadata"]["name"]

    def _shows_deleted(self, namespace: str) -> bool:
        uid = self._deleted.get(namespace)
        return any(found.uid == uid for found in self._feed.within(namespace).values())
