"""`check` under a table of teams and a shared budget."""

import pytest

from tests.commands import check, rules
from tests.lab import objects
from tests.lab.objects import container_limits, namespace, workload

RAISE = {"reason": "launch", "expires": "2999-01-01T00:00:00Z"}


def policy(**quota):
    return objects.policy("teams", {}, limits=container_limits(default={"cpu": 1}), quota=quota)


def web(home, replicas):
    return workload("StatefulSet", home, "web", replicas=replicas)


TEAMS = policy(
    hard={"cpu": 2, "pods": 50},
    sharedBy="team",
    overrides=[
        {"names": ["ml"], "hard": {"cpu": 6}},
        {"names": ["ml"], "hard": {"cpu": 9}} | RAISE,
    ],
)


@pytest.mark.parametrize(
    ("labels", "flags", "cpu"),
    [
        ({"team": "ml"}, (), "9"),
        ({"team": "ml"}, ("--at", RAISE["expires"]), "6"),
        ({"team": "web"}, (), "2"),
        ({"other": "ml"}, (), "2"),
    ],
)
def test_overrides_apply_in_order_and_key_by_key(labels, flags, cpu):
    found = check(TEAMS, namespace("ml", labels), web("ml", 1), flags=flags).json
    assert {line["resource"]: line["hard"] for line in found["quotas"]} == {
        "cpu": cpu,
        "pods": "50",
    }


@pytest.mark.parametrize(("replicas", "code"), [(4, 0), (5, 1)])
def test_a_groups_namespaces_are_added_up_and_may_be_more(replicas, code):
    homes = [namespace(name, {"team": "ml"}) for name in "ab"]
    found = check(TEAMS, *homes, web("a", 5), web("b", replicas))
    assert (found.code, rules(found.json["warnings"])) == (code, ["group-not-whole"])
    assert (
        "the group needs 10 of 9 CPUs; other namespaces take 5 CPUs (b with 5 CPUs)" in found.out
    ) == bool(code)


def test_without_the_label_the_quota_is_said_to_be_unchecked():
    found = check(TEAMS, web("a", 5)).json
    assert found["quotas"] == [] and 'the quota of "teams"' in found["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("override", "rule", "field"),
    [
        ({"hard": {"pods": 9}} | RAISE, "cap-ends-with-override", "hard.pods"),
        (
            {"hard": {"cpu": 9}} | RAISE | {"expires": "2020-01-01T00:00:00Z"},
            "override-expired",
            "expires",
        ),
        ({"hard": {"nvidia.com/gpu": 1}}, "quota-key-ineffective", "hard.nvidia.com/gpu"),
        ({"hard": {"limits.memory": "1Gi"}}, "quota-needs-defaults", "hard.limits.memory"),
    ],
)
def test_a_harmful_override_is_warned_of_at_its_field(override, rule, field):
    (found,) = check(policy(hard={"cpu": 2}, overrides=[{"names": ["a"]} | override])).json[
        "warnings"
    ]
    assert (found["rule"], found["field"]) == (rule, f"spec.quota.overrides[0].{field}")


def exported(home, **rest):
    spec = {"policies": [{"name": "p", "priority": 0}], "quotaPolicy": "p", "quotaSharedBy": "team"}
    return {
        "apiVersion": "resourcepolicy.dev/v1alpha1",
        "kind": "AppliedResourcePolicy",
        "metadata": {"name": "resource-policy", "namespace": home},
        "spec": spec | {"quota": {"hard": {"pods": "10"}}},
    } | rest


@pytest.mark.parametrize(("elsewhere", "replicas", "after"), [(1, 8, "16"), (6, 2, "8")])
def test_exports_count_the_larger_of_the_operators_sum_and_the_inputs(elsewhere, replicas, after):
    status = {"budget": {"group": "ml", "elsewhere": {"pods": str(elsewhere)}}}
    found = check(*(m for h in "ab" for m in (exported(h, status=status), web(h, replicas))))
    assert [line["after"] for line in found.json["quotas"]] == [after] * 2
    assert rules(found.json["warnings"]) == ["group-not-whole"]


