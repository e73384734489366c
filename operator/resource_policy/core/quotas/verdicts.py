"""What the quotas make of some workloads together. What could not be read comes back."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.apiserver.messages import Refusal
from resource_policy.core.apiserver.quota import CLASS_SUFFIX
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors, merged, not_checked
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota, by_target
from resource_policy.core.quotas.fit import QuotaFit, QuotaLine
from resource_policy.core.quotas.usage import (
    Charges,
    QuotaUsage,
    WorkloadUsage,
    add_charges,
    charges,
)
from resource_policy.core.workloads.refusals import standing

_MOST_ORDINALS = 10_000


class QuotaContext(Struct, frozen=True, kw_only=True):
    """What could be read beside the workloads and the quotas."""

    claims: Collection[str] | None = None
    """The names of those that exist. None if they weren't read."""
    autoscalers: Collection[Autoscaler] = ()
    other: Charges = {}
    """What exists beside the usages, for lines that the server hasn't counted."""
    live: bool = True
    """False for manifests alone, where no pod runs yet."""
    devices: Amounts = NOTHING
    """What all nodes together have."""


class Verdict(Struct, frozen=True, kw_only=True):
    workload: WorkloadUsage
    refused: tuple[Finding, ...]
    """Why the pods that it is trying to create are refused."""
    at_risk: tuple[Finding, ...]
    """Why the next pods or the next rollout won't fit, of what has pods or is on a schedule."""
    dormant: tuple[Finding, ...]
    """The same for the rest."""
    warnings: tuple[Finding, ...]
    """Among them, what couldn't be seen."""

    @property
    def ahead(self) -> tuple[Finding, ...]:
        return *self.at_risk, *self.dormant, *self.warnings


def check_quotas(
    workloads: Sequence[WorkloadUsage], quotas: tuple[Quota, ...], seen: QuotaContext
) -> tuple[list[QuotaLine], Iterator[Verdict]]:
    """Each line of each quota, and a verdict on each workload, worked out as they are read."""
    usages = [
        [with_claims(usage, quotas, seen.claims) for usage in workload.usages]
        for workload in workloads
    ]
    leaving = tuple(pod for workload in workloads for pod in workload.leaving)
    fit = QuotaFit(
        quotas, [usage for own in usages for usage in own], seen.other, leaving, seen.devices
    )
    scalers = by_target(seen.autoscalers)

    def verdict(workload: WorkloadUsage, own: list[QuotaUsage]) -> Verdict:
        # A StatefulSet's next pod is the one after those that run.
        claims = (
            missing
            for usage in (own if workload.waiting else ())
            for missing in _missing(usage, seen.claims, range(usage.count)[usage.running :][:1])
        )
        waiting = (*workload.waiting, *(charges(quotas, None, missing) for missing in claims))
        unseen = [finding for usage in own for finding in _unseen(usage, quotas, seen)]
        own = [] if workload.too_large else own  # How many would fit says nothing while none does.
        at_risk, dormant = (
            merged([fit.ahead(usage, not seen.live) for usage in own if usage.active == active])
            for active in (True, False)
        )
        warnings = (
            *(
                f
                for usage in own
                for a in scalers.get(usage.target, ())
                if a.maximum
                for f in fit.ceiling(usage, a)
            ),
            *unseen,
        )
        surge = not at_risk and any(_surges(usage) for usage in own)
        short = [fit.briefly_full(pod, surge) or tuple(fit.refusing(pod, own)) for pod in waiting]
        told = [
            fit.briefly_full(_asked(refusal), surge) or standing([refusal], quotas)
            for refusal in workload.reported
            if refusal.stands(quotas)
        ]
        refusers = {refusal.quota for refusal in workload.reported}
        # Our own words come before the server's, and what lasts before what passes.
        causes = [merged(short), workload.refused, *told]
        refused = next(filter(has_errors, causes), None) or next(filter(None, causes), ())
        if not refused and any(found.budget and found.name in refusers for found in quotas):
            # The room that its group seems to have left may be held for others.
            at_risk, dormant = (*at_risk, *dormant), ()
        return Verdict(
            workload=workload,
            refused=refused,
            at_risk=at_risk,
            dormant=dormant,
            warnings=tuple(dict.fromkeys(warnings)),
        )

    return list(fit.uses.values()), map(verdict, workloads, usages)


