"""What a namespace's quotas mean for workloads that are known only from their manifests."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from resource_policy.core.apiserver.quota import CLASS_SUFFIX
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota
from resource_policy.core.model.records import Ref, Workload
from resource_policy.core.workloads.assessment import Assessment, NextPod
from resource_policy.core.workloads.budget import Budget, Use
from resource_policy.core.workloads.loads import Load, charges, loads_of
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
    loads = {ref: _loads(found, quotas, claims, autoscalers) for ref, found in latest.items()}
    budget = Budget(quotas, [load for some in loads.values() for load in some])
    findings: list[tuple[Finding, ...]] = []
    for found in declared:
        refused = found.assessment and any(
            f.rule == "quota-exceeded" for f in found.assessment.refusals
        )
        own = loads[found.ref] if latest[found.ref] is found and not refused else []
        findings.append(
            (
                *budget.findings(own, autoscalers, only_largest=True),
                *_blind_spots(found, own, quotas),
            )
        )
    return findings, list(budget.uses.values())


def _loads(
    found: Declared, quotas: tuple[Quota, ...], claims: set[str], autoscalers: Iterable[Autoscaler]
) -> list[Load]:
    if isinstance(found.content, Claim):
        return [Load(found.ref, count=1, wanted=charges(quotas, None, [found.content]))]
    assert found.assessment is not None
    strand = Strand(found.content, found.replicas(autoscalers), found.workload)
    return loads_of(found.ref, [(strand, found.assessment)], {}, quotas, claims)


def _blind_spots(
    found: Declared, loads: list[Load], quotas: tuple[Quota, ...]
) -> Iterator[Finding]:
    if not found.sized and any(load.wanted for load in loads):
        cause = (
            "it has a pod on each node" if found.ref.kind == "DaemonSet" else "the file doesn't say"
        )
        detail = (
            f"its size is unknown offline, as {cause}; `resource-policy plan` counts its real pods"
        )
        yield Finding("size-unknown", "warning", "counts as one pod in the quota", detail)
    content = found.content
    claims = (content,) if isinstance(content, Claim) else (*content.claims, *content.shape.volumes)
    by_class = any(CLASS_SUFFIX in key for quota in quotas for key in quota.terms.hard)
    for claim in (claim for claim in claims if by_class and claim.storage_class is None):
        detail = f'claim "{claim.name}": the default class is unknown offline; set storageClassName'
        yield Finding(
            "not-checked", "warning", "was not held to the quotas of storage classes", detail
        )
