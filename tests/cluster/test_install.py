"""Installing, removing and starting, on a control plane that begins without the operator."""

import subprocess

import pytest
import yaml

from resource_policy.api import names
from tests.commands import cli
from tests.lab import objects
from tests.lab.api import Api, path
from tests.lab.cluster import Cluster
from tests.lab.operator import COMMAND, Operator
from tests.lab.processes import eventually, free_port, isolated_environment

DENY_ALL = objects.policy(
    "main",
    {},
    limits=objects.container_limits(default={"cpu": 1}),
    qos={"minimum": "Guaranteed", "action": "Deny"},
)


@pytest.fixture
def cluster():
    with Cluster() as cluster:
        yield cluster


def run(*flags):
    command = [COMMAND, "run", "--metrics-address=127.0.0.1:0", *flags]
    result = subprocess.run(
        command, env=isolated_environment(), capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), (
        result.stderr
    )
    return result.stderr


def admitted(cluster):
    return cluster.api.dry_run(objects.pod("default", "p")).status == 201


def test_before_the_install_run_says_what_is_missing_and_plan_works(cluster):
    assert "no credentials" in run()
    assert "is not installed" in run(f"--kubeconfig={cluster.kubeconfig}")
    ran = cli("plan", "-f", "-", "-o", "json", "--kubeconfig", cluster.kubeconfig, stdin=[DENY_ALL])
    assert [(found["name"], found["action"]) for found in ran.json["namespaces"]] == [
        ("default", "create")
    ]


def test_half_an_install_or_a_removal_blocks_no_pod(cluster):
    api = cluster.api
    cluster.kubectl("apply", "-f", "manifests/admission/")
    cluster.wait_for_admission_policies()
    assert all(admitted(cluster) for _ in range(200))
    cluster.install()
    cluster.wait_for_enforcement()
    assert admitted(cluster)
    api.create(DENY_ALL)
    eventually(lambda: not admitted(cluster))
    cluster.kubectl("delete", "-f", "crds/")
    eventually(lambda: admitted(cluster))


def test_the_shipped_pod_is_restricted_and_guaranteed_and_all_can_be_removed(cluster):
    api = cluster.api
    assert cluster.kubectl("apply", "-k", "manifests/").stderr == ""
    (pod,) = eventually(lambda: api.list("pods", names.OPERATOR_NAMESPACE))
    assert pod["status"]["qosClass"] == "Guaranteed"
    assert b"restricted" in api.dry_run(objects.pod(names.OPERATOR_NAMESPACE, "root")).data
    services = [found["spec"] for found in api.list("services", names.OPERATOR_NAMESPACE)]
    assert all(found["selector"].items() <= pod["metadata"]["labels"].items() for found in services)
    ports = {port["name"] for port in pod["spec"]["containers"][0]["ports"]}
    assert {found["ports"][0]["targetPort"] for found in services} == ports

    api.create(DENY_ALL)
    # The server answers 429 for a new kind until its cache has filled.
    eventually(lambda: api.raw("GET", path("appliedresourcepolicies")).status == 200)
    # The guard acts some seconds after it is applied, and until then the operator rightly warns.
    as_operator = Api(cluster.server, cluster.ca, cluster.service_account_token())
    foreign = objects.limit_range("default", "foreign", [])
    eventually(lambda: names.GUARD_ADMISSION_POLICY.encode() in as_operator.dry_run(foreign).data)
    # NO_PROXY covers the lab, so the proxy, where nothing listens, must not be used.
    operator = Operator(cluster, HTTPS_PROXY=f"http://127.0.0.1:{free_port()}").wait_until_ready()
    eventually(lambda: api.list("limitranges"))
    cluster.kubectl("delete", "respol", "--all")
    eventually(lambda: not api.list("limitranges"))
    assert operator.process.terminate() == 0
    assert [entry for entry in operator.logs() if entry["level"] != "INFO"] == [] != operator.logs()

    monitoring = list(
        yaml.safe_load_all(cluster.kubectl("kustomize", "manifests/monitoring").stdout)
    )
    assert {found["kind"] for found in monitoring} == {
        "ConfigMap",
        "ServiceMonitor",
        "PrometheusRule",
    }
    cluster.kubectl("apply", "-k", "manifests/monitoring/grafana")
    cluster.kubectl("delete", "-k", "manifests/", "--timeout=90s")
    assert api.get("namespaces", None, names.OPERATOR_NAMESPACE) is None
    assert api.list("validatingadmissionpolicies") == [] and admitted(cluster)
