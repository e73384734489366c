"""The files that something else in the repository may use too, such as another cluster.

That isn't built, so no edit of those can be proved. Where it is unclear what a template or a
variable makes of a path, it counts as every path that it could be.
"""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path as File
from typing import Any

from resource_policy.files.errors import InputError
from resource_policy.files.sources.gitops.context import Context
from resource_policy.files.sources.gitops.repository import address_of
from resource_policy.files.sources.gitops.walk import DEPLOYERS, OF_GITOPS, Walk, group_and_kind
from resource_policy.files.sources.helm.store import local_dependencies
from resource_policy.files.sources.kustomize.building import is_kustomization, kustomization_in
from resource_policy.files.sources.pieces import documents_of
from resource_policy.files.text import SUFFIXES, read_source
from resource_policy.files.yaml.changes import get, texts_in

_TAG = re.compile(r"\{\{.*?\}\}|\$\{.*?\}")
_PATH_LINE = re.compile(r"""\bpath: *["']?([^\s"',}]+)""")
_VALUES_FILE = re.compile(r"[\w*./$-]+\.ya?ml")
_UNSEARCHED = frozenset({"values", "valuesObject", "patches", "postRenderers"})


def shared_files(walks: Sequence[Walk]) -> dict[File, str]:
    """By a file's real path, who else may use it and what to do, with {} for its name."""
    found: dict[File, str] = {}
    for root in dict.fromkeys(walk.entry.repository.root for walk in walks):
        found |= _Sharing([walk for walk in walks if walk.entry.repository.root == root]).users
    return found


class _Sharing:
    """In one repository."""

    def __init__(self, walks: Sequence[Walk]) -> None:
        self.users: dict[File, str] = {}
        self._context: Context = walks[0].context
        self._repository = repository = self._context.repository
        self._entries = {walk.entry.repository.entry.resolve() for walk in walks}
        units = [unit for walk in walks for unit in walk.units]
        reached = {file for unit in units for file in unit.files}
        folders = {unit.folder.resolve() for unit in units} | {file.parent for file in reached}
        for parent, inner, names in repository.walk():
            inner[:] = [name for name in inner if not (parent / name / ".git").exists()]
            for file in (parent / name for name in names):
                user = (
                    f"{repository.shown(file)} may use {{}} too; give its cluster with another"
                    " --gitops"
                )
                if file.resolve() in reached:
                    self._add(
                        [file.resolve()] if file.is_symlink() and parent not in folders else (),
                        user,
                    )
                elif is_kustomization(file.name):
                    self._take(parent, user, whole=True)
                else:
                    self._follow(file, user)
            inner[:] = [
                name for name in inner if not ("Chart.yaml" in names and name == "templates")
            ]
        for gap in (one for walk in walks for one in walk.gaps):
            for path in (
                self._paths(gap.deployer.root.get("spec"), [])
                if gap.deployer and gap.rests_on
                else ()
            ):
                self._take(path, f"{gap.name} may use {{}} too, and was not followed to its end")

    def _take(self, path: File, user: str, whole: bool = False) -> None:
        """What lies above an entry point is of its own cluster."""
        real = path.resolve()
        if real not in self._entries:
            own = {entry for entry in self._entries if entry.is_relative_to(real)}
            files = self._files_in(path, whole) if path.is_dir() else {real}
            self._add((file for file in files if own.isdisjoint((file, *file.parents))), user)

    def _add(self, files: Iterable[File], user: str) -> None:
        for file in sorted(files):
            if file not in self.users:
                self.users[file] = user
                self._follow(file, user)

    def _follow(self, file: File, user: str) -> None:
        """To all that the deployers in it name."""
        if file.name == "Chart.yaml":
            paths = [*self._named_by_templates(file.parent)]
        else:
            text = self._text_of(file)
            roots = documents_of(text) if OF_GITOPS.search(text) else ()
            specs = (root.get("spec") for root in roots if group_and_kind(root) in DEPLOYERS)
            paths = [path for spec in specs for path in self._paths(spec, [])]
        for path in paths:
            self._take(path, user)

    def _named_by_templates(self, chart: File) -> Iterator[File]:
        texts = map(self._text_of, sorted(chart.glob("templates/**/*")))
        if not (text := _TAG.sub("*", "\n".join(filter(OF_GITOPS.search, texts)))):
            return
        values = (documents_of(self._text_of(file)) for file in sorted(chart.glob("*.y*ml")))
        names = {*_PATH_LINE.findall(text), *_VALUES_FILE.findall(text), *texts_in([*values])}
        yield from (folders := [path for name in sorted(names) for path in self._matching(name)])
        for name in filter(_VALUES_FILE.fullmatch, sorted(names)):
            yield from (
                path for base in folders if base.is_dir() for path in self._matching(name, base)
            )

    def _paths(self, node: Any, bases: list[File]) -> Iterator[File]:
        """Of a deployer's spec. `bases` are the folders that its values files may start from."""
        if isinstance(node, list):
            for child in node:
                yield from self._paths(child, bases)
        if not isinstance(node, dict):
            return
        source = get(node, ("sourceRef", "name")) or address_of(str(node.get("repoURL")))
        names = texts_in([node.get(key) for key in ("path", "chart", "elements", "valuesFiles")])
        own = [
            path
            for name in names
            for path in self._matching(name, top=self._context.is_ours(str(source)))
        ]
        yield from own
        if generated := [*self._paths(node.get("generators"), [])]:
            yield from generated
        bases = [path for path in (*own, *generated) if path.is_dir()] or bases
        for name in texts_in([node.get(key) for key in ("components", "valueFiles")]):
            yield from (path for base in (None, *bases) for path in self._matching(name, base))
        for key in sorted(node.keys() - _UNSEARCHED - {"generators"}):
            yield from self._paths(node[key], bases)

    def _matching(self, name: str, base: File | None = None, top: bool = False) -> list[File]:
        """Only with `top` can it be the whole repository, as another's is written the same."""
        root = self._repository.root
        with suppress(InputError):
            pattern = _TAG.sub("*", re.sub(r"^\$[\w-]+/", "/", name))
            if (path := self._repository.path(pattern, base).resolve()) == root:
                return [root] if top else []
            if pattern.strip("*/."):
                found = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
                return [root / one for one in sorted(found)]
        return []

    def _files_in(self, folder: File, whole: bool) -> set[File]:
        """With `whole`, a component has none, as it is built only as a part of others."""
        with suppress(InputError, OSError):
            if (folder / "Chart.yaml").is_file() and not kustomization_in(folder):
                charts = (folder, *local_dependencies(folder, self._repository.root))
                return {
                    (c / name).resolve() for c in charts for name in ("Chart.yaml", "values.yaml")
                }
            overlay = self._context.overlay(folder, {})
            return set() if whole and overlay.settings.get("kind") == "Component" else overlay.files
        return set()

    def _text_of(self, file: File) -> str:
        with suppress(InputError):
            if (
                file.name.endswith(SUFFIXES)
                and file.resolve().is_relative_to(self._repository.root)
                and file.is_file()
            ):
                return read_source(str(file)).text
        return ""
