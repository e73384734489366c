import pytest

from resource_policy.core.policy.warnings.policies import policy_warnings
from tests import records
from tests.lab import objects
from tests.lab.objects import container_limits

STRICT = {"minimum": "Guaranteed"}
EVEN = container_limits(default={"cpu": 1, "memory": "1Gi"})


def expiring(when):
    return STRICT | {"exemptions": [{"namespaces": ["a"], "reason": "move", "expires": when}]}


@pytest.mark.parametrize(
    ("spec", "rule", "words"),
    [
        ({"limits": container_limits(max={"cpu": 4})}, "max-becomes-request", "will request 4 cpu"),
        (
            {"limits": container_limits(max={"nvidia.com/gpu": 2})},
            "max-becomes-request",
            "2 nvidia.com/gpu",
        ),
        (
            {
                "limits": container_limits(
                    default={"cpu": "500m", "memory": "1Gi"}, defaultRequest={"cpu": "200m"}
                ),
                "qos": STRICT,
            },
            "defaults-below-qos-minimum",
            "own defaults make a pod Burstable",
        ),
        (
            {
                "limits": container_limits(
                    default={"cpu": 1},
                    defaultRequest={"cpu": "100m"},
                    maxLimitRequestRatio={"cpu": 2},
                )
            },
            "defaults-break-ratio",
            "cpu limit 1 is 10 times cpu request 100m",
        ),
        (
            {"limits": [*EVEN, {"type": "Pod", "max": {"cpu": 0.5}}]},
            "defaults-break-pod-max",
            "above the maximum 500m per Pod",
        ),
        (
            {"limits": [*EVEN, {"type": "Pod", "min": {"cpu": 2}}]},
            "defaults-break-pod-min",
            "below the minimum 2 per Pod",
        ),
        (
            {"limits": container_limits(default={"nvidia.com/gpu": "500m"})},
            "defaults-invalid",
            "is a fraction",
        ),
        (
            {"limits": container_limits(default={"memory": "128m"})},
            "memory-in-millibytes",
            "write 128Mi",
        ),
        ({"qos": expiring("2027-01-01T01:00:00+01:00")}, "exemption-expired", '"move" expired'),
    ],
)
def test_a_harmful_policy_gets_one_warning(spec, rule, words):
    (warning,) = policy_warnings(records.record(objects.policy("p", {}, **spec)), records.NOW)
    assert warning.rule == rule and words in warning.detail


@pytest.mark.parametrize(
    "spec",
    [
        {"limits": EVEN, "qos": expiring("2027-01-01T00:00:01Z")},
        {"limits": container_limits(max={"cpu": 4}, defaultRequest={"cpu": "100m"})},
        {"limits": container_limits(default={"memory": "0.1Gi"})},
        {"limits": container_limits(maxLimitRequestRatio={"cpu": 2}), "qos": STRICT},
    ],
)
def test_an_ordinary_policy_gets_none(spec):
    assert policy_warnings(records.record(objects.policy("p", {}, **spec)), records.NOW) == []
