"""What a change does to one workload's next pods."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors, merged, plural
from resource_policy.core.model.records import (
    Profile,
    Ref,
)
from resource_policy.core.model.resources import (
    BARE_POD,
    Container,
    PodResources,
    scheduled_requests,
)
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.quotas.usage import QuotaUsage, usages_of
from resource_policy.core.workloads.assessment import Assessment, NextPod, assess
from resource_policy.core.workloads.ownership import WorkloadTree
from resource_policy.core.workloads.pod_sets import PodSet, caveated

_ADVISED = 64


class ShapeEffect(Struct, frozen=True):
    """Some of a workload's next pods that are alike, today and after the change."""

    pods: int
    before: Assessment
    after: Assessment

    @property
    def lasting(self) -> Assessment:
        """A pod that can't be replaced keeps what it has."""
        return self.after if self.after.admitted else self.before

    @property
    def changed(self) -> bool:
        return set(self.before.outcomes) != set(self.after.outcomes)

    def changes(self) -> list[str]:
        lines = []
        before, after = (_by_name(side.outcomes) for side in (self.before, self.after))
        for name, new in after.items():
            old = before.get(name, BARE_POD.containers)
            parts = [
                *(["added"] if name not in before else []),
                *differences("request", [c.requests for c in old], [c.requests for c in new]),
                *differences("limit", [c.limits for c in old], [c.limits for c in new]),
            ]
            if parts:
                lines.append(f"{name}: {', '.join(parts)}")
        return lines + [f"{name}: removed" for name in before if name not in after]


class Effect(Struct, frozen=True):
    """A workload's next pods, today and after the change."""

    ref: Ref
    pods: int
    """The pods that it has, or wants if that is more."""
    before: Assessment
    after: Assessment
    """Of the shape that fares worst."""
    findings: tuple[Finding, ...]
    several: tuple[ShapeEffect, ...] = ()
    """Every shape, if it has more than one."""
    action: Literal["none", "create", "update"] = "none"
    """What applying the files does to the workload itself."""
    pods_before: int | None = None
    """Where that may differ."""

    @property
    def admitted(self) -> bool:
        told = (f for f in self.findings if f.rule == Check.REFUSED_BY_SERVER and not f.quota)
        return self.after.admitted and not has_errors(told)

    @property
    def shapes(self) -> tuple[ShapeEffect, ...]:
        return self.several or (ShapeEffect(self.pods, self.before, self.after),)

    @property
    def changed(self) -> bool:
        return any(resources.changed for resources in self.shapes)

    def lasting_faults(self) -> set[object]:
        """Those that no shape of it gets by the change, and that the change makes no worse."""
        sides = [
            [{f.exactly for f in side.findings} for side in (s.before, s.after)]
            for s in self.shapes
        ]
        gained = {fault for before, after in sides for fault in after - before}
        return {fault for before, _ in sides for fault in before} - gained

    def requested(self, resource: str) -> tuple[int, int]:
        """Totals before and after."""
        old = new = 0
        for resources in self.shapes:
            old += resources.pods * scheduled_requests(resources.before.stored).get(resource, 0)
            new += resources.pods * scheduled_requests(resources.lasting.stored).get(resource, 0)
        if self.pods_before is not None:
            old = self.pods_before * scheduled_requests(self.before.stored).get(resource, 0)
        return old, new

    def changes(self) -> list[str]:
        """Each value that differs, such as `server: cpu request none -> 100m`."""
        return list(
            dict.fromkeys(line for resources in self.shapes for line in resources.changes())
        )


