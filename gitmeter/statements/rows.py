"""Conversions between a statement's rows, usage records and totals."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from typing import Any

from msgspec.structs import astuple

from gitmeter.model.records import UsageRecord, group_records, sum_records
from gitmeter.model.usage import UsageTotals, sum_known
from gitmeter.statements.schema import KEY_COLUMNS, TOTALS_FIELDS_BY_COLUMN, Row, Statement

_KEY_LENGTH = len(KEY_COLUMNS)
# `sum_rows` passes the counts by position, which is several times as fast as by keyword.
assert tuple(TOTALS_FIELDS_BY_COLUMN.values()) == UsageTotals.__struct_fields__


def build_rows(records: list[UsageRecord]) -> list[Row]:
    """Return a row for each distinct value of KEY_COLUMNS, sorted by those columns."""
    records_by_key = group_records(records, KEY_COLUMNS)
    rows = []
    for key in sorted(records_by_key, key=lambda values: [value or "" for value in values]):
        totals = sum_records(records_by_key[key])
        counts = [getattr(totals, field) for field in TOTALS_FIELDS_BY_COLUMN.values()]
        rows.append(Row(date.fromisoformat(key[0]), *key[1:], *counts))
    return rows


def sum_rows(rows: Sequence[Row]) -> UsageTotals:
    if len(rows) == 1:
        return UsageTotals(*astuple(rows[0])[_KEY_LENGTH:])
    columns = list(zip(*map(astuple, rows), strict=False))[_KEY_LENGTH:]
    try:
        return UsageTotals(*map(sum, columns))
    except TypeError:  # a value is unknown
        sums: Iterable[Any] = map(sum_known, columns)
        return UsageTotals(*sums)


def list_statement_rows(statement: Statement) -> list[Row]:
    return list(chain.from_iterable(section.rows for section in statement.all_sections))


def group_rows_by_day(rows: Iterable[Row]) -> dict[date, list[Row]]:
    rows_by_day: dict[date, list[Row]] = {}
    for row in rows:
        rows_by_day.setdefault(row.day, []).append(row)
    return rows_by_day


def are_rows_included(rows: Sequence[Row], other_rows: Sequence[Row]) -> bool:
    """Return whether each of `rows` has its own row in `other_rows` with no smaller count."""
    other_counts = {
        values[:_KEY_LENGTH]: values[_KEY_LENGTH:] for values in map(astuple, other_rows)
    }
    for values in map(astuple, rows):
        limits = other_counts.pop(values[:_KEY_LENGTH], None)
        if limits is None or any(
            (count or 0) > (limit or 0)
            for count, limit in zip(values[_KEY_LENGTH:], limits, strict=True)
        ):
            return False
    return True