def _surges(usage: QuotaUsage) -> bool:
    """Whether it has all its replicas, so that any further pod is a rollout's."""
    return bool(usage.template and usage.template.rolling) and usage.running >= usage.count > 0


def _asked(refusal: Refusal) -> Charges:
    return {(refusal.quota or "", key): amount for key, amount in (refusal.asked or {}).items()}


def with_claims(
    usage: QuotaUsage, quotas: tuple[Quota, ...], claims: Collection[str] | None
) -> QuotaUsage:
    """A StatefulSet's claims outlive its pods, so only those that don't exist add anything."""
    if not (missing := _missing(usage, claims, range(min(usage.count, _MOST_ORDINALS)))):
        return usage
    wanted = dict(usage.wanted)
    for alike, count in Counter(missing).items():
        add_charges(wanted, charges(quotas, None, alike), count)
    add_charges(wanted, charges(quotas, None, missing[-1]), max(0, usage.count - _MOST_ORDINALS))
    return replace(usage, wanted=wanted)


def _missing(
    usage: QuotaUsage, claims: Collection[str] | None, pods: range
) -> list[tuple[Claim, ...]]:
    """For each of these of its pods that lacks any, the claims that are yet to be made."""
    if claims is None or not ((template := usage.template) and template.claims):
        return []
    first, name = template.first_ordinal, template.ref.name
    each = (
        tuple(c for c in template.claims if f"{c.name}-{name}-{first + n}" not in claims)
        for n in pods
    )
    return list(filter(None, each))


def _unseen(usage: QuotaUsage, quotas: tuple[Quota, ...], seen: QuotaContext) -> Iterator[Finding]:
    if not usage.sized and any(quota != names.GKE_QUOTA for quota, _ in usage.wanted):
        daemon = usage.ref.kind == "DaemonSet"
        cause = "it has a pod on each node" if daemon else "the file doesn't say"
        detail = (
            f"its size is unknown offline, as {cause}; `resource-policy plan` counts its real pods"
        )
        if seen.live:
            nodes = "it will have a pod on each node that it selects" if daemon else cause
            detail = f"{nodes}, and {'' if daemon else 'it '}has none yet to count"
        yield Finding.of(Check.SIZE_UNKNOWN, "counts as one pod in the quota", detail)
    claims = usage.template.claims if usage.template else ()
    if seen.claims is None and charges(quotas, None, claims):
        detail = "which of them exist could not be read, so those to come are not counted"
        yield not_checked("claims", "has claims that were not held to the quotas", detail)
    by_class = any(CLASS_SUFFIX in key for q in quotas for key in q.terms.hard)
    in_files = usage.claims if seen.live else (*claims, *usage.claims)
    for claim in (claim for claim in in_files if by_class and claim.storage_class is None):
        detail = f'claim "{claim.name}": the default class is not known; set storageClassName'
        yield not_checked(
            f"claim/{claim.name}", "was not held to the quotas of storage classes", detail
        )


def replaced(workload: WorkloadUsage) -> WorkloadUsage:
    """As it will be once its pods are replaced."""
    usages = [
        one if one.occasional else replace(one, held=one.wanted, running=one.count)
        for one in workload.usages
    ]
    return replace(
        workload,
        usages=[replace(one, left_behind=None, kept_today={}) for one in usages],
        leaving=(),
    )


def filled(quota: Quota, lines: Iterable[QuotaLine]) -> Quota:
    """The same for a quota."""
    own, others = (line for line in lines if line.quota == quota.name), quota.others.wanted
    return replace(quota, used=Amounts({n.key: n.after - others.get(n.key, 0) for n in own}))
