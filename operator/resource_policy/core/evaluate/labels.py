"""What applies in a namespace that is known only from manifests and flags."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.selector import LabelSelector
from resource_policy.core.apiserver.versions import Version
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import SharedBudget
from resource_policy.core.model.records import (
    UNKNOWN_VALUE,
    LimitRange,
    Namespace,
    Policy,
    ResourceQuota,
)
from resource_policy.core.policy.desired import (
    NO_DECISION,
    decide_both,
    ranges_after,
)
from resource_policy.core.policy.namespace_rules import NamespaceRules, rules_of
from resource_policy.core.policy.selecting import select
from resource_policy.core.policy.teams import group_of
from resource_policy.core.policy.warnings.crossings import CrossPolicyBreach, crossings
from resource_policy.core.policy.warnings.policies import Homes


def offline_rules(
    name: str,
    declared: Namespace | None,
    existing: Mapping[str, LimitRange],
    policies: Mapping[str, Policy],
    labels: Mapping[str | None, dict[str, str]],
    now: datetime,
    quotas: Mapping[str, ResourceQuota],
    version: Version,
    told: SharedBudget | None = None,
) -> tuple[NamespaceRules, list[Finding]]:
    """`told` is from an exported AppliedResourcePolicy."""

    def note(rule: Check, headline: str, detail: str) -> Finding:
        return Finding.of(rule, f'namespace "{name}" {headline}', detail)

    known = declared or name in labels or None in labels or name in names.PROTECTED_NAMESPACES
    given = {told.group.label: told.group.name} if told else {}
    namespace = Namespace(name=name, labels=given | namespace_labels(name, declared, labels))
    open_ = {key for key, value in namespace.labels.items() if value == UNKNOWN_VALUE}
    undecided = sorted(
        n for n, p in policies.items() if (not known and _needs_labels(p, name)) or _reads(p, open_)
    )
    selection = select((p for n, p in policies.items() if n not in undecided), namespace, now)
    rivals = (p for p in selection.policies if p.quota or _needs_team(p))
    if unplaced := [p for p in islice(rivals, 1) if _needs_team(p) and not (known or told)]:
        selection = replace(
            selection, policies=tuple(replace(p, quota=None) for p in selection.policies)
        )
    decision, of_quota = decide_both(namespace, selection, existing, quotas, policies)
    group = group_of(of_quota.holder, namespace)
    budget = (
        (told if told and told.group == group else SharedBudget(group=group)) if group else None
    )
    # Without its policy, an exported object of ours is simply a LimitRange or a quota.
    first, second = (made if made.holder else NO_DECISION for made in (decision, of_quota))
    rules = rules_of(selection, version, existing, quotas, (first, second), budget)
    notes = [
        note(rule, f'has a conflict for policy "{clash.policy}"', clash.message)
        for rule, made in ((Check.LIMIT_RANGE_CONFLICT, decision), (Check.QUOTA_CONFLICT, of_quota))
        for clash in made.clashes
        if clash.reason != "Overridden"
    ]
    if undecided or unplaced:
        missed = (*(f'"{n}"' for n in undecided), *(f'the quota of "{p.name}"' for p in unplaced))
        listed = ", ".join(missed)
        detail = (
            f"its workloads were not checked against {listed}; add its Namespace manifest,"
            f" or pass --namespace-labels {name}:KEY=VALUE"
        )
        notes.append(note(Check.NAMESPACE_LABELS_UNKNOWN, "has unknown labels", detail))
    elif not (selection.policies or rules.ranges or rules.quotas):
        detail = "only Kubernetes' own rules were checked; " + (
            "no policy selects it" if policies else "add a ResourcePolicy with -f"
        )
        notes.append(note(Check.NO_POLICY_APPLIES, "has no policy and no LimitRange", detail))
    return rules, notes


def namespace_labels(
    name: str, declared: Namespace | None, labels: Mapping[str | None, dict[str, str]]
) -> dict[str, str]:
    given = (declared.labels if declared else labels.get(None, {})) | labels.get(name, {})
    return given | {names.NAMESPACE_NAME_LABEL: name}


def quota_homes(
    policies: Mapping[str, Policy],
    namespaces: Iterable[Namespace],
    existing: Mapping[str, Mapping[str, LimitRange]],
    now: datetime,
) -> dict[str, Homes]:
    """For each policy with a quota, the LimitRanges that stand beside it.

    Where the input has no namespace for one, it is tried in one with just the labels that it needs.
    """
    homes: dict[str, dict[str, tuple[Range, ...]]] = {}

    def place(namespace: Namespace, only: str | None = None) -> None:
        selection, ranges = (
            select(policies.values(), namespace, now),
            existing.get(namespace.name, {}),
        )
        if (winner := selection.quota_winner) and only in (None, winner.name):
            decision = decide_both(namespace, selection, ranges, {}, policies)[0]
            homes.setdefault(winner.name, {})[namespace.name] = ranges_after(decision, ranges)

    with_quota = [policy for policy in policies.values() if policy.quota and policy.spec]
    for namespace in namespaces if with_quota else ():
        place(namespace)
    for policy in (policy for policy in with_quota if policy.name not in homes):
        place(_fitting(policy), policy.name)
    return dict(homes)


def crossings_in(
    policies: Mapping[str, Policy], namespaces: Iterable[Namespace], now: datetime
) -> set[CrossPolicyBreach]:
    """A policy for which the input has no namespace is tried in one that just fits it."""
    valid = [policy for policy in policies.values() if policy.spec]
    strict = {policy.name for policy in valid if policy.spec and policy.spec.acts_at_admission}
    if not (strict and any(policy.limits for policy in valid)):
        return set()
    selections = [select(valid, namespace, now) for namespace in namespaces]
    placed = {policy.name for selection in selections for policy in selection.policies}
    others = (p for p in valid if p.name not in placed and (p.limits or p.name in strict))
    selections += (select(valid, _fitting(policy), now) for policy in others)
    return {crossing for selection in selections for crossing in crossings(selection)}


def _fitting(policy: Policy) -> Namespace:
    """One with just the labels that the policy needs."""
    assert policy.spec is not None
    selector = policy.spec.namespace_selector
    terms = (t for t in selector.match_expressions if t.operator in ("In", "Exists"))
    given = {t.key: next(iter(t.values), "") for t in terms} | selector.match_labels
    return Namespace(name=given.get(names.NAMESPACE_NAME_LABEL, ""), labels=given)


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
