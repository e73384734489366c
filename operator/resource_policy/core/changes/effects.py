"""What a change does to one workload's next pods."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from resource_policy.api.quantity import format_quantity
from resource_policy.core.evaluate.findings import WorkloadFindings
from resource_policy.core.evaluate.workload import WorkloadEvaluation
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.records import (
    Ref,
)
from resource_policy.core.model.resources import (
    BARE_POD,
    Container,
    PodResources,
    scheduled_requests,
)
from resource_policy.core.model.sharing import shared_record
from resource_policy.core.workloads.assessment import Assessment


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


class Effect(Struct, frozen=True, kw_only=True):
    """A workload's next pods, today and after the change."""

    ref: Ref
    pods: int
    """The pods that it has, or wants if that is more."""
    shapes: tuple[ShapeEffect, ...]
    """The one that fares worst comes first."""
    findings: tuple[Finding, ...]
    action: Literal["none", "create", "update"] = "none"
    """What applying the files does to the workload itself."""
    pods_before: int | None = None
    """Where that may differ."""

    @property
    def admitted(self) -> bool:
        told = (f for f in self.findings if f.rule == Check.REFUSED_BY_SERVER and not f.key.quota)
        return self.after.admitted and not has_errors(told)

    @property
    def before(self) -> Assessment:
        return self.shapes[0].before

    @property
    def after(self) -> Assessment:
        return self.shapes[0].after

    @property
    def changed(self) -> bool:
        return any(shape.changed for shape in self.shapes)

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
        for shape in self.shapes:
            old += shape.pods * scheduled_requests(shape.before.stored).get(resource, 0)
            new += shape.pods * scheduled_requests(shape.lasting.stored).get(resource, 0)
        if self.pods_before is not None:
            old = self.pods_before * scheduled_requests(self.before.stored).get(resource, 0)
        return old, new

    def changes(self) -> list[str]:
        """Each value that differs, such as `server: cpu request none -> 100m`."""
        return list(dict.fromkeys(line for shape in self.shapes for line in shape.changes()))


def effect_on(workload: WorkloadEvaluation, found: WorkloadFindings) -> Effect:
    """Its next pods afterwards, beside the same ones under today's rules, or those they replace."""
    shapes: dict[tuple[object, ...], ShapeEffect] = {}
    for pods, assessed in found.next_pods:
        # A plan keeps all its effects, so those that are equal are one object.
        before, after = shared_record(workload.before(pods)), shared_record(assessed)
        key = before.stored, after.stored, after.findings
        shapes[key] = ShapeEffect(
            pods.count + (shapes[key].pods if key in shapes else 0), before, after
        )
    every = sorted(shapes.values(), key=lambda shape: shape.after.gravity, reverse=True)
    deployed = workload.tree.deployed
    return Effect(
        ref=workload.tree.ref,
        pods=sum(shape.pods for shape in every),
        shapes=tuple(every),
        findings=found.findings,
        action=("update" if workload.replaced else "create") if deployed else "none",
        pods_before=sum(pods.count for pods in workload.replaced) if deployed else None,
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
