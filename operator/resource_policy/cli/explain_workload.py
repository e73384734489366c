"""What a workload's next pods will be, and what keeps them from running."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from resource_policy.cli.live import Cluster
from resource_policy.cli.render.explanations import demands_json, prospect_json
from resource_policy.cli.render.pending import wait_json
from resource_policy.cli.render.results import (
    finding_json,
    identity_json,
    resources_json,
    trouble_json,
)
from resource_policy.core.apiserver.defaulting import with_api_defaults, with_range_defaults
from resource_policy.core.model.records import is_custom
from resource_policy.core.nodes.fit import needs_verdict
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.ruling import breaches
from resource_policy.core.policy.selecting import select
from resource_policy.core.views.explanation import prospect, why_class
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.views.outlook import outlook
from resource_policy.core.views.pending import waits
from resource_policy.core.workloads.assessment import NextPod, assess_under
from resource_policy.core.workloads.ownership import Family, pod_ref, top_owner
from resource_policy.files.errors import InputError

_SHAPES_SHOWN = 10


def explain_workload(cluster: Cluster, namespace: str, kind: str, name: str) -> dict[str, Any]:
    home, policies = cluster.namespaces(namespace)[namespace], cluster.policies_in(namespace)
    held = cluster.contents([namespace]).of(namespace)
    regime = held.regime(select(policies.values(), home, datetime.now(UTC)), cluster.version())
    family = _family(held, namespace, kind, name)
    waiting = [wait for wait in waits(held.pods, held.workloads) if wait.ref == family.ref]
    capacity = cluster.capacity() if any(needs_verdict(wait.oldest) for wait in waiting) else None
    found, counts = outlook(held, regime), Counter[NextPod]()
    for strand in family.strands().all():
        if not strand.caveat:
            counts[strand.pod] += strand.count
    ranked = sorted(
        counts, key=lambda pod: assess_under(pod, regime, advise=False).gravity, reverse=True
    )
    notes = [f"it has {len(ranked) - _SHAPES_SHOWN:,} more shapes of pod"] * (
        len(ranked) > _SHAPES_SHOWN
    )
    if family.ref.name != name:
        notes.append(f"{name} belongs to it")
    if is_custom(family.ref) and not family.members:
        notes.append("its kind can't be read, so it is judged by its pods and FailedCreate Events")
    killed = (
        n
        for n, pod in held.pods.items()
        if pod.oom_kills and top_owner(pod_ref(n, pod), held.workloads, held.pods) == family.ref
    )
    return {
        **identity_json(namespace, family.ref),
        "pods": family.pod_count,
        "oomKilledPods": sorted(killed),
        "troubles": [
            trouble_json(namespace, t) | {"state": t.state}
            for t in sorted(found.review.troubles, key=lambda t: t.rank)
            if t.ref == family.ref
        ],
        "warnings": [finding_json(finding) for ref, finding in found.warnings if ref == family.ref],
        "pending": [wait_json(wait, capacity) for wait in waiting],
        "shapes": [_shape(pod, counts[pod], regime) for pod in ranked[:_SHAPES_SHOWN]],
        "notes": notes,
    }


def _family(held: Inventory, namespace: str, kind: str, name: str) -> Family:
    for family in held.families():
        for ref in (family.ref, *(member.ref for member in family.members)):
            if ref.name == name and kind.lower() in (ref.kind.lower(), f"{ref.kind.lower()}s"):
                return family
    raise InputError(
        f'no {kind} "{name}" that makes pods was found in namespace {namespace}; one that has'
        " finished makes none, and a custom kind is known only by its pods"
    )


def _shape(pod: NextPod, count: int, regime: Regime) -> dict[str, Any]:
    ahead, own = prospect(pod, regime), with_api_defaults(pod.shape)
    stored = ahead.now.stored
    return {
        "pods": count,
        "qosClass": ahead.now.qos_class,
        "why": why_class(stored),
        **resources_json(stored),
        "defaults": list(with_range_defaults(own, regime.ranges)[1]),
        **demands_json(
            regime.selection, pod.labels, breaches(stored, pod.labels, regime.selection)
        ),
        **prospect_json(ahead),
    }
