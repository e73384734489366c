"""The one answer to "what do the quotas make of these workloads?".

The operator and each command pass what they could read, and what they couldn't comes back.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.apiserver.messages import Refusal
from resource_policy.core.apiserver.quota import CLASS_SUFFIX
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding, has_errors, merged
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler, Quota, by_target
from resource_policy.core.quotas.budget import Budget, Use
from resource_policy.core.quotas.loads import Charges, Draw, Load, add_charges, charges
from resource_policy.core.workloads.refusals import standing

_MOST_ORDINALS = 10_000


class Seen(Struct, frozen=True):
    """What could be read beside the workloads and the quotas."""

    claims: Collection[str] | None = None
    """The names of those that exist. None if they weren't read."""
    autoscalers: Collection[Autoscaler] = ()
    other: Charges = {}
    """What exists beside the loads, for lines that the server hasn't counted."""
    live: bool = True
    """False for manifests alone, where no pod runs yet."""
    devices: Amounts = NOTHING
    """What all nodes together have."""


class Verdict(Struct, frozen=True):
    draw: Draw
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


def reckon(
    draws: Sequence[Draw], quotas: tuple[Quota, ...], seen: Seen
) -> tuple[list[Use], Iterator[Verdict]]:
    """Each line of each quota, and a verdict on each draw, worked out as they are read."""
    loads = [[with_claims(load, quotas, seen.claims) for load in draw.loads] for draw in draws]
    leaving = tuple(pod for draw in draws for pod in draw.leaving)
    budget = Budget(
        quotas, [load for own in loads for load in own], seen.other, leaving, seen.devices
    )
    scalers = by_target(seen.autoscalers)

    def verdict(draw: Draw, own: list[Load]) -> Verdict:
        # A StatefulSet's next pod is the one after those that run.
        claims = (
            missing
            for load in (own if draw.waiting else ())
            for missing in _missing(load, seen.claims, range(load.count)[load.running :][:1])
        )
        waiting = (*draw.waiting, *(charges(quotas, None, missing) for missing in claims))
        unseen = [finding for load in own for finding in _unseen(load, quotas, seen)]
        own = [] if draw.doomed else own  # How many would fit says nothing while none does.
        at_risk, dormant = (
            merged([budget.ahead(load, not seen.live) for load in own if load.active == active])
            for active in (True, False)
        )
        warnings = (
            *(
                f
                for load in own
                for a in scalers.get(load.target, ())
                if a.maximum
                for f in budget.ceiling(load, a)
            ),
            *unseen,
        )
        surge = not at_risk and any(_surges(load) for load in own)
        short = [
            budget.briefly_full(pod, surge) or tuple(budget.refusing(pod, own)) for pod in waiting
        ]
        told = [
            budget.briefly_full(_asked(refusal), surge) or standing([refusal], quotas)
            for refusal in draw.reported
            if refusal.stands(quotas)
        ]
        refusers = {refusal.quota for refusal in draw.reported}
        # Our own words come before the server's, and what lasts before what passes.
        causes = [merged(short), draw.refused, *told]
        refused = next(filter(has_errors, causes), None) or next(filter(None, causes), ())
        if not refused and any(found.pool and found.name in refusers for found in quotas):
            # The room that its group seems to have left may be held for others.
            at_risk, dormant = (*at_risk, *dormant), ()
        return Verdict(draw, refused, at_risk, dormant, tuple(dict.fromkeys(warnings)))

    return list(budget.uses.values()), map(verdict, draws, loads)


def _surges(load: Load) -> bool:
    """Whether it has all its replicas, so that any further pod is a rollout's."""
    return bool(load.template and load.template.rolling) and load.running >= load.count > 0


def _asked(refusal: Refusal) -> Charges:
    return {(refusal.quota or "", key): amount for key, amount in (refusal.asked or {}).items()}


def with_claims(load: Load, quotas: tuple[Quota, ...], claims: Collection[str] | None) -> Load:
    """A StatefulSet's claims outlive its pods, so only those that don't exist add anything."""
    if not (missing := _missing(load, claims, range(min(load.count, _MOST_ORDINALS)))):
        return load
    wanted = dict(load.wanted)
    for alike, count in Counter(missing).items():
        add_charges(wanted, charges(quotas, None, alike), count)
    add_charges(wanted, charges(quotas, None, missing[-1]), max(0, load.count - _MOST_ORDINALS))
    return replace(load, wanted=wanted)


def _missing(load: Load, claims: Collection[str] | None, pods: range) -> list[tuple[Claim, ...]]:
    """For each of these of its pods that lacks any, the claims that are yet to be made."""
    if claims is None or not ((template := load.template) and template.claims):
        return []
    first, name = template.first_ordinal, template.ref.name
    each = (
        tuple(c for c in template.claims if f"{c.name}-{name}-{first + n}" not in claims)
        for n in pods
    )
    return list(filter(None, each))


def _unseen(load: Load, quotas: tuple[Quota, ...], seen: Seen) -> Iterator[Finding]:
    if not load.sized and any(quota != names.GKE_QUOTA for quota, _ in load.wanted):
        daemon = load.ref.kind == "DaemonSet"
        cause = "it has a pod on each node" if daemon else "the file doesn't say"
        detail = (
            f"its size is unknown offline, as {cause}; `resource-policy plan` counts its real pods"
        )
        if seen.live:
            detail = "it will have a pod on each node that it selects, and has none yet to count"
        yield Finding.of(Check.SIZE_UNKNOWN, "counts as one pod in the quota", detail)
    claims = load.template.claims if load.template else ()
    if seen.claims is None and charges(quotas, None, claims):
        detail = "which of them exist could not be read, so those to come are not counted"
        yield Finding.of(Check.NOT_CHECKED, "has claims that were not held to the quotas", detail)
    by_class = any(CLASS_SUFFIX in key for q in quotas for key in q.terms.hard)
    in_files = load.claims if seen.live else (*claims, *load.claims)
    for claim in (claim for claim in in_files if by_class and claim.storage_class is None):
        detail = f'claim "{claim.name}": the default class is not known; set storageClassName'
        yield Finding.of(Check.NOT_CHECKED, "was not held to the quotas of storage classes", detail)
