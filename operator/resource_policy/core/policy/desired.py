"""What should become of a namespace's LimitRange and ResourceQuota, and what stands in the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, product
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.quantity import NOTHING, format_quantity
from resource_policy.api.quota import QuotaTerms
from resource_policy.api.status import ConflictReason
from resource_policy.core.model.limits import Range
from resource_policy.core.model.quotas import Quota
from resource_policy.core.model.records import LimitRange, Namespace, Policy, Ref, ResourceQuota
from resource_policy.core.policy.budget_terms import as_last_written, budget_terms
from resource_policy.core.policy.selecting import Selection
from resource_policy.core.policy.teams import group_of

Action = Literal["none", "create", "update", "delete"]
_MOST_HEIRS = 8


class PolicyConflict(Struct, frozen=True):
    """A conflict, as one policy sees it."""

    policy: str
    reason: ConflictReason
    other: str
    message: str


class Decision(Struct, frozen=True, kw_only=True):
    action: Action = "none"
    holder: Policy | None = None
    """The policy whose limits the namespace has once the action is done."""
    previous: str | None = None
    """The policy that owns the LimitRange now."""
    clashes: tuple[PolicyConflict, ...] = ()
    heirs: tuple[Ref, ...] = ()
    """The runners-up. They own the object too, or deleting the holder would delete it."""
    other_heirs: bool = False
    """Whether the object names other heirs than those, which changes nothing that it does."""

    @property
    def supplier(self) -> str | None:
        return self.holder.name if self.holder else None


NO_DECISION = Decision()
AS_THEY_ARE = (NO_DECISION, NO_DECISION)


class _Slot(Struct, frozen=True):
    """One kind of object that a policy can supply, in one namespace."""

    kind: str
    noun: str
    wanted: Callable[[Policy], object]
    """A policy's content for it, which is empty if the policy has none."""
    current: LimitRange | ResourceQuota | None
    content: object


def decide(
    namespace: Namespace,
    selection: Selection,
    existing: Mapping[str, LimitRange],
    policies: Mapping[str, Policy],
) -> Decision:
    current = existing.get(names.LIMIT_RANGE)
    slot = _Slot(
        "LimitRange", "limits", attrgetter("limits"), current, current and current.range.limits
    )
    return _decide(namespace, selection, slot, policies, partial(_foreign, existing))


def decide_quota(
    namespace: Namespace,
    selection: Selection,
    existing: Mapping[str, ResourceQuota],
    policies: Mapping[str, Policy],
) -> Decision:
    """Other quotas are no conflict: each applies, and none changes what another means."""
    current, stand_in = existing.get(names.QUOTA), existing.get(names.STAND_IN)
    content = current and _as_total(current, selection.quota_winner, namespace)
    if stand_in and stand_in.ours:
        content = None  # A replacement is under way, so the quota is not yet in place.
        if not (current and (current.policy or selection.quota_winner)):
            current = stand_in
    slot = _Slot("ResourceQuota", "quota", attrgetter("quota"), current, content)
    decision = _decide(namespace, selection, slot, policies, lambda _: ())
    holder = decision.holder
    if current and holder and holder.error:
        return replace(decision, holder=as_last_written(holder, current))
    rescoped = current and holder and holder.quota and not has_scopes(current, holder.quota)
    if holder and rescoped and stand_in and not stand_in.ours:
        message = (
            f'ResourceQuota "{names.STAND_IN}" exists and is not ours, so the quota keeps its'
            " old scopes; delete it"
        )
        taken = PolicyConflict(holder.name, "NameTaken", names.STAND_IN, message)
        return Decision(
            action="none",
            holder=None,
            previous=decision.previous,
            clashes=(*decision.clashes, taken),
        )
    return decision


def _as_total(found: ResourceQuota, winner: Policy | None, home: Namespace) -> QuotaTerms | None:
    """A quota of a budget counts as its total, as its amounts depend on the whole group."""
    terms, group = found.quota.terms, group_of(winner, home)
    if not found.is_marked_for(budget_terms(winner, group)):
        return None
    if not (group and winner and winner.quota):
        return terms
    keys = winner.quota.hard.keys() | winner.member.max.keys()
    return replace(terms, hard=winner.quota.hard) if keys == terms.hard.keys() else None


def decide_both(
    namespace: Namespace,
    selection: Selection,
    ranges: Mapping[str, LimitRange],
    quotas: Mapping[str, ResourceQuota],
    policies: Mapping[str, Policy],
) -> tuple[Decision, Decision]:
    of_range = decide(namespace, selection, ranges, policies)
    return of_range, decide_quota(namespace, selection, quotas, policies)


def has_scopes(found: ResourceQuota, wanted: QuotaTerms) -> bool:
    """The server won't let `scopes` change, so a quota that has others must be made anew."""
    return set(found.quota.terms.scopes) == set(wanted.scopes)


def heirs_of(holder: Policy, rivals: Iterable[Policy]) -> tuple[Ref, ...]:
    return tuple(islice((p.ref for p in rivals if p.name != holder.name), _MOST_HEIRS))


