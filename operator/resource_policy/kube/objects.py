"""Decoding policies, namespaces, LimitRanges and nodes."""

from sys import intern
from typing import Any
from weakref import WeakValueDictionary

from msgspec import convert, json
from msgspec.structs import replace
from pydantic import ValidationError

from resource_policy.api import names
from resource_policy.api.limits import stored_limit
from resource_policy.api.model import field_errors
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.quantity import parse_amounts
from resource_policy.core.model.limits import Range
from resource_policy.core.model.placement import CORDON, Node
from resource_policy.core.model.records import LimitRange, Namespace, Policy, Ref
from resource_policy.core.policy.selection import policy_from
from resource_policy.kube import wire
from resource_policy.kube.pods import labels_of

_ranges: WeakValueDictionary[bytes, Range] = WeakValueDictionary()


def policy_record(found: wire.Policy) -> Policy | None:
    """An invalid policy is a record too. One that is being deleted counts as gone."""
    metadata = found.metadata
    if metadata.deletion_timestamp:
        return None
    try:
        policy = policy_from(metadata.name, ResourcePolicySpec.model_validate(found.spec))
    except ValidationError as error:
        priority = found.spec.get("priority") if isinstance(found.spec, dict) else None
        policy = Policy(
            metadata.name,
            None,
            priority=priority if isinstance(priority, int) else 0,
            error="; ".join(map(str, field_errors(error, ("spec",)))),
        )
    return replace(
        policy,
        uid=metadata.uid,
        generation=metadata.generation,
        resource_version=metadata.resource_version,
        status=found.status,
    )


def namespace_record(found: wire.Namespace) -> Namespace:
    metadata = found.metadata
    labels = _shared_labels(metadata) | {names.NAMESPACE_NAME_LABEL: metadata.name}
    return Namespace(metadata.name, labels, metadata.deletion_timestamp is not None)


def limit_range_record(found: wire.LimitRange) -> LimitRange:
    metadata, items = found.metadata, found.spec.limits or []
    key = json.encode((metadata.name, items))
    if (shared := _ranges.get(key)) is None:
        shared = _ranges[key] = Range(metadata.name, tuple(map(stored_limit, items)))
    owners = json.decode(metadata.owner_references, type=list[dict[str, Any]] | None) or []
    policies = [convert(owner, wire.Owner) for owner in owners if _is_policy(owner)]
    return LimitRange(
        shared,
        metadata.uid,
        metadata.resource_version,
        labels_of(metadata).get(names.MANAGED_BY_LABEL) == names.OPERATOR,
        next((Ref(names.API_VERSION, names.KIND, o.name, o.uid) for o in policies), None),
        tuple(owner for owner in owners if not _is_policy(owner)),
    )


def _is_policy(owner: dict[str, Any]) -> bool:
    group = str(owner.get("apiVersion")).partition("/")[0]
    return (group, owner.get("kind")) == (names.GROUP, names.KIND)


def node_record(found: wire.Node) -> Node:
    taints = [taint for taint in found.spec.taints if taint.effect in ("NoSchedule", "NoExecute")]
    if found.spec.unschedulable and CORDON not in taints:
        taints.append(CORDON)
    allocatable = parse_amounts(found.status.allocatable)
    return Node(found.metadata.name, allocatable, _shared_labels(found.metadata), tuple(taints))


def _shared_labels(metadata: wire.Metadata) -> dict[str, str]:
    return {intern(key): intern(value) for key, value in labels_of(metadata).items()}
