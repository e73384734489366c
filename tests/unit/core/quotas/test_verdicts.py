"""Every view gets its answer about quotas from one function."""

import pytest
from msgspec.structs import replace

from resource_policy.api.quantity import parse_quantity
from resource_policy.core.changes.change import Apply
from resource_policy.core.evaluate.diagnosis import diagnose
from resource_policy.core.evaluate.evaluation import evaluate
from tests import records
from tests.commands import check, rules
from tests.lab import objects
from tests.records import owned_by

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
    manifests = *database(running), QUOTA
    troubles = diagnose(records.evaluated(*manifests)).troubles
    assert [trouble.state for trouble in troubles] == states
    assert troubles[-1].findings == tuple(
        records.preview(records.snapshot(*manifests), Apply()).findings
    )
    (offline,) = check(database(0)[0], QUOTA).json["workloads"]
    assert rules(offline["findings"]) == ["quota-exceeded"]
    assert parse_quantity(offline["findings"][0]["wanted"]) == troubles[-1].findings[0].wanted


def test_claims_that_could_not_be_read_come_back_as_a_gap():
    held = replace(records.snapshot(*database(1), QUOTA), claims=None)
    found = diagnose(evaluate(held).of("ns"))
    assert (found.troubles, [f.rule for _, f in found.warnings]) == ([], ["not-checked"])


def test_a_pod_whose_claim_was_kept_is_not_refused_for_a_later_one():
    held = records.evaluated(*database(1), objects.claim("ns", "data-db-1", "10Gi"), QUOTA)
    troubles = diagnose(held).troubles
    assert [trouble.state for trouble in troubles] == ["QuotaAtRisk"]


def test_what_was_not_seen_is_said_of_a_refused_workload_too():
    quota = objects.quota(
        "ns", "q", {"cpu": 1, "a.storageclass.storage.k8s.io/requests.storage": 1}
    )
    (found,) = check(database(0)[0], quota).json["workloads"]
    assert rules(found["findings"]) == ["quota-value-missing", "not-checked"]
