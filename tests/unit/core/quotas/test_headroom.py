import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from resource_policy.core.evaluate.incremental import IncrementalReview
from resource_policy.core.evaluate.review import quota_troubles, review_part
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.quotas.headroom import Headroom
from tests import records
from tests.lab import objects
from tests.records import owned_by


def deployment(name, replicas, running, old, new, kind="Deployment"):
    """It asks for `new` cores a pod, and its running pods for `old`."""
    top = objects.workload(kind, "ns", name, {"requests": {"cpu": new}}, replicas=replicas)
    pods = (objects.pod("ns", f"{name}{n}", {"requests": {"cpu": old}}) for n in range(running))
    resized = (pod | {"metadata": pod["metadata"] | {"generation": 2}} for pod in pods)
    return [top, *(owned_by(pod, top) for pod in resized)]


@given(st.integers())
def test_room_for_all_means_that_judging_each_workload_finds_nothing(seed):
    rng = random.Random(seed)
    manifests = [
        found
        for name in "ab"[: rng.randint(1, 2)]
        for found in deployment(
            name,
            *(rng.randrange(12), rng.randrange(4), rng.choice([1, 9]), rng.choice([1, 9])),
            rng.choice(["Deployment", "StatefulSet", "CronJob"]),
        )
    ]
    for hard in range(1, 300, 7):
        found = records.evaluated(*manifests, objects.quota("ns", "q", {"cpu": hard}))
        if Headroom(found.usages).is_ample(found.rules.quotas):
            assert not list(quota_troubles(found.usages, found.rules.quotas))
            break


@pytest.mark.parametrize(("hard", "rules"), [(17, []), (16, ["rollout-blocked-by-quota"])])
def test_in_a_rollout_only_the_old_pods_that_exist_take_room(hard, rules):
    """Of 10 replicas 8 must be up, so the old pod of 9 cores goes after the 8th new one of 1."""
    manifests = [*deployment("a", 10, 1, 9, 1), objects.quota("ns", "q", {"cpu": hard})]
    review = records.evaluated(*manifests).review()
    assert [f.rule for t in review.troubles for f in t.findings] == rules


def test_an_incremental_review_counts_every_workload_over_the_quota_and_tells_of_each_once():
    held = records.snapshot(*(m for n in range(130) for m in deployment(f"w{n}-", 1, 1, 1, 1)))
    incremental, told = IncrementalReview(), []
    incremental.open(held.pods["ns"], held.workloads["ns"], {})
    for used in (130, 131):
        quota = objects.quota("ns", "q", {"cpu": 9}) | {"status": {"used": {"cpu": used}}}
        namespace_rules = records.namespace_rules(quota)
        for top, tree in filter(
            None, incremental.stale_trees(held.pods["ns"], held.workloads["ns"], 0)
        ):
            incremental.settle(top, review_part(WorkloadEvaluation(tree, namespace_rules), 0))
        news = incremental.settle_quotas(
            quota_troubles(incremental.every_usage(), namespace_rules.quotas)
        )
        told.append(len(news))
    review = incremental.total()
    assert (review.quota_at_risk, review.quota_blocked, told) == (130, 130, [260, 0])
    assert [trouble.state for trouble in review.troubles] == ["QuotaBlocked"] * 100