def effect_on(
    tree: WorkloadTree,
    ahead: Iterable[PodSet],
    running: Mapping[str, Mapping[Profile, int]],
    sides: tuple[NamespaceRules, NamespaceRules],
    replaced: NextPod | None = None,
) -> tuple[Effect, list[QuotaUsage]] | None:
    """`replaced` is its next pod today, where the pods `ahead` are from another template."""
    today, planned = sides
    shapes: dict[tuple[object, ...], ShapeEffect] = {}
    judged, doubtful = [], []
    fates = [(pod_set, assess(pod_set.pod, planned, advise=False)) for pod_set in ahead]
    # The worst come first, as only so many get advice and are shown.
    fates.sort(key=lambda entry: entry[1].gravity, reverse=True)
    for number, (pod_set, after) in enumerate(fates):
        if after.findings and number < _ADVISED:
            after = assess(pod_set.pod, planned)
        if pod_set.caveat:
            doubtful.append((pod_set, after.findings))
            continue
        before = assess(replaced or pod_set.pod, today, advise=False)
        resources = ShapeEffect(pod_set.count, before, after)
        judged.append((pod_set, resources.lasting))
        key = (resources.before.stored, after.stored, after.findings)
        shapes[key] = (
            replace(resources, pods=resources.pods + shapes[key].pods)
            if key in shapes
            else resources
        )
    if not shapes:
        return None
    groups = [resources.after.findings for resources in shapes.values()]
    known = {finding.subject for group in groups for finding in group}
    for pod_set, found in doubtful:
        groups.append(tuple(caveated(pod_set, (f for f in found if f.subject not in known))))
    every = sorted(shapes.values(), key=lambda resources: resources.after.gravity, reverse=True)
    pods, several = (
        sum(resources.pods for resources in every),
        tuple(every) if len(every) > 1 else (),
    )
    findings = merged(groups, _ADVISED)
    effect = Effect(tree.ref, pods, every[0].before, every[0].after, findings, several)
    return effect, usages_of(tree.ref, judged, running, planned.quotas) if planned.quotas else []


def running_pods_flagged(tree: WorkloadTree, selection: Selection) -> tuple[Finding, ...]:
    """The next pod is fine, but the present ones keep their resources until they are replaced."""
    counts: dict[tuple[str, str | None, str, str], tuple[Finding, int]] = {}
    for profile, count in tree.pods.items():
        ruling = breaches(profile.resources, profile.labels, selection)
        firsts = {(f.policy, f.policy_rule): f for f in reversed(ruling.findings)}
        for first in firsts.values():
            how = (
                f'in breach of rule "{first.policy_rule}"'
                if first.policy_rule
                else f"below {first.minimum}"
            )
            key = (first.policy or "", first.policy_rule, qos_class(profile.resources), how)
            counts[key] = first, count + counts.get(key, (first, 0))[1]
    return tuple(
        replace(
            first,
            rule=Check.RUNNING_PODS_BREAK_RULE if rule else Check.RUNNING_PODS_BELOW_MINIMUM,
            severity="warning",
            headline=f'will be flagged by policy "{policy}" until it restarts',
            detail=(
                f"{plural(count, f'running {found} pod')} {how}; its next pod meets the policy,"
                f" so restart it"
            ),
        )
        for (policy, rule, found, how), (first, count) in counts.items()
    )


def _by_name(outcomes: Iterable[PodResources]) -> dict[str, list[Container]]:
    found: dict[str, list[Container]] = {}
    for container in (container for resources in outcomes for container in resources.containers):
        found.setdefault(container.name, []).append(container)
    return found


def differences(
    side: str, old: Sequence[Mapping[str, int]], new: Sequence[Mapping[str, int]], field: str = ""
) -> list[str]:
    """Each side has one mapping, or several where the outcome is random."""

    def shown(name: str, options: Sequence[Mapping[str, int]]) -> str:
        ratio = field == "maxLimitRequestRatio"
        amounts = sorted({values.get(name, -1) for values in options})
        words = (f"{n / 1000:g}" if ratio else format_quantity(name, n) for n in amounts if n >= 0)
        return " or ".join([*(["none"] if amounts[0] < 0 else []), *words])

    return [
        f"{f'{name} {side}'.strip()} {shown(name, old)} -> {shown(name, new)}"
        for name in sorted({name for values in (*old, *new) for name in values})
        if shown(name, old) != shown(name, new)
    ]
