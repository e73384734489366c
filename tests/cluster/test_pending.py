import random
from collections import Counter

import pytest
import yaml

from resource_policy.api.quantity import parse_quantity
from tests.lab.objects import container, heavy_runtime, node, pod, workload
from tests.lab.processes import eventually

TAINT = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}


def asks(cpu=0, memory=0):
    return {"requests": {"cpu": cpu, "memory": memory}}


def message(lab, namespace, name):
    conditions = lab.api.get("pods", namespace, name)["status"].get("conditions", [{}])
    return conditions[0].get("message", "")


def test_each_pod_counts_by_its_causes_however_often_it_is_retried(lab):
    namespace, operator = lab.namespace(), lab.start()
    assert operator.scrape().by("scheduling_rejections_total", "resource") == {
        "cpu": 0,
        "memory": 0,
    }
    lab.api.create(node("plain"))
    lab.api.create(node("tainted", labels={"pool": "batch"}, taints=[TAINT]))
    lab.api.create(pod(namespace, "cpu", asks(cpu=5)))
    lab.api.create(pod(namespace, "memory", asks(memory="9Gi")))
    lab.api.create(pod(namespace, "both", asks(6, "10Gi")))
    lab.api.create(pod(namespace, "taint", nodeSelector={"pool": "batch"}))
    lab.api.create(pod(namespace, "gated", asks(cpu=9), schedulingGates=[{"name": "wait"}]))

    def counts():
        scrape = operator.scrape()
        assert scrape.by("pending_pods", "resource", namespace=namespace) == {"cpu": 2, "memory": 2}
        assert scrape.by("unschedulable_pods", "cause") == {"insufficient": 3, "other": 1}
        assert scrape.by("scheduling_rejections_total", "resource") == {"cpu": 2, "memory": 2}
        assert scrape.total("pending_cpu_cores") == 11
        assert scrape.total("pending_memory_bytes") == 19 * 2**30
        return scrape.by("pending_oldest_timestamp_seconds", "resource")

    oldest = eventually(counts)
    # A large node that no pod may use makes the scheduler try again, with a new message.
    lab.api.create(node("large", "64", "64Gi", taints=[TAINT]))
    lab.api.patch(
        "pods",
        namespace,
        "both",
        {
            "spec": {
                "tolerations": [
                    {"key": "x", "operator": "Exists"},
                    *lab.api.get("pods", namespace, "both")["spec"]["tolerations"],
                ]
            }
        },
    )
    eventually(lambda: "0/3 nodes" in message(lab, namespace, "both"))
    assert counts() == oldest

    lab.api.patch("nodes", None, "large", {"spec": {"taints": None}})
    eventually(lambda: operator.scrape().total("scheduling_wait_seconds_count") == 3)
    lab.api.delete("pods", namespace)
    eventually(
        lambda: not [s for s in operator.scrape().samples if s.labels.get("namespace") == namespace]
    )


def test_a_pod_that_waits_for_room_is_told_from_one_that_can_never_fit(lab):
    namespace, operator = lab.namespace(), lab.start()
    for name in ("a", "b"):
        lab.api.create(node(name))
        lab.api.create(pod(namespace, f"on-{name}", asks(cpu=3), nodeName=name))
        lab.api.create(pod(namespace, f"also-on-{name}", asks(cpu=1), nodeName=name))
    lab.api.create(pod(namespace, "small", asks(cpu=2)))
    lab.api.create(pod(namespace, "huge", asks(cpu=10000)))

    def fits():
        return operator.scrape().by("pending_pods_by_fit", "fit", namespace=namespace)

    def why(name):
        return lab.cli("explain", f"pod/{name}", "-n", namespace).out

    eventually(lambda: fits() == {"Full": 1, "TooLarge": 1})
    assert "TooLarge: needs 10000 CPU; the largest usable node has 4;" in why("huge")
    assert "Full: needs 2 CPU; the free room on 2 usable nodes adds up to 0; add nodes" in why(
        "small"
    )
    lab.api.delete("pods", namespace, "also-on-a")
    lab.api.patch("pods", namespace, "also-on-b/status", {"status": {"phase": "Succeeded"}})
    eventually(lambda: fits() == {"Fragmented": 1, "TooLarge": 1})
    assert "the most free on one node is 1, of 2 free on 2 usable nodes" in why("small")
    names = (
        "cluster_allocatable_cpu_cores",
        "cluster_requested_cpu_cores",
        "largest_free_cpu_cores",
    )
    eventually(lambda: list(map(operator.scrape().total, names)) == [8, 6, 1])
    for name in ("a", "b"):
        lab.api.patch("nodes", None, name, {"spec": {"unschedulable": True}})
    eventually(lambda: set(fits()) <= {"Unknown"})


