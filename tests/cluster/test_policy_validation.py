"""What `kubectl apply` refuses, held to the server's own verdict on LimitRanges and to pydantic."""

import json
import random
from collections import Counter

import pytest

from tests import generators, records, truth
from tests.commands import check
from tests.lab import objects
from tests.lab.objects import container_limits, rule


def verdicts(cluster, **spec):
    """The API server's message and pydantic's, each empty if it accepts the policy."""
    manifest = objects.policy("p", {}, **spec)
    response = cluster.api.dry_run(manifest)
    assert response.status in (201, 422) and b"resulted in error" not in response.data, (
        response.data
    )
    return "" if response.status == 201 else response.json()["message"], records.record(
        manifest
    ).error


def test_recorded_limit_ranges_get_the_servers_verdict(cluster):
    for row in truth.rows("limitrange", cluster.version):
        refused = not row["accepted"] or row["name"].startswith("negative")
        messages = verdicts(cluster, **row["submitted"])
        assert list(map(bool, messages)) == [refused, refused], (row, messages)


def test_generated_limits_get_the_servers_verdict(cluster):
    rng, tally = random.Random(3), Counter()
    for _ in range(400):
        limits = generators.limits(rng, ordered=rng.random() < 0.5)
        refused = cluster.api.dry_run(objects.limit_range("default", "r", limits)).status != 201
        messages = verdicts(cluster, limits=limits)
        assert list(map(bool, messages)) == [refused, refused], (limits, messages)
        tally[refused] += 1
    assert min(tally[True], tally[False]) > 50


def exempt(**exemption):
    return {"qos": {"minimum": "Guaranteed", "exemptions": [exemption]}}


def overriding(scopes=(), **fields):
    good = {"names": ["a"], "hard": {"pods": 1}}
    return {"quota": {"scopes": list(scopes), "overrides": [good, good | fields]}}


def with_member(scopes=(), **fields):
    good = {"names": ["a"], "reserved": {"pods": "12.5%"}, "max": {"pods": 3}}
    quota = {"hard": {"pods": 9}, "sharedBy": "team", "scopes": list(scopes)}
    return {"quota": quota | {"members": [good, good | fields]}}


