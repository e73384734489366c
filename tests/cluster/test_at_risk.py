import pytest

from tests.lab import objects
from tests.lab.objects import container, container_limits, workload
from tests.lab.processes import eventually

BIG = {"requests": {"memory": "1Gi"}}
SMALL_DEFAULT = container_limits(default={"memory": "512Mi"})


def counts(operator, namespace):
    scrape = operator.scrape()
    return [
        scrape.total(f"{state}_workloads", namespace=namespace) for state in ("at_risk", "blocked")
    ]


def test_a_deployment_is_at_risk_then_blocked_then_mended(lab):
    namespace, operator = lab.namespace(), lab.start()
    web = lab.api.create(workload("Deployment", namespace, "web", BIG, replicas=2))
    first, _ = lab.wait_for_pods(namespace, 2)
    lab.policy(limits=SMALL_DEFAULT)
    eventually(lambda: counts(operator, namespace) == [1, 0])
    (worst,) = eventually(lambda: lab.status().get("worstWorkloads"))
    assert (worst["kind"], worst["name"], worst["state"]) == ("Deployment", "web", "AtRisk")
    assert "memory request 1Gi is above the default limit 512Mi" in worst["message"]
    (event,) = eventually(lambda: lab.events(namespace, "NextPodWillBeRefused"))
    assert (event["involvedObject"]["uid"], event["message"]) == (
        web["metadata"]["uid"],
        worst["message"],
    )

    lab.api.delete("pods", namespace, first["metadata"]["name"])
    eventually(lambda: counts(operator, namespace) == [1, 1])
    eventually(lambda: [w["state"] for w in lab.status()["worstWorkloads"]] == ["Blocked"])
    assert len(eventually(lambda: lab.events(namespace, "PodsRefused"))) == 1
    report = lab.cli("report", "-n", namespace, "-o", "json").json
    assert [[w["name"] for w in report[key]] for key in ("blocked", "atRisk")] == [["web"], ["web"]]

    lab.policy(limits=container_limits(default={"memory": "1Gi"}))
    eventually(lambda: counts(operator, namespace) == [0, 0])


def test_a_small_init_container_puts_a_running_pod_at_risk(lab):
    namespace, operator = lab.namespace(), lab.start()
    init = container({"requests": {"cpu": "10m"}}, "setup")
    before = lab.api.create(
        objects.pod(namespace, "pod", objects.BURSTABLE, initContainers=[init], nodeName="a")
    )
    lab.policy(limits=container_limits(min={"cpu": "100m"}))
    eventually(lambda: counts(operator, namespace) == [1, 0])
    (worst,) = eventually(lambda: lab.status().get("worstWorkloads"))
    assert 'init container "setup": cpu request 10m is below the minimum 100m' in worst["message"]
    assert lab.api.get("pods", namespace, "pod") == before


@pytest.mark.parametrize(
    "rules",
    [{"limits": SMALL_DEFAULT}, {"qos": {"minimum": "Guaranteed", "action": "Deny"}}],
    ids=["range", "deny"],
)
def test_every_kind_of_controller_counts_as_blocked_once(lab, rules):
    lab.cluster.wait_for_enforcement()
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(objects.node("a"))
    lab.policy(**rules)
    eventually(lambda: lab.api.dry_run(objects.pod(namespace, "p", BIG)).status != 201)
    kinds = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"]
    for kind in kinds:
        lab.api.create(workload(kind, namespace, kind.lower(), BIG))
    lab.api.create(workload("Deployment", namespace, "idle", BIG, replicas=0))
    lab.api.create(workload("CronJob", namespace, "nightly", BIG))
    eventually(lambda: counts(operator, namespace) == [1, 6])
    expected = {(kind, "Blocked") for kind in kinds} | {("CronJob", "AtRisk")}
    eventually(
        lambda: (
            {(w["kind"], w["state"]) for w in lab.status().get("worstWorkloads", ())} == expected
        )
    )


def test_a_quota_is_not_our_refusal(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(limits=SMALL_DEFAULT)
    lab.wait_until_ready()
    metadata = {"name": "none", "namespace": namespace}
    lab.api.create(
        {
            "apiVersion": "v1",
            "kind": "ResourceQuota",
            "metadata": metadata,
            "spec": {"hard": {"pods": 0}},
        }
    )
    lab.api.patch(
        "resourcequotas",
        namespace,
        "none/status",
        {"status": {"hard": {"pods": 0}, "used": {"pods": 0}}},
    )
    eventually(lambda: lab.api.dry_run(objects.pod(namespace, "p")).status == 403)
    lab.api.create(workload("ReplicaSet", namespace, "web"))
    eventually(lambda: lab.api.get("replicasets", namespace, "web")["status"].get("conditions"))
    lab.api.create(workload("ReplicaSet", namespace, "big", BIG))
    eventually(lambda: counts(operator, namespace) == [0, 1])
    assert [
        w["name"] for w in lab.cli("report", "-n", namespace, "-o", "json").json["blocked"]
    ] == ["big"]
