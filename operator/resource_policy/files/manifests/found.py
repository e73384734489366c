"""The objects that were found in files, and where each is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from resource_policy.api.model import Path
from resource_policy.core.model.details import PriorityClass
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.next_pods import DeployedWorkload
from resource_policy.core.model.quotas import Autoscaler
from resource_policy.core.model.records import (
    LimitRange,
    Namespace,
    Policy,
    Ref,
    ResourceQuota,
)
from resource_policy.core.model.snapshot import AppliedView
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.lint import Linter
from resource_policy.files.manifests.passed_over import PassedOver
from resource_policy.files.sources.kustomize.building import is_kustomization
from resource_policy.files.text import Source
from resource_policy.files.yaml.documents import Fields


class Spot(NamedTuple):
    file: str
    line: int
    key: str = ""
    """In a chart's values."""
    template: str = ""

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"


class Place(NamedTuple):
    rendered: bool = False
    """Whether it is a program's output, and not a file that can be edited."""
    path: Path = ()
    """The number of its document, then its place in that if it is an item of a list."""
    origin: str = ""
    """The template that Helm made it from."""
    named: bool = True
    """False if its file was only found in a folder."""


@dataclass(slots=True)
class Manifest:
    """An object in a file."""

    kind: str
    namespace: str
    name: str
    file: str
    root: Fields
    template: Path = ()
    """Where its pod is."""
    place: Place = field(default_factory=Place)

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.kind}/{self.name}"

    @property
    def spot(self) -> Spot:
        return Spot(self.file, self.root.line)

    @property
    def built(self) -> bool:
        """Whether it is a kustomization's output."""
        return self.place.rendered and is_kustomization(self.file)

    @property
    def pod(self) -> Fields:
        """Its pod template, or itself if it has none."""
        found: Fields = Linter(self.file, self.root).at(self.template)
        return found

    def path_of(self, container: str | None) -> Path:
        """The container's, or else that of the pod's spec."""
        path = (*self.template, "spec")
        spec = Linter(self.file, self.root).at(path)
        for key in ("initContainers", "containers"):
            for index, found in enumerate(spec.get(key, ())):
                if found["name"] == container:
                    return (*path, key, index)
        return path

    def line_of(self, finding: Finding) -> int:
        """The line of the field that a finding is about, or of the nearest one above it."""
        if not finding.path:
            return self.root.line
        path = self.path_of(finding.key.container)
        spec = Linter(self.file, self.root).at(path)
        for claim in self.root["spec"].get("volumeClaimTemplates", ()) if finding.key.claim else ():
            if claim.get("metadata", {}).get("name", "") == finding.key.claim:
                return int(claim.line_of("spec", *finding.path))
        for volume in spec.get("volumes", ()) if finding.key.claim else ():
            if volume.get("name") == finding.key.claim:
                return int(
                    volume.line_of("ephemeral", "volumeClaimTemplate", "spec", *finding.path)
                )
        known = finding.key.container or finding.path[0] in spec
        return self.root.line_of(*path, *finding.path) if known else self.root.line


@dataclass(slots=True)
class Subject:
    """A workload or a claim to judge."""

    manifest: Manifest
    content: DeployedWorkload | Claim
    owner: Ref | None


class Tracer(Protocol):
    """It leads from a program's output back to the user's files."""

    def of_line(self, line: int) -> Spot:
        """Where the object on that line of the output comes from."""

    def of_value(self, manifest: Manifest, part: str, path: Path) -> Spot:
        """Where a field of a container, or of the pod, is set or belongs."""


@dataclass
class Manifests:
    policies: dict[str, tuple[Policy, Manifest]] = field(default_factory=dict)
    namespaces: dict[str, Namespace] = field(default_factory=dict)
    limit_ranges: dict[str, dict[str, LimitRange]] = field(default_factory=dict)
    subjects: list[Subject] = field(default_factory=list)
    objects: int = 0
    quotas: dict[str, dict[str, ResourceQuota]] = field(default_factory=dict)
    autoscalers: dict[str, dict[str, Autoscaler]] = field(default_factory=dict)
    notes: list[tuple[Finding, str, int]] = field(default_factory=list)
    """What was passed over, with its file and line."""
    errors: list[InputError] = field(default_factory=list)
    applied: dict[str, AppliedView] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)
    """Each file as it was read."""
    builds: dict[str, Source] = field(default_factory=dict)
    """The output of each kustomization that was built."""
    kustomizations: list[str] = field(default_factory=list)
    """Those, and the ones among or above the files."""
    passed_over: PassedOver = field(default_factory=PassedOver)
    priority_classes: dict[str, PriorityClass] = field(default_factory=dict)
    namespace_annotations: dict[str, dict[str, str]] = field(default_factory=dict)
    """Those that a mesh looks at."""
    sources: dict[str, Tracer] = field(default_factory=dict)
    """For each kustomization that was built, and for the chart."""
    build_options: Sequence[str] = ()
    bases: set[str] = field(default_factory=set)
    """The real paths of files that a kustomization lists, and so may complete."""

    def traced(self, spot: Spot) -> Spot:
        return self.sources[spot.file].of_line(spot.line) if spot.file in self.sources else spot

    def heads(self) -> list[Subject]:
        """An export of a Deployment with its ReplicaSets and pods counts once."""
        present = {(s.manifest.namespace, s.manifest.kind, s.manifest.name) for s in self.subjects}
        return [
            s
            for s in self.subjects
            if not (s.owner and (s.manifest.namespace, s.owner.kind, s.owner.name) in present)
        ]
