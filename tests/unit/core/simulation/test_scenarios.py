import json
import random

import pytest
from msgspec.structs import replace

from resource_policy.commands.simulate import Question, scenarios_of, simulator_of
from resource_policy.core.model.scheduling import Scheduling, Storage
from resource_policy.core.scheduler.index import positions
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.fates import Fates
from resource_policy.kube.decode import storage
from resource_policy.kube.decode.constraints import ConstraintReader
from tests.lab import objects
from tests.lab.placement import (
    HOST,
    ZONE,
    apart,
    app,
    beside,
    bound_claim,
    disruption_budget,
    mounts,
    node,
    random_constraints,
    random_nodes,
    spread,
    template_of,
)
from tests.records import owned_by, record, snapshot

READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
FOR_GOOD = [{"key": "node.kubernetes.io/unreachable", "operator": "Exists"}]


def runs(name, cpu, on, kind="ReplicaSet", **fields):
    """A workload, and a ready pod of it on each of these nodes."""
    owner = app("ns", name, cpu, len(on), kind, **fields)
    owner["status"] = {"replicas": len(on), "active": len(on)}
    pods = (
        objects.pod("ns", f"{name}-{n}", None, {"app": name}, template_of(owner), nodeName=at)
        | {"status": READY}
        for n, at in enumerate(on)
    )
    return [owner, *(owned_by(pod, owner) for pod in pods)]


def budget(name, allowed, of=None):
    status = {
        "disruptionsAllowed": allowed,
        "currentHealthy": 2,
        "desiredHealthy": 2 - allowed,
        "expectedPods": 2,
    }
    return disruption_budget("ns", name, of) | {"status": status}


def cluster_of(*manifests):
    def page(keep):
        own = (
            m | {"metadata": m["metadata"] | {"uid": f"uid-{m['metadata']['name']}"}}
            for m in manifests
            if keep(m)
        )
        return json.dumps({"metadata": {}, "items": [*own]}).encode()

    def named(kind):
        return {
            who.name: found
            for who, found in kind.decode_page(page(lambda m: m["kind"] == kind.name))[1]
        }

    found, reader = snapshot(*manifests), ConstraintReader()
    reader.at_pods(page(lambda m: m["kind"] == "Pod"))
    reader.at_workloads(page(lambda m: "template" in m["spec"]))
    disks = Storage(claims={"ns": named(storage.VOLUME_CLAIMS)}, volumes=named(storage.VOLUMES))
    return replace(
        found,
        nodes={m["metadata"]["name"]: record(m) for m in manifests if m["kind"] == "Node"},
        every_pod=found.pods,
        pod_states=reader.pods,
        template_states=reader.templates,
        scheduling=Scheduling(
            loaded=True, storage=disks, budgets={"ns": named(storage.DISRUPTION_BUDGETS)}
        ),
    )


def results(manifests, **asked):
    simulator = simulator_of(cluster_of(*manifests), question := Question(**asked), lambda _: True)
    return [run() for run in scenarios_of(simulator, question).values()]


def words(result):
    return " ".join(
        f"{f.rule}: {f.headline}; {f.detail}" for fate in result.workloads for f in fate.findings
    )


BARE = objects.pod("ns", "bare", nodeName="a") | {"status": READY}
DRAIN, LOSE = {"drain": ["a"]}, {"lose": ["a"]}


@pytest.mark.parametrize(
    ("manifests", "asked", "verdict", "drain", "told"),
    [
        (runs("web", 2, "aa"), DRAIN, "Fits", "Completes", ""),
        (runs("web", 2, "aab"), DRAIN, "Stranded", "Completes", "the most free is 0 CPU"),
        (runs("agent", 3, "ab", "DaemonSet"), DRAIN, "Fits", "Completes", ""),
        ([BARE], DRAIN, "Stranded", "Refused", "only with --force"),
        ([BARE], LOSE, "Stranded", None, "it has no controller"),
        (runs("db", 1, "a", "StatefulSet"), DRAIN, "Fits", "Completes", ""),
        (runs("db", 1, "a", "StatefulSet"), LOSE, "Stranded", None, "out-of-service"),
        (runs("web", 1, "a", tolerations=FOR_GOOD), LOSE, "Stranded", None, "tolerationSeconds"),
        (
            runs("job", 1, "a", "Job", spec={"backoffLimit": 0}),
            DRAIN,
            "Stranded",
            "Completes",
            "no retry left",
        ),
        (runs("job", 1, "a", "Job", spec={"backoffLimit": 1}), DRAIN, "Fits", "Completes", ""),
        (runs("web", 1, "ab", port=80), DRAIN, "Stranded", "Completes", "host port 80/TCP"),
        (
            runs("web", 1, "ab", affinity=apart("web")),
            DRAIN,
            "Stranded",
            "Completes",
            "anti-affinity",
        ),
        (runs("web", 1, "a", schedulerName="volcano"), DRAIN, "Unknown", "Completes", '"volcano"'),
        (
            runs("web", 1, "a", resourceClaims=[{"name": "gpu"}]),
            DRAIN,
            "Unknown",
            "Completes",
            "DRA",
        ),
        (
            runs("web", 1, "a", tolerations=[{"operator": "Exists"}]),
            DRAIN,
            "MayStrand",
            "Completes",
            "drained node again",
        ),
        (
            [*bound_claim("ns", "disk", HOST, "a"), *runs("db", 1, "a", volumes=mounts("disk"))],
            DRAIN,
            "Stranded",
            "Completes",
            f"tied to {HOST}=a",
        ),
        (
            [
                *bound_claim("ns", "disk", mode="ReadWriteOncePod"),
                *runs("db", 1, "a", volumes=mounts("disk")),
            ],
            LOSE,
            "Stranded",
            None,
            "ReadWriteOncePod",
        ),
        (
            [*runs("web", 3, "a", priority=10), *runs("batch", 3, "b")],
            DRAIN,
            "Stranded",
            "Completes",
            "preempted",
        ),
        ([*runs("web", 1, "aa"), budget("web", 1)], DRAIN, "Fits", "Completes", ""),
        ([*runs("web", 1, "aa"), budget("web", 0)], DRAIN, "Fits", "Hangs", "allows no disruption"),
        ([*runs("web", 1, "aa"), budget("web", 0)], LOSE, "Fits", None, ""),
        (
            [*runs("web", 1, "aa"), budget("web", 2), budget("all", 2, "web")],
            DRAIN,
            "Fits",
            "Refused",
            "several disruption budgets",
        ),
        (
            [*runs("web", 1, "aa", affinity=beside("web")), budget("web", 1)],
            DRAIN,
            "LikelyFits",
            "Hangs",
            "waits for a replacement",
        ),
    ],
)
def test_what_comes_back_to_the_other_of_two_nodes(manifests, asked, verdict, drain, told):
    (result,) = results([node("a"), node("b"), *manifests], **asked)
    assert (result.verdict, result.drain) == (verdict, drain)
    assert told in words(result) and bool(told) == bool(words(result))


