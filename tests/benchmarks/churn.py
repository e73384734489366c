"""Twenty minutes in which no name, label, shape or policy is ever used twice."""

import time
from collections import deque
from itertools import count

from tests.benchmarks import fleet
from tests.benchmarks.results import Row, progress
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.records import owned_by

MINUTES, PODS_A_SECOND, PODS_A_NAMESPACE, LIVE_NAMESPACES = 20, 30, 30, 10
FLAT_MIB = 2


def run():
    with Cluster(controllers=False, scheduler=False) as cluster:
        cluster.install()
        api, operator = cluster.api, Operator(cluster).wait_until_ready()
        began, live, memory = time.monotonic(), deque(), []
        for turn in count():
            time.sleep(max(0, began + turn * PODS_A_NAMESPACE / PODS_A_SECOND - time.monotonic()))
            if time.monotonic() - began >= 60 * (len(memory) + 1):
                operator.scrape()
                memory.append(operator.process.memory_mib(peak=False))
                progress(f"Minute {len(memory)}: {memory[-1]:.1f} MiB")
                if len(memory) == MINUTES:
                    break
            live.append(_arrive(api, turn))
            if len(live) > LIVE_NAMESPACES:
                _leave(api, live.popleft())
    growth = memory[-1] - memory[MINUTES // 2 - 1]
    each = ", ".join(f"{value:.0f}" for value in memory)
    yield Row(
        f"Twenty minutes of churn ({turn * PODS_A_NAMESPACE:,} pods): growth in the last ten",
        f"{growth:.1f} MiB (MiB by minute: {each})",
        f"flat, taken as {FLAT_MIB} MiB",
        growth <= FLAT_MIB,
    )


def _arrive(api, turn):
    name = f"churn-{turn}"
    api.create(objects.namespace(name, {name: "yes"}))
    api.create(objects.node(name, labels={name: "yes"}))
    limits = objects.container_limits(default={"cpu": 1, "memory": f"{turn + 1}Mi"})
    api.create(objects.policy(name, {name: "yes"}, limits=limits, qos={"minimum": "Guaranteed"}))
    _, owner = fleet.create_workload(api, name, turn, PODS_A_NAMESPACE)
    condition = {
        "type": "PodScheduled",
        "status": "False",
        "reason": "Unschedulable",
        "message": "Insufficient cpu",
    }
    for number in range(turn * PODS_A_NAMESPACE, (turn + 1) * PODS_A_NAMESPACE):
        place = {"nodeName": name} if number % 5 else {"nodeSelector": {f"pool-{number}": "a"}}
        pod = objects.pod(
            name,
            f"pod-{number}",
            labels={f"key-{number}": name},
            spec=fleet.pod_spec(number) | place,
        )
        api.create(owned_by(pod, owner))
        if "nodeSelector" in place:
            api.patch("pods", name, f"pod-{number}/status", {"status": {"conditions": [condition]}})
    return name


def _leave(api, name):
    for plural in ("pods", "replicasets", "deployments"):
        api.delete(plural, name)
    for plural in ("resourcepolicies", "nodes"):
        api.delete(plural, None, name)
    # What the namespace controller would do, at a fraction of its cost.
    namespace = api.delete("namespaces", None, name)
    for plural in ("limitranges", "appliedresourcepolicies"):
        api.delete(plural, name)
    api.call("PUT", f"/api/v1/namespaces/{name}/finalize", namespace | {"spec": {"finalizers": []}})
