"""Predictions for the pods that workloads really make, held to what the controllers then do."""

from datetime import UTC, datetime

from tests.commands import rules
from tests.lab import objects
from tests.lab.api import path
from tests.lab.injector import webhook
from tests.lab.objects import container_limits, pod, rule, workload
from tests.lab.processes import eventually
from tests.records import owned_by

MAX_2 = container_limits(max={"cpu": 2})


def cpus(count):
    return {"limits": {"cpu": count}}


def planned(lab, **spec):
    ran = lab.plan(objects.policy("main", lab.labels, **spec))
    return ran.code, {w["name"]: w for w in ran.json["workloads"]}


def test_a_job_that_admission_exempts_is_not_reported(lab):
    lab.cluster.wait_for_enforcement()
    namespace, operator = lab.namespace(), lab.start()
    selector = {"matchExpressions": [{"key": "batch.kubernetes.io/job-name", "operator": "Exists"}]}
    qos = {
        "minimum": "Guaranteed",
        "action": "Deny",
        "exemptions": [{"podSelector": selector, "reason": "r"}],
    }
    lab.policy(qos=qos)
    eventually(lambda: lab.api.dry_run(pod(namespace, "p")).status == 403)
    lab.api.create(workload("CronJob", namespace, "nightly"))
    lab.api.create(workload("Job", namespace, "once"))
    lab.wait_for_pods(namespace, 1)
    eventually(lambda: operator.scrape().total("exempt_pods") == 1)
    assert (lab.status()["atRiskWorkloads"], planned(lab, qos=qos)[0]) == (0, 0)


