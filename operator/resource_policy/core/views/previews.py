"""Previews of many namespaces, of which some may share a budget."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from resource_policy.core.apiserver.versions import Version
from resource_policy.core.budgets.tallies import pools_of, taken_by
from resource_policy.core.model.quotas import Pool
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.views.change import Change
from resource_policy.core.views.deploys import NO_DEPLOY
from resource_policy.core.views.group_changes import Caps, GroupChanges, group_changes
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.views.preview import Preview, of_deploy_alone, preview_change
from resource_policy.core.views.world import World


@dataclass(frozen=True)
class Previewer:
    change: Change
    policies: tuple[Mapping[str, Policy], Mapping[str, Policy]]
    namespaces: Mapping[str, Namespace]
    held: Callable[[str], Inventory]
    version: Version
    now: datetime

    def lone_pool(self, name: str) -> Pool | None:
        """After the change."""
        world = self._worlds(name, self.held(name))[1]
        return world.lone_pool(world.selection())

    def pools(self, names: Collection[str], deploying: bool = True) -> dict[str, Pool]:
        """`names` must hold whole groups."""
        alone = (self._one(name, None, deploying) for name in names if self.lone_pool(name))
        return pools_of(
            take for one in alone for take in taken_by(one.namespace, one.regime, one.uses)
        )

    def group_changes(self, names: Collection[str]) -> GroupChanges:
        """`names` must hold whole groups."""
        sides = [self._worlds(name, self.held(name)) for name in names]
        return group_changes(Caps(old for old, _ in sides), Caps(new for _, new in sides))

    def previews(
        self,
        ruled: Collection[str],
        deployed: Collection[str],
        pools: Callable[[bool], Mapping[str, Pool]],
    ) -> Iterator[Preview]:
        """Of the `deployed`, only what the deploy does. `pools` gives those with it or without."""
        with_it, without = pools(True), pools(False) if deployed else {}
        for name in sorted({*ruled, *deployed}):
            whole = self._one(name, with_it.get(name), True)
            if name in ruled:
                yield whole
            else:
                yield of_deploy_alone(whole, self._one(name, without.get(name), False))

    def _one(self, name: str, pool: Pool | None, deploying: bool) -> Preview:
        held = self.held(name)
        deploy = self.change.deploys.get(name, NO_DEPLOY) if deploying else NO_DEPLOY
        return preview_change(*self._worlds(name, held), held, self.version, deploy, pool)

    def _worlds(self, name: str, held: Inventory) -> tuple[World, World]:
        return self.change.worlds(self.namespaces[name], self.policies, held, self.now)
