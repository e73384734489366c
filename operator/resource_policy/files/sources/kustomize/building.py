"""Kustomizations: building one, and knowing which files are only its patches."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from resource_policy.files.errors import InputError
from resource_policy.files.sources.programs import output_of
from resource_policy.files.text import (
    BARE_KUSTOMIZATION,
    Content,
    read_source,
)
from resource_policy.files.yaml.documents import first_in

NAMES = ("kustomization.yaml", "kustomization.yml", BARE_KUSTOMIZATION)
PATCH_KEYS = ("patchesStrategicMerge", "patches", "patchesJson6902")
"""In the order in which they are applied."""
_CHANGES_NOTHING = frozenset({"apiVersion", "kind", "metadata", "resources"})


def file_of(folder: str) -> str:
    if not (file := kustomization_in(Path(folder))):
        raise InputError("no kustomization.yaml in it; give -k a kustomization's folder", folder)
    return str(file)


def build(file: str, copy: Path, *flags: str) -> Content:
    """The output of a kustomization's folder or of a copy of it, under the name of its file."""
    folder = str(Path(file).parent)
    if program := shutil.which("kustomize"):
        command = [program, "build"]
    elif program := shutil.which("kubectl"):
        command = [program, "kustomize"]
    else:
        raise InputError("building it needs kustomize or kubectl, and neither is on PATH", folder)
    return Content(file, output_of([*command, str(copy), *flags], "build", folder), True, True)


def kustomized(text: str, settings: Mapping[str, Any]) -> str:
    """Some objects, after a kustomization that names no files."""
    with tempfile.TemporaryDirectory(prefix="resource-policy-") as folder:
        Path(folder, "all.yaml").write_text(text, "utf-8")
        Path(folder, NAMES[0]).write_text(json.dumps({**settings, "resources": ["all.yaml"]}))
        return build(NAMES[0], Path(folder)).text


def is_kustomization(file: str) -> bool:
    return Path(file).name in NAMES


def changes_nothing(settings: Mapping[str, Any]) -> bool:
    return settings.keys() <= _CHANGES_NOTHING


def name_before(name: str, settings: Mapping[str, Any]) -> str:
    """A kustomization sets its own prefix and suffix after its patches."""
    name = name.removeprefix(str(settings.get("namePrefix", "")))
    return name.removesuffix(str(settings.get("nameSuffix", "")))


def kustomization_in(folder: Path) -> Path | None:
    # Unlike Path.is_file, this doesn't raise in a folder that can't be read.
    return next(filter(os.path.isfile, (folder / name for name in NAMES)), None)


def settings_of(file: Path) -> Mapping[str, Any]:
    """Empty if it can't be read, which is reported where the file is itself part of the input."""
    try:
        document = first_in(read_source(str(file)).text, str(file))
    except InputError:
        return {}
    return document if isinstance(document, dict) else {}


class Overlays:
    """The kustomizations in the folders of some files, and above them."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = {Path(file).resolve() for file in files if file != "-"}
        folders = {folder for file in files if file != "-" for folder in Path(file).parents}
        self.files = sorted(filter(None, map(kustomization_in, folders)))
        self._settings = {file: settings_of(file) for file in self.files}
        self._patches = {patch for file in self.files for patch in self._patches_of(file)}

    def whole(self) -> Iterator[Path]:
        """A component is built only as a part of those that use it."""
        return (file for file in self.files if self._settings[file].get("kind") != "Component")

    def is_patch(self, file: str) -> bool:
        return bool(self._patches) and Path(file).resolve() in self._patches

    def bases(self) -> set[str]:
        return {str(path) for file in self.files for path in self._listed(file)}

    def _listed(self, file: Path) -> set[Path]:
        names = map(str, items_of(self._settings[file], "resources"))
        return {(file.parent / name).resolve() for name in names if name.isprintable()}

    def unbuilt(self, built: Iterable[str]) -> Iterator[Path]:
        """Those whose output differs from the files that were read."""
        done = {Path(folder).resolve() for folder in built}
        for file, settings in self._settings.items():
            listed = self._listed(file)
            plain = changes_nothing(settings) and listed <= self._files
            involved = file.resolve() in self._files or not self._files.isdisjoint(
                listed | self._patches_of(file)
            )
            if involved and not plain and file.parent.resolve() not in done:
                yield file

    def _patches_of(self, file: Path) -> set[Path]:
        entries = (entry for key in PATCH_KEYS for entry in items_of(self._settings[file], key))
        names = (entry.get("path") if isinstance(entry, dict) else entry for entry in entries)
        # An entry can be a patch itself, in place of a path.
        return {
            (file.parent / n).resolve() for n in names if isinstance(n, str) and n.isprintable()
        }


def items_of(settings: Mapping[str, Any], key: str) -> list[Any]:
    found = settings.get(key)
    return found if isinstance(found, list) else []
