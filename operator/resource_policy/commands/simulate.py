"""`resource-policy simulate`: whether every pod comes back when nodes go. It only reads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial, reduce
from operator import or_

from msgspec.structs import replace

from resource_policy.api.quantity import Amounts, QuantityError, parse_quantity
from resource_policy.api.resource_names import is_resource_name
from resource_policy.commands.inputs import without_collection
from resource_policy.commands.planned import (
    coming_objects,
    coming_quotas,
    ignored,
    planned,
    templates_in,
    with_templates_of,
)
from resource_policy.commands.sizes_file import Sizes
from resource_policy.core.apiserver.versions import NEWEST_TESTED
from resource_policy.core.changes.change import AtMaximum, Resize
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.workload import size_key
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.placement import ZONE_LABELS
from resource_policy.core.model.resources import CPU_AND_MEMORY, PodResources
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.scheduler.index import NodeSet
from resource_policy.core.scheduler.layout import Layout
from resource_policy.core.scheduler.trial import Closure
from resource_policy.core.simulation.changed import Changed
from resource_policy.core.simulation.fates import Result
from resource_policy.core.simulation.replacements import Replacements
from resource_policy.core.simulation.rollouts import NextPods
from resource_policy.core.simulation.scenarios import Simulator
from resource_policy.core.simulation.upgrades import Upgrade
from resource_policy.core.workloads.assessment import is_millibytes
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.lint import closest
from resource_policy.kube.client.errors import ClusterError
from resource_policy.kube.load.asking import with_answers
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.nodes import with_disruption_budgets, with_placement
from resource_policy.kube.load.policies import namespaces_in, outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import with_nodes, with_workloads

_MOST_SURGE = 100
_Scenarios = dict[str, Callable[[], Result]]


@dataclass(frozen=True, kw_only=True)
class Question:
    drain: Sequence[str] = ()
    lose: Sequence[str] = ()
    upgrade: str | None = None
    surge: int | None = None
    replace: str | None = None
    size: Amounts | None = None
    at_maximum: bool = False
    files: Manifests | None = None
    sizes: Sizes | None = None
    ask_server: bool = False

    def __post_init__(self) -> None:
        if (self.replace is None) != (self.size is None):
            raise InputError(
                "--replace and --with go together: --replace pool=a --with cpu=8,memory=32Gi"
            )
        if self.surge is not None and not (self.upgrade and 0 <= self.surge <= _MOST_SURGE):
            raise InputError(f"--surge goes with --upgrade, and takes 0 to {_MOST_SURGE}")

    @property
    def changes(self) -> list[str]:
        flags = {
            "the files applied": self.files,
            "the new sizes": self.sizes,
            "autoscalers at their maximum": self.at_maximum or None,
        }
        return [words for words, given in flags.items() if given is not None]


@dataclass(frozen=True, kw_only=True)
class Simulated:
    scenarios: list[Result]
    """The worst first."""
    notes: list[Finding]
    node_autoscaler: str
    asked_server: bool

    def fails(self, fail_on: str) -> bool:
        bad = {
            "Stranded",
            "Hangs",
            "Refused",
            *(("MayStrand", "Unknown") if fail_on == "warning" else ()),
        }
        return fail_on != "never" and any(bad & {s.verdict, s.drain} for s in self.scenarios)


def size_in(text: str) -> Amounts:
    size = {}
    for name, equals, value in (part.strip().partition("=") for part in text.split(",")):
        if not (equals and (name == "pods" or is_resource_name(name))):
            raise InputError(f'--with: "{name:.80}" is no RESOURCE=AMOUNT; write cpu=8,memory=32Gi')
        try:
            size[name] = parse_quantity(value)
        except QuantityError as error:
            raise InputError(f"--with: {name}: {error}") from None
        if size[name] <= 0 or is_millibytes(name, size[name]):
            raise InputError(
                f"--with: {name}={value:.40} is too small for a node; write a size such as"
                " cpu=8,memory=32Gi"
            )
    if missing := [name for name in CPU_AND_MEMORY if name not in size]:
        raise InputError(f"--with needs {' and '.join(missing)} too, as in cpu=8,memory=32Gi")
    return Amounts(size)


def simulate(cluster: Cluster, question: Question, scope: NamespaceScope) -> Simulated:
    shown = None if scope.everywhere else namespaces_in(cluster, scope)
    with without_collection():
        snapshot = loaded(cluster, question)
        if question.ask_server:
            homes = sorted(snapshot.namespaces if shown is None else shown)
            snapshot = _answered(cluster, snapshot, homes, question.files or Manifests())
        simulator = simulator_of(snapshot, question, lambda name: shown is None or name in shown)
    scenarios = scenarios_of(simulator, question)
    if len(scenarios) > 1 or question.upgrade:
        for home in cluster.track(sorted(snapshot.namespaces), "Admitting the next pods"):
            simulator.replacements.admit_all(home)
    results = [
        scenarios[name]() for name in cluster.track(list(scenarios), "Simulating", "scenarios")
    ]
    results.sort(key=lambda result: result.gravity)
    return Simulated(
        scenarios=results,
        notes=list(dict.fromkeys((*snapshot.unread.notes, *cluster.notes))),
        node_autoscaler=snapshot.scheduling.node_autoscaler,
        asked_server=question.ask_server,
    )


def loaded(cluster: Cluster, question: Question) -> Snapshot:
    """With the question's changes made. A mistake in its nodes is told before the long part."""
    snapshot = with_nodes(cluster, Snapshot(now=datetime.now(UTC), version=NEWEST_TESTED))
    if snapshot.nodes is None:
        raise ClusterError("you may not list nodes, which simulate needs, as it does all pods")
    if not snapshot.nodes:
        raise ClusterError("the cluster has no nodes")
    for target in filter(
        None, (*question.drain, *question.lose, question.upgrade, question.replace)
    ):
        nodes_of(Layout(snapshot), target)
    snapshot = replace(outline(cluster, NamespaceScope()), nodes=snapshot.nodes)
    change = planned(question.files, cluster, snapshot, (), None) if question.files else None
    if change:
        snapshot = replace(snapshot, namespaces={**change.namespaces, **snapshot.namespaces})
        for name in sorted(change.deploys.keys() - snapshot.namespaces.keys()):
            cluster.not_checked(
                f"namespace/{name}", f'the objects for namespace "{name}"', "it doesn't exist"
            )
    snapshot = with_workloads(
        cluster,
        snapshot,
        templates=question.ask_server,
        placing=True,
        coming=coming_quotas(change) if change else None,
    )
    if question.files:
        snapshot = with_templates_of(question.files, snapshot)
        cluster.notes += ignored(question.files)
    snapshot = with_disruption_budgets(cluster, with_placement(cluster, snapshot))
    snapshot = change.apply(snapshot) if change else snapshot
    snapshot = _resized(snapshot, question.sizes, cluster) if question.sizes else snapshot
    return AtMaximum().apply(snapshot) if question.at_maximum else snapshot


