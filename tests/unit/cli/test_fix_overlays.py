"""`fix` beside kustomizations, built by the real kustomize."""

import shutil
from pathlib import Path

import pytest
import yaml

from resource_policy.commands import fix
from resource_policy.files.sources.kustomize import building as kustomize
from tests.commands import cli
from tests.lab import binaries, objects
from tests.lab.binaries import ROOT
from tests.lab.objects import workload

FIXED = ROOT / "manifests/examples/rules/fixed-memory.yaml"
SMALL = {"requests": {"cpu": "1", "memory": "64Mi"}, "claims": [{"name": "gpu"}]}
MENDED = SMALL | {"limits": {"memory": "64Mi"}}
LARGE = {"requests": {"cpu": "1", "memory": "8Gi"}, "limits": {"memory": "8Gi"}}
CONTAINER = "/spec/template/spec/containers/0"


@pytest.fixture(autouse=True)
def _in_a_repository(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(binaries.tool("kustomize").parent))
    monkeypatch.chdir(tmp_path)


def overlay(name, *manifests, **settings):
    (folder := Path(name)).mkdir(parents=True)
    if manifests:
        (folder / "objects.yaml").write_text(yaml.safe_dump_all(manifests))
        settings["resources"] = [*settings.get("resources", ()), "objects.yaml"]
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(settings))


def patch(*operations):
    return [{"target": {"kind": "Deployment"}, "patch": yaml.safe_dump(operations)}]


def web(resources, namespace=None, **labels):
    manifest = workload("Deployment", namespace, "web", resources)
    manifest["metadata"] |= {"labels": labels} if labels else {}
    return manifest


def built(folder):
    found = yaml.safe_load_all(kustomize.build(kustomize.file_of(folder), Path(folder)).text)
    return [m["spec"]["template"]["spec"]["containers"][0]["resources"] for m in found]


def follow(ran, folder):
    file = Path(folder, "kustomization.yaml")
    settings = yaml.safe_load(file.read_text())
    settings["patches"] = [*settings.get("patches", ()), *yaml.safe_load(ran.out)["patches"]]
    file.write_text(yaml.safe_dump(settings))


@pytest.mark.parametrize("homes", [("a", "b"), (None, "b")])
def test_a_patch_changes_one_namespaces_workload_and_keeps_its_claims(homes):
    overlay("all", web(SMALL, homes[0]), web(LARGE, homes[1]), namePrefix="x-")
    follow(cli("fix", "-f", FIXED, "-k", "all"), "all")
    assert sorted(built("all"), key=len) == [LARGE, MENDED]


@pytest.mark.parametrize("labels", [{}, {"copy": "no"}])
def test_a_prefixed_copy_answers_to_the_same_name_so_labels_must_tell_them_apart(labels):
    overlay("copy", web(LARGE), namePrefix="big-")
    overlay("all", web(SMALL, **labels), resources=["../copy"])
    ran = cli("fix", "-f", FIXED, "-k", "all")
    if labels:
        follow(ran, "all")
        assert (ran.code, built("all")) == (0, [LARGE, MENDED])
    else:
        assert (ran.code, ran.out) == (1, "")
        assert (
            "nothing else; allow for that first, and then set the memory limit to 64Mi" in ran.err
        )


def test_a_patch_that_something_later_would_undo_is_not_offered():
    undo = patch({"op": "add", "path": f"{CONTAINER}/resources", "value": SMALL})
    undo[0]["target"]["name"] = "web"
    overlay("all", web(SMALL), patchesJson6902=undo)
    ran = cli("fix", "-f", FIXED, "-k", "all")
    assert (ran.code, ran.out) == (1, "")


@pytest.mark.parametrize("inputs", [["-f", "app"], ["-f", "app/base", "-k", "app/prod"]])
def test_a_base_stays_where_its_edit_would_get_an_overlay_refused(inputs):
    shutil.copytree(ROOT / "tests/cases/larger-overlay", "app")
    before = Path("app/base/app.yaml").read_text()
    ran = cli("fix", "-f", FIXED, *inputs, "--write")
    assert (ran.code, Path("app/base/app.yaml").read_text()) == (1, before)
    assert "the overlay app/prod would be worse off" in ran.err and "2Gi is above" in ran.err


