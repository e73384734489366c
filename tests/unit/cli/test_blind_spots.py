"""`check` judges the pods that a workload will really make, or says that it can't."""

import pytest

from tests.commands import check, cli, rules
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, pod, workload

CASES = ROOT / "tests/cases"
DENY = {"minimum": "Guaranteed", "action": "Deny"}


def case(name, *flags):
    return cli("check", "-f", CASES / f"{name}.yaml", "-o", "json", *flags)


def exempting(**selector):
    return objects.policy(
        "p", {}, qos=DENY | {"exemptions": [{"podSelector": selector, "reason": "r"}]}
    )


def exists(key):
    return {"matchExpressions": [{"key": key, "operator": "Exists"}]}


def test_an_exemption_matches_a_label_that_the_job_controller_adds():
    ran = case("job-name-exemption")
    assert (ran.code, ran.json["workloads"][0]["findings"]) == (0, [])


INDEX = "apps.kubernetes.io/pod-index"
UNSURE = ["qos-below-minimum", "label-value-unknown"]


@pytest.mark.parametrize(
    ("kind", "spec", "selector", "expected"),
    [
        ("Job", {}, {"matchLabels": {"job-name": "w"}}, []),
        ("Job", {}, {"matchLabels": {"job-name": "other"}}, ["qos-below-minimum"]),
        ("Job", {"manualSelector": True}, exists("job-name"), ["qos-below-minimum"]),
        (
            "Job",
            {"completionMode": "Indexed"},
            exists("batch.kubernetes.io/job-completion-index"),
            [],
        ),
        ("CronJob", {}, exists("batch.kubernetes.io/controller-uid"), []),
        ("CronJob", {}, {"matchLabels": {"job-name": "w"}}, UNSURE),
        ("Deployment", {}, exists("pod-template-hash"), []),
        (
            "Deployment",
            {},
            {
                "matchExpressions": [
                    {"key": "pod-template-hash", "operator": "NotIn", "values": ["a"]}
                ]
            },
            UNSURE,
        ),
        ("DaemonSet", {}, exists("controller-revision-hash"), []),
        ("StatefulSet", {}, {"matchLabels": {"statefulset.kubernetes.io/pod-name": "w-0"}}, []),
        ("StatefulSet", {"replicas": 2}, {"matchLabels": {INDEX: "0"}}, ["qos-below-minimum"]),
        ("StatefulSet", {"ordinals": {"start": 4}}, {"matchLabels": {INDEX: "4"}}, []),
    ],
)
def test_selectors_see_the_labels_that_controllers_add(kind, spec, selector, expected):
    (found,) = check(exempting(**selector), workload(kind, "ns", "w", **spec)).json["workloads"]
    assert rules(found["findings"]) == expected


def test_a_custom_kind_is_judged_by_its_template_or_named_as_not_checked():
    ran = case("custom-kind")
    ((rollout,), (note,)) = ran.json["workloads"], ran.json["warnings"]
    assert (rollout["kind"], rollout["admitted"], rules(rollout["findings"])) == (
        "Rollout",
        False,
        ["above-max"],
    )
    assert note["rule"] == "kind-not-checked" and "Cluster/orders" in note["message"]
    assert "1 object not checked" in cli("check", CASES / "custom-kind.yaml").out


@pytest.mark.parametrize(
    ("body", "judged", "noted"),
    [
        (
            {
                "spec": {
                    "template": {
                        "spec": {"containers": [{"image": "i"}], "containerConcurrency": 1}
                    }
                }
            },
            1,
            0,
        ),
        (
            {"spec": {"workers": [{"template": {"spec": {"containers": [objects.container()]}}}]}},
            0,
            1,
        ),
        (
            {
                "spec": {
                    "template": {
                        "spec": {"containers": [objects.container({"limits": {"cpu": "{{x}}"}})]}
                    }
                }
            },
            0,
            1,
        ),
        ({"rules": [{"resources": ["pods"], "verbs": ["get"]}]}, 0, 0),
        ({"spec": {"storage": {"resources": {"requests": {"storage": "1Gi"}}}}}, 0, 0),
    ],
)
def test_only_what_looks_like_a_container_is_noted(body, judged, noted):
    summary = check(objects.custom("ns", "c") | body).json["summary"]
    assert (summary["workloads"], summary["notChecked"]) == (judged, noted)


def test_an_ephemeral_volume_is_a_claim_that_strands_an_admitted_pod():
    ran = case("ephemeral-claim")
    (found,) = ran.json["workloads"]
    assert (ran.code, found["admitted"], rules(found["findings"])) == (1, True, ["claim-above-max"])
    assert (
        "50Gi"
        in (CASES / "ephemeral-claim.yaml")
        .read_text()
        .splitlines()[found["findings"][0]["line"] - 1]
    )


def test_harmful_values_get_a_warning_each():
    ran = case("harmful-values")
    assert "tiny-default-request" in rules(ran.json["warnings"])
    assert (ran.code, rules(ran.json["workloads"][0]["findings"])) == (0, ["memory-in-millibytes"])


CPU = {"requests": {"cpu": 1}, "limits": {"cpu": 2}}


