"""Plain files as a Source. They are one, so that an overlay is built once for all their edits."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path as File
from typing import Any

import yaml

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.intents import Intent, refusing
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Edits, Proposal, Prover, Refused, Source, Texts
from resource_policy.files.sifting import sift
from resource_policy.files.text import Content, decoded, normalized
from resource_policy.files.yaml.changes import apply, at, comparable, leaves, respelt
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.editing import Editor, Quoted, Splice, spliced
from resource_policy.files.yaml.spans import Span, descend, documents_in

_Group = list[Path]
"""The mappings that are changed together or not at all, as they go through one anchor."""
_SHARED = "an anchor shares it with something that shouldn't change"
_LAYOUT = "its layout can't be edited safely"


class PlainFiles(Source):
    file = ""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents

    def build(self, file: str, edits: Edits, anew: bool = False) -> Content:
        data = edits.get(File(file).resolve(), self._contents[file])
        return Content(file, normalized(decoded(data, file)), True)

    def origin(self, spot: Spot) -> Spot:
        return spot

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        return Spot(manifest.file, manifest.root.line_of(*manifest.path_of(part), *path))

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        by_file: dict[str, dict[Path, Intent]] = {}
        for intent in intents:
            own = by_file.setdefault(intent.manifest.file, {})
            own |= {intent.path(name): intent.only(name) for name in intent.changes}
        drafts = {f: _Draft(prover.open(f, self._contents[f]), own) for f, own in by_file.items()}

        def write(groups: list[tuple[str, _Group]]) -> Texts | None:
            paths: dict[str, list[Path]] = {}
            for file, group in groups:
                paths.setdefault(file, []).extend(group)
            texts = {file: text for file in paths if (text := drafts[file].text(paths[file]))}
            return texts if len(texts) == len(paths) else None

        proposals: list[Proposal[tuple[str, _Group]]] = []
        refused: Refused = {}
        for file, draft in drafts.items():
            proposals += (
                ([by_file[file][path] for path in group], (file, group)) for group in draft.groups
            )
            for path in by_file[file].keys() - chain(*draft.groups):
                refused |= refusing(
                    [by_file[file][path]], _SHARED if path in draft.shared else _LAYOUT
                )
        for (own_intents, _), why in prover.attempt(self, proposals, write):
            refused |= refusing(own_intents, why)
        return refused


class _Draft:
    """The changes to one file that can be made so that their document reads as intended."""

    def __init__(self, text: str, intents: Mapping[Path, Intent]) -> None:
        self.groups: list[_Group] = []
        self.shared: set[Path] = set()
        """Those that go through an anchor."""
        self._text, self._splices = text, dict[Path, list[Splice]]()
        self._wanted = {
            path: changes for path, i in intents.items() for changes in i.changes.values()
        }
        try:
            documents = documents_in(text)
        except yaml.YAMLError:
            return
        editor, by_document = Editor(text), dict[Any, dict[Span | Path, _Group]]()
        for path, changes in self._wanted.items():
            mapping = descend(documents, path)[-1]
            self._splices[path] = list(
                editor.splices(mapping, respelt(changes, partial(_written, mapping)))
            )
            trail = (span for leaf, _ in leaves(changes, path) for span in descend(documents, leaf))
            anchor = next((span for span in trail if span.shared), None)
            by_document.setdefault(path[0], {}).setdefault(anchor or path, []).append(path)
            self.shared |= {path} if anchor else set()
        for number, groups in by_document.items():
            # Each document is read by itself, or every failure would cost the whole file.
            misread = partial(self._misread, editor.extent(documents[number]))
            self.groups += sift(list(groups.values()), misread)[0]

    def text(self, paths: Iterable[Path], start: int = 0, end: int | None = None) -> str | None:
        splices = (splice for path in sorted(paths, key=str) for splice in self._splices[path])
        return spliced(
            self._text[start:end], (Splice(s.start - start, s.end - start, s.text) for s in splices)
        )

    def _misread(
        self, extent: tuple[int, int], kept: list[_Group], batch: Sequence[_Group]
    ) -> str | None:
        with suppress(InputError):
            if (text := self.text(paths := [*chain(*kept, *batch)], *extent)) is not None:
                expected = _content(self._text[slice(*extent)])
                for path in paths:
                    apply(at(expected[0], path[1:]), self._wanted[path])
                return None if _content(text) == comparable(expected) else _LAYOUT
        return _LAYOUT


def _content(text: str) -> Any:
    return comparable([found for found, _ in parse(normalized(text), "")])


def _written(mapping: Span, side: str, resource: str) -> str | None:
    found = mapping
    for key in ("resources", side, resource):
        if not ((holder := found.holder(key)) and (pair := holder.own(key))):
            return None
        found = pair[1].real
    return Quoted(found.value, found.style) if found.style in ("'", '"') else found.value
