"""Making edits on trial, and keeping those after which exactly the intended values differ.

A file is read again. A kustomization is built again with its new patch, and so is every other one
in the input that draws on an edited file. No file of the user's is written.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from resource_policy.files.changes import apply, at, comparable
from resource_policy.files.documents import parse
from resource_policy.files.drafts import Draft, Group
from resource_policy.files.errors import InputError
from resource_policy.files.found import Manifests
from resource_policy.files.intents import Intent, Shift, unintended
from resource_policy.files.patches import Patch, patches_for
from resource_policy.files.sifting import sift
from resource_policy.files.sources import Source
from resource_policy.files.trial_builds import Overlay

Harm = Callable[[Source, Source], str | None]
"""Given an overlay's output before and after, what is worse about it."""
Part = tuple[Intent, str]
_SHARED = "an anchor shares it with something that shouldn't change"
_LAYOUT = "its layout can't be edited safely"
_MISSED = "no patch was found that changes it and nothing else"


@dataclass
class Proof:
    drafts: list[Draft] = field(default_factory=list)
    patches: dict[str, list[Patch]] = field(default_factory=dict)
    """To add to each kustomization, once the drafts are saved."""
    refused: dict[Part, str] = field(default_factory=dict)
    """Why each part that is left alone could not be proved."""
    users: list[str] = field(default_factory=list)
    """The kustomizations that draw on an edited file. Others may, outside the input."""
    contents: dict[str, bytes] = field(default_factory=dict)
    """The files that the proof rests on, as they were."""


def prove(intents: Iterable[Intent], found: Manifests, harm: Harm) -> Proof:
    """For objects in files and in kustomizations."""
    files, built = dict[str, list[Intent]](), dict[str, list[Intent]]()
    for intent in intents:
        manifest = intent.manifest
        (built if manifest.built else files).setdefault(manifest.file, []).append(intent)
    if not (files or built):
        return Proof()
    trial = _Trial(found, [*built, *found.kustomizations], harm)
    trial.edit(files, found.contents)
    # Bases first, as their patches come through to what is built on them.
    for overlay in sorted(trial.overlays, key=lambda overlay: len(overlay.files)):
        trial.patch(overlay, built.get(overlay.file, ()))
    for contents in (*(overlay.contents for overlay in trial.overlays), found.contents):
        trial.proof.contents |= contents
    return trial.proof


class _Trial:
    def __init__(self, found: Manifests, kustomizations: list[str], harm: Harm) -> None:
        self.proof, self._harm, self._builds = Proof(), harm, found.builds
        unique = {Path(file).resolve(): file for file in reversed(kustomizations)}
        every = map(Overlay, reversed(unique.values()))
        # A component is built as a part of those that use it.
        self.overlays = [
            o for o in every if o.settings.get("kind") != "Component" or o.file in found.builds
        ]
        self._replaced: dict[Path, bytes] = {}
        self._meant: list[Shift] = []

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
        edited = {Path(draft.file).resolve() for draft in self.proof.drafts}
        self.proof.users = [overlay.folder for overlay in self.overlays if edited & overlay.files]

    def patch(self, overlay: Overlay, intents: Sequence[Intent]) -> None:
        if not intents:
            return
        try:
            # An edit of its base may have mended it already, wholly or in part.
            now = _documents(overlay.build(self._replaced))
            left = {i: iter(patches_for(i, overlay.settings, now)) for i in intents}
        except (InputError, LookupError) as error:
            why = error.cause if isinstance(error, InputError) else "it was changed meanwhile"
            self.proof.refused |= {(i, name): why for i in intents for name in i.changes}
            return
        start = comparable(now)
        kept: list[tuple[Intent, Patch]] = []
        while batch := [(i, p) for i, options in left.items() if (p := next(options, None))]:
            passed, failed = sift(batch, partial(self._patch_fault, overlay, start, kept))
            kept += passed
            for intent, _ in passed:
                del left[intent]
                for name in intent.changes:
                    self.proof.refused.pop((intent, name), None)
            self.proof.refused |= {(i, name): why for (i, _), why in failed for name in i.changes}
        if kept:
            self.proof.patches[overlay.file] = [patch for _, patch in kept]
            self._replaced, self._meant = self._patched(overlay, kept)

    def _patch_fault(
        self, overlay: Overlay, start: list[Any], *batches: Sequence[tuple[Intent, Patch]]
    ) -> str | None:
        entries = [entry for batch in batches for entry in batch]
        replaced, meant = self._patched(overlay, entries)
        try:
            if _objects(overlay.build(replaced)) != _changed(start, (i for i, _ in entries)):
                return _MISSED
        except (InputError, LookupError):
            return _MISSED
        users = self._users({Path(overlay.file).resolve()})
        return self._upset([user for user in users if user is not overlay], replaced, meant)

    def _patched(
        self, overlay: Overlay, entries: list[tuple[Intent, Patch]]
    ) -> tuple[dict[Path, bytes], list[Shift]]:
        patches = [*overlay.settings.get("patches", ()), *(patch for _, patch in entries)]
        text = json.dumps({**overlay.settings, "patches": patches}, ensure_ascii=False)
        meant = [shift for i, _ in entries for name in i.changes for shift in i.shifts(name)]
        return self._replaced | {Path(overlay.file).resolve(): text.encode()}, self._meant + meant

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
                old, new = _objects(before), _objects(after)
            except InputError as error:
                return f"{subject} would break ({error.cause})"
            if old != new and (why := self._harm(before, after) or unintended(old, new, meant)):
                return f"{subject} {why}"
        return None


def _documents(source: Source) -> list[Any]:
    return [document for document, _ in parse(source.text, source.file)]


def _objects(source: Source) -> Any:
    return comparable(_documents(source))


def _changed(objects: list[Any], intents: Iterable[Intent]) -> Any:
    copy = comparable(objects)
    for intent in intents:
        for name, changes in intent.changes.items():
            apply(at(copy, intent.path(name)), changes)
    return comparable(copy)
