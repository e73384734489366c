"""`resource-policy plan`: what a change would alter or break. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.commands.ignoring import Ignoring
from resource_policy.commands.inputs import FailOn, fails
from resource_policy.commands.judgement import Located, at_policies
from resource_policy.commands.planned import (
    coming_objects,
    coming_quotas,
    ignored,
    planned,
    templates_in,
    with_templates_of,
)
from resource_policy.core.changes.budgets import Caps, GroupChanges, group_changes, with_group_sums
from resource_policy.core.changes.change import Apply
from resource_policy.core.changes.diff import Preview, diff, of_deploy_alone
from resource_policy.core.evaluate.evaluation import evaluate
from resource_policy.core.evaluate.policies import overbooked_in, unmatched, warnings_on
from resource_policy.core.evaluate.rules import relatives
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.records import is_custom
from resource_policy.core.model.snapshot import Snapshot
from resource_policy.core.policy.desired import NO_DECISION
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.core.simulation.fates import WorkloadId
from resource_policy.core.simulation.rollouts import Findings, NextPods
from resource_policy.files.errors import InputError
from resource_policy.files.load import read_all
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.manifest import Spot
from resource_policy.files.manifests.passed_over import count_words
from resource_policy.kube.load.asking import with_answers
from resource_policy.kube.load.cluster import Cluster
from resource_policy.kube.load.nodes import with_room
from resource_policy.kube.load.policies import outline
from resource_policy.kube.load.scope import NamespaceScope
from resource_policy.kube.load.snapshots import with_groups, with_webhooks, with_workloads

_CUSTOM_OWNERS = Finding.of(
    Check.KIND_NOT_CHECKED,
    "owners of custom kinds are judged by their pods and FailedCreate Events",
    "one that has neither now, or a kind of pod that it hasn't made lately, was not checked",
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    previews: list[Preview]
    groups: GroupChanges
    warnings: list[Located]
    """On the files."""
    notes: list[Finding]
    ignored: int = 0

    def without(self, ignoring: Ignoring) -> "Plan":
        previews = [
            replace(
                found,
                effects=[
                    replace(e, findings=ignoring.kept(e.findings, e.ref.kind))
                    for e in found.effects
                ],
                others=tuple(
                    (ref, kept)
                    for ref, own in found.others
                    if (kept := ignoring.kept(own, ref.kind))
                ),
                guardrails=ignoring.kept(found.guardrails),
            )
            for found in self.previews
        ]
        warnings = [warning for warning in self.warnings if ignoring.keeps(warning.finding)]
        notes = list(ignoring.kept(self.notes))
        return Plan(
            previews=previews,
            groups=self.groups,
            warnings=warnings,
            notes=notes,
            ignored=ignoring.count,
        )

    def fails(self, fail_on: FailOn) -> bool:
        on_files = (warning.finding for warning in self.warnings)
        return fails(chain(self.notes, on_files, *(p.findings for p in self.previews)), fail_on)


def files_to_plan(paths: list[str], namespace: str) -> Manifests:
    """Objects that name no namespace go to that one."""
    found = read_all(paths, namespace) if paths else Manifests()
    if found.errors:
        raise ExceptionGroup("", found.errors)
    judged = found.policies, found.namespaces, found.limit_ranges, found.quotas, found.subjects
    if paths and not any((*judged, found.autoscalers, found.vertical)):
        cause = f"no {names.KIND} found, nor a Namespace, LimitRange, ResourceQuota or workload"
        others = count_words(found.passed_over.counts())
        raise InputError(f"{cause}; it holds {others}" if others else cause, ", ".join(paths))
    return found


def plan(
    cluster: Cluster,
    found: Manifests,
    only: str | None,
    *,
    delete: Sequence[str] = (),
    at: datetime | None = None,
    ask: bool = False,
) -> Plan:
    snapshot, change = _loaded(cluster, found, only, delete, at, ask)
    ruled, deployed = _scope(snapshot, change)
    before, after = evaluate(snapshot), evaluate(change.apply(snapshot))
    without = evaluate(replace(change, deploys={}).apply(snapshot))
    touched = sorted(ruled | deployed)
    sharing = set() if snapshot.unread.groups else relatives(touched, snapshot, after.snapshot)
    groups = group_changes(Caps(before, sharing), Caps(after, sharing))
    each = (
        diff(before, after, name)
        if name in ruled
        else of_deploy_alone(diff(before, after, name), diff(before, without, name))
        for name in touched
    )
    previews = list(with_group_sums(each, groups))
    if snapshot.scheduling.loaded and snapshot.nodes:
        homes = sorted(change.deploys.keys() & snapshot.namespaces.keys())
        previews = _with_nodes_verdicts(previews, NextPods(after).of_deploy(homes))

    policies, overbooked = change.policies.values(), [*overbooked_in(after, sharing)]
    unused = () if only else unmatched(policies, after.snapshot)
    warnings = at_policies(found, chain(warnings_on(policies, after, touched), unused, overbooked))
    warnings += (Located(finding, Spot(file, line)) for finding, file, line in found.notes)
    notes = after.notes(touched)
    if change.namespaces:
        notes += (note for note in overbooked if note.key.policy not in found.policies)
    keys = {p.namespace: [*key_findings(p.rules.quotas, p.uses)] for p in previews if p.effects}
    notes += (*ignored(found), *(f for _, f in said_once(keys, (w.finding for w in warnings))))
    live = (effect.ref for p in previews for effect in p.effects if effect.action == "none")
    if any(is_custom(ref) and ref.kind != "Pod" for ref in live):
        notes.append(_CUSTOM_OWNERS)
    return Plan(previews=previews, groups=groups, warnings=warnings, notes=notes)


def _with_nodes_verdicts(previews: list[Preview], found: Findings) -> list[Preview]:
    """A workload that would be preempted may be in a namespace that the change doesn't touch."""
    left = dict(found)
    for number, preview in enumerate(previews):
        own = ((e, left.pop(WorkloadId(preview.namespace, e.ref), ())) for e in preview.effects)
        previews[number] = replace(
            preview, effects=[replace(e, findings=e.findings + more) for e, more in own]
        )
    places = {preview.namespace: number for number, preview in enumerate(previews)}
    for (home, ref), findings in left.items():
        if (at := places.setdefault(home, len(previews))) == len(previews):
            previews.append(
                Preview(
                    namespace=home,
                    decision=NO_DECISION,
                    limits_before=(),
                    limits_after=(),
                    effects=[],
                )
            )
        previews[at] = replace(previews[at], others=(*previews[at].others, (ref, findings)))
    return previews