def requiring(**term):
    return {"namespaceSelector": {"matchExpressions": [term]}}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (
            {"limits": container_limits(min={"cpu": 2}, max={"cpu": 1})},
            "spec.limits[0].min.cpu: 2 is greater than max 1",
        ),
        (
            {"limits": container_limits(max={"memory": "1GB"})},
            'max.memory: "1GB" is not a quantity',
        ),
        ({"limits": container_limits(max={"memory": True})}, "is not a quantity"),
        ({"limits": container_limits(max={"memory": {"a": 1}})}, "is not a quantity"),
        ({"limits": container_limits(default={"cpu": -0.5})}, "default.cpu: -0.5 is negative"),
        ({"limits": container_limits(max={"gpu": 1})}, "max.gpu: not a resource of a Container"),
        ({"limits": container_limits() * 2}, "Container is listed twice"),
        ({"namespaceSelector": {"matchLabels": {"a b": "c"}}}, '"a b" is not a label key'),
        ({"namespaceSelector": {"matchLabels": {"a": "b c"}}}, "matchLabels.a"),
        ({"namespaceSelector": None}, "namespaceSelector"),
        (requiring(key="a", operator="In"), "In and NotIn need values"),
        (requiring(key="a", operator="Exists", values=["b"]), "Exists and DoesNotExist take none"),
        (requiring(key="a", operator="Equals", values=["b"]), "operator"),
        (exempt(namespaces=["a"]), "reason"),
        (exempt(namespaces=["a"], reason=" "), "needs a reason"),
        (exempt(reason="r"), "needs a scope"),
        (exempt(reason="r", namespaces=[], podSelector={}), "needs a scope"),
        (exempt(reason="r", podSelector={"matchLabels": {"-": "a"}}), "is not a label key"),
        (exempt(reason="r", namespaces=["a"], expires="2027-03-31"), "expires"),
        (exempt(reason="r", namespaces=["a"], expires="2027-02-30T00:00:00Z"), "expires"),
        ({"qos": {"minimum": "guaranteed"}}, "minimum"),
        (
            {"qos": {"minimum": "Burstable", "podSelector": {"matchLabels": {"-": "a"}}}},
            "is not a label key",
        ),
        ({"rules": [rule()]}, "spec.rules[0].resources: a rule needs at least one resource"),
        ({"rules": [rule(cpu={})]}, "spec.rules[0].resources.cpu: says nothing"),
        ({"rules": [rule(gpu={"min": 1})]}, "resources.gpu: not a resource of a container"),
        ({"rules": [rule("Bad", cpu={"min": 1})]}, "rules[0].name"),
        ({"rules": [rule(cpu={"min": 1})] * 2}, 'spec.rules[1].name: "r" is used twice'),
        ({"rules": [rule(f"r{n}", cpu={"min": 1}) for n in range(17)]}, "at most 16"),
        ({"rules": [rule(cpu={"limit": "required"})]}, "cpu.limit"),
        ({"rules": [rule(cpu={"min": 2, "max": 1})]}, "cpu.min: 2 is greater than max 1"),
        ({"rules": [rule(cpu={"min": -1})]}, "cpu.min: -1 is negative"),
        ({"rules": [rule(memory={"max": "1GB"})]}, 'memory.max: "1GB" is not a quantity'),
        ({"rules": [rule(cpu={"ratio": 0.5})]}, "cpu.ratio: 0.5 is less than 1"),
        ({"rules": [rule(cpu={"ratio": 1.0005})]}, "more than three decimals"),
        ({"rules": [rule(cpu={"min": 1}, exemptions=[{"reason": "r"}])]}, "needs a scope"),
        ({"quota": {"hard": {"gpus": 1}}}, "spec.quota.hard.gpus: not a name that a quota knows"),
        ({"quota": {"hard": {"pods": -1}}}, "spec.quota.hard.pods: -1 is negative"),
        ({"quota": {"hard": {"pods": 0.5}}}, "spec.quota.hard.pods: must be a whole number"),
        (overriding(hard={"gpus": 1}), "overrides[1].hard.gpus: not a name that a quota knows"),
        (overriding(hard={"pods": "many"}), 'overrides[1].hard.pods: "many" is not a quantity'),
        (overriding(hard={"pods": -1}), "spec.quota.overrides[1].hard.pods: -1 is negative"),
        (overriding(hard={"pods": 0.5}), "overrides[1].hard.pods: must be a whole number"),
        (overriding(hard={}), "spec.quota.overrides[1].hard: needs a value"),
        (overriding(names=[]), "overrides[1].names"),
        (overriding(names=["a b"]), "overrides[1].names[0]"),
        (overriding(names=["a", "Team_A"]), '[1].names: "Team_A" is not the name of a namespace'),
        (overriding(expires="2027-01-31T00:00:00Z"), "[1].reason: is required with expires"),
        (overriding(expires="2027-01-31", reason="r"), "overrides[1].expires"),
        (overriding(["BestEffort"], hard={"cpu": 1}), "[1].hard.cpu: can't be combined with"),
        ({"quota": {"sharedBy": "a team"}}, "spec.quota.sharedBy"),
        ({"quota": with_member()["quota"] | {"sharedBy": None}}, "quota.members: needs sharedBy"),
        (with_member(names=[]), "spec.quota.members[1]: needs names or a namespaceSelector"),
        (with_member(names=["Team_A"]), "members[1].names[0]"),
        (with_member(namespaceSelector={"matchLabels": {"-": "a"}}), "is not a label key"),
        (with_member(reserved={}, max=None), "spec.quota.members[1]: needs reserved or max"),
        (with_member(reserved={"cpu": 1}), "members[1].reserved.cpu: neither hard nor an override"),
        (with_member(max={"cpu": "5%"}), "members[1].max.cpu: neither hard nor an override"),
        (with_member(max={"pods": "101%"}), 'members[1].max.pods: "101%" is not a percentage'),
        (with_member(max={"pods": "60 %"}), 'members[1].max.pods: "60 %" is not a percentage'),
        (with_member(max={"pods": "many"}), 'members[1].max.pods: "many" is not a quantity'),
        (with_member(reserved={"pods": -1}), "members[1].reserved.pods: -1 is negative"),
        (with_member(reserved={"pods": 0.5}), "members[1].reserved.pods: must be a whole number"),
        (with_member(max={"gpus": 1}), "members[1].max.gpus: not a name that a quota knows"),
        (with_member(["BestEffort"], max={"cpu": 1}), "[1].max.cpu: can't be combined with"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(cluster, spec, cause):
    for message in verdicts(cluster, **spec):
        assert cause in message


def test_a_policy_at_the_stated_size_limits_is_accepted_and_still_checked(cluster):
    def amounts(value):
        return {f"vendor-{n}.example.com/device": value for n in range(64)}

    bounds = {"min": amounts(1), "max": amounts(8), "maxLimitRequestRatio": amounts(2)}
    limits = [
        *container_limits(**bounds, default=amounts(2), defaultRequest=amounts(2)),
        {"type": "Pod", **bounds},
    ]
    labels = {"matchLabels": {f"example.com/key-{n}": "v" for n in range(64)}}
    exemptions = [
        {"reason": "r", "podSelector": {"matchLabels": {"example.com/a": "b", "c": "d"}}}
    ] * 256
    spec = {
        "limits": limits,
        "namespaceSelector": labels,
        "qos": {"minimum": "Burstable", "exemptions": exemptions},
    }
    assert verdicts(cluster, **spec) == ("", "")
    limits[1]["min"] = amounts(9)
    assert all("is greater than max 8" in message for message in verdicts(cluster, **spec))


@pytest.mark.parametrize("scopes", [[], ["NotTerminating", "NotBestEffort"]])
def test_a_table_of_teams_at_its_limit_is_accepted_and_still_checked(cluster, scopes):
    hard = {f"requests.vendor-{n}.example.com/device": "1000" for n in range(8)}
    names = [f"team-{n}" for n in range(20)]
    override = {"names": names, "hard": hard, "reason": "r", "expires": "2027-01-31T00:00:00Z"}
    quota = {"hard": hard, "scopes": scopes, "overrides": [override] * 512}
    assert verdicts(cluster, quota=quota) == ("", "")
    half = dict(list(hard.items())[:2])
    member = {"names": names, "reserved": dict.fromkeys(half, "1%"), "max": half}
    quota |= {"sharedBy": "team", "members": [member] * 128}
    assert verdicts(cluster, quota=quota) == ("", "")
    too_many = quota | {"members": [member | {"max": hard}] * 128}
    assert all("at most 512 values" in message for message in verdicts(cluster, quota=too_many))
    for last, cause in (
        ({"pods": -1}, "overrides[511].hard.pods: -1 is negative"),
        (hard | {"pods": 1}, "at most 4096 values"),
    ):
        quota["overrides"][-1] = override | {"hard": last}
        assert all(cause in message for message in verdicts(cluster, quota=quota))


def test_kubectl_takes_unquoted_numbers_and_explains_the_fields(cluster):
    cluster.kubectl("apply", "--dry-run=server", "-f", "manifests/examples/policy.yaml")
    assert "Deny refuses" in cluster.kubectl("explain", "respol.spec.qos.action").stdout


def test_generated_quotas_get_the_servers_verdict(cluster):
    rng, tally = random.Random(4), Counter()
    for _ in range(300):
        spec = generators.quota_spec(rng)
        refused = cluster.api.dry_run(objects.quota("default", "q", **spec)).status != 201
        assert list(map(bool, verdicts(cluster, quota=spec))) == [refused, refused], spec
        tally[refused] += 1
    assert min(tally[True], tally[False]) > 30


def test_kubectl_refuses_an_unknown_key_of_a_rule(cluster):
    manifest = objects.policy("p", {}, rules=[rule(cpu={"limits": "Required", "min": 1})])
    assert (
        "cpu.limits"
        in cluster.kubectl("apply", "-f", "-", stdin=json.dumps(manifest), check=False).stderr
    )
    assert "cpu.limits: unknown field" in check(manifest).err


def test_the_label_that_skips_admission_is_refused_beside_warn_and_deny(cluster):
    for action, refused in (("Audit", False), ("Warn", True)):
        manifest = objects.policy("p", {}, rules=[rule(action=action, cpu={"min": 1})])
        manifest["metadata"]["labels"] = {"resourcepolicy.dev/admission": "none"}
        assert (cluster.api.dry_run(manifest).status == 422, check(manifest).code == 2) == (
            refused,
            refused,
        )


def test_a_misspelt_field_is_refused_wherever_it_is(cluster):
    selector = {"matchExpressions": [{"key": "a", "operator": "Exists"}]}
    exemptions = [{"reason": "r", "podSelector": selector}]
    scope = {"scopeName": "PriorityClass", "operator": "Exists"}
    whole = {
        "namespaceSelector": selector,
        "limits": container_limits(max={"cpu": 1}),
        "qos": {"minimum": "Burstable", "podSelector": selector, "exemptions": exemptions},
        "rules": [rule(cpu={"max": 1}, podSelector=selector, exemptions=exemptions)],
        "quota": {
            "hard": {"pods": 9},
            "sharedBy": "team",
            "scopeSelector": {"matchExpressions": [scope]},
            "overrides": [{"names": ["a"], "hard": {"pods": 1}}],
            "members": [{"namespaceSelector": selector, "max": {"pods": 3}}],
        },
    }

    def misspelt(node):
        if isinstance(node, dict):
            yield node | {"oops": 1}
            yield from (node | {key: bad} for key in node for bad in misspelt(node[key]))
        elif isinstance(node, list):
            yield from ([bad] for bad in misspelt(node[0]))

    assert verdicts(cluster, **whole) == ("", "")
    unknown = 0
    for spec in misspelt(whole):
        server, model = verdicts(cluster, **spec)
        assert server and ("oops: unknown field" in server) == ("oops: unknown field" in model)
        unknown += "oops: unknown field" in server
    assert unknown == 24