def test_a_paused_deployment_is_at_risk_by_its_replica_set(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(workload("Deployment", namespace, "web", cpus(4)))
    lab.wait_for_pods(namespace, 1)
    lab.api.patch(
        "deployments",
        namespace,
        "web",
        {
            "spec": {
                "paused": True,
                "template": {"spec": {"containers": [objects.container(cpus(1))]}},
            }
        },
    )
    assert planned(lab, limits=MAX_2)[0] == 1
    lab.policy(limits=MAX_2)
    lab.wait_until_ready()
    eventually(lambda: operator.scrape().total("at_risk_workloads", namespace=namespace) == 1)
    lab.api.delete("pods", namespace)
    eventually(
        lambda: any("maximum cpu" in e["message"] for e in lab.events(namespace, "FailedCreate"))
    )


def test_a_custom_owners_refusal_outlasts_its_pods_and_ends_with_the_bound(lab):
    namespace, operator = lab.namespace(), lab.start()
    owner = objects.custom(namespace, "spark")
    lab.api.create(owned_by(pod(namespace, "done", cpus(4)), owner))
    lab.api.patch("pods", namespace, "done/status", {"status": {"phase": "Succeeded"}})
    assert not planned(lab, limits=MAX_2)[1]["spark"]["admitted"]
    lab.policy(limits=MAX_2)
    refused = eventually(
        lambda: (r := lab.api.dry_run(pod(namespace, "p", cpus(4)))).status == 403 and r
    )
    lab.api.create(objects.failed_create(owner, f"Error creating: {refused.json()['message']}"))
    lab.api.delete("pods", namespace)
    eventually(
        lambda: (
            not operator.scrape().select("at_risk_workloads", namespace=namespace)
            and operator.scrape().total("blocked_workloads", namespace=namespace) == 1
        )
    )
    assert "maximum cpu usage" in lab.cli("explain", "cluster/spark", "-n", namespace).out
    assert rules(planned(lab, limits=MAX_2)[1]["spark"]["findings"]) == [
        "refused-by-server",
        "kind-not-checked",
    ]
    lab.policy(limits=container_limits(max={"cpu": 4}))
    eventually(lambda: not operator.scrape().select("blocked_workloads", namespace=namespace))
    assert rules(lab.report(namespace)["warnings"]) == ["failed-create"]


def test_pods_that_a_webhook_enlarged_are_judged_as_they_run(lab):
    namespace = lab.namespace()
    larger = [
        {
            "op": "add",
            "path": "/spec/containers/0/resources",
            "value": {"requests": {"cpu": "3"}, "limits": {"cpu": "3"}},
        }
    ]
    with webhook(lab, namespace, {"patch": larger}):
        lab.api.create(workload("Deployment", namespace, "web", cpus(1)))
        lab.wait_for_pods(namespace, 1)
        error, _ = found = planned(lab, limits=MAX_2)[1]["web"]["findings"]
        assert rules(found) == ["above-max", "sized-elsewhere"]
        assert "cpu limit 3 is above" in error["message"] and "a webhook sets" in error["message"]
        lab.api.create(objects.limit_range(namespace, "r", MAX_2))
        eventually(lambda: lab.api.dry_run(pod(namespace, "p", cpus(1))).status == 403)


def test_another_webhooks_refusal_is_reported_and_is_in_no_metric(lab):
    namespace = lab.namespace()
    lab.api.create(objects.limit_range(namespace, "r", MAX_2))
    with webhook(
        lab,
        namespace,
        {"allowed": False, "status": {"message": "must be less than or equal to cpu limit"}},
    ):
        lab.api.create(workload("ReplicaSet", namespace, "web", cpus(1)))
        eventually(lambda: lab.api.get("replicasets", namespace, "web")["status"].get("conditions"))
        (found,) = lab.report(namespace)["blocked"]
    assert "admission webhook" in found["findings"][0]["message"]


def test_claims_that_a_new_bound_strands_or_freezes_are_named(lab):
    namespace, bound = (
        lab.namespace(),
        [{"type": "PersistentVolumeClaim", "max": {"storage": "10Gi"}}],
    )
    claim = lab.api.create(objects.claim(namespace, "data", "50Gi"))
    volume = {
        "name": "scratch",
        "ephemeral": {"volumeClaimTemplate": {"spec": objects.claim(None, "c", "50Gi")["spec"]}},
    }
    lab.api.create(
        workload("Deployment", namespace, "web", pod_spec={"volumes": [volume]}, replicas=0)
    )
    code, found = planned(lab, limits=bound)
    assert (code, found["web"]["admitted"]) == (1, True)
    assert "would never start" in found["web"]["findings"][0]["message"]
    assert "no longer be updated or expanded" in found["data"]["findings"][0]["message"]
    lab.api.create(objects.limit_range(namespace, "r", bound))
    url, label = (
        f"{path('persistentvolumeclaims', namespace, claim['metadata']['name'])}?dryRun=All",
        {"metadata": {"labels": {"a": "b"}}},
    )
    eventually(
        lambda: lab.api.raw("PATCH", url, label, "application/merge-patch+json").status == 403
    )
    lab.api.patch("deployments", namespace, "web", {"spec": {"replicas": 1}})
    lab.wait_for_pods(namespace, 1)
    eventually(lambda: lab.events(namespace, "FailedBinding"))


def test_explain_says_where_a_limit_range_bars_a_resize(lab):
    namespace = lab.namespace()
    lab.api.create(pod(namespace, "p", cpus(4), nodeName="a"))
    lab.api.create(objects.limit_range(namespace, "r", MAX_2))
    eventually(lambda: lab.api.dry_run(pod(namespace, "q", cpus(4))).status == 403)
    patch = {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": 3}}}]}}
    response = lab.api.raw(
        "PATCH",
        f"{path('pods', namespace, 'p')}/resize",
        patch,
        "application/strategic-merge-patch+json",
    )
    told = "an in-place resize is refused" in lab.cli("explain", "p", "-n", namespace).out
    assert (response.status, told) == (
        (403, True) if lab.cluster.version >= "1.33" else (404, False)
    )


def test_a_rule_is_flagged_counted_announced_and_explained(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(
        workload(
            "Deployment",
            namespace,
            "web",
            {"requests": {"memory": "1Gi"}, "limits": {"cpu": 1}},
            replicas=2,
        )
    )
    lab.api.create(pod(namespace, "old", labels={"old": "yes"}))
    lab.wait_for_pods(namespace, 3)
    expiring = [
        {
            "podSelector": {"matchLabels": {"old": "yes"}},
            "reason": "r",
            "expires": "2999-01-01T00:00:00Z",
        }
    ]
    spec = {
        "rules": [
            rule("memory", memory={"limit": "EqualsRequest"}, exemptions=expiring),
            rule("cpu", cpu={"limit": "Forbidden"}),
        ]
    }
    lab.policy(**spec)

    def flagged():
        found = (p["metadata"] for p in lab.api.list("pods", namespace))
        return [m for m in found if m["labels"].get("resourcepolicy.dev/rule-violation") == "true"]

    (first, _) = eventually(lambda: len(found := flagged()) == 2 and found)
    reason = first["annotations"]["resourcepolicy.dev/rule-reason"]
    assert (
        'rule "memory" of policy "main": container "app": no memory limit;'
        " set the memory limit to 1Gi"
    ) in reason
    assert eventually(lambda: lab.events(namespace, "RuleViolated"))[0]["message"] == reason
    eventually(lambda: (lab.status()["violatingPods"], lab.status()["exemptPods"]) == (2, 1))
    scrape = operator.scrape()
    assert scrape.by("rule_violations", "policy", "rule") == {
        ("main", "memory"): 2,
        ("main", "cpu"): 2,
    }
    assert (
        scrape.total("exemption_expiry_timestamp_seconds")
        == datetime(2999, 1, 1, tzinfo=UTC).timestamp()
    )
    report = lab.report(namespace)
    assert {f["policyRule"] for f in report["violations"][0]["findings"]} == {"memory", "cpu"}
    assert report["expiringExemptions"][0]["expires"] == "2999-01-01T00:00:00Z"
    later = lab.plan(flags=["--at", "2999-01-01"]).json["workloads"]
    assert rules(next(w for w in later if w["name"] == "old")["findings"]) == ["rule-violated"]
    change = lab.cli("explain", "deploy", "web", "-n", namespace, "-o", "json").json["shapes"][0][
        "change"
    ]
    assert [(edit["field"], edit["value"]) for edit in change] == [
        ("resources.limits.cpu", None),
        ("resources.requests.cpu", "1"),
        ("resources.limits.memory", "1Gi"),
    ]
    lab.policy()
    eventually(lambda: not flagged())


def test_explain_leads_with_an_oom_kill_and_urges_nothing_on_a_pod_that_complies(lab):
    namespace = lab.namespace()
    lab.api.create(
        pod(
            namespace,
            "p",
            {"requests": {"memory": "64Mi"}, "limits": {"memory": "128Mi"}},
            nodeName="a",
            priorityClassName="system-cluster-critical",
        )
    )
    status = {
        "name": "app",
        "image": "i",
        "imageID": "",
        "ready": False,
        "restartCount": 3,
        "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}},
    }
    lab.api.patch("pods", namespace, "p/status", {"status": {"containerStatuses": [status]}})
    text = lab.cli("explain", "pod/p", "-n", namespace).out
    assert "OOMKilled at its memory limit of 128Mi" in text.splitlines()[0]
    assert "never evicted" in text and "set " not in text and "Smallest change" not in text
    assert lab.report(namespace)["oomKilled"] == [{"namespace": namespace, "name": "p"}]


def test_flags_get_past_a_mutator_of_pod_updates(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.api.create(pod(namespace, "p"))
    stamp = [{"op": "add", "path": "/metadata/annotations", "value": {"stamp": "now"}}]
    with webhook(lab, namespace, {"patch": stamp}, ["CREATE", "UPDATE"]):
        lab.policy(qos={"minimum": "Burstable"})
        assert eventually(lambda: lab.flag(namespace, "p")) == "BestEffort"
    assert operator.scrape().total("write_errors_total") == 0


def test_flags_that_are_refused_show_in_the_status(lab):
    namespace = lab.namespace()
    lab.start()
    lab.api.create(pod(namespace, "p"))
    with webhook(
        lab, namespace, {"allowed": False, "status": {"message": "frozen"}}, ["CREATE", "UPDATE"]
    ):
        lab.policy(qos={"minimum": "Burstable"})
        (warning,) = eventually(lambda: lab.status().get("warnings"))
        assert warning["rule"] == "flags-refused" and "frozen" in warning["message"]
    eventually(lambda: lab.flag(namespace, "p") and not lab.status().get("warnings"))
