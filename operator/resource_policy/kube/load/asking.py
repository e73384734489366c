"""Finding out by dry runs what admission does to pods."""

from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.model.findings import not_checked, some_names
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.records import Ref
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.desired import ranges_of
from resource_policy.core.workloads.dry_runs import answered, submitted_owner
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.dry_run import DryRuns, UnansweredError

_LINE_EVERY = 100


def with_answers(
    cluster: Cluster,
    snapshot: Snapshot,
    namespaces: Iterable[NamespaceEvaluation],
    wanted: Callable[[str, WorkloadTree], bool] = lambda *_: True,
    coming: Collection[tuple[str, str]] = (),
) -> Snapshot:
    """For the `wanted` workloads of those. `coming` are the objects that will exist by then."""
    runs, refused, admitted = (
        DryRuns(cluster.client, coming),
        dict[str, str](),
        dict[str, NextPod](),
    )
    asked = [
        (n.name, w.tree, w.templates)
        for n in namespaces
        for w in n.workloads
        if wanted(n.name, w.tree)
    ]
    questions = [(name, tree, template) for name, tree, own in asked for template in own]
    closed, unasked = set[str](), dict[str, list[str]]()
    for number, (name, tree, template) in enumerate(questions):
        worth_a_line = number % _LINE_EVERY == 0 and len(questions) > _LINE_EVERY
        cluster.progress(f"Asking the server: {number:,} of {len(questions):,}", worth_a_line)
        if name in closed:
            continue
        uid, owner = template.ref.uid, submitted_owner(template, tree.members)
        try:
            answer = runs.ask(name, template, snapshot.templates[uid], owner)
        except UnansweredError as error:
            closed |= {name} if error.lasting else set()
            where = f"namespace {name}" if error.lasting else _title(name, template.ref)
            unasked.setdefault(str(error), []).append(where)
            continue
        if isinstance(answer, str):
            refused[uid] = answer
        else:
            admitted[uid] = answered(
                template, answer, ranges_of(snapshot.limit_ranges.get(name, {}))
            )
    if custom := [
        _title(n, tree.ref) for n, tree, own in asked if not own and tree.ref.kind != "Pod"
    ]:
        unasked["there is no pod template that can be read"] = custom
    for why, places in unasked.items():
        headline = f"the server was not asked about {some_names(places, 20)}"
        cluster.notes.append(not_checked("dry-runs", headline, why, objects=tuple(places)))
    evidence = replace(snapshot.evidence, admitted=admitted, refused=refused)
    return cluster.noted(replace(snapshot, evidence=evidence))


def _title(namespace: str, ref: Ref) -> str:
    return f"{namespace}/{ref.kind}/{ref.name}"
