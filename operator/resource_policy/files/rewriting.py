"""Editing a file so that it reads exactly as intended, or not at all, and replacing it."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path as FilePath
from typing import Any

import yaml

from resource_policy.api.model import Path
from resource_policy.files.documents import parse
from resource_policy.files.editing import Changes, Editor, spliced
from resource_policy.files.errors import InputError
from resource_policy.files.sources import decoded, normalized
from resource_policy.files.spans import Span, descend, documents_in

_ENCODINGS = {
    "utf-8-sig": ("utf-8",),
    "utf-16": ("utf-16-le", "utf-16-be"),
    "utf-32": ("utf-32-le", "utf-32-be"),
}


class Rewrite:
    """A file's text, and the changes that could be made to it."""

    def __init__(self, file: str, wanted: Mapping[Path, Changes]) -> None:
        """`wanted` is by the path of a mapping, which starts with the number of its document."""
        self.file = file
        try:
            self._data = FilePath(file).read_bytes()
        except OSError as error:
            raise InputError(f"can't read it: {error.strerror}", file) from None
        self.before = self.after = decoded(self._data, file)
        self.made: set[Path] = set()
        self.shared: set[Path] = set()
        """Those that go through an anchor."""
        try:
            documents = documents_in(self.before)
        except yaml.YAMLError:
            return  # The parser that gives positions refuses a few forms that kubectl takes.
        editor, groups = Editor(self.before), dict[Span | None, list[Path]]()
        self._wanted = wanted
        self._splices = {
            path: list(editor.splices(descend(documents, path)[-1], changes))
            for path, changes in wanted.items()
        }
        for path, changes in wanted.items():
            trail = (span for leaf in _leaves(changes, path) for span in descend(documents, leaf))
            anchor = next((span for span in trail if span.shared), None)
            groups.setdefault(anchor, []).append(path)
            self.shared |= {path} if anchor else set()
        if not self._accept(list(wanted)):
            for anchor, paths in groups.items():
                if not self._accept(paths) and anchor is None:
                    for path in paths:
                        self._accept([path])

    def _accept(self, paths: list[Path]) -> bool:
        """Only if the result reads as the old content with just these changes."""
        chosen = [path for path in self._wanted if path in self.made or path in paths]
        text = spliced(self.before, (splice for path in chosen for splice in self._splices[path]))
        expected = self._content(self.before)
        for path in chosen:
            _change(reduce(getitem, path, expected), self._wanted[path])
        try:
            if text is None or _comparable(self._content(text)) != _comparable(expected):
                return False
        except InputError:
            return False
        self.after, self.made = text, set(chosen)
        return True

    def _content(self, text: str) -> Any:
        """Through JSON, so that what aliases shared is apart."""
        return json.loads(json.dumps([found for found, _ in parse(normalized(text), self.file)]))

    def encoded(self, text: str) -> bytes:
        """In the file's own encoding, with its byte order mark."""
        name = json.detect_encoding(self._data)
        for encoding in _ENCODINGS.get(name, ()):
            if self._data.startswith(mark := "\ufeff".encode(encoding)):
                return mark + text.encode(encoding)
        return text.encode(name)

    def write(self) -> None:
        target = FilePath(self.file).resolve()
        try:
            if target.read_bytes() != self._data:
                raise InputError("it changed meanwhile, so it was left as it is", self.file)
            handle, name = tempfile.mkstemp(dir=target.parent, prefix=".resource-policy-")
            try:
                with os.fdopen(handle, "wb") as stream:
                    stream.write(self.encoded(self.after))
                    stream.flush()
                    os.fsync(handle)
                shutil.copymode(target, name)
                with contextlib.suppress(OSError, AttributeError):
                    os.chown(name, target.stat().st_uid, target.stat().st_gid)
                FilePath(name).replace(target)
            finally:
                FilePath(name).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(
                f"can't write it, so it was left as it is: {error.strerror}", self.file
            ) from None


def _leaves(changes: Any, path: Path) -> Iterator[Path]:
    if isinstance(changes, dict):
        for key, change in changes.items():
            yield from _leaves(change, (*path, key))
    else:
        yield path


def _change(node: dict[str, Any], changes: Changes) -> None:
    for key, change in changes.items():
        if isinstance(change, dict):
            _change(node.setdefault(key, {}), change)
        elif change is None:
            node.pop(key, None)
        else:
            node[key] = change


def _comparable(node: Any, amounts: bool = False) -> Any:
    """An amount is the same quoted or not, and what removals have emptied the same as none."""
    if isinstance(node, list):
        return list(map(_comparable, node))
    if not isinstance(node, dict):
        return str(node) if amounts else node
    sides = ("requests", "limits")
    found = {key: _comparable(value, amounts or key in sides) for key, value in node.items()}
    return {k: v for k, v in found.items() if not (k in (*sides, "resources") and v == {})}
