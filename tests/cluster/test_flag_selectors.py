"""A flag never takes a pod out of its owner, or puts one into an owner."""

import threading
from contextlib import contextmanager
from itertools import count

import pytest

from resource_policy.api.names import QOS_FLAG, RULE_FLAG
from tests.cluster.convergence import selected
from tests.commands import rules
from tests.lab import objects
from tests.lab.objects import BURSTABLE, GUARANTEED, pod, workload
from tests.lab.processes import eventually
from tests.records import owned_by

QOS, RULE = QOS_FLAG.label, RULE_FLAG.label
STRICT = {"qos": {"minimum": "Guaranteed"}}
NO_FLAG = {"matchExpressions": [{"key": QOS, "operator": "DoesNotExist"}]}


def selecting(kind, namespace, resources, copied=None, **selector):
    manifest = workload(kind, namespace, "w", resources, replicas=3)
    spec = manifest["spec"]
    spec["template"]["metadata"]["labels"] = labels = {"app": "w"} | (copied or {})
    plain = kind == "ReplicationController"
    spec["selector"] = labels if plain else {"matchLabels": labels} | selector
    return manifest


def pod_names(lab, namespace):
    return {found["metadata"]["name"] for found in lab.api.list("pods", namespace)}


def settle(lab, operator, namespace):
    """Until a pod that was made after all the others has been dealt with."""
    lab.api.create(pod(namespace, "last", GUARANTEED, {QOS: "stale"}))
    eventually(lambda: lab.flag(namespace, "last") is None)
    operator.wait_until_idle()
    lab.api.delete("pods", namespace, "last")


@pytest.mark.parametrize("kind", ["Deployment", "ReplicationController", "StatefulSet"])
@pytest.mark.parametrize("copied", [{QOS: "BestEffort"}, {RULE: "true"}])
def test_a_copied_label_in_a_selector_stays_where_no_policy_applies(lab, kind, copied):
    namespace, operator = lab.namespace(), lab.start()
    manifest = selecting(kind, namespace, GUARANTEED, copied)
    manifest["spec"] |= {"podManagementPolicy": "Parallel"} if kind == "StatefulSet" else {}
    lab.api.create(manifest)
    lab.wait_for_pods(namespace, 3)
    eventually(lambda: lab.events(namespace, "FlagInSelector"))
    settle(lab, operator, namespace)
    assert len(pod_names(lab, namespace)) == 3
    assert len(selected(lab.api, "pods", {"matchLabels": copied}, namespace)) == 3
    assert rules(lab.report(namespace)["warnings"]) == ["flag-in-selector"]


@pytest.mark.parametrize(
    ("copied", "selector", "label"), [({QOS: "BestEffort"}, {}, "BestEffort"), ({}, NO_FLAG, None)]
)
def test_such_pods_keep_their_annotations_their_other_label_and_their_count(
    lab, copied, selector, label
):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(**STRICT, rules=[objects.rule(memory={"limit": "Required"})])
    lab.api.create(selecting("Deployment", namespace, BURSTABLE, copied, **selector))
    lab.wait_for_pods(namespace, 3)
    first = pod_names(lab, namespace)
    eventually(lambda: all("is Burstable" in (lab.reason(namespace, n) or "") for n in first))
    eventually(lambda: "flag-in-selector" in rules(lab.status().get("warnings", ())))
    settle(lab, operator, namespace)
    assert pod_names(lab, namespace) == first and lab.status()["violatingPods"] == 3
    assert {lab.flag(namespace, name) for name in first} == {label}
    assert len(selected(lab.api, "pods", {"matchLabels": {RULE: "true"}}, namespace)) == 3


def test_a_bare_pod_is_not_flagged_into_an_owner_that_would_then_delete_one(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(**STRICT)
    lab.api.create(selecting("ReplicaSet", namespace, BURSTABLE, {QOS: "Burstable"}))
    lab.wait_for_pods(namespace, 3)
    eventually(lambda: "flag-in-selector" in rules(lab.status().get("warnings", ())))
    before = pod_names(lab, namespace)
    lab.api.create(pod(namespace, "debug", BURSTABLE, {"app": "w"}))
    eventually(lambda: lab.reason(namespace, "debug"))
    settle(lab, operator, namespace)
    assert (pod_names(lab, namespace), lab.flag(namespace, "debug")) == (before | {"debug"}, None)


@contextmanager
def controller(lab, namespace, wants_another):
    """Of a custom kind, whose selector can't be read."""
    owner, stop, numbers = objects.custom(namespace, "db"), threading.Event(), count()

    def run():
        while not stop.wait(0.1):
            if wants_another():
                manifest = pod(namespace, f"db-{next(numbers)}", BURSTABLE, nodeName="a")
                lab.api.create(owned_by(manifest, owner))

    (thread := threading.Thread(target=run)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_relabelling_stops_when_a_custom_owner_keeps_replacing_its_pods(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(**STRICT)
    with controller(lab, namespace, lambda: len(selected(lab.api, "pods", NO_FLAG, namespace)) < 3):
        (event,) = eventually(lambda: lab.events(namespace, "FlagInSelector"), timeout=60)
        eventually(lambda: "flag-in-selector" in rules(lab.status().get("warnings", ())))
        eventually(lambda: len(selected(lab.api, "pods", NO_FLAG, namespace)) == 3)
        made = pod_names(lab, namespace)
        eventually(lambda: all(lab.reason(namespace, name) for name in made))
        settle(lab, operator, namespace)
        assert pod_names(lab, namespace) == made and len(made) <= 20
    assert event["involvedObject"]["name"] == "db"


def test_a_custom_owner_that_is_merely_busy_has_every_pod_flagged(lab):
    namespace, turns = lab.namespace(), count()
    lab.start()
    lab.policy(**STRICT)
    with controller(lab, namespace, lambda: next(turns) < 50):
        lab.wait_for_pods(namespace, 50)
    eventually(lambda: not selected(lab.api, "pods", NO_FLAG, namespace), timeout=60)
    assert not lab.events(namespace, "FlagInSelector")
