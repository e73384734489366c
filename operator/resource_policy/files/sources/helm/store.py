"""Charts by name and version: from the folders of --charts, from a cache, or by `helm pull`."""

import hashlib
import os
import re
import tarfile
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from semantic_version import NpmSpec, Version

from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.sources.bounds import confined_tree
from resource_policy.files.sources.helm.rendering import helm
from resource_policy.files.sources.programs import output_of
from resource_policy.files.yaml.documents import Fields, fields_in

_PULLS_AT_ONCE = 4
_EXACT = re.compile(r"v?\d+\.\d+\.\d+([-+_][\w.+-]*)?|sha256:\w+")


class ChartStore:
    def __init__(self, folders: Sequence[str] = ()) -> None:
        if missing := next((name for name in folders if not Path(name).is_dir()), None):
            raise InputError("no such folder; --charts takes one that holds charts", missing)
        self._folders, self._turns = folders, threading.Semaphore(_PULLS_AT_ONCE)
        self._locks: dict[tuple[str, ...], threading.Lock] = {}
        self._found: dict[tuple[str, ...], Path | str] = {}
        self._unreachable: dict[str, str] = {}

    def get(self, repository: str, name: str, version: str, plain_http: bool = False) -> Path:
        """`version` may be a range. Raises NotFollowedError."""
        key = repository.rstrip("/"), name, version
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._found:
                own = self._at_hand.get(name, {})
                try:
                    chosen = newest(own, version)
                    self._found[key] = own[chosen] if chosen else self._pulled(*key, plain_http)
                except (InputError, OSError) as error:
                    self._found[key] = str(getattr(error, "cause", error))
        if isinstance(found := self._found[key], str):
            title = f"{name} {version}".strip()
            raise NotFollowedError(
                f"its chart {title} is not at hand, and {found}; give it with --charts"
            )
        return found

    def dependencies(
        self, chart: Path, root: Path, above: frozenset[Path] = frozenset()
    ) -> Iterator[tuple[str, str]]:
        """What `helm dependency build` would add: each place in the chart, and what goes there."""
        if chart.resolve() in above:
            raise InputError(f"the chart {chart} depends on itself")
        present = {_described(inner).get("name") for inner in chart.glob("charts/*")}
        locked = _listed(chart, "Chart.lock", "requirements.lock")
        wanted = _listed(chart, "Chart.yaml", "requirements.yaml")
        for number, (name, version, repository) in enumerate(dict.fromkeys(wanted)):
            if name in present:
                continue
            if repository.startswith("file://"):
                inner = Path(os.path.normpath(chart / repository.removeprefix("file://")))
                yield f"charts/{number}", str(confined_tree(inner, root))
                deeper = self.dependencies(inner, root, above | {chart.resolve()})
                yield from ((f"charts/{number}/{place}", path) for place, path in deeper)
            else:
                version = newest((v for n, v, _ in locked if n == name), version) or version
                yield f"charts/{number}", str(self.get(repository, name, version))

    @cached_property
    def _at_hand(self) -> dict[str, dict[str, Path]]:
        found: dict[str, dict[str, Path]] = {}
        for top in self._folders:
            for parent, folders, files in os.walk(top):
                charts = [
                    Path(parent, name)
                    for name in sorted(files)
                    if name.endswith((".tgz", ".tar.gz"))
                ]
                if "Chart.yaml" in files:
                    charts, folders[:] = [Path(parent)], []
                for chart, about in zip(charts, map(_described, charts), strict=True):
                    found.setdefault(str(about.get("name")), {})[str(about.get("version"))] = chart
        return found

    def _pulled(self, repository: str, name: str, version: str, plain_http: bool) -> Path:
        if not repository.startswith(("http://", "https://", "oci://")):
            raise InputError(
                f'"{repository}" is no address to pull it from'
                if repository
                else "its source is unknown"
            )
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        digest = hashlib.sha256(f"{repository}/{name}".encode()).hexdigest()[:24]
        folder = cache / "resource-policy" / "charts" / digest
        if _EXACT.fullmatch(version) and (kept := folder / f"{quote(version, '')}.tgz").is_file():
            return kept
        flags = ["--plain-http"] if plain_http else []
        if version.startswith("sha256:"):
            name = f"{name}@{version}"
        elif version:
            flags.append(f"--version={version}")
        oci = repository.startswith("oci://")
        flags += ["--", f"{repository}/{name}"] if oci else [f"--repo={repository}", "--", name]
        folder.mkdir(parents=True, exist_ok=True)
        with self._turns, tempfile.TemporaryDirectory(dir=folder) as inbox:
            if repository in self._unreachable:
                raise InputError(self._unreachable[repository])
            try:
                output_of([helm(name), "pull", f"--destination={inbox}", *flags], "pull", name)
            except InputError as error:
                if "cannot be reached" in error.cause:
                    self._unreachable[repository] = error.cause
                raise
            (package,) = Path(inbox).iterdir()
            real = version if _EXACT.fullmatch(version) else str(_described(package).get("version"))
            return package.replace(folder / f"{quote(real, '')}.tgz")


def local_dependencies(chart: Path, root: Path) -> set[Path]:
    """The charts in the repository that it draws on, however indirectly."""
    found, left = set[Path](), [chart]
    while left:
        above = left.pop()
        listed = (
            repository for *_, repository in _listed(above, "Chart.yaml", "requirements.yaml")
        )
        named = (
            above / one.removeprefix("file://")
            for one in listed
            if one.startswith("file://") and one.isprintable()
        )
        own = {one.resolve() for one in (*named, *above.glob("charts/*/"))} - found
        left += (new := {one for one in own if one.is_relative_to(root)})
        found |= new
    return found


def newest(versions: Iterable[str], wanted: str) -> str | None:
    """Helm's ranges are npm's, but for commas, blanks and a leading v."""
    parsed: dict[Version, str] = {}
    for text in versions:
        if text.removeprefix("v") == wanted.removeprefix("v").replace("_", "+"):
            return text
        with suppress(ValueError):
            parsed[Version.coerce(text.removeprefix("v"))] = text
    with suppress(ValueError, AttributeError):
        terms = re.sub(r"(?<=[<>=~^])\s+|\bv(?=\d)", "", wanted.replace("~>", "~"))
        return parsed.get(NpmSpec(" ".join(terms.replace(",", " ").split()) or "*").select(parsed))
    return None


def _described(chart: Path) -> Fields:
    """Its Chart.yaml, which is empty for anything but a chart."""
    with suppress(OSError, EOFError, tarfile.TarError):
        if chart.is_dir():
            return fields_in((chart / "Chart.yaml").read_bytes())
        with tarfile.open(chart) as package:
            top = (m for m in package if m.name.partition("/")[2] == "Chart.yaml" and m.isfile())
            if stream := next(map(package.extractfile, top), None):
                return fields_in(stream.read())
    return Fields(1)


def _listed(chart: Path, *files: str) -> list[tuple[str, str, str]]:
    lists = (
        fields_in(file.read_bytes()).get("dependencies")
        for file in map(chart.joinpath, files)
        if file.is_file()
    )
    return [
        (str(one.get("name")), str(one.get("version", "")), str(one.get("repository", "")))
        for own in lists
        if isinstance(own, list)
        for one in own
        if isinstance(one, dict)
    ]
