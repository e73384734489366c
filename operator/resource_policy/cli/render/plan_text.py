"""A plan as text: LimitRanges, quotas, what breaks, what changes, and the totals."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, product

from resource_policy.api import names
from resource_policy.api.quota import format_quota
from resource_policy.cli.render.results import FATES, change_words, fate_words, ignored_words, title
from resource_policy.cli.render.sections import Entry, print_section
from resource_policy.cli.render.terminal import (
    Row,
    heading,
    point_to_recommend,
    print_listing,
    print_notes,
    print_policy_warning,
    print_rest,
    print_table,
    say,
)
from resource_policy.commands.plan import Plan
from resource_policy.core.changes.budgets import GroupLine, Reservation
from resource_policy.core.changes.diff import Preview, total_requested
from resource_policy.core.changes.effects import Effect
from resource_policy.core.changes.quotas import QuotaChange
from resource_policy.core.model.findings import Finding, has_errors, plural, some_names
from resource_policy.core.model.records import Ref
from resource_policy.core.workloads.assessment import fate

_Effects = list[tuple[str, Effect]]
_Old = Mapping[Ref, tuple[Finding, ...]]
_NAMES_SHOWN = 5
_CHANGES_SHOWN = 12
_SECTIONS = {
    "refused": "Next pod refused",
    "noNode": "No node for its next pod",
    "overQuota": "Over quota",
    "belowMinimum": "Below the minimum",
    "breakingRules": "In breach of a rule",
    None: "Warnings",
}


def print_plan(plan: Plan, limit: int | None) -> None:
    previews, groups, warnings = plan.previews, plan.groups, plan.warnings
    effects = [(found.namespace, effect) for found in previews for effect in found.effects]
    if limit and len(effects) > limit:  # Those that are cut off are the smallest.
        effects.sort(key=lambda entry: -entry[1].pods)
    fates = Counter(fate(effect.admitted, effect.findings) for _, effect in effects)
    changed = [(n, e) for n, e in effects if e.after.admitted and e.changed]
    old = {ref: errors for found in previews for ref, errors in found.old_errors().items()}
    others = [(found.namespace, *entry) for found in previews for entry in found.others]
    gone = sum(len(found.guardrails) for found in previews)
    if previews:
        _print_verdict(
            [*((e.ref, e.findings) for _, e in effects), *(o[1:] for o in others)],
            old,
            gone,
            len(changed),
        )
    else:
        say("No namespace is selected, so nothing would change. Check namespaceSelector.", "yellow")
    print_notes(plan.notes)
    for warning in warnings:
        print_policy_warning(warning.finding, warning.spot.where)
    if not previews:
        return
    say()
    _print_guardrails(previews, limit)
    _print_errors(effects, old, limit)
    entries = [Entry(f"{name}/{ref.kind}/{ref.name}", findings) for name, ref, findings in others]
    print_section("Claims, and other workloads", entries, limit)
    _print_moves(previews, limit)
    _print_limit_ranges([found for found in previews if not found.move], limit)
    _print_groups([line for line in groups.lines if line.changed], limit)
    _print_reservations(groups.reservations, limit)
    _print_quotas([found for found in previews if not found.move], limit)
    _print_deploy([(n, e) for n, e in effects if e.action != "none"], limit)
    _print_changes([(n, e) for n, e in changed if e.action == "none"], limit)
    _print_warnings(effects, limit)
    _print_old(effects, old, limit)
    point_to_recommend(finding for _, effect in effects for finding in effect.findings)
    totals = (change_words(name, *pair) for name, pair in total_requested(previews).items())
    say(f"Total requests once pods are replaced: {', '.join(totals)}")
    heading(
        f"{plural(len(effects), 'workload')} in {plural(len(previews), 'namespace')}:"
        f" {fate_words(fates)},"
        f" {len(changed):,} changed"
        + (f"; {plural(len(others), 'other object')} with findings" if others else "")
        + (f"; {plural(gone, 'guardrail')} removed" if gone else "")
        + ignored_words(plan.ignored)
    )


def _print_verdict(
    found: list[tuple[Ref, tuple[Finding, ...]]], old: _Old, gone: int, changed: int
) -> None:
    new = sum(
        has_errors(f for f in findings if f not in old.get(ref, ())) for ref, findings in found
    )
    known = sum(has_errors(findings) for _, findings in found) - new
    effects = [f"causes errors in {plural(new, 'workload')}" if new else "causes no new error"]
    effects += [f"removes {plural(gone, 'guardrail')}"] if gone else []
    effects += [f"gives {plural(changed, 'workload')} other resources"] if changed else []
    rest = f" {plural(known, 'workload')} would fail without it too." if known else ""
    colour = "red" if new else "yellow" if gone or known else "green"
    say(f"Verdict: this change {', and '.join(effects)}.{rest}", colour, bold=True)


def _print_guardrails(previews: list[Preview], limit: int | None) -> None:
    alike: dict[tuple[str, ...], list[str]] = {}
    for found in (found for found in previews if found.guardrails):
        alike.setdefault(tuple(f.detail for f in found.guardrails), []).append(found.namespace)
    if not alike:
        return
    heading("Guardrails that go [guardrail-removed]")
    shown = list(alike.items())[:limit]
    for details, namespaces in shown:
        say(f"In {some_names(namespaces, _NAMES_SHOWN if limit else len(namespaces))}", "yellow")
        for detail in details:
            say(f"  {detail}")
    print_rest(len(shown), len(alike), "group")
    say()


def _print_moves(previews: list[Preview], limit: int | None) -> None:
    if not (moves := [(found.namespace, found.move) for found in previews if found.move]):
        return
    where = some_names([name for name, _ in moves], _NAMES_SHOWN if limit else len(moves))
    heading(f"Nothing changes in {where}")
    say("The same pods are admitted there, and get the same defaults.")
    homes: dict[tuple[str, str], list[str]] = {}
    for namespace, move in moves:
        for spare in (*move.deleted, *move.redundant):
            homes.setdefault(spare, []).append(namespace)
    say("Once the policies are Ready, these objects can go:")
    for (kind, name), found in sorted(homes.items())[:limit]:
        say(f"  {kind}/{name} in {some_names(found, _NAMES_SHOWN if limit else len(found))}")
    print_rest(len(list(homes)[:limit]), len(homes), "name")
    say()


def _print_limit_ranges(previews: list[Preview], limit: int | None) -> None:
    alike: dict[tuple[str, ...], list[str]] = {}
    for found in previews:
        decision = found.decision
        policy = decision.holder.name if decision.holder else "-"
        conflicts = (f'policy "{clash.policy}": {clash.message}' for clash in decision.clashes)
        key = (decision.action, policy, *found.limit_changes(), *conflicts)
        if key != ("none", policy):
            alike.setdefault(key, []).append(found.namespace)
    rows: list[Row] = []
    for (action, policy, *lines), namespaces in alike.items():
        shown = namespaces[: _NAMES_SHOWN if limit else None]
        if rest := len(namespaces) - len(shown):
            shown.append(f"and {rest:,} more")
        rows.append([shown, action, policy, lines])
    print_listing("LimitRanges", ("NAMESPACE", "ACTION", "POLICY", "CHANGE"), rows, limit, "change")


def _print_errors(effects: _Effects, old: _Old, limit: int | None) -> None:
    sections: dict[str | None, list[Entry]] = {name: [] for name in _SECTIONS}
    for namespace, effect in effects:
        errors = (finding for finding in effect.findings if finding.is_error)
        if new := tuple(finding for finding in errors if finding not in old.get(effect.ref, ())):
            refusals = {finding.exactly for s in effect.shapes for finding in s.after.refusals}
            all_new = not old.get(effect.ref)
            refused = not effect.admitted and (all_new or any(f.exactly in refusals for f in new))
            today = refused and not (effect.before.admitted or effect.action == "create")
            remark = "(its next pod is refused today too)" if today else ""
            entry = Entry(title(namespace, effect.ref, effect.pods), new, remark)
            sections[fate(not refused, new)].append(entry)
    for name, entries in sections.items():
        print_section(_SECTIONS[name], entries, limit)


def _print_warnings(effects: _Effects, limit: int | None) -> None:
    entries = [
        Entry(title(name, e.ref, e.pods), tuple(f for f in e.findings if not f.is_error))
        for name, e in effects
    ]
    print_section(_SECTIONS[None], entries, limit)


def _print_old(effects: _Effects, old: _Old, limit: int | None) -> None:
    by_fate: dict[str | None, list[Entry]] = {name: [] for name in FATES}
    for namespace, effect in (entry for entry in effects if old.get(entry[1].ref)):
        entry = Entry(f"{namespace}/{effect.ref.kind}/{effect.ref.name}", old[effect.ref])
        by_fate[fate(effect.before.admitted or effect.admitted, entry.findings)].append(entry)
    name, every = "Already so without this change", [*chain(*by_fate.values())]
    if not limit:
        print_section(name, every, None)
    elif every:
        heading(f"{name}; --limit 0 gives the details")
        for key, words in FATES.items():
            if subjects := [entry.subject for entry in by_fate[key]]:
                say(f"  {len(subjects):,} {words}: {some_names(subjects)}")
        say()


def _print_changes(effects: _Effects, limit: int | None) -> None:
    rows: list[Row] = []
    for namespace, effect in effects:
        classes = dict.fromkeys((effect.before.qos_class, effect.after.qos_class))
        name = title(namespace, effect.ref, effect.pods)
        rows.append([name, " -> ".join(classes), _capped(effect.changes())])
    print_listing(
        "Next pod gets other resources", ("WORKLOAD", "CLASS", "CHANGE"), rows, limit, "workload"
    )


def _print_deploy(effects: _Effects, limit: int | None) -> None:
    rows: list[Row] = []
    for namespace, effect in effects:
        lines = _capped(effect.changes())
        if effect.action == "update" and effect.pods_before != effect.pods:
            lines.insert(0, f"pods {effect.pods_before} -> {effect.pods}")
        outcome = effect.after.qos_class if effect.admitted else "refused"
        rows.append([title(namespace, effect.ref, effect.pods), effect.action, outcome, lines])
    print_listing(
        "Workloads in the files",
        ("WORKLOAD", "ACTION", "NEXT POD", "CHANGE"),
        rows,
        limit,
        "workload",
    )


def _capped(lines: list[str]) -> list[str]:
    left = len(lines) - _CHANGES_SHOWN
    return lines if left <= 0 else [*lines[:_CHANGES_SHOWN], f"and {left:,} more"]


def _print_groups(lines: list[GroupLine], limit: int | None) -> None:
    rows = []
    for line in lines:
        sizes = map(str, dict.fromkeys((line.members_before, line.members_after)))
        members = (
            " -> ".join(sizes) if line.members_after else f"{line.members_before}, no longer shared"
        )
        rows.append(
            [line.group.title, members, line.key, _hard_words(line.key, line.before, line.after)]
        )
    print_listing(
        "Shared budgets: what their namespaces may have together",
        ("GROUP", "NAMESPACES", "RESOURCE", "TOGETHER"),
        rows,
        limit,
        "line",
    )


def _print_reservations(changed: list[Reservation], limit: int | None) -> None:
    rows = [[r.namespace, r.key, _hard_words(r.key, r.before, r.after)] for r in changed]
    print_listing("Reservations", ("NAMESPACE", "RESOURCE", "RESERVED"), rows, limit, "line")


def _hard_words(key: str, *sides: int | None) -> str:
    return " -> ".join("none" if n is None else format_quota(key, n) for n in dict.fromkeys(sides))


def _changed_lines(found: Preview) -> Iterator[QuotaChange]:
    """Without the limits whose removal is told among the guardrails."""
    moved = not found.pods_stay or found.quota.action == "create"
    told = {(finding.key.quota, finding.key.resource) for finding in found.guardrails}
    for line in found.quota_lines():
        if line.hard is None and (line.quota, line.key) in told:
            continue
        if line.hard != line.hard_before or (moved and line.after != line.before):
            yield line


def _print_quotas(previews: list[Preview], limit: int | None) -> None:
    lines = ((p, u) for p in previews for u in (_changed_lines(p) if limit else p.quota_lines()))
    # A group's lines are the same in all its namespaces.
    once = {(u.budget.group if u.budget else p.namespace, u.quota, u.key): (p, u) for p, u in lines}
    uses = list(once.values())
    uses.sort(key=lambda entry: (not entry[1].over, entry[1].hard == entry[1].hard_before))
    notes = [
        f'{found.namespace}: policy "{clash.policy}": {clash.message}'
        for found in previews
        for clash in found.quota.clashes
    ]
    notes += (
        f'{p.namespace}: ResourceQuota "{new.name}" gets other scopes'
        for p in previews
        for old, new in product(p.quotas_before, p.rules.quotas)
        if old.name == new.name and old.terms.conditions != new.terms.conditions
    )
    notes += (
        f'{p.namespace}: its managed quota passes from policy "{was}" to "{now}"'
        for p in previews
        if (was := p.quota.previous) and (now := p.quota.supplier) and was != now
    )
    if not (uses or notes):
        return
    heading("Quotas, once pods are replaced")
    rows = []
    for found, use in uses[:limit]:
        action = found.quota.action if use.quota == names.QUOTA else "none"
        before, after = (
            "-" if n is None else format_quota(use.key, n) for n in (use.before, use.after)
        )
        after = "not predicted" if use.after is None and use.hard is not None else after
        hard = _hard_words(use.key, use.hard_before, use.hard)
        name = use.quota + (f" ({action})" if action != "none" else "")
        home = use.budget.group.title if use.budget else found.namespace
        rows.append([home, name, use.key, before, after + (" (over)" if use.over else ""), hard])
    if rows:
        print_table(("NAMESPACE", "QUOTA", "RESOURCE", "USED", "AFTER", "HARD"), rows)
    for note in notes[:limit]:
        say(note)
    print_rest(len(rows) + len(notes[:limit]), len(uses) + len(notes), "line")
    say()
