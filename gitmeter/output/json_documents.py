"""JSON encoding, the objects that several documents share, and the report document.

docs/report.schema.json is generated from the types here. Every key is a public interface.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Final, Literal, NotRequired, TypedDict, cast

import msgspec

from gitmeter.core.escaping import escape_json_control_characters
from gitmeter.core.money import convert_to_dollars
from gitmeter.core.timestamps import format_iso_timestamp

if TYPE_CHECKING:
    from gitmeter.model.usage import UsageTotals
    from gitmeter.reports.tools import ToolStatistics
    from gitmeter.reports.usage import Report

DOCUMENT_VERSION: Final = 1


class FiguresJson(TypedDict):
    calls: int
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    total: int | None
    incomplete: int
    cost_usd: float | None
    unpriced: int


class AxesJson(TypedDict, total=False):
    task: str | None
    ticket: str | None
    reason: Literal["no-binding", "declared-none"] | None
    person: str | None
    session: str
    model: str | None
    day: str
    week: str
    month: str
    repository: str | None
    branch: str | None
    commit: str | None
    source: Literal["reassigned", "session", "carry", "branch", "pattern"] | None
    agent: str
    agent_type: str | None
    client: str


class RowJson(AxesJson, FiguresJson):
    pass


class SpanJson(TypedDict):
    since: str
    until: str


class PeriodJson(TypedDict):
    since: str | None
    until: str | None
    since_time: str | None
    until_time: str | None
    timezone: str
    unmeasured: list[SpanJson]


class ContributorJson(TypedDict):
    fingerprint: str
    person: str | None
    made: str


class CoverageJson(TypedDict):
    person: str | None
    missing: list[SpanJson]  # inclusive days


class ReportJson(TypedDict):
    """What `git meter report --json` and `git meter scan --json` print."""

    version: Literal[1]
    by: list[str]
    rows: list[RowJson]
    totals: FiguresJson
    period: PeriodJson
    own_rates: bool
    statements: NotRequired[list[ContributorJson]]
    coverage: NotRequired[list[CoverageJson]]


def encode_json_document(document: Mapping[str, object]) -> str:
    """Return `document` as indented JSON that starts with `version` and is safe on a terminal."""
    encoded_document = msgspec.json.encode({"version": DOCUMENT_VERSION, **document})
    return escape_json_control_characters(msgspec.json.format(encoded_document).decode()) + "\n"


def build_totals_json(totals: UsageTotals) -> FiguresJson:
    cost = totals.cost
    return {
        "calls": totals.call_count,
        "input": totals.input,
        "output": totals.output,
        "cache_read": totals.cache_read,
        "cache_write": totals.cache_write,
        "total": totals.total_tokens,
        "incomplete": totals.incomplete_count,
        "cost_usd": None if cost is None else convert_to_dollars(cost),
        "unpriced": totals.unpriced_count,
    }


def build_tool_statistics_json(statistics: ToolStatistics) -> dict[str, object]:
    return {
        "tool_calls": statistics.use_counts,
        "tool_total": statistics.total_count,
        "tool_errors": statistics.error_count,
        "edit_ratio": statistics.edit_ratio,
        "search_ratio": statistics.search_ratio,
        "activity": statistics.activity,
    }


def get_axis_field_name(axis: str) -> str:
    return axis.replace("-", "_")


def build_axes_json(values_by_axis: Mapping[str, Any]) -> dict[str, Any]:
    return {get_axis_field_name(axis): value for axis, value in values_by_axis.items()}


def build_report_document(report: Report) -> ReportJson:
    document: ReportJson = {
        "version": DOCUMENT_VERSION,
        "by": list(report.axes),
        "rows": [
            cast(RowJson, {**build_axes_json(row.values), **build_totals_json(row.totals)})
            for row in report.rows
        ],
        "totals": build_totals_json(report.totals),
        "period": build_period_json(report),
        "own_rates": report.totals.custom_rate_count > 0,
    }
    if report.contributors:
        document["statements"] = [
            {
                "fingerprint": contributor.fingerprint,
                "person": contributor.person,
                "made": contributor.created_at,
            }
            for contributor in report.contributors
        ]
    if report.coverage:
        document["coverage"] = [
            {
                "person": entry.person,
                "missing": [
                    {"since": days.first_day.isoformat(), "until": days.last_day.isoformat()}
                    for days in entry.missing_days
                ],
            }
            for entry in report.coverage
        ]
    return document


def build_period_json(report: Report) -> PeriodJson:
    period = report.query.period
    return {
        "since": period.first_day.isoformat() if period.first_day else None,
        "until": period.last_day.isoformat() if period.last_day else None,
        "since_time": period.start_time,
        "until_time": period.end_time,
        "timezone": report.query.calendar.zone_name,
        "unmeasured": [
            {
                "since": format_iso_timestamp(interval.start_ms),
                "until": format_iso_timestamp(interval.end_ms),
            }
            for interval in report.unmeasured_intervals
        ],
    }
