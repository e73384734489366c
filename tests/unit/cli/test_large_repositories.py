"""What a repository holds beside clean manifests, and the reports that CI systems read."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.commands import check, cli, rules
from tests.lab import objects
from tests.lab.objects import namespace, workload

POLICY = objects.policy("p", {}, rules=[objects.rule(memory={"limit": "EqualsRequest"})])
SMALL = {"requests": {"memory": "64Mi"}}


@pytest.fixture(autouse=True)
def _in_a_repository(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def save(name, *manifests):
    (file := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        manifests[0] if isinstance(manifests[0], str) else yaml.safe_dump_all(manifests)
    )


def web(home="a", name="web"):
    return workload("Deployment", home, name, SMALL)


def test_a_repeated_warning_is_said_once_with_a_count():
    save("web.yaml", POLICY, web())
    for number in range(9):
        save(f"o{number}/kustomization.yaml", "namePrefix: x-")
    text = cli("check", ".").out
    assert text.count("was not built") == 1 and "9 times in all" in text
    assert len(cli("check", ".", "-o", "json").json["warnings"]) == 9


@pytest.mark.parametrize("lacking", ["image", "selector"])
def test_a_fragment_is_unusable_unless_a_kustomization_may_complete_it(lacking):
    spec = (fragment := web())["spec"]
    del (spec["template"]["spec"]["containers"][0] if lacking == "image" else spec)[lacking]
    save("fragment.yaml", fragment)
    save("web.yaml", POLICY, web(name="whole"))
    ran = cli("fix", ".", "--write")
    assert ran.code == 1 and f"{lacking}: is required; if this is a patch" in ran.err
    assert ["limits" in Path(n).read_text() for n in ("fragment.yaml", "web.yaml")] == [False, True]
    save("kustomization.yaml", "{resources: [fragment.yaml], commonLabels: {a: b}}")
    assert cli("check", ".", "-o", "json").json["errors"] == []


@pytest.mark.parametrize("word", ["$(name)", "${VAR}", "_"])
def test_placeholders_that_bear_on_no_resource_stop_nothing(word):
    found = workload("Deployment", word, word, SMALL, replicas=word, minReadySeconds=word)
    found["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": word}}
    found["spec"]["template"]["spec"]["activeDeadlineSeconds"] = word
    found["metadata"]["labels"] = {"version": word}
    ran = check(POLICY, namespace(word, {"owner": word}), found, flags=("-n", "shop"))
    (judged,) = ran.json["workloads"]
    assert (ran.code, judged["namespace"], rules(judged["findings"])) == (
        1,
        "shop",
        ["rule-violated"],
    )
    assert "namespace is a placeholder" in ran.json["warnings"][1]["message"]


def test_a_placeholder_that_decides_the_result_is_no_pass():
    assert check(workload("Job", "a", "j", {"limits": {"cpu": "$(CPU)"}})).code == 2
    by_tier = objects.policy("p", {"tier": "prod"}, rules=POLICY["spec"]["rules"])
    ran = check(by_tier, namespace("a", {"tier": "${TIER}"}), web())
    assert ran.code == 2 and "has unknown labels" in ran.err
    assert check(by_tier, namespace("a", {"${KEY}": "prod"}), web()).code == 2
    homes = namespace("a", {"tier": "prod"}), namespace("${PREVIEW}")
    assert check(by_tier, *homes, web(), flags=("-n", "a")).code == 1
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}
    quota = objects.quota("a", "q", {"pods": 0}, scopeSelector={"matchExpressions": [scope]})
    job = workload("Job", "a", "j", pod_spec={"priorityClassName": "${CLASS}"})
    assert rules(check(quota, job).json["workloads"][0]["findings"]) == ["not-checked"]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("apiVersion: v1\nkind: ConfigMap\ndata: [", "ab"),
        (workload("Job", "a", "j", {"limits": {"cpu": "lots"}}), "ab"),
        (objects.limit_range("a", "l", objects.container_limits(max={"cpu": "lots"})), "b"),
        ("apiVersion: v1\nkind: LimitRange\nspec: [", ""),
        ("{apiVersion: v1, kind: LimitRange, metadata: {name: l, namspace: a}}", ""),
        (objects.policy("q", {}, rules="all"), ""),
    ],
)
def test_an_unusable_file_stops_fix_only_where_it_may_matter(broken, mended):
    save("broken.yaml", broken)
    save("policy.yaml", POLICY)
    for home in "ab":
        save(f"{home}.yaml", web(home))
    ran = cli("fix", ".", "--write")
    assert "".join(n for n in "ab" if "limits" in Path(f"{n}.yaml").read_text()) == mended
    assert ran.code == (1 if mended else 2) and "broken.yaml" in ran.err


def test_sarif_starts_at_the_repository_and_leaves_out_what_the_baseline_has(monkeypatch):
    Path(".git").mkdir()
    save("deploy/app/web.yaml", POLICY, web())
    monkeypatch.chdir("deploy")
    Path("../known.json").write_text(cli("check", "app", "-o", "json").out)
    save("app/new.yaml", web(name="new"))

    def results(*flags):
        found = cli("check", "app", "-o", "sarif", *flags).json["runs"][0]["results"]
        files = (r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for r in found)
        return dict(zip(files, (r.get("baselineState") for r in found), strict=True))

    assert results() == {"deploy/app/new.yaml": None, "deploy/app/web.yaml": None}
    assert results("--baseline", "../known.json") == {"deploy/app/new.yaml": "new"}


def test_junit_fails_what_the_exit_code_fails_and_keeps_text_as_text():
    good, odd = workload("Job", "a", "ok", objects.GUARANTEED), objects.pod("a", "<b>\x1b&", SMALL)
    save("all.yaml", POLICY, good, odd, workload("Job", "a", "bad", {"limits": {"cpu": "lots"}}))
    root = ElementTree.fromstring(cli("check", "all.yaml", "-o", "junit").out)
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    (failed,) = root.findall(".//testcase[failure]")
    assert failed.get("name") == "Pod/<b>\\x1b&" and failed[0].text.startswith("all.yaml:")
    lenient = cli("check", "all.yaml", "-o", "junit", "--fail-on", "never").out
    assert ElementTree.fromstring(lenient).get("failures") == "0"


def test_junit_gives_each_test_its_own_name():
    for name in ("dev.yaml", "prod.yaml"):
        save(name, workload("Job", "a", "same", SMALL))
    save("policy.yaml", POLICY)
    root = ElementTree.fromstring(cli("check", ".", "-o", "junit").out)
    names = [(test.get("classname"), test.get("name")) for test in root.iter("testcase")]
    assert len({*names}) == len(names) and ("a", "Job/same (2)") in names
