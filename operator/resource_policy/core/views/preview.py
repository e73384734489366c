"""What a change of policies, labels, LimitRanges or quotas would do to one namespace."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.quantity import format_quantity
from resource_policy.core.apiserver.bounds import check_claim
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.apiserver.versions import NEWEST_TESTED, Version
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors, merged, plural
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import (
    LimitRange,
    Namespace,
    Policy,
    Ref,
    ResourceQuota,
)
from resource_policy.core.model.shape import CPU_AND_MEMORY, scheduled_requests
from resource_policy.core.policy.desired import (
    NO_DECISION,
    Decision,
    decide_both,
)
from resource_policy.core.policy.guardrails import removed_guardrails
from resource_policy.core.policy.regime import Regime, regime_of
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import Selection, select
from resource_policy.core.quotas.budget import Use
from resource_policy.core.quotas.loads import Draw, loads_of
from resource_policy.core.quotas.reckoning import reckon
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.workloads.assessment import Assessment, assess_under
from resource_policy.core.workloads.ownership import Family
from resource_policy.core.workloads.refusals import told_by_server
from resource_policy.core.workloads.selectors import selector_findings
from resource_policy.core.workloads.strands import caveated

_ADVISED = 64
_FROZEN = "could no longer be updated or expanded"
_KEEP = "; keep the bound where it takes this claim in"
_NO_PODS = Finding.of(
    Check.KIND_NOT_CHECKED,
    "was not checked",
    "it failed to create a pod, but it has none to judge it by, and its kind can't be read",
)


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
        for index, container in enumerate(self.after.stored.containers):
            old, new = (
                [s.containers[index] for s in a.outcomes] for a in (self.before, self.after)
            )
            parts = [
                *_differences("request", [c.requests for c in old], [c.requests for c in new]),
                *_differences("limit", [c.limits for c in old], [c.limits for c in new]),
            ]
            if parts:
                lines.append(f"{container.name}: {', '.join(parts)}")
        return lines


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

    @property
    def shapes(self) -> tuple[ShapeEffect, ...]:
        return self.several or (ShapeEffect(self.pods, self.before, self.after),)

    @property
    def changed(self) -> bool:
        return any(shape.changed for shape in self.shapes)

    def requested(self, resource: str) -> tuple[int, int]:
        """Totals before and after."""
        old = new = 0
        for shape in self.shapes:
            old += shape.pods * scheduled_requests(shape.before.stored).get(resource, 0)
            new += shape.pods * scheduled_requests(shape.lasting.stored).get(resource, 0)
        return old, new

    def changes(self) -> list[str]:
        """Each value that differs, such as `server: cpu request none -> 100m`."""
        return list(dict.fromkeys(line for shape in self.shapes for line in shape.changes()))


class QuotaLine(Struct, frozen=True):
    """One key of one quota. None is for the side of the change on which it isn't there."""

    quota: str
    key: str
    hard_before: int | None
    hard: int | None
    before: int | None
    after: int | None

    @property
    def over(self) -> bool:
        return self.hard is not None and self.after is not None and self.after > self.hard


class Preview(Struct, frozen=True):
    namespace: str
    decision: Decision
    limits_before: Limits
    limits_after: Limits
    effects: list[Effect]
    quota: Decision = NO_DECISION
    uses: tuple[Use, ...] = ()
    """Each line of each quota that it has after the change."""
    others: tuple[tuple[Ref, tuple[Finding, ...]], ...] = ()
    """Findings on what has no next pod to judge: claims, and owners known only from an Event."""
    guardrails: tuple[Finding, ...] = ()
    """One for each that goes."""
    quotas_before: tuple[Quota, ...] = ()

    def quota_lines(self) -> Iterator[QuotaLine]:
        old = {(q.name, key): q for q in self.quotas_before for key in sorted(q.terms.hard)}
        for use in self.uses:
            quota = old.pop((use.quota, use.key), None)
            was = quota.terms.hard[use.key] if quota else None
            yield QuotaLine(use.quota, use.key, was, use.hard, use.before, use.after)
        for (name, key), quota in old.items():
            yield QuotaLine(name, key, quota.terms.hard[key], None, quota.used.get(key), None)

    @property
    def findings(self) -> Iterator[Finding]:
        yield from self.guardrails
        for found in (*(e.findings for e in self.effects), *(f for _, f in self.others)):
            yield from found

    def limit_changes(self) -> list[str]:
        def flat(limits: Limits) -> dict[tuple[str, str], Mapping[str, int]]:
            return {(i.type, field): values for i in limits for field, values in i.fields().items()}

        old, new = flat(self.limits_before), flat(self.limits_after)
        return [
            f"{key[0]} {key[1]}: {', '.join(parts)}"
            for key in old | new
            if (parts := _differences("", [old.get(key, {})], [new.get(key, {})], key[1]))
        ]


class World(Struct, frozen=True):
    """What decides a namespace's rules, on one side of a change."""

    namespace: Namespace
    policies: Mapping[str, Policy]
    now: datetime
    limit_ranges: Mapping[str, LimitRange] = {}
    quotas: Mapping[str, ResourceQuota] = {}

    def selection(self) -> Selection:
        return select(self.policies.values(), self.namespace, self.now)


