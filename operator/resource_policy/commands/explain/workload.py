"""What a workload's next pods will be, and what keeps them from running."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.apiserver.defaulting import with_api_defaults, with_range_defaults
from resource_policy.core.evaluate.diagnosis import diagnose
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.pending import Wait
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.records import is_custom
from resource_policy.core.model.resources import Origin
from resource_policy.core.model.snapshot import Unread
from resource_policy.core.model.troubles import Trouble
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.reports.explanation import Forecast, forecast
from resource_policy.core.simulation.fates import WorkloadId
from resource_policy.core.simulation.rollouts import NextPods
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.mending import side_effects
from resource_policy.core.workloads.ownership import WorkloadTree, pod_ref, top_owner
from resource_policy.core.workloads.sized_elsewhere import setter_words
from resource_policy.files.errors import InputError
from resource_policy.kube.load.asking import with_answers
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.nodes import with_outages, with_room
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import load, with_webhooks

_SHAPES_SHOWN = 10
TAKES = "explain takes pod/NAME, namespace/NAME, or a workload such as deploy/NAME"


class ExplainedPods(Struct, frozen=True, kw_only=True):
    """Next pods that are alike."""

    pod: NextPod
    count: int
    forecast: Forecast
    defaults: list[Origin]
    side_effects: list[str]


@dataclass(frozen=True, kw_only=True)
class WorkloadExplanation:
    namespace: str
    tree: WorkloadTree
    selection: Selection
    release: str | None
    killed: list[str]
    troubles: list[Trouble]
    down: list[Finding]
    said: str | None
    """The server's own words."""
    warnings: list[Finding]
    pending: list[Wait]
    shapes: list[ExplainedPods]
    notes: list[str]
    unread: Unread


def explain_workload(
    cluster: Cluster, namespace: str, kind: str, name: str, ask: bool = False
) -> WorkloadExplanation:
    snapshot = load(
        cluster, outline(cluster, NamespaceScope.of(namespace)), templates=ask, placing=True
    )
    ref = _found(alone := evaluate(snapshot).alone(namespace), kind, name).tree.ref
    if ask:
        snapshot = with_answers(cluster, snapshot, [alone], lambda _, tree: tree.ref == ref)
    snapshot = with_outages(cluster, with_webhooks(cluster, snapshot), [namespace])
    pods, workloads = snapshot.pods.get(namespace, {}), snapshot.workloads.get(namespace, {})
    own = {n: pod for n, pod in pods.items() if top_owner(pod_ref(n, pod), workloads, pods) == ref}
    if any(pod.node for pod in own.values()):
        snapshot = with_room(cluster, snapshot)
    evaluation = evaluate(snapshot)
    workload = _found(evaluated := evaluation.of(namespace), kind, name)
    found, counts = diagnose(evaluated), Counter[NextPod]()
    troubles = sorted((t for t in found.troubles if t.ref == ref), key=lambda t: t.rank)
    warnings = [finding for about, finding in found.warnings if about == ref]
    if snapshot.scheduling.loaded and snapshot.nodes:
        warnings += NextPods(evaluation).of_running(evaluated).get(WorkloadId(namespace, ref), ())
    every = (*(f for t in troubles for f in t.findings), *warnings)
    told = tuple(finding for finding in every if finding.rule == Check.REFUSED_BY_SERVER)
    for pod_set in workload.sure:
        counts[pod_set.pod] += pod_set.count
    ranked = sorted(counts, key=lambda pod: workload.assessment(pod).gravity, reverse=True)
    context = evaluated.rules, told, evaluated.trees.dependents(ref)
    return WorkloadExplanation(
        namespace=namespace,
        tree=workload.tree,
        selection=evaluated.rules.selection,
        release=snapshot.releases.get(ref.uid),
        killed=sorted(n for n, pod in own.items() if pod.oom_kills),
        troubles=troubles,
        down=[f for t in found.down if t.ref == ref for f in t.findings],
        said=found.said.get(ref),
        warnings=warnings,
        pending=[wait for wait in evaluation.waits(namespace) if wait.ref == ref],
        shapes=[_explained(pod, counts[pod], *context) for pod in ranked[:_SHAPES_SHOWN]],
        notes=list(_notes(workload.tree, name, len(ranked))),
        unread=replace(snapshot.unread, notes=tuple(evaluation.notes([namespace]))),
    )


def _notes(tree: WorkloadTree, name: str, shapes: int) -> Iterator[str]:
    if shapes > _SHAPES_SHOWN:
        yield f"it has {shapes - _SHAPES_SHOWN:,} more shapes of pod"
    if tree.ref.name != name:
        yield f"{name} belongs to it"
    if is_custom(tree.ref) and not tree.members:
        yield "its kind can't be read, so it is judged by its pods and FailedCreate Events"
    if tree.ref.kind == "CronJob" and any(
        m.ref == tree.ref and not m.on_schedule for m in tree.members
    ):
        yield "it is suspended, so it starts no Job until spec.suspend is set to false"


def _found(evaluated: NamespaceEvaluation, kind: str, name: str) -> WorkloadEvaluation:
    for workload in evaluated.workloads:
        for ref in (workload.tree.ref, *(member.ref for member in workload.tree.members)):
            if ref.name == name and kind.lower() in (ref.kind.lower(), f"{ref.kind.lower()}s"):
                return workload
    namespace = evaluated.name
    raise InputError(
        f'no {kind} "{name}" that makes pods was found in namespace {namespace}; one that has'
        " finished makes none, and a custom kind is known only by its pods;"
        f" {TAKES}"
    )


def _explained(
    pod: NextPod,
    count: int,
    rules: NamespaceRules,
    told: tuple[Finding, ...],
    dependents: Dependents,
) -> ExplainedPods:
    """`told` are the server's refusals, which count for more than the model."""
    ahead = forecast(pod, rules)
    effects = dict.fromkeys(words for _, words in side_effects(pod, ahead.edits, rules, dependents))
    defaults = with_range_defaults(with_api_defaults(pod.resources), rules.ranges)[1]
    return ExplainedPods(
        pod=pod,
        count=count,
        forecast=replace(ahead, now=replace(ahead.now, refusals=(*ahead.now.refusals, *told))),
        defaults=sorted(
            o for o in defaults if not setter_words(pod.set_by, o.container, [o.resource])
        ),
        side_effects=list(effects),
    )
