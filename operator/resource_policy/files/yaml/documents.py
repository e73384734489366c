"""Parsing YAML and JSON into documents that remember their lines.

Documents are built from the parser's events, without recursion, so that depth and alias
expansion are bounded before they cost anything.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from yaml import events

from resource_policy.core.model.records import is_placeholder
from resource_policy.files.errors import InputError
from resource_policy.files.text import decoded, normalized
from resource_policy.files.yaml.json_events import is_json, json_events
from resource_policy.files.yaml.scalars import resolve

MAX_DEPTH = 100
MAX_NODES = 4_000_000
MAX_COLLECTIONS = 1_000_000
MAX_ALIAS_BYTES = 16 * 2**20
UNRENDERED = "an unrendered template; pipe in the output of `helm template` or `envsubst` instead"
_NODE_BYTES = 16
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPED_TAGS = (":int", ":float", ":bool", ":null", ":merge")
_TOO_DEEP = f"nested deeper than {MAX_DEPTH} levels"
_TOO_MANY = (
    f"more than {MAX_NODES:,} nodes or {MAX_COLLECTIONS:,} mappings and lists;"
    " split it into several files"
)
_TIGHT_SEPARATOR = re.compile(r"^---#[^\r\n]*", re.MULTILINE)
# Braces where a value starts, or a quote inside quoted braces. In other text they are just text.
_TEMPLATE_SYNTAX = re.compile(r"""[\s-]*([^\s"'#]+:\s+)?(\{[{%]|"[^"]*\{\{[^}]*")""")
_INDENTATION = re.compile(r"expected (key|'-'|<block end>)|mapping values are not allowed")
_NO_KEY, _MERGE = object(), object()


class Fields(dict[str, Any]):
    """A mapping. A null value means the same as none, so its key is only in `lines`."""

    __slots__ = ("line", "lines")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}

    def line_of(self, *path: str | int) -> int:
        """The line of the deepest part of a path that exists."""
        node: Any = self
        line = self.line
        for part in path:
            if isinstance(node, Fields) and part in node.lines:
                line, node = node.lines[part], node.get(part)
            elif isinstance(node, list) and isinstance(part, int) and part < len(node):
                node = node[part]
                line = node.line if isinstance(node, Fields) else line
            else:
                break
        return line


def looks_unrendered(text: object) -> bool:
    return isinstance(text, str) and ("{{" in text or "{%" in text or is_placeholder(text))


def parse(text: str, file: str) -> Iterator[tuple[Any, int]]:
    """Each document that isn't empty, with its first line."""
    if re.match(r"\s*\{", text) and text.count("{") + text.count("[") > 2 * MAX_COLLECTIONS:
        raise InputError(_TOO_MANY, file)
    try:
        yield from _Builder(file).documents(events_of(text))
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError("a control character, which YAML forbids", file, line) from None


def first_in(text: str, file: str) -> Any:
    return next((root for root, _ in parse(text, file)), None)


def has_documents(text: str) -> bool:
    return bool(re.search(r"^(?!---\s*$)[ \t]*[^#\s]", text, re.MULTILINE))


def fields_in(data: bytes) -> Fields:
    """Its first document. It is empty if that is no mapping, or can't be read."""
    with suppress(InputError):
        root = first_in(normalized(decoded(data, "")), "")
        if isinstance(root, Fields):
            return root
    return Fields(1)


def events_of(text: str, loader: Any = _Loader) -> Iterator[Any]:
    """Their marks are positions in `text`."""
    if is_json(text):
        return json_events(text)
    # kubectl takes `---# comment` for a separator, and YAML for text.
    return iter(
        loader(_TIGHT_SEPARATOR.sub(lambda m: "---".ljust(len(m[0])), text)).get_event, None
    )


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    lines = text.split("\n")
    marks = [min(m.line, len(lines) - 1) for m in (error.problem_mark, error.context_mark) if m]
    if "nesting depth" in str(error.problem):
        return InputError(_TOO_DEEP, file, marks[0] + 1)
    for number in marks:
        if re.match(r" *\t", lines[number]):
            return InputError("a tab in the indentation; use spaces", file, number + 1)
        if _TEMPLATE_SYNTAX.match(lines[number][:2000]):
            return InputError(UNRENDERED, file, number + 1, unrendered=True)
    context = f" ({error.context} from line {marks[-1] + 1})" if len(marks) > 1 else ""
    hint = "; check the indentation" if _INDENTATION.search(str(error.problem)) else ""
    return InputError(f"not valid YAML: {error.problem}{context}{hint}", file, marks[0] + 1)


class _Builder:
    def __init__(self, file: str) -> None:
        self._file = file
        self._expanded = 0

    def documents(self, found: Iterator[Any]) -> Iterator[tuple[Any, int]]:
        # The value, its size and its height, by anchor.
        anchors: dict[str, tuple[Any, int, int]] = {}
        stack: list[tuple[Any, Any, str | None, int, int]] = []
        node: Any = None
        key: Any = _NO_KEY
        size = deepest = line = collections = 0
        for count, event in enumerate(found):
            # Each collection has two events, and each other node one.
            if count - collections > MAX_NODES or collections > MAX_COLLECTIONS:
                raise InputError(_TOO_MANY, self._file)
            kind = type(event)
            value: Any
            if kind is events.ScalarEvent:
                value = event.value
                size += _NODE_BYTES + len(value)
                if event.tag.endswith(_TYPED_TAGS) if event.tag else not event.style:
                    value = _MERGE if value == "<<" and key is _NO_KEY else resolve(value)
                if event.anchor:
                    anchors[event.anchor] = (value, _NODE_BYTES + len(event.value), 0)
            elif kind is events.MappingStartEvent or kind is events.SequenceStartEvent:
                line = event.start_mark.line + 1
                collections += 1
                stack.append((node, key, event.anchor, size, deepest))
                node = Fields(line) if kind is events.MappingStartEvent else []
                key, size, deepest = _NO_KEY, size + _NODE_BYTES, len(stack)
                self._check_depth(deepest, line)
                continue
            elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
                value = node
                node, key, anchor, size_before, deepest_before = stack.pop()
                if anchor:
                    anchors[anchor] = (value, size - size_before, deepest - len(stack))
                deepest = max(deepest, deepest_before)
            elif kind is events.AliasEvent:
                line = event.start_mark.line + 1
                value, added, height = self._expand(anchors, event.anchor, line)
                size, deepest = size + added, max(deepest, len(stack) + height)
                self._check_depth(deepest, line)
            else:
                anchors.clear()
                continue

            if type(node) is Fields:
                if key is _NO_KEY:
                    line = event.start_mark.line + 1
                    key = value if type(value) is str else self._key(value, line)
                    if key is not _MERGE:
                        node.lines[key] = line
                    continue
                if key is _MERGE:
                    self._merge(node, value, line)
                elif value is None:
                    node.pop(key, None)
                else:
                    node[key] = value
                key = _NO_KEY
            elif node is not None:
                node.append("<<" if value is _MERGE else value)
            elif value is not None:
                first = value.line if type(value) is Fields else event.start_mark.line + 1
                yield value, first

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP, self._file, line)

    def _expand(
        self, anchors: dict[str, tuple[Any, int, int]], anchor: str, line: int
    ) -> tuple[Any, int, int]:
        if anchor not in anchors:
            cause = f"the alias *{anchor} has no complete anchor before it in its document"
            raise InputError(cause, self._file, line)
        self._expanded += anchors[anchor][1]
        if self._expanded > MAX_ALIAS_BYTES:
            cause = f"aliases expand to more than {MAX_ALIAS_BYTES // 2**20} MiB"
            raise InputError(cause, self._file, line)
        return anchors[anchor]

    def _key(self, value: Any, line: int) -> Any:
        if isinstance(value, dict | list):
            # `{{ .Values.x }}` is valid YAML: a mapping whose key is a mapping.
            raise InputError(UNRENDERED, self._file, line, unrendered=True)
        return value if value is _MERGE else json.dumps(value)

    def _merge(self, node: Fields, value: Any, line: int) -> None:
        """As in kubectl, a merge also replaces the keys written above it."""
        for source in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(source, Fields):
                raise InputError("a merge key (<<) takes mappings", self._file, line)
            for key in source.lines.keys() - source.keys():
                node.pop(key, None)
            node.update(source)
            node.lines.update(source.lines)
