"""What the admission policies add to creating a pod.

Two control planes take turns pod by pod, so that a slow moment falls on both alike. One has
the install and the other has no admission policy.
"""

import statistics
import time
from itertools import count

from tests.benchmarks import fleet
from tests.benchmarks.results import Row, at_most, timed
from tests.lab import objects
from tests.lab.cluster import Cluster

PODS = 400
TARGETS = {1: 1.2, 10: 2}
CASES = (
    ("a pod that complies", "Deny", False, fleet.LABELS),
    ("a Burstable pod in a namespace that none selects", "Deny", True, {"tier": "other"}),
    ("a pod that each one warns of", "Warn", True, fleet.LABELS),
)
_names = count()


def run():
    quiet = {"controllers": False, "scheduler": False}
    with Cluster(**quiet) as plain, Cluster(**quiet) as installed:
        installed.install()
        installed.wait_for_enforcement()
        for cluster in (plain, installed):
            cluster.api.create(objects.namespace("shop", fleet.LABELS))
        for case, action, below, labels in CASES:
            for policies in (1, 10, 50):
                for number in range(policies):
                    qos = fleet.POLICIES[0]["spec"]["qos"] | {"action": action}
                    installed.api.apply(objects.policy(f"p{number}", labels, qos=qos))
                time.sleep(2)
                without, with_ = _medians((plain, installed), below)
                work = (
                    f"Creating {case}, {policies} {action} polic{'y' if policies == 1 else 'ies'}"
                )
                detail = f"{with_:.1f} ms against {without:.1f} ms"
                if policies in TARGETS:
                    yield at_most(work, with_ / without, TARGETS[policies], "x", detail)
                else:
                    yield Row(work, f"{with_ / without:.3g}x ({detail})")
            installed.api.delete("resourcepolicies")


def _medians(clusters, below):
    samples = [[] for _ in clusters]
    for _ in range(PODS):
        pod = objects.pod("shop", f"p{next(_names)}", spec=fleet.pod_spec(1, below))
        for cluster, times in zip(clusters, samples, strict=True):
            times.append(timed(lambda api=cluster.api, pod=pod: api.create(pod)))
    return [1000 * statistics.median(times) for times in samples]
