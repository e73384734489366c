"""The keys of a namespace's quotas that count nothing, or that nothing here predicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.core.apiserver.quota import is_modelled
from resource_policy.core.apiserver.quota_keys import key_words, working_key
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, not_checked, some_names
from resource_policy.core.model.quotas import Quota
from resource_policy.core.quotas.fit import QuotaLine


def ineffective(quota: Quota) -> Iterator[Finding]:
    for key in sorted(quota.terms.hard):
        if meant := working_key(key):
            yield _ineffective(quota.name, key, key_words(key, meant))


def key_findings(quotas: Iterable[Quota], uses: Iterable[QuotaLine]) -> Iterator[Finding]:
    """For a namespace that has workloads."""
    for quota in (quota for quota in quotas if quota.name != names.GKE_QUOTA):
        yield from ineffective(quota)
        if keys := sorted(k for k in quota.terms.hard if not (is_modelled(k) or working_key(k))):
            detail = f"the server enforces {', '.join(keys)}, but nothing here predicts that use"
            headline = f'ResourceQuota "{quota.name}" was not wholly checked'
            yield not_checked(f"resourcequota/{quota.name}", headline, detail, objects=tuple(keys))
    for use in (use for use in uses if use.key.endswith("ephemeral-storage") and not use.drawn_on):
        detail = (
            f"{use.key} counts only what containers state, and none does; give them a default"
            " for ephemeral-storage in a LimitRange"
        )
        yield _ineffective(use.quota, use.key, detail)


def said_once(
    by_namespace: Mapping[str, Sequence[Finding]], said: Iterable[Finding] = ()
) -> Iterator[tuple[str, Finding]]:
    """Each names all its namespaces, and comes with the first. Keys in `said` are left out."""
    known = {f.path[-1] for f in said if f.rule == Check.QUOTA_KEY_INEFFECTIVE}
    homes: dict[Finding, list[str]] = {}
    for namespace, findings in sorted(by_namespace.items()):
        for finding in (f for f in findings if f.key.resource not in known):
            homes.setdefault(finding, []).append(namespace)
    for finding, where in homes.items():
        yield where[0], _in(finding, where)


def _in(finding: Finding, namespaces: list[str]) -> Finding:
    objects = (*finding.objects, *(f"namespace/{name}" for name in namespaces))
    return replace(
        finding, headline=f"{finding.headline} in {some_names(namespaces)}", objects=objects
    )


def _ineffective(quota: str, key: str, detail: str) -> Finding:
    headline = f'ResourceQuota "{quota}" has a key that counts nothing'
    return Finding.of(
        Check.QUOTA_KEY_INEFFECTIVE,
        headline,
        detail,
        path=("spec", "hard", key),
        resource=key,
        quota=quota,
    )
