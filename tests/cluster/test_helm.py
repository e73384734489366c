"""The chart, with real Helm, and the one-file install."""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.commands import cli
from tests.lab import binaries, objects
from tests.lab.api import Api
from tests.lab.binaries import ROOT
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually, isolated_environment

CHART = ROOT / "charts/resource-policy-operator"
NAME = "resource-policy-operator"


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        yield cluster


def helm(cluster, *arguments, check=True):
    homes = {
        f"HELM_{name}_HOME": str(cluster.folder / "helm") for name in ("CACHE", "CONFIG", "DATA")
    }
    env = isolated_environment(KUBECONFIG=str(cluster.kubeconfig), **homes)
    ran = subprocess.run(
        [binaries.tool("helm"), *arguments], env=env, capture_output=True, text=True
    )
    assert not check or ran.returncode == 0, ran.stderr
    return ran


def by_name(text):
    return {(d["kind"], d["metadata"]["name"]): d for d in yaml.safe_load_all(text) if d}


def test_the_chart_the_kustomization_and_the_one_file_say_the_same(cluster):
    built = by_name(cluster.kubectl("kustomize", "manifests").stdout)
    assert by_name((ROOT / "manifests/install.yaml").read_text()) == built
    rendered = by_name(
        helm(
            cluster,
            "template",
            NAME,
            CHART,
            "-n",
            "resource-policy-system",
            "--kube-version=1.30.3",
        ).stdout
    )
    for (kind, _), found in rendered.items():
        if kind == "CustomResourceDefinition":
            kept = {*found["metadata"].pop("annotations").values()}
            assert kept == {"keep", "Prune=false,Delete=false"}
    del built["Namespace", "resource-policy-system"]
    assert rendered == built


def test_every_value_reaches_its_place_and_a_misspelt_one_is_refused(cluster):
    pod = {
        "imagePullSecrets": [{"name": "s"}],
        "priorityClassName": "high",
        "nodeSelector": {"a": "b"},
        "tolerations": [{"operator": "Exists"}],
        "affinity": {"nodeAffinity": {}},
    }
    on = {"enabled": True, "labels": {"release": "prom"}}
    values = pod | {
        "podSecurityContext": {"runAsUser": 1000},
        "crds": {"install": False},
        "webhook": {"port": 9000},
        "hostNetwork": True,
        "image": {"repository": "example.com/op", "tag": 20261226},
        "extraArgs": ["--log-level=debug"],
        "resources": {"limits": {"memory": "1Gi"}},
        "serviceMonitor": on,
        "prometheusRule": on,
        "dashboard": {"enabled": True, "namespace": "grafana", "label": "board"},
        "networkPolicy": {"enabled": True, "from": [{"podSelector": {}}]},
    }
    (file := cluster.folder / "values.json").write_text(json.dumps(values))
    template = ("template", "x", CHART, "-n", "ops", "--kube-version=1.34.3")
    found = {
        kind: d for (kind, _), d in by_name(helm(cluster, *template, "-f", file).stdout).items()
    }
    spec = found["Deployment"]["spec"]["template"]["spec"]
    (container,) = spec["containers"]
    assert {"runAsUser": 1000, "runAsNonRoot": True}.items() <= spec["securityContext"].items()
    assert "CustomResourceDefinition" not in found
    assert pod.items() <= spec.items() and spec["serviceAccountName"] == f"x-{NAME}"
    assert (
        container["image"],
        container["args"][-1],
        container["resources"]["limits"]["memory"],
    ) == ("example.com/op:20261226", "--log-level=debug", "1Gi")
    assert found["ServiceMonitor"]["metadata"]["labels"]["release"] == "prom"
    alerts = (ROOT / "manifests/monitoring/prometheus/alerts.yaml").read_text()
    alerts = alerts.replace("-n resource-policy-system", "-n ops").replace(
        "deploy/res", "deploy/x-res"
    )
    assert found["PrometheusRule"]["spec"] == yaml.safe_load(alerts)
    board = found["ConfigMap"]
    assert (board["metadata"]["namespace"], board["metadata"]["labels"]["board"]) == (
        "grafana",
        "1",
    )
    assert json.loads(board["data"]["resource-policy.json"])["uid"] == NAME
    assert found["NetworkPolicy"]["spec"]["ingress"][0]["from"] == [{"podSelector": {}}]
    assert found["NetworkPolicy"]["spec"]["ingress"][1] == {
        "ports": [{"port": 9000, "protocol": "TCP"}]
    }
    assert (container["ports"][1]["containerPort"], container["env"][0]["value"]) == (9000, ":9000")
    assert (spec["hostNetwork"], spec["dnsPolicy"]) == (True, "ClusterFirstWithHostNet")
    (webhook,) = found["ValidatingWebhookConfiguration"]["webhooks"]
    assert webhook["clientConfig"]["service"]["namespace"] == "ops"
    assert '":9443"' in helm(cluster, *template, "--set=hostNetwork=true").stdout
    taken = helm(cluster, *template, "--set=hostNetwork=true,webhook.port=10250", check=False)
    assert "the kubelet's port" in taken.stderr
    closed = by_name(helm(cluster, *template, "--set=failClosed=true").stdout)
    for name, policy in (("deny", "Fail"), ("warn", "Ignore")):
        spec = closed["ValidatingAdmissionPolicy", f"resource-policy-qos-{name}"]["spec"]
        assert spec["failurePolicy"] == policy
    assert "imge" in helm(cluster, *template, "--set=imge.tag=1", check=False).stderr
    helm(cluster, "lint", CHART, "--kube-version=1.34.3")


