"""The capacity of each namespace or team, as a table, as CSV and as JSON."""

import csv
import io
from collections.abc import Mapping
from decimal import Decimal
from itertools import starmap
from typing import Any

from resource_policy.api.quantity import Amounts
from resource_policy.cli.render.sizes import whole_words
from resource_policy.cli.render.terminal import heading, print_rest, print_table, say, write
from resource_policy.commands.survey import Surveyed
from resource_policy.core.budgets.limits import sum_of
from resource_policy.core.model.findings import plural
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.reports.capacity import Footprint, Prices, together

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


def print_capacity(result: Surveyed, by: str, measured: bool, limit: int | None) -> None:
    groups, prices, whole = result.groups, result.prices, together(list(result.groups.values()))
    columns = {"QUOTA": "quota", "REQUESTED": "requested", "FROM DEFAULTS": "from_defaults"}
    columns |= {"USED": "used", "WOULD FREE": "freed"} if measured else {}
    columns |= {"SUGGESTED QUOTA": "suggested"}
    money = ["COST A MONTH", *(["WASTED"] if measured else [])] if prices else []

    def row(name: str, found: Footprint) -> list[str]:
        costs = ("-" if n is None else f"{n:,}" for n in _costs(found, prices)[: len(money)])
        return [name, *(_cell(getattr(found, field)) for field in columns.values()), *costs]

    heading(f"Capacity by {by}, as cpu / memory")
    shown = [*groups.items()][:limit]
    total = [("(all)", whole)] if len(groups) > 1 else []
    print_table([by.upper(), *columns, *money], starmap(row, (*shown, *total)))
    print_rest(len(shown), len(groups), "row")
    say(
        "A suggested quota holds today's requests, with autoscalers at their maximum and a rollout."
    )
    if whole.unmeasured:
        say(f"{plural(whole.unmeasured, 'pod')} had no usage; `recommend` names them.", "yellow")
    if not measured:
        gain = "what is wasted" if prices else "what `recommend` would free"
        say(f"Add --prometheus URL to see what is used, and {gain}.")
    say()


def print_pools(result: Surveyed, limit: int | None) -> None:
    if result.pools is None:
        say("The nodes are not shown, as you may not list them.", "yellow")
        return say()
    rows = [
        [
            pool.name,
            f"{pool.nodes:,}{f' ({pool.down:,} down)' if pool.down else ''}",
            _cell(pool.allocatable),
            _cell(pool.requested),
            _devices(pool.requested, pool.allocatable) or "-",
        ]
        for pool in result.pools
    ]
    heading("Node pools, as cpu / memory")
    print_table(("POOL", "NODES", "ALLOCATABLE", "REQUESTED", "DEVICES"), rows[:limit])
    print_rest(len(rows[:limit]), len(rows), "pool")
    whole, promised = sum_of(pool.allocatable for pool in result.pools), result.promised
    devices = _devices(promised.amounts, whole | {n: whole.get(n, 0) for n in promised.amounts})
    uncapped = (
        f"; {plural(promised.uncapped, 'namespace')} with pods can take more"
        if promised.uncapped
        else ""
    )
    say(
        f"Of the {_cell(result.allocatable)} allocatable, these namespaces' quotas promise"
        f" {_cell(promised.amounts)}{devices and f', and {devices}'}{uncapped}."
    )
    return say()


def _devices(part: Mapping[str, int] | None, whole: Mapping[str, int]) -> str:
    counts = (
        f"{'?' if part is None else part.get(name, 0) // 1000} of {whole[name] // 1000:,} {name}"
        for name in sorted(whole)
        if name not in CPU_AND_MEMORY
    )
    return ", ".join(counts)


def pools_json(result: Surveyed) -> dict[str, Any]:
    pools = [
        {
            "name": pool.name,
            "nodes": pool.nodes,
            "down": pool.down,
            "allocatable": pool.allocatable.formatted(),
            "requested": pool.requested and pool.requested.formatted(),
        }
        for pool in result.pools or ()
    ]
    return {
        "pools": None if result.pools is None else pools,
        "promised": result.promised.amounts.formatted(),
        "uncappedNamespaces": result.promised.uncapped,
    }


def _costs(found: Footprint, prices: Prices | None) -> tuple[Decimal | None, ...]:
    return (found.cost(prices), found.waste(prices)) if prices else ()


def _cell(amounts: Amounts | None) -> str:
    return (
        " / ".join(whole_words(n, amounts[n]) if n in amounts else "-" for n in CPU_AND_MEMORY)
        if amounts
        else "-"
    )


def group_json(name: str, found: Footprint, prices: Prices | None) -> dict[str, Any]:
    tables = {key: getattr(found, field) for field, key in _COLUMNS.items()}
    known = {key: table.formatted() for key, table in tables.items() if table}
    costs = zip(("monthlyCost", "monthlyWaste"), _costs(found, prices), strict=False)
    return {"name": name, **known, **{key: float(n) for key, n in costs if n is not None}} | (
        {"podsWithoutUsage": found.unmeasured} if found.unmeasured else {}
    )


def print_csv(groups: Groups, prices: Prices | None) -> None:
    """A name is a label's value, which can't begin as a formula does."""
    cells = [(field, name) for name in CPU_AND_MEMORY for field in _COLUMNS]
    units = {"cpu": "cores", "memory": "bytes"}
    table = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    money = ["monthly_cost", "monthly_waste"] if prices else []
    table.writerow(["name", *(f"{name}_{field}_{units[name]}" for field, name in cells), *money])
    for group, found in groups.items():
        amounts = ((getattr(found, field) or {}).get(name) for field, name in cells)
        numbers = (
            *(None if n is None else Decimal(n) / 1000 for n in amounts),
            *_costs(found, prices),
        )
        table.writerow([group, *("" if n is None else n for n in numbers)])
    write(text.getvalue())
