"""Short ways to write manifests."""

from resource_policy.api import names

GUARANTEED = {"limits": {"cpu": "100m", "memory": "64Mi"}}
BURSTABLE = {"requests": {"cpu": "100m"}}


def _object(api_version, kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def policy(name, labels, **spec):
    spec = {"namespaceSelector": {"matchLabels": labels}} | spec
    return _object(names.API_VERSION, names.KIND, name, spec=spec)


def container_limits(**fields):
    return [{"type": "Container", **fields}]


def namespace(name, labels=None):
    return _object("v1", "Namespace", name, labels=labels)


def limit_range(namespace, name, limits):
    return _object("v1", "LimitRange", name, namespace, spec={"limits": limits})


def container(resources=None, name="app", **fields):
    return {"name": name, "image": "pause", "resources": resources or {}, **fields}


def pod(namespace, name, resources=None, labels=None, spec=None, **fields):
    spec = {"containers": [container(resources)]} | fields | (spec or {})
    return _object("v1", "Pod", name, namespace, labels, spec=spec)


def workload(kind, namespace, name, resources=None, pod_spec=None, **spec):
    labels = {"app": name}
    pod_spec = {"containers": [container(resources)]} | (pod_spec or {})
    spec["template"] = {"metadata": {"labels": labels}, "spec": pod_spec}
    if kind in ("Job", "CronJob"):
        pod_spec["restartPolicy"] = "Never"
        if kind == "CronJob":
            spec = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": spec}}
        return _object("batch/v1", kind, name, namespace, spec=spec)
    if kind == "ReplicationController":
        return _object("v1", kind, name, namespace, spec=spec | {"selector": labels})
    spec["selector"] = {"matchLabels": labels}
    return _object("apps/v1", kind, name, namespace, spec=spec)


def claim(namespace, name, storage):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": storage}}}
    return _object("v1", "PersistentVolumeClaim", name, namespace, spec=spec)


def heavy_runtime():
    overhead = {"podFixed": {"cpu": "250m", "memory": "120Mi"}}
    return _object("node.k8s.io/v1", "RuntimeClass", "heavy", handler="heavy", overhead=overhead)


def node(name, cpu="4", memory="8Gi", labels=None, **spec):
    room = {"cpu": cpu, "memory": memory, "pods": "110", "ephemeral-storage": "100Gi"}
    status = {"capacity": room, "allocatable": room}
    return _object("v1", "Node", name, labels=labels, spec=spec, status=status)


def rule(name="r", action="Audit", resources=None, **asked):
    """Keywords that are no field of a rule are resources."""
    fields = {
        key: asked.pop(key)
        for key in ("podSelector", "exceptContainers", "exemptions")
        if key in asked
    }
    return {"name": name, "action": action, "resources": (resources or {}) | asked, **fields}


def quota(namespace, name, hard, **spec):
    return _object("v1", "ResourceQuota", name, namespace, spec={"hard": hard, **spec})


def priority_class(name, **fields):
    return _object("scheduling.k8s.io/v1", "PriorityClass", name, value=10, **fields)


def autoscaler(namespace, name, maximum, kind="Deployment", **spec):
    target = {"apiVersion": "apps/v1", "kind": kind, "name": name}
    spec |= {"scaleTargetRef": target, "maxReplicas": maximum}
    return _object("autoscaling/v2", "HorizontalPodAutoscaler", name, namespace, spec=spec)


def vertical(namespace, name, target=None, mode="Recreate", kind="Deployment", **policy):
    spec = {
        "targetRef": {"apiVersion": "apps/v1", "kind": kind, "name": name},
        "updatePolicy": {"updateMode": mode},
        "resourcePolicy": {"containerPolicies": [{"containerName": "*", **policy}]},
    }
    recommended = [{"containerName": "app", "target": target}] if target else []
    status = {"recommendation": {"containerRecommendations": recommended}}
    return _object(
        "autoscaling.k8s.io/v1", "VerticalPodAutoscaler", name, namespace, spec=spec, status=status
    )


def custom(namespace, name):
    return _object("example.com/v1", "Cluster", name, namespace)


def failed_create(owner, message):
    metadata = owner["metadata"]
    about = {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: metadata[key] for key in ("name", "namespace")
    }
    about["uid"] = metadata.get("uid", f"uid-{metadata['name']}")
    fields = {
        "involvedObject": about,
        "reason": "FailedCreate",
        "message": message,
        "type": "Warning",
    }
    return _object("v1", "Event", f"{metadata['name']}.failed", metadata["namespace"], **fields)
