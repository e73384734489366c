"""An intent as an entry of a kustomization's `patches`.

It is a JSON patch, as kustomize knows how to merge the containers of built-in kinds only.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from resource_policy.api.model import Path
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.sources.kustomize.building import name_before
from resource_policy.files.yaml.changes import (
    SIDES,
    at,
    comparable,
    get,
    put,
    resources_after,
    through_last_list,
)
from resource_policy.files.yaml.editing import NULL, Changes

Patch = dict[str, Any]


def patches_for(intent: Intent, settings: Mapping[str, Any], built: list[Any]) -> list[Patch]:
    """Each aimed more narrowly than the last, or none if what is `built` needs no change.

    A target also matches an object by the name and the namespace that it had in a base.
    """
    manifest, operations = intent.manifest, []
    for part in intent.changes:
        where = _pointer(manifest.path_of(part))
        holder = at(built, intent.path(part))
        new = resources_after(holder, intent.changes[part])
        if steps := list(_operations(where, "resources", holder.get("resources"), new)):
            if part:
                operations.append({"op": "test", "path": f"{where}/name", "value": part})
            operations += steps
    return _aimed(operations, manifest.root, manifest.name, settings)


def patches_of_fields(
    root: Any, fields: Mapping[Path, str | None], settings: Mapping[str, Any]
) -> list[Patch]:
    """For any fields of an object, as long as it has the lists on their way."""
    operations, added = [], dict[Path, Changes]()
    for path, value in fields.items():
        depth = next(
            n for n in range(len(path) - 1, -1, -1) if isinstance(get(root, path[:n]), dict)
        )
        if through_last_list(path[depth:]):
            return []
        if value is not None:
            put(
                added.setdefault(path[: depth + 1], {}),
                ("value", *path[depth + 1 :]),
                None if value is NULL else str(value),
            )
        elif get(root, path) is not None:
            operations.append({"op": "remove", "path": _pointer(path)})
    operations += ({"op": "add", "path": _pointer(path), **own} for path, own in added.items())
    return _aimed(operations, root, str(get(root, ("metadata", "name"))), settings)


def _pointer(path: Path) -> str:
    return "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in path)


def _aimed(operations: list[Any], root: Any, name: str, settings: Mapping[str, Any]) -> list[Patch]:
    if not operations:
        return []
    text = yaml.safe_dump(operations, sort_keys=False, default_flow_style=None, width=1000)
    name, metadata = name_before(name, settings), root["metadata"]
    target = {"kind": root["kind"], "name": re.escape(name).replace("\\-", "-")}
    if "namespace" not in settings:
        target["namespace"] = metadata.get("namespace", "default")
    selector = ",".join(f"{key}={value}" for key, value in metadata.get("labels", {}).items())
    targets = [target, target | {"labelSelector": selector}] if selector else [target]
    return [{"target": each, "patch": text} for each in targets]


def _operations(parent: str, key: str, old: Any, new: Any) -> Iterator[dict[str, Any]]:
    """Value by value, so that what a base sets beside them still comes through."""
    path = parent + _pointer((key,))
    if isinstance(old, dict) and old and (new or key in SIDES):
        for name in old | (new or {}):
            if key != "resources" or name in SIDES:
                yield from _operations(path, name, old.get(name), (new or {}).get(name))
    elif new is None:
        if old is not None:
            yield {"op": "remove", "path": path}
    elif comparable(old, True) != comparable(new, True):
        yield {"op": "add", "path": path, "value": new}
