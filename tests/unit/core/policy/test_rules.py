import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from resource_policy.api.policy import QOS_CLASSES
from resource_policy.core.model.findings import has_errors
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.policy.warnings.policies import policy_warnings, slow_policies
from resource_policy.core.reports.explanation import forecast
from resource_policy.core.workloads.assessment import assess
from tests import generators, records
from tests.lab import objects
from tests.lab.binaries import ROOT
from tests.lab.objects import container, container_limits, rule

EXAMPLES = ROOT / "manifests/examples/rules"
UNKNOWN = "what it needs, or give the namespace a default"


def judged(spec, *manifests, labels=b"{}"):
    return assess(
        NextPod(resources=records.pod_resources(spec), labels=labels),
        records.namespace_rules(*manifests),
    )


def policy(*rules, name="p", **spec):
    return objects.policy(name, {}, rules=list(rules), **spec)


def one(request=None, limit=None, resource="cpu"):
    sides = {"requests": request, "limits": limit}
    return {side: {resource: value} for side, value in sides.items() if value is not None}


@pytest.mark.parametrize(
    ("asked", "resources", "details"),
    [
        ({"request": "Required"}, one(limit=1), []),
        ({"request": "Required"}, one(), [f"no cpu request; set the cpu request to {UNKNOWN}"]),
        ({"request": "Required"}, one(0, 1), ["no cpu request; set the cpu request to 1"]),
        ({"limit": "Required"}, one(1), ["no cpu limit; set the cpu limit to 1"]),
        ({"limit": "Forbidden"}, one(0, 0), []),
        ({"limit": "Forbidden"}, one(1, 2), ["cpu limit 2 is forbidden; remove the cpu limit"]),
        ({"limit": "EqualsRequest"}, one("1000m", 1), []),
        (
            {"limit": "EqualsRequest"},
            one(0, 0),
            ["no cpu request or limit; set the cpu request and limit to what it needs"],
        ),
        (
            {"limit": "EqualsRequest"},
            one(1, 2),
            ["cpu request 1 differs from limit 2; set both to 2"],
        ),
        ({"min": 1, "max": 2}, one(0), []),
        ({"min": 1, "max": 2}, one(1, 2), []),
        (
            {"min": 1, "max": 2},
            one(0.5, 2),
            ["cpu request 500m is below the minimum 1; set the cpu request to 1"],
        ),
        ({"max": 2}, one(1, 3), ["cpu limit 3 is above the maximum 2; set the cpu limit to 2"]),
        (
            {"max": "1500u"},
            one("2m"),
            ["cpu request 2m is above the maximum 1m; set the cpu request to 1m"],
        ),
        ({"ratio": 1.1}, one("100m", "110m"), []),
        ({"ratio": 2}, one(1), []),
        (
            {"ratio": 2},
            one(1, "2001m"),
            ["cpu limit 2001m is more than 2 times request 1; set the cpu request to 1001m"],
        ),
    ],
)
def test_each_key_of_a_rule(asked, resources, details):
    found = judged({"containers": [container(resources)]}, policy(rule(cpu=asked))).findings
    assert [f.detail for f in found] == [f'container "app": {detail}' for detail in details]
    assert all(
        (f.rule, f.key.policy, f.key.policy_rule) == ("rule-violated", "p", "r") for f in found
    )


@pytest.mark.parametrize(
    ("asked", "own", "inner", "at_fault"),
    [
        ({"request": "Required", "limit": "Required"}, one(limit=2), one(), []),
        ({"limit": "Required"}, one(2), one(1), ["app"]),
        ({"limit": "Required"}, one(limit="1Gi", resource="memory"), one(1, 1), []),
        ({"limit": "EqualsRequest"}, one(2, 2), one(), []),
        ({"limit": "EqualsRequest"}, one(2, 2), one(1), ["app"]),
        ({"limit": "EqualsRequest"}, one(1, 2), one(), [None]),
        ({"limit": "Forbidden"}, one(1, 2), one(), [None]),
        ({"max": 1}, one(2), one(1), [None]),
    ],
)
def test_pod_level_values_are_judged_and_stand_in_for_unset_ones(asked, own, inner, at_fault):
    found = judged({"containers": [container(inner)], "resources": own}, policy(rule(cpu=asked)))
    assert [finding.key.container for finding in found.findings] == at_fault


