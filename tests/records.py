"""Records for tests, decoded from manifests as the operator decodes them."""

import json
from datetime import UTC, datetime

from resource_policy.api.limits import stored_limit
from resource_policy.api.quantity import parse_amounts
from resource_policy.controller.writes.owned import owned_object
from resource_policy.core.changes.change import Apply
from resource_policy.core.changes.diff import diff
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.model.limits import Range
from resource_policy.core.model.snapshot import Snapshot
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


def snapshot(*manifests):
    """Of the namespace "ns", with these objects in it."""

    def named(kind):
        found = {m["metadata"]["name"]: record(m) for m in manifests if m["kind"] == kind}
        return {name: each for name, each in found.items() if each}

    assert not any(policy.error for policy in named("ResourcePolicy").values())
    tables = {
        "limit_ranges": "LimitRange",
        "pods": "Pod",
        "quotas": "ResourceQuota",
        "autoscalers": "HorizontalPodAutoscaler",
        "failures": "Event",
        "claims": "PersistentVolumeClaim",
    }
    return Snapshot(
        now=NOW,
        version=(1, 34),
        policies=named("ResourcePolicy"),
        namespaces={"ns": record(objects.namespace("ns"))},
        workloads={
            "ns": {w.ref.uid: w for kind in kinds.WORKLOADS for w in named(kind.name).values()}
        },
        **{table: {"ns": named(kind)} for table, kind in tables.items()},
    )


def evaluated(*manifests):
    """Once the operator has written what the policies among them want."""
    return evaluate(Apply().apply(snapshot(*manifests))).of("ns")


def namespace_rules(*manifests):
    return evaluated(*manifests).rules


def preview(before, change):
    return diff(evaluate(before), evaluate(change.apply(before)), "ns")


def send(informer, kind, manifest, **metadata):
    manifest = manifest | {"metadata": manifest["metadata"] | {"uid": "uid", **metadata}}
    informer.receive(kind, json.dumps(manifest).encode())
    informer.apply_changes()
