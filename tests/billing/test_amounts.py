"""The amounts of an invoice, and the options and settings that decide them."""

from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmeter.billing.amounts import compute_amounts
from gitmeter.billing.terms import TermOptions, resolve_terms
from tests.support.invoices import get_amounts, spend_dollars

EURO_OPTIONS = ("--currency", "EUR", "--exchange-rate", "0.92")


@given(
    st.lists(st.integers(0, 10**16), min_size=1, max_size=30),
    st.sampled_from([("JPY", "1"), ("EUR", "0.01"), ("KWD", "0.001")]),
    st.decimals("0.0001", "500", places=4),
    st.integers(0, 300),
    st.integers(0, 100),
)
def test_lines_add_up_and_each_is_within_one_unit(bases, currency, rate, markup, tax):
    code, unit = currency[0], Decimal(currency[1])
    options = TermOptions(currency=code, exchange_rate=f"{rate}", markup=f"{markup}", tax=f"{tax}")
    amounts = compute_amounts(list(map(Fraction, bases)), resolve_terms(options, {}, []))
    exact_sum = sum(bases) * rate * (100 + markup) / 10**14
    assert amounts.subtotal == exact_sum.quantize(unit, ROUND_HALF_UP) == sum(amounts.line_amounts)
    assert amounts.tax == (amounts.subtotal * tax / 100).quantize(unit, ROUND_HALF_UP)
    assert amounts.total == amounts.subtotal + amounts.tax
    for base, amount in zip(bases, amounts.line_amounts, strict=True):
        assert abs(amount * sum(bases) - amounts.subtotal * base) <= unit * sum(bases)


def test_markup_exchange_rate_and_tax(sandbox, repository):
    spend_dollars(sandbox, repository, 10, "login", "ABC-1")
    spend_dollars(sandbox, repository, 5, "search", "ABC-2")
    invoice = sandbox.run_json("invoice", *EURO_OPTIONS, "--markup", "20%", "--tax", "19")
    assert get_amounts(invoice, "ticket") == {"ABC-1": "11.04", "ABC-2": "5.52"}
    totals = [invoice[name] for name in ("number", "currency", "subtotal", "tax", "total")]
    assert totals == [None, "EUR", "16.56", "3.15", "19.71"]
    assert invoice["lines"][0] == {
        **{"ticket": "ABC-1", "task": "login", "reason": None, "calls": 1, "tokens": 400_000},
        **{"input": 0, "output": 400_000, "cache_read": 0, "cache_write": 0, "amount": "11.04"},
    }


def test_subtotal_is_rounded_once(sandbox, repository):
    for task in "abc":
        spend_dollars(sandbox, repository, "0.005", task)
    invoice = sandbox.run_json("invoice")
    assert (invoice["subtotal"], get_amounts(invoice)) == (
        "0.02",
        {"a": "0.01", "b": "0.01", "c": "0.00"},
    )


def test_settings_give_the_defaults_and_options_override_them(sandbox, repository):
    spend_dollars(sandbox, repository, 10, "login")
    settings = {"currency": "eur", "exchange-rate": "0,92", "markup": "50 %", "by": "model"}
    for name, value in settings.items():
        sandbox.run_git("config", f"meter-invoice.{name}", value)
    assert get_amounts(sandbox.run_json("invoice"), "model") == {"claude-opus-4-8": "13.80"}
    assert sandbox.run_json("invoice", "--markup", "0")["total"] == "9.20"
    assert sandbox.run_json("invoice", "--currency", "USD")["total"] == "15.00"
    assert "GBP needs an exchange rate" in sandbox.run_cli_expecting_error(
        "invoice", "--currency", "GBP", exit_code=2
    )


@pytest.mark.parametrize(
    ("args", "expected_message"),
    [
        (["--currency", "EUR"], "needs an exchange rate"),
        (["--currency", "EURO", "--exchange-rate", "1"], "ISO 4217"),
        (["--currency", "JPY", "--exchange-rate", "1,200"], "ambiguous"),
        (["--currency", "EUR", "--exchange-rate", "0"], "more than 0"),
        (["--exchange-rate", "0.92"], "the currency is USD"),
        (["--markup", "-5"], 'Invalid --markup "-5"'),
        (["--tax", "nan"], 'Invalid --tax "nan"'),
        (["--plan", "1,200"], "ambiguous"),
        (["--plan", "robot=20"], "CLIENT=AMOUNT"),
        (["--plan", "20", "--plan", "200"], "given twice"),
        (["--plan", "20", "--plan-share", "120"], "at most 100"),
        (["--plan-share", "60"], "needs a plan"),
        (["--list", "--issue"], "Cannot combine"),
        (["--show", "2027-001", "--tax", "5"], "Cannot combine"),
        (["--list", "--format", "html"], "only text or JSON"),
        (["--issue", "-o", "missing/invoice.html"], "existing directory"),
    ],
)
def test_invalid_options_are_refused(sandbox, repository, args, expected_message):
    spend_dollars(sandbox, repository, 1)
    assert expected_message in sandbox.run_cli_expecting_error("invoice", *args, exit_code=2)
    assert sandbox.run_json("invoice", "--list")["invoices"] == []


def test_unpriced_calls_refuse_the_invoice(sandbox, repository):
    spend_dollars(sandbox, repository, 1)
    spend_dollars(sandbox, repository, 1, model="house")
    assert "house on this invoice are unpriced" in sandbox.run_cli_expecting_error("invoice")
    sandbox.run_git("config", "meter-rate.house.output", "25")
    assert sandbox.run_json("invoice")["total"] == "2.00"


def test_unknown_counters_and_unmeasured_time_are_stated(sandbox, repository):
    sandbox.append_call(repository, usage={"input_tokens": None})
    sandbox.run_cli("off")
    sandbox.advance_clock(120)
    sandbox.run_cli("on", "--no-hooks")
    sandbox.append_call(repository)
    for name in ("table", "markdown", "html"):
        text = sandbox.run_cli("invoice", "--format", name)
        assert "unknown in 1 call" in text
        assert "Part of the period was not measured" in text


def test_printed_command_claims_the_unattributed_line(sandbox, repository):
    spend_dollars(sandbox, repository, 2)
    spend_dollars(sandbox, repository, 1, "login")
    args = "invoice", "--period", "7d", "--branch", "main"
    assert get_amounts(sandbox.run_json(*args)) == {None: "2.00", "login": "1.00"}
    command = sandbox.run_cli_unchecked(*args).stderr.split("`")[1]
    sandbox.run_cli(*command.replace("NAME", "chores").split()[2:])
    assert get_amounts(sandbox.run_json(*args)) == {"chores": "2.00", "login": "1.00"}
