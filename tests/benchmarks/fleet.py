"""Realistic workloads: pods of about 5 KB with two containers, half of them below the policy."""

import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.lab import objects
from tests.records import owned_by

LABELS = {"tier": "production"}
POLICIES = [
    objects.policy(
        "production",
        LABELS,
        limits=objects.container_limits(
            default={"cpu": "500m", "memory": "256Mi"}, max={"cpu": 64, "memory": "64Gi"}
        ),
        qos={
            "minimum": "Guaranteed",
            "exemptions": [{"podSelector": {"matchLabels": {"legacy": "yes"}}, "reason": "old"}],
        },
        rules=[objects.rule("memory-fixed", memory={"limit": "EqualsRequest"})],
        quota={"hard": {"requests.cpu": 100_000, "requests.memory": "1Pi", "pods": 100_000}},
    ),
    objects.policy("baseline", LABELS, qos={"minimum": "Burstable", "action": "Deny"}),
]
_SINCE = "2026-01-01T00:00:00Z"


def in_parallel(action, items, workers=8):
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(action, items))


def pod_spec(number, below=None):
    below = number % 2 if below is None else below
    limits = {"cpu": f"{100 + number}m", "memory": f"{128 + number % 64}Mi"}
    requests = limits | ({"cpu": "50m"} if below else {})
    server = objects.container(
        {"requests": requests, "limits": limits},
        "server",
        image=f"registry.example.com/team/service-{number}:1.{number}.0",
        env=[{"name": f"SETTING_{n}", "value": f"value-{number}-{n}"} for n in range(6)],
        ports=[{"containerPort": 8080, "name": "http"}],
        readinessProbe={"httpGet": {"path": "/ready", "port": 8080}},
    )
    return {"containers": [server, objects.container(objects.GUARANTEED, "proxy")]}


def deployment(namespace, number, replicas=1):
    spec = pod_spec(number)
    return objects.workload("Deployment", namespace, f"app-{number}", None, spec, replicas=replicas)


def running_status(number):
    kinds = ("Initialized", "Ready", "ContainersReady", "PodScheduled")
    statuses = [
        {
            "name": name,
            "ready": True,
            "restartCount": 0,
            "image": f"registry.example.com/team/service-{number}:1.{number}.0",
            "imageID": f"registry.example.com/team/service@sha256:{uuid.uuid4().hex * 2}",
            "containerID": f"containerd://{uuid.uuid4().hex * 2}",
            "state": {"running": {"startedAt": _SINCE}},
        }
        for name in ("proxy", "server")
    ]
    conditions = [{"type": kind, "status": "True", "lastTransitionTime": _SINCE} for kind in kinds]
    return {"status": {"phase": "Running", "conditions": conditions, "containerStatuses": statuses}}


def create_running_pod(api, namespace, name, number, owner, node):
    labels = {"app": f"app-{number}", "pod-template-hash": f"{number:010x}", "team": namespace}
    pod = objects.pod(namespace, name, labels=labels, spec=pod_spec(number), nodeName=node)
    api.create(owned_by(pod, owner))
    return api.patch("pods", namespace, f"{name}/status", running_status(number))


def create_workload(api, namespace, number, replicas):
    """A Deployment and its ReplicaSet, as their controllers would leave them."""
    top = api.create(deployment(namespace, number, replicas))
    api.create(owned_by(deployment(namespace, number, replicas) | {"kind": "ReplicaSet"}, top))
    status = {"status": {"replicas": replicas, "observedGeneration": 1}}
    return [
        api.patch(plural, namespace, f"app-{number}/status", status)
        for plural in ("deployments", "replicasets")
    ]
