"""`resource-policy fix`: the smallest change to manifests that mends their findings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from resource_policy.commands.ignoring import Ignoring
from resource_policy.commands.inputs import Inputs
from resource_policy.commands.judgement import Judged, Judgement, trace
from resource_policy.commands.overlay_harm import harm
from resource_policy.commands.shared_keys import with_shared_keys
from resource_policy.commands.sizes_file import Measured, Sizes, read_sizes
from resource_policy.core.changes.change import Resize
from resource_policy.core.evaluate.workload import size_key
from resource_policy.core.model.findings import some_names
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.resources import PodResources, scheduled_requests
from resource_policy.core.policy.remedy.edits import Edit, with_examples
from resource_policy.core.sizing.applying import Sizing, applied
from resource_policy.core.workloads.mending import Mending, mending, new_errors
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.manifests.manifest import Manifest
from resource_policy.files.prove import Harm, Proof, prove
from resource_policy.files.save import check_unchanged, save
from resource_policy.files.yaml.changes import changes_of


@dataclass(eq=False, kw_only=True)
class WorkloadFix:
    judged: Judged
    pod: NextPod
    mending: Mending
    intent: Intent
    refused: dict[str, str] = field(default_factory=dict)
    """By part, why its edits are not made."""
    sizing: Sizing | None = None

    @property
    def made(self) -> list[Edit]:
        return [edit for edit in self.mending.edits if edit.part.name not in self.refused]

    def edits_of(self, part: str) -> list[Edit]:
        return [edit for edit in self.mending.edits if edit.part.name == part]


@dataclass(frozen=True, kw_only=True)
class Fixed:
    found: Manifests
    errors: list[InputError]
    before: Judgement
    after: Judgement
    plans: list[WorkloadFix]
    proof: Proof
    piped: list[Intent]
    """The changes to workloads from standard input."""
    by_hand: int
    """How many rendered workloads have no file that can be changed."""
    several_shapes: list[str]
    """The titles of the workloads whose sizes can't be written for that."""
    unmatched: list[str]
    """The titles of those whose sizes match no manifest."""
    ignored: int
    widened: list[str]
    """Where one key of a chart feeds several containers, what it gets, in words."""

    @property
    def left(self) -> int:
        """How many workloads need a decision."""
        sized = [plan for plan in self.plans if plan.sizing]
        unsized = (p.judged for p in sized if p.refused or (p.sizing and p.sizing.left))
        left = {j.manifest for j in (*unsized, *(j for j in self.after.workloads if j.errors))}
        return len(left) + (0 if sized else len(self.several_shapes) + len(self.unmatched))


def fix(inputs: Inputs, write: bool, sizes_file: str | None, ignoring: Ignoring) -> Fixed:
    sizes = read_sizes(sizes_file) if sizes_file else {}
    found, judging = inputs.read()
    before = judging(found)
    errors = [*found.errors, *(InputError(note.message) for note in before.unknown_labels)]
    free = _unaffected(before, errors, found) if errors else before.workloads
    if errors and not free:
        fatal = [*dict.fromkeys(e.file for e in errors if e.bears_on is None and e.file)]
        why = f"; a rule could be in {some_names(fatal)}" if fatal else ""
        raise ExceptionGroup(
            "", [*errors, InputError(f"nothing was changed, as the input is incomplete{why}")]
        )
    sizes, widened = with_shared_keys(_for_one_cluster(sizes, before), free, found)
    plans = list(_plans(free, sizes))
    proof = _proved(
        plans, found, partial(harm, found, judging, inputs.namespace, sizes=sizes), write
    )
    after = judging(found, Resize(dict(map(_mended, plans))))
    trace(after, found)
    after.notes = [note for note in after.notes if ignoring.keeps(note.finding)]
    if write and proof.drafts:
        check_unchanged(proof.contents)
        save(proof.drafts)
    changed = [plan.intent for plan in plans if plan.made]
    piped = [intent for intent in changed if _is_piped(intent.manifest, found)]
    charted = [intent for intent in changed if intent.manifest.file in proof.values]
    several = {title for title, own in sizes.items() if own.containers is None}
    matched = {plan.judged.manifest.title for plan in plans if plan.sizing}
    return Fixed(
        found=found,
        errors=errors,
        before=before,
        after=after,
        plans=plans,
        proof=proof,
        piped=piped,
        by_hand=len(piped) + len(charted),
        several_shapes=sorted(several),
        ignored=ignoring.count,
        widened=widened,
        unmatched=sorted(sizes.keys() - matched - several),
    )


