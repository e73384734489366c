"""Building a kustomization as it would be with some files changed, without changing them.

It is built in a temporary tree of links to the real one, where only those files are new.
"""

import os
import re
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.sources.bounds import confined, confined_tree
from resource_policy.files.sources.helm.packages import copy_chart
from resource_policy.files.sources.helm.store import ChartStore
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.sources.pieces import documents_of
from resource_policy.files.sources.tools import Tools
from resource_policy.files.text import Content, decoded, normalized
from resource_policy.files.yaml.changes import get, merged, texts_in, with_nulls
from resource_policy.files.yaml.documents import first_in
from resource_policy.files.yaml.dumping import dumped

_FREE_TEXT = frozenset(
    {
        "literals",
        "patch",
        "valuesInline",
        "images",
        "labels",
        "commonLabels",
        "annotations",
        "commonAnnotations",
    }
)
_PLUGINS = ("generators", "transformers", "validators")
_REMOTE = re.compile(r"\w+://|git@|[\w-]+(\.[\w-]+)+[/:]")
_REMEMBERED = 3


class Inflated(NamedTuple):
    """An entry of `helmCharts`."""

    file: Path
    number: int
    settings: Mapping[str, Any]
    folder: Path
    """Where kustomize looks for the chart, and pulls it to."""

    def chart(self, store: ChartStore) -> Path:
        if self.folder.is_dir():
            return self.folder
        repository, name, version = (
            str(self.settings.get(k, "")) for k in ("repo", "name", "version")
        )
        return store.get(repository, name, version)


