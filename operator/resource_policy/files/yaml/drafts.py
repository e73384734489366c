"""A file's text with those changes that can be made so that it reads exactly as intended."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import yaml

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.sifting import sift
from resource_policy.files.text import normalized
from resource_policy.files.yaml.changes import apply, at, comparable, leaves, respelt
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.editing import Changes, Editor, Quoted, Splice, spliced
from resource_policy.files.yaml.spans import Span, descend, documents_in
from resource_policy.files.yaml.text_edits import Rewritten

Group = list[Path]
"""Changes that are made together or not at all, as they go through one anchor."""


class Draft(Rewritten):
    def __init__(self, file: str, data: bytes, wanted: Mapping[Path, Changes]) -> None:
        """`wanted` is by the path of a mapping, which starts with the number of its document."""
        super().__init__(file, data)
        self._wanted = wanted
        self.made: set[Path] = set()
        self.shared: set[Path] = set()
        """Those that go through an anchor."""
        self.groups: list[Group] = []
        """All that can be made."""
        self._splices: dict[Path, list[Splice]] = {}
        try:
            documents = documents_in(self.before)
        except yaml.YAMLError:
            return
        self._editor = Editor(self.before)
        for number, groups in self._grouped(documents).items():
            # Each document is read by itself, or every failure would cost the whole file.
            extent = self._editor.extent(documents[number])
            self.groups += sift(groups, partial(self._misread, extent, number))[0]
        self.keep(self.groups)

    def keep(self, groups: Iterable[Group]) -> None:
        """Make just these, provided that the whole file then reads as intended."""
        paths = set(chain.from_iterable(groups))
        if paths != self.made:
            text = self._proved((0, len(self.before)), 0, paths)
            self.after, self.made = (self.before, set()) if text is None else (text, paths)

    def data_with(self, groups: Iterable[Group]) -> bytes:
        paths = set(chain.from_iterable(groups))
        return self.encoded(self._text((0, len(self.before)), paths) or self.before)

    def _grouped(self, documents: list[Span]) -> dict[int, list[Group]]:
        by_document: dict[Any, dict[Span | Path, Group]] = {}
        for path, changes in self._wanted.items():
            mapping = descend(documents, path)[-1]
            spelt = respelt(changes, partial(_written, mapping))
            self._splices[path] = list(self._editor.splices(mapping, spelt))
            trail = (span for leaf, _ in leaves(changes, path) for span in descend(documents, leaf))
            anchor = next((span for span in trail if span.shared), None)
            by_document.setdefault(path[0], {}).setdefault(anchor or path, []).append(path)
            self.shared |= {path} if anchor else set()
        return {number: list(groups.values()) for number, groups in by_document.items()}

    def _misread(
        self, extent: tuple[int, int], number: int, kept: list[Group], batch: Sequence[Group]
    ) -> str | None:
        return "misread" if self._proved(extent, number, {*chain(*kept, *batch)}) is None else None

    def _proved(self, extent: tuple[int, int], first: int, paths: set[Path]) -> str | None:
        """That part of the text with the changes, if it reads as the old one with just those."""
        if (text := self._text(extent, paths)) is None:
            return None
        try:
            expected = dict(enumerate(self._content(self.before[slice(*extent)]), first))
            for path in paths:
                apply(at(expected, path), self._wanted[path])
            return text if self._content(text) == comparable([*expected.values()]) else None
        except InputError:
            return None

    def _text(self, extent: tuple[int, int], paths: set[Path]) -> str | None:
        start, end = extent
        splices = (splice for path in sorted(paths, key=str) for splice in self._splices[path])
        moved = (Splice(s.start - start, s.end - start, s.text) for s in splices)
        return spliced(self.before[start:end], moved)

    def _content(self, text: str) -> Any:
        return comparable([found for found, _ in parse(normalized(text), self.file)])


def _written(mapping: Span, side: str, resource: str) -> str | None:
    found = mapping
    for key in ("resources", side, resource):
        if not ((holder := found.holder(key)) and (pair := holder.own(key))):
            return None
        found = pair[1].real
    return Quoted(found.value, found.style) if found.style in ("'", '"') else found.value
