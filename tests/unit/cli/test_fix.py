import json
import random
import re
import subprocess
from collections import Counter

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from resource_policy.files.sources import plain
from tests import generators
from tests.commands import cli
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, pod, rule, workload

GUARANTEED = objects.policy("p", {}, qos={"minimum": "Guaranteed"})
FIXED = yaml.safe_load((ROOT / "manifests/examples/rules/fixed-memory.yaml").read_text())
HEAD = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: a\n"
FLOW_LIMITS = [
    [f"      limits: {{{inside}}}\n".replace("|", "\n        ") for inside in pair]
    for pair in (
        ("|memory: 1Gi, # m|cpu: 1, # c|", "|memory: 1Gi, # m|# c|"),
        ("|memory: 1Gi, # m|cpu: 1|", "|memory: 1Gi # m|"),
        ("|cpu: 1,|# about memory|memory: 1Gi # m|", "|# about memory|memory: 1Gi # m|"),
        ("|memory: 1Gi # m|, cpu: 1|", "|memory: 1Gi # m||"),
        ("|a.io/b: 1 # b|", "|a.io/b: 1, # b|memory: 1Gi|"),
        ("|a.io/b: 1, # b|cpu: 1,|", "|a.io/b: 1, # b|memory: 1Gi,|"),
        (" # none yet|", "memory: 1Gi # none yet|"),
    )
]


def fix(folder, content, *policies, write=True):
    file = folder / "w.yaml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "policy.yaml").write_text(yaml.safe_dump_all(policies))
    return cli("fix", folder, *["--write"] * write), file


