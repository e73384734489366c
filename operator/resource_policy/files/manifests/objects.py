"""Telling each document's kind, linting it, and decoding it as a cluster's object would be."""

import os
import re
from unicodedata import normalize

from msgspec.structs import replace
from pydantic import ValidationError

from resource_policy.api import names
from resource_policy.api.applied import AppliedBudget, AppliedSpec
from resource_policy.api.limits import FIELDS, LimitRangeItem, check_types_differ
from resource_policy.api.model import FieldError, Path, field_errors
from resource_policy.api.policy import SKIPPED_BUT_ENFORCING, ResourcePolicySpec
from resource_policy.api.quota import QuotaSpec
from resource_policy.api.resource_names import DNS_LABEL, DNS_SUBDOMAIN
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import PriorityClass
from resource_policy.core.model.findings import Finding, not_checked
from resource_policy.core.model.next_pods import DeployedWorkload
from resource_policy.core.model.records import (
    LimitRange,
    Policy,
    Ref,
    ResourceQuota,
    Workload,
    is_placeholder,
)
from resource_policy.core.model.snapshot import AppliedView
from resource_policy.core.policy.applied import budget_in, policies_in
from resource_policy.core.policy.selecting import policy_from
from resource_policy.core.quotas.hooks import hook_of
from resource_policy.core.quotas.keys import ineffective
from resource_policy.files.errors import InputError
from resource_policy.files.manifests import autoscalers
from resource_policy.files.manifests.found import Manifests, Subject
from resource_policy.files.manifests.lint import Linter, closest
from resource_policy.files.manifests.manifest import Manifest, Place
from resource_policy.files.manifests.passed_over import GITOPS_KINDS, Passed
from resource_policy.files.manifests.templates import (
    JOB_TEMPLATE,
    TEMPLATE,
    bare_pod,
    built_in_workload,
    custom_workload,
    hidden_resources,
    template_in,
)
from resource_policy.files.yaml.changes import get
from resource_policy.files.yaml.documents import UNRENDERED, Fields, looks_unrendered
from resource_policy.kube.decode import details, objects, pods, wire
from resource_policy.kube.decode.details import annotations_of, detail_of

# Each kind's apiVersion, and where its pod is, if it has one.
_KINDS: dict[str, tuple[str, Path | None]] = {
    names.KIND: (names.API_VERSION, None),
    names.APPLIED_KIND: (names.API_VERSION, None),
    "Namespace": ("v1", None),
    "LimitRange": ("v1", None),
    "ResourceQuota": ("v1", None),
    "PersistentVolumeClaim": ("v1", None),
    "Pod": ("v1", ()),
    "ReplicationController": ("v1", TEMPLATE),
    "Deployment": ("apps/v1", TEMPLATE),
    "ReplicaSet": ("apps/v1", TEMPLATE),
    "StatefulSet": ("apps/v1", TEMPLATE),
    "DaemonSet": ("apps/v1", TEMPLATE),
    "Job": ("batch/v1", TEMPLATE),
    "CronJob": ("batch/v1", JOB_TEMPLATE),
}
_MAKES_NO_PODS = ("CustomResourceDefinition", "Kustomization", "Component")


def add_object(found: Manifests, linter: Linter, namespace: str, place: Place) -> None:
    try:
        kind = _kind(linter)
        found.objects += kind is not None
        if kind and _is_list(kind, linter.root):
            for path in linter.indexes(("items",)):
                item = linter.mapping(path)
                if kind != "List":
                    item.setdefault("kind", kind.removesuffix("List"))
                    item.setdefault("apiVersion", linter.root["apiVersion"])
                add_object(
                    found,
                    Linter(linter.file, item),
                    namespace,
                    place._replace(path=(*place.path, *path)),
                )
        elif kind in _KINDS and linter.root["apiVersion"] == _KINDS[kind][0]:
            linter.mapping((), "object")
            _add_known(found, linter, _manifest(linter, namespace, _KINDS[kind][1], place))
        elif kind:
            _add_other(found, linter, namespace, place)
    except InputError as error:
        error.bears_on = _bearing(linter.root)
        found.errors.append(error)


