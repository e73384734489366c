"""The fewest values to set for a pod to meet all that applies to it."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.api.model import Path
from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.api.resource_names import is_resource_name
from resource_policy.core.apiserver.admission import admit
from resource_policy.core.apiserver.bounds import range_needs
from resource_policy.core.apiserver.quota import quota_needs
from resource_policy.core.apiserver.validation import pod_level_needs
from resource_policy.core.apiserver.versions import for_version
from resource_policy.core.model.limits import Range
from resource_policy.core.model.needs import Need
from resource_policy.core.model.records import PackedLabels
from resource_policy.core.model.resources import (
    BARE_POD,
    CPU_AND_MEMORY,
    Container,
    PodResources,
    aggregate,
    requests_of,
)
from resource_policy.core.policy.demand import Demand
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.solver import Pair, Problem, solve


class Edit(Struct, frozen=True):
    part: Container
    side: str
    """Either "requests" or "limits"."""
    resource: str
    amount: int | None
    """None where only the pod's owner can know how much it needs, or where it is removed."""
    remove: bool = False
    """With no side and no resource, it removes the part's `resources` whole."""
    span: Pair = (None, None)
    """The lowest and the highest amount that its owner may choose."""
    example: int | None = None
    """An amount that works, where it is the owner's choice."""
    lowers: bool = False

    @property
    def path(self) -> Path:
        return ("resources", self.side, self.resource) if self.side else ("resources",)

    @property
    def needs_size(self) -> bool:
        return self.amount is None and not self.remove and self.resource in CPU_AND_MEMORY

    @property
    def words(self) -> str:
        if not self.side:
            return "remove spec.resources"
        what = f"the {self.resource} {self.side.removesuffix('s')}"
        return f"remove {what}" if self.remove else f"set {what} to {self.value_words}"

    @property
    def value_words(self) -> str:
        if self.amount is not None:
            return format_quantity(self.resource, self.amount)
        low, high = (bound and format_quantity(self.resource, bound) for bound in self.span)
        bounds = (f"{word} {b}" for word, b in (("at least", low), ("at most", high)) if b)
        return f"what it needs, {' and '.join(bounds)}".removesuffix(", ")


class Remedy(Struct, frozen=True):
    problems: dict[tuple[str, str], Problem]
    """By the part's name and the resource."""
    edits: list[Edit]
    clashes: dict[tuple[str, str], tuple[str, ...]]


def edit_words(edits: Sequence[Edit]) -> str:
    """For one part. Two sides that get one value are said together."""
    steps = []
    for name, group in groupby(edits, lambda edit: edit.resource):
        first, *others = group
        if (
            others
            and not first.remove
            and (first.amount, first.example) == (others[0].amount, others[0].example)
        ):
            steps.append(f"set the {name} request and limit to {first.value_words}")
        else:
            steps += (edit.words for edit in (first, *others))
    return ", and ".join(steps)


def remedy(
    own: PodResources,
    labels: PackedLabels,
    rules: NamespaceRules,
    only: Collection[str] | None = None,
) -> Remedy:
    """`own` is the pod as submitted. Each edit is to that, and allows for the defaults.

    `only` names the parts to mend, for a pod that has too many to go through.
    """
    own, demands = for_version(own, rules.version), rules.selection.binding(labels).demands
    found = Remedy({}, [], {})
    empty = own.pod_level and not (own.pod_level.requests or own.pod_level.limits)
    if empty and any(f.path == ("resources",) for d in demands for f in d.judge(own)):
        assert own.pod_level is not None
        found.edits.append(Edit(own.pod_level, "", "", None, remove=True))
        own = replace(own, pod_level=None)
    scoped = any(quota.terms.conditions for quota in rules.quotas)
    # The pod-level values depend on the containers', and a change of class on which quotas apply.
    for parts in (own.containers, own.parts[len(own.containers) :], own.containers):
        outcomes = admit(with_examples(own, found.edits), rules.ranges) if parts else ()
        settled = {(edit.part.name, edit.resource) for edit in found.edits}
        judged = {part.name: part for o in outcomes[:1] for part in o.judged.parts}
        for part in (part for part in parts if only is None or part.name in only):
            for problem in _problems(part, judged[part.name], outcomes[0].judged, demands, rules):
                if (part.name, problem.resource) not in settled:
                    _add(found, part, problem)
        if not own.pod_level and not (found.edits and scoped):
            break
    return found


