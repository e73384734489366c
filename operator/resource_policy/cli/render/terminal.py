"""Writing to a terminal or a pipe. Users' text is always data, never markup or control codes."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import Any, TextIO

import typer
from msgspec import json

from resource_policy.core.model.findings import Finding, by_headline, plural

_COLOURS = {"error": "red", "warning": "yellow"}
_PIPE_WIDTH = 400
Row = Sequence[str | list[str]]
"""A cell that is a list takes a line for each item."""
ASK_RECOMMEND = "Where no number is given, `resource-policy recommend` finds one from real usage."
# Controls that JSON allows unescaped, and the characters that reorder text, in UTF-8.
_UNSAFE = re.compile(
    rb"\x7f|\xc2[\x80-\x9f]|\xd8\x9c|\xe2\x80[\x8e\x8f\xa8-\xae]|\xe2\x81[\xa6-\xa9]"
)


def plain(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _colourful(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str = "", colour: str | None = None, bold: bool = False, error: bool = False) -> None:
    stream, text = sys.stderr if error else sys.stdout, plain(text)
    if (colour or bold) and _colourful(stream):
        text = typer.style(text, fg=colour, bold=bold or None)
    write(text + "\n", error)


def write(data: str | bytes, error: bool = False) -> None:
    """Bytes go out as they are, whatever the terminal's encoding."""
    stream = sys.stderr if error else sys.stdout
    with _reader_may_leave(stream):
        if isinstance(data, str):
            if error:
                flush()
            stream.write(data)
        else:
            stream.flush()
            stream.buffer.write(data)


def flush() -> None:
    with _reader_may_leave(sys.stdout):
        sys.stdout.flush()


@contextmanager
def _reader_may_leave(stream: TextIO) -> Iterator[None]:
    """After `| head` the command goes on unheard, so that its exit code stays the same."""
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Only on a terminal, and only once there is something to say."""
    with ExitStack() as stack:

        @cache
        def status() -> Any:
            from rich.console import Console

            return stack.enter_context(Console(stderr=True).status(""))

        yield lambda words: status().update(words) if sys.stderr.isatty() else None


def heading(text: str) -> None:
    say(text, bold=True)


def print_json(document: Any) -> None:
    """A top-level value that is an iterator becomes a list, and is never in memory whole."""
    if not isinstance(document, dict) or not document:
        write(_json(document, 0) + b"\n")
        return
    for number, (key, value) in enumerate(document.items()):
        write(b"%s\n  %s: " % (b"," if number else b"{", _json(key, 0)))
        if not isinstance(value, Iterator):
            write(_json(value, 2))
            continue
        opening = b"["
        while batch := b",\n    ".join(_json(item, 4) for item in islice(value, 100)):
            write(opening + b"\n    " + batch)
            opening = b","
        write(b"[]" if opening == b"[" else b"\n  ]")
    write(b"\n}\n")


def _json(value: Any, indent: int) -> bytes:
    data = json.format(json.encode(value), indent=2).replace(b"\n", b"\n" + b" " * indent)
    if data.isascii() and b"\x7f" not in data:
        return data
    return _UNSAFE.sub(lambda match: b"\\u%04x" % ord(match[0].decode()), data)


def print_findings(subject: str, findings: Iterable[Finding]) -> None:
    for headline, group in by_headline(findings).items():
        say(f"{subject} {headline}", _COLOURS[group[0].severity])
        for finding in group:
            say(f"  {finding.detail}")


def print_policy_warning(finding: Finding, where: str) -> None:
    """It serves for any note on a file."""
    subject = f'policy "{finding.key.policy}" ' if finding.key.policy else ""
    say(f"{where}: {subject}{finding.headline} [{finding.rule}]", "yellow")
    say(f"  {finding.detail}")


def report_errors(errors: Iterable[Exception]) -> None:
    for error in errors:
        say(f"error: {error}", "red", error=True)


def print_notes(notes: Iterable[Finding]) -> None:
    for note in notes:
        say(f"warning: {note.message} [{note.rule}]", "yellow")


def point_to_recommend(findings: Iterable[Finding]) -> None:
    if any(finding.needs_size for finding in findings):
        say(ASK_RECOMMEND)


def print_rest(shown: int, total: int, noun: str) -> None:
    if total > shown:
        say(f"... and {plural(total - shown, f'more {noun}')}; see them with --limit 0 or -o json")


def print_listing(
    name: str, headers: Sequence[str], rows: Sequence[Row], limit: int | None, noun: str
) -> None:
    """A table under a heading, unless it is empty."""
    if rows:
        heading(name)
        print_table(headers, rows[:limit])
        print_rest(len(rows[:limit]), len(rows), noun)
        say()


def print_table(headers: Sequence[str], rows: Iterable[Row]) -> None:
    # Imported here to keep it out of the start-up of `check`, which prints no table.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        cells = ([cell] if isinstance(cell, str) else cell for cell in row)
        table.add_row(*(Text("\n".join(map(plain, lines))) for lines in cells))
    console = Console(
        width=None if sys.stdout.isatty() else _PIPE_WIDTH,
        color_system="auto" if _colourful(sys.stdout) else None,
    )
    with console.capture() as captured:
        console.print(table)
    write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))
