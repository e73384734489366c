"""One policy over 1,000 real namespaces, against a bare client that makes the same writes."""

import time

from tests import records
from tests.benchmarks import fleet
from tests.benchmarks.results import at_most, timed
from tests.lab import objects
from tests.lab.api import Api
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually

NAMESPACES, CONCURRENCY = 1000, 8


def run():
    for rate, name in (
        (100, "at the default 100 writes a second"),
        (100_000, "with no rate limit"),
    ):
        with Cluster(controllers=False, scheduler=False) as cluster:
            cluster.install()
            ours, bare = _operator(cluster, rate), _bare(cluster, rate)
        work, detail = (
            f"One policy over 1,000 namespaces, {name}",
            f"{ours:.1f} s against {bare:.1f} s",
        )
        yield at_most(work, ours / bare, 2, "x a bare client", detail)


def _prepare(api, group):
    names = [f"{group}-{number}" for number in range(NAMESPACES)]
    fleet.in_parallel(lambda name: api.create(objects.namespace(name, {"group": group})), names)
    return names, objects.policy(
        group, {"group": group}, limits=fleet.POLICIES[0]["spec"]["limits"]
    )


def _operator(cluster, rate):
    """Until the policy is Ready, which is a little after the last write."""
    api, group = cluster.api, f"operator-{rate}"
    _, policy = _prepare(api, group)
    operator = Operator(cluster, f"--write-rate={rate}", f"--write-concurrency={CONCURRENCY}")
    operator.wait_until_ready()

    def apply_and_wait():
        api.create(policy)
        eventually(
            lambda: (
                api.get("resourcepolicies", None, group)["status"].get("appliedNamespaces")
                == NAMESPACES
            ),
            timeout=300,
        )

    seconds = timed(apply_and_wait)
    operator.process.kill()
    return seconds


def _bare(cluster, rate):
    names, policy = _prepare(cluster.api, f"bare-{rate}")
    api = Api(cluster.server, cluster.ca, cluster.service_account_token())
    body, began = records.limit_range_of(records.record(policy)), time.monotonic()

    def write(number):
        time.sleep(max(0, began + number / rate - time.monotonic()))
        api.call("POST", f"/api/v1/namespaces/{names[number]}/limitranges", body)

    return timed(lambda: fleet.in_parallel(write, range(NAMESPACES), CONCURRENCY))
