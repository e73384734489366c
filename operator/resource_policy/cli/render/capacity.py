"""The capacity of each namespace or team, as a table, as CSV and as JSON."""

import csv
import io
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from resource_policy.api.quantity import Amounts
from resource_policy.cli.render.sizes import whole_words
from resource_policy.cli.render.terminal import heading, print_table, say, write
from resource_policy.core.model.findings import plural
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.reports.capacity import Footprint, together

Groups = Mapping[str, Footprint]
"""The worst first."""
_COLUMNS = {
    "quota": "quota",
    "requested": "requested",
    "from_defaults": "fromDefaults",
    "used": "used",
    "freed": "wouldFree",
    "suggested": "suggestedQuota",
}


def print_capacity(groups: Groups, by: str, allocatable: Amounts | None, measured: bool) -> None:
    whole, columns = together(list(groups.values())), {"QUOTA": "quota", "REQUESTED": "requested"}
    columns |= {"FROM DEFAULTS": "from_defaults"}
    columns |= {"USED": "used", "WOULD FREE": "freed"} if measured else {}
    heading(f"Capacity by {by}, as cpu / memory")
    shown = {**groups, **({"(all)": whole} if len(groups) > 1 else {})}
    rows = [[n, *(_cell(getattr(s, c)) for c in columns.values())] for n, s in shown.items()]
    print_table([by.upper(), *columns], rows)
    if whole.unmeasured:
        say(f"{plural(whole.unmeasured, 'pod')} had no usage; `recommend` names them.", "yellow")
    if not measured:
        say("Add --prometheus URL to see what is used, and what `recommend` would free.")
    if allocatable is not None:
        say(f"The cluster's nodes have {_cell(allocatable)} allocatable.")
    say()
    heading("Quotas that hold today's requests, with autoscalers at their maximum and a rollout")
    rows = [
        [name, *(_cell(found.suggested, resource) for resource in CPU_AND_MEMORY)]
        for name, found in groups.items()
    ]
    print_table([by.upper(), *(f"requests.{resource}" for resource in CPU_AND_MEMORY)], rows)
    say()


def _cell(amounts: Amounts | None, *only: str) -> str:
    names = only or CPU_AND_MEMORY
    return (
        " / ".join(whole_words(n, amounts[n]) if n in amounts else "-" for n in names)
        if amounts
        else "-"
    )


def group_json(name: str, found: Footprint) -> dict[str, Any]:
    tables = {key: getattr(found, field) for field, key in _COLUMNS.items()}
    known = {key: table.formatted() for key, table in tables.items() if table}
    return {"name": name, **known} | (
        {"podsWithoutUsage": found.unmeasured} if found.unmeasured else {}
    )


def print_csv(groups: Groups) -> None:
    """A name is a label's value, which can't begin as a formula does."""
    cells = [(field, name) for name in CPU_AND_MEMORY for field in _COLUMNS]
    units = {"cpu": "cores", "memory": "bytes"}
    table = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    table.writerow(["name", *(f"{name}_{field}_{units[name]}" for field, name in cells)])
    for group, found in groups.items():
        amounts = ((getattr(found, field) or {}).get(name) for field, name in cells)
        table.writerow([group, *("" if n is None else Decimal(n) / 1000 for n in amounts)])
    write(text.getvalue())