BURST = {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"cpu": "2", "memory": "1Gi"}}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"namePrefix": "prod-", "namespace": "prod"}, None),
        ({"patches": patch({"op": "add", "path": f"{CONTAINER}/resources", "value": LARGE})}, None),
        (
            {"patches": patch({"op": "remove", "path": f"{CONTAINER}/resources/limits/cpu"})},
            "would break",
        ),
        (
            {"patches": patch({"op": "remove", "path": f"{CONTAINER}/resources/requests/cpu"})},
            "has its own cpu values",
        ),
        (
            {
                "patches": patch(
                    {"op": "add", "path": f"{CONTAINER}/resources/requests/cpu", "value": 2}
                )
            },
            "has its own cpu values",
        ),
        ({"configMapGenerator": [{"name": "c", "files": ["missing"]}]}, "can't be checked"),
    ],
)
def test_an_edit_of_a_base_is_proved_in_each_overlay_and_others_are_made(settings, words):
    overlay("base", web(BURST))
    overlay("deep/prod", resources=["../../base"], **settings)
    Path("other.yaml").write_text(yaml.safe_dump(objects.pod("ns", "p", SMALL)))
    ran = cli("fix", "-f", FIXED, "-f", ".", "--write")
    assert ("cpu" in built("base")[0]["limits"], ran.code) == (bool(words), bool(words)), ran.err
    assert f"the overlay deep/prod {words}" in ran.err.replace("uses it and ", "") or not words
    assert "limits" in Path("other.yaml").read_text()


def test_one_workload_of_a_base_is_left_and_the_rest_are_mended():
    overlay("base", *(workload("Deployment", None, f"w{n}", SMALL) for n in range(5)))
    larger = patch({"op": "add", "path": f"{CONTAINER}/resources/requests/memory", "value": "2Gi"})
    larger[0]["target"]["name"] = "w3"
    Path("linked").symlink_to("base")
    overlay("prod", resources=["../linked"], patches=larger)
    assert cli("fix", "-f", FIXED, "-f", "base", "-f", "prod", "--write").code == 1
    assert built("base") == [MENDED, MENDED, MENDED, SMALL, MENDED]


def test_without_kustomize_only_a_file_that_no_overlay_changes_is_edited(monkeypatch):
    overlay("plain", web(SMALL, "a"))
    overlay("renamed", web(SMALL, "b"), namePrefix="x-")
    monkeypatch.setenv("PATH", "")
    ran = cli("fix", "-f", FIXED, "-f", ".", "--write")
    assert ran.code == 1 and "needs kustomize or kubectl" in ran.err
    edited = ["limits" in Path(n, "objects.yaml").read_text() for n in ("plain", "renamed")]
    assert edited == [True, False]


def test_an_overlay_that_an_edit_of_its_base_mends_gets_no_patch():
    overlay("base", web(BURST))
    overlay("prod", resources=["../base"], namespace="prod")
    ran = cli("fix", "-f", FIXED, "-f", "base", "-k", "prod", "--write")
    assert (ran.code, "patches" in ran.out) == (0, False)
    assert cli("check", "-f", FIXED, "-k", "prod").code == 0


def test_a_patch_allows_for_what_an_edit_of_its_base_has_mended():
    overlay("base", web(BURST))
    more = {"op": "add", "path": f"{CONTAINER}/resources/limits/memory", "value": "2Gi"}
    overlay("prod", resources=["../base"], patches=patch(more))
    ran = cli("fix", "-f", FIXED, "-f", "base", "-k", "prod", "--write")
    assert "only these kustomizations were checked: prod, base." in ran.err
    assert "remove" not in ran.out and cli("check", "-f", FIXED, "-k", "prod").code == 0


def test_an_overlay_counts_under_each_of_its_file_names():
    overlay("base", web(SMALL))
    more = {"op": "add", "path": f"{CONTAINER}/resources/requests/memory", "value": "2Gi"}
    overlay("prod", resources=["../base"], patches=patch(more))
    Path("prod/kustomization.yaml").rename("prod/Kustomization")
    assert (cli("fix", "-f", FIXED, "-f", ".", "--write").code, built("base")) == (1, [SMALL])


def test_a_patch_file_that_is_saved_after_the_proof_stops_the_write(monkeypatch):
    shutil.copytree(ROOT / "tests/cases/larger-overlay", "app")
    size, mended = Path("app/prod/size.yaml"), fix._mended
    larger = size.read_text()
    size.write_text(larger.replace("2Gi", "128Mi"))
    monkeypatch.setattr(fix, "_mended", lambda plan: size.write_text(larger) and mended(plan))
    ran = cli("fix", "-f", FIXED, "-f", "app", "--write")
    assert ran.code == 2 and "size.yaml: nothing was changed" in ran.err
