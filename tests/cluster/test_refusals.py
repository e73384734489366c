"""Whatever the server refuses is shown, whether or not the model explains it."""

import random
from datetime import UTC, datetime

import pytest

from resource_policy.core.apiserver.messages import refused_pod
from tests.commands import rules
from tests.lab import objects
from tests.lab.injector import injecting, webhook
from tests.lab.objects import container, container_limits, rule, workload
from tests.lab.processes import eventually
from tests.records import owned_by

BASELINE = {"pod-security.kubernetes.io/enforce": "baseline"}
KINDS = ("Deployment", "StatefulSet", "Job", "ReplicationController", "ReplicaSet")


def only(lab, namespace, section):
    (found,) = eventually(lambda: lab.report(namespace)[section])
    return found


def due_now(lab, cron_job):
    """The controller makes up for a run that it has missed."""
    made = lab.api.create(cron_job | {"spec": cron_job["spec"] | {"schedule": "0 0 1 * *"}})
    where = made["metadata"]["namespace"], f"{made['metadata']['name']}/status"
    lab.api.patch("cronjobs", *where, {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}})


@pytest.mark.parametrize(
    ("kind", "pod_spec", "words"),
    [
        ("Deployment", {"priorityClassName": "gone"}, "no PriorityClass with name gone"),
        ("Deployment", {"hostNetwork": True}, "violates PodSecurity"),
        ("StatefulSet", {"hostNetwork": True}, "violates PodSecurity"),
        ("Job", {"runtimeClassName": "gone"}, 'RuntimeClass "gone" not found'),
    ],
)
def test_a_refusal_for_no_resource_rule_is_shown_in_the_servers_words(lab, kind, pod_spec, words):
    namespace = lab.namespace(**BASELINE)
    lab.api.create(workload(kind, namespace, "web", None, pod_spec))
    assert words in only(lab, namespace, "blocked")["findings"][0]["message"]
    assert " 1 blocked" in lab.cli("report", "-n", namespace).out
    explained = lab.explain(namespace, f"{kind}/web")
    assert words in explained and "Its next pod would be refused" in explained


def test_every_refusal_by_a_quota_is_quota_blocked_everywhere(lab):
    lab.api.apply(objects.priority_class("reserved"))
    scopes, jobs, sets, claims = homes = [lab.namespace() for _ in range(4)]
    operator = lab.start()
    lab.policy(qos={"minimum": "Burstable"})
    lab.quota(jobs, {"count/jobs.batch": 0})
    lab.quota(sets, {"count/replicasets.apps": 0})
    lab.quota(claims, {"requests.storage": "5Gi"})
    lab.api.create(workload("Deployment", scopes, "web", None, {"priorityClassName": "reserved"}))
    due_now(lab, workload("CronJob", jobs, "web"))
    lab.api.create(workload("Deployment", sets, "web"))
    data = objects.claim(None, "data", "10Gi")
    lab.api.create(workload("StatefulSet", claims, "web", volumeClaimTemplates=[data]))
    causes = (
        "match these scopes",
        "count/jobs.batch",
        "count/replicasets.apps",
        "requests.storage",
    )
    for namespace, cause in zip(homes, causes, strict=True):
        assert cause in str(only(lab, namespace, "quotaBlocked"))
        assert not lab.report(namespace, "--ask-server")["blocked"]
        eventually(
            lambda n=namespace, c=cause: (
                operator.scrape().total("quota_blocked_workloads", namespace=n) == 1
                and any(c in e["message"] for e in lab.events(n, "PodsRefusedByQuota"))
            )
        )
    eventually(lambda: [w["state"] for w in lab.status()["worstWorkloads"]] == ["QuotaBlocked"] * 4)


def test_bare_containers_and_a_sidecar_on_some_pods_are_blocked_by_the_quota(lab):
    namespace = lab.namespace()
    three = {"containers": [container(name=name) for name in "abc"]}
    lab.api.create(workload("Deployment", namespace, "web", None, three))
    lab.wait_for_pods(namespace, 1)
    with injecting(lab, namespace, container(name="proxy", restartPolicy="Always")):
        lab.api.patch("deployments", namespace, "web", {"spec": {"replicas": 2}})
        lab.wait_for_pods(namespace, 2)
        lab.quota(namespace, dict.fromkeys(("cpu", "memory", "limits.cpu", "limits.memory"), "9G"))
        lab.api.patch("deployments", namespace, "web", {"spec": {"replicas": 3}})
        found = only(lab, namespace, "quotaBlocked")
    assert "quota-value-missing" in rules(found["findings"])
    assert not lab.report(namespace)["blocked"]


def test_no_rule_is_called_met_beside_its_refusal(lab):
    namespace = lab.namespace()
    lab.cluster.wait_for_enforcement()
    with injecting(lab, namespace, container(name="proxy")):
        lab.policy(rules=[rule(action="Deny", cpu={"request": "Required"})])
        eventually(lambda: lab.api.dry_run(objects.pod(namespace, "p")).status == 403)
        lab.api.create(workload("Deployment", namespace, "web", objects.BURSTABLE))
        only(lab, namespace, "blocked")
        explained = lab.explain(namespace, "deploy/web")
    assert '"proxy"' in explained and ": met" not in explained


def test_a_suspended_cron_job_is_said_to_be_so(lab):
    namespace = lab.namespace()
    lab.api.create(workload("CronJob", namespace, "nightly"))
    assert "suspended" not in lab.explain(namespace, "cj/nightly")
    lab.api.patch("cronjobs", namespace, "nightly", {"spec": {"suspend": True}})
    assert "it is suspended" in lab.explain(namespace, "cj/nightly")


