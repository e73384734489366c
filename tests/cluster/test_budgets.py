"""One budget for several namespaces: room moves, and the sum stays within the total."""

import random
import time

from resource_policy.api.names import QUOTA
from tests.cluster.convergence import assert_a_new_operator_agrees
from tests.commands import check
from tests.lab import objects
from tests.lab.budgets import Watcher, shares
from tests.lab.objects import pod, workload
from tests.lab.processes import eventually

CPU = "requests.cpu"
ONE = {"requests": {"cpu": 1}}
TOTAL = {CPU: 12, "pods": 30}


def share_out(lab, hard=TOTAL, **quota):
    lab.policy(quota={"hard": hard, "sharedBy": "team", **quota})
    return lab.wait_until_ready()


def scale(lab, namespace, replicas, name="web"):
    lab.api.apply(workload("Deployment", namespace, name, ONE, replicas=replicas))


def relabel(lab, namespace, team):
    lab.api.patch("namespaces", None, namespace, {"metadata": {"labels": {"team": team}}})


def until_shared(lab, namespaces, total=12):
    return eventually(
        lambda: round(sum(found := shares(lab.api, namespaces, CPU)), 3) == total and found
    )


def tenant(lab, namespace):
    lab.cluster.kubectl("create", "serviceaccount", "dev", "-n", namespace)
    account = f"--serviceaccount={namespace}:dev"
    lab.cluster.kubectl(
        "create", "rolebinding", "dev", "--clusterrole=view", account, "-n", namespace
    )
    return "--as", f"system:serviceaccount:{namespace}:dev"


def test_room_moves_to_who_is_short_and_a_steady_group_causes_no_writes(lab):
    (a, b, _), alone = (team := [lab.namespace(team="ml") for _ in range(3)]), lab.namespace()
    operator = lab.start()
    with Watcher(lab.api, lab.namespaces, {"ml": TOTAL}) as watcher:
        share_out(lab)
        assert shares(lab.api, [*team, alone], CPU) == [4, 4, 4, 12]
        scale(lab, a, 7)
        lab.wait_for_pods(a, 7)
        # Seven pods and two more for a rollout. The rest is split evenly.
        eventually(lambda: shares(lab.api, team, CPU) == [10, 1, 1])
        assert not lab.events(a, "PodsRefusedByQuota") + lab.events(a, "QuotaWillBeExceeded")

        def counted():
            """The server's recount after a change of a share can miss a pod, until one ends."""
            used = lab.api.get("resourcequotas", a, QUOTA)["status"]["used"][CPU]
            shown = operator.scrape().by("budget_used", "group", "resource")["ml", CPU]
            assert shown == int(used)
            return shown

        eventually(counted)
        hard = operator.scrape().by("budget_hard", "policy", "group", "resource")
        assert hard == {("main", "ml", CPU): 12, ("main", "ml", "pods"): 30}
        operator.wait_until_idle()
        writes = operator.scrape().total("writes_total")
        for number in range(12):
            lab.api.delete("pods", a, lab.wait_for_pods(a, 7)[0]["metadata"]["name"])
            lab.api.create(pod(b, f"p{number}", {"requests": {"cpu": "100m"}}))
            time.sleep(0.1)  # The pace of the churn.
            lab.api.delete("pods", b, f"p{number}")
        lab.wait_for_pods(a, 7)
        eventually(lambda: operator.scrape().total("budget_used", resource=CPU) == 7)
        operator.wait_until_idle()
        assert operator.scrape().total("writes_total") == writes
    assert watcher.peaks["ml", CPU] == 12
    assert operator.scrape().total("drift_repairs_total") == 0


