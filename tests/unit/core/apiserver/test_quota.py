import pytest

from resource_policy.core.apiserver.quota import pod_charge
from tests import records
from tests.lab.objects import container


@pytest.mark.parametrize(
    ("limits", "charged"), [({}, None), ({"cpu": 0}, None), ({"cpu": 1}, 1250)]
)
def test_overhead_is_added_to_any_request_but_only_to_a_real_limit(limits, charged):
    resources = {"requests": {"cpu": 0}, "limits": limits}
    found = pod_charge(
        records.pod_resources({"containers": [container(resources)], "overhead": {"cpu": "250m"}})
    )
    assert (found["requests.cpu"], found.get("limits.cpu")) == (250, charged)
