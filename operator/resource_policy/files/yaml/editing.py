"""Changing some values in a YAML or JSON text, and leaving every other character as it is."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from resource_policy.files.yaml.json_events import is_json
from resource_policy.files.yaml.spans import Span

Changes = dict[str, Any]
"""By key: a new value as text, None to remove it, or further Changes."""
_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_REST_OF_LINE = re.compile(r"[ \t]*(#[^\r\n]*)?(?=[\r\n]|\Z)")
_COMMA = re.compile(r"(?:\s|#[^\r\n]*+)*+,")
_NEXT_ON_LINE = re.compile(r"[ \t]*,[ \t]*")
_BLANKS = re.compile(r"[ \t]*")
_WIDEST_INDENT = 1000


class Quoted(str):
    """A value that keeps its quotes where it is copied to a new key."""

    quote: str

    def __new__(cls, text: str, quote: str) -> "Quoted":
        self = super().__new__(cls, text)
        self.quote = quote
        return self


class _Null(str):
    pass


NULL = _Null("null")
"""A null that is written out, which removes what a chart or a base sets."""


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str | None:
    """None if two of them overlap. Insertions at one place keep their order."""
    parts, position = list[str](), 0
    for splice in sorted(dict.fromkeys(splices), key=lambda found: found[:2]):
        if splice.start < position:
            return None
        parts += (text[position : splice.start], splice.text)
        position = splice.end
    return "".join([*parts, text[position:]])


class Editor:
    def __init__(self, text: str) -> None:
        self._text, self._json = text, is_json(text)
        self._newline = (match[0] if (match := _LINE_END.search(text)) else "") or "\n"
        nested = re.search(
            r"^( *)[^\s#-][^\r\n]*:[ \t]*\r?\n\1([ \t]+)[^\s#-]|^[{\[]\r?\n([ \t]+)",
            text,
            re.MULTILINE,
        )
        self._step = (nested and (nested[2] or nested[3])) or "  "

    def extent(self, document: Span) -> tuple[int, int]:
        """A part of the text that reads as just that document, and holds every splice for it."""
        if document.flow:
            return document.start, document.end
        return document.start - self._column(document.start), self._line_end(document.end)

    def splices(self, mapping: Span, changes: Changes) -> Iterator[Splice]:
        added, removed = Changes(), list[Span]()
        for key, change in changes.items():
            holder = mapping.holder(key)
            pair = holder.own(key) if holder else None
            if pair is None or (holder is not mapping and isinstance(change, str)):
                added |= {key: found} if (found := without_removals(change)) else {}
            elif change is None or self._empties(pair[1].real, change):
                removed.append(pair[0])
            elif isinstance(change, str):
                yield self._scalar(pair[1], change)
            elif pair[1].real.kind == "mapping":
                yield from self.splices(pair[1].real, change)
            elif found := without_removals(change):
                yield from self._in_place_of_null(mapping, *pair, found)
        if mapping.flow:
            yield from self._in_flow(mapping, removed, added)
        else:
            yield from self._in_block(mapping, removed, added)

    def item_splice(self, root: Span, key: str, items: list[Any], block: str) -> Splice:
        """For more items at the end of a list. `block` is those items as lines of YAML."""
        name, old = root.own(key) or (None, None)
        inline = json.dumps(items, ensure_ascii=False)
        if old and old.children and old.flow:
            return Splice(old.children[-1].end, old.children[-1].end, f", {inline[1:-1]}")
        if root.flow and old:
            return Splice(old.start, old.end, f" {inline}")
        if root.flow:
            end = root.children[-1].end
            return Splice(end, end, f", {self._word(key)}: {inline}")
        lists = (old, *root.children[1::2])
        like = next((s for s in lists if s and s.kind == "list" and not s.flow), None)
        dash = self._text.rfind("-", 0, like.children[0].start) if like else 0
        margin = " " * self._column(root.children[0].start)
        indent = " " * self._column(dash) if like else margin
        lines = "".join(f"{self._newline}{indent}{line}" for line in block.splitlines())
        if name and old and not old.children:
            end = self._line_end(old.end)
            return Splice(name.end + 1, end, self._text[max(old.end, name.end + 1) : end] + lines)
        end = self._end_of_lines((old or root).end)
        if end == len(self._text):
            lines += self._newline  # A block scalar ends with one.
        return Splice(end, end, lines if old else f"{self._newline}{margin}{key}:{lines}")

    def _end_of_lines(self, last: int) -> int:
        """A block scalar's span has taken in its line ends."""
        ended = re.search(r"(\r\n|\r|\n)\Z", self._text[max(0, last - 2) : last])
        return last - len(ended[0]) if ended else self._line_end(last)

    def _empties(self, value: Span, change: Changes | str) -> bool:
        if isinstance(change, str) or value.kind != "mapping" or not value.children or value.shared:
            return False
        if value.flow and self._has_comment(value):
            return False
        return not without_removals(change) and all(
            key.value in change and change[key.value] is None for key, _ in value.pairs()
        )

    def _scalar(self, old: Span, value: str) -> Splice:
        style = old.real.style if old.real.style in ("'", '"') else ""
        if self._json and not value.isdigit():
            style = '"'
        if value is NULL:
            style = ""
        lead = (" " if old.start == old.end else "") + (old.anchor and f"&{old.anchor} ")
        return Splice(old.start, old.end, f"{lead}{style}{value}{style}")

    def _in_place_of_null(
        self, mapping: Span, key: Span, value: Span, new: Changes
    ) -> Iterator[Splice]:
        if mapping.flow:
            yield Splice(
                value.start,
                value.end,
                (" " if value.start == value.end else "") + self._inline(new),
            )
            return
        yield Splice(self._before_blanks(value.start), value.end, "")
        end = self._line_end(value.end)
        yield Splice(end, end, self._lines(new, " " * self._column(key.start) + self._step))

    def _in_block(self, mapping: Span, removed: list[Span], added: Changes) -> Iterator[Splice]:
        for key, value in (pair for pair in mapping.pairs() if pair[0] in removed):
            yield from self._without_lines(key, value)
        if added:
            indent = " " * self._column(mapping.children[0].start)
            kept = [value for key, value in mapping.pairs() if key not in removed]
            end = self._end_of_lines(
                kept[-1].end if kept else mapping.children[0].start - len(indent)
            )
            yield Splice(end, end, self._lines(added, indent))

    def _without_lines(self, key: Span, value: Span) -> Iterator[Splice]:
        """A comment on one of its lines stays."""
        if value.kind == "mapping" and not value.flow:
            yield from self._without_lines(key, Span(key.end, key.end + 1, "scalar"))
            for pair in value.pairs():
                yield from self._without_lines(*pair)
            return
        end, start = self._line_end(value.end), key.start - self._column(key.start)
        if comment := re.compile(r"\s*(?=#)").match(self._text, value.end, end):
            yield Splice(key.start, comment.end(), "")
        else:
            yield Splice(self._before_break(start), end, "")

    def _in_flow(self, mapping: Span, removed: list[Span], added: Changes) -> Iterator[Splice]:
        pairs = mapping.pairs()
        kept = [pair for pair in pairs if pair[0] not in removed]
        if not kept and not self._has_comment(mapping):
            yield Splice(mapping.start, mapping.end, self._inline(added))
            return
        runs: list[tuple[Span, Span]] = []
        for key, value in (pair for pair in pairs if pair[0] in removed):
            # Neighbours on one line go as one.
            joined = runs and _NEXT_ON_LINE.fullmatch(self._text, runs[-1][1].end, key.start)
            runs.append((runs.pop()[0] if joined else key, value))
        for key, value in runs:
            yield from self._without_pair(key, value, bool(kept) and key.start > kept[-1][0].start)
        if kept:
            trailing = bool(_COMMA.match(self._text, pairs[-1][1].end))
            yield from self._after_last(*kept[-1], added, trailing)
        elif added:
            yield Splice(mapping.start + 1, mapping.start + 1, self._inline(added)[1:-1])

    def _without_pair(self, key: Span, value: Span, at_end: bool) -> Iterator[Splice]:
        """With its comma, and with its line if that has nothing else."""
        end, comma = value.end, _COMMA.match(self._text, value.end)
        if comma and comma[0].strip() == ",":
            end = comma.end()
        elif comma:
            yield Splice(comma.end() - 1, comma.end(), "")
        indent, rest = self._indent(key.start), _REST_OF_LINE.match(self._text, end)
        if indent is not None and rest and not rest[1]:
            yield Splice(self._before_break(key.start - len(indent)), rest.end(), "")
        elif indent is None and (at_end or rest):
            yield Splice(self._before_blanks(key.start), end, "")
        else:
            yield Splice(key.start, self._after_blanks(end), "")

    def _after_last(
        self, key: Span, value: Span, added: Changes, trailing: bool
    ) -> Iterator[Splice]:
        """The new keys, and a comma at the end only if the mapping had one there."""
        comma, indent = _COMMA.match(self._text, value.end), self._indent(key.start)
        close = comma if comma and comma[0].strip(" \t") == "," else None
        rest = _REST_OF_LINE.match(self._text, close.end() if close else value.end)
        if indent is None:
            new = "".join(f", {self._inline({name: added[name]})[1:-1]}" for name in added)
        else:
            new = "".join(f",{self._spread(name, added[name], indent)}" for name in added)
        if new and indent is not None and rest and rest[1]:
            # The comment stays beside the key that it is about.
            yield Splice(value.end, value.end, "" if close else ",")
            yield Splice(rest.end(), rest.end(), new[1:] + ("," if close and trailing else ""))
            comma = None if close else comma
        elif new:
            yield Splice(value.end, value.end, new)
        if comma and not trailing:
            yield Splice(comma.end() - 1, comma.end(), "")

    def _word(self, text: str) -> str:
        quote = '"' if self._json else text.quote if isinstance(text, Quoted) else ""
        return text if text is NULL else f"{quote}{text}{quote}"

    def _inline(self, value: Changes | str) -> str:
        if isinstance(value, str):
            return self._word(value)
        return f"{{{', '.join(f'{self._word(key)}: {self._inline(value[key])}' for key in value)}}}"

    def _spread(self, key: str, value: Changes | str, indent: str) -> str:
        """In a flow mapping that has a line for each key."""
        head = f"{self._newline}{indent}{self._word(key)}: "
        if isinstance(value, str):
            return head + self._word(value)
        inner = ",".join(self._spread(name, value[name], indent + self._step) for name in value)
        return f"{head}{{{inner}{self._newline}{indent}}}"

    def _lines(self, added: Changes, indent: str) -> str:
        return "".join(
            f"{self._newline}{indent}{key}:"
            + (
                f" {self._word(value)}"
                if isinstance(value, str)
                else self._lines(value, indent + self._step)
            )
            for key, value in added.items()
        )

    def _has_comment(self, span: Span) -> bool:
        return self._text.find("#", span.start, span.end) >= 0

    def _column(self, index: int) -> int:
        floor = max(0, index - _WIDEST_INDENT)
        return index - 1 - max(floor - 1, *(self._text.rfind(end, floor, index) for end in "\r\n"))

    def _indent(self, index: int) -> str | None:
        """None if there is more than blanks before it on its line."""
        lead = self._text[index - self._column(index) : index]
        return None if lead.strip() else lead

    def _before_blanks(self, index: int) -> int:
        while self._text[index - 1] in " \t":
            index -= 1
        return index

    def _after_blanks(self, index: int) -> int:
        match = _BLANKS.match(self._text, index)
        return match.end() if match else index

    def _before_break(self, line_start: int) -> int:
        return line_start - (2 if self._text.endswith("\r\n", 0, line_start) else 1)

    def _line_end(self, index: int) -> int:
        match = _LINE_END.search(self._text, index)
        return match.start() if match else len(self._text)


def without_removals(change: Any) -> Any:
    if not isinstance(change, dict):
        return change
    return {key: kept for key, value in change.items() if (kept := without_removals(value))}
