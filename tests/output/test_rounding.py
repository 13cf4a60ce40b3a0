"""Rounded cells add up to the total that is shown."""

from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmeter.core.money import PICODOLLARS_PER_CENT
from gitmeter.output.formatting import format_dollars
from gitmeter.output.rounding import build_dollar_column, build_share_column, build_token_column

SCALES_BY_SUFFIX = {"k": 10**3, "M": 10**6, "B": 10**9}
MAGNITUDES = st.integers(0, 14).flatmap(lambda exponent: st.integers(0, 10**exponent))
COLUMN_SETTINGS = settings(max_examples=200)


def parse_cell(cell):
    if cell.startswith("<") or cell in ("-", "unpriced"):
        return 0
    return Decimal(cell.strip("$%kMB").replace(",", "")) * SCALES_BY_SUFFIX.get(cell[-1], 1)


def assert_sum(column):
    assert sum(map(parse_cell, column.cells)) == parse_cell(column.total)


@COLUMN_SETTINGS
@given(st.lists(st.none() | MAGNITUDES, min_size=1))
def test_costs_add_up_and_are_less_than_a_cent_off(amounts):
    column = build_dollar_column("Cost", amounts)
    assert_sum(column)
    for amount, cell in zip(amounts, column.cells, strict=True):
        assert (cell == "unpriced", cell == "$0.00") == (amount is None, amount == 0)
        error = parse_cell(cell) * 100 * PICODOLLARS_PER_CENT - (amount or 0)
        assert abs(error) < PICODOLLARS_PER_CENT
    if None not in amounts:
        assert column.total == format_dollars(sum(amounts))


@COLUMN_SETTINGS
@given(st.lists(st.none() | MAGNITUDES))
def test_tokens_add_up_to_a_total_of_three_significant_digits(counts):
    column, total = build_token_column("Tokens", counts), sum(filter(None, counts))
    assert_sum(column)
    assert abs(parse_cell(column.total) - total) * 200 <= total


@COLUMN_SETTINGS
@given(st.lists(MAGNITUDES).filter(any))
def test_shares_add_up_to_100_percent(weights):
    column = build_share_column(weights)
    assert column.total == "100%"
    assert_sum(column)


def test_amounts_below_a_cent_share_the_cents_of_their_total():
    column = build_dollar_column("Cost", [PICODOLLARS_PER_CENT * n // 10 for n in (3, 4, 3)])
    assert (column.cells, column.total) == (["<$0.01", "$0.01", "<$0.01"], "$0.01")
