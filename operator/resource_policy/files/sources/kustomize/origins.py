"""Which file of a kustomization, or of its bases, sets a value in its output.

It follows names and patches only roughly, and so goes by the value too. An edit that rests on it
is proved by a build.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path as File
from typing import Any

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.sources.pieces import Piece, Slot, documents_of
from resource_policy.files.text import Content, read_source
from resource_policy.files.yaml.changes import comparable, get


class OverlaySources:
    def __init__(
        self, built: Content, settings: Mapping[str, Any], patches: Sequence[Piece] = ()
    ) -> None:
        """`patches` are those that come from elsewhere, after its own."""
        self._built, self._settings, self._patches = built, settings, patches

    def of_line(self, line: int) -> Spot:
        lines, documents = self._documents
        return self.of_object(documents[max(0, bisect_right(lines, line) - 1)] if documents else {})

    def of_object(self, root: Any) -> Spot:
        return origin.spot() if (origin := self.origin(root)) else Spot(self._built.file, 1)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        slots = self.slots(manifest, part, path)
        built = comparable(get(manifest.root, (*manifest.path_of(part), *path)), True)
        setting = (s for s in slots if built is not None and comparable(s.value, True) == built)
        beside = (slot for slot in slots if slot.has_resources)
        slot = next(setting, None) or next(beside, None) or next(reversed(slots), None)
        return slot.spot if slot else self.of_object(manifest.root)

    def slots(self, manifest: Manifest, part: str, path: Path) -> list[Slot]:
        """For a field of a container, or of the pod. The one that is applied last comes first."""
        return self.slots_in(manifest.root, path, manifest.path_of(part), part)

    def slots_in(self, root: Any, path: Path, place: Path = (), part: str = "") -> list[Slot]:
        origin, kind = self.origin(root), str(get(root, ("kind",)))
        name, home = (str(get(root, ("metadata", key)) or "") for key in ("name", "namespace"))
        names = origin.names if origin else [kustomize.name_before(name, self._settings)]
        homes = origin.homes if origin else [home]
        pieces = (
            piece
            for piece in self._pieces
            if piece is origin or (not piece.names and _aims_at(piece, kind, names, homes))
        )
        return [slot for piece in pieces for slot in _slots(piece, place, part, path)][::-1]

    def origin(self, root: Any) -> Piece | None:
        name, home = (get(root, ("metadata", key)) for key in ("name", "namespace"))
        kind = get(root, ("kind",))
        alike = (p for p in self._pieces if p.names[-1:] == [name] and p.root.get("kind") == kind)
        return next((piece for piece in alike if piece.homes[-1] == (home or "")), None)

    @cached_property
    def _pieces(self) -> list[Piece]:
        found = _pieces_of(File(self._built.file), self._settings, frozenset())
        of_bases = {piece.file for piece in found if not piece.own}
        for piece in found:
            piece.own &= piece.file not in of_bases
        return [*found, *self._patches]

    @cached_property
    def _documents(self) -> tuple[list[int], list[Any]]:
        found = documents_of(self._built.text)
        return [getattr(root, "line", 0) for root in found], found


def _pieces_of(file: File, settings: Mapping[str, Any], above: frozenset[File]) -> list[Piece]:
    found, own = list[Piece](), not above
    listed = (n for key in ("resources", "bases", "components") for n in _texts(settings, key))
    for path in (File(os.path.normpath(file.parent / name)) for name in listed):
        if base := kustomize.kustomization_in(path):
            if base.resolve() not in above:
                found += _pieces_of(base, kustomize.settings_of(base), above | {file.resolve()})
            continue
        for number, root in enumerate(_read(path)):
            if name := get(root, ("metadata", "name")):
                piece = Piece(str(path), number, root, own and _is_in(path, file.parent, 1))
                piece.names, piece.homes = [str(name)], [root["metadata"].get("namespace", "")]
                found.append(piece)
    written = Piece(str(file), 0, kustomize.settings_of(file) if own else settings, own)
    for key in kustomize.PATCH_KEYS:
        found += patches_in(Slot(written, (), (key,)), file.parent)
    prefix, suffix = (settings.get(key, "") for key in ("namePrefix", "nameSuffix"))
    for piece in (piece for piece in found if piece.names):
        piece.names.append(f"{prefix}{piece.names[-1]}{suffix}")
        piece.homes.append(settings.get("namespace") or piece.homes[-1])
    return found


def patches_in(listed: Slot, folder: File | None = None) -> Iterator[Piece]:
    """Of a list of them. Only with a `folder` can they be files."""
    for index, entry in enumerate(listed.value if isinstance(listed.value, list) else ()):
        text = entry.get("patch") or entry.get("path") if isinstance(entry, dict) else entry
        if not isinstance(text, str):
            continue
        if get(entry, ("patch",)) or not (text.isprintable() and folder):
            keys = (index, "patch") if isinstance(entry, dict) else (index,)
            pieces = Slot(listed.piece, listed.path, keys).pieces()
        else:
            path = File(os.path.normpath(folder / text))
            own = listed.piece.own and _is_in(path, folder)
            pieces = [Piece(str(path), n, root, own) for n, root in enumerate(_read(path))]
        for piece in pieces:
            named = {key: get(piece.root, ("metadata", key)) or "" for key in ("name", "namespace")}
            target = get(entry, ("target",))
            if not isinstance(target, dict):
                target = {key: re.escape(str(value)) for key, value in named.items()}
                target["kind"] = get(piece.root, ("kind",))
            piece.target = target
            yield piece


def _aims_at(patch: Piece, kind: str, names: list[str], homes: list[str]) -> bool:
    wanted = {"kind": [kind], "name": names, "namespace": [home or "default" for home in homes]}
    with suppress(re.error):
        return all(
            any(re.fullmatch(str(patch.target.get(key) or ".*"), str(value)) for value in values)
            for key, values in wanted.items()
        )
    return False


def _slots(piece: Piece, place: Path, part: str, path: Path) -> Iterator[Slot]:
    if not isinstance(piece.root, list):
        siblings = get(piece.root, place[:-1]) if part else None
        indexes = range(len(siblings) if isinstance(siblings, list) else 0)
        named = [(*place[:-1], n) for n in indexes if get(siblings, (n, "name")) == part]
        for holder in named if part else [place]:
            if isinstance(found := get(piece.root, holder), dict):
                for slot in piece.slots((*holder, *path)):
                    yield slot._replace(has_resources="resources" in found)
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
            for slot in piece.slots((index, "value", *(*place, *path)[len(pointer) :])):
                yield slot._replace(has_resources=True)


def _is_in(path: File, folder: File, depth: int | None = None) -> bool:
    """Through no link, which could lead to a base."""
    return folder.resolve() in path.resolve().parents[:depth]


def _texts(settings: Mapping[str, Any], key: str) -> Iterator[str]:
    return (n for n in kustomize.items_of(settings, key) if isinstance(n, str) and n.isprintable())


def _read(path: File) -> list[Any]:
    with suppress(InputError):
        return documents_of(read_source(str(path)).text)
    return []
