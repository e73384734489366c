"""Making edits on trial, and keeping those after which exactly the intended values differ.

A file is read again. A kustomization is built again with its new patch, and so is every other one
in the input that draws on an edited file. No file of the user's is written.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from resource_policy.files.errors import InputError
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.intents import Intent, Part, Shift, intended, unintended
from resource_policy.files.sifting import sift
from resource_policy.files.sources.helm.edits import prove_values
from resource_policy.files.sources.helm.keys import ChartKeys
from resource_policy.files.sources.kustomize.copies import Overlay
from resource_policy.files.sources.kustomize.origins import OverlaySources
from resource_policy.files.sources.kustomize.patches import Patch, patches_for
from resource_policy.files.sources.kustomize.updates import Update, texts_with, update_for
from resource_policy.files.text import Source, read_source
from resource_policy.files.yaml.changes import comparable, comparable_output
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.drafts import Draft, Group
from resource_policy.files.yaml.text_edits import Rewritten, appended

Harm = Callable[[Source, Source], str | None]
"""Given an overlay's output before and after, what is worse about it."""
_Attempt = tuple[Mapping[str, str] | None, list[Intent]]
"""New texts by file, unless they can't be made, and what they are to change."""
_SHARED = "an anchor shares it with something that shouldn't change"
_LAYOUT = "its layout can't be edited safely"
_MISSED = "no patch was found that changes it and nothing else"


@dataclass
class Proof:
    drafts: list[Rewritten] = field(default_factory=list)
    patches: dict[str, list[Patch]] = field(default_factory=dict)
    """To add to each kustomization, once the drafts are saved."""
    refused: dict[Part, str] = field(default_factory=dict)
    """Why each part that is left alone could not be proved."""
    users: list[str] = field(default_factory=list)
    """The kustomizations that draw on an edited file. Others may, outside the input."""
    contents: dict[str, bytes] = field(default_factory=dict)
    """The files that the proof rests on, as they were."""
    values: str = ""
    """For a chart that has no values file to edit, the text of one."""


def prove(intents: Iterable[Intent], found: Manifests, harm: Harm, whole: bool = False) -> Proof:
    """With `whole`, an overlay's edits are drafts too, in its own patches where they can be."""
    files, built = dict[str, list[Intent]](), dict[str, list[Intent]]()
    charts = dict[ChartKeys, list[Intent]]()
    for intent in intents:
        manifest = intent.manifest
        if isinstance(keys := found.sources.get(manifest.file), ChartKeys):
            charts.setdefault(keys, []).append(intent)
        else:
            (built if manifest.built else files).setdefault(manifest.file, []).append(intent)
    proof = _in_files(files, built, found, harm, whole) if files or built else Proof()
    for keys, own in charts.items():
        values, refused = prove_values(own, keys)
        proof.refused |= refused
        if keys.chart.values and not keys.chart.values[-1].rendered:
            if values.after != values.before:
                proof.drafts.append(values)
        else:
            proof.values = values.after * (values.after != values.before)
    proof.contents |= found.contents
    return proof


def _in_files(
    files: Mapping[str, list[Intent]],
    built: Mapping[str, list[Intent]],
    found: Manifests,
    harm: Harm,
    whole: bool,
    not_in_place: Collection[Intent] = (),
) -> Proof:
    trial = _Trial(found, [*built, *found.kustomizations], harm)
    trial.edit(files, found.contents)
    # Bases first, as their patches come through to what is built on them.
    for overlay in sorted(trial.overlays, key=lambda overlay: len(overlay.files)):
        if own := built.get(overlay.file):
            if whole and isinstance(sources := found.sources.get(overlay.file), OverlaySources):
                trial.update(overlay, [i for i in own if i not in not_in_place], sources)
            trial.patch(overlay, own)
    if halves := trial.updated & {intent for intent, _ in trial.proof.refused}:
        return _in_files(files, built, found, harm, whole, {*not_in_place, *halves})
    for overlay in trial.overlays:
        trial.proof.contents |= overlay.contents
    if whole:
        trial.proof.drafts, trial.proof.patches = trial.rewritten(), {}
    edited = {Path(draft.file).resolve() for draft in trial.proof.drafts}
    trial.proof.users = [overlay.folder for overlay in trial.overlays if edited & overlay.files]
    return trial.proof


