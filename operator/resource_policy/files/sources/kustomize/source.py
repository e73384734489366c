"""A kustomization as a Source. A value is changed where the overlay has it, or else by a patch."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path as File

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.intents import Intent, Part, refusing
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Edits, Prover, Refused, Source, Texts
from resource_policy.files.sources.edits import in_turn, texts_with
from resource_policy.files.sources.kustomize.charts import InflatedCharts
from resource_policy.files.sources.kustomize.copies import Overlay
from resource_policy.files.sources.kustomize.origins import OverlaySources
from resource_policy.files.sources.kustomize.patches import Patch, patches_for
from resource_policy.files.sources.kustomize.updates import update_for
from resource_policy.files.sources.tools import Tools
from resource_policy.files.text import Content
from resource_policy.files.yaml.text_edits import appended

_MISSED = "and no patch was found that changes it and nothing else"


class Kustomization(Source):
    def __init__(self, file: str, tools: Tools) -> None:
        self.file, self._tools = file, tools

    @property
    def files(self) -> set[File]:
        return self._overlay.files

    @property
    def verbatim(self) -> bool:
        return self._overlay.plain

    @property
    def contents(self) -> Mapping[str, bytes]:
        return self._overlay.contents

    def build(self, file: str, edits: Edits, anew: bool = False) -> Content:
        return self._overlay.build(edits, anew)

    def origin(self, spot: Spot) -> Spot:
        return self._origins.of_line(spot.line)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        return self._charts.spot(manifest, part, path) or self._origins.of_value(
            manifest, part, path
        )

    def keys_of(self, manifest: Manifest, part: str) -> Mapping[Path, Path]:
        return values.keys.feeds(manifest, part) if (values := self._charts.of(manifest)) else {}

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        before, in_place = prover.accepted, intents
        while True:
            # What values can't mend is left to the patches.
            in_turn(self, prover, self._charts.options(in_place))
            charted = {i.manifest for i in in_place if self._charts.of(i.manifest)}
            found = (update_for(i, self._origins) for i in in_place if prover.whole)
            updates = [([covered], edit) for covered, edit in found if edit.writes]
            failed = prover.attempt(self, updates, lambda own: texts_with(own, prover.open))
            updated = {own[0].manifest for own, _ in updates} - {
                own[0].manifest for (own, _), _ in failed
            }
            refused = self._patch(intents, prover)
            # Half of a workload's changes can be worse than none.
            if not (halves := (updated | charted) & {manifest for manifest, _ in refused}):
                return refused
            prover.accepted, in_place = before, [i for i in in_place if i.manifest not in halves]

    def _patch(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        try:
            # An edit of its base or of its own patches may have mended it, wholly or in part.
            now = prover.documents(self, self.file)
            left = {i: iter(patches_for(i, self._overlay.settings, now)) for i in intents}
        except (InputError, LookupError) as error:
            return refusing(intents, getattr(error, "cause", "it was changed meanwhile"))

        def write(patches: list[Patch]) -> Texts | None:
            text = appended(prover.open(self.file), (0, "patches"), patches)
            return {self.file: text} if text else None

        refused, kept = dict[Part, str](), list[Patch]()
        while batch := [
            ([i], patch) for i, options in left.items() if (patch := next(options, None))
        ]:
            failed = {own[0]: why for (own, _), why in prover.attempt(self, batch, write)}
            for (intent,), patch in batch:
                refused |= refusing([intent], failed.get(intent, ""))
                if intent not in failed:
                    kept.append(patch)
            left = {intent: left[intent] for intent in failed}
        if kept and not prover.whole:
            prover.show(self, self.file, kept)
        return {part: f"{why}, {_MISSED}" for part, why in refused.items() if why}

    @cached_property
    def _overlay(self) -> Overlay:
        return Overlay(self.file, self._tools)

    @cached_property
    def _origins(self) -> OverlaySources:
        return OverlaySources(self.build(self.file, {}), self._overlay.settings)

    @cached_property
    def _charts(self) -> InflatedCharts:
        return InflatedCharts(self._overlay, self._origins, self._tools, bases=False)