def test_an_export_without_its_status_says_that_others_were_not_counted():
    assert rules(check(exported("a"), web("a", 10)).json["warnings"]) == ["group-not-whole"]


def with_members(*members, **hard):
    return policy(hard=hard or {"cpu": 10}, sharedBy="team", members=list(members))


HOMES = [namespace(name, {"team": "ml", "env": name}) for name in ("prod", "test")]
PROD = {"namespaceSelector": {"matchLabels": {"env": "prod"}}}


@pytest.mark.parametrize(
    ("members", "replicas", "failing"),
    [
        ([PROD | {"reserved": {"cpu": "60%"}}], (1, 4), set()),
        ([PROD | {"reserved": {"cpu": "60%"}}], (1, 5), {"test"}),
        ([PROD | {"reserved": {"cpu": "60%"}}], (6, 9), {"test"}),
        ([PROD | {"reserved": {"cpu": 6}}, PROD | {"reserved": {"cpu": 2}}], (1, 8), set()),
        ([PROD | {"reserved": {"cpu": 6}}, PROD | {"max": {"cpu": 3}}], (1, 7), set()),
        ([{"names": ["test"], "max": {"cpu": "29.9%"}}], (1, 3), {"test"}),
        ([{"names": ["test"], "max": {"cpu": 2}}], (8, 9), {"test"}),
        ([{"names": ["test"], "max": {"pods": 2}}], (3, 3), {"test"}),
        ([PROD | {"names": ["test"], "max": {"cpu": 0}}], (5, 5), set()),
    ],
)
def test_reservations_and_maximums_decide_who_does_not_fit(members, replicas, failing):
    found = check(with_members(*members), *HOMES, *map(web, ("prod", "test"), replicas)).json
    errors = {w["namespace"] for w in found["workloads"] if "quota-exceeded" in str(w["findings"])}
    assert errors == failing


def test_a_reservation_counts_for_a_namespace_of_the_input_that_has_no_workload():
    ran = check(with_members(PROD | {"reserved": {"cpu": 6}}), *HOMES, web("test", 5))
    assert ran.code == 1 and "the group needs 11 of 10" in ran.out


def test_a_max_holds_in_a_namespace_that_shares_with_no_one():
    capped = with_members({"names": ["alone"], "max": {"cpu": "20%"}})
    assert [check(capped, namespace("alone"), web("alone", n)).code for n in (2, 3)] == [0, 1]


def test_reservations_above_the_total_are_named():
    ran = check(with_members({"namespaceSelector": {}, "reserved": {"cpu": "60%"}}), *HOMES)
    assert "12 CPUs reserved of a total of 10 CPUs" in ran.out


def test_an_export_with_a_max_and_no_total_still_has_the_max():
    spec = {"policies": [{"name": "p", "priority": 0}], "quotaPolicy": "p"}
    spec |= {"quotaSharedBy": "team", "quotaMax": {"pods": "2"}}
    applied = objects.limit_range("a", "resource-policy", [])
    applied |= {"apiVersion": "resourcepolicy.dev/v1alpha1", "kind": "AppliedResourcePolicy"}
    applied |= {"spec": spec, "status": {"budget": {"group": "ml"}}}
    assert [check(applied, web("a", n)).code for n in (2, 3)] == [0, 1]


@pytest.mark.parametrize(
    ("percent", "in_prod", "total"), [(60, 2, "12500m"), (60, 9, "14"), (10, 6, "11")]
)
def test_a_raise_allows_for_reservations_that_grow_with_it(percent, in_prod, total):
    def ran(cpu):
        found = with_members(PROD | {"reserved": {"cpu": f"{percent}%"}}, cpu=cpu)
        return check(found, *HOMES, web("prod", in_prod), web("test", 5))

    assert f" to {total} CPU" in ran(10).out and ran(total).code == 0


def test_no_raise_is_advised_where_all_of_any_total_is_reserved():
    ran = check(with_members(PROD | {"reserved": {"cpu": "100%"}}), *HOMES, web("test", 1))
    assert ran.code == 1 and "lower the percentages" in ran.out and "raise the" not in ran.out
