"""A plan as text: LimitRanges, what breaks, what changes, and the totals."""

from resource_policy.api.quantity import format_quantity
from resource_policy.cli.offline import Located
from resource_policy.cli.render.results import title
from resource_policy.cli.render.terminal import (
    heading,
    print_findings,
    print_policy_warning,
    print_rest,
    print_table,
    say,
)
from resource_policy.core.model.findings import has_errors, plural
from resource_policy.core.workloads.preview import Effect, Preview, total_requested

_Effects = list[tuple[str, Effect]]
_NAMES_SHOWN = 5


def print_plan(previews: list[Preview], warnings: list[Located], limit: int | None) -> None:
    for warning in warnings:
        print_policy_warning(warning.finding, f"{warning.file}:{warning.line}")
    if warnings:
        say()
    if not previews:
        say("No namespace is selected, so nothing would change. Check namespaceSelector.", "yellow")
        return
    effects = [(found.namespace, effect) for found in previews for effect in found.effects]
    refused = [(n, e) for n, e in effects if not e.after.admitted]
    below = [(n, e) for n, e in effects if e.after.admitted and has_errors(e.findings)]
    noted = [(n, e) for n, e in effects if e.findings and not has_errors(e.findings)]
    changed = [(n, e) for n, e in effects if e.after.admitted and e.changes()]
    _print_limit_ranges(previews, limit)
    _print_findings("Next pod refused", refused, limit)
    _print_findings("Below the minimum", below, limit)
    _print_findings("Warnings", noted, limit)
    _print_changes(changed, limit)
    totals = (
        f"{name} {format_quantity(name, old)} -> {format_quantity(name, new)}"
        f" ({'+' * (new >= old)}{format_quantity(name, new - old)})"
        for name, (old, new) in total_requested(previews).items()
    )
    say(f"Total requests once pods are replaced: {', '.join(totals)}")
    heading(
        f"{plural(len(effects), 'workload')} in {plural(len(previews), 'namespace')}:"
        f" {len(refused):,} refused, {len(below):,} below a minimum, {len(changed):,} changed"
    )


def _print_limit_ranges(previews: list[Preview], limit: int | None) -> None:
    alike: dict[tuple[str, ...], list[str]] = {}
    for found in previews:
        decision = found.decision
        policy = decision.holder.name if decision.holder else "-"
        conflicts = (f'policy "{clash.policy}": {clash.message}' for clash in decision.clashes)
        key = (decision.action, policy, *found.limit_changes(), *conflicts)
        alike.setdefault(key, []).append(found.namespace)
    heading("LimitRanges")
    rows: list[list[str | list[str]]] = []
    for (action, policy, *lines), namespaces in list(alike.items())[:limit]:
        shown = namespaces[: _NAMES_SHOWN if limit else None]
        if rest := len(namespaces) - len(shown):
            shown.append(f"and {rest:,} more")
        rows.append([shown, action, policy, lines])
    print_table(("NAMESPACE", "ACTION", "POLICY", "CHANGE"), rows)
    print_rest(len(rows), len(alike), "change")
    say()


def _print_findings(name: str, effects: _Effects, limit: int | None) -> None:
    if not effects:
        return
    heading(name)
    for namespace, effect in effects[:limit]:
        print_findings(title(namespace, effect.ref, effect.pods), effect.findings)
        if not effect.before.admitted and not effect.after.admitted:
            say("  (its next pod is refused today too)")
    print_rest(len(effects[:limit]), len(effects), "workload")
    say()


def _print_changes(effects: _Effects, limit: int | None) -> None:
    if not effects:
        return
    heading("Next pod gets other resources")
    rows: list[list[str | list[str]]] = []
    for namespace, effect in effects[:limit]:
        classes = dict.fromkeys((effect.before.qos_class, effect.after.qos_class))
        name = title(namespace, effect.ref, effect.pods)
        rows.append([name, " -> ".join(classes), effect.changes()])
    print_table(("WORKLOAD", "CLASS", "CHANGE"), rows)
    print_rest(len(rows), len(effects), "workload")
    say()
