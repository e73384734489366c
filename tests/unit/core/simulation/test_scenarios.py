import json
import random

import pytest
from msgspec.structs import replace

from resource_policy.api.quantity import parse_amounts
from resource_policy.commands.plan import files_to_plan
from resource_policy.commands.planned import with_templates_of
from resource_policy.commands.simulate import Question, simulator_of
from resource_policy.core.model.snapshot import Unread
from resource_policy.core.scheduler.index import positions
from resource_policy.core.scheduler.trial import Closure, Trial
from resource_policy.core.simulation.fates import Fates
from resource_policy.files.manifests.snapshot import change_in
from tests.lab import objects
from tests.lab.placement import (
    DRIVER,
    GPU,
    HOST,
    TAINT,
    ZONE,
    apart,
    app,
    beside,
    bound_claim,
    mounts,
    node,
    random_constraints,
    random_nodes,
    spread,
)
from tests.unit.core.simulation.clusters import (
    FOR_GOOD,
    READY,
    budget,
    cluster_of,
    edited,
    results,
    results_in,
    runs,
    sized,
    words,
)

BARE = objects.pod("ns", "bare", nodeName="a") | {"status": READY}
DRAIN, LOSE = {"drain": ["a"]}, {"lose": ["a"]}
UNREADY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}
OVERDUE = {"deletionTimestamp": "2020-01-01T00:00:00Z", "deletionGracePeriodSeconds": 30}
POOL, BIG = "pool=main", parse_amounts({"cpu": "8", "memory": "32Gi"})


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
            "MayStrand",
            "Hangs",
            "waits for a replacement",
        ),
        (
            runs("web", 1, "a", affinity=beside("web")),
            DRAIN,
            "MayStrand",
            "Completes",
            "five minutes",
        ),
        (
            [
                *runs("cache", 1, "a"),
                *runs("web", 1, "aa", affinity=beside("cache")),
                budget("web", 1),
            ],
            DRAIN,
            "LikelyFits",
            "Completes",
            "",
        ),
        (
            edited(runs("db", 1, "ba", "StatefulSet"), 1, status=UNREADY),
            DRAIN,
            "Stranded",
            "Completes",
            "as db-0 isn't",
        ),
        (
            edited(runs("job", 1, "a", "Job"), schedulingGates=[{"name": "x"}]),
            DRAIN,
            "Unknown",
            "Completes",
            "scheduling gate",
        ),
        (
            [*edited(runs("old", 4, "b"), 1, OVERDUE), *runs("web", 3, "a")],
            DRAIN,
            "Stranded",
            "Completes",
            "the most free is 0 CPU",
        ),
        (edited(runs("old", 1, "a"), 1, OVERDUE), DRAIN, "Fits", "Hangs", "past its grace period"),
        (
            runs("job", 1, "a", "Job", spec={"backoffLimit": 99, "backoffLimitPerIndex": 0}),
            DRAIN,
            "Stranded",
            "Completes",
            "no retry left",
        ),
        (
            [*runs("web", 3, "aa", schedulerName="other"), budget("web", 1)],
            DRAIN,
            "Unknown",
            "Unknown",
            "may hold up the drain",
        ),
        (
            [*runs("web", 2, "a", tolerations=[{"operator": "Exists"}]), *runs("full", 4, "b")],
            DRAIN,
            "MayStrand",
            "Completes",
            "drained node again",
        ),
        (
            [*runs("web", 1, "aa"), *runs("batch", 2, "a"), *runs("old", 1, "b"), budget("web", 1)],
            DRAIN,
            "Stranded",
            "Unknown",
            "may make the drain hang",
        ),
    ],
)
def test_what_comes_back_to_the_other_of_two_nodes(manifests, asked, verdict, drain, told):
    (result,) = results([node("a"), node("b"), *manifests], **asked)
    assert (result.verdict, result.drain) == (verdict, drain)
    assert told in words(result) and bool(told) == bool(words(result))


def quota(cpu, used):
    status = {"hard": {"requests.cpu": cpu}, "used": {"requests.cpu": used}}
    return objects.quota("ns", "q", status["hard"]) | {"status": status}


def with_label(manifest, key):
    manifest["metadata"]["labels"][key] = manifest["metadata"]["name"]
    return manifest


