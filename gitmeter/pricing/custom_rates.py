"""The rates that a user sets in git config, as meter-rate.<model>[:<speed>].<counter>."""

from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from gitmeter.core.errors import GitmeterError
from gitmeter.model.usage import Rate
from gitmeter.pricing.model_names import is_generalization, parse_model_name
from gitmeter.pricing.rates import convert_search_price, convert_token_price

SETTING_PREFIX = "meter-rate."
COUNTERS = ("input", "output", "cache-read", "cache-write", "cache-write-1h", "web-search")
MAX_PRICE_DOLLARS = 1_000_000
MAX_DECIMAL_PLACES = 6  # a millionth of a dollar per million tokens is one picodollar per token


class InvalidRateError(GitmeterError):
    """A meter-rate setting has an unknown counter or an invalid value."""


class RateSetting(NamedTuple):
    model: str  # with its :<speed> suffix, if it has one
    counter: str
    value: str


def list_rate_settings(settings: dict[str, str]) -> list[RateSetting]:
    """Return the meter-rate entries of `settings`, which maps git config keys to values."""
    rate_settings = []
    for key, value in settings.items():
        if key.startswith(SETTING_PREFIX):
            model, _, counter = key.removeprefix(SETTING_PREFIX).rpartition(".")
            rate_settings.append(RateSetting(model, counter, value))
    return rate_settings


def parse_price(setting: RateSetting) -> Decimal:
    """Return the value of `setting` in dollars, or raise InvalidRateError."""
    key = SETTING_PREFIX + ".".join(filter(None, (setting.model, setting.counter)))
    if setting.counter not in COUNTERS:
        raise InvalidRateError(
            f"Invalid setting {key}: expected a key that ends in one of {', '.join(COUNTERS)}. "
            "Rename or unset it."
        )
    try:
        price = Decimal(setting.value)
        if 0 <= price <= MAX_PRICE_DOLLARS and price == round(price, MAX_DECIMAL_PLACES):
            return price
    except InvalidOperation:  # comparing NaN raises this too
        pass
    raise InvalidRateError(
        f"Invalid {key}: expected dollars from 0 to {MAX_PRICE_DOLLARS} with at most "
        f'{MAX_DECIMAL_PLACES} decimal places, got "{setting.value}". '
        "Set it to a number such as 3.75."
    )


def find_custom_rate(
    settings: dict[str, str], model_names: list[str], speed: str | None
) -> Rate | None:
    """Return the custom prices of a model, or None if no setting applies to it.

    `model_names` are the names of that one model. Settings for `speed` replace all the others, and
    for each counter the most specific name wins. Raise InvalidRateError if a setting that applies
    is invalid.
    """
    rate_settings = list_rate_settings(settings)
    matching_settings = []
    if speed:
        speed_settings = [
            setting._replace(model=setting.model.removesuffix(f":{speed}"))
            for setting in rate_settings
            if setting.model.endswith(f":{speed}")
        ]
        matching_settings = _select_settings(speed_settings, model_names)
    matching_settings = matching_settings or _select_settings(rate_settings, model_names)
    if not matching_settings:
        return None
    prices = {setting.counter: parse_price(setting) for setting in matching_settings}
    return Rate(
        input=convert_token_price(prices.get("input")),
        output=convert_token_price(prices.get("output")),
        cache_read=convert_token_price(prices.get("cache-read")),
        cache_write=convert_token_price(prices.get("cache-write")),
        cache_write_1h=convert_token_price(prices.get("cache-write-1h")),
        search=convert_search_price(prices.get("web-search")),
        is_custom=True,
    )


def _select_settings(settings: list[RateSetting], model_names: list[str]) -> list[RateSetting]:
    """Return the settings that apply to any of `model_names`, the most specific last."""
    parsed_names = [parse_model_name(name) for name in model_names]

    def is_applicable(setting: RateSetting) -> bool:
        setting_name = parse_model_name(setting.model)
        return any(is_generalization(setting_name, name) for name in parsed_names)

    def rank_specificity(setting: RateSetting) -> tuple[int, int, bool]:
        name = parse_model_name(setting.model)
        return len(name.route), len(name.decorations), setting.model in model_names

    return sorted(filter(is_applicable, settings), key=rank_specificity)