def _bearing(root: Fields) -> str | None:
    kind, home = root.get("kind"), get(root, ("metadata", "namespace"))
    if not isinstance(kind, str):
        return None
    if kind in ("LimitRange", "ResourceQuota", names.APPLIED_KIND):
        return home if isinstance(home, str) and re.fullmatch(DNS_LABEL, home) else None
    if kind in _KINDS:
        return None if kind in (names.KIND, "Namespace") else ""
    return "" if template_in(root) else None


def _is_list(kind: str, root: Fields) -> bool:
    """Another product's AllowList may have `items` too, of anything."""
    if not kind.endswith("List") or "items" not in root:
        return False
    if kind == "List" or _KINDS.get(kind.removesuffix("List"), ("",))[0] == root["apiVersion"]:
        return True
    items = root["items"]
    return isinstance(items, list) and all(
        isinstance(i, dict) and {"metadata", "spec"} <= i.keys() for i in items
    )


def _manifest(linter: Linter, namespace: str, template: Path | None, place: Place) -> Manifest:
    root, metadata = linter.root, linter.metadata(("metadata",))
    if not (name := metadata.get("name") or metadata.get("generateName")):
        raise linter.error(("metadata", "name"), "is required")
    home = metadata.get("namespace") or namespace
    home = namespace if is_placeholder(home) else home
    name = namespace if root["kind"] == "Namespace" and is_placeholder(name) else name
    return Manifest(root["kind"], home, name, linter.file, root, template or (), place)


def _add_known(found: Manifests, linter: Linter, manifest: Manifest) -> None:
    kind, name, owner = manifest.kind, manifest.name, _owner(linter)
    # Who owns it in a cluster makes no difference to what it admits.
    linter.root["metadata"].pop("ownerReferences", None)
    if is_placeholder(linter.root["metadata"].get("namespace")):
        detail = f'it was judged in "{manifest.namespace}"; give the real one with -n'
        note = not_checked(
            "placeholder-namespace", "an object's namespace is a placeholder", detail
        )
        found.notes.append((note, linter.file, linter.root.line_of("metadata", "namespace")))
    if kind in (names.KIND, "Namespace"):
        linter.name(("metadata", "name"), DNS_SUBDOMAIN)
    if kind == names.KIND:
        found.policies[name] = _policy(linter, name), manifest
    elif kind == names.APPLIED_KIND:
        _applied(linter, manifest.namespace, found)
    elif kind == "Namespace":
        record = objects.namespace_record(linter.decode((), wire.Namespace))
        if record.name != name:
            detail = f'it was taken for "{name}", unless another Namespace has that name'
            note = not_checked("placeholder-name", "a Namespace's name is a placeholder", detail)
            found.notes.append((note, linter.file, linter.root.line))
            if name in found.namespaces:
                return
        found.namespaces[name] = replace(record, name=name)
        found.namespace_annotations[name] = details.mesh_annotations(linter.root)
    elif kind == "LimitRange":
        found.limit_ranges.setdefault(manifest.namespace, {})[name] = _limit_range(linter)
    elif kind == "ResourceQuota":
        found.quotas.setdefault(manifest.namespace, {})[name] = quota = _quota(linter)
        found.notes += (
            (f, linter.file, linter.root.line_of(*f.path)) for f in ineffective(quota.quota)
        )
    elif kind == "PersistentVolumeClaim":
        linter.claim(())
        found.subjects.append(
            Subject(manifest, pods.claim_record(linter.decode((), wire.Claim)), owner)
        )
    elif kind == "Pod":
        _add_workload(found, manifest, owner, *bare_pod(linter, name))
    else:
        workload, sized = built_in_workload(linter, manifest.template, name)
        _check_whole(found, linter, manifest)
        _add_workload(found, manifest, owner, workload, sized)


