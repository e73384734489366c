import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.qos import is_below, qos_class
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.kubelet.pressure import oom_score_adj
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, summarize
from resource_policy.core.model.records import Ref
from resource_policy.core.model.troubles import Review, Trouble, ranked
from resource_policy.core.policy.desired import Decision, PolicyConflict
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.edits import remedy, with_examples
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.policy.status import NamespaceStatus, policy_status
from tests import generators, records
from tests.lab import objects
from tests.lab.objects import GUARANTEED, container, container_limits, pod, workload
from tests.records import NOW, owned_by, pod_resources, ranges, record

MIN_CPU = ranges(container_limits(min={"cpu": "50m"}))
TINY = container({"requests": {"cpu": "10m"}}, "extra")
WITH_TINY = {"containers": [container(GUARANTEED), TINY]}
STRICT = Selection(demands=(QosRule("p", "Guaranteed"),))


def reviewed(manifests, limits=MIN_CPU, selection=Selection()):  # noqa: B008
    rules = NamespaceRules(ranges=limits, selection=selection)
    return NamespaceEvaluation(records.snapshot(*manifests), "ns", rules).review()


def troubles(manifests):
    return [(t.ref.kind, t.state, t.pods) for t in reviewed(manifests).troubles]


def running(manifest, **status):
    return manifest | {"status": {"replicas": 1, "updatedReplicas": 1, "active": 1} | status}


def tree(top_kind, child_kind, child_spec=None):
    top = workload(top_kind, "ns", "top", GUARANTEED)
    child = owned_by(running(workload(child_kind, "ns", "child", GUARANTEED, child_spec)), top)
    pods = [owned_by(pod("ns", f"p{n}", spec=WITH_TINY), child) for n in range(2)]
    return [top if top_kind == "CronJob" else running(top), child, *pods]


@pytest.mark.parametrize(("top", "child"), [("Deployment", "ReplicaSet"), ("CronJob", "Job")])
def test_an_injected_container_counts_once_under_the_top_owner(top, child):
    assert troubles(tree(top, child)) == [(top, "AtRisk", 2)]


def test_a_container_that_the_template_has_dropped_is_not_taken_for_injected():
    assert troubles(tree("Deployment", "ReplicaSet", WITH_TINY)) == []
    rolling = running(workload("StatefulSet", "ns", "db", GUARANTEED), updatedReplicas=0)
    assert troubles([rolling, owned_by(pod("ns", "db-0", spec=WITH_TINY), rolling)]) == []


def test_an_unknown_owner_is_judged_by_its_pods_or_its_replica_sets():
    assert troubles(tree("Deployment", "ReplicaSet")[1:]) == [("Deployment", "AtRisk", 2)]
    assert troubles(tree("Deployment", "ReplicaSet")[2:]) == [("ReplicaSet", "AtRisk", 2)]


def test_the_result_does_not_depend_on_the_order_of_pods():
    owner = workload("ReplicaSet", "ns", "unknown")
    pods = [owned_by(pod("ns", f"p{n}", {"requests": {"cpu": f"{n}m"}}), owner) for n in (1, 2, 3)]
    assert reviewed(pods, selection=STRICT) == reviewed(pods[::-1], selection=STRICT)


def test_owners_in_a_loop_end():
    a, b = (running(workload("ReplicaSet", "ns", name, GUARANTEED)) for name in "ab")
    assert reviewed([owned_by(a, b), owned_by(b, a), owned_by(pod("ns", "p"), a)]).classes == {
        "BestEffort": 1
    }


@pytest.mark.parametrize(
    ("spec", "status", "blocked"),
    [
        ({}, {}, 1),
        ({"suspend": True}, {}, 0),
        ({"completions": 2}, {"succeeded": 2}, 0),
        ({"parallelism": 2}, {"active": 2}, 0),
        ({}, {"conditions": [{"type": "Failed", "status": "True"}]}, 0),
    ],
)
def test_a_job_is_blocked_only_while_it_wants_pods(spec, status, blocked):
    job = workload("Job", "ns", "job", pod_spec=WITH_TINY, **spec) | {"status": status}
    assert reviewed([job]).blocked == blocked


