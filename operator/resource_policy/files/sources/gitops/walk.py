"""From an entry point, through every object that deploys something, to all that is applied."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path as File
from typing import Any, NamedTuple

from resource_policy.core.model.findings import some_names
from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.manifests.passed_over import FLUX_SOURCES
from resource_policy.files.manifests.source import Edits
from resource_policy.files.sources.gitops import flux
from resource_policy.files.sources.gitops.application_sets import application_set
from resource_policy.files.sources.gitops.argo import application
from resource_policy.files.sources.gitops.context import Context, Entry, Step
from resource_policy.files.sources.gitops.units import Build, Object, Release, Unit, documents_in
from resource_policy.files.sources.kustomize.building import (
    is_kustomization,
    kustomization_in,
    settings_of,
)
from resource_policy.files.sources.programs import side_by_side
from resource_policy.files.text import is_excluded
from resource_policy.files.yaml.changes import get, with_nulls
from resource_policy.files.yaml.documents import has_documents

DEPLOYERS: dict[tuple[str, str], Callable[[Object, Context], list[Step]]] = {
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): flux.kustomization,
    ("helm.toolkit.fluxcd.io", "HelmRelease"): flux.helm_release,
    ("argoproj.io", "Application"): application,
    ("argoproj.io", "ApplicationSet"): application_set,
}
OF_GITOPS = re.compile(r"""apiVersion["']?: *["']?(\w+\.toolkit\.fluxcd\.io|argoproj\.io)/""")
_MOST_VISITS = 3
"""To one folder, on one way down. A chart of Applications can well be used by one of them."""


class Gap(NamedTuple):
    """Something that was not built."""

    name: str
    deployer: Object | None
    error: InputError
    is_release: bool = False
    rests_on: str = ""
    """The objects that would have gone into it."""


def group_and_kind(root: object) -> tuple[str, str]:
    return str(get(root, ("apiVersion",))).rpartition("/")[0], str(get(root, ("kind",)))


class Walk:
    def __init__(self, entry: Entry, edits: Edits) -> None:
        self.entry, self.context = entry, Context(entry, edits)
        self.units: list[Unit] = []
        self.gaps: list[Gap] = []
        self.releases, self.whole = 0, set[Unit]()
        """How many there are, and those of which nothing was left out."""
        self._pending: list[Object] = []
        self._deployers: list[Object] = []
        self._seen: set[tuple[str, str, str]] = set()
        self._names = Counter[str]()
        self._charts: list[File] = []
        """Those below the entry point."""
        self._take([*self._seeds()])
        # What syncs the entry point itself may patch it, and so goes first.
        self._follow([one for one in self._pending if self._syncs_the_entry(one)])
        covered = self._covered()
        self._pending = [one for one in self._pending if one.unit not in covered]
        while self._pending:
            self._follow(self._next())
        covered = self._covered()
        self.units = [unit for unit in self.units if unit not in covered]
        used = {unit.folder.resolve() for unit in self.units}
        for chart in (one for one in self._charts if one.resolve() not in used):
            error = NotFollowedError(
                f"nothing deploys the chart {chart}; give it by itself, or --exclude it"
            )
            self.gaps.append(Gap(str(chart), None, error))

    def output(self, unit: Unit, text: str | None = None) -> str:
        """Without the objects that only lead to others. Every line stays where it was."""
        if not (hidden := self._hidden.get(unit)):
            return text or unit.text
        lines = (text or unit.text).split("\n")
        for number in hidden:
            while number <= len(lines) and not lines[number - 1].startswith("---"):
                lines[number - 1], number = "", number + 1
        return "\n".join(lines)

    def built(self, unit: Unit, anew: bool = False) -> str:
        if isinstance(unit, Release):
            render = unit.chart.render
            try:
                return str((render() if anew else self.entry.once(unit.chart, render)).text)
            except InputError as error:
                if unit.doubts:
                    raise NotFollowedError("; ".join((*unit.doubts, error.cause))) from None
                error.bears_on = unit.namespace  # A chart seldom holds the rules of another.
                raise
        assert isinstance(unit, Build)
        try:
            raw = unit.maker.build(self.context.edits, anew).text
        except InputError as error:
            if unit.maker.remote and not isinstance(error, NotFollowedError):
                cause = f"it builds on {some_names(unit.maker.remote)}, and {error.cause}"
                raise NotFollowedError(cause) from None
            raise
        unit.raw = unit.raw or raw
        return unit.variables.applied(raw) if unit.variables else raw

    @cached_property
    def _hidden(self) -> dict[Unit, list[int]]:
        found: dict[Unit, list[int]] = {}
        for one in (*self._deployers, *self.context.used):
            found.setdefault(one.unit, []).append(one.line)
        return found

    def _seeds(self) -> Iterator[Step]:
        context, entry = self.context, self.entry.repository.entry
        entry = entry.parent if is_kustomization(str(entry)) else entry
        common: dict[str, Any] = {
            "deployer": None,
            "cluster": "",
            "namespace": self.entry.namespace,
        }

        def release() -> Unit:
            name = entry.resolve().name
            chart = context.chart(entry, True, release=name, namespace=self.entry.namespace)
            return Release(folder=entry, chart=chart, **common)

        def loose(folder: File, files: list[File]) -> Unit:
            return Build(folder=folder, maker=context.folder(folder, files), **common)

        def overlay(folder: File) -> Unit:
            return Build(
                folder=folder, maker=context.overlay(folder, {}, "--enable-helm"), **common
            )

        if entry.is_file() or (entry / "Chart.yaml").is_file():
            yield Step(None, partial(loose, entry.parent, [entry]) if entry.is_file() else release)
            return
        found = self.entry.once("scan", partial(context.repository.scan, entry))
        found = [path for path in found if not is_excluded(path, self.entry.exclude)]
        if files := [path for path in found if path.is_file()]:
            yield Step(None, partial(loose, entry, files))
        self._charts = [path for path in found if path.is_dir() and not kustomization_in(path)]
        for file in filter(None, map(kustomization_in, found)):
            if settings_of(file).get("kind") != "Component":
                yield Step(None, partial(overlay, file.parent))

    def _syncs_the_entry(self, deployer: Object) -> bool:
        repository = self.entry.repository
        with suppress(InputError):
            steps = DEPLOYERS[group_and_kind(deployer.root)](deployer, self.context)
            paths = (repository.path(s.claim[1]).resolve() for s in steps if s.claim)
            return deployer.kind != "ApplicationSet" and any(
                map(repository.entry.resolve().is_relative_to, paths)
            )
        return False

    def _covered(self) -> set[Unit]:
        """The parts of the entry point that some deployer builds too."""
        seeds = [unit for unit in self.units if not unit.deployer]
        others = {file for unit in self.units if unit.deployer for file in unit.files}
        return {unit for unit in seeds if unit.files <= others}

    def _next(self) -> list[Object]:
        """Those that lack the least of what they refer to. Releases wait for all the rest."""

        def rank(one: Object) -> tuple[bool, int]:
            is_release = one.kind == "HelmRelease"
            return is_release, 0 if is_release else flux.references(one, self.context).count(None)

        ranks = {one: rank(one) for one in self._pending}
        lowest = min(ranks.values())
        return [one for one, own in ranks.items() if own == lowest]

    def _follow(self, deployers: list[Object]) -> None:
        chosen, steps = set(deployers), list[Step]()
        self._pending = [one for one in self._pending if one not in chosen]
        for one in deployers:
            is_release = one.kind != "Kustomization"
            way = [
                one.title,
                *(above.title for above in one.above if above.unit.cluster == one.unit.cluster),
            ]
            if one.title in way[2:] and one.title != way[1]:
                cycle = " -> ".join(reversed(way[: way.index(one.title, 1) + 1]))
                error = NotFollowedError(f"it is in a cycle, and was followed only once: {cycle}")
                self.gaps.append(Gap(one.title, one, error))
            elif _identity(one) not in self._seen:
                self._seen.add(_identity(one))
                try:
                    if self.entry.exclude and is_excluded(File(one.spot.file), self.entry.exclude):
                        raise NotFollowedError(f"--exclude leaves out {one.spot.file}")
                    steps += DEPLOYERS[group_and_kind(one.root)](one, self.context)
                except InputError as error:
                    self._note(Step(one, list, is_release), error)
        self._take(steps)

    def _take(self, steps: list[Step]) -> None:
        self.context.recognise(step.claim for step in steps if step.claim)
        more = []
        for done, (step, result) in enumerate(
            zip(steps, side_by_side(self._made, steps), strict=True), 1
        ):
            if not self.context.edits:
                self.entry.tools.progress(f"Fetching and building: {done:,} of {len(steps):,}")
            if isinstance(result, list):
                more += result
            else:
                self._note(step, result)
        if more:
            self._take(more)

    def _made(self, step: Step) -> Unit | list[Step] | InputError:
        try:
            if isinstance(unit := step.make(), list):
                return unit
            above = (step.deployer, *step.deployer.above) if step.deployer else ()
            if sum(one.unit.folder == unit.folder for one in above) >= _MOST_VISITS:
                raise NotFollowedError(
                    f"it is in a cycle, which leads to {unit.folder} again and again"
                )
            if step.deployer and is_excluded(unit.folder, self.entry.exclude):
                raise NotFollowedError(f"--exclude leaves out {unit.folder}")
            unit.text = self.built(unit)
            return unit
        except InputError as error:
            return error
        except OSError as error:
            return InputError(f"can't read it: {error.strerror}", str(error.filename))

    def _note(self, step: Step, result: Unit | InputError) -> None:
        deployer = step.deployer
        self._names[name := deployer.title if deployer else self.entry.name] += 1
        name += f" ({self._names[name]})" if self._names[name] > 1 else ""
        self.releases += step.is_release
        if isinstance(result, Unit):
            result.name = name
            try:
                self._add(result)
                self.whole |= {result} if step.is_release and not result.doubts else set()
                return
            except InputError as error:
                result = InputError(f"as built, {error.cause}")
        objects = (deployer, *flux.references(deployer, self.context)) if deployer else ()
        rests_on = json.dumps([one and with_nulls(one.root) for one in objects])
        self.gaps.append(Gap(name, deployer, result, step.is_release, rests_on))

    def _add(self, unit: Unit) -> None:
        documents = (
            documents_in(unit.text)
            if isinstance(unit, Build) or OF_GITOPS.search(unit.text)
            else ()
        )
        self.units.append(unit)
        if unit.deployer and not has_documents(unit.text):
            unit.doubts.append(f"{unit.folder} gives it no objects at all")
        if (
            isinstance(unit, Build)
            and (own := unit.variables)
            and (names := own.unknown | own.guessed)
        ):
            unit.doubts.append(
                f"what sets {some_names([f'${{{n}}}' for n in sorted(names)], 5)} is encrypted,"
                " or not in the repository"
            )
            unit.sure = not own.guessed
        unit.sure &= (
            not unit.deployer
            or unit.deployer.unit.sure
            or not isinstance(unit.deployer.unit, Build)
        )
        for root, line in documents:
            group, kind = group_and_kind(root)
            found = Object(root=root, unit=unit, line=line)
            if (group, kind) in DEPLOYERS:
                self._pending.append(found)
                self._deployers.append(found)
            elif kind == "List" and isinstance(items := root.get("items"), list):
                if not DEPLOYERS.keys().isdisjoint(map(group_and_kind, items)):
                    unit.doubts.append(
                        "the objects of Flux or Argo CD in a List are not followed; give each a"
                        " document of its own"
                    )
            elif group == FLUX_SOURCES or (not group and kind in ("ConfigMap", "Secret")):
                self.context.add(found)


def _identity(deployer: Object) -> tuple[str, str, str]:
    return (
        deployer.unit.cluster,
        deployer.title,
        json.dumps(deployer.root.get("spec"), sort_keys=True),
    )
