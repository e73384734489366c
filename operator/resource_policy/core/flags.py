"""The label and annotation that a pod should carry."""

from collections.abc import Iterable
from functools import lru_cache

from resource_policy.api.policy import QosClass
from resource_policy.core.findings import summarize
from resource_policy.core.qos import qos_class, shortfall
from resource_policy.core.records import NO_FLAG, Flag, Pod
from resource_policy.core.selection import Selection
from resource_policy.core.shape import Shape


def desired_flag(pod: Pod, selection: Selection, stalled: Iterable[str] = ()) -> Flag:
    if not pod.live:
        return NO_FLAG
    profile = pod.profile
    if broken := selection.broken(qos_class(profile.shape), profile.labels):
        return violation_flag(profile.shape, tuple((rule.policy, rule.minimum) for rule in broken))
    # An invalid policy changes nothing, so the flags that it set stay.
    if any(f'policy "{name}" requires' in (profile.flag.reason or "") for name in stalled):
        return profile.flag
    return NO_FLAG


@lru_cache(maxsize=2048)
def violation_flag(shape: Shape, broken: tuple[tuple[str, QosClass], ...]) -> Flag:
    findings = (f for policy, minimum in broken for f in shortfall(shape, policy, minimum))
    return Flag(qos_class(shape), f"Pod {summarize(findings)}")
