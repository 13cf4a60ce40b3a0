"""`report` and `scan`: usage records grouped along axes."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmeter.core.intervals import Interval
from gitmeter.model.records import TIME_AXES, UsageRecord, group_records, sum_records
from gitmeter.model.usage import UsageTotals, sum_totals
from gitmeter.reports.axes import get_row_keys
from gitmeter.reports.query import Query

if TYPE_CHECKING:
    from gitmeter.model.explanations import Explanation


class ReportRow(NamedTuple):
    values: dict[str, Any]  # by axis, with "reason" if the task or ticket is an axis
    totals: UsageTotals
    records: list[UsageRecord]


class Contributor(NamedTuple):
    """The signer of a statement that a team report includes."""

    fingerprint: str
    person: str | None
    created_at: str  # an ISO timestamp


class DayRange(NamedTuple):
    first_day: date
    last_day: date  # inclusive


class PersonCoverage(NamedTuple):
    """The elapsed days of a team report's period for which a person has no figures."""

    person: str | None
    missing_days: list[DayRange]


class Report(NamedTuple):
    query: Query
    axes: tuple[str, ...]
    records: list[UsageRecord]
    rows: list[ReportRow]
    totals: UsageTotals
    repository_name: str | None = None  # None for all repositories, or for one never measured
    is_scan: bool = False  # `scan` knows no tasks
    unmeasured_intervals: Sequence[Interval] = ()
    contributors: Sequence[Contributor] = ()
    coverage: Sequence[PersonCoverage] = ()  # a team report has this, not `unmeasured_intervals`
    commit_subjects: Mapping[str, str] | None = None  # by hash, with the commit axis
    explanation: Explanation | None = None  # of `explain` and HTML, but not with statements


def build_rows(records: list[UsageRecord], axes: Sequence[str]) -> list[ReportRow]:
    """Group `records` along `axes`. Days and commits are in time order, others costliest first."""
    keys = get_row_keys(axes)
    time_axes = [axis for axis in axes if axis in TIME_AXES]

    def get_sort_key(row: ReportRow) -> tuple[object, ...]:
        return (
            [row.values[axis] for axis in time_axes],
            (row.values["commit"] is None, min(r.first_ms for r in row.records))
            if "commit" in axes
            else (),
            -(row.totals.cost or 0),
            -(row.totals.total_tokens or 0),
            [value or "" for value in row.values.values()],
        )

    rows = (
        ReportRow(dict(zip(keys, values, strict=True)), sum_records(group), group)
        for values, group in group_records(records, keys).items()
    )
    return sorted(rows, key=get_sort_key)


def build_report(query: Query, axes: tuple[str, ...], records: list[UsageRecord]) -> Report:
    rows = build_rows(records, axes)
    return Report(query, axes, records, rows, sum_totals(row.totals for row in rows))
