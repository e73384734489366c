"""Modules share a control plane unless they disturb it, and each test has its own names on it."""

from itertools import count

import pytest

from resource_policy.api.quantity import parse_amounts
from tests.commands import cli
from tests.lab import objects
from tests.lab.cluster import Cluster
from tests.lab.operator import Operator
from tests.lab.processes import eventually

_tests = count(1)


def _installed():
    with Cluster() as cluster:
        cluster.install()
        yield cluster


shared_cluster = pytest.fixture(_installed, scope="session", name="shared_cluster")
own_cluster = pytest.fixture(_installed, scope="module", name="own_cluster")


@pytest.fixture(scope="module")
def cluster(request):
    """A module that restarts the server or removes a CRD sets DISTURBS."""
    disturbs = getattr(request.module, "DISTURBS", False)
    return request.getfixturevalue("own_cluster" if disturbs else "shared_cluster")


class Lab:
    def __init__(self, cluster):
        self.cluster, self.id = cluster, f"t{next(_tests)}"
        self.labels = {"test": self.id}
        self.namespaces, self.operators = [], []

    @property
    def api(self):
        return self.cluster.api

    def start(self, *flags, ready=True, **options):
        self.operators.append(Operator(self.cluster, *flags, **options))
        return self.operators[-1].wait_until_ready() if ready else self.operators[-1]

    def namespace(self, **labels):
        self.namespaces.append(f"{self.id}-{len(self.namespaces)}")
        self.api.create(objects.namespace(self.namespaces[-1], self.labels | labels))
        return self.namespaces[-1]

    def policy(self, name="main", labels=None, **spec):
        return self.api.apply(objects.policy(name, self.labels | (labels or {}), **spec))

    def budget(self, hard, **quota):
        """For each value of the label "team"."""
        self.policy(quota={"hard": hard, "sharedBy": "team", **quota})
        return self.wait_until_ready()

    def status(self, name="main"):
        """Fails until the status describes the current spec."""
        policy = self.api.get("resourcepolicies", None, name)
        assert policy["status"]["observedGeneration"] == policy["metadata"]["generation"]
        return policy["status"]

    def conditions(self, name="main"):
        return {condition["type"]: condition for condition in self.status(name)["conditions"]}

    def wait_until_ready(self, name="main"):
        eventually(lambda: self.conditions(name)["Ready"]["status"] == "True")
        return self.status(name)

    def limit_range(self, namespace):
        return self.api.get("limitranges", namespace, "resource-policy")

    def default_cpu(self, namespace):
        found = self.limit_range(namespace)
        return found and found["spec"]["limits"][0].get("default", {}).get("cpu")

    def flag(self, namespace, name):
        labels = self.api.get("pods", namespace, name)["metadata"].get("labels", {})
        return labels.get("resourcepolicy.dev/qos-violation")

    def reason(self, namespace, name):
        annotations = self.api.get("pods", namespace, name)["metadata"].get("annotations", {})
        return annotations.get("resourcepolicy.dev/qos-reason")

    def events(self, namespace, reason):
        return [event for event in self.api.list("events", namespace) if event["reason"] == reason]

    def wait_for_pods(self, namespace, count):
        return eventually(lambda: len(pods := self.api.list("pods", namespace)) == count and pods)

    def cli(self, *arguments, stdin=None, kubeconfig=None):
        return cli(*arguments, "--kubeconfig", kubeconfig or self.cluster.kubeconfig, stdin=stdin)

    def plan(self, *manifests, flags=(), kubeconfig=None):
        files = ["-f", "-"] * bool(manifests)
        return self.cli(
            "plan", *files, "-o", "json", *flags, stdin=list(manifests), kubeconfig=kubeconfig
        )

    def report(self, namespace, *flags):
        return self.cli("report", "-n", namespace, "-o", "json", *flags).json

    def explain(self, namespace, target, *flags):
        return self.cli("explain", target, "-n", namespace, *flags).out

    def quota(self, namespace, hard, name="team", **spec):
        """Someone else's, once it is in force."""
        self.api.apply(objects.quota(namespace, name, hard, **spec))
        wanted = parse_amounts(hard)
        eventually(
            lambda: (
                parse_amounts(self.api.get("resourcequotas", namespace, name)["status"].get("hard"))
                == wanted
            )
        )

    def close(self):
        outputs = [operator.process.output() for operator in self.operators]
        for operator in self.operators:
            operator.process.kill()
        print(*outputs)
        self.api.delete("resourcepolicies")
        for plural in (
            "cronjobs",
            "deployments",
            "statefulsets",
            "daemonsets",
            "jobs",
            "replicasets",
            "replicationcontrollers",
            "pods",
            "events",
            "limitranges",
            "resourcequotas",
            "horizontalpodautoscalers",
            "poddisruptionbudgets",
        ):
            for namespace in {found["metadata"]["namespace"] for found in self.api.list(plural)}:
                if namespace in self.namespaces:
                    self.api.delete(plural, namespace)
        self.api.delete("nodes")
        assert not any("Traceback" in output for output in outputs)


@pytest.fixture
def lab(cluster):
    lab = Lab(cluster)
    yield lab
    lab.close()
