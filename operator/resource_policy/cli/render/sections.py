"""A section of workloads and their findings, in which the same words are printed once."""

from collections.abc import Sequence
from typing import NamedTuple

from resource_policy.cli.render.terminal import heading, print_findings, print_rest, say
from resource_policy.core.model.findings import Finding, some_names

_NAMED = 8


class Entry(NamedTuple):
    subject: str
    findings: tuple[Finding, ...]
    remark: str = ""


def print_section(name: str | None, entries: Sequence[Entry], limit: int | None) -> None:
    alike: dict[tuple[str, ...], list[Entry]] = {}
    for entry in (entry for entry in entries if entry.findings):
        alike.setdefault((entry.remark, *(f.message for f in entry.findings)), []).append(entry)
    if not alike:
        return
    if name:
        heading(name)
    shown = list(alike.values())[:limit]
    for first, *others in shown:
        print_findings(first.subject, first.findings)
        if first.remark:
            say(f"  {first.remark}")
        if names := [other.subject for other in others]:
            rest = "; --limit 0 names all" if limit and len(names) > _NAMED else ""
            say(f"  The same goes for {some_names(names, _NAMED if limit else len(names))}{rest}.")
    print_rest(sum(map(len, shown)), sum(map(len, alike.values())), "workload")
    say()
