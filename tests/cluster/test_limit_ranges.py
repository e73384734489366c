from contextlib import contextmanager

from tests.lab import objects
from tests.lab.objects import container_limits
from tests.lab.processes import eventually

BINDINGS = "validatingadmissionpolicybindings"


def cpu(value):
    return container_limits(default={"cpu": value})


def test_existing_and_later_namespaces_get_every_field(lab):
    lab.start()
    namespaces = [lab.namespace(), lab.namespace()]
    limits = [
        *container_limits(
            min={"cpu": "10m"},
            max={"cpu": 2, "nvidia.com/gpu": 2, "ephemeral-storage": "1000E"},
            default={"cpu": 0.5},
            defaultRequest={"cpu": "250m"},
            maxLimitRequestRatio={"cpu": 2.5},
        ),
        {"type": "Pod", "max": {"memory": "4Gi"}},
        {"type": "PersistentVolumeClaim", "min": {"storage": "1Gi"}},
    ]
    policy = lab.policy(limits=limits)
    lab.cluster.kubectl("wait", "--for=condition=Ready", "respol/main", "--timeout=30s")
    assert all(lab.limit_range(namespace) for namespace in namespaces)

    later = lab.namespace()
    found = eventually(lambda: lab.limit_range(later))
    limits[0]["max"]["ephemeral-storage"] = "1e21"
    expected = lab.api.dry_run(objects.limit_range(later, "probe", limits)).json()
    assert found["spec"] == expected["spec"]
    assert found["metadata"]["labels"] == {
        "app.kubernetes.io/managed-by": "resource-policy-operator"
    }
    assert found["metadata"]["ownerReferences"][0]["uid"] == policy["metadata"]["uid"]
    eventually(lambda: lab.status()["appliedNamespaces"] == 3)


def test_limits_follow_a_namespaces_labels_also_while_stopped(lab):
    lab.policy(
        "small", {"size": "small"}, limits=container_limits(default={"cpu": 1, "memory": "1Gi"})
    )
    lab.policy("large", {"size": "large"}, limits=cpu(4))
    namespace, operator = lab.namespace(size="small"), lab.start()

    def relabel(size):
        lab.api.patch("namespaces", None, namespace, {"metadata": {"labels": {"size": size}}})

    for stop in (False, True):
        relabel("small")
        uid = eventually(lambda: lab.default_cpu(namespace) == "1" and lab.limit_range(namespace))[
            "metadata"
        ]["uid"]
        for size, expected in (("large", "4"), (None, None)):
            if stop:
                operator.process.kill()
            relabel(size)
            if stop:
                operator = lab.start()
            eventually(lambda expected=expected: lab.default_cpu(namespace) == expected)
            if found := lab.limit_range(namespace):
                assert found["spec"]["limits"][0]["default"] == {"cpu": "4"}
                assert found["metadata"]["uid"] == uid


def test_a_fan_out_survives_a_kill_and_status_never_claims_it_early(lab):
    namespaces = {lab.namespace() for _ in range(200)}
    lab.policy(limits=cpu(1))
    operator = lab.start()
    lab.wait_until_ready()

    def updated():
        policy = lab.api.get("resourcepolicies", None, "main")
        count = sum(
            found["metadata"]["namespace"] in namespaces
            and found["spec"]["limits"][0]["default"]["cpu"] == "2"
            for found in lab.api.list("limitranges")
        )
        status = policy["status"]
        if status["observedGeneration"] == 2:
            claims.append((status["appliedNamespaces"], status["conditions"][0]["status"], count))
        return count

    claims = []
    lab.policy(limits=cpu(2))
    eventually(lambda: updated() >= 50)
    operator.process.kill()
    assert updated() < 200
    lab.start()
    eventually(lambda: updated() == 200 and claims and claims[-1][1] == "True")
    assert all(
        applied <= real and (ready == "False" or real == 200) for applied, ready, real in claims
    )


