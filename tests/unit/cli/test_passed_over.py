"""`check` counts and names what it didn't judge."""

import pytest

from tests.commands import check, cli, rules
from tests.lab import objects
from tests.lab.objects import pod, workload
from tests.unit.cli.test_blind_spots import case

POLICY = objects.policy("p", {}, qos={"minimum": "Burstable"})
WEB = workload("Deployment", "ns", "web", objects.GUARANTEED)


def other(api_version, kind, name="x"):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": {}}


def test_kinds_that_stand_for_workloads_are_named_and_so_is_that_nothing_was_checked():
    ran = case("kinds-for-workloads")
    assert rules(ran.json["warnings"]) == ["kind-not-checked"] * 2 + ["nothing-checked"]
    assert ran.json["summary"]["passedOver"] == {"HelmRelease": 1, "Prometheus": 1}
    assert (ran.code, case("kinds-for-workloads", "--fail-on", "warning").code) == (0, 1)


def test_many_of_one_kind_share_a_warning():
    flux = [other("kustomize.toolkit.fluxcd.io/v1", "Kustomization", f"k{n}") for n in range(7)]
    found = check(POLICY, WEB, *flux).json
    (note,) = found["warnings"]
    assert "7 objects of kind Kustomization" in note["message"] and "k0, k1" in note["message"]
    assert found["summary"]["notChecked"] == 7


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [("v1", "Service"), ("cluster.x-k8s.io/v1beta1", "Cluster"), ("example.com/v1", "Application")],
)
def test_other_kinds_are_only_counted_in_the_last_line(api_version, kind):
    ran = cli("check", "-f", "-", stdin=[POLICY, WEB, other(api_version, kind)])
    assert ran.out.splitlines()[1:] == [f"Passed over: 1 {kind}"]


def test_a_policy_alone_is_what_is_checked():
    assert check(POLICY).json["warnings"] == []
    assert rules(check(objects.autoscaler("ns", "web", 3)).json["warnings"]) == ["nothing-checked"]


@pytest.mark.parametrize("text", ["", "\n---\n", "# nothing was rendered\n", "replicas: 3\n"])
def test_a_named_file_without_objects_is_named(tmp_path, text):
    (tmp_path / "out.yaml").write_text(text)
    (note,) = check(POLICY, WEB, flags=["-f", tmp_path / "out.yaml"]).json["warnings"]
    assert (note["rule"], note["file"]) == ("not-checked", str(tmp_path / "out.yaml"))
    assert check(POLICY, WEB, flags=["-f", tmp_path]).json["warnings"] == []


@pytest.mark.parametrize(
    ("namespace", "marks", "warned"),
    [
        ({"labels": {"istio-injection": "enabled"}}, {}, True),
        ({"labels": {"istio.io/rev": "stable"}}, {}, True),
        ({"labels": {"istio.io/rev": "stable", "istio-injection": "disabled"}}, {}, False),
        ({"annotations": {"linkerd.io/inject": "enabled"}}, {}, True),
        ({}, {"annotations": {"vault.hashicorp.com/agent-inject": "true"}}, True),
        ({}, {"labels": {"sidecar.istio.io/inject": "true"}}, True),
        (
            {"labels": {"istio.io/rev": "a"}},
            {"labels": {"sidecar.istio.io/inject": "false"}},
            False,
        ),
        ({}, {}, False),
    ],
)
def test_a_meshs_mark_says_that_containers_are_missing(namespace, marks, warned):
    home, meshed = objects.namespace("ns"), pod("ns", "p", objects.GUARANTEED)
    home["metadata"] |= namespace
    meshed["metadata"] |= marks
    assert rules(check(POLICY, home, meshed).json["warnings"]) == ["injection-not-seen"] * warned
