"""The values of a kustomization's `helmCharts`."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path as File

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.sources.edits import Options
from resource_policy.files.sources.helm.edits import ValueEdits
from resource_policy.files.sources.helm.keys import ChartKeys
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.sources.kustomize.copies import Inflated, Overlay
from resource_policy.files.sources.kustomize.origins import OverlaySources
from resource_policy.files.sources.pieces import Piece, Slot, Slots, file_slots
from resource_policy.files.sources.tools import Tools
from resource_policy.files.text import Content, read_source
from resource_policy.files.yaml.changes import with_nulls


class InflatedCharts:
    def __init__(
        self, overlay: Overlay, origins: OverlaySources, tools: Tools, bases: bool
    ) -> None:
        """Only with `bases` are the values in those to be changed."""
        self._overlay, self._origins, self._tools, self._bases = overlay, origins, tools, bases

    def spot(self, manifest: Manifest, part: str, path: Path) -> Spot | None:
        """None if no chart sets that."""
        values = self.of(manifest)
        patched = (
            any(slot.value for slot in self._origins.slots(manifest, part, path))
            if values
            else True
        )
        return values.spot(manifest, part, path) if values and not patched else None

    def options(self, intents: Sequence[Intent]) -> Options:
        by_chart: dict[ValueEdits, list[Intent]] = {}
        for intent in intents:
            if values := self.of(intent.manifest):
                by_chart.setdefault(values, []).append(intent)
        every = (one for values, own in by_chart.items() for one in values.options(own)[0].items())
        return {
            group: [e for e in edits if self._bases or all(slot.piece.own for slot, _ in e.writes)]
            for group, edits in every
        }

    def of(self, manifest: Manifest) -> ValueEdits | None:
        if not self._overlay.charts or self._origins.origin(manifest.root):
            return None
        return next((values for values in self._values if values.keys.identity(manifest)), None)

    @cached_property
    def _values(self) -> list[ValueEdits]:
        found = []
        for entry in self._overlay.charts:
            with suppress(InputError):  # The patches can still be tried.
                found.append(self._values_of(entry))
        return found

    def _values_of(self, entry: Inflated) -> ValueEdits:
        settings, own = entry.settings, entry.file == File(self._overlay.file)
        written = Piece(str(entry.file), 0, kustomize.settings_of(entry.file), own)

        def files(names: Sequence[object]) -> Iterator[tuple[Content, Slots]]:
            for name in filter(None, names):
                source = read_source(os.path.normpath(entry.file.parent / str(name)))
                inside = File(source.file).resolve().is_relative_to(entry.file.parent.resolve())
                yield source, file_slots(source, own and inside)

        def inline_slots(key: Path) -> list[Slot]:
            return written.slots(("helmCharts", entry.number, "valuesInline", *key))

        data = json.dumps(with_nulls(settings.get("valuesInline", {}))).encode()
        layers = [
            *files([settings.get("valuesFile")]),
            (Content("valuesInline", "", True, True, data), inline_slots),
        ]
        layers = layers[::-1] if settings.get("valuesMerge") == "merge" else layers
        layers += files(kustomize.items_of(settings, "additionalValuesFiles"))
        chart = Chart(
            path=str(entry.chart(self._tools.charts)),
            release=str(settings.get("releaseName", "release-name")),
            namespace=str(settings.get("namespace", "default")),
            version=self._tools.version,
            values=tuple(source for source, _ in layers),
            options=tuple(
                f"--api-versions={v}" for v in kustomize.items_of(settings, "apiVersions")
            ),
        )
        keys = ChartKeys(chart, chart.render())
        return ValueEdits(
            keys, lambda key: [s for _, slots in reversed(layers) for s in slots(key)]
        )
