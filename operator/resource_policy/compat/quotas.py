"""Driving a Budget by hand, as was done before one function did it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Autoscaler, Quota
from resource_policy.core.model.records import Profile, Ref
from resource_policy.core.quotas import loads as live
from resource_policy.core.quotas.loads import Load
from resource_policy.core.quotas.loads import charges as charges
from resource_policy.core.quotas.reckoning import with_claims
from resource_policy.core.workloads.assessment import Assessment
from resource_policy.core.workloads.strands import Strand


def loads_of(
    ref: Ref,
    judged: Iterable[tuple[Strand, Assessment]],
    running: Mapping[str, Mapping[Profile, int]],
    quotas: tuple[Quota, ...],
    claims: Collection[str] | None = None,
) -> list[Load]:
    return [
        with_claims(load, quotas, claims) for load in live.loads_of(ref, judged, running, quotas)
    ]


class BudgetMembers:
    def findings(
        self: Any,
        loads: Iterable[Load],
        autoscalers: Iterable[Autoscaler],
        only_largest: bool = False,
    ) -> tuple[Finding, ...]:
        found: list[Finding] = []
        for load in loads:
            found += self.ahead(load, only_largest)
            for autoscaler in filter(load.is_scaled_by, autoscalers):
                found += self.ceiling(load, autoscaler)
        return tuple(dict.fromkeys(found))
