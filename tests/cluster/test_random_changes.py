"""Seeded random changes, with the operator held to a model of the outcome after each batch."""

import contextlib
import random

import pytest

from resource_policy.api.names import FLAGS, QUOTA, STAND_IN
from tests import generators
from tests.cluster.convergence import assert_a_new_operator_agrees, wait_until_converged
from tests.lab import objects
from tests.lab.api import Refused
from tests.lab.operator import COMMAND, CROWDED
from tests.lab.processes import eventually
from tests.records import owned_by


def change(lab, rng):
    api, namespace = lab.api, rng.choice(lab.namespaces)
    policy, pod = f"policy-{rng.randrange(4)}", f"pod-{rng.randrange(6)}"
    relabel = {"metadata": {"labels": dict.fromkeys(generators.KEYS) | generators.labels(rng)}}

    def apply_policy():
        selector = generators.selector(rng)
        selector["matchLabels"] = selector.get("matchLabels", {}) | lab.labels
        quota = {"hard": rng.choice([{"pods": 2}, {"pods": 4}, {"pods": 50, "requests.cpu": 4}])}
        limits = objects.container_limits(default={"cpu": rng.choice([1, 3]), "memory": "3Gi"})
        spec = {"limits": rng.choice([[], limits, limits]), "priority": rng.randrange(2)}
        qos = generators.qos(rng, lab.namespaces, "Audit")
        lab.policy(
            policy,
            namespaceSelector=selector,
            qos=qos,
            **spec,
            rules=[generators.rule(rng, f"r{n}", lab.namespaces) for n in range(rng.randrange(3))],
            **rng.choice([{}, {"quota": quota}, {"quota": quota | {"scopes": ["NotTerminating"]}}]),
        )

    def create_pod():
        spec = {k: v for k, v in generators.pod_spec(rng).items() if k != "resources"}
        manifest = objects.pod(namespace, pod, labels=generators.labels(rng), spec=spec)
        owner = rng.choice([None, objects.custom(namespace, f"owner-{rng.randrange(2)}")])
        try:
            api.create(owned_by(manifest, owner) if owner else manifest)
        except Refused as refusal:
            if owner:
                api.apply(objects.failed_create(owner, f"Error creating: {refusal.message}"))

    def deploy():
        resources = rng.choice([None, objects.BURSTABLE, {"requests": {"cpu": 2}}])
        api.apply(
            objects.workload("Deployment", namespace, "w", resources, replicas=rng.randrange(4))
        )

    def replace_pod():
        api.delete("pods", namespace, pod)
        create_pod()

    tamper = {"metadata": {"labels": {rng.choice(FLAGS).label: rng.choice(["x", None])}}}
    actions = [
        *[apply_policy] * 3,
        *[create_pod] * 8,
        replace_pod,
        deploy,
        lambda: api.delete("resourcequotas", namespace, rng.choice([QUOTA, STAND_IN])),
        lambda: api.patch("resourcequotas", namespace, QUOTA, {"spec": {"hard": {"pods": 9}}}),
        lambda: api.delete("appliedresourcepolicies", namespace, "resource-policy"),
        lambda: api.delete("resourcepolicies", None, policy),
        lambda: lab.namespace(**generators.labels(rng)) if rng.random() < 0.2 else None,
        lambda: api.patch("namespaces", None, namespace, relabel),
        lambda: api.patch("pods", namespace, pod, relabel),
        lambda: api.patch("pods", namespace, pod, tamper),
        lambda: api.patch("pods", namespace, f"{pod}/status", {"status": {"phase": "Failed"}}),
        lambda: api.delete("pods", namespace, pod),
        lambda: api.delete("limitranges", namespace, "resource-policy"),
        lambda: api.patch("limitranges", namespace, "resource-policy", {"spec": {"limits": []}}),
    ]
    # Many draws name what doesn't exist, or a pod that the server refuses.
    with contextlib.suppress(Refused):
        rng.choice(actions)()


@pytest.mark.parametrize(("seed", "command"), [(0, (COMMAND,)), (1, CROWDED), (2, CROWDED)])
def test_the_cluster_converges_after_random_changes(lab, seed, command):
    rng = random.Random(seed)
    lab.api.create(objects.node("a", cpu="8", memory="16Gi"))
    for _ in range(4):
        lab.namespace(**generators.labels(rng))
    operator = lab.start(command=command)
    for _ in range(8):
        if stopped := rng.random() < 0.25:
            operator.process.kill()
        for _ in range(40):
            change(lab, rng)
        if stopped:
            operator = lab.start(command=command)
        wait_until_converged(lab.api, operator)
    assert_a_new_operator_agrees(lab, operator)
    assert any("/pods/" in write for write in lab.cluster.writes())


@pytest.mark.parametrize("command", [(COMMAND,), CROWDED], ids=["whole", "incremental"])
def test_a_quotas_refusal_comes_and_goes_with_its_use_at_any_size(lab, command):
    api, namespace, operator, size = lab.api, lab.namespace(), lab.start(command=command), 20
    lab.policy(quota={"hard": {"pods": size}})
    lab.wait_until_ready()
    owner = objects.custom(namespace, "db")

    def fill(numbers):
        for number in numbers:
            eventually(lambda n=number: api.create(objects.pod(namespace, f"p{n}", nodeName="a")))

    def blocked(count):
        eventually(lambda: lab.status().get("quotaBlockedWorkloads", 0) == count)
        wait_until_converged(api, operator)

    eventually(lambda: api.create(owned_by(objects.pod(namespace, "db-0", nodeName="a"), owner)))
    fill(range(size - 1))
    with pytest.raises(Refused, match="exceeded quota") as refused:
        api.create(owned_by(objects.pod(namespace, "db-1"), owner))
    api.create(objects.failed_create(owner, f"Error creating: {refused.value.message}"))
    blocked(1)
    for number in range(10):
        api.delete("pods", namespace, f"p{number}")
    blocked(0)
    fill(range(10))
    blocked(1)
