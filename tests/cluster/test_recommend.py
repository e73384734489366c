"""`recommend` and `survey` on a real cluster, beside a real Prometheus with days of history."""

import csv
import io
import json
import random
from contextlib import closing
from datetime import UTC, datetime

import pytest

from resource_policy.api.policy import QOS_CLASSES
from tests import generators, records
from tests.commands import cli, rules
from tests.lab import objects
from tests.lab.gateway import Gateway
from tests.lab.history import CPU, DAY, HOUR, MEMORY, MIB, MINUTE, Store, owner, series, used
from tests.lab.objects import container, container_limits, limit_range, pod, workload
from tests.lab.processes import eventually

LARGE = {"requests": {"cpu": "2", "memory": "4Gi"}}
SIZED = {"requests": {"cpu": "110m", "memory": "288Mi"}}  # For 100m and 200Mi.
KILLED = "kube_pod_container_status_last_terminated_reason"


def recommend(lab, store, namespace, *flags):
    ran = lab.cli("recommend", "-n", namespace, "--prometheus", store.url, "-o", "json", *flags)
    assert ran.code == 0, ran.err
    return ran, {found["name"]: found for found in ran.json["workloads"]}


def pods_of(lab, namespace, name, count=1):
    def names():
        found = (p["metadata"]["name"] for p in lab.api.list("pods", namespace))
        own = sorted(n for n in found if n.startswith(f"{name}-"))
        return len(own) == count and own

    return eventually(names)


def deploy(lab, namespace, name, resources=LARGE, pod_spec=None):
    lab.api.create(workload("Deployment", namespace, name, resources, pod_spec))
    return pods_of(lab, namespace, name)[0]


def each_trap(lab, ns):
    """The history of one workload for each."""
    live = {n: deploy(lab, ns, n) for n in ("api", "twice", "spike", "young", "owned", "unseen")}
    yield from used(ns, live["api"], 0.1, 200, since=DAY)
    yield from used(ns, "api-7d9f8b6c5-x7k2p", 0.1, 150, until=DAY)
    yield from used(ns, "api-7d9f8b6c5-b4c5d", 2, 100, since=3 * DAY + 6 * MINUTE, until=3 * DAY)
    yield from used(ns, "api-worker-x7k2p", 3, 3000)
    yield from used(ns, "api-worker-7d9f8b6c5-x7k2p", 3, 3000)
    for cgroup in ("", "POD"):
        yield from used(ns, live["api"], 3, 3000, container=cgroup)
    for job in ("kubelet", "cadvisor"):
        yield from used(ns, live["twice"], 0.1, 200, job=job)
    yield from used(
        ns, live["spike"], 0.1, lambda age: 900 if age == 4 * DAY + 14 * MINUTE else 200
    )
    yield from used(ns, live["young"], 0.1, 200, since=2 * DAY)
    yield from used(ns, "renamed", 0.1, 200)
    yield owner(ns, "Pod", "renamed", "ReplicaSet", "gone")
    yield owner(ns, "ReplicaSet", "gone", "Deployment", "owned")

    capped = {"requests": {"cpu": "1", "memory": "128Mi"}, "limits": {"memory": "256Mi"}}
    live |= {n: deploy(lab, ns, n, capped) for n in ("killed", "past", "stale", "slowed")}
    ended = {"reason": "OOMKilled", "exitCode": 137, "finishedAt": f"{datetime.now(UTC):%FT%TZ}"}
    status = {"name": "app", "image": "i", "imageID": "", "ready": False, "restartCount": 1}
    statuses = {"containerStatuses": [status | {"lastState": {"terminated": ended}}]}
    lab.api.patch("pods", ns, f"{live['killed']}/status", {"status": statuses})
    for name in ("killed", "past", "stale", "slowed"):
        yield from used(ns, live[name], 0.1, 90)
    for name, since in (("past-7d9f8b6c5-x7k2p", 3 * DAY), (live["stale"], 10 * DAY)):
        who = {"namespace": ns, "pod": name, "container": "app"}
        yield series(KILLED, 1, since, 2 * DAY, reason="OOMKilled", **who)
        limits = "kube_pod_container_resource_limits"
        yield series(limits, 512 * MIB, since, 2 * DAY, resource="memory", **who)
    who = {"namespace": ns, "pod": live["slowed"], "container": "app"}
    yield series("container_cpu_cfs_periods_total", 10, **who)
    yield series("container_cpu_cfs_throttled_periods_total", 4, **who)

    lab.api.create(workload("StatefulSet", ns, "db", {"limits": {"memory": "2560Mi"}}))
    yield from used(ns, "db-0", 0.1, 400)
    for limit, since, until in ((512, 9, 7), (2048, 7, 2), (2560, 2, 0)):
        who = {"namespace": ns, "pod": "db-0", "container": "app", "uid": str(limit)}
        yield series(limits, limit * MIB, since * DAY, until * DAY, resource="memory", **who)
        if until:
            yield series(KILLED, 1, until * DAY + HOUR, until * DAY, reason="OOMKilled", **who)

    lab.api.create(workload("CronJob", ns, "nightly", LARGE))
    for day in range(1, 10):
        run = f"nightly-2900{day}000-x7k2p"
        yield from used(ns, run, 0.5, 200, day * DAY, day * DAY - HOUR)

    custom = objects.custom(ns, "ray")
    for role, own, cores in (("head", LARGE, 0.1), ("worker", capped, 0.5)):
        lab.api.create(records.owned_by(pod(ns, f"ray-{role}-x7k2p", own), custom))
        yield from used(ns, f"ray-{role}-x7k2p", cores, 100, since=HOUR)
        yield from used(ns, f"ray-{role}-b4c5d", cores, 100, until=HOUR)

    first = [container(LARGE, "migrate"), container(LARGE, "proxy", restartPolicy="Always")]
    mixed = deploy(lab, ns, "mixed", pod_spec={"initContainers": first})
    for name in ("app", "proxy"):
        yield from used(ns, mixed, 0.1, 200, container=name)

    yield from used(ns, deploy(lab, ns, "scaled"), 0.1, 200)
    lab.api.create(objects.autoscaler(ns, "scaled", 3))
    java = container(LARGE, env=[{"name": "JAVA_OPTS", "value": "-Xmx2g"}])
    yield from used(ns, deploy(lab, ns, "java", pod_spec={"containers": [java]}), 0.1, 200)


