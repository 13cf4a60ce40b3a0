"""List prices from genai-prices, as schedules that can be used without importing it."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal

from genai_prices import types
from msgspec.structs import replace

from gitmeter.core.timestamps import DAY_MS, SECOND_MS
from gitmeter.model.usage import Rate
from gitmeter.pricing.catalog import Listing, find_first_party_listing, find_route_listing
from gitmeter.pricing.model_names import parse_model_name
from gitmeter.pricing.rates import convert_search_price, convert_token_price, override_rate
from gitmeter.pricing.schedule import (
    BASE_TIER_THRESHOLD,
    UNPRICED_SCHEDULE,
    DailyWindow,
    PricePeriod,
    Schedule,
    Tier,
)

type _LibraryPrice = Decimal | types.TieredPrices | None

_FREE_RATE = Rate(input=0, output=0, cache_read=0, cache_write=0, cache_write_1h=0, search=None)


def build_list_schedule(model_name: str, speed: str | None) -> Schedule:
    """Return the list rates of `model_name`. `speed` is None for the standard speed.

    A rate's `cache_write_1h` is None unless the model has a separate one-hour price.
    """
    name = parse_model_name(model_name)
    listing = find_route_listing(name)
    if listing is None:
        return UNPRICED_SCHEDULE
    first_party = find_first_party_listing(name) or listing
    period_starts, window_offsets = _list_price_changes(listing.model)

    def build_window(start_ms: int, offset_ms: int) -> DailyWindow:
        moment = datetime.fromtimestamp((start_ms + offset_ms) / SECOND_MS, UTC)
        return DailyWindow(offset_ms, _build_tiers(listing.model, first_party, speed, moment))

    return [
        PricePeriod(start_ms, [build_window(start_ms, offset_ms) for offset_ms in window_offsets])
        for start_ms in period_starts
    ]


def _list_price_changes(model: types.ModelInfo) -> tuple[list[int], list[int]]:
    """Return the timestamps, and the offsets from midnight UTC, at which a price changes."""
    period_starts, window_offsets = {0}, {0}
    for constraint in _list_constraints(model):
        if isinstance(constraint, types.StartDateConstraint):
            period_starts.add(_convert_to_timestamp(constraint.start_date, time()))
        elif isinstance(constraint, types.TimeOfDateConstraint):
            for time_of_day in (constraint.start_time, constraint.end_time):
                window_offsets.add(_convert_to_timestamp(date(2000, 1, 1), time_of_day) % DAY_MS)
    return sorted(period_starts), sorted(window_offsets)


def _list_constraints(model: types.ModelInfo) -> Iterator[object]:
    if isinstance(model.prices, list):
        yield from (price.constraint for price in model.prices)
    yield from (variant.constraint for variant in model.price_variants or ())


def _convert_to_timestamp(day: date, time_of_day: time) -> int:
    moment = datetime.combine(day, time_of_day, time_of_day.tzinfo or UTC)
    return int(moment.timestamp()) * SECOND_MS


def _build_tiers(
    model: types.ModelInfo, first_party: Listing, speed: str | None, moment: datetime
) -> list[Tier]:
    prices = _get_prices(model, speed, moment)
    if prices is None:
        return [Tier(BASE_TIER_THRESHOLD, None)]
    # The library lists no prices both for free models and for those whose price it lacks.
    if model.id.endswith(":free") and prices == types.ModelPrice():
        return [Tier(BASE_TIER_THRESHOLD, _FREE_RATE)]
    first_party_prices = _get_prices(first_party.model, speed, moment) or prices
    search_price = prices.web_searches_kcount or _get_search_price(first_party, moment)
    return [
        Tier(threshold, _build_rate(prices, first_party_prices, search_price, threshold))
        for threshold in _list_thresholds(prices)
    ]


def _get_prices(
    model: types.ModelInfo, speed: str | None, moment: datetime
) -> types.ModelPrice | None:
    """Return the prices of `model` at `speed`, or None if it has none for that speed."""
    if speed is None:
        return model.get_prices(moment)
    for variant in model.price_variants or ():
        is_active = variant.constraint is None or variant.constraint.active(moment)
        if is_active and variant.when in ({"speed": speed}, {"service_tier": speed}):
            return model.get_prices(moment, variant.when)
    return None


def _get_search_price(first_party: Listing, moment: datetime) -> _LibraryPrice:
    """Return the first party's search price, which resellers charge but do not list."""
    price = first_party.model.get_prices(moment).web_searches_kcount
    if price is not None or first_party.provider.id != "openai":
        return price
    # OpenAI prices the search tool, not the model, but the library omits it for many models.
    listed_prices = (
        model.get_prices(moment).web_searches_kcount for model in first_party.provider.models
    )
    price_counts = Counter(price for price in listed_prices if isinstance(price, Decimal))
    return max(price_counts, key=price_counts.__getitem__, default=None)


def _list_thresholds(prices: types.ModelPrice) -> list[int]:
    thresholds = {BASE_TIER_THRESHOLD}
    for price in (
        prices.input_mtok,
        prices.output_mtok,
        prices.cache_read_mtok,
        prices.cache_write_mtok,
        prices.cache_write_1h_mtok,
    ):
        if isinstance(price, types.TieredPrices):
            thresholds.update(tier.start for tier in price.tiers)
    return sorted(thresholds)


def _build_rate(
    prices: types.ModelPrice,
    first_party_prices: types.ModelPrice,
    search_price: _LibraryPrice,
    threshold: int,
) -> Rate:
    rate = _convert_token_prices(prices, threshold)
    first_party_rate = _convert_token_prices(first_party_prices, threshold)
    # The library often omits the cache prices of a reseller that charges the first party's.
    if (rate.input, rate.output) == (first_party_rate.input, first_party_rate.output):
        rate = override_rate(first_party_rate, rate)
    return replace(
        rate,
        # As in the library, cache tokens without a price of their own are charged as input.
        cache_read=rate.input if rate.cache_read is None else rate.cache_read,
        cache_write=rate.input if rate.cache_write is None else rate.cache_write,
        search=convert_search_price(_select_tier_price(search_price, BASE_TIER_THRESHOLD)),
    )


def _convert_token_prices(prices: types.ModelPrice, threshold: int) -> Rate:
    def convert_price(price: _LibraryPrice) -> int | None:
        return convert_token_price(_select_tier_price(price, threshold))

    return Rate(
        input=convert_price(prices.input_mtok),
        output=convert_price(prices.output_mtok),
        cache_read=convert_price(prices.cache_read_mtok),
        cache_write=convert_price(prices.cache_write_mtok),
        cache_write_1h=convert_price(prices.cache_write_1h_mtok),
        search=None,
    )


def _select_tier_price(price: _LibraryPrice, threshold: int) -> Decimal | None:
    """Return the price for a prompt of just over `threshold` tokens."""
    if not isinstance(price, types.TieredPrices):
        return price
    for tier in reversed(price.tiers):
        if tier.start <= threshold:
            return tier.price
    return price.base
