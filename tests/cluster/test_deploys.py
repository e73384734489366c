"""`plan -f` with workloads, which previews a deploy."""

from tests.cluster.test_asking import ASK, PROXY, findings
from tests.commands import rules
from tests.lab import objects
from tests.lab.injector import injecting
from tests.lab.objects import BURSTABLE, container_limits, rule, workload
from tests.lab.processes import eventually
from tests.unit.cli.test_quotas_offline import hook


def cpu(amount):
    return {"requests": {"cpu": amount}, "limits": {"cpu": amount}}


def test_a_workload_in_the_files_is_judged_by_the_live_rules_and_the_rest_is_named(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "old", cpu(4)))
    lab.policy(limits=container_limits(max={"cpu": 1}))
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}
    ran = lab.plan(workload("Deployment", namespace, "web", cpu(2)), service)
    (found,) = ran.json["workloads"]
    assert (ran.code, found["action"], found["admitted"]) == (1, "create", False)
    assert rules(found["findings"]) == ["above-max"]
    assert any(
        warning["message"].endswith("ignored: 1 Service") for warning in ran.json["warnings"]
    )
    assert lab.plan(workload("Deployment", None, "web", cpu(1)), flags=["-n", namespace]).code == 0


def test_it_replaces_the_live_one_and_keeps_replicas_that_it_does_not_state(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "web", cpu(1), replicas=4))
    lab.wait_for_pods(namespace, 4)
    lab.quota(namespace, {"requests.cpu": 6})
    ran = lab.plan(workload("Deployment", namespace, "web", cpu("1500m")))
    (found,), (line,) = ran.json["workloads"], ran.json["quotas"]
    assert (ran.code, found["action"], found["pods"], line["after"]) == (0, "update", 4, "6")
    assert ran.json["requests"]["cpu"] == {"before": "4", "after": "6", "change": "2"}
    assert rules(findings(lab.plan(workload("Deployment", namespace, "web", cpu(2))))) == [
        "quota-exceeded"
    ]
    assert lab.plan(workload("Deployment", namespace, "web", cpu(2), replicas=2)).code == 0
    scaler = objects.autoscaler(namespace, "web", 7, minReplicas=7)
    assert "quota-exceeded" in rules(findings(lab.plan(scaler)))


def test_it_shows_another_workload_whose_room_it_takes(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "old", cpu(1)))
    lab.wait_for_pods(namespace, 1)
    lab.quota(namespace, {"requests.cpu": 2, "requests.storage": "5Gi"})
    ran = lab.plan(workload("Job", namespace, "new", cpu(1)), objects.claim(namespace, "c", "6Gi"))
    assert {w["name"]: rules(w["findings"]) for w in ran.json["workloads"]} == {
        "old": ["rollout-blocked-by-quota"],
        "new": [],
        "c": ["quota-exceeded"],
    }


def test_it_gets_the_containers_that_are_injected_today_or_that_the_server_adds(lab):
    namespace = lab.namespace()
    lab.policy(rules=[rule(cpu={"request": "Required"})])
    with injecting(lab, namespace, PROXY):
        lab.api.create(workload("Deployment", namespace, "web", BURSTABLE))
        lab.wait_for_pods(namespace, 1)
        (found,) = findings(lab.plan(workload("Deployment", namespace, "web", cpu(1))))
        assert found["container"] == "proxy"
        new = workload("Deployment", namespace, "new", cpu(1), {"priorityClassName": "coming"})
        assert rules(findings(lab.plan(new))) == ["injection-not-seen"]
        eventually(lambda: "refused-by-server" in rules(findings(lab.plan(new, flags=[ASK]))))
        assert findings(lab.plan(new, objects.priority_class("coming"), flags=[ASK])) == [found]


def test_a_refusal_that_the_file_does_nothing_about_stays_an_error(lab):
    namespace = lab.namespace()
    lab.quota(namespace, {"requests.cpu": 9})
    web = workload("Deployment", namespace, "web", BURSTABLE)
    with injecting(lab, namespace, PROXY):
        lab.api.create(web)
        eventually(lambda: lab.report(namespace)["quotaBlocked"])
        assert lab.plan(web).code == 1
        mending = objects.limit_range(namespace, "l", container_limits(default={"cpu": 1}))
        for flags in ([], [ASK]):
            ran = lab.plan(mending, flags=flags)
            assert ran.code == 0 and "refused-by-server" in rules(findings(ran))


def test_a_hook_before_a_deploy_runs_beside_todays_pods(lab):
    namespace = lab.namespace()
    lab.api.create(workload("StatefulSet", namespace, "web", cpu(2)))
    lab.wait_for_pods(namespace, 1)
    lab.quota(namespace, {"requests.cpu": 2})
    smaller = workload("StatefulSet", namespace, "web", cpu(1))
    for event, code in (("pre-upgrade", 1), ("post-upgrade", 0), ("pre-install", 0)):
        job = hook("migrate", 1, helm=event)
        job["metadata"]["namespace"] = namespace
        assert lab.plan(smaller, job).code == code


def test_a_claim_that_grows_keeps_its_class(lab):
    namespace = lab.namespace()
    live = objects.claim(namespace, "data", "5Gi")
    lab.api.create(live | {"spec": live["spec"] | {"storageClassName": "fast"}})
    lab.quota(namespace, {"fast.storageclass.storage.k8s.io/requests.storage": "10Gi"})
    assert rules(findings(lab.plan(objects.claim(namespace, "data", "30Gi")))) == ["quota-exceeded"]
    assert rules(findings(lab.plan(objects.claim(namespace, "new", "30Gi")))) == ["not-checked"]
