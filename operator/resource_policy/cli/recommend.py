"""`resource-policy recommend`: sizes from what containers have used. It only reads."""

from collections.abc import Mapping
from datetime import UTC, datetime

from resource_policy.cli.groups import read_pools
from resource_policy.cli.live import Connection, connect
from resource_policy.cli.measuring import historian_for, measure
from resource_policy.cli.render.sizes import Results, print_sizes, sizes_json
from resource_policy.cli.render.terminal import print_json, print_notes, say
from resource_policy.core.budgets.tallies import pools_of, taken_by
from resource_policy.core.model.quotas import Pool
from resource_policy.core.views.recommendation import Recommendation
from resource_policy.core.views.world import World
from resource_policy.prometheus.access import Settings


def recommend(
    connection: Connection,
    settings: Settings,
    namespace: str | None,
    everywhere: bool,
    output: str,
    limit: int,
) -> int:
    now, found, pools = datetime.now(UTC), dict[str, Recommendation](), dict[str, Pool]()
    historian = historian_for(settings, connection, now)
    with connect(connection) as cluster:
        only = None if everywhere else namespace or connection.credentials.namespace()
        homes, policies = cluster.namespaces(only), cluster.policies_in(only)
        version, nodes = cluster.version(), {*(cluster.node_sizes() or ())}
        # One at a time, so that the pods of just one are in memory.
        for name in cluster.track(sorted(n for n in homes if not homes[n].terminating), "Sizing"):
            contents = cluster.contents([name])
            held = contents.of(name)
            world = World(homes[name], policies, now, held.limit_ranges, held.quotas)
            regime = held.regime(
                selection := world.selection(), version, world.lone_pool(selection)
            )
            found[name] = measure(historian, contents, name, regime, nodes)
            if only:
                pools = read_pools(cluster, homes, policies, contents.of, version, only)
        notes = list(dict.fromkeys((*cluster.notes, *historian.conclude())))
    pools = pools if only else _pools_afterwards(found)
    results: Results = {n: (one.advice, one.aftermath(pools.get(n))) for n, one in found.items()}
    context = connection.credentials.context_name()
    if output == "json":
        print_json({"context": context} | sizes_json(results, notes))
    else:
        say(f"Context: {context}")
        print_notes(notes)
        print_sizes(results, limit or None)
    return 0


def _pools_afterwards(found: Mapping[str, Recommendation]) -> dict[str, Pool]:
    return pools_of(
        taker
        for name, one in found.items()
        if (quota := one.regime.managed) and quota.pool
        for taker in taken_by(name, one.regime, one.aftermath().uses)
    )