def test_every_trap_gets_the_right_size_and_a_small_server_gives_the_same(lab):
    ns = lab.namespace()
    history = list(each_trap(lab, ns))
    with Store(lab.cluster, history) as store:
        ran, found = recommend(lab, store, ns, "--history", "9d")
        assert 7 <= store.queries() <= 12
        text = lab.cli("recommend", "-n", ns, "--prometheus", store.url, "--history", "9d").out
    sizes = {name: one["resources"]["app"] for name, one in found.items()}
    said = {name: " ".join(f["message"] for f in one["findings"]) for name, one in found.items()}
    assert [sizes[name] for name in ("api", "twice", "owned", "mixed")] == [SIZED] * 4
    assert found["api"]["usage"]["app"] == {
        "cpu": "100m",
        "memory": "200Mi",
        "days": 9,
        "starved": None,
    }
    assert found["api"]["before"]["resources"]["app"] == LARGE and found["api"]["changed"]
    assert sizes["spike"]["requests"]["memory"] == "1216Mi"
    for name, rule in (("young", "short-history"), ("unseen", "no-usage")):
        assert (sizes[name], rules(found[name]["findings"])) == (LARGE, [rule])
        assert not found[name]["changed"]
    memory = {
        n: [side["memory"] for side in sizes[n].values()] for n in ("killed", "past", "stale")
    }
    assert memory == {"killed": ["320Mi"] * 2, "past": ["640Mi"] * 2, "stale": ["128Mi", "256Mi"]}
    assert sizes["db"]["limits"]["memory"] == sizes["db"]["requests"]["memory"] == "2560Mi"
    assert sizes["slowed"]["requests"]["cpu"] == "1" and "throttled in 40%" in said["slowed"]
    assert sizes["nightly"]["requests"] == {"cpu": "600m", "memory": "288Mi"}
    shapes = [
        pod_resources["resources"]["app"]["requests"]["cpu"]
        for pod_resources in found["ray"]["shapes"]
    ]
    assert sorted(shapes) == ["110m", "600m"]
    assert [found["mixed"]["resources"][name] for name in ("proxy", "migrate")] == [SIZED, LARGE]
    assert 'init container "migrate": no cpu or memory usage' in said["mixed"]
    assert sizes["scaled"]["requests"] == {"cpu": "2", "memory": "288Mi"}
    assert "cpu request to 110m" in said["scaled"] and "a target of 1455%" in said["scaled"]
    assert sizes["java"]["requests"]["memory"] == "2560Mi" and "-Xmx2g" in said["java"]
    rows = [line.split()[0].split("/")[2] for line in text.splitlines() if " pod) " in line]
    assert {*rows[:4]} == {"db", "killed", "past", "slowed"}
    with Store(lab.cluster, history, "--query.max-samples=6000") as small:
        assert (
            recommend(lab, small, ns, "--history", "9d")[0].json["workloads"]
            == ran.json["workloads"]
        )
        assert small.queries() > 20


