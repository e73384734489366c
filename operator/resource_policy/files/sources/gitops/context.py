"""What Flux's and Argo CD's objects refer to: the repository, charts, and each other."""

import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path as File
from typing import Any, NamedTuple

from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.manifests.source import Edits
from resource_policy.files.sources.bounds import confined_tree
from resource_policy.files.sources.gitops.folders import Folder
from resource_policy.files.sources.gitops.repository import Repository, address_of
from resource_policy.files.sources.gitops.units import Object, Unit
from resource_policy.files.sources.helm.packages import files_of
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.sources.kustomize.building import NAMES, kustomization_in
from resource_policy.files.sources.kustomize.copies import Overlay
from resource_policy.files.sources.tools import Tools
from resource_policy.files.text import Content, decoded, is_excluded, read_source
from resource_policy.files.yaml.changes import get, with_nulls

BOOTSTRAP = "flux-system"
"""The name of the source that a cluster is bootstrapped from."""


class Step(NamedTuple):
    """One thing that a deployer asks for."""

    deployer: Object | None
    """None for a part of the entry point."""
    make: Callable[[], Unit | list["Step"]]
    is_release: bool = False
    claim: tuple[str, str] | None = None
    """A repository's address, and a path in it."""


class Entry:
    """An entry point, with what all walks from it can share."""

    def __init__(self, given: str, tools: Tools, namespace: str, exclude: Iterable[str]) -> None:
        self.repository, self.tools = Repository(given), tools
        self.namespace, self.exclude = namespace, tuple(exclude)
        self.name = str(self.repository.entry)
        self._known: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def once(self, key: object, make: Callable[[], Any]) -> Any:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                try:
                    self._known[key] = make()
                except InputError as error:
                    self._known[key] = error
        if isinstance(found := self._known[key], InputError):
            raise found
        return found


class Context:
    """Of one walk, with some files edited."""

    def __init__(self, entry: Entry, edits: Edits) -> None:
        self.entry, self.edits = entry, edits
        self.repository, self.tools = entry.repository, entry.tools
        self.used: set[Object] = set()
        """The objects that were looked up."""
        self.assumed = ""
        """The address that was taken for this repository's, if none was known to be."""
        self._objects: dict[tuple[str, str], Object] = {}
        self._ours, self._settled = {*self.repository.remotes}, False

    def add(self, found: Object) -> None:
        self._objects[found.unit.cluster, found.title] = found
        if found.name == BOOTSTRAP and (url := get(found.root, ("spec", "url"))):
            self._ours.add(address_of(str(url)))

    def find(self, deployer: Object, kind: str, name: str, namespace: str = "") -> Object | None:
        title = f"{kind}/{namespace or deployer.namespace}/{name}"
        if found := self._objects.get((deployer.unit.cluster, title)):
            self.used.add(found)
        return found

    def is_ours(self, address: str) -> bool:
        return address == BOOTSTRAP or address in self._ours

    def recognise(self, claims: Iterable[tuple[str, str]]) -> None:
        """With no source at a remote's address, as in a fork, ours is one whose paths are here."""
        claims = list(claims)
        self._settled |= any(self.is_ours(address) for address, _ in claims)
        here = Counter(address for address, path in claims if not self._settled and self._has(path))
        for address, _ in here.most_common(1):
            self._ours.add(address)
            self.assumed = address
            self._settled = True

    def located(self, address: str, path: str) -> File:
        if not self.is_ours(address):
            raise NotFollowedError(f"it is in another repository, {address}; check it there")
        return self.repository.existing(path)

    def read(self, file: File) -> Content:
        source: Content = self.entry.once(file, lambda: read_source(str(file)))
        return source._replace(data=self.edits.get(file.resolve(), source.data))

    def values_file(self, chart: File, name: str) -> Content | None:
        """One that comes with a chart from elsewhere."""
        own = files_of(chart) if chart.is_file() else None
        name = os.path.normpath(name)
        if (
            own is None
            and (file := chart / name).resolve().is_relative_to(chart.resolve())
            and file.is_file()
        ):
            own = {name: file.read_bytes()}
        data = (own or {}).get(name)
        return None if data is None else Content(name, decoded(data, name), True, True, data)

    def overlay(
        self, folder: File, added: Mapping[str, Any], *options: str, lenient: bool = False
    ) -> Overlay:
        """It needs no kustomization of its own. If `lenient`, components may be missing."""
        present = [c for c in added.get("components", ()) if (folder / c).exists() or not lenient]
        added = {
            key: own for key, own in with_nulls({**added, "components": present}).items() if own
        }

        def make() -> Overlay:
            file, settings = kustomization_in(folder), dict(added)
            if file is None:
                settings["resources"] = [
                    str(p.relative_to(folder))
                    for p in self.repository.scan(folder)
                    if (p.is_file() or kustomization_in(p))
                    and not is_excluded(p, self.entry.exclude)
                ]
            tools = replace(self.tools, build_options=(*self.tools.build_options, *options))
            return Overlay(str(file or folder / NAMES[0]), tools, settings, self.repository.root)

        if not folder.is_dir():
            raise InputError(f"{folder} is no folder")
        found: Overlay = self.entry.once((folder, json.dumps(added), options), make)
        return found

    def folder(self, folder: File, files: Iterable[File]) -> Folder:
        own = tuple(files)
        found: Folder = self.entry.once((folder, own), lambda: Folder(folder, own))
        return found

    def chart(self, path: File, local: bool, **fields: Any) -> Chart:
        """A `local` one is in the repository, and gets its dependencies."""

        def dependencies() -> tuple[tuple[str, str], ...]:
            confined_tree(path, self.repository.root)
            return tuple(self.tools.charts.dependencies(path, self.repository.root))

        fields["options"] = (*fields.get("options", ()), *self.tools.helm_options)
        if local:
            fields["dependencies"] = self.entry.once(("dependencies", path), dependencies)
        return Chart(path=str(path), version=self.tools.version, **fields)

    def _has(self, path: str) -> bool:
        """Every repository has a top, so that says little."""
        try:
            found = self.repository.existing(path).resolve()
        except InputError:
            return False
        return found != self.repository.root or not self.repository.remotes


def given_values(name: str, values: Any) -> Content:
    """Those that are no file of their own."""
    text = values if isinstance(values, str) else json.dumps(with_nulls(values))
    return Content(name, text, True, True, text.encode())
