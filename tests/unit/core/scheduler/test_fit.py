import pytest
from hypothesis import given
from hypothesis import strategies as st

from resource_policy.api.quantity import Amounts
from resource_policy.core.model.placement import Node, Placement
from resource_policy.core.model.resources import scheduled_requests
from resource_policy.core.scheduler.fit import Capacity, add_usage, nodes_needed
from resource_policy.core.scheduler.index import NodeIndex
from tests.lab import objects
from tests.records import pod_resources, record

REJECTED = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}
amounts = st.builds(Amounts, cpu=st.integers(0, 6), memory=st.integers(0, 6))


@given(st.lists(st.tuples(amounts, amounts, st.booleans()), max_size=6), amounts)
def test_the_fit_is_what_trying_every_node_gives(nodes, needs):
    index = NodeIndex(
        Node(name=str(n), allocatable=size, labels={"ok": str(ok)})
        for n, (size, _, ok) in enumerate(nodes)
    )
    capacity = Capacity(index, {str(n): used for n, (_, used, _) in enumerate(nodes)})
    sizes = [size for size, _, ok in nodes if ok]
    free = [{r: max(0, size[r] - used[r]) for r in size} for size, used, ok in nodes if ok]

    def holds(room):
        return all(room[r] >= needs[r] for r in needs)

    if not sizes or any(map(holds, free)):
        expected = "Unknown"
    elif not any(map(holds, sizes)):
        expected = "TooLarge"
    else:
        expected = "Fragmented" if holds({r: sum(f[r] for f in free) for r in needs}) else "Full"
    assert capacity.verdict(needs, Placement(node_selector=(("ok", "True"),))).fit == expected


def affinity(*terms):
    required = {"nodeSelectorTerms": list(terms)}
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    }


def expression(operator, *values, key="rank"):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ({}, "ab"),
        ({"tolerations": [{"key": "k", "value": "v"}]}, "abc"),
        ({"tolerations": [{"key": "k", "operator": "Exists", "effect": "NoSchedule"}]}, "ab"),
        ({"tolerations": [{"operator": "Exists"}]}, "abcd"),
        ({"nodeSelector": {"rank": "2"}}, "a"),
        (affinity(expression("NotIn", "2")), "b"),
        (affinity(expression("Gt", "1"), expression("DoesNotExist")), "ab"),
        (affinity(expression("Lt", "2")), ""),
        (affinity({}), ""),
        (
            affinity(
                {"matchFields": expression("In", "b", key="metadata.name")["matchExpressions"]}
            ),
            "b",
        ),
    ],
)
def test_usable_nodes(spec, names):
    nodes = [
        objects.node("a", labels={"rank": "2"}),
        objects.node("b", taints=[{"key": "k", "effect": "PreferNoSchedule"}]),
        objects.node("c", taints=[{"key": "k", "value": "v", "effect": "NoExecute"}]),
        objects.node("d", unschedulable=True),
    ]
    placement = record(objects.pod("ns", "p", spec=spec) | {"status": REJECTED}).rejection.placement
    usable = NodeIndex(map(record, nodes)).usable(placement)
    assert "".join(name for bit, name in enumerate("abcd") if usable >> bit & 1) == names


def test_a_pod_can_be_too_large_by_its_combination_alone():
    nodes = NodeIndex(map(record, [objects.node("a", "8", "1Gi"), objects.node("b", "1", "8Gi")]))
    needs = scheduled_requests(
        pod_resources(
            {"containers": [objects.container({"requests": {"cpu": 2, "memory": "2Gi"}})]}
        )
    )
    verdict = Capacity(nodes, {}).verdict(needs, Placement())
    assert verdict.fit == "TooLarge"
    assert verdict.message.startswith(
        "needs 2 CPU and 2Gi memory; no usable node has all of that at once"
    )


def test_a_deleting_pod_holds_its_room_and_usage_leaves_nothing_behind():
    manifest, usage = objects.pod("ns", "p", objects.BURSTABLE, nodeName="a"), {}
    manifest["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    add_usage(usage, record(manifest))
    assert usage == {"a": {"cpu": 100, "pods": 1000}}
    add_usage(usage, record(manifest), -1)
    assert usage == {}


@pytest.mark.parametrize(
    ("sizes", "counts"), [([5] * 27, (27, 27)), ([4] * 27, (14, 14)), ([6, 6, 2, 2, 3, 5], (3, 6))]
)
def test_nodes_needed_allows_for_what_cannot_share_a_node(sizes, counts):
    assert nodes_needed(Amounts(cpu=8), [Amounts(cpu=size) for size in sizes]) == counts


@given(
    st.lists(st.tuples(st.integers(1, 8), st.integers(1, 8)), min_size=1, max_size=12), st.randoms()
)
def test_the_range_of_nodes_needed_holds_however_the_pods_are_placed(sizes, rng):
    least, enough = nodes_needed(
        Amounts(cpu=8, memory=8), [Amounts(cpu=c, memory=m) for c, m in sizes]
    )

    def all_fit(count):
        free = [(8, 8)] * count
        for cpu, memory in rng.sample(sizes, len(sizes)):
            if not (roomy := [n for n, (c, m) in enumerate(free) if c >= cpu and m >= memory]):
                return False
            node = rng.choice(roomy)
            free[node] = free[node][0] - cpu, free[node][1] - memory
        return True

    assert all(all_fit(enough) and not all_fit(least - 1) for _ in range(10))


@pytest.mark.parametrize(
    ("asked", "allocated", "applied", "reason", "counted"),
    [
        (100, 1, 1, "Infeasible", 1),
        (3, 1, 1, "Deferred", 3),
        (1, 1, 2, None, 2),
        (1, 2, 1, None, 2),
        (1, 1, 1, None, 1),
    ],
)
def test_a_resize_counts_as_the_scheduler_counts_it(asked, allocated, applied, reason, counted):
    size = {
        "name": "app",
        "allocatedResources": {"cpu": allocated},
        "resources": {"requests": {"cpu": applied}},
    }
    conditions = [{"type": "PodResizePending", "status": "True", "reason": reason}] * bool(reason)
    manifest = objects.pod("ns", "p", {"requests": {"cpu": asked}}, nodeName="a")
    assert (
        record(
            manifest | {"status": {"containerStatuses": [size], "conditions": conditions}}
        ).requests["cpu"]
        == counted * 1000
    )
