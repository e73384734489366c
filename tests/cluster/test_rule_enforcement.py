"""Rules with Warn and Deny, with no operator running."""

import os
import random
import re
from collections import Counter
from datetime import UTC, datetime
from itertools import product

import pytest
import yaml
from msgspec.structs import replace

from resource_policy.api.rules import (
    MAX_CONTAINERS,
    MAX_EXCEPTED,
    MAX_RULE_EXEMPTIONS,
    MAX_RULE_RESOURCES,
    MAX_RULES,
)
from resource_policy.core.apiserver.qos import is_below
from resource_policy.core.apiserver.versions import parse_version
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import select
from resource_policy.core.reports.explanation import forecast
from tests import generators, records
from tests.cluster.admission import answer, drawn_pods, enforce, said, show_errors
from tests.commands import check, rules
from tests.lab import objects
from tests.lab.api import Api, path
from tests.lab.binaries import ROOT
from tests.lab.cluster import Cluster
from tests.lab.objects import BURSTABLE, GUARANTEED, container, pod, rule
from tests.lab.processes import eventually

CASES = int(os.environ.get("DIFFERENTIAL_CASES", "600"))
EXAMPLES = ROOT / "manifests/examples/rules"
NOT_THE_PROBE = {"matchExpressions": [{"key": "lab", "operator": "DoesNotExist"}]}
FIXED = rule("fixed", "Deny", memory={"limit": "EqualsRequest"})


@pytest.fixture(scope="module")
def cluster():
    with Cluster(controllers=False, scheduler=False) as cluster:
        cluster.install()
        show_errors(cluster)
        yield cluster


def policy(*rules, **spec):
    return objects.policy("main", {}, namespaceSelector=NOT_THE_PROBE, rules=list(rules), **spec)


def broken(manifest, home, stored):
    """The findings that are not just audited, by the model."""
    profile = records.record(stored).profile
    selection = select([records.record(manifest)], home, datetime.now(UTC))
    return [
        f
        for f in breaches(profile.resources, profile.labels, selection).findings
        if f.action != "Audit"
    ]


def resize(lab, namespace, name, containers):
    url = f"{path('pods', namespace, name)}/resize?dryRun=All"
    return lab.api.raw(
        "PATCH", url, {"spec": {"containers": containers}}, "application/strategic-merge-patch+json"
    )


def assert_agrees(findings, status, text, case):
    text = text.replace('\\"', '"')
    denied = {f.key.policy_rule for f in findings if f.action == "Deny"}
    assert (status == 403) == bool(denied) and "resulted in error" not in text, (case, text)
    assert set(re.findall(r'breaks rule "(\w+)"', text)) == (
        denied or {f.key.policy_rule for f in findings}
    ), (case, text)
    for name, title in re.findall(r'breaks rule "(\w+)" of policy "main": ([^:]+):', text):
        assert any(
            f.key.policy_rule == name and f.detail.startswith(f"{title}:") for f in findings
        ), (
            case,
            text,
        )


def test_cel_and_python_give_one_answer(lab):
    rng, tally = random.Random(5), Counter()
    namespaces = [lab.namespace() for _ in range(4)]
    homes = {name: records.record(lab.api.get("namespaces", None, name)) for name in namespaces}
    while tally.total() < CASES:
        actions = rng.choices(["Audit", "Warn", "Deny", "Deny"], k=rng.choice([1, 1, 2, 3]))
        manifest = policy(
            *(generators.rule(rng, f"r{n}", namespaces, a) for n, a in enumerate(actions))
        )
        if records.record(manifest).error:
            continue
        enforce(lab, manifest)
        for namespace, labels, spec, stored in drawn_pods(lab, rng, namespaces, 30):
            findings = broken(manifest, homes[namespace], stored)
            assert_agrees(
                findings,
                *answer(lab, pod(namespace, "p", labels=labels, spec=spec)),
                (manifest, labels, spec),
            )
            tally[min((f.action for f in findings), default="met")] += 1
    print(f"Kubernetes {lab.cluster.version}, rules, no disagreement: {dict(tally)}")
    assert len(tally) == 3, "the generator no longer reaches every outcome"


