"""Helpers for namespaces that share a budget."""

import json
import threading
import time

from resource_policy.api import names
from resource_policy.api.quantity import parse_amounts
from tests.lab import objects
from tests.lab.api import Refused, path
from tests.lab.processes import eventually

CPU = "requests.cpu"


def cpus(count):
    return {"requests": {"cpu": count}}


def hards(api, namespaces, key=CPU):
    """In whole units, once the server enforces them."""
    found = [api.get("resourcequotas", namespace, names.QUOTA) for namespace in namespaces]
    assert all(q and q["spec"]["hard"] == q["status"].get("hard") for q in found)
    return [parse_amounts(quota["spec"]["hard"])[key] / 1000 for quota in found]


def used(api, namespace, key=CPU):
    status = api.get("resourcequotas", namespace, names.QUOTA)["status"]
    return parse_amounts(status.get("used")).get(key, 0) / 1000


def refusal(api, manifest):
    """The server's words, or None if it has created the object."""
    try:
        api.create(manifest)
    except Refused as error:
        assert error.status == 403 and "exceeded quota" in error.message, error
        return error.message
    return None


def scale(api, namespace, replicas, name="web", kind="Deployment", **spec):
    api.apply(objects.workload(kind, namespace, name, cpus(1), replicas=replicas, **spec))


def retry_now(api, namespace):
    """Controllers back off after refusals, and any change of their object ends that."""
    note = {"metadata": {"annotations": {"example.com/retry": str(time.time_ns())}}}
    for plural in ("replicasets", "statefulsets"):
        for found in api.list(plural, namespace):
            if found["status"]["replicas"] < found["spec"]["replicas"]:
                url = path(plural, namespace, found["metadata"]["name"])
                api.raw("PATCH", url, note, "application/merge-patch+json")


class Watch:
    """Gives each version of each object of a kind to `see`, with whether it still exists."""

    def __init__(self, api, plural, see):
        self._api, self._plural, self._see = api, plural, see
        self._failure = None

    def __enter__(self):
        listing = self._api.call("GET", path(self._plural))
        for found in listing["items"]:
            self._see(found, True)
        version = listing["metadata"]["resourceVersion"]
        url = f"{path(self._plural)}?watch=1&timeoutSeconds=7200&resourceVersion={version}"
        self._stream = self._api.raw("GET", url, preload_content=False, timeout=7200)
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        alive = self._thread.is_alive()
        self._stream.shutdown()
        eventually(lambda: not self._thread.is_alive())
        assert failure or alive, self._failure

    def _follow(self):
        try:
            for line in self._stream:
                event = json.loads(line)
                self._see(event["object"], event["type"] != "DELETED")
        except Exception as error:
            self._failure = error