@pytest.mark.parametrize(
    ("resources", "manifests", "fix"),
    [
        (
            one(1, 4),
            [policy(rule(cpu={"limit": "EqualsRequest"}), rule("s", cpu={"max": 2}))],
            "set the cpu request and limit to 2",
        ),
        (
            one(3),
            [
                policy(
                    rule(cpu={"limit": "EqualsRequest"}),
                    limits=container_limits(default={"cpu": 1}),
                )
            ],
            "set both to 3",
        ),
        (
            one(1, 8),
            [policy(rule(cpu={"limit": "Forbidden"}), rule("s", cpu={"max": 2}))],
            "remove the cpu limit",
        ),
        (
            one(limit=2),
            [policy(rule(cpu={"request": "Required", "limit": "Forbidden"}))],
            "remove the cpu limit, and set the cpu request to 2",
        ),
        (
            one(),
            [policy(rule(cpu={"request": "Required", "min": "50m", "max": 2}))],
            "set the cpu request to what it needs, at least 50m and at most 2",
        ),
        (
            one(1, 1),
            [
                policy(rule(cpu={"limit": "Forbidden"})),
                policy(name="q", qos={"minimum": "Guaranteed"}),
            ],
            'no cpu value can meet both the minimum Guaranteed of policy "q" and rule "r" of'
            ' policy "p"; change one of them',
        ),
        (
            one(1),
            [
                policy(
                    rule(cpu={"request": "Required", "limit": "Forbidden"}),
                    limits=container_limits(max={"cpu": 2}),
                )
            ],
            'no cpu value can meet both LimitRange "resource-policy" and rule "r" of policy'
            ' "p"; change one of them',
        ),
        (
            one(1),
            [
                policy(rule(cpu={"request": "Required", "limit": "Forbidden"})),
                objects.quota("ns", "q", {"limits.cpu": 9}),
            ],
            'no cpu value can meet both rule "r" of policy "p" and ResourceQuota "q";'
            " change one of them",
        ),
    ],
)
def test_advice_agrees_with_all_that_applies_or_names_the_clash(resources, manifests, fix):
    spec = {
        "containers": [
            container(resources | {"limits": resources.get("limits", {}) | {"memory": "1Gi"}})
        ]
    }
    found = judged(spec, *manifests).findings
    assert fix in found[-1].detail.partition("; ")[2], found


def test_the_fixed_memory_example_spares_the_sidecar_and_never_advises_a_cpu_limit():
    app = {"requests": {"memory": "1Gi"}, "limits": {"cpu": 1, "memory": "2Gi"}}
    containers = [container(app), container(name="bare"), container(one(limit=1), "istio-proxy")]
    found = judged(
        {"containers": containers}, yaml.safe_load((EXAMPLES / "fixed-memory.yaml").read_text())
    )
    assert [finding.detail for finding in found.refusals] == [
        'container "app": cpu limit 1 is forbidden; remove the cpu limit, and set the cpu request'
        " to 1",
        'container "app": memory request 1Gi differs from limit 2Gi; set both to 2Gi',
        f'container "bare": no cpu request; set the cpu request to {UNKNOWN}',
        'container "bare": no memory request or limit;'
        f" set the memory request and limit to {UNKNOWN}",
    ]


def test_advice_for_a_missing_request_sets_the_request():
    rules = rule(memory={"request": "Required"}), rule("s", memory={"limit": "Required"})
    found = judged({"containers": [container()]}, policy(*rules)).findings
    assert [finding.detail.partition(": ")[2] for finding in found] == [
        f"no memory {side}; set the memory request and limit to {UNKNOWN}"
        for side in ("request", "limit")
    ]


@given(st.integers())
def test_each_resource_of_a_container_gets_one_piece_of_advice(seed):
    rng = random.Random(seed)
    limits = rng.choice([[], container_limits(default={"cpu": 1}, max={"memory": "1Gi"})])
    manifest = policy(*(generators.rule(rng, name) for name in "abc"), limits=limits)
    fixes = {}
    for found in judged(generators.pod_spec(rng), manifest).findings:
        if found.proposal:
            fix = found.detail.partition(f"{found.fault_words}; ")[2]
            assert fix and fixes.setdefault((found.key.container, found.key.resource), fix) == fix
        else:
            assert not found.key.policy_rule


