"""The Grafana dashboard, built with Grafana's Foundation SDK."""

from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as common_models
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from codegen.dashboard_queries import ROWS, Panel, renamed
from resource_policy.api.names import METRIC_PREFIX, OPERATOR

_DATASOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")


def dashboard_json() -> str:
    in_use = " or ".join(
        METRIC_PREFIX + name for name in ("pods", "blocked_workloads", "quota_blocked_workloads")
    )
    board = (
        dashboard.Dashboard("Resource policy")
        .uid(OPERATOR)
        .description("Pending pods, QoS violations and workloads that a policy will break.")
        .tags(["kubernetes", "resource-policy"])
        .refresh("30s")
        .time("now-3h", "now")
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
        )
        .with_variable(_variable("namespace", renamed(in_use)))
        .with_variable(_variable("policy", f"{METRIC_PREFIX}policy_ready"))
    )
    number = 0
    for title, panels in ROWS.items():
        number += 1
        board.with_row(dashboard.Row(title).id(number))
        for panel in panels:
            number += 1
            board.with_panel(_panel(panel).id(number))
    return str(JSONEncoder(sort_keys=True, indent=2).encode(board.build())) + "\n"


def _variable(label: str, series: str) -> Any:
    return (
        dashboard.QueryVariable(label)
        .label(label.title())
        .datasource(_DATASOURCE)
        .query(f"query_result(count by ({label}) ({series}))")
        .regex(f'/{label}="([^"]+)"/')
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
        .current(models.VariableOption(text="All", value="$__all"))
        .multi(True)
        .include_all(True)
        .all_value(".*")
    )


def _panel(panel: Panel) -> Any:
    builder = {"stat": _stat, "graph": _graph, "table": _table}[panel.style](panel)
    builder.title(panel.title).description(panel.description).datasource(_DATASOURCE)
    # A table's unit would also reformat a name that looks like a number.
    builder.unit("string" if panel.style == "table" else panel.unit)
    builder.span(panel.width).height(4 if panel.style == "stat" else 8)
    for ref, (legend, expression) in zip("ABCD", panel.queries.items(), strict=False):
        query = prometheus.Dataquery().expr(expression).legend_format(legend).ref_id(ref)
        # Over a range, a stat would go on showing a dead operator's last value.
        query = query.range() if panel.style == "graph" else query.instant()
        if panel.style == "table":
            query.format(PromQueryFormat.TABLE)
        builder.with_target(query)
    return builder


def _stat(panel: Panel) -> Any:
    low, high = {
        "above zero": ("green", "orange"),
        "at zero": ("red", "green"),
        "never": ("blue", "blue"),
    }[panel.alarm]
    steps = [models.Threshold(color=low), models.Threshold(value=0.001, color=high)]
    missing = models.DashboardSpecialValueMapOptions(
        match=models.SpecialValueMatch.NULL,
        result=models.ValueMappingResult(text="No data", color="red"),
    )
    mappings = [models.SpecialValueMap(options=missing)]
    if panel.words:
        results = {str(n): models.ValueMappingResult(text=t) for n, t in enumerate(panel.words)}
        mappings.append(models.ValueMap(options=results))
    return (
        stat.Panel()
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .mappings(mappings)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .color_mode(common_models.BigValueColorMode.VALUE)
        .graph_mode(common_models.BigValueGraphMode.NONE)
    )


def _graph(_: Panel) -> Any:
    legend = common.VizLegendOptions().show_legend(True)
    return timeseries.Panel().min(0).fill_opacity(10).legend(legend)


def _table(panel: Panel) -> Any:
    options = {"excludeByName": {"Time": True}, "renameByName": {"Value": "count"}}
    tidy = models.DataTransformerConfig(id_val="organize", options=options)
    largest_first = common.TableSortByFieldState().display_name("count").desc(True)
    return (
        table.Panel()
        .with_transformation(tidy)
        .override_by_name("count", [models.DynamicConfigValue(id_val="unit", value=panel.unit)])
        .sort_by([largest_first])
        .no_value("No rows")
        .inspect(False)
    )
