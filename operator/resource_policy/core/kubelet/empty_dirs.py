"""An emptyDir counts against a limit of its pod, whatever its own sizeLimit is."""

from collections.abc import Iterator, Sequence

from resource_policy.api.quantity import format_quantity
from resource_policy.core.kubelet.evictions import STORAGE
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.details import EmptyDir
from resource_policy.core.model.findings import Finding, some_names, value_path
from resource_policy.core.model.resources import Container, PodResources, aggregate, limits_of


def volumes_above_limits(
    volumes: Sequence[EmptyDir], stored: PodResources, own: PodResources
) -> Iterator[Finding]:
    """`own` is the pod without its defaults.

    A limit that the pod sets itself is taken as the size of a volume that has no sizeLimit.
    """
    written = {(part.name, name) for part in own.parts for name in part.limits}
    on_disk = [volume for volume in volumes if not volume.in_memory]
    if on_disk and (limit := aggregate(stored, limits_of).get(STORAGE)):
        chosen = any(name == STORAGE for _, name in written)
        writers = [part for part in stored.containers if part.name in on_disk[0].writers]
        if writers and _outgrow(on_disk, limit + 1, chosen):
            yield _finding(on_disk, writers[-1], STORAGE, limit, chosen)
    for part in stored.containers:
        mine = [volume for volume in volumes if volume.in_memory and part.name in volume.writers]
        holder = part if part.limits.get("memory") else stored.pod_level
        if mine and holder and (limit := holder.limits.get("memory")):
            chosen = (holder.name, "memory") in written
            # The program needs some of the limit too.
            if _outgrow(mine, limit, chosen):
                yield _finding(mine, part, "memory", limit, chosen)


def _outgrow(volumes: Sequence[EmptyDir], too_much: int, chosen: bool) -> bool:
    sizes = [volume.size_limit for volume in volumes]
    return sum(filter(None, sizes)) >= too_much or (None in sizes and not chosen)


def _finding(
    volumes: Sequence[EmptyDir], part: Container, resource: str, limit: int, chosen: bool
) -> Finding:
    sizes = (
        f"up to {format_quantity(resource, v.size_limit)}" if v.size_limit else "no sizeLimit"
        for v in volumes
    )
    named = some_names([f'"{v.name}" ({size})' for v, size in zip(volumes, sizes, strict=True)])
    fate, whose = ("OOM-killed", "its") if resource == "memory" else ("evicted", "the pod's")
    detail = (
        f"{part.title}: emptyDir {named} counts against {whose} {resource} limit of"
        f" {format_quantity(resource, limit)}{'' if chosen else ', which is a default'}; set a"
        " limit that leaves room above what is written there, or a sizeLimit below the limit"
    )
    total = sum(volume.size_limit or limit for volume in volumes)
    return Finding.of(
        Check.VOLUME_ABOVE_LIMIT,
        f"can be {fate} before its volume is full",
        detail,
        part.name,
        path=value_path("limit", resource),
        resource=resource,
        gaps=((resource, total - limit),),
    )
