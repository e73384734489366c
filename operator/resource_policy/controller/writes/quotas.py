"""Writes each namespace's ResourceQuota, and never its status."""

from typing import Any

from resource_policy.api import names
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.contests import Contests
from resource_policy.controller.writes.owned import OwnedObjects, owned_object
from resource_policy.controller.writes.queue import WorkQueue
from resource_policy.core.model.records import Policy, ResourceQuota
from resource_policy.core.policy.desired import Decision
from resource_policy.kube.client import Request
from resource_policy.kube.kinds import QUOTAS


class Quotas(OwnedObjects[ResourceQuota]):
    name = "resourcequota"

    def __init__(self, state: State, queue: WorkQueue, contests: Contests) -> None:
        super().__init__(state, queue, state.quotas, contests)

    def decision(self, namespace: str) -> Decision:
        return self._state.quota_decision(namespace)

    def must_wait(self, namespace: str) -> bool:
        """Bare pods need their defaults before a quota demands them."""
        return self._state.decision(namespace).action in ("create", "update")

    def body(self, namespace: str, holder: Policy, current: ResourceQuota | None) -> dict[str, Any]:
        assert holder.quota is not None
        spec = holder.quota.manifest()
        # A merge patch removes only what it names.
        spec["hard"] = dict.fromkeys(current.quota.terms.hard if current else ()) | spec["hard"]
        return owned_object(QUOTAS, holder, current, spec=spec)

    def plan(self, key: str) -> Request | None:
        request, wanted = super().plan(key), self.decision(key).holder
        current = self._feed.within(key).get(names.QUOTA)
        if (
            request
            and current
            and wanted
            and wanted.quota
            and set(wanted.quota.scopes) != set(current.quota.terms.scopes)
        ):
            # The server won't let `scopes` change, so the quota is made anew.
            conditions = {"preconditions": {"uid": current.uid}}
            return Request(
                "DELETE",
                request.path,
                conditions,
                reason="its scopes differ",
                intent=request.intent,
            )
        return request