class _Trial:
    def __init__(self, found: Manifests, kustomizations: list[str], harm: Harm) -> None:
        self.proof, self._harm, self._builds = Proof(), harm, found.builds
        unique = {Path(file).resolve(): file for file in reversed(kustomizations)}
        every = (Overlay(file, found.build_options) for file in reversed(unique.values()))
        # A component is built as a part of those that use it.
        self.overlays = [
            o for o in every if o.settings.get("kind") != "Component" or o.file in found.builds
        ]
        self._replaced: dict[Path, bytes] = {}
        self._meant: list[Shift] = []
        self._files: dict[Path, Rewritten] = {}
        self.updated: set[Intent] = set()

    def edit(self, files: Mapping[str, list[Intent]], contents: Mapping[str, bytes]) -> None:
        parts, drafts, refused = {}, list[Draft](), self.proof.refused
        for file, intents in files.items():
            own = {i.path(name): (i, name) for i in intents for name in i.changes}
            wanted = {path: intent.changes[name] for path, (intent, name) in own.items()}
            drafts.append(Draft(file, contents[file], wanted))
            parts[drafts[-1]] = own

        def attempt(units: Iterable[tuple[Draft, Group]]) -> tuple[dict[Path, bytes], list[Shift]]:
            chosen, meant = dict[Draft, list[Group]](), list[Shift]()
            for draft, group in units:
                chosen.setdefault(draft, []).append(group)
                meant += (
                    s for i, name in map(parts[draft].__getitem__, group) for s in i.shifts(name)
                )
            return {Path(d.file).resolve(): d.data_with(g) for d, g in chosen.items()}, meant

        def fault(
            kept: list[tuple[Draft, Group]], batch: Sequence[tuple[Draft, Group]]
        ) -> str | None:
            changed = {Path(draft.file).resolve() for draft, _ in batch}
            return self._upset(self._users(changed), *attempt([*kept, *batch]))

        used = [draft for draft in drafts if self._users({Path(draft.file).resolve()})]
        kept, failed = sift([(draft, group) for draft in used for group in draft.groups], fault)
        self._replaced, self._meant = attempt(kept)
        for (draft, group), why in failed:
            refused |= {parts[draft][path]: why for path in group}
        for draft, own in parts.items():
            draft.keep(group for group in draft.groups if own[group[0]] not in refused)
            for path in own.keys() - draft.made:
                refused.setdefault(own[path], _SHARED if path in draft.shared else _LAYOUT)
        self.proof.drafts = [draft for draft in drafts if draft.made]
        self._files = {Path(draft.file).resolve(): draft for draft in self.proof.drafts}

    def update(self, overlay: Overlay, intents: Sequence[Intent], sources: OverlaySources) -> None:
        """What fails here is left for a new patch."""

        def attempt(*batches: Sequence[Update]) -> _Attempt:
            updates = [update for batch in batches for update in batch]
            texts = texts_with(updates, lambda file: self._file(file).after)
            return texts, [update.intent for update in updates]

        with suppress(InputError):
            start = comparable_output(overlay.build(self._replaced))
            updates = [found for i in intents if (found := update_for(i, sources)).writes]
            kept, _ = sift(updates, lambda *both: self._fault(overlay, start, attempt(*both)))
            self._accept(attempt(kept))
            self.updated |= {i for i in intents for u in kept if u.intent.manifest is i.manifest}

    def patch(self, overlay: Overlay, intents: Sequence[Intent]) -> None:
        try:
            # An edit of its base or of its own patches may have mended it, wholly or in part.
            now = [root for root, _ in parse(overlay.build(self._replaced).text, overlay.file)]
            left = {i: iter(patches_for(i, overlay.settings, now)) for i in intents}
        except (InputError, LookupError) as error:
            why = error.cause if isinstance(error, InputError) else "it was changed meanwhile"
            self.proof.refused |= {(i, name): why for i in intents for name in i.changes}
            return
        start, kept = comparable(now), list[tuple[Intent, Patch]]()

        def attempt(*batches: Sequence[tuple[Intent, Patch]]) -> _Attempt:
            entries = [entry for batch in (kept, *batches) for entry in batch]
            text = appended(self._file(overlay.file).after, "patches", [p for _, p in entries])
            return {overlay.file: text} if text else None, [intent for intent, _ in entries]

        while batch := [(i, p) for i, options in left.items() if (p := next(options, None))]:
            passed, failed = sift(batch, lambda *both: self._fault(overlay, start, attempt(*both)))
            kept += passed
            for intent, _ in passed:
                del left[intent]
                for name in intent.changes:
                    self.proof.refused.pop((intent, name), None)
            self.proof.refused |= {(i, name): why for (i, _), why in failed for name in i.changes}
        if kept:
            self.proof.patches[overlay.file] = [patch for _, patch in kept]
            self._accept(attempt())

    def rewritten(self) -> list[Rewritten]:
        return [file for file in self._files.values() if file.after != file.before]

    def _file(self, name: str) -> Rewritten:
        if (path := Path(name).resolve()) not in self._files:
            self._files[path] = Rewritten(name, read_source(name).data)
        return self._files[path]

    def _fault(self, overlay: Overlay, start: list[Any], attempt: _Attempt) -> str | None:
        texts, intents = attempt
        if texts is None:
            return _LAYOUT
        replaced, meant = self._with(texts, intents)
        try:
            if comparable_output(overlay.build(replaced)) != intended(start, intents):
                return _MISSED
        except (InputError, LookupError):
            return _MISSED
        users = self._users({Path(file).resolve() for file in texts})
        return self._upset([user for user in users if user is not overlay], replaced, meant)

    def _with(
        self, texts: Mapping[str, str], intents: list[Intent]
    ) -> tuple[dict[Path, bytes], list[Shift]]:
        new = {Path(file).resolve(): self._file(file).encoded(text) for file, text in texts.items()}
        meant = [shift for i in intents for name in i.changes for shift in i.shifts(name)]
        return self._replaced | new, self._meant + meant

    def _accept(self, attempt: _Attempt) -> None:
        texts = attempt[0] or {}
        self._replaced, self._meant = self._with(texts, attempt[1])
        for file, text in texts.items():
            self._file(file).after = text

    def _users(self, files: set[Path]) -> list[Overlay]:
        """Those that have to be built to see what a change to these files does."""
        return [o for o in self.overlays if not o.plain and not files.isdisjoint(o.files)]

    def _upset(
        self, overlays: list[Overlay], replaced: Mapping[Path, bytes], meant: list[Shift]
    ) -> str | None:
        for overlay in overlays:
            subject = f"the overlay {overlay.folder}"
            try:
                before = self._builds.get(overlay.file) or overlay.build({})
            except InputError as error:
                return f"{subject} uses it and can't be checked ({error.cause})"
            try:
                after = overlay.build(replaced)
                old, new = comparable_output(before), comparable_output(after)
            except InputError as error:
                return f"{subject} would break ({error.cause})"
            if old != new and (why := self._harm(before, after) or unintended(old, new, meant)):
                return f"{subject} {why}"
        return None
