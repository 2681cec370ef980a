"""The kinds of panel and query that the dashboard is made of, on Grafana's Foundation SDK."""

from grafana_foundation_sdk.builders import common, dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import (
    BigValueGraphMode,
    LegendDisplayMode,
    LegendPlacement,
    SortOrder,
    StackingMode,
    TooltipDisplayMode,
    VisibilityMode,
)
from grafana_foundation_sdk.models.dashboard import DataSourceRef, Threshold, ThresholdsMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

Panel = stat.Panel | timeseries.Panel | heatmap.Panel

PROMETHEUS = DataSourceRef(type_val="prometheus", uid="${datasource}")
PER_SECOND = "suffix:/s"


def series(metric: str, match: str = "") -> str:
    """The metric of the chosen group and workers."""
    matchers = ", ".join(filter(None, ['job="$job", instance=~"$instance"', match]))
    return f"{metric}{{{matchers}}}"


def rate(metric: str, by: str = "", match: str = "") -> str:
    total = f"sum by ({by}) " if by else "sum"
    return f"{total}(rate({series(metric, match)}[$__rate_interval]))"


def mean(histogram: str, by: str = "") -> str:
    return f"{rate(f'{histogram}_sum', by)} / {rate(f'{histogram}_count', by)}"


def quantile(rank: float, histogram: str, by: str = "") -> str:
    buckets = rate(f"{histogram}_bucket", f"{by}, le" if by else "le")
    return f"histogram_quantile({rank}, {buckets})"


def figure(
    title: str, about: str, unit: str, query: str, warn_at: float | None = None
) -> stat.Panel:
    """One number, as it is now. The last known value would hide that the workers are gone."""
    steps = [Threshold(color="text")]
    if warn_at is not None:
        steps.append(Threshold(color="red", value=warn_at))
    return (
        stat.Panel()
        .title(title)
        .description(about)
        .datasource(PROMETHEUS)
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
        .unit(unit)
        .thresholds(dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .graph_mode(BigValueGraphMode.NONE)
        .span(4)
        .height(4)
    )


def graph(title: str, about: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """Lines over time. `queries` are by legend."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(about)
        .datasource(PROMETHEUS)
        .unit(unit)
        .min(0)
        .show_points(VisibilityMode.NEVER)
        .tooltip(
            common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI).sort(SortOrder.DESCENDING)
        )
        .legend(
            common.VizLegendOptions()
            .show_legend(True)
            .display_mode(LegendDisplayMode.LIST)
            .placement(LegendPlacement.BOTTOM)
        )
        .span(6)
        .height(8)
    )
    for index, (legend, query) in enumerate(queries.items()):
        target = prometheus.Dataquery().ref_id(chr(ord("A") + index))
        panel.with_target(target.expr(query).legend_format(legend).range())
    return panel


def stack(title: str, about: str, unit: str, queries: dict[str, str]) -> timeseries.Panel:
    """Parts of a whole, over time."""
    stacking = common.StackingConfig().mode(StackingMode.NORMAL)
    return graph(title, about, unit, queries).stacking(stacking).fill_opacity(40)


def spread(title: str, about: str, histogram: str) -> heatmap.Panel:
    """A histogram's buckets over time."""
    target = prometheus.Dataquery().ref_id("A").expr(rate(f"{histogram}_bucket", "le")).range()
    return (
        heatmap.Panel()
        .title(title)
        .description(about)
        .datasource(PROMETHEUS)
        .with_target(target.format(PromQueryFormat.HEATMAP).legend_format("{{le}}"))
        .calculate(False)
        .span(6)
        .height(8)
    )
