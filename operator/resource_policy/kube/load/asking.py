"""Finding out what admission adds to pods: by dry runs, or else from the cluster's webhooks."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from resource_policy.core.evaluate.deploys import NO_DEPLOY, Deploy
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.records import Ref, Workload
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.core.workloads.dry_runs import answered, submitted_owner
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.kube.decode import kinds
from resource_policy.kube.load.cluster import Cluster, Contents
from resource_policy.kube.load.dry_run import DryRuns, UnansweredError

_LINE_EVERY = 100
Askable = tuple[str, WorkloadTree, list[Workload]]
"""A namespace, a workload tree in it, and the templates that its next pods come from."""


def askable(namespace: str, held: Inventory, deploy: Deploy = NO_DEPLOY) -> Iterator[Askable]:
    for tree, deployed in deploy.paired(held.trees()):
        if deployed:
            yield namespace, tree, [held.as_run(deployed.template)]
        else:
            sure = (s.template for s in tree.pod_sets().all() if s.template and not s.caveat)
            yield namespace, tree, list({found.ref.uid: found for found in sure}.values())


def ask_server(
    cluster: Cluster,
    contents: Contents,
    trees: Iterable[Askable],
    coming: Collection[tuple[str, str]] = (),
) -> None:
    """Adds the answers to `contents`, and notes what was not asked."""
    runs, wanted = DryRuns(cluster.reader.client, coming), list(trees)
    questions = [(name, tree, found) for name, tree, own in wanted for found in own]
    admitted: dict[str, NextPod] = {}
    refused: dict[str, str] = {}
    closed, unasked = set[str](), dict[str, list[str]]()
    for number, (name, tree, template) in enumerate(questions):
        cluster.progress(
            f"Asking the server: {number:,} of {len(questions):,}",
            number % _LINE_EVERY == 0 and len(questions) > _LINE_EVERY,
        )
        if name in closed:
            continue
        uid, owner = template.ref.uid, submitted_owner(template, tree.members)
        try:
            answer = runs.ask(name, template, contents.templates[uid], owner)
        except UnansweredError as error:
            closed |= {name} if error.lasting else set()
            where = f"namespace {name}" if error.lasting else _title(name, template.ref)
            unasked.setdefault(str(error), []).append(where)
            continue
        if isinstance(answer, str):
            refused[uid] = answer
        else:
            ranges = tuple(found.range for found in contents.limit_ranges.get(name, {}).values())
            admitted[uid] = answered(template, answer, ranges)
    if custom := [_title(n, f.ref) for n, f, own in wanted if not own and f.ref.kind != "Pod"]:
        unasked["there is no pod template that can be read"] = custom
    for why, places in unasked.items():
        headline = f"the server was not asked about {some_names(places, 20)}"
        cluster.notes.append(Finding.of(Check.NOT_CHECKED, headline, why))
    contents.evidence = replace(contents.evidence, admitted=admitted, refused=refused)


def read_webhooks(
    cluster: Cluster, contents: Contents, deploys: Iterable[Deploy] = (), always: bool = False
) -> None:
    """They matter only where a workload may have no pod to show what they do."""
    live = (w for found in contents.workloads.values() for w in found.values() if not w.owner)
    podless = (w for w in live if w.short or not w.replicas or w.ref.kind == "CronJob")
    new = (found.template for deploy in deploys for found in deploy.workloads)
    evidence = contents.evidence
    seen: tuple[Mapping[str, object], ...] = evidence.past, evidence.admitted
    if always or any(all(w.ref.uid not in uids for uids in seen) for w in (*podless, *new)):
        found = (cluster.list_if_allowed(kinds.WEBHOOKS, None) or {}).get("", {})
        contents.webhooks = [webhook for webhooks in found.values() for webhook in webhooks]


def _title(namespace: str, ref: Ref) -> str:
    return f"{namespace}/{ref.kind}/{ref.name}"
