"""Recommended sizes, as text and as JSON."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from resource_policy.api.quantity import format_quantity
from resource_policy.cli.render.results import (
    assessment_json,
    change_words,
    finding_json,
    identity_json,
    quota_title,
    requests_json,
    resources_json,
    title,
    use_json,
    verdict_line,
)
from resource_policy.cli.render.terminal import (
    heading,
    print_findings,
    print_rest,
    print_table,
    say,
)
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors, plural
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.reports.recommendation import Advice, Recommendation, worth
from resource_policy.core.sizing.sizes import MEBIBYTE
from resource_policy.core.sizing.usage import OOM_KILLED, Usage, days_words

Results = Mapping[str, Recommendation]
"""By namespace."""
_Row = tuple[str, Advice, Container, Container]
_STARVATIONS = (OOM_KILLED, "throttled", "near limit", "above request", "")
_HEADERS = ("WORKLOAD", "CONTAINER", "", "HAS", "USED", "OVER", "SET", "STARVED")


def whole_words(resource: str, amount: int) -> str:
    """Memory in whole mebibytes, rounded up."""
    unit = 1 if resource == "cpu" else MEBIBYTE
    return format_quantity(resource, -(-amount // unit) * unit)


def print_sizes(results: Results, limit: int | None) -> None:
    every = [(name, one) for name, found in results.items() for one in found.advice]
    rows = sorted(((n, one, *pair) for n, one in every for pair in one.containers()), key=_rank)
    if rows:
        say("Sizes are request / limit, with * for a default. Used is CPU's p95 and memory's peak.")
        print_table(_HEADERS, map(_cells, rows[:limit]))
        print_rest(len(rows[:limit]), len(rows), "container")
        say()
    workloads = [entry for entry in _workloads(results) if entry[2]]
    workloads.sort(
        key=lambda e: (not has_errors(e[2]), all(f.rule == Check.NO_USAGE for f in e[2]))
    )
    for name, shapes, findings in workloads[:limit]:
        print_findings(f"{name}/{shapes[0].ref.kind}/{shapes[0].ref.name}", findings)
    print_rest(len(workloads[:limit]), len(workloads), "workload")
    if workloads:
        say()
    totals = (change_words(name, *pair) for name, pair in _totals(results).items())
    say(f"Total requests once pods are replaced: {', '.join(totals)}")
    _print_quotas(results, limit)
    counts = _summary(results)
    heading(
        f"{plural(counts['workloads'], 'workload')}: {counts['changed']:,} to change,"
        f" {counts['starved']:,} starved, {counts['withoutUsage']:,} without usage"
    )
    if counts["changed"]:
        say("Save this with `-o json > sizes.json`, and `fix --sizes sizes.json` writes the diff.")


def _print_quotas(results: Results, limit: int | None) -> None:
    # A shared budget is one line for all its namespaces.
    quotas: dict[str, tuple[list[QuotaLine], list[Finding]]] = {}
    for name, found in results.items():
        for quota, own in groupby(found.quota_lines, lambda use: use.quota):
            budget = (uses := list(own))[0].budget
            what = f"The budget of {budget.group.title}" if budget else quota_title(quota, name)
            quotas.setdefault(what, (uses, []))[1].extend(found.every_finding)
    lines = sorted(verdict_line(what, *entry) for what, entry in quotas.items())
    for holds, line in lines[:limit]:
        say(line, None if holds else "red")
    print_rest(len(lines[:limit]), len(lines), "quota")


def _rank(row: _Row) -> tuple[int, float]:
    _, one, old, new = row
    saved = worth(*(old.requests.get(n, 0) - new.requests.get(n, 0) for n in CPU_AND_MEMORY))
    saved *= max(1, one.effect.pods)
    return _STARVATIONS.index(starvation := one.starvation(old)), saved if starvation else -saved


def _cells(row: _Row) -> list[str | list[str]]:
    namespace, one, old, new = row
    usage = one.usages.get(old.name, Usage())
    own = next(part for part in one.written.containers if part.name == old.name)

    def pair(part: Container, name: str, defaults: Iterable[bool] = (False, False)) -> str:
        return " / ".join(
            format_quantity(name, side[name]) + ("*" if default else "") if name in side else "-"
            for side, default in zip((part.requests, part.limits), defaults, strict=True)
        )

    names = list(CPU_AND_MEMORY)
    return [
        [
            title(namespace, one.ref, one.effect.pods),
            *([f"  Helm release {one.release}"] if one.release else []),
        ],
        old.name + {"init container": " (init)", "sidecar": " (sidecar)"}.get(old.role, ""),
        names,
        [pair(old, n, (n not in own.requests | own.limits, n not in own.limits)) for n in names],
        ["-" if (used := usage.of(n)) is None else whole_words(n, used) for n in names],
        days_words(usage.days) if usage.days else "-",
        [pair(new, n) if pair(new, n) != pair(old, n) else "as it is" for n in names],
        [one.starvation(old, [name]) for name in names],
    ]


def sizes_json(results: Results, notes: list[Finding]) -> dict[str, Any]:
    def workload(name: str, shapes: list[Advice], findings: tuple[Finding, ...]) -> dict[str, Any]:
        return {
            **identity_json(name, shapes[0].ref),
            "helmRelease": shapes[0].release,
            **_shape_json(shapes[0]),
            "pods": sum(one.effect.pods for one in shapes),
            "changed": any(one.effect.changed for one in shapes),
            "findings": list(map(finding_json, findings)),
        } | ({"shapes": list(map(_shape_json, shapes))} if len(shapes) > 1 else {})

    return {
        "workloads": (workload(*entry) for entry in _workloads(results)),
        "warnings": list(map(finding_json, notes)),
        "quotas": [
            use_json(name, use) | {"holds": found.holds(use.quota)}
            for name, found in results.items()
            for use in found.quota_lines
        ],
        "requests": requests_json(_totals(results)),
        "errors": [],
        "summary": _summary(results),
    }


def _shape_json(one: Advice) -> dict[str, Any]:
    written = {"written": resources_json(one.written)["resources"]}
    return {
        "pods": one.effect.pods,
        **assessment_json(one.effect.after),
        "changed": one.effect.changed,
        "before": assessment_json(one.effect.before) | written,
        "usage": {
            part.name: {
                **{
                    n: None if (u := usage.of(n)) is None else whole_words(n, u)
                    for n in CPU_AND_MEMORY
                },
                "days": round(usage.days, 2),
                "starved": one.starvation(part) or None,
            }
            for part, _ in one.containers()
            if (usage := one.usages.get(part.name))
        },
    }


def _workloads(results: Results) -> Iterator[tuple[str, list[Advice], tuple[Finding, ...]]]:
    for name, found in results.items():
        for ref, group in groupby(found.advice, lambda one: one.ref):
            shapes = list(group)
            own = (finding for one in shapes for finding in one.findings)
            ahead = found.findings.get(ref, ())
            yield name, shapes, tuple(dict.fromkeys((*own, *ahead)))


def _totals(results: Results) -> dict[str, tuple[int, int]]:
    every = [one for found in results.values() for one in found.advice]
    return {
        name: (
            sum(one.effect.pods * one.requested(name)[0] for one in every),
            sum(one.effect.pods * one.requested(name)[1] for one in every),
        )
        for name in CPU_AND_MEMORY
    }


def _summary(results: Results) -> dict[str, int]:
    each = [shapes for _, shapes, _ in _workloads(results)]
    return {
        "workloads": len(each),
        "changed": sum(any(one.effect.changed for one in shapes) for shapes in each),
        "starved": sum(
            any(one.starvation(old) for one in shapes for old, _ in one.containers())
            for shapes in each
        ),
        "withoutUsage": sum(not any(one.usages for one in shapes) for shapes in each),
    }
