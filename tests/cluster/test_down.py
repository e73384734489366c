"""Every workload that lacks running pods is listed, for as long as it does, and no other is."""

import random

import pytest

from tests.cluster.test_teams import applied, team_of
from tests.commands import rules
from tests.lab import kubelet, objects
from tests.lab.api import path
from tests.lab.binaries import VERSION
from tests.lab.objects import container_limits, workload
from tests.lab.operator import COMMAND, CROWDED
from tests.lab.processes import eventually

SMALL = {"requests": {"cpu": "200m", "memory": "64Mi"}}
LIMITS = container_limits(default={"ephemeral-storage": "1Gi"}, max={"memory": "4Gi"})
QUEUED = {"kueue.x-k8s.io/queue-name": "batch"}
SHORT = "short-of-pods"
# Each way has its rule, some words of its message, and what its pods report or its template has.
BY_STATUS = {
    "disk": (
        "evicted",
        'is 1Gi, a default of LimitRange "resource-policy"',
        kubelet.evicted(kubelet.OVER_POD_LIMIT),
    ),
    "pressure": ("evicted", "is 64Mi, from its own spec", kubelet.evicted(kubelet.NODE_LOW)),
    "infeasible": (
        "resize-stuck",
        "a cpu request of 100m in place of 200m",
        kubelet.resize_pending("Infeasible", {"cpu": "100m"}),
    ),
    "deferred": (
        "resize-stuck",
        "waits for room on its node",
        kubelet.resize_pending("Deferred", {"cpu": "100m"}),
    ),
    "crashing": (SHORT, "CrashLoopBackOff", kubelet.crash_looping()),
    "image": (SHORT, "no such tag", kubelet.waiting("ImagePullBackOff", "no such tag")),
    "slow": (SHORT, "ContainerCreating", kubelet.waiting("ContainerCreating", started=400)),
    "unready": (SHORT, "ContainersNotReady", kubelet.unready(started=4000, turned=5)),
}
BY_TEMPLATE = {
    "gated": ("queued", '"example.com/wait"', {"schedulingGates": [{"name": "example.com/wait"}]}),
    "large": (
        SHORT,
        "Insufficient cpu",
        {"containers": [objects.container({"requests": {"cpu": 99}})]},
    ),
    "picky": (SHORT, "didn't match Pod's node affinity/selector", {"nodeSelector": {"no": "such"}}),
    "classless": (None, "no PriorityClass with name absent", {"priorityClassName": "absent"}),
    "bounded": (
        "above-max",
        "4Gi",
        {"containers": [objects.container({"limits": {"memory": "9Gi"}})]},
    ),
}
WAYS = BY_STATUS | BY_TEMPLATE | {"queued": ("queued", 'the queue "batch"', None)}


def pods_of(lab, namespace, name):
    return [p for p in lab.api.list("pods", namespace) if p["metadata"]["labels"]["app"] == name]


def run_all(lab, namespace, but=()):
    """As a kubelet does, for the pods that have a node."""
    for pod in lab.api.list("pods", namespace):
        if "deletionTimestamp" in pod["metadata"]:
            lab.api.raw(
                "DELETE",
                path("pods", namespace, pod["metadata"]["name"]),
                {"gracePeriodSeconds": 0},
            )
        elif (
            pod["status"]["phase"] == "Pending"
            and pod["spec"].get("nodeName")
            and pod["metadata"]["labels"]["app"] not in but
        ):
            kubelet.report(lab.api, pod, kubelet.ready())


def down(lab, namespace):
    return {found["name"]: found["findings"] for found in lab.report(namespace)["down"]}


def told(lab, namespace):
    return {
        found["name"]: found for found in applied(lab, namespace).get("status", {}).get("down", ())
    }


def logged(operator, namespace, event):
    lines = (line for line in operator.logs() if line.get("namespace") == namespace)
    return {line["workload"]: line for line in lines if line.get("event") == event}