def simulator_of(snapshot: Snapshot, question: Question, shown: Callable[[str], bool]) -> Simulator:
    evaluation = evaluate(snapshot)
    assert evaluation.layout is not None
    replacements = Replacements(evaluation, evaluation.layout)
    homes = sorted(snapshot.namespaces) if question.changes else ()
    changed = Changed(replacements, homes, question.at_maximum)
    changed.hold_up(NextPods(evaluation).of_rollouts(changed.moves))
    return Simulator(replacements, changed, shown)


def scenarios_of(simulator: Simulator, question: Question) -> _Scenarios:
    layout, found = simulator.layout, _Scenarios()
    then = f", with {' and '.join(question.changes)}" if question.changes else ""
    if question.drain or question.lose:
        drained, lost = (
            reduce(or_, (nodes_of(layout, t) for t in own), 0)
            for own in (question.drain, question.lose)
        )
        parts = (
            f"{verb} {', '.join(own)}"
            for verb, own in (("drain", question.drain), ("lose", question.lose))
            if own
        )
        name = " and ".join(parts) + then
        found[name] = partial(simulator.outage, name, Closure(drained & ~lost, lost))
    if pool := question.upgrade:
        name = (
            f"upgrade {pool}{f' with a surge of {question.surge}' if question.surge else ''}{then}"
        )
        found[name] = partial(
            Upgrade(simulator, nodes_of(layout, pool), question.surge or 0).judge, name
        )
    if (pool := question.replace) and question.size:
        size = ",".join(f"{name}={amount}" for name, amount in question.size.formatted().items())
        name = f"replace {pool} with {size}{then}"
        found[name] = partial(simulator.replacement, name, nodes_of(layout, pool), question.size)
    if question.changes and not found:
        name = f"today's nodes{then}"
        found[name] = partial(simulator.outage, name, Closure())
    return found or {
        name: partial(simulator.outage, name, closure, False) for name, closure in _sweep(layout)
    }