LOCAL = [
    *(with_label(node(name), "local/node") for name in "ab"),
    *bound_claim("ns", "disk", "local/node", "a"),
    *runs("db", 1, "a", volumes=mounts("disk")),
]
THREE = [node("a", 8), node("b", 8), node("c", 8, pool="other")]


@pytest.mark.parametrize(
    ("manifests", "asked", "verdict", "drain", "told"),
    [
        (
            [*THREE, *runs("job", 1, "ab", "Job", spec={"backoffLimit": 1})],
            {"upgrade": POOL},
            "Stranded",
            "Completes",
            "no retry left",
        ),
        (
            [*THREE[:2], *runs("job", 1, "a", "Job", spec={"backoffLimit": 1})],
            {"upgrade": POOL},
            "MayStrand",
            "Completes",
            "evicted again",
        ),
        (
            [*THREE, *runs("job", 1, "a", "Job", spec={"backoffLimit": 2})],
            {"upgrade": POOL},
            "Fits",
            "Completes",
            "",
        ),
        (
            [*THREE, *edited(runs("web", 1, "ab"), containers=sized(2)), quota("3", "2")],
            {"upgrade": POOL},
            "Stranded",
            "Completes",
            "raise it by 1 to 4",
        ),
        (
            [
                *THREE,
                *edited(runs("web", 1, "ab"), containers=sized(5)),
                quota("2", "2"),
                budget("web", 1),
            ],
            {"upgrade": POOL},
            "Stranded",
            "Hangs",
            "waits for a replacement",
        ),
        (
            [
                node("a", taints=[TAINT]),
                node("b", taints=[TAINT]),
                node("c", pool="other"),
                *runs("x", 3, "b"),
                *runs("y", 3, "a", tolerations=[TAINT], nodeSelector={"pool": "main"}),
            ],
            {"upgrade": POOL},
            "MayStrand",
            "Completes",
            "while a is drained",
        ),
        (LOCAL, {"upgrade": POOL, "surge": 1}, "Stranded", "Completes", "local/node=a"),
        (LOCAL, {"replace": POOL, "size": BIG}, "Stranded", "Completes", "local/node=a"),
        (
            [
                node("a", 4, "z"),
                *runs("web", 1, "aa", affinity=beside("web", ZONE)),
                budget("web", 1),
            ],
            {"replace": POOL, "size": BIG},
            "LikelyFits",
            "Completes",
            "",
        ),
        (
            [
                *THREE,
                *runs("db", 1, "ab", "StatefulSet", spec={"podManagementPolicy": "Parallel"}),
                budget("db", 1),
            ],
            {"drain": ["a"], "lose": ["b"]},
            "Stranded",
            "Hangs",
            "waits for a replacement",
        ),
        (
            [*THREE, *runs("web", 1, "ab"), budget("web", 1)],
            {"drain": ["a"], "lose": ["b"]},
            "Fits",
            "Completes",
            "",
        ),
        (
            [
                node("a"),
                node("b"),
                node("c", 2),
                *runs("web", 3, "a", priority=10),
                *runs("job", 2, "b", "Job", spec={"backoffLimit": 0}),
            ],
            DRAIN,
            "MayStrand",
            "Completes",
            "no retry left",
        ),
        (
            [
                node("a"),
                node("b", taints=[{"key": "x/y", "effect": "NoSchedule"}]),
                *edited(
                    runs("web", 1, "a", tolerations=[{"key": "x/y", "operator": "Exists"}]),
                    tolerations=[],
                ),
            ],
            DRAIN,
            "Stranded",
            "Completes",
            "by a taint",
        ),
    ],
)
def test_what_comes_back_in_other_scenarios(manifests, asked, verdict, drain, told):
    (result,) = results(manifests, **asked)
    assert (result.verdict, result.drain) == (verdict, drain)
    assert told in words(result) and bool(told) == bool(words(result))


SET, AGENT = runs("db", 1, "a", "StatefulSet"), runs("agent", 1, "ab", "DaemonSet")
APART = runs("web", 1, "ab", "Deployment", affinity=apart("web"))
URGENT = [objects.priority_class("high"), app("ns", "new", 4, 1, priorityClassName="high")]
DEVICE = node("g", room={GPU: "1"}, taints=[{"key": GPU, "effect": "NoSchedule"}])