@pytest.mark.parametrize(
    ("policy", "before", "after"),
    [
        (
            GUARANTEED,
            "    resources: {requests: {cpu: '1', memory: 1Gi}, limits: {cpu: \"2\"}} # c\n",
            "    resources: {requests: {cpu: '2', memory: 1Gi}, limits: {cpu: \"2\", memory:"
            " 1Gi}} # c\n",
        ),
        (
            GUARANTEED,
            "    resources:\n      requests:\n        cpu: 1 # why\n        memory:"
            " 1Gi\n      # end\n",
            "    resources:\n      requests:\n        cpu: 1 # why\n        memory:"
            " 1Gi\n      limits:\n        cpu: 1\n        memory: 1Gi\n      # end\n",
        ),
        (
            GUARANTEED,
            "    resources:\n      limits: ~ # none\n      requests: {cpu: 1, memory: 1Gi}",
            "    resources:\n      limits: # none\n        cpu: 1\n        memory:"
            " 1Gi\n      requests: {cpu: 1, memory: 1Gi}",
        ),
        (
            FIXED,
            "    resources:\n      limits:\n        cpu: 2 # burst\n        memory: 1Gi\n",
            "    resources:\n      limits:\n        # burst\n        memory:"
            " 1Gi\n      requests:\n        cpu: 2\n",
        ),
        (
            FIXED,
            "    resources:\n      limits:\n        cpu: 2\n      requests: {cpu: 1,"
            " memory: 1Gi}\n",
            "    resources:\n      limits:\n        memory: 1Gi\n      requests: {cpu: 1,"
            " memory: 1Gi}\n",
        ),
        (
            FIXED,
            "    resources:\t# c\n      requests: {cpu: 1, memory: 1Gi}\t# d\n",
            "    resources:\t# c\n      requests: {cpu: 1, memory: 1Gi}\t# d\n      limits:\n"
            "        memory: 1Gi\n",
        ),
        (
            GUARANTEED,
            "    resources: {requests: {cpu: '0.50', memory: 129e6}}\n",
            "    resources: {requests: {cpu: '0.50', memory: 129e6}, limits: {cpu: '0.50',"
            " memory: 129e6}}\n",
        ),
        *(
            (
                FIXED,
                *(f"    resources:\n      requests: {{cpu: 1, memory: 1Gi}}\n{t}" for t in pair),
            )
            for pair in FLOW_LIMITS
        ),
        (
            GUARANTEED,
            "    resources: &r {requests: {cpu: 1}, limits: {cpu: 2, memory:"
            " 1Gi}}\n  - {name: b, resources: *r}\n",
            "    resources: &r {requests: {cpu: 2}, limits: {cpu: 2, memory:"
            " 1Gi}}\n  - {name: b, resources: *r}\n",
        ),
    ],
)
@pytest.mark.parametrize(
    ("newline", "encoding"),
    [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\n", "utf-16-be")],
)
def test_only_the_values_change(tmp_path, policy, before, after, newline, encoding):
    old, new = (
        f"# \u00e9\U0001f600\n{HEAD}{text}".replace("\n", newline).encode(encoding)
        for text in (before, after)
    )
    ran, file = fix(tmp_path, old, policy)
    assert (ran.code, file.read_bytes()) == (0, new), ran.err


def test_without_write_it_prints_a_diff_that_git_applies_and_what_it_adds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uneven = {"requests": {"cpu": 1}, "limits": {"cpu": 2, "memory": "1Gi"}}
    text = yaml.safe_dump(workload("StatefulSet", "ns", "w", uneven, replicas=3)).rstrip()
    ran, file = fix(tmp_path, text, GUARANTEED, objects.quota("ns", "q", {"cpu": 6}), write=False)
    assert (ran.code, file.read_text()) == (0, text)
    assert "cpu 3 -> 6 (+3)" in ran.err and "1 quota still holds" in ran.err
    subprocess.run(["git", "apply"], input=ran.out.encode(), check=True)
    assert cli("check", tmp_path).code == 0
    ran, _ = fix(tmp_path, text, GUARANTEED, objects.quota("ns", "q", {"cpu": 5}), write=False)
    assert ran.code == 1 and "does not hold" in ran.err


@pytest.mark.parametrize(
    ("resources", "policy", "words"),
    [
        ({"requests": {"cpu": 1}}, GUARANTEED, "set the memory limit to what it needs"),
        ({"requests": {"cpu": 1, "memory": "128m"}}, FIXED, "write 128Mi if that is meant"),
        (
            {"limits": {"memory": "4Gi"}},
            objects.policy("p", {}, limits=container_limits(max={"memory": "2Gi"})),
            "if it can do with less",
        ),
        (
            {"limits": {"cpu": 1, "memory": "1Gi"}},
            objects.policy(
                "p", {}, qos={"minimum": "Guaranteed"}, rules=[rule(cpu={"limit": "Forbidden"})]
            ),
            "no cpu value can meet both",
        ),
    ],
)
def test_where_a_person_must_choose_the_container_is_left_alone(tmp_path, resources, policy, words):
    text = yaml.safe_dump(pod("ns", "p", resources))
    ran, file = fix(tmp_path, text, policy)
    assert (ran.code, ran.out, file.read_text()) == (1, "", text) and words in ran.err


def test_a_value_shared_with_an_excepted_container_stays(tmp_path):
    text = (
        f"{HEAD}    resources: &r {{limits: {{cpu: 2, memory: 1Gi}}}}\n  - {{name: istio-proxy,"
        f" resources: *r}}\n"
    )
    ran, file = fix(
        tmp_path, text + "  - {name: b, resources: {limits: {cpu: 1, memory: 1Gi}}}\n", FIXED
    )
    assert ran.code == 1 and "an anchor shares it" in ran.err
    assert (
        file.read_text()
        == text + "  - {name: b, resources: {limits: {memory: 1Gi}, requests: {cpu: 1}}}\n"
    )


def test_a_file_keeps_its_mode_and_its_link_and_bad_input_stops_every_write(tmp_path):
    target, text = (
        tmp_path / "real.txt",
        yaml.safe_dump(pod("ns", "p", {"requests": {"cpu": 1, "memory": "1Gi"}})),
    )
    target.touch(0o640)
    (tmp_path / "w.yaml").symlink_to(target)
    (tmp_path / "bad.yaml").write_text("kind: LimitRange\nspec: [")
    assert (fix(tmp_path, text, GUARANTEED)[0].code, target.read_text()) == (2, text)
    (tmp_path / "bad.yaml").unlink()
    ran, file = fix(tmp_path, text, GUARANTEED)
    assert (ran.code, file.is_symlink(), target.stat().st_mode & 0o777) == (0, True, 0o640)
    assert "limits" in target.read_text() and len(list(tmp_path.iterdir())) == 3


def test_a_value_is_copied_as_it_was_spelt_and_a_comment_stays_with_its_key(tmp_path):
    text = (ROOT / "tests/cases/fraction.yaml").read_text()
    assert fix(tmp_path, text, FIXED)[1].read_text() == text.replace(" 1Gi", " 1.2Gi")
    text = (ROOT / "tests/cases/flow-comments.yaml").read_text()
    assert fix(tmp_path, text)[1].read_text() == text.replace("cpu: 1,  #", "#")


@pytest.mark.parametrize(
    ("limits", "default", "warned"),
    [({}, {}, True), ({"memory": "2Gi"}, {}, False), ({}, {"memory": "512Mi"}, False)],
)
def test_a_first_memory_limit_comes_with_a_warning(tmp_path, limits, default, warned):
    resources = {"requests": {"cpu": 1, "memory": "1Gi"}, "limits": limits}
    defaults = objects.limit_range("ns", "d", container_limits(default=default))
    ran, _ = fix(tmp_path, yaml.safe_dump(pod("ns", "p", resources)), FIXED, defaults)
    assert (ran.code, "can now be OOM-killed above 1Gi" in ran.err) == (0, warned)


def test_failed_edits_cost_their_own_documents_and_not_the_file(tmp_path, monkeypatch):
    shared = "    resources: &r {limits: {cpu: 2}}\n  - {name: istio-proxy, resources: *r}\n"
    shared = shared.replace("{cpu: 2}", "{cpu: 2, memory: 1Gi}")
    text = "---\n".join((HEAD + shared).replace("name: p}", f"name: p{n}}}") for n in range(50))
    read, parse = [], plain.parse
    monkeypatch.setattr(plain, "parse", lambda part, file: read.append(part) or parse(part, file))
    assert fix(tmp_path, text, FIXED)[0].err.count("an anchor shares it") == 50
    assert 0 < sum(map(len, read)) < 5 * len(text)


def test_for_rendered_input_it_prints_the_resources_to_set():
    ran = cli("fix", "-", stdin=[FIXED, pod("ns", "p", {"limits": {"cpu": 1, "memory": "1Gi"}})])
    assert yaml.safe_load(ran.out) == {
        "resources": {"requests": {"cpu": "1"}, "limits": {"memory": "1Gi"}}
    }


def styled(rng, manifests):
    if rng.random() < 0.3:
        return json.dumps(
            {"apiVersion": "v1", "kind": "List", "items": manifests},
            indent=rng.choice([None, 2, "\t"]),
        )
    options = {
        "default_flow_style": rng.choice([False, None, True]),
        "default_style": rng.choice([None, None, '"', "'"]),
        "indent": rng.choice([2, 4]),
        "sort_keys": rng.random() < 0.5,
    }
    lines = yaml.safe_dump_all(json.loads(json.dumps(manifests)), **options).splitlines()
    commented = (
        f"{line} # c{n}" if rng.random() < 0.3 and not options["default_flow_style"] else line
        for n, line in enumerate(lines)
    )
    return rng.choice(["\n", "\r\n"]).join([*commented, *[""] * rng.randrange(2)])


def without_resources(node):
    if isinstance(node, list):
        return list(map(without_resources, node))
    return (
        {k: without_resources(v) for k, v in node.items() if k != "resources"}
        if isinstance(node, dict)
        else node
    )


@settings(max_examples=200)
@given(st.integers())
def test_after_write_what_it_claims_is_gone_nothing_else_differs_and_it_is_done(
    tmp_path_factory, seed
):
    rng, folder = random.Random(seed), tmp_path_factory.mktemp("fix")
    spec = rng.choice([GUARANTEED["spec"], FIXED["spec"], {"rules": [generators.rule(rng, "r")]}])
    policy = objects.policy(
        "p",
        {},
        **spec,
        limits=rng.choice([[], container_limits(default={"memory": "1Gi"}, max={"cpu": 2})]),
    )
    manifests = [
        workload(kind, "ns", kind.lower(), pod_spec=generators.pod_spec(rng))
        for kind in ("Deployment", "CronJob")
    ]
    text = styled(rng, manifests)
    ran, file = fix(folder, text, policy)
    changed = file.read_bytes().decode()
    assert ran.code in (0, 1) and "can't be edited" not in ran.err, (text, ran.err)
    left = {
        w["name"]
        for w in cli("check", folder, "-o", "json").json["workloads"]
        if any(f["severity"] == "error" for f in w["findings"])
    }
    assert left == set(re.findall(r"/(\w+) needs a decision", ran.err)) and ran.code == bool(left)

    def read(content):
        return list(yaml.safe_load_all(content.replace("\t", " ")))

    assert without_resources(read(changed)) == without_resources(read(text))
    assert re.findall(r"# c\d+", changed) == re.findall(r"# c\d+", text)
    gone = Counter(text.splitlines()) - Counter(changed.splitlines())
    assert all(
        re.search(r"cpu|memory|storage|gpu|pages|requests|limits|resources|[]{}]", line)
        for line in gone
    )
    assert changed.count("\r\n") in (0, changed.count("\n"))
    assert (fix(folder, changed, policy)[0].out, file.read_bytes().decode()) == ("", changed)


def test_a_lone_zero_is_removed_where_the_default_then_serves(tmp_path):
    resources = "    resources: {requests: {cpu: 0, memory: 2Gi}, limits: {memory: 1Gi}}\n"
    policy = objects.policy("p", {}, limits=container_limits(min={"cpu": "200m"}))
    ran, file = fix(tmp_path, HEAD + resources, policy)
    assert ran.code == 0 and "{requests: {memory: 2Gi}, limits: {memory: 2Gi}}" in file.read_text()
