"""Flux's Kustomizations and HelmReleases, as its controllers read them."""

import base64
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path as File
from typing import Any

from msgspec import field

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.sources.gitops.context import BOOTSTRAP, Context, Step, given_values
from resource_policy.files.sources.gitops.repository import address_of
from resource_policy.files.sources.gitops.units import Build, Object, Release
from resource_policy.files.sources.gitops.variables import Variables
from resource_policy.files.sources.helm.rendering import Setting
from resource_policy.files.sources.pieces import Slot, Slots, file_slots
from resource_policy.files.text import Content
from resource_policy.files.yaml.changes import get, with_nulls
from resource_policy.kube.decode.wire import Wire

_ENCRYPTED = "ENC[AES256_GCM,"
_LONGEST_NAME = 53


class _Reference(Wire):
    kind: str = ""
    name: str = ""
    namespace: str = ""
    optional: bool = False
    values_key: str = "values.yaml"
    target_path: str = ""

    @property
    def words(self) -> str:
        return f'{self.kind} "{self.name}"'


class _PostBuild(Wire):
    substitute: dict[str, str | int | float | bool] = {}
    substitute_from: list[_Reference] = []


class _Patches(Wire, kw_only=True):
    patches: list[Any] = []
    patches_strategic_merge: list[Any] = []
    patches_json6902: list[dict[str, Any]] = []

    @property
    def every(self) -> list[Any]:
        """With the two forms that the beta versions have too."""
        merges = ({"patch": one} for one in self.patches_strategic_merge)
        older = with_nulls([*merges, *self.patches_json6902])
        return [
            *with_nulls(self.patches),
            *(one | {"patch": json.dumps(one.get("patch"))} for one in older),
        ]


class _Metadata(Wire):
    labels: dict[str, str] = {}


class _Kustomization(_Patches):
    source_ref: _Reference
    path: str = "."
    target_namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    common_metadata: _Metadata = field(default_factory=_Metadata)
    components: list[str] = []
    ignore_missing_components: bool = False
    post_build: _PostBuild | None = None


class _ChartSpec(Wire):
    chart: str
    source_ref: _Reference
    version: str = ""
    values_files: list[str] = []
    ignore_missing_values_files: bool = False


class _ChartTemplate(Wire):
    spec: _ChartSpec


class _Switches(Wire):
    enable: bool = False
    disable_hooks: bool = False
    disable_schema_validation: bool = False


class _PostRenderer(Wire):
    kustomize: _Patches = field(default_factory=_Patches)


class _HelmRelease(Wire):
    chart: _ChartTemplate | None = None
    chart_ref: _Reference | None = None
    release_name: str = ""
    target_namespace: str = ""
    values: dict[str, Any] = {}
    values_from: list[_Reference] = []
    post_renderers: list[_PostRenderer] = []
    install: _Switches = field(default_factory=_Switches)
    test: _Switches = field(default_factory=_Switches)


class _Version(Wire):
    tag: str = ""
    semver: str = ""
    digest: str = ""


class _Source(Wire):
    url: str = ""
    insecure: bool = False
    ref: _Version = field(default_factory=_Version)


def references(deployer: Object, context: Context) -> list[Object | None]:
    """What it needs, with None for each that hasn't been come upon."""
    spec = deployer.root.get("spec")
    lists = (get(spec, path) for path in (("valuesFrom",), ("postBuild", "substituteFrom")))
    single = (
        get(spec, path) for path in (("sourceRef",), ("chartRef",), ("chart", "spec", "sourceRef"))
    )
    every = (*(one for own in lists if isinstance(own, list) for one in own), *single)
    return [
        context.find(deployer, *(str(one.get(key, "")) for key in ("kind", "name", "namespace")))
        for one in every
        if isinstance(one, dict) and one.get("name") != BOOTSTRAP
    ]


def kustomization(deployer: Object, context: Context) -> list[Step]:
    spec = deployer.decoded(_Kustomization, "spec")
    claim = _address(deployer, spec.source_ref, context), spec.path

    def make() -> Build:
        folder = context.located(*claim)
        labels = spec.common_metadata.labels
        added = {
            "namespace": spec.target_namespace,
            "namePrefix": spec.name_prefix,
            "nameSuffix": spec.name_suffix,
            "labels": labels and [{"pairs": labels}],
            "patches": spec.every,
            "components": spec.components,
        }
        unit = Build(
            deployer=deployer,
            folder=folder,
            cluster=_cluster(deployer),
            namespace=spec.target_namespace or "default",
            maker=context.overlay(folder, added, lenient=spec.ignore_missing_components),
            patches=("spec", "patches"),
        )
        if spec.post_build:
            _add_variables(unit, deployer, spec.post_build, context)
        return unit

    return [Step(deployer, make, claim=claim)]


