"""Writing to a terminal or a pipe. Users' text is always data, never markup or control codes."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

import typer
from msgspec import json

from resource_policy.core.model.findings import Finding, by_headline, plural

_COLOURS = {"error": "red", "warning": "yellow"}
_PIPE_WIDTH = 400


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
    stream.write(text + "\n")


def heading(text: str) -> None:
    say(text, bold=True)


def print_json(document: Any) -> None:
    sys.stdout.buffer.write(json.format(json.encode(document), indent=2) + b"\n")


def print_findings(subject: str, findings: Iterable[Finding]) -> None:
    for headline, group in by_headline(findings).items():
        say(f"{subject} {headline}", _COLOURS[group[0].severity])
        for finding in group:
            say(f"  {finding.detail}")


def print_policy_warning(finding: Finding, where: str) -> None:
    say(f'{where}: policy "{finding.policy}" {finding.headline} [{finding.rule}]', "yellow")
    say(f"  {finding.detail}")


def print_rest(shown: int, total: int, noun: str) -> None:
    if total > shown:
        say(f"... and {plural(total - shown, f'more {noun}')}; see them with --limit 0 or -o json")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str | list[str]]]) -> None:
    """A cell that is a list takes a line for each item."""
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
    sys.stdout.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())
