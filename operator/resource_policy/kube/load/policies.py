"""The first step in loading a Snapshot: the namespaces, the policies and the server's version."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import MsgspecError, json
from msgspec.structs import replace
from pydantic import ValidationError

from resource_policy.api import names
from resource_policy.api.applied import AppliedSpec, AppliedStatus
from resource_policy.core.apiserver.versions import version_warnings
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.model.snapshot import AppliedView, Snapshot
from resource_policy.core.policy.applied import budget_in, policies_in
from resource_policy.kube.client.errors import ApiError, ClusterError
from resource_policy.kube.client.version import server_version
from resource_policy.kube.decode import kinds, wire
from resource_policy.kube.load.cluster import Cluster, unless
from resource_policy.kube.load.scope import NamespaceScope


def outline(cluster: Cluster, scope: NamespaceScope, with_policies: bool = True) -> Snapshot:
    namespaces = namespaces_in(cluster, scope)
    policies = _policies(cluster, scope) if with_policies else {}
    cluster.lists_policies = policies is not None
    told = ((name, _told(cluster, name)) for name in (namespaces if policies is None else ()))
    views = {name: view for name, view in told if view}
    version = server_version(cluster.client)
    cluster.notes += version_warnings(version)
    snapshot = Snapshot(
        now=datetime.now(UTC),
        version=version,
        policies=policies or {},
        namespaces=namespaces,
        applied=views,
    )
    unread = policies is None and len(views) < len(namespaces)
    if len(namespaces) == len(views) == 1:  # A change can then replace or delete them.
        snapshot = replace(snapshot, policies=views.popitem()[1].policies, applied={})
    return cluster.noted(snapshot, policies=unread, groups=not scope.everywhere)


def namespaces_in(cluster: Cluster, scope: NamespaceScope) -> dict[str, Namespace]:
    found = {}
    for name in scope.names:
        _, namespace = kinds.NAMESPACES.decode(cluster.get(kinds.NAMESPACES, None, name))
        assert isinstance(namespace, Namespace)
        found[name] = namespace
    if scope.selector or not scope.names:
        listed = cluster.list(kinds.NAMESPACES.narrowed(scope.selector)).get("", {})
        found = {name: home for name, home in listed.items() if name in found or not scope.names}
    if not (found or scope.everywhere):
        raise ClusterError(
            f"no namespace{' that -n names' if scope.names else ''} matches -l {scope.selector}"
        )
    # The admission policy leaves out the namespace that the operator was installed in.
    if data := cluster.get_if_allowed(kinds.ADMISSION_POLICIES, None, names.DENY_ADMISSION_POLICY):
        _, skipped = kinds.ADMISSION_POLICIES.decode(data)
        for name in found.keys() & (skipped if isinstance(skipped, set) else ()):
            found[name] = replace(found[name], protected=True)
    return found


def every_policy(cluster: Cluster) -> dict[str, Policy]:
    found: dict[str, Policy] = {}
    with unless(404):
        found = cluster.list(kinds.POLICIES).get("", {})
    if any(p.spec and p.spec.acts_at_admission for p in found.values()) and _is_unarmed(cluster):
        detail = (
            f"the admission policy {names.DENY_ADMISSION_POLICY} is missing, so the server"
            " admits what is shown here as denied; install the operator again"
        )
        cluster.notes.append(Finding.of(Check.NOT_IN_FORCE, "Warn and Deny are off", detail))
    told = (warning for policy in found.values() for warning in policy.status.get("warnings", ()))
    if gate := next((w for w in told if w["rule"] == Check.BUDGET_GATE_UNREACHABLE), None):
        cluster.notes.append(
            Finding.of(Check.BUDGET_GATE_UNREACHABLE, "the operator says", gate["message"])
        )
    return found


def applied_in(cluster: Cluster, namespace: str) -> AppliedView | None:
    if data := cluster.get_if_allowed(kinds.APPLIED, namespace, names.APPLIED):
        with suppress(MsgspecError, ValidationError):
            found = json.decode(data, type=wire.Policy)
            spec, status = (
                AppliedSpec.model_validate(found.spec),
                AppliedStatus.model_validate(found.status),
            )
            return AppliedView(
                policies=policies_in(namespace, spec), budget=budget_in(spec, status.budget)
            )
    return None


def _policies(cluster: Cluster, scope: NamespaceScope) -> Mapping[str, Policy] | None:
    if scope.everywhere:
        return every_policy(cluster)
    with unless(403):
        return every_policy(cluster)
    return None


def _told(cluster: Cluster, name: str) -> AppliedView | None:
    """For someone who may not list the policies, those that the namespace's own object shows."""
    if (view := applied_in(cluster, name)) and view.policies:
        return view
    why = (
        f"you may not list them, and {name} has no {names.APPLIED_KIND} that you can"
        " read: either no policy selects it, or the operator hasn't written one"
    )
    cluster.not_checked("policies", "policies", why)
    return None


def _is_unarmed(cluster: Cluster) -> bool:
    try:
        cluster.get(kinds.ADMISSION_POLICIES, None, names.DENY_ADMISSION_POLICY)
    except ApiError as error:
        return error.status == 404
    return False
