"""Draining and losing nodes for real, in the place of the kubelets and the node controller."""

import json
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager

from tests.lab import kubelet, objects
from tests.lab.api import path
from tests.lab.placement import HOST, template_of
from tests.lab.processes import eventually

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
_UNREACHABLE = "node.kubernetes.io/unreachable"
_EFFECTS = ("NoSchedule", "NoExecute")
_QUIET = 1.5
"""So many seconds without a change, and the control plane has done all that it will."""


def is_live(pod):
    return "deletionTimestamp" not in pod["metadata"]


def _is_daemon(pod):
    return any(o["kind"] == "DaemonSet" for o in pod["metadata"].get("ownerReferences", ()))


class Night:
    """What happens to one namespace's pods."""

    def __init__(self, cluster, namespace, seed=0):
        self.cluster, self.api, self.namespace = cluster, cluster.api, namespace
        self.lost, self._random = set(), random.Random(seed)

    def tick(self):
        """Pods on live nodes start, and end at their own pace. Returns them as they were."""
        pods = self.api.list("pods", self.namespace)
        for pod in (p for p in pods if p["spec"].get("nodeName") not in {None, *self.lost}):
            if not is_live(pod) and self._random.random() < 0.5:
                url = path("pods", self.namespace, pod["metadata"]["name"])
                same = {"uid": pod["metadata"]["uid"]}
                self.api.raw("DELETE", url, {"gracePeriodSeconds": 0, "preconditions": same})
            elif is_live(pod) and pod["status"]["phase"] == "Pending":
                kubelet.report(self.api, pod, kubelet.ready())
        return pods

    def until(self, done, quiet=_QUIET):
        """Whether that comes true of the pods before they stop changing."""
        last, since = None, time.monotonic()
        while not done(pods := self.tick()):
            state = {
                (p["metadata"]["uid"], p["spec"].get("nodeName"), is_live(p), p["status"]["phase"])
                for p in pods
            }
            if state != last or any(map(self._is_busy, pods)):
                last, since = state, time.monotonic()
            if time.monotonic() - since > quiet:
                return False
            time.sleep(0.03)
        return True

    def _is_busy(self, pod):
        if node := pod["spec"].get("nodeName"):
            return node not in self.lost and not (
                is_live(pod) and pod["status"]["phase"] == "Running"
            )
        return not pod["status"].get("conditions")

    def settle(self, count=None):
        """Until that many pods run, or else until nothing changes. Returns them by workload."""
        done = self.until(
            lambda pods: self.running(pods).total() == count and not any(map(self._is_busy, pods)),
            _QUIET if count is None else 60,
        )
        assert done or count is None
        pods = self.tick()

        def counted(budget):
            own = self.running(pods)[budget["spec"]["selector"]["matchLabels"]["app"]]
            return (
                budget["status"].get("observedGeneration")
                and budget["status"]["currentHealthy"] == own
            )

        eventually(lambda: all(map(counted, self.api.list("poddisruptionbudgets", self.namespace))))
        return self.running(pods)

    def running(self, pods):
        return Counter(
            pod["metadata"]["labels"]["app"]
            for pod in pods
            if is_live(pod)
            and pod["spec"].get("nodeName") not in {None, *self.lost}
            and not _is_daemon(pod)
        )

    def taint(self, name, *taints, **spec):
        own = self.api.get("nodes", None, name)["spec"].get("taints", [])
        self.api.patch("nodes", None, name, {"spec": spec | {"taints": [*own, *taints]}})

    def cordon(self, *names):
        for name in names:
            self.taint(name, _CORDON, unschedulable=True)
        time.sleep(0.2)  # The scheduler watches nodes and pods apart.

    def _to_evict(self, names):
        return [p for p in self.tick() if p["spec"].get("nodeName") in names and not _is_daemon(p)]

    def drain(self, names):
        """As kubectl does it, but for its 5 s between tries. What stays is then deleted."""
        self.cordon(*names)
        own = self._to_evict(names)
        left = {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in own}
        refused = any("ownerReferences" not in pod["metadata"] for pod in own)

        def evict(_):
            nonlocal refused
            for name in self._random.sample(sorted(left), len(left)):
                body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
                body["deleteOptions"] = {"preconditions": {"uid": left[name]}}
                status = self.api.raw(
                    "POST", path("pods", self.namespace, f"{name}/eviction"), body
                ).status
                refused |= status == 500
                if status in (201, 404, 409):
                    del left[name]
            return refused or not left

        ended = refused or self.until(evict)
        for name in left:
            self.api.raw("DELETE", path("pods", self.namespace, name))
        return "Refused" if refused else "Completes" if ended else "Hangs"

    def lose(self, names):
        """As after their pods' five minutes of grace. With no kubelet, those stay Terminating."""
        self.lost |= {*names}
        for name in names:
            self.taint(name, *({"key": _UNREACHABLE, "effect": e} for e in _EFFECTS))
        time.sleep(0.2)  # The scheduler watches nodes and pods apart.
        own = self._to_evict(names)
        for pod in self._random.sample(own, len(own)):
            self.api.call("DELETE", path("pods", self.namespace, pod["metadata"]["name"]))

    @contextmanager
    def kubelets(self):
        stop = threading.Event()
        thread = threading.Thread(target=self.until, args=(lambda _: stop.is_set(), 600))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def nodes_that_take(self, workload):
        """By the scheduler's filters. Each probe prefers the nodes that no earlier one got."""
        found, template = [], workload["spec"]["template"]
        while True:
            unseen = {"key": HOST, "operator": "NotIn", "values": ["none", *found]}
            liked = [{"weight": 100, "preference": {"matchExpressions": [unseen]}}]
            affinity = dict(template_of(workload).get("affinity", {}))
            affinity["nodeAffinity"] = affinity.get("nodeAffinity", {}) | {
                "preferredDuringSchedulingIgnoredDuringExecution": liked
            }
            spec = template["spec"] | {"affinity": affinity, "schedulerName": "prober"}
            self.api.create(
                objects.pod(self.namespace, "probe", None, template["metadata"]["labels"], spec)
            )
            probe = eventually(
                lambda: (
                    (pod := self.api.get("pods", self.namespace, "probe"))["status"].get(
                        "conditions"
                    )
                    and pod
                ),
                interval=0.005,
            )
            self.api.delete("pods", self.namespace, "probe")
            if (node := probe["spec"].get("nodeName")) in (None, *found):
                return sorted(found)
            found.append(node)


def start_prober(cluster):
    """A second scheduler, with the default filters, that goes by a pod's preferences alone."""
    off = {"disabled": [{"name": "*"}]}
    plugins = {"score": off | {"enabled": [{"name": "NodeAffinity"}]}, "postFilter": off}
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(cluster.kubeconfig), "qps": 500, "burst": 500},
        "profiles": [{"schedulerName": "prober", "plugins": plugins}],
    }
    (file := cluster.folder / "prober.json").write_text(json.dumps(config))
    return cluster.start_component("kube-scheduler", f"--config={file}", name="prober")
