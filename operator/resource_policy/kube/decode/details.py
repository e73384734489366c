"""Reading from a pod template what depends on its resources.

A file's template may hold anything in these fields, and what makes no sense is passed over.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from resource_policy.api.quantity import parse_quantity
from resource_policy.core.model.details import (
    NO_DETAIL,
    Detail,
    EmptyDir,
    FieldRef,
    Heap,
    MemoryUse,
)
from resource_policy.core.workloads.heaps import TELLTALES, Runtime
from resource_policy.core.workloads.injectors import MESH_KEYS

_TELLTALES = [
    w.lower().encode()
    for w in (*TELLTALES, *MESH_KEYS, "resourceFieldRef", "emptyDir", "resourceClaims")
]


def may_have_detail(template: bytes) -> bool:
    text = template.lower()
    return any(word in text for word in _TELLTALES)


def detail_of(template: Any) -> Detail:
    heaps, refs, memory_uses = list[Heap](), list[FieldRef](), list[MemoryUse]()
    spec = _mapping(template, "spec")
    containers = [*_entries(spec, "initContainers"), *_entries(spec, "containers")]
    empty_dirs = tuple(_empty_dirs(spec, containers))
    for container in containers:
        name, variables = str(container.get("name")), {}
        for variable in _entries(container, "env"):
            if "value" in variable:
                variables[str(variable.get("name"))] = str(variable["value"])
            else:
                variables[str(variable.get("name"))] = ""
                refs += _field_ref(_mapping(variable, "valueFrom"), str(variable.get("name")), name)
        command = " ".join(str(w) for key in ("command", "args") for w in _list(container, key))
        image = str(container.get("image"))
        text = f"{command} {variables} {image}".lower()
        if any(word in text for word in TELLTALES):
            runtime = Runtime(name, variables, command)
            heaps += runtime.heaps()
            memory_uses += runtime.memory_uses(image)
        # What is written there counts against the limit of the container that wrote it.
        memory_uses += (
            MemoryUse(name, f'its emptyDir "{v.name}" in memory', v.size_limit)
            for v in empty_dirs
            if v.in_memory and name in v.writers
        )
    for volume in _entries(spec, "volumes"):
        for source in (volume, *_entries(_mapping(volume, "projected"), "sources")):
            for item in _entries(_mapping(source, "downwardAPI"), "items"):
                refs += _field_ref(item, f"the file {item.get('path')}", "")
    found = Detail(
        heaps=tuple(heaps),
        field_refs=tuple(refs),
        annotations=mesh_annotations(template),
        memory_uses=tuple(memory_uses),
        empty_dirs=empty_dirs,
        claims_devices=bool(_entries(spec, "resourceClaims")),
    )
    return NO_DETAIL if found == NO_DETAIL else found


def mesh_annotations(found: Any) -> dict[str, str]:
    annotations = annotations_of(found)
    return {key: str(annotations[key]) for key in annotations.keys() & MESH_KEYS}


def annotations_of(found: Any) -> dict[str, Any]:
    return _mapping(_mapping(found, "metadata"), "annotations")


def _empty_dirs(spec: dict[str, Any], containers: list[dict[str, Any]]) -> Iterator[EmptyDir]:
    writers: dict[str, list[str]] = {}
    for container in containers:
        for mount in (m for m in _entries(container, "volumeMounts") if not m.get("readOnly")):
            writers.setdefault(str(mount.get("name")), []).append(str(container.get("name")))
    for volume in (volume for volume in _entries(spec, "volumes") if "emptyDir" in volume):
        name, source, amount = str(volume.get("name")), _mapping(volume, "emptyDir"), None
        with suppress(ValueError):
            amount = parse_quantity(str(source.get("sizeLimit"))) or None
        if name in writers and (medium := source.get("medium") or "") in ("", "Memory"):
            yield EmptyDir(
                name=name, in_memory=bool(medium), size_limit=amount, writers=tuple(writers[name])
            )


def _field_ref(holder: dict[str, Any], reader: str, container: str) -> Iterator[FieldRef]:
    ref = _mapping(holder, "resourceFieldRef")
    side, _, resource = str(ref.get("resource")).partition(".")
    if side in ("requests", "limits"):
        yield FieldRef(reader, str(ref.get("containerName") or container), side, resource)


def _mapping(node: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := node.get(key), dict) else {}


def _list(node: dict[str, Any], key: str) -> list[Any]:
    return found if isinstance(found := node.get(key), list) else []


def _entries(node: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [entry for entry in _list(node, key) if isinstance(entry, dict)]
