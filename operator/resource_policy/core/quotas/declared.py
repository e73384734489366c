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
from resource_policy.core.quotas.budget import Use
from resource_policy.core.quotas.hooks import take_turns
from resource_policy.core.quotas.loads import Draw, Load, add_charges, charges, finished, loads_of
from resource_policy.core.quotas.reckoning import Seen, reckon
from resource_policy.core.workloads.assessment import Assessment, NextPod
from resource_policy.core.workloads.strands import Strand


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
) -> tuple[list[tuple[Finding, ...]], list[Use]]:
    """The findings of each, and each quota's use. Of an object given twice, the later counts."""
    latest = {found.ref: found for found in declared}
    claims = {found.ref.name for found in declared if isinstance(found.content, Claim)}
    scalers = by_target(autoscalers)
    draws = [_draw(f, quotas, scalers.get((f.ref.kind, f.ref.name), ())) for f in latest.values()]
    take_turns([(d.loads[0], f.hook, f.chart) for d, f in zip(draws, latest.values(), strict=True)])
    uses, verdicts = reckon(draws, quotas, Seen(claims, autoscalers, live=False))
    ahead = {verdict.draw.ref: verdict.ahead for verdict in verdicts}
    return [ahead[found.ref] if latest[found.ref] is found else () for found in declared], uses


def _draw(found: Declared, quotas: tuple[Quota, ...], autoscalers: Iterable[Autoscaler]) -> Draw:
    ref, content = found.ref, found.content
    if isinstance(content, Claim):
        return claim_draw(ref, content, quotas)
    assert found.assessment is not None
    strand = Strand(content, found.replicas(autoscalers), found.workload)
    (load,) = loads_of(ref, [(strand, found.assessment)], {}, quotas)
    load.sized, load.claims = found.sized, content.shape.volumes
    if found.workload and found.workload.runs and load.count:
        load.left_behind = {
            line: n * found.workload.runs.kept for line, n in finished(load).items()
        }
    too_large = tuple(f for f in found.assessment.refusals if f.rule == Check.QUOTA_EXCEEDED)
    return Draw(ref, 0, [load], [], (), too_large)


def claim_draw(ref: Ref, claim: Claim, quotas: tuple[Quota, ...], old: Claim | None = None) -> Draw:
    """A claim that exists already adds only what it grows by."""
    if old and claim.storage_class is None:
        claim = replace(claim, storage_class=old.storage_class or "")
    wanted = charges(quotas, None, [claim])
    add_charges(wanted, charges(quotas, None, filter(None, [old])), -1)
    wanted = {line: amount for line, amount in wanted.items() if amount > 0}
    return Draw(ref, 0, [Load(ref, count=1, wanted=wanted, claims=(claim,))], [], (), ())
