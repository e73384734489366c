"""The warnings on policies, in the light of the namespaces that they select."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.core.budgets.limits import overbooked
from resource_policy.core.evaluate.evaluation import Evaluation
from resource_policy.core.evaluate.rules import desired_in
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.model.snapshot import Snapshot, Unread
from resource_policy.core.policy.desired import ranges_after
from resource_policy.core.policy.selecting import select
from resource_policy.core.policy.warnings.crossings import CrossPolicyBreach, crossings
from resource_policy.core.policy.warnings.overrides import unused_entries
from resource_policy.core.policy.warnings.policies import Homes, policy_warnings


def warnings_on(
    policies: Iterable[Policy], evaluation: Evaluation, namespaces: Iterable[str]
) -> Iterator[Finding]:
    """For files, a policy that has no namespace is tried in one that just fits it."""
    snapshot, crossed = evaluation.snapshot, set[CrossPolicyBreach]()
    homes: dict[str, dict[str, tuple[Range, ...]]] = {}
    for name in namespaces:
        desired = evaluation.desired(name)
        crossed.update(crossings(desired.selection))
        homes |= {p.name: {} for p in desired.selection.policies if p.name not in homes}
        if supplier := desired.quota.supplier:
            homes.setdefault(supplier, {})[name] = ranges_after(
                desired.limits, snapshot.limit_ranges.get(name, {})
            )
    for policy in () if snapshot.live else _worth_trying(snapshot.policies.values(), homes):
        home = _fitting(policy)
        desired = desired_in(
            replace(snapshot, namespaces={home.name: home}, unread=Unread()), home.name
        )
        if policy.name not in homes:
            crossed.update(crossings(desired.selection))
        homes.pop(policy.name, None)
        if desired.quota.supplier == policy.name:
            existing = snapshot.limit_ranges.get(home.name, {})
            homes[policy.name] = {home.name: ranges_after(desired.limits, existing)}
    for policy in policies:
        yield from policy_warnings(policy, snapshot.now, homes.get(policy.name), crossed)


def overbooked_in(evaluation: Evaluation, namespaces: Iterable[str]) -> Iterator[Finding]:
    groups = filter(None, {evaluation.desired(name).group for name in namespaces})
    return overbooked({group: evaluation.limits(group) for group in groups})


def unmatched(policies: Iterable[Policy], snapshot: Snapshot) -> Iterator[Finding]:
    """The overrides and members that match none of the namespaces, which must be all there are."""
    for policy in policies:
        selected = (
            h for h in snapshot.namespaces.values() if select([policy], h, snapshot.now).policies
        )
        yield from unused_entries(policy, selected, snapshot.now)


def _worth_trying(policies: Collection[Policy], homes: Mapping[str, Homes]) -> list[Policy]:
    strict = {policy.name for policy in policies if policy.spec and policy.spec.acts_at_admission}
    may_cross = strict and any(policy.limits for policy in policies)
    return [
        policy
        for policy in policies
        if (policy.quota and not homes.get(policy.name))
        or (may_cross and policy.name not in homes and (policy.limits or policy.name in strict))
    ]


def _fitting(policy: Policy) -> Namespace:
    """One with just the labels that the policy needs."""
    assert policy.spec is not None
    selector = policy.spec.namespace_selector
    terms = (t for t in selector.match_expressions if t.operator in ("In", "Exists"))
    given = {t.key: next(iter(t.values), "") for t in terms} | selector.match_labels
    return Namespace(name=given.get(names.NAMESPACE_NAME_LABEL, ""), labels=given)
