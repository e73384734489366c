"""Changing some values in a YAML or JSON text, and leaving every other character as it is."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from resource_policy.files.json_events import is_json
from resource_policy.files.spans import Span

Changes = dict[str, Any]
"""By key: a new value as text, None to remove it, or further Changes."""
_LINE_END = re.compile(r"\r\n|\r|\n|\Z")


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

    def splices(self, mapping: Span, changes: Changes) -> Iterator[Splice]:
        added, removed = Changes(), list[Span]()
        for key, change in changes.items():
            holder = mapping.holder(key)
            pair = holder.own(key) if holder else None
            if pair is None or (holder is not mapping and isinstance(change, str)):
                added |= {key: found} if (found := _without_removals(change)) else {}
            elif change is None or self._empties(pair[1].real, change):
                removed.append(pair[0])
            elif isinstance(change, str):
                yield self._scalar(pair[1], change)
            elif pair[1].real.kind == "mapping":
                yield from self.splices(pair[1].real, change)
            elif found := _without_removals(change):
                yield from self._in_place_of_null(mapping, *pair, found)
        if mapping.flow:
            yield from self._in_flow(mapping, removed, added)
        else:
            yield from self._in_block(mapping, removed, added)

    def _empties(self, value: Span, change: Changes | str) -> bool:
        if isinstance(change, str) or value.kind != "mapping" or not value.children or value.shared:
            return False
        return not _without_removals(change) and all(
            key.value in change and change[key.value] is None for key, _ in value.pairs()
        )

    def _scalar(self, old: Span, value: str) -> Splice:
        style = old.real.style if old.real.style in ("'", '"') else ""
        if self._json and not value.isdigit():
            style = '"'
        lead = " " * (old.start == old.end) + (old.anchor and f"&{old.anchor} ")
        return Splice(old.start, old.end, f"{lead}{style}{value}{style}")

    def _in_place_of_null(
        self, mapping: Span, key: Span, value: Span, new: Changes
    ) -> Iterator[Splice]:
        if mapping.flow:
            yield Splice(
                value.start, value.end, " " * (value.start == value.end) + self._inline(new)
            )
            return
        yield Splice(len(self._text[: value.start].rstrip(" ")), value.end, "")
        end = self._line_end(value.end)
        yield Splice(end, end, self._lines(new, " " * self._column(key.start) + self._step))

    def _in_block(self, mapping: Span, removed: list[Span], added: Changes) -> Iterator[Splice]:
        for key, value in (pair for pair in mapping.pairs() if pair[0] in removed):
            yield from self._without_lines(key, value)
        if added:
            indent = " " * self._column(mapping.children[0].start)
            # A block scalar's span has taken in its line ends.
            kept = [value for key, value in mapping.pairs() if key not in removed]
            last = kept[-1].end if kept else mapping.children[0].start - len(indent)
            ended = re.search(r"(\r\n|\r|\n)\Z", self._text[max(0, last - 2) : last])
            end = last - len(ended[0]) if ended else self._line_end(last)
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
            yield Splice(start - (2 if self._text[start - 2 : start] == "\r\n" else 1), end, "")

    def _in_flow(self, mapping: Span, removed: list[Span], added: Changes) -> Iterator[Splice]:
        pairs = mapping.pairs()
        kept = [number for number, (key, _) in enumerate(pairs) if key not in removed]
        if not kept:
            yield Splice(mapping.start, mapping.end, self._inline(added))
            return
        for number, (key, value) in enumerate(pairs):
            if number < kept[0]:
                yield Splice(key.start, pairs[number + 1][0].start, "")
            elif key in removed:
                yield Splice(pairs[number - 1][1].end, value.end, "")
        key, value = pairs[kept[-1]]
        lead = self._text[key.start - self._column(key.start) : key.start]
        for name, new in added.items():
            if lead.strip():
                yield Splice(value.end, value.end, f", {self._inline({name: new})[1:-1]}")
            else:
                yield Splice(value.end, value.end, f",{self._spread(name, new, lead)}")

    def _word(self, text: str) -> str:
        return f'"{text}"' if self._json else text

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
            + (f" {value}" if isinstance(value, str) else self._lines(value, indent + self._step))
            for key, value in added.items()
        )

    def _column(self, index: int) -> int:
        return (
            index
            - 1
            - max(
                self._text.rfind("\n", 0, index), self._text.rfind("\r", max(0, index - 500), index)
            )
        )

    def _line_end(self, index: int) -> int:
        match = _LINE_END.search(self._text, index)
        return match.start() if match else len(self._text)


def _without_removals(change: Any) -> Any:
    if not isinstance(change, dict):
        return change
    return {key: kept for key, value in change.items() if (kept := _without_removals(value))}
