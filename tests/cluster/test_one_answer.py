"""`check`, `plan`, `report` and the operator give one answer for the same objects."""

import os
import random

import yaml

from tests.commands import check, rules
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container_limits, workload
from tests.lab.processes import eventually

SEED = int(os.environ.get("ONE_ANSWER_SEED", 0))
STATES = {"AtRisk": "atRisk", "QuotaAtRisk": "quotaAtRisk"}


def random_workloads(rng, namespace):
    for number in range(rng.randint(1, 3)):
        cpu, memory = rng.choice(["100m", "1", "2"]), rng.choice(["64Mi", "1Gi"])
        resources = rng.choice(
            [
                None,
                {"requests": {"cpu": cpu, "memory": memory}},
                {"limits": {"cpu": cpu, "memory": memory}},
            ]
        )
        kind = rng.choice(["Deployment", "Deployment", "StatefulSet", "CronJob"])
        size = {
            "Deployment": {"replicas": rng.randint(1, 3)},
            # Without a kubelet, no pod gets ready for the next one to follow it.
            "StatefulSet": {"replicas": rng.randint(1, 3), "podManagementPolicy": "Parallel"},
            "CronJob": {"successfulJobsHistoryLimit": rng.choice([0, 5])},
        }[kind]
        found = workload(kind, namespace, f"w{number}", resources)
        yield found | {"spec": found["spec"] | size}


def random_policy(rng, name, labels):
    hard = {
        "requests.cpu": rng.choice([2, 4, 8]),
        "limits.memory": "4Gi",
        "count/pods": rng.choice([4, 9]),
    }
    parts = {
        "limits": container_limits(
            **rng.choice([{"default": {"cpu": "500m", "memory": "256Mi"}}, {"max": {"cpu": 1}}])
        ),
        "quota": {"hard": dict(rng.sample(sorted(hard.items()), rng.randint(1, 2)))},
        "rules": [objects.rule("r", rng.choice(["Audit", "Deny"]), memory={"limit": "Required"})],
    }
    return objects.policy(
        name, labels, **dict(rng.sample(sorted(parts.items()), rng.randint(2, 3)))
    )


def errors(workloads):
    """Those that keep a next pod or a rollout from running, whatever their words."""
    return {
        (found["name"], f["rule"], f["container"], f.get("resource"), f.get("wanted"))
        for found in workloads
        for f in found["findings"]
        if f["severity"] == "error" and f.get("action", "Deny") == "Deny"
    }


def test_all_four_agree_on_generated_namespaces(lab):
    rng, cases = random.Random(SEED), {}
    for number in range(16):
        name = lab.namespace(case=str(number))
        cases[name] = (
            random_policy(rng, name, lab.labels | {"case": str(number)}),
            [*random_workloads(rng, name)],
        )
    expected = {}
    for name, (policy, workloads) in cases.items():
        home = lab.api.get("namespaces", None, name)
        offline = errors(check(home, policy, *workloads).json["workloads"])
        assert errors(lab.plan(policy, *workloads, flags=["-n", name]).json["workloads"]) == offline
        expected[name] = offline
        for manifest in workloads:
            lab.api.create(manifest)

    for name, (policy, workloads) in cases.items():
        if pods := sum(found["spec"].get("replicas", 0) for found in workloads):
            lab.wait_for_pods(name, pods)
        planned = errors(lab.plan(policy, flags=["-n", name]).json["workloads"])
        # Running pods that are larger or smaller than the next ones change what a rollout needs.
        lasting = [
            {e for e in side if e[1] != "rollout-blocked-by-quota"}
            for side in (planned, expected[name])
        ]
        assert lasting[0] == lasting[1]
        expected[name] = planned
        lab.api.create(policy)
    lab.start()

    def agree(name):
        report = lab.report(name)
        assert errors(report["atRisk"] + report["quotaAtRisk"]) == expected[name]
        status = lab.api.get("appliedresourcepolicies", name, "resource-policy")["status"]
        listed = {
            (w["name"], w["state"]) for w in status.get("workloads", ()) if w["state"] in STATES
        }
        worst = {w["name"]: state for state in reversed(STATES) for w in report[STATES[state]]}
        assert listed == set(worst.items())
        assert status["atRiskWorkloads"] == len(report["atRisk"]) + len(report["quotaAtRisk"])
        return True

    for name in cases:
        lab.wait_until_ready(name)
        eventually(lambda name=name: agree(name))
    found = {error[1] for each in expected.values() for error in each}
    assert len(found) >= 4 and not all(expected.values()), found


