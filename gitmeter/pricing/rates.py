"""Arithmetic on rates."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from gitmeter.core.money import PICODOLLARS_PER_DOLLAR
from gitmeter.model.usage import HasCounters, Rate

if TYPE_CHECKING:
    from decimal import Decimal

_TOKENS_PER_QUOTED_PRICE = 1_000_000
_SEARCHES_PER_QUOTED_PRICE = 1000
_US_ONLY_PERCENT = 110


def convert_token_price(dollars: Decimal | None) -> int | None:
    """Convert dollars per million tokens to picodollars per token."""
    if dollars is None:
        return None
    return round(dollars * PICODOLLARS_PER_DOLLAR / _TOKENS_PER_QUOTED_PRICE)


def convert_search_price(dollars: Decimal | None) -> int | None:
    """Convert dollars per thousand searches to picodollars per search."""
    if dollars is None:
        return None
    return round(dollars * PICODOLLARS_PER_DOLLAR / _SEARCHES_PER_QUOTED_PRICE)


def apply_us_only_surcharge(rate: Rate) -> Rate:
    """Add the surcharge on tokens for inference inside the US, which the library omits."""

    def add_surcharge(price: int | None) -> int | None:
        return None if price is None else price * _US_ONLY_PERCENT // 100

    return replace(
        rate,
        input=add_surcharge(rate.input),
        output=add_surcharge(rate.output),
        cache_read=add_surcharge(rate.cache_read),
        cache_write=add_surcharge(rate.cache_write),
        cache_write_1h=add_surcharge(rate.cache_write_1h),
    )


def override_rate(rate: Rate | None, override: Rate) -> Rate:
    """Return `override`, with each price that it lacks taken from `rate`."""
    if rate is None:
        return override

    def select_price(override_price: int | None, price: int | None) -> int | None:
        return price if override_price is None else override_price

    return replace(
        override,
        input=select_price(override.input, rate.input),
        output=select_price(override.output, rate.output),
        cache_read=select_price(override.cache_read, rate.cache_read),
        cache_write=select_price(override.cache_write, rate.cache_write),
        cache_write_1h=select_price(override.cache_write_1h, rate.cache_write_1h),
        search=select_price(override.search, rate.search),
    )


def fill_one_hour_price(rate: Rate) -> Rate:
    """Charge one-hour cache writes like other cache writes if `rate` has no price for them."""
    if rate.cache_write_1h is not None:
        return rate
    return replace(rate, cache_write_1h=rate.cache_write)


def can_price_counters(rate: Rate, counters: HasCounters) -> bool:
    """Return whether `rate` has a price for every non-zero quantity in `counters`."""
    return not (
        (rate.search is None and counters.searches)
        or (rate.input is None and counters.input)
        or (rate.output is None and counters.output)
        or (rate.cache_read is None and counters.cache_read)
        or (rate.cache_write is None and (counters.cache_write or 0) > counters.cache_write_1h)
        or (rate.cache_write_1h is None and counters.cache_write_1h)
    )