def requested(judgement: Judgement, resource: str) -> int:
    return sum(
        pods.count * scheduled_requests(workload.assessment(pods.pod).stored).get(resource, 0)
        for namespace in judgement.namespaces.values()
        for workload in namespace.workloads
        for pods in workload.next_pods
    )


def _for_one_cluster(sizes: Sizes, judgement: Judgement) -> Sizes:
    """What a workload uses in one cluster says nothing of its namesake in another."""
    places = Counter(
        title
        for title, _ in {(j.manifest.title, j.manifest.place.cluster) for j in judgement.workloads}
    )
    why = "several clusters in the input have this workload, and only one was measured"
    return {
        title: Measured({}, [why]) if places[title] > 1 else own for title, own in sizes.items()
    }


def _unaffected(judgement: Judgement, errors: list[InputError], found: Manifests) -> list[Judged]:
    """A rule that would ask for something else may be in what couldn't be read."""
    homes, files = {error.bears_on for error in errors}, {error.file for error in errors}
    return [
        judged
        for judged in ([] if None in homes else judgement.workloads)
        if judged.manifest.namespace not in homes
        and found.traced(judged.manifest.spot).file not in files
    ]


def _plans(workloads: list[Judged], sizes: Sizes) -> Iterator[WorkloadFix]:
    for judged in workloads:
        if not judged.workload:
            continue
        pod, rules, sizing = judged.workload.next_pods[0].pod, judged.namespace.rules, None
        if (own := sizes.get(judged.manifest.title)) and own.containers is not None:
            sizing = applied(pod, own.containers, rules, judged.dependents)
            sizing.left.extend(own.held)
        elif not judged.errors:
            continue
        found, parts = (
            sizing.mending if sizing else mending(pod, rules, judged.dependents),
            dict[str, list[Edit]](),
        )
        for edit in found.edits:
            parts.setdefault(edit.part.name, []).append(edit)
        intent = Intent(judged.manifest, {name: changes_of(edits) for name, edits in parts.items()})
        yield WorkloadFix(judged=judged, pod=pod, mending=found, intent=intent, sizing=sizing)


def _is_piped(manifest: Manifest, found: Manifests) -> bool:
    return manifest.file not in found.sources


def _proved(plans: list[WorkloadFix], found: Manifests, harmful: Harm, whole: bool) -> Proof:
    """Notes in each plan what is refused. Where the rest alone would do harm, that goes too."""
    plans = [plan for plan in plans if plan.made and not _is_piped(plan.intent.manifest, found)]
    while True:
        proof, sound = prove((plan.intent for plan in plans), found, harmful, whole), []
        for plan in plans:
            reasons = {
                name: proof.refused.get((plan.intent.manifest, name))
                for name in plan.intent.changes
            }
            plan.refused = {name: why for name, why in reasons.items() if why}
            if plan.refused and new_errors(plan.pod, plan.made, plan.judged.namespace.rules):
                plan.refused = {n: why or "it goes with the others" for n, why in reasons.items()}
            else:
                sound.append(plan)
        if len(sound) == len(plans):
            return proof
        plans = sound


def _mended(plan: WorkloadFix) -> tuple[tuple[str, PodResources], PodResources]:
    workload = plan.judged.workload
    assert workload is not None
    return size_key(workload.tree, workload.next_pods[0]), with_examples(
        plan.pod.resources, plan.made
    )
