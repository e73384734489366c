"""Building a kustomization as it would be with some files changed, without changing them.

It is built in a temporary tree of links to the real one, where only those files are new.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from resource_policy.files.errors import InputError
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.text import Content


class Overlay:
    """A kustomization, and all that it draws on."""

    def __init__(self, file: str, options: Sequence[str] = ()) -> None:
        self._options = options
        self.file, self.folder = file, str(Path(file).parent)
        self.settings = kustomize.settings_of(Path(file))
        self.files: set[Path] = set()
        """Every file that it or one of its bases names, and those kustomizations themselves."""
        self.plain = True
        """Whether its output is just those files."""
        self._roots: set[Path] = set()
        self._links: set[Path] = set()
        """The symbolic links on the way to what it names."""
        self._builds: dict[frozenset[tuple[Path, bytes]], Content | InputError] = {}
        self._follow(Path(file))
        readable = (file for file in self.files if os.access(file, os.R_OK))
        self.contents = {str(file): file.read_bytes() for file in readable}

    def build(self, replaced: Mapping[Path, bytes]) -> Content:
        """`replaced` has new contents by real path."""
        used = frozenset(entry for entry in replaced.items() if entry[0] in self.files)
        if used not in self._builds:
            # The original and the last one are all that is asked for again.
            self._builds = {key: old for key, old in self._builds.items() if not key}
            try:
                self._builds[used] = (
                    self._build(dict(used)) if used else kustomize.build(self.folder, self._options)
                )
            except InputError as error:
                self._builds[used] = error
        if isinstance(found := self._builds[used], InputError):
            raise found
        return found

    def _follow(self, file: Path) -> None:
        if (root := file.parent.resolve()) in self._roots:
            return
        settings = kustomize.settings_of(file)
        self._roots.add(root)
        self.files.add(file.resolve())
        self.plain &= bool(settings) and kustomize.changes_nothing(settings)
        for text in _texts(settings):
            # A generator's file may be written as KEY=PATH.
            for name in {text, text.partition("=")[2]}:
                path = Path(os.path.normpath(root / name))
                links = filter(os.path.islink, (path, *path.parents))
                self._links |= {link.parent.resolve() / link.name for link in links}
                if os.path.isfile(path):  # noqa: PTH113
                    self.files.add(path.resolve())
                elif os.path.isdir(path) and (base := kustomize.kustomization_in(path)):  # noqa: PTH112
                    self._follow(base)

    def _build(self, replaced: Mapping[Path, bytes]) -> Content:
        with tempfile.TemporaryDirectory(prefix="resource-policy-") as name:
            top = Path(name).resolve()
            try:
                self._mirror(top, replaced)
                copy = _within(top, Path(self.folder).resolve())
                # The original was built with the restriction, which allows no links.
                return kustomize.build_copy(
                    self.folder, copy, *self._options, "--load-restrictor=LoadRestrictionsNone"
                )
            except OSError as error:
                raise InputError(f"can't copy it: {error}", self.folder) from None
            except InputError as error:
                raise InputError(error.cause.replace(str(top), ""), self.folder) from None

    def _mirror(self, top: Path, replaced: Mapping[Path, bytes]) -> None:
        named = self._links | self.files
        ends = (*self._roots, *named, *replaced)
        folders = {up for path in ends for up in path.parents} | self._roots
        own = folders | replaced.keys()
        for folder in sorted(folders):
            _within(top, folder).mkdir(exist_ok=True)
            inside = not self._roots.isdisjoint((folder, *folder.parents))
            entries = folder.iterdir() if inside else (k for k in named if k.parent == folder)
            for entry in (entry for entry in entries if entry not in own):
                real = Path(os.path.realpath(entry))
                _within(top, entry).symlink_to(_within(top, real) if real in own else real)
        for file, data in replaced.items():
            # Never through a link, which another case of its name can be on some disks.
            with _within(top, file).open("xb") as stream:
                stream.write(data)


def _within(top: Path, path: Path) -> Path:
    return top.joinpath(*path.parts[1:])


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _texts(child)
    elif isinstance(node, str) and node.isprintable():
        yield node
