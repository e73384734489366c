import pytest

from resource_policy.core.changes.guardrails import removed_guardrails
from tests.lab import objects
from tests.lab.objects import container_limits, rule
from tests.records import namespace_rules


def policy(name="p", **spec):
    return objects.policy(name, {}, **spec)


def quota(scopes=(), **hard):
    return policy(quota={"hard": hard, "scopes": list(scopes)})


def deny(name="r", **asked):
    return policy(rules=[rule(name, "Deny", **asked)])


def minimum(qos_class, action="Deny", **more):
    return policy(qos={"minimum": qos_class, "action": action, **more})


LIMITED = {"memory": {"limit": "Required"}}
WEB = {"matchLabels": {"app": "web"}}
MORE = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web", "api"]}]}
EVERYONE = [{"namespaces": ["ns"], "reason": "moving"}]
MAX = policy(limits=container_limits(max={"cpu": 2}))


@pytest.mark.parametrize(
    ("today", "planned", "words"),
    [
        ([quota(cpu=1, pods=5)], [quota(cpu=9)], ["caps pods at 5 today; afterwards nothing"]),
        ([quota(cpu=1)], [policy(quota={"hard": {"requests.cpu": 1}})], []),
        ([quota(pods=5)], [quota(["BestEffort"], pods=5)], ["only where BestEffort Exists"]),
        ([quota(pods=5)], [quota(**{"count/pods": 5})], []),
        ([quota(["BestEffort"], pods=5)], [quota(pods=5)], []),
        ([quota(pods=5)], [objects.quota("ns", "team", {"pods": 5})], []),
        ([quota(pods=5)], [objects.quota("ns", "t", {"pods": 50})], ['"t" caps pods at 50']),
        ([MAX], [policy(limits=container_limits(max={"cpu": 8}))], []),
        ([MAX], [policy(limits=container_limits(default={"cpu": 2}))], ["max of 2 for cpu"]),
        ([policy(limits=container_limits(default={"cpu": 2}))], [], []),
        ([minimum("Guaranteed")], [minimum("Burstable")], ["refuses Burstable pods"]),
        ([minimum("Burstable")], [minimum("Guaranteed")], []),
        ([minimum("Burstable")], [minimum("Burstable", "Warn")], ["refuses BestEffort pods"]),
        ([minimum("Burstable", "Warn")], [], []),
        ([minimum("Burstable")], [minimum("Burstable", exemptions=EVERYONE)], ["nothing does"]),
        ([minimum("Burstable")], [minimum("Burstable", podSelector=WEB)], ["app In web"]),
        ([minimum("Burstable", podSelector=WEB)], [minimum("Burstable")], []),
        ([deny(**LIMITED)], [deny("renamed", **LIMITED)], []),
        ([deny(**LIMITED)], [deny(memory={"limit": "EqualsRequest"})], []),
        ([deny(**LIMITED)], [deny(cpu={"limit": "Required"})], ["with no memory limit"]),
        ([deny(**LIMITED)], [deny(**LIMITED, exceptContainers=["a"])], ["container NotIn a"]),
        ([deny(cpu={"max": 2, "ratio": 4})], [deny(cpu={"max": 1})], ["more than 4 times"]),
        ([deny(cpu={"max": 2})], [deny(cpu={"max": 3})], ["above 2 today; afterwards only"]),
        ([minimum("Burstable", podSelector=WEB)], [minimum("Burstable", podSelector=MORE)], []),
        (
            [minimum("Burstable", podSelector=MORE)],
            [minimum("Burstable", podSelector=WEB)],
            ["app In web"],
        ),
        ([quota(**{"hugepages-2Mi": "2Mi"})], [quota(**{"requests.hugepages-2Mi": "2Mi"})], []),
    ],
)
def test_what_counts_as_a_guardrail_that_goes(today, planned, words):
    found = removed_guardrails("ns", namespace_rules(*today), namespace_rules(*planned))
    assert len(found) == len(words), found
    assert all(text in finding.detail for text, finding in zip(words, found, strict=True))
