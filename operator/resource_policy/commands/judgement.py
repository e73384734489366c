"""The evaluation of manifests, with each finding at its file and line."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from resource_policy.commands.ignoring import Ignoring
from resource_policy.core.apiserver.versions import version_warnings
from resource_policy.core.changes.change import Change
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.findings import claim_findings, findings_of
from resource_policy.core.evaluate.namespace import NamespaceEvaluation
from resource_policy.core.evaluate.offline import group_notes, namespace_notes
from resource_policy.core.evaluate.policies import overbooked_in, warnings_on
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.records import unpack_labels
from resource_policy.core.model.snapshot import Snapshot, Version
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.core.workloads.assessment import Assessment
from resource_policy.core.workloads.dependents import NO_DEPENDENTS, Dependents
from resource_policy.core.workloads.injectors import meshes_for, not_seen
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.files.manifests.found import Manifests, Subject
from resource_policy.files.manifests.intents import Part
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.passed_over import count_words
from resource_policy.files.manifests.snapshot import Labels, snapshot_of
from resource_policy.files.text import STDIN


@dataclass(slots=True)
class Located:
    finding: Finding
    spot: Spot
    known: bool = False
    """Whether the baseline has it."""


@dataclass(slots=True, kw_only=True)
class Judged:
    manifest: Manifest
    findings: list[Located]
    namespace: NamespaceEvaluation
    workload: WorkloadEvaluation | None = None
    """None for a claim, as is its assessment."""
    assessment: Assessment | None = None

    @property
    def errors(self) -> list[Finding]:
        return [found.finding for found in self.findings if found.finding.is_error]

    @property
    def admitted(self) -> bool:
        return self.assessment.admitted if self.assessment else not self.errors

    @property
    def dependents(self) -> Dependents:
        return (
            self.namespace.trees.dependents(self.workload.tree.ref)
            if self.workload
            else NO_DEPENDENTS
        )


@dataclass(slots=True, kw_only=True)
class Judgement:
    namespaces: dict[tuple[str, str], NamespaceEvaluation]
    """Those that have something to judge, by cluster and name."""
    workloads: list[Judged]
    notes: list[Located]
    """Findings about policies and namespaces, and about what was passed over."""

    @property
    def findings(self) -> list[Located]:
        return [*self.notes, *(found for judged in self.workloads for found in judged.findings)]

    def silence(self, ignoring: Ignoring) -> None:
        self.notes = [note for note in self.notes if ignoring.keeps(note.finding)]
        for one in self.workloads:
            one.findings = [f for f in one.findings if ignoring.keeps(f.finding, one.manifest.kind)]

    @property
    def unknown_labels(self) -> list[Finding]:
        return [n.finding for n in self.notes if n.finding.rule == Check.NAMESPACE_LABELS_UNKNOWN]


class Judging(NamedTuple):
    """What the flags say of the cluster."""

    labels: Labels
    version: Version
    now: datetime

    def __call__(self, found: Manifests, change: Change | None = None) -> Judgement:
        namespaces, notes = dict[tuple[str, str], NamespaceEvaluation](), dict[object, Located]()
        workloads: dict[Manifest, Judged] = {}
        for cluster in found.clusters or [found]:
            snapshot = snapshot_of(cluster, *self)
            own = _judge(cluster, change.apply(snapshot) if change else snapshot)
            namespaces |= own.namespaces
            notes |= {(note.finding, note.spot): note for note in own.notes}
            # One that is given beside several clusters is listed for the first that finds fault.
            for one in own.workloads:
                if not (
                    (first := workloads.get(one.manifest)) and (first.errors or not one.errors)
                ):
                    workloads[one.manifest] = one
        every = list(workloads.values())
        return Judgement(
            namespaces=namespaces,
            workloads=every,
            notes=[*notes.values(), *_nothing_checked(found, every)],
        )


def _judge(found: Manifests, snapshot: Snapshot) -> Judgement:
    evaluation, subjects, firsts = evaluate(snapshot), found.heads(), dict[str, Spot]()
    for manifest in (subject.manifest for subject in subjects):
        firsts.setdefault(manifest.namespace, manifest.spot)
    namespaces = {name: evaluation.of(name) for name in firsts}
    evaluated = {w.tree.ref.uid: w for one in namespaces.values() for w in one.workloads}
    workloads = [_judged(s, namespaces[s.manifest.namespace], evaluated) for s in subjects]

    notes = at_policies(
        found, warnings_on(snapshot.policies.values(), evaluation, snapshot.namespaces)
    )
    notes += (Located(finding, Spot(file, line)) for finding, file, line in found.notes)
    for number, (name, spot) in enumerate(firsts.items()):
        own = (
            *namespace_notes(evaluation, name),
            *(() if number else version_warnings(snapshot.version)),
        )
        notes += (Located(note, spot) for note in own)
    notes += _meshed(found, workloads)
    notes += (Located(note, firsts[name]) for name, note in group_notes(evaluation, firsts))
    notes += at_policies(found, overbooked_in(evaluation, snapshot.namespaces))
    keys = {n: [*key_findings(e.rules.quotas, e.quota_lines)] for n, e in namespaces.items()}
    notes += (Located(f, firsts[name]) for name, f in said_once(keys, [n.finding for n in notes]))
    by_cluster = {(found.cluster, name): one for name, one in namespaces.items()}
    return Judgement(namespaces=by_cluster, workloads=workloads, notes=notes)


def at_policies(found: Manifests, warnings: Iterable[Finding]) -> list[Located]:
    """Those on the policies in the files, each at its field."""
    return [
        Located(warning, Spot(manifest.file, manifest.root.line_of(*warning.path)))
        for warning in warnings
        if warning.key.policy in found.policies
        for _, manifest in [found.policies[warning.key.policy]]
    ]


def trace(judgement: Judgement, found: Manifests) -> None:
    """Moves each finding from a line of helm's or kustomize's output to where its value is set."""
    for note in judgement.notes:
        note.spot = found.traced(note.spot)
    built = [j for j in judgement.workloads if j.manifest.file in found.outputs]
    named = ((j.manifest, located.finding.key.container) for j in built for located in j.findings)
    prepare(found, {(manifest, name) for manifest, name in named if name}, to_edit=False)
    for judged in built:
        manifest, source = judged.manifest, found.sources[judged.manifest.file]
        for located in judged.findings:
            key, path = located.finding.key, located.finding.path
            if (key.container or path[:1] == ("resources",)) and judged.workload and not key.claim:
                located.spot = source.of_value(manifest, key.container or "", path)
            else:
                located.spot = source.origin(manifest.spot)


def prepare(found: Manifests, parts: Collection[Part], to_edit: bool) -> None:
    for source in {found.sources[manifest.file] for manifest, _ in parts}:
        source.prepare((one for one in parts if found.sources[one[0].file] is source), to_edit)


def _judged(
    subject: Subject, namespace: NamespaceEvaluation, evaluated: Mapping[str, WorkloadEvaluation]
) -> Judged:
    manifest, content, workload, assessment = subject.manifest, subject.content, None, None
    if isinstance(content, Claim):
        findings = claim_findings(namespace, content)
    else:
        ref = content.template.ref
        # One that is given again further on is still judged, and counts in no quota.
        workload = evaluated.get(ref.uid) or namespace.evaluated(
            WorkloadTree(ref, deployed=content, vertical=namespace.trees.vertical)
        )
        found = findings_of(namespace, workload)
        findings, assessment = found.findings, found.next_pods[0][1]
    located = [Located(f, Spot(manifest.file, manifest.line_of(f))) for f in findings]
    return Judged(
        manifest=manifest,
        findings=located,
        namespace=namespace,
        workload=workload,
        assessment=assessment,
    )


def _meshed(found: Manifests, workloads: list[Judged]) -> Iterator[Located]:
    """One note for all the workloads of a namespace."""
    meshed: dict[tuple[str, str], Spot] = {}
    for judged in (judged for judged in workloads if judged.namespace.rules.judges):
        name, homes = judged.manifest.namespace, judged.namespace.snapshot.namespaces
        marks = found.namespace_annotations.get(name, {}) | homes[name].labels
        for pod in (pods.pod for pods in (judged.workload.next_pods if judged.workload else ())):
            own = {**judged.dependents.detail.annotations, **unpack_labels(pod.labels)}
            for mesh in meshes_for(marks, own, (c.name for c in pod.resources.containers)):
                meshed.setdefault((name, mesh), judged.manifest.spot)
    return (Located(not_seen([mesh], name), spot) for (name, mesh), spot in meshed.items())


def _nothing_checked(found: Manifests, workloads: list[Judged]) -> Iterator[Located]:
    """Policies are what is checked where the input has nothing else to judge."""
    counts = found.passed_over.counts()
    if found.errors or any(j.assessment for j in workloads) or (found.policies and not counts):
        return
    detail = "the input holds no pod template" + (f", only {count_words(counts)}" if counts else "")
    file = next(iter((*found.contents, *found.outputs)), STDIN)
    yield Located(
        Finding.of(Check.NOTHING_CHECKED, "no workload was checked", detail), Spot(file, 1)
    )
