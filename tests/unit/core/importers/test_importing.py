"""From today's objects to the fewest policies that mean the same."""

import random
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.importers.built_in import Taken, policies_for, take_over
from resource_policy.core.model.records import Namespace
from resource_policy.core.policy.selecting import select
from tests import records
from tests.lab import objects
from tests.lab.objects import container_limits, limit_range, quota

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SMALL, LARGE = (container_limits(default={"cpu": n}) for n in (1, 2))


def home(name):
    return Namespace(name=name, labels={"kubernetes.io/metadata.name": name})


def taken(*manifests, name="a", policies=()):
    found = records.snapshot(*manifests, *policies)
    moved = {table: {name: getattr(found, table)["ns"]} for table in ("limit_ranges", "quotas")}
    return take_over(replace(found, namespaces={name: home(name)}, **moved), name)


def test_eleven_quotas_beside_one_limit_range_are_one_policy():
    each = {
        f"t{n:02}": taken(
            limit_range("a", "d", SMALL), quota("a", "q", {"pods": 50, "cpu": max(n, 2)})
        )
        for n in range(1, 13)
    }
    (policy,) = policies_for(each, "imported", {"imported"})
    assert policy["metadata"] == {"name": "imported-2"}
    assert policy["spec"]["quota"]["hard"] == {"cpu": "2", "pods": "50"}
    assert policy["spec"]["quota"]["overrides"] == [
        {"names": [f"t{n:02}"], "hard": {"cpu": str(n)}} for n in range(3, 13)
    ]


def test_objects_that_agree_are_merged_to_the_tighter_values():
    found = taken(
        limit_range("a", "defaults", SMALL),
        limit_range("a", "bounds", [{"type": "Pod", "max": {"cpu": 4}}]),
        quota("a", "compute", {"cpu": 8, "pods": 20}),
        quota("a", "counts", {"pods": 10}),
    )
    assert [limit.type for limit in found.limits] == ["Container", "Pod"]
    assert (found.quota.hard, len(found.replaced), found.left) == (
        {"cpu": 8000, "pods": 10000},
        4,
        [],
    )


@pytest.mark.parametrize(
    ("manifests", "options", "left", "why"),
    [
        ([limit_range("a", "x", SMALL), limit_range("a", "y", LARGE)], {}, "xy", "at random"),
        (
            [limit_range("a", "x", [{"type": "a.io/Image", "max": {"storage": 1}}])],
            {},
            "x",
            "a.io/Image",
        ),
        ([limit_range("a", "x", container_limits(min={"cpu": -1}))], {}, "x", "-1 is negative"),
        (
            [quota("a", "x", {"pods": 1}, scopes=["BestEffort"]), quota("a", "y", {"pods": 2})],
            {},
            "x",
            "other scopes",
        ),
        ([quota("a", "x", {"resourcequotas": 1})], {}, "x", "no room for its successor"),
        ([quota("a", "x", {"pods": 1})], {"name": "kube-system"}, "x", "no policy can select"),
        (
            [limit_range("a", "x", SMALL)],
            {"policies": [objects.policy("p", {}, limits=LARGE)]},
            "x",
            'policy "p" supplies one',
        ),
    ],
)
def test_what_has_to_stay_is_named_with_its_cause(manifests, options, left, why):
    found = taken(*manifests, **options)
    assert "".join(name for (_, name), cause in found.left if why in cause) == left
    assert not {spare for spare, _ in found.left} & {*found.replaced}


@pytest.mark.parametrize(("seed", "count"), [*((seed, 12) for seed in range(30)), (0, 1500)])
def test_each_namespace_gets_exactly_its_own_and_no_other_gets_any(seed, count):
    rng, sets = (
        random.Random(seed),
        [(), *(taken(limit_range("a", "d", s)).limits for s in (SMALL, LARGE))],
    )

    def terms():
        keys = rng.sample(["pods", "cpu", "memory"], rng.randint(1, 3))
        hard = Amounts({key: 1000 * rng.randint(1, count // 4) for key in keys})
        return QuotaTerms(hard, rng.choice([()] * 5 + [("Terminating",)]))

    each = {
        f"n{n}": Taken(rng.choice(sets), terms() if rng.random() < 0.8 else None)
        for n in range(count)
    }
    policies = [records.record(policy) for policy in policies_for(each, "imported", ())]
    assert not any(policy.error for policy in policies) and len(policies) <= (
        4 if count < 100 else 7
    )
    for name, wanted in (each | {"other": Taken()}).items():
        selected = select(policies, home(name), NOW).policies
        assert [p.limits for p in selected if p.limits] == [wanted.limits] * bool(wanted.limits)
        assert [p.quota for p in selected if p.quota] == [wanted.quota] * bool(wanted.quota)
        assert bool(selected) == bool(wanted.limits or wanted.quota)
