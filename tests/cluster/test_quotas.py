"""Keeping a ResourceQuota, and foreseeing what anyone's quota will refuse."""

import time

from tests.lab import objects
from tests.lab.kubelet import mark_ready
from tests.lab.objects import container_limits, pod, workload
from tests.lab.processes import eventually

ONE = {"requests": {"cpu": 1}}
DEFAULTS = container_limits(defaultRequest={"cpu": "100m"})


def ours(lab, namespace):
    return lab.api.get("resourcequotas", namespace, "resource-policy") or {}


def hard(lab, namespace):
    return ours(lab, namespace).get("spec", {}).get("hard")


def test_the_quota_is_written_after_the_limit_range_repaired_and_removed(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(
        limits=DEFAULTS,
        quota={"hard": {"requests.cpu": 0.5, "pods": 1000, "requests.memory": "0.5Gi"}},
    )
    assert lab.wait_until_ready()["appliedQuotas"] == 1
    wanted = {"requests.cpu": "500m", "pods": "1k", "requests.memory": "512Mi"}
    assert hard(lab, namespace) == wanted
    written = [
        write.split()[1].split("/")[-1]
        for write in lab.cluster.writes()
        if f"/{namespace}/" in write
    ]
    assert written[:2] == ["limitranges", "resourcequotas"]

    eventually(lambda: ours(lab, namespace)["status"].get("used"))
    operator.wait_until_idle()
    before = lab.cluster.writes()
    lab.api.create(pod(namespace, "p", {"requests": {"memory": "1Mi"}}, nodeName="n"))
    eventually(lambda: operator.scrape().total("pods", namespace=namespace))
    operator.wait_until_idle()
    assert lab.cluster.writes() == before

    lab.api.patch(
        "resourcequotas",
        namespace,
        "resource-policy",
        {"spec": {"hard": {"pods": 1, "services": 1}}},
    )
    eventually(lambda: hard(lab, namespace) == wanted)
    lab.api.delete("resourcequotas", namespace, "resource-policy")
    eventually(
        lambda: (
            hard(lab, namespace) == wanted and operator.scrape().total("drift_repairs_total") == 2
        )
    )
    lab.policy(limits=DEFAULTS, quota={"hard": {"pods": 5}, "scopes": ["BestEffort"]})
    eventually(
        lambda: (
            ours(lab, namespace).get("spec") == {"hard": {"pods": "5"}, "scopes": ["BestEffort"]}
        )
    )
    lab.policy(limits=DEFAULTS)
    eventually(lambda: not ours(lab, namespace))
    assert not any(
        f"/{namespace}/resourcequotas" in write and "/status" in write
        for write in lab.cluster.writes()
    )


def test_the_quota_has_a_winner_of_its_own_and_never_takes_anothers(lab):
    free, taken = lab.namespace(), lab.namespace()
    lab.quota(taken, {"pods": 3}, "resource-policy")
    lab.start()
    lab.policy("limits", limits=DEFAULTS, priority=9)
    lab.policy("main", quota={"hard": {"pods": 1}}, priority=1)
    lab.policy("loser", quota={"hard": {"pods": 2}})
    eventually(lambda: lab.conditions()["Ready"]["reason"] == "ResourceQuotaConflict")
    assert (hard(lab, free), hard(lab, taken)) == ({"pods": "1"}, {"pods": "3"})
    assert {(c["reason"], c["name"]) for c in lab.wait_until_ready("loser")["conflicts"]} == {
        ("Overridden", "main")
    }


def test_what_is_orphaned_stays_until_a_policy_adopts_it(lab):
    namespace, operator = lab.namespace(), lab.start()
    spec = {"limits": DEFAULTS, "quota": {"hard": {"pods": 5}}}
    lab.policy(**spec)
    lab.wait_until_ready()
    uids = [
        found["metadata"]["uid"] for found in (lab.limit_range(namespace), ours(lab, namespace))
    ]
    # The garbage collector looks for new kinds every 30 seconds.
    lab.cluster.kubectl("delete", "respol", "main", "--cascade=orphan", "--timeout=90s")
    eventually(lambda: not operator.scrape().select("policy_ready"))
    operator.wait_until_idle()
    heir = lab.policy("heir", **spec)
    lab.wait_until_ready("heir")
    kept = [found["metadata"] for found in (lab.limit_range(namespace), ours(lab, namespace))]
    assert [(m["uid"], m["ownerReferences"][0]["uid"]) for m in kept] == [
        (uid, heir["metadata"]["uid"]) for uid in uids
    ]


def rolling(surge, unavailable):
    return {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}


ROLLOUTS = [
    ("Deployment", {"replicas": 2}, "2500m", True),
    ("Deployment", {"replicas": 2}, "3", False),
    ("Deployment", {"replicas": 2, "strategy": rolling("25%", 1)}, "2", False),
    ("Deployment", {"replicas": 3}, "3", True),
    ("Deployment", {"replicas": 4}, "4", False),
    ("Deployment", {"replicas": 3, "strategy": rolling("100%", "30%")}, "3999m", True),
    ("Deployment", {"replicas": 3, "strategy": rolling("100%", 0)}, "4", False),
    ("Deployment", {"replicas": 2, "strategy": rolling(0, "10%")}, "2", False),
    ("Deployment", {"replicas": 2, "strategy": {"type": "Recreate"}}, "2", False),
    ("StatefulSet", {"replicas": 2}, "2", False),
    ("DaemonSet", {}, "1", False),
    ("DaemonSet", {"updateStrategy": rolling(1, 0)}, "1", True),
]


def test_what_we_call_stuck_sticks_and_what_we_pass_completes(lab):
    api, operator, cases = lab.api, lab.start(), {}
    api.create(objects.node("a", cpu="64"))
    for kind, spec, room, stuck in ROLLOUTS:
        cases[namespace := lab.namespace()] = (f"{kind.lower()}s", spec.get("replicas", 1), stuck)
        lab.quota(namespace, {"requests.cpu": room})
        api.create(workload(kind, namespace, "w", ONE, **spec))

    def running(namespace, label):
        mark_ready(api, namespace)
        pods = api.list("pods", namespace)
        return [
            p["metadata"]["labels"].get("new") == label and p["status"]["phase"] == "Running"
            for p in pods
        ] == [True] * cases[namespace][1]

    eventually(lambda: {running(namespace, None) for namespace in cases} == {True}, interval=0.2)
    sticking = {namespace for namespace, (_, _, stuck) in cases.items() if stuck}
    eventually(
        lambda: (
            set(operator.scrape().by("quota_at_risk_workloads", "namespace")) & cases.keys()
            == sticking
        )
    )
    for namespace, (plural, _, stuck) in cases.items():
        predicted = [f["rule"] for w in lab.report(namespace)["quotaAtRisk"] for f in w["findings"]]
        assert predicted == ["rollout-blocked-by-quota"] * stuck
        api.patch(
            plural, namespace, "w", {"spec": {"template": {"metadata": {"labels": {"new": "yes"}}}}}
        )

    def all_finished():
        # A ReplicaSet that met the quota backs off for minutes, unless something wakes it.
        nudge = {"metadata": {"annotations": {"nudge": str(time.time())}}}
        for namespace in cases:
            for found in api.list("replicasets", namespace):
                api.patch("replicasets", namespace, found["metadata"]["name"], nudge)
        unfinished = [cases[n] for n in cases.keys() - sticking if not running(n, "yes")]
        assert not unfinished
        return True

    eventually(all_finished, timeout=60, interval=0.2)
    for namespace in sticking:
        eventually(
            lambda n=namespace: any(
                "exceeded quota" in e["message"] for e in lab.events(n, "FailedCreate")
            )
        )
        assert running(namespace, None)

    def all_are_counted():
        blocked = set(operator.scrape().by("quota_blocked_workloads", "namespace")) & cases.keys()
        assert [cases[namespace] for namespace in blocked ^ sticking] == []
        return True

    eventually(all_are_counted)


def test_a_workload_that_a_quota_blocks_is_shown_everywhere_and_the_fix_works(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(limits=DEFAULTS)
    lab.quota(namespace, {"requests.cpu": 2})
    lab.api.create(
        workload("StatefulSet", namespace, "db", ONE, replicas=3, podManagementPolicy="Parallel")
    )
    lab.api.create(objects.autoscaler(namespace, "db", 5, "StatefulSet"))
    lab.wait_for_pods(namespace, 2)
    eventually(
        lambda: (
            lab.status().get("quotaBlockedWorkloads") == 1
            and lab.events(namespace, "PodsRefusedByQuota")
        )
    )
    assert (lab.status()["worstWorkloads"][0]["state"], lab.status()["blockedWorkloads"]) == (
        "QuotaBlocked",
        0,
    )
    assert operator.scrape().by("worst_workloads", "workload", "state", namespace=namespace) == {
        ("db", "QuotaBlocked"): 2
    }
    for command in (("report",), ("explain", "sts/db")):
        text = lab.cli(*command, "-n", namespace).out
        assert "raise the quota by 1 to 3" in text and "may ask for 5 replicas, and 2 fit" in text
    lab.quota(namespace, {"requests.cpu": 3})
    lab.api.patch("statefulsets", namespace, "db", {"metadata": {"labels": {"retry": "now"}}})
    lab.wait_for_pods(namespace, 3)
    eventually(lambda: not operator.scrape().select("quota_blocked_workloads", namespace=namespace))


def test_plan_shows_use_before_and_after_and_foresees_a_deletion(lab):
    namespace = lab.namespace()
    lab.start()
    lab.policy(limits=DEFAULTS)
    lab.wait_until_ready()
    lab.quota(namespace, {"requests.cpu": 1})
    lab.api.create(workload("Deployment", namespace, "bare", replicas=4))
    lab.wait_for_pods(namespace, 4)

    def outcome(*manifests, flags=()):
        ran = lab.plan(*manifests, flags=flags)
        uses = [(q["name"], q["before"], q["after"]) for q in ran.json["quotas"]]
        return ran.code, uses, [f["rule"] for w in ran.json["workloads"] for f in w["findings"]]

    larger = objects.policy(
        "main", lab.labels, limits=container_limits(defaultRequest={"cpu": "300m"})
    )
    assert outcome(larger) == (1, [("team", "400m", "1200m")], ["quota-exceeded"])
    assert outcome(flags=["--delete", "main"])[::2] == (1, ["quota-value-missing"])
    assert outcome(objects.namespace(namespace, {"test": "other"}))[::2] == (
        1,
        ["quota-value-missing"],
    )
    assert outcome(objects.quota(namespace, "new", {"pods": 3})) == (
        1,
        [("new", "4", "4"), ("team", "400m", "400m")],
        ["quota-exceeded"],
    )
    theirs = objects.limit_range(namespace, "theirs", container_limits(max={"memory": "1Gi"}))
    assert outcome(theirs)[::2] == (0, [])
    assert 'no policy "other"' in lab.plan(flags=["--delete", "other"]).err
    lab.api.delete("resourcepolicies")
    eventually(lambda: b"must specify" in lab.api.dry_run(pod(namespace, "p")).data)


def test_plan_shows_old_and_new_limits_and_warns_of_each_cap_that_goes(lab):
    namespace = lab.namespace()
    lab.start()
    caps = {"requests.cpu": "8", "requests.memory": "32Gi", "requests.nvidia.com/gpu": "2"}
    lab.policy(quota={"hard": caps})
    lab.wait_until_ready()
    raised = {"quota": {"hard": {"requests.cpu": 16}}}
    winner = objects.policy("raise", lab.labels, priority=1, **raised)

    def gone(*manifests, flags=()):
        ran = lab.plan(*manifests, flags=[*flags, "--fail-on=warning"])
        found = [w for w in ran.json["warnings"] if w["rule"] == "guardrail-removed"]
        assert ran.code == 1 and {warning["namespace"] for warning in found} == {namespace}
        return {warning["resource"] for warning in found}

    assert gone(winner) == gone(objects.policy("main", lab.labels, **raised)) == {*[*caps][1:]}
    assert gone(flags=["--delete", "main"]) == {*caps}
    assert gone(objects.namespace(namespace, {"test": "other"})) == {*caps}
    lines = {q["resource"]: (q["hardBefore"], q["hard"]) for q in lab.plan(winner).json["quotas"]}
    assert lines == {key: (caps[key], None) for key in caps} | {"requests.cpu": ("8", "16")}
    text = lab.cli("plan", "-f", "-", stdin=[winner]).out
    assert "8 -> 16" in text and "2 guardrails removed" in text
    assert "at 32Gi today; afterwards nothing does" in text and text.count("32Gi") == 1
    assert "32Gi -> none" in lab.cli("plan", "-f", "-", "--limit", 0, stdin=[winner]).out
