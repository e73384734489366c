"""The steps of loading a Snapshot that bear on where pods run, and on why they don't."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from resource_policy.core.model.records import Pod
from resource_policy.core.model.scheduling import PodState, Scheduling, Storage, TemplateState
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.kube.client.requests import Request
from resource_policy.kube.decode import kinds, storage
from resource_policy.kube.decode.constraints import ConstraintReader
from resource_policy.kube.load.cluster import Cluster, unless
from resource_policy.kube.load.snapshots import with_nodes

_AUTOSCALER_STATUS = kinds.api_path("v1", "configmaps", "kube-system", "cluster-autoscaler-status")


def with_every_pod(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """And the nodes. It has no pods for a user who may not list both."""
    snapshot, reader = with_nodes(cluster, snapshot), ConstraintReader()
    if snapshot.nodes is None or snapshot.every_pod is not None:
        return snapshot
    with unless(403):
        pods = cluster.list(kinds.PODS, None, reader.at_pods)
        snapshot = replace(
            snapshot, every_pod=pods, pod_states={**snapshot.pod_states, **reader.pods}
        )
    return cluster.noted(snapshot)


def with_placement(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """All else that the scheduler goes by, as far as some pod has a use for it."""
    if snapshot.scheduling.loaded:
        return snapshot
    snapshot = with_every_pod(cluster, snapshot)
    if snapshot.nodes is None or snapshot.every_pod is None:
        return snapshot
    states: set[PodState | TemplateState] = {
        *snapshot.pod_states.values(),
        *snapshot.template_states.values(),
    }
    asked = {state.constraints for state in states}
    labels = runtimes = None
    if any(
        term.namespace_selector for one in asked for term in (*one.affinity, *one.anti_affinity)
    ):
        with unless(403):
            labels = {
                name: home.labels
                for name, home in cluster.list(kinds.NAMESPACES).get("", {}).items()
            }
    if not snapshot.priority_classes and any(one.priority_class for one in asked):
        with unless(403):
            snapshot = replace(
                snapshot, priority_classes=cluster.list(kinds.PRIORITY_CLASSES).get("", {})
            )
    if any(one.runtime_class for one in asked):
        with unless(403):
            runtimes = {*cluster.list(storage.RUNTIME_CLASSES).get("", {})}
    has_volumes = any(s.claims or s.constraints.new_volumes for s in states)
    has_volumes |= any(state.claims_of_its_own for state in snapshot.template_states.values())
    scheduling = Scheduling(
        loaded=True,
        namespace_labels=labels,
        storage=_storage(cluster) if has_volumes else Storage(),
        runtime_classes=runtimes,
        node_autoscaler=_node_autoscaler(cluster, snapshot),
    )
    return cluster.noted(replace(snapshot, scheduling=scheduling))


def with_room(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """The same, with a note for a user who may not see that."""
    snapshot = with_placement(cluster, snapshot)
    if not snapshot.scheduling.loaded:
        cluster.not_checked(
            "nodes", "the nodes' room and rollouts", "you may not list nodes and all pods"
        )
    return cluster.noted(snapshot)


def with_disruption_budgets(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    budgets = cluster.list_if_allowed(storage.DISRUPTION_BUDGETS)
    return cluster.noted(
        replace(snapshot, scheduling=replace(snapshot.scheduling, budgets=budgets))
    )


def with_outages(cluster: Cluster, snapshot: Snapshot, scope: Collection[str]) -> Snapshot:
    """What says more of the pods that don't run: evictions, devices, and the room on nodes."""
    snapshot = replace(snapshot, evictions=cluster.list_if_allowed(kinds.EVICTIONS, scope) or {})
    return with_waits(cluster, snapshot, scope)


def with_waits(cluster: Cluster, snapshot: Snapshot, scope: Collection[str]) -> Snapshot:
    rejections = [
        (n, p.rejection) for n in scope for p in snapshot.pods.get(n, {}).values() if p.rejection
    ]
    if claiming := {name for name, rejection in rejections if rejection.claims}:
        classes, pods = (
            cluster.list_if_served(kinds.RESOURCE_CLAIMS, claiming) or {},
            dict(snapshot.pods),
        )
        for name in claiming:
            pods[name] = {
                n: _with_devices(pod, classes.get(name, {})) for n, pod in pods[name].items()
            }
        snapshot = replace(snapshot, pods=pods)
    return with_placement(cluster, snapshot) if rejections else cluster.noted(snapshot)


def _with_devices(pod: Pod, classes: Mapping[str, tuple[str, ...]]) -> Pod:
    if not ((rejection := pod.rejection) and rejection.claims):
        return pod
    devices = sorted({name for claim in rejection.claims for name in classes.get(claim, ())})
    return replace(pod, rejection=replace(rejection, devices=tuple(devices)))


def _storage(cluster: Cluster) -> Storage | None:
    with unless(403):
        return Storage(
            claims=cluster.list(storage.VOLUME_CLAIMS),
            volumes=cluster.list(storage.VOLUMES).get("", {}),
            classes=cluster.list(storage.STORAGE_CLASSES).get("", {}),
            limits=cluster.list(storage.ATTACH_LIMITS).get("", {}),
            attached=[*cluster.list(storage.ATTACHMENTS).get("", {}).values()],
            metered={*cluster.list(storage.METERED_DRIVERS).get("", {})},
        )
    return None


def _node_autoscaler(cluster: Cluster, snapshot: Snapshot) -> str:
    if any("karpenter.sh/nodepool" in node.labels for node in (snapshot.nodes or {}).values()):
        return "Karpenter"
    found = any(
        "cluster-autoscaler" in name for own in (snapshot.every_pod or {}).values() for name in own
    )
    with unless(403, 404):  # Where the provider runs it, it leaves only this.
        found = found or bool(cluster.client.send(Request("GET", _AUTOSCALER_STATUS)))
    return "the cluster autoscaler" if found else ""
