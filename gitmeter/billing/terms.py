"""The terms of an invoice, from the command's options and the `meter-invoice` settings."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.numbers import is_currency

from gitmeter.billing.settings import SETTING_PREFIX
from gitmeter.clients.registry import CLIENT_NAMES
from gitmeter.core.amounts import parse_decimal, parse_dollars
from gitmeter.core.errors import UsageError
from gitmeter.reports.axes import parse_axes

BASE_CURRENCY = "USD"
DEFAULT_AXES = "ticket,task"
DEFAULT_LOCALE = "en_US"
NO_PLAN = "none"
MAX_PLAN_FEE = MAX_PERCENTAGE = Decimal(10**6)
MAX_EXCHANGE_RATE = Decimal(10**9)


class TermOptions(NamedTuple):
    """The options as the user typed them."""

    by: str | None = None
    plans: Sequence[str] = ()
    plan_share: str | None = None
    currency: str | None = None
    exchange_rate: str | None = None
    markup: str | None = None
    tax: str | None = None


class InvoiceTerms(NamedTuple):
    axes: tuple[str, ...]
    plan_fees: dict[str | None, Decimal]  # dollars a month by client; None is every other client
    plan_share_percent: Decimal
    currency: str
    exchange_rate: Decimal
    markup_percent: Decimal
    tax_percent: Decimal
    sender: str | None
    recipient: str | None
    note: str | None
    locale: str


class _Input(NamedTuple):
    parameter: str  # the option or setting, for error messages
    text: str


def resolve_terms(
    options: TermOptions, settings: Mapping[str, str], plan_settings: Sequence[str]
) -> InvoiceTerms:
    """Validate the terms. An option overrides its setting; `plan_settings` has all plan values."""

    def select_input(name: str, option_value: str | None, default: str) -> _Input:
        if option_value is not None:
            return _Input(f"--{name}", option_value)
        return _Input(SETTING_PREFIX + name, settings.get(SETTING_PREFIX + name) or default)

    def get_text_setting(name: str) -> str | None:
        # A shell passes the two characters \n on unchanged.
        return settings.get(SETTING_PREFIX + name, "").replace("\\n", "\n").strip() or None

    plan_fees = _parse_plan_fees(
        "--plan" if options.plans else f"{SETTING_PREFIX}plan", options.plans or plan_settings
    )
    if options.plan_share is not None and not plan_fees:
        raise UsageError("--plan-share needs a plan. Add --plan AMOUNT, or drop --plan-share.")
    currency = _parse_currency(select_input("currency", options.currency, BASE_CURRENCY))
    configured_currency = settings.get(f"{SETTING_PREFIX}currency", currency).strip().upper()
    rate = select_input("exchange-rate", options.exchange_rate, "")
    if options.exchange_rate is None and currency != configured_currency:
        rate = rate._replace(text="")  # that rate is for another currency
    axes = select_input("by", options.by, DEFAULT_AXES)
    return InvoiceTerms(
        axes=parse_axes(axes.text, parameter=axes.parameter),
        plan_fees=plan_fees,
        plan_share_percent=_parse_number(
            select_input("plan-share", options.plan_share, "100"), "%", Decimal(100)
        ),
        currency=currency,
        exchange_rate=_parse_exchange_rate(rate, currency),
        markup_percent=_parse_number(select_input("markup", options.markup, "0"), "%"),
        tax_percent=_parse_number(select_input("tax", options.tax, "0"), "%", Decimal(100)),
        sender=get_text_setting("from"),
        recipient=get_text_setting("to"),
        note=get_text_setting("note"),
        locale=_parse_locale(select_input("locale", None, DEFAULT_LOCALE)),
    )


def _parse_number(value: _Input, symbols: str, maximum: Decimal = MAX_PERCENTAGE) -> Decimal:
    return _check_maximum(value, parse_decimal(value.text, value.parameter, symbols), maximum)


def _check_maximum(value: _Input, number: Decimal, maximum: Decimal) -> Decimal:
    if number > maximum:
        raise UsageError(f'Invalid {value.parameter} "{value.text}": expected at most {maximum}.')
    return number


def _parse_plan_fees(parameter: str, values: Sequence[str]) -> dict[str | None, Decimal]:
    """Of two settings for one client the later wins, as local config does over global."""
    fees: dict[str | None, Decimal] = {}
    for value in values:
        if value.strip().lower() == NO_PLAN:
            fees.clear()
            continue
        name, has_client, amount = value.rpartition("=")
        client = name.strip().lower() if has_client else None
        if client is not None and client not in CLIENT_NAMES:
            raise UsageError(
                f'Invalid {parameter} "{value}": expected AMOUNT or CLIENT=AMOUNT, '
                f"where CLIENT is one of {', '.join(CLIENT_NAMES)}."
            )
        if client in fees and not parameter.startswith(SETTING_PREFIX):
            raise UsageError(f"{parameter} is given twice for {client or 'all clients'}.")
        fees[client] = _parse_plan_fee(_Input(parameter, amount))
    if fees == {None: 0}:
        raise _build_shell_expansion_error(_Input(parameter, values[-1]))
    return fees


def _parse_plan_fee(value: _Input) -> Decimal:
    if re.fullmatch("0[0-9]+", value.text.strip()):
        raise _build_shell_expansion_error(value)
    return _check_maximum(value, parse_dollars(value.text, value.parameter), MAX_PLAN_FEE)


def _build_shell_expansion_error(value: _Input) -> UsageError:
    return UsageError(
        f'Invalid {value.parameter} "{value.text}": expected the monthly fee. A shell turns $200 '
        f"into 00, so write 200. For no plan, write {NO_PLAN}."
    )


def _parse_currency(value: _Input) -> str:
    code = value.text.strip().upper()
    if not is_currency(code):
        raise UsageError(
            f'Invalid {value.parameter} "{value.text}": expected an ISO 4217 code such as EUR.'
        )
    return code


def _parse_exchange_rate(value: _Input, currency: str) -> Decimal:
    if not value.text:
        if currency == BASE_CURRENCY:
            return Decimal(1)
        raise UsageError(
            f"The currency {currency} needs an exchange rate, and none is fetched. "
            f"Add --exchange-rate RATE, in {currency} for one US dollar."
        )
    rate = _parse_number(value, "", MAX_EXCHANGE_RATE)
    if rate == 0:
        raise UsageError(f'Invalid {value.parameter} "{value.text}": expected more than 0.')
    if currency == BASE_CURRENCY and rate != 1:
        raise UsageError(
            f'{value.parameter} is "{value.text}", but the currency is {BASE_CURRENCY}. '
            "Add --currency CODE, or drop the rate."
        )
    return rate


def _parse_locale(value: _Input) -> str:
    try:
        return str(Locale.parse(value.text.strip().replace("-", "_")))
    except UnknownLocaleError, ValueError:
        raise UsageError(
            f'Invalid {value.parameter} "{value.text}": expected a locale such as en_US or de_DE.'
        ) from None