def test_two_operators_kills_and_changes_of_team_keep_within_the_total(lab):
    rng, teams = random.Random(5), {lab.namespace(team=t): t for t in ("a", "a", "a", "b", "b")}
    operators = [lab.start(), lab.start("--write-rate=15")]
    with Watcher(lab.api, lab.namespaces, {"a": TOTAL, "b": TOTAL}) as watcher:
        share_out(lab)
        for step in range(36):
            for namespace in rng.sample(sorted(teams), 2):
                scale(lab, namespace, rng.choice([0, 0, 2, 6, 10]))
            if step % 12 == 4:
                teams[lab.namespace(team="a")] = "a"
            if step % 6 == 2:
                moved = rng.choice(sorted(teams)[1:])
                teams[moved] = rng.choice(["a", "b", None])
                relabel(lab, moved, teams[moved])
            time.sleep(rng.random() * 0.6)  # So that a kill falls on any step.
            if step % 9 == 7:
                operators.pop(0).process.kill()
                operators.append(lab.start(ready=False))
        for namespace in teams:
            scale(lab, namespace, 1)
        for team in set(teams.values()) - {None}:
            until_shared(lab, [name for name in teams if teams[name] == team])
        for namespace in teams:
            lab.wait_for_pods(namespace, 1)
        for operator in operators:
            operator.wait_until_ready().wait_until_idle()
    assert watcher.writes > 40


def test_joining_leaving_a_stop_and_a_change_of_scopes(lab):
    (a, b), late = [lab.namespace(team="ml") for _ in range(2)], lab.namespace(team="ml", test="no")
    operator = lab.start()
    scale(lab, late, 4)
    with Watcher(lab.api, lab.namespaces, {"ml": TOTAL}) as watcher:
        share_out(lab)
        lab.api.patch("namespaces", None, late, {"metadata": {"labels": lab.labels}})
        assert until_shared(lab, [a, b, late])[2] > 5
        relabel(lab, b, None)
        until_shared(lab, [a, late])
        eventually(lambda: shares(lab.api, [b], CPU) == [12])
        assert "annotations" not in lab.api.get("resourcequotas", b, QUOTA)["metadata"]
        share_out(lab, scopes=["NotTerminating"])
        before = until_shared(lab, [a, late])
        operator.process.kill()
        scale(lab, a, 7)
        (warning,) = eventually(
            lambda: [w for w in lab.report(a)["warnings"] if w["rule"] == "waiting-for-share"]
        )
        assert "whether the operator is running" in warning["message"]
        assert shares(lab.api, [a, late], CPU) == before and not lab.report(a)["quotaBlocked"]
        lab.start()
        lab.wait_for_pods(a, 7)
    assert watcher.peaks["ml", CPU] == 12


def test_every_command_judges_the_total_and_a_tenant_sees_only_sums(lab):
    a, b = (lab.namespace(team="ml") for _ in range(2))
    operator, me = lab.start(), tenant(lab, a)
    share_out(lab)
    scale(lab, b, 8, "secret-project")
    lab.wait_for_pods(b, 8)

    def applied():
        return lab.api.get("appliedresourcepolicies", a, QUOTA)

    eventually(lambda: applied()["status"]["budget"]["elsewhere"][CPU] == "8")
    assert shares(lab.api, [a], CPU)[0] < 3
    fits, too_many = (workload("Deployment", a, "web", ONE, replicas=n) for n in (3, 5))
    for flags in ((), ("-n", a), ("-n", a, *me)):
        assert lab.plan(fits, flags=flags).code == 0
        refused = lab.plan(too_many, flags=flags)
        assert refused.code == 1 and "the group needs 13 of 12" in refused.out
        assert (b in refused.out) == ("--as" not in flags)
    assert [check(applied(), found).code for found in (fits, too_many)] == [0, 1]
    bare = lab.plan(pod(a, "big", {"requests": {"cpu": 3}}), flags=("-n", a, *me))
    assert "would be refused by its namespace's share" in bare.out
    assert f"wanted in {b}" in lab.explain(a, f"namespace/{a}")
    told = lab.cli("explain", f"namespace/{a}", "-o", "json", *me)
    line = next(q for q in told.json["quotas"] if q["resource"] == CPU)
    assert (line["hard"], line["used"], line["left"]) == ("12", "8", "4") and b not in told.out

    scale(lab, a, 5)
    (event, *_) = eventually(lambda: lab.events(a, "PodsRefusedByQuota"))
    assert "other namespaces take 8" in event["message"] and b not in event["message"]
    lab.wait_for_pods(a, 4)
    for flags in ((), me):
        (blocked,) = lab.report(a, *flags)["quotaBlocked"]
        assert "raise the quota by 1 to 13" in str(blocked)
    assert_a_new_operator_agrees(lab, operator)
    share_out(lab, overrides=[{"names": ["ml"], "hard": {CPU: 16}}])
    eventually(lambda: operator.scrape().total("quota_at_risk_workloads") == 0)
    assert sum(shares(lab.api, [a, b], CPU)) == 16


