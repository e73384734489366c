"""The quota model against the API server and the quota controller, on generated cases."""

import os
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from resource_policy.core.apiserver.quota import charged, exceeded
from resource_policy.core.apiserver.versions import parse_version
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.quotas.usage import charges
from resource_policy.core.workloads.assessment import assess
from tests import generators, records
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.processes import eventually

CASES = int(os.environ.get("DIFFERENTIAL_CASES", "600"))
A_NAMESPACE = 20


@pytest.fixture(scope="module")
def cluster():
    with Cluster(scheduler=False) as cluster:
        cluster.api.create(objects.heavy_runtime())
        for name, value in (("high", 10), ("low", 1)):
            cluster.api.create(
                {
                    "apiVersion": "scheduling.k8s.io/v1",
                    "kind": "PriorityClass",
                    "metadata": {"name": name},
                    "value": value,
                }
            )
        yield cluster


def populate(api, rng, namespace):
    """Something that uses room, then up to three quotas that the server accepts."""
    api.create(objects.namespace(namespace))
    for number in range(rng.randrange(3)):
        api.raw(
            "POST",
            f"/api/v1/namespaces/{namespace}/pods",
            objects.pod(
                namespace, f"p{number}", spec=generators.pod_spec(rng) | generators.traits(rng)
            ),
        )
    if rng.random() < 0.5:
        api.create(random_claim(rng, namespace, "old"))
    if rng.random() < 0.4:
        api.create(
            objects.limit_range(
                namespace, "r", objects.container_limits(default={"cpu": 1, "memory": "1Gi"})
            )
        )
    for number in range(rng.choice([1, 2, 4])):
        spec = generators.quota_spec(rng)
        manifest = objects.quota(namespace, f"q{number}", **spec)
        status = api.raw("POST", f"/api/v1/namespaces/{namespace}/resourcequotas", manifest).status
        assert (status != 201) == bool(records.record(objects.policy("p", {}, quota=spec)).error), (
            spec
        )


def random_claim(rng, namespace, name):
    claim = objects.claim(
        namespace, name, rng.choice(["100M", "1G", "1Gi", "2Gi", "1000000000500m"])
    )
    claim["spec"] |= rng.choice([{}, {"storageClassName": "gold"}, {"storageClassName": "tin"}])
    return claim


def listed(api, namespace):
    kinds = {
        "pods": "Pod",
        "limitranges": "LimitRange",
        "resourcequotas": "ResourceQuota",
        "persistentvolumeclaims": "PersistentVolumeClaim",
    }
    found = [
        item | {"kind": kind}
        for plural, kind in kinds.items()
        for item in api.list(plural, namespace)
    ]
    held = records.snapshot(*found)
    assert all(
        each.quota.used.keys() == each.quota.terms.hard.keys()
        for each in held.quotas["ns"].values()
    )
    return held


def test_the_model_predicts_usage_and_admission(cluster):
    rng, api, tally = random.Random(8), cluster.api, Counter()
    namespaces = [f"n{n}" for n in range(CASES // A_NAMESPACE)]
    for namespace in namespaces:
        populate(api, rng, namespace)
    for namespace in namespaces:
        held = eventually(lambda namespace=namespace: listed(api, namespace), timeout=90)
        namespace_rules = evaluate(replace(held, version=parse_version(cluster.version))).rules(
            "ns"
        )
        counted = Counter(charges(namespace_rules.quotas, None, held.claims["ns"].values()))
        for pod in held.pods["ns"].values():
            counted.update(charges(namespace_rules.quotas, pod.profile.resources))
        assert counted == {
            (q.name, key): n for q in namespace_rules.quotas for key, n in q.used.items() if n
        }
        for _ in range(A_NAMESPACE):
            if rng.random() < 0.15:
                manifest, fate = random_claim(rng, namespace, "c"), None
                asked = [
                    (q, charged(q.terms, None, [records.record(manifest)]))
                    for q in namespace_rules.quotas
                ]
            else:
                spec = generators.pod_spec(rng) | generators.traits(rng)
                overhead = (
                    {"overhead": objects.heavy_runtime()["overhead"]["podFixed"]}
                    if "runtimeClassName" in spec
                    else {}
                )
                manifest = objects.pod(namespace, "p", spec=spec)
                fate = assess(
                    NextPod(resources=records.pod_resources(spec | overhead)),
                    namespace_rules,
                    advise=False,
                )
                asked = [(q, charged(q.terms, fate.judged)) for q in namespace_rules.quotas]
            causes = {f.rule if f.key.quota else "invalid" for f in (fate.refusals if fate else ())}
            causes |= {"quota-exceeded" for quota, charge in asked if exceeded(quota, charge)}
            response = api.dry_run(manifest)
            words = {b"must specify": "quota-value-missing", b"exceeded quota": "quota-exceeded"}
            actual = next(
                (cause for text, cause in words.items() if text in response.data), "invalid"
            )
            assert not causes if response.status == 201 else actual in causes, (
                manifest,
                namespace_rules.quotas,
                response.data,
            )
            tally[manifest["kind"], "admitted" if response.status == 201 else actual] += 1
    print(f"Kubernetes {cluster.version}, {CASES} quota cases, no disagreement: {dict(tally)}")
    assert len(tally) == 6, "the generator no longer reaches every outcome"
