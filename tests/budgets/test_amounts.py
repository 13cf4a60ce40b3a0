"""Amounts as people type them."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmeter.core.amounts import parse_decimal
from gitmeter.core.errors import UsageError
from gitmeter.operations.budget_requests import BudgetOptions, parse_budget_options
from gitmeter.output.budget_amounts import format_limit


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("20", "20"), ("$20", "20"), (" 20 $", "20"), ("20.50", "20.5"), ("20,50", "20.5")),
        *((".5", "0.5"), ("0,125", "0.125"), ("1.200", "1.2"), ("1,200.50", "1200.5")),
        *(("1.200,50", "1200.5"), ("1,200,000", "1200000"), ("1200,500", "1200.5")),
    ],
)
def test_amount_is_parsed(text, expected):
    assert parse_decimal(text, "amount", "$") == Decimal(expected)


@pytest.mark.parametrize(
    "text", ["", "$", "-5", "1e3", "nan", "inf", "1_0", "€20", "1,2,3", "２０"]
)
def test_other_text_is_rejected(text):
    with pytest.raises(UsageError, match="expected a number"):
        parse_decimal(text, "amount", "$")


def test_ambiguous_amount_is_rejected_with_both_readings():
    with pytest.raises(UsageError, match=r"ambiguous.*Write 1200 or 1\.2\.$"):
        parse_decimal("$1,200", "amount", "$")


@given(st.integers(1, 10**18))
def test_printed_limit_parses_to_the_same_limit(limit):
    assert parse_budget_options(BudgetOptions(format_limit(limit).replace(",", ""))).limit == limit