def test_claims_and_counts_of_other_objects_get_room_too(lab):
    a, b = (lab.namespace(team="ml") for _ in range(2))
    lab.start()
    share_out(lab, {"requests.storage": "10Gi", "configmaps": 8})
    template = {"metadata": {"name": "data"}, "spec": objects.claim(a, "", "8Gi")["spec"]}
    lab.api.create(workload("StatefulSet", a, "db", volumeClaimTemplates=[template]))
    lab.wait_for_pods(a, 1)
    for number in range(6):
        found = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": f"c{number}", "namespace": b},
        }
        eventually(lambda found=found: lab.api.create(found))
    eventually(lambda: sum(shares(lab.api, [a, b], "configmaps")) == 8)


def test_pods_that_can_not_be_created_hold_no_room_that_another_needs(lab):
    a, b, c = (lab.namespace(team="ml") for _ in range(3))
    lab.start()
    share_out(lab)
    broken = workload("Deployment", a, "broken", ONE, replicas=6)
    broken["spec"]["template"]["spec"]["priorityClassName"] = "absent"
    lab.api.create(broken)
    lab.api.create(workload("StatefulSet", b, "db", ONE, replicas=6))
    lab.wait_for_pods(b, 1)
    eventually(lambda: shares(lab.api, [c], CPU) == [0])
    scale(lab, c, 9)
    lab.wait_for_pods(c, 9)


def test_a_workload_that_loses_the_last_room_to_a_pod_to_come_is_at_risk(lab):
    a, b = (lab.namespace(team="ml") for _ in range(2))
    operator = lab.start()
    share_out(lab)
    half = {"requests": {"cpu": 6}}
    lab.api.create(workload("StatefulSet", a, "db", half, replicas=2))
    eventually(lambda: shares(lab.api, [b], CPU) == [0])
    scale(lab, b, 2)
    (event, *_) = eventually(lambda: lab.events(b, "QuotaWillBeExceeded"))
    assert "the group needs 14 of 12" in event["message"]
    assert operator.scrape().total("quota_at_risk_workloads", namespace=b) == 1
    assert "the group needs 14 of 12" in str(lab.report(b)["quotaAtRisk"])


def test_a_count_that_is_too_small_to_share_is_named(lab):
    team = sorted(lab.namespace(team="ml") for _ in range(3))
    lab.start()
    share_out(lab, {"services.loadbalancers": 2})
    assert shares(lab.api, team, "services.loadbalancers") == [1, 1, 0]
    assert "3 namespaces share the 2 left" in str(lab.report(team[0])["warnings"])
    told = ["used up its share" in lab.explain(n, f"namespace/{n}") for n in team]
    assert told == [False, False, True]
    deleting = lab.cli("plan", "--delete", "resourcequota/resource-policy", "-n", team[0])
    assert "puts it back" in deleting.out + deleting.err and "can go" not in deleting.out


def test_an_orphaned_share_holds_no_room_in_a_later_budget_of_that_name(lab):
    a, b = lab.namespace(team="ml", stays="yes"), lab.namespace(team="ml")
    lab.start()
    share_out(lab)
    lab.cluster.kubectl("delete", "respol", "main", "--cascade=orphan")
    lab.policy(labels={"stays": "yes"}, quota={"hard": TOTAL, "sharedBy": "team"})
    eventually(lambda: shares(lab.api, [a, b], CPU) == [12, 6])
