"""The model in core against the API server's dry run, on generated cases."""

import os
import random
from collections import Counter

import pytest

from resource_policy.api.quantity import parse_amounts
from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.apiserver.versions import for_version
from resource_policy.core.model.limits import Claim
from tests import generators, records
from tests.lab import objects
from tests.lab.cluster import Cluster

CASES = int(os.environ.get("DIFFERENTIAL_CASES", "600"))
PODS_A_NAMESPACE = 9


@pytest.fixture(scope="module")
def cluster():
    with Cluster(controllers=False, scheduler=False) as cluster:
        yield cluster


def stored_form(pod):
    spec = pod["spec"]
    parts = [c["resources"] for c in (*spec.get("initContainers", ()), *spec["containers"])]
    parts += [spec["resources"]] if "resources" in spec else []
    return pod["status"]["qosClass"], [records.by_value(part) for part in parts]


def predicted_form(outcome):
    if outcome.refusals:
        return None
    parts = filter(None, (*outcome.stored.containers, outcome.stored.pod_level))
    return qos_class(outcome.judged), [records.values_of(part) for part in parts]


def with_ranges(api, rng, namespace):
    """A namespace with up to two LimitRanges, which the LimitRanger is known to have seen."""
    api.create(objects.namespace(namespace))
    wanted, specs = rng.choice([0, 1, 1, 1, 1, 1, 1, 2]), []
    while len(specs) < wanted:
        limits = generators.limits(rng)
        manifest = objects.limit_range(namespace, f"r{len(specs)}", limits)
        if api.dry_run(manifest).status == 201:
            api.create(manifest)
            specs.append(limits)
    return records.ranges(*specs)


def test_the_model_predicts_admission_resources_and_class(cluster):
    rng, api, tally = random.Random(1), cluster.api, Counter()
    version = tuple(map(int, cluster.version.split(".")))
    # All are created first, so that the admission plugin's cache has them when they are used.
    namespaces = {
        f"n{n}": with_ranges(api, rng, f"n{n}") for n in range(CASES // (PODS_A_NAMESPACE + 1))
    }
    for namespace, ranges in namespaces.items():
        for _ in range(PODS_A_NAMESPACE):
            spec = generators.pod_spec(rng)
            response = api.dry_run(objects.pod(namespace, "p", spec=spec))
            assert response.status in (201, 403, 422), response.data
            actual = stored_form(response.json()) if response.status == 201 else None
            outcomes = admit(for_version(records.pod_resources(spec), version), ranges)
            assert actual in map(predicted_form, outcomes), (spec, ranges, response.data, outcomes)
            tally[actual[0] if actual else "refused"] += 1
            tally["(random)"] += len(outcomes) > 1
        size = generators.storage(rng)
        refusals = list(check_claim(Claim("c", parse_amounts({"storage": size})), ranges))
        status = api.dry_run(objects.claim(namespace, "c", size)).status
        assert status == (403 if refusals else 201), (size, ranges)
        tally[f"claim {status}"] += 1
    print(f"Kubernetes {cluster.version}, {CASES} cases, no disagreement: {dict(tally)}")
    assert len(+tally) == 7, "the generator no longer reaches every outcome"
