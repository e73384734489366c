"""Making edits on trial, and keeping those after which exactly the intended values differ.

Each Source proposes edits, and is built again with them. So is every kustomization in the input
that draws on an edited file. No file of the user's is written.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path as File
from typing import Any, NamedTuple, TypeVar

from resource_policy.api.model import Path, format_path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.intents import Intent, Part, Shift, intended, unintended
from resource_policy.files.manifests.source import Edits, Proposal, Source, Texts
from resource_policy.files.sifting import sift
from resource_policy.files.text import Content, read_source
from resource_policy.files.yaml.changes import comparable, comparable_output, get
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.text_edits import Rewritten

U = TypeVar("U")
Harm = Callable[[Content, Content], str | None]
"""Given an overlay's output before and after, what is worse about it."""


@dataclass
class Proof:
    drafts: list[Rewritten] = field(default_factory=list)
    patches: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """To add to each kustomization, once the drafts are saved."""
    values: str = ""
    """For a chart that has no values file to edit, the text of one."""
    refused: dict[Part, str] = field(default_factory=dict)
    users: list[str] = field(default_factory=list)
    """The kustomizations that draw on an edited file. Others may, outside the input."""
    contents: dict[str, bytes] = field(default_factory=dict)
    """The files that the proof rests on, as they were."""


class _Accepted(NamedTuple):
    texts: Mapping[File, str] = {}
    meant: tuple[Shift, ...] = ()


def prove(intents: Iterable[Intent], found: Manifests, harm: Harm, whole: bool = False) -> Proof:
    by_source: dict[Source, list[Intent]] = {}
    for intent in intents:
        by_source.setdefault(found.sources[intent.manifest.file], []).append(intent)
    prover = _Prover(found, harm, whole)
    # Bases first, as their edits come through to what is built on them.
    for source in sorted(by_source, key=lambda source: len(source.files)):
        prover.proof.refused |= source.mend(by_source[source], prover)
    return prover.concluded()


class _Prover:
    def __init__(self, found: Manifests, harm: Harm, whole: bool) -> None:
        self.whole, self.accepted, self.proof = whole, _Accepted(), Proof()
        self._found, self._harm = found, harm
        self._files: dict[File, Rewritten] = {}
        self._shown: set[File] = set()

    def open(self, file: str, data: bytes | None = None) -> str:
        if (path := File(file).resolve()) not in self._files:
            self._files[path] = Rewritten(file, read_source(file).data if data is None else data)
        return self.accepted.texts.get(path, self._files[path].before)

    def show(self, file: str, patches: list[dict[str, Any]] | None = None) -> None:
        self._shown.add(File(file).resolve())
        if patches:
            self.proof.patches[file] = patches
        else:
            self.proof.values = self.open(file)

    def documents(self, source: Source, file: str) -> list[Any]:
        first = source.files.isdisjoint(self.accepted.texts) and self._found.outputs.get(file)
        return [
            root for root, _ in parse((first or source.build(file, self._edits({}))).text, file)
        ]

    def attempt(
        self,
        source: Source,
        proposals: Sequence[Proposal[U]],
        write: Callable[[list[U]], Texts | None],
    ) -> list[tuple[Proposal[U], str]]:
        start = cache(lambda file: comparable(self.documents(source, file)))
        # Passwords, certificates and times differ without any edit.
        random = cache(
            lambda file: {
                *_differences(start(file), self._built(source, file, self._edits({})), ())
            }
        )

        def fault(kept: list[Proposal[U]], batch: Sequence[Proposal[U]]) -> str | None:
            if (texts := write([how for _, how in (*kept, *batch)])) is None:
                return "its layout, or an anchor in it, allows no safe edit"
            edits, intents = self._edits(texts), [i for own, _ in (*kept, *batch) for i in own]
            for file in dict.fromkeys(intent.manifest.file for own, _ in batch for intent in own):
                own = [intent for intent in intents if intent.manifest.file == file]
                try:
                    expected, found = intended(start(file), own), self._built(source, file, edits)
                    if expected != found and (
                        odd := {*_differences(expected, found, ())} - random(file)
                    ):
                        return _unexpected(min(odd, key=str), expected, found)
                except (InputError, LookupError) as error:
                    return f"after that edit {getattr(error, 'cause', 'it has other objects')}"
            changed = {File(file).resolve() for file in write([how for _, how in batch]) or texts}
            return self._upset(source, changed, edits, self._meant(intents))

        kept, failed = sift(proposals, fault)
        if texts := kept and write([how for _, how in kept]):
            new = {File(file).resolve(): text for file, text in texts.items()}
            self.accepted = _Accepted(
                {**self.accepted.texts, **new}, self._meant(i for own, _ in kept for i in own)
            )
        return failed

    def concluded(self) -> Proof:
        proof, edited = self.proof, set()
        for path, file in self._files.items():
            file.after = self.accepted.texts.get(path, file.before)
            if file.after != file.before and path not in self._shown:
                proof.drafts.append(file)
                edited.add(path)
        for overlay in self._found.overlays if self._files else ():
            proof.contents |= overlay.contents
            if edited & overlay.files:
                proof.users.append(str(File(overlay.file).parent))
        proof.contents |= self._found.contents
        return proof

    def _edits(self, more: Texts) -> Edits:
        texts = {**self.accepted.texts, **{File(file).resolve(): more[file] for file in more}}
        return {path: self._files[path].encoded(text) for path, text in texts.items()}

    def _meant(self, intents: Iterable[Intent]) -> tuple[Shift, ...]:
        """Only an overlay is held to them."""
        parts = ((i, name) for i in intents for name in i.changes) if self._found.overlays else ()
        return *self.accepted.meant, *(shift for i, name in parts for shift in i.shifts(name))

    def _built(self, source: Source, file: str, edits: Edits) -> Any:
        return comparable_output(source.build(file, edits))

    def _upset(
        self, source: Source, changed: set[File], edits: Edits, meant: Iterable[Shift]
    ) -> str | None:
        """What the edits do to the other kustomizations."""
        for overlay in self._found.overlays:
            if overlay is source or changed.isdisjoint(overlay.files) or overlay.verbatim:
                continue
            subject = f"the overlay {File(overlay.file).parent}"
            try:
                before = self._found.outputs.get(overlay.file) or overlay.build(overlay.file, {})
            except InputError as error:
                return f"{subject} uses it and can't be checked ({error.cause})"
            try:
                after = overlay.build(overlay.file, edits)
                old, new = comparable_output(before), comparable_output(after)
            except InputError as error:
                return f"{subject} would break ({error.cause})"
            if old != new and (why := self._harm(before, after) or unintended(old, new, meant)):
                return f"{subject} {why}"
        return None


def _unexpected(where: Path, expected: list[Any], found: list[Any]) -> str:
    if not where:
        return "that edit would change which objects are made"
    kind, name = (get(expected, (where[0], *path)) for path in (("kind",), ("metadata", "name")))
    right, wrong, subject = (
        get(expected, where),
        get(found, where),
        f"{format_path(where[1:])} of {kind}/{name}",
    )
    if (right, wrong) == (None, "0m"):
        return f"a null would reach {subject}, so that has to go from the file that sets it"
    return f"after that edit {subject} would be {wrong!r:.80}, and not {right!r:.80}"


def _differences(old: Any, new: Any, path: Path) -> Iterator[Path]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*path, index))
    else:
        yield path
