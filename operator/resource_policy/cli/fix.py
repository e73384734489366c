"""`resource-policy fix`: the smallest change to manifests that mends their findings."""

import dataclasses
from collections.abc import Mapping

from msgspec.structs import replace

from resource_policy.api.model import Path
from resource_policy.api.quota import format_quota
from resource_policy.cli.inputs import Inputs, report_errors
from resource_policy.cli.offline import Judged, Judgement, declared
from resource_policy.cli.render.patches import changes_of, print_diff, print_rendered
from resource_policy.cli.render.results import change_words
from resource_policy.cli.render.terminal import say
from resource_policy.core.model.findings import has_errors, plural
from resource_policy.core.model.shape import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.policy.offline import LABELS_UNKNOWN as LABELS_UNKNOWN
from resource_policy.core.policy.remedy import Edit, with_examples
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.core.workloads.mending import Mending, mending
from resource_policy.files.errors import InputError
from resource_policy.files.found import Subject
from resource_policy.files.rewriting import Rewrite


def fix(inputs: Inputs, write_files: bool) -> int:
    found, judging = inputs.read()
    before = judging(found)
    errors = [
        *found.errors,
        *(InputError(n.finding.message) for n in before.notes if n.finding.rule == LABELS_UNKNOWN),
    ]
    if errors:
        # The policy that would ask for something else may be in what couldn't be read.
        report_errors([*errors, InputError("nothing was changed, as the input is incomplete")])
        return 2
    plans = [
        (judged, mending(judged.subject.content, judged.regime))
        for judged in before.workloads
        if judged.subject
        and isinstance(judged.subject.content, NextPod)
        and has_errors(f.finding for f in judged.findings)
    ]
    rewrites = _rewrites(plans)
    made = {id(judged): _made(judged, plan, rewrites) for judged, plan in plans}
    mended = {id(j.subject): _mended(j, made[id(j)]) for j, _ in plans}
    after = judging(
        dataclasses.replace(found, subjects=[mended.get(id(s), s) for s in found.subjects])
    )
    for rewrite in (r for r in rewrites.values() if r.made):
        if write_files:
            rewrite.write()
        print_diff(rewrite)
    rendered = [
        (judged, plan.edits)
        for judged, plan in plans
        if judged.manifest.place.rendered and plan.edits
    ]
    print_rendered(rendered)
    left = _print_left(after, {id(judged.manifest): plan for judged, plan in plans}, rewrites)
    _print_totals(before, after)
    files = sum(bool(rewrite.made) for rewrite in rewrites.values())
    workloads = plural(sum(map(bool, made.values())) - len(rendered), "workload")
    outcome = (
        f"Changed {workloads} in {plural(files, 'file')}"
        if write_files
        else f"--write would change {workloads} in {plural(files, 'file')}"
    )
    by_hand = f"; {plural(len(rendered), 'rendered workload')} to change at the source" * bool(
        rendered
    )
    say(f"{outcome}{by_hand}; {left:,} left for you to decide", bold=True, error=True)
    return int(bool(left or (rendered and write_files)))


def _path(judged: Judged, edit: Edit) -> Path:
    return (*judged.manifest.place.path, *judged.manifest.path_of(edit.part.name))


def _rewrites(plans: list[tuple[Judged, Mending]]) -> dict[str, Rewrite]:
    wanted: dict[str, dict[Path, list[Edit]]] = {}
    for judged, plan in plans:
        for edit in () if judged.manifest.place.rendered else plan.edits:
            wanted.setdefault(judged.manifest.file, {}).setdefault(_path(judged, edit), []).append(
                edit
            )
    return {
        file: Rewrite(file, {path: changes_of(edits) for path, edits in found.items()})
        for file, found in wanted.items()
    }


def _made(judged: Judged, plan: Mending, rewrites: Mapping[str, Rewrite]) -> list[Edit]:
    if judged.manifest.place.rendered:
        return plan.edits
    return [
        edit for edit in plan.edits if _path(judged, edit) in rewrites[judged.manifest.file].made
    ]


def _mended(judged: Judged, edits: list[Edit]) -> Subject:
    subject = judged.subject
    assert subject and isinstance(subject.content, NextPod)
    pod = replace(subject.content, shape=with_examples(subject.content.shape, edits))
    return dataclasses.replace(subject, content=pod)


def _print_left(
    after: Judgement, plans: Mapping[int, Mending], rewrites: Mapping[str, Rewrite]
) -> int:
    for note in after.notes:
        say(f"{note.file}:{note.line}: warning: {note.finding.message}", "yellow", error=True)
    left = [j for j in after.workloads if has_errors(f.finding for f in j.findings)]
    for judged in left:
        manifest, plan = judged.manifest, plans.get(id(judged.manifest), Mending([], {}))
        lines = {name: "; ".join(words) for name, words in plan.decisions.items()}
        for edit in (edit for edit in plan.edits if edit not in _made(judged, plan, rewrites)):
            shared = _path(judged, edit) in rewrites[manifest.file].shared
            why = (
                "an anchor shares it with something that shouldn't change"
                if shared
                else "its layout can't be edited safely"
            )
            lines[edit.part.name] = (
                f"{lines.get(edit.part.name, f'by hand, as {why}')}; {edit.words}"
            )
        say(
            f"{manifest.file}:{manifest.root.line}:"
            f" {manifest.namespace}/{manifest.kind}/{manifest.name} needs a decision",
            "red",
            error=True,
        )
        for name, words in lines.items():
            say(
                f"""  {f'container "{name}"' if name else "pod-level resources"}: {words}""",
                error=True,
            )
        for finding in (f.finding for f in judged.findings if f.finding.severity == "error"):
            if finding.container not in lines:
                say(f"  it {finding.message}", error=True)
    return len(left)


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
        troubled = {
            f.finding.quota
            for j in after.workloads
            if j.manifest.namespace == namespace
            for f in j.findings
            if f.finding.severity == "error"
        }
        for quota in dict.fromkeys(use.quota for use in uses):
            lines = (
                f"{u.key} {format_quota(u.key, u.after)} of {format_quota(u.key, u.hard)}"
                for u in uses
                if u.quota == quota
            )
            verdict = "does not hold" if quota in troubled else "still holds"
            say(f'ResourceQuota "{quota}" in {namespace} {verdict}: {", ".join(lines)}', error=True)
