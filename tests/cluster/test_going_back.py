"""A rollback of the manifests, and a restore of etcd."""

import shutil

import pytest
import yaml

from tests.cluster.admission import answer
from tests.cluster.convergence import wait_until_converged
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.cluster import Cluster
from tests.lab.objects import container_limits, pod, rule
from tests.lab.processes import eventually

VALIDATION = "resource-policy-validation"


@pytest.fixture(scope="module")
def cluster():
    with Cluster(scheduler=False) as cluster:
        cluster.install()
        yield cluster


@pytest.mark.parametrize(("more", "status"), [({"only": {"a": [1]}}, 201), ({}, 403)])
def test_a_later_releases_fields_survive_and_nothing_is_carried_out_without_them(lab, more, status):
    api, home, operator = lab.api, lab.namespace(), lab.start()
    strict = rule("r", "Deny", cpu={"request": "Required"})
    lab.policy(quota={"hard": {"pods": 40}}, rules=[strict])
    lab.wait_until_ready()
    eventually(lambda: answer(lab, pod(home, "p"))[0] == 403)
    operator.process.kill()

    later = yaml.safe_load((ROOT / "crds/resourcepolicies.yaml").read_text())
    schema = later["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    schema["properties"]["quota"]["properties"]["times"] = {"type": "integer"}
    lab.cluster.kubectl("apply", "-f", "-", stdin=yaml.safe_dump(later))
    api.delete("validatingadmissionpolicybindings", None, VALIDATION)
    spec = {"quota": {"hard": {"pods": 2}, "times": 20}, "rules": [strict | more]}
    stored = objects.policy("main", lab.labels, **spec)
    eventually(lambda: api.dry_run(stored | {"metadata": {"name": "probe"}}).status == 201)
    stored = api.apply(stored)["spec"]

    lab.cluster.install()
    lab.start().wait_until_idle()
    stalled = eventually(lambda: lab.conditions().get("Stalled"))
    assert "spec.quota.times: unknown field" in stalled["message"]
    api.patch("resourcepolicies", None, "main", {"metadata": {"labels": {"written": "again"}}})
    assert api.get("resourcepolicies", None, "main")["spec"] == stored
    assert (stored["quota"]["times"], stored["rules"]) == (20, spec["rules"])
    assert api.get("resourcequotas", home, "resource-policy")["spec"]["hard"] == {"pods": "40"}
    lab.cluster.wait_for_enforcement()
    eventually(lambda: answer(lab, pod(home, "p"))[0] == status)


def test_after_a_restore_of_etcd_the_operator_lists_again(lab):
    cluster, operator, data = lab.cluster, lab.start(), lab.cluster.folder / "etcd"
    kept = lab.namespace()
    lab.policy(limits=container_limits(default={"cpu": 1}))
    lab.wait_until_ready()

    def while_stopped(*steps):
        cluster.processes["kube-apiserver"].kill()
        cluster.processes["etcd"].terminate()
        for step, *arguments in steps:
            step(*arguments)
        cluster.start_etcd()
        cluster.start_api_server()

    while_stopped((shutil.copytree, data, backup := data.with_name("backup")))
    for number in range(400):
        lab.api.patch("namespaces", None, kept, {"metadata": {"labels": {"n": str(number)}}})
    lost = lab.namespace()
    eventually(lambda: lab.default_cpu(lost) == "1")
    while_stopped((shutil.rmtree, data), (backup.rename, data))
    assert lab.api.get("namespaces", None, lost) is None
    new = lab.namespace()
    eventually(lambda: lab.default_cpu(new) == "1", timeout=60)
    eventually(lambda: lab.status()["matchedNamespaces"] == 2)
    wait_until_converged(lab.api, operator)