def _loaded(
    cluster: Cluster,
    found: Manifests,
    only: str | None,
    delete: Sequence[str],
    at: datetime | None,
    ask: bool,
) -> tuple[Snapshot, Apply]:
    """The change, and as much of the cluster as it bears on."""
    snapshot = outline(cluster, NamespaceScope.of(only))
    change = replace(planned(found, cluster, snapshot, delete, only), at=at)
    if only is None:
        snapshot = replace(snapshot, namespaces={**change.namespaces, **snapshot.namespaces})
    for name in sorted(
        {*change.limit_ranges, *change.quotas, *change.deploys} - {*snapshot.namespaces}
    ):
        why = "it is left out by -n" if only else "it doesn't exist"
        cluster.not_checked(f"namespace/{name}", f'the objects for namespace "{name}"', why)
    change = change.within(only) if only else change
    versions = change.versions(snapshot)
    coming, deploying = coming_quotas(change), any(d.workloads for d in change.deploys.values())

    def read(cluster: Cluster, known: Snapshot) -> Snapshot:
        # An invalid policy's selector says nothing about where its objects are.
        everywhere = only or any(policy.spec is None for policy in versions)
        within = known.namespaces if everywhere else set.union(*change.scope(known))
        return with_workloads(
            cluster, known, within, templates=ask, placing=deploying, coming=coming
        )

    snapshot = with_groups(cluster, snapshot, read, change)
    if ask:
        snapshot = _asked(cluster, snapshot, change, found)
    snapshot = with_webhooks(cluster, snapshot, change)
    if deploying:
        snapshot = with_room(cluster, with_templates_of(found, snapshot))
    if only and any(
        p.table and (p.table.overrides or p.table.members) for p in change.policies.values()
    ):
        cluster.not_checked(
            "overrides",
            "whether each override and member matches a namespace",
            "-n leaves them out",
        )
    if (
        snapshot.unread.groups
        and (versions or change.namespaces)
        and relatives(snapshot.namespaces, snapshot, change.apply(snapshot))
    ):
        cluster.not_checked(
            "budgets", "the sums of shared budgets", "you may not read the whole group"
        )
    return cluster.noted(snapshot), change


def _scope(snapshot: Snapshot, change: Apply) -> tuple[set[str], set[str]]:
    """With the namespaces that hold an invalid policy's objects."""
    ruled, deployed = change.scope(snapshot)
    stalled = {policy.name for policy in change.versions(snapshot) if policy.spec is None}
    for name in snapshot.namespaces if stalled else ():
        owned = chain(
            snapshot.limit_ranges.get(name, {}).values(), snapshot.quotas.get(name, {}).values()
        )
        if any(found.policy and found.policy.name in stalled for found in owned):
            ruled.add(name)
    return ruled, deployed - ruled


def _asked(cluster: Cluster, snapshot: Snapshot, change: Apply, found: Manifests) -> Snapshot:
    """Where only a deploy goes, only that is asked about."""
    ruled, deployed = _scope(snapshot, change)
    namespaces = map(evaluate(change.apply(snapshot)).alone, sorted(ruled | deployed))
    snapshot = replace(snapshot, templates={**snapshot.templates, **templates_in(found)})
    return with_answers(
        cluster,
        snapshot,
        namespaces,
        lambda name, tree: name in ruled or bool(tree.deployed),
        coming_objects(found),
    )
