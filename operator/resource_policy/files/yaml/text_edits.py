"""Edits of a values file, a patch or a kustomization. Each is read back, and is None if amiss."""

import json
import re
from collections.abc import Mapping
from typing import Any

import yaml

from resource_policy.api.model import Path
from resource_policy.files.errors import InputError
from resource_policy.files.text import decoded, normalized
from resource_policy.files.yaml.changes import apply, at, get, put, through_last_list
from resource_policy.files.yaml.documents import parse
from resource_policy.files.yaml.dumping import dumped
from resource_policy.files.yaml.editing import (
    NULL,
    Changes,
    Editor,
    Splice,
    spliced,
    without_removals,
)
from resource_policy.files.yaml.spans import descend, documents_in

_ENCODINGS = {
    "utf-8-sig": ("utf-8",),
    "utf-16": ("utf-16-le", "utf-16-be"),
    "utf-32": ("utf-32-le", "utf-32-be"),
}
Wanted = Mapping[Path, Changes]
"""By the path of a mapping, which starts with the number of its document."""


class Rewritten:
    def __init__(self, file: str, data: bytes) -> None:
        self.file, self.data = file, data
        self.before = self.after = decoded(data, file)

    def encoded(self, text: str) -> bytes:
        """In the file's own encoding, with its byte order mark."""
        name = json.detect_encoding(self.data)
        for encoding in _ENCODINGS.get(name, ()):
            if self.data.startswith(mark := "\ufeff".encode(encoding)):
                return mark + text.encode(encoding)
        return text.encode(name)


def edited(text: str, wanted: Wanted) -> str | None:
    newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    # The editor takes a key's line away with the break before it.
    padded = newline + text
    try:
        expected, documents = _content(text) or [{}], documents_in(padded)
        for path, changes in wanted.items():
            apply(at(expected, path), changes)
        if documents:
            editor = Editor(padded)
            # Where two mappings end together, the inner one's new keys must come first.
            paths = sorted(wanted, key=len, reverse=True)
            each = (editor.splices(descend(documents, path)[-1], wanted[path]) for path in paths)
            new = spliced(padded, (splice for splices in each for splice in splices))
        else:
            block = dumped(_nulls(without_removals(wanted[0,]))).replace("\n", newline)
            new = padded + ("" if padded.endswith("\n") else newline) + block
        return _checked(new and new.removeprefix(newline), expected)
    except (InputError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        return None  # Something other than a mapping is on the way.


def edited_within(text: str, scalar: Path, wanted: Wanted) -> str | None:
    """For YAML that is itself a value, such as a kustomization's inline patch."""
    span = descend(documents_in(text), scalar)[-1]
    if span.style != "|" or not (
        head := re.compile(r".*?(\r\n|\r|\n)").match(text, span.start, span.end)
    ):
        return None
    inner = edited(text[head.end() : span.end], wanted)
    return inner and spliced(text, [Splice(head.end(), span.end, inner)])


def appended(text: str, path: Path, items: list[Any]) -> str | None:
    """With more items in a list, which it may not have yet."""
    above, key, held = path[:-1], str(path[-1]), through_last_list(path)
    try:
        if not get(_content(text), above):
            put(changes := Changes(), path[len(held) :], NULL)
            text = edited(text, {held: changes}) or ""
        holder = at(expected := _content(text), above)
        holder[key] = [*holder.get(key, ()), *items]
        mapping = descend(documents_in(text), above)[-1]
        splice = Editor(text).item_splice(mapping, key, items, dumped(items))
        return _checked(spliced(text, [splice]), expected)
    except (InputError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        return None


def _checked(text: str | None, expected: list[Any]) -> str | None:
    return text if text is not None and _bare(_content(text) or [{}]) == _bare(expected) else None


def _content(text: str) -> list[Any]:
    # Through JSON, so that an alias is a copy.
    return [json.loads(json.dumps(found)) for found, _ in parse(normalized(text), "")]


def _bare(node: Any) -> Any:
    """A mapping that has become empty may go, and a number may be quoted."""
    if isinstance(node, dict):
        return {key: kept for key, value in node.items() if (kept := _bare(value)) != {}}
    return list(map(_bare, node)) if isinstance(node, list) else str(node)


def _nulls(changes: Any) -> Any:
    if isinstance(changes, dict):
        return {key: _nulls(value) for key, value in changes.items()}
    return None if changes is NULL else str(changes)
