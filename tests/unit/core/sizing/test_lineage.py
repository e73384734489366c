"""Tying a pod that is gone to its workload."""

import pytest

from resource_policy.core.sizing.lineage import Lineage
from tests import records
from tests.lab.objects import workload

LONG = "a" * 52
KINDS = {"api": "Deployment", "api-db": "StatefulSet", "agent": "DaemonSet", "mail": "CronJob"}
KINDS |= {"load": "Job", LONG: "Deployment", "b" * 60: "Deployment"}
HELD = records.inventory(*(workload(kind, "ns", name) for name, kind in KINDS.items()))


@pytest.mark.parametrize(
    ("pod", "owners", "name"),
    [
        ("api-7d9f8b6c5-x7k2p", {}, "api"),
        ("api-worker-x7k2p", {}, None),
        ("api-worker-7d9f8b6c5-x7k2p", {}, None),
        ("api-db-12", {}, "api-db"),
        ("agent-x7k2p", {}, "agent"),
        ("agent-debug", {}, None),
        ("mail-29001000-x7k2p", {}, "mail"),
        ("load-x7k2p", {}, "load"),
        ("load-3-x7k2p", {}, "load"),
        (f"{LONG}-7d9f8x7k2p", {}, LONG),
        (f"{'b' * 58}x7k2p", {}, "b" * 60),
        ("odd", {"Pod/odd": "Job/manual", "Job/manual": "CronJob/mail"}, "mail"),
        ("api-7d9f8b6c5-x7k2p", {"Pod/api-7d9f8b6c5-x7k2p": "ReplicaSet/api-7d9f8b6c5"}, "api"),
        ("agent-x7k2p", {"Pod/agent-x7k2p": "<none>/<none>"}, None),
    ],
)
def test_a_past_pod_goes_by_its_owners_or_else_by_its_name(pod, owners, name):
    chain = {tuple(k.split("/")): tuple(v.split("/")) for k, v in owners.items()}
    found = Lineage(HELD.families(), HELD.pods, HELD.workloads).of(pod, chain)
    assert (found and found.family.ref.name) == name
