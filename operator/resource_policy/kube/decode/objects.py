"""Decoding policies, namespaces, nodes, and the objects that policies put into namespaces."""

from hashlib import sha256
from sys import intern
from typing import Any
from weakref import WeakValueDictionary

from msgspec import MsgspecError, convert, json
from msgspec.structs import replace
from pydantic import ValidationError

from resource_policy.api import names
from resource_policy.api.limits import stored_limit
from resource_policy.api.model import field_errors
from resource_policy.api.policy import ResourcePolicySpec
from resource_policy.api.quantity import Amounts, parse_amounts
from resource_policy.api.quota import QuotaTerms
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.details import PriorityClass, Webhook
from resource_policy.core.model.limits import Range
from resource_policy.core.model.placement import CORDON, DOWN_TAINTS, Node
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import (
    Applied,
    LimitRange,
    Namespace,
    Policy,
    Ref,
    ResourceQuota,
)
from resource_policy.core.policy.selecting import policy_from
from resource_policy.kube.decode import wire
from resource_policy.kube.decode.pods import labels_of
from resource_policy.kube.decode.workloads import selector_of

_ranges: WeakValueDictionary[bytes, Range] = WeakValueDictionary()
_canonical = json.Encoder(order="sorted").encode


def policy_record(found: wire.Policy) -> Policy | None:
    """An invalid policy is a record too. One that is being deleted counts as gone."""
    metadata = found.metadata
    if metadata.deletion_timestamp:
        # Until the garbage collector has taken its name off its objects, it holds them as they are.
        orphaning = "orphan" in (metadata.finalizers or ())
        return (
            Policy(name=metadata.name, spec=None, uid=metadata.uid, orphaning=True)
            if orphaning
            else None
        )
    try:
        policy = policy_from(metadata.name, ResourcePolicySpec.model_validate(found.spec))
    except ValidationError as error:
        priority = found.spec.get("priority") if isinstance(found.spec, dict) else None
        policy = Policy(
            name=metadata.name,
            spec=None,
            priority=priority if isinstance(priority, int) else 0,
            error="; ".join(map(str, field_errors(error, ("spec",)))),
        )
    return replace(
        policy,
        uid=metadata.uid,
        generation=metadata.generation,
        resource_version=metadata.resource_version,
        status=found.status,
        skips_admission=labels_of(metadata).get(names.ADMISSION_LABEL) == "none",
    )


def namespace_record(found: wire.Namespace) -> Namespace:
    metadata = found.metadata
    labels = _shared_labels(metadata) | {names.NAMESPACE_NAME_LABEL: metadata.name}
    return Namespace(
        name=metadata.name, labels=labels, terminating=metadata.deletion_timestamp is not None
    )


def limit_range_record(found: wire.LimitRange) -> LimitRange:
    metadata, items = found.metadata, found.spec.limits or []
    key = json.encode((metadata.name, items))
    if (shared := _ranges.get(key)) is None:
        shared = _ranges[key] = Range(metadata.name, tuple(map(stored_limit, items)))
    return LimitRange(range=shared, **_marks(metadata))


def quota_record(found: wire.ResourceQuota) -> ResourceQuota:
    used = Amounts(
        {intern(key): amount for key, amount in parse_amounts(found.status.used).items()}
    )
    quota = Quota(intern(found.metadata.name), _quota_terms(bytes(found.spec)), used)
    in_force, notes = _hard(bytes(found.status.hard)), found.metadata.annotations
    enforced = in_force == quota.terms.hard
    return ResourceQuota(
        quota=quota,
        **_marks(found.metadata),
        enforced=enforced,
        in_force=quota.terms.hard if enforced else in_force,
        gated=labels_of(found.metadata).get(names.BUDGET_LABEL) == "true",
        budget_terms=intern(notes.terms),
        obsolete=notes.budget is not None or notes.claim is not None,
    )


@remembered(64, len)
def _hard(raw: bytes) -> Amounts:
    return parse_amounts(json.decode(raw, type=wire.Quantities))


@remembered(1024, len)
def _quota_terms(raw: bytes) -> QuotaTerms:
    spec = json.decode(raw, type=wire.QuotaSpec | None) or wire.QuotaSpec()
    selector = spec.scope_selector.match_expressions if spec.scope_selector else None
    return QuotaTerms(parse_amounts(spec.hard), spec.scopes or (), selector or ())


def applied_record(found: wire.Policy) -> Applied:
    content = content_digest(found.spec) + content_digest(found.status)
    return Applied(content=content, **_marks(found.metadata))


