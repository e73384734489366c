"""Switching `check` on in a repository that has bad files, overlays, charts and old findings."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from resource_policy.cli.flags import _seconds
from resource_policy.files.yaml import documents
from tests.commands import check, cli, rules
from tests.lab import binaries, objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, pod, workload
from tests.lab.operator import COMMAND

CASES = ROOT / "tests/cases"
STRICT = objects.policy(
    "p",
    {},
    qos={"minimum": "Guaranteed"},
    limits=container_limits(max={"cpu": 4}, default={"cpu": 1, "memory": "1Gi"}),
)


def save(folder, **files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(
            content if isinstance(content, str) else yaml.safe_dump_all(content)
        )


def test_one_bad_file_hides_nothing():
    ran = cli("check", "-f", CASES / "mixed-folder", "-o", "json")
    assert (ran.code, len(ran.json["workloads"]), ran.err.count("\n")) == (2, 1, 1)
    assert (
        "a-bad-indent.yaml:" in ran.err and "indentation" in ran.err and "template" not in ran.err
    )
    assert cli("check", CASES / "mixed-folder", "--exclude", "*bad*").code == 1


def applied(namespace, **spec):
    return {
        "apiVersion": "resourcepolicy.dev/v1alpha1",
        "kind": "AppliedResourcePolicy",
        "metadata": {"name": "resource-policy", "namespace": namespace},
        "spec": {"policies": [{"name": "p", "priority": 0}]} | spec,
    }


def test_a_teams_applied_policy_stands_for_the_policies_in_its_namespace_alone():
    minimums = [{"policy": "p", "action": "Audit", "minimum": "Guaranteed"}]
    own = applied("ns", minimums=minimums, limitsPolicy="p", limits=STRICT["spec"]["limits"])
    big = {"requests": {"cpu": 3}}
    by_policy = check(STRICT, pod("ns", "a", big)).json["workloads"][0]
    found = check(own, pod("ns", "a", big), pod("other", "b", big)).json
    assert [w["admitted"] for w in found["workloads"]] == [False, True]
    messages = [[f["message"] for f in w["findings"]] for w in (found["workloads"][0], by_policy)]
    assert messages[0] == messages[1]
    assert [warning["rule"] for warning in found["warnings"]] == ["no-policy-applies"]


def test_an_applied_policy_names_what_it_leaves_out_and_what_is_wrong_with_it():
    found = check(applied("ns", otherLimitRanges=["old"]), pod("ns", "a")).json
    assert [warning["rule"] for warning in found["warnings"]] == ["not-checked"]
    broken = {"policy": "p", "action": "Deny", "name": "No Label", "resources": {}}
    ran = check(applied("ns", rules=[broken]), pod("ns", "a"))
    assert (ran.code, ran.err.count("\n")) == (2, 1) and "export it from the cluster" in ran.err


def test_each_bad_object_is_listed_and_its_neighbours_are_judged(tmp_path):
    bad = pod("ns", "bad", {"limits": {"memory": "1GB"}})
    save(
        tmp_path,
        **{
            "a.yaml": [bad, pod("ns", "good", objects.BURSTABLE), bad],
            "b.yaml": "a: [",
            "p.yaml": [STRICT],
        },
    )
    ran = cli("check", tmp_path, "--fail-on", "never")
    assert (ran.code, ran.err.count("\n")) == (2, 3)
    assert "ns/Pod/good is Burstable" in ran.out and "3 inputs unusable" in ran.out


def test_a_chart_gets_one_line_that_says_how_to_render_it(tmp_path):
    save(
        tmp_path,
        **{
            "shop/Chart.yaml": "name: shop",
            "shop/templates/a.yaml": "{{ x",
            "shop/templates/b.yaml": "{{ y",
            "p.yaml": [STRICT],
        },
    )
    ran = cli("check", tmp_path)
    assert (ran.code, ran.err.count("\n")) == (2, 1) and "helm template" in ran.err
    assert {
        cli("check", tmp_path, "--exclude", glob).code
        for glob in ("shop", "shop/**", "*/templates/*")
    } == {0}


@pytest.mark.parametrize("program", ["kustomize", "kubectl"])
def test_an_overlay_is_judged_as_built_and_its_patch_mends_it(monkeypatch, tmp_path, program):
    monkeypatch.setenv(
        "PATH",
        str(binaries.tool(program).parent if program == "kustomize" else binaries.kubernetes()),
    )
    overlay = shutil.copytree(CASES / "overlay", tmp_path / "overlay")
    flags = ("-f", overlay / "policy.yaml", "-k", overlay / "prod")
    built = cli("check", *flags, "-o", "json").json["workloads"]
    assert [(w["namespace"], w["qosClass"], w["findings"]) for w in built] == [
        ("shop", "Guaranteed", [])
    ]
    patch = overlay / "prod/more-memory.yaml"
    patch.write_text(patch.read_text().replace("{limits:", "{requests: {memory: 1Mi}, limits:"))
    ran = cli("check", *flags, "-o", "json")
    (found,) = ran.json["workloads"]
    assert (ran.code, rules(found["findings"])) == (1, ["qos-below-minimum"])
    settings = yaml.safe_load((overlay / "prod/kustomization.yaml").read_text())
    settings["patches"] += yaml.safe_load(cli("fix", *flags).out)["patches"]
    (overlay / "prod/kustomization.yaml").write_text(yaml.safe_dump(settings))
    assert cli("check", *flags).code == 0


def test_an_unbuilt_overlay_is_no_silent_pass_and_its_patch_is_no_workload(monkeypatch):
    ran = cli("check", "-f", CASES / "overlay", "-o", "json")
    assert (len(ran.json["workloads"]), rules(ran.json["warnings"])) == (
        1,
        ["kustomization-not-built"],
    )
    alone = cli(
        "check",
        CASES / "overlay/policy.yaml",
        CASES / "overlay/prod/more-memory.yaml",
        "-o",
        "json",
    )
    assert (alone.json["workloads"], rules(alone.json["warnings"])) == (
        [],
        ["kustomization-not-built"],
    )
    monkeypatch.setenv("PATH", "")
    assert "needs kustomize or kubectl" in cli("check", "-k", CASES / "overlay/prod").err


@pytest.mark.parametrize("text", ["", "\n", "---\n# Source: a.yaml\n"])
def test_empty_standard_input_fails_beside_other_input(text):
    ran = cli("check", "-f", CASES / "overlay/policy.yaml", "-f", "-", stdin=text)
    assert ran.code == 2 and "<stdin>: no Kubernetes objects" in ran.err


def test_an_unknown_kind_in_our_group_is_an_error():
    ran = check(STRICT | {"kind": "ClusterPolicy"})
    assert ran.code == 2 and 'unknown kind "ClusterPolicy"' in ran.err


@pytest.mark.parametrize("odd", ["\x7f", "\x85", "\u2028", "\uffff", "\\ud800", "k" * 2000])
def test_valid_json_is_read_as_json(odd):
    text = json.dumps(pod("ns", "p"), indent=1).replace(
        '"name": "p"', f'"name": "p", "annotations": {{"{odd}"\n: "{odd}"}}'
    )
    assert cli("check", "-", "-o", "json", stdin=text).json["summary"]["workloads"] == 1


def test_a_comment_may_touch_a_separator():
    text = "---# next\n".join(yaml.safe_dump(pod("ns", name)) for name in "ab")
    assert cli("check", "-", "-o", "json", stdin=text).json["summary"]["workloads"] == 2


@pytest.mark.parametrize(
    ("text", "seconds"), [("1m30s", 90), ("5", 5), ("1.5h", 5400), ("250ms", 0.25), ("0", 0)]
)
def test_durations_are_read_as_kubectl_reads_them(text, seconds):
    assert _seconds(text) == seconds


@pytest.mark.parametrize(
    "text",
    ["a: [" + "{}," * 300 + "]", '{"a": [' + "[]," * 300 + "1]}", "a: [" + "1," * 900 + "]"],
    ids=len,
)
def test_too_many_nodes_are_refused(monkeypatch, text):
    monkeypatch.setattr(documents, "MAX_COLLECTIONS", 100)
    monkeypatch.setattr(documents, "MAX_NODES", 400)
    ran = cli("check", "-", stdin=text)
    assert ran.code == 2 and "nodes" in ran.err


def test_a_full_disk_is_exit_2_and_a_closed_pipe_changes_nothing(tmp_path):
    save(tmp_path, **{"a.yaml": [pod("ns", f"p{n}") for n in range(500)]})
    command = [COMMAND, "check", tmp_path, "-o", "json"]
    with Path("/dev/full").open("w") as full:
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1) and "No space left" in ran.stderr
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def sized(cpu, memory_limit="2Gi", name="a"):
    return workload(
        "Deployment",
        "ns",
        name,
        {"requests": {"memory": "1Gi"}, "limits": {"cpu": cpu, "memory": memory_limit}},
    )


@pytest.mark.parametrize(
    ("now", "code", "counts"),
    [
        ([sized(5)], 0, (0, 2, 0)),
        ([sized(4.5, "1.5Gi")], 0, (0, 2, 0)),
        ([sized(6)], 1, (1, 1, 0)),
        ([sized(5, "3Gi")], 1, (1, 1, 0)),
        ([sized(4)], 0, (0, 1, 1)),
        ([sized(5), sized(4, name="b")], 1, (1, 2, 0)),
    ],
)
def test_a_baseline_passes_what_it_knows_wherever_it_moves_unless_it_gets_worse(
    tmp_path, now, code, counts
):
    (tmp_path / "known.json").write_text(check(STRICT, sized(5)).out, encoding="utf-16")
    save(tmp_path, **{"moved/x.yaml": [*now, STRICT]})
    ran = cli("check", tmp_path / "moved", "--baseline", tmp_path / "known.json", "-o", "json")
    assert (ran.code, *(ran.json["summary"][key] for key in ("new", "known", "mended"))) == (
        code,
        *counts,
    )


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(("action", "new"), [("Audit", 0), ("Warn", 0), ("Deny", 1)])
def test_a_baseline_does_not_cover_a_finding_that_now_refuses_the_pod(
    tmp_path, released, action, new
):
    text, file = (CASES / "audit-and-deny.yaml").read_text(), tmp_path / "known.json"
    file.write_text(
        (ROOT / "tests/released/baseline-5b708c5.json").read_text()
        if released
        else cli("check", "-", "-o", "json", stdin=text).out
    )
    ran = cli("check", "-", "--baseline", file, "-o", "json", stdin=text.replace("Audit", action))
    assert (ran.code, ran.json["summary"]["new"], ran.json["summary"]["known"]) == (
        new,
        new,
        2 - new,
    )


@pytest.mark.parametrize(
    ("level", "codes"), [("error", [0, 1]), ("warning", [1, 1]), ("never", [0, 0])]
)
def test_fail_on(level, codes):
    inputs = ([pod("ns", "p")], [STRICT, sized(5)])
    assert [check(*manifests, flags=["--fail-on", level]).code for manifests in inputs] == codes


def test_sarif_has_what_code_scanning_needs_and_points_at_helms_template():
    def run(padding):
        text = f"{padding}{yaml.safe_dump(STRICT)}---\n{yaml.safe_dump(sized(4, name='b'))}"
        text += f"---\n# Source: shop/templates/web.yaml\n{yaml.safe_dump(sized(5))}"
        return cli("check", "-", "-o", "sarif", stdin=text).json["runs"][0]

    first, moved = run(""), run("\n\n")
    assert [
        r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for r in first["results"]
    ] == ["stdin", *["shop/templates/web.yaml"] * 2]
    prints = [
        [r["partialFingerprints"]["resourcePolicy/v1"] for r in found["results"]]
        for found in (first, moved)
    ]
    assert prints[0] == prints[1] and len(set(prints[0])) == 3
    assert all(
        rule["fullDescription"]["text"] and rule["help"]["text"]
        for rule in first["tool"]["driver"]["rules"]
    )


@pytest.mark.parametrize("output", ["json", "sarif"])
def test_control_and_direction_characters_are_escaped(output):
    name = "a\u202e\x9b\x7f\u2066b"
    ran = cli("check", "-", "-o", output, stdin=[STRICT, pod("ns", name, objects.BURSTABLE)])
    assert (
        ran.out.isascii()
        and "\x7f" not in ran.out
        and name in json.dumps(ran.json, ensure_ascii=False)
    )
