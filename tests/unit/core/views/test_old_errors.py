"""Which of a plan's errors are there without the change too."""

from datetime import UTC, datetime

import pytest

from resource_policy.core.changes.diff import preview_change
from resource_policy.core.evaluate.deploys import NO_DEPLOY, Deploy
from resource_policy.core.evaluate.world import World
from tests import records
from tests.lab import objects
from tests.lab.objects import container_limits, rule, workload

WEB = workload(
    "Deployment", "ns", "web", {"requests": {"cpu": 2}, "limits": {"cpu": 4}}, replicas=2
)


def errors(before, after, deploy=NO_DEPLOY, *others):
    """How many it has afterwards, and how many of those are old."""
    held, home = records.inventory(WEB, *others), records.record(objects.namespace("ns"))
    old, new = (
        World(
            home,
            {"p": records.record(objects.policy("p", {}, **spec))},
            datetime.now(UTC),
            held.limit_ranges,
            held.quotas,
        )
        for spec in (before, after)
    )
    found = preview_change(old, new, held, deploy=deploy)
    (effect,) = found.effects
    return sum(f.severity == "error" for f in effect.findings), len(found.old_errors()[effect.ref])


def ruled(action="Audit", **cpu):
    return {"rules": [rule("r", action, cpu=cpu)]}


@pytest.mark.parametrize(
    ("before", "after", "old"),
    [
        (ruled(max=3), ruled(max=3) | {"priority": 1}, 1),
        (ruled(max=3), ruled(max=2), 0),
        (ruled(max=3), ruled("Deny", max=3), 0),
        (ruled(max=3), ruled(min=3), 0),
        ({}, {"limits": container_limits(max={"cpu": 3})}, 0),
    ],
)
def test_only_the_very_same_fault_is_old(before, after, old):
    assert errors(before, after) == (1, old)


def test_a_quota_that_an_autoscaler_in_the_files_overruns_is_news():
    assert errors({}, {}, NO_DEPLOY, objects.quota("ns", "q", {"requests.cpu": 3})) == (1, 1)
    scaler = records.record(objects.autoscaler("ns", "web", 9, minReplicas=8))
    roomy = objects.quota("ns", "q", {"requests.cpu": 6})
    assert errors({}, {}, Deploy([], [], [scaler]), roomy) == (1, 0)
