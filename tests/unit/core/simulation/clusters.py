"""Snapshots of small clusters, for the tests of `simulate`."""

import json

from msgspec.structs import replace

from resource_policy.commands.simulate import Question, scenarios_of, simulator_of
from resource_policy.core.model.scheduling import Scheduling, Storage
from resource_policy.kube.decode import storage
from resource_policy.kube.decode.constraints import ConstraintReader
from tests.lab import objects
from tests.lab.placement import app, disruption_budget, template_of
from tests.records import owned_by, record, snapshot

READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
FOR_GOOD = [{"key": "node.kubernetes.io/unreachable", "operator": "Exists"}]


def runs(name, cpu, on, kind="ReplicaSet", **fields):
    """A workload, and a ready pod of it on each of these nodes. They share no part."""
    owner = app("ns", name, cpu, len(on), kind, **fields)
    owner["status"] = {"replicas": len(on), "active": len(on)}
    pods = (
        objects.pod("ns", f"{name}-{n}", None, {"app": name}, template_of(owner), nodeName=at)
        | {"status": READY}
        for n, at in enumerate(on)
    )
    return json.loads(json.dumps([owner, *(owned_by(pod, owner) for pod in pods)]))


def budget(name, allowed, of=None):
    status = {
        "disruptionsAllowed": allowed,
        "currentHealthy": 2,
        "desiredHealthy": 2 - allowed,
        "expectedPods": 2,
    }
    return disruption_budget("ns", name, of) | {"status": status}


def cluster_of(*manifests):
    def page(keep):
        own = (
            m | {"metadata": m["metadata"] | {"uid": f"uid-{m['metadata']['name']}"}}
            for m in manifests
            if keep(m)
        )
        return json.dumps({"metadata": {}, "items": [*own]}).encode()

    def named(kind):
        return {
            who.name: found
            for who, found in kind.decode_page(page(lambda m: m["kind"] == kind.name))[1]
        }

    found, reader = snapshot(*manifests), ConstraintReader()
    reader.at_pods(page(lambda m: m["kind"] == "Pod"))
    reader.at_workloads(page(lambda m: "template" in m["spec"]))
    disks = Storage(claims={"ns": named(storage.VOLUME_CLAIMS)}, volumes=named(storage.VOLUMES))
    return replace(
        found,
        nodes={m["metadata"]["name"]: record(m) for m in manifests if m["kind"] == "Node"},
        every_pod=found.pods,
        pod_states=reader.pods,
        template_states=reader.templates,
        scheduling=Scheduling(
            loaded=True, storage=disks, budgets={"ns": named(storage.DISRUPTION_BUDGETS)}
        ),
    )


def results(manifests, **asked):
    return results_in(cluster_of(*manifests), **asked)


def results_in(cluster, **asked):
    simulator = simulator_of(cluster, question := Question(**asked), lambda _: True)
    return [run() for run in scenarios_of(simulator, question).values()]


def words(result):
    return " ".join(
        f"{f.rule}: {f.headline}; {f.detail}" for fate in result.workloads for f in fate.findings
    )


def edited(manifests, number=0, metadata=(), status=None, **template):
    """With changes to the owner's template, or to the object at that place."""
    found = json.loads(json.dumps(manifests))
    template_of(found[0]).update(template)
    found[number]["metadata"].update(metadata)
    found[number]["status"] = status or found[number]["status"]
    return found


def sized(cpu):
    return [{"name": "app", "image": "app", "resources": {"requests": {"cpu": str(cpu)}}}]
