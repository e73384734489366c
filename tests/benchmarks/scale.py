"""Kubernetes' stated limits, replayed from objects captured on a converged real cluster."""

import contextlib
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from tests.benchmarks import fleet
from tests.benchmarks.replay import Replay
from tests.benchmarks.results import Row, at_most, progress, timed
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.operator import COMMAND, Operator
from tests.lab.processes import eventually

CAPTURED = 300
REPLICAS = 5
HOME = "captured-namespace"


def run():
    with Cluster(controllers=False) as cluster:
        cluster.install()
        captured = capture(cluster)
        small = _replay(cluster, Fleet(captured, 15_000, 1_000, 500, 500))
        full = _replay(cluster, Fleet(captured, 150_000, 10_000, 5_000, 5_000), plan=True)
        dense = _replay(cluster, Fleet(captured, 150_000, 1_000, 5_000, 5_000))
        unique = _replay(cluster, Fleet(captured, 150_000, 10_000, 5_000, 5_000, unique=True))
    work = "150,000 pods, 10,000 namespaces, 5,000 nodes (replayed)"
    bars = {"This operator, 15,000": small["memory"], "This operator, 150,000": full["memory"]}
    bars = ("Replayed pods: peak memory through a relist, MiB", bars | {"Target": 192})
    yield at_most(f"{work}: peak memory, through a relist", full["memory"], 192, " MiB", bars=bars)
    yield at_most("The same: CPU until ready", full["cpu"], 20, " s")
    for name, unit in (("cpu", "s"), ("memory", "MiB")):
        detail = f"{small[name]:.3g} {unit} at 15,000"
        yield at_most(
            f"The same: {name} against a tenth of the size",
            full[name] / small[name],
            10,
            "x",
            detail,
        )
    yield at_most("The same: a scrape", full["scrape"], 1500, " ms", f"{full['series']:,} series")
    yield at_most(
        "The same: longest pause of the event loop in a scrape", full["pause"], 100, " ms"
    )
    yield Row(
        "The same: longest pause of the event loop, with nodes and pods changing",
        f"{full['stall']:.0f} ms",
    )
    yield at_most("The same: peak memory of `plan -o json`", full["plan"], 300, " MiB")
    detail = f"ready after {unique['cpu']:.0f} CPU s"
    yield at_most(
        "The same, each pod with its own labels and requests: peak memory",
        unique["memory"],
        300,
        " MiB",
        detail,
    )
    detail = f"ready after {dense['cpu']:.0f} CPU s"
    yield at_most(
        "150,000 pods in 1,000 namespaces: peak memory", dense["memory"], 224, " MiB", detail
    )


def capture(cluster):
    api = cluster.api
    api.create(objects.namespace(HOME, fleet.LABELS))
    labels = {f"example.com/label-{n}": "value" for n in range(8)} | {"zone": "zone-0"}
    node = objects.node(
        "captured-node", "16", "64Gi", labels | {"kubernetes.io/hostname": "captured-node"}
    )
    node["status"]["images"] = [
        {"names": [f"registry.example.com/image-{n}@sha256:{'0' * 64}"]} for n in range(40)
    ]
    api.create(node)
    for number in range(CAPTURED):
        _, owner = fleet.create_workload(api, HOME, number, REPLICAS)
        fleet.create_running_pod(
            api, HOME, f"captured-pod-{number:03}", number, owner, "captured-node"
        )
    for policy in fleet.POLICIES:
        api.create(policy)
    spec = fleet.pod_spec(47777, below=False) | {"nodeSelector": {"zone": "zone-0"}}
    api.create(objects.pod(HOME, "captured-pod-pending", spec=spec))
    operator = Operator(cluster).wait_until_ready()
    eventually(lambda: operator.scrape().total("pending_pods"))
    operator.wait_until_idle()
    operator.process.kill()
    hard = fleet.POLICIES[0]["spec"]["quota"]["hard"]
    used = {"requests.cpu": "4321m", "requests.memory": "4321Mi", "pods": 15}
    api.patch(
        "resourcequotas", HOME, "resource-policy/status", {"status": {"hard": hard, "used": used}}
    )
    plurals = ("pods", "deployments", "replicasets", "limitranges", "resourcequotas")
    captured = {plural: api.list(plural, HOME) for plural in plurals}
    for plural in ("deployments", "replicasets"):
        captured[plural].sort(key=lambda found: int(found["metadata"]["name"].removeprefix("app-")))
    captured |= {plural: api.list(plural) for plural in ("nodes", "resourcepolicies")}
    return captured | {"namespaces": [api.get("namespaces", None, HOME)]}


