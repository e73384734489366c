"""Why a pod is pending, for `explain` and `report`."""

from datetime import UTC, datetime
from typing import Any

from resource_policy.core.fit import Capacity, Verdict, needs_verdict
from resource_policy.core.records import Pod
from resource_policy.core.shape import scheduled_requests


def pending_json(pod: Pod, capacity: Capacity | None) -> dict[str, Any]:
    assert pod.rejection is not None
    rejection, needs = pod.rejection, scheduled_requests(pod.profile.shape)
    fit = None
    if needs_verdict(pod):
        verdict = Verdict("Unknown", "a verdict needs the right to list all nodes and pods")
        if capacity:
            verdict = capacity.verdict(needs, rejection.placement)
        fit, message = verdict.fit, verdict.message
    elif rejection.insufficient:
        message = f"no usable node has enough {' and '.join(rejection.insufficient)} free"
    else:
        message = "not for lack of a resource; taints, selectors and claims can hide a shortage"
    return {
        "insufficient": list(rejection.insufficient),
        "since": f"{datetime.fromtimestamp(rejection.since, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "requests": {name: value for name, value in needs.formatted().items() if name != "pods"},
        "fit": fit,
        "message": message,
    }
