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
) -> tuple[Finding, ...]:
    """`shown` is whether it has a pod to learn from. `homes` is its namespace before and after."""
    sure, found = [strand for strand in strands if not strand.caveat], list[Finding]()
    for strand in sure:
        dependents = held.dependents(strand.template.ref if strand.template else ref)
        if dependents != NO_DEPENDENTS:
            stored = assess_under(strand.pod, regime, advise=False).stored
            found += of_injected(dependents.findings(stored), strand.pod.injected)
    if homes and regime.judges and (names := [*_unseen(sure, shown, held, homes)]):
        found.append(not_seen(list(dict.fromkeys(names))))
    return tuple({finding.subject: finding for finding in found}.values())


def _unseen(
    strands: Sequence[Strand], shown: bool, held: Inventory, homes: tuple[Namespace, Namespace]
) -> Iterator[str]:
    """Pods show what a webhook does, but not what a mesh will do that has yet to touch them."""
    containers = {c.name for strand in strands for c in strand.pod.shape.containers}
    injected = any(strand.pod.injected for strand in strands)
    for strand in strands:
        if not (template := strand.template) or template.finished:
            continue
        marks = {
            **held.dependents(template.ref).detail.annotations,
            **unpack_labels(strand.pod.labels),
        }
        meshes = [meshes_for(home.labels, marks, containers) for home in homes]
        hooks = [[*webhooks_for(held.webhooks, home.labels, marks)] for home in homes]
        asked = template.ref.uid in held.evidence.admitted
        seen = [*meshes[0] * (asked or injected), *hooks[0] * (asked or shown)]
        yield from [n for n in meshes[1] if n not in seen] or [n for n in hooks[1] if n not in seen]
