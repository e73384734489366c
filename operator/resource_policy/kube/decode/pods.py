"""Decoding pods into records that replicas share.

The bytes of the fields that matter are hashed, and the hash finds the shared record, so a
replica costs no parsing of its resources or labels. The tables are weak: a shared record
goes with the last pod that uses it.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from sys import intern
from weakref import WeakValueDictionary

from msgspec import Raw, json
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts, parse_amounts, rounded_up_by
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.placement import NodeTerm, Placement
from resource_policy.core.model.records import (
    MOST_FLAG_POLICIES,
    Pod,
    PodFlag,
    Profile,
    Ref,
    Rejection,
    is_custom,
)
from resource_policy.core.model.resources import (
    NO_TRAITS,
    Container,
    PodResources,
    Role,
    Traits,
    scheduled_requests,
    weight_of,
)
from resource_policy.core.scheduler import pods as scheduler
from resource_policy.kube.decode import lengths, symptoms, wire
from resource_policy.kube.decode.lengths import cut_name, cut_text
from resource_policy.kube.decode.symptoms import seconds

_Kill = tuple[wire.ContainerStatus, wire.Termination]
_VPA_UPDATES = re.compile(r"Pod resources updated by ([-.a-z0-9]{1,253}):.*(?:request|limit)")
_encode = json.Encoder().encode
_resources = json.Decoder(wire.Resources | None).decode
_quantities = json.Decoder(wire.Quantities).decode
_owners = json.Decoder(list[wire.Owner] | None).decode
_labels = json.Decoder(dict[str, str] | None).decode
_statuses = json.Decoder(list[wire.ContainerStatus]).decode
_volumes = json.Decoder(list[wire.Volume]).decode
_affinity = json.Decoder(wire.Affinity | None).decode
_tolerations = json.Decoder(wire.Tolerations).decode

_known_resources: WeakValueDictionary[bytes, PodResources] = WeakValueDictionary()
_profiles: WeakValueDictionary[bytes, Profile] = WeakValueDictionary()
_placements: WeakValueDictionary[bytes, Placement] = WeakValueDictionary()


def digest(*parts: object) -> bytes:
    return sha256(_encode(parts)).digest()[:15]


def labels_of(metadata: wire.Metadata) -> dict[str, str]:
    return _labels(metadata.labels) or {}


def controller_of(metadata: wire.Metadata) -> Ref | None:
    return _owner_in(bytes(metadata.owner_references))[0]


@remembered(256, len)
def _owner_in(raw: bytes) -> tuple[Ref | None, bool]:
    """Also whether each node has such a pod. A static pod's Node owns it, but is no workload."""
    for owner in _owners(raw) or ():
        if owner.controller and owner.kind == "Node":
            return None, True
        if owner.controller:
            return ref_of(owner), owner.kind == "DaemonSet"
    return None, False


def ref_of(owner: wire.Owner) -> Ref:
    version, kind = (
        cut_name(owner.api_version, lengths.API_VERSION),
        cut_name(owner.kind, lengths.KIND),
    )
    return Ref(*map(intern, (version, kind, cut_name(owner.name), cut_name(owner.uid))))


def _deciding(spec: wire.PodSpec) -> tuple[object, ...]:
    """All that its PodResources follow from."""
    volumes = _ephemeral_claims(spec)
    own = spec.containers, spec.init_containers, spec.resources, spec.overhead
    return own, spec.runtime_class_name, repr(volumes) if volumes else None, _traits(spec)


def resources_of(spec: wire.PodSpec) -> PodResources:
    key = digest(_deciding(spec))
    if (resources := _known_resources.get(key)) is None:
        containers = [
            _part(
                c.name,
                "sidecar" if c.restart_policy == "Always" else "init container",
                bytes(c.resources),
            )
            for c in spec.init_containers
        ]
        containers += (_part(c.name, "container", bytes(c.resources)) for c in spec.containers)
        resources = _known_resources[key] = PodResources(
            containers=tuple(containers),
            pod_level=None
            if spec.resources == wire.NULL
            else _part("", "pod", bytes(spec.resources)),
            overhead=parse_amounts(_quantities(spec.overhead)),
            has_runtime_class=bool(spec.runtime_class_name),
            volumes=_ephemeral_claims(spec),
            traits=_traits(spec),
        )
    return resources


def claim_record(claim: wire.Claim) -> Claim:
    spec = claim.spec
    legacy = (claim.metadata.annotations or {}).get("volume.beta.kubernetes.io/storage-class")
    storage_class = spec.storage_class_name if legacy is None else str(legacy)
    requests = parse_amounts(spec.resources.requests)
    return Claim(
        cut_name(claim.metadata.name),
        requests,
        storage_class and cut_name(storage_class),
        cut_name(spec.volume_attributes_class_name or ""),
    )


