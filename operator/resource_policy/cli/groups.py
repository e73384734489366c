"""Reading what the rest of a group takes of its budget, as far as the user may."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from resource_policy.api.quantity import NOTHING, Amounts
from resource_policy.cli.live import Cluster, Contents
from resource_policy.core.apiserver.versions import Version
from resource_policy.core.budgets.tallies import pools_of, taken_by, with_held
from resource_policy.core.model.catalogue import Check
from resource_policy.core.model.findings import Finding
from resource_policy.core.model.quotas import Group, Pool
from resource_policy.core.model.records import Namespace, Policy
from resource_policy.core.policy.applied import pool_in
from resource_policy.core.policy.regime import Regime
from resource_policy.core.policy.teams import in_groups
from resource_policy.core.views.inventory import Inventory
from resource_policy.core.views.outlook import uses_in
from resource_policy.core.views.previews import Previewer
from resource_policy.core.views.world import World
from resource_policy.kube.errors import ApiError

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


def told_pool(cluster: Cluster, group: Group, namespace: str) -> Pool:
    """From the namespace's own AppliedResourcePolicy, which has only a sum for the others."""
    applied = cluster.applied(namespace)
    if (pool := applied and pool_in(*applied)) and pool.group == group:
        return pool
    headline = f"the other namespaces of {group.title} were not counted"
    detail = "you may not read them, and the operator hasn't said what they take of the budget"
    cluster.notes.append(Finding.of(Check.GROUP_NOT_WHOLE, headline, detail))
    return Pool(group)


def read_pools(
    cluster: Cluster,
    homes: Mapping[str, Namespace],
    policies: Mapping[str, Policy],
    held: Holdings,
    version: Version,
    only: str | None,
) -> dict[str, Pool]:
    """For those of `homes` that share a budget. They are all there are, or `only` that one."""
    if not any(policy.table and policy.table.shared_by for policy in policies.values()):
        return {}
    if only is None:
        pools = _pools(homes.values(), policies, held, version)
        return _with_holds(cluster.held_room(pools), pools)
    if not (pool := _lone_regime(homes[only], policies, held(only), version)[1]):
        return {}
    if found := read_relatives(
        cluster, homes[only], lambda every: in_groups(every.values(), [pool.group])
    ):
        pools = _pools(found.namespaces.values(), policies, found.contents.of, version)
        return _with_holds(cluster.held_room([only]), pools)
    return {only: told_pool(cluster, pool.group, only)}


def planned_pools(
    cluster: Cluster, previewer: Previewer, names: Collection[str], alone: str | None
) -> Callable[[bool], Mapping[str, Pool]]:
    """After a change, with its deploy or without. `names` are whole groups, or one `alone`."""
    if not (alone in names and alone and (pool := previewer.lone_pool(alone))):
        held = cluster.held_room([name for name in names if previewer.lone_pool(name)])
        return lambda deploying: _with_holds(held, previewer.pools(names, deploying))
    told = {alone: told_pool(cluster, pool.group, alone)}
    return lambda _: told


def regime_in(
    cluster: Cluster, home: Namespace, policies: Mapping[str, Policy], held: Inventory
) -> Regime:
    version, name = cluster.version(), home.name
    pools = read_pools(cluster, {name: home}, policies, lambda _: held, version, name)
    return _lone_regime(home, policies, held, version)[0].sharing(pools.get(name))


def _with_holds(held: Mapping[str, Amounts], pools: Mapping[str, Pool]) -> dict[str, Pool]:
    """Only the operator knows of held room, and says so in each AppliedResourcePolicy."""
    return {name: with_held(pool, held.get(name, NOTHING)) for name, pool in pools.items()}


def _pools(
    homes: Iterable[Namespace], policies: Mapping[str, Policy], held: Holdings, version: Version
) -> dict[str, Pool]:
    return pools_of(
        take
        for home in homes
        for regime, pool in [_lone_regime(home, policies, held(home.name), version)]
        if pool
        for take in taken_by(home.name, regime, uses_in(held(home.name), regime))
    )


def _lone_regime(
    home: Namespace, policies: Mapping[str, Policy], held: Inventory, version: Version
) -> tuple[Regime, Pool | None]:
    world = World(home, policies, datetime.now(UTC), held.limit_ranges, held.quotas)
    pool = world.lone_pool(selection := world.selection())
    return held.regime(selection, version, pool), pool
