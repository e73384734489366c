"""Learning what admission does to pods: from dry runs, finished pods and webhooks."""

from tests.cluster.test_refusals import BASELINE, due_now
from tests.cluster.test_teams import team_of
from tests.commands import rules
from tests.lab import objects
from tests.lab.injector import injecting, webhook
from tests.lab.objects import BURSTABLE, container, container_limits, rule, workload
from tests.lab.processes import eventually

ASK = "--ask-server"
PROXY = container(name="proxy")


def needing_requests(lab, **fields):
    demand = rule(action="Deny", cpu={"request": "Required"}, **fields)
    return objects.policy("main", lab.labels, rules=[demand])


def findings(ran):
    return [finding for found in ran.json["workloads"] for finding in found["findings"]]


def test_an_injected_container_is_warned_of_asked_for_and_learnt_from_a_finished_pod(lab):
    namespace, policy = lab.namespace(), needing_requests(lab)
    with injecting(lab, namespace, PROXY):
        lab.api.create(workload("CronJob", namespace, "nightly", BURSTABLE))
        assert rules(findings(lab.plan(policy))) == ["injection-not-seen"]

        (asked,) = findings(ran := lab.plan(policy, flags=[ASK]))
        assert (ran.code, asked["container"]) == (1, "proxy") and not lab.api.list(
            "pods", namespace
        )
        assert "it is injected" in asked["message"] and "exceptContainers" in asked["message"]
        excepted = needing_requests(lab, exceptContainers=["proxy"])
        assert findings(lab.plan(excepted, flags=[ASK])) == []

        lab.api.delete("cronjobs", namespace)
        due_now(lab, workload("CronJob", namespace, "nightly", BURSTABLE))
        (pod,) = lab.wait_for_pods(namespace, 1)
        done = {"status": {"phase": "Succeeded"}}
        lab.api.patch("pods", namespace, f"{pod['metadata']['name']}/status", done)
        eventually(lambda: lab.api.list("jobs", namespace)[0]["status"].get("completionTime"))
        assert findings(lab.plan(policy)) == [asked]


def test_a_mesh_label_that_a_plan_adds_is_warned_of_although_pods_run(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "web", BURSTABLE))
    lab.wait_for_pods(namespace, 1)
    meshed = objects.namespace(namespace, lab.labels | {"istio-injection": "enabled"})
    ran = lab.plan(needing_requests(lab), meshed, flags=[ASK])
    assert rules(findings(ran)) == ["injection-not-seen"]


def test_planned_defaults_replace_todays_in_the_pod_that_comes_back(lab):
    namespace = lab.namespace()
    lab.api.create(objects.limit_range(namespace, "l", container_limits(default={"cpu": 1})))
    lab.api.create(workload("Deployment", namespace, "web", replicas=0))
    planned = objects.limit_range(namespace, "l", container_limits(default={"cpu": 2}))
    with injecting(lab, namespace, PROXY):
        (found,) = lab.plan(planned, flags=[ASK]).json["workloads"]
    assert {name: sides["limits"]["cpu"] for name, sides in found["resources"].items()} == {
        "proxy": "2",
        "app": "2",
    }


def test_what_would_refuse_the_next_pod_is_found_for_every_kind_and_nothing_is_stored(lab):
    namespace = lab.namespace()
    mounting = {"containers": [container(volumeMounts=[{"name": "data", "mountPath": "/data"}])]}
    claims = {"volumeClaimTemplates": [objects.claim(None, "data", "1Gi")]}
    lab.api.create(workload("StatefulSet", namespace, "db", None, mounting, **claims))
    for kind in ("Deployment", "CronJob", "Job", "ReplicationController"):
        lab.api.create(workload(kind, namespace, kind.lower(), None, {"hostPID": True}))
    lab.wait_for_pods(namespace, 4)
    eventually(lambda: not lab.report(namespace, ASK)["atRisk"])
    lab.api.patch("namespaces", None, namespace, {"metadata": {"labels": BASELINE}})
    found = eventually(lambda: len(risky := lab.report(namespace, ASK)["atRisk"]) == 4 and risky)
    assert all("violates PodSecurity" in entry["findings"][0]["message"] for entry in found)
    assert not lab.report(namespace)["atRisk"] and len(lab.api.list("pods", namespace)) == 4
    assert "violates PodSecurity" in lab.explain(namespace, "cj/cronjob", ASK)
    ran = lab.plan(objects.policy("p", lab.labels, qos={"minimum": "Burstable"}), flags=[ASK])
    assert sorted(w["admitted"] for w in ran.json["workloads"]) == [False] * 4 + [True]


def test_each_distinct_pod_is_asked_once(lab):
    namespace = lab.namespace()
    for name in ("a", "b"):
        lab.api.create(
            workload("Deployment", namespace, "same", replicas=3)
            | {"metadata": {"name": name, "namespace": namespace}}
        )
    lab.wait_for_pods(namespace, 6)
    with webhook(lab, namespace, {"allowed": False, "status": {"message": "unsigned"}}) as server:
        before = server.calls
        found = lab.report(namespace, ASK)["atRisk"]
        assert server.calls == before + 1
    assert ["unsigned" in entry["findings"][0]["message"] for entry in found] == [True] * 2


def test_a_full_quota_that_a_replacement_fits_is_no_refusal(lab):
    namespace = lab.namespace()
    lab.api.create(workload("StatefulSet", namespace, "db", BURSTABLE))
    lab.wait_for_pods(namespace, 1)
    lab.quota(namespace, {"requests.cpu": "100m"})
    assert lab.api.dry_run(objects.pod(namespace, "p", BURSTABLE)).status == 403
    found = lab.report(namespace, ASK)
    assert not any(
        found[key] for key in ("blocked", "quotaBlocked", "atRisk", "quotaAtRisk", "warnings")
    )


def test_it_names_where_it_may_not_ask(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "web"))
    lab.wait_for_pods(namespace, 1)
    kubeconfig = team_of(lab, namespace, "view")[1]
    found = lab.cli("report", "-n", namespace, ASK, "-o", "json", kubeconfig=kubeconfig).json
    assert not found["atRisk"] and not found["blocked"]
    wanted = f"the server was not asked about namespace {namespace}: you may not create pods there"
    assert wanted in [warning["message"] for warning in found["warnings"]]


def test_a_refusal_counts_whatever_its_code_is(lab):
    namespace, other = lab.namespace(), lab.namespace()
    lab.api.apply(objects.priority_class("reserved"))
    reserved = workload("Deployment", other, "web", None, {"priorityClassName": "reserved"})
    with webhook(lab, namespace, {"allowed": False, "status": {"message": "no", "code": 404}}):
        ran = lab.plan(workload("Deployment", namespace, "web"), reserved, flags=[ASK])
    assert [w["admitted"] for w in ran.json["workloads"]] == [False, False]
