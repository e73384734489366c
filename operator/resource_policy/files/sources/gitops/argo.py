"""Argo CD's Applications, as its repo server reads them."""

import glob
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path as File
from typing import Any

from msgspec import field

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.sources.bounds import confined
from resource_policy.files.sources.gitops.context import Context, Step, given_values
from resource_policy.files.sources.gitops.repository import address_of
from resource_policy.files.sources.gitops.units import Build, Object, Release, Unit, decoded_as
from resource_policy.files.sources.helm.rendering import Setting
from resource_policy.files.sources.kustomize.building import kustomization_in
from resource_policy.files.sources.pieces import Slot, Slots, file_slots
from resource_policy.files.text import SUFFIXES, Content
from resource_policy.files.yaml.changes import get, merged
from resource_policy.files.yaml.documents import fields_in
from resource_policy.kube.decode.wire import Wire

_IN_CLUSTER = ("", "in-cluster", "https://kubernetes.default.svc")
_SKIPPED = "+argocd:skip-file-rendering"


class _Parameter(Wire):
    name: str
    value: str | int | float | bool = ""
    path: str = ""
    force_string: bool = False


class _Helm(Wire):
    release_name: str = ""
    namespace: str = ""
    value_files: list[str] = []
    ignore_missing_value_files: bool = False
    values: str = ""
    values_object: dict[str, Any] | None = None
    parameters: list[_Parameter] = []
    file_parameters: list[_Parameter] = []
    api_versions: list[str] = []
    kube_version: str = ""
    skip_schema_validation: bool = False


class _Replicas(Wire):
    name: str
    count: int | str


class _Kustomize(Wire):
    name_prefix: str = ""
    name_suffix: str = ""
    namespace: str = ""
    common_labels: dict[str, str] = {}
    common_annotations: dict[str, str] = {}
    label_without_selector: bool = False
    label_include_templates: bool = False
    replicas: list[_Replicas] = []
    patches: list[Any] = []
    components: list[str] = []
    ignore_missing_components: bool = False


class _Directory(Wire):
    recurse: bool = False
    include: str = ""
    exclude: str = ""


class _Source(Wire):
    repo_url: str = field(default="", name="repoURL")
    path: str = ""
    chart: str = ""
    ref: str = ""
    target_revision: str = ""
    helm: _Helm | None = None
    kustomize: _Kustomize | None = None
    directory: _Directory | None = None
    plugin: Any = None


class _Destination(Wire):
    server: str = ""
    name: str = ""
    namespace: str = ""


def application(deployer: Object, context: Context) -> list[Step]:
    several = get(deployer.root, ("spec", "sources"))
    places: list[Path] = [("spec", "source")]
    if isinstance(several, list) and several:
        places = [("spec", "sources", number) for number in range(len(several))]
    sources = {place: deployer.decoded(_Source, *place) for place in places}
    if not all(source.repo_url for source in sources.values()):
        raise InputError("a source of it has no repoURL")
    refs = {source.ref: address_of(source.repo_url) for source in sources.values() if source.ref}
    return [
        Step(
            deployer,
            _Maker(deployer, place, source, refs, context).make,
            True,
            _claim(source, refs),
        )
        for place, source in sources.items()
        if source.path or source.chart or not source.ref
    ]


def _claim(source: _Source, refs: dict[str, str]) -> tuple[str, str] | None:
    if not (source.chart or source.repo_url.startswith("oci://")):
        return address_of(source.repo_url), source.path
    names = (name.removeprefix("$").partition("/") for name in (source.helm or _Helm()).value_files)
    return next(((refs[ref], path) for ref, _, path in names if ref in refs), None)


