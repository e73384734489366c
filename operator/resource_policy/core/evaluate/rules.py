"""What applies in a namespace of a Snapshot, before the rest of its group is counted."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.selector import LabelSelector
from resource_policy.core.model.quotas import Group, SharedBudget
from resource_policy.core.model.records import UNKNOWN_VALUE, Namespace, Policy
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.desired import NO_DECISION, Decision, decide_both
from resource_policy.core.policy.namespace_rules import NamespaceRules, rules_of
from resource_policy.core.policy.selecting import Selection, select
from resource_policy.core.policy.teams import group_of, in_groups


class Desired(Struct, frozen=True, kw_only=True):
    """What the policies want in one namespace."""

    selection: Selection
    limits: Decision
    quota: Decision
    group: Group | None
    undecided: tuple[str, ...] = ()
    """The policies that were left out, as they depend on labels that are unknown."""
    unplaced: str | None = None
    """The policy whose quota was left out for that."""


def desired_in(snapshot: Snapshot, name: str) -> Desired:
    home, policies, unplaced = snapshot.namespaces[name], snapshot.policies, None
    if view := snapshot.applied.get(name):
        policies = {**view.policies, **policies}
    unknown = name in snapshot.unread.labels
    undecided = () if snapshot.live else _undecided(policies, home, unknown)
    selection = select((p for n, p in policies.items() if n not in undecided), home, snapshot.now)
    if unknown and not (view and view.budget):
        first = next((p for p in selection.policies if p.quota or _needs_team(p)), None)
        if first and _needs_team(first):
            without = tuple(replace(policy, quota=None) for policy in selection.policies)
            selection, unplaced = replace(selection, policies=without), first.name
    objects = snapshot.limit_ranges.get(name, {}), snapshot.quotas.get(name, {})
    limits, quota = decide_both(home, selection, *objects, policies)
    return Desired(
        selection=selection,
        limits=limits,
        quota=quota,
        group=group_of(quota.holder, home),
        undecided=undecided,
        unplaced=unplaced,
    )


def rules_in(snapshot: Snapshot, name: str, desired: Desired) -> NamespaceRules:
    # In files, an exported object of ours without its policy is simply a LimitRange or a quota.
    limits, quota = (
        made if snapshot.reconciled and (made.holder or snapshot.live) else NO_DECISION
        for made in (desired.limits, desired.quota)
    )
    objects = snapshot.limit_ranges.get(name, {}), snapshot.quotas.get(name, {})
    budget = SharedBudget(group=desired.group) if desired.group else None
    rules = rules_of(desired.selection, snapshot.version, *objects, (limits, quota), budget)
    before = snapshot.as_read.quotas.get(name, {}) if snapshot.as_read else {}
    deleted = tuple(sorted(before.keys() - objects[1].keys()))
    return replace(rules, deleted_quotas=deleted) if deleted else rules


def relatives(of: Iterable[str], *sides: Snapshot) -> set[str]:
    """The namespaces that may share a budget with these, on any side of a change."""
    if not any(side.shares_budgets for side in sides):
        return set()
    homes = [home for side in sides for home in side.namespaces.values() if not home.terminating]
    found, asked, new = set[str](), set[str](), set(of)
    while new:  # One that moves ties its old group to its new one.
        groups = (desired_in(side, name).group for name in new for side in sides)
        found |= in_groups(homes, filter(None, groups))
        asked |= new
        new = found - asked
    return found


def _undecided(policies: Mapping[str, Policy], home: Namespace, unknown: bool) -> tuple[str, ...]:
    open_ = {key for key, value in home.labels.items() if value == UNKNOWN_VALUE}
    if not (unknown or open_):
        return ()
    return tuple(
        name
        for name, policy in sorted(policies.items())
        if (unknown and _needs_labels(policy, home.name)) or _reads(policy, open_)
    )


def _needs_team(policy: Policy) -> bool:
    """Whether its quota depends on a label. One from an AppliedResourcePolicy is looked up."""
    return bool((table := policy.table) and table.shared_by and table.by_name is not None)


def _reads(policy: Policy, labels: set[str]) -> bool:
    keys = policy.spec.namespace_selector.keys() if policy.spec else set()
    if policy.table and policy.table.shared_by:
        selectors = filter(None, (member.namespace_selector for member in policy.table.members))
        keys = keys.union([policy.table.shared_by], *map(LabelSelector.keys, selectors))
    # A key that is itself a placeholder could be any.
    return any(key in keys or (keys and "$" in key) for key in labels)


def _needs_labels(policy: Policy, namespace: str) -> bool:
    """Whether the namespace's name leaves it open if the policy selects it."""
    assert policy.spec is not None
    selector, key = policy.spec.namespace_selector, names.NAMESPACE_NAME_LABEL
    name_fits = selector.match_labels.get(key, namespace) == namespace and all(
        term.matches({key: namespace}) for term in selector.match_expressions if term.key == key
    )
    return name_fits and bool(selector.keys() - {key})
