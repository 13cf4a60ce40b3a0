"""The `meter-invoice` settings, merged over git's config files."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from gitmeter.core.errors import UsageError
from gitmeter.git.setting_entries import SettingEntry

SETTING_PREFIX = "meter-invoice."
SETTING_NAMES = (
    *("by", "plan", "plan-share", "currency", "exchange-rate", "markup", "tax", "format"),
    *("from", "to", "note", "locale"),
)
# git's own settings are in camel case, such as planShare, which git reports in lower case.
_NAMES_BY_SPELLING = {name.replace("-", ""): name for name in SETTING_NAMES}
_CURRENCY_KEY = f"{SETTING_PREFIX}currency"
_RATE_KEY = f"{SETTING_PREFIX}exchange-rate"


class InvoiceSettings(NamedTuple):
    values: dict[str, str]  # the last value of each key
    plans: list[str]  # every value of meter-invoice.plan, the most specific last


def merge_invoice_settings(entries: Iterable[SettingEntry]) -> InvoiceSettings:
    """Merge `entries`, in git's order. A file that changes the currency inherits no rate."""
    values: dict[str, str] = {}
    plans = []
    for _, file_entries in groupby(entries, key=attrgetter("origin")):
        file_values = {}
        for entry in file_entries:
            key = _normalize_key(entry.key)
            file_values[key] = entry.value
            if key == f"{SETTING_PREFIX}plan" and entry.value:
                plans.append(entry.value)
        if currency := values.get(_CURRENCY_KEY):
            new_currency = file_values.get(_CURRENCY_KEY, currency)
            if new_currency.strip().upper() != currency.strip().upper():
                values.pop(_RATE_KEY, None)
        values |= file_values
    return InvoiceSettings(values, plans)


def _normalize_key(key: str) -> str:
    """Reject an unknown `key`, since ignoring a mistyped term would change the amounts."""
    if name := _NAMES_BY_SPELLING.get(key.removeprefix(SETTING_PREFIX).replace("-", "")):
        return SETTING_PREFIX + name
    raise UsageError(
        f'Unknown setting "{key}" in your git config. Remove it, or rename it to one of '
        f"{SETTING_PREFIX}{', .'.join(SETTING_NAMES)}."
    )
