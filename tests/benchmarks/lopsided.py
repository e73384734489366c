"""Loads that one tenant can make, replayed: huge owners, huge namespaces and awkward nodes."""

import json
import multiprocessing
import time
from functools import partial
from itertools import count

import urllib3

from tests.benchmarks import fleet
from tests.benchmarks.replay import Replay
from tests.benchmarks.results import Row, at_most, progress, timed
from tests.benchmarks.scale import HOME, capture
from tests.commands import cli
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually
from tests.records import owned_by

CHURN_SECONDS = 20
"""As long as a watch lasts, so that each measurement has one renewal of all of them."""
REJECTED = {
    "type": "PodScheduled",
    "status": "False",
    "reason": "Unschedulable",
    "message": "Insufficient cpu",
}


def run():
    with Cluster(controllers=False) as cluster:
        cluster.install()
        base = {
            plural: found
            for plural, found in capture(cluster).items()
            if plural in ("resourcepolicies", "namespaces", "limitranges", "resourcequotas")
        }
        for work, load in _huge():
            found = _measure_huge(cluster, base, load)
            yield at_most(f"{work}: longest pause", found["pause"], 100, " ms")
            yield at_most(f"{work}: peak memory", found["peak"], 384, " MiB")
        spark, nightly = objects.custom(HOME, "spark"), objects.workload("CronJob", HOME, "nightly")
        own_requests = [_pod(n, spark, 1000 + n) for n in range(6000)]
        for work, load in (
            ("One owner of 6,000 pods, each with its own request", {"pods": own_requests}),
            ("One custom owner of 5,000 Jobs", _jobs(5000, spark)),
            ("One CronJob with 10,000 Jobs", _jobs(10_000, nightly) | {"cronjobs": [nightly]}),
        ):
            found = _measure(cluster, base | load)
            yield at_most(
                f"{work}: longest pause",
                found["pause"],
                100,
                " ms",
                f"`report` prints {found['lines']} lines",
            )
        for work, make, size in (
            ("pods", _replicas, 30_000),
            ("Jobs", _jobs, 20_000),
            ("Jobs over their quota", partial(_over_quota, base), 20_000),
        ):
            small, large = (_measure(cluster, base | make(n)) for n in (size // 10, size))
            detail = f"{large['event']:.1f} ms against {small['event']:.1f} ms"
            work = f"One namespace of {size:,} {work}"
            yield at_most(
                f"{work}: CPU for an event",
                large["event"] / small["event"],
                1.5,
                "x a tenth of the size",
                detail,
            )
            yield at_most(f"{work}: longest pause", large["pause"], 100, " ms")
        pause = _measure(cluster, base | _teams(1000))["pause"]
        yield at_most("A policy for each of 1,000 namespaces: longest pause", pause, 100, " ms")
        for work, place in (
            ("a taint for each node", _tolerating),
            ("distinct Gt affinities", _ranked),
        ):
            yield _pending(cluster, base, work, place)


def _pod(number, owner, cpu=100):
    resources = {
        "requests": {"cpu": f"{cpu}m", "memory": "1Gi"},
        "limits": {"cpu": "64", "memory": "1Gi"},
    }
    labels = {"job-name": owner["metadata"]["name"]}
    return owned_by(objects.pod(HOME, f"p{number}", resources, labels, nodeName="a"), owner)


def _huge(size=900_000):
    refusal = 'pods "p" is forbidden: maximum cpu usage per Container is 8, but limit is 9, '
    events = [
        objects.failed_create(objects.custom(HOME, f"c{n}"), f"{refusal}{n:0{size}}")
        for n in range(140)
    ]
    owners = [objects.custom(HOME, f"{n:0{size}}") for n in range(2)]
    for number, owner in enumerate(owners):
        owner["metadata"]["uid"] = f"uid-{number}"
    pods = [owned_by(objects.pod(HOME, f"p{n}"), owner) for n, owner in enumerate(owners)]
    many = [objects.container({"limits": {"cpu": 9 + n}}, f"c{n}") for n in range(5000)]
    yield "140 Events of 900 KB", {"events": events}
    yield "Two owners with names of 900 KB", {"pods": pods}
    yield (
        "A template and a pod of 5,000 containers",
        {
            "deployments": [
                objects.workload("Deployment", HOME, "w", pod_spec={"containers": many})
            ],
            "pods": [objects.pod(HOME, "p", containers=many)],
        },
    )


def _measure_huge(cluster, base, load):
    """They are listed, and then each kind's first is sent again five times a second."""
    progress(f"Replaying huge {' and '.join(load)}")
    with Replay(cluster, _kinds(base | load)) as replay:
        operator = Operator(cluster, "--write-rate=1", server=replay.server)
        probe = _Probe(operator)
        operator.wait_until_ready(600)
        replay.changes = {plural: partial(str, _text(found[0])) for plural, found in load.items()}
        time.sleep(10)
        found = {"pause": probe.stop(), "peak": operator.process.memory_mib()}
        operator.process.kill()
    return found


def _replicas(size):
    sets = [
        objects.workload("ReplicaSet", HOME, f"r{n}", replicas=10) | {"status": {"replicas": 10}}
        for n in range(size // 10)
    ]
    return {"replicasets": sets, "pods": [_pod(n, sets[n // 10]) for n in range(size)]}


def _jobs(size, owner=None):
    jobs = [objects.workload("Job", HOME, f"j{n}") | {"status": {"active": 1}} for n in range(size)]
    return {
        "jobs": [owned_by(j, owner) if owner else j for j in jobs],
        "pods": [_pod(n, j) for n, j in enumerate(jobs)],
    }


def _over_quota(base, size):
    status = {"status": {"used": {"pods": size}}}
    full = objects.quota(HOME, "full", {"pods": size // 2}) | status
    return _jobs(size) | {"resourcequotas": [*base["resourcequotas"], full]}


def _teams(size):
    names, spec = [f"team-{n}" for n in range(size)], dict(fleet.POLICIES[0]["spec"])
    del spec["namespaceSelector"]
    return {
        "resourcepolicies": [objects.policy(name, {"team": name}, **spec) for name in names],
        "namespaces": [objects.namespace(name, {"team": name}) for name in names],
        "pods": [objects.pod(name, "p", objects.BURSTABLE, nodeName="a") for name in names],
    }


def _text(manifest):
    own = {"uid": f"uid-{manifest['metadata']['name']}", "resourceVersion": "1"}
    return json.dumps(manifest | {"metadata": own | manifest["metadata"]})


def _kinds(load):
    return {
        plural: (len(found), list(map(_text, found)).__getitem__) for plural, found in load.items()
    }


class _Probe(multiprocessing.Process):
    """The slowest answer of /healthz, from the first listing on.

    It is a process of its own, or it would also time the stand-in's work on a large page.
    """

    def __init__(self, operator):
        super().__init__(daemon=True)
        self.url, self.done = f"http://{operator.address}/healthz", multiprocessing.Event()
        self.longest = multiprocessing.Value("d", 0)
        eventually(lambda: operator.scrape().total("watch_listings_total"), timeout=60)
        self.start()

    def run(self):
        ask = partial(urllib3.PoolManager(retries=False, timeout=60).request, "GET", self.url)
        while not self.done.wait(0.02):
            self.longest.value = max(self.longest.value, 1000 * timed(ask))

    def stop(self):
        self.done.set()
        self.join()
        assert self.exitcode == 0
        return self.longest.value


def _measure(cluster, load):
    progress(f"Replaying {len(load['pods']):,} pods")
    with Replay(cluster, _kinds(load)) as replay:
        # The stand-in forgets writes, so they are kept rare enough not to count.
        operator = Operator(cluster, "--write-rate=0.1", server=replay.server)
        probe, turns, pods = _Probe(operator), count(), load["pods"]
        operator.wait_until_ready(600)

        def change():
            pod = pods[next(turns) * 37 % len(pods)]
            return _text(pod | {"metadata": pod["metadata"] | {"labels": {"legacy": "yes"}}})

        replay.changes = {"pods": change}
        time.sleep(5)
        found = {"pause": probe.stop()}
        before, first = operator.process.cpu_seconds(), next(turns)
        time.sleep(CHURN_SECONDS)
        found["event"] = (
            1000 * (operator.process.cpu_seconds() - before) / (next(turns) - first - 1)
        )
        operator.process.kill()
        if len(pods) in (5000, 6000, 10_000):
            kubeconfig = cluster.write_kubeconfig("reporter", {"token": "any"}, replay.server)
            found["lines"] = cli("report", "-A", "--kubeconfig", kubeconfig).out.count("\n")
    return found


def _tolerating(number):
    taint = {"key": "node", "value": str(number), "effect": "NoSchedule"}
    return {"taints": [taint]}, {"tolerations": [taint]}


def _ranked(number):
    term = {"matchExpressions": [{"key": "rank", "operator": "Gt", "values": [str(number - 1)]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {}, {"affinity": {"nodeAffinity": required}}


def _pending(cluster, base, work, place, size=5000):
    nodes = [objects.node(f"n{n}", labels={"rank": str(n)}, **place(n)[0]) for n in range(size)]
    fillers = [
        objects.pod("full", f"f{n}", {"requests": {"cpu": 3}}, nodeName=f"n{n}")
        for n in range(size)
    ]
    waiting = [
        objects.pod("full", f"p{n}", {"requests": {"cpu": 2}}, spec=place(n)[1])
        | {"status": {"conditions": [REJECTED]}}
        for n in range(size)
    ]
    with Replay(cluster, _kinds(base | {"nodes": nodes, "pods": fillers + waiting})) as replay:
        began, turns = time.monotonic(), count()
        operator = Operator(cluster, server=replay.server).wait_until_ready(600)
        ready = time.monotonic() - began
        eventually(lambda: operator.scrape().total("pending_pods_by_fit") == size, 600, 0.5)
        judged = time.monotonic() - began
        replay.changes = {
            "nodes": lambda: _text(nodes[0]).replace('"rank"', f'"turn": "{next(turns)}", "rank"')
        }
        before = operator.process.cpu_seconds()
        time.sleep(CHURN_SECONDS)
        share = (operator.process.cpu_seconds() - before) / CHURN_SECONDS
        operator.process.kill()
    result = (
        f"ready in {ready:.1f} s, all verdicts in {judged:.1f} s,"
        f" {share:.0%} of a core while nodes change"
    )
    return Row(f"5,000 pending pods and 5,000 nodes, with {work}", result)
