"""`check --chart` and `fix --chart`, with the real helm."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.commands import cli
from tests.lab import binaries, objects
from tests.lab.binaries import ROOT

FIXED = ROOT / "manifests/examples/rules/fixed-memory.yaml"
FLAGS = ("-f", FIXED, "--chart", "shop", "--release", "r", "--values", "prod.yaml")
PROD = """\
# Production.
server:
    image: "server:2"  # pinned
    resources:
        limits:
            memory: 1Gi
"""


@pytest.fixture(autouse=True)
def _in_a_repository(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(binaries.tool("helm").parent))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/cases/shop-chart", "shop")
    Path("prod.yaml").write_text(PROD)


def helm(*arguments):
    return subprocess.run(["helm", *arguments], capture_output=True, check=True, text=True).stdout


def places(*flags):
    return {
        (f["container"], f["resource"], f.get("valuesKey"), f["file"], f["line"])
        for workload in cli("check", *flags, "-o", "json").json["workloads"]
        for f in workload["findings"]
    }


def test_a_finding_names_the_key_and_where_it_is_set_or_belongs():
    Path("prod.yaml").write_text(f"{PROD}legacy: true\n")
    assert places(*FLAGS) == {
        ("server", "cpu", "server.resources", "shop/values.yaml", 5),
        ("server", "memory", "server.resources", "shop/values.yaml", 4),
        ("exporter", "memory", "exporter.memoryRequest", "shop/values.yaml", 10),
        ("worker", "memory", "workerResources", "prod.yaml", 2),
        ("store", "cpu", "cache.primary.resources", "shop/charts/store/values.yaml", 7),
        ("store", "memory", "cache.primary.resources", "prod.yaml", 2),
        ("legacy", "memory", None, "shop/templates/legacy.yaml", 5),
    }
    text = cli("check", *FLAGS).out
    assert "  shop/values.yaml:5 (server.resources): container" in text
    assert "shop/charts/store/templates/primary.yaml:1: default/Job/" in text


@pytest.mark.parametrize("packaged", [False, True])
def test_fix_edits_only_the_last_values_file_and_keeps_its_style(packaged):
    flags = FLAGS
    if packaged:
        helm("package", "shop/charts/store", "-d", "shop/charts")
        shutil.rmtree("shop/charts/store")
        helm("package", "shop")
        flags = [{"shop": "shop-1.0.0.tgz"}.get(flag, flag) for flag in FLAGS]
    ran = cli("fix", *flags, "--write")
    assert ran.code == 0 and "Changed 4 workloads in 1 file" in ran.err
    text = Path("prod.yaml").read_text()
    assert text.startswith(f"{PROD}            cpu: null\n        requests:\n")
    assert yaml.safe_load(text)["workerResources"] == {
        "requests": {"cpu": "50m", "memory": "96Mi", "ephemeral-storage": "1Gi"},
        "limits": {"memory": "96Mi"},
    }
    assert cli("check", *flags).code == 0 and cli("fix", *flags, "--write").out == ""


def test_without_a_values_file_one_is_printed():
    Path("prod.yaml").write_text(cli("fix", *FLAGS[:-2]).out)
    assert cli("check", *FLAGS).code == 0


def test_the_charts_own_values_are_edited_without_nulls():
    assert cli("fix", *FLAGS[:-1], "shop/values.yaml", "--write").code == 0
    assert "limits: {memory: 256Mi}" in Path("shop/values.yaml").read_text()
    assert cli("check", *FLAGS[:-2]).code == 0


def test_a_fixed_value_and_a_key_that_feeds_unlike_containers_name_the_template():
    Path("prod.yaml").write_text("legacy: true\n")
    rule = objects.rule(memory={"limit": "Required"}, podSelector={"matchLabels": {"app": "mail"}})
    other = rule | {"name": "l", "podSelector": {"matchLabels": {"app": "legacy"}}}
    ran = cli(
        "fix", "-", *FLAGS[2:], "--write", stdin=[objects.policy("p", {}, rules=[rule, other])]
    )
    assert (ran.code, Path("prod.yaml").read_text()) == (1, "legacy: true\n")
    assert "the template shop/templates/legacy.yaml takes its resources.limits.memory" in ran.err
    assert "workerResources also feeds" in ran.err and "r-thumbs (shop/templates/workers" in ran.err


def test_a_list_is_edited_only_in_the_file_that_has_it():
    sidecar = {
        "name": "tail",
        "image": "tail",
        "resources": {"requests": {"cpu": 1, "memory": "8Mi"}},
    }
    Path("prod.yaml").write_text(yaml.safe_dump({"sidecars": [sidecar]}))
    Path("last.yaml").touch()
    assert "sidecars[0].resources is in a list" in cli("fix", *FLAGS, "--values", "last.yaml").err
    assert cli("fix", *FLAGS, "--write").code == cli("check", *FLAGS).code == 0


def test_sizes_go_into_the_values():
    old = {
        "requests": {"cpu": "100m", "memory": "128Mi"},
        "limits": {"cpu": "500m", "memory": "1Gi"},
    }
    new = old | {"limits": {"cpu": "2", "memory": "1Gi"}}
    entry = {"kind": "Deployment", "namespace": "shop", "name": "r-server", "usage": {}}
    entry |= {"before": {"resources": {"server": old}}, "resources": {"server": new}}
    Path("sizes.json").write_text(json.dumps({"workloads": [entry]}))
    assert cli("fix", *FLAGS[2:], "-n", "shop", "--sizes", "sizes.json", "--write").code == 0
    assert Path("prod.yaml").read_text() == f'{PROD}            cpu: "2"\n'


def test_a_chart_and_its_values_inside_a_checked_folder_are_read_once():
    ran = cli("check", "-f", ".", *FLAGS, "-o", "json")
    assert (ran.code, ran.json["summary"]["workloads"], ran.json["errors"]) == (1, 4, [])


def test_what_stops_a_render_is_said_plainly(monkeypatch):
    Path("prod.yaml").write_text("server: [")
    assert "helm can't render it" in (err := cli("check", *FLAGS).err) and "prod.yaml" in err
    assert "no chart; give its folder" in cli("check", "--chart", "bitnami/redis").err
    assert "give --chart too" in cli("check", FIXED, "--values", "prod.yaml").err
    monkeypatch.setenv("PATH", "")
    ran = cli("check", *FLAGS)
    assert ran.code == 2 and "needs helm 3 or 4" in ran.err


def random_resources(rng):
    amounts = {"cpu": ["50m", "1", None], "memory": ["64Mi", "2Gi", None]}
    found = {
        side: {name: v for name in amounts if (v := rng.choice(amounts[name]))}
        for side in rng.sample(["requests", "limits"], rng.randint(0, 2))
    }
    return {side: values for side, values in found.items() if values}


def rendered():
    """Without resources, and without what is random."""
    found = list(filter(None, yaml.safe_load_all(helm("template", "r", "shop", "-f", "prod.yaml"))))
    for template in (m["spec"]["template"] for m in found if "spec" in m):
        template.get("metadata", {}).pop("annotations", None)
        for container in template["spec"]["containers"]:
            container.pop("resources", None)
    return [manifest.get("spec") for manifest in found]


@pytest.mark.parametrize("seed", range(6))
def test_after_a_write_just_what_was_left_is_found_and_nothing_else_differs(seed):
    rng = random.Random(seed)
    values = {
        "server": {"resources": random_resources(rng)},
        "workerResources": random_resources(rng),
    }
    values |= {"cache": {"primary": {"resources": random_resources(rng)}}, "legacy": seed % 2 == 1}
    text = rng.choice(
        [json.dumps(values), yaml.dump(values), yaml.dump(values, default_flow_style=None)]
    )
    Path("prod.yaml").write_bytes(text.replace("\n", rng.choice(["\n", "\r\n"])).encode())
    before, ran = rendered(), cli("fix", *FLAGS, "--write")
    failing = [w for w in cli("check", *FLAGS, "-o", "json").json["workloads"] if w["findings"]]
    assert f"; {len(failing)} left for you" in ran.err and rendered() == before
    assert "Changed 0" not in ran.err and "after that edit" not in ran.err


def test_a_null_that_would_reach_the_manifest_is_not_written():
    Path("common.yaml").write_text("workerResources: {limits: {cpu: 1, memory: 1Gi}}")
    ran = cli("fix", *FLAGS[:-2], "--values", "common.yaml,prod.yaml", "--write")
    assert ran.code == 1 and "has to go from the file that sets it" in ran.err
    assert "workerResources" not in Path("prod.yaml").read_text()


def test_lists_with_a_likely_name_piped_values_and_an_upgrade_hide_nothing():
    legacy = Path("shop/templates/legacy.yaml")
    legacy.write_text(
        legacy.read_text().replace(".Values.legacy", "or .Values.legacy .Release.IsUpgrade")
    )
    piped = cli("check", *FLAGS[:-1], "-", stdin="{legacy: true, extraResources: []}").out
    assert "r-legacy" in piped and "(server.resources)" in piped
    assert "an upgrade was not checked" in cli("check", *FLAGS).out
    assert "r-legacy" in cli("check", *FLAGS, "--helm-option", "--is-upgrade").out
    assert "--values is for one --chart" in cli("check", *FLAGS, "--chart", "other").err


def test_a_chart_that_has_only_dependencies_is_named_as_not_rendered():
    shutil.rmtree("shop/templates")
    ran = cli("check", "-f", FIXED, "-f", "shop", "--exclude", "*/templates/*")
    assert ran.code == 2 and "a Helm chart; --exclude it, or give --chart shop" in ran.out + ran.err
    assert cli("check", "-f", FIXED, "-f", ".", "--exclude", "shop").code == 0


@pytest.mark.parametrize(
    "before", ["", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n---\n"]
)
def test_a_helm_release_is_no_values_file(before):
    head = {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}
    release = head | {"metadata": {"name": "r"}, "spec": {"values": yaml.safe_load(PROD)}}
    Path("prod.yaml").write_text(text := before + yaml.safe_dump(release))
    for command in (("check",), ("fix", "--write")):
        ran = cli(*command, *FLAGS)
        assert ran.code == 2 and "not a chart's values" in ran.out + ran.err
    assert Path("prod.yaml").read_text() == text
