"""The label and annotations that a pod should carry."""

from collections.abc import Iterable

from msgspec.structs import replace

from resource_policy.api.policy import QosClass
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.findings import Finding, summarize
from resource_policy.core.model.records import MOST_FLAG_POLICIES, NO_FLAG, Flag, Pod, Profile
from resource_policy.core.model.shape import Shape
from resource_policy.core.policy.advice import advised_running
from resource_policy.core.policy.minimum import QosRule
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.ruling import breaches, by_policy
from resource_policy.core.policy.selection import Selection


def desired_flags(pod: Pod, regime: Regime, stalled: Iterable[str] = ()) -> tuple[Flag, Flag]:
    """One for the minimums, and one for the rules."""
    if not pod.live:
        return NO_FLAG, NO_FLAG
    profile, frozen = pod.profile, set(stalled)
    found = advised_running(
        breaches(profile.shape, profile.labels, regime.selection).findings, profile, regime
    )
    below = _flag(qos_class(profile.shape), tuple(f for f in found if not f.policy_rule))
    broken = _flag("true", tuple(f for f in found if f.policy_rule))
    return _with_held(below, profile.flag, frozen), _with_held(broken, profile.rule_flag, frozen)


def desired_flag(pod: Pod, selection: Selection, stalled: Iterable[str] = ()) -> Flag:
    return desired_flags(pod, Regime(selection=selection), stalled)[0]


def violation_flag(shape: Shape, broken: tuple[tuple[str, QosClass], ...]) -> Flag:
    """The flag of a pod that is below these policies' minimums."""
    selection = Selection(rules=tuple(QosRule(*rule) for rule in broken))
    return desired_flag(Pod("", Profile(shape)), selection)


@remembered(512, lambda _, findings: 500 * len(findings))
def _flag(label: str, findings: tuple[Finding, ...]) -> Flag:
    if not findings:
        return NO_FLAG
    policies = tuple(sorted(by_policy(findings))[:MOST_FLAG_POLICIES])
    return Flag(label, f"Pod {summarize(findings)}", policies)


def _with_held(due: Flag, present: Flag, stalled: set[str]) -> Flag:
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
