"""The cost chart that templates/charts.html draws. Positions are fractions of the plot area."""

import math
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import NamedTuple

from gitmeter.core.money import PICODOLLARS_PER_CENT
from gitmeter.model.records import TIME_AXES, group_records, sum_records
from gitmeter.output.formatting import format_dollars
from gitmeter.output.report_text import format_row_label
from gitmeter.reports.periods import get_day_labels
from gitmeter.reports.usage import Report, build_rows

MAX_SERIES = 8  # report.css has this many colours; any further series share one
MAX_GRID_INTERVALS = 4
MAX_TIME_LABELS = 6  # a narrow page hides every second one
BAR_WIDTH_RATIO = 0.8
MAX_BAR_WIDTH = 0.1
MAX_EMPTY_DAYS = 366  # of a period, before its first call and after its last
_MAX_DAYS_BY_UNIT = {"day": 100, "week": 700}


class Series(NamedTuple):
    css_class: str
    label: str


class AxisLabel(NamedTuple):
    position: float  # from the top, or from the left
    text: str


class Bar(NamedTuple):
    series: Series
    time_label: str
    cost: int
    x: float
    y: float
    width: float
    height: float


class CostChart(NamedTuple):
    time_unit: str
    axis: str
    series_by_value: dict[str | None, Series]
    cost_labels: list[AxisLabel]
    time_labels: list[AxisLabel]
    bars: list[Bar]

    @property
    def legend(self) -> list[Series]:
        return list(dict.fromkeys(self.series_by_value.values()))


def build_cost_chart(report: Report) -> CostChart:
    """Chart `report`, which has records, over its period, stacked by its first non-time axis."""
    default_axis = "model" if report.is_scan else "task"
    axis = next((axis for axis in report.axes if axis not in TIME_AXES), default_axis)
    days = _list_chart_days(report)
    time_unit = _select_time_unit(report, len(days))
    time_values = list(dict.fromkeys(getattr(get_day_labels(day), time_unit) for day in days))
    series_by_value = _assign_series(report, axis)
    costs_by_time: dict[str, Counter[Series]] = defaultdict(Counter)
    for (day, value), records in group_records(report.records, ["day", axis]).items():
        time_value = getattr(get_day_labels(date.fromisoformat(day)), time_unit)
        costs_by_time[time_value][series_by_value[value]] += sum_records(records).cost or 0

    max_cost = max(costs.total() for costs in costs_by_time.values())
    grid_step = _select_grid_step(max_cost)
    max_grid_cost = grid_step * max(1, math.ceil(max_cost / grid_step))
    cost_labels = [
        AxisLabel(1 - cost / max_grid_cost, _format_grid_cost(cost, grid_step))
        for cost in range(0, max_grid_cost + 1, grid_step)
    ]
    slot_width = 1 / len(time_values)
    bar_width = min(slot_width * BAR_WIDTH_RATIO, MAX_BAR_WIDTH)
    label_step = math.ceil(len(time_values) / MAX_TIME_LABELS)
    bars, time_labels = [], []
    for index, time_value in enumerate(time_values):
        center_x, y = (index + 0.5) * slot_width, 1.0
        if index % label_step == 0:
            time_labels.append(AxisLabel(center_x, time_value))
        for series, cost in sorted(costs_by_time[time_value].items()):
            x, height = center_x - bar_width / 2, cost / max_grid_cost
            y -= height
            bars.append(Bar(series, time_value, cost, x, y, bar_width, height))
    return CostChart(time_unit, axis, series_by_value, cost_labels, time_labels, bars)


def _list_chart_days(report: Report) -> list[date]:
    """Return the days of the period. An open end is the day of the first or last call."""
    period, days = report.query.period, {record.day for record in report.records}
    first_day, last_day = date.fromisoformat(min(days)), date.fromisoformat(max(days))
    if period.first_day and 0 < (first_day - period.first_day).days <= MAX_EMPTY_DAYS:
        first_day = period.first_day
    if period.last_day and 0 < (period.last_day - last_day).days <= MAX_EMPTY_DAYS:
        last_day = period.last_day
    return [first_day + timedelta(index) for index in range((last_day - first_day).days + 1)]


def _select_time_unit(report: Report, day_count: int) -> str:
    """Return the finest time axis of `report`, or else one that gives about 100 bars at most."""
    units = [axis for axis in TIME_AXES if axis in report.axes]
    units += [unit for unit, max_days in _MAX_DAYS_BY_UNIT.items() if day_count <= max_days]
    return units[0] if units else "month"


def _assign_series(report: Report, axis: str) -> dict[str | None, Series]:
    """Return the series for each value of `axis`. The MAX_SERIES costliest have one each."""
    rows = sorted(build_rows(report.records, [axis]), key=lambda row: -(row.totals.cost or 0))
    labels_by_value: dict[str | None, list[str]] = {}
    for row in rows:  # calls without a task have a row for each reason
        labels_by_value.setdefault(row.values[axis], []).append(format_row_label(report, axis, row))
    overflow_series = Series("rest", f"{len(labels_by_value) - MAX_SERIES:,} more")
    return {
        value: Series(f"c{index}", " and ".join(labels)) if index < MAX_SERIES else overflow_series
        for index, (value, labels) in enumerate(labels_by_value.items())
    }


def _select_grid_step(max_cost: int) -> int:
    """Return a round amount, at least a cent, that covers `max_cost` in MAX_GRID_INTERVALS."""
    digit_count = len(str(max_cost // MAX_GRID_INTERVALS))
    magnitude: int = max(PICODOLLARS_PER_CENT, 10 ** (digit_count - 1))
    steps = (magnitude * factor for factor in (1, 2, 5, 10))
    return next(step for step in steps if step * MAX_GRID_INTERVALS >= max_cost)


def _format_grid_cost(cost: int, grid_step: int) -> str:
    has_cents = grid_step < 100 * PICODOLLARS_PER_CENT
    return format_dollars(cost).removesuffix("" if has_cents else ".00")
