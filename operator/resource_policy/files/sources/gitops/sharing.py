"""The files that something else in the repository uses too, such as another cluster.

No edit of those can be proved, as that isn't built.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path as File
from typing import Any

from resource_policy.files.errors import InputError
from resource_policy.files.sources.gitops.repository import address_of
from resource_policy.files.sources.gitops.units import Build, Release
from resource_policy.files.sources.gitops.walk import DEPLOYERS, OF_GITOPS, Walk, group_and_kind
from resource_policy.files.sources.kustomize.building import is_kustomization, kustomization_in
from resource_policy.files.sources.pieces import documents_of
from resource_policy.files.text import SUFFIXES, read_source
from resource_policy.files.yaml.changes import get

_TAG = re.compile(r"\{\{.*?\}\}|\$\{.*?\}")
_PATHS = ("path", "chart", "components", "valuesFiles", "valueFiles")


class Sharing:
    def __init__(self, walks: Sequence[Walk]) -> None:
        self.users: dict[File, str] = {}
        """By a file's real path, one that uses it."""
        self._entries = {walk.entry.repository.entry.resolve() for walk in walks}
        units = [unit for walk in walks for unit in walk.units]
        reached = {file for unit in units for file in unit.files}
        tops = {File(unit.maker.file).resolve() for unit in units if isinstance(unit, Build)}
        reached |= {unit.folder.resolve() for unit in units if isinstance(unit, Release)}
        for self._walk in {walk.entry.repository.root: walk for walk in walks}.values():
            repository = self._walk.entry.repository
            every = (parent / name for parent, _, names in repository.walk() for name in names)
            for file in (one for one in every if reached.isdisjoint((one.resolve(), *one.parents))):
                user = str(repository.shown(file))
                if not is_kustomization(file.name):
                    self._follow(self._deployers_in(file), user)
                elif tops.isdisjoint(own := self._files_in(file.parent, whole=True)):
                    self._add(own, user)
        for self._walk in walks:
            for gap in (one for one in self._walk.gaps if one.deployer and one.rests_on):
                assert gap.deployer is not None
                self._follow([gap.deployer.root], f"{gap.name}, which was not followed,")
        # What a chart of Applications makes for another cluster is unknown, and may be the same.
        for unit in (one for one in units if one.deployer):
            assert unit.deployer is not None
            above = unit.deployer.unit
            if isinstance(above, Release) and (
                other := self.users.get((above.folder / "Chart.yaml").resolve())
            ):
                self.users |= dict.fromkeys(unit.files, other)

    def _add(self, files: Iterable[File], user: str) -> None:
        for file in files:
            if file not in self.users and self._entries.isdisjoint((file, *file.parents)):
                self.users[file] = user
                self._follow(self._deployers_in(file), user)

    def _deployers_in(self, file: File) -> list[Any]:
        with suppress(InputError):
            inside = file.resolve().is_relative_to(self._walk.entry.repository.root)
            readable = inside and file.name.endswith(SUFFIXES) and file.is_file()
            if readable and OF_GITOPS.search(text := read_source(str(file)).text):
                return [root for root in documents_of(text) if group_and_kind(root) in DEPLOYERS]
        return []

    def _follow(self, deployers: Iterable[Any], user: str) -> None:
        for root in deployers:
            for path in self._paths(root.get("spec"), None):
                if path.resolve() not in self._entries:
                    self._add(self._files_in(path) if path.is_dir() else [path.resolve()], user)

    def _paths(self, node: Any, base: File | None) -> Iterator[File]:
        """All that it may name here. A part that a template fills in can be anything."""
        if isinstance(node, list):
            for child in node:
                yield from self._paths(child, base)
        if not isinstance(node, dict):
            return
        for key in _PATHS:
            for name in node[key] if isinstance(node.get(key), list) else [node.get(key)]:
                found = self._matching(name, None if key in ("path", "chart") else base, node)
                base = found[0] if key == "path" and len(found) == 1 else base
                yield from found
        for key in node.keys() - {"values", "valuesObject", "patches", "postRenderers"}:
            yield from self._paths(node[key], base)

    def _matching(self, name: Any, base: File | None, holder: Any) -> list[File]:
        repository = self._walk.entry.repository
        if not isinstance(name, str):
            return []
        with suppress(InputError, ValueError, OSError):
            pattern = _TAG.sub("*", re.sub(r"^\$[\w-]+/", "/", name))
            if (path := repository.path(pattern, base).resolve()) == repository.root:
                source = get(holder, ("sourceRef", "name")) or address_of(
                    str(holder.get("repoURL"))
                )
                return [path] if self._walk.context.is_ours(str(source)) else []
            if pattern.strip("*/."):
                return sorted(repository.root.glob(str(path.relative_to(repository.root))))
        return []

    def _files_in(self, folder: File, whole: bool = False) -> set[File]:
        """With `whole`, a component has none, as it is built only as a part of others."""
        context = self._walk.context
        with suppress(InputError, OSError):
            if (folder / "Chart.yaml").is_file() and not kustomization_in(folder):
                return {(folder / name).resolve() for name in ("Chart.yaml", "values.yaml")}
            overlay = context.overlay(folder, {})
            return set() if whole and overlay.settings.get("kind") == "Component" else overlay.files
        return set()
