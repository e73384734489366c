"""The pod to submit for a template, and what the pod that comes back says of its next ones."""

from collections.abc import Iterable

from msgspec import json
from msgspec.structs import replace

from resource_policy.api.quantity import Amounts
from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.defaulting import with_api_defaults
from resource_policy.core.model.limits import Range
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.records import UNKNOWN_VALUE, Profile, Ref, Workload, unpack_labels
from resource_policy.core.model.resources import Container, as_submitted
from resource_policy.core.workloads.labels import pod_labels
from resource_policy.core.workloads.pod_sets import next_pod

_THROUGH = {"Deployment": "ReplicaSet", "CronJob": "Job"}


def submitted_labels(template: Workload) -> dict[str, str]:
    labels = unpack_labels(pod_labels(template))
    return {key: "0" if value == UNKNOWN_VALUE else value for key, value in labels.items()}


def submitted_owner(template: Workload, members: Iterable[Workload]) -> Ref:
    """Webhooks and policies look at a pod's controller, so it is the real one where that exists."""
    ref = template.ref
    own = (m for m in members if m.owner and (m.owner.kind, m.owner.name) == (ref.kind, ref.name))
    made_up = replace(ref, kind=_THROUGH.get(ref.kind, ref.kind))
    return next((member.ref for member in own), made_up)


def answered(template: Workload, stored: Profile, ranges: tuple[Range, ...]) -> NextPod:
    """The pod that came back, without what today's LimitRanges filled in.

    Their annotation won't do for the template's containers: after a webhook the LimitRanger runs
    again, and then lists only what it gave to the added ones.
    """
    resources, written = template.resources, {part.name: part for part in template.resources.parts}
    copied = {part.name: part for part in with_api_defaults(resources).parts}
    expected: dict[str, list[Container]] = {}
    for part in (part for outcome in admit(resources, ranges) for part in outcome.stored.parts):
        expected.setdefault(part.name, []).append(part)

    def own(found: Container, bare: Container) -> Container:
        if found.name not in written:
            return bare
        if found in expected[found.name]:
            return written[found.name]
        sides = {
            side: Amounts(
                {
                    name: amount
                    for name, amount in getattr(found, side).items()
                    if name in getattr(copied[found.name], side)
                    or all(getattr(c, side).get(name) != amount for c in expected[found.name])
                }
            )
            for side in ("requests", "limits")
        }
        return replace(found, **sides)

    pod = as_submitted(stored.resources, stored.defaulted)
    pod = replace(
        pod,
        containers=tuple(map(own, stored.resources.containers, pod.containers)),
        pod_level=pod.pod_level and own(pod.pod_level, pod.pod_level),
        traits=replace(
            pod.traits, priority_class=resources.traits.priority_class or pod.traits.priority_class
        ),
    )
    generated = unpack_labels(pod_labels(template)).items() - unpack_labels(template.labels).items()
    labels = unpack_labels(stored.labels) | dict(generated)
    return replace(next_pod(template, pod), labels=json.encode(labels, order="sorted"))
