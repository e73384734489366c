"""Keeping what a repository's manifests name, and its links, inside that repository."""

import os
from pathlib import Path

from resource_policy.files.errors import InputError


def confined(path: Path, root: Path | None) -> Path:
    if root and not (str(path).isprintable() and Path(os.path.realpath(path)).is_relative_to(root)):
        raise InputError(f"{path} leads outside the repository {root}, and so is not read")
    return path


def confined_tree(folder: Path, root: Path | None, above: frozenset[Path] = frozenset()) -> Path:
    """Helm reads all that is in a chart's folder, through any link."""
    if (real := Path(os.path.realpath(confined(folder, root)))) in above:
        raise InputError(f"{folder} is a link that leads back to itself")
    for parent, folders, files in os.walk(folder) if root else ():
        for link in filter(os.path.islink, (Path(parent, name) for name in (*folders, *files))):
            confined_tree(link, root, above | {real})
    return folder
