"""An object in a file, and the lines of its fields."""

from dataclasses import dataclass, field
from typing import NamedTuple

from resource_policy.api.model import Path
from resource_policy.core.model.findings import Finding
from resource_policy.files.manifests.lint import Linter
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
    cluster: str = ""
    """Which one it is for, if the input is for several."""


@dataclass(slots=True, eq=False)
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
    def long_title(self) -> str:
        return f"{self.title} in {self.place.cluster}" if self.place.cluster else self.title

    @property
    def spot(self) -> Spot:
        return Spot(self.file, self.root.line)

    @property
    def pod(self) -> Fields:
        """Its pod template, or itself if it has none."""
        found: Fields = Linter(self.file, self.root).at(self.template)
        return found

    @property
    def containers(self) -> list[str]:
        spec = self.pod.get("spec", {})
        return [c["name"] for key in ("initContainers", "containers") for c in spec.get(key, ())]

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
