"""What a namespace's quotas mean for workloads that are known only from their manifests."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota
from resource_policy.core.model.records import Ref, Workload
from resource_policy.core.quotas.budget import Use
from resource_policy.core.quotas.loads import Draw, Load, charges, loads_of
from resource_policy.core.quotas.reckoning import Seen, reckon
from resource_policy.core.workloads.assessment import Assessment, NextPod
from resource_policy.core.workloads.strands import Strand


class Declared(Struct, frozen=True):
    ref: Ref
    content: NextPod | Claim
    assessment: Assessment | None
    workload: Workload | None = None
    sized: bool = True

    def replicas(self, autoscalers: Iterable[Autoscaler]) -> int:
        if self.workload is None:
            return 1
        floors = (
            a.minimum for a in autoscalers if (a.kind, a.target) == (self.ref.kind, self.ref.name)
        )
        return self.workload.replicas and max(self.workload.replicas, *floors, 0)


def declared_budget(
    declared: Sequence[Declared], quotas: tuple[Quota, ...], autoscalers: Collection[Autoscaler]
) -> tuple[list[tuple[Finding, ...]], list[Use]]:
    """The findings of each, and each quota's use. Of an object given twice, the later counts."""
    latest = {found.ref: found for found in declared}
    claims = {found.ref.name for found in declared if isinstance(found.content, Claim)}
    draws = [_draw(found, quotas, autoscalers) for found in latest.values()]
    uses, verdicts = reckon(draws, quotas, Seen(claims, autoscalers, live=False))
    ahead = {verdict.draw.ref: verdict.ahead for verdict in verdicts}
    return [ahead[found.ref] if latest[found.ref] is found else () for found in declared], uses


def _draw(found: Declared, quotas: tuple[Quota, ...], autoscalers: Iterable[Autoscaler]) -> Draw:
    ref, content = found.ref, found.content
    if isinstance(content, Claim):
        load = Load(ref, count=1, wanted=charges(quotas, None, [content]), claims=(content,))
        return Draw(ref, 0, [load], [], (), ())
    assert found.assessment is not None
    strand = Strand(content, found.replicas(autoscalers), found.workload)
    (load,) = loads_of(ref, [(strand, found.assessment)], {}, quotas)
    load.sized, load.claims = found.sized, content.shape.volumes
    too_large = tuple(f for f in found.assessment.refusals if f.rule == Check.QUOTA_EXCEEDED)
    return Draw(ref, 0, [load], [], (), too_large)
