"""Which key of a chart's values feeds which container.

The chart is rendered once more, with a mark of its own in place of every amount.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path as File
from typing import Any

from resource_policy.api.model import Path, format_path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.sources.helm.rendering import Chart, origins_in
from resource_policy.files.sources.helm.values import Values
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import SIDES, at, comparable, get, leaves, put
from resource_policy.files.yaml.documents import parse

_FIRST_MARK = 9_000_000
_MARK = re.compile("(9[0-9]{6})(?:m|Mi)")
_Identity = tuple[str, object, int]
"""An object's template, its kind, and how many such come before it. Its name may be random."""


class ChartKeys:
    def __init__(self, chart: Chart, rendered: Content) -> None:
        self.chart, self.rendered, self._origin = chart, rendered, origins_in(rendered.text)
        self.manifests: list[Manifest] = []
        """Of its workloads."""
        self._marks_found: tuple[list[Path], dict[_Identity, Any]] | None = None

    @cached_property
    def values(self) -> Values:
        return Values(self.chart)

    def of_line(self, line: int) -> Spot:
        origin = self._origin(line)
        return Spot(self._template_file(origin), 1, template=origin)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        origin = manifest.place.origin
        if (leaf := self.key_near(manifest, part, path)) is None:
            file = self._template_file(origin)
            return Spot(file, _line_of_resources(file, part), template=origin)
        layers = [layer for layer in reversed(self.values.layers) if layer.file]
        own = (layer for layer in layers if layer.sets(leaf))
        if not (layer := next(own, None) or next(iter(layers), None)):
            return Spot(self.chart.path, 1, key_words(leaf), origin)
        line = layer.root.line_of(*layer.within(leaf) or ())
        return Spot(layer.file, line, key_words(leaf), origin)

    def key_near(self, manifest: Manifest, part: str, path: Path) -> Path | None:
        """For any field of a container. One above its amounts goes by the first of those."""
        if path[:1] not in ((), ("resources",)):
            return None
        if holder := self.evident(manifest, part):
            return *holder, *(path[1:] if len(path) == 3 else ("requests", "cpu"))
        if len(path) == 3:
            return self.key_of(manifest, part, path)
        return next(iter(self.feeds(manifest, part).values()), None)

    def evident(self, manifest: Manifest, part: str) -> Path | None:
        """The one key that holds just its resources. It saves a render, but no edit rests on it."""
        own = comparable(get(manifest.root, (*manifest.path_of(part), "resources")))
        if not own or self._marks_found or self.chart.post_renderers:
            return None
        alike = [path for path, node in self.values.holders if comparable(node) == own]
        return alike[0] if len(alike) == 1 else None

    def identity(self, manifest: Manifest) -> _Identity | None:
        """For one from another build than its own render, it goes by the name."""
        if manifest.file == self.rendered.file:
            return self._identities[int(manifest.place.path[0])][0]
        alike = (
            one
            for one in self._identities
            if one[0][1] == manifest.kind and one[1] in manifest.name
        )
        return max(alike, key=lambda one: len(one[1]), default=(None, ""))[0]

    def key_of(self, manifest: Manifest, part: str, path: Path) -> Path | None:
        """For one amount, such as ("resources", "limits", "cpu")."""
        feeds = self.feeds(manifest, part)
        if path in feeds or path[-1] in ("cpu", "memory"):
            return feeds.get(path)
        holders = {key[:-2] for own, key in feeds.items() if own[1:] == key[-2:]}
        return (*holders.pop(), *path[1:]) if len(holders) == 1 else None

    def feeds(self, manifest: Manifest, part: str) -> dict[Path, Path]:
        """For each amount of a container that comes from the values, its key there."""
        keys, marked = self.marked()
        root = marked.get(identity) if (identity := self.identity(manifest)) else None
        spec = get(root, (*manifest.place.path[1:], *manifest.template, "spec"))
        lists = (get(spec, (key,)) or () for key in ("initContainers", "containers"))
        named = (found for items in lists for found in items if get(found, ("name",)) == part)
        resources = get(next(named, None) if part else spec, ("resources",))
        return {
            path: keys[number]
            for path, value in leaves(resources, ("resources",))
            if (mark := _MARK.fullmatch(str(value)))
            and (number := int(mark[1]) - _FIRST_MARK) < len(keys)
        }

    @cached_property
    def _identities(self) -> list[tuple[_Identity, str]]:
        """With each one's name."""
        return [
            (own, str(get(root, ("metadata", "name")))) for own, root in _identified(self.rendered)
        ]

    def marked(self) -> tuple[list[Path], dict[_Identity, Any]]:
        # Before Python 3.12, a cached property would make all charts wait for each other.
        self._marks_found = self._marks_found or self._render_marks()
        return self._marks_found

    def _render_marks(self) -> tuple[list[Path], dict[_Identity, Any]]:
        """A guessed key can break a template, and an old helm lacks the flag."""
        lenient = "--skip-schema-validation"
        for guess, *flags in ((True, lenient), (False, lenient), (True,), (False,)):
            keys = self.values.amounts(guess)
            with suppress(InputError):
                every = _identified(self.chart.render(self._marks(keys), *flags))
                return keys, {
                    own: root
                    for own, root in every
                    if get(root, ("spec",)) or get(root, ("items",))
                }
        return [], {}

    def _marks(self, keys: list[Path]) -> dict[str, Any]:
        """A list can only be replaced whole."""
        whole, marks = json.loads(json.dumps(self.values.merged)), dict[str, Any]()
        for number, key in enumerate(keys, _FIRST_MARK):
            node = whole
            for step in key[:-1]:
                if isinstance(node, dict) and not isinstance(node.get(step), dict | list):
                    node[step] = {}
                node = node[step]
            with suppress(TypeError):
                node[key[-1]] = f"{number}{'m' if 'cpu' in str(key[-2:]).lower() else 'Mi'}"
                top = key[: next((n for n, step in enumerate(key) if isinstance(step, int)), None)]
                put(marks, top, at(whole, top))
        return marks

    def _template_file(self, origin: str) -> str:
        """Or else the chart itself, as a template in a package can't be opened."""
        chart, (head, _, name) = File(self.chart.path), origin.partition("/templates/")
        prefix = tuple(head.split("/")[2::2])  # A subchart goes by its alias.
        own = (
            (File(n.file).parent for n in self.values.layers if n.prefix == prefix and n.file)
            if prefix
            else [chart]
        )
        options = (*(folder / "templates" / name for folder in own), chart / "Chart.yaml")
        return str(next((file for file in options if file.is_file()), chart))


def key_words(leaf: Path) -> str:
    return format_path(leaf[:-2] if len(leaf) > 2 and leaf[-2] in SIDES else leaf)


def _identified(rendered: Content) -> Iterator[tuple[_Identity, Any]]:
    origin, seen = origins_in(rendered.text), Counter[tuple[str, object]]()
    for root, line in parse(rendered.text, rendered.file):
        seen[key := (origin(line), str(get(root, ("kind",))))] += 1
        yield (*key, seen[key]), root


def _line_of_resources(template: str, container: str) -> int:
    """The first `resources:` after the container's name, or else that name."""
    with suppress(OSError):
        text = File(template).read_text(errors="replace")
        name = re.search(rf"name: [\"']?{re.escape(container)}[\"']?\s*$", text, re.MULTILINE)
        field = re.compile("resources:").search(text, name.end() if name else 0)
        if found := field or name:
            return text.count("\n", 0, found.start()) + 1
    return 1
