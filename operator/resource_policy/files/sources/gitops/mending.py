"""For one unit: where each value is set, and the ways to change it there."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path as File

from resource_policy.api.model import Path
from resource_policy.core.model.records import is_placeholder
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Refused
from resource_policy.files.sources.edits import Edit, Options
from resource_policy.files.sources.gitops.units import Build, Release, documents_in
from resource_policy.files.sources.gitops.variables import variable_in
from resource_policy.files.sources.helm.edits import ValueEdits, Writes
from resource_policy.files.sources.helm.keys import ChartKeys
from resource_policy.files.sources.kustomize.building import settings_of
from resource_policy.files.sources.kustomize.charts import InflatedCharts
from resource_policy.files.sources.kustomize.copies import Overlay
from resource_policy.files.sources.kustomize.origins import OverlaySources
from resource_policy.files.sources.kustomize.patches import Patch, patches_for, patches_of_fields
from resource_policy.files.sources.kustomize.updates import update_for
from resource_policy.files.sources.pieces import Piece, nearest
from resource_policy.files.sources.tools import Tools
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import at
from resource_policy.files.yaml.editing import NULL, Quoted


class OfRelease:
    def __init__(self, unit: Release, output: Content) -> None:
        self.unit, self.keys = unit, ChartKeys(unit.chart, output)
        self._values = ValueEdits(self.keys, unit.slots, self._patched)

    def spot(self, manifest: Manifest, part: str, path: Path) -> Spot:
        if found := self._values.spot(manifest, part, path):
            return found
        patched = (s for s in self._post_rendering.slots(manifest, part, path) if s.value)
        return next(
            (s.spot for s in patched), self.unit.origin(0)._replace(template=manifest.place.origin)
        )

    def keys_of(self, manifest: Manifest, part: str) -> Mapping[Path, Path]:
        return self.keys.feeds(manifest, part)

    def through_values(self, intents: Sequence[Intent]) -> tuple[Options, Refused]:
        options, refused = self._values.options(intents)
        above = self.unit.deployer and self.unit.deployer.unit
        return _by_variables(options, above) if isinstance(above, Build) else options, refused

    def through_patches(self, intents: Sequence[Intent]) -> Options:
        """Only those that are there already, as one more would hide what the chart derives."""
        found = ((intent, *update_for(intent, self._post_rendering)) for intent in intents)
        return {(i,): [edit] for i, covered, edit in found if covered.changes == i.changes}

    @cached_property
    def _post_rendering(self) -> OverlaySources:
        deployer, patches = self.unit.deployer, list[Piece]()
        if deployer and self.unit.chart.post_renderers:
            for number in range(len(deployer.root["spec"]["postRenderers"])):
                patches += deployer.patches_at(
                    "spec", "postRenderers", number, "kustomize", "patches"
                )
        return OverlaySources(Content("", "", True), {}, patches)

    def _patched(self, writes: Writes) -> Iterator[Edit]:
        deployer = self.unit.deployer
        if (
            deployer
            and self.unit.inline
            and isinstance(above := deployer.unit, Build)
            and not deployer.prefix
        ):
            fields = {(*self.unit.inline, *key): value for key, value in writes.items()}
            written = above.written(deployer.line)[1]
            yield from _added(above, patches_of_fields(written, fields, above.maker.settings)[:1])


class OfBuild:
    def __init__(self, unit: Build, tools: Tools) -> None:
        self.unit, self._tools = unit, tools

    def spot(self, manifest: Manifest, part: str, path: Path) -> Spot:
        unit, (written, name) = self.unit, self._written(manifest, part)
        if self._charts and (found := self._charts.spot(written, name, path)):
            return found
        spot = unit.origins.of_value(written, name, path)
        return unit.origin(manifest.root.line) if spot == Spot(unit.maker.file, 1) else spot

    def keys_of(self, manifest: Manifest, part: str) -> Mapping[Path, Path]:
        values = self._charts and self._charts.of(manifest)
        return values.keys.feeds(manifest, part) if values else {}

    def through_values(self, intents: Sequence[Intent]) -> tuple[Options, Refused]:
        return self._charts.options(intents) if self._charts else {}, {}

    def through_patches(self, intents: Sequence[Intent]) -> Options:
        return _by_variables({(intent,): [*self._ways(intent)] for intent in intents}, self.unit)

    def _ways(self, intent: Intent) -> Iterator[Edit]:
        """Where each value lives, then in the overlay's own files, and then by a further patch."""
        unit = self.unit
        names = {part: self._written(intent.manifest, part)[1] for part in intent.changes}
        changes = {names[part]: own for part, own in intent.changes.items()}
        written = Intent(unit.as_written(intent.manifest), changes)
        for bases in (True, False):
            covered, edit = update_for(written, unit.origins, bases)
            if covered.changes == changes:
                yield edit
        built = [root for root, _ in documents_in(unit.raw)]
        yield from _added(unit, patches_for(written, unit.maker.settings, built))

    def _written(self, manifest: Manifest, part: str) -> tuple[Manifest, str]:
        """A name can hold a variable too."""
        written = self.unit.as_written(manifest)
        return written, part and str(at(written.root, manifest.path_of(part)).get("name", part))

    @cached_property
    def _charts(self) -> InflatedCharts | None:
        maker = self.unit.maker
        return (
            InflatedCharts(maker, self.unit.origins, self._tools, True)
            if isinstance(maker, Overlay) and maker.charts
            else None
        )


def _added(unit: Build, patches: Sequence[Patch]) -> Iterator[Edit]:
    """To its kustomization, or else to what deploys that."""
    file, lists = File(unit.maker.file), []
    if file.is_file():
        lists += Piece(str(file), 0, settings_of(file)).slots(("patches",))
    if unit.deployer and unit.patches:
        lists += filter(
            None, [nearest([s for s in unit.deployer.slots(unit.patches) if not s.piece.inline], 0)]
        )
    return (Edit(additions=((listed, patch),)) for listed in lists for patch in patches)


def _by_variables(options: Options, unit: Build) -> Options:
    """A value that a variable sets is changed there, and never written over."""

    def redirected(edits: list[Edit]) -> Iterator[Edit]:
        if not (edits and any(is_placeholder(slot.value) for slot, _ in edits[0].writes)):
            yield from edits
            return
        writes = []
        for slot, value in edits[0].writes:
            if not is_placeholder(slot.value):
                writes.append((slot, value))
            elif (
                (name := variable_in(slot.value))
                and value
                and value is not NULL
                and (own := nearest(unit.variable_slots((name,)), 1))
            ):
                writes.append((own, Quoted(value, '"')))
            else:
                return
        yield Edit(tuple(writes))

    return {group: [*redirected(list(edits))] for group, edits in options.items()}