@pytest.mark.parametrize(
    ("own", "before", "after"),
    [
        (
            {"limits": {"memory": "1Gi"}},
            {"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "1Gi"}},
            {
                "requests": {"cpu": "1500m", "memory": "1Gi"},
                "limits": {"cpu": "2500m", "memory": "1Gi"},
            },
        ),
        (
            {"requests": {"cpu": 4}},
            {"requests": {"cpu": "4"}},
            {"requests": {"cpu": "4"}, "limits": {"cpu": "4"}},
        ),
        ({}, {}, None),
    ],
)
def test_from_1_37_pod_level_values_are_filled_in_after_the_limit_range(own, before, after):
    containers = [objects.container(CPU, "a"), objects.container(name="b")]
    manifests = [
        objects.limit_range("ns", "r", container_limits(default={"cpu": "500m"})),
        pod("ns", "p", containers=containers, spec={"resources": own}),
    ]
    old, new = (
        check(*manifests, flags=["--kubernetes-version", v]).json["workloads"][0]
        for v in ("1.36", "1.37")
    )
    assert (old.get("podResources"), new.get("podResources")) == (before, after)
    assert new["admitted"] and (
        own or (old["qosClass"], new["qosClass"]) == ("BestEffort", "Burstable")
    )


@pytest.mark.parametrize(("version", "warned"), [("1.37", False), ("1.38", True)])
def test_a_version_past_those_that_are_known_gets_a_warning(version, warned):
    ran = check(pod("ns", "p"), flags=["--kubernetes-version", version])
    assert ("version-not-tested" in rules(ran.json["warnings"])) == warned


def test_at_shows_what_an_expiry_will_break():
    exemption = {"namespaces": ["ns"], "reason": "r", "expires": "2999-01-01T00:00:00Z"}
    manifests = [objects.policy("p", {}, qos=DENY | {"exemptions": [exemption]}), pod("ns", "p")]
    assert [
        check(*manifests, flags=["--at", at]).code for at in ("2998-12-31T23:59:59Z", "2999-01-01")
    ] == [0, 1]


def test_a_quota_refuses_a_container_without_the_value_that_it_counts():
    (found,) = case("quota-needs-values").json["workloads"]
    assert not found["admitted"]
    assert {(f["rule"], f["container"]) for f in found["findings"]} == {
        ("quota-value-missing", "wait")
    }


def test_defaults_are_named_when_they_use_up_a_quota():
    (finding,) = case("defaults-fill-quota").json["workloads"][0]["findings"]
    assert finding["rule"] == "quota-exceeded"
    assert (
        "the most is taken by Deployment/web with 6 CPUs (6 CPUs of it from defaults)"
        in finding["message"]
    )


def test_a_rollout_that_can_never_finish_gets_both_fixes():
    (finding,) = case("rollout-stuck").json["workloads"][0]["findings"]
    assert finding["rule"] == "rollout-blocked-by-quota"
    assert finding["message"].endswith(
        "raise the quota by 500m to 3 CPUs, or set maxUnavailable: 1"
    )


ONE = {"requests": {"cpu": 1}}
SURGING = {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}
CLAIMS = {"volumeClaimTemplates": [objects.claim(None, "data", "2Gi")], "replicas": 2}


@pytest.mark.parametrize(
    ("hard", "manifests", "expected"),
    [
        ({"cpu": 4}, [workload("Deployment", "ns", "w", ONE, replicas=4)], []),
        (
            {"cpu": 3},
            [workload("Deployment", "ns", "w", ONE, replicas=3)],
            ["rollout-blocked-by-quota"],
        ),
        (
            {"cpu": 3},
            [workload("Deployment", "ns", "w", ONE, replicas=3, strategy={"type": "Recreate"})],
            [],
        ),
        ({"pods": 3}, [workload("StatefulSet", "ns", "w", replicas=3)], []),
        ({"cpu": 1}, [workload("DaemonSet", "ns", "w", ONE)], ["size-unknown"]),
        (
            {"cpu": 1},
            [workload("DaemonSet", "ns", "w", ONE, **SURGING)],
            ["rollout-blocked-by-quota", "size-unknown"],
        ),
        ({"cpu": 9}, [workload("Deployment", "ns", "w", ONE, replicas="${N}")], ["size-unknown"]),
        ({"cpu": 1}, [workload("CronJob", "ns", name, ONE) for name in "ab"], []),
        (
            {"cpu": 1},
            [workload("CronJob", "ns", "a", ONE), pod("ns", "p", ONE)],
            ["quota-exceeded"],
        ),
        ({"cpu": 1}, [pod("ns", "p", ONE)] * 2, []),
        (
            {"requests.storage": "3Gi"},
            [workload("StatefulSet", "ns", "w", **CLAIMS)],
            ["quota-exceeded"],
        ),
        (
            {"requests.storage": "4Gi"},
            [workload("StatefulSet", "ns", "w", **CLAIMS), objects.claim("ns", "data-w-0", "2Gi")],
            [],
        ),
        (
            {"a.storageclass.storage.k8s.io/requests.storage": 1},
            [objects.claim("ns", "c", "1Gi")],
            ["not-checked"],
        ),
        ({"services": 0}, [pod("ns", "p")], []),
    ],
)
def test_what_each_kind_asks_of_a_quota(hard, manifests, expected):
    found = check(objects.quota("ns", "q", hard), *manifests).json["workloads"]
    assert [rule for each in found for rule in rules(each["findings"])] == expected


def test_an_autoscaler_is_told_how_many_replicas_fit():
    ran = check(
        objects.quota("ns", "q", {"cpu": "6500m"}),
        workload("Deployment", "ns", "w", ONE, replicas=2),
        pod("ns", "p", ONE),
        objects.autoscaler("ns", "w", 10),
    )
    (finding,) = ran.json["workloads"][0]["findings"]
    assert (ran.code, finding["rule"]) == (0, "autoscaler-above-quota")
    assert (
        "may ask for 10 replicas, and 5 fit in 6500m CPU; raise the quota by 4500m to 11 CPUs"
        in finding["message"]
    )
