"""What `check` foresees of pods that something else sizes, and of their volumes."""

import pytest

from tests.commands import check, cli, rules
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, limit_range, vertical, workload

CASES, DISK = ROOT / "tests/cases", "ephemeral-storage"


def memory(request=None, limit=None):
    sides = {"requests": request, "limits": limit}
    return {side: {"memory": amount} for side, amount in sides.items() if amount}


def web(resources, **spec):
    return workload("Deployment", "ns", "web", resources, spec)


def findings(*manifests):
    return check(*manifests).json["workloads"][0]["findings"]


@pytest.mark.parametrize(
    ("case", "found", "code"),
    [
        ("volume-above-limit", ["volume-above-limit"], 0),
        ("sized-elsewhere", ["sized-elsewhere", "quota-exceeded"], 1),
    ],
)
def test_the_cases(case, found, code):
    ran = cli("check", "-f", CASES / f"{case}.yaml", "-o", "json")
    assert (rules(ran.json["workloads"][0]["findings"]), ran.code) == (found, code)


@pytest.mark.parametrize(
    ("own", "bounds", "options", "stored"),
    [
        (memory("1Gi", "2Gi"), {}, {}, memory("3Gi", "6Gi")),
        (memory(None, "1Gi"), {}, {}, memory("3Gi", "3Gi")),
        ({}, {}, {}, memory("3Gi")),
        (memory("1Gi", "2Gi"), {}, {"maxAllowed": {"memory": "2Gi"}}, memory("2Gi", "4Gi")),
        (memory("1Gi"), {}, {"minAllowed": {"memory": "4Gi"}}, memory("4Gi")),
        (memory("1Gi", "2Gi"), {}, {"controlledValues": "RequestsOnly"}, memory("2Gi", "2Gi")),
        (memory("1Gi"), {}, {"controlledResources": ["cpu"]}, memory("1Gi")),
        (memory("1Gi"), {}, {"mode": "Off"}, memory("1Gi")),
        (memory("1Gi"), {}, {"mode": "Initial"}, memory("3Gi")),
        (memory("1Gi"), {}, {"containerName": "other", "maxAllowed": {"memory": 1}}, memory("3Gi")),
        (memory("1Gi", "2Gi"), {"max": {"memory": "4Gi"}}, {}, memory("2Gi", "4Gi")),
        (memory("1Gi"), {"default": {"memory": "2Gi"}}, {}, memory("3Gi", "6Gi")),
        (memory("1Gi"), {}, {"target": None}, memory("1Gi")),
        (memory("1Gi"), {}, {"target": None, "minAllowed": {"memory": "2Gi"}}, memory("2Gi")),
    ],
)
def test_a_pod_gets_what_its_autoscaler_gives_it(own, bounds, options, stored):
    autoscaler = vertical("ns", "web", **{"target": {"memory": "3Gi"}} | options)
    ran = check(web(own), limit_range("ns", "r", container_limits(**bounds)), autoscaler)
    assert ran.json["workloads"][0]["resources"]["app"] == stored


def test_an_autoscaler_keeps_to_a_bound_on_the_whole_pod():
    bound = limit_range("ns", "r", [{"type": "Pod", "max": {"memory": "4Gi"}}])
    ran = check(web(memory("1Gi", "2Gi")), bound, vertical("ns", "web", {"memory": "6Gi"}))
    assert (ran.code, ran.json["workloads"][0]["resources"]["app"]) == (0, memory("2Gi", "4Gi"))


@pytest.mark.parametrize(
    ("own", "action", "options", "code"),
    [
        (memory("1Gi"), "Audit", {"target": {"memory": "3Gi"}}, 0),
        (
            memory("1Gi"),
            "Audit",
            {"target": {"memory": "3Gi"}, "controlledValues": "RequestsOnly"},
            1,
        ),
        (memory("1Gi", "2Gi"), "Deny", {}, 0),
        (memory("2Gi", "1Gi"), "Audit", {"target": {"memory": "3Gi"}}, 0),
    ],
)
def test_fix_makes_the_edits_that_no_autoscaler_would(own, action, options, code):
    policy = objects.policy(
        "p", {}, rules=[objects.rule("r", action, memory={"limit": "EqualsRequest"})]
    )
    ran = cli("fix", "-f", "-", stdin=[policy, web(own), vertical("ns", "web", **options)])
    assert (ran.code, bool(ran.out)) == (code, not code), ran.err