def test_the_runs_that_a_cron_job_keeps_count_in_plan_as_in_check(lab):
    name, file = lab.namespace(), ROOT / "tests/cases/kept-runs.yaml"
    manifests = list(yaml.safe_load_all(file.read_text()))
    for ran in (check(*manifests), lab.plan(*manifests, flags=["-n", name])):
        ((finding,),) = (found["findings"] for found in ran.json["workloads"])
        assert (ran.code, rules([finding]), finding["wanted"]) == (1, ["quota-exceeded"], "6")


def test_a_draft_quotes_a_namespace_that_reads_as_a_number(lab):
    lab.api.create(objects.namespace("1e3"))
    draft = lab.cli("survey", "-n", "1e3", "-o", "yaml").out
    assert "'1e3'" in draft
    assert (
        lab.cli("plan", "-f", "-", "-o", "json", stdin=draft).json["namespaces"][0]["name"] == "1e3"
    )


def test_a_plan_that_is_cut_short_shows_the_largest_workloads(lab):
    name = lab.namespace()
    files = [
        workload("Deployment", name, f"w{n}", {"limits": {"cpu": n}}, replicas=n) for n in (2, 4, 3)
    ]
    bound = objects.limit_range(name, "r", container_limits(max={"cpu": 1}))
    text = lab.cli("plan", "-f", "-", "--limit", 2, stdin=[bound, *files]).out
    assert [f"Deployment/w{n} ({n} pods) would be refused" in text for n in (2, 3, 4)] == [
        False,
        True,
        True,
    ]


def test_pods_that_cannot_be_replaced_keep_their_charge_and_crowd_out_no_other(lab):
    name, small = lab.namespace(), {"limits": {"cpu": 1, "memory": "64Mi"}}
    lab.api.create(workload("Deployment", name, "w", {"requests": {"memory": "1Gi"}}, replicas=2))
    lab.api.create(workload("Deployment", name, "v", small))
    lab.wait_for_pods(name, 3)
    limits = container_limits(default={"cpu": 2, "memory": "256Mi"})
    policy = objects.policy("p", lab.labels, limits=limits, quota={"hard": {"requests.cpu": 4}})
    planned = lab.plan(policy).json
    assert {w["name"]: rules(w["findings"]) for w in planned["workloads"]} == {
        "v": [],
        "w": ["request-above-default-limit"],
    }
    assert planned["quotas"][0]["after"] == planned["requests"]["cpu"]["after"] == "1"


def test_a_deploy_that_keeps_fewer_runs_frees_their_room(lab):
    name = lab.namespace()
    lab.quota(name, {"count/pods": 3})
    nightly = lab.api.create(workload("CronJob", name, "nightly"))
    ran = {"status": {"lastScheduleTime": nightly["metadata"]["creationTimestamp"]}}
    lab.api.patch("cronjobs", name, "nightly/status", ran)
    for number in range(3):
        lab.api.create(objects.pod(name, f"run-{number}"))
        lab.api.patch("pods", name, f"run-{number}/status", {"status": {"phase": "Succeeded"}})
    (trouble,) = lab.report(name)["quotaAtRisk"]
    assert "CronJob/nightly keeps 3 pods of finished runs" in trouble["findings"][0]["message"]
    for history, code in ((3, 1), (2, 0)):
        changed = workload("CronJob", name, "nightly")
        changed["spec"]["successfulJobsHistoryLimit"] = history
        assert lab.plan(changed).code == code
