"""Submitting a template's pod as a dry run, which passes all of admission and stores nothing."""

import time
from collections.abc import Collection
from typing import Any

from msgspec import json

from resource_policy.core.apiserver.messages import is_foreign, lacks_right, missing_object
from resource_policy.core.model.records import Profile, Ref, Workload
from resource_policy.core.workloads.dry_runs import submitted_labels
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.client.requests import Client, Request
from resource_policy.kube.decode import kinds, pods, wire

RATE = 20
"""The most requests a second."""
_TRIES = 4
_FIELDS = {
    "ServiceAccount": ("serviceAccountName", "serviceAccount"),
    "PriorityClass": ("priorityClassName",),
    "RuntimeClass": ("runtimeClassName",),
}
Answer = Profile | str
"""The pod as it would be stored, or why it is refused."""


class UnansweredError(Exception):
    """The server said nothing about the pod itself."""

    def __init__(self, message: str, lasting: bool) -> None:
        super().__init__(message)
        self.lasting = lasting
        """Whether it would be the same for every pod in the namespace."""


class DryRuns:
    def __init__(self, client: Client, coming: Collection[tuple[str, str]] = ()) -> None:
        """`coming` are the kinds and names of objects that will exist by the time the pods do."""
        self._client, self._coming, self._next = client, coming, 0.0
        self._answers: dict[bytes, Answer] = {}

    def ask(self, namespace: str, workload: Workload, template: bytes, owner: Ref) -> Answer:
        key = pods.digest(
            namespace, template, owner.kind, [claim.name for claim in workload.claims]
        )
        if key not in self._answers:
            self._answers[key] = self._answer(
                namespace, _pod(workload, json.decode(template), owner)
            )
        return self._answers[key]

    def _answer(self, namespace: str, pod: dict[str, Any]) -> Answer:
        try:
            return pods.profile_of(json.decode(self._send(namespace, pod), type=wire.Pod))
        except ApiError as error:
            if error.status in (0, 401):
                raise
            message = str(error)
            if lacks_right(message):
                raise UnansweredError("you may not create pods there", lasting=True) from None
            # A webhook chooses its own code, and one that is down refuses the controller too.
            refused = "webhook" in message or not is_foreign(message)
            if not error.from_server or (not refused and (error.overtaken or error.transient)):
                raise UnansweredError(message, lasting=error.status in (403, 404)) from None
        missing = missing_object(message)
        if (
            missing
            and missing in self._coming
            and (fields := pod["spec"].keys() & _FIELDS[missing[0]])
        ):
            spec = {key: value for key, value in pod["spec"].items() if key not in fields}
            return self._answer(namespace, pod | {"spec": spec})
        return message

    def _send(self, namespace: str, pod: dict[str, Any], tries: int = _TRIES) -> bytes:
        time.sleep(max(0, self._next - time.monotonic()))
        self._next = time.monotonic() + 1 / RATE
        try:
            return self._client.send(
                Request("POST", f"{kinds.PODS.path(namespace)}?dryRun=All", pod)
            )
        except ApiError as error:
            if error.status != 429 or tries == 1:
                raise
            self._next += min(error.retry_after or 1, 30)
        return self._send(namespace, pod, tries - 1)


def _pod(workload: Workload, template: dict[str, Any], owner: Ref) -> dict[str, Any]:
    """As its controller would make it."""
    spec, claims = template["spec"], [claim.name for claim in workload.claims]
    if claims:
        spec["volumes"] = [
            *({"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims),
            *(volume for volume in spec.get("volumes") or () if volume.get("name") not in claims),
        ]
    reference = {"apiVersion": owner.api_version, "kind": owner.kind, "name": owner.name}
    metadata = {
        "generateName": f"{owner.name[:50].rstrip('.-')}-",
        "labels": submitted_labels(workload),
        "annotations": (template.get("metadata") or {}).get("annotations"),
        "ownerReferences": [reference | {"uid": owner.uid, "controller": True}]
        if owner.kind != "Pod"
        else [],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
