"""What the admission policies add to creating a pod.

Three control planes take turns pod by pod, so that a slow moment falls on all alike. One has no
admission policy, and one has the install. The third is the floor: the same two bindings with empty
CEL, of which one reaches validation and the other stops at its match condition.
"""

import random
import statistics
import time
from itertools import count, product

from tests.benchmarks import fleet
from tests.benchmarks.results import Row, at_most, timed
from tests.lab import objects
from tests.lab.cluster import Cluster

PODS, POLICIES, ROUNDS = 120, 40, 7
OTHER = {"tier": "other"}
DENY = {"qos": fleet.POLICIES[0]["spec"]["qos"] | {"action": "Deny"}}
_names, _order = count(), random.Random(0)


def _rules(number):
    asked = {"cpu": {"request": "Required", "max": 8}, "memory": {"limit": "EqualsRequest"}}
    return {"rules": [objects.rule(f"r{n}", "Deny", asked) for n in range(number)]}


# The policy, the namespaces that it selects, whether the pod is Burstable, and the target.
CASES = {
    "a minimum that doesn't select the pod": (DENY, OTHER, True, 1.4),
    "16 rules that don't select the pod": (_rules(16), OTHER, True, 1.4),
    "a minimum that the pod meets": (DENY, fleet.LABELS, False, None),
    "1 rule that the pod meets": (_rules(1), fleet.LABELS, False, None),
    "16 rules that the pod meets": (_rules(16), fleet.LABELS, False, None),
}


def run():
    quiet = {"controllers": False, "scheduler": False}
    with Cluster(**quiet) as plain, Cluster(**quiet) as floor, Cluster(**quiet) as installed:
        for cluster in (floor, installed):
            cluster.install()
        for cluster in (floor, installed):
            cluster.wait_for_enforcement()
        for action, reached in (("deny", "true"), ("warn", "false")):
            empty = {
                "matchConditions": [{"name": "empty", "expression": reached}],
                "variables": None,
                "validations": [{"expression": "true"}],
            }
            floor.api.patch(
                "validatingadmissionpolicies",
                None,
                f"resource-policy-qos-{action}",
                {"spec": empty},
            )
        for cluster in (plain, floor, installed):
            cluster.api.create(objects.namespace("shop", fleet.LABELS))
        # Each round has every case, so that a slow spell of the machine falls on all of them.
        costs = {case: [] for case in CASES}
        for _, (case, (spec, labels, below, _)) in product(range(ROUNDS), CASES.items()):
            for cluster in (floor, installed):
                _replace_policies(cluster, POLICIES, labels, spec)
            without, *with_ = _medians((plain, floor, installed), below)
            costs[case].append([(median - without) / POLICIES for median in with_])
        for case, (*_, target) in CASES.items():
            least, ours = map(statistics.median, zip(*costs[case], strict=True))
            low, *_, high = sorted(ours / least for least, ours in costs[case])
            work = f"Each policy with {case}"
            detail = (
                f"{ours:.2f} ms against {least:.2f} ms; {low:.2f} to {high:.2f}x in {ROUNDS} rounds"
            )
            if target:
                yield at_most(work, ours / least, target, "x the floor", detail)
            else:
                yield Row(work, f"{ours / least:.3g}x the floor ({detail})")
        yield from _a_policy_for_each_team(floor, installed)
        yield _a_table_of_teams(floor, installed)


def _a_policy_for_each_team(one, many):
    one.install()
    audit = {"qos": {"minimum": "Guaranteed"}}
    _replace_policies(one, 1, OTHER, audit)
    for labelled in (False, True):
        _replace_policies(many, 200, OTHER, audit, labelled)
        single, all_ = _medians((one, many), True)
        detail = f"{all_:.1f} ms against {single:.1f} ms"
        if labelled:
            yield at_most(
                "Creating a pod beside 200 policies with the label",
                all_ / single,
                1.6,
                "x one",
                detail,
            )
        else:
            yield Row(
                "Creating a pod beside 200 Audit policies", f"{all_ / single:.3g}x one ({detail})"
            )


def _a_table_of_teams(one, table):
    hard = {f"count/things-{n}.example.com": 1 for n in range(8)}
    overrides = [{"names": [f"team-{n}"], "hard": hard} for n in range(200)]
    for cluster, quota in ((one, {"hard": hard}), (table, {"hard": hard, "overrides": overrides})):
        _replace_policies(cluster, 1, fleet.LABELS, _rules(1) | {"quota": quota})
    plain, ours = _medians((one, table), False)
    work, detail = "Creating a pod beside 200 overrides", f"{ours:.1f} ms against {plain:.1f} ms"
    return at_most(work, ours / plain, 1.5, "x a plain policy", detail)


def _replace_policies(cluster, number, selects, spec, labelled=False):
    cluster.api.delete("resourcepolicies")
    for index in range(number):
        policy = objects.policy(f"p{index}", selects, **spec)
        policy["metadata"]["labels"] = {"resourcepolicy.dev/admission": "none"} if labelled else {}
        cluster.api.create(policy)


def _medians(clusters, below):
    time.sleep(2)
    samples = [[] for _ in clusters]
    for _ in range(PODS):
        pod = objects.pod("shop", f"p{next(_names)}", spec=fleet.pod_spec(1, below))
        turns = list(zip(clusters, samples, strict=True))
        for cluster, times in _order.sample(turns, len(turns)):
            times.append(timed(lambda api=cluster.api, pod=pod: api.create(pod)))
    for cluster in clusters:
        cluster.api.delete("pods", "shop")
    return [1000 * statistics.median(times) for times in samples]