@pytest.mark.parametrize(
    ("running", "files", "asked", "verdict", "told"),
    [
        (SET, edited(SET[:1], containers=sized(2)), LOSE, "Stranded", "out-of-service"),
        (SET, edited(SET[:1], volumes=mounts("missing")), {}, "Stranded", "doesn't exist"),
        (SET, edited(SET[:1], nodeName="absent"), {}, "Stranded", "finds no node"),
        (APART, edited(APART[:1], affinity={}), {}, "Stranded", "wait for its own old pod"),
        (AGENT, edited(AGENT[:1], containers=sized(2)), DRAIN, "Fits", ""),
        (AGENT, edited(AGENT[:1], containers=sized(2)), {"upgrade": POOL}, "LikelyFits", ""),
        (runs("low", 1, "ab"), URGENT, {}, "LikelyFits", "may be preempted"),
        (
            runs("low", 1, "ab"),
            [URGENT[0] | {"preemptionPolicy": "Never"}, URGENT[1]],
            {},
            "Stranded",
            "the most free is 3 CPU",
        ),
        ([DEVICE], [app("ns", "new", 1, 1, gpus=1)], {}, "Unknown", "unless admission adds"),
        (
            [node("c", pool="other"), *SET],
            [app("ns", "new", 1, 1, nodeSelector={"pool": "other"})],
            {"replace": POOL, "size": BIG},
            "Fits",
            "",
        ),
    ],
)
def test_files_come_on_top_of_a_scenario(tmp_path, running, files, asked, verdict, told):
    (path := tmp_path / "app.yaml").write_text("\n---\n".join(map(json.dumps, files)))
    found = files_to_plan([str(path)], "ns")
    today = with_templates_of(found, cluster_of(node("a"), node("b"), *running))
    (result,) = results_in(change_in(found).apply(today), files=found, **asked)
    assert result.verdict == verdict
    assert told in words(result) and bool(told) == bool(words(result))


def test_a_pod_that_preempts_is_not_the_one_that_is_stranded():
    manifests = [node("a"), node("b"), *runs("web", 3, "a", priority=10), *runs("batch", 3, "b")]
    (result,) = results(manifests, **DRAIN)
    assert {w.owner.ref.name: w.verdict for w in result.workloads} == {
        "web": "LikelyFits",
        "batch": "MayStrand",
    }


def test_another_namespace_that_holds_up_the_drain_is_listed():
    cluster = cluster_of(node("a"), node("b"), *runs("web", 1, "aa"), budget("web", 0))
    result = simulator_of(cluster, Question(), "mine".__eq__).outage("", Closure(drained=1))
    assert result.drain == "Hangs" and "allows no disruption" in words(result)


@pytest.mark.parametrize(("on", "lenient"), [("ab", True), ("ba", False)])
def test_always_allow_is_advised_only_where_it_frees_a_pod(on, lenient):
    guard = budget("web", 0)
    guard["status"]["currentHealthy"] = 1
    manifests = [node("a"), node("b"), guard, *edited(runs("web", 1, on), 1, status=UNREADY)]
    (result,) = results(manifests, **DRAIN)
    assert (result.drain, "AlwaysAllow" in words(result)) == ("Hangs", lenient)


def test_either_of_two_pods_of_one_priority_may_be_preempted():
    manifests = [node("a", 3), node("b", 6), node("c", 1), *runs("web", 3, "a", priority=10)]
    (result,) = results([*manifests, *runs("large", 3, "b"), *runs("small", 1, "b")], **DRAIN)
    assert {w.owner.ref.name: w.verdict for w in result.workloads}["large"] == "MayStrand"


def test_what_is_not_read_or_not_counted_is_unknown():
    manifests = [node("a"), node("b")]
    for name in "xy":
        manifests += [*bound_claim("ns", name), *runs(name, 0.5, "aa", volumes=mounts(name))]
    cluster = cluster_of(*manifests)
    disks = replace(cluster.scheduling.storage, limits={"a": {DRIVER: 2}, "b": {DRIVER: 1}})
    changes = [
        {},
        {"unread": Unread(quotas=True)},
        {"scheduling": replace(cluster.scheduling, storage=disks)},
    ]
    verdicts = [results_in(replace(cluster, **one), **DRAIN)[0].verdict for one in changes]
    assert verdicts == ["Fits", "Unknown", "Unknown"]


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
