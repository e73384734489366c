"""20,000 pods in a real API server, beside a Go informer that watches the same pods."""

import json
import statistics
import threading
import time
from itertools import count

import yaml

from tests.benchmarks import fleet
from tests.benchmarks.results import at_most, percentile, progress, timed
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually

WORKLOADS, REPLICAS, NAMESPACES, NODES = 400, 50, 100, 200
EVENTS, STARTS = 3000, 3
_stamps = count()


def run():
    with Cluster(controllers=False, scheduler=False) as cluster:
        cluster.install()
        pods = _populate(cluster.api)
        yield _new_namespace_behind_flags(cluster)
        ours = _measure(cluster, pods, lambda: Operator(cluster).wait_until_ready().process)
        yield from _latencies(cluster)
        yield _half_finished(cluster, pods)
        # With ReplicaSets present the peer would also reconcile them, and cost more.
        for number in range(NAMESPACES):
            cluster.api.delete("replicasets", f"team-{number}")
        yield from _compare(ours, _measure(cluster, pods, lambda: _peer(cluster)))


def _populate(api):
    progress(f"Creating {WORKLOADS * REPLICAS:,} pods")
    for number in range(NAMESPACES):
        api.create(objects.namespace(f"team-{number}", fleet.LABELS))
    for number in range(NODES):
        api.create(objects.node(f"node-{number}", "32", "128Gi"))

    def create(number):
        namespace = f"team-{number % NAMESPACES}"
        _, owner = fleet.create_workload(api, namespace, number, REPLICAS)
        names = [f"app-{number}-{number:010x}-{replica:05}" for replica in range(REPLICAS)]
        for replica, name in enumerate(names):
            node = f"node-{(number + replica) % NODES}"
            pod = fleet.create_running_pod(api, namespace, name, number, owner, node)
        sizes.append(len(json.dumps(pod, separators=(",", ":"))))
        return [(namespace, name) for name in names]

    sizes = []
    pods = [pod for group in fleet.in_parallel(create, range(WORKLOADS)) for pod in group]
    progress(f"A pod is {statistics.mean(sizes):,.0f} bytes of JSON")
    for policy in fleet.POLICIES:
        api.create(policy)
    return pods


def _new_namespace_behind_flags(cluster):
    progress("Flagging 10,000 pods")
    operator, api, delays = Operator(cluster).wait_until_ready(), cluster.api, []
    depth = operator.scrape().total("queue_depth")
    for number in range(10):
        api.create(objects.namespace(name := f"late-{number}", fleet.LABELS))
        delays.append(
            timed(
                lambda name=name: eventually(lambda: api.list("limitranges", name), interval=0.005)
            )
        )
    eventually(lambda: operator.scrape().total("queue_depth") == 0, timeout=600, interval=2)
    operator.process.terminate()
    detail = f"the slowest of 10, with {depth:,.0f} writes waiting"
    return at_most("A new namespace's LimitRange behind a backlog", max(delays), 1, " s", detail)


def _peer(cluster):
    (cluster.folder / "kube-controller-manager.log").unlink(missing_ok=True)
    process = cluster.start_component("kube-controller-manager", "--controllers=replicaset")
    eventually(
        lambda: any(
            "Caches are synced" in line and "ReplicaSet" in line
            for line in process.output().splitlines()
        ),
        timeout=120,
    )
    return process


