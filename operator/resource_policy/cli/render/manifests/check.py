"""What `check` found, as text and as JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

from resource_policy.cli.render.results import (
    FATES,
    assessment_json,
    fate_words,
    ignored_words,
    located_json,
    place_words,
    podless_json,
    use_json,
)
from resource_policy.cli.render.terminal import (
    heading,
    plain,
    point_to_recommend,
    print_policy_warning,
    say,
)
from resource_policy.commands.check import Checked
from resource_policy.commands.judgement import Judged, Located
from resource_policy.core.model.findings import by_headline, has_errors, plural, some_names
from resource_policy.files.manifests.found import Releases
from resource_policy.files.manifests.passed_over import count_words

_REPEATS = 3


def check_json(result: Checked) -> dict[str, Any]:
    judgement, found = result.judgement, result.found

    def workload(judged: Judged) -> dict[str, Any]:
        manifest, spot = judged.manifest, found.traced(judged.manifest.spot)
        return {
            "kind": manifest.kind,
            "namespace": manifest.namespace,
            "name": manifest.name,
            **_cluster_json(manifest.place.cluster),
            "file": plain(spot.file),
            "line": spot.line,
            **(
                assessment_json(judged.assessment)
                if judged.assessment
                else podless_json(judged.admitted)
            ),
            "findings": list(map(located_json, judged.findings)),
        }

    return {
        "workloads": map(workload, judgement.workloads),
        "warnings": list(map(located_json, judgement.notes)),
        "quotas": [
            use_json(n, line) | _cluster_json(cluster)
            for (cluster, n), one in judgement.namespaces.items()
            for line in one.quota_lines
        ],
        "errors": [
            {"file": plain(e.file), "line": e.line or None, "message": e.cause}
            for e in found.errors
        ],
        "summary": _summary(result),
    }


def print_check(result: Checked) -> None:
    judgement, summary = result.judgement, _summary(result)
    if result.found.errors and not (judgement.notes or judgement.workloads):
        return
    for note, others in without_repeats(note for note in judgement.notes if not note.known):
        print_policy_warning(note.finding, note.spot.where)
        if others:
            say(f"  {others}")
    for judged in judgement.workloads:
        manifest, own = judged.manifest, {f.finding: f.spot for f in judged.findings if not f.known}
        for headline, group in by_headline(own).items():
            top = result.found.traced(manifest.spot)
            say(
                f"{top.where}: {manifest.long_title} {headline}",
                "red" if has_errors(group) else "yellow",
            )
            here = all(own[f].file == top.file and not own[f].key for f in group)
            for finding in group:
                place = f"line {own[finding].line}" if here else place_words(own[finding])
                say(f"  {place}: {finding.detail}")
    point_to_recommend(f.finding for f in judgement.findings if not f.known)
    parts = [f"{plural(summary['workloads'], 'workload')} checked: {fate_words(summary)}"]
    if releases := result.found.releases:
        parts.append(release_words(releases))
    if summary["notChecked"]:
        parts.append(f"{plural(summary['notChecked'], 'object')} not checked")
    if summary["unusable"]:
        parts.append(f"{plural(summary['unusable'], 'input')} unusable")
    heading(
        "; ".join([*parts, plural(summary["warnings"], "warning")]) + ignored_words(result.ignored)
    )
    if "known" in summary:
        counts = (f"{summary[word]:,} {word}" for word in ("new", "known", "mended"))
        heading(f"Against the baseline: {', '.join(counts)}")
    if summary["passedOver"]:
        say(f"Passed over: {count_words(summary['passedOver'])}")


def without_repeats(notes: Iterable[Located]) -> Iterator[tuple[Located, str]]:
    """Each to show, with words on its repeats that are not."""
    alike: dict[object, list[Located]] = {}
    for note in notes:
        key = note.finding.key
        alike.setdefault((key, note.finding.path, key.policy and note.finding), []).append(note)
    for first, *others in alike.values():
        if len(others) < _REPEATS:
            yield from ((note, "") for note in (first, *others))
        else:
            places = some_names([note.spot.where for note in others])
            yield (
                first,
                f"{len(others) + 1:,} times in all, also at {places}; `check -o json` has each",
            )


def release_words(releases: Releases) -> str:
    return f"{releases.judged:,} of {plural(releases.total, 'release')} judged"


def _cluster_json(cluster: str) -> dict[str, str]:
    return {"cluster": plain(cluster)} if cluster else {}


def _summary(result: Checked) -> dict[str, Any]:
    findings, fates = result.judgement.findings, result.fates
    summary = {
        "workloads": len(result.judgement.workloads),
        **{name: fates[name] for name in FATES if name != "noNode"},
        "notChecked": result.not_checked,
        "warnings": sum(not f.finding.is_error for f in findings),
        "unusable": len(result.found.errors),
        "passedOver": result.found.passed_over.counts(),
        **({"ignored": result.ignored} if result.ignored else {}),
    }
    if result.found.releases:
        summary["releases"] = result.found.releases._asdict()
    if result.mended is not None:
        known = sum(f.known for f in findings)
        summary |= {"known": known, "new": len(findings) - known, "mended": result.mended}
    return summary
