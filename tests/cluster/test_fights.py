"""Something else that keeps changing our objects back, and troubles that last."""

import threading

from tests.cluster.convergence import wait_until_converged
from tests.lab import objects
from tests.lab.api import path
from tests.lab.objects import container_limits, pod, workload
from tests.lab.operator import CROWDED, FAST_CLOCK
from tests.lab.processes import eventually


def test_a_fight_is_slowed_down_named_and_starves_no_one(lab):
    fought, quiet = lab.namespace(), lab.namespace()
    operator, stop = lab.start(command=FAST_CLOCK), threading.Event()
    lab.policy(limits=container_limits(default={"cpu": 1}), qos={"minimum": "Guaranteed"})
    lab.wait_until_ready()
    theirs = {"spec": {"limits": container_limits(default={"cpu": 9})}}

    def revert(namespace):
        lab.api.call(
            "PATCH",
            f"{path('limitranges', namespace, 'resource-policy')}?fieldManager=gitops",
            theirs,
            "application/merge-patch+json",
        )

    def fight():
        while not stop.wait(0.05):
            revert(fought)

    fighter = threading.Thread(target=fight)
    fighter.start()
    try:
        (conflict,) = eventually(lambda: lab.status().get("conflicts"))
        assert (conflict["reason"], conflict["name"], conflict["namespace"]) == (
            "Contested",
            "gitops",
            fought,
        )
        assert "gitops" in eventually(lambda: lab.events("default", "Contested"))[0]["message"]
        eventually(lambda: f"undoes our writes in {fought}" in lab.conditions()["Ready"]["message"])
        assert operator.scrape().total("contested_objects", kind="LimitRange") == 1
        lab.api.create(pod(quiet, "p"))
        revert(quiet)
        eventually(lambda: lab.flag(quiet, "p") and lab.default_cpu(quiet) == "1")
        assert (
            len([write for write in lab.cluster.writes() if f"{fought}/limitranges" in write]) < 12
        )
    finally:
        stop.set()
        fighter.join()
    eventually(
        lambda: lab.default_cpu(fought) == "1" and not lab.status().get("conflicts"), timeout=90
    )


def test_the_status_moves_during_a_long_fan_out(lab):
    for _ in range(60):
        lab.namespace()
    lab.start("--write-rate=10")
    lab.policy(limits=container_limits(default={"cpu": 1}))
    eventually(
        lambda: 0 < lab.status()["appliedNamespaces"] < 60 and "Reconciling" in lab.conditions()
    )


def test_a_lasting_trouble_gets_a_new_event(lab):
    namespace = lab.namespace()
    lab.start("--event-renewal=2")
    lab.policy(limits=container_limits(max={"cpu": 1}))
    lab.api.create(workload("CronJob", namespace, "big", {"limits": {"cpu": 2}}))
    eventually(lambda: lab.events(namespace, "NextPodWillBeRefused"))
    lab.api.delete("events", namespace)
    eventually(lambda: lab.events(namespace, "NextPodWillBeRefused"))


def test_a_large_namespace_is_kept_right_change_by_change(lab):
    namespace = lab.namespace()
    lab.api.create(workload("Deployment", namespace, "many", objects.BURSTABLE, replicas=160))
    lab.policy(
        qos={
            "minimum": "Guaranteed",
            "exemptions": [{"podSelector": {"matchLabels": {"old": "yes"}}, "reason": "r"}],
        }
    )
    first, *_ = lab.wait_for_pods(namespace, 160)
    operator = lab.start(command=CROWDED)
    wait_until_converged(lab.api, operator)
    lab.api.patch(
        "pods", namespace, first["metadata"]["name"], {"metadata": {"labels": {"old": "yes"}}}
    )
    lab.api.create(pod(namespace, "bare"))
    lab.api.patch("deployments", namespace, "many", {"spec": {"replicas": 155}})
    lab.wait_for_pods(namespace, 156)
    wait_until_converged(lab.api, operator)

    lab.api.create(objects.quota(namespace, "tight", {"pods": 156}))
    eventually(lambda: lab.api.get("resourcequotas", namespace, "tight")["status"].get("used"))
    for replicas, blocked in ((156, 1), (155, 0), (157, 1), (155, 0)):
        lab.api.patch("deployments", namespace, "many", {"spec": {"replicas": replicas}})
        eventually(lambda n=blocked: operator.scrape().total("quota_blocked_workloads") == n)
