"""What someone sees who has only `admin` in one namespace, and someone with no policy yet."""

import json
import random
import re
from collections import Counter

import pytest
import yaml

from tests import generators, records
from tests.commands import check, rules
from tests.lab import objects
from tests.lab.api import Api, Refused
from tests.lab.objects import BURSTABLE, GUARANTEED, container_limits, pod, rule, workload
from tests.lab.processes import eventually

APPLIED = "appliedresourcepolicies"
LIMITS = container_limits(default={"cpu": "500m", "memory": "256Mi"}, max={"cpu": 2})
BIG = {"requests": {"memory": "1Gi"}}


def team_of(lab, namespace, role="admin"):
    cluster = lab.cluster
    cluster.kubectl(
        "-n", namespace, "create", "rolebinding", "team", f"--clusterrole={role}", "--user=team"
    )
    api = Api(cluster.server, cluster.ca, cluster.tokens["team"])
    eventually(
        lambda: (
            api.raw(
                "GET", f"/apis/resourcepolicy.dev/v1alpha1/namespaces/{namespace}/{APPLIED}"
            ).status
            == 200
        )
    )
    return api, cluster.write_kubeconfig("team", {"token": cluster.tokens["team"]})


def applied(lab, namespace):
    return lab.api.get(APPLIED, namespace, "resource-policy") or {}


def test_a_team_sees_what_applies_and_nothing_of_others(lab):
    mine, theirs, operator = lab.namespace(), lab.namespace(), lab.start()
    lab.api.create(workload("Deployment", mine, "cart", BIG))
    lab.api.create(workload("Deployment", theirs, "secret-plans", BIG))
    (running,) = lab.wait_for_pods(mine, 1)
    exemptions = [
        {
            "namespaces": [mine, theirs],
            "podSelector": {"matchLabels": {"old": "yes"}},
            "reason": f"as for {theirs}",
        },
        {"namespaces": [theirs], "reason": "theirs"},
    ]
    spec = {
        "limits": LIMITS,
        "quota": {"hard": {"pods": 9}},
        "qos": {"minimum": "Guaranteed", "exemptions": exemptions},
        "rules": [rule(memory={"max": "0.5Gi"})],
    }
    lab.policy(**spec)
    api, kubeconfig = team_of(lab, mine)
    found = eventually(
        lambda: (
            (a := api.get(APPLIED, mine, "resource-policy"))
            and a["status"]["atRiskWorkloads"]
            and a
        )
    )
    assert theirs not in json.dumps(found) and found["spec"]["minimums"][0]["exemptions"] == [
        {"podSelector": {"matchLabels": {"old": "yes"}}}
    ]
    assert [w["name"] for w in found["status"]["workloads"]] == ["cart"]
    assert "Guaranteed" in lab.cluster.kubectl("get", APPLIED, "-n", mine, "--as=team").stdout
    with pytest.raises(Refused, match="403"):
        api.patch(APPLIED, mine, "resource-policy", {"spec": None})
    with pytest.raises(Refused, match="403"):
        api.list("resourcepolicies")

    for command in (
        ("report",),
        ("explain", "deploy/cart"),
        ("explain", running["metadata"]["name"]),
        ("explain", "ns", mine),
    ):
        own, full = (
            lab.cli(*command, "-n", mine, "-o", "json", kubeconfig=k).json
            for k in (kubeconfig, None)
        )
        assert own == full, command
        assert theirs not in lab.cli(*command, "-n", mine, kubeconfig=kubeconfig).out
    text = lab.cli("explain", f"namespace/{mine}", kubeconfig=kubeconfig).out
    assert (
        'from policy "main"' in text
        and "gets requests: cpu 500m, memory 256Mi" in text
        and re.search(r"pods +1 +9 +8", text)
    )
    ran = lab.plan(
        objects.policy("main", lab.labels, **spec), flags=["-n", mine], kubeconfig=kubeconfig
    )
    assert (ran.code, ran.json["namespaces"][0]["action"]) == (1, "none")

    operator.wait_until_idle()
    lab.api.patch(APPLIED, mine, "resource-policy", {"spec": {"rules": None}})
    eventually(lambda: applied(lab, mine)["spec"] == found["spec"])
    lab.api.patch("namespaces", None, mine, {"metadata": {"labels": {"test": None}}})
    eventually(lambda: not applied(lab, mine))
    text = lab.cli("explain", running["metadata"]["name"], "-n", mine, kubeconfig=kubeconfig).out
    assert "policies were not checked" in text and "no minimum class applies" not in text


def test_someone_who_may_not_read_quotas_is_told_so(lab):
    namespace, kubectl = lab.namespace(), lab.cluster.kubectl
    kubectl(
        "create",
        "clusterrole",
        "few",
        "--verb=get,list",
        f"--resource=pods,namespaces,limitranges,{APPLIED}",
    )
    _, kubeconfig = team_of(lab, namespace, "few")
    text = lab.cli("report", "-n", namespace, kubeconfig=kubeconfig).out
    assert all(
        f"{kind} were not checked" in text
        for kind in ("ResourceQuotas", "HorizontalPodAutoscalers", "Deployments")
    )


def warnings_for(api, manifest):
    response = api.dry_run(manifest)
    return response.status, response.headers.get("Warning", "").replace('\\"', '"')


