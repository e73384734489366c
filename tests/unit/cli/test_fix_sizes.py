"""`fix --sizes`: an earlier recommendation, written into manifests."""

import json

import pytest
import yaml

from tests.commands import cli
from tests.lab import binaries, objects
from tests.lab.objects import container_limits, limit_range, workload


def sides(request=None, limit=None):
    return {side: {"memory": v} for side, v in (("requests", request), ("limits", limit)) if v}


def fix(folder, own, before, after, *others, written=None, name="web", flags=()):
    was = {"resources": {"app": before}} | ({"written": {"app": written}} if written else {})
    entry = {"kind": "Deployment", "namespace": "ns", "name": name, "usage": {}, "before": was}
    (sizes := folder / "s.json").write_text(
        json.dumps({"workloads": [entry | {"resources": {"app": after}}]})
    )
    (file := folder / "web.yaml").write_text(
        yaml.safe_dump_all([workload("Deployment", "ns", "web", own), *others])
    )
    ran = cli("fix", "-f", file, "--sizes", sizes, "--write", *flags)
    spec = next(yaml.safe_load_all(file.read_text()))["spec"]["template"]["spec"]
    return ran, spec["containers"][0]["resources"]


@pytest.mark.parametrize(
    ("own", "before", "after", "result"),
    [
        (sides(), sides(), sides("288Mi"), sides("288Mi")),
        (sides(), sides("1Gi", "2Gi"), sides("288Mi", "2Gi"), sides("288Mi")),
        (sides(), sides("64Mi", "128Mi"), sides("288Mi", "288Mi"), sides(None, "288Mi")),
        (sides(None, "1Gi"), sides("1Gi", "1Gi"), sides("288Mi", "1Gi"), sides("288Mi", "1Gi")),
        (sides("1024Mi", "1Gi"), sides("1Gi", "1Gi"), sides("2Gi", "2Gi"), sides("2Gi", "2Gi")),
        (sides(None, "1Gi"), sides("1Gi", "1Gi"), sides("1Gi"), sides("1Gi")),
        (sides("288Mi"), sides("1Gi"), sides("288Mi"), sides("288Mi")),
    ],
)
def test_only_what_differs_is_written(tmp_path, own, before, after, result):
    ran, found = fix(tmp_path, own, before, after)
    assert (ran.code, found) == (0, result)


def test_lowering_memory_is_said(tmp_path):
    ran, _ = fix(tmp_path, sides("1Gi", "1Gi"), sides("1Gi", "1Gi"), sides("288Mi", "288Mi"))
    assert 'lowers the memory limit of container "app" to 288Mi; it can be OOM-killed' in ran.err


@pytest.mark.parametrize("own", [sides("3Gi"), sides(), sides("1Gi", "1Gi")])
def test_a_value_that_has_changed_since_is_left(tmp_path, own):
    ran, found = fix(tmp_path, own, sides("1Gi"), sides("288Mi"), written=sides("1Gi"))
    assert (ran.code, found) == (1, own) and "when it was measured" in ran.err


@pytest.mark.parametrize(
    ("other", "request_"),
    [
        (limit_range("ns", "l", container_limits(min={"memory": "512Mi"})), "512Mi"),
        (
            objects.autoscaler(
                "ns",
                "web",
                3,
                metrics=[
                    {
                        "type": "Resource",
                        "resource": {
                            "name": "memory",
                            "target": {"type": "Utilization", "averageUtilization": 50},
                        },
                    }
                ],
            ),
            "1Gi",
        ),
    ],
)
def test_the_rules_and_autoscalers_in_the_input_have_the_last_word(tmp_path, other, request_):
    _, found = fix(tmp_path, sides("1Gi"), sides("1Gi"), sides("288Mi"), other)
    assert found == sides(request_)
    again, same = fix(tmp_path, found, sides("1Gi"), sides("288Mi"), other)
    assert same == found and "when it was measured" not in again.err


def test_a_class_that_was_kept_is_not_lowered_to_meet_a_rule(tmp_path):
    old, new = ({"limits": {"cpu": cpu, "memory": "1Gi"}} for cpu in ("2", "1"))
    stored = ({"requests": found["limits"], **found} for found in (old, new))
    policy = objects.policy("p", {}, rules=[objects.rule(cpu={"limit": "Forbidden"})])
    ran, found = fix(tmp_path, old, *stored, policy)
    assert found == new and "can be throttled" in ran.err


def test_a_base_gets_no_sizes_that_another_overlay_would_inherit(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(binaries.tool("kustomize").parent))
    (base := tmp_path / "base").mkdir()
    (base / "kustomization.yaml").write_text("resources: [web.yaml]")
    (tmp_path / "live").mkdir()
    (tmp_path / "live/kustomization.yaml").write_text("{resources: [../base], namespace: live}")
    flags = ("-k", tmp_path / "live")
    ran, found = fix(base, sides("1Gi"), sides("1Gi"), sides("288Mi"), flags=flags)
    assert (ran.code, found) == (1, sides("1Gi")) and "not measured there" in ran.err


def test_sizes_that_match_nothing_are_named(tmp_path):
    ran, _ = fix(tmp_path, sides(), sides(), sides("1Gi"), name="other")
    assert ran.code == 1 and "no manifest matches the sizes of ns/Deployment/other" in ran.err


def test_the_output_of_another_command_is_refused(tmp_path):
    manifests = [workload("Deployment", "ns", "web")]
    (sizes := tmp_path / "s.json").write_text(cli("check", "-", "-o", "json", stdin=manifests).out)
    ran = cli("fix", "-", "--sizes", sizes, stdin=manifests)
    assert ran.code == 2 and "not the output of `resource-policy recommend -o json`" in ran.err


@pytest.mark.parametrize("command", ["check", "fix"])
def test_advice_without_a_number_points_to_recommend(command):
    policy = objects.policy("p", {}, rules=[objects.rule(cpu={"request": "Required"})])
    ran = cli(command, "-", stdin=[policy, workload("Deployment", "ns", "web")])
    assert "`resource-policy recommend`" in ran.out + ran.err
