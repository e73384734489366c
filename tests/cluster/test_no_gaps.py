"""A quota or a LimitRange is replaced without a moment in which the namespace is open."""

import threading
from contextlib import contextmanager

import pytest

from resource_policy.api.names import QUOTA, STAND_IN
from tests.cluster.convergence import wait_until_converged
from tests.lab import objects
from tests.lab.objects import container_limits, pod
from tests.lab.processes import eventually

OVERSIZED = {"requests": {"cpu": 9}, "limits": {"cpu": 9}}
PLAIN = {"hard": {"requests.cpu": 1}}
SCOPED = {"hard": {"requests.cpu": 2}, "scopes": ["NotTerminating"]}


def quotas(lab, namespace):
    found = lab.api.list("resourcequotas", namespace)
    return {quota["metadata"]["name"]: quota["spec"].get("scopes") for quota in found}


@contextmanager
def no_oversized_pod_gets_in(lab):
    stop, answers = threading.Event(), []

    def ask(namespace):
        return lab.api.dry_run(pod(namespace, "big", OVERSIZED))

    def keep_trying():
        while not stop.is_set():
            answers.extend((namespace, ask(namespace).status) for namespace in lab.namespaces)

    for namespace in lab.namespaces:
        eventually(lambda n=namespace: ask(n).status == 403 and b"unknown" not in ask(n).data)
    (thread := threading.Thread(target=keep_trying)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert len(answers) > 10 and [answer for answer in answers if answer[1] == 201] == []


@contextmanager
def refusing(lab, expression):
    """Another admission policy, which refuses the quotas for which the expression is true."""
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["resourcequotas"]}
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "other"}}
    spec = {
        "matchConstraints": {"resourceRules": [rule | {"operations": ["CREATE"]}]},
        "validations": [{"expression": f"!({expression})", "message": "not this quota"}],
    }
    binding = {"policyName": "other", "validationActions": ["Deny"]}
    lab.api.create(head | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    lab.api.create(head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
    probe = objects.quota("default", QUOTA, **SCOPED)
    eventually(lambda: lab.api.dry_run(probe).status == 422)
    try:
        yield
    finally:
        for plural in ("validatingadmissionpolicybindings", "validatingadmissionpolicies"):
            lab.api.delete(plural, None, "other")
        eventually(lambda: lab.api.dry_run(probe).status == 201)


@pytest.mark.parametrize("more", [{}, {"count/resourcequotas": 1}])
def test_a_change_of_scopes_there_and_back(lab, more):
    namespaces, operator = [lab.namespace() for _ in range(4)], lab.start()
    lab.policy(quota={"hard": PLAIN["hard"] | more})
    with no_oversized_pod_gets_in(lab):
        for quota in (SCOPED, PLAIN):
            lab.policy(quota=quota | {"hard": quota["hard"] | more})
            wait_until_converged(lab.api, operator)
            assert all(quotas(lab, n) == {QUOTA: quota.get("scopes")} for n in namespaces)


@pytest.mark.parametrize("afterwards", [SCOPED, PLAIN], ids=["finished", "undone"])
def test_a_replacement_that_a_crash_cut_short(lab, afterwards):
    namespaces, operator = [lab.namespace() for _ in range(6)], lab.start("--write-rate=5")
    lab.policy(quota=PLAIN)
    with no_oversized_pod_gets_in(lab):
        lab.policy(quota=SCOPED)
        eventually(lambda: any(quotas(lab, n).keys() == {STAND_IN} for n in namespaces))
        operator.process.kill()
        assert any(STAND_IN in quotas(lab, namespace) for namespace in namespaces)
        lab.policy(quota=afterwards)
        wait_until_converged(lab.api, lab.start())


@pytest.mark.parametrize(
    ("expression", "holding"),
    [
        ("has(object.spec.scopes)", {QUOTA: None}),
        (f"object.metadata.name == '{QUOTA}'", {STAND_IN: SCOPED["scopes"]}),
    ],
)
def test_a_new_quota_that_something_refuses(lab, expression, holding):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(quota=PLAIN)
    with no_oversized_pod_gets_in(lab):
        with refusing(lab, expression):
            lab.policy(quota=SCOPED)
            eventually(lambda: "not this quota" in lab.conditions()["Reconciling"]["message"])
            assert quotas(lab, namespace) == holding
        wait_until_converged(lab.api, operator)


@pytest.mark.parametrize("stopped", [False, True])
def test_the_objects_outlive_their_winner_beside_a_runner_up(lab, stopped):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy("winner", priority=1, quota=PLAIN, limits=container_limits(max={"cpu": 1}))
    lab.policy("heir", quota=SCOPED | {"scopes": []}, limits=container_limits(max={"cpu": 2}))
    for name in ("winner", "heir"):
        lab.wait_until_ready(name)

    def metadata():
        plurals = ("limitranges", "resourcequotas", "appliedresourcepolicies")
        return [lab.api.get(plural, namespace, QUOTA)["metadata"] for plural in plurals]

    uids = [found["uid"] for found in metadata()]
    with no_oversized_pod_gets_in(lab):
        if stopped:
            operator.process.kill()
        lab.api.delete("resourcepolicies", None, "winner")
        # The garbage collector looks for new kinds every 30 seconds.
        eventually(lambda: all(len(m["ownerReferences"]) == 1 for m in metadata()), timeout=90)
        operator = lab.start() if stopped else operator
        eventually(lambda: lab.default_cpu(namespace) == "2")
        lab.wait_until_ready("heir")
    assert [found["uid"] for found in metadata()] == uids


def test_a_quota_that_forbids_limit_ranges_can_be_lifted(lab):
    namespace, operator = lab.namespace(), lab.start()
    none, limits = {"count/limitranges": 0, "pods": 5}, container_limits(default={"cpu": 1})
    lab.policy(quota={"hard": none})
    eventually(lambda: lab.api.dry_run(objects.limit_range(namespace, "x", limits)).status == 403)
    lab.policy(quota={"hard": none}, limits=limits)
    eventually(lambda: lab.conditions()["Reconciling"]["reason"] == "WriteFailed")
    lab.policy(quota={"hard": {"pods": 5}}, limits=limits)
    wait_until_converged(lab.api, operator)
    assert lab.default_cpu(namespace) == "1"


def test_a_refused_limit_range_holds_back_only_a_first_quota_that_needs_its_defaults(lab):
    namespace, limits = lab.namespace(), container_limits(default={"cpu": 1})
    lab.quota(namespace, {"count/limitranges": 0})
    operator = lab.start()
    lab.policy(quota=PLAIN, limits=limits)
    eventually(lambda: operator.scrape().total("write_errors_total", kind="limitrange") > 1)
    assert QUOTA not in quotas(lab, namespace)
    lab.policy(quota={"hard": {"pods": 5}}, limits=limits)
    eventually(lambda: QUOTA in quotas(lab, namespace))