def test_a_scenario_is_stranded_though_either_workload_may_be_the_one():
    (result,) = results([node("a", 6), node("b"), *runs("x", 3, "a"), *runs("y", 3, "a")], **DRAIN)
    assert result.verdict == "Stranded" and {w.verdict for w in result.workloads} == {"MayStrand"}
    assert (result.nodes_needed.at_least, result.nodes_needed.enough) == (1, 1)


def test_the_sweep_has_each_node_and_each_zone_and_new_nodes_are_of_the_right_zone():
    nodes = [node("a", 4, "east"), node("b", 4, "west"), node("c", 4, "west")]
    found = {
        r.name: r for r in results([*nodes, *runs("web", 1, "a", nodeSelector={ZONE: "east"})])
    }
    assert {name: result.verdict for name, result in found.items()} == {
        "drain a": "Stranded",
        "drain b": "Fits",
        "drain c": "Fits",
        f"lose {ZONE}=east": "Stranded",
        f"lose {ZONE}=west": "Fits",
    }
    assert found["drain a"].nodes_needed.models == (("of pool=main in zone east", 1),)
    assert found[f"lose {ZONE}=east"].nodes_needed is None


def test_a_spread_that_honours_taints_leaves_a_drained_zone_out():
    rule = spread("web", nodeTaintsPolicy="Honor")
    manifests = [
        *(node(z, 4, z) for z in "abc"),
        *runs("web", 1, "abc", topologySpreadConstraints=rule),
    ]
    assert results(manifests, **DRAIN)[0].verdict == "Fits"


def random_cluster(rng):
    """Its pods are wherever they have room, as rules can come after them."""
    nodes, manifests, names = random_nodes(rng), [], []
    free = {n["metadata"]["name"]: int(n["status"]["allocatable"]["cpu"]) for n in nodes}
    for name in (f"w{n}" for n in range(rng.randint(3, 9))):
        cpu, on = rng.choice([1, 1, 2, 3]), []
        for at in rng.choices([*free], k=rng.randint(1, 4)):
            on += [at] * (free[at] >= cpu)
            free[at] -= cpu * (free[at] >= cpu)
        asks = random_constraints(rng, name, names)
        asks.pop("priorityClassName", None)
        manifests += runs(name, cpu, on, **asks)
        names.append(name)
    return cluster_of(*nodes, *manifests)


def strands(rng, layout, upheaval):
    """Evictions and placements come in any order, and a pod goes to any node that takes it."""
    trial, old, new = Trial(layout, upheaval.closure), [*upheaval.moves], []
    while steps := [
        *((m, None) for m in old),
        *((m, n) for m in new for n in positions(trial.candidates(m.pod))),
    ]:
        move, at = rng.choice(steps)
        if at is None:
            old.remove(move)
            new.append(move)
            trial.evict(move.old)
        else:
            new.remove(move)
            trial.place(move.pod, at)
    return {move.workload for move in new}


@pytest.mark.parametrize("seed", range(10))
def test_no_order_contradicts_a_proof(seed):
    rng, proved = random.Random(seed), set()
    for _ in range(15):
        simulator = simulator_of(random_cluster(rng), Question(), lambda _: True)
        nodes = 1 << rng.randrange(4) | 1 << rng.randrange(4)
        closure = Closure(lost=nodes) if rng.random() < 0.3 else Closure(drained=nodes)
        result, upheaval = simulator.outage("", closure), simulator.upheaval(closure, Fates())
        for lost in (strands(rng, simulator.layout, upheaval) for _ in range(25)):
            assert result.verdict != ("Fits" if lost else "Stranded")
            for fate in result.workloads:
                assert fate.verdict != ("Fits" if fate.owner in lost else "Stranded")
        proved.add(result.verdict)
    assert proved & {"Fits", "Stranded"}