def test_other_spellings_and_filled_in_values_are_not_drift(lab):
    namespace = lab.namespace()
    limits = container_limits(max={"cpu": "4000m", "memory": "1000M"}, min={"memory": "0.5Gi"})
    lab.policy(limits=limits, qos={"minimum": "Guaranteed"})
    operator = lab.start("--watch-timeout=1")
    warnings = lab.wait_until_ready()["warnings"]
    assert warnings[0]["rule"] == "max-becomes-request"
    assert "will request 4 cpu" in warnings[0]["message"]
    eventually(lambda: any("4 cpu" in e["message"] for e in lab.events("default", "HarmfulPolicy")))
    operator.wait_until_idle()
    writes, logs = lab.cluster.writes(), operator.logs()

    def last_contact():
        return operator.scrape().total("watch_last_contact_timestamp_seconds", kind="limitranges")

    since = last_contact()
    eventually(lambda: last_contact() > since + 3)
    assert (lab.cluster.writes(), operator.logs()) == (writes, logs)
    assert sum(f"/{namespace}/limitranges" in write for write in writes) == 1


def test_edits_and_deletions_are_repaired_and_other_labels_kept(lab):
    namespace, operator = lab.namespace(), lab.start()
    lab.policy(limits=cpu(1))
    lab.wait_until_ready()
    labels = {"team": "a", "app.kubernetes.io/managed-by": None}
    edit = {"metadata": {"labels": labels}, "spec": {"limits": [*cpu(9), {"type": "Pod"}]}}
    lab.api.patch("limitranges", namespace, "resource-policy", edit)
    eventually(lambda: lab.default_cpu(namespace) == "1")
    found = lab.limit_range(namespace)
    assert len(found["spec"]["limits"]) == 1
    assert found["metadata"]["labels"].keys() == labels.keys()
    operator.wait_until_idle()
    lab.api.delete("limitranges", namespace, "resource-policy")
    eventually(lambda: lab.default_cpu(namespace) == "1")
    eventually(lambda: operator.scrape().total("drift_repairs_total") == 2)
    lab.api.delete("resourcepolicies", None, "main")
    eventually(lambda: lab.limit_range(namespace) is None)


def test_foreign_limit_ranges_are_reported_and_untouched(lab):
    beside, taken = lab.namespace(), lab.namespace()
    small = container_limits(max={"memory": "100Mi"})
    theirs = [
        lab.api.create(objects.limit_range(beside, "theirs", small)),
        lab.api.create(objects.limit_range(taken, "resource-policy", small)),
    ]
    lab.policy(limits=container_limits(min={"memory": "200Mi"}))
    operator = lab.start()
    eventually(lambda: lab.conditions()["Ready"]["reason"] == "LimitRangeConflict")
    first, second = lab.status()["conflicts"]
    assert (first["namespace"], first["reason"]) == (taken, "NameTaken")
    assert (second["namespace"], second["name"]) == (beside, "theirs")
    assert "min memory 200Mi and max 100Mi" in second["message"]
    assert operator.scrape().total("policy_conflicts", policy="main") == 2

    lab.api.delete("resourcepolicies", None, "main")
    eventually(lambda: lab.limit_range(beside) is None)
    assert [lab.api.get("limitranges", beside, "theirs"), lab.limit_range(taken)] == theirs


def test_the_winner_does_not_depend_on_the_order_of_arrival(lab):
    lab.start()
    for order in (("a", "b"), ("b", "a")):
        namespace = lab.namespace()
        for name in order:
            lab.policy(name, limits=cpu({"a": 1, "b": 2}[name]))
            lab.wait_until_ready(name)
        assert lab.default_cpu(namespace) == "1"
        eventually(
            lambda: (
                lab.status("b")["conflicts"][0]["name"] == "a"
                if lab.status("b").get("conflicts")
                else None
            )
        )
        assert lab.wait_until_ready("b")["appliedNamespaces"] == 0
        lab.policy("b", limits=cpu(2), priority=1)
        eventually(lambda namespace=namespace: lab.default_cpu(namespace) == "2")
        lab.api.delete("resourcepolicies")


def test_protected_namespaces_are_never_selected(lab):
    lab.start()
    system = {"key": "kubernetes.io/metadata.name", "operator": "In"}
    system["values"] = [
        "kube-system",
        "kube-public",
        "kube-node-lease",
        "resource-policy-system",
        lab.namespace(),
    ]
    lab.policy(namespaceSelector={"matchExpressions": [system]}, limits=cpu(1))
    assert lab.wait_until_ready()["matchedNamespaces"] == 1
    assert [bool(lab.limit_range(name)) for name in system["values"]] == [False] * 4 + [True]


