"""What `fix` says beside its diff, all on standard error."""

from collections.abc import Mapping
from itertools import groupby

from resource_policy.cli.fix_plan import Plan
from resource_policy.cli.render.edits import part_title
from resource_policy.cli.render.results import change_words, quota_title, verdict_line
from resource_policy.cli.render.terminal import say
from resource_policy.cli.tracing import without_repeats
from resource_policy.commands.offline import Judgement, declared
from resource_policy.commands.sizes_file import Sizes
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import has_errors, some_names
from resource_policy.core.model.resources import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.policy.remedy.edits import edit_words
from resource_policy.core.workloads.mending import first_memory_limits
from resource_policy.files.manifests.found import Manifest, Manifests
from resource_policy.files.prove import Proof


def where(manifest: Manifest, found: Manifests) -> str:
    spot = found.spot(manifest.file, manifest.root.line)
    return f"{spot.file}:{spot.line}: {manifest.title}"


def print_warnings(after: Judgement, changed: list[Plan], proof: Proof) -> None:
    for note, others in without_repeats(after.notes):
        words = note.finding.message + (f" ({others})" if others else "")
        say(f"{note.file}:{note.line}: warning: {words}", "yellow", error=True)
    for plan in changed:
        assert plan.judged.assessment is not None
        for edit in first_memory_limits(plan.judged.assessment.stored, plan.made):
            say(
                f"{plan.where}: warning: {edit.part.title} had no memory limit,"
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


def print_left(after: Judgement, plans: Mapping[int, Plan], found: Manifests) -> set[object]:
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
        say(f"{where(judged.manifest, found)} needs a decision", "red", error=True)
        for name, words in lines.items():
            say(f"  {part_title(name)}: {words}", error=True)
        for finding in (f.finding for f in judged.findings if f.finding.severity == "error"):
            if finding.container not in lines:
                say(f"  it {finding.message}", error=True)
    return {id(judged.manifest) for judged in left}


def print_sizing(plans: list[Plan], sizes: Sizes) -> set[object]:
    """Returns what is left for the user, as `print_left` does."""
    left: set[object] = set()
    for plan, sizing in ((plan, plan.sizing) for plan in plans if plan.sizing):
        for edit in (edit for edit in sizing.lowered if edit in plan.made):
            risk = "throttled" if edit.resource == "cpu" else "OOM-killed"
            risk = risk if edit.side == "limits" else "evicted sooner"
            say(
                f"{plan.where}: warning: this lowers the {edit.resource}"
                f" {edit.side.removesuffix('s')}"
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
            say(f"{plan.where}: a size is not applied: {words}", "red", error=True)
            left.add(id(plan.judged.manifest))
    matched = {plan.judged.manifest.title for plan in plans if plan.sizing}
    if several := sorted(title for title, own in sizes.items() if own.containers is None):
        words = f"{some_names(several, len(several))}: each has several shapes, so set them by hand"
        say(f"warning: {words}", "yellow", error=True)
    if unmatched := sorted(sizes.keys() - matched - {*several}):
        say(
            f"warning: no manifest matches the sizes of {some_names(unmatched, len(unmatched))};"
            " give -n for manifests that name no namespace, -k for an overlay,"
            " and --release for a chart",
            "yellow",
            error=True,
        )
    return left if matched else {*several, *unmatched}


def print_totals(before: Judgement, after: Judgement) -> None:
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
            line = verdict_line(quota_title(quota, namespace), [*own], findings)[1]
            say(f"{line} (of this namespace, only the input is counted)", error=True)
