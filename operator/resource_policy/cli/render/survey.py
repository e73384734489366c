"""A survey as text and as JSON, and a draft policy as YAML."""

from typing import Any

from resource_policy.api import names
from resource_policy.api.policy import QOS_CLASSES
from resource_policy.api.quantity import format_quantity
from resource_policy.cli.render.capacity import group_json, pools_json
from resource_policy.cli.render.results import finding_json
from resource_policy.cli.render.terminal import heading, print_table, say
from resource_policy.commands.survey import DRAFT, Drafted, Surveyed
from resource_policy.core.model.findings import plural
from resource_policy.core.reports.survey import COMMON_RULES, VALUES, Survey
from resource_policy.files.yaml.dumping import dumped

_NOTES = {
    "namespaceSelector": "Narrow this to a label of your own once namespaces have one.",
    "limits": "What a container that sets no request gets: today's median, rounded up.",
    "quota": "For each namespace: twice what the largest needs today, rounded up.",
}


def survey_json(result: Surveyed) -> dict[str, Any]:
    return {
        "groups": (group_json(*entry, result.prices) for entry in result.groups.items()),
        "allocatable": result.allocatable and result.allocatable.formatted(),
        **pools_json(result),
        "namespaces": ({"name": name} | _json(found) for name, found in result.namespaces.items()),
        "total": _json(result.total),
        "warnings": list(map(finding_json, result.notes)),
    }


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


def print_survey(result: Surveyed, limit: int | None) -> None:
    """Each namespace has its own rows only without a limit."""
    surveys = {name: found for name, found in result.namespaces.items() if found.workloads}
    if len(surveys) != 1:
        surveys = ({} if limit else surveys) | {"(all)": result.total}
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
    more = "`--limit 0` shows each namespace. " if limit and "(all)" in surveys else ""
    say(f"{more}The same command with `-o yaml` drafts a policy from this.")


def print_draft(result: Drafted) -> None:
    found, total, notes = result.draft, result.total, result.notes

    def emit(value: Any, indent: str) -> None:
        for line in dumped(value, default_flow_style=None, width=1000).splitlines():
            say(indent + line)

    say(f"# A draft from {plural(total.workloads, 'workload')}. It refuses none of them.")
    say("# Edit it, and run `resource-policy plan -f` on it before you apply it.")
    for note in notes:
        say(f"# Note: {note.message}")
    for line in (
        f"apiVersion: {names.API_VERSION}",
        f"kind: {names.KIND}",
        "metadata:",
        f"  name: {DRAFT}",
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
