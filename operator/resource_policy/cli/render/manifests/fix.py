"""What `fix` prints: its diff, and all else on standard error."""

from functools import partial
from itertools import groupby

from resource_policy.cli.render.edits import (
    part_title,
    print_diff,
    print_patches,
    print_resources,
    print_values,
)
from resource_policy.cli.render.manifests.check import release_words, without_repeats
from resource_policy.cli.render.results import (
    change_words,
    ignored_words,
    quota_title,
    verdict_line,
)
from resource_policy.cli.render.terminal import ASK_RECOMMEND, report_errors, say
from resource_policy.commands.fix import Fixed, WorkloadFix, requested
from resource_policy.commands.judgement import Judged, Judgement
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import plural, some_names
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.policy.remedy.edits import edit_words
from resource_policy.core.workloads.mending import first_memory_limits

_warn = partial(say, colour="yellow", error=True)


def print_fix(result: Fixed, written: bool) -> None:
    proof, changed = result.proof, [plan for plan in result.plans if plan.made]
    for draft in proof.drafts:
        print_diff(draft)
    print_resources(result.piped)
    print_patches(proof.patches)
    print_values(proof.values)
    report_errors(result.errors)
    _print_warnings(result, changed)
    _print_left(result)
    _print_sizing(result)
    if any(plan.mending.needs_sizes for plan in result.plans):
        say(ASK_RECOMMEND, error=True)
    _print_totals(result.before, result.after)
    parts = [
        f"{'Changed' if written else '--write would change'}"
        f" {plural(len(changed) - result.by_hand, 'workload')}"
        f" in {plural(len(proof.drafts) + len(proof.patches), 'file')}"
    ]
    if result.by_hand:
        parts.append(f"{plural(result.by_hand, 'rendered workload')} to change at the source")
    if releases := result.found.releases:
        parts.append(release_words(releases))
    if result.errors:
        parts.append(f"{plural(len(result.errors), 'input')} unusable")
    say(
        "; ".join([*parts, f"{result.left:,} left for you to decide"])
        + ignored_words(result.ignored),
        bold=True,
        error=True,
    )


def _where(judged: Judged, result: Fixed) -> str:
    return f"{result.found.traced(judged.manifest.spot).where}: {judged.manifest.long_title}"


def _print_warnings(result: Fixed, changed: list[WorkloadFix]) -> None:
    for note, others in without_repeats(result.after.notes):
        _warn(f"{note.spot.where}: warning: {note.finding.message}{others and f' ({others})'}")
    for plan in changed:
        assert plan.judged.assessment is not None
        for edit in first_memory_limits(plan.judged.assessment.stored, plan.made):
            _warn(
                f"{_where(plan.judged, result)}: warning: {edit.part.title} had no memory limit,"
                f" and can now be OOM-killed above {edit.value_words}; raise the request and the"
                " limit if it uses more"
            )
    if users := result.proof.users:
        _warn(
            f"warning: only these kustomizations were checked: {some_names(users, 8)}."
            " If another overlay builds on the edited files, add it with -k"
        )


def _print_left(result: Fixed) -> None:
    plans = {plan.judged.manifest: plan for plan in result.plans}
    for judged in (judged for judged in result.after.workloads if judged.errors):
        lines = {}
        if plan := plans.get(judged.manifest):
            lines = {name: "; ".join(words) for name, words in plan.mending.decisions.items()}
            for name, why in plan.refused.items():
                edits = edit_words(plan.edits_of(name))
                lines[name] = f"by hand, as {why}; allow for that first, and then {edits}"
        say(f"{_where(judged, result)} needs a decision", "red", error=True)
        for name, words in lines.items():
            say(f"  {part_title(name)}: {words}", error=True)
        for finding in (f for f in judged.errors if f.key.container not in lines):
            say(f"  it {finding.message}", error=True)


def _print_sizing(result: Fixed) -> None:
    for plan, sizing in ((plan, plan.sizing) for plan in result.plans if plan.sizing):
        where = _where(plan.judged, result)
        for edit in (edit for edit in sizing.lowered if edit in plan.made):
            risk = "throttled" if edit.resource == "cpu" else "OOM-killed"
            risk = risk if edit.side == "limits" else "evicted sooner"
            _warn(
                f"{where}: warning: this lowers the {edit.resource} {edit.side.removesuffix('s')}"
                f" of {edit.part.title} to {edit.value_words}; it can be {risk} if it needs more"
            )
        unproved = (
            f"{part_title(name)}: {why}; by hand, {edit_words(plan.edits_of(name))}"
            for name, why in plan.refused.items()
        )
        for words in (*sizing.left, *unproved):
            say(f"{where}: a size is not applied: {words}", "red", error=True)
    for words in result.widened:
        _warn(f"warning: {words}")
    if several := ", ".join(result.several_shapes):
        _warn(f"warning: {several}: each has several shapes, so set them by hand")
    if unmatched := ", ".join(result.unmatched):
        _warn(
            f"warning: no manifest matches the sizes of {unmatched}; give -n for manifests that"
            " name no namespace, -k for an overlay, and --release for a chart"
        )


def _print_totals(before: Judgement, after: Judgement) -> None:
    changes = (change_words(n, requested(before, n), requested(after, n)) for n in CPU_AND_MEMORY)
    say(f"Total requests: {', '.join(changes)}", error=True)
    holding = 0
    for (_, name), namespace in after.namespaces.items():
        own = (f.finding for j in after.workloads if j.namespace is namespace for f in j.findings)
        findings = [finding for finding in own if finding.rule != Check.QUOTA_VALUE_MISSING]
        for quota, lines in groupby(namespace.quota_lines, lambda line: line.quota):
            holds, line = verdict_line(quota_title(quota, name), [*lines], findings)
            if holds and not any(finding.key.quota == quota for finding in findings):
                holding += 1
            else:
                say(f"{line} (of this namespace, only the input is counted)", error=True)
    if holding:
        verb = "holds" if holding == 1 else "hold"
        say(f"{plural(holding, 'quota')} still {verb}, counting only the input", error=True)
