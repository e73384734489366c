import json

import pytest

from resource_policy.core.apiserver.qos import qos_class
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.decode import kinds, wire
from tests.lab import objects
from tests.records import record

REJECTED = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}


@pytest.mark.parametrize(
    "manifest",
    [
        objects.pod("ns", "p", {"limits": {"cpu": "lots"}}),
        objects.pod("ns", "p") | {"status": {"conditions": [REJECTED | {"lastTransitionTime": 1}]}},
        objects.limit_range("ns", "r", [{"type": "Container", "min": "1"}]),
        objects.limit_range("ns", "r", []) | {"metadata": {"name": "r", "ownerReferences": [1]}},
    ],
)
def test_a_bad_object_is_reported_in_place_of_its_record(manifest):
    assert isinstance(record(manifest), Exception)


def test_a_bug_of_ours_is_not_taken_for_a_bad_object():
    kind = kinds.Kind("v1", "Namespace", "namespaces", wire.Namespace, lambda _: {}["bug"])
    with pytest.raises(KeyError):
        kind.decode_page(b'{"metadata": {}, "items": [{"metadata": {}}]}')


@pytest.mark.parametrize(
    ("status", "cause", "overtaken"),
    [
        (403, {"reason": "NamespaceTerminating"}, True),
        (422, {"field": "metadata.uid"}, True),
        (403, {}, False),
    ],
)
def test_an_error_is_told_by_its_cause_and_not_its_words(status, cause, overtaken):
    body = {"message": "because it is being terminated", "details": {"causes": [cause]}}
    assert ApiError.from_response(status, json.dumps(body).encode(), {}).overtaken == overtaken


@pytest.mark.parametrize("stored", ["BestEffort", "Guaranteed"])
def test_the_stored_class_tells_what_a_server_made_of_empty_pod_level_resources(stored):
    equal = objects.GUARANTEED | {"requests": objects.GUARANTEED["limits"]}
    manifest = objects.pod("ns", "p", equal, spec={"resources": {}}) | {
        "status": {"qosClass": stored}
    }
    assert qos_class(record(manifest).profile.resources) == stored
