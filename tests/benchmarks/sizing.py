"""`recommend` beside a baseline that sends four queries for each container, as KRR does."""

import json
import random
import subprocess
import time

import urllib3

from tests.benchmarks.results import at_most, timed
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.history import CPU, DAY, MEMORY, MINUTE, Store, owner, series, used
from tests.lab.operator import COMMAND
from tests.lab.processes import eventually, isolated_environment

NAMESPACES, EACH, DAYS = 10, 30, 14
_WORKLOADS = [(f"team-{n}", f"app{m}") for n in range(NAMESPACES) for m in range(EACH)]
# It reports the peak of its child, which a fork of this large process would inherit.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    " print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


def run():
    with Cluster(scheduler=False) as cluster:
        for number in range(NAMESPACES):
            cluster.api.create(objects.namespace(f"team-{number}"))
        for home, name in _WORKLOADS:
            cluster.api.create(objects.workload("Deployment", home, name))
        pods = eventually(lambda: len(p := cluster.api.list("pods")) == len(_WORKLOADS) and p, 120)
        with Store(cluster, _history(pods), step=MINUTE) as store:
            ours, peak = _recommend(cluster, store)
            asked = store.queries()
            theirs = timed(lambda: _baseline(store))
            others = store.queries() - asked
    work = f"`recommend`, {len(_WORKLOADS)} containers over {DAYS} days"
    yield at_most(f"{work}: time", ours / theirs, 0.5, "x", f"{ours:.1f} s against {theirs:.1f} s")
    yield at_most(f"{work}: queries", asked / others, 0.1, "x", f"{asked} against {others}")
    yield at_most(f"{work}: peak memory", peak, 200, " MiB")


def _history(pods):
    """Each workload has had a pod for each half of the time."""
    rng, half = random.Random(1), DAYS * DAY // 2
    for pod in pods:
        home, name = pod["metadata"]["namespace"], pod["metadata"]["labels"]["app"]
        earlier = f"{name}-7d9f8b6c5-x7k2p", 2 * half, half
        for who, since, until in (earlier, (pod["metadata"]["name"], half, 0)):
            cores, size = (lambda _: rng.uniform(0.02, 0.3)), lambda _: rng.randrange(150, 300)
            yield from used(home, who, cores, size, since, until)
            yield owner(home, "Pod", who, "ReplicaSet", who.rpartition("-")[0], since, until)
            for metric, rate in (("periods", 10), ("throttled_periods", 1)):
                labels = {"namespace": home, "pod": who, "container": "app"}
                yield series(f"container_cpu_cfs_{metric}_total", rate, since, until, **labels)


def _recommend(cluster, store):
    flags = ["recommend", "-A", "--prometheus", store.url, "-o", "json"]
    began = time.perf_counter()
    result = subprocess.run(
        [COMMAND.with_name("python"), "-c", _PEAK, COMMAND, *flags],
        capture_output=True,
        check=True,
        env=isolated_environment(KUBECONFIG=str(cluster.kubeconfig)),
    )
    spent = time.perf_counter() - began
    days = [found["usage"]["app"]["days"] for found in json.loads(result.stdout)["workloads"]]
    assert len(days) == len(_WORKLOADS) and min(days) > DAYS - 0.1
    return spent, int(result.stderr.split()[-1]) / 1024


def _baseline(store):
    """A percentile, a peak and the number of points of each, over subqueries at KRR's step."""
    for home, name in _WORKLOADS:
        own = f'{{namespace="{home}",pod=~"{name}-.*",container="app"}}'
        cpu, memory = (f"max by (pod) ({s})" for s in (f"rate({CPU}{own}[5m])", MEMORY + own))
        for function, inner in (
            ("quantile_over_time(0.95,", cpu),
            ("count_over_time(", cpu),
            ("max_over_time(", memory),
            ("count_over_time(", memory),
        ):
            fields = {"query": f"{function} {inner}[{DAYS}d:75s])"}
            answer = urllib3.request("GET", f"{store.url}/api/v1/query", fields=fields, timeout=120)
            assert len(answer.json()["data"]["result"]) == 2
