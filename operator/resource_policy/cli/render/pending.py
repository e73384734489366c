"""Why a pod is pending, for `explain` and `report`."""

from datetime import UTC, datetime
from typing import Any

from resource_policy.core.evaluate.pending import Wait, why_pending
from resource_policy.core.model.records import Pod
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.scheduler.fit import Capacity


def pending_json(pod: Pod, capacity: Capacity | None) -> dict[str, Any]:
    assert pod.rejection is not None
    rejection, needs = pod.rejection, scheduled_requests(pod.profile.resources)
    fit, message = why_pending(pod, capacity)
    return {
        "insufficient": list(rejection.insufficient),
        "since": f"{datetime.fromtimestamp(rejection.since, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "requests": {name: value for name, value in needs.formatted().items() if name != "pods"},
        "fit": fit,
        "message": message,
    }


def wait_json(wait: Wait, capacity: Capacity | None) -> dict[str, Any]:
    return {"pods": len(wait.names), "podNames": wait.names} | pending_json(wait.oldest, capacity)
