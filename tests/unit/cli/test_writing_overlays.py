"""`fix -k --write`, and where `check -k` points."""

from pathlib import Path

import pytest
import yaml

from resource_policy.files.sources.kustomize import building as kustomize
from tests.commands import cli
from tests.lab import binaries
from tests.lab.binaries import ROOT
from tests.lab.objects import workload

FLAGS = ("-f", ROOT / "manifests/examples/rules/fixed-memory.yaml", "-k", "prod")
BURST = {"requests": {"cpu": "1", "memory": "64Mi"}, "limits": {"cpu": "2", "memory": "64Mi"}}
BASE = yaml.safe_dump(workload("Deployment", None, "web", BURST))
MERGE = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: app
          resources:
            requests:
              memory: 32Mi  # measured
"""
OPERATIONS = """\
- op: replace
  path: /spec/template/spec/containers/0/resources/requests/memory
  value: 32Mi  # measured
- {op: add, path: /spec/template/spec/containers/0/resources/limits/cpu, value: 3}
"""
HEAD = "# Production.\nresources:\n  - ../base\nnamePrefix: p-\n"


def inline(text):
    return "|-\n" + "".join(f"      {line}\n" for line in text.splitlines())


@pytest.fixture(autouse=True)
def _in_a_repository(monkeypatch, tmp_path):
    tools = (str(binaries.tool(name).parent) for name in ("kustomize", "helm"))
    monkeypatch.setenv("PATH", ":".join(tools))
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "base/web.yaml": BASE,
        "prod/merge.yaml": MERGE,
        "prod/operations.yaml": OPERATIONS,
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def written(settings):
    (file := Path("prod/kustomization.yaml")).write_bytes(settings.encode())
    ran = cli("fix", *FLAGS, "--write")
    assert ran.code == 0 and "Changed 1 workload in 1 file" in ran.err, ran.err
    (built,) = yaml.safe_load_all(kustomize.build("prod/kustomization.yaml", Path("prod")).text)
    resources = built["spec"]["template"]["spec"]["containers"][0]["resources"]
    assert resources == BURST | {"limits": {"memory": "64Mi"}}
    assert Path("base/web.yaml").read_text() == BASE and cli("fix", *FLAGS, "--write").out == ""
    return file.read_bytes().decode()


LABEL = "- {op: add, path: /metadata/labels, value: {a: b}}"


@pytest.mark.parametrize(
    "settings",
    [
        HEAD,
        HEAD.rstrip(),
        HEAD.replace("\n", "\r\n"),
        f"{HEAD}patches:  # none yet\nnamespace: prod\n",
        f"{HEAD}patches: []\n",
        f"patches:\n- target: {{kind: Deployment}}\n  patch: {inline(LABEL)}\n# Then.\n{HEAD}",
        f"{HEAD}patches: [{{target: {{kind: Deployment}}, patch: '{LABEL}'}}]\n",
        '{"resources": ["../base"]}',
    ],
)
def test_a_patch_is_added_however_the_kustomization_is_written(settings):
    new = written(settings)
    comments = [line[line.index("#") :] for line in settings.splitlines() if "#" in line]
    assert all(comment in new for comment in comments)
    assert new.count("\r\n") in (0, new.count("\n"))


@pytest.mark.parametrize(
    ("entry", "file", "line"),
    [
        ("patches:\n  - path: merge.yaml\n", "merge.yaml", 11),
        ("patchesStrategicMerge: [merge.yaml]\n", "merge.yaml", 11),
        (f"patches:\n  - patch: {inline(MERGE)}", "kustomization.yaml", 17),
        ("patches:\n  - {path: operations.yaml, target: {name: w.*}}\n", "operations.yaml", 3),
        (
            f"patches:\n  - target: {{name: web}}\n    patch: {inline(OPERATIONS)}",
            "kustomization.yaml",
            10,
        ),
    ],
)
def test_the_patch_that_sets_the_value_is_named_and_updated(entry, file, line):
    Path("prod/kustomization.yaml").write_text(HEAD + entry)
    (found,) = cli("check", *FLAGS, "-o", "json").json["workloads"]
    at = {f["resource"]: (f["file"], f["line"]) for f in found["findings"]}
    assert (found["file"], found["line"], at["memory"]) == (
        "base/web.yaml",
        1,
        (f"prod/{file}", line),
    )
    assert (at["cpu"] == ("base/web.yaml", 18)) == ("target" not in entry)
    assert len(yaml.safe_load(written(HEAD + entry)).get("patches", [0])) == 1
    assert "64Mi  # measured" in Path("prod", file).read_text()


def test_a_patch_that_others_share_is_left_and_a_new_one_is_added():
    larger = {"requests": {"cpu": "1"}, "limits": {"memory": "32Mi"}}
    Path("prod/other.yaml").write_text(
        yaml.safe_dump(workload("Deployment", None, "other", larger))
    )
    shared = [{"path": "merge.yaml", "target": {"kind": "Deployment"}}]
    settings = {"resources": ["../base", "other.yaml"], "patches": shared}
    Path("prod/kustomization.yaml").write_text(yaml.safe_dump(settings))
    assert cli("fix", *FLAGS, "--write").code == cli("check", *FLAGS).code == 0
    assert Path("prod/merge.yaml").read_text() == MERGE


def test_build_options_reach_the_build_and_its_proof():
    charts = Path("prod/charts/web")
    (charts / "templates").mkdir(parents=True)
    (charts / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")
    (charts / "values.yaml").touch()
    (charts / "templates/web.yaml").write_text(BASE)
    Path("prod/kustomization.yaml").write_text("helmCharts: [{name: web}]\n")
    assert "--enable-helm" in cli("check", *FLAGS).err
    flags = (*FLAGS, "--build-option", "--enable-helm")
    assert cli("fix", *flags, "--write").code == cli("check", *flags).code == 0
    assert "not saved" in cli("check", *FLAGS, "--build-option=-o/tmp/x").err


def test_a_custom_kind_gets_no_null_which_kustomize_would_pass_on():
    def custom(text):
        return text.replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout")

    Path("base/web.yaml").write_text(custom(BASE))
    Path("prod/merge.yaml").write_text(custom(BASE).replace("cpu: '2'", "cpu: '3'"))
    Path("prod/kustomization.yaml").write_text(f"{HEAD}patches: [{{path: merge.yaml}}]")
    assert cli("fix", *FLAGS, "--write").code == cli("check", *FLAGS).code == 0


def test_an_edit_that_is_refused_in_part_is_not_written_in_part():
    first = "".join(OPERATIONS.splitlines(keepends=True)[:3])
    Path("prod/operations.yaml").write_text(first)
    entry = "patches: [{path: operations.yaml, target: {kind: Deployment}}]"
    Path("prod/kustomization.yaml").write_text(HEAD + entry)
    Path("eu").mkdir()
    Path("eu/kustomization.yaml").write_text(f"resources: [../prod]\n{entry}")
    removal = "- {op: remove, path: /spec/template/spec/containers/0/resources/limits/cpu}\n"
    Path("eu/operations.yaml").write_text(first.replace("32Mi", "64Mi") + removal)
    ran = cli("fix", *FLAGS, "-k", "eu", "--write")
    assert (ran.code, ran.out, Path("prod/operations.yaml").read_text()) == (1, "", first)


def test_a_file_outside_the_overlay_is_patched_and_other_users_are_warned_of():
    Path("prod/kustomization.yaml").write_text("resources: [../base/web.yaml]\n")
    ran = cli("fix", *FLAGS, "--build-option=--load-restrictor=LoadRestrictionsNone", "--write")
    assert (ran.code, Path("base/web.yaml").read_text()) == (0, BASE)
    assert "only these kustomizations were checked: prod" in ran.err
