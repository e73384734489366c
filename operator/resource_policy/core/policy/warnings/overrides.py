"""Overrides and members of a quota that are legal, and don't do what they seem to."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from resource_policy.api.model import Path, format_path
from resource_policy.api.team_quota import TeamQuota
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, some_names
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.policy.teams import name_in

_AT = ("spec", "quota", "overrides")


def of_expiries(quota: TeamQuota, now: datetime) -> Iterator[tuple[Check, Path, str]]:
    lasting: dict[str, set[str]] = {}
    for override in (override for override in quota.overrides if not override.expires):
        for key in override.hard.keys() - quota.hard.keys():
            lasting.setdefault(key, set()).update(override.names)
    for index, override in enumerate(quota.overrides):
        if not override.expires:
            continue
        if override.expires <= now:
            words = (
                f'the override "{override.reason:.100}" expired at {override.expires.isoformat()}'
            )
            yield Check.OVERRIDE_EXPIRED, (*_AT, index, "expires"), f"{words}; remove or extend it"
        for key in override.hard.keys() - quota.hard.keys():
            if open_ := [name for name in override.names if name not in lasting.get(key, ())]:
                yield (
                    Check.CAP_ENDS_WITH_OVERRIDE,
                    (*_AT, index, "hard", key),
                    f"from {override.expires.isoformat()} nothing caps {key} for"
                    f" {some_names(open_)}; give it a value in spec.quota.hard, such as 0",
                )


def unused_entries(policy: Policy, selected: Iterable[Namespace], now: datetime) -> list[Finding]:
    """`selected` are all the namespaces that it selects."""
    quota, table = policy.spec and policy.spec.quota, policy.table
    if not (quota and table and (quota.overrides or quota.members)):
        return []
    homes = list(selected)
    known, found = {name_in(table, namespace) for namespace in homes}, []
    what = f"has the label {table.shared_by} with the value" if table.shared_by else "is named"
    for index, override in enumerate(quota.overrides):
        unused = [f'"{name}"' for name in override.names if name not in known]
        if unused and not (override.expires and override.expires <= now):
            path = (*_AT, index, "names")
            detail = (
                f"no namespace that the policy selects {what} {some_names(unused)};"
                " check the spelling and namespaceSelector"
            )
            found.append(
                Finding.of(
                    Check.OVERRIDE_MATCHES_NOTHING,
                    format_path(path),
                    detail,
                    policy=policy.name,
                    path=path,
                )
            )
    return [*found, *_unused_members(policy.name, quota, homes)]


def _unused_members(policy: str, quota: TeamQuota, homes: list[Namespace]) -> Iterator[Finding]:
    by_name = {home.name: home for home in homes}
    for index, member in enumerate(quota.members):
        path: Path = ("spec", "quota", "members", index)
        if unknown := [f'"{name}"' for name in member.names if name not in by_name]:
            path, what = (*path, "names"), f"is named {some_names(unknown)}"
        elif not any(member.matches(n, by_name[n].labels) for n in member.names or by_name):
            path, what = (*path, "namespaceSelector"), "matches it"
        else:
            continue
        detail = f"no namespace that the policy selects {what}; check the spelling"
        yield Finding.of(
            Check.MEMBER_MATCHES_NOTHING, format_path(path), detail, policy=policy, path=path
        )