def helm_release(deployer: Object, context: Context) -> list[Step]:
    spec, owner = deployer.decoded(_HelmRelease, "spec"), deployer
    if spec.chart:
        wanted = spec.chart.spec
    elif not (ref := spec.chart_ref):
        raise InputError("it has neither spec.chart nor spec.chartRef")
    elif ref.kind == "HelmChart":
        owner = _source(deployer, ref, context)
        wanted = owner.decoded(_ChartSpec, "spec")
    else:
        wanted = _ChartSpec(chart="", source_ref=ref)
    in_git = wanted.source_ref.kind in ("GitRepository", "Bucket")
    claim = (_address(owner, wanted.source_ref, context), wanted.chart) if in_git else None

    def make() -> Release:
        path = context.located(*claim) if claim else _pulled(owner, wanted, context)
        values = _Values(deployer, spec, context)
        defaults = tuple(_values_files(wanted, path, in_git, context))
        switches = {
            "--skip-tests": not spec.test.enable,
            "--no-hooks": spec.install.disable_hooks,
            "--skip-schema-validation": spec.install.disable_schema_validation
            or bool(values.doubts),
        }
        renderers = (one.kustomize.every for one in spec.post_renderers)
        chart = context.chart(
            path,
            local=in_git,
            release=_release_name(deployer, spec),
            namespace=spec.target_namespace or deployer.namespace,
            values=tuple(values.given),
            settings=tuple(values.settings),
            defaults=defaults,
            options=tuple(flag for flag, on in switches.items() if on),
            post_renderers=tuple(json.dumps({"patches": own}) for own in renderers if own),
        )
        own_defaults = (path / "values.yaml").resolve()
        files = (s for s in defaults if not s.rendered and File(s.file).resolve() != own_defaults)
        return Release(
            deployer=deployer,
            folder=path,
            cluster=_cluster(deployer),
            namespace=chart.namespace,
            chart=chart,
            layers=[*map(file_slots, files), *values.layers],
            inline=("spec", "values"),
            doubts=values.doubts,
            sure=values.sure,
        )

    return [Step(deployer, make, True, claim)]


class _Values:
    """Those of `valuesFrom` in order, then the inline ones, and last each with a `targetPath`."""

    def __init__(self, deployer: Object, spec: _HelmRelease, context: Context) -> None:
        self.given, self.settings, self.layers = list[Content](), list[Setting](), list[Slots]()
        self.doubts, self.sure, last = list[str](), True, list[Slots]()
        for ref in spec.values_from:
            found = context.find(deployer, ref.kind, ref.name)
            data = _data(found) if found else {}
            text = data.get(ref.values_key)
            setting = Setting(ref.target_path, "unknown" if text is None else text)
            if text is None:
                why = "is encrypted" if ref.values_key in data else f"has no {ref.values_key}"
                self.doubts.append(
                    f"the values of {ref.words} were left out, as it"
                    f" {why if found else 'is not in the repository'}"
                )
                harmless = ref.target_path and not {"cpu", "memory"} & {*setting.path[-1:]}
                self.sure &= bool(harmless or (ref.optional and ref.values_key not in data))
                self.settings += [setting] if harmless and not ref.optional else []
            elif found and ref.target_path:
                quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
                self.settings.append(
                    Setting(ref.target_path, text[1:-1], "--set-string") if quoted else setting
                )
                last.append(partial(_slots_of_one, setting.path, found, ref.values_key))
            elif found:
                self.given.append(given_values(ref.words, text))
                self.layers.append(_slots_of_data(found, ref.values_key, deployer))
        self.given.append(given_values("spec.values", get(deployer.root, ("spec", "values")) or {}))
        self.layers += (deployer.mapping_at("spec", "values"), *last)


def _slots_of_one(target: Path, found: Object, name: str, key: Path) -> list[Slot]:
    return [
        slot
        for slot in found.slots(("data", name))
        if slot.value and key == target and found.kind == "ConfigMap"
    ]