def test_a_pod_of_more_containers_than_are_named_gets_advice_for_those_that_are():
    spec = {"containers": [container(one(1, 2), f"c{n}") for n in range(200)]}
    *named, rest = judged(spec, policy(rule(cpu={"limit": "EqualsRequest"}))).findings
    assert [f.detail.endswith("set both to 2") for f in named] == [True] * 128
    assert rest.rule == "findings-left-out"


@given(st.integers())
def test_a_remedy_leaves_nothing_but_what_it_says_that_it_leaves(seed):
    rng = random.Random(seed)
    limits = rng.choice(
        [
            [],
            container_limits(
                default={"cpu": 1, "memory": "1Gi"},
                min={"cpu": "110m"},
                maxLimitRequestRatio={"memory": 2},
            ),
        ]
    )
    qos = {"minimum": rng.choice(QOS_CLASSES)}
    namespace_rules = records.namespace_rules(
        policy(generators.rule(rng, "a"), generators.rule(rng, "b"), qos=qos, limits=limits)
    )
    ahead = forecast(
        NextPod(resources=records.pod_resources(generators.pod_spec(rng))), namespace_rules
    )
    # No amount mends a name that is invalid where it stands.
    if not ahead.clashes and not any(f.rule == "invalid-resource" for f in ahead.now.findings):
        assert (bool(ahead.edits), ahead.remaining) == (has_errors(ahead.now.findings), ())


@pytest.mark.parametrize(
    ("spec", "warning", "field"),
    [
        (
            {
                "rules": [rule(cpu={"limit": "Forbidden"})],
                "limits": container_limits(max={"cpu": 4}, defaultRequest={"cpu": 1}),
            },
            "defaults-break-rule",
            "spec.limits[0].max.cpu",
        ),
        (
            {
                "rules": [rule(cpu={"min": 1})],
                "limits": container_limits(defaultRequest={"cpu": 0.1}),
            },
            "defaults-break-rule",
            "spec.limits[0].defaultRequest.cpu",
        ),
        (
            {"rules": [rule(cpu={"limit": "Required"}), rule("s", cpu={"limit": "Forbidden"})]},
            "rules-contradict",
            "spec.rules[1].resources.cpu",
        ),
        (
            {"rules": [rule(cpu={"limit": "Forbidden"})], "qos": {"minimum": "Guaranteed"}},
            "rules-contradict",
            "spec.rules[0].resources.cpu",
        ),
        (
            {"rules": [rule(cpu={"min": 2}), rule("s", cpu={"max": 1})]},
            "rules-contradict",
            "spec.rules[1].resources.cpu",
        ),
        (
            {
                "rules": [
                    rule(
                        cpu={"min": 1},
                        exemptions=[
                            {"namespaces": ["a"], "reason": "r", "expires": "2001-01-01T00:00:00Z"}
                        ],
                    )
                ]
            },
            "exemption-expired",
            "spec.rules[0].exemptions[0].expires",
        ),
        (
            {"quota": {"hard": {"limits.memory": "1Gi"}}},
            "quota-needs-defaults",
            "spec.quota.hard.limits.memory",
        ),
        (
            {"limits": container_limits(min={"cpu": "1m"})},
            "tiny-default-request",
            "spec.limits[0].min.cpu",
        ),
    ],
)
def test_a_policy_that_defeats_itself_is_warned_of(spec, warning, field):
    found = policy_warnings(records.record(objects.policy("p", {}, **spec)), records.NOW)
    assert (warning, field) in [(each.rule, each.field) for each in found]


def test_rules_for_different_pods_may_differ_and_the_examples_are_harmless():
    apart = policy(
        *(
            rule(n, cpu={"limit": word}, podSelector={"matchLabels": {"a": n}})
            for n, word in (("x", "Required"), ("y", "Forbidden"))
        )
    )
    for manifest in (apart, *(yaml.safe_load(file.read_text()) for file in EXAMPLES.iterdir())):
        assert policy_warnings(records.record(manifest), records.NOW) == []


@pytest.mark.parametrize(("count", "labelled", "warned"), [(9, 0, 0), (10, 0, 10), (12, 3, 0)])
def test_many_policies_that_could_skip_admission_are_told_so(count, labelled, warned):
    manifests = [policy(name=f"p{n}") for n in range(count)] + [
        policy(rule(action="Deny", cpu={"min": 1}))
    ]
    for manifest in manifests[:labelled]:
        manifest["metadata"]["labels"] = {"resourcepolicy.dev/admission": "none"}
    assert len(slow_policies(map(records.record, manifests))) == warned