def nodes_of(layout: Layout, target: str) -> NodeSet:
    """By a node's name, or by labels."""
    index = layout.index
    if "=" not in target:
        if (name := target.removeprefix("node/")) in layout.position:
            return 1 << layout.position[name]
        meant = closest(name, list(layout.position))
        hint = (
            f'did you mean "{meant}"?'
            if meant
            else "give a node's name, or KEY=VALUE for those with that label"
        )
        raise InputError(f'there is no node "{name:.253}"; {hint}')
    nodes = index.every
    for key, _, value in (
        term.strip().replace("==", "=").partition("=") for term in target.split(",")
    ):
        if not (nodes := nodes & index.values(key).get(value, 0)):
            values = sorted(index.values(key))
            hint = (
                f"{key:.317} is {some_names(values, 5)}"
                if values
                else f"none has the label {key:.317}"
            )
            raise InputError(f"no node matches {target:.400}; {hint}")
    return nodes


def _sweep(layout: Layout) -> Iterator[tuple[str, Closure]]:
    for number, node in enumerate(layout.nodes):
        yield f"drain {node.name}", Closure(drained=1 << number)
    key = next((key for key in ZONE_LABELS if layout.index.having(key)), "")
    # Nothing survives the loss of the only one.
    if len(zones := layout.index.values(key)) > 1:
        yield from ((f"lose {key}={zone}", Closure(lost=zones[zone])) for zone in sorted(zones))


def _answered(cluster: Cluster, snapshot: Snapshot, homes: list[str], files: Manifests) -> Snapshot:
    snapshot = replace(snapshot, templates={**snapshot.templates, **templates_in(files)})
    namespaces = map(evaluate(snapshot).alone, homes)
    return with_answers(cluster, snapshot, namespaces, coming=coming_objects(files))


def _resized(snapshot: Snapshot, sizes: Sizes, cluster: Cluster) -> Snapshot:
    new, evaluation, matched = (
        dict[tuple[str, PodResources], PodResources](),
        evaluate(snapshot),
        set(),
    )
    for home in sorted({title.partition("/")[0] for title in sizes} & snapshot.namespaces.keys()):
        for workload in evaluation.alone(home).workloads:
            title = f"{home}/{workload.tree.ref.kind}/{workload.tree.ref.name}"
            if title in sizes and (own := sizes[title].containers) is not None:
                matched.add(title)
                for pods in workload.sure:
                    parts = (
                        replace(
                            c, requests=own[c.name].after.requests, limits=own[c.name].after.limits
                        )
                        if c.name in own
                        else c
                        for c in pods.pod.resources.containers
                    )
                    new[size_key(workload.tree, pods)] = replace(
                        pods.pod.resources, containers=tuple(parts)
                    )
    if left := sorted(sizes.keys() - matched):
        cluster.not_checked(
            "sizes",
            f"the sizes of {some_names(left)}",
            "no such workload runs, or it has several shapes",
        )
    return Resize(new).apply(snapshot)
