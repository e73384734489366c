import random

import pytest

from tests import generators, records
from tests.lab import objects
from tests.lab.injector import injecting
from tests.lab.objects import BURSTABLE, GUARANTEED, container, container_limits, pod, workload
from tests.lab.processes import eventually, free_port


@pytest.fixture
def viewer(cluster):
    """May read everything and write nothing."""
    head = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "viewer"}}
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}
    cluster.api.apply(head | {"kind": "ClusterRole", "rules": [rule]})
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "viewer"}
    subjects = [{"kind": "User", "name": "viewer"}]
    cluster.api.apply(head | {"kind": "ClusterRoleBinding", "roleRef": role, "subjects": subjects})
    eventually(
        lambda: (
            cluster.kubectl("auth", "can-i", "list", "pods", "--as=viewer", check=False).returncode
            == 0
        )
    )
    return cluster.write_kubeconfig("viewer", {"token": cluster.tokens["viewer"]})


def plan(lab, name="main", kubeconfig=None, **spec):
    ran = lab.cli(
        "plan",
        "-f",
        "-",
        "-o",
        "json",
        stdin=[objects.policy(name, lab.labels, **spec)],
        kubeconfig=kubeconfig,
    )
    return ran.code, ran.json, {found["name"]: found for found in ran.json["workloads"]}


def test_plan_names_what_breaks_and_writes_nothing(lab, viewer):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "big", {"requests": {"memory": "1Gi"}}))
    lab.api.create(workload("Deployment", namespace, "bare", replicas=3))
    lab.api.create(workload("StatefulSet", namespace, "idle", BURSTABLE, replicas=0))
    lab.api.create(workload("CronJob", namespace, "nightly", GUARANTEED))
    lab.wait_for_pods(namespace, 4)
    spec = {
        "limits": container_limits(default={"cpu": "200m", "memory": "512Mi"}),
        "qos": {"minimum": "Guaranteed"},
    }
    code, document, found = plan(lab, kubeconfig=viewer, **spec)
    assert code == 1
    assert {
        name: (w["admitted"], [f["rule"] for f in w["findings"]][:1]) for name, w in found.items()
    } == {
        "big": (False, ["request-above-default-limit"]),
        "bare": (True, ["running-pods-below-minimum"]),
        "idle": (True, ["qos-below-minimum"]),
        "nightly": (True, []),
    }
    assert (found["bare"]["before"]["qosClass"], found["bare"]["qosClass"]) == (
        "BestEffort",
        "Guaranteed",
    )
    assert [(n["name"], n["action"]) for n in document["namespaces"]] == [(namespace, "create")]
    assert [document["requests"][name]["change"] for name in ("cpu", "memory")] == [
        "600m",
        "1536Mi",
    ]
    text = lab.cli("plan", "-f", "-", stdin=[objects.policy("main", lab.labels, **spec)]).out
    assert "4 workloads in 1 namespace: 1 refused, 1 below a minimum, 2 changed" in text
    assert lab.cluster.writes("viewer") == []


def test_plan_takes_account_of_other_policies(lab):
    namespace = lab.namespace()
    lab.start()
    lab.policy("first", limits=container_limits(default={"cpu": 1}), priority=1)
    lab.policy("second", limits=container_limits(default={"cpu": 2}))
    lab.wait_until_ready("first")

    def change(name, **spec):
        code, document, _ = plan(lab, name, **spec)
        (found,) = document["namespaces"]
        assert (code, found["name"]) == (0, namespace)
        return found["action"], found["policy"]

    three = container_limits(default={"cpu": 3})
    assert change("new", limits=three) == ("none", "first")
    assert change("new", limits=three, priority=2) == ("update", "new")
    assert change("first", limits=container_limits(default={"cpu": "1000m"})) == ("none", "first")
    assert change("first", limits=three, namespaceSelector={"matchLabels": {"no": "one"}}) == (
        "update",
        "second",
    )


def test_plan_sees_injected_sidecars_and_looks_past_earlier_defaults(lab):
    namespace = lab.namespace()
    lab.start()
    lab.policy(limits=container_limits(default={"cpu": 2}))
    lab.wait_until_ready()
    lab.api.create(pod(namespace, "defaulted"))
    with injecting(
        lab, namespace, container({"requests": {"cpu": "10m"}}, "proxy", restartPolicy="Always")
    ):
        lab.api.create(workload("Deployment", namespace, "meshed"))
        lab.wait_for_pods(namespace, 2)
    _, _, found = plan(lab, limits=container_limits(min={"cpu": "50m"}, max={"cpu": 1}))
    assert found["defaulted"]["admitted"]
    assert found["defaulted"]["resources"]["app"]["limits"] == {"cpu": "1"}
    assert [(f["rule"], f["container"]) for f in found["meshed"]["findings"]] == [
        ("below-min", "proxy")
    ]