@pytest.mark.parametrize(("seed", "command"), [(0, (COMMAND,)), (1, CROWDED)])
def test_each_way_to_break_is_listed_until_it_is_mended(lab, seed, command):
    rng, name, api = random.Random(seed), lab.namespace(), lab.api
    api.create(objects.node(f"{lab.id}-node", "32", "512Gi"))
    lab.policy(limits=LIMITS)
    operator = lab.start(command=command)
    lab.wait_until_ready()

    def deployment(way, spec=None):
        return workload(
            "Deployment", name, way, SMALL, spec, replicas=sizes[way], strategy={"type": "Recreate"}
        )

    sizes = {way: rng.randint(1, 2) for way in (*WAYS, "healthy", "starting", "creating")}
    for way in rng.sample(sorted(sizes.keys() - {"queued"}), len(sizes) - 1):
        api.apply(deployment(way, BY_TEMPLATE[way][2] if way in BY_TEMPLATE else None))
    job = workload("Job", name, "queued", SMALL, suspend=True)
    api.create(job | {"metadata": job["metadata"] | {"labels": QUEUED}})
    api.create(workload("Job", name, "paused", SMALL, suspend=True))
    api.create(workload("CronJob", name, "nightly", SMALL))
    api.create(workload("Deployment", name, "off", SMALL, replicas=0))
    for way, (*_, status) in (
        BY_STATUS | {"creating": (kubelet.waiting("ContainerCreating", started=200),)}
    ).items():
        bound = eventually(
            lambda way=way: [p for p in pods_of(lab, name, way) if p["spec"].get("nodeName")]
        )
        assert kubelet.report(api, rng.choice(bound), status).status == 200
    pending = ("starting", "creating", "image", "slow")
    eventually(
        lambda: run_all(lab, name, pending) or down(lab, name).keys() == WAYS.keys(), interval=0.5
    )
    eventually(lambda: told(lab, name).keys() == WAYS.keys())

    listed, seen, text = down(lab, name), told(lab, name), lab.cli("report", "-n", name).out
    for way, (rule, words, _) in WAYS.items():
        assert rules(listed[way]) == [rule or "refused-by-server"], way
        assert seen[way]["findings"] == [rule or SHORT], way
        assert words in listed[way][0]["message"] and words in seen[way]["message"]
        assert f"/{way}" in text
    assert f"{len(WAYS)} down in all" in text
    assert applied(lab, name)["status"]["downWorkloads"] == len(WAYS)
    for way in rng.sample(sorted(BY_STATUS), 3):
        assert WAYS[way][1] in lab.explain(name, f"deploy/{way}")
    scrape = operator.scrape()
    assert scrape.by("evictions_total", "resource", namespace=name) == {
        "memory": 1,
        "ephemeral-storage": 1,
    }
    assert scrape.by("stuck_resizes", "reason", namespace=name) == {"Infeasible": 1, "Deferred": 1}
    assert scrape.total("down_workloads", namespace=name) == len(WAYS)

    # The advice for an eviction is a higher limit. Any new template replaces the other pods.
    roomy = SMALL | {"limits": {"ephemeral-storage": "2Gi"}}
    for way in WAYS.keys() - {"queued"}:
        api.apply(deployment(way, {"containers": [objects.container(roomy)]}))
    api.patch("jobs", name, "queued", {"spec": {"suspend": False}})
    eventually(
        lambda: not (run_all(lab, name, ("starting", "creating")) or down(lab, name)), 60, 0.5
    )
    eventually(lambda: run_all(lab, name, ("starting", "creating")) or not told(lab, name))
    # A ReplicaSet can retire a moment before its last pod is seen to go, and is then named itself.
    for event in ("entered", "left"):
        assert {who.partition("-")[0] for who in logged(operator, name, event)} == WAYS.keys()


def test_a_pod_that_is_only_starting_is_down_after_five_minutes_with_no_event_to_say_so(lab):
    name = lab.namespace()
    lab.policy()
    lab.start()
    pod = lab.api.create(objects.pod(name, "late", nodeName="somewhere"))
    kubelet.report(lab.api, pod, kubelet.waiting("ContainerCreating", started=296))
    assert not down(lab, name)
    eventually(lambda: told(lab, name))
    assert "Down [short-of-pods]: ContainerCreating" in lab.explain(name, "pod/late")


