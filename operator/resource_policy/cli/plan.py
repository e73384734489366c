"""`resource-policy plan`: what applying policies would change or break. It writes nothing."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import format_quantity
from resource_policy.cli.live import Connection, connect
from resource_policy.cli.offline import Located, warnings_of
from resource_policy.cli.render.plan_text import print_plan
from resource_policy.cli.render.results import assessment_json, finding_json, identity_json
from resource_policy.cli.render.terminal import print_json
from resource_policy.core.model.findings import has_errors
from resource_policy.core.model.records import LimitRange, Namespace, Policy
from resource_policy.core.policy.selection import select
from resource_policy.core.workloads.preview import Preview, preview, total_requested
from resource_policy.files.errors import InputError
from resource_policy.files.manifests import read_manifests


def plan(
    paths: list[str], connection: Connection, namespace: str | None, output: str, limit: int
) -> int:
    found, now = read_manifests(paths, "default"), datetime.now(UTC)
    if not found.policies:
        raise InputError(f"no {names.KIND} found", ", ".join(paths))
    with connect(connection) as cluster:
        before = cluster.policies()
        # Applying keeps a policy's UID, and with it the ownership of its LimitRanges.
        planned = {
            name: replace(policy, uid=before[name].uid) if name in before else policy
            for name, (policy, _) in found.policies.items()
        }
        versions = [*planned.values(), *(before[name] for name in planned if name in before)]
        namespaces = cluster.namespaces(namespace)
        scope = _selected(namespaces.values(), versions, now)
        # An invalid policy's selector says nothing about where its LimitRanges are.
        stalled = {policy.name for policy in versions if policy.spec is None}
        contents = cluster.contents(namespaces if stalled else scope)
    scope |= _holding(contents.limit_ranges, stalled) & namespaces.keys()
    previews = [
        preview(
            namespaces[name],
            contents.limit_ranges.get(name, {}),
            contents.pods.get(name, {}),
            contents.workloads.get(name, {}),
            (before, before | planned),
            now,
        )
        for name in sorted(scope)
    ]
    warnings = list(warnings_of(found, now))
    if output == "json":
        print_json(_document(previews, warnings))
    else:
        print_plan(previews, warnings, limit or None)
    return int(any(has_errors(effect.findings) for p in previews for effect in p.effects))


def _selected(namespaces: Iterable[Namespace], policies: list[Policy], now: datetime) -> set[str]:
    return {n.name for n in namespaces if not n.terminating and select(policies, n, now).policies}


def _holding(limit_ranges: Mapping[str, Mapping[str, LimitRange]], policies: set[str]) -> set[str]:
    return {
        namespace
        for namespace, found in limit_ranges.items()
        if any(each.policy and each.policy.name in policies for each in found.values())
    }


def _document(previews: list[Preview], warnings: list[Located]) -> dict[str, Any]:
    namespaces = [
        {
            "name": found.namespace,
            "action": found.decision.action,
            "policy": found.decision.holder and found.decision.holder.name,
            "before": [limit.manifest() for limit in found.limits_before],
            "after": [limit.manifest() for limit in found.limits_after],
            "conflicts": [
                {"policy": c.policy, "reason": c.reason, "name": c.other, "message": c.message}
                for c in found.decision.clashes
            ],
        }
        for found in previews
    ]
    workloads = [
        {
            **identity_json(found.namespace, effect.ref),
            "pods": effect.pods,
            **assessment_json(effect.after),
            "changed": effect.before.stored != effect.after.stored,
            "before": assessment_json(effect.before),
            "findings": [finding_json(finding) for finding in effect.findings],
        }
        for found in previews
        for effect in found.effects
    ]
    requests = {
        name: {
            "before": format_quantity(name, old),
            "after": format_quantity(name, new),
            "change": format_quantity(name, new - old),
        }
        for name, (old, new) in total_requested(previews).items()
    }
    return {
        "namespaces": namespaces,
        "workloads": workloads,
        "requests": requests,
        "warnings": [warning.json() for warning in warnings],
    }
