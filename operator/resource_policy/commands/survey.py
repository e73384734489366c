"""`resource-policy survey`: who has what capacity, how pods set resources, and a first policy."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.api.resource_names import is_extended
from resource_policy.commands.recommend import measured
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.model.findings import Finding, not_checked, some_names
from resource_policy.core.model.resources import CPU_AND_MEMORY
from resource_policy.core.policy.selecting import is_protected
from resource_policy.core.reports.capacity import (
    Footprint,
    Prices,
    cpu_and_memory,
    footprint_of,
    together,
)
from resource_policy.core.reports.pools import Pool, Promised, pools_of, promised_in
from resource_policy.core.reports.survey import Draft, Survey, draft, survey_of
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.nodes import with_every_pod
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import with_workloads
from resource_policy.prometheus.history import UsageReader

DRAFT = "baseline"
_NO_LABEL = "(none)"


@dataclass(frozen=True, kw_only=True)
class Surveyed:
    groups: dict[str, Footprint]
    """The worst first."""
    allocatable: Amounts | None
    namespaces: dict[str, Survey]
    total: Survey
    notes: list[Finding]
    prices: Prices | None
    pools: list[Pool] | None
    """None for a user who may not list nodes."""
    promised: Promised


@dataclass(frozen=True, kw_only=True)
class Drafted:
    draft: Draft
    total: Survey
    notes: Sequence[Finding]


def survey(
    cluster: Cluster,
    scope: NamespaceScope,
    by: str | None,
    reader: UsageReader | None,
    prices: Prices | None = None,
    pool_label: str | None = None,
) -> Surveyed:
    snapshot = with_workloads(cluster, outline(cluster, scope, with_policies=bool(reader)))
    snapshot, members = with_every_pod(cluster, snapshot), dict[str, list[Footprint]]()
    evaluation = evaluate(snapshot)
    for name in cluster.track(sorted(snapshot.namespaces), "Adding up"):
        advice = measured(reader, evaluation.alone(name)) if reader else None
        active = (w.replicas or w.on_schedule for w in snapshot.workloads.get(name, {}).values())
        if scope.names or snapshot.pods.get(name) or snapshot.quotas.get(name) or any(active):
            group = (snapshot.namespaces[name].labels.get(by) or _NO_LABEL) if by else name
            members.setdefault(group, []).append(footprint_of(snapshot, name, advice))
    notes = [*snapshot.unread.notes, *(reader.conclude() if reader else ())]
    if by and members.keys() == {_NO_LABEL}:
        why = f'no namespace with workloads has the label "{by}"'
        notes.append(not_checked("groups", "groups were not checked", why))
    asked = {name for parts in members.values() for part in parts for name in part.every_request}
    if prices and (
        free := sorted(
            name for name in asked - prices.keys() if name in CPU_AND_MEMORY or is_extended(name)
        )
    ):
        why = f"pods request {some_names(free, 8)}, and the file has no price for that"
        notes.append(not_checked("prices", "some resources are left out of the costs", why))
    added = ((name, together(parts)) for name, parts in members.items())
    surveys = {name: survey_of(snapshot, name) for name in sorted(snapshot.namespaces)}
    return Surveyed(
        groups=dict(sorted(added, key=lambda entry: entry[1].gravity, reverse=True)),
        allocatable=None if snapshot.nodes is None else cpu_and_memory(snapshot.node_sizes),
        namespaces=surveys,
        total=_added_up(surveys.values()),
        notes=notes,
        prices=prices,
        pools=None if snapshot.nodes is None else pools_of(snapshot, pool_label),
        promised=promised_in(snapshot),
    )


def draft_policy(cluster: Cluster, scope: NamespaceScope) -> Drafted:
    snapshot = with_workloads(cluster, outline(cluster, scope), coming=())
    # No policy can select the others, so they have no say in a draft.
    open_ = [n for n, home in sorted(snapshot.namespaces.items()) if not is_protected(home)]
    total = _added_up(survey_of(snapshot, name) for name in open_)
    selector: dict[str, Any] = {}
    if len(scope.names) == 1:
        selector = {"matchLabels": {names.NAMESPACE_NAME_LABEL: scope.names[0]}}
    elif not scope.names and re.fullmatch(r"([\w./-]+=[\w.-]+,)+", f"{scope.selector},"):
        selector = {"matchLabels": dict(term.split("=") for term in scope.selector.split(","))}
    elif not scope.everywhere:
        term = {
            "key": names.NAMESPACE_NAME_LABEL,
            "operator": "In",
            "values": sorted(snapshot.namespaces),
        }
        selector = {"matchExpressions": [term]}
    return Drafted(
        draft=draft(DRAFT, total, snapshot, open_, selector),
        total=total,
        notes=snapshot.unread.notes,
    )


def _added_up(surveys: Iterable[Survey]) -> Survey:
    total = Survey()
    for found in surveys:
        total.add(found)
    return total
