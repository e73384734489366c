"""Seeded random changes, with the operator held to a model of the outcome after each batch."""

import contextlib
import random
import sys

import pytest

from tests import generators
from tests.cluster.convergence import wait_until_converged
from tests.lab import objects
from tests.lab.api import Refused
from tests.lab.operator import COMMAND


def change(lab, rng):
    api, namespace = lab.api, rng.choice(lab.namespaces)
    policy, pod = f"policy-{rng.randrange(4)}", f"pod-{rng.randrange(6)}"
    relabel = {"metadata": {"labels": dict.fromkeys(generators.KEYS) | generators.labels(rng)}}

    def apply_policy():
        selector = generators.selector(rng)
        selector["matchLabels"] = selector.get("matchLabels", {}) | lab.labels
        limits = objects.container_limits(default={"cpu": rng.choice([1, 3]), "memory": "3Gi"})
        spec = {"limits": rng.choice([[], limits, limits]), "priority": rng.randrange(2)}
        qos = generators.qos(rng, lab.namespaces, "Audit")
        lab.policy(
            policy,
            namespaceSelector=selector,
            qos=qos,
            **spec,
            **rng.choice([{}, {"quota": {"hard": {"pods": 50}}}]),
        )

    def create_pod():
        api.create(
            objects.pod(
                namespace, pod, labels=generators.labels(rng), spec=generators.pod_spec(rng)
            )
        )

    def replace_pod():
        api.delete("pods", namespace, pod)
        create_pod()

    tamper = {"metadata": {"labels": {"resourcepolicy.dev/qos-violation": rng.choice(["x", None])}}}
    actions = [
        *[apply_policy] * 3,
        *[create_pod] * 8,
        replace_pod,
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


# The operator as it works in a large cluster: it packs every table, and soon opens a ledger.
CROWDED = (
    sys.executable,
    "-c",
    "from resource_policy.controller.watch import shelves; shelves.LARGE, shelves._OPEN = 4, 1;"
    "from resource_policy.cli.app import main; main()",
)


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
    assert any("/pods/" in write for write in lab.cluster.writes())
