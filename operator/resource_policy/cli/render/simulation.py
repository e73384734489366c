"""The scenarios of `simulate`, as JSON and as text, in which equal ones are folded."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from resource_policy.cli.render.results import finding_json, identity_json, title
from resource_policy.cli.render.sections import Entry, print_section
from resource_policy.cli.render.terminal import heading, print_rest, say
from resource_policy.commands.simulate import Simulated
from resource_policy.core.model.findings import plural, some_names
from resource_policy.core.simulation.fates import VERDICTS, NodesNeeded, Result

_MEANINGS = {
    "Stranded": "in any order, some pod doesn't come back",
    "MayStrand": "in some orders, a pod doesn't come back",
    "Unknown": "something that decides it isn't known",
    "LikelyFits": "every pod came back in each order that was tried",
    "Fits": "every pod comes back, in any order",
}
_DRAINS = {
    "Refused": "the drain fails",
    "Hangs": "the drain hangs",
    "Unknown": "whether the drain ends is unknown",
    "Completes": "the drain completes",
}


def simulation_json(found: Simulated) -> dict[str, Any]:
    return {
        "scenarios": map(_scenario_json, found.scenarios),
        "nodeAutoscaler": found.node_autoscaler or None,
        "warnings": list(map(finding_json, found.notes)),
    }


def _scenario_json(result: Result) -> dict[str, Any]:
    needed = result.nodes_needed
    return {
        "name": result.name,
        "verdict": result.verdict,
        "drain": result.drain,
        "nodesNeeded": needed and {"atLeast": needed.at_least, "enough": needed.enough},
        "advice": _nodes_words(needed) or None,
        "workloads": [
            identity_json(*fate.owner)
            | {
                "verdict": fate.verdict,
                "pods": fate.pods,
                "findings": list(map(finding_json, fate.findings)),
            }
            for fate in result.workloads
        ],
    }


def print_simulation(found: Simulated, limit: int | None) -> None:
    alike: dict[object, list[Result]] = {}
    for result in found.scenarios:
        own = tuple(
            (f.owner, f.verdict, *(one.key for one in f.findings))
            for f in result.workloads
            if f.findings
        )
        alike.setdefault((result.verdict, result.drain, result.nodes_needed, own), []).append(
            result
        )
    shown = list(alike.values())[:limit]
    for results in shown:
        _print_scenario(results, limit)
    print_rest(sum(map(len, shown)), len(found.scenarios), "scenario")
    if found.node_autoscaler:
        say(f"The verdicts are for today's nodes; {found.node_autoscaler} may add some.", "yellow")
    if not found.asked_server:
        say("Pod Security, webhooks and others' admission policies count only with --ask-server.")
    verdicts, drains = (
        Counter(s.verdict for s in found.scenarios),
        Counter(s.drain for s in found.scenarios),
    )
    counts = ", ".join(f"{verdicts[name]:,} {name}" for name in VERDICTS if verdicts[name])
    stuck = drains["Hangs"] + drains["Refused"]
    heading(
        f"{plural(len(found.scenarios), 'scenario')}: {counts}"
        + (f"; {plural(stuck, 'drain')} would not end" if stuck else "")
    )


def _print_scenario(results: Sequence[Result], limit: int | None) -> None:
    first, names = results[0], [result.name for result in results]
    stuck = first.drain in ("Hangs", "Refused")
    colour = (
        "red"
        if stuck or first.verdict == "Stranded"
        else "green"
        if first.verdict in ("Fits", "LikelyFits")
        else "yellow"
    )
    drain = f", and {_DRAINS[first.drain]}" if first.drain else ""
    say(
        f"{some_names(names, 4 if limit else len(names))}: {first.verdict}{drain}",
        colour,
        bold=True,
    )
    say(
        (
            f"{first.verdict} means that {_MEANINGS[first.verdict]}."
            f" {_nodes_words(first.nodes_needed)}"
        ).strip()
    )
    entries = [
        Entry(title(*fate.owner, fate.pods or None), fate.findings) for fate in first.workloads
    ]
    print_section(None, entries, limit)
    if not any(entry.findings for entry in entries):
        say()


def _nodes_words(needed: NodesNeeded | None) -> str:
    if needed is None:
        return "More nodes alone wouldn't mend that."
    if not needed.enough:
        return ""
    kinds = [f"{count:,} {words}" for words, count in needed.models]
    fewer = f"{needed.at_least:,} to " if 0 < needed.at_least < needed.enough else ""
    return (
        f"It takes {fewer}{plural(needed.enough, 'more node')}. Every order that was tried places"
        f" every pod with {some_names(kinds, 12)}."
    )
