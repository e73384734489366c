"""What a kubelet would report: pods that are ready, and the ways in which they aren't."""

from datetime import UTC, datetime, timedelta

from tests.lab.api import path

OVER_POD_LIMIT = "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. "
NODE_LOW = (
    "The node was low on resource: memory. Threshold quantity: 100Mi, available: 48Mi."
    " Container app was using 912Mi, request is 64Mi, has larger consumption of memory. "
)


def ago(seconds):
    return f"{datetime.now(UTC) - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def report(api, pod, status):
    url = path("pods", pod["metadata"]["namespace"], f"{pod['metadata']['name']}/status")
    return api.raw("PATCH", url, {"status": status}, "application/merge-patch+json")


def mark_ready(api, namespace):
    """Pending pods become Ready, and deleted ones go."""
    for pod in api.list("pods", namespace):
        name = pod["metadata"]["name"]
        if "deletionTimestamp" in pod["metadata"]:
            api.raw("DELETE", path("pods", namespace, name), {"gracePeriodSeconds": 0})
        elif pod["status"]["phase"] == "Pending":
            report(api, pod, ready())


def _container(**fields):
    return [
        {"name": "app", "image": "pause", "imageID": "", "ready": False, "restartCount": 0} | fields
    ]


def _condition(kind, status, seconds=0, **fields):
    return {"type": kind, "status": status, "lastTransitionTime": ago(seconds), **fields}


def ready():
    conditions = [_condition("Ready", "True", 3600)]
    return {"phase": "Running", "conditions": conditions, "containerStatuses": None}


def unready(started, turned):
    """Both are seconds ago."""
    conditions = [_condition("Ready", "False", turned, reason="ContainersNotReady")]
    return {"phase": "Running", "startTime": ago(started), "conditions": conditions}


def waiting(reason, message="", phase="Pending", started=0, **fields):
    state = {"waiting": {"reason": reason, "message": message}}
    return unready(started, started) | {
        "phase": phase,
        "containerStatuses": _container(state=state, **fields),
    }


def crash_looping():
    ended = {"terminated": {"reason": "Error", "exitCode": 3}}
    return waiting("CrashLoopBackOff", "back-off 20s", "Running", lastState=ended, restartCount=3)


def evicted(message):
    return {"phase": "Failed", "reason": "Evicted", "message": message}


def resize_pending(reason, has):
    pending = _condition(
        "PodResizePending", "True", reason=reason, message="Node didn't have enough"
    )
    sized = _container(
        ready=True, state={"running": {}}, resources={"requests": has}, allocatedResources=has
    )
    return ready() | {"conditions": [*ready()["conditions"], pending], "containerStatuses": sized}
