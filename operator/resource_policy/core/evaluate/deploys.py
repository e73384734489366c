"""The workloads, claims and autoscalers of a deploy, which replace the live ones of their name."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.model.details import NO_DETAIL, Detail, Hook
from resource_policy.core.model.limits import Claim
from resource_policy.core.model.quotas import Autoscaler
from resource_policy.core.model.records import Ref, Workload
from resource_policy.core.workloads.ownership import WorkloadTree


class Deployed(Struct, frozen=True):
    """A workload in a file. A bare pod is one with one replica."""

    template: Workload
    sized: bool = True
    """False if the file leaves its replicas as they are."""
    detail: Detail = NO_DETAIL
    hook: Hook | None = None
    chart: str = ""
    built_in: bool = True


class Deploy(Struct, frozen=True):
    """What files hold for one namespace."""

    workloads: Sequence[Deployed] = ()
    claims: Sequence[Claim] = ()
    autoscalers: Sequence[Autoscaler] = ()

    def onto(self, held: Inventory) -> Inventory:
        """The namespace with all of it but the workloads and claims, which are judged."""
        if self == NO_DEPLOY:
            return held
        autoscalers = {a.title: a for a in (*held.autoscalers.values(), *self.autoscalers)}
        details = {found.template.ref.uid: found.detail for found in self.workloads}
        return replace(
            held,
            autoscalers=autoscalers,
            details=ChainMap(details, cast(dict[str, Detail], held.details)),
        )

    def paired(self, trees: Iterable[WorkloadTree]) -> list[tuple[WorkloadTree, Deployed | None]]:
        """Every workload tree, those that are yet to come too, with what replaces its template."""
        waiting = {_identity(found.template.ref): found for found in self.workloads}
        pairs = [(tree, waiting.pop(_identity(tree.ref), None)) for tree in trees]
        installed = {found.chart for _, found in pairs if found and not found.hook}
        return pairs + [
            (WorkloadTree(found.template.ref), found)
            for found in waiting.values()
            if not (found.hook and found.hook.moments == {"install"} and found.chart in installed)
        ]


NO_DEPLOY = Deploy()
Deploys = Mapping[str, Deploy]


def _identity(ref: Ref) -> tuple[str, ...]:
    """Objects with a generated name are all different."""
    group = ref.api_version.rpartition("/")[0]
    return group, ref.kind, ref.uid if ref.name.endswith("-") else ref.name
