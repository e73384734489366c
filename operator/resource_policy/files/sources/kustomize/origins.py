"""Which file of a kustomization, or of its bases, sets a value in its output.

It follows names and patches only roughly, and so goes by the value too. An edit that rests on it
is proved by a build.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path as File
from typing import Any, NamedTuple

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.text import Content, read_source
from resource_policy.files.yaml.changes import comparable, get
from resource_policy.files.yaml.documents import Fields, parse


@dataclass(eq=False)
class Piece:
    """One document: a whole object, or a patch."""

    file: str
    number: int
    root: Any
    own: bool
    """Whether it belongs to the overlay itself, and not to a base."""
    inline: Path = ()
    """Where its text is, if that is in the kustomization."""
    offset: int = 0
    target: Mapping[str, Any] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    """Each that a whole object has had, and likewise its namespaces."""
    homes: list[str] = field(default_factory=list)

    def spot(self, path: Path = ()) -> Spot:
        holder = Fields(1)
        holder[""], holder.lines[""] = self.root, getattr(self.root, "line", 1)
        return Spot(self.file, self.offset + holder.line_of("", *path))


class Slot(NamedTuple):
    """Where a piece has one field of a container, or would have it."""

    piece: Piece
    holder: Path
    """A mapping that exists: the container, or an operation of a JSON patch."""
    keys: Path
    has_resources: bool

    @property
    def value(self) -> Any:
        return get(self.piece.root, (*self.holder, *self.keys))


class OverlaySources:
    def __init__(self, built: Content) -> None:
        self._built = built

    def of_line(self, line: int) -> Spot:
        lines, documents = self._documents
        root = documents[max(0, bisect_right(lines, line) - 1)] if documents else {}
        name, home = (get(root, ("metadata", key)) for key in ("name", "namespace"))
        origin = self._origin(get(root, ("kind",)), name, home)
        return origin.spot() if origin else Spot(self._built.file, 1)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        slots = self.slots(manifest, part, path)
        built = comparable(get(manifest.root, (*manifest.path_of(part), *path)), True)
        setting = (s for s in slots if built is not None and comparable(s.value, True) == built)
        if slot := next(setting, None) or next((s for s in slots if s.has_resources), None):
            return slot.piece.spot((*slot.holder, *slot.keys))
        return slots[-1].piece.spot(slots[-1].holder) if slots else self.of_line(manifest.root.line)

    def slots(self, manifest: Manifest, part: str, path: Path) -> list[Slot]:
        """The one that is applied last comes first."""
        origin = self._origin(
            manifest.kind, manifest.name, manifest.root["metadata"].get("namespace")
        )
        settings = kustomize.settings_of(File(self._built.file))
        names = origin.names if origin else [kustomize.name_before(manifest.name, settings)]
        homes = origin.homes if origin else [manifest.namespace]
        pieces = (
            piece
            for piece in self._pieces
            if piece is origin or (not piece.names and _aims_at(piece, manifest.kind, names, homes))
        )
        return [slot for piece in pieces for slot in _slots(piece, manifest, part, path)][::-1]

    @cached_property
    def _pieces(self) -> list[Piece]:
        found = _pieces_of(File(self._built.file), frozenset())
        of_bases = {piece.file for piece in found if not piece.own}
        for piece in found:
            piece.own &= piece.file not in of_bases
        return found

    @cached_property
    def _documents(self) -> tuple[list[int], list[Any]]:
        found = _parsed(self._built.text)
        return [getattr(root, "line", 0) for root in found], found

    def _origin(self, kind: object, name: object, home: object) -> Piece | None:
        alike = (p for p in self._pieces if p.names[-1:] == [name] and p.root["kind"] == kind)
        return next((piece for piece in alike if piece.homes[-1] == (home or "")), None)


def _pieces_of(file: File, above: frozenset[File]) -> list[Piece]:
    settings, found, own = kustomize.settings_of(file), list[Piece](), not above
    listed = (n for key in ("resources", "bases", "components") for n in _texts(settings, key))
    for path in (File(os.path.normpath(file.parent / name)) for name in listed):
        if base := kustomize.kustomization_in(path):
            found += [] if base.resolve() in above else _pieces_of(base, above | {file.resolve()})
            continue
        for number, root in enumerate(_read(path)):
            if get(root, ("kind",)) and (name := get(root, ("metadata", "name"))):
                piece = Piece(str(path), number, root, own and _is_in(path, file.parent, 1))
                piece.names, piece.homes = [str(name)], [root["metadata"].get("namespace", "")]
                found.append(piece)
    for key in kustomize.PATCH_KEYS:
        for index, entry in enumerate(kustomize.items_of(settings, key)):
            found += _patches(file, settings, (key, index), entry, own)
    prefix, suffix = (settings.get(key, "") for key in ("namePrefix", "nameSuffix"))
    for piece in (piece for piece in found if piece.names):
        piece.names.append(f"{prefix}{piece.names[-1]}{suffix}")
        piece.homes.append(settings.get("namespace") or piece.homes[-1])
    return found


def _patches(file: File, settings: Any, where: Path, entry: Any, own: bool) -> Iterator[Piece]:
    text = entry.get("patch") or entry.get("path") if isinstance(entry, dict) else entry
    if not isinstance(text, str):
        return
    if get(entry, ("patch",)) or not text.isprintable():
        inline = (*where, "patch") if isinstance(entry, dict) else where
        offset = settings.line_of(*inline) - ("\n" not in text)
        pieces = [Piece(str(file), n, r, own, inline, offset) for n, r in enumerate(_parsed(text))]
    else:
        path = File(os.path.normpath(file.parent / text))
        own = own and _is_in(path, file.parent)
        pieces = [Piece(str(path), n, root, own) for n, root in enumerate(_read(path))]
    for piece in pieces:
        named = {key: get(piece.root, ("metadata", key)) or "" for key in ("name", "namespace")}
        own_target = {key: re.escape(str(value)) for key, value in named.items()}
        target = get(entry, ("target",))
        piece.target = (
            target
            if isinstance(target, dict)
            else own_target | {"kind": get(piece.root, ("kind",))}
        )
        yield piece


def _aims_at(patch: Piece, kind: str, names: list[str], homes: list[str]) -> bool:
    wanted = {"kind": [kind], "name": names, "namespace": [home or "default" for home in homes]}
    with suppress(re.error):
        return all(
            any(re.fullmatch(str(patch.target.get(key) or ".*"), str(value)) for value in values)
            for key, values in wanted.items()
        )
    return False


def _slots(piece: Piece, manifest: Manifest, part: str, path: Path) -> Iterator[Slot]:
    place = manifest.path_of(part)
    if not isinstance(piece.root, list):
        siblings = get(piece.root, place[:-1]) if part else None
        indexes = range(len(siblings) if isinstance(siblings, list) else 0)
        named = [(*place[:-1], n) for n in indexes if get(siblings, (n, "name")) == part]
        for holder in named if part else [place]:
            if isinstance(found := get(piece.root, holder), dict):
                yield Slot(piece, holder, path, "resources" in found)
        return
    whole = tuple(map(str, (*place, *path)))
    for index, operation in enumerate(piece.root):
        steps = str(get(operation, ("path",))).split("/")[1:]
        pointer = tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)
        if (
            part
            and get(operation, ("value", "name")) == part
            and pointer[:-1] == whole[: len(place) - 1]
        ):
            pointer = whole[: len(place)]
        sets = get(operation, ("op",)) in ("add", "replace")
        if sets and len(pointer) >= len(place) and whole[: len(pointer)] == pointer:
            yield Slot(piece, (index,), ("value", *whole[len(pointer) :]), True)


def _is_in(path: File, folder: File, depth: int | None = None) -> bool:
    """Through no link, which could lead to a base."""
    return folder.resolve() in path.resolve().parents[:depth]


def _texts(settings: Mapping[str, Any], key: str) -> Iterator[str]:
    return (n for n in kustomize.items_of(settings, key) if isinstance(n, str) and n.isprintable())


def _read(path: File) -> list[Any]:
    with suppress(InputError):
        return _parsed(read_source(str(path)).text)
    return []


def _parsed(text: str) -> list[Any]:
    with suppress(InputError):
        return [root for root, _ in parse(text, "")]
    return []
