"""A cluster as people run one: a dozen namespaces, quotas, a mesh, node pools, and some faults."""

from tests.lab import objects
from tests.lab.objects import container, container_limits, rule, workload
from tests.lab.processes import eventually

TEAMS = {
    "shop": ("shop-web", "shop-checkout", "shop-search"),
    "data": ("data-etl", "data-warehouse", "data-notebooks"),
    "ml": ("ml-training", "ml-serving"),
    "corp": ("billing", "identity", "wiki", "mail"),
}
MESH = {"istio-injection": "enabled"}
FIXED = rule("memory-fixed", "Audit", memory={"limit": "EqualsRequest"})
POLICIES = [
    objects.policy(
        "baseline",
        {"tier": "production"},
        limits=container_limits(defaultRequest={"cpu": "100m"}, default={"memory": "256Mi"}),
        rules=[
            rule("no-giants", "Deny", memory={"max": "32Gi"}),
            rule("no-cpu-limit", "Audit", cpu={"limit": "Forbidden"}),
        ],
    ),
    objects.policy(
        "teams",
        {"tier": "production"},
        quota={
            "hard": {"requests.cpu": 4, "requests.memory": "8Gi", "pods": 30},
            "overrides": [{"names": ["ml-training"], "hard": {"requests.cpu": 40}}],
        },
    ),
]


def _sized(cpu, memory, /, **limits):
    return {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory, **limits}}


def _before_the_policies():
    for home in (home for homes in TEAMS.values() for home in homes):
        capped = _sized("100m", "128Mi", cpu="500m")
        yield workload("Deployment", home, "api", capped, replicas=2)
        loose = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"memory": "128Mi"}}
        yield workload("Deployment", home, "worker", loose, replicas=1)
    yield workload("StatefulSet", "shop-search", "index", {"requests": {"memory": "1Gi"}})
    yield workload("CronJob", "billing", "invoices", {"requests": {"memory": "512Mi"}})
    yield workload("Deployment", "identity", "login", _sized(1, "1Gi"), replicas=3)
    yield workload("CronJob", "shop-web", "sitemap", _sized("100m", "64Mi"))


def _after_the_policies():
    yield workload("Deployment", "ml-training", "trainer", _sized(12, "2Gi"))
    on_gpus = {"nodeSelector": {"pool": "gpu"}}
    yield workload("Deployment", "ml-serving", "model", _sized(1, "2Gi"), on_gpus)
    yield workload("Deployment", "data-warehouse", "query", _sized("500m", "3Gi"), replicas=3)
    two = {
        "containers": [container(name="app"), container({"requests": {"memory": "1Gi"}}, "cache")]
    }
    yield workload("Deployment", "shop-checkout", "cart", pod_spec=two, replicas=2)


def build(lab):
    """With an operator running, and all at rest."""
    api = lab.api
    for number in range(3):
        api.create(objects.node(f"general-{number}", "8", "32Gi", {"pool": "general"}))
    taint = {"key": "gpu", "effect": "NoSchedule"}
    api.create(objects.node("gpu-0", "8", "32Gi", {"pool": "gpu"}, taints=[taint]))
    for team, homes in TEAMS.items():
        for home in homes:
            labels = {"team": team, "tier": "production"} | (MESH if team == "shop" else {})
            api.create(objects.namespace(home, labels))
    for manifest in _before_the_policies():
        api.create(manifest)
    eventually(lambda: sum("nodeName" in pod["spec"] for pod in _pods(api)) == 40)
    operator = lab.start()
    for policy in POLICIES:
        api.create(policy)
        lab.wait_until_ready(policy["metadata"]["name"])
    for manifest in _after_the_policies():
        api.create(manifest)
    eventually(lambda: len(_pods(api)) == 44)
    eventually(lambda: operator.scrape().total("unschedulable_pods") == 2)
    eventually(
        lambda: sum("ReplicaFailure" in str(d["status"]) for d in api.list("deployments")) == 2
    )
    operator.wait_until_idle()


def _pods(api):
    return [pod for pod in api.list("pods") if "system" not in pod["metadata"]["namespace"]]