def test_oom_kills_count_once_and_not_from_before_the_start(lab):
    namespace = lab.namespace()
    lab.api.create(pod(namespace, "pod", asks(memory="1Mi"), nodeName="a"))

    def killed(where, minute, phase="Running"):
        ended = {
            "reason": "OOMKilled",
            "exitCode": 137,
            "finishedAt": f"2026-01-01T00:0{minute}:00Z",
        }
        status = {
            "name": "app",
            "image": "i",
            "imageID": "",
            "ready": False,
            "restartCount": minute,
        }
        status = {"phase": phase, "containerStatuses": [status | {where: {"terminated": ended}}]}
        lab.api.patch("pods", namespace, "pod/status", {"status": status})

    killed("lastState", 1)
    operator = lab.start()
    killed("state", 2)
    eventually(lambda: operator.scrape().total("oom_kills_total") == 1)
    killed("lastState", 2)
    killed("state", 3, "Failed")
    eventually(lambda: not operator.scrape().select("pods", namespace=namespace))
    assert operator.scrape().by("oom_kills_total", "namespace", "qos_class") == {
        (namespace, "Burstable"): 2
    }


def random_pending_pod(rng, lab):
    """The spec, and the milli-CPUs and MiB that the scheduler will count for it."""
    cpu, memory = rng.choice([1, 2, 3, 4, 6, 8, 9]) * 1000, rng.choice([1, 2, 6, 12, 17]) * 1024

    def part(share, name="app", **fields):
        return container(asks(f"{int(cpu * share)}m", f"{int(memory * share)}Mi"), name, **fields)

    spec = rng.choice(
        [
            {"containers": [part(1)]},
            {"containers": [part(0.5)], "initContainers": [part(0.5, "s", restartPolicy="Always")]},
            {
                "containers": [part(0.25)],
                "initContainers": [part(0.25, "s", restartPolicy="Always"), part(0.75, "i")],
            },
            {
                "containers": [container(asks(f"{cpu - 250}m", f"{memory - 120}Mi"))],
                "runtimeClassName": "heavy",
            },
            *[{"containers": [container()], "resources": part(1)["resources"]}]
            * (lab.cluster.version >= "1.34"),
        ]
    )
    terms = [
        {"key": "zone", "operator": "In", "values": ["a", "b"]},
        {"key": "zone", "operator": "NotIn", "values": ["a"]},
        {"key": "zone", "operator": "DoesNotExist"},
        {"key": "rank", "operator": "Gt", "values": ["1"]},
        {"key": "rank", "operator": "Lt", "values": ["4"]},
    ]
    options = [{"matchExpressions": rng.sample(terms, rng.choice([1, 2]))} for _ in range(2)]
    options.append({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n0"]}]})
    required = {
        "requiredDuringSchedulingIgnoredDuringExecution": {
            "nodeSelectorTerms": rng.sample(options, 2)
        }
    }
    spec |= rng.choice(
        [{}, {}, {"nodeSelector": {"zone": "a"}}, {"affinity": {"nodeAffinity": required}}]
    )
    tolerations = [[], [TAINT], [TAINT | {"value": "other"}], [{"operator": "Exists"}]]
    return spec | {"tolerations": rng.choice(tolerations)}, cpu, memory


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_agree_with_the_real_scheduler(lab, seed):
    """The scheduler says which nodes a pod may use, and whether it fits each one when empty."""
    rng, api, namespace = random.Random(seed), lab.api, lab.namespace()
    api.apply(heavy_runtime())
    free = {}
    for number in range(6):
        cpu, memory = rng.choice([2, 4, 8]), rng.choice([4, 8, 16])
        labels = {"rank": str(number), "name": f"n{number}"} | rng.choice(
            [{}, {"zone": "a"}, {"zone": "b"}]
        )
        spec = rng.choice(
            [
                {},
                {},
                {},
                {"taints": [TAINT]},
                {"unschedulable": True},
                {"taints": [TAINT | {"effect": "PreferNoSchedule"}]},
            ]
        )
        api.create(node(f"n{number}", str(cpu), f"{memory}Gi", labels, **spec))
        free[f"n{number}"] = [cpu * 1000, memory * 1024]

    def schedule(name, spec):
        api.create(pod(namespace, name, spec=spec))

        def verdict():
            found = api.get("pods", namespace, name)
            conditions = found["status"].get("conditions")
            return conditions and (found["spec"].get("nodeName"), conditions[0].get("message", ""))

        return eventually(verdict, interval=0.005)

    def probe(name, spec):
        bound, _ = schedule(name, spec)
        api.delete("pods", namespace, name)
        return bound

    def placeless(spec, name):
        empty = {
            "containers": [container()],
            "nodeSelector": spec.get("nodeSelector", {}) | {"name": name},
        }
        return {key: spec[key] for key in ("affinity", "tolerations") if key in spec} | empty

    cases = [random_pending_pod(rng, lab) for _ in range(14)]
    usable = [
        [name for name in free if probe(f"u{n}-{name}", placeless(spec, name))]
        for n, (spec, _, _) in enumerate(cases)
    ]
    fits_empty = [probe(f"e{n}", spec) for n, (spec, _, _) in enumerate(cases)]
    for name, room in free.items():
        left = [rng.choice([0, 500, 900]), rng.choice([1024, 3072])]
        api.create(
            pod(
                namespace,
                f"fill-{name}",
                asks(f"{room[0] - left[0]}m", f"{room[1] - left[1]}Mi"),
                nodeName=name,
            )
        )
        free[name] = left
    assert not probe("settled", {"containers": [container(asks(cpu=100))]})

    expected = {}
    for number, (spec, cpu, memory) in enumerate(cases):
        bound, text = schedule(f"p{number}", spec)
        assert not bound
        assert ("Insufficient" in text.partition("preemption")[0]) == bool(usable[number])
        if usable[number]:
            enough = all(
                sum(free[name][i] for name in usable[number]) >= need
                for i, need in enumerate((cpu, memory))
            )
            fit = "TooLarge" if not fits_empty[number] else "Fragmented" if enough else "Full"
            expected[f"p{number}"] = (fit, cpu)
    reported = lab.cli("report", "-n", namespace, "-o", "json").json["pending"]
    assert {
        p["name"]: (p["fit"], parse_quantity(p["requests"]["cpu"])) for p in reported if p["fit"]
    } == expected
    operator = lab.start()
    assert operator.scrape().by("pending_pods_by_fit", "fit") == Counter(
        fit for fit, _ in expected.values()
    )
    print(expected)


def pending(lab, namespace, count):
    def listed():
        found = lab.report(namespace)["pending"]
        return sum(wait["pods"] for wait in found) == count and found

    return eventually(listed, interval=0.2)


def test_a_new_node_comes_with_its_daemon_sets_and_their_pods_need_their_own_node(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(node("a", "2"))
    lab.api.create(workload("DaemonSet", namespace, "logs", asks("600m")))
    eventually(lambda: lab.wait_for_pods(namespace, 1)[0]["spec"].get("nodeName"))
    lab.api.create(pod(namespace, "wide", asks("1700m")))
    (found,) = pending(lab, namespace, 1)
    assert found["fit"] == "TooLarge" and "has 1400m beside its DaemonSets" in found["message"]
    eventually(lambda: operator.scrape().by("pending_pods_by_fit", "fit") == {"TooLarge": 1})
    lab.api.create(pod(namespace, "filler", asks("1400m"), nodeName="a"))
    lab.api.create(workload("DaemonSet", namespace, "metrics", asks("100m")))
    (own,) = (p for p in pending(lab, namespace, 2) if p["name"] == "metrics")
    assert "free room on that node, or raise the pod's priority" in own[
        "message"
    ] and "add " not in own["message"].replace("adds", "")


def test_the_number_of_nodes_that_it_asks_for_holds_all_that_waits(lab):
    namespace = lab.namespace()
    lab.api.create(node("first", "8"))
    lab.api.create(pod(namespace, "filler", asks(8), nodeName="first"))
    lab.api.create(workload("Deployment", namespace, "web", asks(5), replicas=27))
    (found,) = pending(lab, namespace, 27)
    assert ": 27 nodes with room for 8 CPU each would hold the 27 pods" in found["message"]
    assert len(found["podNames"]) == 27
    for number in range(26):
        lab.api.create(node(f"n{number}", "8"))
    assert "add a node" in pending(lab, namespace, 1)[0]["message"]
    lab.api.create(node("last", "8"))
    eventually(lambda: not lab.report(namespace)["pending"])


def test_devices_and_pod_slots_get_a_verdict_in_numbers(lab):
    namespace = lab.namespace()
    for name, room in (("gpu", {"nvidia.com/gpu": "2"}), ("tiny", {"pods": "1"})):
        manifest = node(name, labels={"name": name})
        manifest["status"]["allocatable"] |= room
        lab.api.create(manifest)
    lab.api.create(pod(namespace, "filler", nodeName="tiny"))
    lab.api.create(pod(namespace, "gpus", {"limits": {"nvidia.com/gpu": 4}}))
    lab.api.create(pod(namespace, "unlisted", {"limits": {"example.com/fpga": 1}}))
    lab.api.create(pod(namespace, "slot", nodeSelector={"name": "tiny"}))
    found = {p["name"]: f"{p['fit']}: {p['message']}" for p in pending(lab, namespace, 3)}
    assert found["gpus"].startswith(
        "TooLarge: needs 4 nvidia.com/gpu; the largest usable node has 2"
    )
    assert found["unlisted"].startswith("Unknown") and "DRA" in found["unlisted"]
    assert found["slot"].startswith(
        "Full: needs 1 pod slot; the free room on 1 usable node adds up to 0"
    )


def test_an_infeasible_resize_counts_as_what_the_pod_holds(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(node("a"))
    lab.api.create(pod(namespace, "greedy", asks(100), nodeName="a"))
    size = {"allocatedResources": {"cpu": "1"}, "resources": {"requests": {"cpu": "1"}}}
    status = {"name": "app", "image": "i", "imageID": "", "ready": True, "restartCount": 0} | size
    waiting = {"type": "PodResizePending", "status": "True", "reason": "Infeasible"}
    lab.api.patch(
        "pods",
        namespace,
        "greedy/status",
        {"status": {"containerStatuses": [status], "conditions": [waiting]}},
    )
    lab.api.create(pod(namespace, "next", asks(3)))
    if lab.cluster.version >= "1.33":
        eventually(lambda: operator.scrape().total("cluster_requested_cpu_cores") == 4)
    else:  # No kubelet reports those fields, and the scheduler counts the spec.
        eventually(lambda: operator.scrape().total("pending_pods") == 1)
    assert "won't happen on this node" in lab.cli("explain", "greedy", "-n", namespace).out


def test_resource_names_that_tenants_make_up_share_one_series(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(node("a"))
    lab.api.create(
        pod(
            namespace,
            "p",
            {"limits": {f"example.com/r{n:03}": 1 for n in range(100)} | {"memory": "9Gi"}},
        )
    )
    counts = eventually(lambda: operator.scrape().by("pending_pods", "resource"))
    assert (len(counts), counts["other"], counts["memory"]) == (18, 1, 1)
    assert len(operator.scrape().select("scheduling_rejections_total")) == 19


def test_a_taint_or_a_label_that_keeps_a_pod_off_a_free_node_is_the_advice(lab):
    namespace = lab.namespace()
    lab.api.create(node("plain", labels={"disk": "ssd"}))
    with_gpu = node("gpu", taints=[TAINT])
    with_gpu["status"]["allocatable"]["nvidia.com/gpu"] = "1"
    lab.api.create(with_gpu)
    gpu = {"limits": {"nvidia.com/gpu": 1}}
    lab.api.create(pod(namespace, "train", gpu))
    lab.api.create(pod(namespace, "typo", nodeSelector={"disk": "sdd"}))
    found = eventually(lambda: len(pending := lab.report(namespace)["pending"]) == 2 and pending)
    train, typo = (entry["message"] for entry in found)
    assert "no node has the label disk=sdd; the nearest is disk=ssd" in typo
    assert "larger" not in train and train in lab.explain(namespace, "pod/train")

    toleration = yaml.safe_load(train.partition("add this toleration: ")[2])
    lab.api.create(pod(namespace, "mended", gpu, tolerations=[toleration]))
    eventually(lambda: lab.api.get("pods", namespace, "mended")["spec"].get("nodeName") == "gpu")


@pytest.mark.parametrize(
    ("ready", "taint", "word"),
    [("Unknown", "unreachable", "unreachable"), ("False", "not-ready", "NotReady")],
)
def test_a_node_that_is_down_has_no_free_room_and_is_named(lab, ready, taint, word):
    namespace, operator = lab.namespace(), lab.start()
    dead = node(
        "dead", "16", taints=[{"key": f"node.kubernetes.io/{taint}", "effect": "NoSchedule"}]
    )
    dead["status"] = dead["status"] | {"conditions": [{"type": "Ready", "status": ready}]}
    lab.api.create(dead)
    lab.api.create(node("well"))
    lab.api.create(pod(namespace, "first", asks(3), nodeName="well"))
    lab.api.create(pod(namespace, "second", asks(3)))
    (waiting,) = eventually(lambda: lab.report(namespace)["pending"])
    assert waiting["fit"] == "Full" and f"node dead ({word}) is down" in waiting["message"]
    gauges = (
        "cluster_allocatable_cpu_cores",
        "cluster_requested_cpu_cores",
        "largest_free_cpu_cores",
    )
    eventually(lambda: [operator.scrape().total(name) for name in gauges] == [4, 3, 1])