def _ephemeral_claims(spec: wire.PodSpec) -> tuple[Claim, ...]:
    if b"volumeClaimTemplate" not in bytes(spec.volumes):
        return ()
    return tuple(
        replace(claim_record(volume.ephemeral.volume_claim_template), name=volume.name)
        for volume in _volumes(spec.volumes)
        if volume.ephemeral and volume.ephemeral.volume_claim_template
    )


def _traits(spec: wire.PodSpec) -> Traits:
    terms: list[wire.PodAffinityTerm] = []
    if b'"namespace' in bytes(spec.affinity) and (affinity := _affinity(spec.affinity)):
        for found in filter(None, (affinity.pod_affinity, affinity.pod_anti_affinity)):
            terms += found.required_during_scheduling_ignored_during_execution or ()
            terms += (
                t.pod_affinity_term
                for t in found.preferred_during_scheduling_ignored_during_execution or ()
            )
    deadline = spec.active_deadline_seconds is not None
    if not (terms or deadline or spec.priority_class_name):
        return NO_TRAITS
    across = any(term.namespaces or term.namespace_selector is not None for term in terms)
    return Traits(
        priority_class=intern(spec.priority_class_name),
        has_deadline=deadline,
        cross_namespace_affinity=across,
    )


@remembered(1024, lambda _, __, raw: len(raw))
def _part(name: str, role: Role, raw: bytes) -> Container:
    return Container(intern(name), role, *_amounts(raw))


@remembered(2048, len)
def _amounts(raw: bytes) -> tuple[Amounts, Amounts, Amounts]:
    """Requests, limits and rounding. Unrelated workloads often ask for the same."""
    resources = _resources(raw) or wire.Resources()
    asked = (resources.limits or {}) | (resources.requests or {})
    rounding = Amounts({key: added for key in asked if (added := rounded_up_by(asked[key]))})
    requests, limits = parse_amounts(resources.requests), parse_amounts(resources.limits)
    return limits if requests == limits else requests, limits, rounding or NOTHING


def pod_record(pod: wire.Pod) -> Pod | None:
    """None for a finished pod with nothing to remember."""
    metadata, spec, status = pod.metadata, pod.spec, pod.status
    finished, deleted = status.phase in ("Succeeded", "Failed"), metadata.deletion_timestamp
    statuses = bytes(status.container_statuses) + bytes(status.init_container_statuses)
    kills = _oom_kills(status) if b"OOMKilled" in statuses else ()
    signs = symptoms.of_failed_pod(pod) if finished else ()
    if finished and not (
        kills or signs or _is_flagged(metadata) or is_custom(controller_of(metadata))
    ):
        return None
    profile, node, held, rejection, until = profile_of(pod), None, None, None, 0.0
    if not finished:
        if spec.node_name:
            node = intern(spec.node_name)
            held = _held(profile.resources, status) if b'esources"' in statuses else None
        elif not deleted:
            rejection = _rejection(pod, profile.resources)
        if deleted:  # The timestamp includes the grace period, and the server adds that once more.
            grace = metadata.deletion_grace_period_seconds or 0
            until = seconds(deleted) + grace
            signs = symptoms.of_terminating_pod(pod, until - 2 * grace)
        elif not rejection:
            signs = symptoms.of_live_pod(pod, profile.resources)
    return Pod(
        uid=metadata.uid,
        profile=profile,
        live=not (finished or deleted),
        node=node,
        rejection=rejection,
        oom_kills=kills,
        held=held,
        created=seconds(metadata.creation_timestamp) if is_custom(profile.owner) else 0.0,
        lost=bool(deleted) or status.phase == "Failed",
        charged_until=until,
        symptoms=signs,
    )


def _is_flagged(metadata: wire.Metadata) -> bool:
    notes = metadata.annotations
    noted = notes.reason or notes.policies or notes.rule_reason or notes.rule_policies
    return bool(noted) or any(keys.label in labels_of(metadata) for keys in names.FLAGS)


def profile_of(pod: wire.Pod) -> Profile:
    metadata, spec, notes = pod.metadata, pod.spec, pod.metadata.annotations
    written = (
        metadata.labels,
        notes,
        metadata.owner_references,
        pod.status.qos_class,
        metadata.generation > 1,
    )
    key = digest(_deciding(spec), written)
    if (profile := _profiles.get(key)) is None:
        resources, labels = resources_of(spec), labels_of(metadata)
        if resources.pod_level and not (resources.pod_level.requests or resources.pod_level.limits):
            # Servers differ on an empty `spec.resources`, and the stored class tells which it was.
            by_containers = resources_of(replace(spec, resources=wire.NULL))
            if pod.status.qos_class == qos_class(by_containers) != "BestEffort":
                resources = by_containers
        owner, per_node = _owner_in(bytes(metadata.owner_references))
        profile = _profiles[key] = Profile(
            resources=resources,
            labels=bytes(metadata.labels),
            owner=owner,
            defaulted=intern(
                cut_text(notes.defaulted, lengths.MESSAGE * len(resources.containers))
            ),
            flag=_flag(labels.get(names.QOS_FLAG.label), notes.reason, notes.policies),
            per_node=per_node,
            edited=metadata.generation > 1,
            vertical=intern(found[1]) if (found := _VPA_UPDATES.match(notes.vpa_updates)) else "",
            rule_flag=_flag(
                labels.get(names.RULE_FLAG.label), notes.rule_reason, notes.rule_policies
            ),
        )
    return profile