@pytest.mark.parametrize(
    "asked",
    [
        {"request": "Required"},
        {"limit": "Required"},
        {"limit": "EqualsRequest"},
        {"request": "Required", "limit": "Forbidden"},
    ],
)
def test_cel_and_python_blame_the_same_parts_of_a_pod_with_pod_level_values(lab, asked):
    """Each request and limit is unset, zero, or one of two sizes."""
    manifest, namespace = policy(rule("r", "Deny", memory=asked)), lab.namespace()
    home, blamed = records.record(lab.api.get("namespaces", None, namespace)), set()
    enforce(lab, manifest)
    sizes = [
        {side: {"memory": v} for side, v in zip(("requests", "limits"), pair, strict=True) if v}
        for pair in product([None, "0", "1Gi", "2Gi"], repeat=2)
    ]
    for whole, own in product(sizes, repeat=2):
        spec = {"resources": whole, "containers": [container(own)]}
        control = lab.api.dry_run(pod("kube-system", "p", spec=spec))
        if control.status != 201:
            continue
        findings = broken(manifest, home, control.json())
        status, text = answer(lab, pod(namespace, "p", spec=spec))
        assert_agrees(findings, status, text, spec)
        parts = len({f.key.container for f in findings})
        assert ("(and 1 more)" in text) == (parts == 2), (spec, text)
        blamed.add(parts)
    assert {0, 1} <= blamed


def test_cel_and_python_give_one_answer_on_resizes(lab):
    rng, tally, namespace = random.Random(6), Counter(), lab.namespace()
    home = records.record(lab.api.get("namespaces", None, namespace))

    def size():
        low, high = sorted(rng.choices([100, 110, 250, 1000, 3000], k=2))
        return container(
            {
                "requests": {"cpu": f"{low}m", "memory": "64Mi"},
                "limits": {"cpu": f"{high}m", "memory": "1Gi"},
            }
        )

    enforce(lab)
    pods = [lab.api.create(pod(namespace, f"p{n}", containers=[size()])) for n in range(10)]
    if lab.cluster.version < "1.33":
        assert resize(lab, namespace, "p0", [size()]).status == 404
        return
    while tally.total() < CASES // 4:
        manifest = policy(
            *(generators.rule(rng, f"r{n}", None, rng.choice(["Warn", "Deny"])) for n in range(2))
        )
        if records.record(manifest).error:
            continue
        enforce(lab, manifest)
        for old in pods:
            new = old | {"spec": old["spec"] | {"containers": [size()]}}
            before, after = (broken(manifest, home, each) for each in (old, new))
            findings = [
                f
                for f in after
                if f.key.policy_rule not in {known.key.policy_rule for known in before}
            ]
            response = resize(lab, namespace, old["metadata"]["name"], new["spec"]["containers"])
            assert_agrees(findings, *said(response), (manifest, old["spec"], new["spec"]))
            tally[bool(after), bool(findings)] += 1
    assert len(tally) == 3, "the generator no longer reaches every outcome"


@pytest.mark.parametrize(
    ("request_", "limit", "ratio", "status"),
    [
        ("100m", "110m", 1.1, 201),
        ("1000", "1100001m", 1.1, 403),
        ("100Ti", "300Ti", 3, 201),
        ("100T", "300000000000001", 3, 403),
    ],
)
def test_a_ratio_is_compared_exactly(lab, request_, limit, ratio, status):
    enforce(lab, policy(rule("r", "Deny", memory={"ratio": ratio})))
    assert (
        answer(
            lab,
            pod("default", "p", {"requests": {"memory": request_}, "limits": {"memory": limit}}),
        )[0]
        == status
    )


def largest_policy(action):
    """Every check of every rule runs on every container, and every selector to its end."""
    asked = {"request": "Required", "limit": "Required", "min": "1m", "max": "1Ei", "ratio": 2}
    resources = {f"kubernetes.io/r{n}": asked for n in range(MAX_RULE_RESOURCES)}
    terms = [{"key": "app", "operator": "NotIn", "values": [f"v{n}" for n in range(30)]}] * 3
    exemptions = [
        {
            "podSelector": {"matchExpressions": [*terms, {"key": "no", "operator": "Exists"}]},
            "reason": "r",
        }
    ]
    fields = {
        "exemptions": exemptions * MAX_RULE_EXEMPTIONS,
        "exceptContainers": [f"x{n}" for n in range(MAX_EXCEPTED)],
    }
    qos = {"minimum": "Guaranteed", "action": action, "exemptions": exemptions * 256}
    sides = {"requests": dict.fromkeys(resources, "1"), "limits": dict.fromkeys(resources, "2")}
    fine = {side: amounts | GUARANTEED["limits"] for side, amounts in sides.items()}
    resources.pop(f"kubernetes.io/r{MAX_RULE_RESOURCES - 1}")
    resources["cpu"] = asked | {"max": 1}
    return policy(
        *(rule(f"r{n}", action, resources, **fields) for n in range(MAX_RULES)), qos=qos
    ), fine


