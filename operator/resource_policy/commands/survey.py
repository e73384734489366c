"""`resource-policy survey`: who has what capacity, how pods set resources, and a first policy."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import yaml

from resource_policy.api import names
from resource_policy.api.policy import QOS_CLASSES
from resource_policy.api.quantity import format_quantity
from resource_policy.cli.measuring import measure, usage_reader
from resource_policy.cli.render.capacity import group_json, print_capacity, print_csv
from resource_policy.cli.render.results import finding_json
from resource_policy.cli.render.terminal import heading, print_json, print_notes, print_table, say
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.world import World
from resource_policy.core.model.findings import Finding, plural
from resource_policy.core.policy.selecting import select
from resource_policy.core.reports.capacity import Footprint, cpu_and_memory, footprint_of, together
from resource_policy.core.reports.survey import (
    COMMON_RULES,
    VALUES,
    Draft,
    Survey,
    draft,
    survey_of,
)
from resource_policy.kube.load.cluster import Connection, connect
from resource_policy.prometheus.access import Settings

_DRAFT = "baseline"
_NO_LABEL = "(none)"
_NOTES = {
    "namespaceSelector": "Narrow this to a label of your own once namespaces have one.",
    "limits": "What a container that sets no request gets: today's median, rounded up.",
    "quota": "For each namespace: twice what the largest needs today, rounded up.",
}


def survey(
    connection: Connection,
    namespace: str | None,
    everywhere: bool,
    output: str,
    by: str | None = None,
    settings: Settings | None = None,
) -> int:
    now, drafting = datetime.now(UTC), output == "yaml"
    measured = settings and settings.url and not drafting
    reader = usage_reader(settings, connection, now) if settings and measured else None
    with connect(connection) as cluster:
        namespace = None if everywhere else namespace or connection.credentials.namespace()
        namespaces, version = cluster.namespaces(namespace), cluster.version()
        policies = cluster.policies_in(namespace) if drafting or reader else {}
        contents = cluster.contents([namespace] if namespace else None, claims=drafting)
        members: dict[str, list[Footprint]] = {}
        for name in () if drafting else cluster.track(sorted(namespaces), "Adding up"):
            inventory, home, advice = contents.of(name), namespaces[name], None
            if reader:
                rules = inventory.rules(select(policies.values(), home, now), version)
                advice = measure(reader, contents, name, rules).advice
            if inventory.pods or inventory.quotas or namespace or _makes_pods(inventory):
                group = (home.labels.get(by) or _NO_LABEL) if by else name
                members.setdefault(group, []).append(footprint_of(inventory, version, advice))
        cluster.notes += reader.conclude() if reader else ()
        nodes = None if drafting else cluster.node_sizes()
    allocatable = None if nodes is None else cpu_and_memory(nodes)
    if by and members.keys() == {_NO_LABEL}:
        cluster.not_checked("groups", f'no namespace with workloads has the label "{by}"')
    added = ((name, together(parts)) for name, parts in members.items())
    groups = dict(sorted(added, key=lambda entry: entry[1].gravity, reverse=True))
    if output == "csv":
        for note in cluster.notes:
            say(f"warning: {note.message}", "yellow", error=True)
        print_csv(groups)
        return 0
    surveys = {name: survey_of(contents.of(name), version) for name in sorted(namespaces)}
    # No policy can select the others, so they have no say in a draft.
    open_ = [
        n for n in surveys if n not in names.PROTECTED_NAMESPACES and not namespaces[n].protected
    ]
    total = Survey()
    for name in open_ if drafting else surveys:
        total.add(surveys[name])
    if drafting:
        selector = {"matchLabels": {names.NAMESPACE_NAME_LABEL: namespace}} if namespace else {}
        held = {name: contents.of(name) for name in open_}
        worlds = [
            (World(namespaces[n], policies, now, h.limit_ranges, h.quotas), h)
            for n, h in held.items()
        ]
        _print_draft(draft(_DRAFT, total, worlds, version, selector), total, cluster.notes)
    elif output == "json":
        listed = ({"name": name} | _json(found) for name, found in surveys.items())
        print_json(
            {
                "groups": (group_json(*entry) for entry in groups.items()),
                "allocatable": allocatable and allocatable.formatted(),
                "namespaces": listed,
                "total": _json(total),
                "warnings": list(map(finding_json, cluster.notes)),
            }
        )
    else:
        print_notes(cluster.notes)
        print_capacity(groups, by or "namespace", allocatable, bool(reader))
        shown = {name: found for name, found in surveys.items() if found.workloads or namespace}
        _print_text(shown | ({"(all)": total} if len(shown) != 1 else {}))
    return 0


def _makes_pods(held: Inventory) -> bool:
    return any(found.replicas or found.on_schedule for found in held.workloads.values())


def _json(found: Survey) -> dict[str, Any]:
    points = ("min", "median", "p90", "max")
    return {
        "workloads": found.workloads,
        "pods": sum(found.classes.values()),
        "classes": {name: found.classes[name] for name in QOS_CLASSES},
        "containers": found.containers,
        "without": {f"{side}.{name}": found.values[side, name][0] for side, name in VALUES},
        "spread": {
            f"{side}.{name}": {
                p: format_quantity(name, v)
                for p, v in zip(points, found.spread(side, name), strict=False)
            }
            for side, name in VALUES
        },
        "passing": {rule: found.passing[rule] for rule in (*COMMON_RULES, "guaranteed")},
    }


def _print_text(surveys: Mapping[str, Survey]) -> None:
    documents = {name: _json(found) for name, found in surveys.items()}
    sample = _json(Survey())
    for section, total, title_ in (
        ("classes", "pods", "Pods by class"),
        ("without", "containers", "Containers without a value, after defaults"),
        ("spread", "containers", "Values: lowest / median / 90th percentile / highest"),
        ("passing", "workloads", "Workloads that would pass each rule today"),
    ):
        heading(title_)
        rows = [
            [
                name,
                f"{found[total]:,}",
                *(
                    (" / ".join(v.values()) or "-") if isinstance(v, dict) else f"{v:,}"
                    for v in found[section].values()
                ),
            ]
            for name, found in documents.items()
        ]
        print_table([word.upper() for word in ("namespace", total, *sample[section])], rows)
        say()
    say("The same command with `-o yaml` drafts a policy from this.")


def _print_draft(found: Draft, total: Survey, notes: list[Finding]) -> None:
    def emit(value: Any, indent: str) -> None:
        for line in yaml.safe_dump(
            value, sort_keys=False, default_flow_style=None, width=1000
        ).splitlines():
            say(indent + line)

    say(f"# A draft from {plural(total.workloads, 'workload')}. It refuses none of them.")
    say("# Edit it, and run `resource-policy plan -f` on it before you apply it.")
    for note in notes:
        say(f"# Note: {note.message}")
    for line in (
        f"apiVersion: {names.API_VERSION}",
        f"kind: {names.KIND}",
        "metadata:",
        f"  name: {_DRAFT}",
        "spec:",
    ):
        say(line)
    for key, comment in _NOTES.items():
        if key in found.withheld:
            value, obstacle = found.withheld[key]
            say(f"  # Left out, because with it {obstacle}:")
            emit({key: value}, "  # ")
        elif key in found.spec:
            say(f"  # {comment}")
            emit({key: found.spec[key]}, "  ")
    say("  rules:")
    for rule in found.spec["rules"]:
        passing = total.passing[rule["name"]] if rule["name"] in COMMON_RULES else total.workloads
        say(
            f"    # {passing:,} of {plural(total.workloads, 'workload')} pass today. Audit"
            f" only flags the rest."
        )
        emit([rule], "    ")
