"""What a walk from the entry point comes upon: objects that deploy, and what each one builds."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path as File
from typing import Any, TypeVar

from msgspec import ValidationError, convert

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.sources.gitops.folders import Folder
from resource_policy.files.sources.gitops.variables import Variables
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.sources.kustomize.copies import Overlay
from resource_policy.files.sources.kustomize.origins import OverlaySources, patches_in
from resource_policy.files.sources.pieces import Piece, Slot, Slots
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import at, get
from resource_policy.files.yaml.documents import parse

T = TypeVar("T")


@dataclass(eq=False, kw_only=True)
class Object:
    """One of Flux's or Argo CD's, or a ConfigMap or a Secret, in a unit's output."""

    root: Any
    unit: "Unit"
    line: int
    prefix: Path = ()
    """For an Application that an ApplicationSet makes, where that has its template."""

    @property
    def kind(self) -> str:
        return str(self.root["kind"])

    @property
    def name(self) -> str:
        return str(get(self.root, ("metadata", "name")) or "")

    @property
    def namespace(self) -> str:
        return str(get(self.root, ("metadata", "namespace")) or self.unit.namespace)

    @property
    def title(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}"

    @property
    def spot(self) -> Spot:
        return self.unit.origin(self.line)

    @property
    def above(self) -> Iterator["Object"]:
        """The deployers through which it was reached, the nearest first."""
        if deployer := self.unit.deployer:
            yield deployer
            yield from deployer.above

    def decoded(self, form: type[T], *path: str | int) -> T:
        return decoded_as(form, get(self.root, path) or {}, path)

    def slots(self, path: Path) -> list[Slot]:
        if not isinstance(self.unit, Build):
            return []
        return self.unit.origins.slots_in(self.unit.written(self.line)[1], (*self.prefix, *path))

    def mapping_at(self, *path: str | int) -> Slots:
        return lambda key: self.slots((*path, *key))

    def text_at(self, *path: str | int) -> Slots:
        """For a field that holds YAML as text."""

        def slots(key: Path) -> list[Slot]:
            setters = [slot for slot in self.slots(path) if slot.value]
            return [
                slot
                for one in setters[:1]
                for piece in one.pieces()[:1]
                for slot in piece.slots(key)
            ]

        return slots

    def patches_at(self, *path: str | int) -> list[Piece]:
        setters = [slot for slot in self.slots(path) if slot.value]
        return [piece for listed in setters[:1] for piece in patches_in(listed)]


@dataclass(eq=False, kw_only=True)
class Unit:
    deployer: Object | None
    """None for the entry point."""
    folder: File
    cluster: str
    namespace: str
    """Of its objects that name none."""
    doubts: list[str] = field(default_factory=list)
    """What bears on it, and could not be read."""
    sure: bool = True
    """False if that could set resources, so that no edit is safe."""
    namespace_labels: dict[str, str] | None = None
    """If its deployer makes the namespace with those."""
    name: str = ""
    text: str = ""
    """All that it builds."""

    @property
    def files(self) -> set[File]:
        raise NotImplementedError

    def origin(self, line: int) -> Spot:
        return self.deployer.spot if self.deployer else Spot(str(self.folder), 1)


@dataclass(eq=False, kw_only=True)
class Build(Unit):
    maker: Overlay | Folder
    patches: Path = ()
    """Where its deployer has patches for it, or would."""
    variables: Variables | None = None
    variable_slots: Slots = lambda _: []
    raw: str = ""
    """Its text before the variables are filled in."""

    @property
    def files(self) -> set[File]:
        return self.maker.files

    @cached_property
    def origins(self) -> OverlaySources:
        patches = self.deployer.patches_at(*self.patches) if self.deployer and self.patches else ()
        return OverlaySources(
            Content(self.maker.file, self.raw, True), self.maker.settings, patches
        )

    def origin(self, line: int) -> Spot:
        piece = self.origins.origin(self.written(line)[1])
        return piece.spot() if piece else super().origin(line)

    def written(self, line: int) -> tuple[int, Any]:
        """The number of the document on that line, and that document with its variables."""
        number = bisect_right(documents_in(self.text), line, key=lambda found: found[1]) - 1
        return number, get(documents_in(self.raw), (number, 0)) or {}

    def as_written(self, manifest: Manifest) -> Manifest:
        number, root = self.written(manifest.root.line)
        path = manifest.place.path[1:]
        return replace(
            manifest,
            root=at(root, path),
            name=str(get(root, (*path, "metadata", "name"))),
            place=manifest.place._replace(path=(number, *path)),
        )


@dataclass(eq=False, kw_only=True)
class Release(Unit):
    chart: Chart
    layers: Sequence[Slots] = ()
    """Where its values are kept. The one that is applied last comes last."""
    inline: Path = ()
    """Where its deployer has values as a mapping, or would."""

    @property
    def files(self) -> set[File]:
        sources = (*self.chart.values, *self.chart.defaults)
        own = (File(source.file) for source in sources if not source.rendered)
        return {file.resolve() for file in (*own, self.folder / "Chart.yaml")}

    def slots(self, key: Path) -> list[Slot]:
        return [slot for layer in reversed(self.layers) for slot in layer(key)]


def decoded_as(form: type[T], value: Any, path: Path) -> T:
    try:
        return convert(value, form)
    except ValidationError as error:
        raise InputError(
            f"{error} in its {'.'.join(map(str, path))}".replace(" - at `$", " at `")
        ) from None


@lru_cache(maxsize=1024)
def documents_in(text: str) -> list[tuple[Any, int]]:
    """They are not to be changed."""
    return list(parse(text, ""))