def test_apply_warns_of_what_the_pods_will_meet_and_never_refuses(lab):
    namespace = lab.namespace()
    lab.start()
    lab.policy(
        limits=LIMITS,
        qos={"minimum": "Guaranteed", "action": "Deny"},
        rules=[rule("audited", cpu={"max": "1m"})],
    )
    api, _ = team_of(lab, namespace)
    eventually(
        lambda: warnings_for(api, workload("Deployment", namespace, "w", BIG))[1], timeout=90
    )
    for kind in ("Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"):
        assert warnings_for(api, workload(kind, namespace, "w")) == (201, "")
        status, text = warnings_for(api, workload(kind, namespace, "w", BURSTABLE))
        assert (
            status == 201
            and 'container "app": cpu request 100m differs from limit 500m; set both to 500m'
            in text
        )
    ran = lab.cluster.kubectl(
        "apply",
        "--as=team",
        "-f",
        "-",
        stdin=json.dumps(workload("Deployment", namespace, "w", BIG)),
    )
    assert (
        "memory request 1Gi is above the default limit 256Mi" in ran.stderr
        and "set both to 1Gi" in ran.stderr
    )


def test_the_warning_agrees_with_check(lab):
    rng, tally, api = random.Random(9), Counter(), lab.api
    api.patch(
        "validatingadmissionpolicies",
        None,
        "resource-policy-workloads",
        {"spec": {"failurePolicy": "Fail"}},
    )
    lab.start()
    cases = {}
    while len(cases) < 20:
        namespace = lab.namespace(case=str(number := len(lab.namespaces)))
        action = rng.choice(["Warn", "Deny"])
        spec = {
            "limits": generators.limits(rng),
            "qos": generators.qos(rng, [namespace, "other"], action),
            "rules": [generators.rule(rng, "r", [namespace, "other"], action)],
        }
        manifest = objects.policy(f"p{number}", lab.labels | {"case": str(number)}, **spec)
        if not records.record(manifest).error:
            cases[namespace] = api.create(manifest) and manifest
    last = lab.namespace(case="last")
    eventually(lambda: all(applied(lab, namespace) for namespace in cases))
    lab.policy(labels={"case": "last"}, limits=LIMITS)
    eventually(lambda: warnings_for(api, workload("Deployment", last, "w", BIG))[1], timeout=90)
    for namespace, manifest in cases.items():
        home = api.get("namespaces", None, namespace)
        for _ in range(30):
            spec = generators.pod_spec(rng)
            found = workload("Deployment", namespace, "w", pod_spec=spec)
            found["spec"]["template"]["metadata"]["labels"] |= generators.labels(rng)
            status, text = warnings_for(api, found)
            if status != 201:
                continue
            (judged,) = check(
                manifest, home, found, flags=["--kubernetes-version", lab.cluster.version]
            ).json["workloads"]
            errors = [f for f in judged["findings"] if f["severity"] == "error"]
            # The server has warnings of its own, such as for a fraction of a byte.
            text *= "resource-policy-workloads" in text
            # What it can't see: pod-level resources, most bounds on a whole pod, and invalid names.
            seen = [
                f
                for f in errors
                if f["container"] and f["rule"] != "invalid-resource" and "resources" not in spec
            ]
            assert "resulted in error" not in text and bool(errors) >= bool(text) >= bool(seen), (
                manifest,
                spec,
                text,
                errors,
            )
            if "resources" not in spec:
                for rule_id, words in (
                    ("rule-violated", "breaks rule"),
                    ("qos-below-minimum", '" requires '),
                ):
                    assert (words in text) == (rule_id in rules(errors)), (
                        manifest,
                        spec,
                        text,
                        errors,
                    )
            tally[bool(errors), bool(text)] += 1
    print(dict(tally))
    assert tally[True, True] > 100 and tally[False, False] > 20


def test_survey_describes_a_cluster_without_policies_and_its_draft_refuses_nothing(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "bare", replicas=2))
    lab.api.create(pod(namespace, "sized", GUARANTEED))
    lab.api.create(pod(namespace, "big", {"requests": {"cpu": "1300m", "memory": "3Gi"}}))
    lab.wait_for_pods(namespace, 4)
    (found,) = lab.cli("survey", "-n", namespace, "-o", "json").json["namespaces"]
    assert found["classes"] == {"BestEffort": 2, "Burstable": 1, "Guaranteed": 1}
    assert (found["without"]["limits.memory"], found["spread"]["requests.cpu"]["max"]) == (
        3,
        "1300m",
    )
    assert (found["passing"]["requests-required"], found["passing"]["no-cpu-limit"]) == (2, 2)
    assert "100m / 100m / 1300m / 1300m" in lab.cli("survey", "-A").out
    text = lab.cli("survey", "-n", namespace, "-o", "yaml").out
    assert yaml.safe_load(text)["spec"]["quota"] == {
        "hard": {"requests.cpu": "5", "requests.memory": "8Gi"}
    }
    lab.cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=text)
    assert all(
        w["admitted"]
        for w in lab.cli("plan", "-f", "-", "-o", "json", stdin=text).json["workloads"]
    )
    lab.api.create(
        objects.limit_range(namespace, "theirs", container_limits(default={"cpu": "50m"}))
    )
    assert "# Left out, because" in lab.cli("survey", "-n", namespace, "-o", "yaml").out
