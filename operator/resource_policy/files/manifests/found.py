"""The objects that were found in files, and where each is."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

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
from resource_policy.core.model.vertical import VerticalAutoscaler
from resource_policy.files.errors import InputError
from resource_policy.files.manifests.manifest import Manifest, Spot
from resource_policy.files.manifests.passed_over import PassedOver
from resource_policy.files.manifests.source import Source
from resource_policy.files.text import Content


@dataclass(slots=True)
class Subject:
    """A workload or a claim to judge."""

    manifest: Manifest
    content: DeployedWorkload | Claim
    owner: Ref | None


class Releases(NamedTuple):
    judged: int
    """Those of which nothing was left out."""
    total: int


@dataclass
class Manifests:
    policies: dict[str, tuple[Policy, Manifest]] = field(default_factory=dict)
    namespaces: dict[str, Namespace] = field(default_factory=dict)
    limit_ranges: dict[str, dict[str, LimitRange]] = field(default_factory=dict)
    subjects: list[Subject] = field(default_factory=list)
    objects: int = 0
    quotas: dict[str, dict[str, ResourceQuota]] = field(default_factory=dict)
    autoscalers: dict[str, dict[str, Autoscaler]] = field(default_factory=dict)
    vertical: dict[str, dict[str, VerticalAutoscaler]] = field(default_factory=dict)
    notes: list[tuple[Finding, str, int]] = field(default_factory=list)
    """What was passed over, with its file and line."""
    errors: list[InputError] = field(default_factory=list)
    applied: dict[str, AppliedView] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)
    """Each file as it was read."""
    outputs: dict[str, Content] = field(default_factory=dict)
    """Of each kustomization that was built, and of the chart."""
    sources: dict[str, Source] = field(default_factory=dict)
    """Of each file and each such output, but not of what came through a pipe."""
    overlays: list[Source] = field(default_factory=list)
    """The kustomizations that were built, and the ones among or above the files."""
    passed_over: PassedOver = field(default_factory=PassedOver)
    priority_classes: dict[str, PriorityClass] = field(default_factory=dict)
    namespace_annotations: dict[str, dict[str, str]] = field(default_factory=dict)
    """Those that a mesh looks at."""
    bases: set[str] = field(default_factory=set)
    """The real paths of files that a kustomization lists, and so may complete."""

    releases: Releases | None = None
    """Of Flux and Argo CD, if those were followed."""
    clusters: list["Manifests"] = field(default_factory=list)
    """If the input is for several, these are judged in its place."""
    cluster: str = ""

    def fork(self, cluster: str = "") -> "Manifests":
        """To which more objects can be added. What is known of the files stays shared."""
        return replace(
            self,
            policies=dict(self.policies),
            namespaces=dict(self.namespaces),
            applied=dict(self.applied),
            priority_classes=dict(self.priority_classes),
            namespace_annotations=dict(self.namespace_annotations),
            limit_ranges={name: dict(table) for name, table in self.limit_ranges.items()},
            quotas={name: dict(table) for name, table in self.quotas.items()},
            autoscalers={name: dict(table) for name, table in self.autoscalers.items()},
            vertical={name: dict(table) for name, table in self.vertical.items()},
            subjects=list(self.subjects),
            clusters=[],
            cluster=cluster,
        )

    def workloads_from(self, first: int) -> list[Manifest]:
        return [s.manifest for s in self.subjects[first:] if not isinstance(s.content, Claim)]

    def traced(self, spot: Spot) -> Spot:
        return self.sources[spot.file].origin(spot) if spot.file in self.sources else spot

    def heads(self) -> list[Subject]:
        """An export of a Deployment with its ReplicaSets and pods counts once."""
        present = {(s.manifest.namespace, s.manifest.kind, s.manifest.name) for s in self.subjects}
        return [
            s
            for s in self.subjects
            if not (s.owner and (s.manifest.namespace, s.owner.kind, s.owner.name) in present)
        ]