def test_a_stateful_sets_eviction_outlives_its_pod(lab):
    name, operator = lab.namespace(), lab.start()
    limit = {"limits": {"ephemeral-storage": "1Gi"}}
    lab.api.create(workload("StatefulSet", name, "db", limit, {"nodeName": "somewhere"}))
    (pod,) = lab.wait_for_pods(name, 1)
    event = objects.failed_create(pod | {"kind": "Pod", "apiVersion": "v1"}, kubelet.OVER_POD_LIMIT)
    drained = objects.failed_create(
        pod | {"kind": "Pod", "apiVersion": "v1"}, "Evicted pod: Underutilized"
    )
    drained["metadata"]["name"] = "drained"
    lab.api.create(drained | {"reason": "Evicted", "type": "Normal"})
    lab.api.create(event | {"reason": "Evicted"})
    kubelet.report(lab.api, pod, kubelet.evicted(kubelet.OVER_POD_LIMIT))
    eventually(
        lambda: (new := lab.api.get("pods", name, "db-0")) and new["status"]["phase"] == "Pending"
    )
    (finding,) = down(lab, name)["db"]
    assert finding["rule"] == "evicted" and "is 1Gi, from its own spec" in finding["message"]
    eventually(lambda: operator.scrape().total("evictions_total", namespace=name) == 1)


@pytest.mark.parametrize(
    "message", [kubelet.NODE_LOW, 'Usage of EmptyDir volume "tmp" exceeds the limit "64Mi". ']
)
def test_such_an_eviction_is_mended_by_more_of_what_it_lacked(lab, message):
    name = lab.namespace()
    gone = objects.pod(name, "db-0")
    lab.api.create(objects.failed_create(gone, message) | {"reason": "Evicted"})
    for size, listed in (("64Mi", ["db"]), ("1Gi", [])):
        mounts = [{"name": "tmp", "mountPath": "/tmp"}]
        spec = {
            "containers": [objects.container({"requests": {"memory": size}}, volumeMounts=mounts)],
            "volumes": [{"name": "tmp", "emptyDir": {"sizeLimit": size}}],
            "nodeName": "somewhere",
        }
        lab.api.apply(workload("StatefulSet", name, "db", None, spec))
        eventually(
            lambda listed=listed: (
                kubelet.mark_ready(lab.api, name)
                or (lab.api.list("pods", name) and list(down(lab, name)) == listed)
            ),
            interval=0.3,
        )


def test_the_log_has_what_a_refused_job_asked_for_and_what_was_free(lab):
    name, operator = lab.namespace(), lab.start()
    lab.quota(name, {"requests.cpu": 4})
    lab.api.create(objects.pod(name, "large", {"requests": {"cpu": "3700m"}}, nodeName="somewhere"))
    eventually(lambda: operator.scrape().total("quota_used_ratio", namespace=name) == 0.925)
    lab.api.create(
        workload("Job", name, "nightly", {"requests": {"cpu": 2}}, {"nodeName": "somewhere"})
    )

    def lines():
        return [line for line in operator.logs() if line.get("state") == "QuotaBlocked"]

    (line,) = eventually(lines)
    assert (line["event"], line["kind"], line["workload"]) == ("entered", "Job", "nightly")
    assert line["time"] and "a pod needs 2 CPUs" in line["detail"]
    assert line["quotas"] == [
        {"quota": "team", "resource": "requests.cpu", "hard": "4", "used": "3700m", "free": "300m"}
    ]
    assert rules(down(lab, name)["nightly"]) == ["quota-exceeded"]
    lab.quota(name, {"requests.cpu": 40})
    eventually(lambda: lines()[-1]["event"] == "left")


def test_a_tenants_status_stays_short_and_stays_text(lab):
    name = lab.namespace()
    lab.policy()
    operator, noise = lab.start(), "\x1b[2J\n{}" * 20_000
    for number, status in enumerate((kubelet.evicted(noise), kubelet.waiting(noise, noise))):
        pod = lab.api.create(objects.pod(name, f"p{number}", nodeName="somewhere"))
        assert kubelet.report(lab.api, pod, status).status == 200
    eventually(lambda: len(told(lab, name)) == 2)
    text = lab.cli("report", "-n", name).out
    assert "2 down in all" in text and "\x1b" not in text and len(text) < 4000
    assert all(len(found["message"]) < 1100 for found in told(lab, name).values())
    assert len(logged(operator, name, "entered")) == 2
    assert operator.scrape().by("evictions_total", "resource", namespace=name) == {"other": 1}


