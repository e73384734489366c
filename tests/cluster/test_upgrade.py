"""Upgrading a cluster that holds release 0.1.0's install, and what its operator stored."""

import json

import pytest

from tests import released
from tests.cluster.admission import answer
from tests.cluster.convergence import wait_until_converged
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.processes import eventually

STORED = json.loads((released.FOLDER / "stored-0.1.0.json").read_text())


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.kubectl("apply", "-f", released.FOLDER / "install-0.1.0.yaml")
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        yield cluster


def restore(api):
    api.create(STORED["namespace"])
    policy = api.create(STORED["policy"])
    api.patch("resourcepolicies", None, "old/status", {"status": STORED["policy"]["status"]})
    for pod in STORED["pods"]:
        api.create(pod)
    STORED["limitRange"]["metadata"]["ownerReferences"][0]["uid"] = policy["metadata"]["uid"]
    return api.create(STORED["limitRange"])


def test_a_policy_its_limit_range_and_its_flags_are_opened_whole(lab):
    api, limit_range = lab.api, restore(lab.api)
    lab.cluster.install()
    operator = lab.start()
    wait_until_converged(api, operator)
    operator.wait_until_idle()

    assert lab.limit_range("shop") == limit_range
    assert not [write for write in lab.cluster.writes() if "limitranges" in write]
    policy = api.get("resourcepolicies", None, "old")
    assert (policy["spec"], policy["metadata"]["generation"]) == (STORED["policy"]["spec"], 1)
    before = STORED["policy"]["status"]
    for key in ("conditions", "violatingPods", "exemptPods"):
        assert policy["status"][key] == before[key]
    # The advice takes the policy's defaults into account, which the stored one did not.
    (worst,), (was,) = policy["status"]["worstWorkloads"], before["worstWorkloads"]
    assert worst | {"message": was["message"]} == was
    assert worst["message"].endswith(
        "set the cpu request to 500m; a new pod gets its memory from today's defaults"
    )
    for pod in STORED["pods"]:
        metadata = api.get("pods", "shop", pod["metadata"]["name"])["metadata"]
        assert metadata.get("labels") == pod["metadata"].get("labels")
        for key, text in pod["metadata"].get("annotations", {}).items():
            assert metadata["annotations"][key] == (
                worst["message"] if text == was["message"] else text
            )

    lab.cluster.wait_for_enforcement()
    assert answer(lab, objects.pod("shop", "p", objects.BURSTABLE))[0] == 201
    assert "requires Guaranteed" in answer(lab, objects.pod("shop", "p", objects.BURSTABLE))[1]
    assert answer(lab, objects.pod("shop", "p", objects.BURSTABLE, {"legacy": "yes"})) == (201, "")

    api.delete("resourcepolicies")
    eventually(lambda: lab.reason("shop", "below") is None)