def test_the_largest_policy_is_evaluated_in_full_up_to_the_limit_on_containers(lab):
    manifest, fine = largest_policy("Deny")
    enforce(lab, manifest)
    containers = [container(fine, f"c{n}") for n in range(MAX_CONTAINERS)]
    last = container(
        {side: amounts | {"cpu": 2} for side, amounts in fine.items()}, containers[-1]["name"]
    )
    labels = {"app": "none"}
    lab.api.create(pod("default", "large", labels=labels, containers=containers))
    answers = [answer(lab, pod("default", "p", labels=labels, containers=[*containers[:-1], last]))]
    if lab.cluster.version >= "1.33":
        answers.append(said(resize(lab, "default", "large", [last])))
    for status, message in answers:
        assert status == 403, message
        assert 'container "c127": cpu request 2 is above' in message and "13 more" in message


@pytest.mark.parametrize("count", [MAX_CONTAINERS + 1, 12_000])
@pytest.mark.parametrize(("action", "status"), [("Deny", 403), ("Warn", 201)])
def test_past_the_limit_on_containers_nothing_slips_through(lab, count, action, status):
    containers = [container(BURSTABLE, f"c{n}") for n in range(count)]
    for manifest in (
        policy(FIXED | {"action": action}),
        policy(qos={"minimum": "Guaranteed", "action": action}),
    ):
        enforce(lab, manifest)
        code, text = answer(lab, pod("default", "p", containers=containers))
        assert code == status and "can check at most 128" in text
    if count < 1000:
        found = check(
            manifest, objects.namespace("ns"), pod("ns", "p", containers=containers)
        ).json["workloads"][0]
        assert found["admitted"] == (status == 201) and "too-many-containers" in rules(
            found["findings"]
        )


def test_only_a_node_can_pass_a_pod_off_as_a_mirror_pod(lab):
    enforce(lab, policy(FIXED, qos={"minimum": "Guaranteed", "action": "Deny"}))
    lab.cluster.kubectl(
        "create", "clusterrolebinding", "nodes", "--clusterrole=system:node", "--group=system:nodes"
    )
    node, mirror = (
        Api(lab.cluster.server, lab.cluster.ca, lab.cluster.tokens["node"]),
        pod("default", "p", nodeName="a"),
    )
    mirror["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "x"}
    eventually(lambda: node.dry_run(mirror).status == 201)
    assert (lab.api.dry_run(mirror).status, node.dry_run(pod("default", "p")).status) == (403, 403)


MESHED = [
    container({"requests": {"cpu": 1}, "limits": {"memory": "1Gi"}}),
    container(GUARANTEED, "istio-proxy"),
]


@pytest.mark.parametrize(
    ("name", "good", "bad", "words"),
    [
        (
            "requests-required",
            {"resources": GUARANTEED},
            {"resources": BURSTABLE},
            "no memory request",
        ),
        (
            "fixed-memory",
            {"containers": MESHED},
            {"resources": GUARANTEED},
            "cpu limit 100m is forbidden",
        ),
        ("guaranteed-databases", {}, {"labels": {"class": "database"}}, "requires Guaranteed"),
    ],
)
def test_each_example_does_what_it_says(lab, name, good, bad, words):
    manifest = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text())
    lab.cluster.kubectl("apply", "--dry-run=server", "-f", EXAMPLES / f"{name}.yaml")
    manifest["spec"]["namespaceSelector"] = NOT_THE_PROBE
    enforce(lab, manifest)
    assert answer(lab, pod("default", "p", **good)) == (201, "")
    assert words in answer(lab, pod("default", "p", **bad))[1]


def test_following_the_advice_gets_the_pod_admitted_at_its_class(lab):
    rng, tally = random.Random(7), Counter()
    version = parse_version(lab.cluster.version)
    for _ in range(25):
        namespace, limits = lab.namespace(), generators.limits(rng)
        minimum = rng.choice(["Burstable", "Guaranteed"])
        manifest = policy(
            *(generators.rule(rng, "r", None, "Deny") for _ in range(rng.randrange(2))),
            qos={"minimum": minimum, "action": "Deny"},
        )
        limit_range = objects.limit_range(namespace, "r", limits)
        if records.record(manifest).error or lab.api.dry_run(limit_range).status != 201:
            continue
        lab.api.create(limit_range)
        enforce(lab, manifest)
        namespace_rules = replace(records.namespace_rules(manifest, limit_range), version=version)
        for _ in range(30):
            spec = generators.pod_spec(rng)
            ahead = forecast(NextPod(resources=records.pod_resources(spec)), namespace_rules)
            if not ahead.edits or ahead.clashes or ahead.remaining:
                tally["no complete advice" if ahead.now.refusals else "fine"] += 1
                continue
            response = lab.api.dry_run(
                pod(namespace, "p", spec=generators.following(spec, ahead.edits))
            )
            assert response.status == 201, (manifest, limits, spec, ahead.edits, response.data)
            assert not is_below(response.json()["status"]["qosClass"], minimum)
            tally["followed"] += 1
    print(dict(tally))
    assert tally["followed"] > 100
