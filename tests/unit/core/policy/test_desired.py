from itertools import permutations

import pytest

from resource_policy.core.policy.desired import decide
from resource_policy.core.policy.selecting import select
from tests.lab import objects
from tests.records import NOW, limit_range_of, record

NAMESPACE = objects.namespace("shop", {"tier": "a"})


def policy(name, cpu=1, **spec):
    return record(
        objects.policy(
            name, {"tier": "a"}, limits=objects.container_limits(max={"cpu": cpu}), **spec
        )
    )


def written_by(owner, **metadata):
    body = limit_range_of(owner)
    return record(body | {"metadata": body["metadata"] | metadata})


def decision(policies, current=None, namespace=NAMESPACE):
    found, existing = record(namespace), {"resource-policy": current} if current else {}
    made = decide(found, select(policies, found, NOW), existing, {p.name: p for p in policies})
    return made.action, made.holder and made.holder.name


A, B, HIGH, INVALID_A = policy("a"), policy("b", 2), policy("z", priority=1), policy("a", "lots")


@pytest.mark.parametrize(
    ("policies", "current", "expected"),
    [
        ([], None, ("none", None)),
        ([B, A], None, ("create", "a")),
        ([A, B, HIGH], written_by(A), ("update", "z")),
        ([B, record(objects.policy("a", {}, priority=9))], None, ("create", "b")),
        ([policy("a", "1000m")], written_by(A), ("none", "a")),
        ([policy("a", 2)], written_by(A), ("update", "a")),
        ([A], written_by(A, labels={}), ("update", "a")),
        ([A], written_by(A, ownerReferences=[]), ("update", "a")),
        ([A], written_by(A, labels={}, ownerReferences=[]), ("none", None)),
        ([], written_by(A, labels={}, ownerReferences=[]), ("none", None)),
        ([], written_by(A), ("delete", None)),
        ([INVALID_A], None, ("none", None)),
        ([INVALID_A, B], written_by(A), ("none", "a")),
        ([INVALID_A, HIGH], written_by(A), ("update", "z")),
    ],
)
def test_the_decision_in_any_order_of_policies(policies, current, expected):
    assert {decision(order, current) for order in permutations(policies)} == {expected}


def test_a_terminating_namespace_is_left_alone():
    leaving = NAMESPACE | {
        "metadata": NAMESPACE["metadata"] | {"deletionTimestamp": "2026-01-01T00:00:00Z"}
    }
    assert decision([A], namespace=leaving) == ("none", None)


def test_an_update_keeps_other_owners():
    other = {"apiVersion": "v1", "kind": "ConfigMap", "name": "c", "uid": "c", "controller": True}
    ours, theirs = limit_range_of(A, written_by(A, ownerReferences=[other]))["metadata"][
        "ownerReferences"
    ]
    assert theirs == other and "controller" not in ours