def _problems(
    part: Container,
    now: Container,
    resources: PodResources,
    demands: Sequence[Demand],
    rules: NamespaceRules,
) -> Iterator[Problem]:
    """`now` is the part with its defaults, as it is in `resources`."""
    needs: dict[str, list[Need]] = {name: [] for name in now.requests | now.limits}
    for name, need in chain(
        range_needs(resources, now, rules.ranges),
        *(demand.needs(resources, now) for demand in demands),
        quota_needs(resources, now, rules.quotas),
        pod_level_needs(resources, now),
    ):
        needs.setdefault(name, []).append(need)
    # What the server derives for the pod as a whole is taken as written.
    source, defaults = (now, ()) if part.role == "pod" else (part, _defaults(rules.ranges))
    whose = "the default of LimitRange " + " or ".join(f'"{found.name}"' for found in rules.ranges)
    for name in sorted(filter(is_resource_name, needs)):
        pairs = dict.fromkeys((bare.requests.get(name), bare.limits.get(name)) for bare in defaults)
        pair = source.requests.get(name), source.limits.get(name)
        if part.role == "pod" and pair[0] is None and any(need.limit for need in needs[name]):
            # Once it has a limit, its request is the containers' total.
            pair = aggregate(resources, requests_of).get(name) or None, pair[1]
        of_pod = part.role == "pod"
        yield Problem(
            name, pair, tuple(pairs) or ((None, None),), tuple(needs[name]), whose, of_pod
        )


@lru_cache(maxsize=256)
def _defaults(ranges: tuple[Range, ...]) -> tuple[Container, ...]:
    return tuple(outcome.judged.containers[0] for outcome in admit(BARE_POD, ranges))


def _add(found: Remedy, part: Container, problem: Problem) -> None:
    key, solution = (part.name, problem.resource), solve(problem)
    found.problems[key] = problem
    if solution.clash:
        found.clashes[key] = solution.clash
    if solution.own == problem.own:
        return
    written = part.requests.get(problem.resource), part.limits.get(problem.resource)
    for side, old, new in reversed(
        list(zip(("requests", "limits"), written, solution.own, strict=True))
    ):
        if new != old:
            amount = None if solution.chosen else new
            edit = Edit(part, side, problem.resource, amount, new is None, problem.span, new)
            found.edits.append(replace(edit, lowers=solution.lowers))


def with_examples(resources: PodResources, edits: list[Edit]) -> PodResources:
    """The pod with the edits made, and an example for each amount that is open."""
    filled = [replace(e, amount=e.example) if e.amount is None else e for e in edits]
    return (edited(resources, filled) or resources) if edits else resources


def edited(resources: PodResources, edits: list[Edit]) -> PodResources | None:
    """The pod with the edits made, or None if some amount is still open."""
    if any(edit.amount is None and not edit.remove for edit in edits):
        return None
    parts = {part.name: part for part in resources.parts}
    for edit in edits:
        if (part := parts.get(edit.part.name)) is None or not edit.side:
            parts.pop(edit.part.name, None)
            continue
        amounts = {n: v for n, v in getattr(part, edit.side).items() if n != edit.resource}
        amounts |= {} if edit.remove else {edit.resource: edit.amount}
        rounding = Amounts({n: v for n, v in part.rounding.items() if n != edit.resource})
        parts[part.name] = replace(part, rounding=rounding, **{edit.side: Amounts(amounts)})
    pod_level = parts.pop("", None)
    return replace(resources, containers=tuple(parts.values()), pod_level=pod_level)
