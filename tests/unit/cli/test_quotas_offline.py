"""What `check` makes of hooks, autoscalers, classes and keys under a quota."""

import pytest

from tests.commands import check, rules
from tests.lab import objects
from tests.lab.objects import autoscaler, container_limits, quota, workload
from tests.unit.cli.test_blind_spots import case

HALF = {"requests": {"cpu": "500m"}}
TWO_CPUS = quota("ns", "q", {"requests.cpu": 2})
DEFAULTS = container_limits(defaultRequest={"cpu": "100m"})


def findings(ran):
    return [finding for found in ran.json["workloads"] for finding in found["findings"]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("default-class", ["quota-exceeded"]),
        ("hugepages", ["invalid-resource"]),
        ("helm-hooks", []),
        ("keda", ["quota-exceeded", "autoscaler-above-quota"]),
        ("rollout-at-maximum", ["rollout-blocked-at-maximum"]),
    ],
)
def test_each_case_has_its_findings(name, expected):
    assert rules(findings(case(name))) == expected


def hook(name, cpu, **annotations):
    job = workload("Job", "ns", name, {"requests": {"cpu": cpu}})
    keys = {
        "helm": "helm.sh/hook",
        "argo": "argocd.argoproj.io/hook",
        "wave": "argocd.argoproj.io/sync-wave",
    }
    job["metadata"]["annotations"] = {keys[key]: value for key, value in annotations.items()}
    return job


@pytest.mark.parametrize(
    ("hooks", "fits"),
    [
        ([hook("a", 1, helm="pre-upgrade"), hook("b", 1, helm="pre-upgrade")], True),
        ([hook("a", 2, helm="pre-install")], True),
        ([hook("a", 2, helm="pre-install, pre-upgrade")], False),
        ([hook("a", 1, argo="PreSync"), hook("b", 1, argo="PostSync")], True),
        ([hook("a", 1, argo="PreSync"), hook("b", 1, argo="PreSync", wave="1")], True),
        ([hook("a", 1, argo="PreSync"), hook("b", 1, argo="PreSync")], False),
        ([hook("a", 1), hook("b", 1)], False),
    ],
)
def test_hooks_take_turns_beside_what_runs_then(hooks, fits):
    web = workload("StatefulSet", "ns", "web", HALF, replicas=2)
    assert check(TWO_CPUS, web, *hooks).code == (0 if fits else 1)


@pytest.mark.parametrize(("removal", "code"), [("before-hook-creation", 1), ("hook-succeeded", 0)])
def test_the_pods_that_hooks_leave_stay_in_a_count_of_all_pods(removal, code):
    hooks = [hook(name, 1, helm="post-install") for name in "abc"]
    for job in hooks:
        job["metadata"]["annotations"]["helm.sh/hook-delete-policy"] = removal
    assert check(quota("ns", "q", {"count/pods": 2}), *hooks).code == code
    assert check(quota("ns", "q", {"count/pods": 3}), *hooks).code == 0


def test_a_minimum_above_what_fits_gets_no_maximum_that_the_api_refuses():
    web = workload("Deployment", "ns", "web", HALF)
    found = findings(check(TWO_CPUS, web, autoscaler("ns", "web", 9, minReplicas=6)))
    assert "quota-exceeded" in rules(found) and "maxReplicas" not in str(found)


def test_replicas_above_the_maximum_are_cut_to_it():
    web = workload("Deployment", "ns", "web", HALF, replicas=10)
    assert findings(check(TWO_CPUS, web, autoscaler("ns", "web", 3))) == []


@pytest.mark.parametrize("room", range(2, 9))
def test_the_maximum_that_it_advises_leaves_no_finding(room):
    given = [quota("ns", "q", {"pods": room}), workload("Deployment", "ns", "web", HALF)]
    (found,) = findings(check(*given, autoscaler("ns", "web", 20)))
    advised = int(found["message"].rpartition("set maxReplicas: ")[2])
    assert findings(check(*given, autoscaler("ns", "web", advised))) == []


def test_a_key_of_a_policy_that_counts_nothing_is_warned_of_once():
    (found,) = case("gpu-key").json["warnings"]
    assert found["rule"] == "quota-key-ineffective"
    assert found["message"].endswith("write requests.nvidia.com/gpu")


@pytest.mark.parametrize(
    ("key", "rule", "words"),
    [
        ("limits.nvidia.com/gpu", "quota-key-ineffective", "write requests.nvidia.com/gpu"),
        ("count/deployment.apps", "quota-key-ineffective", "write count/deployments.apps"),
        ("count/deployments", "quota-key-ineffective", "write count/deployments.apps"),
        ("requests.ephemeral-storage", "quota-key-ineffective", "give them a default"),
        ("count/deployments.apps", "not-checked", "nothing here predicts"),
        ("openshift.io/imagestreams", "not-checked", "nothing here predicts"),
        ("count/redis.example.com", "not-checked", "nothing here predicts"),
        ("services.loadbalancers", "not-checked", "nothing here predicts"),
    ],
)
def test_a_key_that_counts_nothing_or_is_not_predicted_is_named(key, rule, words):
    (found,) = check(quota("ns", "q", {key: 1}), objects.pod("ns", "p")).json["warnings"]
    assert found["rule"] == rule and words in found["message"]


BUDGET = objects.policy("budget", {"team": "a"}, quota={"hard": {"requests.cpu": 4}})
HOME = objects.namespace("ns", {"team": "a"})


@pytest.mark.parametrize(
    ("others", "warned"),
    [
        ([], True),
        ([objects.policy("defaults", {}, limits=DEFAULTS)], False),
        ([objects.policy("defaults", {"team": "b"}, limits=DEFAULTS)], True),
        ([HOME, objects.limit_range("ns", "theirs", DEFAULTS)], False),
        (
            [
                HOME,
                objects.limit_range("ns", "theirs", DEFAULTS),
                objects.namespace("bare", {"team": "a"}),
            ],
            True,
        ),
    ],
)
def test_a_quota_needs_defaults_only_where_a_namespace_gets_none(others, warned):
    assert rules(check(BUDGET, *others).json["warnings"]) == ["quota-needs-defaults"] * warned


def test_equal_defaults_in_two_limit_ranges_are_not_random():
    given = [
        objects.policy("p", {}, limits=DEFAULTS),
        objects.limit_range("ns", "theirs", DEFAULTS),
    ]
    assert "random" not in check(*given, objects.pod("ns", "p")).out
