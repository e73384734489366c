"""Shared budgets: what the gate adds to a request, and what ten thousand quotas in groups cost."""

import json
import random
import statistics
import time

import urllib3

from resource_policy.api import names
from resource_policy.api.quantity import parse_amounts
from resource_policy.api.quota import format_hard
from resource_policy.controller.budgets.gate import REACHED
from tests import released
from tests.benchmarks import fleet, scale
from tests.benchmarks.replay import Replay
from tests.benchmarks.results import at_most, percentile, progress, timed
from tests.lab import objects
from tests.lab.api import path
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually

GROUP, PODS, STARTS = 5, 600, 3
TOTAL = {"requests.cpu": 10_000, "requests.memory": "10Ti", "pods": 10_000}
SECRET = "/" + "0" * 64


def run():
    yield from _creating_pods()
    with Cluster(controllers=False) as cluster:
        cluster.install()
        # The stand-in forgets what the operator writes.
        patch = [{"op": "add", "path": "/webhooks/0/clientConfig/service/path", "value": SECRET}]
        url = path("validatingwebhookconfigurations", None, names.GATE)
        cluster.api.call("PATCH", url, patch, "application/json-patch+json")
        captured = scale.capture(cluster)
        sizes = (150_000, 10_000, 5_000, 5_000)
        fleets = scale.Fleet(captured, *sizes), _in_groups(captured, sizes)
        with Replay(cluster, fleets[0].kinds) as first, Replay(cluster, fleets[1].kinds) as second:
            plain, shared = _starts(cluster, sizes[1], first, second)
            answers = _answers_during_a_review(cluster, second)
    for name, unit in (("peak memory", "MiB"), ("CPU until ready", "s")):
        work = f"10,000 namespaces in groups of five: {name}"
        detail = f"{shared[name]:.3g} {unit} against {plain[name]:.3g} {unit}"
        yield at_most(work, shared[name] / plain[name], 1.1, "x plain quotas", detail)
    work = "The gate's answer while 150,000 pods are reviewed, at the 99th percentile"
    detail = (
        f"{len(answers):,} calls; median {statistics.median(answers):.2g}, most {max(answers):.0f}"
    )
    yield at_most(work, percentile(answers, 0.99), 100, " ms", detail)


def _creating_pods():
    """In turns: in a budget, under a plain quota beside it, and in a cluster with no gate."""
    with Cluster(scheduler=False) as ours, Cluster(scheduler=False) as gateless:
        ours.install()
        gateless.kubectl("apply", "-f", released.FOLDER / "install-17f1cb6.yaml")
        for cluster in (ours, gateless):
            cluster.wait_for_enforcement()
            cluster.api.create(objects.namespace("plain", fleet.LABELS))
            quota = {"hard": TOTAL, "sharedBy": "team"}
            cluster.api.create(objects.policy("teams", fleet.LABELS, quota=quota))
        for number in range(GROUP):
            ours.api.create(objects.namespace(f"ml-{number}", fleet.LABELS | {"team": "ml"}))
        Operator(gateless).wait_until_ready()
        Operator(ours, gate=True).wait_until_ready().wait_for_gate().wait_until_idle()
        times = {(ours, "ml-0"): [], (ours, "plain"): [], (gateless, "plain"): []}
        for number in range(PODS):
            for cluster, home in random.Random(number).sample(list(times), len(times)):
                pod = objects.pod(home, f"p{number}", spec=fleet.pod_spec(1, False))
                times[cluster, home].append(timed(lambda c=cluster, p=pod: c.api.create(p)))
                time.sleep(0.01)  # Or each would pay for the watchers of the one before.
    shared, plain, before = (1000 * statistics.median(found) for found in times.values())
    detail = f"{shared:.2f} ms against {plain:.2f} ms"
    yield at_most("Creating a pod in a budget", shared / plain, 1.3, "x a plain quota", detail)
    detail = f"{plain:.2f} ms against {before:.2f} ms"
    yield at_most("Creating a pod elsewhere", plain / before, 1, "x without a gate", detail)


def _answers_during_a_review(cluster, replay):
    """Fifty charges a second in random namespaces, of which every tenth is refused."""
    operator, rng = Operator(cluster, gate=True, server=replay.server), random.Random(1)
    urllib3.disable_warnings()
    gate = urllib3.HTTPSConnectionPool("127.0.0.1", operator.gate_port, cert_reqs="CERT_NONE")
    count, quota_of = replay.kinds["resourcequotas"]

    def call(cpu, **fields):
        old = json.loads(quota_of(rng.randrange(count)))
        new = old | {"status": {"used": old["status"]["used"] | {"requests.cpu": cpu}}}
        request = {"uid": "u", "namespace": old["metadata"]["namespace"], **fields}
        request |= {"userInfo": {"username": "system:apiserver"}, "oldObject": old, "object": new}
        try:
            answer = gate.request("POST", SECRET, json={"request": request}, retries=False)
        except urllib3.exceptions.HTTPError:
            return {}
        return answer.json()["response"]

    eventually(lambda: REACHED in call(5, dryRun=True).get("warnings", ()), timeout=600)
    times = []
    while len(times) % 50 or operator.get("/readyz").status != 200:
        fits, began = len(times) % 10 > 0, time.perf_counter()
        assert call("5" if fits else "1P")["allowed"] == fits
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(0.02)
    operator.process.kill()
    return times


def _in_groups(captured, sizes):
    """The same fleet, with a budget at rest for every five namespaces."""
    grouped = scale.Fleet(captured, *sizes)
    total = format_hard(parse_amounts(fleet.POLICIES[0]["spec"]["quota"]["hard"]))
    terms = json.dumps({"sharedBy": "team", "total": total}, separators=(",", ":"))

    def policy(found, _):
        if "quota" in found["spec"]:
            found["spec"]["quota"]["sharedBy"] = "team"

    def namespace(found, number):
        found["metadata"]["labels"]["team"] = f"t{number // GROUP}"

    def quota(found, _):
        found["metadata"]["labels"][names.BUDGET_LABEL] = "true"
        found["metadata"]["annotations"] = {names.TERMS_ANNOTATION: terms}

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


def _starts(cluster, namespaces, *replays):
    """They take turns, so that a slow minute falls on both."""
    runs = {replay: [] for replay in replays}
    for replay in runs:
        scale.let_it_write(cluster, replay, namespaces)
    for replay in [*runs] * STARTS:
        operator = Operator(cluster, gate=True, server=replay.server).wait_until_ready(600)
        runs[replay].append((operator.process.cpu_seconds(), _peak(operator)))
        progress(f"CPU s and MiB: {runs[replay][-1]}")
        operator.process.kill()
        assert not replay.needless_writes()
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
