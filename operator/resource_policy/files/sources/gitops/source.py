"""The Source. Every edit is proved by walking from each entry point again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path as File
from typing import NamedTuple

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.intents import Intent, Part, refusing
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.source import Edits, Prover, Refused, Source
from resource_policy.files.sources.edits import Options, in_turn
from resource_policy.files.sources.gitops.context import Entry
from resource_policy.files.sources.gitops.mending import OfBuild, OfRelease
from resource_policy.files.sources.gitops.sharing import shared_files
from resource_policy.files.sources.gitops.units import Build, Release, Unit
from resource_policy.files.sources.gitops.walk import Gap, Walk
from resource_policy.files.sources.programs import side_by_side
from resource_policy.files.text import Content

_UNSURE = "some of its values could not be read, and an edit might override them"


class _State(NamedTuple):
    """By the names of their outputs."""

    walks: list[Walk]
    units: dict[str, tuple[Walk, Unit]]
    gaps: dict[str, Gap]


class GitOps(Source):
    file = "--gitops"

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries, self._after = entries, lru_cache(maxsize=4)(self._walked)
        self.walks, self.units, self.gaps = self._first = self._walked(frozenset())
        self._menders: dict[str, OfRelease | OfBuild] = {}

    @cached_property
    def files(self) -> set[File]:
        return {file for _, unit in self.units.values() for file in unit.files}

    @property
    def contents(self) -> Mapping[str, bytes]:
        found: dict[str, bytes] = {}
        for _, unit in self.units.values():
            if isinstance(unit, Build):
                found |= unit.maker.contents
            elif isinstance(unit, Release):
                sources = (*unit.chart.values, *unit.chart.defaults)
                found |= {source.file: source.data for source in sources if not source.rendered}
        return found

    def build(self, file: str, edits: Edits, anew: bool = False) -> Content:
        state = self._state(edits)
        if file in state.gaps:
            raise state.gaps[file].error
        walk, unit = state.units[file]
        return Content(
            file, walk.output(unit, walk.built(unit, True) if anew else None), True, True
        )

    def touched(self, before: Edits, after: Edits) -> Iterator[str]:
        old, new = self._state(before), self._state(after)
        for name, gap in new.gaps.items() if old is not new else ():
            if name not in old.gaps:
                raise InputError(f"{name} would fail: {gap.error.cause}")
            if gap.rests_on != old.gaps[name].rests_on:
                raise InputError(f"{name} would change too, and that can't be followed")
        if old.units.keys() != new.units.keys():
            raise InputError("other things would be deployed")
        for name, (walk, unit) in new.units.items() if old is not new else ():
            was = old.units[name]
            if unit.text != was[1].text and walk.output(unit) != was[0].output(was[1]):
                yield name

    def origin(self, spot: Spot) -> Spot:
        return self.units[spot.file][1].origin(spot.line)

    def prepare(self, parts: Iterable[Part], to_edit: bool) -> None:
        keys = {
            mender.keys
            for manifest, name in parts
            if isinstance(mender := self.mender(manifest.file), OfRelease)
            and (to_edit or not mender.keys.evident(manifest, name))
        }
        for done, _ in enumerate(side_by_side(lambda one: one.marked(), keys), 1):
            self._entries[0].tools.progress(
                f"Finding the keys of values: {done:,} of {len(keys):,}"
            )

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        return self.mender(manifest.file).spot(manifest, part, path)

    def keys_of(self, manifest: Manifest, part: str) -> Mapping[Path, Path]:
        return self.mender(manifest.file).keys_of(manifest, part)

    def mend(self, intents: Sequence[Intent], prover: Prover) -> Refused:
        self.prepare(((i.manifest, name) for i in intents for name in i.changes), to_edit=True)
        self._entries[0].tools.progress("Proving the edits")
        by_unit: dict[OfRelease | OfBuild, list[Intent]] = {}
        refused, options, barred = Refused(), Options(), self._barred(intents)
        for intent in intents:
            if (mender := self.mender(intent.manifest.file)).unit.sure:
                by_unit.setdefault(mender, []).append(intent)
            else:
                refused |= refusing([intent], _UNSURE)
        for mender, own in by_unit.items():
            found, obstacles = mender.through_values(own)
            options, refused = options | found, refused | obstacles
        refused |= in_turn(self, prover, options, barred)
        tried = (intent for group in options for intent in group)
        done = {(i.manifest, name) for i in tried for name in i.changes} - refused.keys()
        options = Options()
        for mender, own in by_unit.items():
            left = (
                Intent(
                    i.manifest, {n: c for n, c in i.changes.items() if (i.manifest, n) not in done}
                )
                for i in own
            )
            options |= mender.through_patches([intent for intent in left if intent.changes])
        patched = {(i.manifest, name) for group in options for i in group for name in i.changes}
        failed = in_turn(self, prover, options, barred)
        return failed | {
            part: why for part, why in refused.items() if part not in patched - failed.keys()
        }

    def mender(self, file: str) -> OfRelease | OfBuild:
        if file not in self._menders:
            walk, unit = self.units[file]
            if isinstance(unit, Release):
                self._menders[file] = OfRelease(unit, self.build(file, {}))
            elif isinstance(unit, Build):
                self._menders[file] = OfBuild(unit, walk.entry.tools)
        return self._menders[file]

    def _barred(self, intents: Sequence[Intent]) -> Callable[[str], str | None]:
        """Proving that each edit would upset a cluster that needs none would take long."""
        busy = {self.units[intent.manifest.file][0] for intent in intents}
        quiet = (entry for entry in self.units.values() if entry[0] not in busy)
        users = {
            file: f"{walk.entry.name} uses {{}} too, and needs no change"
            for walk, unit in quiet
            for file in unit.files
        }
        users |= self._shared
        return lambda file: users.get(File(file).resolve(), "").replace("{}", file) or None

    @cached_property
    def _shared(self) -> dict[File, str]:
        return shared_files(self.walks)

    def _state(self, edits: Edits) -> _State:
        used = frozenset(entry for entry in edits.items() if entry[0] in self.files)
        return self._after(used) if used else self._first

    def _walked(self, edits: frozenset[tuple[File, bytes]]) -> _State:
        state = _State([Walk(entry, dict(edits)) for entry in self._entries], {}, {})
        for walk in state.walks:
            of = f" of {walk.entry.name}" if self._entries[1:] else ""
            state.units.update({unit.name + of: (walk, unit) for unit in walk.units})
            state.gaps.update({gap.name + of: gap for gap in walk.gaps if gap.rests_on})
        return state
