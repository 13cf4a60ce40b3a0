"""`tools`: statistics of tool use, from tool names and counts."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from gitmeter.clients.registry import CLIENT_NAMES, get_client
from gitmeter.model.records import TIME_AXES, UsageRecord, group_records
from gitmeter.model.sessions import ToolCategory
from gitmeter.model.usage import ToolTotals, sum_tool_totals
from gitmeter.reports.axes import get_row_keys


class Activity(StrEnum):
    IMPLEMENT = "implement"
    RESEARCH = "research"
    OPERATE = "operate"
    MIXED = "mixed"


class ToolStatistics(NamedTuple):
    use_counts: dict[str, int]  # by tool name, the most used first
    total_count: int
    error_count: int
    edit_ratio: float | None
    search_ratio: float | None
    activity: Activity | None


class ToolRow(NamedTuple):
    values: dict[str, Any]  # by axis
    statistics: ToolStatistics


def classify_activity(edit_count: int, search_count: int, total_count: int) -> Activity:
    """The thresholds are compared in integers, so that a ratio exactly on one is not rounded."""
    if 10 * edit_count >= 3 * total_count:
        return Activity.IMPLEMENT
    if 2 * search_count >= total_count and 10 * edit_count < total_count:
        return Activity.RESEARCH
    return Activity.OPERATE if 5 * (edit_count + search_count) < total_count else Activity.MIXED


@cache
def _classify_tool(client_name: str, tool_name: str) -> ToolCategory:
    if client_name not in CLIENT_NAMES:
        return ToolCategory.OTHER
    return get_client(client_name).classify_tool(tool_name)


def compute_tool_statistics(records: Iterable[UsageRecord]) -> ToolStatistics:
    tools_by_client: dict[str, list[ToolTotals]] = {}
    for record in records:
        tools_by_client.setdefault(record.client, []).append(record.tools)
    client_totals = [sum_tool_totals(tools) for tools in tools_by_client.values()]
    edit_count = search_count = 0
    for client_name, totals in zip(tools_by_client, client_totals, strict=True):
        for tool_name, use_count in totals.use_counts.items():
            category = _classify_tool(client_name, tool_name)
            if category is ToolCategory.EDIT:
                edit_count += use_count
            elif category is ToolCategory.SEARCH:
                search_count += use_count
    totals = client_totals[0] if len(client_totals) == 1 else sum_tool_totals(client_totals)
    total_count = sum(totals.use_counts.values())
    if not total_count:
        return ToolStatistics({}, 0, totals.error_count, None, None, None)
    return ToolStatistics(
        dict(sorted(totals.use_counts.items(), key=lambda item: (-item[1], item[0]))),
        total_count,
        totals.error_count,
        edit_count / total_count,
        search_count / total_count,
        classify_activity(edit_count, search_count, total_count),
    )


def build_tool_rows(records: list[UsageRecord], axes: Sequence[str]) -> list[ToolRow]:
    """Group `records` along `axes`. Rows are in time order, and otherwise the busiest first."""
    if not records:
        return []
    keys = get_row_keys(axes)
    time_axes = [axis for axis in axes if axis in TIME_AXES]

    def get_sort_key(row: ToolRow) -> tuple[object, ...]:
        times = [row.values[axis] for axis in time_axes]
        return times, -row.statistics.total_count, [value or "" for value in row.values.values()]

    rows = (
        ToolRow(dict(zip(keys, values, strict=True)), compute_tool_statistics(group))
        for values, group in group_records(records, keys).items()
    )
    return sorted(rows, key=get_sort_key)
