"""What should become of a namespace's LimitRange, and what stands in the way."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from resource_policy.api import names
from resource_policy.api.limits import Limits
from resource_policy.api.quantity import format_quantity
from resource_policy.core.model.limits import Range
from resource_policy.core.model.records import LimitRange, Namespace, Policy
from resource_policy.core.policy.selection import Selection

Action = Literal["none", "create", "update", "delete"]


class Clash(Struct, frozen=True):
    """A conflict, as one policy sees it."""

    policy: str
    reason: Literal["NameTaken", "OtherLimitRange", "Overridden"]
    other: str
    message: str


class Decision(Struct, frozen=True):
    action: Action = "none"
    holder: Policy | None = None
    """The policy whose limits the namespace has once the action is done."""
    previous: str | None = None
    """The policy that owns the LimitRange now."""
    clashes: tuple[Clash, ...] = ()


def decide(
    namespace: Namespace,
    selection: Selection,
    existing: Mapping[str, LimitRange],
    policies: Mapping[str, Policy],
) -> Decision:
    if namespace.terminating:
        return Decision()
    winner, current = selection.winner, existing.get(names.LIMIT_RANGE)
    previous = current.policy.name if current and current.policy else None
    owner = policies.get(previous or "")
    if owner and owner.spec is None and (winner is None or owner.rank < winner.rank):
        # An invalid policy keeps what it last wrote, until a policy that outranks it arrives.
        return Decision("none", owner, previous, tuple(_overridden(selection, owner)))
    if winner is None:
        return Decision("delete" if current and current.ours else "none", None, previous)
    clashes = (*_overridden(selection, winner), *_foreign(winner, existing))
    if current is None:
        return Decision("create", winner, None, clashes)
    if not current.ours:
        return Decision("none", None, None, clashes)
    in_place = (
        current.range.limits == winner.limits and current.labelled and current.policy == winner.ref
    )
    return Decision("none" if in_place else "update", winner, previous, clashes)


def ranges_of(existing: Mapping[str, LimitRange]) -> tuple[Range, ...]:
    return tuple(existing[name].range for name in sorted(existing))


def ranges_after(decision: Decision, existing: Mapping[str, LimitRange]) -> tuple[Range, ...]:
    """The namespace's LimitRanges once the decision is carried out."""
    if decision.action == "none":
        return ranges_of(existing)
    after = {name: found for name, found in existing.items() if name != names.LIMIT_RANGE}
    if decision.holder:
        after[names.LIMIT_RANGE] = LimitRange(Range(names.LIMIT_RANGE, decision.holder.limits))
    return ranges_of(after)


def _overridden(selection: Selection, winner: Policy) -> Iterator[Clash]:
    for policy in selection.policies:
        if policy.limits and policy.name != winner.name:
            why = (
                f"priority {winner.priority} over {policy.priority}"
                if winner.priority != policy.priority
                else "same priority, and its name comes first"
            )
            message = f'policy "{winner.name}" supplies the limits ({why})'
            yield Clash(policy.name, "Overridden", winner.name, message)


def _foreign(winner: Policy, existing: Mapping[str, LimitRange]) -> Iterator[Clash]:
    for name, found in sorted(existing.items()):
        if found.ours:
            continue
        if name == names.LIMIT_RANGE:
            message = (
                f'LimitRange "{name}" exists and is not ours, so the limits are not applied;'
                f" delete it, or label it {names.MANAGED_BY_LABEL}={names.OPERATOR} to hand it over"
            )
            yield Clash(winner.name, "NameTaken", name, message)
        else:
            effect = next(
                _contradictions(winner.limits, found.range.limits),
                "pods must satisfy both, and where both set a default the choice is random",
            )
            message = f'LimitRange "{name}" applies too: {effect}; merge it into the policy'
            yield Clash(winner.name, "OtherLimitRange", name, message)


def _contradictions(ours: Limits, theirs: Limits) -> Iterator[str]:
    pairs = [(a, b) for a in ours for b in theirs if a.type == b.type]
    for lower, upper in (*pairs, *((b, a) for a, b in pairs)):
        for name, low in lower.min.items():
            if low > upper.max.get(name, low):
                yield (
                    f"no {lower.type} can meet both min {name} {format_quantity(name, low)}"
                    f" and max {format_quantity(name, upper.max[name])}"
                )
