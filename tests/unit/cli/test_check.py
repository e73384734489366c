import json
import subprocess
import sys

import pytest

from tests.commands import check, cli, rules
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, pod, workload

EXAMPLES = ROOT / "manifests/examples"
STRICT = objects.policy("strict", {"tier": "a"}, qos={"minimum": "Guaranteed"})


def test_the_examples_give_findings_with_file_and_line():
    ran = cli("check", "-f", EXAMPLES / "policy.yaml", EXAMPLES / "shop.yaml", "-o", "json")
    cart, search, invoices = ran.json["workloads"]
    assert ran.code == 1
    assert (cart["admitted"], cart["qosClass"], rules(cart["findings"])) == (
        True,
        "Burstable",
        ["qos-below-minimum"],
    )
    assert cart["resources"]["server"]["limits"] == {"cpu": "300m", "memory": "128Mi"}
    refusal = search["findings"][0]
    assert (search["admitted"], refusal["container"]) == (False, "index")
    assert "above the default limit 256Mi" in refusal["message"]
    lines = (EXAMPLES / "shop.yaml").read_text().splitlines()
    assert "cpu: 200m" in lines[cart["findings"][0]["line"] - 1]
    assert (invoices["qosClass"], invoices["findings"]) == ("Guaranteed", [])


def test_sarif_points_at_the_same_lines():
    found = cli("check", EXAMPLES, "-o", "json").json
    findings = [*found["warnings"], *(f for w in found["workloads"] for f in w["findings"])]
    (run,) = cli("check", EXAMPLES, "-o", "sarif").json["runs"]
    places = [
        (r["ruleId"], r["level"], r["locations"][0]["physicalLocation"]["region"]["startLine"])
        for r in run["results"]
    ]
    assert places == [(f["rule"], f["severity"], f["line"]) for f in findings] != []
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == set(rules(findings))


def test_every_kind_with_a_template_is_judged_and_others_are_passed_over():
    kinds = [
        "Deployment",
        "StatefulSet",
        "DaemonSet",
        "ReplicaSet",
        "ReplicationController",
        "Job",
        "CronJob",
    ]
    others = [
        {"apiVersion": "v1", "kind": "Service"},
        {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job"},
    ]
    ran = check(
        STRICT,
        objects.namespace("shop", {"tier": "a"}),
        *others,
        *(workload(kind, None, "w") for kind in kinds),
        flags=["-n", "shop"],
    )
    assert [(w["kind"], w["namespace"], rules(w["findings"])) for w in ran.json["workloads"]] == [
        (kind, "shop", ["qos-below-minimum"]) for kind in kinds
    ]


def test_claims_and_claim_templates_are_held_to_their_bounds():
    bounds = [
        {"type": "PersistentVolumeClaim", "min": {"storage": "1Gi"}, "max": {"storage": "5Gi"}}
    ]
    database = workload(
        "StatefulSet", "ns", "db", volumeClaimTemplates=[objects.claim(None, "data", "6Gi")]
    )
    ran = check(
        objects.policy("p", {}, limits=bounds),
        objects.claim("ns", "a", "1G"),
        objects.claim("ns", "b", "5Gi"),
        database,
    )
    assert [(w["admitted"], rules(w["findings"])) for w in ran.json["workloads"]] == [
        (False, ["claim-below-min"]),
        (True, []),
        (False, ["claim-above-max"]),
    ]


def test_two_limit_ranges_make_the_outcome_random():
    ranges = [
        objects.limit_range("ns", f"r{cpu}", container_limits(default={"cpu": cpu}))
        for cpu in (3, 1)
    ]
    (found,) = check(*ranges, pod("ns", "p", {"requests": {"cpu": 2}})).json["workloads"]
    assert rules(found["findings"]) == ["request-above-default-limit", "random-defaults"]
    assert "(Burstable or refused)" in found["findings"][1]["message"]


@pytest.mark.parametrize(
    ("flags", "code", "warnings"),
    [
        ([], 2, ["namespace-labels-unknown"]),
        (["--namespace-labels", "other:tier=a"], 2, ["namespace-labels-unknown"]),
        (["--namespace-labels", "ns:tier=a,b=c"], 1, []),
        (["--namespace-labels", "tier=a"], 1, []),
        (["--namespace-labels", "ns:"], 0, ["no-policy-applies"]),
    ],
)
def test_it_never_passes_silently_because_no_policy_applied(flags, code, warnings):
    ran = check(STRICT, pod("ns", "p"), flags=flags)
    assert (ran.code, rules(ran.json["warnings"])) == (code, warnings)
    assert ("--namespace-labels ns:KEY=VALUE" in ran.err) == (code == 2)


def test_a_selector_on_the_name_needs_no_labels():
    by_name = objects.policy(
        "p", {"kubernetes.io/metadata.name": "ns"}, qos={"minimum": "Burstable", "action": "Deny"}
    )
    ran = check(by_name, pod("ns", "p"), pod("other", "p"))
    assert [found["admitted"] for found in ran.json["workloads"]] == [False, True]
    assert rules(ran.json["warnings"]) == ["no-policy-applies"]


def test_policy_warnings_alone_pass():
    ran = check(objects.policy("p", {}, limits=container_limits(max={"cpu": 4})))
    assert (ran.code, rules(ran.json["warnings"])) == (0, ["max-becomes-request"])


def test_users_text_stays_text():
    manifests = [
        objects.policy("p", {}, qos={"minimum": "Burstable"}),
        pod("ns", "[red]a\x1b[2J\nb"),
    ]
    out = cli("check", "-f", "-", stdin=manifests).out
    assert "ns/Pod/[red]a\\x1b[2J\\nb is BestEffort" in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check"], "no input"),
        (["check", "-f", "missing.yaml"], "missing.yaml: can't read it: No such file"),
        (["check", EXAMPLES, "--kubernetes-version", "1.29"], "1.30 or later"),
        (["check", EXAMPLES, "--namespace-labels", "tier"], "KEY=VALUE"),
        (["plan", "-f", ROOT / "tests/cases/kinds-for-workloads.yaml"], "it holds 1 HelmRelease"),
        (["explain", "deployment/a/b"], "takes pod/NAME"),
        (["check", EXAMPLES, "--at", "soon"], "write a time"),
        (["check", EXAMPLES, "--baseline", EXAMPLES / "shop.yaml"], "not the output of"),
        (["run", "--metrics-address", "8080"], "write HOST:PORT"),
    ],
)
def test_a_bad_argument_gets_one_line(arguments, cause):
    ran = cli(*arguments)
    assert (ran.code, ran.err.count("\n")) == (2, 1) and cause in ran.err