def test_a_frontend_that_aligns_ranges_hides_nothing_of_the_last_minutes(lab):
    ns, capped = lab.namespace(), {"requests": {"cpu": "1"}, "limits": {"memory": "2Gi"}}
    live = {name: deploy(lab, ns, name, capped) for name in ("peaked", "slowed", "killed", "new")}
    history = used(ns, live["peaked"], 0.1, lambda age: 200 if age else 1600)
    history += used(ns, live["slowed"], 0.1, 200) + used(ns, live["killed"], 0.1, 200)
    who = {"namespace": ns, "container": "app"}
    for name, periods in (("periods", 10), ("throttled_periods", 4)):
        metric = f"container_cpu_cfs_{name}_total"
        history.append(series(metric, periods, 4 * MINUTE, pod=live["slowed"], **who))
    history.append(series(KILLED, 1, 0, reason="OOMKilled", pod=live["killed"], **who))
    history += [*used(ns, "odd", 0.1, 1600, 0), owner(ns, "Pod", "odd", "Deployment", "new", 0)]
    with Store(lab.cluster, history) as store, closing(Gateway(lab.cluster, store.url)) as front:
        found = recommend(lab, front, ns, "--prometheus-ca", front.ca)[1]
    sizes = {name: one["resources"]["app"]["requests"] for name, one in found.items()}
    assert [sizes[name]["memory"] for name in ("peaked", "killed", "new")] == ["2Gi"] * 3
    assert sizes["slowed"]["cpu"] == "1" and found["new"]["usage"]["app"]["memory"] == "1600Mi"


@pytest.mark.parametrize("spelt", [str, str.lower])
def test_a_kill_of_any_container_of_a_pod_that_is_gone_raises_its_memory(lab, spelt):
    ns, capped, history = lab.namespace(), {"limits": {"memory": "512Mi"}}, []
    first = [container(capped, "migrate"), container(capped, "proxy", restartPolicy="Always")]
    lab.api.create(workload("CronJob", ns, "nightly", capped, {"initContainers": first}))
    history += [
        owner(ns, "Pod", "gone", spelt("Job"), "run"),
        owner(ns, "Job", "run", spelt("CronJob"), "nightly"),
    ]
    for name, role, reason in (
        ("app", "container", "terminated"),
        ("proxy", "init_container", "last_terminated"),
        ("migrate", "init_container", "terminated"),
    ):
        who = {"namespace": ns, "pod": "gone", "container": name}
        metric = f"kube_pod_{role}_status_{reason}_reason"
        history += [
            *used(ns, "gone", 0.1, 90, until=DAY, container=name),
            series(metric, 1, DAY + HOUR, DAY, reason=spelt("OOMKilled"), **who),
            series(f"kube_pod_{role}_resource_limits", 512 * MIB, resource="memory", **who),
        ]
    with Store(lab.cluster, history) as store:
        sizes = recommend(lab, store, ns)[1]["nightly"]["resources"]
    assert [size["limits"]["memory"] for size in sizes.values()] == ["640Mi"] * 3


