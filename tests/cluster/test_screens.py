"""The commands' text and JSON on a cluster of a dozen namespaces, word for word."""

import re

import pytest

from tests.cluster.conftest import Lab
from tests.lab import objects, town
from tests.lab.history import MINUTE, Store, used
from tests.screen import by_entry, compare

DISTURBS = True  # It reads all namespaces.
AUDIT = objects.policy("audit", {"tier": "production"}, rules=[town.FIXED])
SMALLER = town.POLICIES[1] | {
    "spec": town.POLICIES[1]["spec"]
    | {"quota": {"hard": {"requests.cpu": 3, "requests.memory": "8Gi", "pods": 30}}}
}
LARGER = objects.workload("Deployment", "wiki", "api", {"requests": {"cpu": 1}}, replicas=4)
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
    "plan-deploy": ("plan -f -", LARGER),
    "survey-draft": ("survey -A -o yaml", None),
}
WITH_JSON = sorted(SCREENS.keys() - {"explain-node", "report-violations", "survey-draft"})


@pytest.fixture(scope="module")
def lab(cluster):
    town.build(found := Lab(cluster))
    return found


def steady(text):
    """Without what differs from one lab to the next: generated names, and times."""
    text = re.sub(r"-[b-df0-9]{8,10}(-\w{5})?\b", "-...", text)
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "...", text)


@pytest.mark.parametrize("name", SCREENS)
def test_a_commands_screen_is_as_it_was_reviewed(lab, name):
    command, manifest = SCREENS[name]
    ran = lab.cli(*command.split(), stdin=manifest and [manifest])
    compare(f"{name}.txt", steady(f"$ resource-policy {command}\n{ran.out}{ran.err}"))


@pytest.mark.parametrize("name", WITH_JSON)
def test_a_commands_json_is_as_it_was_reviewed(lab, name):
    command, manifest = SCREENS[name]
    ran = lab.cli(*command.split(), "-o", "json", stdin=manifest and [manifest])
    compare(f"json/{name}.txt", steady(f"exit code {ran.code}\n{by_entry(ran.out)}"))


def test_what_is_made_of_usage_is_as_it_was_reviewed(lab):
    """The pods of `identity` outgrow their quota, and all others shrink."""
    usage = [
        one
        for pod in lab.api.list("pods")
        for home, name in [(pod["metadata"]["namespace"], pod["metadata"]["name"])]
        for one in used(home, name, 1.5 if home == "identity" else 0.02, 100)
    ]
    with Store(lab.cluster, usage, step=4 * MINUTE) as store:
        for command in ("recommend", "survey"):
            ran = lab.cli(command, "-A", "--prometheus", store.url, "-o", "json")
            compare(f"json/{command}-usage.txt", re.sub(r', "days": [\d.]+', "", by_entry(ran.out)))


def test_kubectls_list_of_policies_is_as_it_was_reviewed(lab):
    table = lab.cluster.kubectl("get", "respol").stdout
    text = re.sub(r" +\S+$", "", table, flags=re.MULTILINE)
    compare("policies.txt", f"$ kubectl get respol\n{text}")
