"""Every view gets its answer about quotas from one function."""

import pytest
from msgspec.structs import replace

from resource_policy.api.quantity import parse_quantity
from resource_policy.core.changes.diff import World, preview_change
from resource_policy.core.evaluate.outlook import outlook
from tests import records
from tests.commands import check, rules
from tests.lab import objects
from tests.records import NOW, owned_by

QUOTA = objects.quota("ns", "q", {"requests.storage": "25Gi"})


def database(running):
    template = objects.claim(None, "data", "10Gi")
    top = objects.workload("StatefulSet", "ns", "db", replicas=3, volumeClaimTemplates=[template])
    pods = (owned_by(objects.pod("ns", f"db-{n}"), top) for n in range(running))
    claims = (objects.claim("ns", f"data-db-{n}", "10Gi") for n in range(running))
    return [top | {"status": {"replicas": running, "updatedReplicas": running}}, *pods, *claims]


@pytest.mark.parametrize(
    ("running", "states"), [(1, ["QuotaAtRisk"]), (2, ["QuotaBlocked", "QuotaAtRisk"])]
)
def test_report_plan_and_check_agree_on_claims_that_do_not_fit(running, states):
    held, namespace_rules = (
        records.inventory(*database(running), QUOTA),
        records.namespace_rules(QUOTA),
    )
    world = World(records.record(objects.namespace("ns")), {}, NOW, {}, held.quotas)
    troubles = outlook(held, namespace_rules).review.troubles
    assert [trouble.state for trouble in troubles] == states
    assert troubles[-1].findings == tuple(preview_change(world, world, held).findings)
    (offline,) = check(database(0)[0], QUOTA).json["workloads"]
    assert rules(offline["findings"]) == ["quota-exceeded"]
    assert parse_quantity(offline["findings"][0]["wanted"]) == troubles[-1].findings[0].wanted


def test_claims_that_could_not_be_read_come_back_as_a_gap():
    held = replace(records.inventory(*database(1), QUOTA), claims=None)
    found = outlook(held, records.namespace_rules(QUOTA))
    assert (found.review.troubles, [f.rule for _, f in found.warnings]) == ([], ["not-checked"])


def test_a_pod_whose_claim_was_kept_is_not_refused_for_a_later_one():
    held = records.inventory(*database(1), objects.claim("ns", "data-db-1", "10Gi"), QUOTA)
    troubles = outlook(held, records.namespace_rules(QUOTA)).review.troubles
    assert [trouble.state for trouble in troubles] == ["QuotaAtRisk"]


def test_what_was_not_seen_is_said_of_a_refused_workload_too():
    quota = objects.quota(
        "ns", "q", {"cpu": 1, "a.storageclass.storage.k8s.io/requests.storage": 1}
    )
    (found,) = check(database(0)[0], quota).json["workloads"]
    assert rules(found["findings"]) == ["quota-value-missing", "not-checked"]
