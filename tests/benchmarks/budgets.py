"""Shared budgets: how soon room moves, and what ten thousand shares cost."""

import json
import statistics
import time

from resource_policy.api import names
from tests.benchmarks import fleet, scale
from tests.benchmarks.replay import Replay
from tests.benchmarks.results import at_most, progress
from tests.lab import objects
from tests.lab.budgets import Watcher, shares
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually

GROUP, MOVES, STARTS = 5, 20, 3
TOTAL = {"requests.cpu": 20}


def run():
    yield from _moves()
    with Cluster(controllers=False) as cluster:
        cluster.install()
        captured = scale.capture(cluster)
        sizes = (150_000, 10_000, 5_000, 5_000)
        plain, shared = _starts(cluster, scale.Fleet(captured, *sizes), _in_groups(captured, sizes))
    for name, unit in (("peak memory", "MiB"), ("CPU until ready", "s")):
        work = f"10,000 namespaces in groups of five: {name}"
        detail = f"{shared[name]:.3g} {unit} against {plain[name]:.3g} {unit}"
        yield at_most(work, shared[name] / plain[name], 1.1, "x plain quotas", detail)


def _moves():
    """In turn, each namespace asks for 14 of 20 CPUs, while another's quota is kept busy."""
    with Cluster(scheduler=False) as cluster:
        cluster.install()
        api, team = cluster.api, [f"ml-{n}" for n in range(GROUP)]
        for name in team:
            api.create(objects.namespace(name, fleet.LABELS | {"team": "ml"}))
        api.create(objects.policy("teams", fleet.LABELS, quota={"hard": TOTAL, "sharedBy": "team"}))
        Operator(cluster).wait_until_ready()
        eventually(lambda: round(sum(shares(api, team, "requests.cpu")), 3) == 20)
        times = []
        with Watcher(api, team, {"ml": TOTAL}):
            for number in range(MOVES):
                times.append(_one_move(api, team[number % GROUP], team[(number - 1) % GROUP]))
                eventually(lambda: round(sum(shares(api, team, "requests.cpu")), 3) == 20)
    detail = f"median {statistics.median(times):.2g} s"
    yield at_most("From a workload to its share, the slowest of 20", max(times), 5, " s", detail)


def _one_move(api, short, busy):
    began = time.monotonic()
    api.create(objects.workload("Deployment", short, "web", {"requests": {"cpu": 2}}, replicas=7))

    def has_its_share():
        api.create(objects.pod(busy, "churn", {"requests": {"cpu": "1m"}}))
        api.delete("pods", busy, "churn")
        return shares(api, [short], "requests.cpu")[0] >= 14

    eventually(has_its_share, interval=0.02)
    spent = time.monotonic() - began
    eventually(lambda: len(api.list("pods", short)) == 7)
    api.delete("deployments", short, "web")
    eventually(lambda: not api.list("pods", short))
    return spent


def _in_groups(captured, sizes):
    """The same fleet, with a budget at rest for every five namespaces. No two shares are equal."""
    grouped = scale.Fleet(captured, *sizes)
    total = fleet.POLICIES[0]["spec"]["quota"]["hard"]

    def policy(found, _):
        if "quota" in found["spec"]:
            found["spec"]["quota"]["sharedBy"] = "team"

    def namespace(found, number):
        found["metadata"]["labels"]["team"] = f"t{number // GROUP}"

    def quota(found, number):
        offset = (number % GROUP - GROUP // 2) * (number // GROUP + 1)
        hard = {key: str(total[key] // GROUP + offset) for key in ("requests.cpu", "pods")}
        memory = 2**30 // GROUP + offset + 2**30 % GROUP * (number % GROUP == 0)
        found["spec"]["hard"] = found["status"]["hard"] = hard | {"requests.memory": f"{memory}Mi"}
        mark = f"production: team=t{number // GROUP}"
        found["metadata"]["annotations"] = {names.BUDGET_ANNOTATION: mark}

    for plural, edit in (
        ("resourcepolicies", policy),
        ("namespaces", namespace),
        ("resourcequotas", quota),
    ):
        count, make = grouped.kinds[plural]
        items = [json.loads(make(number)) for number in range(count)]
        for number, item in enumerate(items):
            edit(item, number)
        texts = [json.dumps(item, separators=(",", ":")) for item in items]
        grouped.kinds[plural] = count, texts.__getitem__
    return grouped


def _starts(cluster, *fleets):
    """They take turns, so that a slow minute falls on both."""
    with Replay(cluster, fleets[0].kinds) as first, Replay(cluster, fleets[1].kinds) as second:
        runs = {first: [], second: []}
        for replay in runs:
            scale.let_it_write(cluster, replay, fleets[0].kinds["namespaces"][0])
        for replay in [*runs] * STARTS:
            operator = Operator(cluster, server=replay.server).wait_until_ready(600)
            runs[replay].append((operator.process.cpu_seconds(), _peak(operator)))
            progress(f"CPU s and MiB: {runs[replay][-1]}")
            operator.process.kill()
            assert all(path.endswith(("/status", "/events")) for path in replay.writes)
    return [
        dict(
            zip(
                ("CPU until ready", "peak memory"),
                map(statistics.median, zip(*found, strict=True)),
                strict=True,
            )
        )
        for found in runs.values()
    ]


def _peak(operator):
    operator.get("/metrics")
    return operator.process.memory_mib()
