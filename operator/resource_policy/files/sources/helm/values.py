"""A chart's values, layer by layer, and the keys in them that may hold a container's resources."""

import io
import re
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path as File
from typing import Any, NamedTuple

from resource_policy.api.model import Path
from resource_policy.api.quantity import QuantityError, parse_quantity
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.files.errors import InputError
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.text import Content, decoded, normalized
from resource_policy.files.yaml.changes import SIDES, get
from resource_policy.files.yaml.documents import Fields, parse

_REFERENCE = re.compile(rb"\.Values((?:\.\w+)*?\.\w*[rR]esources)\b")
_ON_UPGRADE = re.compile(rb"\.Release\.Is(Upgrade|Install)")
_AN_AMOUNT = re.compile("cpu|mem", re.IGNORECASE)
_Files = Mapping[str, bytes]


class Layer(NamedTuple):
    file: str
    """Empty for one in a package."""
    root: Fields
    prefix: Path = ()
    """The keys above a subchart's values."""

    def within(self, path: Path) -> Path | None:
        if path[:1] == ("global",):
            return path
        return path[len(self.prefix) :] if path[: len(self.prefix)] == self.prefix else None

    def sets(self, path: Path) -> bool:
        return (own := self.within(path)) is not None and get(self.root, own) is not None


class Values:
    def __init__(self, chart: Chart) -> None:
        self.layers: list[Layer] = []
        """The weakest first."""
        self.on_upgrade: list[str] = []
        """The templates that may make other pods in an upgrade."""
        self._referenced: set[Path] = set()
        top = File(chart.path)
        with suppress(OSError, tarfile.TarError):
            files = _in_folder(top) if top.is_dir() else _in_package(top.read_bytes())
            self._add(files, top if top.is_dir() else None, ())
        if chart.edits_defaults:
            del self.layers[-1:]
        self.layers += (Layer(source.file, _fields(source.data)) for source in chart.values)
        self.merged: dict[str, Any] = {}
        for layer in self.layers:
            nested: Any = layer.root
            for key in reversed(layer.prefix):
                nested = {key: nested}
            _merge(self.merged, nested)

    def amounts(self, guess: bool) -> list[Path]:
        """The keys of single amounts. With `guess`, also those that have no default."""
        found: dict[Path, None] = {}
        holders = sorted(self._referenced) if guess else []
        for path, node in _walk(self.merged, ()):
            if path and str(path[-1]).lower().endswith("resources"):
                holders.append(path)
            elif guess and isinstance(node, dict) and "image" in node:
                holders.append((*path, "resources"))
            elif _AN_AMOUNT.search(" ".join(map(str, path[-2:]))) and _is_quantity(node):
                found[path] = None
        for path in holders:
            on_the_way = ((get(self.merged, path[:n]), step) for n, step in enumerate((*path, "")))
            free = all(
                isinstance(n, dict | None) or isinstance(step, int) for n, step in on_the_way
            )
            node = get(self.merged, path)
            if free and (not node or node.keys() & {*SIDES, "claims"}):
                found |= dict.fromkeys((*path, *leaf) for leaf in product(SIDES, CPU_AND_MEMORY))
        return list(found)

    def _add(self, files: _Files, folder: File | None, prefix: Path) -> None:
        listed = get(_fields(files.get("Chart.yaml", b"")), ("dependencies",)) or ()
        names = {name.split("/")[1] for name in files if name.startswith("charts/")}
        for name in sorted(names):
            packed, start = files.get(f"charts/{name}"), f"charts/{name}/"
            own = {n.removeprefix(start): data for n, data in files.items() if n.startswith(start)}
            own = _in_package(packed) if packed and name.endswith(".tgz") else own
            real = _fields(own.get("Chart.yaml", b"")).get("name")
            aliases = [get(d, ("alias",)) or real for d in listed if get(d, ("name",)) == real]
            for alias in filter(None, aliases or [real]):
                self._add(own, folder / start if folder and not packed else None, (*prefix, alias))
        for name, data in (entry for entry in files.items() if entry[0].startswith("templates/")):
            if _ON_UPGRADE.search(data) and b"image" in data:
                self.on_upgrade.append(name)
            for path in (
                tuple(found.decode().split(".")[1:]) for found in _REFERENCE.findall(data)
            ):
                self._referenced.add(path if path[0] == "global" else (*prefix, *path))
        file = str(folder / "values.yaml") if folder and "values.yaml" in files else ""
        self.layers.append(Layer(file, _fields(files.get("values.yaml", b"")), prefix))


def _in_folder(folder: File) -> _Files:
    parts = (folder / name for name in ("Chart.yaml", "values.yaml"))
    found = (*parts, *folder.glob("templates/**/*"), *folder.glob("charts/*.tgz"))
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in found if p.is_file()}
    for inner in (chart.parent for chart in folder.glob("charts/*/Chart.yaml")):
        files |= {f"charts/{inner.name}/{name}": data for name, data in _in_folder(inner).items()}
    return files


def _in_package(data: bytes) -> dict[str, bytes]:
    """Helm has read it already, and has held it to its limits."""
    with tarfile.open(fileobj=io.BytesIO(data)) as package:
        streams = ((m.name, package.extractfile(m)) for m in package if m.isfile())
        return {name.partition("/")[2]: stream.read() for name, stream in streams if stream}


def refuse_objects(source: Content) -> None:
    """Helm would take a Kubernetes object as a values file, and ignore all that is in it."""
    documents = []
    with suppress(InputError):
        documents = list(parse(source.text, source.file))
    for root, line in documents:
        if isinstance(root, Fields) and root.keys() >= {"apiVersion", "kind", "metadata"}:
            cause = (
                f"a {root['kind']}, not a chart's values; save the values that it holds, such as"
                " a HelmRelease's spec.values, in a file of their own"
            )
            raise InputError(cause, source.file, line)


def _fields(data: bytes) -> Fields:
    with suppress(InputError):
        root = next(parse(normalized(decoded(data, "")), ""), (None, 0))[0]
        if isinstance(root, Fields):
            return root
    return Fields(1)


def _merge(into: dict[str, Any], layer: Mapping[str, Any]) -> None:
    """As Helm does: mappings key by key, and all else whole. A null stays, as a place for more."""
    for key in getattr(layer, "lines", layer):
        if isinstance(value := layer.get(key), dict):
            into[key] = into[key] if isinstance(into.get(key), dict) else {}
            _merge(into[key], value)
        else:
            into[key] = value


def _walk(node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _walk(child, (*path, key))


def _is_quantity(value: object) -> bool:
    with suppress(QuantityError):
        return parse_quantity(value) > 0
    return False
