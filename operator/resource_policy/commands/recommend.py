"""`resource-policy recommend`: sizes from what containers have used. It only reads."""

from collections.abc import Mapping
from datetime import UTC, datetime

from resource_policy.cli.groups import read_budgets
from resource_policy.cli.measuring import measure, usage_reader
from resource_policy.cli.render.sizes import Results, print_sizes, sizes_json
from resource_policy.cli.render.terminal import print_json, print_notes, say
from resource_policy.core.budgets.totals import budgets_of, taken_by
from resource_policy.core.evaluate.world import World
from resource_policy.core.model.quotas import SharedBudget
from resource_policy.core.reports.recommendation import Recommendation
from resource_policy.kube.load.cluster import Connection, connect
from resource_policy.prometheus.access import Settings


def recommend(
    connection: Connection,
    settings: Settings,
    namespace: str | None,
    everywhere: bool,
    output: str,
    limit: int,
) -> int:
    now, found, budgets = datetime.now(UTC), dict[str, Recommendation](), dict[str, SharedBudget]()
    reader = usage_reader(settings, connection, now)
    with connect(connection) as cluster:
        only = None if everywhere else namespace or connection.credentials.namespace()
        homes, policies = cluster.namespaces(only), cluster.policies_in(only)
        version, nodes = cluster.version(), {*(cluster.node_sizes() or ())}
        # One at a time, so that the pods of just one are in memory.
        for name in cluster.track(sorted(n for n in homes if not homes[n].terminating), "Sizing"):
            contents = cluster.contents([name])
            held = contents.of(name)
            world = World(homes[name], policies, now, held.limit_ranges, held.quotas)
            rules = held.rules(
                selection := world.selection(), version, world.lone_budget(selection)
            )
            found[name] = measure(reader, contents, name, rules, nodes)
            if only:
                budgets = read_budgets(cluster, homes, policies, contents.of, version, only)
        notes = list(dict.fromkeys((*cluster.notes, *reader.conclude())))
    budgets = budgets if only else _budgets_afterwards(found)
    results: Results = {n: (one.advice, one.aftermath(budgets.get(n))) for n, one in found.items()}
    context = connection.credentials.context_name()
    if output == "json":
        print_json({"context": context} | sizes_json(results, notes))
    else:
        say(f"Context: {context}")
        print_notes(notes)
        print_sizes(results, limit or None)
    return 0


def _budgets_afterwards(found: Mapping[str, Recommendation]) -> dict[str, SharedBudget]:
    return budgets_of(
        taker
        for name, one in found.items()
        if (quota := one.rules.managed) and quota.budget
        for taker in taken_by(name, one.rules, one.aftermath().uses)
    )
