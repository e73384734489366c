"""A chart's values, layer by layer, and the keys in them that may hold a container's resources."""

import json
import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import product
from pathlib import Path as File
from typing import Any, NamedTuple

from resource_policy.api.model import Path
from resource_policy.api.quantity import QuantityError, parse_quantity
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.files.errors import InputError
from resource_policy.files.sources.helm.packages import Files, files_of, in_package
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import SIDES, get, merged, through_last_list
from resource_policy.files.yaml.documents import Fields, fields_in, parse

_REFERENCE = re.compile(rb"\.Values((?:\.\w+)*?\.\w*[rR]esources)\b")
_ON_UPGRADE = re.compile(rb"\.Release\.Is(Upgrade|Install)")
_AN_AMOUNT = re.compile("cpu|mem", re.IGNORECASE)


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
        self._added = {place: File(path) for place, path in chart.dependencies}
        top = File(chart.path)
        with suppress(InputError, EOFError, tarfile.TarError):
            self._add(files_of(top), top if top.is_dir() else None, (), "")
        if chart.defaults:
            del self.layers[-1:]
        given = {source.file: source for source in (*chart.defaults, *chart.values)}
        self.layers += (Layer(file, fields_in(source.data)) for file, source in given.items())
        for setting in (one for one in chart.settings if not through_last_list(one.path)):
            self.layers.append(
                Layer("", fields_in(json.dumps(_under(setting.path, setting.value)).encode()))
            )
        self.merged = merged(_under(layer.prefix, layer.root) for layer in self.layers)
        self.holders = [
            (path, node) for path, node in _walk(self.merged, ()) if _holds_resources(path)
        ]

    def amounts(self, guess: bool) -> list[Path]:
        """The keys of single amounts. With `guess`, also those that have no default."""
        found: dict[Path, None] = {}
        holders = sorted(self._referenced) if guess else []
        for path, node in _walk(self.merged, ()):
            if _holds_resources(path):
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

    def _add(self, files: Files, folder: File | None, prefix: Path, place: str) -> None:
        listed = get(fields_in(files.get("Chart.yaml", b"")), ("dependencies",)) or ()
        names = {name.split("/")[1] for name in files if name.startswith("charts/")}
        names |= {
            File(own).name for own in self._added if File(own).parent == File(place, "charts")
        }
        for name in sorted(names):
            packed, start = files.get(f"charts/{name}"), f"charts/{name}/"
            own: Files = {n.removeprefix(start): d for n, d in files.items() if n.startswith(start)}
            own = in_package(packed) if packed and name.endswith(".tgz") else own
            inner = folder / start if folder and not packed else None
            if added := self._added.get(f"{place}charts/{name}"):
                own, inner = files_of(added), None
            real = fields_in(own.get("Chart.yaml", b"")).get("name")
            aliases = [get(d, ("alias",)) or real for d in listed if get(d, ("name",)) == real]
            for alias in filter(None, aliases or [real]):
                self._add(own, inner, (*prefix, alias), place + start)
        for name, data in (entry for entry in files.items() if entry[0].startswith("templates/")):
            if _ON_UPGRADE.search(data) and b"image" in data:
                self.on_upgrade.append(name)
            for path in (
                tuple(found.decode().split(".")[1:]) for found in _REFERENCE.findall(data)
            ):
                self._referenced.add(path if path[0] == "global" else (*prefix, *path))
        file = str(folder / "values.yaml") if folder and "values.yaml" in files else ""
        self.layers.append(Layer(file, fields_in(files.get("values.yaml", b"")), prefix))


def refuse_objects(source: Content) -> None:
    """Helm would take a Kubernetes object as a values file, and ignore all that is in it."""
    documents = []
    with suppress(InputError):
        documents = list(parse(source.text, source.file))
    for root, line in documents:
        if isinstance(root, Fields) and root.keys() >= {"apiVersion", "kind", "metadata"}:
            cause = (
                f"a {root['kind']}, not a chart's values; save the values that it holds in a file"
                " of their own, or follow a HelmRelease or an Application with --gitops"
            )
            raise InputError(cause, source.file, line)


def _holds_resources(path: Path) -> bool:
    return bool(path) and str(path[-1]).lower().endswith("resources")


def _under(path: Path, value: Any) -> Any:
    return reduce(lambda inner, key: {key: inner}, reversed(path), value)


def _walk(node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _walk(child, (*path, key))


def _is_quantity(value: object) -> bool:
    with suppress(QuantityError):
        return parse_quantity(value) > 0
    return False
