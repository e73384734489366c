"""Which of a plan's errors are there without the change too."""

import pytest

from resource_policy.core.changes.change import Apply
from resource_policy.core.model.next_pods import NO_DEPLOY, Deploy
from tests import records
from tests.lab import objects
from tests.lab.objects import container_limits, rule, workload

WEB = workload(
    "Deployment", "ns", "web", {"requests": {"cpu": 2}, "limits": {"cpu": 4}}, replicas=2
)


def errors(before, after, deploy=NO_DEPLOY, *others):
    """How many it has afterwards, and how many of those are old."""
    today = records.snapshot(WEB, *others, objects.policy("p", {}, **before))
    policies = {"p": records.record(objects.policy("p", {}, **after))}
    found = records.preview(today, Apply(policies=policies, deploys={"ns": deploy}))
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
    assert errors({}, {}, Deploy(autoscalers=[scaler]), roomy) == (1, 0)
