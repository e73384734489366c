"""What a kubelet would report, so that controllers go on with a rollout."""

from tests.lab.api import path


def mark_ready(api, namespace):
    """Running pods become Ready, and deleted ones go."""
    for pod in api.list("pods", namespace):
        name = pod["metadata"]["name"]
        if "deletionTimestamp" in pod["metadata"]:
            api.raw("DELETE", path("pods", namespace, name), {"gracePeriodSeconds": 0})
        elif pod["status"]["phase"] == "Pending":
            ready = {
                "type": "Ready",
                "status": "True",
                "lastTransitionTime": "2026-01-01T00:00:00Z",
            }
            status = {"status": {"phase": "Running", "conditions": [ready]}}
            api.raw(
                "PATCH",
                f"{path('pods', namespace, name)}/status",
                status,
                "application/strategic-merge-patch+json",
            )
