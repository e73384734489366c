"""Edits as a unified diff, as the resources to set, or as a kustomize patch."""

import difflib
import json
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from resource_policy.cli.render.terminal import plain, say, write
from resource_policy.files.manifests.intents import Intent
from resource_policy.files.sources.kustomize import building as kustomize
from resource_policy.files.sources.kustomize.patches import Patch
from resource_policy.files.yaml.changes import resources_after
from resource_policy.files.yaml.dumping import dumped
from resource_policy.files.yaml.text_edits import Rewritten


def print_diff(rewrite: Rewritten) -> None:
    """Exactly the file's text for a program, and without control codes for a terminal."""
    mark = "\ufeff" if rewrite.encoded("").startswith("\ufeff".encode()) else ""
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


def print_resources(intents: Iterable[Intent]) -> None:
    for intent in intents:
        manifest = intent.manifest
        origin = manifest.place.origin and f" (from {manifest.place.origin})"
        for name, changes in intent.changes.items():
            say(f"# {manifest.title}, {part_title(name)}{origin}: set")
            resources = resources_after(intent.holder(name), changes)
            _print_yaml({"resources": json.loads(json.dumps(resources))})


def print_patches(patches: Mapping[str, list[Patch]]) -> None:
    for file, entries in patches.items():
        say(f"# Add to {file}:")
        if "patches" in kustomize.settings_of(Path(file)):
            say("# It has `patches` already. Put these entries at the end of that list, and leave")
            say("# out the next line, as a second `patches:` would silently replace the first.")
        _print_yaml({"patches": entries})


def print_values(charts: Mapping[str, str]) -> None:
    for number, (chart, text) in enumerate(charts.items()):
        of = f" of {chart}" if len(charts) > 1 else ""
        if number:
            say("---")
        say(
            f"# Save this as a values file{of}, and give it to helm and to this command with"
            " --values."
        )
        for line in text.splitlines():
            say(line)


def part_title(name: str) -> str:
    return f'container "{name}"' if name else "pod-level resources"


def _print_yaml(value: Any) -> None:
    for line in dumped(value).splitlines():
        say(line)
