"""Writes each policy's status, and an Event for each new warning."""

from collections.abc import Iterable, Iterator

from resource_policy.api.status import PolicyWarning, ResourcePolicyStatus
from resource_policy.controller.watch.state import State
from resource_policy.controller.writes.events import Events, Notice
from resource_policy.controller.writes.queue import Reconciler, WorkQueue
from resource_policy.core.model.findings import shorten
from resource_policy.core.model.records import Policy
from resource_policy.core.policy.status import status_manifest
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import JSON_PATCH, Request
from resource_policy.kube.decode.kinds import POLICIES
from resource_policy.kube.decode.objects import content_digest


class Statuses(Reconciler[str]):
    name = "status"

    def __init__(self, state: State, queue: WorkQueue, events: Events) -> None:
        self.latest: dict[str, tuple[Policy, ResourcePolicyStatus]] = {}
        """Each status, with the version of the policy that it was computed from."""
        self._state, self._queue, self._events = state, queue, events

    @property
    def paused(self) -> bool:
        return not self._state.rules_are_fresh

    def publish(self, policy: Policy, status: ResourcePolicyStatus) -> None:
        self.latest[policy.name] = (policy, status)
        if not policy.orphaning and self.plan(policy.name):
            self._queue.add(self, policy.name)
            self._announce(policy, status)

    def forget(self, name: str) -> None:
        self.latest.pop(name, None)

    def plan(self, key: str) -> Request | None:
        policy, status = self.latest.get(key, (None, None))
        if policy is None or status is None or policy is not self._state.policies.within().get(key):
            return None
        manifest = status_manifest(status)
        if manifest == policy.status:
            return None
        patch = [
            {
                "op": "replace",
                "path": "/metadata/resourceVersion",
                "value": policy.resource_version,
            },
            {"op": "add", "path": "/status", "value": manifest},
        ]
        changed = sorted(
            k for k in manifest | policy.status if manifest.get(k) != policy.status.get(k)
        )
        reason = f"changed: {', '.join(changed)}"
        return Request(
            "PATCH",
            f"{POLICIES.path(name=key)}/status",
            patch,
            JSON_PATCH,
            reason,
            content_digest(manifest),
        )

    def done(self, key: str, request: Request, error: ApiError | None) -> bool:
        return error is not None and not error.overtaken

    def _announce(self, policy: Policy, status: ResourcePolicyStatus) -> None:
        known = {(old["field"], old["message"]) for old in policy.status.get("warnings", ())}
        fresh = (found for found in status.warnings if (found.field, found.message) not in known)
        changed = policy.status.get("observedGeneration") != policy.generation
        for notice in policy_notices(policy, fresh, changed):
            self._events.announce(notice)


def policy_notices(
    policy: Policy, warnings: Iterable[PolicyWarning], with_error: bool
) -> Iterator[Notice]:
    for warning in warnings:
        message = shorten(f"{warning.field}: {warning.message} [{warning.rule}]")
        yield Notice("", policy.ref, "HarmfulPolicy", message)
    if with_error and policy.error:
        yield Notice("", policy.ref, "InvalidSpec", shorten(policy.error))