class Fleet:
    """Three Deployments a namespace and 3,000 shapes. Every tenth pod has a label of its own."""

    def __init__(self, captured, pods, namespaces, nodes, pending, unique=False):
        self.unique = unique
        self.pods, self.nodes, self.pending, self._spaces = pods, nodes, pending, namespaces
        self._captured = captured
        self._text = {
            p: [json.dumps(o, separators=(",", ":")) for o in found]
            for p, found in captured.items()
        }
        workloads = (pods - pending) // REPLICAS
        # An API server lists one namespace after another.
        owners = sorted(range(workloads), key=lambda n: n % namespaces)
        listed = sorted(
            range(pods), key=lambda n: (n if n >= pods - pending else n // REPLICAS) % namespaces
        )
        self.kinds = {
            "resourcepolicies": (
                len(captured["resourcepolicies"]),
                self._text["resourcepolicies"].__getitem__,
            ),
            "namespaces": (
                namespaces,
                lambda n: self._text["namespaces"][0].replace(HOME, f"team-{n}"),
            ),
            "limitranges": (
                namespaces,
                lambda n: self._text["limitranges"][0].replace(HOME, f"team-{n}"),
            ),
            "resourcequotas": (
                namespaces,
                lambda n: self._text["resourcequotas"][0].replace(HOME, f"team-{n}"),
            ),
            "deployments": (workloads, lambda n: self._of_workload("deployments", owners[n])),
            "replicasets": (workloads, lambda n: self._of_workload("replicasets", owners[n])),
            "nodes": (nodes, self.node),
            "pods": (pods, lambda n: self.pod(listed[n])),
        }

    def node(self, number):
        text = self._text["nodes"][0].replace("captured-node", f"node-{number}")
        return text.replace("zone-0", f"zone-{number % 50}")

    def pod(self, number):
        if number >= self.pods - self.pending:
            template = CAPTURED
            text = self._text["pods"][template].replace(HOME, f"team-{number % self._spaces}")
            text = text.replace("47877m", f"{4000 + number % 5000 * 3}m").replace(
                "zone-0", f"zone-{number % 50}"
            )
        else:
            template = number // REPLICAS % CAPTURED
            text = self._of_workload("pods", number // REPLICAS).replace(
                "captured-node", f"node-{number % self.nodes}"
            )
        if self.unique:
            text = text.replace(f'"{128 + template % 64}Mi"', f'"{200_000 + number}Ki"')
        if number % 10 == 0 or self.unique:
            text = text.replace('"labels":{', f'"labels":{{"pod-name":"pod-{number}",', 1)
        text = text.replace("captured-pod-", f"service-7bdb4d9967-{number:06}-")
        return text.replace(self._captured["pods"][template]["metadata"]["uid"], f"{number:036}")

    def _of_workload(self, plural, number):
        template = number % CAPTURED
        text = self._text[plural][template].replace(HOME, f"team-{number % self._spaces}")
        text = text.replace(f'"app-{template}"', f'"application-{number}"')
        for kind in ("deployments", "replicasets"):
            text = text.replace(
                self._captured[kind][template]["metadata"]["uid"], f"{kind[0]}{number:035}"
            )
        return text.replace('"proxy"', f'"proxy-{number // CAPTURED % 10}"')


def _replay(cluster, size, plan=False):
    progress(f"Replaying {size.pods:,} pods and {size.nodes:,} nodes")
    with Replay(cluster, size.kinds) as replay:
        let_it_write(cluster, replay, size.kinds["namespaces"][0])
        operator = Operator(cluster, gate=True, server=replay.server).wait_until_ready(600)
        result = {"cpu": operator.process.cpu_seconds()}
        scrape = eventually(
            lambda: (s := operator.scrape()).total("pending_pods_by_fit") == size.pending and s,
            timeout=120,
        )
        assert scrape.total("pods") == size.pods
        assert scrape.total("qos_violations") == (size.pods - size.pending) / 2
        result["series"] = len(scrape.samples)

        turns = count()
        replay.changes = {
            "nodes": lambda: size.node(0).replace('"value"', f'"{next(turns)}"'),
            "pods": lambda: size.pod(next(turns)).replace(
                '"labels":{', '"labels":{"legacy":"no",', 1
            ),
        }
        with ThreadPoolExecutor(1) as pool:
            scrapes, pauses = pool.submit(_scrapes, operator), []
            while not scrapes.done():
                pauses.append(time.sleep(0.02) or timed(lambda: operator.get("/healthz")))
        result["scrape"] = 1000 * statistics.median(scrapes.result())
        result["pause"] = 1000 * max(pauses)
        probes = [time.sleep(0.005) or timed(lambda: operator.get("/healthz")) for _ in range(1500)]
        result["stall"] = 1000 * max(probes)

        replay.expire_watches()
        relisted = b'resource_policy_watch_listings_total{kind="pods"} 2'
        eventually(lambda: relisted in operator.get("/metrics").data, timeout=600, interval=2)
        operator.wait_until_ready(600)
        result["memory"] = operator.process.memory_mib()
        operator.process.kill()
        assert not replay.needless_writes()
        if plan:
            result["plan"] = _plan_memory(cluster, replay)
    progress(", ".join(f"{name} {value:.0f}" for name, value in result.items()))
    return result


def _scrapes(operator):
    return [time.sleep(0.2) or timed(lambda: operator.get("/metrics")) for _ in range(9)]


def let_it_write(cluster, replay, namespaces):
    """Each namespace's AppliedResourcePolicy differs, so a first operator makes them."""
    flags = "--write-rate=5000", "--log-level=error"
    operator = Operator(cluster, *flags, gate=True, server=replay.server)
    eventually(lambda: len(replay.applied) == namespaces, timeout=600, interval=0.5)
    operator.process.kill()
    time.sleep(0.5)
    replay.serve_applied()


def _plan_memory(cluster, replay):
    policy = fleet.POLICIES[0] | {
        "spec": fleet.POLICIES[0]["spec"]
        | {"limits": objects.container_limits(max={"cpu": "300m"})}
    }
    (file := cluster.folder / "planned.json").write_text(json.dumps(policy))
    kubeconfig = cluster.write_kubeconfig("planner", {"token": "any"}, replay.server)
    process = cluster.spawn(
        "plan", COMMAND, "plan", "-f", file, "-o", "json", KUBECONFIG=str(kubeconfig)
    )
    peak = 0
    # A child's peak starts from this process's size, so the kernel's own total would mislead.
    with contextlib.suppress(StopIteration, FileNotFoundError):
        while process.running:
            peak = process.memory_mib()
            time.sleep(0.05)
    assert process.popen.wait() == 1, process.output()[-2000:]
    return peak