def test_an_autoscaler_hides_no_template_that_the_server_refuses():
    autoscaler = vertical("ns", "web", {"memory": "512Mi"}, controlledValues="RequestsOnly")
    assert "request-above-limit" in rules(findings(web(memory("1Gi", "512Mi")), autoscaler))


def test_a_first_pod_that_is_refused_is_not_saved_by_a_min_allowed():
    policy = objects.policy(
        "p", {}, rules=[objects.rule("r", "Deny", memory={"request": "Required"})]
    )
    found = findings(policy, web({}), vertical("ns", "web", minAllowed={"memory": "1Gi"}))
    assert rules(found) == ["rule-violated", "sized-elsewhere"]


def test_a_max_allowed_beyond_a_quota_or_a_rule_is_warned_of():
    policy = objects.policy("p", {}, rules=[objects.rule("r", "Deny", memory={"max": "6Gi"})])
    others = policy, web(memory("1Gi", "1Gi")), objects.quota("ns", "q", {"requests.memory": "7Gi"})
    assert rules(findings(*others, vertical("ns", "web", maxAllowed={"memory": "6Gi"}))) == [
        "sized-elsewhere"
    ]
    found = findings(*others, vertical("ns", "web", maxAllowed={"memory": "8Gi"}))
    assert rules(found) == ["sized-elsewhere", "sized-elsewhere", "autoscaler-above-quota"]
    assert "may come to be refused" in found[1]["message"] and "8Gi of 7Gi" in found[2]["message"]


def test_an_off_without_quotes_is_named():
    (note,) = (
        w
        for w in check(web({}), vertical("ns", "web", mode=False)).json["warnings"]
        if w["rule"] == "not-checked"
    )
    assert 'write "Off" in quotes' in note["message"]


def test_fix_leaves_what_an_autoscaler_sets_and_mends_the_rest():
    equal = {"limit": "EqualsRequest"}
    policy = objects.policy("p", {}, rules=[objects.rule(cpu=equal, memory=equal)])
    own = {"requests": {"cpu": 1, "memory": "1Gi"}, "limits": {"cpu": 2, "memory": "2Gi"}}
    autoscaler = vertical("ns", "web", {"memory": "3Gi"}, controlledResources=["memory"])
    ran = cli("fix", "-f", "-", stdin=[policy, web(own), autoscaler])
    assert ran.code == 1 and 'VerticalPodAutoscaler "web" sets its memory' in ran.err
    assert "cpu: 2" in ran.out.replace("'", "").replace('"', "") and "memory: 1Gi" in ran.out


