"""Columns of rounded figures that add up to their rounded total.

Each figure is rounded down or up, and those with the largest remainders are rounded up. A positive
figure that is rounded down to zero reads "<$0.01", "<1%" or "<1k", and adds nothing to the total.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitmeter.core.money import PICODOLLARS_PER_CENT
from gitmeter.core.rounding import allocate_by_largest_remainder, round_preserving_sum
from gitmeter.model.usage import UsageTotals, sum_known, sum_totals
from gitmeter.output.formatting import format_dollars, format_exact_number, qualify_cost


class Column(NamedTuple):
    heading: str
    cells: list[str]
    total: str


class _TokenUnit(NamedTuple):
    min_total: int
    scale: int
    decimal_count: int
    suffix: str


_TOKEN_UNITS = (  # a total has three to five significant digits
    _TokenUnit(10**11, 10**9, 1, "B"),
    _TokenUnit(10**9, 10**6, 0, "M"),
    _TokenUnit(10**7, 10**6, 1, "M"),
    _TokenUnit(10**5, 10**3, 0, "k"),
    _TokenUnit(0, 1, 0, ""),
)


def build_count_column(heading: str, counts: Sequence[int | None]) -> Column:
    cells = list(map(format_exact_number, counts))
    return Column(heading, cells, format_exact_number(sum_known(counts)))


def build_token_column(heading: str, counts: Sequence[int | None]) -> Column:
    """Format all of `counts` in one unit, which their total selects."""
    total = sum_known(counts)
    unit = next(unit for unit in _TOKEN_UNITS if (total or 0) >= unit.min_total)
    step = unit.scale // 10**unit.decimal_count

    def format_cell(count: int | None, step_count: int) -> str:
        if not count:
            return format_exact_number(count)
        number = max(step_count, 1) * step / unit.scale
        return f"{'' if step_count else '<'}{number:,.{unit.decimal_count}f}{unit.suffix}"

    step_counts = round_preserving_sum([count or 0 for count in counts], step)
    cells = list(map(format_cell, counts, step_counts, strict=True))
    return Column(heading, cells, format_cell(total, sum(step_counts)))


def build_dollar_column(heading: str, amounts: Sequence[int | None]) -> Column:
    """Format `amounts`, which are in picodollars, or None if unpriced."""
    cent_counts = round_preserving_sum([amount or 0 for amount in amounts], PICODOLLARS_PER_CENT)
    cells = [
        format_dollars(cent_count * PICODOLLARS_PER_CENT if cent_count else amount and 1)
        for amount, cent_count in zip(amounts, cent_counts, strict=True)
    ]
    return Column(heading, cells, format_dollars(sum_known(amounts)))


def build_cost_column(rows: Sequence[UsageTotals]) -> Column:
    """Format the costs of `rows`, with "+" where unpriced calls make one a lower bound."""
    column = build_dollar_column("Cost", [totals.cost for totals in rows])
    cells = list(map(qualify_cost, column.cells, rows, strict=True))
    return Column(column.heading, cells, qualify_cost(column.total, sum_totals(rows)))


def build_share_column(weights: Sequence[int]) -> Column:
    """Format each of `weights` as a whole percentage of their sum."""
    if not any(weights):
        return Column("Share", ["-"] * len(weights), "-")
    percentages = allocate_by_largest_remainder(100, weights)
    cells = [
        "<1%" if weight and not percentage else f"{percentage}%"
        for weight, percentage in zip(weights, percentages, strict=True)
    ]
    return Column("Share", cells, "100%")
