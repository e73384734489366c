"""Sizes for containers that one key of a chart's values feeds: all get the largest."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from resource_policy.api.model import Path
from resource_policy.api.quantity import Amounts, format_quantity
from resource_policy.commands.judgement import Judged, prepare
from resource_policy.commands.sizes_file import Measured, Sizes
from resource_policy.core.model.findings import some_names
from resource_policy.core.model.resources import Container
from resource_policy.core.sizing.applying import Sized
from resource_policy.files.manifests.found import Manifests
from resource_policy.files.sources.helm.keys import key_words

_Fed = tuple[Judged, Container, str, str]
"""With the side and the resource that the key sets."""


def with_shared_keys(
    sizes: Sizes, workloads: Sequence[Judged], found: Manifests
) -> tuple[Sizes, list[str]]:
    """And what that changed, in words. A container that has no size counts with what it has."""
    files = {j.manifest.file for j in workloads if j.manifest.title in sizes} & found.outputs.keys()
    charted = [j for j in workloads if j.manifest.file in files and j.assessment]
    prepare(found, [(judged.manifest, "") for judged in charted], to_edit=True)
    groups: dict[tuple[str, Path], list[_Fed]] = {}
    for judged in charted:
        assert judged.assessment is not None
        manifest, source = judged.manifest, found.sources[judged.manifest.file]
        for part in judged.assessment.stored.containers:
            for (_, side, resource), key in source.keys_of(manifest, part.name).items():
                groups.setdefault((manifest.file, key), []).append(
                    (judged, part, str(side), str(resource))
                )
    sizes, words = dict(sizes), []
    for (_, key), group in groups.items():
        amounts = [_amount(sizes, *one) for one in group]
        sides = {one[2:] for one in group}
        if (
            len(set(amounts)) == 1
            or len(sides) > 1
            or not any(_sized(sizes, *one[:2]) for one in group)
        ):
            continue
        ((side, resource),) = sides
        largest = (
            None
            if side == "limits" and None in amounts
            else max(filter(None, amounts), default=None)
        )
        for judged, part, *_ in group:
            _set(sizes, judged, part, side, resource, largest)
        amount = "none" if largest is None else format_quantity(resource, largest)
        words.append(
            f"{key_words(key)} feeds {_names(group)}, so all get the largest {resource}"
            f" {side.removesuffix('s')}, {amount}"
        )
    return sizes, words


def _sized(sizes: Sizes, judged: Judged, part: Container) -> Sized | None:
    own = sizes.get(judged.manifest.title)
    return (own.containers or {}).get(part.name) if own else None


def _amount(sizes: Sizes, judged: Judged, part: Container, side: str, resource: str) -> int | None:
    sized = _sized(sizes, judged, part)
    amounts: Amounts = getattr(sized.after if sized else part, side)
    return amounts.get(resource)


def _set(
    sizes: Sizes, judged: Judged, part: Container, side: str, resource: str, amount: int | None
) -> None:
    own = sizes.get(judged.manifest.title, Measured({}, []))
    sized = _sized(sizes, judged, part) or Sized(part, part, Container(part.name))
    amounts = {**getattr(sized.after, side), resource: amount}
    after = replace(
        sized.after, **{side: Amounts({n: a for n, a in amounts.items() if a is not None})}
    )
    if own.containers is not None:
        containers = own.containers | {part.name: replace(sized, after=after)}
        sizes[judged.manifest.title] = replace(own, containers=containers)


def _names(group: Iterable[_Fed]) -> str:
    return some_names(
        [f'"{part.name}" in {j.manifest.kind}/{j.manifest.name}' for j, part, *_ in group]
    )
