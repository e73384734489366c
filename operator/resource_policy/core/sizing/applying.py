"""Sizes that were worked out for a live workload, as edits to its manifest."""

from collections.abc import Mapping
from itertools import chain, product

from msgspec import Struct

from resource_policy.api.quantity import format_quantity
from resource_policy.core.model.next_pods import NextPod
from resource_policy.core.model.resources import CPU_AND_MEMORY, Container
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.remedy.edits import Edit, edit_words
from resource_policy.core.policy.remedy.solver import Pair
from resource_policy.core.sizing.resizing import edits_for, pair_of, with_edits, with_remedy
from resource_policy.core.workloads.dependents import Dependents
from resource_policy.core.workloads.mending import Mending, new_errors, side_effects


class Sized(Struct, frozen=True):
    """One container. Both sides include the defaults."""

    before: Container
    after: Container
    written: Container
    """What its template said itself, as far as that is known."""


class Sizing(Struct, frozen=True):
    mending: Mending
    """The sizes, with the remedy for all that is left."""
    lowered: list[Edit]
    """Those that lower memory, or a CPU limit."""
    left: list[str]
    """Why some sizes are not applied."""


def applied(
    pod: NextPod, sizes: Mapping[str, Sized], rules: NamespaceRules, dependents: Dependents
) -> Sizing:
    parts = {part.name: part for part in pod.resources.containers}
    left = [f'container "{name}" is not in the manifest' for name in sizes if name not in parts]
    wanted = {
        (name, resource): _edits(parts[name], resource, sized)
        for (name, sized), resource in product(sizes.items(), CPU_AND_MEMORY)
        if name in parts
    }
    # The rules in the input may have adjusted a size when an earlier run wrote it.
    final = with_edits(pod, with_remedy(pod, [*chain(*wanted.values())], rules, dependents).edits)
    edits: list[Edit] = []
    for (part, result), resource in product(
        zip(pod.resources.containers, final.resources.containers, strict=True), CPU_AND_MEMORY
    ):
        if not wanted.get((part.name, resource)) or pair_of(result, resource) == pair_of(
            part, resource
        ):
            continue
        sized = sizes[part.name]
        own, old, new, written = (
            pair_of(side, resource) for side in (part, sized.before, sized.after, sized.written)
        )
        if _has_changed(own, old, new, written):
            left.append(
                f"{part.title}: its {resource} request and limit are {_words(resource, own)},"
                f" and were {_words(resource, old)} when it was measured"
            )
        else:
            edits += wanted[part.name, resource]
    for resource in CPU_AND_MEMORY:
        own_edits = [edit for edit in edits if edit.resource == resource]
        for name, effect in side_effects(pod, own_edits, rules, dependents):
            if held := [edit for edit in own_edits if edit.part.name == name and edit in edits]:
                left.append(f"{held[0].part.title}: {edit_words(held)}, but {effect}")
                edits = [edit for edit in edits if edit not in held]
    found = with_remedy(pod, edits, rules, dependents)
    if edits and (worse := new_errors(pod, found.edits, rules)):
        left.append(f"with its sizes it {worse[0].message}")
        found = with_remedy(pod, [], rules, dependents)
    lowered = [
        edit
        for edit in found.edits
        if edit.amount and edit.part.name in sizes
        if edit.resource == "memory" or edit.side == "limits"
        if edit.amount < getattr(sizes[edit.part.name].before, edit.side).get(edit.resource, 0)
    ]
    return Sizing(found, lowered, left)


def _edits(part: Container, resource: str, sized: Sized) -> list[Edit]:
    """What comes from a default and stays the same is not written out."""
    own, old, new = (pair_of(side, resource) for side in (part, sized.before, sized.after))
    if old == new or new in (own, _copied(own)):
        return []
    limit = own[1] if new[1] == old[1] else new[1]
    default = old[0] if own[1] is None else None
    follows = own[0] is None and (limit or default) == new[0]
    return edits_for(part, resource, (None if follows else new[0], limit))


def _copied(own: Pair) -> Pair:
    return own[1] if own[0] is None else own[0], own[1]


def _has_changed(own: Pair, old: Pair, new: Pair, written: Pair) -> bool:
    """A value that the manifest lacks came from a default, unless its template had it."""
    return any(
        value not in (was, will_be) and (value is not None or said is not None)
        for value, was, will_be, said in zip(_copied(own), old, new, written, strict=True)
    )


def _words(resource: str, pair: Pair) -> str:
    return " and ".join("unset" if n is None else format_quantity(resource, n) for n in pair)
