"""Lays the panels out with the Grafana Foundation SDK."""

from pathlib import Path
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models

from deploy.grafana.panels import ROWS, Panel

DASHBOARD_FILE = Path(__file__).parent / "dashboards" / "notesieve.json"

_SOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")


def dashboard_json() -> str:
    board = (
        dashboard.Dashboard("notesieve")
        .uid("notesieve")
        .time("now-3h", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(
            dashboard.QueryVariable("feed")
            .label("Feed")
            .datasource(_SOURCE)
            .query("label_values(notesieve:notes:increase, feed)")
            .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
            .current(_option("(all)"))
        )
        .with_variable(dashboard.CustomVariable("window").label("Window").values("5m,1h,6h").current(_option("1h")))
    )
    for title, panels in ROWS.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(_built(panel))
    return JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"


def _option(value: str) -> models.VariableOption:
    return models.VariableOption(selected=True, text=value, value=value)


def _built(panel: Panel) -> stat.Panel | timeseries.Panel:
    built = _number() if panel.kind == "number" else _lines()
    built.title(panel.title).description(panel.description).datasource(_SOURCE).unit(panel.unit).span(panel.width)
    for name, (legend, expression) in zip(ascii_uppercase, panel.queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(name).expr(expression).legend_format(legend)
        built.with_target(query.instant() if panel.kind == "number" else query.range())
    return built


def _number() -> stat.Panel:
    last = common.ReduceDataOptions().calcs(["lastNotNull"])
    return stat.Panel().height(4).reduce_options(last).color_mode(styles.BigValueColorMode.NONE).no_value("none yet")


def _lines() -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.LIST)
    total = [models.DynamicConfigValue("custom.lineWidth", 3)]
    bound = [models.DynamicConfigValue("custom.lineStyle", {"fill": "dash", "dash": [6, 6]})]
    return (
        timeseries.Panel()
        .height(9)
        .legend(legend.placement(styles.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING))
        .override_by_regexp(r"/^(\(all\).*|audited)$/", total)
        .override_by_regexp("/^(95% .*|budget)$/", bound)
    )
