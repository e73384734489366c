"""The rules against what real API servers and schedulers answered."""

import pytest

from resource_policy.api.limits import stored_limit
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.scheduler.pods import insufficient_resources
from tests import records, truth
from tests.commands import cli
from tests.lab import objects


@pytest.mark.parametrize("row", truth.rows("admission"), ids=truth.row_id)
def test_check_predicts_admission_resources_and_class(row):
    ranges = [
        objects.limit_range("ns", f"r{n}", spec["limits"])
        for n, spec in enumerate(row["limitRanges"])
    ]
    manifests = [*ranges, objects.pod("ns", "p", spec=row["pod"])]
    ran = cli(
        "check", "-f", "-", "-o", "json", "--kubernetes-version", row["version"], stdin=manifests
    )
    expected = row["expect"]
    if row["httpStatus"] == 400:
        assert ran.code == 2 and "is not a quantity" in ran.err
        return
    (found,) = ran.json["workloads"]
    assert (found["admitted"], ran.code) == (expected["admitted"], int(not expected["admitted"]))
    if expected["admitted"]:
        assert found["qosClass"] == expected["qosClass"]
        assert found["resources"].keys() == expected["resources"].keys()
        for name, resources in expected["resources"].items():
            assert records.by_value(found["resources"][name]) == records.by_value(resources)
        assert records.by_value(found.get("podResources")) == records.by_value(
            expected.get("podResources")
        )


@pytest.mark.parametrize(
    "row", [r for r in truth.rows("admission") if r["expect"]["admitted"]], ids=truth.row_id
)
def test_a_stored_pod_has_the_recorded_class(row):
    expected = row["expect"]
    spec = {
        "containers": [
            objects.container(found, name) for name, found in expected["resources"].items()
        ]
    }
    if "podResources" in expected:
        spec["resources"] = expected["podResources"]
    assert qos_class(records.pod_resources(spec)) == expected["qosClass"]


@pytest.mark.parametrize("row", truth.rows("limitrange"), ids=truth.row_id)
def test_limits_are_refused_or_stored_as_by_the_server(row):
    policy = records.record(objects.policy("p", {}, **row["submitted"]))
    assert (not policy.error) == (row["accepted"] and not row["name"].startswith("negative"))
    # The server mangles 1000E into 1. The operator sends it as 1e21, which survives.
    if not policy.error and "1000E" not in row["name"]:
        assert policy.limits == tuple(map(stored_limit, row["stored"]["limits"] or ()))


@pytest.mark.parametrize("row", truth.rows("scheduler"), ids=truth.row_id)
def test_scheduler_conditions_give_the_recorded_shortages(row):
    pod = objects.pod("ns", "p", nodeName=row["nodeName"] or "")
    pod["status"] = {
        "phase": row["phase"],
        "conditions": [row["condition"]] if row["condition"] else [],
    }
    rejection = records.record(pod).rejection
    assert bool(rejection) == ((row["condition"] or {}).get("reason") == "Unschedulable")
    assert list(rejection.insufficient if rejection else ()) == row["insufficient"]


@pytest.mark.parametrize(
    ("message", "resources"),
    [
        ("0/1 nodes are available: Insufficient cpu (1).", ("cpu",)),
        ("nodes are unavailable: Insufficient cpu, Insufficient memory.", ("cpu", "memory")),
        ("waiting for resources to become available", ()),
    ],
)
def test_other_schedulers_wordings(message, resources):
    assert insufficient_resources(message) == resources


@pytest.mark.parametrize(
    "change",
    [
        {"status": {"phase": "Failed"}},
        {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}},
        {"spec": {"nodeName": "a"}},
    ],
)
def test_a_condition_that_a_pod_has_outlived_is_not_counted(change):
    condition = {
        "type": "PodScheduled",
        "status": "False",
        "reason": "Unschedulable",
        "message": "Insufficient cpu",
    }
    pod = objects.pod("ns", "p") | {"status": {"conditions": [condition]}}
    assert records.record(pod).rejection
    found = records.record(pod | {key: pod[key] | fields for key, fields in change.items()})
    assert found is None or found.rejection is None
