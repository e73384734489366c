"""Owners with several kinds of pod, and refusals that only the server can tell of."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from resource_policy.core.changes.change import Apply
from resource_policy.core.evaluate.incremental import IncrementalReview
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.review import quota_troubles, review_part
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.quotas.rollouts import peak
from resource_policy.core.reports.survey import draft, survey_of
from tests import generators, records
from tests.lab import objects
from tests.lab.objects import container_limits, pod, workload
from tests.records import NOW, owned_by, record

OWNER = objects.custom("ns", "spark")
MAX_2 = objects.limit_range("ns", "r", container_limits(max={"cpu": 2}))


def cpus(count):
    return {"requests": {"cpu": count}, "limits": {"cpu": count}}


def planned(manifests, **spec):
    after = {"p": record(objects.policy("p", {}, **spec))}
    return records.preview(records.snapshot(*manifests), Apply(policies=after))


def reviewed(*manifests):
    return records.evaluated(*manifests).review()


def direct():
    return [owned_by(pod("ns", f"p{n}", cpus(4 if n else 1)), OWNER) for n in range(5)]


def through_sets():
    sets = [workload("StatefulSet", "ns", f"s{n}", cpus(n), replicas=n) for n in (1, 4)]
    return [owned_by(found, OWNER) for found in sets] + [
        owned_by(pod("ns", f"p{n}", cpus(4 if n else 1)), sets[bool(n)]) for n in range(5)
    ]


def through_the_driver():
    driver = owned_by(pod("ns", "driver", cpus(1)), OWNER)
    return [driver, *(owned_by(pod("ns", f"p{n}", cpus(4)), driver) for n in range(4))]


@pytest.mark.parametrize("manifests", [direct(), through_sets(), through_the_driver()])
def test_every_shape_is_judged_and_counted(manifests):
    (effect,) = planned(manifests, limits=container_limits(max={"cpu": 2})).effects
    assert [
        (pod_resources.pods, pod_resources.after.admitted) for pod_resources in effect.shapes
    ] == [
        (4, False),
        (1, True),
    ]
    assert (effect.ref.name, effect.pods, effect.requested("cpu")) == ("spark", 5, (17_000, 17_000))
    both = planned(manifests, limits=container_limits(min={"cpu": 2}, max={"cpu": 3})).effects[0]
    assert {finding.rule for finding in both.findings} == {"below-min", "above-max"}


def test_thousands_of_shapes_give_a_few_findings_and_a_count():
    pods = [owned_by(pod("ns", f"p{n}", cpus(f"{3000 + n}m")), OWNER) for n in range(300)]
    (trouble,) = reviewed(MAX_2, *pods).troubles
    assert len(trouble.findings) == 13 and trouble.findings[-1].detail.startswith(
        "288 more findings"
    )


@pytest.mark.parametrize(
    ("template", "serving", "at_risk", "found"),
    [(1, 4, 1, ["above-max"]), (4, 1, 0, ["paused-template"])],
)
def test_a_paused_deployment_replaces_pods_from_its_replica_set(template, serving, at_risk, found):
    top = workload("Deployment", "ns", "web", cpus(template), paused=True) | {
        "status": {"replicas": 1}
    }
    old = owned_by(
        workload("ReplicaSet", "ns", "old", cpus(serving)) | {"status": {"replicas": 1}}, top
    )
    manifests = [top, old, owned_by(pod("ns", "p", cpus(serving)), old)]
    assert reviewed(MAX_2, *manifests).at_risk == at_risk
    (effect,) = planned(manifests, limits=container_limits(max={"cpu": 2})).effects
    assert [finding.rule for finding in effect.findings] == found


def test_a_custom_owner_is_judged_by_its_finished_pods_and_jobs():
    done = owned_by(pod("ns", "p", cpus(4)), OWNER) | {"status": {"phase": "Succeeded"}}
    job = owned_by(workload("Job", "ns", "j", cpus(4)), OWNER) | {
        "status": {"conditions": [{"type": "Complete", "status": "True"}]}
    }
    for trace in (done, job):
        (effect,) = planned([trace], limits=container_limits(max={"cpu": 2})).effects
        assert (effect.after.admitted, effect.pods, reviewed(MAX_2, trace).at_risk) == (False, 0, 1)


FORBIDDEN = 'Error creating: pods "x" is forbidden: '


@pytest.mark.parametrize(
    ("message", "blocked"),
    [
        (FORBIDDEN + "maximum cpu usage per Container is 2, but limit is 4", 1),
        (FORBIDDEN + "[maximum cpu usage per Container is 3, but limit is 4, other]", 1),
        (FORBIDDEN + "maximum cpu usage per Container is 1, but limit is 1500m", 0),
        (
            'Pod "x" is invalid: spec.containers[0].resources.requests: Invalid value: "3":'
            " must be less than or equal to cpu limit of 2",
            1,
        ),
        (
            'admission webhook "a.example.com" denied the request:'
            " cpu must be less than or equal to cpu limit",
            0,
        ),
        (
            'admission webhook "a" denied the request: pods "x" is forbidden:'
            " maximum cpu usage per Container is 2, but",
            0,
        ),
        (
            FORBIDDEN
            + (
                "ValidatingAdmissionPolicy 'other' with binding 'b' denied request:"
                " maximum cpu usage per Container is 2, but"
            ),
            0,
        ),
        (FORBIDDEN + "ValidatingAdmissionPolicy 'resource-policy-qos-deny' with binding", 0),
    ],
)
def test_only_a_refusal_of_ours_that_still_stands_counts_as_blocked(message, blocked):
    condition = {"type": "ReplicaFailure", "status": "True", "message": message}
    failing = workload("ReplicaSet", "ns", "r", cpus(1)) | {"status": {"conditions": [condition]}}
    assert (
        reviewed(MAX_2, failing).blocked
        == reviewed(MAX_2, objects.failed_create(OWNER, message)).blocked
        == blocked
    )


def test_a_pod_that_came_after_a_failure_ends_it():
    event = objects.failed_create(
        OWNER, FORBIDDEN + "maximum cpu usage per Container is 2, but limit is 4"
    )
    event["lastTimestamp"] = "2026-01-01T00:01:00Z"
    for minute, blocked in ((0, 1), (2, 0)):
        made = owned_by(pod("ns", "p", cpus(1)), OWNER)
        made["metadata"]["creationTimestamp"] = f"2026-01-01T00:0{minute}:00Z"
        assert reviewed(MAX_2, event, made).blocked == blocked


def test_with_random_defaults_a_workload_has_changed_if_any_outcome_has():
    theirs = objects.limit_range("ns", "defaults", container_limits(default={"memory": "1Gi"}))
    (effect,) = planned(
        [theirs, workload("Deployment", "ns", "w")],
        limits=container_limits(default={"memory": "256Mi"}),
    ).effects
    assert effect.changed and "memory limit 1Gi -> 256Mi or 1Gi" in effect.changes()[0]


@given(*(st.integers(*span) for span in ((1, 9), (0, 9), (1, 3), (1, 5), (1, 5), (1, 12))))
def test_the_peak_of_a_rollout_is_what_running_it_step_by_step_needs(
    replicas, unavailable, surge, old, new, running
):
    unavailable = min(unavailable, replicas)

    def finishes(room):
        olds, news = running, 0
        while news < replicas:
            if olds and olds + news > replicas - unavailable:
                olds -= 1
            elif olds + news < replicas + surge and olds * old + (news + 1) * new <= room:
                news += 1
            else:
                return False
        return True

    needed = peak(replicas, unavailable, old, new, running)
    assert finishes(needed) and not finishes(needed - 1)


def random_object(rng):
    """Names are few, so that objects replace and come to own one another."""
    kind = rng.choice(["Pod"] * 4 + ["ReplicaSet", "Deployment", "Job", "Event"])
    name, size = (
        f"{kind.lower()}{rng.randrange(4)}",
        rng.choice([cpus(1), cpus(4), None, {"requests": {"cpu": 1}}]),
    )
    owner = rng.choice(
        [
            OWNER,
            pod("ns", "pod0"),
            *(
                workload(k, "ns", f"{k.lower()}{rng.randrange(2)}")
                for k in ("ReplicaSet", "Deployment", "Job")
            ),
        ]
    )
    if kind == "Event":
        return objects.failed_create(
            owner, FORBIDDEN + "maximum cpu usage per Container is 2, but limit is 4"
        )
    found = (
        pod("ns", name, size, generators.labels(rng))
        if kind == "Pod"
        else workload(kind, "ns", name, size, replicas=rng.randrange(3))
    )
    acyclic = (
        (kind == "Pod" and name != "pod0")
        or owner is OWNER
        or (kind, owner["kind"]) == ("ReplicaSet", "Deployment")
    )
    return owned_by(found, owner) if acyclic and rng.random() < 0.8 else found


@given(st.integers())
def test_an_incremental_review_equals_a_fresh_review_after_every_change(seed):
    rng = random.Random(seed)
    qos = generators.qos(rng, ["ns", "other"], "Audit") | {"minimum": "Guaranteed"}
    namespace_rules = records.namespace_rules(
        MAX_2,
        objects.policy("p", {}, qos=qos),
        objects.quota("ns", "q", {"cpu": rng.choice([6, 20, 99])}),
    )
    incremental, pods, workloads, failures = IncrementalReview(), {}, {}, {}
    for _ in range(30):
        manifest = random_object(rng)
        name, new = manifest["metadata"]["name"], record(manifest) if rng.random() < 0.8 else None
        table, key = {"Pod": (pods, name), "Event": (failures, name)}.get(
            manifest["kind"], (workloads, f"uid-{name}")
        )
        old = table.pop(key, None)
        table.update({key: new} if new else {})
        if table is workloads:
            incremental.on_workload(old, new)
        else:
            (incremental.on_pod if table is pods else incremental.on_failure)(name, old, new)
        if rng.random() < 0.5:
            continue
        for top, tree in filter(None, incremental.stale_trees(pods, workloads, NOW.timestamp())):
            incremental.settle(
                top,
                tree and review_part(WorkloadEvaluation(tree, namespace_rules), NOW.timestamp()),
            )
        incremental.settle_quotas(quota_troubles(incremental.every_usage(), namespace_rules.quotas))
        kept = incremental.total()
        tables = {
            "pods": {"ns": pods},
            "workloads": {"ns": workloads},
            "failures": {"ns": failures},
        }
        fresh = NamespaceEvaluation(
            Snapshot(now=NOW, version=(1, 34), **tables), "ns", namespace_rules
        ).review()
        for review in (kept, fresh):
            review.troubles.sort(key=lambda trouble: trouble.rank)
        assert kept == fresh


@given(st.integers())
def test_a_plan_of_the_drafted_policy_refuses_nothing_new(seed):
    rng = random.Random(seed)
    manifests = [
        workload(
            rng.choice(["Deployment", "CronJob"]), "ns", f"w{n}", pod_spec=generators.pod_spec(rng)
        )
        for n in range(3)
    ]
    manifests += [
        pod("ns", f"p{n}", rng.choice([None, cpus(1), {"requests": {"memory": "300Mi"}}]))
        for n in range(4)
    ]
    manifests += rng.choice(
        [[], [objects.quota("ns", "q", {"requests.memory": rng.choice(["2Gi", "64Gi"])})], [MAX_2]]
    )
    today = records.snapshot(*manifests)
    spec = draft("p", survey_of(today, "ns"), today, ["ns"], {}).spec
    for before, after in zip(
        planned(manifests).effects, planned(manifests, **spec).effects, strict=True
    ):
        assert after.after.admitted or not before.after.admitted
        assert {f.headline for f in after.findings if f.key.quota} <= {
            f.headline for f in before.findings if f.key.quota
        }
        assert (
            "no-larger-than-today" not in {f.key.policy_rule for f in after.findings}
            or "limits" in spec
        )


@pytest.mark.parametrize("order", [1, -1])
def test_the_one_refusal_among_many_shapes_is_shown_with_its_fix(order):
    asks = [{"requests": {"cpu": f"{n + 1}m"}} for n in range(71)][::order]
    pods = [owned_by(pod("ns", f"p{n}", ask), OWNER) for n, ask in enumerate(asks)]
    audit = [objects.rule(memory={"limit": "Required"}, cpu={"min": "70m"})]
    found = planned(pods, limits=container_limits(default={"cpu": "70m"}), rules=audit).findings
    (refusal,) = (f for f in found if f.rule == "request-above-default-limit")
    assert refusal.wanted == 71
