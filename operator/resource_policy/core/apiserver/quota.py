"""What the ResourceQuota admission plugin charges for pods and claims, and what it refuses.

A charge is in thousandths, by the names that a quota's `hard` uses.
"""

from collections.abc import Iterable, Iterator, Mapping, Set

from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import Amounts
from resource_policy.api.quota import QuotaTerms, ScopeTerm, quota_words
from resource_policy.api.resource_names import HUGEPAGES, is_extended
from resource_policy.core.apiserver.qos import qos_class
from resource_policy.core.apiserver.refusal import REFUSED, refusal
from resource_policy.core.model.caching import remembered
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.needs import Need, Needs
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.resources import (
    CPU_AND_MEMORY,
    Container,
    PodResources,
    aggregate,
    is_pod_level_resource,
    limits_of,
    scheduled_requests,
    weight_of,
)

_SHORT_NAMES = ("cpu", "memory", "ephemeral-storage")
CLASS_SUFFIX = ".storageclass.storage.k8s.io/"
_ONE = 1000


@remembered(1024, weight_of)
def pod_charge(resources: PodResources, held: Amounts | None = None) -> Amounts:
    """Of a stored pod that hasn't finished. `held` replaces its requests during a resize."""
    limits = aggregate(resources, limits_of)
    if resources.pod_level:
        limits |= {n: v for n, v in resources.pod_level.limits.items() if is_pod_level_resource(n)}
    charge = {"pods": _ONE, "count/pods": _ONE}
    for name, amount in (held or scheduled_requests(resources)).items():
        if name in _SHORT_NAMES or name.startswith(HUGEPAGES):
            charge[name] = charge[f"requests.{name}"] = amount
        elif is_extended(name):
            charge[f"requests.{name}"] = amount
    for name in _SHORT_NAMES:
        if limits.get(name):  # A limit of 0 is none, and gets no overhead.
            charge[f"limits.{name}"] = limits[name] + resources.overhead.get(name, 0)
    return Amounts(charge)


def claim_charge(claim: Claim) -> Amounts:
    size = -(-claim.requests.get("storage", 0) // _ONE) * _ONE
    charge = {"persistentvolumeclaims": _ONE, "requests.storage": size}
    if claim.storage_class:
        charge |= {claim.storage_class + CLASS_SUFFIX + key: charge[key] for key in charge}
    return Amounts(charge | {"count/persistentvolumeclaims": _ONE})


def counts_claims(key: str) -> bool:
    return key.endswith(("persistentvolumeclaims", "requests.storage"))


def is_modelled(key: str) -> bool:
    """Counts of other objects than pods and claims are not, and nor are DRA's devices."""
    if key in ("pods", "count/pods", "persistentvolumeclaims", "count/persistentvolumeclaims"):
        return True
    return ".deviceclass." not in key and (
        key in _SHORT_NAMES
        or key.startswith(("requests.", "limits.", HUGEPAGES))
        or CLASS_SUFFIX in key
    )


def covers_pod(terms: QuotaTerms, resources: PodResources) -> bool:
    if not (terms.scopes or terms.selector):
        return True
    traits, best_effort = resources.traits, qos_class(resources) == "BestEffort"
    holding = {
        "Terminating": traits.has_deadline,
        "NotTerminating": not traits.has_deadline,
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "CrossNamespacePodAffinity": traits.cross_namespace_affinity,
    }
    return all(
        _named(term, traits.priority_class)
        if term.scope_name == "PriorityClass"
        else holding.get(term.scope_name, False)
        for term in terms.conditions
    )


def covers_claim(terms: QuotaTerms, claim: Claim) -> bool:
    return all(
        term.scope_name == "VolumeAttributesClass" and _named(term, claim.attributes_class)
        for term in terms.conditions
    )


def _named(term: ScopeTerm, name: str) -> bool:
    found = name in term.values and bool(name) if term.values else bool(name)
    return found == (term.operator in ("In", "Exists"))


def charged(
    terms: QuotaTerms,
    resources: PodResources | None,
    claims: Iterable[Claim] = (),
    held: Amounts | None = None,
) -> dict[str, int]:
    """What one quota counts of a pod and some claims, without zeros."""
    total: Mapping[str, int] = (
        pod_charge(resources, held) if resources and covers_pod(terms, resources) else {}
    )
    for claim in claims:
        if covers_claim(terms, claim):
            total = {**total, **{k: total.get(k, 0) + n for k, n in claim_charge(claim).items()}}
    return {key: n for key in terms.hard if (n := total.get(key, 0)) > 0}


def exceeded(quota: Quota, charge: Mapping[str, int]) -> list[str]:
    """Reaching the limit passes, and only what the request adds to is compared."""
    hard = quota.terms.hard
    return sorted(
        key
        for key, n in charge.items()
        if quota.taken(key) + n > hard[key] and not quota.assures(key, quota.used.get(key, 0) + n)
    )


def demanded(resources: PodResources, quotas: Iterable[Quota]) -> Iterator[tuple[Quota, str, str]]:
    """Each side and resource that every container of the pod must state, if only as zero."""
    own = resources.pod_level
    if own and any(map(is_pod_level_resource, own.requests | own.limits)):
        return
    keys: Set[str] = set()
    for quota in (quota for quota in quotas if covers_pod(quota.terms, resources)):
        # A max follows the budget that it is part of, and needn't repeat its demands.
        keys = quota.terms.hard.keys() - (keys if quota.name == names.MEMBER_MAX else ())
        for name in CPU_AND_MEMORY:
            if name in keys or f"requests.{name}" in keys:
                yield quota, "request", name
            if f"limits.{name}" in keys:
                yield quota, "limit", name


def missing_values(resources: PodResources, quotas: Iterable[Quota]) -> Iterator[Finding]:
    for quota, side, name in demanded(resources, quotas):
        for part in resources.containers:
            if name in (part.requests if side == "request" else part.limits):
                continue
            fault = f"no {name} {side}, which {quota.title} demands"
            found = refusal(Check.QUOTA_VALUE_MISSING, part, side, name, fault, "set one")
            yield replace(found, key=found.key._replace(quota=quota.name))


def larger_than_quota(resources: PodResources, quotas: Iterable[Quota]) -> Iterator[Finding]:
    """What refuses the pod even in an empty namespace."""
    for quota in quotas:
        for key, amount in sorted(charged(quota.terms, resources).items()):
            if amount > (hard := quota.terms.hard[key]):
                needed = quota_words(key, amount)
                detail = (
                    f"{key}: one pod needs {needed}, and {quota.title} allows"
                    f" {quota_words(key, hard)} in all; raise the quota to {needed} for each"
                    " pod that is to run, or ask for less"
                )
                yield Finding.of(
                    Check.QUOTA_EXCEEDED,
                    REFUSED,
                    detail,
                    resource=key,
                    wanted=amount,
                    quota=quota.name,
                    gaps=((key, amount - hard),),
                )


def quota_needs(resources: PodResources, part: Container, quotas: Iterable[Quota]) -> Needs:
    for quota, side, name in demanded(resources, quotas) if part.role != "pod" else ():
        yield name, Need(quota.title, stated=(side,))
