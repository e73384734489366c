"""The Git repository that an entry point lies in."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from resource_policy.files.errors import InputError
from resource_policy.files.sources.bounds import confined
from resource_policy.files.sources.kustomize.building import kustomization_in
from resource_policy.files.text import SUFFIXES, read_source

_URL = re.compile(r"^\s*url\s*=\s*(\S+)", re.MULTILINE)
_NEVER_SYNCED = (".git", ".github", ".circleci")
_OF_AN_OBJECT = re.compile(r"""(?:^|[{,]\s*)\s*["']?apiVersion["']?\s*:""", re.MULTILINE)


class Repository:
    def __init__(self, entry: str) -> None:
        """Outside of Git, it is the current folder, or else the one above the entry point."""
        if not os.path.exists(entry):  # noqa: PTH110
            raise InputError(
                "no such folder or file; give --gitops what the cluster syncs first", entry
            )
        real, here = Path(entry).resolve(), Path.cwd()
        tops = (folder for folder in (real, *real.parents) if (folder / ".git").exists())
        self.root = next(tops, here if real.is_relative_to(here) else real.parent)
        near = self.root.is_relative_to(here) or here.is_relative_to(self.root)
        self._here = here if near else None
        self.entry = self.shown(real)
        config = self.root / ".git" / "config"
        text = config.read_text(errors="replace") if config.is_file() else ""
        self.remotes = {address_of(url) for url in _URL.findall(text)}

    def shown(self, path: Path) -> Path:
        return Path(os.path.relpath(path, self._here)) if self._here else path

    def path(self, name: str, base: Path | None = None) -> Path:
        """One that starts with a slash is from the root too."""
        start = base.absolute() if base and not name.startswith("/") else self.root
        return confined(self.shown(Path(os.path.normpath(start / name.lstrip("/")))), self.root)

    def existing(self, name: str, base: Path | None = None) -> Path:
        if not os.path.exists(path := self.path(name, base)):  # noqa: PTH110
            raise InputError(f'there is no "{name}" in {base or f"the repository {self.root}"}')
        return path

    def walk(self, folder: Path | None = None) -> Iterator[tuple[Path, list[str], list[str]]]:
        """In order, and through no link."""
        for parent, folders, files in os.walk(folder or self.root):
            folders[:] = sorted(name for name in folders if name not in _NEVER_SYNCED)
            yield Path(parent), folders, sorted(files)

    def scan(self, folder: Path) -> list[Path]:
        """What Flux takes from a folder that has no kustomization: files, and folders with one.

        It lists charts too, which are of no use there.
        """
        found = []
        for parent, folders, files in self.walk(folder):
            if "Chart.yaml" in files or kustomization_in(parent):
                found.append(parent)
                folders.clear()
                continue
            own = (parent / name for name in files if name.endswith(SUFFIXES))
            found += filter(self._holds_objects, own)
        return found

    def _holds_objects(self, file: Path) -> bool:
        text = read_source(str(confined(file, self.root))).text if file.is_file() else ""
        return bool(_OF_AN_OBJECT.search(text))


def address_of(url: str) -> str:
    """The same for a repository's HTTPS and SSH forms."""
    bare = re.sub(r"^(\w+://)?([^@/]*@)?", "", url.strip().lower())
    return re.sub(r":(\d+/)?", "/", bare).rstrip("/").removesuffix(".git")
