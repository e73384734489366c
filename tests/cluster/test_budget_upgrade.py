"""Upgrading a cluster whose budget is stored as shares, first by the image alone or all at once."""

import copy
import json

import pytest

from resource_policy.api import names
from tests import released
from tests.lab import objects
from tests.lab.budgets import CPU, Watch, cpus, hards, refusal, scale, used
from tests.lab.cluster import Cluster
from tests.lab.processes import eventually

STORED = json.loads((released.FOLDER / "budget-17f1cb6.json").read_text())
TEAM = ["ml-a", "ml-b", "ml-c"]


@pytest.fixture
def cluster():
    with Cluster(scheduler=False) as cluster:
        cluster.kubectl("apply", "-f", released.FOLDER / "install-17f1cb6.yaml")
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        yield cluster


def restore(api):
    for name in TEAM:
        api.create(objects.namespace(name, {"team": "ml"}))
    policy = api.create(STORED["policy"])
    for found in copy.deepcopy([*STORED["quotas"], *STORED["applied"]]):
        found["metadata"]["ownerReferences"][0]["uid"] = policy["metadata"]["uid"]
        if found["metadata"]["namespace"] == "ml-c" and found["kind"] == "ResourceQuota":
            found["metadata"]["annotations"][names.CLAIM_ANNOTATION] = '{"requests.cpu":"2"}'
        api.create(found)
    assert eventually(lambda: hards(api, TEAM)) == [10, 1, 1]
    scale(api, "ml-a", 7)
    eventually(lambda: used(api, "ml-a") == 7)


@pytest.mark.parametrize("image_first", [False, True])
def test_the_quotas_stay_the_same_objects_and_are_never_open(lab, image_first):
    api, versions = lab.api, []
    restore(api)

    def see(quota, exists):
        metadata = quota["metadata"]
        gated = names.BUDGET_LABEL in metadata["labels"]
        versions.append((metadata["uid"], exists, gated, int(quota["spec"]["hard"][CPU])))

    with Watch(api, "resourcequotas", see):
        if image_first:
            operator = lab.start("--webhook-address=127.0.0.1:0")
            eventually(lambda: hards(api, TEAM) == [12, 5, 5])
            (warning,) = eventually(lambda: lab.status("teams").get("warnings"))
            assert warning["rule"] == "budget-gate-unreachable"
            assert "apply this release's manifests" in warning["message"]
            assert refusal(api, objects.pod("ml-b", "large", cpus(6)))
            operator.process.kill()
        lab.cluster.install()
        lab.start(gate=True)
        eventually(lambda: hards(api, TEAM) == [12, 12, 12])
        assert refusal(api, objects.pod("ml-b", "large", cpus(6)))
        api.create(objects.pod("ml-b", "fits", cpus(5)))
    assert len({uid for uid, *_ in versions}) == 3 and all(exists for _, exists, *_ in versions)
    assert {hard for *_, gated, hard in versions if not gated} == {10, 1}
    assert (5 in {hard for *_, hard in versions}) == image_first
    notes = {
        key for quota in api.list("resourcequotas") for key in quota["metadata"]["annotations"]
    }
    assert notes == {names.TERMS_ANNOTATION}
    policy = api.get("resourcepolicies", None, "teams")
    assert (policy["spec"], policy["metadata"]["generation"]) == (STORED["policy"]["spec"], 1)
    eventually(lambda: not lab.wait_until_ready("teams").get("warnings"))


def test_the_budget_of_a_policy_that_has_become_invalid_still_holds(lab):
    api = lab.api
    restore(api)
    lab.cluster.install()
    operator = lab.start(gate=True)
    eventually(lambda: hards(api, TEAM) == [12, 12, 12])
    operator.process.kill()
    api.delete("validatingadmissionpolicybindings", None, "resource-policy-validation")
    spoilt = {"spec": {"quota": {"hard": {CPU: "a lot"}}}}
    eventually(lambda: api.patch("resourcepolicies", None, "teams", spoilt))
    lab.start(gate=True).wait_for_gate()
    eventually(lambda: "Stalled" in lab.conditions("teams"))
    assert refusal(api, objects.pod("ml-b", "large", cpus(6)))
    api.create(objects.pod("ml-b", "fits", cpus(5)))
    assert hards(api, TEAM) == [12, 12, 12]
