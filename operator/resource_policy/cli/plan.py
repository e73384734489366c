"""`resource-policy plan`: what a change would alter or break. It writes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from resource_policy.api import names
from resource_policy.api.quantity import format_quantity
from resource_policy.cli.inputs import fails, moment, report_errors
from resource_policy.cli.live import Cluster, Connection, connect
from resource_policy.cli.offline import Located, warnings_of
from resource_policy.cli.render.plan_text import print_plan
from resource_policy.cli.render.results import (
    assessment_json,
    finding_json,
    identity_json,
    podless_json,
    use_json,
)
from resource_policy.cli.render.terminal import print_json, print_notes, say
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors
from resource_policy.core.model.records import Namespace, is_custom
from resource_policy.core.views.change import Change, as_applied, holds_objects_of, with_known_uids
from resource_policy.core.views.preview import Preview, preview_change, total_requested
from resource_policy.files.errors import InputError
from resource_policy.files.found import Manifests
from resource_policy.files.manifests import read_all
from resource_policy.kube import kinds, objects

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
) -> int:
    now, later = datetime.now(UTC), moment(at) if at else None
    found = read_all(paths, namespace or "") if paths else Manifests()
    if found.errors:
        report_errors(found.errors)
        return 2
    if paths and not (found.policies or found.namespaces or found.limit_ranges or found.quotas):
        raise InputError(
            f"no {names.KIND} found, nor a Namespace, LimitRange or ResourceQuota", ", ".join(paths)
        )
    with connect(connection) as cluster:
        namespaces, before = cluster.namespaces(namespace), cluster.policies_in(namespace)
        version = cluster.version()
        if missing := sorted(set(delete) - before.keys()):
            raise InputError(
                f'--delete: there is no policy "{missing[0]}"; there are:'
                f" {', '.join(sorted(before)) or 'none'}"
            )
        change = _change(found, cluster, connection, namespaces, delete, later)
        if namespace is None:
            namespaces = {**change.namespaces, **namespaces}
        for name in sorted({*change.limit_ranges, *change.quotas} - namespaces.keys()):
            cluster.not_checked(
                f'the objects for namespace "{name}"',
                "it is left out by -n" if namespace else "it doesn't exist",
            )
        versions = change.versions(before, now)
        scope = change.scope(namespaces, versions, now)
        # An invalid policy's selector says nothing about where its objects are.
        stalled = {policy.name for policy in versions if policy.spec is None}
        contents = cluster.contents(namespaces if stalled else scope, claims=True)
    if stalled:
        scope |= {name for name in namespaces if holds_objects_of(contents.of(name), stalled)}
    if namespace:
        before = with_known_uids(before, contents.of(namespace))
    policies, previews = (before, change.policies_after(before)), []
    for name in sorted(scope):
        held = contents.of(name)
        previews.append(
            preview_change(*change.worlds(namespaces[name], policies, held, now), held, version)
        )
    warnings, notes = list(warnings_of(found, later or now)), cluster.notes
    if any(is_custom(e.ref) and e.ref.kind != "Pod" for p in previews for e in p.effects):
        notes.append(_CUSTOM_OWNERS)
    context = connection.credentials.context_name()
    if output == "json":
        print_json({"context": context} | _document(previews, warnings, notes))
    else:
        say(f"Context: {context}")
        print_notes(notes)
        print_plan(previews, warnings, limit or None)
    every = chain(notes, (warning.finding for warning in warnings), *(p.findings for p in previews))
    return int(fails(every, fail_on))


def _change(
    found: Manifests,
    cluster: Cluster,
    connection: Connection,
    live: Mapping[str, Namespace],
    delete: Sequence[str],
    at: datetime | None,
) -> Change:
    """The files' objects as `kubectl apply` would leave them."""
    namespaces = dict(found.namespaces)
    for name in namespaces.keys() & live.keys():
        last = objects.last_applied_labels(cluster.reader.get(kinds.NAMESPACES, None, name))
        namespaces[name] = as_applied(namespaces[name], live[name], last)
    tables: tuple[dict[str, dict[str, Any]], ...] = (found.limit_ranges, found.quotas)
    for table in (table for table in tables if "" in table):
        table.setdefault(connection.credentials.namespace(), {}).update(table.pop(""))
    policies = {name: policy for name, (policy, _) in found.policies.items()}
    return Change(policies, delete, namespaces, found.limit_ranges, found.quotas, at)


def _document(
    previews: list[Preview], warnings: list[Located], notes: list[Finding]
) -> dict[str, Any]:
    requests = {
        name: {
            "before": format_quantity(name, old),
            "after": format_quantity(name, new),
            "change": format_quantity(name, new - old),
        }
        for name, (old, new) in total_requested(previews).items()
    }
    return {
        "namespaces": map(_namespace_json, previews),
        "workloads": chain.from_iterable(map(_workloads_json, previews)),
        "requests": requests,
        "quotas": (use_json(p.namespace, line) for p in previews for line in p.quota_lines()),
        "warnings": [
            *(warning.json() for warning in warnings),
            *map(finding_json, notes),
            *(finding_json(f) | {"namespace": p.namespace} for p in previews for f in p.guardrails),
        ],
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
        "conflicts": [
            {"policy": c.policy, "reason": c.reason, "name": c.other, "message": c.message}
            for c in (*found.decision.clashes, *found.quota.clashes)
        ],
    }


def _workloads_json(found: Preview) -> Iterator[dict[str, Any]]:
    for effect in found.effects:
        shapes = [
            {
                "pods": shape.pods,
                **assessment_json(shape.after),
                "before": assessment_json(shape.before),
            }
            for shape in effect.several
        ]
        yield {
            **identity_json(found.namespace, effect.ref),
            "pods": effect.pods,
            **assessment_json(effect.after),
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
