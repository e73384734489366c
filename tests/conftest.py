import os

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("quick")
# The control planes trade some memory for CPU, which is what bounds the suite's time.
os.environ.setdefault("GOGC", "300")
pytest.register_assert_rewrite("tests.cluster.convergence", "tests.lab")


@pytest.fixture(autouse=True)
def _no_way_to_the_users_cluster(monkeypatch):
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    for name in [name for name in os.environ if name.startswith("RESOURCE_POLICY_")]:
        monkeypatch.delenv(name)
