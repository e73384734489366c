"""Turning the documents of users' files into policies, namespaces, LimitRanges and workloads."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from resource_policy.api import names
from resource_policy.api.limits import FIELDS, LimitRangeItem, check_types_differ
from resource_policy.api.model import FieldError, Path, field_errors
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.resource_names import DNS_SUBDOMAIN
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.records import LimitRange, Namespace, Policy, Ref
from resource_policy.core.policy.selection import policy_from
from resource_policy.core.workloads.assessment import NextPod
from resource_policy.files.documents import UNRENDERED, Fields, looks_unrendered, parse
from resource_policy.files.errors import InputError
from resource_policy.files.lint import Linter, closest
from resource_policy.files.sources import read_sources
from resource_policy.kube import objects, pods, wire, workloads

M = TypeVar("M", bound=BaseModel)
_TEMPLATE = ("spec", "template")
# Each kind's apiVersion, and where its pod is, if it has one.
_KINDS: dict[str, tuple[str, Path | None]] = {
    names.KIND: (names.API_VERSION, None),
    "Namespace": ("v1", None),
    "LimitRange": ("v1", None),
    "PersistentVolumeClaim": ("v1", None),
    "Pod": ("v1", ()),
    "ReplicationController": ("v1", _TEMPLATE),
    "Deployment": ("apps/v1", _TEMPLATE),
    "ReplicaSet": ("apps/v1", _TEMPLATE),
    "StatefulSet": ("apps/v1", _TEMPLATE),
    "DaemonSet": ("apps/v1", _TEMPLATE),
    "Job": ("batch/v1", _TEMPLATE),
    "CronJob": ("batch/v1", ("spec", "jobTemplate", *_TEMPLATE)),
}


@dataclass(slots=True)
class Manifest:
    """An object in a file."""

    kind: str
    namespace: str
    name: str
    file: str
    root: Fields

    def line_of(self, finding: Finding) -> int:
        """The line of the field that a finding is about, or of the nearest one above it."""
        field_path = finding.path
        templates = self.root["spec"].get("volumeClaimTemplates", ())
        for claim in templates if self.kind == "StatefulSet" else ():
            if claim["metadata"].get("name", "") == finding.claim:
                return int(claim.line_of("spec", *field_path))
        spec: Any = self.root
        for key in (*(_KINDS[self.kind][1] or ()), "spec"):
            spec = spec[key]
        for container in (*spec.get("initContainers", ()), *spec.get("containers", ())):
            if container["name"] == finding.container:
                return int(container.line_of(*field_path))
        return (
            int(spec.line_of(*field_path))
            if field_path and field_path[0] in spec
            else self.root.line
        )


@dataclass(slots=True)
class Subject:
    """A workload or a claim to judge."""

    manifest: Manifest
    content: NextPod | Claim
    owner: Ref | None


@dataclass
class Manifests:
    policies: dict[str, tuple[Policy, Manifest]] = field(default_factory=dict)
    namespaces: dict[str, Namespace] = field(default_factory=dict)
    limit_ranges: dict[str, dict[str, LimitRange]] = field(default_factory=dict)
    subjects: list[Subject] = field(default_factory=list)
    objects: int = 0


def read_manifests(paths: Iterable[str], namespace: str) -> Manifests:
    """Where an object is given twice, the later one stands, as after `kubectl apply`."""
    found, files = Manifests(), []
    for source in read_sources(paths):
        files.append(source.file)
        for document, line in parse(source.text, source.file):
            if isinstance(document, Fields):
                _add(found, Linter(source.file, document), namespace)
            elif source.named:
                cause = "not a Kubernetes object: expected a mapping with apiVersion and kind"
                if "\u00a0" in str(document):
                    cause += "; it has no-break spaces, as text pasted from a page does"
                raise InputError(cause, source.file, line)
    if not found.objects:
        raise InputError("no Kubernetes objects found", ", ".join(files[:3]))
    return found


def _add(found: Manifests, linter: Linter, namespace: str) -> None:
    root = linter.root
    kind = _kind(linter)
    found.objects += kind is not None
    if kind and kind.endswith("List") and "items" in root:
        for path in linter.indexes(("items",)):
            item = linter.mapping(path)
            if kind != "List":
                item.setdefault("kind", kind.removesuffix("List"))
                item.setdefault("apiVersion", root["apiVersion"])
            _add(found, Linter(linter.file, item), namespace)
    if kind not in _KINDS or root["apiVersion"] != _KINDS[kind][0]:
        return
    linter.mapping((), "object")
    metadata = linter.metadata(("metadata",))
    if not (name := metadata.get("name") or metadata.get("generateName")):
        raise linter.error(("metadata", "name"), "is required")
    manifest = Manifest(kind, metadata.get("namespace") or namespace, name, linter.file, root)
    if kind in (names.KIND, "Namespace"):
        linter.name(("metadata", "name"), DNS_SUBDOMAIN)
    if kind == names.KIND:
        linter.mapping(("spec",))
        spec = _validated(linter, ("spec",), ResourcePolicySpec)
        found.policies[name] = policy_from(name, spec), manifest
    elif kind == "Namespace":
        found.namespaces[name] = objects.namespace_record(linter.decode((), wire.Namespace))
    elif kind == "LimitRange":
        found.limit_ranges.setdefault(manifest.namespace, {})[name] = _limit_range(linter)
    else:
        template = _KINDS[kind][1]
        content = _claim(linter, ()) if template is None else _next_pod(linter, template)
        owner = None
        if "ownerReferences" in metadata:
            linter.decode(("metadata", "ownerReferences"), list[wire.Owner])
            owner = pods.controller_of(linter.decode(("metadata",), wire.Metadata))
        found.subjects.append(Subject(manifest, content, owner))


def _kind(linter: Linter) -> str | None:
    """None for a document that doesn't try to be a Kubernetes object, such as Helm's values."""
    root = linter.root
    kind, version = root.get("kind"), root.get("apiVersion")
    if not (isinstance(kind, str) and isinstance(version, str)):
        if len(root.keys() & {"apiVersion", "kind", "metadata", "spec"}) < 2:
            return None
        linter.mapping((), "object")
        raise linter.error(("apiVersion" if isinstance(kind, str) else "kind",), "is required")
    if looks_unrendered(kind + version):
        raise linter.error(("kind" if looks_unrendered(kind) else "apiVersion",), UNRENDERED)
    group = version.rpartition("/")[0]
    # A third party's group may use the same names for other things.
    if "." in group and not closest(group, [names.GROUP]):
        return kind
    if kind in _KINDS and version != _KINDS[kind][0]:
        raise linter.error(("apiVersion",), f"a {kind} needs {_KINDS[kind][0]}, not {version}")
    # By length too, as PersistentVolume is no misspelling of PersistentVolumeClaim.
    peers = [n for n, (api, _) in _KINDS.items() if api == version and abs(len(n) - len(kind)) < 3]
    if kind not in _KINDS and not kind.endswith("List") and (meant := closest(kind, peers)):
        raise linter.error(("kind",), f'unknown kind "{kind}"; did you mean "{meant}"?')
    return kind


def _validated(linter: Linter, path: Path, model: type[M]) -> M:
    try:
        return model.model_validate(linter.at(path))
    except ValidationError as error:
        # A misspelt field is also a missing one, and its own line is the better pointer.
        first = min(field_errors(error, path), key=lambda found: not found.unknown)
        raise linter.error(first.path, first.cause) from None


def _limit_range(linter: Linter) -> LimitRange:
    linter.mapping(("spec",), "range", required=False)
    items = []
    for path in linter.indexes(("spec", "limits")):
        custom_type = "/" in str(linter.mapping(path).get("type"))
        for name in FIELDS:
            linter.quantities((*path, name))
        if not custom_type:
            items.append(_validated(linter, path, LimitRangeItem))
    try:
        check_types_differ(items)
    except FieldError as error:
        raise linter.error(("spec", "limits", *error.path), error.cause) from None
    # Who owns it in a cluster makes no difference to what it admits.
    linter.root["metadata"].pop("ownerReferences", None)
    return objects.limit_range_record(linter.decode((), wire.LimitRange))


def _claim(linter: Linter, path: Path) -> Claim:
    linter.claim(path)
    return workloads.claim_record(linter.decode(path, wire.Claim))


def _next_pod(linter: Linter, path: Path) -> NextPod:
    for depth in range(1, len(path) + 1):
        linter.mapping(path[:depth], "controller" if depth % 2 else "template")
    linter.metadata((*path, "metadata"), required=False)
    linter.pod_spec((*path, "spec"))
    template = linter.decode(path, wire.Template)
    claims = linter.indexes(("spec", "volumeClaimTemplates"))
    return NextPod(
        pods.shape_of(template.spec),
        bytes(template.metadata.labels),
        tuple(_claim(linter, claim) for claim in claims if linter.root["kind"] == "StatefulSet"),
    )