def held_room(found: wire.Policy) -> Amounts | None:
    return parse_amounts(found.status.get("budget", {}).get("held")) or None


def content_digest(content: Any) -> bytes:
    return sha256(_canonical(content)).digest()[:8]


def _marks(metadata: wire.OwnedMetadata) -> dict[str, Any]:
    """The fields of `Owned`."""
    metadata.name = intern(metadata.name)  # Ours have one name in every namespace.
    labelled = labels_of(metadata).get(names.MANAGED_BY_LABEL) == names.OPERATOR
    others = (
        m
        for m in metadata.managed_fields or ()
        if m.manager != names.OPERATOR and not m.subresource
    )
    editor = max(others, key=lambda manager: manager.time, default=wire.Manager()).manager
    policy, rest, heirs = _owners(bytes(metadata.owner_references))
    return {
        "uid": metadata.uid,
        "resource_version": metadata.resource_version,
        "labelled": labelled,
        "policy": policy,
        "other_owners": rest,
        "editor": intern(editor),
        "heirs": heirs,
    }


@remembered(256, len)
def _owners(raw: bytes) -> tuple[Ref | None, tuple[dict[str, Any], ...], tuple[Ref, ...]]:
    """The first policy, the owners that are no policy, and the heirs.

    Once the controlling policy is gone, the first is an heir too, until it is given control.
    """
    owners = json.decode(raw, type=list[dict[str, Any]] | None) or []
    policies = [convert(owner, wire.Owner) for owner in owners if _is_policy(owner)]
    policies.sort(key=lambda owner: not owner.controller)
    refs = tuple(Ref(names.API_VERSION, names.KIND, o.name, o.uid) for o in policies)
    controlled = any(owner.get("controller") for owner in owners)
    others = tuple(owner for owner in owners if not _is_policy(owner))
    return refs[0] if refs else None, others, refs[controlled:]


def _is_policy(owner: dict[str, Any]) -> bool:
    group = str(owner.get("apiVersion")).partition("/")[0]
    return (group, owner.get("kind")) == (names.GROUP, names.KIND)


def node_record(found: wire.Node) -> Node:
    taints = [taint for taint in found.spec.taints if taint.effect in ("NoSchedule", "NoExecute")]
    if found.spec.unschedulable and CORDON not in taints:
        taints.append(CORDON)
    allocatable = parse_amounts(found.status.allocatable)
    ready = next((c.status for c in found.status.conditions or () if c.type == "Ready"), "")
    tainted = next((DOWN_TAINTS[taint.key] for taint in taints if taint.key in DOWN_TAINTS), "")
    down = {"False": "NotReady", "Unknown": "unreachable"}.get(ready, tainted)
    labels = _shared_labels(found.metadata)
    return Node(
        name=found.metadata.name,
        allocatable=allocatable,
        labels=labels,
        taints=tuple(taints),
        down=down,
    )


def skipped_namespaces(found: wire.AdmissionPolicy) -> set[str]:
    terms = found.spec.match_constraints.namespace_selector.match_expressions
    by_name = (t for t in terms if (t.key, t.operator) == (names.NAMESPACE_NAME_LABEL, "NotIn"))
    return {name for term in by_name for name in term.values}


def priority_class_record(found: wire.PriorityClass) -> PriorityClass:
    return PriorityClass(
        found.metadata.name, found.value, found.global_default, found.preemption_policy != "Never"
    )


def pod_webhooks(found: wire.Webhooks) -> list[Webhook]:
    """Those that are called when a pod is created."""
    return [
        Webhook(hook.name, selector_of(hook.namespace_selector), selector_of(hook.object_selector))
        for hook in found.webhooks
        if any(
            {"", "*"} & {*rule.api_groups}
            and {"CREATE", "*"} & {*rule.operations}
            and {"pods", "*", "*/*"} & {*rule.resources}
            for rule in hook.rules
        )
    ]


def last_applied_labels(data: bytes) -> set[str] | None:
    """The labels that `kubectl apply` set on an object, and so removes when a file drops them."""
    notes = json.decode(data, type=wire.Annotated).metadata.annotations or {}
    try:
        applied = json.decode(
            str(notes.get("kubectl.kubernetes.io/last-applied-configuration")), type=wire.Namespace
        )
        return set(labels_of(applied.metadata))
    except MsgspecError:
        return None


def _shared_labels(metadata: wire.Metadata) -> dict[str, str]:
    return {intern(key): intern(value) for key, value in labels_of(metadata).items()}