def _slots_of_data(found: Object, name: str, deployer: Object) -> Slots:
    """In the object itself, or else in the file that it is generated from."""

    def slots(key: Path) -> list[Slot]:
        unit = found.unit
        if not isinstance(unit, Build) or found.kind != "ConfigMap":
            return []
        written = unit.written(found.line)[1]
        if unit.origins.origin(written):
            return found.text_at("data", name)(key)
        data, near = str(get(written, ("data", name))).encode(), File(deployer.spot.file).resolve()
        alike = sorted(file for file, own in unit.maker.contents.items() if own == data)
        alike.sort(key=lambda file: -len(os.path.commonpath((file, near))))
        shown = (
            os.path.relpath(file) if not unit.folder.is_absolute() else file for file in alike[:1]
        )
        return [s for file in shown for s in file_slots(Content(file, "", True, data=data))(key)]

    return slots


def _data(found: Object) -> dict[str, str | None]:
    """An encrypted value is None."""
    data: dict[str, str | None] = {}
    for section in ("data", "stringData"):
        for key, value in found.decoded(dict[str, Any], section).items():
            text = str(value)
            if (found.kind, section) == ("Secret", "data") and _ENCRYPTED not in text:
                try:
                    text = base64.b64decode(text).decode(errors="replace")
                except ValueError:
                    raise InputError(f"{key} of {found.title} is not in base64") from None
            data[key] = None if _ENCRYPTED in text else text
    return data


def _add_variables(unit: Build, deployer: Object, spec: _PostBuild, context: Context) -> None:
    sources = [(ref, context.find(deployer, ref.kind, ref.name)) for ref in spec.substitute_from]
    values: dict[str, str | None] = {}
    for found in filter(None, (found for _, found in sources)):
        values |= {name: text and text.replace("\n", "") for name, text in _data(found).items()}
    values |= {n: v if isinstance(v, str) else json.dumps(v) for n, v in spec.substitute.items()}
    unit.variables = Variables(values, whole=all(found for _, found in sources))

    def slots(key: Path) -> list[Slot]:
        maps = (found for _, found in reversed(sources) if found and found.kind == "ConfigMap")
        every = deployer.slots(("spec", "postBuild", "substitute", *key))
        # A patch that doesn't set it is likely to be for many Kustomizations.
        inline = [slot for slot in every if slot.value or slot.piece.names]
        return [*inline, *(s for found in maps for s in found.slots(("data", *key)) if s.value)]

    unit.variable_slots = slots


def _source(deployer: Object, ref: _Reference, context: Context) -> Object:
    if not (found := context.find(deployer, ref.kind, ref.name, ref.namespace)):
        raise NotFollowedError(f"its {ref.words} is not in what the entry point leads to")
    return found


def _address(deployer: Object, ref: _Reference, context: Context) -> str:
    if ref.name == BOOTSTRAP:
        return BOOTSTRAP
    found = context.find(deployer, ref.kind, ref.name, ref.namespace)
    return address_of(url) if found and (url := found.decoded(_Source, "spec").url) else ref.words


def _pulled(owner: Object, wanted: _ChartSpec, context: Context) -> File:
    ref, store = wanted.source_ref, context.tools.charts
    if wanted.chart and not context.find(owner, ref.kind, ref.name, ref.namespace):
        with suppress(NotFollowedError):  # It may be at hand all the same.
            return store.get("", wanted.chart, wanted.version)
    source = _source(owner, ref, context).decoded(_Source, "spec")
    if wanted.chart:
        return store.get(source.url, wanted.chart, wanted.version, source.insecure)
    registry, _, name = source.url.rstrip("/").rpartition("/")
    version = source.ref.semver or ("" if source.ref.tag == "latest" else source.ref.tag)
    # A digest decides. A tag beside it is its name, by which it can be found at hand.
    if digest := source.ref.digest:
        with suppress(NotFollowedError):
            if version and not source.ref.semver:
                return store.get("", name, version)
        version = digest
    return store.get(registry, name, version, source.insecure)


def _values_files(
    wanted: _ChartSpec, chart: File, in_git: bool, context: Context
) -> Iterator[Content]:
    """They take the place of the chart's values.yaml."""
    for name in wanted.values_files:
        if in_git:
            file = context.repository.path(name)
            found = context.read(file) if file.is_file() else None
        else:
            found = context.values_file(chart, name)
        if found:
            yield found
        elif not wanted.ignore_missing_values_files:
            raise InputError(
                f'its values file "{name}" is not in {"the repository" if in_git else "its chart"}'
            )


def _release_name(deployer: Object, spec: _HelmRelease) -> str:
    name = spec.release_name or "-".join(filter(None, (spec.target_namespace, deployer.name)))
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _cluster(deployer: Object) -> str:
    names = (
        get(deployer.root, ("spec", "kubeConfig", key, "name"))
        for key in ("secretRef", "configMapRef")
    )
    return next((f"{deployer.namespace}/{name}" for name in names if name), deployer.unit.cluster)
