"""Which nodes a pod's volumes allow, and how many attachments they take there."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from resource_policy.core.model.placement import NodeTerm, on_node
from resource_policy.core.model.scheduling import Storage, StorageClass, VolumeClaim

ATTACHMENTS = "attachments of "
"""With a driver's name, it is counted as a resource of a node."""
_STATIC = "kubernetes.io/no-provisioner"


class Tie(NamedTuple):
    """A node must meet one of the terms, so with none there is no such node."""

    claim: str
    terms: tuple[NodeTerm, ...] = ()
    fault: str = ""


class VolumeNeeds(NamedTuple):
    ties: tuple[Tie, ...] = ()
    attachments: tuple[tuple[str, str], ...] = ()
    """A driver and a volume's name, which is empty for a new one."""
    own_claims: tuple[str, ...] = ()
    """Those that only one pod can use at a time."""
    unmodelled: str = ""

    def slots(self, shared: Container[str]) -> Counter[str]:
        """What it takes of a node's attachments, but for volumes that other pods use too."""
        own = (driver for driver, volume in self.attachments if volume not in shared)
        return Counter(ATTACHMENTS + driver for driver in own)


NO_VOLUMES = VolumeNeeds()


def volume_needs(
    storage: Storage | None, namespace: str, claims: Iterable[str], new: Iterable[str | None]
) -> VolumeNeeds:
    """`new` are the classes of the claims that come with the pod."""
    if storage is None:
        return VolumeNeeds(unmodelled="you may not read its volumes and what limits them")
    default = next((name for name, found in storage.classes.items() if found.default), "")
    every = [(name, storage.claims.get(namespace, {}).get(name)) for name in claims]
    every += (("", VolumeClaim(storage_class=default if name is None else name)) for name in new)
    ties, attachments, unknown = list[Tie](), [], []
    for name, claim in every:
        title = f'claim "{name}"' if name else "its new claim"
        if claim is None:
            ties.append(Tie(title, fault="doesn't exist"))
        elif claim.deleted:
            ties.append(Tie(title, fault="is being deleted"))
        elif volume := storage.volumes.get(claim.volume):
            ties += (Tie(title, terms) for terms in volume.filters)
            attachments.append((volume.driver, claim.volume))
        elif (
            (made_by := storage.classes.get(claim.storage_class or ""))
            and (made_by.waits_for_pod or not name)
            and not claim.volume
        ):
            ties += _of_unbound(title, claim, made_by)
            attachments.append((made_by.provisioner, ""))
            if made_by.provisioner in (_STATIC, *storage.metered) or not made_by.waits_for_pod:
                unknown.append(
                    f'where class "{claim.storage_class}" has a volume for {title} isn\'t modelled'
                )
        elif name:
            ties.append(Tie(title, fault="has no volume"))
        else:
            unknown.append("its new claim has no class that makes volumes")
    return VolumeNeeds(
        tuple(ties),
        tuple(one for one in attachments if one[0]),
        tuple(name for name, claim in every if claim and claim.for_one_pod),
        "; ".join(unknown),
    )


def _of_unbound(title: str, claim: VolumeClaim, made_by: StorageClass) -> Iterator[Tie]:
    if claim.selected_node:
        yield Tie(title, on_node(claim.selected_node))
    if made_by.topologies:
        yield Tie(title, made_by.topologies)
