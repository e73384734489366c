"""Edits at those places, and trying one after another until the prover keeps one."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from resource_policy.api.model import Path
from resource_policy.files.manifests.intents import Intent, refusing
from resource_policy.files.manifests.source import Prover, Refused, Source
from resource_policy.files.sources.pieces import Slot
from resource_policy.files.yaml.changes import put
from resource_policy.files.yaml.editing import Changes
from resource_policy.files.yaml.text_edits import appended, edited, edited_within


class Edit(NamedTuple):
    writes: tuple[tuple[Slot, str | None], ...] = ()
    additions: tuple[tuple[Slot, Any], ...] = ()
    """Lists, each with an item for its end."""

    @property
    def files(self) -> set[str]:
        return {slot.piece.file for slot, _ in (*self.writes, *self.additions)}

    @property
    def effect(self) -> Hashable:
        return frozenset(
            (slot.piece.file, slot.piece.inline, slot.piece.number, slot.path, str(value))
            for slot, value in (*self.writes, *self.additions)
        )


Options = dict[tuple[Intent, ...], Iterable[Edit]]
"""For what changes together or not at all, the ways to do that, the best first."""


def in_turn(
    source: Source,
    prover: Prover,
    options: Options,
    barred: Callable[[str], str | None] = lambda _: None,
) -> Refused:
    """`barred` says why a file may not be edited."""
    failures: dict[tuple[Intent, ...], str] = {}
    bars = dict.fromkeys(options, "no place to set that was found in the files")

    def allowed(group: tuple[Intent, ...]) -> Iterator[Edit]:
        for edit in {one.effect: one for one in options[group]}.values():
            if why := next(filter(None, map(barred, sorted(edit.files))), None):
                bars[group] = why
            else:
                yield edit

    left = {group: allowed(group) for group in options}
    while True:
        # Those that want the same edit of a file that they share can only have it together.
        alike: dict[Hashable, tuple[Edit, list[tuple[Intent, ...]]]] = {}
        for group, edits in left.items():
            if edit := next(edits, None):
                alike.setdefault(edit.effect, (edit, []))[1].append(group)
        if not alike:
            break
        batch = [([i for group in groups for i in group], edit) for edit, groups in alike.values()]
        failed = prover.attempt(source, batch, lambda edits: texts_with(edits, prover.open))
        reasons = {edit.effect: why for (_, edit), why in failed}
        for effect, group in ((e, group) for e, (_, groups) in alike.items() for group in groups):
            if effect in reasons:
                failures[group] = reasons[effect]
            else:
                del left[group]
    return {
        part: why
        for group in left
        for part, why in refusing(group, failures.get(group, bars[group])).items()
    }


def texts_with(edits: Iterable[Edit], text_of: Callable[[str], str]) -> Mapping[str, str] | None:
    """By file. None if one can't be edited safely."""
    wanted: dict[tuple[str, Path], dict[Path, Changes]] = {}
    added: dict[tuple[str, Path], list[Any]] = {}
    for edit in edits:
        for slot, value in edit.writes:
            own = wanted.setdefault((slot.piece.file, slot.piece.inline), {})
            put(own.setdefault((slot.piece.number, *slot.holder), {}), slot.keys, value)
        for slot, item in edit.additions:
            added.setdefault((slot.piece.file, (slot.piece.number, *slot.path)), []).append(item)
    texts: dict[str, str] = {}
    every: list[tuple[tuple[str, Path], Any]] = [*wanted.items(), *added.items()]
    for (file, where), what in every:
        old = texts.get(file) or text_of(file)
        if isinstance(what, list):
            new = appended(old, where, what)
        else:
            new = edited_within(old, where, what) if where else edited(old, what)
        if new is None:
            return None
        texts[file] = new
    return texts
