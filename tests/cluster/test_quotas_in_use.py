"""Claims, classes, finished and Terminating pods, autoscalers and keys, on the real controllers."""

import yaml

from tests.cluster.test_refusals import only
from tests.commands import check, rules
from tests.lab import objects
from tests.lab.api import path
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, workload
from tests.lab.processes import eventually

HALF = {"requests": {"cpu": "500m"}}


def test_claims_that_are_yet_to_be_made_are_counted_by_every_command(lab):
    namespace = lab.namespace()
    lab.quota(namespace, {"requests.storage": "25Gi"})
    claims = [objects.claim(None, "data", "10Gi")]
    lab.api.create(
        workload("StatefulSet", namespace, "db", replicas=3, volumeClaimTemplates=claims)
    )
    lab.wait_for_pods(namespace, 1)
    words = "needs 30Gi of 25Gi"
    assert words in str(only(lab, namespace, "quotaAtRisk"))
    assert words in lab.explain(namespace, "sts/db")
    assert words in lab.plan(objects.policy("p", lab.labels, qos={"minimum": "Burstable"})).out


def test_the_default_class_puts_pods_in_a_quotas_scope(lab):
    namespace = lab.namespace()
    term = {"scopeName": "PriorityClass", "operator": "In", "values": ["everyday"]}
    lab.quota(namespace, {"requests.cpu": 1}, scopeSelector={"matchExpressions": [term]})
    web = workload("Deployment", namespace, "web", HALF, replicas=4)
    assert lab.plan(web).code == 0
    lab.api.create(objects.priority_class("everyday", globalDefault=True))
    try:
        assert "quota-exceeded" in lab.plan(web).out
        eventually(lambda: b"everyday" in lab.api.dry_run(objects.pod(namespace, "p", HALF)).data)
        lab.api.create(web)
        lab.wait_for_pods(namespace, 2)
        assert rules(only(lab, namespace, "quotaBlocked")["findings"]) == ["quota-exceeded"]
    finally:
        lab.api.delete("priorityclasses", None, "everyday")


def test_a_template_with_hugepages_alone_is_refused_whatever_the_defaults(lab):
    namespace = lab.namespace()
    lab.api.create(objects.limit_range(namespace, "l", container_limits(default={"cpu": 1})))
    alone = list(yaml.safe_load_all((ROOT / "tests/cases/hugepages.yaml").read_text()))[-1]
    alone["metadata"]["namespace"] = namespace
    assert lab.api.dry_run(alone).status == 422
    assert rules(lab.plan(alone).json["workloads"][0]["findings"]) == ["invalid-resource"]


def test_a_job_sticks_on_its_finished_pods_and_the_advice_is_for_all_of_them(lab):
    namespace = lab.namespace()
    job = workload("Job", namespace, "batch", completions=20, parallelism=5)
    assert "by 15 to 20" in check(objects.quota(namespace, "q", {"count/pods": 5}), job).out
    lab.quota(namespace, {"count/pods": 5})
    lab.api.create(job)
    for pod in lab.wait_for_pods(namespace, 5):
        done = {"status": {"phase": "Succeeded"}}
        lab.api.patch("pods", namespace, f"{pod['metadata']['name']}/status", done)
    eventually(lambda: lab.api.get("jobs", namespace, "batch")["status"].get("succeeded") == 5)
    assert only(lab, namespace, "quotaBlocked")["findings"][0]["wanted"] == "20"
    assert len(lab.api.list("pods", namespace)) == 5


def test_terminating_pods_are_named_and_are_no_reason_to_raise_a_quota(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(quota={"hard": {"requests.cpu": 1}})
    lab.wait_until_ready()
    lab.api.create(objects.node("lost"))
    on_node = {"nodeName": "lost", "terminationGracePeriodSeconds": 600}
    strategy = {"rollingUpdate": {"maxUnavailable": 1}}
    lab.api.create(
        workload("Deployment", namespace, "web", HALF, on_node, replicas=2, strategy=strategy)
    )
    name = lab.wait_for_pods(namespace, 2)[0]["metadata"]["name"]
    lab.api.call("DELETE", path("pods", namespace, name))

    def is_named():
        (found,) = only(lab, namespace, "quotaBlocked")["findings"]
        assert name in found["message"] and "raise" not in found["message"]
        return operator.scrape().total("quota_blocked_workloads", namespace=namespace) == 1

    eventually(is_named)
    operator.wait_until_idle()
    assert not lab.events(namespace, "PodsRefusedByQuota")


def test_replicas_are_what_the_real_autoscaler_makes_them(lab):
    namespace = lab.namespace()
    given = [
        objects.quota(namespace, "q", {"pods": 99}),
        workload("Deployment", namespace, "few", replicas=1),
        objects.autoscaler(namespace, "few", 9, minReplicas=3),
        workload("Deployment", namespace, "many", replicas=6),
        objects.autoscaler(namespace, "many", 2),
        workload("Deployment", namespace, "none", replicas=0),
        objects.autoscaler(namespace, "none", 9, minReplicas=4),
    ]
    for manifest in given:
        lab.api.create(manifest)
    flag = "--controllers=horizontal-pod-autoscaler-controller"
    scaler = lab.cluster.start_component("kube-controller-manager", flag, name="autoscaler")
    try:
        eventually(
            lambda: (
                [d["spec"]["replicas"] for d in lab.api.list("deployments", namespace)] == [3, 2, 0]
            ),
            timeout=60,
        )
    finally:
        scaler.kill()
    assert check(*given).json["quotas"][0]["after"] == "5"


def test_the_keys_that_it_calls_ineffective_refuse_nothing_and_the_advised_ones_do(lab):
    wrong, right = lab.namespace(), lab.namespace()
    lab.quota(
        wrong,
        dict.fromkeys(("nvidia.com/gpu", "limits.nvidia.com/gpu", "count/deployment.apps"), 0),
    )
    warnings = lab.report(wrong)["warnings"]
    assert rules(warnings) == ["quota-key-ineffective"] * 3
    lab.quota(right, {w["message"].rpartition("write ")[2]: 0 for w in warnings})
    for namespace, status in ((wrong, 201), (right, 403)):
        gpu = objects.pod(namespace, "p", {"limits": {"nvidia.com/gpu": 1}})
        for manifest in (gpu, workload("Deployment", namespace, "web")):
            assert lab.api.dry_run(manifest).status == status


def test_defaults_from_another_policy_or_a_limit_range_do_for_a_quota(lab):
    first, second = lab.namespace(own="yes"), lab.namespace()
    defaults = container_limits(defaultRequest={"cpu": "100m"})
    lab.start()
    lab.policy("defaults", {"own": "yes"}, limits=defaults)
    budget = lab.policy(quota={"hard": {"requests.cpu": 4}})
    budget = objects.policy("main", lab.labels, quota=budget["spec"]["quota"])
    eventually(lambda: "quota-needs-defaults" in str(lab.status()))
    assert "quota-needs-defaults" in lab.plan(budget).out
    for namespace in (first, second):
        lab.api.create(objects.limit_range(namespace, "theirs", defaults))
    eventually(lambda: "quota-needs-defaults" not in str(lab.status()))
    assert "quota-needs-defaults" not in lab.plan(budget).out
    assert "random" not in str(lab.status("defaults"))
