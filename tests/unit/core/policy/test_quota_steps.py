import random

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from resource_policy.api.names import QUOTA, STAND_IN
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import ResourceQuota
from resource_policy.core.policy.desired import decide_quota, has_scopes
from resource_policy.core.policy.quota_steps import Step, next_step
from resource_policy.core.policy.selecting import select
from tests.lab import objects
from tests.records import NOW, record

HOME = record(objects.namespace("ns"))


def draw_policy(rng):
    scopes = rng.choice([[], ["BestEffort"], ["NotTerminating"]])
    quota = {"hard": {"pods": rng.choice([1, 2])}, "scopes": scopes}
    return record(objects.policy("p", {}, quota=quota))


@given(st.integers())
def test_some_quota_is_always_enforced_and_in_the_end_only_the_right_one(seed):
    rng = random.Random(seed)
    policy = draw_policy(rng)

    def stored(name, terms, enforced):
        quota = Quota(name, terms)
        return ResourceQuota(quota=quota, labelled=True, policy=policy.ref, enforced=enforced)

    existing, counted = {QUOTA: stored(QUOTA, policy.quota, True)}, {QUOTA}
    for turn in range(60):
        if turn < 30 and rng.random() < 0.25:
            policy = draw_policy(rng)
        if turn >= 30 or rng.random() < 0.4:  # The quota controller catches up.
            existing = {name: replace(found, enforced=True) for name, found in existing.items()}
            counted = set(existing)
        decision = decide_quota(HOME, select([policy], HOME, NOW), existing, {"p": policy})
        if decision.action != "none" and (step := next_step(decision, existing)):
            if step.terms is None:
                del existing[step.name]
                counted.discard(step.name)
            else:
                assert step.name not in existing or has_scopes(existing[step.name], step.terms)
                existing[step.name] = stored(step.name, step.terms, False)
        assert counted
    assert {name: found.quota.terms for name, found in existing.items()} == {QUOTA: policy.quota}


def test_a_lone_stand_in_passes_to_a_new_winner_before_anything_that_may_be_refused():
    old, new = (
        record(objects.policy(name, {}, quota={"hard": {"pods": 1}, "scopes": scopes}))
        for name, scopes in (("old", ["BestEffort"]), ("new", []))
    )
    existing = {
        STAND_IN: ResourceQuota(quota=Quota(STAND_IN, old.quota), labelled=True, policy=old.ref)
    }
    decision = decide_quota(HOME, select([old, new], HOME, NOW), existing, {"old": old, "new": new})
    assert (decision.holder, next_step(decision, existing)) == (new, Step(STAND_IN, old.quota))
