"""`resource-policy check`: what a cluster would do with these manifests, offline."""

from collections import Counter
from typing import Any

from resource_policy.cli.render.junit import junit
from resource_policy.cli.render.results import (
    FATES,
    assessment_json,
    fate_words,
    podless_json,
    use_json,
)
from resource_policy.cli.render.sarif import sarif
from resource_policy.cli.render.terminal import (
    heading,
    plain,
    point_to_recommend,
    print_json,
    print_policy_warning,
    say,
    write,
)
from resource_policy.cli.tracing import trace, without_repeats
from resource_policy.commands.baseline import Baseline
from resource_policy.commands.inputs import Inputs, fails, report_errors, without_collection
from resource_policy.commands.offline import Judged, Judgement
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import by_headline, has_errors, plural
from resource_policy.core.workloads.assessment import fate
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.passed_over import count_words


def check_inputs(
    inputs: Inputs, output: str, baseline: str | None = None, fail_on: str = "error"
) -> int:
    earlier = Baseline(baseline) if baseline else None
    found, judging = inputs.read()
    with without_collection():
        judgement = judging(found)
    trace(judgement, found)
    summary = _summary(judgement, earlier.mark(judgement) if earlier else None, found)
    if output == "json":
        print_json(_document(judgement, found) | {"summary": summary})
    elif output == "sarif":
        print_json(sarif(judgement, found.errors, bool(earlier)))
    elif output == "junit":
        write(junit(judgement, found.errors, fail_on))
    elif judgement.findings or judgement.workloads or not found.errors:
        _print_text(judgement, summary, found)
    if found.errors:
        report_errors(found.errors)
        return 2
    if fails(
        (
            f.finding
            for f in judgement.findings
            if not f.known and f.finding.rule != Check.NAMESPACE_LABELS_UNKNOWN
        ),
        fail_on,
    ):
        return 1
    # A gate that can't tell which policies apply must not turn green.
    for note in judgement.notes:
        if note.finding.rule == Check.NAMESPACE_LABELS_UNKNOWN:
            raise InputError(note.finding.message)
    return 0


def _summary(judgement: Judgement, mended: int | None, found: Manifests) -> dict[str, Any]:
    notes = sum(note.finding.rule == Check.KIND_NOT_CHECKED for note in judgement.notes)
    in_groups = sum(len(group) - 1 for group in found.passed_over.pod_makers().values())
    fates = Counter(fate(j.admitted, (f.finding for f in j.findings)) for j in judgement.workloads)
    summary: dict[str, Any] = {
        "workloads": len(judgement.workloads),
        **{name: fates[name] for name in FATES},
        "notChecked": notes + in_groups,
        "warnings": sum(f.finding.severity == "warning" for f in judgement.findings),
        "unusable": len(found.errors),
        "passedOver": found.passed_over.counts(),
    }
    if mended is not None:
        known = sum(f.known for f in judgement.findings)
        summary |= {"known": known, "new": len(judgement.findings) - known, "mended": mended}
    return summary


def _document(judgement: Judgement, found: Manifests) -> dict[str, Any]:
    def workload(judged: Judged) -> dict[str, Any]:
        manifest = judged.manifest
        spot = found.spot(manifest.file, manifest.root.line)
        return {
            "kind": manifest.kind,
            "namespace": manifest.namespace,
            "name": manifest.name,
            "file": plain(spot.file),
            "line": spot.line,
            **(
                assessment_json(judged.assessment)
                if judged.assessment
                else podless_json(judged.admitted)
            ),
            "findings": [located.json() for located in judged.findings],
        }

    return {
        "workloads": map(workload, judgement.workloads),
        "warnings": [note.json() for note in judgement.notes],
        "quotas": [use_json(name, use) for name, uses in judgement.uses.items() for use in uses],
        "errors": [
            {"file": plain(e.file), "line": e.line or None, "message": e.cause}
            for e in found.errors
        ],
    }


def _print_text(judgement: Judgement, summary: dict[str, Any], found: Manifests) -> None:
    for note, others in without_repeats(note for note in judgement.notes if not note.known):
        print_policy_warning(note.finding, f"{note.file}:{note.line}")
        if others:
            say(f"  {others}")
    for judged in judgement.workloads:
        manifest, own = judged.manifest, {f.finding: f for f in judged.findings if not f.known}
        for headline, group in by_headline(own).items():
            colour, spot = (
                "red" if has_errors(group) else "yellow",
                found.spot(manifest.file, manifest.root.line),
            )
            say(f"{spot.file}:{spot.line}: {manifest.title} {headline}", colour)
            here = all(own[f].file == spot.file and not own[f].key for f in group)
            for located in map(own.__getitem__, group):
                place = f"line {located.line}" if here else located.where
                say(f"  {place}: {located.finding.detail}")
    point_to_recommend(f.finding for f in judgement.findings if not f.known)
    parts = [f"{plural(summary['workloads'], 'workload')} checked: {fate_words(summary)}"]
    if summary["notChecked"]:
        parts.append(f"{plural(summary['notChecked'], 'object')} not checked")
    if summary["unusable"]:
        parts.append(f"{plural(summary['unusable'], 'input')} unusable")
    heading("; ".join([*parts, plural(summary["warnings"], "warning")]))
    if "known" in summary:
        heading(
            "Against the baseline: {new:,} new, {known:,} known, {mended:,} mended".format(
                **summary
            )
        )
    if summary["passedOver"]:
        say(f"Passed over: {count_words(summary['passedOver'])}")