def test_a_pod_that_waits_for_a_device_is_short_of_its_class(lab):
    api, root = lab.api, "/apis/resource.k8s.io/v1"
    if VERSION < "1.34":
        assert api.raw("GET", root).status == 404
        return
    name, operator, node = lab.namespace(), lab.start(), f"{lab.id}-node"
    api.create(objects.node(node))
    head = {"apiVersion": "resource.k8s.io/v1", "metadata": {"name": lab.id}}
    api.call("POST", f"{root}/deviceclasses", head | {"kind": "DeviceClass", "spec": {}})
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {
        "driver": "gpu.example.com",
        "nodeName": node,
        "pool": pool,
        "devices": [{"name": "only"}],
    }
    api.call("POST", f"{root}/resourceslices", head | {"kind": "ResourceSlice", "spec": spec})
    for pod in ("first", "second"):
        requests = [{"name": "gpu", "exactly": {"deviceClassName": lab.id}}]
        claim = {
            "kind": "ResourceClaim",
            "metadata": {"name": pod},
            "spec": {"devices": {"requests": requests}},
        }
        api.call("POST", f"{root}/namespaces/{name}/resourceclaims", head | claim)
        api.create(
            objects.pod(name, pod, resourceClaims=[{"name": "gpu", "resourceClaimName": pod}])
        )
        eventually(lambda: api.get("pods", name, "first")["spec"].get("nodeName"))
    key = f"deviceclass.resource.kubernetes.io/{lab.id}"
    eventually(lambda: operator.scrape().by("pending_pods", "resource", namespace=name) == {key: 1})
    assert operator.scrape().by("unschedulable_pods", "cause", namespace=name) == {
        "insufficient": 1
    }
    report = lab.report(name)
    assert [(wait["name"], wait["insufficient"]) for wait in report["pending"]] == [
        ("second", [key])
    ]
    assert f'no free device of class "{lab.id}"' in report["down"][0]["findings"][0]["message"]


def test_a_team_names_its_namespaces_or_selects_them(lab, tmp_path):
    ours, other = [lab.namespace(team="ml") for _ in range(2)], lab.namespace(team="web")
    lab.policy(rules=[objects.rule(cpu={"limit": "Forbidden"})])
    lab.start()
    gpu = {"limits": {"cpu": 2, "memory": "512Mi", "nvidia.com/gpu": 1}}
    for name in (*ours, other):
        lab.api.create(objects.pod(name, "p", gpu))
        eventually(lambda name=name: applied(lab, name))
    (_, _), (_, tenant) = (team_of(lab, name, "view") for name in ours)
    named, selected = ("-n", ours[0], "-n", ours[1]), ("-l", f"team=ml,test={lab.id}")
    for flags, kubeconfig in ((named, None), (selected, None), (named, tenant)):
        report = lab.cli("report", *flags, "-o", "json", kubeconfig=kubeconfig).json
        assert sorted(found["namespace"] for found in report["violations"]) == ours
        assert not report["warnings"]
    for flags, words in ((("-l", "team=none"), "no namespace matches"), (("-l", "a b"), "parse")):
        ran = lab.cli("report", *flags)
        assert ran.code == 2 and words in ran.err and ran.err.count("\n") == 1
    assert "takes one -n" in lab.cli("explain", "pod/p", *named).err

    (prices := tmp_path / "prices.yaml").write_text("cpu: 20\nmemory: 2.5\nnvidia.com/gpu: 1000\n")
    survey = ("survey", "-l", f"test={lab.id}", "--by", "team", "--prices", prices)
    rows = [line.split(",") for line in lab.cli(*survey, "-o", "csv").out.splitlines()]
    assert [(row[0], *row[-2:]) for row in rows] == [
        ('"name"', '"monthly_cost"', '"monthly_waste"'),
        ('"ml"', "2082.50", '""'),
        ('"web"', "1041.25", '""'),
    ]
    assert "3,123.75" in lab.cli(*survey).out
    prices.write_text("cpu: 20\nmemory: 2.5\n")
    assert "pods request nvidia.com/gpu, and the file has no price" in lab.cli(*survey).out