@contextmanager
def validation_off(lab):
    binding = lab.api.get(BINDINGS, None, "resource-policy-validation")
    lab.api.delete(BINDINGS, None, "resource-policy-validation")
    yield
    lab.api.create(binding | {"metadata": {"name": "resource-policy-validation"}})


def test_an_invalid_policy_stalls_and_changes_nothing_across_a_restart(lab):
    namespace, other, operator = lab.namespace(kind="a"), lab.namespace(), lab.start()
    lab.api.create(objects.pod(namespace, "pod", objects.BURSTABLE))
    qos = {"minimum": "Guaranteed"}
    lab.policy("main", {"kind": "a"}, limits=cpu(1), priority=5, qos=qos)
    lab.wait_until_ready()
    eventually(lambda: lab.flag(namespace, "pod"))
    before = lab.limit_range(namespace)
    broken = container_limits(min={"cpu": 2}, max={"cpu": 1})
    with validation_off(lab):
        eventually(lambda: lab.policy("main", {"kind": "a"}, limits=broken, priority=5, qos=qos))
    stalled = eventually(lambda: lab.conditions().get("Stalled"))
    assert stalled["message"] == "spec.limits[0].min.cpu: 2 is greater than max 1"
    assert lab.conditions()["Ready"]["status"] == "False"

    operator.process.kill()
    lab.policy("fallback", limits=cpu(3))
    operator = lab.start()
    lab.wait_until_ready("fallback")
    operator.wait_until_idle()
    kept = lab.limit_range(namespace)
    assert (kept["spec"], lab.default_cpu(other)) == (before["spec"], "3")
    # The runner-up becomes an owner, so that deleting the invalid policy opens no gap.
    assert kept["metadata"]["uid"] == before["metadata"]["uid"]
    assert [o["name"] for o in kept["metadata"]["ownerReferences"]] == ["main", "fallback"]
    assert lab.flag(namespace, "pod") == "Burstable"
    assert operator.scrape().by("policy_stalled", "policy") == {"main": 1, "fallback": 0}
    lab.policy("main", {"kind": "a"}, limits=cpu(2), priority=5)
    lab.wait_until_ready()
    assert (lab.default_cpu(namespace), list(lab.conditions())) == ("2", ["Ready"])


def test_one_failing_namespace_does_not_hold_up_the_rest(lab):
    failing, *others = [lab.namespace() for _ in range(5)]
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "freeze"}}
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["*"],
        "resources": ["limitranges"],
    }
    check = {"expression": f"request.namespace != '{failing}'", "message": "frozen"}
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [check]}
    lab.api.create(head | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    spec = {"policyName": "freeze", "validationActions": ["Deny"]}
    lab.api.create(head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": spec})
    eventually(lambda: lab.api.dry_run(objects.limit_range(failing, "x", cpu(1))).status == 422)

    operator = lab.start()
    lab.policy(limits=cpu(1))
    eventually(lambda: lab.conditions()["Ready"]["reason"] == "WriteFailed")
    eventually(lambda: all(map(lab.limit_range, others)))
    assert (
        failing in (message := lab.conditions()["Reconciling"]["message"]) and "frozen" in message
    )
    assert operator.scrape().total("write_errors_total", kind="limitrange") >= 1
    lab.api.delete(BINDINGS, None, "freeze")
    assert lab.wait_until_ready()["appliedNamespaces"] == 5


def test_a_stopped_operator_holds_up_no_deletion(lab):
    kept, doomed, operator = lab.namespace(), lab.namespace(), lab.start()
    lab.policy(limits=cpu(1), qos={"minimum": "Guaranteed"})
    lab.api.create(objects.pod(kept, "pod"))
    lab.wait_until_ready()
    eventually(lambda: lab.flag(kept, "pod"))
    assert operator.process.terminate() == 0
    for plural, namespace, name in (("pods", kept, "pod"), ("resourcepolicies", None, "main")):
        lab.api.delete(plural, namespace, name)
        assert lab.api.get(plural, namespace, name) is None
    lab.api.delete("namespaces", None, doomed)
    eventually(lambda: lab.api.get("namespaces", None, doomed) is None, timeout=60)
    # The garbage collector looks for new kinds every 30 seconds.
    eventually(lambda: lab.limit_range(kept) is None, timeout=90)
