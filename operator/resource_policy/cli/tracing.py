"""Findings as they are shown: at the user's own files, and a repeated warning once."""

from collections.abc import Iterable, Iterator

from resource_policy.commands.offline import Judgement, Located
from resource_policy.core.model.findings import some_names
from resource_policy.files.manifests.found import Manifests, Spot

_REPEATS = 3


def trace(judgement: Judgement, found: Manifests) -> None:
    """Moves each finding from a line of helm's or kustomize's output to where its value is set."""
    for note in judgement.notes:
        _move(note, found.spot(note.file, note.line))
    for judged in (j for j in judgement.workloads if j.manifest.file in found.tracers):
        manifest, tracer = judged.manifest, found.tracers[judged.manifest.file]
        for located in judged.findings:
            finding = located.finding
            of_a_value = finding.container or finding.path[:1] == ("resources",)
            if of_a_value and judged.assessment and not finding.claim:
                _move(located, tracer.of_value(manifest, finding.container or "", finding.path))
            else:
                _move(located, tracer.of_line(manifest.root.line))


def _move(located: Located, spot: Spot) -> None:
    located.file, located.line, located.key, located.template = spot


def without_repeats(notes: Iterable[Located]) -> Iterator[tuple[Located, str]]:
    """Each to show, with words on those like it that are not. A policy's all differ."""
    alike: dict[object, list[Located]] = {}
    for note in notes:
        alike.setdefault((note.finding.rule, note.finding.policy and id(note)), []).append(note)
    for first, *others in alike.values():
        if len(others) < _REPEATS:
            yield from ((note, "") for note in (first, *others))
        else:
            places = some_names([f"{note.file}:{note.line}" for note in others])
            yield (
                first,
                f"{len(others) + 1:,} times in all, also at {places}; `check -o json` has each",
            )
