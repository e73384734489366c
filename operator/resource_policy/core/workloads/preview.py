"""What a change of policies would do to one namespace."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.findings import Finding, plural
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import LimitRange, Namespace, Pod, Policy, Ref
from resource_policy.core.model.shape import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.policy.desired import Decision, decide, ranges_after, ranges_of
from resource_policy.core.policy.ruling import breaches, by_policy
from resource_policy.core.policy.selection import Selection, select
from resource_policy.core.workloads.assessment import Assessment, assess
from resource_policy.core.workloads.ownership import Family, Workloads, families


class Effect(Struct, frozen=True):
    """A workload's next pod, today and after the change."""

    ref: Ref
    pods: int
    """The pods that it has, or wants if that is more."""
    before: Assessment
    after: Assessment
    findings: tuple[Finding, ...]

    def requested(self, resource: str) -> tuple[int, int]:
        """Totals before and after. A pod that can't be replaced keeps what it has."""
        after = self.after if self.after.admitted else self.before
        old, new = (scheduled_requests(a.stored).get(resource, 0) for a in (self.before, after))
        return self.pods * old, self.pods * new

    def changes(self) -> list[str]:
        """Each value that differs, such as `server: cpu request none -> 100m`."""
        before = {container.name: container for container in self.before.stored.containers}
        lines = []
        for new in self.after.stored.containers:
            old = before[new.name]
            parts = [
                *_differences("request", old.requests, new.requests),
                *_differences("limit", old.limits, new.limits),
            ]
            if parts:
                lines.append(f"{new.name}: {', '.join(parts)}")
        return lines


class Preview(Struct, frozen=True):
    namespace: str
    decision: Decision
    limits_before: Limits
    limits_after: Limits
    effects: list[Effect]

    def limit_changes(self) -> list[str]:
        def flat(limits: Limits) -> dict[tuple[str, str], Mapping[str, int]]:
            return {(i.type, field): values for i in limits for field, values in i.fields().items()}

        old, new = flat(self.limits_before), flat(self.limits_after)
        return [
            f"{key[0]} {key[1]}: {', '.join(parts)}"
            for key in old | new
            if (parts := _differences("", old.get(key, {}), new.get(key, {}), key[1]))
        ]


def preview(
    namespace: Namespace,
    existing: Mapping[str, LimitRange],
    pods: Mapping[str, Pod],
    workloads: Workloads,
    policies: tuple[Mapping[str, Policy], Mapping[str, Policy]],
    now: datetime,
) -> Preview:
    """`policies` are all of them before the change, and all of them after it."""
    old, new = (select(every.values(), namespace, now) for every in policies)
    decision = decide(namespace, new, existing, policies[1])
    before, after = ranges_of(existing), ranges_after(decision, existing)
    effects = [
        _effect(family, (before, old), (after, new))
        for family in sorted(families(pods, workloads), key=lambda f: (f.ref.kind, f.ref.name))
    ]
    return Preview(namespace.name, decision, _our_limits(before), _our_limits(after), effects)


def total_requested(previews: list[Preview]) -> dict[str, tuple[int, int]]:
    totals = {}
    for name in CPU_AND_MEMORY:
        pairs = [effect.requested(name) for found in previews for effect in found.effects]
        totals[name] = sum(old for old, _ in pairs), sum(new for _, new in pairs)
    return totals


def _our_limits(ranges: tuple[Range, ...]) -> Limits:
    return next((found.limits for found in ranges if found.name == names.LIMIT_RANGE), ())


def _effect(
    family: Family,
    today: tuple[tuple[Range, ...], Selection],
    planned: tuple[tuple[Range, ...], Selection],
) -> Effect:
    pairs = [(assess(pod, *today), assess(pod, *planned)) for pod in family.next_pods()]
    before, after = max(pairs, key=lambda pair: pair[1].gravity)
    findings = after.findings or _running_pods_flagged(family, planned[1])
    wanted = family.head.replicas if family.head else 0
    return Effect(family.ref, max(family.pod_count, wanted), before, after, findings)


def _running_pods_flagged(family: Family, selection: Selection) -> tuple[Finding, ...]:
    """The next pod is fine, but the present ones keep their class until they are replaced."""
    findings: list[Finding] = []
    for profile, count in family.pods.items():
        found = qos_class(profile.shape)
        ruling = breaches(profile.shape, profile.labels, selection)
        for policy, (first, *_) in by_policy(ruling.findings).items():
            findings.append(
                replace(
                    first,
                    rule="running-pods-below-minimum",
                    severity="warning",
                    headline=f'will be flagged by policy "{policy}" until it restarts',
                    detail=f"{plural(count, f'running {found} pod')} below {first.minimum};"
                    " its next pod meets the policy, so restart it",
                )
            )
    return tuple(findings)


def _differences(
    side: str, old: Mapping[str, int], new: Mapping[str, int], field: str = ""
) -> list[str]:
    def shown(name: str, values: Mapping[str, int]) -> str:
        if name not in values:
            return "none"
        ratio = field == "maxLimitRequestRatio"
        return f"{values[name] / 1000:g}" if ratio else format_quantity(name, values[name])

    return [
        f"{f'{name} {side}'.strip()} {shown(name, old)} -> {shown(name, new)}"
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]