def _add_workload(
    found: Manifests, manifest: Manifest, owner: Ref | None, template: Workload, sized: bool
) -> None:
    kind, spec = manifest.kind, manifest.root["spec"]
    deployed = DeployedWorkload(
        template=replace(
            template,
            ref=replace(
                template.ref,
                uid=f"manifest-{len(found.subjects)}{found.cluster and f'-{found.cluster}'}",
            ),
        ),
        sized=sized,
        sets_replicas=sized and (kind in ("Pod", "Job", "CronJob") or "replicas" in spec),
        detail=detail_of(manifest.pod),
        hook=hook_of(kind, annotations_of(manifest.root), "ttlSecondsAfterFinished" in spec),
        chart=manifest.place.origin.partition("/")[0],
    )
    found.subjects.append(Subject(manifest, deployed, owner))


def _check_whole(found: Manifests, linter: Linter, manifest: Manifest) -> None:
    """A patch that no kustomization names looks like a workload, and is not to be mended as one."""
    spec = (*manifest.template, "spec")
    lists = (linter.indexes((*spec, key)) for key in ("initContainers", "containers"))
    images: list[Path] = [(*path, "image") for paths in lists for path in paths]
    selector: list[Path] = [("spec", "selector")] if linter.root["apiVersion"] == "apps/v1" else []
    gaps = [gap for own in (images, selector) for gap in [p for p in own if not linter.at(p)][:1]]
    # A sketch that was given by name is still judged.
    if len(gaps) > manifest.place.named and os.path.realpath(manifest.file) not in found.bases:
        cause = "is required; if this is a patch, name it in its kustomization, or --exclude it"
        raise linter.error(gaps[0], cause)


def _add_other(found: Manifests, linter: Linter, namespace: str, place: Place) -> None:
    group, kind = linter.root["apiVersion"].rpartition("/")[0], linter.root["kind"]
    known = GITOPS_KINDS.get(group, "").split()
    if kind not in known and (meant := closest(normalize("NFKC", kind), known)):
        raise linter.error(("kind",), f'unknown kind "{kind}"; did you mean "{meant}"?')
    if (group, kind) in autoscalers.KINDS:
        autoscalers.add_autoscaler(found, linter, namespace)
    elif (group, kind) == ("autoscaling.k8s.io", "VerticalPodAutoscaler"):
        autoscalers.add_vertical(found, linter, namespace)
    elif (group, kind) == ("scheduling.k8s.io", "PriorityClass"):
        _add_priority_class(found, linter)
    elif kind in _MAKES_NO_PODS:
        _pass_over(found, linter)
    else:
        _add_custom(found, linter, namespace, place)


def _add_custom(found: Manifests, linter: Linter, namespace: str, place: Place) -> None:
    root, path = linter.root, template_in(linter.root)
    why, judged = "no pod template at spec.template", None
    if path:
        try:
            manifest = _manifest(linter, namespace, path, place)
            workload, sized = custom_workload(linter, path, manifest.name)
            _add_workload(found, manifest, _owner(linter), workload, sized)
            why, judged = "further containers beside its pod template", linter.at(path)
        except InputError as error:
            # Such a kind may fill in placeholders of its own.
            if not error.unrendered:
                raise
            why = "placeholders in its pod template"
    if line := hidden_resources(root, judged):
        headline = f"{root['kind']}/{_name_in(root)} was not {'wholly ' if judged else ''}checked"
        detail = (
            f"it seems to make pods, but has {why};"
            f" `resource-policy plan` judges it by its running pods"
        )
        found.notes.append(
            (
                Finding.of(
                    Check.KIND_NOT_CHECKED,
                    headline,
                    detail,
                    subject=f"{root['kind']}/{_name_in(root)}",
                ),
                linter.file,
                line,
            )
        )
    if not judged:
        _pass_over(found, linter, noted=bool(line))