def test_a_custom_owners_refusal_for_another_cause_is_in_the_summary(lab):
    namespace = lab.namespace()
    owner = objects.custom(namespace, "db")
    lab.api.create(owned_by(objects.failed_create(owner, "the image is not signed"), owner))
    out = lab.cli("report", "-n", namespace).out
    assert "the image is not signed" in out and "1 with a refusal" in out


@pytest.mark.parametrize("seed", range(2))
def test_every_workload_that_is_short_of_pods_is_in_the_report(lab, seed):
    chance, wanted = random.Random(seed), {}
    lab.api.apply(objects.priority_class("reserved"))
    quotas = [
        {"pods": 3},
        {"count/pods": 4},
        {"requests.cpu": 2},
        {"count/replicasets.apps": 1},
        {"persistentvolumeclaims": 1},
    ]
    specs = [
        {},
        {},
        {"hostPID": True},
        {"priorityClassName": "gone"},
        {"priorityClassName": "reserved"},
    ]
    homes = [lab.namespace(**chance.choice([BASELINE, {}])) for _ in range(8)]
    for namespace in homes:
        lab.quota(namespace, chance.choice(quotas))
        if chance.random() < 0.5:
            lab.api.create(
                objects.limit_range(namespace, "l", container_limits(max={"cpu": "600m"}))
            )
    refusal = {"allowed": False, "status": {"message": "unsigned"}}
    large = container({"limits": {"cpu": 3}}, name="proxy")
    with webhook(lab, homes[0], refusal), injecting(lab, homes[1], large):
        for namespace, number in ((namespace, n) for namespace in homes for n in range(5)):
            kind, count = chance.choice(KINDS), chance.randint(1, 3)
            spec = {"parallelism" if kind == "Job" else "replicas": count}
            if kind == "StatefulSet":
                claims = [objects.claim(None, "data", "1Gi")] * chance.randint(0, 1)
                spec |= {"podManagementPolicy": "Parallel", "volumeClaimTemplates": claims}
            size = chance.choice([None, {"limits": {"cpu": "500m"}}, {"limits": {"cpu": 1}}])
            made = workload(kind, namespace, f"w{number}", size, chance.choice(specs), **spec)
            if lab.api.dry_run(made).status == 201:
                lab.api.create(made)
                wanted[namespace, f"w{number}"] = count

        def all_are_shown():
            found = lab.cli("report", "-A", "-o", "json").json
            shown = {(w["namespace"], w["name"]) for w in found["blocked"] + found["quotaBlocked"]}
            pods = [
                (p["metadata"]["namespace"], p["metadata"].get("labels", {}).get("app"))
                for p in lab.api.list("pods")
            ]
            short = {key for key, count in wanted.items() if pods.count(key) < count}
            assert short == shown & wanted.keys()
            return short

        assert 10 < len(eventually(all_are_shown, interval=0.5)) < len(wanted)


def test_a_refusal_by_a_quota_that_the_namespace_does_not_list_stands(lab):
    """A ClusterResourceQuota leaves the same traces as a quota that is gone."""
    home, operator = lab.namespace(), lab.start()
    lab.policy(qos={"minimum": "Burstable"})
    lab.api.create(workload("StatefulSet", home, "db"))
    (first,) = lab.wait_for_pods(home, 1)
    lab.api.patch("statefulsets", home, "db", {"spec": {"replicas": 2}})  # It waits for the first.
    owner = first["metadata"]["ownerReferences"][0]
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e", "namespace": home}}
    about = {key: owner[key] for key in ("apiVersion", "kind", "name", "uid")}
    event |= {"involvedObject": about | {"namespace": home}, "reason": "FailedCreate"}
    event |= {"type": "Warning", "lastTimestamp": f"{datetime.now(UTC):%FT%TZ}"}

    def refuse(name):
        words = (
            f'Create Pod {name} in StatefulSet db failed error: pods "{name}" is forbidden:'
            " exceeded quota: for-team, requested: pods=1, used: pods=9, limited: pods=9"
        )
        lab.api.apply(event | {"message": words})

    refuse("db-1")
    assert "ClusterResourceQuota" in str(only(lab, home, "quotaBlocked"))
    assert "lifted" not in lab.cli("report", "-n", home).out
    eventually(lambda: operator.scrape().total("quota_blocked_workloads", namespace=home) == 1)
    assert refused_pod(lab.events(home, "FailedCreate")[0]["message"]) == "db-1"


def test_a_plan_that_deletes_the_quota_lifts_its_refusal(lab):
    lab.quota(home := lab.namespace(), {"pods": 1})
    lab.api.create(workload("Deployment", home, "web", replicas=2))
    eventually(lambda: "exceeded quota" in lab.explain(home, "deploy/web"))
    planned = lab.plan(flags=["-n", home, "--delete", "resourcequota/team"])
    assert "refused-by-server" not in planned.out and planned.code == 0


def test_the_quota_that_gke_keeps_gives_no_warning(lab):
    hard = {
        "count/ingresses.extensions": 100,
        "count/jobs.batch": "5k",
        "pods": 1500,
        "services": 500,
    }
    lab.api.create(objects.quota(home := lab.namespace(), "gke-resource-quotas", hard))
    deploy = [workload(kind, home, "web") for kind in ("Deployment", "DaemonSet")]
    assert lab.plan(*deploy, flags=["--fail-on", "warning"]).code == 0
    lab.api.create(deploy[0])
    lab.wait_for_pods(home, 1)
    assert "gke" not in lab.cli("report", "-n", home).out
