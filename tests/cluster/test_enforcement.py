"""Warn and Deny, with no operator running."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from resource_policy.api.rules import MAX_CONTAINERS
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import select
from tests import generators, records, truth
from tests.cluster.admission import answer, drawn_pods, enforce, show_errors
from tests.lab import objects
from tests.lab.objects import BURSTABLE, GUARANTEED, container, pod


@pytest.fixture(scope="module", autouse=True)
def errors_show(cluster):
    show_errors(cluster)


def strict(lab, action, minimum="Guaranteed", **qos):
    return objects.policy("main", lab.labels, qos={"minimum": minimum, "action": action, **qos})


def test_deny_refuses_and_names_policy_classes_and_container(lab):
    namespace = lab.namespace()
    enforce(lab, strict(lab, "Deny"))
    uneven = {"requests": {"cpu": "100m"}, "limits": {"cpu": "200m"}}
    manifest = pod(
        namespace,
        "p",
        GUARANTEED,
        initContainers=[container(uneven, "proxy", restartPolicy="Always")],
    )
    status, message = answer(lab, manifest | {"status": {"qosClass": "Guaranteed"}})
    assert status == 403
    assert message.endswith(
        'Pod is Burstable; policy "main" requires Guaranteed: sidecar "proxy": cpu request 100m'
        " differs from limit 200m; set both to 200m; no memory limit; set the request and the limit"
        " to the most that it needs"
    )
    assert answer(lab, pod(namespace, "p", GUARANTEED)) == (201, "")


def test_warn_admits_with_a_warning_and_audit_says_nothing(lab):
    namespace = lab.namespace()
    enforce(lab, strict(lab, "Warn", "Burstable"))
    status, warning = answer(lab, pod(namespace, "p"))
    assert status == 201 and "Pod is BestEffort" in warning and "requires Burstable" in warning
    assert answer(lab, pod(namespace, "p", BURSTABLE)) == (201, "")
    enforce(lab, strict(lab, "Audit"))
    assert answer(lab, pod(namespace, "p")) == (201, "")


def test_protected_namespaces_and_existing_pods_are_left_alone(lab):
    namespace = lab.namespace()
    held = pod(namespace, "old")
    held["metadata"]["finalizers"] = ["example.com/hold"]
    lab.api.create(held)
    everywhere = objects.policy("main", {}, qos={"minimum": "Guaranteed", "action": "Deny"})
    everywhere["spec"]["namespaceSelector"] = {
        "matchExpressions": [{"key": "lab", "operator": "DoesNotExist"}]
    }
    enforce(lab, everywhere)
    assert answer(lab, pod("default", "p"))[0] == 403
    assert {
        answer(lab, pod(name, "p")) for name in ("kube-system", "kube-public", "kube-node-lease")
    } == {(201, "")}
    lab.api.patch(
        "pods", namespace, "old", {"metadata": {"labels": {"a": "b"}, "finalizers": None}}
    )
    lab.api.delete("pods", namespace, "old")
    assert lab.api.get("pods", namespace, "old") is None


def test_a_pod_created_with_its_namespace_does_not_slip_through(lab):
    enforce(lab, strict(lab, "Deny"))
    assert {answer(lab, pod(lab.namespace(), "p"))[0] for _ in range(20)} == {403}


def test_large_pods_and_policies_stay_within_cels_budget(lab):
    namespace = lab.namespace()
    term = {"key": "app", "operator": "In", "values": [f"v{n}" for n in range(30)]}
    exemptions = [{"podSelector": {"matchExpressions": [term] * 4}, "reason": "r"}] * 256
    enforce(lab, strict(lab, "Deny", exemptions=exemptions))
    spelt_apart = {
        "requests": {"cpu": "1e3", "memory": "1Ki"},
        "limits": {"cpu": "1k", "memory": "1024"},
    }
    containers = [container(spelt_apart, f"c{n}") for n in range(MAX_CONTAINERS - 1)]
    labels = {f"label-{n}": "x" for n in range(200)} | {"app": "none"}
    assert answer(lab, pod(namespace, "p", labels=labels, containers=containers)) == (201, "")
    status, message = answer(
        lab, pod(namespace, "p", labels=labels, containers=[*containers, container(name="last")])
    )
    assert status == 403 and 'container "last": no cpu limit' in message
    bare = [container(name=f"c{n}") for n in range(MAX_CONTAINERS)]
    assert "(and 127 more)" in answer(lab, pod(namespace, "p", containers=bare))[1]


def test_the_admission_policies_pass_the_servers_type_check(lab):
    assert set(lab.cluster.type_warnings().values()) == {None}


def test_cel_agrees_with_every_recorded_class(lab):
    lab.api.apply(objects.heavy_runtime())
    cases = []
    for row in truth.rows("admission", lab.cluster.version):
        if row["expect"]["admitted"]:
            cases.append((row, lab.namespace()))
            for number, spec in enumerate(row["limitRanges"]):
                lab.api.create(objects.limit_range(cases[-1][1], f"r{number}", spec["limits"]))
    enforce(lab, strict(lab, "Warn"))
    for row, namespace in cases:
        status, warning = answer(lab, pod(namespace, "p", spec=row["pod"]))
        found = warning.partition("Pod is ")[2].partition(";")[0] or "Guaranteed"
        assert (status, found, "error" in warning) == (201, row["expect"]["qosClass"], False), row


def test_cel_python_and_the_server_give_one_answer(lab):
    rng, tally = random.Random(2), Counter()
    namespaces = [lab.namespace(**generators.labels(rng)) for _ in range(8)]
    for _ in range(40):
        qos = generators.qos(rng, namespaces, rng.choice(["Warn", "Deny"]))
        selector = generators.selector(rng)
        selector.setdefault("matchExpressions", []).append(
            {"key": "lab", "operator": "DoesNotExist"}
        )
        manifest = objects.policy("main", {}, namespaceSelector=selector, qos=qos)
        enforce(lab, manifest)
        for namespace, labels, spec, stored in drawn_pods(lab, rng, namespaces, 25):
            profile = records.record(stored).profile
            found = qos_class(profile.resources)
            assert found == stored["status"]["qosClass"]
            home = records.record(lab.api.get("namespaces", None, namespace))
            selection = select([records.record(manifest)], home, datetime.now(UTC))
            ruling = breaches(profile.resources, profile.labels, selection)
            status, text = answer(lab, pod(namespace, "p", labels=labels, spec=spec))
            text, case = text.replace('\\"', '"'), (manifest, home, labels, spec, text)
            if ruling.findings:
                first = ruling.findings[0]
                assert status == (403 if qos["action"] == "Deny" else 201), case
                assert f"Pod {first.headline}: {first.detail.partition(':')[0]}:" in text, case
            else:
                assert status == 201 and "ValidatingAdmissionPolicy" not in text, case
            tally[bool(ruling.findings), bool(ruling.exempted), found] += 1
    print(tally)
    assert len(tally) == 7, "the generator no longer reaches every outcome"
