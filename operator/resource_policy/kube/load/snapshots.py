"""Loading a Snapshot. Each step takes one, and gives another with more of the cluster in it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from itertools import chain

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quota import QuotaTerms, device_of
from resource_policy.core.apiserver.quota import counts_claims
from resource_policy.core.changes.change import Apply, Change
from resource_policy.core.evaluate.rules import relatives
from resource_policy.core.model.next_pods import Evidence
from resource_policy.core.model.records import Owned, Policy, Workload
from resource_policy.core.model.snapshot import AppliedView, ByNamespace, Snapshot
from resource_policy.kube.decode import kinds
from resource_policy.kube.decode.constraints import ConstraintReader
from resource_policy.kube.decode.page_details import PageDetails
from resource_policy.kube.load.cluster import Cluster, Listing, unless
from resource_policy.kube.load.policies import applied_in, namespaces_in
from resource_policy.kube.load.scope import NamespaceScope

Step = Callable[[Cluster, Snapshot], Snapshot]


def load(
    cluster: Cluster, outlined: Snapshot, templates: bool = False, placing: bool = False
) -> Snapshot:
    """All that bears on its namespaces. With `placing`, also on where their pods may run."""
    read = partial(with_workloads, templates=templates, placing=placing)
    return with_groups(cluster, outlined, read)


def with_rules(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """Just the LimitRanges and quotas, as far as they may be read."""
    ranges = cluster.list_if_allowed(kinds.LIMIT_RANGES, snapshot.namespaces)
    quotas = cluster.list_if_allowed(kinds.QUOTAS, snapshot.namespaces)
    return cluster.noted(
        replace(snapshot, limit_ranges=ranges or {}, quotas=quotas or {}), quotas=quotas is None
    )


def with_workloads(
    cluster: Cluster,
    snapshot: Snapshot,
    within: Collection[str] | None = None,
    *,
    templates: bool = False,
    placing: bool = False,
    coming: Iterable[QuotaTerms] | None = None,
) -> Snapshot:
    """With their rules, and with whatever else the quotas count.

    `coming` are the quotas that a change brings. Any change can bear on claims.
    """
    if within is None and snapshot.unread.groups:
        within = snapshot.namespaces
    workloads: Listing[Workload] = {}
    constraints = ConstraintReader()
    pages = PageDetails(templates, constraints if placing else None)
    for kind in kinds.WORKLOADS:
        listed = cluster.list_if_allowed(
            kind, within, partial(pages.at_workloads, jobs=kind.name == "Job")
        )
        for namespace, found in (listed or {}).items():
            workloads.setdefault(namespace, {}).update({w.ref.uid: w for w in found.values()})
    ranges, pods = (
        cluster.list(kinds.LIMIT_RANGES, within),
        cluster.list(kinds.PODS, within, pages.at_pods),
    )
    quotas = cluster.list_if_allowed(kinds.QUOTAS, within)
    terms = [
        *(q.quota.terms for own in (quotas or {}).values() for q in own.values()),
        *(coming or ()),
    ]
    keys = {key for found in terms for key in found.hard}
    by_class = any(t.scope_name == "PriorityClass" for found in terms for t in found.conditions)
    snapshot = replace(
        snapshot,
        policies=_with_known_uids(snapshot.policies, ranges, quotas or {}),
        applied={
            name: replace(view, policies=_with_known_uids(view.policies, ranges, quotas or {}))
            for name, view in snapshot.applied.items()
        },
        limit_ranges=ranges,
        quotas=quotas or {},
        pods=pods,
        finished_pods=pages.finished,
        every_pod=pods if within is None else None,
        workloads=workloads,
        autoscalers=cluster.list_if_allowed(kinds.AUTOSCALERS, within) or {},
        vertical=cluster.list_if_served(kinds.VERTICAL_AUTOSCALERS, within),
        failures=cluster.list_if_allowed(kinds.FAILURES, within) or {},
        claims=cluster.list_if_allowed(kinds.CLAIMS, within)
        if coming is not None or any(map(counts_claims, keys))
        else None,
        priority_classes=(cluster.list_if_allowed(kinds.PRIORITY_CLASSES) or {}).get("", {})
        if by_class
        else {},
        pod_states=constraints.pods,
        template_states=constraints.templates,
        details=pages.details,
        releases=pages.releases,
        templates=pages.templates,
        kills=pages.kills,
        evidence=Evidence(pages.past),
    )
    snapshot = with_nodes(cluster, snapshot) if any(map(device_of, keys)) else snapshot
    return cluster.noted(snapshot, quotas=quotas is None)


def with_groups(
    cluster: Cluster,
    snapshot: Snapshot,
    read: Step,
    change: Change | None = None,
    alone: Step | None = None,
) -> Snapshot:
    """`read` for its namespaces, and for all that share a budget with them on either side.

    For a user who may not read all of those, what the operator says of them stands in, and the
    namespace is read `alone`.
    """

    def related(side: Snapshot) -> set[str]:
        return relatives(snapshot.namespaces, side, *([change.apply(side)] if change else []))

    if not snapshot.unread.groups:
        return _with_held_room(cluster, read(cluster, snapshot))
    if not related(snapshot):
        return (alone or read)(cluster, snapshot)
    trial = Cluster(cluster.client, cluster.progress)
    with unless(403):
        if cluster.lists_policies:
            every = {**namespaces_in(trial, NamespaceScope()), **snapshot.namespaces}
            wanted = {*snapshot.namespaces, *related(replace(snapshot, namespaces=every))}
            found = read(
                trial, replace(snapshot, namespaces={name: every[name] for name in wanted})
            )
            if not trial.notes:
                return cluster.noted(_with_held_room(cluster, found), groups=False)
    views = {n: applied_in(cluster, n) for n in snapshot.namespaces if n not in snapshot.applied}
    told = {name: AppliedView(budget=view.budget) for name, view in views.items() if view}
    return (alone or read)(cluster, replace(snapshot, applied={**snapshot.applied, **told}))


def with_nodes(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """Unless the user may not list them."""
    with unless(403):
        if snapshot.nodes is None:
            snapshot = replace(snapshot, nodes=cluster.list(kinds.NODES).get("", {}))
    return cluster.noted(snapshot)


def with_webhooks(cluster: Cluster, snapshot: Snapshot, change: Apply | None = None) -> Snapshot:
    """They matter only where a workload may have no pod to show what they do."""
    live = (
        w
        for found in snapshot.workloads.values()
        for w in found.values()
        if not (w.owner or w.finished)
    )
    podless = (w for w in live if w.short or not w.replicas or w.ref.kind == "CronJob")
    new = (
        w.template
        for deploy in (change.deploys.values() if change else ())
        for w in deploy.workloads
    )
    seen = {*snapshot.evidence.past, *snapshot.evidence.admitted}
    if (change and change.namespaces) or any(w.ref.uid not in seen for w in chain(podless, new)):
        found = (cluster.list_if_allowed(kinds.WEBHOOKS) or {}).get("", {})
        snapshot = replace(snapshot, webhooks=[hook for hooks in found.values() for hook in hooks])
    return cluster.noted(snapshot)


def _with_held_room(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    marked = [name for name, own in snapshot.quotas.items() if any(q.gated for q in own.values())]
    with unless(403, 404):
        found = cluster.list(kinds.HELD_ROOM, marked)
        held = {name: own[names.APPLIED] for name, own in found.items() if names.APPLIED in own}
        return replace(snapshot, held_room=held)
    return snapshot


def _with_known_uids(
    policies: Mapping[str, Policy], *objects: ByNamespace[Owned]
) -> dict[str, Policy]:
    """Policies read from an AppliedResourcePolicy have no UID, but the objects that they own do."""
    owners = (found.policy for kind in objects for own in kind.values() for found in own.values())
    uids = {owner.name: owner.uid for owner in owners if owner}
    return {n: replace(p, uid=p.uid or uids.get(n, "")) for n, p in policies.items()}
