"""`resource-policy plan`: what a change would alter or break. It writes nothing."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.cli.groups import planned_budgets, read_relatives
from resource_policy.cli.render.plan_text import print_plan
from resource_policy.cli.render.results import (
    assessment_json,
    finding_json,
    identity_json,
    podless_json,
    quota_amounts_json,
    requests_json,
    use_json,
)
from resource_policy.cli.render.terminal import print_json, print_notes, say
from resource_policy.commands.inputs import fails, moment, report_errors
from resource_policy.commands.offline import Located, overbooking, warnings_of
from resource_policy.commands.planned import (
    change_in,
    coming_objects,
    deletions,
    ignored,
    settle_namespace,
    templates_in,
    unmatched,
)
from resource_policy.core.budgets.limits import overbooked
from resource_policy.core.changes.budgets import GroupChanges, GroupLine, with_groups
from resource_policy.core.changes.change import Change, holds_objects_of, with_known_uids
from resource_policy.core.changes.diff import (
    Preview,
    quota_homes,
    total_requested,
)
from resource_policy.core.changes.previews import Previewer
from resource_policy.core.evaluate.deploys import NO_DEPLOY
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import default_class
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.records import is_custom
from resource_policy.core.policy.warnings.crossings import crossings
from resource_policy.core.quotas.keys import key_findings, said_once
from resource_policy.files.errors import InputError
from resource_policy.files.load import read_all
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.manifests.passed_over import count_words
from resource_policy.kube.load.asking import ask_server, askable, read_webhooks
from resource_policy.kube.load.cluster import Cluster, Connection, Contents, connect

_CUSTOM_OWNERS = Finding.of(
    Check.KIND_NOT_CHECKED,
    "owners of custom kinds are judged by their pods and FailedCreate Events",
    "one that has neither now, or a kind of pod that it hasn't made lately, was not checked",
)


def plan(
    paths: list[str],
    connection: Connection,
    namespace: str | None,
    output: str,
    limit: int,
    delete: Sequence[str] = (),
    at: str | None = None,
    fail_on: str = "error",
    ask: bool = False,
) -> int:
    now, later = datetime.now(UTC), moment(at) if at else None
    found = read_all(paths, namespace or "") if paths else Manifests()
    if found.errors:
        report_errors(found.errors)
        return 2
    judged = found.policies, found.namespaces, found.limit_ranges, found.quotas, found.subjects
    if paths and not any((*judged, found.autoscalers)):
        cause = f"no {names.KIND} found, nor a Namespace, LimitRange, ResourceQuota or workload"
        others = count_words(found.passed_over.counts())
        raise InputError(cause + (f"; it holds {others}" if others else ""), ", ".join(paths))
    with connect(connection) as cluster:
        namespaces, before = cluster.namespaces(namespace), cluster.policies_in(namespace)
        version = cluster.version()
        deleted, removed = deletions(delete, cluster, before, namespace)
        settle_namespace(found, connection.credentials.namespace())
        change = replace(change_in(found, cluster, namespaces, deleted, later), removed=removed)
        if namespace is None:
            namespaces = {**change.namespaces, **namespaces}
        for name in sorted(
            {*change.limit_ranges, *change.quotas, *change.deploys} - namespaces.keys()
        ):
            cluster.not_checked(
                f'the objects for namespace "{name}"',
                "it is left out by -n" if namespace else "it doesn't exist",
            )
        change = change.within(namespace) if namespace else change
        versions, policies = change.versions(before, now), (before, change.policies_after(before))
        relatives, alone = None, None
        if namespace and change.relatives([namespace], namespaces, policies, now):
            # What it takes of a budget bears on the rest of its group, so those are judged too.
            related = partial(change.relatives, [namespace], policies=policies, now=now)
            relatives = read_relatives(
                cluster, namespaces[namespace], related, claims=True, templates=ask
            )
            namespaces, alone = (
                (relatives.namespaces, None) if relatives else (namespaces, namespace)
            )
        ruled = change.scope(namespaces, versions, now)
        deployed = change.deploys.keys() & namespaces.keys()
        ruled |= change.relatives(ruled, namespaces, policies, now)
        deployed = (deployed | change.relatives(deployed, namespaces, policies, now)) - ruled
        # An invalid policy's selector says nothing about where its objects are.
        stalled = {policy.name for policy in versions if policy.spec is None}
        wanted = namespaces if stalled else ruled | deployed
        contents = relatives.contents if relatives else cluster.contents(wanted, True, ask)
        if stalled:
            ruled |= {name for name in namespaces if holds_objects_of(contents.of(name), stalled)}
        _look_further(cluster, contents, found, change, ruled, deployed, ask)
        tables = [policy.table for policy in change.policies.values() if policy.table]
        if namespace and any(table.overrides or table.members for table in tables):
            what = "whether each override and member matches a namespace"
            cluster.not_checked(what, "-n leaves them out")
        if namespace:
            before = with_known_uids(before, contents.of(namespace))
            policies = before, change.policies_after(before)
        previewer = Previewer(change, policies, namespaces, contents.of, version, now)
        budgets = planned_budgets(cluster, previewer, ruled | deployed, alone)
        if alone and (versions or change.namespaces):
            cluster.not_checked("the sums of shared budgets", "you may not read the whole group")
    sharing = () if alone else change.relatives(ruled | deployed, namespaces, policies, now)
    previews, groups = [], previewer.group_changes(sharing)
    for preview in with_groups(previewer.previews(ruled, deployed, budgets), groups):
        previews.append(replace(preview, deploying=True) if found.priority_classes else preview)
        contents.forget(preview.namespace)
    crossed = {crossing for p in previews for crossing in crossings(p.rules.selection)}
    warnings = [
        *warnings_of(found, later or now, quota_homes(previews), crossed),
        *(() if namespace else unmatched(found, {**namespaces, **change.namespaces}, later or now)),
        *overbooking(found, groups.after),
        *(Located(*n) for n in found.notes),
    ]
    cluster.notes += (
        note
        for note in overbooked(groups.after)
        if note.policy not in found.policies and change.namespaces
    )
    keys = {p.namespace: [*key_findings(p.rules.quotas, p.uses)] for p in previews if p.effects}
    notes = [*cluster.notes, *ignored(found)]
    notes += (note for _, note in said_once(keys, (warning.finding for warning in warnings)))
    if any(
        is_custom(e.ref) and e.ref.kind != "Pod" and e.action == "none"
        for p in previews
        for e in p.effects
    ):
        notes.append(_CUSTOM_OWNERS)
    context = connection.credentials.context_name()
    if output == "json":
        print_json({"context": context} | _document(previews, groups, warnings, notes))
    else:
        say(f"Context: {context}")
        print_notes(notes)
        if previews or paths or delete:
            print_plan(previews, groups, warnings, limit or None)
        else:
            say("No exemption or override expires in that time, so nothing would change.")
    every = chain(notes, (warning.finding for warning in warnings), *(p.findings for p in previews))
    return int(fails(every, fail_on))


def _look_further(
    cluster: Cluster,
    contents: Contents,
    found: Manifests,
    change: Change,
    ruled: set[str],
    deployed: set[str],
    ask: bool,
) -> None:
    """Adds what the files make worth reading. Where only a deploy goes, only that is asked."""
    quotas = [q.quota.terms for table in change.quotas.values() for q in table.values()]
    quotas += filter(None, (policy.quota for policy in change.policies.values()))
    classes = cluster.priority_classes(quotas) | found.priority_classes
    contents.default_class = default_class(classes.values())
    if ask:
        contents.templates = {**contents.templates, **(files := templates_in(found))}
        trees = (
            (name, tree, own)
            for name in sorted(ruled | deployed)
            for _, tree, own in askable(
                name, contents.of(name), change.deploys.get(name, NO_DEPLOY)
            )
            if name in ruled or any(template.ref.uid in files for template in own)
        )
        ask_server(cluster, contents, trees, coming_objects(found))
    read_webhooks(cluster, contents, change.deploys.values(), always=bool(change.namespaces))


def _document(
    previews: list[Preview], groups: GroupChanges, warnings: list[Located], notes: list[Finding]
) -> dict[str, Any]:
    return {
        "namespaces": map(_namespace_json, previews),
        "workloads": chain.from_iterable(map(_workloads_json, previews)),
        "requests": requests_json(total_requested(previews)),
        "quotas": (use_json(p.namespace, line) for p in previews for line in p.quota_lines()),
        "budgets": map(_group_json, groups.lines),
        "reservations": (
            {"namespace": r.namespace, "resource": r.key}
            | quota_amounts_json(r.key, before=r.before, after=r.after)
            for r in groups.reservations
        ),
        "warnings": [
            *(warning.json() for warning in warnings),
            *map(finding_json, notes),
            *(finding_json(f) | {"namespace": p.namespace} for p in previews for f in p.guardrails),
        ],
    }


def _group_json(line: GroupLine) -> dict[str, Any]:
    return {
        "policy": line.group.policy,
        "label": line.group.label,
        "group": line.group.name,
        "resource": line.key,
        "namespaces": line.namespaces,
        **quota_amounts_json(line.key, hardBefore=line.before, hard=line.after),
    }


def _namespace_json(found: Preview) -> dict[str, Any]:
    return {
        "name": found.namespace,
        "action": found.decision.action,
        "policy": found.decision.holder and found.decision.holder.name,
        "before": [limit.manifest() for limit in found.limits_before],
        "after": [limit.manifest() for limit in found.limits_after],
        "quota": {
            "action": found.quota.action,
            "policy": found.quota.holder and found.quota.holder.name,
        },
        "redundant": ["/".join(spare) for spare in (found.move.redundant if found.move else ())],
        "conflicts": [
            {"policy": c.policy, "reason": c.reason, "name": c.other, "message": c.message}
            for c in (*found.decision.clashes, *found.quota.clashes)
        ],
    }


def _workloads_json(found: Preview) -> Iterator[dict[str, Any]]:
    for effect in found.effects:
        shapes = [
            {
                "pods": resources.pods,
                **assessment_json(resources.after),
                "before": assessment_json(resources.before),
            }
            for resources in effect.several
        ]
        yield {
            **identity_json(found.namespace, effect.ref),
            "pods": effect.pods,
            **assessment_json(effect.after),
            "admitted": effect.admitted,
            "action": effect.action,
            "changed": effect.changed,
            "before": assessment_json(effect.before),
            "findings": [finding_json(finding) for finding in effect.findings],
        } | ({"shapes": shapes} if shapes else {})
    for ref, findings in found.others:
        yield {
            **identity_json(found.namespace, ref),
            "pods": 0,
            **podless_json(not has_errors(findings)),
            "changed": False,
            "before": podless_json(True),
            "findings": [finding_json(finding) for finding in findings],
        }
