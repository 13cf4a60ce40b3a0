"""The tables and the chart of an explanation, which the terminal and HTML forms share."""

from collections.abc import Callable
from itertools import batched
from typing import NamedTuple

from gitmeter.core.escaping import escape_control_characters
from gitmeter.model.explanations import CacheMiss, CostParts, Explanation, MissCause, ToolCost
from gitmeter.model.usage import sum_known, sum_totals
from gitmeter.output.formatting import (
    abbreviate_session_id,
    format_compact_number,
    format_count,
    format_dollars,
)
from gitmeter.output.labels import format_axis_heading, format_axis_value
from gitmeter.output.rounding import build_count_column, build_dollar_column, build_token_column
from gitmeter.output.summed_table import (
    LabelColumns,
    SummedTable,
    build_summed_table,
    build_usage_table,
)
from gitmeter.reports.periods import Calendar
from gitmeter.reports.usage import Report, build_rows

MAX_RANKED_ROWS = 5
MAX_TOOL_ROWS = 8
TOOLS_NOTE = (
    "Added and Cost are estimates: the tokens that a tool's results added to the context, and the "
    "cost of sending them with each call until compaction. That cost is within the parts above."
)
_PART_LABELS = {
    "output": "Output",
    "context_replay": "Context replay (cache reads)",
    "cache_rewrite": "Cache rewrite (context paid again)",
    "new_context": "New context (input, cache writes)",
    "other": "Other (overhead, web searches)",
}
_CAUSE_LABELS = {
    MissCause.COMPACTION: "Compaction",
    MissCause.MODEL_SWITCH: "Model switch",
    MissCause.IDLE: "Idle until the cache expired",
    MissCause.PREFIX_CHANGE: "Prompt prefix changed",
}


class ContextChart(NamedTuple):
    caption: str
    heights: list[float]  # from 0 to 1; each is the largest context of some consecutive calls
    max_label: str
    start_label: str
    end_label: str


def build_parts_table(parts: CostParts) -> SummedTable:
    labels = LabelColumns(["Part"], [[_PART_LABELS[name]] for name in parts._fields])
    return build_summed_table(labels, [build_dollar_column("Cost", parts)], [p or 0 for p in parts])


def build_misses_table(misses: list[CacheMiss]) -> SummedTable:
    groups = {cause: [miss for miss in misses if miss.cause is cause] for cause in MissCause}
    groups = {cause: group for cause, group in groups.items() if group}
    extra_costs = [sum_known([miss.extra_cost for miss in group]) for group in groups.values()]
    columns = [
        build_count_column("Misses", list(map(len, groups.values()))),
        build_token_column("Tokens", [sum(m.tokens for m in group) for group in groups.values()]),
        build_dollar_column("Extra cost", extra_costs),
    ]
    labels = LabelColumns(["Cache miss cause"], [[_CAUSE_LABELS[cause]] for cause in groups])
    return build_summed_table(labels, columns)


def describe_misses(misses: list[CacheMiss], calendar: Calendar) -> str:
    if not misses:
        return "No cache miss was found."
    miss = max(misses, key=lambda miss: (miss.extra_cost or 0, miss.tokens))
    return escape_control_characters(
        "Extra cost is the amount over the cache read price. The costliest miss was at "
        f"{calendar.format_time(miss.time_ms)} in session {abbreviate_session_id(miss.session_id)} "
        f"({format_compact_number(miss.tokens)} tokens, {format_dollars(miss.extra_cost)})."
    )


def build_tools_table(tools: list[ToolCost], is_priced: bool) -> SummedTable:
    groups = _group_remainder(tools, MAX_TOOL_ROWS)
    costs = [round(sum(tool.carry_cost for tool in group)) for group in groups]
    columns = [
        build_count_column("Calls", [sum(tool.call_count for tool in group) for group in groups]),
        build_count_column("Failed", [sum(tool.error_count for tool in group) for group in groups]),
        build_token_column("Added", [round(sum(t.context_tokens for t in g)) for g in groups]),
        build_dollar_column("Cost", [cost if is_priced else None for cost in costs]),
    ]
    labels = _label_groups("Tool", groups, lambda tool: escape_control_characters(tool.name))
    return build_summed_table(labels, columns)


def build_ranking_table(report: Report, axis: str) -> SummedTable:
    """Return the costliest values of `axis`, and one row for all others."""
    rows = build_rows(report.records, ["agent", axis] if axis == "agent-type" else [axis])
    groups = _group_remainder(rows, MAX_RANKED_ROWS)
    heading = format_axis_heading(axis)
    labels = _label_groups(heading, groups, lambda row: format_axis_value(axis, row.values))
    return build_usage_table(labels, [sum_totals(row.totals for row in group) for group in groups])


def describe_peak_context(explanation: Explanation) -> str:
    if explanation.peak_context is None:
        return "Peak context: unknown."
    return f"Peak context: {format_compact_number(explanation.peak_context)} tokens."


def build_context_chart(
    explanation: Explanation, calendar: Calendar, max_bar_count: int
) -> ContextChart | None:
    """Return None if there are fewer than two calls to draw."""
    samples = explanation.context_samples
    if len(samples) < 2:
        return None
    sizes = [sample.tokens for sample in samples]
    max_size = max(sizes)
    batches = batched(sizes, -(-len(sizes) // max_bar_count), strict=False)
    session = escape_control_characters(abbreviate_session_id(explanation.chart_session_id or ""))
    return ContextChart(
        caption=f"Context size over {format_count(len(sizes), 'call')} of session {session}",
        heights=[max(batch) / max_size for batch in batches],
        max_label=format_compact_number(max_size),
        start_label=calendar.format_time(samples[0].time_ms),
        end_label=calendar.format_time(samples[-1].time_ms),
    )


def _group_remainder[T](items: list[T], max_count: int) -> list[list[T]]:
    """Return a group for each of the first `max_count` items, and one for all others."""
    groups = [[item] for item in items[:max_count]]
    return [*groups, items[max_count:]] if len(items) > max_count else groups


def _label_groups[T](
    heading: str, groups: list[list[T]], format_label: Callable[[T], str]
) -> LabelColumns:
    labels = [format_label(g[0]) if len(g) == 1 else f"({len(g):,} more)" for g in groups]
    return LabelColumns([heading], [[label] for label in labels])
