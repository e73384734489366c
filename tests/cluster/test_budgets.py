"""One budget for several namespaces behaves like one quota."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from resource_policy.api.names import BUDGET_LABEL, QUOTA
from tests.cluster.convergence import assert_a_new_operator_agrees
from tests.commands import check
from tests.lab import objects
from tests.lab.api import path
from tests.lab.budgets import CPU, cpus, hards, refusal, retry_now, scale, used
from tests.lab.kubelet import mark_ready
from tests.lab.objects import pod, workload
from tests.lab.processes import eventually
from tests.records import owned_by

TOTAL = {CPU: 12, "pods": 30}
GPU = "requests.nvidia.com/gpu"


def team_of(lab, count):
    return [lab.namespace(team="ml") for _ in range(count)]


def relabel(lab, namespace, team):
    lab.api.patch("namespaces", None, namespace, {"metadata": {"labels": {"team": team}}})


def tenant(lab, namespace):
    lab.cluster.kubectl("create", "serviceaccount", "dev", "-n", namespace)
    account = f"--serviceaccount={namespace}:dev"
    lab.cluster.kubectl(
        "create", "rolebinding", "dev", "--clusterrole=view", account, "-n", namespace
    )
    return "--as", f"system:serviceaccount:{namespace}:dev"


def run_until(lab, namespace, count):
    def running():
        mark_ready(lab.api, namespace)
        retry_now(lab.api, namespace)
        pods = lab.api.list("pods", namespace)
        return len(pods) == count and all(p["status"]["phase"] == "Running" for p in pods)

    eventually(running)


def drain(lab, namespace):
    lab.api.delete("pods", namespace)
    eventually(lambda: used(lab.api, namespace) <= 1)


def cpu_line(lab, namespace, *flags):
    found = lab.cli("explain", f"namespace/{namespace}", "-o", "json", *flags).json
    return next(line for line in found["quotas"] if line["resource"] == CPU)


def test_whatever_fits_is_admitted_at_the_first_try_and_the_rest_is_refused(lab):
    api, (a, b, c), alone = lab.api, team_of(lab, 3), lab.namespace()
    operator = lab.start(gate=True)
    lab.budget(TOTAL | {"requests.storage": "250Gi", "services.loadbalancers": 3})
    assert hards(api, [a, b, c, alone]) == [12] * 4
    assert BUDGET_LABEL not in api.get("resourcequotas", alone, QUOTA)["metadata"]["labels"]

    def balancer(namespace, name):
        spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
        head = {"apiVersion": "v1", "kind": "Service"}
        return head | {"metadata": {"name": name, "namespace": namespace}, "spec": spec}

    driver = api.create(pod(a, "driver", cpus(1)))
    api.create(owned_by(pod(a, "executor", cpus(8)), driver))
    api.create(objects.claim(b, "data", "200Gi"))
    for number in range(3):
        api.create(balancer(c, f"s{number}"))
    if lab.cluster.version >= "1.33":

        def resize(cpu):
            patch = {"spec": {"containers": [{"name": "app", "resources": cpus(cpu)}]}}
            url = path("pods", a, "driver/resize")
            return api.raw("PATCH", url, patch, "application/strategic-merge-patch+json").status

        assert resize(2) == 200
    else:
        api.create(pod(a, "no-resize-yet", cpus(1)))
    words = refusal(api, pod(b, "large", cpus(3)))
    assert "requested: requests.cpu=3, used: requests.cpu=10, limited: requests.cpu=12" in words
    assert "team=ml" in words and a not in words
    assert refusal(api, pod(b, "large", cpus(3)))
    assert "requests.storage=60Gi" in refusal(api, objects.claim(c, "more", "60Gi"))
    assert "services.loadbalancers" in refusal(api, balancer(a, "s"))
    api.create(pod(b, "fits", cpus(2)))
    api.create(pod(alone, "large", cpus(12)))

    counts = {CPU: 2, "pods": 0, "requests.storage": 1, "services.loadbalancers": 1}
    assert operator.scrape().by("budget_refusals_total", "resource", group="ml") == counts
    logged = [e["namespace"] for e in operator.logs() if e["message"].startswith("refused")]
    assert logged == [b, b, c, a]
    for namespace in (a, b, c):
        (event, *_) = eventually(lambda n=namespace: lab.events(n, "BudgetExceeded"))
        assert event["involvedObject"]["kind"] == "ResourceQuota"
    eventually(lambda: operator.scrape().total("budget_used", resource=CPU) == 12)
    assert operator.scrape().total("budget_hard", policy="main", group="ml", resource=CPU) == 12


def test_requests_at_the_same_moment_never_overdraw(lab):
    team = team_of(lab, 4)
    lab.start(gate=True)
    lab.budget(TOTAL)
    wanted = [pod(namespace, f"p{n}", cpus(1)) for n in range(8) for namespace in team]
    with ThreadPoolExecutor(16) as threads:
        answers = list(threads.map(lambda found: refusal(lab.api, found), wanted))
    # The server charges one namespace's simultaneous requests together, so some get a second turn.
    again = [refusal(lab.api, found) for found, no in zip(wanted, answers, strict=True) if no]
    assert [*answers, *again].count(None) == 12


def test_a_steady_group_and_a_restart_cause_no_writes(lab):
    a, b = team_of(lab, 2)
    lab.api.create(objects.node(f"{lab.id}-node", "64"))
    operator = lab.start(gate=True)
    lab.budget(TOTAL)
    scale(lab.api, a, 4)
    lab.wait_for_pods(a, 4)
    eventually(
        lambda: (
            lab.api.get("appliedresourcepolicies", b, QUOTA)["status"]["budget"]["elsewhere"][CPU]
            == "4"
        )
    )
    operator.wait_until_idle()
    before = len(lab.cluster.writes())
    for number in range(12):
        lab.api.delete("pods", a, lab.wait_for_pods(a, 4)[0]["metadata"]["name"])
        lab.api.create(pod(b, f"p{number}", cpus("100m")))
        time.sleep(0.1)  # The pace of the churn.
        lab.api.delete("pods", b, f"p{number}")
    lab.wait_for_pods(a, 4)
    operator.wait_until_idle()
    operator.process.kill()
    lab.start(gate=True).wait_for_gate().wait_until_idle()
    (write,) = lab.cluster.writes()[before:]
    assert "validatingwebhookconfigurations" in write


@pytest.mark.parametrize("owner", ["StatefulSet", "custom", "none"])
def test_a_siblings_queue_does_not_get_the_room_of_pods_that_are_being_replaced(lab, owner):
    api, (a, b) = lab.api, team_of(lab, 2)
    lab.start(gate=True)
    lab.budget({CPU: 6})

    def create():
        if owner == "StatefulSet":
            return scale(api, a, 4, "db", "StatefulSet")
        for number in range(4):
            found = pod(a, f"db-{number}", cpus(1))
            # No such kind exists, so the garbage collector leaves its pods alone.
            api.create(owned_by(found, objects.custom(a, "db")) if owner == "custom" else found)
        return None

    create()
    run_until(lab, a, 4)
    for number in range(5):
        api.create(workload("Job", b, f"queued-{number}", cpus(1)))
    lab.wait_for_pods(b, 2)
    drain(lab, a)
    lab.budget({CPU: 6, "services": 5})
    assert "held for their pods" in refusal(api, pod(b, "eager", cpus(1)))
    eventually(lambda: cpu_line(lab, b)["heldElsewhere"] in ("3", "4"))
    assert cpu_line(lab, b)["left"] == "0"
    create()
    run_until(lab, a, 4)
    assert len(api.list("pods", b)) == 2


def test_a_scale_down_a_deletion_and_finished_work_free_room_at_once(lab):
    api, (a, b) = lab.api, team_of(lab, 2)
    lab.start(gate=True)
    lab.budget(TOTAL)
    broken = workload("Deployment", a, "broken", cpus(1), {"priorityClassName": "no"}, replicas=12)
    api.create(broken)

    def finish(namespace):
        for found in api.list("pods", namespace):
            name = found["metadata"]["name"]
            api.patch("pods", namespace, f"{name}/status", {"status": {"phase": "Succeeded"}})

    def all_is_free(name):
        eventually(lambda: used(api, a) == used(api, b) == 0)
        api.create(pod(b, name, cpus(12)))
        finish(b)
        eventually(lambda: used(api, b) == 0)

    all_is_free("beside-broken")
    scale(api, a, 11)
    lab.wait_for_pods(a, 11)
    scale(api, a, 0)
    all_is_free("after-scaling")
    scale(api, a, 3, "db", "StatefulSet")
    run_until(lab, a, 3)
    drain(lab, a)
    api.delete("statefulsets", a, "db")
    all_is_free("after-deletion")
    api.create(workload("Job", a, "once", cpus(12)))
    lab.wait_for_pods(a, 1)
    finish(a)
    eventually(lambda: "completionTime" in api.get("jobs", a, "once")["status"])
    all_is_free("after-the-job")


def test_pods_that_stay_terminating_on_a_dead_node_cost_a_sibling_nothing(lab):
    api, (a, b) = lab.api, team_of(lab, 2)
    lab.start(gate=True)
    lab.budget(TOTAL)
    api.create(workload("Deployment", a, "web", cpus(1), {"nodeName": "dead"}, replicas=6))
    scale(api, b, 4)
    lab.wait_for_pods(b, 4)
    for found in lab.wait_for_pods(a, 6):
        api.call("DELETE", path("pods", a, found["metadata"]["name"]), {"gracePeriodSeconds": 600})
    lab.wait_for_pods(a, 8)
    for found in api.list("pods", b):
        api.delete("pods", b, found["metadata"]["name"])
        retry_now(api, a)
        run_until(lab, b, 4)
    assert len(api.list("pods", a)) == 8


def test_a_reservation_keeps_room_for_a_rollout_and_a_max_caps_one_namespace(lab):
    api = lab.api
    prod, staging, sandbox = (lab.namespace(team="ml", env=env) for env in ("prod", "test", "test"))
    operator, me = lab.start(gate=True), tenant(lab, staging)
    lab.budget(TOTAL)
    scale(api, prod, 2)
    lab.wait_for_pods(prod, 2)
    scale(api, staging, 10)
    lab.wait_for_pods(staging, 10)
    (stuck,) = lab.report(prod)["quotaAtRisk"]
    assert stuck["findings"][0]["rule"] == "rollout-blocked-by-quota"

    scale(api, staging, 0)
    members = [
        {"namespaceSelector": {"matchLabels": {"env": "prod"}}, "reserved": {CPU: "50%"}},
        {"names": [sandbox], "max": {CPU: 2, GPU: 0}},
    ]
    lab.budget(TOTAL, members=members)
    assert hards(api, [prod, staging, sandbox]) == [12, 6, 2] and hards(api, [sandbox], GPU) == [0]
    eventually(lambda: used(api, staging) == 0)
    api.create(pod(sandbox, "p", cpus(1)))
    scale(api, staging, 10)
    lab.wait_for_pods(staging, 5)
    assert "4 reserved for others" in refusal(api, pod(sandbox, "q", cpus(1)))
    assert not lab.report(prod)["quotaAtRisk"]
    assert "with their reservations" in str(eventually(lambda: lab.report(staging)["quotaBlocked"]))
    eventually(lambda: operator.scrape().by("quota_blocked_workloads", "namespace") == {staging: 1})
    eventually(lambda: operator.scrape().total("quota_at_risk_workloads", namespace=prod) == 0)
    api.create(pod(prod, "p", cpus(3)))

    lines = [cpu_line(lab, prod), cpu_line(lab, staging), cpu_line(lab, sandbox)]
    assert [(line["left"], line["reserved"], line["max"]) for line in lines] == [
        ("1", "6", None),
        ("0", None, None),
        ("0", None, "2"),
    ]
    assert "reserved for the others, and unused" in lab.explain(staging, f"namespace/{staging}")
    eventually(lambda: cpu_line(lab, staging, *me)["left"] == "0")
    applied = api.get("appliedresourcepolicies", sandbox, QUOTA)
    assert applied["spec"]["quotaMax"] == {CPU: "2", GPU: "0"}
    gpu = pod(sandbox, "gpu", {"requests": {"cpu": 0}, "limits": {"nvidia.com/gpu": 1}})
    assert refusal(api, gpu) and check(applied, gpu).code == lab.plan(gpu).code == 1

    members[1] = {"names": [sandbox, "absent"], "reserved": {CPU: 12}}
    warnings = lab.budget(TOTAL, members=members)["warnings"]
    assert [w["rule"] for w in warnings[:2]] == ["reserved-above-total", "member-matches-nothing"]
    assert hards(api, [prod, staging, sandbox]) == [4, 0, 8]


def test_refused_pods_do_not_fill_the_namespaces_other_quota(lab):
    api, (a, b) = lab.api, team_of(lab, 2)
    lab.start(gate=True)
    lab.budget(TOTAL)
    lab.quota(b, {CPU: 10})
    scale(api, a, 10)
    lab.wait_for_pods(a, 10)
    assert refusal(api, pod(b, "p", cpus(3)))
    eventually(lambda: hards(api, [a, b]) == [12, 2])
    assert all(refusal(api, pod(b, "p", cpus(3))) for _ in range(5))
    api.create(pod(b, "small", cpus(1)))
    scale(api, a, 0)
    eventually(lambda: hards(api, [a, b]) == [12, 12])
    api.create(pod(b, "p", cpus(3)))
    assert cpu_line(lab, b)["limitedBy"] == "otherQuota"


def test_joining_leaving_and_a_change_of_scopes(lab):
    api, (a, b), late = lab.api, team_of(lab, 2), lab.namespace(team="ml", test="no")
    lab.start(gate=True)
    lab.budget(TOTAL)
    api.create(pod(late, "p", cpus(8)))
    api.create(pod(b, "p", cpus(2)))
    api.patch("namespaces", None, late, {"metadata": {"labels": lab.labels}})
    eventually(lambda: hards(api, [late]) == [12])
    assert refusal(api, pod(a, "p", cpus(3)))
    relabel(lab, b, None)
    eventually(
        lambda: BUDGET_LABEL not in api.get("resourcequotas", b, QUOTA)["metadata"]["labels"]
    )
    api.create(pod(a, "p", cpus(3)))
    lab.budget(TOTAL, scopes=["NotTerminating"])
    api.create(pod(a, "limited", cpus(9), activeDeadlineSeconds=600))
    assert refusal(api, pod(a, "q", cpus(2))) and not refusal(api, pod(a, "q", cpus(1)))


def test_every_command_judges_the_total_and_a_tenant_sees_only_sums(lab):
    a, b = team_of(lab, 2)
    operator, me = lab.start(gate=True), tenant(lab, a)
    lab.budget(TOTAL)
    scale(lab.api, b, 8, "secret-project")
    lab.wait_for_pods(b, 8)

    def applied():
        return lab.api.get("appliedresourcepolicies", a, QUOTA)

    eventually(lambda: applied()["status"]["budget"]["elsewhere"][CPU] == "8")
    fits, too_many = (workload("Deployment", a, "web", cpus(1), replicas=n) for n in (3, 5))
    for flags in ((), ("-n", a), ("-n", a, *me)):
        assert lab.plan(fits, flags=flags).code == 0
        refused = lab.plan(too_many, flags=flags)
        assert refused.code == 1 and "the group needs 13 of 12" in refused.out
        assert (b in refused.out) == ("--as" not in flags)
    assert [check(applied(), found).code for found in (fits, too_many)] == [0, 1]
    assert f"wanted in {b}" in lab.explain(a, f"namespace/{a}")
    told = lab.cli("explain", f"namespace/{a}", *me).out
    assert "It can still get 4 of requests.cpu: what is left of the group's 12" in told
    assert b not in told

    scale(lab.api, a, 5)
    # An Event that only quotes the gate comes first, if its refusal is seen before the pods are.
    eventually(lambda: "other namespaces take 8" in str(lab.events(a, "PodsRefusedByQuota")))
    assert not any(b in event["message"] for event in lab.events(a, "PodsRefusedByQuota"))
    lab.wait_for_pods(a, 4)
    for flags in ((), me):
        (blocked,) = lab.report(a, *flags)["quotaBlocked"]
        assert "raise the quota by 1 to 13" in str(blocked)
    assert_a_new_operator_agrees(lab, operator)
    lab.budget(TOTAL, overrides=[{"names": ["ml"], "hard": {CPU: 16}}])
    eventually(lambda: operator.scrape().total("quota_at_risk_workloads") == 0)
    assert hards(lab.api, [a, b]) == [16, 16]
    deleting = lab.cli("plan", "--delete", "resourcequota/resource-policy", "-n", a)
    assert "puts it back" in deleting.out + deleting.err and "can go" not in deleting.out


def test_plan_shows_a_groups_sum_and_warns_of_a_cap_that_is_multiplied_or_lost(lab):
    (a, b, c), banned = team_of(lab, 3), lab.namespace()
    lab.start(gate=True)

    def policy(hard, **quota):
        return objects.policy("main", lab.labels, quota={"hard": hard, **quota})

    def planned(manifest, *flags):
        found = lab.plan(manifest, flags=flags).json
        sums = {(b["group"], b["resource"]): (b["hardBefore"], b["hard"]) for b in found["budgets"]}
        lost = {w["namespace"] for w in found["warnings"] if w["rule"] == "guardrail-removed"}
        return sums, lost

    lab.api.apply(policy({CPU: 4}, overrides=[{"names": [a], "hard": {CPU: 14}}]))
    lab.wait_until_ready()
    pooled = policy({CPU: 17}, sharedBy="team")
    assert planned(pooled) == ({("ml", CPU): ("22", "17")}, set())
    text = lab.cli("plan", "-f", "-", stdin=[pooled]).out
    assert "22 -> 17" in text and "team=ml" in text

    total, for_ml = {CPU: 17, GPU: 0}, [{"names": ["ml"], "hard": {GPU: 4}}]
    lab.budget(total, overrides=for_ml)
    assert planned(policy(total | {CPU: 9}, sharedBy="team", overrides=for_ml))[1] == set()
    for broken in (policy(total, sharedBy="taem", overrides=for_ml), policy(total)):
        sums, lost = planned(broken)
        assert (sums["ml", CPU], lost) == (("17", "51"), {a, b, c})
        assert planned(broken, "-n", a) == (sums, lost)
    assert planned(objects.namespace(c, lab.labels | {"team": "lm"}))[1] == {c}
    joining = objects.namespace(banned, lab.labels | {"team": "ml"})
    assert planned(joining)[1] == {banned}
    lab.budget(total, overrides=for_ml, members=[{"names": [banned], "max": {GPU: 0}}])
    assert planned(joining) == ({("ml", CPU): ("17", "17"), ("ml", GPU): ("4", "4")}, set())
    lab.budget(total, members=[{"names": [a], "reserved": {CPU: "50%"}}])
    lowered = policy(total, sharedBy="team", members=[{"names": [a], "reserved": {CPU: 1}}])
    assert "8500m -> 1" in lab.cli("plan", "-f", "-", stdin=[lowered]).out
    assert (planned(lowered)[1], planned(policy(total, sharedBy="team"))[1]) == (set(), {a})


def test_a_siblings_wishes_alarm_only_the_workloads_that_need_more_room(lab):
    a, b = team_of(lab, 2)
    operator = lab.start(gate=True)
    lab.budget({CPU: 10})
    scale(lab.api, a, 2, "surges")
    scale(lab.api, a, 2, "recreates", strategy={"type": "Recreate"})
    lab.wait_for_pods(a, 4)
    greedy = workload("Deployment", b, "queue", cpus(1), replicas=6, strategy={"type": "Recreate"})
    planned = lab.plan(greedy, flags=("-n", b))
    assert planned.code == 1 and "surges" in planned.out and "recreates" not in planned.out
    scale(lab.api, b, 20, "queue")
    lab.wait_for_pods(b, 6)
    (stuck,) = lab.report(a)["quotaAtRisk"]
    assert stuck["name"] == "surges" and "raise the quota by 15 to 25" in str(stuck)
    eventually(lambda: operator.scrape().total("quota_at_risk_workloads", namespace=a) == 1)
