"""`resource-policy fix`: the smallest change to manifests that mends their findings."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from resource_policy.cli.inputs import Inputs, report_errors
from resource_policy.cli.offline import Judged, Judgement, declared
from resource_policy.cli.overlay_harm import harm
from resource_policy.cli.render.edits import part_title, print_diff, print_patches, print_resources
from resource_policy.cli.render.results import change_words, quota_title, verdict_line
from resource_policy.cli.render.terminal import ASK_RECOMMEND, say
from resource_policy.cli.sizes_file import Sizes, read_sizes
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import has_errors, plural, some_names
from resource_policy.core.model.shape import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.policy.remedy import Edit, edit_words, with_examples
from resource_policy.core.sizing.applying import Sizing, applied
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.core.workloads.mending import Mending, first_memory_limits, mending, new_errors
from resource_policy.files.changes import changes_of
from resource_policy.files.errors import InputError
from resource_policy.files.found import Manifest, Manifests, Subject
from resource_policy.files.intents import Intent
from resource_policy.files.proof import Harm, Proof, prove
from resource_policy.files.saving import check_unchanged, save


@dataclasses.dataclass(eq=False)
class _Plan:
    judged: Judged
    pod: NextPod
    mending: Mending
    intent: Intent
    refused: dict[str, str] = dataclasses.field(default_factory=dict)
    """By part, why its edits are not made."""
    sizing: Sizing | None = None

    @property
    def made(self) -> list[Edit]:
        return [edit for edit in self.mending.edits if edit.part.name not in self.refused]


def fix(inputs: Inputs, write_files: bool, sizes_file: str | None = None) -> int:
    sizes = read_sizes(sizes_file) if sizes_file else {}
    found, judging = inputs.read()
    before = judging(found)
    errors = [
        *found.errors,
        *(
            InputError(n.finding.message)
            for n in before.notes
            if n.finding.rule == Check.NAMESPACE_LABELS_UNKNOWN
        ),
    ]
    if errors:
        # The policy that would ask for something else may be in what couldn't be read.
        report_errors([*errors, InputError("nothing was changed, as the input is incomplete")])
        return 2
    plans = list(_plans(before, sizes))
    proof = _proved(plans, found, partial(harm, found, judging, inputs.namespace, sizes=sizes))
    mended = {id(plan.judged.subject): _mended(plan) for plan in plans}
    after = judging(
        dataclasses.replace(found, subjects=[mended.get(id(s), s) for s in found.subjects])
    )
    if write_files and proof.drafts:
        check_unchanged(proof.contents)
        save(proof.drafts)
    for draft in proof.drafts:
        print_diff(draft)
    changed = [plan for plan in plans if plan.made]
    piped = [plan.intent for plan in changed if _is_piped(plan.intent.manifest)]
    print_resources(piped)
    print_patches(proof.patches)
    _print_warnings(after, changed, proof)
    undecided = _print_left(after, {id(plan.judged.manifest): plan for plan in plans})
    left = len(undecided | _print_sizing(plans, sizes))
    if any(plan.mending.needs_sizes for plan in plans):
        say(ASK_RECOMMEND, error=True)
    _print_totals(before, after)
    in_files = sum(not plan.intent.manifest.place.rendered for plan in changed)
    rendered = len(piped) + sum(map(len, proof.patches.values()))
    outcome = (
        f"{'Changed' if write_files else '--write would change'}"
        f" {plural(in_files, 'workload')} in {plural(len(proof.drafts), 'file')}"
    )
    by_hand = f"; {plural(rendered, 'rendered workload')} to change at the source" * bool(rendered)
    say(f"{outcome}{by_hand}; {left:,} left for you to decide", bold=True, error=True)
    return int(bool(left or (rendered and write_files)))


def intent_of(manifest: Manifest, edits: Iterable[Edit]) -> Intent:
    parts: dict[str, list[Edit]] = {}
    for edit in edits:
        parts.setdefault(edit.part.name, []).append(edit)
    return Intent(manifest, {name: changes_of(own) for name, own in parts.items()})


def _plans(judgement: Judgement, sizes: Sizes) -> Iterator[_Plan]:
    for judged in judgement.workloads:
        pod = judged.subject and judged.subject.content
        if not isinstance(pod, NextPod):
            continue
        if (own := sizes.get(judged.manifest.title)) and own.containers is not None:
            sizing = applied(pod, own.containers, judged.regime, judged.dependents)
            sizing.left.extend(own.starving)
            intent = intent_of(judged.manifest, sizing.mending.edits)
            yield _Plan(judged, pod, sizing.mending, intent, sizing=sizing)
        elif has_errors(f.finding for f in judged.findings):
            found = mending(pod, judged.regime, judged.dependents)
            yield _Plan(judged, pod, found, intent_of(judged.manifest, found.edits))


def _is_piped(manifest: Manifest) -> bool:
    return manifest.place.rendered and not manifest.built


def _proved(plans: list[_Plan], found: Manifests, harmful: Harm) -> Proof:
    """Notes in each plan what is refused. Where the rest alone would do harm, that goes too."""
    plans = [plan for plan in plans if plan.made and not _is_piped(plan.intent.manifest)]
    while True:
        proof, sound = prove((plan.intent for plan in plans), found, harmful), []
        for plan in plans:
            reasons = {name: proof.refused.get((plan.intent, name)) for name in plan.intent.changes}
            plan.refused = {name: why for name, why in reasons.items() if why}
            if plan.refused and new_errors(plan.pod, plan.made, plan.judged.regime):
                plan.refused = {n: why or "it goes with the others" for n, why in reasons.items()}
            else:
                sound.append(plan)
        if len(sound) == len(plans):
            return proof
        plans = sound


def _mended(plan: _Plan) -> Subject:
    assert plan.judged.subject is not None
    pod = replace(plan.pod, shape=with_examples(plan.pod.shape, plan.made))
    return dataclasses.replace(plan.judged.subject, content=pod)


def _where(manifest: Manifest) -> str:
    return f"{manifest.file}:{manifest.root.line}: {manifest.title}"


def _print_warnings(after: Judgement, changed: list[_Plan], proof: Proof) -> None:
    for note in after.notes:
        say(f"{note.file}:{note.line}: warning: {note.finding.message}", "yellow", error=True)
    for plan in changed:
        assert plan.judged.assessment is not None
        for edit in first_memory_limits(plan.judged.assessment.stored, plan.made):
            say(
                f"{_where(plan.judged.manifest)}: warning: {edit.part.title} had no memory limit,"
                f" and can now be OOM-killed above {edit.value_words}; raise the request and the"
                " limit if it uses more",
                "yellow",
                error=True,
            )
    if proof.users:
        say(
            f"warning: only these kustomizations were checked: {some_names(proof.users, 8)}."
            " If another overlay builds on the edited files, add it with -k",
            "yellow",
            error=True,
        )


def _print_left(after: Judgement, plans: Mapping[int, _Plan]) -> set[object]:
    left = [j for j in after.workloads if has_errors(f.finding for f in j.findings)]
    for judged in left:
        lines = {}
        if plan := plans.get(id(judged.manifest)):
            lines = {name: "; ".join(words) for name, words in plan.mending.decisions.items()}
            for name, why in plan.refused.items():
                edits = [edit for edit in plan.mending.edits if edit.part.name == name]
                lines[name] = (
                    f"by hand, as {why}; allow for that first, and then {edit_words(edits)}"
                )
        say(f"{_where(judged.manifest)} needs a decision", "red", error=True)
        for name, words in lines.items():
            say(f"  {part_title(name)}: {words}", error=True)
        for finding in (f.finding for f in judged.findings if f.finding.severity == "error"):
            if finding.container not in lines:
                say(f"  it {finding.message}", error=True)
    return {id(judged.manifest) for judged in left}


def _print_sizing(plans: list[_Plan], sizes: Sizes) -> set[object]:
    """Returns what is left for the user, as `_print_left` does."""
    left: set[object] = set()
    for plan, sizing in ((plan, plan.sizing) for plan in plans if plan.sizing):
        where = _where(plan.judged.manifest)
        for edit in (edit for edit in sizing.lowered if edit in plan.made):
            risk = "throttled" if edit.resource == "cpu" else "OOM-killed"
            risk = risk if edit.side == "limits" else "evicted sooner"
            say(
                f"{where}: warning: this lowers the {edit.resource} {edit.side.removesuffix('s')}"
                f" of {edit.part.title} to {edit.value_words};"
                f" it can be {risk} if it needs more",
                "yellow",
                error=True,
            )
        unproved = (
            f"{part_title(name)}: {why}; by hand, "
            + edit_words([edit for edit in sizing.mending.edits if edit.part.name == name])
            for name, why in plan.refused.items()
        )
        for words in (*sizing.left, *unproved):
            say(f"{where}: a size is not applied: {words}", "red", error=True)
            left.add(id(plan.judged.manifest))
    matched = {plan.judged.manifest.title for plan in plans if plan.sizing}
    if several := sorted(title for title, own in sizes.items() if own.containers is None):
        words = f"{some_names(several, len(several))}: each has several shapes, so set them by hand"
        say(f"warning: {words}", "yellow", error=True)
    if unmatched := sorted(sizes.keys() - matched - {*several}):
        say(
            f"warning: no manifest matches the sizes of {some_names(unmatched, len(unmatched))};"
            " give -n for manifests that name no namespace, and -k for an overlay",
            "yellow",
            error=True,
        )
    return left if matched else {*several, *unmatched}


def _print_totals(before: Judgement, after: Judgement) -> None:
    def requested(judgement: Judgement, name: str) -> int:
        return sum(
            declared(j).replicas(()) * scheduled_requests(j.assessment.stored).get(name, 0)
            for j in judgement.workloads
            if j.assessment
        )

    changes = (
        change_words(name, requested(before, name), requested(after, name))
        for name in CPU_AND_MEMORY
    )
    say(f"Total requests: {', '.join(changes)}", error=True)
    for namespace, uses in after.uses.items():
        findings = [
            f.finding
            for j in after.workloads
            if j.manifest.namespace == namespace
            for f in j.findings
            if f.finding.rule != Check.QUOTA_VALUE_MISSING
        ]
        for quota, own in groupby(uses, lambda use: use.quota):
            say(verdict_line(quota_title(quota, namespace), [*own], findings)[1], error=True)
