"""Short ways to write what decides where pods run, and seeded clusters that mix all of it."""

from tests.lab import objects

HOST, ZONE, GPU = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "nvidia.com/gpu"
DRIVER = "disks.example.com"
TAINT = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def node(name, cpu=4, zone=None, pool="main", room=None, **spec):
    labels = {HOST: name, "pool": pool} | ({ZONE: zone} if zone else {})
    found = objects.node(name, str(cpu), "16Gi", labels, **spec)
    found["status"]["allocatable"] |= room or {}
    return found


def app(namespace, name, cpu=1, replicas=1, kind="Deployment", gpus=0, spec=None, **pod_spec):
    resources = {"requests": {"cpu": str(cpu)}} | ({"limits": {GPU: gpus}} if gpus else {})
    count = {"DaemonSet": {}, "Job": {"parallelism": replicas}}.get(kind, {"replicas": replicas})
    port = pod_spec.pop("port", None)
    found = objects.workload(kind, namespace, name, resources, pod_spec, **count, **spec or {})
    if port:
        template_of(found)["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": port}]
    return found


def template_of(workload):
    return workload["spec"]["template"]["spec"]


def _term(name, key, **fields):
    return {"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": key, **fields}


def apart(name, key=HOST, **fields):
    return {"podAntiAffinity": {_REQUIRED: [_term(name, key, **fields)]}}


def beside(name, key=HOST):
    return {"podAffinity": {_REQUIRED: [_term(name, key)]}}


def spread(name, key=ZONE, skew=1, **fields):
    return [_term(name, key, maxSkew=skew, whenUnsatisfiable="DoNotSchedule", **fields)]


def _nodes_with(key, operator, *values):
    wanted = {"key": key, "operator": operator, "values": list(values)}
    return {"nodeSelectorTerms": [{"matchExpressions": [wanted]}]}


def disruption_budget(namespace, name, of=None, **spec):
    spec["selector"] = {"matchLabels": {"app": of or name}}
    head = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget"}
    return head | {"metadata": {"name": name, "namespace": namespace}, "spec": spec}


def bound_claim(namespace, name, key=None, value=None, mode="ReadWriteOnce"):
    """A claim and its volume, which only nodes with that label reach."""
    claim, volume = objects.claim(namespace, name, "1Gi"), f"{namespace}-{name}"
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    claim["spec"] |= {"volumeName": volume, "accessModes": [mode]}
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": [mode],
        "csi": {"driver": DRIVER, "volumeHandle": volume},
        "nodeAffinity": {"required": _nodes_with(key, "In", value)} if key else None,
    }
    head = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": volume}}
    return [head | {"spec": {k: v for k, v in spec.items() if v}}, claim]


def mounts(claim):
    return [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]


def attachment_limit(name, count):
    driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": count}}
    head = {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": name}}
    return head | {"spec": {"drivers": [driver]}}


def urgent():
    return objects.priority_class("urgent")


def random_nodes(rng):
    zones = "abc"[: rng.choice([2, 3])]
    return [
        node(
            f"n{number}",
            rng.choice([4, 6, 6, 8, 8]),
            zones[number % len(zones)] if rng.random() < 0.95 else None,
            room=rng.choice([{}] * 4 + [{GPU: "2"}, {GPU: "1"}, {"pods": "4"}]),
            taints=[TAINT] * (rng.random() < 0.1),
        )
        for number in range(rng.randint(4, 7))
    ]


def random_constraints(rng, name, others, chance=0.5):
    """Of a pod's spec. `others` are the names of the workloads before it."""
    key, other = rng.choice([HOST, HOST, ZONE]), rng.choice([*others, name])
    policies = [
        {},
        {},
        {"nodeTaintsPolicy": "Honor"},
        {"minDomains": 3},
        {"nodeAffinityPolicy": "Ignore"},
    ]
    options = [
        {"port": rng.choice([8080, 8080, 9090])},
        {"gpus": 1},
        {"tolerations": [TAINT]},
        {"nodeSelector": {ZONE: rng.choice("ab")}},
        {"affinity": {"nodeAffinity": {_REQUIRED: _nodes_with(HOST, "NotIn", "n0", "n2")}}},
        {"affinity": apart(name, key)},
        {"affinity": apart(other, key)},
        {"affinity": beside(other, rng.choice([HOST, ZONE, ZONE]))},
        {
            "topologySpreadConstraints": spread(
                name, ZONE, rng.choice([1, 1, 2]), **rng.choice(policies)
            )
        },
        {
            "topologySpreadConstraints": spread(
                other, key, rng.choice([1, 2]), **rng.choice(policies)
            )
        },
        {"priorityClassName": "urgent"},
    ]
    chosen = rng.sample(options, rng.choice([1, 1, 2]) if rng.random() < chance else 0)
    return {field: value for one in chosen for field, value in one.items()}


def random_workloads(rng, namespace, nodes):
    """Which fill 30% to 70% of those nodes, after what they refer to."""
    room = rng.uniform(0.3, 0.7) * sum(int(n["status"]["allocatable"]["cpu"]) for n in nodes)
    found, names, chance = [urgent()], [], rng.choice([0.15, 0.3, 0.6])
    if rng.random() < 0.3:
        found.append(app(namespace, "agent", 0.5, kind="DaemonSet", priorityClassName="urgent"))
        room -= len(nodes) / 2
    if disks := rng.random() < 0.3:
        found += (attachment_limit(n["metadata"]["name"], rng.choice([1, 2])) for n in nodes)
    while room > 1:
        name, cpu, replicas = f"w{len(names)}", rng.choice([0.5, 1, 1, 2, 3]), rng.randint(1, 4)
        spec, kind = random_constraints(rng, name, names, chance), "Deployment"
        if rng.random() < 0.06:
            kind, spec["spec"] = "StatefulSet", {"podManagementPolicy": "Parallel"}
        if disks and rng.random() < 0.3:
            tie = rng.choice([(), (ZONE, "a"), (ZONE, "b"), (HOST, "n1")])
            found += bound_claim(namespace, name, *tie)
            spec["volumes"], replicas = mounts(name), 1
        found.append(app(namespace, name, cpu, replicas, kind, **spec))
        names.append(name)
        room -= cpu * replicas
    return found
