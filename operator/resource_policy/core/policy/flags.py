"""The label and annotations that a pod should carry."""

from collections.abc import Iterable
from sys import intern

from msgspec.structs import replace

from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding, summarize
from resource_policy.core.model.records import MOST_FLAG_POLICIES, NO_FLAG, Pod, PodFlag
from resource_policy.core.model.resources import PodResources, as_submitted, weight_of
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.advice import advised
from resource_policy.core.policy.ruling import breaches, by_policy


def desired_flags(
    pod: Pod, rules: NamespaceRules, stalled: Iterable[str] = ()
) -> tuple[PodFlag, PodFlag]:
    """One for the minimums, and one for the rules."""
    if not pod.live:
        return NO_FLAG, NO_FLAG
    profile, frozen = pod.profile, set(stalled)
    below, broken = _flags(profile.resources, profile.defaulted, rules.held_to(profile.labels)[0])
    return _with_held(below, profile.flag, frozen), _with_held(broken, profile.rule_flag, frozen)


@remembered(4096, lambda resources, defaulted, _: weight_of(resources) + len(defaulted))
def _flags(
    resources: PodResources, defaulted: str, rules: NamespaceRules
) -> tuple[PodFlag, PodFlag]:
    found = breaches(resources, b"{}", rules.selection).findings
    found = advised(found, as_submitted(resources, defaulted), b"{}", rules)
    below = _flag(qos_class(resources), tuple(f for f in found if not f.key.policy_rule))
    return below, _flag("true", tuple(f for f in found if f.key.policy_rule))


def _flag(label: str, findings: tuple[Finding, ...]) -> PodFlag:
    if not findings:
        return NO_FLAG
    policies = tuple(sorted(by_policy(findings))[:MOST_FLAG_POLICIES])
    return PodFlag(label, intern(f"Pod {summarize(findings)}"), policies)


def _with_held(due: PodFlag, present: PodFlag, stalled: set[str]) -> PodFlag:
    """An invalid policy changes nothing, so a flag that it had a part in stays."""
    if not stalled or present.reason is None:
        return due
    if not present.policies:
        # Release 0.1.0 didn't record whose a flag is, so it may be the stalled policy's.
        return present
    if not (held := stalled.intersection(present.policies)):
        return due
    words = present if set(due.policies) <= set(present.policies) else due
    return replace(words, policies=tuple(sorted(held.union(due.policies))[:MOST_FLAG_POLICIES]))
