"""Catching the mistakes in a manifest that would otherwise change the result silently.

A field that isn't known is an error when it looks like a misspelt or misplaced field that
matters here. Others pass, as they may belong to a newer Kubernetes.
"""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import ValidationError, json
from pydantic import BaseModel
from pydantic import ValidationError as ModelError

from resource_policy.api.model import Path, field_errors, format_path
from resource_policy.api.quantity import QuantityError, parse_quantity
from resource_policy.api.resource_names import DNS_LABEL
from resource_policy.api.selector import check_label
from resource_policy.core.model.records import UNKNOWN_VALUE, is_placeholder
from resource_policy.files.errors import InputError
from resource_policy.files.yaml.changes import get
from resource_policy.files.yaml.documents import UNRENDERED, Fields, looks_unrendered

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
# For each place: the fields that matter, then the others that are known.
_FIELDS = {
    "object": ("apiVersion kind metadata spec", "status"),
    "template": ("metadata spec", "apiVersion kind status"),
    "metadata": (
        "name namespace labels annotations",
        "generateName uid resourceVersion generation creationTimestamp deletionTimestamp"
        " deletionGracePeriodSeconds ownerReferences finalizers managedFields selfLink",
    ),
    "controller": ("template jobTemplate volumeClaimTemplates", "replicas selector"),
    "pod": (
        "containers initContainers resources overhead runtimeClassName",
        "ephemeralContainers resourceClaims restartPolicy",
    ),
    "container": (
        "name resources restartPolicy",
        "image imagePullPolicy command args env ports volumeMounts securityContext resizePolicy"
        " restartPolicyRules livenessProbe readinessProbe startupProbe",
    ),
    "resources": ("requests limits", "claims"),
    "claim": ("resources", "dataSource dataSourceRef selector"),
    "range": ("limits", ""),
    "quota": ("hard scopes scopeSelector", ""),
}
_MATTER = {place: words.split() for place, (words, _) in _FIELDS.items()}
_KNOWN = {place: frozenset(" ".join(words).split()) for place, words in _FIELDS.items()}
_CLOSED = ("object", "template", "resources", "range", "quota")
_WITH_DEFAULT = re.compile(r"\$\{\w+:?[=-]([^${}]+)\}")
_MISPLACED = frozenset(
    {"resources", "requests", "limits", "containers", "initContainers", "labels", "cpu", "memory"}
)


class Defaulted(str):
    """An amount that a variable sets, taken at its default."""

    placeholder: str


