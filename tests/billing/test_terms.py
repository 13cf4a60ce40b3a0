"""How options and `meter-invoice` settings become an invoice's terms."""

import re
from decimal import Decimal

import pytest

from gitmeter.billing.terms import InvoiceTerms, TermOptions, resolve_terms
from gitmeter.core.errors import UsageError

SETTINGS = {
    **{"by": "model", "plan-share": "60%", "currency": " eur", "exchange-rate": "0,92"},
    **{"markup": "20%", "tax": "19%", "locale": " de-DE"},
    **{"from": " Sender\\nStreet ", "to": "Recipient", "note": "Note"},
}


def resolve_inputs(settings=None, plan_settings=(), **options):
    prefixed = {f"meter-invoice.{name}": value for name, value in (settings or {}).items()}
    return resolve_terms(TermOptions(**options), prefixed, plan_settings)


@pytest.mark.parametrize("settings", [{}, dict.fromkeys(SETTINGS, "")], ids=["unset", "empty"])
def test_defaults(settings):
    assert resolve_inputs(settings) == InvoiceTerms(
        **{"axes": ("ticket", "task"), "plan_fees": {}, "plan_share_percent": 100},
        **{"currency": "USD", "exchange_rate": 1, "markup_percent": 0, "tax_percent": 0},
        **{"sender": None, "recipient": None, "note": None, "locale": "en_US"},
    )


def test_every_setting_applies():
    assert resolve_inputs(SETTINGS, ["$200"]) == InvoiceTerms(
        **{"axes": ("model",), "plan_fees": {None: 200}, "plan_share_percent": 60},
        **{"currency": "EUR", "exchange_rate": Decimal("0.92")},
        **{"markup_percent": 20, "tax_percent": 19, "locale": "de_DE"},
        **{"sender": "Sender\nStreet", "recipient": "Recipient", "note": "Note"},
    )


def test_every_option_overrides_its_setting():
    options = {"by": "day", "plans": [" Codex =20"], "plan_share": "100", "currency": "jpy"}
    options |= {"exchange_rate": "150", "markup": "300", "tax": "100"}
    assert resolve_inputs(SETTINGS, ["200"], **options) == resolve_inputs(SETTINGS)._replace(
        **{"axes": ("day",), "plan_fees": {"codex": 20}, "plan_share_percent": 100},
        **{"currency": "JPY", "exchange_rate": 150, "markup_percent": 300, "tax_percent": 100},
    )


def test_configured_rate_applies_only_to_the_configured_currency():
    assert resolve_inputs(SETTINGS, currency="USD").exchange_rate == 1
    assert resolve_inputs({"exchange-rate": "2"}, currency="GBP").exchange_rate == 2
    assert resolve_inputs(exchange_rate="1").exchange_rate == 1


def test_later_plan_setting_wins_and_none_clears_the_earlier_ones():
    plan_settings = ["codex=20", " None ", "100", "200"]
    assert resolve_inputs(plan_settings=plan_settings).plan_fees == {None: 200}


@pytest.mark.parametrize(
    ("inputs", "expected_message"),
    [
        ({"plan_share": "60"}, "--plan-share needs a plan"),
        ({"plans": ["1"], "plan_share": "100.1"}, '--plan-share "100.1": expected at most 100.'),
        ({"tax": "100.1"}, '--tax "100.1": expected at most 100.'),
        ({"settings": {"tax": "x"}}, 'meter-invoice.tax "x"'),
        ({"markup": "1000001"}, "expected at most 1000000."),
        ({"plans": ["1000001"]}, '--plan "1000001": expected at most 1000000.'),
        ({"settings": {"by": "x"}}, "meter-invoice.by"),
        ({"plans": ["00"]}, '--plan "00": expected the monthly fee. A shell'),
        ({"plan_settings": ["100", "200", "0"]}, 'meter-invoice.plan "0": expected the monthly'),
        ({"plan_settings": ["x"]}, 'meter-invoice.plan "x"'),
        ({"plans": ["robot=1"]}, "CLIENT is one of claude-code, "),
        ({"plans": ["codex=1=2"]}, "expected AMOUNT or CLIENT=AMOUNT"),
        ({"plans": ["1", "2"]}, "--plan is given twice for all clients."),
        ({"plans": ["codex=1", "codex=2"]}, "--plan is given twice for codex."),
        ({"currency": "EURO"}, '--currency "EURO": expected an ISO 4217'),
        ({"settings": SETTINGS, "currency": "GBP"}, "GBP needs an exchange rate"),
        ({"currency": "EUR", "exchange_rate": "0"}, '--exchange-rate "0": expected more than 0'),
        ({"currency": "EUR", "exchange_rate": "1000000001"}, "expected at most 1000000000."),
        ({"exchange_rate": "2"}, '--exchange-rate is "2", but the currency is USD'),
        ({"settings": {"locale": "xx_YY"}}, 'meter-invoice.locale "xx_YY"'),
    ],
)
def test_invalid_term_is_named(inputs, expected_message):
    with pytest.raises(UsageError, match=re.escape(expected_message)):
        resolve_inputs(**inputs)