def _held(resources: PodResources, status: wire.PodStatus) -> Amounts | None:
    sizes = tuple(
        (size.name, bytes(size.allocated_resources), bytes(size.resources))
        for raw in (status.init_container_statuses, status.container_statuses)
        for size in symptoms.sizes_of(raw) or ()
    )
    resize = symptoms.resize_of(status)
    return _held_by(resources, sizes, resize is not None and resize.reason == "Infeasible")


@remembered(1024, weight_of)
def _held_by(
    resources: PodResources, sizes: tuple[tuple[str, bytes, bytes], ...], infeasible: bool
) -> Amounts | None:
    reported = {
        name: (parse_amounts(_quantities(allocated)), _amounts(applied)[0])
        for name, allocated, applied in sizes
        if (allocated, applied) != (b"null", b"null")
    }
    held = scheduler.held_requests(resources, reported, infeasible)
    return None if held == scheduled_requests(resources) else held


@remembered(512, lambda _, reason, policies: len(reason or "") + len(policies))
def _flag(label: str | None, reason: str | None, policies: str) -> PodFlag:
    """What is cut here is none of our writing, and still differs from it afterwards."""
    named = policies.split(",")[: MOST_FLAG_POLICIES + 1] if policies else ()
    whose = tuple(intern(cut_name(name)) for name in named)
    return PodFlag(label and intern(label), reason and intern(cut_text(reason)), whose)


def _rejection(pod: wire.Pod, resources: PodResources) -> Rejection | None:
    for found in symptoms.conditions_of(pod.status.conditions) or ():
        if found.type == "PodScheduled" and scheduler.is_rejection(found.status, found.reason):
            verdict = scheduler.verdict_in(found.message)
            short, no_slot = (
                scheduler.insufficient_resources(verdict),
                scheduler.lacks_pod_slots(verdict),
            )
            claims: tuple[str, ...] = ()
            devices = claims
            if scheduler.lacks_devices(verdict) and not (claims := symptoms.claims_of(pod)):
                # An extended resource may be served through DRA.
                extended = scheduled_requests(resources).keys() - {*short}
                devices = tuple(sorted(name for name in extended if "/" in name))[:8]
            return Rejection(
                insufficient=short,
                since=seconds(found.last_transition_time or pod.metadata.creation_timestamp),
                placement=placement_of(
                    pod.spec.node_selector, pod.spec.affinity, pod.spec.tolerations
                ),
                no_slot=no_slot,
                words="" if short or no_slot else cut_text(verdict, lengths.SYMPTOM),
                claims=claims,
                devices=devices,
            )
    return None


def placement_of(selector: Raw, affinity: Raw, tolerations: Raw) -> Placement:
    key = digest(selector, affinity, tolerations)
    if (placement := _placements.get(key)) is None:
        nodes = (_affinity(affinity) or wire.Affinity()).node_affinity
        required = nodes.required_during_scheduling_ignored_during_execution if nodes else None
        placement = _placements[key] = Placement(
            node_selector=tuple((_labels(selector) or {}).items()),
            terms=tuple(map(_cut_term, required.node_selector_terms or ())) if required else None,
            tolerations=_tolerations(tolerations) or (),
        )
    return placement


def _cut_term(term: NodeTerm) -> NodeTerm:
    """A value that is too long for a label matches no node, cut or not."""
    cut = (replace(r, values=tuple(map(cut_name, r.values))) for r in term.match_expressions)
    return replace(term, match_expressions=tuple(cut))


def _oom_kills(status: wire.PodStatus) -> tuple[str, ...]:
    """A kill keeps its identity as it moves from `state` to `lastState`."""
    kills = (f"{c.name} {end.finished_at} {end.container_id}" for c, end in _each_kill(status))
    return tuple(dict.fromkeys(map(cut_name, kills)))


def _each_kill(status: wire.PodStatus) -> Iterator[_Kill]:
    for raw in (status.init_container_statuses, status.container_statuses):
        for container in _statuses(raw) if b"OOMKilled" in bytes(raw) else ():
            for ended in (container.last_state.terminated, container.state.terminated):
                if ended and ended.reason == "OOMKilled":
                    yield container, ended


def last_oom_kills(status: wire.PodStatus) -> Iterator[_Kill]:
    """The latest of each container."""
    yield from {kill[0].name: kill for kill in _each_kill(status)}.values()
