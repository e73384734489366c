import json
import random
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from resource_policy.api.applied import AppliedMinimum, AppliedRule, AppliedSpec
from resource_policy.api.policy import Qos
from resource_policy.api.rules import Bound, ResourceRule, Rule
from resource_policy.core.policy.applied import applied_spec, policies_in
from resource_policy.core.policy.selecting import select
from tests import generators
from tests.lab import objects
from tests.records import NOW, record

HOME = record(objects.namespace("ns"))


@given(st.integers())
def test_a_namespaces_object_gives_back_the_demands_that_it_was_made_from(seed):
    rng, homes = random.Random(seed), ["ns", "a", "b"]
    rules = [generators.rule(rng, name, homes, "Deny") for name in "ab"]
    policy = record(objects.policy("p", {}, rules=rules, qos=generators.qos(rng, homes, "Warn")))
    selection = select([policy], HOME, NOW)
    spec = AppliedSpec.model_validate(applied_spec("ns", selection, (None, None), (), NOW))
    back = select(policies_in("ns", spec).values(), HOME, NOW)
    assert [d.expiries for d in back.demands] == [d.expiries for d in selection.demands]
    for labels in (json.dumps(generators.labels(rng)).encode() for _ in range(10)):
        assert back.binding(labels) == selection.binding(labels)


def test_every_field_of_a_demand_has_its_place_and_is_drawn_by_the_generator():
    for model, applied in ((Qos, AppliedMinimum), (Rule, AppliedRule)):
        assert {*model.model_fields, "policy"} == applied.model_fields.keys()
    drawn = (generators.rule(random.Random(seed), "r")["resources"] for seed in range(100))
    keys = {key for resources in drawn for asked in resources.values() for key in asked}
    assert (
        keys == {field.alias for field in ResourceRule.model_fields.values()} >= {*get_args(Bound)}
    )
