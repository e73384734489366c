"""The main screens, word for word. `UPDATE_SCREENS=1` writes them anew."""

import os
import re

import pytest

from tests.cluster.conftest import Lab
from tests.lab import objects, town
from tests.lab.binaries import ROOT

DISTURBS = True  # It reads all namespaces.
AUDIT = objects.policy("audit", {"tier": "production"}, rules=[town.FIXED])
SMALLER = town.POLICIES[1] | {
    "spec": town.POLICIES[1]["spec"]
    | {"quota": {"hard": {"requests.cpu": 3, "requests.memory": "8Gi", "pods": 30}}}
}
SCREENS = {
    "report": ("report -A", None),
    "report-namespace": ("report -n billing", None),
    "report-violations": ("report -A --violations --limit 1", None),
    "plan-audit": ("plan -f -", AUDIT),
    "plan-quota": ("plan -f -", SMALLER),
    "plan-delete": (f"plan --delete {SMALLER['metadata']['name']}", None),
    "explain-blocked": ("explain deploy/cart -n shop-checkout", None),
    "explain-rollout": ("explain deploy/login -n identity", None),
    "explain-cron-job": ("explain cronjob/invoices -n billing", None),
    "explain-pending": ("explain deploy/trainer -n ml-training", None),
    "explain-pod": ("explain pod/index-0 -n shop-search", None),
    "explain-namespace": ("explain namespace/identity", None),
    "explain-node": ("explain node/gpu-0", None),
    "survey": ("survey -A --by team", None),
}


@pytest.fixture(scope="module")
def lab(cluster):
    town.build(found := Lab(cluster))
    return found


def compare(name, command, output):
    text = re.sub(r"-[b-df0-9]{8,10}(-\w{5})?\b", "-...", f"$ {command}\n{output}")
    file = ROOT / f"tests/screens/{name}.txt"
    if os.environ.get("UPDATE_SCREENS"):
        file.write_text(text)
    assert text == file.read_text()


@pytest.mark.parametrize("name", SCREENS)
def test_a_commands_screen_is_as_it_was_reviewed(lab, name):
    command, manifest = SCREENS[name]
    ran = lab.cli(*command.split(), stdin=manifest and [manifest])
    compare(name, f"resource-policy {command}", ran.out + ran.err)


def test_kubectls_list_of_policies_is_as_it_was_reviewed(lab):
    table = lab.cluster.kubectl("get", "respol").stdout
    compare("policies", "kubectl get respol", re.sub(r" +\S+$", "", table, flags=re.MULTILINE))