@pytest.mark.parametrize("seed", range(3))
def test_predictions_come_true_once_the_policy_is_applied(lab, seed):
    rng, namespace, specs = random.Random(seed), lab.namespace(), {}
    lab.cluster.wait_for_enforcement()
    while len(specs) < 30:
        spec, name = generators.pod_spec(rng), f"w{len(specs)}"
        manifest = workload("Deployment", namespace, name, pod_spec=spec, replicas=0)
        if lab.api.dry_run(manifest).status == 201:
            specs[lab.api.create(manifest)["metadata"]["name"]] = spec
    limits = container_limits(
        default={"cpu": 1, "memory": "1Gi"}, max={"cpu": 2}, min={"memory": "1Mi"}
    )
    rules = [
        {"limits": limits},
        {"limits": [*limits, {"type": "Pod", "max": {"cpu": 2}}]},
        {"limits": limits, "qos": {"minimum": "Guaranteed", "action": "Deny"}},
    ][seed]
    _, _, predicted = plan(lab, **rules)
    assert {found["admitted"] for found in predicted.values()} == {True, False}

    lab.start()
    lab.policy(**rules)
    lab.wait_until_ready()
    for name in specs:
        lab.api.patch("deployments", namespace, name, {"spec": {"replicas": 1}})
    refused = {name for name, found in predicted.items() if not found["admitted"]}

    def failing():
        sets = lab.api.list("replicasets", namespace)
        return {
            found["metadata"]["labels"]["app"]
            for found in sets
            if found["status"].get("conditions")
        }

    eventually(lambda: failing() == refused)
    for created in lab.wait_for_pods(namespace, len(specs) - len(refused)):
        found = predicted[created["metadata"]["labels"]["app"]]
        assert created["status"]["qosClass"] == found["qosClass"]
        for part in (*created["spec"].get("initContainers", ()), *created["spec"]["containers"]):
            assert records.by_value(part["resources"]) == records.by_value(
                found["resources"][part["name"]]
            )


def test_explain_gives_the_cause_the_defaults_the_fix_and_the_consequence(lab):
    namespace = lab.namespace()
    lab.api.create(objects.node("a", memory="8Gi"))
    lab.api.create(objects.limit_range(namespace, "r", container_limits(default={"memory": "2Gi"})))
    lab.policy(qos={"minimum": "Guaranteed"})
    uneven = {"requests": {"cpu": "200m"}, "limits": {"cpu": "300m"}}
    lab.api.create(pod(namespace, "web", uneven, nodeName="a"))
    found = lab.cli("explain", "pod/web", "-n", namespace, "-o", "json").json
    assert found["qosClass"] == "Burstable"
    assert {(d["side"], d["resource"]) for d in found["defaults"]} == {
        ("request", "memory"),
        ("limit", "memory"),
    }
    assert found["change"] == [
        {"container": "app", "field": "resources.requests.cpu", "value": "300m"}
    ]
    assert found["pressure"]["oomScoreAdj"] == {"app": 750}
    text = lab.cli("explain", "pod", "web", "-n", namespace).out
    for expected in (
        "memory 2Gi (default)",
        "set resources.requests.cpu to 300m",
        "throttled",
        "evicted",
    ):
        assert expected in text


def test_report_groups_pods_by_workload(lab):
    namespace = lab.namespace()
    lab.api.create(objects.node("a"))
    lab.policy(qos={"minimum": "Guaranteed"})
    lab.api.create(workload("Deployment", namespace, "web", {"requests": {"cpu": 5}}, replicas=3))
    expected = (
        f"{namespace}/Deployment/web (3 pods) is Burstable;",
        "(3 pods)  cpu       TooLarge  needs 5 CPU",
    )
    eventually(lambda: all(part in lab.cli("report", "-A").out for part in expected))
    assert "Workloads in namespace default: 0 blocked" in lab.cli("report").out


def test_a_cluster_that_cannot_be_used_gets_one_line(lab):
    cluster, token = lab.cluster, {"token": lab.cluster.service_account_token()}
    cases = [
        (cluster.write_kubeconfig("limited", token), "is forbidden"),
        (cluster.write_kubeconfig("wrong", {"token": "wrong"}), "refused the credentials"),
        (
            cluster.write_kubeconfig("closed", token, f"https://127.0.0.1:{free_port()}"),
            "can't reach the API server",
        ),
        (cluster.folder / "missing", "no kubeconfig at"),
        (cluster.folder / "tokens.csv", "can't use"),
    ]
    policy = [objects.policy("main", {})]
    for kubeconfig, cause in cases:
        for command in (("report",), ("explain", "pod/a"), ("plan", "-f", "-", "-n", "default")):
            ran = lab.cli(*command, kubeconfig=kubeconfig, stdin=policy)
            assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1) and cause in ran.err


def test_report_names_a_limit_range_that_is_not_in_place(lab):
    namespace = lab.namespace()
    lab.policy(limits=objects.container_limits(default={"cpu": 1}))
    (warning,) = lab.report(namespace)["warnings"]
    assert (
        warning["rule"] == "not-in-force" and f"a LimitRange in {namespace}" in warning["message"]
    )
