"""A chart as a Source. Its workloads are changed through its last values file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path as File

from resource_policy.api.model import Path
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Edits, Prover, Refused, Source
from resource_policy.files.sources.edits import in_turn
from resource_policy.files.sources.helm.edits import ValueEdits
from resource_policy.files.sources.helm.keys import ChartKeys
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.sources.pieces import file_slots
from resource_policy.files.text import Content


class HelmChart(Source):
    def __init__(self, chart: Chart) -> None:
        self._last = (
            chart.values[-1]
            if chart.values
            else Content(f"<values of {chart.path}>", "", True, True)
        )
        last = File(self._last.file).resolve()
        self.file = chart.path
        if last == File(chart.path, "values.yaml").resolve():
            # It may be deployed without the flag, where a null does less.
            values = chart.values if chart.values[1:] else ()
            chart = replace(chart, defaults=(self._last,), values=values)
        self.keys = ChartKeys(chart, chart.render())
        self._chart = (
            chart if chart.values or chart.defaults else replace(chart, values=(self._last,))
        )

    @property
    def files(self) -> set[File]:
        return {File(self._last.file).resolve()}

    def build(self, file: str, edits: Edits, anew: bool = False) -> Content:
        return self._chart.edited(edits).render()

    def origin(self, spot: Spot) -> Spot:
        return self.keys.of_line(spot.line)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        return self.keys.of_value(manifest, part, path)

    def keys_of(self, manifest: Manifest, part: str) -> Mapping[Path, Path]:
        return self.keys.feeds(manifest, part)

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        last = self._last
        before = prover.open(last.file, last.data)
        options, refused = ValueEdits(self.keys, file_slots(last)).options(intents)
        refused |= in_turn(self, prover, options)
        if last.rendered and prover.open(last.file) != before:
            prover.show(self, last.file)
        return refused
