"""Records for tests, decoded from manifests as the operator decodes them."""

import json
from datetime import UTC, datetime

from resource_policy.api.limits import stored_limit
from resource_policy.api.quantity import parse_amounts
from resource_policy.controller.writes.owned import owned_object
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.labels import offline_rules
from resource_policy.core.model.limits import Range
from resource_policy.kube.decode import kinds
from tests.lab import objects

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def record(manifest):
    every = (
        kinds.POLICIES,
        kinds.NAMESPACES,
        kinds.LIMIT_RANGES,
        kinds.PODS,
        kinds.NODES,
        kinds.QUOTAS,
        kinds.CLAIMS,
        kinds.AUTOSCALERS,
        kinds.FAILURES,
    )
    kind = next(kind for kind in (*every, *kinds.WORKLOADS) if kind.name == manifest["kind"])
    metadata = {"uid": f"uid-{manifest['metadata']['name']}"} | manifest["metadata"]
    return kind.decode(json.dumps(manifest | {"metadata": metadata}).encode())[1]


def pod_resources(spec):
    return record(objects.pod("ns", "pod", spec=spec)).profile.resources


def ranges(*specs):
    return tuple(Range(f"r{n}", tuple(map(stored_limit, spec))) for n, spec in enumerate(specs))


def owned_by(manifest, owner):
    """`owner` is a manifest, or an object as the API server returned it."""
    metadata = owner["metadata"]
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        "name": metadata["name"],
        "uid": metadata.get("uid", f"uid-{metadata['name']}"),
        "controller": True,
    }
    return manifest | {"metadata": manifest["metadata"] | {"ownerReferences": [reference]}}


def limit_range_of(policy, current=None):
    """As the operator writes it."""
    spec = {"limits": [limit.manifest() for limit in policy.limits]}
    return owned_object(kinds.LIMIT_RANGES, policy, current, spec=spec)


def by_value(resources):
    """A container's `resources`, in a form that doesn't depend on spelling."""
    return {side: parse_amounts((resources or {}).get(side)) for side in ("requests", "limits")}


def values_of(part):
    return {"requests": part.requests, "limits": part.limits}


def inventory(*manifests):
    def named(kind):
        found = {m["metadata"]["name"]: record(m) for m in manifests if m["kind"] == kind}
        return {name: each for name, each in found.items() if each}

    workloads = {w.ref.uid: w for kind in kinds.WORKLOADS for w in named(kind.name).values()}
    rest = ("ResourceQuota", "HorizontalPodAutoscaler", "Event", "PersistentVolumeClaim")
    return Inventory(named("LimitRange"), named("Pod"), workloads, *map(named, rest))


def namespace_rules(*manifests):
    """What these policies, LimitRanges and quotas make of the namespace "ns"."""
    held, home = inventory(*manifests), record(objects.namespace("ns"))
    policies = {
        m["metadata"]["name"]: record(m) for m in manifests if m["kind"] == "ResourcePolicy"
    }
    assert not any(policy.error for policy in policies.values()), policies
    return offline_rules("ns", home, held.limit_ranges, policies, {}, NOW, held.quotas, (1, 34))[0]


def send(informer, kind, manifest, **metadata):
    manifest = manifest | {"metadata": manifest["metadata"] | {"uid": "uid", **metadata}}
    informer.receive(kind, json.dumps(manifest).encode())
    informer.apply_changes()
