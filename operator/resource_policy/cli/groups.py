"""Reading what the rest of a group takes of its budget, as far as the user may."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.core.apiserver.versions import Version
from resource_policy.core.budgets.totals import budgets_of, taken_by, with_held
from resource_policy.core.changes.previews import Previewer
from resource_policy.core.evaluate.inventory import Inventory
from resource_policy.core.evaluate.outlook import uses_in
from resource_policy.core.evaluate.world import World
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Group, SharedBudget
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.policy.applied import budget_in
from resource_policy.core.policy.namespace_rules import NamespaceRules
from resource_policy.core.policy.teams import in_groups
from resource_policy.kube.client.errors import ApiError
from resource_policy.kube.load.cluster import Cluster, Contents

Holdings = Callable[[str], Inventory]


@dataclass(frozen=True)
class Relatives:
    """The namespaces that have a group's label, the user's own among them."""

    namespaces: dict[str, Namespace]
    contents: Contents


def read_relatives(
    cluster: Cluster,
    home: Namespace,
    related: Callable[[Mapping[str, Namespace]], Iterable[str]],
    **wishes: bool,
) -> Relatives | None:
    """None unless all of it can be read. `wishes` are those of `Cluster.contents`."""
    if not cluster.lists_policies:
        return None
    trial = Cluster(cluster.reader, [], cluster.progress)
    try:
        every = trial.namespaces(None) | {home.name: home}
        homes = {name: every[name] for name in (home.name, *related(every))}
        found = Relatives(homes, trial.contents(homes, **wishes))
    except ApiError as error:
        if error.status != 403:
            raise
        return None
    return None if trial.notes else found


def told_budget(cluster: Cluster, group: Group, namespace: str) -> SharedBudget:
    """From the namespace's own AppliedResourcePolicy, which has only a sum for the others."""
    applied = cluster.applied(namespace)
    if (budget := applied and budget_in(*applied)) and budget.group == group:
        return budget
    headline = f"the other namespaces of {group.title} were not counted"
    detail = "you may not read them, and the operator hasn't said what they take of the budget"
    cluster.notes.append(Finding.of(Check.GROUP_NOT_WHOLE, headline, detail))
    return SharedBudget(group=group)


def read_budgets(
    cluster: Cluster,
    homes: Mapping[str, Namespace],
    policies: Mapping[str, Policy],
    held: Holdings,
    version: Version,
    only: str | None,
) -> dict[str, SharedBudget]:
    """For those of `homes` that share a budget. They are all there are, or `only` that one."""
    if not any(policy.table and policy.table.shared_by for policy in policies.values()):
        return {}
    if only is None:
        budgets = _budgets(homes.values(), policies, held, version)
        return _with_holds(cluster.held_room(budgets), budgets)
    if not (budget := _lone_regime(homes[only], policies, held(only), version)[1]):
        return {}
    if found := read_relatives(
        cluster, homes[only], lambda every: in_groups(every.values(), [budget.group])
    ):
        budgets = _budgets(found.namespaces.values(), policies, found.contents.of, version)
        return _with_holds(cluster.held_room([only]), budgets)
    return {only: told_budget(cluster, budget.group, only)}


def planned_budgets(
    cluster: Cluster, previewer: Previewer, names: Collection[str], alone: str | None
) -> Callable[[bool], Mapping[str, SharedBudget]]:
    """After a change, with its deploy or without. `names` are whole groups, or one `alone`."""
    if not (alone in names and alone and (budget := previewer.lone_budget(alone))):
        held = cluster.held_room([name for name in names if previewer.lone_budget(name)])
        return lambda deploying: _with_holds(held, previewer.budgets(names, deploying))
    told = {alone: told_budget(cluster, budget.group, alone)}
    return lambda _: told


def regime_in(
    cluster: Cluster, home: Namespace, policies: Mapping[str, Policy], held: Inventory
) -> NamespaceRules:
    version, name = cluster.version(), home.name
    budgets = read_budgets(cluster, {name: home}, policies, lambda _: held, version, name)
    return _lone_regime(home, policies, held, version)[0].sharing(budgets.get(name))


def _with_holds(
    held: Mapping[str, Amounts], budgets: Mapping[str, SharedBudget]
) -> dict[str, SharedBudget]:
    """Only the operator knows of held room, and says so in each AppliedResourcePolicy."""
    return {name: with_held(budget, held.get(name, NOTHING)) for name, budget in budgets.items()}


def _budgets(
    homes: Iterable[Namespace], policies: Mapping[str, Policy], held: Holdings, version: Version
) -> dict[str, SharedBudget]:
    return budgets_of(
        take
        for home in homes
        for rules, budget in [_lone_regime(home, policies, held(home.name), version)]
        if budget
        for take in taken_by(home.name, rules, uses_in(held(home.name), rules))
    )


def _lone_regime(
    home: Namespace, policies: Mapping[str, Policy], held: Inventory, version: Version
) -> tuple[NamespaceRules, SharedBudget | None]:
    world = World(home, policies, datetime.now(UTC), held.limit_ranges, held.quotas)
    budget = world.lone_budget(selection := world.selection())
    return held.rules(selection, version, budget), budget
