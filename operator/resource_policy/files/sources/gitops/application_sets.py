"""The Applications that an ApplicationSet's list, Git and matrix generators make."""

import base64
import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path as File
from typing import Any

from msgspec import field
from pydantic import ValidationError

from resource_policy.api.selector import LabelSelector
from resource_policy.files.errors import InputError, NotFollowedError
from resource_policy.files.sources.gitops.argo import application
from resource_policy.files.sources.gitops.context import Context, Step
from resource_policy.files.sources.gitops.repository import address_of
from resource_policy.files.sources.gitops.units import Object, decoded_as
from resource_policy.files.sources.helm.rendering import Chart
from resource_policy.files.yaml.changes import get, leaves, merged, with_nulls
from resource_policy.files.yaml.documents import fields_in, first_in
from resource_policy.kube.decode.wire import Wire

_Parameters = dict[str, Any]
_TAG = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_MOST = 5000


class _Spec(Wire):
    template: dict[str, Any]
    generators: list[dict[str, Any]] = []
    go_template: bool = False
    template_patch: str = ""


class _Pattern(Wire):
    path: str
    exclude: bool = False


class _Git(Wire):
    repo_url: str = field(name="repoURL")
    directories: list[_Pattern] = []
    files: list[_Pattern] = []
    path_param_prefix: str = ""
    values: dict[str, str] = {}


class _List(Wire):
    elements: list[dict[str, Any]] = []
    elements_yaml: str = ""


class _Matrix(Wire):
    generators: tuple[dict[str, Any], dict[str, Any]]


def application_set(deployer: Object, context: Context) -> list[Step]:
    expansion = _Expansion(deployer, deployer.decoded(_Spec, "spec"), context)
    return [
        Step(deployer, partial(expansion.steps, generator), True, next(_claims(generator), None))
        for generator in expansion.spec.generators
    ]


def _claims(generator: Any) -> Iterator[tuple[str, str]]:
    for kind in ("directories", "files"):
        if isinstance(pattern := get(generator, ("git", kind, 0, "path")), str):
            above = re.split(r"[*?[{]", pattern)[0].rpartition("/")[0]
            yield address_of(str(get(generator, ("git", "repoURL")))), above
    for number in (0, 1) if get(generator, ("matrix",)) else ():
        yield from _claims(get(generator, ("matrix", "generators", number)))


class _Expansion:
    def __init__(self, deployer: Object, spec: _Spec, context: Context) -> None:
        self.spec, self._deployer, self._context = spec, deployer, context

    def steps(self, generator: dict[str, Any]) -> list[Step]:
        overrides = (get(own, ("template",)) for own in generator.values())
        template = merged(
            (self.spec.template, *(one for one in overrides if isinstance(one, dict)))
        )
        steps = []
        for root, patch in self._filled(
            [template, self.spec.template_patch], self._parameters(generator)
        ):
            root = merged((root, fields_in(patch.encode()), {"kind": "Application"}))
            root["metadata"] = {
                **decoded_as(dict[str, Any], root.get("metadata") or {}, ("template", "metadata")),
                "namespace": self._deployer.namespace,
            }
            made = Object(
                root=_as_parsed(root),
                unit=self._deployer.unit,
                line=self._deployer.line,
                prefix=("spec", "template"),
            )
            steps += application(made, self._context)
        if not steps:
            raise NotFollowedError("a generator of it makes no Application; check its paths")
        return steps

    def _parameters(self, generator: dict[str, Any]) -> list[_Parameters]:
        kind = next((key for key in generator if key != "selector"), "")
        if kind == "list":
            own = decoded_as(_List, generator[kind], (kind,))
            more = first_in(own.elements_yaml, "") or []
            found = [*own.elements, *decoded_as(list[_Parameters], more, (kind, "elementsYaml"))]
        elif kind == "git":
            found = self._from_git(decoded_as(_Git, generator[kind], (kind,)))
        elif kind == "matrix":
            found = [*self._combined(*decoded_as(_Matrix, generator[kind], (kind,)).generators)]
        elif not kind:
            raise InputError("a generator of it is empty")
        else:
            raise NotFollowedError(
                f"its {kind} generator needs a cluster or a service, or isn't modelled"
            )
        if len(found) > _MOST:
            raise InputError(f"a generator of it makes more than {_MOST:,} Applications")
        try:
            selector = LabelSelector.model_validate(generator.get("selector", {}))
        except ValidationError:
            raise InputError("the selector of a generator of it is no label selector") from None
        return [one for one in found if selector.matches(_flat(one))]

    def _combined(self, first: dict[str, Any], second: dict[str, Any]) -> Iterator[_Parameters]:
        """The second can refer to the first's parameters, and its `values` to its own."""
        outer, own = self._parameters(first), {"git": {"values": get(second, ("git", "values"))}}
        bare = merged((second, {"git": {"values": {}}})) if own["git"]["values"] else second
        for one, inner in zip(outer, self._filled(bare, outer), strict=True):
            inner = merged((inner, own)) if own["git"]["values"] else inner
            yield from (merged((other, one)) for other in self._parameters(_as_parsed(inner)))

    def _from_git(self, spec: _Git) -> list[_Parameters]:
        context, found = self._context, []
        context.located(address_of(spec.repo_url), ".")
        folders, files = context.entry.once("tree", lambda: _tree(context))
        for name in (one for one in folders if _chosen(one, spec.directories, by_step=True)):
            found.append(self._of_path(spec, File(name)))
        for name in (one for one in files if _chosen(one, spec.files, by_step=False)):
            source = context.read(context.repository.path(name))
            content = first_in(source.text, source.file) or {}
            each = decoded_as(
                list[_Parameters], content if isinstance(content, list) else [content], (name,)
            )
            found += (
                merged((one, self._of_path(spec, File(name).parent, File(name).name)))
                for one in each
            )
        values = self._filled(spec.values, found)
        return [
            one | {"values": own} if own else one for one, own in zip(found, values, strict=True)
        ]

    def _of_path(self, spec: _Git, folder: File, file: str = "") -> _Parameters:
        names = {"basename": folder.name, **({"filename": file} if file else {})}
        names |= {f"{key}Normalized": _normalized(name) for key, name in names.items()}
        found: _Parameters = {
            "path": {"path": folder.as_posix(), "segments": [*folder.parts], **names}
        }
        if not self.spec.go_template:
            found = {
                "path": folder.as_posix(),
                **{f"path.{key}": name for key, name in names.items()},
            }
            found |= {f"path[{number}]": step for number, step in enumerate(folder.parts)}
        return {spec.path_param_prefix: found} if spec.path_param_prefix else found

    def _filled(self, template: Any, each: Sequence[_Parameters]) -> list[Any]:
        template = with_nulls(template)
        texts = list(dict.fromkeys(text for text in _texts(template) if "{{" in text))
        if texts and each and self.spec.go_template:
            key = json.dumps([texts, with_nulls(list(each))])
            rows = self._context.entry.once(key, lambda: _by_helm(texts, each, self._context))
        else:
            flats = map(_flat, each)
            rows = [[_tagged(text, own) for text in texts] for own in flats]
        return [_replaced(template, dict(zip(texts, row, strict=True))) for row in rows]