class Linter:
    """Checks the parts of one object."""

    def __init__(self, file: str, root: Fields) -> None:
        self.file, self.root = file, root

    def error(self, path: Path, cause: str) -> InputError:
        text = f"{format_path(path)}: {cause}" if path else cause
        return InputError(text, self.file, self.root.line_of(*path), cause is UNRENDERED)

    def at(self, path: Path) -> Any:
        node: Any = self.root
        for part in path:
            node = node[part] if isinstance(part, int) else node.get(part)
            if node is None:
                break
        return node

    def mapping(self, path: Path, place: str | None = None, required: bool = True) -> Fields:
        node = self.at(path)
        if node is None and not required:
            return Fields(0)
        if not isinstance(node, Fields):
            cause = "is required" if node is None else "must be a mapping"
            raise self.error(path, UNRENDERED if looks_unrendered(node) else cause)
        if place:
            for key in sorted(node.lines.keys() - _KNOWN[place]):
                self._unknown((*path, key), key, place)
        return node

    def indexes(self, path: Path) -> list[Path]:
        node = self.at(path)
        if node is not None and not isinstance(node, list):
            raise self.error(path, 'must be a list; start each item with "- "')
        return [(*path, index) for index in range(len(node or ()))]

    def metadata(self, path: Path, required: bool = True) -> Fields:
        node = self.mapping(path, "metadata", required)
        for key in ("name", "generateName", "namespace"):
            self._text((*path, key), node.get(key, ""))
        # A namespace or a label that is slightly off would quietly match no policy.
        if node.get("namespace") and not is_placeholder(node["namespace"]):
            self.name((*path, "namespace"), DNS_LABEL)
        labels = self.mapping((*path, "labels"), required=False)
        for key in labels.lines:
            value = labels.setdefault(key, "")
            self._text((*path, "labels", key), value)
            if is_placeholder(key) or is_placeholder(value):
                labels[key] = UNKNOWN_VALUE
                continue
            try:
                check_label(key, value)
            except ValueError as error:
                raise self.error((*path, "labels", key), str(error)) from None
        return node

    def name(self, path: Path, pattern: str) -> None:
        if not (re.fullmatch(pattern, name := self.at(path) or "") or is_placeholder(name)):
            raise self.error(path, f'"{name:.80}" is not a name; use a-z, 0-9 and "-"')

    def pod_spec(self, path: Path) -> None:
        spec = self.mapping(path, "pod")
        if not spec.get("containers"):
            raise self.error((*path, "containers"), "is required")
        seen = set()
        for item in (
            *self.indexes((*path, "initContainers")),
            *self.indexes((*path, "containers")),
        ):
            name = self.mapping(item, "container").get("name")
            self._text((*item, "name"), name or "")
            if not name or name in seen:
                raise self.error((*item, "name"), "is used twice" if name else "is required")
            seen.add(name)
            self.resources((*item, "resources"))
        self.resources((*path, "resources"))
        self.quantities((*path, "overhead"))
        for volume in self.indexes((*path, "volumes")):
            if "ephemeral" in self.mapping(volume):
                self.mapping((*volume, "ephemeral"))
                self.claim((*volume, "ephemeral", "volumeClaimTemplate"), named=False)

    def claim(self, path: Path, named: bool = True) -> None:
        self.mapping(path, "template")
        self.metadata((*path, "metadata"), named)
        self.mapping((*path, "spec"), "claim")
        self.resources((*path, "spec", "resources"))

    def resources(self, path: Path) -> None:
        for side in self.mapping(path, "resources", required=False).keys() & {"requests", "limits"}:
            self.quantities((*path, side))

    def quantities(self, path: Path) -> None:
        node = self.mapping(path, required=False)
        for name in node.lines:
            value = node.setdefault(name, 0)  # The server reads a null quantity as 0.
            if isinstance(value, str) and (match := _WITH_DEFAULT.fullmatch(value)):
                value = node[name] = Defaulted(match[1])
                value.placeholder = match[0]
            try:
                parse_quantity(value)
            except QuantityError as error:
                cause = UNRENDERED if looks_unrendered(value) else str(error)
                raise self.error((*path, name), cause) from None

    def decode(self, path: Path, form: type[T]) -> T:
        try:
            return json.decode(json.encode(self.at(path), enc_hook=str), type=form)
        except ValidationError as error:
            cause, _, where = str(error).partition(" - at `$")
            parts = re.findall(r"\.(\w+)|\[(\d+)\]", where)
            fault = (*path, *(key or int(index) for key, index in parts))
            if not is_placeholder(get(self.root, fault)):
                raise self.error(fault, cause) from None
            if fault[-1] in _MISPLACED or not isinstance(holder := self.at(fault[:-1]), dict):
                raise self.error(fault, UNRENDERED) from None
        del holder[fault[-1]]  # Amounts have been linted already, so it is none of those.
        return self.decode(path, form)

    def validated(self, path: Path, model: type[M]) -> M:
        try:
            return model.model_validate(self.at(path))
        except ModelError as error:
            # A misspelt field is also a missing one, and its own line is the better pointer.
            first = min(field_errors(error, path), key=lambda found: not found.unknown)
            raise self.error(first.path, first.cause) from None

    def _text(self, path: Path, value: object) -> None:
        if looks_unrendered(value) and not is_placeholder(value):
            raise self.error(path, UNRENDERED)
        if not isinstance(value, str):
            read = json.encode(value).decode()
            raise self.error(path, f"must be text, but kubectl reads it as {read:.60}; quote it")

    def _unknown(self, path: Path, key: str, place: str) -> None:
        if key in _MISPLACED:
            raise self.error(path, "this field doesn't belong here; check its indentation")
        if meant := closest(key, _MATTER[place]):
            raise self.error(path, f'unknown field; did you mean "{meant}"?')
        # Keys such as "x-defaults" only hold YAML anchors.
        if place in _CLOSED and not key.startswith(("x-", ".", "_")):
            raise self.error(path, f"unknown field; expected {', '.join(_MATTER[place])}")


def closest(word: str, choices: list[str]) -> str | None:
    return _closest(word[:80].lower(), tuple(choices))


@lru_cache(maxsize=1024)
def _closest(word: str, choices: tuple[str, ...]) -> str | None:
    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word, by_lower, n=1, cutoff=0.8)
    return by_lower[matches[0]] if matches else None
