"""What a namespace's quotas mean for workloads that are known only from their manifests."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import Hook
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota, by_target, scaled
from resource_policy.core.model.records import Ref, Workload
from resource_policy.core.quotas.fit import QuotaLine
from resource_policy.core.quotas.hooks import take_turns
from resource_policy.core.quotas.usage import (
    QuotaUsage,
    WorkloadUsage,
    add_charges,
    charges,
    finished,
    usages_of,
)
from resource_policy.core.quotas.verdicts import QuotaContext, check_quotas
from resource_policy.core.workloads.assessment import Assessment, NextPod
from resource_policy.core.workloads.pod_sets import PodSet


class Declared(Struct, frozen=True):
    ref: Ref
    content: NextPod | Claim
    assessment: Assessment | None
    workload: Workload | None = None
    sized: bool = True
    hook: Hook | None = None
    chart: str = ""

    def replicas(self, autoscalers: Iterable[Autoscaler]) -> int:
        if self.workload is None:
            return 1
        own = by_target(autoscalers).get((self.ref.kind, self.ref.name), ())
        return scaled(self.workload.replicas, own)


def declared_budget(
    declared: Sequence[Declared], quotas: tuple[Quota, ...], autoscalers: Collection[Autoscaler]
) -> tuple[list[tuple[Finding, ...]], list[QuotaLine]]:
    """The findings of each, and each quota's use. Of an object given twice, the later counts."""
    latest = {found.ref: found for found in declared}
    claims = {found.ref.name for found in declared if isinstance(found.content, Claim)}
    scalers = by_target(autoscalers)
    workloads = [
        _draw(f, quotas, scalers.get((f.ref.kind, f.ref.name), ())) for f in latest.values()
    ]
    take_turns(
        [(d.usages[0], f.hook, f.chart) for d, f in zip(workloads, latest.values(), strict=True)]
    )
    uses, verdicts = check_quotas(
        workloads, quotas, QuotaContext(claims=claims, autoscalers=autoscalers, live=False)
    )
    ahead = {verdict.workload.ref: verdict.ahead for verdict in verdicts}
    return [ahead[found.ref] if latest[found.ref] is found else () for found in declared], uses


def _draw(
    found: Declared, quotas: tuple[Quota, ...], autoscalers: Iterable[Autoscaler]
) -> WorkloadUsage:
    ref, content = found.ref, found.content
    if isinstance(content, Claim):
        return claim_usage(ref, content, quotas)
    assert found.assessment is not None
    pod_set = PodSet(content, found.replicas(autoscalers), found.workload)
    (usage,) = usages_of(ref, [(pod_set, found.assessment)], {}, quotas)
    usage.sized, usage.claims = found.sized, content.resources.volumes
    if found.workload and found.workload.runs and usage.count:
        usage.left_behind = {
            line: n * found.workload.runs.kept for line, n in finished(usage).items()
        }
    too_large = tuple(f for f in found.assessment.refusals if f.rule == Check.QUOTA_EXCEEDED)
    return WorkloadUsage(ref=ref, pods=0, usages=[usage], waiting=[], refused=(), doomed=too_large)


def claim_usage(
    ref: Ref, claim: Claim, quotas: tuple[Quota, ...], old: Claim | None = None
) -> WorkloadUsage:
    """A claim that exists already adds only what it grows by."""
    if old and claim.storage_class is None:
        claim = replace(claim, storage_class=old.storage_class or "")
    wanted = charges(quotas, None, [claim])
    add_charges(wanted, charges(quotas, None, filter(None, [old])), -1)
    wanted = {line: amount for line, amount in wanted.items() if amount > 0}
    return WorkloadUsage(
        ref=ref,
        pods=0,
        usages=[QuotaUsage(ref, count=1, wanted=wanted, claims=(claim,))],
        waiting=[],
        refused=(),
        doomed=(),
    )