class Overlay:
    """A kustomization, and all that it draws on."""

    def __init__(
        self,
        file: str,
        tools: Tools,
        added: Mapping[str, Any] | None = None,
        root: Path | None = None,
    ) -> None:
        """`added` are the settings of Flux or Argo CD. All that it names must be in `root`."""
        self._tools, self._added, self._root = tools, added, root
        self.file, self.folder = file, str(Path(file).parent)
        self.settings = self._with_added(kustomize.settings_of(confined(Path(file), root)))
        self.files: set[Path] = set()
        """Every file that it or one of its bases names, and those kustomizations themselves."""
        self.plain = True
        """Whether its output is just those files."""
        self.charts: list[Inflated] = []
        self.remote: list[str] = []
        self._restricted = ""
        """A file that kustomize reads only without its restriction."""
        self._roots: set[Path] = set()
        self._links: set[Path] = set()
        """The symbolic links on the way to what it names."""
        self._builds: dict[frozenset[tuple[Path, bytes]], Content | InputError] = {}
        self._lock = threading.Lock()
        self._follow(Path(file), self.settings)
        readable = (file for file in self.files if os.access(file, os.R_OK))
        self.contents = {str(file): file.read_bytes() for file in readable}

    def build(self, replaced: Mapping[Path, bytes], anew: bool = False) -> Content:
        """`replaced` has new contents by real path."""
        used = frozenset(entry for entry in replaced.items() if entry[0] in self.files)
        if anew:
            return self._build(dict(used))
        with self._lock:
            try:
                found = self._builds.pop(used, None) or self._build(dict(used))
            except InputError as error:
                found = error
            # The original and the last few are all that is asked for again.
            stale = [key for key in self._builds if key][:-_REMEMBERED]
            self._builds = {key: old for key, old in self._builds.items() if key not in stale}
            self._builds[used] = found
        if isinstance(found, InputError):
            raise found
        return found

    def _with_added(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        if not self._added:
            return settings
        both = merged((settings, self._added))
        lists = (key for key, value in self._added.items() if isinstance(value, list))
        return both | {
            key: [*with_nulls(kustomize.items_of(settings, key)), *both[key]] for key in lists
        }

    def _follow(self, file: Path, settings: Mapping[str, Any]) -> None:
        if (root := file.parent.resolve()) in self._roots:
            return
        self._roots.add(root)
        self.files.add(file.resolve())
        self.plain &= bool(settings) and kustomize.changes_nothing(settings)
        known = set(self.files)
        self._name(file, [settings.get(key) for key in _PLUGINS])
        # What configures a plugin can name files too.
        inline = (text for key in _PLUGINS for text in kustomize.items_of(settings, key))
        texts = (*(p.read_text(errors="replace") for p in self.files - known), *map(str, inline))
        self._name(file, [settings, *map(documents_of, texts)])
        pulls = "helmChartInflationGenerator" in settings or any(
            "HelmChartInflationGenerator" in t for t in texts
        )
        if pulls and self._root:  # It could read and write anywhere.
            raise NotFollowedError(
                f"{file} has a HelmChartInflationGenerator; use helmCharts in its place"
            )
        home = get(settings, ("helmGlobals", "chartHome")) or "charts"
        for number, entry in enumerate(kustomize.items_of(settings, "helmCharts")):
            name, version = (get(entry, (key,)) for key in ("name", "version"))
            inner = f"{name}-{version}/{name}" if version and entry.get("repo") else name
            if name and f"{home}{inner}".isprintable():
                folder = confined_tree(
                    Path(os.path.normpath(root / str(home) / str(inner))), self._root
                )
                self.charts.append(Inflated(file, number, entry, folder))
        listed = (
            n
            for key in ("resources", "bases", "components")
            for n in kustomize.items_of(settings, key)
        )
        self.remote += (
            n for n in map(str, listed) if _REMOTE.match(n) and not os.path.lexists(root / n)
        )

    def _name(self, file: Path, settings: Any) -> None:
        for text in filter(str.isprintable, texts_in(settings, _FREE_TEXT)):
            if self._root and "file://" in text.lower():
                raise InputError(
                    f"{text} may lead outside the repository, and so is not read", str(file)
                )
            # A generator's file may be written as KEY=PATH.
            for name in sorted({text, text.partition("=")[2]}):
                path = Path(os.path.normpath(file.parent.resolve() / name))
                links = filter(os.path.islink, (path, *path.parents))
                self._links |= {link.parent.resolve() / link.name for link in links}
                if os.path.isfile(path):  # noqa: PTH113
                    self.files.add(real := confined(path, self._root).resolve())
                    if not real.is_relative_to(file.parent.resolve()):
                        self._restricted = f"{name} is not in or below {file.parent}"
                elif os.path.isdir(path) and (base := kustomize.kustomization_in(path)):  # noqa: PTH112
                    near = Path(os.path.normpath(file.parent / name), base.name)
                    base = near if os.path.realpath(near) == os.path.realpath(base) else base
                    self._follow(base, kustomize.settings_of(confined(base, self._root)))

    def _build(self, replaced: dict[Path, bytes]) -> Content:
        options, own = self._tools.build_options, Path(self.file).resolve()
        inflates = bool(self.charts) and "--enable-helm" in options
        if not (replaced or inflates or self._added is not None):
            return kustomize.build(self.file, Path(self.folder).resolve(), *options)
        strict = self._added is None and "LoadRestrictionsNone" not in " ".join(options)
        if inflates and strict and self._restricted:
            raise InputError(f"kustomize won't build it, as {self._restricted}", self.folder)
        if self._added:
            text = decoded(replaced.get(own) or self.contents.get(str(own), b""), self.file)
            settings = first_in(normalized(text), self.file) or {}
            if isinstance(settings, dict):
                replaced[own] = dumped(self._with_added(settings)).encode()
        pulled = {
            c.folder: c.chart(self._tools.charts)
            for c in self.charts
            if inflates and not c.folder.is_dir()
        }
        with tempfile.TemporaryDirectory(prefix="resource-policy-") as name:
            top = Path(name).resolve()
            try:
                self._mirror(top, replaced, pulled)
                copy = _within(top, Path(self.folder).resolve())
                # The restriction allows no links, and Flux does without it.
                return kustomize.build(
                    self.file, copy, *options, "--load-restrictor=LoadRestrictionsNone"
                )
            except OSError as error:
                raise InputError(f"can't copy it: {error}", self.folder) from None
            except InputError as error:
                raise InputError(error.cause.replace(str(top), ""), self.folder) from None

    def _mirror(
        self, top: Path, replaced: Mapping[Path, bytes], pulled: Mapping[Path, Path]
    ) -> None:
        """kustomize writes into a chart's home, so that is no link."""
        named = self._links | self.files | {c.folder for c in self.charts if c.folder.is_dir()}
        ends = (*self._roots, *named, *replaced, *pulled)
        folders = {up for path in ends for up in path.parents} | self._roots
        own = folders | replaced.keys() | pulled.keys()
        for folder in sorted(folders):
            _within(top, folder).mkdir(exist_ok=True)
            inside = folder.is_dir() and not self._roots.isdisjoint((folder, *folder.parents))
            entries = folder.iterdir() if inside else (k for k in named if k.parent == folder)
            for entry in (entry for entry in entries if entry not in own):
                real = Path(os.path.realpath(entry))
                _within(top, entry).symlink_to(_within(top, real) if real in own else real)
        for file, data in replaced.items():
            # Never through a link, which another case of its name can be on some disks.
            with _within(top, file).open("xb") as stream:
                stream.write(data)
        for folder, chart in pulled.items():
            copy_chart(chart, _within(top, folder))


def _within(top: Path, path: Path) -> Path:
    return top.joinpath(*path.parts[1:])
