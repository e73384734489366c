"""`resource-policy fix`: the smallest change to manifests that mends their findings."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from resource_policy.cli.fix_plan import Plan
from resource_policy.cli.render.edits import (
    print_diff,
    print_patches,
    print_resources,
    print_values,
)
from resource_policy.cli.render.fix_text import (
    print_left,
    print_sizing,
    print_totals,
    print_warnings,
    where,
)
from resource_policy.cli.render.terminal import ASK_RECOMMEND, say
from resource_policy.cli.tracing import trace
from resource_policy.commands.inputs import Inputs, report_errors
from resource_policy.commands.offline import Judged, Judgement
from resource_policy.commands.overlay_harm import harm
from resource_policy.commands.sizes_file import Sizes, read_sizes
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import has_errors, plural, some_names
from resource_policy.core.policy.remedy.edits import Edit, with_examples
from resource_policy.core.sizing.applying import applied
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.core.workloads.mending import mending, new_errors
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifest, Manifests, Subject
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.prove import Harm, Proof, prove
from resource_policy.files.save import check_unchanged, save
from resource_policy.files.yaml.changes import changes_of


def fix(inputs: Inputs, write_files: bool, sizes_file: str | None = None) -> int:
    sizes = read_sizes(sizes_file) if sizes_file else {}
    found, judging = inputs.read()
    before = judging(found)
    unknown = [n for n in before.notes if n.finding.rule == Check.NAMESPACE_LABELS_UNKNOWN]
    errors = [*found.errors, *(InputError(note.finding.message) for note in unknown)]
    free = _unaffected(before, errors, found) if errors else before.workloads
    if errors and not free:
        fatal = [*dict.fromkeys(e.file for e in errors if e.bears_on is None and e.file)]
        why = f"; a rule could be in {some_names(fatal)}" if fatal else ""
        report_errors(
            [*errors, InputError(f"nothing was changed, as the input is incomplete{why}")]
        )
        return 2
    plans = list(_plans(free, sizes, found))
    harmful = partial(harm, found, judging, inputs.namespace, sizes=sizes)
    proof = _proved(plans, found, harmful, write_files)
    mended = {id(plan.judged.subject): _mended(plan) for plan in plans}
    after = judging(
        dataclasses.replace(found, subjects=[mended.get(id(s), s) for s in found.subjects])
    )
    trace(after, found)
    if write_files and proof.drafts:
        check_unchanged(proof.contents)
        save(proof.drafts)
    for draft in proof.drafts:
        print_diff(draft)
    changed = [plan for plan in plans if plan.made]
    piped = [plan.intent for plan in changed if _is_piped(plan.intent.manifest, found)]
    print_resources(piped)
    print_patches(proof.patches)
    print_values(proof.values)
    report_errors(errors)
    print_warnings(after, changed, proof)
    undecided = print_left(after, {id(plan.judged.manifest): plan for plan in plans}, found)
    left = len(undecided | print_sizing(plans, sizes))
    if any(plan.mending.needs_sizes for plan in plans):
        say(ASK_RECOMMEND, error=True)
    print_totals(before, after)
    charted = [plan for plan in changed if plan.intent.manifest.file == inputs.chart]
    by_hand = len(piped) + len(charted if proof.values else ())
    parts = [
        f"{'Changed' if write_files else '--write would change'}"
        f" {plural(len(changed) - by_hand, 'workload')}"
        f" in {plural(len(proof.drafts) + len(proof.patches), 'file')}",
        *([f"{plural(by_hand, 'rendered workload')} to change at the source"] if by_hand else []),
        *([f"{plural(len(errors), 'input')} unusable"] if errors else []),
        f"{left:,} left for you to decide",
    ]
    say("; ".join(parts), bold=True, error=True)
    return int(bool(left or errors or (by_hand and write_files)))


def _unaffected(judgement: Judgement, errors: list[InputError], found: Manifests) -> list[Judged]:
    """A rule that would ask for something else may be in what couldn't be read."""
    homes, files = {error.bears_on for error in errors}, {error.file for error in errors}
    return [
        judged
        for judged in ([] if None in homes else judgement.workloads)
        if judged.manifest.namespace not in homes
        and found.spot(judged.manifest.file, judged.manifest.root.line).file not in files
    ]


def intent_of(manifest: Manifest, edits: Iterable[Edit]) -> Intent:
    parts: dict[str, list[Edit]] = {}
    for edit in edits:
        parts.setdefault(edit.part.name, []).append(edit)
    return Intent(manifest, {name: changes_of(own) for name, own in parts.items()})


def _plans(workloads: list[Judged], sizes: Sizes, found: Manifests) -> Iterator[Plan]:
    for judged in workloads:
        pod = judged.subject and judged.subject.content
        if not isinstance(pod, NextPod):
            continue
        if (own := sizes.get(judged.manifest.title)) and own.containers is not None:
            sizing = applied(pod, own.containers, judged.rules, judged.dependents)
            sizing.left.extend(own.starving)
            intent = intent_of(judged.manifest, sizing.mending.edits)
            yield Plan(
                judged, pod, sizing.mending, intent, where(judged.manifest, found), sizing=sizing
            )
        elif has_errors(f.finding for f in judged.findings):
            own_mending = mending(pod, judged.rules, judged.dependents)
            intent = intent_of(judged.manifest, own_mending.edits)
            yield Plan(judged, pod, own_mending, intent, where(judged.manifest, found))


def _is_piped(manifest: Manifest, found: Manifests) -> bool:
    return manifest.place.rendered and manifest.file not in found.tracers


def _proved(plans: list[Plan], found: Manifests, harmful: Harm, whole: bool) -> Proof:
    """Notes in each plan what is refused. Where the rest alone would do harm, that goes too."""
    plans = [plan for plan in plans if plan.made and not _is_piped(plan.intent.manifest, found)]
    while True:
        proof, sound = prove((plan.intent for plan in plans), found, harmful, whole), []
        for plan in plans:
            reasons = {name: proof.refused.get((plan.intent, name)) for name in plan.intent.changes}
            plan.refused = {name: why for name, why in reasons.items() if why}
            if plan.refused and new_errors(plan.pod, plan.made, plan.judged.rules):
                plan.refused = {n: why or "it goes with the others" for n, why in reasons.items()}
            else:
                sound.append(plan)
        if len(sound) == len(plans):
            return proof
        plans = sound


def _mended(plan: Plan) -> Subject:
    assert plan.judged.subject is not None
    pod = replace(plan.pod, resources=with_examples(plan.pod.resources, plan.made))
    return dataclasses.replace(plan.judged.subject, content=pod)
