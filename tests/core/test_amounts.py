"""Numbers as people type them."""

from decimal import Decimal

import pytest

from gitmeter.core.amounts import parse_decimal, parse_dollars
from gitmeter.core.errors import UsageError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("20", "20"), ("20,5", "20.5"), (".5", "0.5"), ("0,925", "0.925"), ("1.200", "1.2")),
        *(("1,200.50", "1200.5"), ("1.200,50", "1200.5"), ("1,200,000", "1200000")),
        *((" $ 20 ", "20"), ("20 $", "20"), ("9" * 40, "9" * 40)),
    ],
)
def test_number_is_parsed(text, expected):
    assert parse_decimal(text, "--plan", "$") == Decimal(expected)


@pytest.mark.parametrize("text", ["", "$20", "-1", "1e3", "nan", "1,20,0", "1_0", "٢", "9" * 41])
def test_other_text_is_rejected(text):
    with pytest.raises(UsageError, match=r'Invalid --tax ".*": expected a number'):
        parse_decimal(text, "--tax")


def test_ambiguous_comma_is_rejected_with_both_readings():
    with pytest.raises(UsageError, match=r'Invalid --plan "1,200": .* Write 1200 or 1\.2\.$'):
        parse_decimal("1,200", "--plan")


@pytest.mark.parametrize("text", ["20 USD", "20usd", "USD 20", "US$20", "$20"])
def test_dollars_may_be_named(text):
    assert parse_dollars(text, "--plan") == 20


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("€20", "expected US dollars"), ("20 £", "expected US dollars"), ("-5", "not negative")],
)
def test_error_for_dollars_gives_the_cause(text, expected_message):
    with pytest.raises(UsageError, match=expected_message):
        parse_dollars(text, "--plan")