def test_install_upgrade_and_uninstall_in_another_namespace(cluster):
    api, release = cluster.api, (NAME, CHART, "-n", "platform")
    helm(cluster, "install", *release, "--create-namespace", "--set=networkPolicy.enabled=true")
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    token = cluster.service_account_token("platform")
    operator = Operator(cluster, gate=True, user={"token": token}).wait_until_ready()
    eventually(lambda: operator.scrape().total("guarded") == 1)
    everything = objects.policy(
        "main",
        {},
        limits=objects.container_limits(default={"cpu": 1}),
        qos={"minimum": "Guaranteed", "action": "Deny"},
        quota={"hard": {"pods": 9}, "sharedBy": "kubernetes.io/metadata.name"},
    )
    planned = cli(
        "plan", "-f", "-", "-o", "json", "--kubeconfig", cluster.kubeconfig, stdin=[everything]
    )
    assert [found["name"] for found in planned.json["namespaces"]] == ["default"]
    api.create(everything)
    eventually(lambda: api.dry_run(objects.pod("default", "p")).status == 403, timeout=90)
    eventually(
        lambda: [found["metadata"]["namespace"] for found in api.list("limitranges")] == ["default"]
    )
    assert api.dry_run(objects.pod("platform", "p")).status == 201
    assert (
        b"protected namespace"
        in Api(cluster.server, cluster.ca, token)
        .dry_run(objects.limit_range("platform", "resource-policy", []))
        .data
    )

    operator.wait_for_gate()

    stranger = Operator(
        cluster, "--webhook-address=127.0.0.1:0", user={"token": cluster.tokens["admin"]}
    ).wait_until_ready()
    eventually(lambda: stranger.scrape().by("guarded") == {(): 0})
    assert any("doesn't cover this identity" in entry["message"] for entry in stranger.logs())

    crd = ("crd", "resourcepolicies.resourcepolicy.dev")
    cluster.kubectl(
        "patch", *crd, "--type=json", '--patch=[{"op":"remove","path":"/spec/names/shortNames"}]'
    )
    stranger.process.kill()
    before = api.list("validatingwebhookconfigurations")[0]["webhooks"]
    helm(cluster, "upgrade", *release, "--set=image.tag=next")
    assert api.list("validatingwebhookconfigurations")[0]["webhooks"] == before
    assert "respol" in cluster.kubectl("get", *crd, "-o=jsonpath={.spec.names}").stdout
    helm(cluster, "uninstall", NAME, "-n", "platform")
    assert api.get("resourcepolicies", None, "main") and api.list("limitranges")
    assert api.list("validatingadmissionpolicies") == api.list("deployments") == []
    warned = cli("report", "-o", "json", "--kubeconfig", cluster.kubeconfig).json["warnings"]
    assert [found["message"][:21] for found in warned] == ["Warn and Deny are off"]
    again = ("install", "other", CHART, "-n", "default")
    assert "ownership" in helm(cluster, *again, check=False).stderr
    helm(cluster, *again, "--take-ownership")
    helm(cluster, "upgrade", *again[1:], "--set=crds.install=false")
    helm(cluster, "uninstall", "other", "-n", "default")
    assert api.get("resourcepolicies", None, "main")


def test_as_a_subchart_with_an_alias_and_without_new_defaults(cluster, tmp_path):
    own = shutil.copytree(CHART, tmp_path / "charts" / NAME)
    values = yaml.safe_load((own / "values.yaml").read_text())
    older = {key: values[key] for key in values.keys() - {"crds", "podSecurityContext"}}
    (own / "values.yaml").write_text(json.dumps(older))
    dependency = {"name": NAME, "version": "*", "alias": "resourcePolicy"}
    chart = {"apiVersion": "v2", "name": "platform", "version": "1.0.0"}
    (tmp_path / "Chart.yaml").write_text(json.dumps(chart | {"dependencies": [dependency]}))
    found = by_name(helm(cluster, "template", "p", tmp_path, "--kube-version=1.34.3").stdout)
    spec = found["Deployment", "p-resourcepolicy"]["spec"]["template"]["spec"]
    assert spec["securityContext"] == values["podSecurityContext"]
    assert sum(kind == "CustomResourceDefinition" for kind, _ in found) == 2


def test_applying_the_one_file_twice_changes_nothing(cluster):
    cluster.kubectl("apply", "-f", "manifests/install.yaml")
    again = cluster.kubectl("apply", "-f", "manifests/install.yaml").stdout.splitlines()
    assert [line for line in again if not line.endswith(" unchanged")] == [] != again
    assert cluster.kubectl("diff", "-k", "manifests").stdout == ""