def preview_change(
    old: World, new: World, held: Inventory, version: Version = NEWEST_TESTED
) -> Preview:
    today, selection = held.regime(old.selection(), version), new.selection()
    objects = new.limit_ranges, new.quotas
    decision, of_quota = decide_both(new.namespace, selection, *objects, new.policies)
    planned = regime_of(selection, version, *objects, (decision, of_quota))
    effects, draws, others = [], [], []
    for family in held.families():
        if found := _effect(family, today, planned):
            effects.append(found[0])
            draws.append(found[1])
        elif family.failure:
            others.append((family.ref, (*told_by_server(family, planned), _NO_PODS)))
    uses, verdicts = reckon(draws, planned.quotas, held.seen(planned.quotas))
    effects = [
        replace(effect, findings=(*effect.findings, *verdict.ahead))
        for effect, verdict in zip(effects, verdicts, strict=True)
    ]
    for name, claim in sorted((held.claims or {}).items()):
        refusals = check_claim(claim, planned.ranges)
        if frozen := tuple(replace(f, headline=_FROZEN, detail=f.fault + _KEEP) for f in refusals):
            others.append((Ref("v1", "PersistentVolumeClaim", name, name), frozen))
    limits = _our_limits(today.ranges), _our_limits(planned.ranges)
    name = new.namespace.name
    gone = removed_guardrails(name, today, planned)
    return Preview(
        name, decision, *limits, effects, of_quota, tuple(uses), tuple(others), gone, today.quotas
    )


def _effect(family: Family, today: Regime, planned: Regime) -> tuple[Effect, Draw] | None:
    strands = family.strands()
    shapes: dict[tuple[object, ...], ShapeEffect] = {}
    judged, doubtful = [], []
    fates = [(strand, assess_under(strand.pod, planned, advise=False)) for strand in strands.all()]
    # The worst come first, as only so many get advice and are shown.
    fates.sort(key=lambda entry: entry[1].gravity, reverse=True)
    for number, (strand, after) in enumerate(fates):
        if after.findings and number < _ADVISED:
            after = assess_under(strand.pod, planned)
        if strand.caveat:
            doubtful.append((strand, after.findings))
            continue
        shape = ShapeEffect(strand.count, assess_under(strand.pod, today, advise=False), after)
        judged.append((strand, shape.lasting))
        key = (shape.before.stored, after.stored, after.findings)
        shapes[key] = replace(shape, pods=shape.pods + shapes[key].pods) if key in shapes else shape
    if not shapes:
        return None
    groups = [shape.after.findings for shape in shapes.values()]
    known = {finding.subject for group in groups for finding in group}
    for strand, found in doubtful:
        groups.append(tuple(caveated(strand, (f for f in found if f.subject not in known))))
    findings = merged(groups, _ADVISED)
    findings += told_by_server(
        family, planned, tuple(f for s in shapes.values() for f in s.after.refusals)
    )
    if not has_errors(findings):
        findings += _running_pods_flagged(family, planned.selection)
    findings += selector_findings(family.members)
    every = sorted(shapes.values(), key=lambda shape: shape.after.gravity, reverse=True)
    pods = sum(shape.pods for shape in every)
    several = tuple(every) if len(every) > 1 else ()
    effect = Effect(family.ref, pods, every[0].before, every[0].after, findings, several)
    loads = loads_of(family.ref, judged, strands.running, planned.quotas) if planned.quotas else []
    return effect, Draw(family.ref, pods, loads, [], (), tuple(f for f in findings if f.quota))


def _running_pods_flagged(family: Family, selection: Selection) -> tuple[Finding, ...]:
    """The next pod is fine, but the present ones keep their resources until they are replaced."""
    counts: dict[tuple[str, str | None, str, str], tuple[Finding, int]] = {}
    for profile, count in family.pods.items():
        ruling = breaches(profile.shape, profile.labels, selection)
        firsts = {(f.policy, f.policy_rule): f for f in reversed(ruling.findings)}
        for first in firsts.values():
            how = (
                f'in breach of rule "{first.policy_rule}"'
                if first.policy_rule
                else f"below {first.minimum}"
            )
            key = (first.policy or "", first.policy_rule, qos_class(profile.shape), how)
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


def _differences(
    side: str, old: Sequence[Mapping[str, int]], new: Sequence[Mapping[str, int]], field: str = ""
) -> list[str]:
    """Each side has one mapping, or several where the outcome is random."""

    def shown(name: str, options: Sequence[Mapping[str, int]]) -> str:
        ratio = field == "maxLimitRequestRatio"
        amounts = sorted({values.get(name, -1) for values in options})
        words = (f"{n / 1000:g}" if ratio else format_quantity(name, n) for n in amounts if n >= 0)
        return " or ".join([*["none"] * (amounts[0] < 0), *words])

    return [
        f"{f'{name} {side}'.strip()} {shown(name, old)} -> {shown(name, new)}"
        for name in sorted({name for values in (*old, *new) for name in values})
        if shown(name, old) != shown(name, new)
    ]


def total_requested(previews: list[Preview]) -> dict[str, tuple[int, int]]:
    totals = {}
    for name in CPU_AND_MEMORY:
        pairs = [effect.requested(name) for found in previews for effect in found.effects]
        totals[name] = sum(old for old, _ in pairs), sum(new for _, new in pairs)
    return totals


def _our_limits(ranges: tuple[Range, ...]) -> Limits:
    return next((found.limits for found in ranges if found.name == names.LIMIT_RANGE), ())