@given(st.integers(), st.sampled_from(["Burstable", "Guaranteed"]))
def test_a_pod_has_findings_exactly_when_it_is_below_and_the_remedy_lifts_it(seed, target):
    own = pod_resources(generators.pod_spec(random.Random(seed)))
    (outcome,) = admit(own, ())
    below = is_below(qos_class(outcome.judged), target)
    rule = QosRule("p", target)
    assert bool(rule.judge(outcome.judged)) == below
    if not outcome.refusals:
        edits = remedy(own, b"{}", NamespaceRules(selection=Selection((), (rule,)))).edits
        assert bool(edits) == below
        assert not is_below(qos_class(admit(with_examples(own, edits), ())[0].judged), target)


@pytest.mark.parametrize(
    ("resources", "node_gib", "score"),
    [
        (None, 8, 1000),
        (GUARANTEED, None, -997),
        ({"requests": {"memory": "2Gi"}}, 8, 750),
        ({"requests": {"memory": "8Gi"}}, 8, 3),
        ({"requests": {"cpu": 1}}, 8, 999),
        ({"requests": {"cpu": 1}}, None, None),
    ],
)
def test_oom_scores(resources, node_gib, score):
    stored = admit(pod_resources({"containers": [container(resources)]}), ())[0].stored
    assert (
        oom_score_adj(stored, stored.containers[0], node_gib and node_gib * 2**30 * 1000) == score
    )


def test_status_lists_are_capped_and_independent_of_order():
    policy = record(objects.policy("p", {}, qos={"minimum": "Guaranteed"}))
    found = reviewed([pod("ns", "a"), pod("ns", "b", spec=WITH_TINY)], selection=STRICT)
    standings = [
        NamespaceStatus(namespace=f"n{n:02}", selected_by=("p",), decision=Decision(), review=found)
        for n in range(30)
    ]
    status = policy_status(policy, standings, NOW)
    assert status == policy_status(policy, standings[::-1], NOW)
    assert (status.violating_pods, status.at_risk_workloads) == (60, 30)
    assert [(w.namespace, w.state) for w in status.worst_workloads] == [
        (f"n{n:02}", "AtRisk") for n in range(20)
    ]


def test_a_summary_fits_an_event():
    findings = [Finding.of(Check.ABOVE_MAX, "headline", f"d\u00e9tail {n}") for n in range(500)]
    assert len(f"Next pod {summarize(findings)}".encode()) <= 1024


def test_findings_are_split_by_state_before_they_are_cut_short():
    bare = [container(name=name) for name in "abc"]
    top = workload("StatefulSet", "ns", "db", pod_spec={"containers": bare}, replicas=3)
    top["status"] = {"replicas": 2, "updatedReplicas": 2}
    pods = [pod("ns", "db-0", containers=bare), pod("ns", "db-1", containers=[*bare, TINY])]
    hard = {f"{side}.{name}": 9 for side in ("requests", "limits") for name in ("cpu", "memory")}
    manifests = [top, *(owned_by(p, top) for p in pods), objects.quota("ns", "q", hard)]
    found = records.evaluated(*manifests).review().troubles
    assert [trouble.state for trouble in found] == ["QuotaBlocked", "QuotaAtRisk"]
    assert all('ResourceQuota "q" demands' in trouble.message for trouble in found)


def test_a_policys_ready_message_names_only_its_own_fights():
    policy = record(objects.policy("p", {}, limits=container_limits(max={"cpu": 1})))

    def message(whose):
        fight = PolicyConflict(whose, "Contested", "gitops", "")
        standing = NamespaceStatus(
            namespace="ns",
            selected_by=("p",),
            decision=Decision(action="update", holder=policy),
            review=Review(),
            contests=(fight,),
        )
        return policy_status(policy, [standing], NOW).conditions[0].message

    assert ["undoes our writes" in message(whose) for whose in "pq"] == [True, False]


def test_the_worst_are_that_many_workloads_however_many_policies_each_breaks():
    troubles = [
        (
            "ns",
            Trouble(
                ref=Ref("v1", "Pod", f"w{n}", f"w{n}"),
                state="Violating",
                pods=n,
                findings=(),
                policy=policy,
            ),
        )
        for n in range(1, 61)
        for policy in "abcdefgh"
    ]
    assert [trouble.pods for _, trouble in ranked(troubles, 50)] == [*range(60, 10, -1)]