def _by_helm(
    texts: Sequence[str], each: Sequence[_Parameters], context: Context
) -> list[list[str]]:
    """Helm has Go's templates too, with nearly the same functions."""
    defined = "".join(
        f'{{{{- define "t{n}" }}}}{text}{{{{ end }}}}' for n, text in enumerate(texts)
    )
    row = " ".join(f'(include "t{n}" .)' for n in range(len(texts)))
    rows = "{{ $all := list }}{{ range .Values.each }}{{ $all = append $all (list "
    rows += row + ") }}{{ end }}"
    with tempfile.TemporaryDirectory(prefix="resource-policy-") as folder:
        File(folder, "templates").mkdir()
        File(folder, "Chart.yaml").write_text("{apiVersion: v2, name: template, version: 1.0.0}")
        File(folder, "templates/it.yaml").write_text(
            f"{defined}{rows}\nrows: {{{{ toJson $all | b64enc }}}}", "utf-8"
        )
        chart = Chart(path=folder, release="it", namespace="default", version=context.tools.version)
        try:
            output = chart.render({"each": with_nulls(list(each))})
        except InputError as error:
            raise NotFollowedError(
                f"its Go template could not be filled in: {error.cause}"
            ) from None
    found: list[list[str]] = json.loads(base64.b64decode(output.text.rpartition("rows:")[2]))
    return found


def _tree(context: Context) -> tuple[list[str], list[str]]:
    """The repository's folders and files."""
    walked = [
        (p.relative_to(context.repository.root), own) for p, _, own in context.repository.walk()
    ]
    folders = [
        parent.as_posix()
        for parent, own in walked
        if parent.parts and not any(step[0] == "." for step in parent.parts)
    ]
    return folders, [(parent / name).as_posix() for parent, own in walked for name in own]


def _chosen(name: str, patterns: Sequence[_Pattern], by_step: bool) -> bool:
    """In a pattern for files, a star matches slashes too."""
    hits = [
        one.exclude
        for one in patterns
        if fnmatchcase(name, one.path) and not (by_step and name.count("/") != one.path.count("/"))
    ]
    return bool(hits) and not any(hits)


def _tagged(text: str, parameters: Mapping[str, str]) -> str:
    return _TAG.sub(lambda tag: parameters.get(tag[1], tag[0]), text)


def _normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def _flat(parameters: _Parameters) -> dict[str, str]:
    def as_mappings(node: Any) -> Any:
        pairs = (
            enumerate(node)
            if isinstance(node, list)
            else node.items()
            if isinstance(node, dict)
            else None
        )
        return node if pairs is None else {str(key): as_mappings(value) for key, value in pairs}

    every = leaves(as_mappings(parameters))
    return {
        ".".join(map(str, path)): v if isinstance(v, str) else json.dumps(v) for path, v in every
    }


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        for child in (*node, *node.values()) if isinstance(node, dict) else node:
            yield from _texts(child)
    elif isinstance(node, str):
        yield node


def _replaced(node: Any, texts: Mapping[str, str]) -> Any:
    if isinstance(node, dict):
        return {texts.get(key, key): _replaced(value, texts) for key, value in node.items()}
    if isinstance(node, list):
        return [_replaced(one, texts) for one in node]
    return texts.get(node, node) if isinstance(node, str) else node


def _as_parsed(node: Any) -> Any:
    """In which a null is as good as absent, but for a chart's values."""
    return fields_in(json.dumps(node).encode())
