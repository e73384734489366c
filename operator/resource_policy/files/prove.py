"""Making edits on trial, and keeping those after which exactly the intended values differ.

Each Source proposes edits, and is built again with them. So is every kustomization in the input
that draws on an edited file. No file of the user's is written.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path as File
from typing import Any, NamedTuple, TypeVar

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.intents import Intent, Part, Shift, intended, unintended
from resource_policy.files.manifests.source import Edits, Proposal, Source, Texts
from resource_policy.files.manifests.unexpected import unexpected
from resource_policy.files.sifting import sift
from resource_policy.files.text import Content, read_source
from resource_policy.files.yaml.changes import comparable, comparable_output
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.text_edits import Rewritten

U = TypeVar("U")
_SOPS = re.compile(r"""^(?:\s*")?sops"?:""", re.MULTILINE)
_HEADER = re.compile(r"(?:\s*(?:#.*|---))*")
_GENERATED = re.compile(
    r"\bdo not edit(?: this file| by hand| manually| directly|\W*$|[.!])|@generated"
    r"|#\W*(?:code |file |this \w+ (?:is|was|has been) )?(?:auto(?:matically)?\W?)?generated\b",
    re.IGNORECASE | re.MULTILINE,
)
Harm = Callable[[Content, Content], str | None]
"""Given an overlay's output before and after, what is worse about it."""


@dataclass
class Proof:
    drafts: list[Rewritten] = field(default_factory=list)
    patches: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """To add to each kustomization, once the drafts are saved."""
    values: dict[str, str] = field(default_factory=dict)
    """For each chart that has no values file to edit, the text of one."""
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
    prover = _Prover(found, harm, whole)
    for intent in intents:
        prover.proof.refused |= (held := intent.held_by_variables())
        if free := {
            n: own for n, own in intent.changes.items() if (intent.manifest, n) not in held
        }:
            source = found.sources[intent.manifest.file]
            by_source.setdefault(source, []).append(Intent(intent.manifest, free))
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
        self._sources = {*found.sources.values()}

    def open(self, file: str, data: bytes | None = None) -> str:
        if (path := File(file).resolve()) not in self._files:
            self._files[path] = Rewritten(file, read_source(file).data if data is None else data)
        return self.accepted.texts.get(path, self._files[path].before)

    def show(self, source: Source, file: str, patches: list[dict[str, Any]] | None = None) -> None:
        self._shown.add(File(file).resolve())
        if patches:
            self.proof.patches[file] = patches
        else:
            self.proof.values[source.file] = self.open(file)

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
                *_differences(
                    start(file),
                    comparable_output(source.build(file, self._edits({}), anew=True)),
                    (),
                )
            }
        )

        def fault(kept: list[Proposal[U]], batch: Sequence[Proposal[U]]) -> str | None:
            if (texts := write([how for _, how in (*kept, *batch)])) is None:
                return "its layout, or an anchor in it, allows no safe edit"
            edits, intents = self._edits(texts), [i for own, _ in (*kept, *batch) for i in own]
            own_texts = write([how for _, how in batch]) or texts
            if why := next(filter(None, (_hands_off(f, self.open(f)) for f in own_texts)), None):
                return why
            # What the batch leaves as it is has been proved with those that are kept.
            earlier = self._edits((kept and write([how for _, how in kept])) or {})
            meant = [intent.manifest.file for own, _ in batch for intent in own]
            try:
                others = [*source.touched(earlier, edits)]
            except InputError as error:
                return f"after that edit {error.cause}"
            for file in dict.fromkeys((*meant, *others)):
                own = [intent for intent in intents if intent.manifest.file == file]
                try:
                    expected = intended(start(file), own)
                    found = comparable_output(source.build(file, edits))
                    if expected != found and (
                        odd := {*_differences(expected, found, ())} - random(file)
                    ):
                        where = "" if file in meant else f"{file} uses it too, and "
                        return where + unexpected(min(odd, key=str), expected, found)
                except (InputError, LookupError) as error:
                    return f"after that edit {getattr(error, 'cause', 'it has other objects')}"
            changed = {File(file).resolve() for file in own_texts}
            return self._shared(source, earlier, edits) or self._upset(
                source, changed, edits, self._meant(intents)
            )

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

    def _shared(self, source: Source, before: Edits, after: Edits) -> str | None:
        """What a cluster syncs is changed only by its own Source."""
        try:
            used = (
                name for other in self._sources - {source} for name in other.touched(before, after)
            )
            return next((f"{name} uses it too, and would change" for name in used), None)
        except InputError as error:
            return f"after that edit {error.cause}"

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


def _hands_off(file: str, text: str) -> str | None:
    if (header := _HEADER.match(text)) and _GENERATED.search(header[0]):
        return f"{file} says that it is generated, so change what it is made from"
    return f"{file} is signed by SOPS, so edit it with that" if _SOPS.search(text) else None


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
