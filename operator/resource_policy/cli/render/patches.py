"""Edits as a unified diff, as the resources to set, or as a kustomize patch."""

import difflib
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from resource_policy.api.quantity import format_quantity
from resource_policy.cli.offline import Judged
from resource_policy.cli.render.results import resources_json
from resource_policy.cli.render.terminal import plain, say, write
from resource_policy.core.model.shape import Shape
from resource_policy.core.policy.remedy import Edit, with_examples
from resource_policy.files import kustomize
from resource_policy.files.editing import Changes
from resource_policy.files.found import Manifest
from resource_policy.files.rewriting import Rewrite


def changes_of(edits: Iterable[Edit]) -> Changes:
    """For the mapping that holds one part's `resources`."""
    resources: Changes = {}
    for edit in sorted(edits, key=lambda found: found.side != "requests"):
        if not edit.side:
            return {"resources": None}
        value = None if edit.amount is None else format_quantity(edit.resource, edit.amount)
        resources.setdefault(edit.side, {})[edit.resource] = value
    return {"resources": resources}


def print_diff(rewrite: Rewrite) -> None:
    """Exactly the file's text for a program, and without control codes for a terminal."""
    mark = "\ufeff" * rewrite.encoded("").startswith("\ufeff".encode())
    old, new = (
        re.findall(r"[^\n]*\n|[^\n]+", mark + text) for text in (rewrite.before, rewrite.after)
    )
    path = Path(rewrite.file)
    name = plain(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
    sides = (name, name) if Path(name).is_absolute() else (f"a/{name}", f"b/{name}")
    for line in difflib.unified_diff(old, new, *sides):
        if sys.stdout.isatty():
            say(line.rstrip("\r\n"), {"+": "green", "-": "red"}.get(line[0]))
        else:
            write(
                (
                    line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
                ).encode()
            )


def print_rendered(entries: Sequence[tuple[Judged, list[Edit]]]) -> None:
    built: dict[str, list[dict[str, Any]]] = {}
    for judged, edits in entries:
        manifest, parts = judged.manifest, dict[str, list[Edit]]()
        for edit in edits:
            parts.setdefault(edit.part.name, []).append(edit)
        if Path(manifest.file).name in kustomize.NAMES:
            built.setdefault(manifest.file, []).append(_patch(manifest, parts))
            continue
        for own in parts.values():
            subject = f"{manifest.namespace}/{manifest.kind}/{manifest.name}"
            origin = manifest.place.origin and f" (from {manifest.place.origin})"
            say(f"# {subject}, {own[0].part.title}{origin}: set")
            _print_yaml({"resources": _resources_after(own)})
    for file, patches in built.items():
        say(f"# Add to {file}, under its `patches` if it has some:")
        _print_yaml({"patches": patches})


def _resources_after(edits: list[Edit]) -> dict[str, Any] | None:
    shape = with_examples(Shape((edits[0].part,)), edits)
    return next(
        iter(resources_json(shape)["resources"].values()), resources_json(shape).get("podResources")
    )


def _patch(manifest: Manifest, parts: Mapping[str, list[Edit]]) -> dict[str, Any]:
    """A JSON patch, as kustomize knows how to merge the containers of built-in kinds only."""
    settings = kustomize.settings_of(Path(manifest.file))
    # A kustomization adds its own prefix and suffix after its patches.
    name = manifest.name.removeprefix(str(settings.get("namePrefix", ""))).removesuffix(
        str(settings.get("nameSuffix", ""))
    )
    operations: list[dict[str, Any]] = []
    for container, edits in parts.items():
        where = "".join(f"/{part}" for part in manifest.path_of(container))
        if container:
            operations.append({"op": "test", "path": f"{where}/name", "value": container})
        value = _resources_after(edits)
        change = {"op": "remove"} if value is None else {"op": "add", "value": value}
        operations.append({"op": change["op"], "path": f"{where}/resources"} | change)
    text = yaml.safe_dump(operations, sort_keys=False, default_flow_style=None, width=1000)
    return {
        "target": {"kind": manifest.kind, "name": re.escape(name).replace("\\-", "-")},
        "patch": text,
    }


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _print_yaml(value: Any) -> None:
    for line in yaml.dump(value, Dumper=_Dumper, sort_keys=False).splitlines():
        say(line)
