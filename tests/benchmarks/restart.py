"""What compiling our admission policies costs an API server before its first write."""

import statistics

from tests.benchmarks.results import Row
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.processes import eventually

STARTS = 5


def run():
    with Cluster(controllers=False, scheduler=False) as cluster:
        cluster.install()
        ours = statistics.median(_restart(cluster) for _ in range(STARTS))
        cluster.api.delete("validatingadmissionpolicies")
        plain = statistics.median(_restart(cluster) for _ in range(STARTS))
    result = f"{ours - plain:.2g} s more ({ours:.2g} s against {plain:.2g} s)"
    yield Row("An API server's CPU from a restart to its first write", result)


def _restart(cluster):
    cluster.processes["kube-apiserver"].kill()
    cluster.start_api_server()
    eventually(lambda: cluster.api.dry_run(objects.pod("default", "p")).status == 201)
    return cluster.processes["kube-apiserver"].cpu_seconds()