def test_check_loads_no_cluster_library():
    code = (
        "import atexit, json, sys; atexit.register(lambda: print(json.dumps(list(sys.modules))))\n"
        "from resource_policy.cli.app import main; main()"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, "check", EXAMPLES], capture_output=True, text=True
    )
    loaded = set(json.loads(result.stdout.splitlines()[-1]))
    assert result.returncode == 1 and loaded.isdisjoint({"kopf", "kubernetes", "aiohttp", "rich"})


@pytest.mark.parametrize(
    ("strict", "labels", "expected"),
    [
        ({"action": "Deny"}, {}, 2),
        ({"action": "Warn"}, {"tier": "a"}, 2),
        ({"action": "Audit"}, {}, 0),
        ({"action": "Deny", "podSelector": {"matchLabels": {"a": "b"}}}, {}, 0),
    ],
)
def test_defaults_are_held_to_the_rules_of_other_policies(strict, labels, expected):
    limits = objects.container_limits(defaultRequest={"memory": "128Mi"}, default={"memory": "1Gi"})
    asked = objects.rule("equal", memory={"limit": "EqualsRequest"}) | strict
    ran = check(objects.policy("a", {}, limits=limits), objects.policy("b", labels, rules=[asked]))
    assert rules(ran.json["warnings"]).count("defaults-break-rule") == expected


@pytest.mark.parametrize(("request_", "expected"), [("100m", 2), ("1", 0)])
def test_defaults_are_held_to_the_minimum_of_another_policy(request_, expected):
    limits = objects.container_limits(
        defaultRequest={"cpu": request_}, default={"cpu": 1, "memory": "1Gi"}
    )
    strict = objects.policy("b", {}, qos={"minimum": "Guaranteed", "action": "Deny"})
    ran = check(objects.policy("a", {}, limits=limits), strict)
    assert rules(ran.json["warnings"]).count("defaults-below-qos-minimum") == expected


@pytest.mark.parametrize(
    ("own", "defaults", "advice"),
    [
        ({"requests": {"memory": "1Gi"}}, {"default": {"memory": "256Mi"}}, "set both to 1Gi"),
        ({}, {"default": {"memory": "2Gi"}, "defaultRequest": {"memory": "128Mi"}}, "both to 2Gi"),
        ({}, {"defaultRequest": {"memory": "128Mi"}}, "limit to what it needs"),
    ],
)
def test_advice_raises_the_lower_value_and_makes_no_default_request_the_limit(
    own, defaults, advice
):
    asked = [objects.rule("equal", memory={"limit": "EqualsRequest"})]
    policy = objects.policy("a", {}, limits=objects.container_limits(**defaults), rules=asked)
    (found,) = check(policy, objects.workload("Deployment", "ns", "w", own)).json["workloads"]
    assert found["findings"] and all(advice in f["message"] for f in found["findings"])
