"""Tying a pod that is gone to its workload."""

import pytest

from resource_policy.core.sizing.owners import PodOwners
from resource_policy.core.workloads.trees import Trees
from tests import records
from tests.lab.objects import custom, workload

LONG = "a" * 52
KINDS = {"api": "Deployment", "api-db": "StatefulSet", "agent": "DaemonSet", "mail": "CronJob"}
KINDS |= {"load": "Job", "api-https": "DaemonSet", LONG: "Deployment", "b" * 60: "Deployment"}


def owners_of(*manifests):
    found = records.snapshot(*manifests)
    return PodOwners(Trees(found, "ns").all(), found.pods["ns"], found.workloads["ns"])


@pytest.mark.parametrize(
    ("pod", "owners", "name"),
    [
        ("api-7d9f8b6c5-x7k2p", {}, "api"),
        ("api-worker-x7k2p", {}, None),
        ("api-worker-7d9f8b6c5-x7k2p", {}, None),
        ("api-https-x7k2p", {}, "api-https"),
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
    found = owners_of(*(workload(kind, "ns", name) for name, kind in KINDS.items())).of(pod, chain)
    assert (found and found.tree.ref.name) == name


def test_the_workloads_of_a_custom_owner_are_sized_apart_though_they_are_alike():
    parts = (workload("Deployment", "ns", "shop-web"), workload("CronJob", "ns", "shop-backup"))
    pod_owners = owners_of(*(records.owned_by(part, custom("ns", "shop")) for part in parts))
    chain = {("Pod", "x"): ("Job", "j"), ("Job", "j"): ("CronJob", "shop-backup")}
    assert len(pod_owners.variants) == 2
    assert pod_owners.of("x", chain).pod_sets[0].template.ref.name == "shop-backup"