def _add_priority_class(found: Manifests, linter: Linter) -> None:
    """One that isn't the default may hold placeholders."""
    record = PriorityClass(_name_in(linter.root), 0, False)
    if linter.root.get("globalDefault") or isinstance(linter.root.get("value"), int):
        record = objects.priority_class_record(linter.decode((), wire.PriorityClass))
    found.priority_classes[record.name] = record


def _pass_over(found: Manifests, linter: Linter, noted: bool = False) -> None:
    root, where = linter.root, (linter.file, linter.root.line)
    found.passed_over.objects.append(
        Passed(root["apiVersion"], root["kind"], _name_in(root), *where, noted)
    )


def _name_in(root: Fields) -> str:
    metadata = root.get("metadata")
    return str(metadata.get("name", "")) if isinstance(metadata, dict) else ""


def _owner(linter: Linter) -> Ref | None:
    if "ownerReferences" not in linter.root["metadata"]:
        return None
    linter.decode(("metadata", "ownerReferences"), list[wire.Owner])
    return pods.controller_of(linter.decode(("metadata",), wire.Metadata))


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
    if group == names.GROUP and kind.removesuffix("List") not in (names.KIND, names.APPLIED_KIND):
        raise linter.error(
            ("kind",), f'unknown kind "{kind}" in {group}; did you mean "{names.KIND}"?'
        )
    return kind


def _policy(linter: Linter, name: str) -> Policy:
    linter.mapping(("spec",))
    spec = linter.validated(("spec",), ResourcePolicySpec)
    skips = linter.root["metadata"].get("labels", {}).get(names.ADMISSION_LABEL) == "none"
    if skips and spec.acts_at_admission:
        raise linter.error(("metadata", "labels", names.ADMISSION_LABEL), SKIPPED_BUT_ENFORCING)
    return replace(policy_from(name, spec), skips_admission=skips)


def _applied(linter: Linter, namespace: str, found: Manifests) -> None:
    linter.mapping(("spec",))
    spec = linter.validated(("spec",), AppliedSpec)
    shared = spec.quota_shared_by and linter.mapping(("status",), required=False).get("budget")
    budget = (
        budget_in(spec, linter.validated(("status", "budget"), AppliedBudget)) if shared else None
    )
    if spec.quota_shared_by and "status" not in linter.root:
        headline = f'the budget of namespace "{namespace}" may be shared'
        detail = "its export has no status, so the others were not counted; export it whole"
        note = Finding.of(Check.GROUP_NOT_WHOLE, headline, detail, subject=f"namespace/{namespace}")
        found.notes.append((note, linter.file, linter.root.line))
    try:
        found.applied[namespace] = AppliedView(
            policies=policies_in(namespace, spec),
            other_ranges=spec.other_limit_ranges,
            budget=budget,
        )
    except ValidationError as error:
        cause = field_errors(error, ())[0].cause
        raise linter.error(("spec",), f"{cause}; export it from the cluster again") from None


def _limit_range(linter: Linter) -> LimitRange:
    linter.mapping(("spec",), "range", required=False)
    items = []
    for path in linter.indexes(("spec", "limits")):
        custom_type = "/" in str(linter.mapping(path).get("type"))
        for name in FIELDS:
            linter.quantities((*path, name))
        if not custom_type:
            items.append(linter.validated(path, LimitRangeItem))
    try:
        check_types_differ(items)
    except FieldError as error:
        raise linter.error(("spec", "limits", *error.path), error.cause) from None
    return objects.limit_range_record(linter.decode((), wire.LimitRange))


def _quota(linter: Linter) -> ResourceQuota:
    if linter.mapping(("spec",), "quota", required=False):
        linter.quantities(("spec", "hard"))
        linter.validated(("spec",), QuotaSpec)
    # What an export says is used would count the workloads in the files twice.
    linter.root.pop("status", None)
    return objects.quota_record(linter.decode((), wire.ResourceQuota))
