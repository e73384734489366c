"""Generated clusters: what `simulate` says, and then what the scheduler and the controllers do."""

import os
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from resource_policy.cli.connecting import connect
from resource_policy.commands.simulate import Question, loaded
from resource_policy.core.scheduler.index import members
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.trial import Trial
from resource_policy.kube.client.credentials import Credentials
from tests.cluster.conftest import Lab
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.placement import ZONE, disruption_budget, random_nodes, random_workloads
from tests.lab.upheavals import Night, is_live, start_prober

CLUSTERS = int(os.environ.get("DIFFERENTIAL_CLUSTERS", "0"))
QUICK = (0, 1, 2, 3, 4, 5)
_CONTROL_PLANES = 4


def test_no_proof_is_contradicted_and_no_filter_disagrees(cluster):
    if CLUSTERS:
        shares = [range(first, CLUSTERS, _CONTROL_PLANES) for first in range(_CONTROL_PLANES)]
        with ProcessPoolExecutor(_CONTROL_PLANES) as pool:
            results = [one for own in pool.map(_on_a_new_cluster, shares) for one in own]
    else:
        results = _compare_all(cluster, QUICK)
    counts = sum((own for own, _ in results), Counter())
    print(*(f"{count:6} {what}" for what, count in sorted(counts.items())), sep="\n")
    assert not [fault for _, faults in results for fault in faults]
    wrong = counts["LikelyFits, and a pod was stranded"]
    assert wrong <= 0.02 * (wrong + counts["LikelyFits, and all came back"])
    assert counts["Fits, and all came back"] and counts["Stranded, and a pod was stranded"]


def _on_a_new_cluster(seeds):
    with Cluster() as cluster:
        cluster.install()
        return _compare_all(cluster, seeds)


def _compare_all(cluster, seeds):
    prober, results = start_prober(cluster), []
    for seed in seeds:
        lab = Lab(cluster)
        try:
            counts, faults = _compare(lab, seed)
            results.append((counts, [f"seed {seed}: {fault}" for fault in faults]))
        finally:
            lab.close()
            cluster.api.delete("csinodes")
    prober.kill()
    return results


def _compare(lab, seed):
    rng, api, namespace = random.Random(seed), lab.api, lab.namespace()
    night, nodes = Night(lab.cluster, namespace, seed), random_nodes(rng)
    manifests = random_workloads(rng, namespace, nodes)
    workloads = [one for one in manifests if one["kind"] in ("Deployment", "StatefulSet")]
    for manifest in nodes:
        api.create(manifest)
    for manifest in manifests:
        api.apply(manifest)
    night.settle()
    pairs, faults = _compare_filters(lab, night, workloads)
    _add_obstacles(rng, lab, namespace, workloads)
    before = night.settle()

    lose, target, names = _scenario(rng, nodes, night)
    flags = (flag for one in target for flag in ("--lose" if lose else "--drain", one))
    arguments = ("simulate", *flags, "-n", namespace, "-o", "json")
    (said,) = lab.cli(*arguments).json["scenarios"]
    assert lab.cli(*arguments).json["scenarios"] == [said]
    drain = night.lose(names) if lose else night.drain(names)
    night.until(lambda pods: night.running(pods) >= before and all(map(is_live, pods)))
    if (short := before - night.running(night.tick())) and said["verdict"].endswith("Fits"):
        night.until(lambda pods: night.running(pods) >= before, quiet=15)  # The longest back-off.
        short = before - night.running(night.tick())

    verdict = said["verdict"]
    if verdict == ("Fits" if short else "Stranded"):
        faults.append(f"{said}, but it lacks {dict(short)}")
    for own in said["workloads"]:
        if own["verdict"] == ("Fits" if short[own["name"]] else "Stranded"):
            faults.append(f"{own} in {said['name']}, but it lacks {dict(short)}")
    left_open = said["drain"] == "Unknown" and "may make the drain hang" in str(said)
    wrongly_likely = verdict == "LikelyFits" and short and drain == "Hangs"
    if said["drain"] != drain and not (wrongly_likely or (left_open and drain != "Refused")):
        faults.append(f"{said}, but the drain {drain}")
    if short and verdict == "LikelyFits":
        print(f"seed {seed}: {said['name']} was LikelyFits, but it lacks {dict(short)}")
    outcome = f"{verdict}, and {'a pod was stranded' if short else 'all came back'}"
    ending = "losses" if lose else f"drains said {said['drain']}, and were {drain}"
    return Counter({outcome: 1, ending: 1, "pairs of a pod and a node": pairs}), faults


def _compare_filters(lab, night, workloads):
    def bound():
        return {p["metadata"]["uid"]: p["spec"].get("nodeName") for p in night.tick()}

    while True:
        before = bound()
        with connect(Credentials(kubeconfig=str(lab.cluster.kubeconfig)), 60) as connected:
            layout = Layout(loaded(connected, Question()))
        real = {one["metadata"]["name"]: night.nodes_that_take(one) for one in workloads}
        if bound() == before:
            break
        night.settle()  # A probe was the peer that a pending pod had waited for.
    every = (*layout.by_namespace[night.namespace], *layout.pending)
    pods = {one.name.partition("-")[0]: one.occupant for one in every}
    ours = {
        name: [node.name for node in members(layout.nodes, Trial(layout).candidates(pods[name]))]
        for name in real
    }
    faults = [f"{n} fits {real[n]}, not {ours[n]}" for n in real if real[n] != ours[n]]
    return len(real) * len(layout.nodes), faults


def _add_obstacles(rng, lab, namespace, workloads):
    """Those that came after the pods did."""
    for name in (one["metadata"]["name"] for one in workloads if rng.random() < 0.15):
        terms = [{"maxUnavailable": 1}] * 3 + [{"minAvailable": 1}, {"minAvailable": "50%"}]
        lab.api.create(disruption_budget(namespace, name, **rng.choice(terms)))
        if rng.random() < 0.1:
            lab.api.create(disruption_budget(namespace, f"{name}-too", name, maxUnavailable=1))
    if (chance := rng.random()) < 0.05:
        lab.api.create(
            objects.limit_range(namespace, "new", objects.container_limits(min={"cpu": 1}))
        )
    elif chance < 0.1:
        lab.api.create(
            objects.limit_range(
                namespace, "new", objects.container_limits(default={"memory": "5Gi"})
            )
        )
    elif chance < 0.15:
        lab.quota(
            namespace, {"pods": len(lab.api.list("pods", namespace)) - rng.choice([-9, 1, 2])}
        )


def _scenario(rng, nodes, night):
    """Whether it is a loss, how `simulate` is told of it, and its nodes."""
    busy = sorted({pod["spec"].get("nodeName") for pod in night.tick()} - {None})
    if rng.random() < 0.15:
        names = [n["metadata"]["name"] for n in nodes if n["metadata"]["labels"].get(ZONE) == "b"]
        if names:
            return rng.random() < 0.7, [f"{ZONE}=b"], names
    names = rng.sample(busy, min(len(busy), rng.choice([1, 1, 1, 2])))
    return rng.random() < 0.25, names, names
