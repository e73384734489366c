"""A kustomization as a Source. A value is changed where the overlay has it, or else by a patch."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path as File

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.intents import Intent, Part, refusing
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Edits, Prover, Refused, Texts
from resource_policy.files.sources.kustomize.copies import Overlay
from resource_policy.files.sources.kustomize.origins import OverlaySources
from resource_policy.files.sources.kustomize.patches import Patch, patches_for
from resource_policy.files.sources.kustomize.updates import texts_with, update_for
from resource_policy.files.text import Content
from resource_policy.files.yaml.text_edits import appended

_MISSED = "and no patch was found that changes it and nothing else"


class Kustomization:
    def __init__(self, file: str, options: Sequence[str], built: Content | None = None) -> None:
        self.file, self._options, self._built = file, options, built

    @property
    def files(self) -> set[File]:
        return self._overlay.files

    @property
    def verbatim(self) -> bool:
        return self._overlay.plain

    @property
    def contents(self) -> Mapping[str, bytes]:
        return self._overlay.contents

    def build(self, file: str, edits: Edits) -> Content:
        return self._overlay.build(edits)

    def origin(self, spot: Spot) -> Spot:
        return self._origins.of_line(spot.line)

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        return self._origins.of_value(manifest, part, path)

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        before, in_place = prover.accepted, intents if prover.whole else []
        while True:
            updates = [found for i in in_place if (found := update_for(i, self._origins)).writes]
            failed = prover.attempt(
                self, [([u.intent], u) for u in updates], lambda own: texts_with(own, prover.open)
            )
            updated = {u.intent.manifest for u in updates} - {
                u.intent.manifest for (_, u), _ in failed
            }
            refused = self._patch(intents, prover)
            # Half of a workload's changes can be worse than none.
            if not (halves := updated & {manifest for manifest, _ in refused}):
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
            text = appended(prover.open(self.file), "patches", patches)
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
            prover.show(self.file, kept)
        return {part: f"{why}, {_MISSED}" for part, why in refused.items() if why}

    @cached_property
    def _overlay(self) -> Overlay:
        return Overlay(self.file, self._options)

    @cached_property
    def _origins(self) -> OverlaySources:
        return OverlaySources(self._built or self.build(self.file, {}))