def test_sizes_become_a_diff_and_the_quota_and_the_capacity_are_told(lab, tmp_path):
    a, b = (lab.namespace(team=lab.id) for _ in range(2))
    lab.api.create(limit_range(a, "defaults", container_limits(defaultRequest={"cpu": 1})))
    lab.quota(a, {"requests.cpu": 4})
    lab.quota(b, {"requests.cpu": 1})
    lab.api.create(objects.node("n"))
    lab.api.create(pod(c := lab.namespace(), "huge"))
    web = workload("Deployment", a, "web", replicas=2)
    busy = workload("Deployment", b, "busy", {"requests": {"cpu": "100m"}})
    for manifest in (web, busy):
        eventually(lambda m=manifest: lab.api.dry_run(m).status == 201 and lab.api.create(m))
    history = [s for name in pods_of(lab, a, "web", 2) for s in used(a, name, 0.1, 200)]
    history += used(b, *pods_of(lab, b, "busy"), 0.7, 200) + used(c, "huge", 3.9, 200)
    with Store(lab.cluster, history) as store:
        ran = lab.cli("recommend", "-A", "--prometheus", store.url, "-o", "json")
        holds = {q["namespace"]: (q["after"], q["holds"]) for q in ran.json["quotas"]}
        assert (holds[a], holds[b]) == (("220m", True), ("800m", False))
        assert "rollout-blocked-by-quota" in rules(recommend(lab, store, b)[1]["busy"]["findings"])
        assert rules(recommend(lab, store, c)[1]["huge"]["findings"]) == ["larger-than-nodes"]
        by_team = ("survey", "-A", "--by", "team", "--prometheus", store.url)
        surveyed, table = lab.cli(*by_team, "-o", "json").json, lab.cli(*by_team, "-o", "csv").out
        assert "WOULD FREE" in lab.cli(*by_team).out.splitlines()[1]
        (file := tmp_path / "web.json").write_text(json.dumps(web, indent=2))
        (sizes := tmp_path / "sizes.json").write_text(ran.out)
        fixed = cli("fix", "-f", file, "--sizes", sizes, "--write")
        assert fixed.code == 0 and f"{b}/Deployment/busy" in fixed.err
        lab.api.apply(json.loads(file.read_text()))
        again = recommend(lab, store, a)[1]["web"]
        assert again["before"]["resources"]["app"] == SIZED and not again["changed"]
    assert next(group for group in surveyed["groups"] if group["name"] == lab.id) == {
        "name": lab.id,
        "quota": {"cpu": "5"},
        "requested": {"cpu": "2100m", "memory": "0"},
        "fromDefaults": {"cpu": "2", "memory": "0"},
        "used": {"cpu": "900m", "memory": "600Mi"},
        "wouldFree": {"cpu": "1080m", "memory": "-864Mi"},
        "suggestedQuota": {"cpu": "5500m", "memory": "1664Mi"},
    }
    assert surveyed["allocatable"] == {"cpu": "4", "memory": "8Gi"}
    row = next(row for row in csv.DictReader(io.StringIO(table)) if row["name"] == lab.id)
    assert (row["cpu_requested_cores"], row["memory_quota_bytes"]) == ("2.1", "")
    assert row["memory_used_bytes"] == str(600 * MIB)


@pytest.mark.parametrize(
    ("history", "flags", "words"),
    [
        ([series("up", 1, HOUR)], (), f"has no series {MEMORY}"),
        (used("x", "p", 1, 1, HOUR)[1:], (), f"has no series {CPU}"),
        (used("x", "p", 1, 1, HOUR, container=""), (), "but not for containers"),
        (used("x", "p", 1, 1, HOUR), ("--match", 'cluster=a"} or up{'), "check --match"),
        (
            [s for name in "ab" for s in used("x", "p", 1, 1, HOUR, cluster=name)],
            (),
            "several clusters (cluster=a, cluster=b); pick this one with --match",
        ),
    ],
)
def test_missing_data_is_one_line_with_its_cause(lab, history, flags, words):
    lab.api.create(pod(ns := lab.namespace(), "p"))
    with Store(lab.cluster, history) as store:
        ran = lab.cli("recommend", "-n", ns, "--prometheus", store.url, *flags)
    assert (ran.code, ran.out) == (2, "") and words in ran.err and ran.err.count("\n") == 1