class _Maker:
    """Of one source."""

    def __init__(
        self, deployer: Object, place: Path, source: _Source, refs: dict[str, str], context: Context
    ) -> None:
        self._deployer, self._place, self._source = deployer, place, source
        self._refs, self._context = refs, context
        destination = deployer.decoded(_Destination, "spec", "destination")
        cluster = (destination.name or destination.server).rstrip("/").removesuffix(":443")
        self._cluster = deployer.unit.cluster if cluster in _IN_CLUSTER else cluster
        self._namespace = destination.namespace or "default"
        self._doubts: list[str] = []

    def make(self) -> Unit:
        unit = self._unit()
        where = ("spec", "syncPolicy", "managedNamespaceMetadata", "labels")
        unit.namespace_labels = self._deployer.decoded(dict[str, str], *where) or None
        return unit

    def _unit(self) -> Unit:
        source, context = self._source, self._context
        if source.chart or source.repo_url.startswith("oci://"):
            url, name = source.repo_url.rstrip("/"), source.chart
            if url.startswith("oci://") and name in ("", url.rpartition("/")[2]):
                url, _, name = url.rpartition("/")
            url = url if "://" in url else f"oci://{url}"
            return self._release(context.tools.charts.get(url, name, source.target_revision), False)
        folder = context.located(address_of(source.repo_url), source.path)
        source = self._source = self._overridden(folder)
        if source.plugin is not None:
            raise NotFollowedError(
                "a plugin of Argo CD builds it; pipe that plugin's output into check"
            )
        # Settings that say nothing don't decide what it is.
        helm, kustomize, directory = (
            bool(one) and one != type(one)()
            for one in (source.helm, source.kustomize, source.directory)
        )
        if helm or (not (kustomize or directory) and (folder / "Chart.yaml").is_file()):
            return self._release(folder, True)
        if kustomize or (not directory and kustomization_in(folder)):
            return self._kustomized(folder, source.kustomize or _Kustomize())
        files = [*self._files(folder, source.directory or _Directory())]
        return Build(maker=context.folder(folder, files), **self._common(folder))

    def _common(self, folder: File) -> dict[str, Any]:
        return {
            "deployer": self._deployer,
            "folder": folder,
            "cluster": self._cluster,
            "namespace": self._namespace,
            "doubts": self._doubts,
        }

    def _overridden(self, folder: File) -> _Source:
        names = (".argocd-source.yaml", f".argocd-source-{self._deployer.name}.yaml")
        files = (self._context.repository.path(name, folder) for name in names)
        layers = [fields_in(self._context.read(file).data) for file in files if file.is_file()]
        if not layers:
            return self._source
        return decoded_as(
            _Source, merged((get(self._deployer.root, self._place), *layers)), self._place
        )

    def _files(self, folder: File, spec: _Directory) -> Iterator[File]:
        repository = self._context.repository
        if not folder.is_dir():
            raise InputError(f"{folder} is no folder")
        for parent, folders, names in repository.walk(folder):
            folders[:] = folders if spec.recurse else []
            for file in (parent / name for name in names):
                name = file.relative_to(folder).as_posix()
                if _matches(name, spec.exclude) or (
                    spec.include and not _matches(name, spec.include)
                ):
                    continue
                if name.endswith(".jsonnet"):
                    self._doubts.append(f"{file} is Jsonnet, which is not evaluated")
                elif name.endswith(SUFFIXES) and confined(file, repository.root).is_file():
                    yield from () if _SKIPPED in self._context.read(file).text else (file,)

    def _kustomized(self, folder: File, spec: _Kustomize) -> Build:
        if not kustomization_in(folder):
            raise InputError(f"{folder} has no kustomization.yaml")
        labels = {
            "pairs": spec.common_labels,
            "includeSelectors": not spec.label_without_selector,
            "includeTemplates": spec.label_include_templates,
        }
        added = {
            "namespace": spec.namespace,
            "namePrefix": spec.name_prefix,
            "nameSuffix": spec.name_suffix,
            "labels": [labels] if spec.common_labels else [],
            "commonAnnotations": spec.common_annotations,
            "replicas": [
                {"name": r.name, "count": int(r.count) if str(r.count).isdecimal() else r.count}
                for r in spec.replicas
            ],
            "patches": spec.patches,
            "components": spec.components,
        }
        overlay = self._context.overlay(
            folder, added, "--enable-helm", lenient=spec.ignore_missing_components
        )
        return Build(
            maker=overlay, patches=(*self._place, "kustomize", "patches"), **self._common(folder)
        )

    def _release(self, path: File, local: bool) -> Release:
        spec, deployer, place = self._source.helm or _Helm(), self._deployer, (*self._place, "helm")
        own = self._context.repository.path("values.yaml", path) if local else None
        defaults = (self._context.read(own),) if own and own.is_file() else ()
        values = [*self._value_files(spec, path, local)]
        # A file that is given again is applied again, but is one place to edit.
        files = {source.file: source for source in (*defaults, *values) if not source.rendered}
        layers: list[Slots] = [file_slots(s, own=s not in defaults) for s in files.values()]
        as_text = bool(spec.values.strip()) and spec.values_object is None
        inline = (*place, "values" if as_text else "valuesObject")
        layers.append(deployer.text_at(*inline) if as_text else deployer.mapping_at(*inline))
        values.append(
            given_values("its inline values", spec.values if as_text else spec.values_object or {})
        )
        settings = [
            Setting(
                p.name,
                _escaped(self._expanded(p.value)),
                "--set-string" if p.force_string else "--set",
            )
            for p in spec.parameters
        ]
        layers += (partial(self._slots_of_parameter, n, s.path) for n, s in enumerate(settings))
        for parameter in spec.file_parameters:
            for found in self._value_files(_Helm(value_files=[parameter.path]), path, local):
                settings.append(
                    Setting(
                        parameter.name, re.sub(r"[\\,{]", r"\\\g<0>", found.text), "--set-string"
                    )
                )
        flags = {
            "--skip-tests": True,
            "--skip-schema-validation": spec.skip_schema_validation,
            f"--kube-version={spec.kube_version}": spec.kube_version,
            **{f"--api-versions={name}": True for name in spec.api_versions},
        }
        chart = self._context.chart(
            path,
            local,
            release=spec.release_name or deployer.name,
            namespace=spec.namespace or self._namespace,
            values=tuple(values),
            settings=tuple(settings),
            defaults=defaults,
            options=tuple(flag for flag, on in flags.items() if on),
        )
        return Release(
            chart=chart,
            layers=layers,
            inline=() if as_text else inline,
            sure=not self._doubts,
            **self._common(path),
        )

    def _slots_of_parameter(self, number: int, target: Path, key: Path) -> list[Slot]:
        where = (*self._place, "helm", "parameters", number, "value")
        return [
            s._replace(needs_a_value=True) for s in self._deployer.slots(where) if key == target
        ]

    def _value_files(self, spec: _Helm, chart: File, local: bool) -> Iterator[Content]:
        context = self._context
        for name in map(self._expanded, spec.value_files):
            ref, _, rest = (
                name.removeprefix("$").partition("/") if name.startswith("$") else ("", "", name)
            )
            if "://" in name or (ref in self._refs and not context.is_ours(self._refs[ref])):
                self._doubts.append(
                    f"the values in {name} were left out, as they are not in this repository"
                )
                continue
            if ref and ref not in self._refs:
                raise InputError(f'its values file "{name}" names no source that has that ref')
            if ref or local:
                path = context.repository.path(rest, None if ref else chart)
                matches = glob.glob(str(path), recursive=True)  # noqa: PTH207
                paths = map(File, sorted(matches)) if "*" in rest else [path]
                found = [
                    context.read(confined(p, context.repository.root)) for p in paths if p.is_file()
                ]
            else:
                found = list(filter(None, [context.values_file(chart, name)]))
            if not (found or spec.ignore_missing_value_files):
                raise InputError(f'its values file "{name}" does not exist')
            yield from found

    def _expanded(self, value: object) -> str:
        known = {"NAME": self._deployer.name, "NAMESPACE": self._namespace}
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return re.sub(r"\$\{?ARGOCD_APP_(NAMESPACE|NAME)\b\}?", lambda found: known[found[1]], text)


def _escaped(value: str) -> str:
    """For --set, where a comma would begin another key. One in braces is a list."""
    return (
        value
        if value.startswith("{") and value.endswith("}")
        else re.sub(r"(?<!\\),", r"\\,", value)
    )


def _matches(name: str, pattern: str) -> bool:
    if not (braces := re.search(r"\{([^{}]*)\}", pattern)):
        return fnmatchcase(name, pattern)
    head, tail = pattern[: braces.start()], pattern[braces.end() :]
    return any(_matches(name, head + option + tail) for option in braces[1].split(","))
