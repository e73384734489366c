"""What the operator's own token may and may not do."""

import pytest

from tests.lab import objects
from tests.lab.api import Api, Refused
from tests.lab.cluster import SERVICE_ACCOUNT

LIMITS = objects.container_limits(max={"cpu": 1})


@pytest.fixture
def as_operator(cluster):
    return Api(cluster.server, cluster.ca, cluster.service_account_token())


@pytest.fixture
def namespace(lab):
    name = lab.namespace()
    pod = objects.pod(name, "pod", labels={"app": "a"})
    pod["metadata"]["annotations"] = {"note": "a"}
    lab.api.create(pod)
    return name


def test_it_may_set_and_remove_its_own_flag_even_on_a_pod_without_labels(
    lab, as_operator, namespace
):
    lab.api.create(objects.pod(namespace, "plain"))
    for name in ("pod", "plain"):
        for value in ("BestEffort", None):
            flag = {
                "labels": {"resourcepolicy.dev/qos-violation": value},
                "annotations": {"resourcepolicy.dev/qos-reason": value},
            }
            as_operator.patch("pods", namespace, name, {"metadata": flag})
            assert (lab.flag(namespace, name), lab.reason(namespace, name)) == (value, value)


@pytest.mark.parametrize(
    "patch",
    [
        {"spec": {"containers": [objects.container() | {"image": "other"}]}},
        {"spec": {"activeDeadlineSeconds": 1}},
        {"metadata": {"labels": {"app": "b"}}},
        {"metadata": {"labels": {"app": None}}},
        {"metadata": {"labels": {"new": ""}}},
        {"metadata": {"annotations": None}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
        {
            "metadata": {
                "ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "x", "uid": "x"}]
            }
        },
    ],
)
def test_it_may_change_nothing_else_on_a_pod(as_operator, namespace, patch):
    with pytest.raises(Refused, match=r"403: .* the operator may"):
        as_operator.patch("pods", namespace, "pod", patch)


@pytest.mark.parametrize(
    "patch",
    [
        {"status": {"phase": "Failed"}},
        {"status": {"conditions": [{"type": "Ready", "status": "True"}]}},
        {"metadata": {"labels": {"app": "b"}}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
    ],
)
def test_it_may_change_nothing_else_through_a_pods_status(as_operator, namespace, patch):
    with pytest.raises(Refused, match=r"403: .* the operator may"):
        as_operator.patch("pods", namespace, "pod/status", patch)


def test_it_may_write_only_its_own_quotas_and_applied_policies(lab, as_operator, namespace):
    for name in ("theirs", "resource-policy", "resource-policy-stand-in"):
        lab.api.create(objects.quota(namespace, name, {"pods": 9}))
    applied = objects.policy("other", {}) | {"kind": "AppliedResourcePolicy", "spec": {}}
    applied["metadata"]["namespace"] = namespace
    attempts = [
        lambda: as_operator.create(objects.quota(namespace, "other", {"pods": 0})),
        lambda: as_operator.create(objects.quota("kube-system", "resource-policy", {"pods": 0})),
        lambda: as_operator.delete("resourcequotas", namespace, "theirs"),
        lambda: as_operator.delete("resourcequotas", namespace, "resource-policy"),
        lambda: as_operator.patch("resourcequotas", namespace, "resource-policy", {"spec": None}),
        lambda: as_operator.delete("resourcequotas", namespace, "resource-policy-stand-in"),
        lambda: as_operator.create(
            objects.limit_range(namespace, "resource-policy-stand-in", LIMITS)
        ),
        lambda: as_operator.create(applied),
    ]
    for attempt in attempts:
        with pytest.raises(Refused, match="403"):
            attempt()


def test_it_may_write_only_its_own_limit_ranges(lab, as_operator, namespace):
    for name in ("theirs", "resource-policy"):
        lab.api.create(objects.limit_range(namespace, name, LIMITS))
    attempts = [
        lambda: as_operator.create(objects.limit_range(namespace, "other", LIMITS)),
        lambda: as_operator.create(objects.limit_range("kube-system", "resource-policy", LIMITS)),
        lambda: as_operator.delete("limitranges", namespace, "theirs"),
        lambda: as_operator.delete("limitranges", namespace, "resource-policy"),
        lambda: as_operator.patch("limitranges", namespace, "resource-policy", {"spec": None}),
    ]
    for attempt in attempts:
        with pytest.raises(Refused, match="403"):
            attempt()


@pytest.mark.parametrize(
    "request_",
    [
        "create pods",
        "delete pods",
        "patch resourcequotas --subresource=status",
        "patch pods --subresource=resize",
        "create pods --subresource=eviction",
        "list secrets",
        "patch namespaces",
        "patch deployments",
        "patch resourcepolicies",
        "patch validatingadmissionpolicies",
    ],
)
def test_rbac_grants_nothing_more(cluster, request_):
    assert (
        cluster.kubectl(
            "auth", "can-i", *request_.split(), f"--as={SERVICE_ACCOUNT}", check=False
        ).stdout.strip()
        == "no"
    )
