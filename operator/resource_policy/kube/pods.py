"""Decoding pods into records that replicas share.

The bytes of the fields that matter are hashed, and the hash finds the shared record, so a
replica costs no parsing of its resources or labels. The tables are weak: a shared record
goes with the last pod that uses it.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from sys import intern
from weakref import WeakValueDictionary

from msgspec import Raw, convert, json

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts, parse_amounts, rounded_up_by
from resource_policy.core.model.placement import Placement
from resource_policy.core.model.records import Flag, Pod, Profile, Ref, Rejection
from resource_policy.core.model.shape import Container, Role, Shape
from resource_policy.core.nodes import scheduler
from resource_policy.kube import wire

_encode = json.Encoder().encode
_resources = json.Decoder(wire.Resources | None).decode
_quantities = json.Decoder(wire.Quantities).decode
_owners = json.Decoder(list[wire.Owner] | None).decode
_labels = json.Decoder(dict[str, str] | None).decode
_conditions = json.Decoder(list[wire.Condition] | None).decode
_statuses = json.Decoder(list[wire.ContainerStatus]).decode
_affinity = json.Decoder(wire.Affinity | None).decode
_tolerations = json.Decoder(wire.Tolerations).decode

_shapes: WeakValueDictionary[bytes, Shape] = WeakValueDictionary()
_profiles: WeakValueDictionary[bytes, Profile] = WeakValueDictionary()
_placements: WeakValueDictionary[bytes, Placement] = WeakValueDictionary()


def _digest(*parts: object) -> bytes:
    return sha256(_encode(parts)).digest()[:15]


def labels_of(metadata: wire.Metadata) -> dict[str, str]:
    return _labels(metadata.labels) or {}


def controller_of(metadata: wire.Metadata) -> Ref | None:
    """A static pod's Node owns it, but is no workload."""
    for owner in _owners(metadata.owner_references) or ():
        if owner.controller and owner.kind != "Node":
            return Ref(*map(intern, (owner.api_version, owner.kind, owner.name, owner.uid)))
    return None


def shape_of(spec: wire.PodSpec) -> Shape:
    key = _digest(
        spec.containers,
        spec.init_containers,
        spec.resources,
        spec.overhead,
        spec.runtime_class_name,
    )
    if (shape := _shapes.get(key)) is None:
        containers = [
            _part(
                c.name, "sidecar" if c.restart_policy == "Always" else "init container", c.resources
            )
            for c in spec.init_containers
        ]
        containers += (_part(c.name, "container", c.resources) for c in spec.containers)
        shape = _shapes[key] = Shape(
            tuple(containers),
            None if spec.resources == wire.NULL else _part("", "pod", spec.resources),
            parse_amounts(_quantities(spec.overhead)),
            bool(spec.runtime_class_name),
        )
    return shape


def _part(name: str, role: Role, raw: Raw) -> Container:
    return Container(intern(name), role, *_amounts(bytes(raw)))


@lru_cache(maxsize=2048)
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
    kills = _oom_kills(status)
    if status.phase in ("Succeeded", "Failed"):
        notes = metadata.annotations
        flagged = notes.reason or notes.policies or names.VIOLATION_LABEL in labels_of(metadata)
        if not kills and not flagged:
            return None
        return Pod(metadata.uid, profile_of(pod), False, None, None, kills)
    live = metadata.deletion_timestamp is None
    if spec.node_name:
        return Pod(metadata.uid, profile_of(pod), live, intern(spec.node_name), None, kills)
    return Pod(metadata.uid, profile_of(pod), live, None, _rejection(pod) if live else None, kills)


def profile_of(pod: wire.Pod) -> Profile:
    metadata = pod.metadata
    shape, notes = shape_of(pod.spec), metadata.annotations
    # A profile keeps its shape alive, so the shape's id can't be reused while this key exists.
    key = _digest(id(shape), metadata.labels, notes, metadata.owner_references)
    if (profile := _profiles.get(key)) is None:
        label = labels_of(metadata).get(names.VIOLATION_LABEL)
        flag = _flag(label, notes.reason, notes.policies)
        profile = _profiles[key] = Profile(
            shape,
            bytes(metadata.labels),
            controller_of(metadata),
            intern(notes.defaulted),
            flag,
        )
    return profile


@lru_cache(maxsize=2048)
def _flag(label: str | None, reason: str | None, policies: str) -> Flag:
    names = tuple(map(intern, policies.split(","))) if policies else ()
    return Flag(label and intern(label), reason and intern(reason), names)


def _rejection(pod: wire.Pod) -> Rejection | None:
    for found in _conditions(pod.status.conditions) or ():
        if found.type == "PodScheduled" and scheduler.is_rejection(found.status, found.reason):
            since = found.last_transition_time or pod.metadata.creation_timestamp
            return Rejection(
                scheduler.insufficient_resources(found.message),
                convert(since, datetime).timestamp() if since else 0.0,
                _placement(pod.spec),
            )
    return None


def _placement(spec: wire.PodSpec) -> Placement:
    key = _digest(spec.node_selector, spec.affinity, spec.tolerations)
    if (placement := _placements.get(key)) is None:
        nodes = (_affinity(spec.affinity) or wire.Affinity()).node_affinity
        required = nodes.required_during_scheduling_ignored_during_execution if nodes else None
        placement = _placements[key] = Placement(
            tuple((_labels(spec.node_selector) or {}).items()),
            (required.node_selector_terms or ()) if required else None,
            _tolerations(spec.tolerations) or (),
        )
    return placement


def _oom_kills(status: wire.PodStatus) -> tuple[str, ...]:
    kills: tuple[str, ...] = ()
    for raw in (status.init_container_statuses, status.container_statuses):
        if b"OOMKilled" in bytes(raw):
            kills += tuple(dict.fromkeys(_kills_in(raw)))
    return kills


def _kills_in(raw: Raw) -> Iterator[str]:
    """A kill keeps its identity as it moves from `state` to `lastState`."""
    for container in _statuses(raw):
        for ended in (container.last_state.terminated, container.state.terminated):
            if ended and ended.reason == "OOMKilled":
                yield f"{container.name} {ended.finished_at} {ended.container_id}"