def _measure(cluster, pods, start):
    progress("Measuring starts and events")
    starts = []
    for attempt in range(STARTS):
        process = start()
        starts.append((process.cpu_seconds(), process.memory_mib()))
        if attempt < STARTS - 1:
            process.kill()

    def cost(change):
        time.sleep(3)
        before = process.cpu_seconds()
        for namespace, name in pods[:: len(pods) // EVENTS][:EVENTS]:
            cluster.api.patch("pods", namespace, *change(name, str(next(_stamps))))
        time.sleep(1)
        return 1000 * (process.cpu_seconds() - before) / EVENTS

    idle = cost(lambda name, stamp: (f"{name}/status", {"status": {"message": stamp}}))
    kept = cost(lambda name, stamp: (name, {"metadata": {"labels": {"stamp": stamp}}}))
    memory = max(process.memory_mib(), *(peak for _, peak in starts))
    process.kill()
    return memory, statistics.median(cpu for cpu, _ in starts), idle, kept


def _compare(ours, peer):
    rows = [
        ("20,000 real pods: peak memory", "MiB", 0.2),
        ("The same: CPU until ready", "s", 1),
        ("CPU for a pod event that changes nothing kept", "ms", 0.9),
        ("CPU for a pod event that changes its labels", "ms", 1.2),
    ]
    for (work, unit, bound), mine, theirs in zip(rows, ours, peer, strict=True):
        bars = (f"{work}, {unit}", {"This operator": mine, "Go informer": theirs})
        detail = f"{mine:.3g} {unit} against {theirs:.3g} {unit}"
        yield at_most(work, mine / theirs, bound, "x the peer", detail, bars)


def _latencies(cluster, total=600):
    progress("Creating 20 pods a second that are below the policy and fit no node")
    api, operator = cluster.api, Operator(cluster).wait_until_ready()
    scheduler = cluster.start_component("kube-scheduler")
    api.create(objects.pod("late-1", "warm-up", {"limits": {"cpu": 50}}))
    eventually(lambda: operator.scrape().total("pending_pods"), timeout=120, interval=0.5)
    created, flagged, rejected, counted = {}, {}, {}, []
    stream = api.raw("GET", "/api/v1/namespaces/late-0/pods?watch=true", preload_content=False)

    def watch():
        for line in stream:
            name = json.loads(line)["object"]["metadata"]["name"]
            for mark, seen in ((b"qos-violation", flagged), (b"Insufficient", rejected)):
                if mark in line:
                    seen.setdefault(name, time.monotonic())
            if len(flagged) == len(rejected) == total:
                return

    def poll():
        while len(counted) < total:
            lines = operator.get("/metrics").data.splitlines()
            ours = (line for line in lines if b"_pending_pods{" in line and b'"late-0"' in line)
            value = int(float(next(ours, b"0").split()[-1]))
            counted.extend([time.monotonic()] * (value - len(counted)))
            time.sleep(0.05)

    threads = [threading.Thread(target=job, daemon=True) for job in (watch, poll)]
    for thread in threads:
        thread.start()
    began = time.monotonic()
    for number in range(total):
        time.sleep(max(0, began + number / 20 - time.monotonic()))
        created[name := f"p{number}"] = time.monotonic()
        api.create(objects.pod("late-0", name, {"requests": {"cpu": 40}, "limits": {"cpu": 50}}))
    for thread in threads:
        thread.join(60)
    stream.close()
    scheduler.kill()
    operator.process.kill()
    to_flag = [flagged[name] - created[name] for name in created]
    to_metric = [b - a for a, b in zip(sorted(rejected.values()), counted, strict=True)]
    yield at_most("Pod created to flagged, p99", percentile(to_flag, 0.99), 1, " s")
    yield at_most(
        "Pod rejected to metric, p99", percentile(to_metric, 0.99), 1, " s", "polled every 50 ms"
    )
    for namespace in ("late-0", "late-1"):
        api.delete("pods", namespace)


def _half_finished(cluster, pods):
    progress("Marking half of the pods Succeeded")
    done = {"status": {"phase": "Succeeded"}}
    fleet.in_parallel(
        lambda pod: cluster.api.patch("pods", pod[0], f"{pod[1]}/status", done), pods[::2]
    )
    operator = Operator(cluster).wait_until_ready()
    assert operator.scrape().total("pods") == len(pods) / 2
    eventually(lambda: operator.scrape().total("queue_depth") == 0, timeout=600, interval=2)
    peak = operator.process.memory_mib()
    operator.process.kill()
    shipped = yaml.safe_load((ROOT / "manifests/deployment.yaml").read_text())
    limit = shipped["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
    work = "A cold start with half of them Succeeded: peak memory"
    return at_most(
        work, peak, int(limit.removesuffix("Mi")), " MiB", "the target is the shipped limit"
    )