@pytest.mark.parametrize(
    ("volumes", "limits", "default", "resource"),
    [
        ([{"sizeLimit": "2Gi"}], {DISK: "1Gi"}, {}, DISK),
        ([{"sizeLimit": "1Gi"}], {DISK: "1Gi"}, {}, None),
        ([{"sizeLimit": "1Gi"}, {"sizeLimit": "1Gi"}], {DISK: "1500Mi"}, {}, DISK),
        ([{"sizeLimit": "9Gi"}], {"memory": "1Gi"}, {}, None),
        ([{}], {DISK: "1Gi"}, {}, None),
        ([{}], {}, {DISK: "1Gi"}, DISK),
        ([None], {}, {DISK: "1Gi"}, None),
        ([{"medium": "Memory", "sizeLimit": "2Gi"}], {"memory": "1Gi"}, {}, "memory"),
        ([{"medium": "Memory", "sizeLimit": "2Gi"}], {DISK: "1Gi"}, {}, None),
        ([{"medium": "Memory", "sizeLimit": "64Mi"}], {}, {"memory": "1Gi"}, None),
        ([{"medium": "Memory"}], {}, {"memory": "1Gi"}, "memory"),
        ([{"medium": "HugePages", "sizeLimit": "2Gi"}], {DISK: "1Gi", "memory": "1Gi"}, {}, None),
    ],
)
def test_a_volume_is_held_to_the_limit_that_counts_it(volumes, limits, default, resource):
    """None stands for one that is only read."""
    mounts = [
        {"name": f"v{n}", "mountPath": f"/{n}", "readOnly": v is None}
        for n, v in enumerate(volumes)
    ]
    container = objects.container({"limits": limits}, volumeMounts=mounts)
    spec = {
        "containers": [container],
        "volumes": [{"name": f"v{n}", "emptyDir": v or {}} for n, v in enumerate(volumes)],
    }
    found = findings(web({}, **spec), limit_range("ns", "r", container_limits(default=default)))
    assert [(f["rule"], f["resource"]) for f in found] == (
        [("volume-above-limit", resource)] if resource else []
    )


def test_devices_that_a_newer_server_counts_in_a_quota_are_said_to_be_unchecked():
    manifests = (
        web({}, resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "t"}]),
        objects.quota("ns", "q", {"requests.nvidia.com/gpu": 1}),
    )
    for version, found in (("1.34", []), ("1.35", ["not-checked"])):
        ran = check(*manifests, flags=["--kubernetes-version", version])
        assert rules(ran.json["workloads"][0]["findings"]) == found


@pytest.mark.parametrize(
    ("flags", "left", "ignored"),
    [
        (["sized-elsewhere"], ["quota-exceeded"], 1),
        (["sized-elsewhere:sts"], ["quota-exceeded"], 1),
        (
            ["sized-elsewhere:Deployment", "heap-above-limit"],
            ["sized-elsewhere", "quota-exceeded"],
            None,
        ),
    ],
)
def test_an_ignored_warning_is_left_out_and_counted(flags, left, ignored):
    arguments = ["check", "-f", CASES / "sized-elsewhere.yaml", *(f"--ignore={f}" for f in flags)]
    result = cli(*arguments, "-o", "json").json
    assert (rules(result["workloads"][0]["findings"]), result["summary"].get("ignored")) == (
        left,
        ignored,
    )
    assert ("1 warning ignored" in cli(*arguments).out) == bool(ignored)


def test_a_kind_that_is_not_checked_can_be_ignored_alone():
    release = objects.custom("ns", "r") | {
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
    }
    manifests = (
        web(memory("1Gi")),
        limit_range("ns", "r", container_limits(min={"cpu": "1m"})),
        release,
    )
    codes = [
        check(*manifests, flags=["--fail-on=warning", f"--ignore=kind-not-checked:{kind}"]).code
        for kind in ("HelmRelease", "Application")
    ]
    assert codes == [0, 1]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("sized-elswhere", 'did you mean "sized-elsewhere"'),
        ("quota-exceeded", "is an error"),
        ("namespace-labels-unknown", "--namespace-labels"),
    ],
)
def test_what_cannot_be_ignored_is_refused(flag, words):
    ran = check(web({}), flags=["--ignore", flag])
    assert ran.code == 2 and words in ran.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cpu: $25", "prices.yaml:1: cpu: write a plain number"),
        ("cpu: 1\nmemory: 3,5", "prices.yaml:2: memory: write a plain number"),
        ("cpu: -1", "plain number"),
        ("cpu:", "plain number"),
        ("gpu: 900", '"gpu" is no resource'),
        ("cpu,25", "no list of prices"),
        ("", "no list of prices"),
    ],
)
def test_bad_prices_are_refused_before_the_cluster_is_read(tmp_path, text, words):
    (file := tmp_path / "prices.yaml").write_text(text)
    ran = cli("survey", "-A", "--prices", file)
    assert ran.code == 2 and words in ran.err
