"""Warnings about a workload's next pods that need more than the operator keeps."""

from collections.abc import Iterator, Sequence

from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Namespace, Ref, unpack_labels
from resource_policy.core.policy.advice import of_injected
from resource_policy.core.policy.regime import Regime
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.workloads.assessment import assess_under
from resource_policy.core.workloads.dependents import NO_DEPENDENTS
from resource_policy.core.workloads.injectors import meshes_for, not_seen, webhooks_for
from resource_policy.core.workloads.strands import Strand


def cautions(
    ref: Ref,
    strands: Sequence[Strand],
    shown: bool,
    held: Inventory,
    regime: Regime,
    homes: tuple[Namespace, Namespace] | None,
    replaced: Strand | None = None,
) -> tuple[Finding, ...]:
    """`shown` is whether it has a pod to learn from. `homes` is its namespace before and after.

    `replaced` is its next pod today, where the strands are from another template.
    """
    sure, found = [strand for strand in strands if not strand.caveat], list[Finding]()
    for strand in sure:
        dependents = held.dependents(strand.template.ref if strand.template else ref)
        if dependents != NO_DEPENDENTS:
            stored = assess_under(strand.pod, regime, advise=False).stored
            found += of_injected(dependents.findings(stored), strand.pod.injected)
    if homes and regime.judges and (names := [*_unseen(sure, shown, held, homes, replaced)]):
        answers = held.evidence.admitted, held.evidence.refused
        asked = any(s.template.ref.uid in uids for s in sure if s.template for uids in answers)
        found.append(not_seen(list(dict.fromkeys(names)), asked=asked))
    return tuple({finding.subject: finding for finding in found}.values())


def _unseen(
    strands: Sequence[Strand],
    shown: bool,
    held: Inventory,
    homes: tuple[Namespace, Namespace],
    replaced: Strand | None,
) -> Iterator[str]:
    """Pods show what a webhook does, but not what a mesh will do that has yet to touch them."""
    containers = {c.name for strand in strands for c in strand.pod.shape.containers}
    injected = any(strand.pod.injected for strand in strands)

    def injectors(home: Namespace, strand: Strand) -> tuple[list[str], list[str]]:
        notes = held.dependents(strand.template.ref).detail.annotations if strand.template else {}
        marks = {**notes, **unpack_labels(strand.pod.labels)}
        hooks = list(webhooks_for(held.webhooks, home.labels, marks))
        return meshes_for(home.labels, marks, containers), hooks

    for strand in strands:
        if strand.template and not strand.template.finished:
            asked = strand.template.ref.uid in held.evidence.admitted
            meshes, hooks = injectors(homes[1], strand)
            if meshes or hooks:
                old = injectors(homes[0], strand if asked else replaced or strand)
                seen = (old[0] if asked or injected else []) + (old[1] if asked or shown else [])
                yield from [n for n in meshes if n not in seen] or [
                    n for n in hooks if n not in seen
                ]
