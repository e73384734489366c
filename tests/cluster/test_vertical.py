"""A VerticalPodAutoscaler's CRD, its status and what its webhook does, with no autoscaler."""

import pytest

from tests.cluster.test_teams import applied, team_of
from tests.commands import rules
from tests.lab import objects
from tests.lab.history import MINUTE, Store, used
from tests.lab.injector import webhook
from tests.lab.objects import workload
from tests.lab.processes import eventually

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
GROUP, PLURAL = "autoscaling.k8s.io", "verticalpodautoscalers"


@pytest.fixture
def crd(lab):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "VerticalPodAutoscaler", "plural": PLURAL}
    metadata = {
        "name": f"{PLURAL}.{GROUP}",
        "annotations": {"api-approved.kubernetes.io": "unapproved"},
    }
    spec = {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]}
    lab.api.call("POST", CRDS, {"metadata": metadata, "spec": spec})
    eventually(lambda: lab.api.raw("GET", f"/apis/{GROUP}/v1/{PLURAL}").status == 200)
    yield
    lab.api.call("DELETE", f"{CRDS}/{PLURAL}.{GROUP}")
    eventually(lambda: lab.api.raw("GET", f"/apis/{GROUP}/v1").status == 404)


@pytest.mark.usefixtures("crd")
def test_quotas_judge_the_autoscalers_size_and_recommend_leaves_it(lab):
    name, api = lab.namespace(), lab.api
    lab.policy()
    lab.start()
    note = {"vpaUpdates": "Pod resources updated by web: container 0: memory request"}
    patch = [
        {
            "op": "add",
            "path": "/spec/containers/0/resources",
            "value": {"requests": {"cpu": 1, "memory": "3Gi"}},
        },
        {"op": "add", "path": "/metadata/annotations", "value": note},
    ]
    with webhook(lab, name, {"patch": patch}):
        api.create(workload("Deployment", name, "web", {"requests": {"cpu": 1, "memory": "512Mi"}}))
        (pod,) = lab.wait_for_pods(name, 1)
    lab.quota(name, {"requests.memory": "4Gi"})
    # With no autoscaler to be found, the next pod is like its template.
    assert not lab.report(name)["quotaAtRisk"]
    autoscaler = objects.vertical(name, "web", {"memory": "3Gi"}, controlledResources=["memory"])
    planned = lab.plan(autoscaler).json
    assert planned["requests"]["memory"] == {"before": "512Mi", "after": "3Gi", "change": "2560Mi"}
    url = f"/apis/{GROUP}/v1/namespaces/{name}/{PLURAL}"
    api.call("POST", url, autoscaler)

    # The operator, and a tenant who may not list that kind, go by the running pod.
    eventually(lambda: applied(lab, name).get("status", {}).get("atRiskWorkloads") == 1)
    for kubeconfig, unread in ((None, []), (team_of(lab, name, "view")[1], ["not-checked"])):
        report = lab.cli("report", "-n", name, "-o", "json", kubeconfig=kubeconfig).json
        assert rules(report["quotaAtRisk"][0]["findings"]) == ["rollout-blocked-by-quota"]
        assert rules(report["warnings"]) == [*unread, "sized-elsewhere"]
        assert 'VerticalPodAutoscaler "web"' in report["warnings"][-1]["message"]

    with Store(
        lab.cluster, used(name, pod["metadata"]["name"], 0.1, 100), step=4 * MINUTE
    ) as store:
        ran = lab.cli("recommend", "-n", name, "--prometheus", store.url, "-o", "json")
    (found,) = ran.json["workloads"]
    requests = found["resources"]["app"]["requests"]
    assert requests["memory"] == "3Gi" and requests["cpu"] != "1"
    kept = next(f for f in found["findings"] if f["rule"] == "size-kept")
    assert 'VerticalPodAutoscaler "web" sets its memory' in kept["message"]
