"""Previews of many namespaces, of which some may share a budget."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from resource_policy.core.apiserver.versions import Version
from resource_policy.core.budgets.totals import budgets_of, taken_by
from resource_policy.core.changes.budgets import Caps, GroupChanges, group_changes
from resource_policy.core.changes.change import Change
from resource_policy.core.changes.diff import Preview, of_deploy_alone, preview_change
from resource_policy.core.evaluate.deploys import NO_DEPLOY
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.world import World
from resource_policy.core.model.quotas import SharedBudget
from resource_policy.core.model.records import Namespace, Policy


@dataclass(frozen=True)
class Previewer:
    change: Change
    policies: tuple[Mapping[str, Policy], Mapping[str, Policy]]
    namespaces: Mapping[str, Namespace]
    held: Callable[[str], Inventory]
    version: Version
    now: datetime

    def lone_budget(self, name: str) -> SharedBudget | None:
        """After the change."""
        world = self._worlds(name, self.held(name))[1]
        return world.lone_budget(world.selection())

    def budgets(self, names: Collection[str], deploying: bool = True) -> dict[str, SharedBudget]:
        """`names` must hold whole groups."""
        alone = (self._one(name, None, deploying) for name in names if self.lone_budget(name))
        return budgets_of(
            take for one in alone for take in taken_by(one.namespace, one.rules, one.uses)
        )

    def group_changes(self, names: Collection[str]) -> GroupChanges:
        """`names` must hold whole groups."""
        sides = [self._worlds(name, self.held(name)) for name in names]
        return group_changes(Caps(old for old, _ in sides), Caps(new for _, new in sides))

    def previews(
        self,
        ruled: Collection[str],
        deployed: Collection[str],
        budgets: Callable[[bool], Mapping[str, SharedBudget]],
    ) -> Iterator[Preview]:
        """Of the `deployed`, only what the deploy does."""
        with_it, without = budgets(True), budgets(False) if deployed else {}
        for name in sorted({*ruled, *deployed}):
            whole = self._one(name, with_it.get(name), True)
            if name in ruled:
                yield whole
            else:
                yield of_deploy_alone(whole, self._one(name, without.get(name), False))

    def _one(self, name: str, budget: SharedBudget | None, deploying: bool) -> Preview:
        held = self.held(name)
        deploy = self.change.deploys.get(name, NO_DEPLOY) if deploying else NO_DEPLOY
        return preview_change(*self._worlds(name, held), held, self.version, deploy, budget)

    def _worlds(self, name: str, held: Inventory) -> tuple[World, World]:
        return self.change.worlds(self.namespaces[name], self.policies, held, self.now)