def _decide(
    namespace: Namespace,
    selection: Selection,
    slot: _Slot,
    policies: Mapping[str, Policy],
    foreign: Callable[[Policy], Iterable[PolicyConflict]],
) -> Decision:
    current, rivals = slot.current, [p for p in selection.policies if slot.wanted(p)]
    if namespace.terminating or not (current or rivals):
        return NO_DECISION
    winner = rivals[0] if rivals else None
    previous = current.policy.name if current and current.policy else None
    owner = policies.get(previous or "")
    if current and owner and owner.spec is None and (winner is None or owner.rank < winner.rank):
        # An invalid policy keeps what it last wrote, until a policy that outranks it arrives.
        heirs = heirs_of(owner, rivals)
        other = current.ours and not owner.orphaning and not {*heirs} <= {*current.heirs}
        clashes = tuple(_overridden(rivals, owner, slot))
        return Decision(
            action="none",
            holder=owner,
            previous=previous,
            clashes=clashes,
            heirs=heirs,
            other_heirs=other,
        )
    if winner is None:
        # One without an owner was orphaned on purpose. It stays until a policy adopts it.
        return Decision(action="delete" if previous else "none", holder=None, previous=previous)
    clashes = (*_overridden(rivals, winner, slot), *foreign(winner))
    heirs = heirs_of(winner, rivals)
    if current is None:
        return Decision(action="create", holder=winner, previous=None, clashes=clashes, heirs=heirs)
    if not current.ours:
        message = (
            f'{slot.kind} "{names.OWNED}" exists and is not ours, so the {slot.noun}'
            f" {'are' if slot.noun == 'limits' else 'is'} not applied; delete it, or label it"
            f" {names.MANAGED_BY_LABEL}={names.OPERATOR} to hand it over"
        )
        taken = PolicyConflict(winner.name, "NameTaken", names.OWNED, message)
        return Decision(action="none", holder=None, previous=None, clashes=(*clashes, taken))
    in_place = (
        slot.content == slot.wanted(winner) and current.labelled and current.policy == winner.ref
    )
    action: Action = "none" if in_place else "update"
    return Decision(
        action=action,
        holder=winner,
        previous=previous,
        clashes=clashes,
        heirs=heirs,
        other_heirs=current.heirs != heirs,
    )


def _overridden(rivals: list[Policy], winner: Policy, slot: _Slot) -> Iterator[PolicyConflict]:
    for policy in rivals:
        if policy.name != winner.name:
            why = (
                f"priority {winner.priority} over {policy.priority}"
                if winner.priority != policy.priority
                else "same priority, and its name comes first"
            )
            message = f'policy "{winner.name}" supplies the {slot.noun} ({why})'
            yield PolicyConflict(policy.name, "Overridden", winner.name, message)


def _foreign(existing: Mapping[str, LimitRange], winner: Policy) -> Iterator[PolicyConflict]:
    for name in sorted(existing.keys() - {names.LIMIT_RANGE}):
        theirs = existing[name].range.limits
        at_random = ", and where their defaults differ the choice is random"
        effect = next(
            _contradictions(winner.limits, theirs),
            "pods must satisfy both" + at_random * _defaults_differ(winner.limits, theirs),
        )
        message = f'LimitRange "{name}" applies too: {effect}; merge it into the policy'
        yield PolicyConflict(winner.name, "OtherLimitRange", name, message)


def ranges_of(existing: Mapping[str, LimitRange]) -> tuple[Range, ...]:
    return tuple(existing[name].range for name in sorted(existing))


def ranges_after(decision: Decision, existing: Mapping[str, LimitRange]) -> tuple[Range, ...]:
    """The namespace's LimitRanges once the decision is carried out."""
    if decision.action == "none":
        return ranges_of(existing)
    after = {name: found for name, found in existing.items() if name != names.LIMIT_RANGE}
    if decision.holder:
        after[names.LIMIT_RANGE] = LimitRange(
            range=Range(names.LIMIT_RANGE, decision.holder.limits)
        )
    return ranges_of(after)


def quotas_of(existing: Mapping[str, ResourceQuota]) -> tuple[Quota, ...]:
    return tuple(existing[name].quota for name in sorted(existing))


def quotas_after(decision: Decision, existing: Mapping[str, ResourceQuota]) -> tuple[Quota, ...]:
    if decision.action == "none":
        return quotas_of(existing)
    after = {name: found for name, found in existing.items() if not found.ours}
    if decision.holder and decision.holder.quota:
        planned = ResourceQuota(quota=Quota(names.QUOTA, decision.holder.quota))
        after[names.QUOTA] = replacing(existing.get(names.QUOTA), planned)
    return quotas_of(after)


def replacing(old: ResourceQuota | None, new: ResourceQuota) -> ResourceQuota:
    """The server's count of what is used holds for as long as the scopes stay."""
    same = old and old.quota.terms.conditions == new.quota.terms.conditions
    return replace(new, quota=replace(new.quota, used=old.quota.used if old and same else NOTHING))


def _defaults_differ(ours: Limits, theirs: Limits) -> bool:
    return any(
        mine.get(name, amount) != amount
        for a, b in product(ours, theirs)
        for mine, other in ((a.default, b.default), (a.default_request, b.default_request))
        for name, amount in other.items()
    )


def _contradictions(ours: Limits, theirs: Limits) -> Iterator[str]:
    pairs = [(a, b) for a in ours for b in theirs if a.type == b.type]
    for lower, upper in (*pairs, *((b, a) for a, b in pairs)):
        for name, low in lower.min.items():
            if low > upper.max.get(name, low):
                yield (
                    f"no {lower.type} can meet both min {name} {format_quantity(name, low)}"
                    f" and max {format_quantity(name, upper.max[name])}"
                )