def test_match_picks_one_clusters_series(lab):
    lab.api.create(pod(ns := lab.namespace(), "p"))
    odd = 'a"\\b'
    history = [
        *used(ns, "p", 0.1, 200, DAY, cluster=odd),
        *used(ns, "p", 2, 2300, DAY, cluster="b"),
    ]
    with Store(lab.cluster, history) as store:
        assert (
            recommend(lab, store, ns, "--match", f"cluster={odd}")[1]["p"]["resources"]["app"]
            == SIZED
        )


def test_the_server_admits_what_is_advised_at_no_lower_a_class_and_it_then_stays(lab):
    rng, history, manifests = random.Random(3), [], {}
    for _ in range(12):
        ns = lab.namespace()
        ranges = limit_range(ns, "bounds", generators.limits(rng))
        if lab.api.dry_run(ranges).status == 201:
            lab.api.create(ranges)
        for number in range(8):
            spec = generators.pod_spec(rng)
            found = workload("StatefulSet", ns, f"w{number}", pod_spec=spec, replicas=0)
            if lab.api.dry_run(found).status != 201:
                continue
            manifests[ns, f"w{number}"] = found
            lab.api.create(found)
            for part in (*spec["containers"], *spec["initContainers"]):
                cores, size = rng.choice([0.001, 0.09, 0.4, 3]), rng.choice([5, 90, 700, 5000])
                history += used(ns, f"w{number}-0", cores, size, 8 * DAY, container=part["name"])

    def admitted(ns, found):
        answer = lab.api.dry_run(pod(ns, "p", spec=found["spec"]["template"]["spec"]))
        return answer.json() if answer.status == 201 else None

    changed = 0
    with Store(lab.cluster, history, step=150) as store:
        for ns in lab.namespaces:
            ran, advice = recommend(lab, store, ns)
            for name, one in advice.items():
                before, found = (
                    admitted(ns, manifests[ns, name]),
                    following(manifests[ns, name], one),
                )
                after, changed = admitted(ns, found), changed + one["changed"]
                assert bool(after) == one["admitted"] and (after or not before), one
                if before:
                    classes = (QOS_CLASSES.index(p["status"]["qosClass"]) for p in (before, after))
                    assert next(classes) <= next(classes), one
                if after:
                    lab.api.delete("statefulsets", ns, name)
                    lab.api.create(found)
            again = recommend(lab, store, ns)[1]
            assert not [one for one in again.values() if one["changed"] and one["admitted"]], (
                ran.out
            )
    assert changed > 30


def following(manifest, advice):
    spec = manifest["spec"]["template"]["spec"]
    for part in (*spec["containers"], *spec["initContainers"]) if advice["changed"] else ():
        part["resources"] = advice["resources"][part["name"]]
    if advice["changed"] and "podResources" in advice:
        spec["resources"] = advice["podResources"]
    return manifest


def test_a_workloads_helm_release_is_named(lab):
    web = workload("Deployment", ns := lab.namespace(), "web")
    web["metadata"]["annotations"] = {"meta.helm.sh/release-name": "shop"}
    lab.api.create(web)
    (name,) = pods_of(lab, ns, "web")
    for target in ("deploy/web", f"pod/{name}"):
        assert 'the Helm release "shop"' in lab.explain(ns, target)
    with Store(lab.cluster, used(ns, name, 0.1, 200, HOUR)) as store:
        assert recommend(lab, store, ns)[1]["web"]["helmRelease"] == "shop"
        assert "Helm release shop" in lab.cli("recommend", "-n", ns, "--prometheus", store.url).out
