"""The cells of a table with a total row, which the terminal, Markdown and HTML forms share."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.model.usage import UsageTotals
from gitmeter.output.rounding import (
    Column,
    build_cost_column,
    build_count_column,
    build_share_column,
    build_token_column,
)


class LabelColumns(NamedTuple):
    """The escaped text columns of a table."""

    headings: list[str]
    rows: list[list[str]]

    @property
    def total_row(self) -> list[str]:
        return ["Total", *("" for _ in self.headings[1:])]


class SummedTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    total_row: list[str]
    label_column_count: int
    shares: list[float]  # from 0 to 1, for a bar in each row; empty for a table without bars


def build_summed_table(
    labels: LabelColumns, columns: Sequence[Column], weights: Sequence[int] | None = None
) -> SummedTable:
    """Join `labels` and `columns`. With `weights`, add each row's share of their sum."""
    shares = []
    if weights is not None:
        columns = [*columns, build_share_column(weights)]
        total_weight = sum(weights) or 1
        shares = [weight / total_weight for weight in weights]
    return SummedTable(
        header=[*labels.headings, *(column.heading for column in columns)],
        rows=[
            [*row_labels, *(column.cells[index] for column in columns)]
            for index, row_labels in enumerate(labels.rows)
        ],
        total_row=[*labels.total_row, *(column.total for column in columns)],
        label_column_count=len(labels.headings),
        shares=shares,
    )


def build_usage_table(
    labels: LabelColumns, rows: Sequence[UsageTotals], counter_columns: Sequence[Column] = ()
) -> SummedTable:
    """Return the calls, any `counter_columns`, and the tokens, cost and share of `rows`."""
    columns = [
        build_count_column("Calls", [totals.call_count for totals in rows]),
        *counter_columns,
        build_token_column("Tokens", [totals.total_tokens for totals in rows]),
        build_cost_column(rows),
    ]
    return build_summed_table(labels, columns, list_share_weights(rows))


def list_share_weights(rows: Sequence[UsageTotals]) -> list[int]:
    """Return the costs of `rows`, or their tokens if none has a cost."""
    costs = [totals.cost or 0 for totals in rows]
    return costs if any(costs) else [totals.total_tokens or 0 for totals in rows]
